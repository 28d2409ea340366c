"""A clone shares nothing until it takes part, only names that are meant for the team, and takes them back."""

import json

import pytest

from hivemind_helper.code.uncommitted import looks_private
from hivemind_helper.curator.model import may_act_unasked
from hivemind_helper.daemon import loop
from tests import scenes
from tests.code import INVITE, MODELS, RENAMED, USES_IT, Host, branch, commit, landing, pull, write
from tests.privacy.remote import every_object, reachable, refs_of
from tests.rigs.loopback import wait_for
from tests.team import git, offline, plant, sync

SHARING = "shares the names of files being changed"
team, parsers_in_process = scenes.team, scenes.parsers_in_process


@pytest.fixture
def host(team, alice, bob):
    """Alice has a plan. Bob has only cloned."""

    def start_a_plan():
        Host(team).commit({"models.py": MODELS})
        for member in (alice, bob):
            pull(member)
        alice.add("task", "signup", "The form")
        sync(alice, bob)

    team.play(start_a_plan)
    return Host(team)


@pytest.mark.slow
def test_opening_an_agent_sends_nothing(host, team, bob, live):
    branch(bob, "leaving-for-acme", {"models.py": RENAMED}, push=False)
    write(bob, {"medical/biopsy-result.pdf": "x\n"})
    before, agent = every_object(team), bob.agent()
    reply = agent.reply("SessionStart")
    assert "signup" in reply["hookSpecificOutput"]["additionalContext"] and "only reads" in reply["systemMessage"]
    agent.prompt(), agent.step(), agent.try_edit("models.py"), agent.stop()
    wait_for((bob.home / "footprints.json").exists, "the daemon's look")
    assert "sends nothing until" in bob.run("status").stdout
    for command in (["sync"], ["check"], ["daemon", "stop"]):
        bob.run(*command)
    assert every_object(team) == before


@pytest.mark.slow
def test_a_clone_that_only_reads_learns_of_a_merge_and_keeps_that_to_itself(host, team, alice, bob):
    alice.run("claim", "signup")
    branch(alice, "feat/signup", {"invite.py": INVITE})
    alice.run("done", "signup")
    alice.sync()
    host.merge("feat/signup")
    assert "In sync" in bob.run("sync").stdout
    assert landing(bob, "signup") == ("merged", False)
    assert refs_of(team, bob) == [] and bob.json("status")["unsent"] == 0


WAYS_IN = {
    "a write": lambda bob, agent: bob.run("note", "Hello").stderr,
    "a claim": lambda bob, agent: bob.run("claim", "signup").stderr,
    "enable": lambda bob, agent: bob.run("enable").stderr,
    "an agent's write": lambda bob, agent: bob.hive("agent", "s1").note("Hello") and "",
    "an agent's edit": lambda bob, agent: agent.reply("PostToolUse", **agent._write("a.py", "")).get("systemMessage"),
}


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.slow
def test_it_shares_and_calls_a_model_once_it_takes_part_and_its_user_is_told_once(host, team, bob, way, monkeypatch):
    def may_call_a_model():
        with monkeypatch.context() as patch:
            patch.setenv("HIVEMIND_EXTRACTOR_BACKEND", "anthropic")
            return may_act_unasked(bob.hive())

    agent = bob.agent()
    said = [agent.reply("SessionStart").get("systemMessage", "")]
    write(bob, {"models.py": RENAMED})
    bob.run("answer", "no-such-question", "Refused", code=1)
    bob.sync()
    assert not (refs_of(team, bob) or may_call_a_model() or SHARING in said[0])
    said.append(WAYS_IN[way](bob, agent))
    said += [each.reply("UserPromptSubmit").get("systemMessage", "") for each in (agent, bob.agent("s2"))]
    said.append(bob.run("note", "Again").stderr)
    assert sum(SHARING in text for text in said) == 1
    bob.sync()
    assert "display_name" in reachable(team) and may_call_a_model()


def test_an_untracked_file_is_named_only_if_an_agent_wrote_it(host, team, alice):
    agent = alice.agent()
    agent.start()
    alice.sync()
    write(alice, {"download.pdf": "x\n", "by_hand.py": "class A:\n    x: int\n", "added.py": "x = 1\n"})
    alice.git("add", "added.py")
    for _ in range(2):  # The session adopts what has appeared since its last step.
        agent.step()
        alice.sync()
    agent.edit("by_agent.py")
    alice.sync()
    names = ("download.pdf", "by_hand.py", "added.py", "by_agent.py")
    assert [name for name in names if name in every_object(team)] == ["added.py", "by_agent.py"]


