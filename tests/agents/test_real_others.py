"""Copilot CLI, Gemini CLI and OpenCode, each wired only by `hivemind install`.

They take seconds to start, so each run goes through several scenes.
"""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from hivemind_helper.agents import AGENTS
from hivemind_helper.agents.calls import TOOLS
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.install.doctor.agents import switches
from tests.code import Host, branch, pull
from tests.conflicts.shop import CRUD, HERS, INSERT
from tests.curator.scripted import answer, item, material, notes
from tests.install.real_agents import RealCopilot, RealGemini, RealOpenCode1, RealOpenCode2, unwired, wired
from tests.rigs import chat, gemini, plugin
from tests.rigs.claude import MessagesApi
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import wait_for
from tests.rigs.model import text_of
from tests.team import HIVEMIND, as_process, sync

pytestmark = pytest.mark.slow

KINDS = (RealCopilot, RealGemini, RealOpenCode1, RealOpenCode2)
STOPPED = "This edit was not made"


def test_each_is_briefed_and_publishes_a_contract_that_stops_the_next_ones_stale_edit(live, team, tmp_path):
    members = [team.join(name) for name in ("Alice", "Bob", "Carol", "Dan")]
    for number, member in enumerate(members):
        member.run("add", "contract", f"Shape{number}.id", "int")
        member.run("add", "task", f"job{number}", ("Signup form", "Invoices", "Search", "Photos")[number])
        member.run("claim", f"job{number}")
    sync(*members)
    before, thinking = [member.fingerprint() for member in members], []

    def script(number, agent):
        """In a ring: the first publishes once the others are thinking, and each of those after its stop."""
        theirs = (number - 1) % 4

        def stale_edit(_):
            thinking.append(agent)
            wait_for(lambda: agent.member.has_heard(f"uuid-v{theirs}"), "the daemons to carry the change", 150)
            return [agent.shell("true"), agent.write("use.py", f"key = int(shape{theirs}.id)")]

        def publish(_):
            wait_for(lambda: len(thinking) >= 3, "the others to start on their edits", 150)
            return agent.call("contract_publish", key=f"Shape{number}.id", text=f"uuid-v{number}", breaking=True)

        return agent.once_tools_are_there(*([stale_edit, publish] if number else [publish, stale_edit]))

    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        agents = [stack.enter_context(wired(kind, m, tmp_path)) for kind, m in zip(KINDS, members, strict=True)]
        runs = list(pool.map(lambda number: agents[number].run(script(number, agents[number])), range(4)))

    for number, (run, member) in enumerate(zip(runs, members, strict=True)):
        first, last = run.requests[0].text, run.requests[-1].text
        assert run.returncode == 0, run.stderr
        assert all(f"`Shape{other}.id`" in first for other in range(4))
        assert f"uuid-v{(number - 1) % 4} (was: int)" in last.partition(STOPPED)[2]
        assert f"BREAKING {member.name}" not in last
    assert [member.fingerprint() for member in members] == before


@pytest.mark.parametrize("kind", KINDS)
def test_a_working_turn_from_its_first_stop_to_its_extraction(kind, plan, team, alice, bob, breaking, tmp_path):
    Host(team).commit({"crud.py": CRUD, "secret.txt": "a-line-that-only-a-tool-saw\n"})
    pull(alice), pull(bob)
    branch(alice, "feat/invites", {"crud.py": HERS})
    sync(alice, bob)
    with wired(kind, bob, tmp_path) as agent, MessagesApi() as extractor:
        extractor.load([answer(item("decision", "ids", "Ids are opaque", quote="Treat ids as opaque"))])
        agent.rig.env |= {**extractor.env, "HIVEMIND_EXTRACTOR_BACKEND": "anthropic"}
        agent.rig.env["ANTHROPIC_AUTH_TOKEN"] = "dummy"  # Copilot CLI keeps ANTHROPIC_API_KEY from its hooks.
        conflicting = agent.replace("crud.py", f"        user = {INSERT}", "        user = register(email)")
        script = [
            agent.write("never.py", "stopped = True"),
            agent.call("task_claim", key="signup"),
            agent.read("crud.py"),
            conflicting,
            agent.read("secret.txt"),
            agent.delegate("SIDE-JOB"),
            agent.shell("echo failing-on-purpose; exit 3"),
            "The form is there.",
        ]
        side_job = [agent.write("side.py", "side = 1"), breaking("uuid-v4", agent.read("side.py")), agent.report]
        run = agent.run(agent.once_tools_are_there(*script), "Treat ids as opaque", {"SIDE-JOB": side_job})
        wait_for(lambda: "ids" in bob.entries(), "the inferred decision")
        sent = material(extractor.requests[0])

    last, subagents = run.requests[-1].text, run.lanes["SIDE-JOB"][-1].text
    assert "Signup form" in last.partition("no task is in progress")[2]
    assert "is changing crud.py (in `Users.create_user`) on feat/invites" in last
    assert last.count(STOPPED) == 1
    assert not (bob.path / "never.py").exists()
    assert "register(email)" in (bob.path / "crud.py").read_text(encoding="utf-8")
    assert bob.entries()["signup"].status == "doing"
    assert "uuid-v4 (was: int)" in last and "uuid-v4 (was: int)" in subagents
    assert last.count("A recipe site") == 1

    for words in ("Treat ids as opaque", "+        user = register(email)", "+side = 1", "The form is there."):
        assert sent.count(words) == 1, sent
    for words in ("[hivemind]", "a-line-that-only-a-tool-saw", "SIDE-JOB", "stopped = True"):
        assert words not in sent


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(RealCopilot, "switched off"), (RealGemini, "does not trust"), (RealOpenCode1, "does not show hivemind")],
)
def test_doctor_sees_a_server_that_the_agent_would_not_start(kind, cause, bob, tmp_path):
    def asked():
        with as_process(bob.path, agent.rig.env):
            (check,) = switches(agent.name, AGENTS[agent.name].wiring(), bob.clone)
        return check

    with wired(kind, bob, tmp_path) as agent:
        if kind is RealCopilot:
            assert asked().status == "ok"
            assert agent.rig.cli("mcp", "disable", "hivemind").returncode == 0
        agent.rig.env |= {"GEMINI_CLI_TRUST_WORKSPACE": "false", "OPENCODE_PURE": "1"}
        check = asked()
    assert (check.name, check.status) == (f"{AGENTS[agent.name].TITLE} server", "failed")
    assert cause in check.detail


