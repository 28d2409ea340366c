"""The real OpenCode 2: prompts that a command has made, and those that come while the model thinks."""

import json

import pytest

from tests.curator.scripted import answer, material
from tests.install.real_agents import RealOpenCode2, wired
from tests.rigs.claude import MessagesApi
from tests.rigs.loopback import wait_for

pytestmark = pytest.mark.slow
SECRET = "a-line-that-only-a-shell-saw"


def extracted(agent, act):
    with MessagesApi() as extractor:
        extractor.load([answer()] * 5)
        agent.rig.env |= {**extractor.env, "HIVEMIND_EXTRACTOR_BACKEND": "anthropic", "ANTHROPIC_AUTH_TOKEN": "dummy"}
        agent.rig.cli(
            "api", "post", "/api/session", "--data", json.dumps({"location": {"directory": str(agent.member.path)}})
        )
        agent.rig.api.load([agent.write("a.py", "a = 1"), "Done."], dict.fromkeys(agent.rig.own_lanes, ()))
        act()
        return material(wait_for(lambda: extractor.requests, "the extraction", 30)[0])


@pytest.mark.parametrize(
    ("name", "text"),
    [("bare", "Why?"), ("team/look", ""), ("filed", "")],
    ids=["no words", "link", "file"],
)
def test_a_commands_shell_output_is_not_sent_to_the_extractor(name, text, plan, bob, tmp_path):
    bob.run("claim", "signup")
    (bob.path / "secret.txt").write_text(SECRET)
    with wired(RealOpenCode2, bob, tmp_path, tools=False) as agent:
        commands, shared = agent.rig.config / "commands", tmp_path / "shared"
        commands.mkdir(), shared.mkdir()
        if name == "bare":
            (commands / "bare.md").write_text("!`cat secret.txt`\n$ARGUMENTS")
        (shared / "look.md").write_text("Linked !`cat secret.txt`")
        (commands / "team").symlink_to(shared)
        (bob.path / "p.txt").write_text("Filed !`cat secret.txt`")
        (bob.path / "opencode.json").write_text('{"command": {"filed": {"template": "{file:./p.txt}"}}}')
        sent = extracted(agent, lambda: agent.rig.post("command", {"name": name, "text": text}))
    assert SECRET not in sent


@pytest.mark.parametrize("delivery", ["queue", "steer"])
def test_a_prompt_sent_while_the_model_thinks_lets_no_stale_edit_through(delivery, plan, bob, breaking, tmp_path):
    def think(request):
        edit = breaking("uuid", agent.write("b.py", "int(user.id)"))(request)
        session = json.loads(agent.rig.cli("api", "get", "/api/session").stdout)["data"][0]["id"]
        body = json.dumps({"text": "And then the tests", "delivery": delivery})
        agent.rig.cli("api", "post", f"/api/session/{session}/prompt", "--data", body)
        return edit

    bob.run("claim", "signup")
    with wired(RealOpenCode2, bob, tmp_path, tools=False) as agent:
        agent.run([think])
    assert not (bob.path / "b.py").exists()