def test_a_file_that_is_moved_by_hand_keeps_its_old_name_and_breaks_only_its_imports(host, team, alice, bob):
    write(alice, {"models.py": None, "acme_models.py": MODELS + "VERSION = 2\n"})
    sync(alice, bob)
    (line,) = json.loads(git(team.origin, "show", f"refs/hivemind-live/{alice.name}:footprints.json"))["lines"]
    assert [(file["source"], file["path"]) for file in line["files"]] == [("models.py", "models.py")]
    assert [(each["key"], each["kind"]) for each in line["changes"]] == [("Order", "export"), ("User", "export")]
    assert "acme" not in every_object(team)


@pytest.mark.parametrize(
    ("path", "is_private"),
    [
        *((path, True) for path in (".env", "web/.env.local", "prod.env", "id_rsa.pub", "tls/site.key", "secrets.yml")),
        *((path, True) for path in ("gcp-credentials.json", ".aws/config", "prod.tfvars", "my_passwords.txt")),
        *((path, False) for path in (".env.example", "example.env", "secrets.py", "keys.ts", "docs/password.html")),
    ],
)
def test_which_names_look_private(path, is_private):
    assert looks_private(path) == is_private


@pytest.mark.parametrize("name", ["merger.py", "merger-with-acme"])
@pytest.mark.slow
def test_a_name_that_has_left_the_work_is_unreachable_at_the_next_push(host, team, alice, name):
    agent = alice.agent()
    if name == "merger.py":
        agent.edit(name)
    else:
        branch(alice, name, {"models.py": RENAMED}, push=False)
    alice.sync()
    agent.edit("other.py")
    alice.sync()
    assert name in reachable(team)
    if name == "merger.py":
        (alice.path / name).unlink()
    else:
        alice.git("switch", "--quiet", "main")
        alice.git("branch", "--quiet", "-D", name)
    alice.sync()
    assert name not in reachable(team) and "other.py" in reachable(team)


def test_a_daemon_that_leaves_takes_back_what_has_just_left_the_work(host, team, alice):
    alice.agent().edit("merger.py")
    alice.sync()
    (alice.path / "merger.py").unlink()
    loop.Daemon(alice.clone).share_a_last_look()
    assert "merger.py" not in reachable(team)


def test_presence_with_a_history_from_before_the_upgrade_is_replaced(host, team, alice):
    ref = f"refs/hivemind-live/{alice.name}"
    empty = {"format": 1, "at": 1, "lifetime": 600, "alone": True, "sessions": [], "seen": []}
    plant(team.origin, ref, {"presence.json": json.dumps(empty), "earlier": "biopsy"})
    alice.sync()
    assert "biopsy" not in reachable(team)


LEAVING = [["disable"], ["uninstall"], ["config", "set", "--global", "enabled", "false"]]


@pytest.mark.parametrize("command", [*LEAVING, ["config", "set", "remote", "other"]], ids=" ".join)
@pytest.mark.slow
def test_leaving_withdraws_the_footprints(host, team, alice, bob, command):
    alice.git("remote", "add", "other", team.folder / "other.git")
    branch(alice, "feat/discarded", {"models.py": RENAMED}, push=False)
    sync(alice, bob)
    assert "is changing models.py" in bob.agent().read("models.py")
    runs_it = bob if command in LEAVING[1:] else alice  # Those two reach every clone of the user.
    assert f"Withdrew the footprints and presence of {alice.path}" in runs_it.run(*command).stdout
    assert "discarded" not in reachable(team)
    bob.env = {"HIVEMIND_ENABLED": "auto"}
    bob.run("sync")
    assert "is changing models.py" not in bob.agent("s2").read("models.py")


@pytest.mark.parametrize("command", ["disable", "uninstall"])
def test_leaving_says_so_when_it_cannot_withdraw_and_a_second_try_does(host, team, alice, command):
    commit(alice, {"discarded.py": "x = 1\n"})
    alice.sync()
    reconnect = offline(alice)
    assert "Could not withdraw" in alice.run(command, code=None).stderr
    reconnect()
    assert "Withdrew" in alice.run(command).stdout and "discarded" not in reachable(team)


@pytest.mark.slow
def test_a_private_name_is_not_in_the_outline_of_a_stacked_branch(host, team, alice):
    for name, text in (("feat/a", "1\n"), ("feat/b", "2\n")):
        branch(alice, name, {"acme-credentials.json": text, "app.py": text}, push=False)
        alice.sync()
    assert '"forks":{"' in every_object(team) and "acme" not in every_object(team)


@pytest.mark.slow
def test_moving_a_file_in_a_shell_withdraws_no_break(host, team, alice, bob):
    write(bob, {"greet.py": USES_IT})
    alice.agent().edit("models.py", RENAMED)
    sync(alice, bob)
    agent = bob.agent()
    assert "renamed `User.full_name`" in agent.start()
    (alice.path / "models.py").rename(alice.path / "acme.py")
    sync(alice, bob)
    assert agent.step() == "" and "acme" not in every_object(team)