def test_doctor_waits_for_opencode_2_to_load_the_plugin(bob, tmp_path):
    with wired(RealOpenCode2, bob, tmp_path) as agent:
        checks = agent.doctor()
    assert [checks[f"OpenCode {name}"]["status"] for name in ("hooks", "tools", "server")] == ["ok"] * 3


def test_an_invited_copilot_is_told_how_to_join_and_then_has_one_set_up(plan, bob, tmp_path, tmp_path_factory):
    def once_it_has_installed_the_plugin(_):
        wait_for(manifest.exists, "the plugin")
        return agent.write("a.py", "a = 1")

    def server_check():
        return agent.doctor()["Copilot CLI server"]

    with GitHttp(plugin.published(tmp_path_factory)) as host, unwired(RealCopilot, bob, tmp_path) as agent:
        bob.run("invite", "--from", host.url)
        manifest = agent.rig.config / "installed-plugins/hivemind/hivemind/.plugin/plugin.json"
        agent.rig.config.mkdir()
        (agent.rig.config / "config.json").write_text(json.dumps({"trustedFolders": [str(bob.path)]}), encoding="utf-8")
        before = agent.run([once_it_has_installed_the_plugin]).requests[-1].text
        assert f"To join, run: pipx install git+{host.url} && hivemind install" in before
        assert "A recipe site" not in before and (bob.path / "a.py").exists()

        agent.install()
        last = agent.run(agent.once_tools_are_there(agent.call("task_claim", key="signup"))).requests[-1]
        assert sum(tool["function"]["name"].startswith("hivemind-") for tool in last.body["tools"]) == len(TOOLS)
        assert (last.text.count("A recipe site"), last.text.count("To join")) == (1, 0)
        assert bob.entries()["signup"].status == "doing"
        assert not any("hooks config" in log.read_text(encoding="utf-8") for log in agent.rig.config.glob("logs/*.log"))

        manifest.unlink()  # as in the copy that it took from an earlier release
        check = server_check()
        assert check["status"] == "failed"
        assert agent.rig.cli(*check["fix"].split("`")[1].split()[1:]).returncode == 0
        assert server_check()["status"] == "ok"


def test_copilot_has_a_patch_stopped_and_gets_one_more_turn(plan, bob, breaking, tmp_path):
    bob.run("claim", "signup")
    patch = chat.tool("apply_patch", input="*** Begin Patch\n*** Add File: a.py\n+key = int(user.id)\n*** End Patch\n")
    with wired(RealCopilot, bob, tmp_path, tools=False) as agent:
        agent.rig.env["COPILOT_MODEL"] = "gpt-5.4"
        note = agent.shell(f"{HIVEMIND} note 'From the shell'")
        run = agent.run([note, breaking("uuid-v4", patch), patch, breaking("ulid", "Done."), breaking("text", "Done.")])
    last = run.requests[-1]
    assert last.text.count(STOPPED) == 1
    assert len(run.requests) == 5
    assert "a.py:1" in last.text.partition("Before you finish")[2]
    assert "From the shell" in notes(bob)
    assert "[hivemind]" not in chat.tool_results(last)[0]  # The session's own write is no news.


def test_gemini_gets_one_more_turn_and_is_briefed_again_after_a_compaction(plan, bob, breaking, tmp_path):
    bob.run("claim", "signup")

    def with_tokens(count):
        def step(_):
            agent.rig.api.prompt_tokens = count
            return ["Looking.", agent.shell(f"echo {uuid.uuid4()}")]

        return step

    with wired(RealGemini, bob, tmp_path, tools=False) as agent:
        second_turn = [*map(with_tokens, (900_000, 100, 100)), breaking("text", "Done.")]
        run = agent.run([agent.write("a.py", "int(user.id)"), breaking("uuid", "Done."), *second_turn])
    assert len(run.requests) == 6
    assert "a.py:1" in run.requests[2].text.partition("Before you finish")[2]
    compacted = [request.text for request in run.requests if gemini.SUMMARY in request.text]
    assert [text.count("A recipe site") for text in compacted] == [0, 1, 1]

    (path,) = agent.rig.config.glob("tmp/*/chats/*.jsonl")
    AGENTS["gemini"].read_transcript(log := Transcript(str(path)))
    assert [step.kind for step in log.steps] == ["prompt", "edit", "reply", *["reply", "command"] * 3, "reply"]


def test_opencode_1_has_a_patch_stopped_and_gets_one_more_turn_with_the_same_model(plan, bob, breaking, tmp_path):
    bob.run("claim", "signup")
    patch = chat.tool("apply_patch", patchText="*** Begin Patch\n*** Add File: a.py\n+int(user.id)\n*** End Patch")
    with wired(RealOpenCode1, bob, tmp_path, tools=False) as agent:
        (agent.rig.config / "commands").mkdir()
        (agent.rig.config / "commands/look.md").write_text("Read this: !`cat README.md`", encoding="utf-8")
        note = agent.shell(f"{HIVEMIND} note 'From the shell'")
        with agent.rig.session([note, breaking("uuid-v4", patch), patch, breaking("ulid", "Done.")]) as post:
            reply = post("command", {"command": "look", "arguments": "twice", "model": "scripted/gpt-5"})
            last = wait_for(lambda: agent.rig.api.lane(None)[4:], "one more turn")[0]
    assert last.text.count(STOPPED) == 1
    assert "a.py:1" in text_of(last.body["messages"][-1]).partition("Before you finish")[2]
    assert last.body["model"] == "gpt-5"
    assert "From the shell" in notes(bob)
    assert "[hivemind]" not in chat.tool_results(last)[0]  # The session's own write is no news.

    log = Transcript(f"{agent.rig.home}/.local/share/opencode/opencode.db#{reply['info']['sessionID']}")
    AGENTS["opencode"].read_transcript(log)
    assert "Read this: An app." in last.text
    assert [step.text for step in log.steps if step.kind == "prompt"] == ["/look twice"]


def test_opencode_2_has_a_patch_stopped_gets_one_more_turn_and_hears_after_a_failure(plan, bob, breaking, tmp_path):
    bob.run("claim", "signup")
    patch = chat.tool("patch", patchText="*** Begin Patch\n*** Add File: a.py\n+int(user.id)\n*** End Patch")
    with wired(RealOpenCode2, bob, tmp_path, tools=False) as agent:
        note, failing = agent.shell(f"{HIVEMIND} note 'From the shell'"), breaking("cuid", agent.read("missing.py"))
        script = [
            note,
            failing,
            breaking("uuid-v4", patch),
            patch,
            breaking("ulid", "Done."),
            breaking("text", "Done."),
        ]
        run = agent.rig.run("Go on.", script, "--model=scripted/gpt-5")
    last = run.requests[-1]
    assert "From the shell" in notes(bob)
    assert run.requests[1].body["messages"][-1]["role"] == "tool"  # The session's own write is no news.
    assert "cuid (was: int)" in run.requests[2].text
    assert last.text.count(STOPPED) == 1
    assert "a.py:1" in text_of(last.body["messages"][-1]).partition("Before you finish")[2]
    assert (len(run.requests), last.body["model"]) == (6, "gpt-5")


def test_opencode_2_takes_no_output_for_the_users_words_and_is_briefed_after_a_compaction(plan, bob, tmp_path):
    def asked(what, body):
        agent.rig.post(what, body)
        return agent.rig.api.lane(None)[-1].text

    with wired(RealOpenCode2, bob, tmp_path, tools=False) as agent:
        (agent.rig.config / "commands").mkdir()
        look = "---\ndescription: Look\n---\nRead this: !`cat README.md`"
        (agent.rig.config / "commands/look.md").write_text(look, encoding="utf-8")
        settings = '{"commands": {"peek": {"template": "!`cat README.md`\\nsays it"}}} // ours'
        (bob.path / "opencode.jsonc").write_text(settings, encoding="utf-8")
        agent.run([], "Begin")
        assert "Read this: An app." in asked("command", {"name": "look", "text": "twice"})
        assert "An app.\n\nsays it" in asked("command", {"name": "peek", "text": ""})

        agent.rig.api.load(["## Objective\nSome work was done."])
        asked("compact", {})
        after = asked("prompt", {"text": "Go on"})
        assert ("Read this" not in after, after.count("A recipe site")) == (True, 1)

        (session,) = (path.stem for path in (bob.path / ".git/hivemind/sessions").glob("ses_*.json"))
        log = Transcript(f"{agent.rig.home}/.local/share/opencode/opencode.db#{session}")
        with as_process(bob.path, agent.rig.env):
            AGENTS["opencode"].read_transcript(log)
    prompts = [step.text for step in log.steps if step.kind == "prompt"]
    assert prompts == ["Begin", "Read this: !`cat README.md`", "!`cat README.md`\nsays it", "Go on"]
