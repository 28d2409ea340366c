"""One fault must not silence everything else."""

import json
import shutil
import subprocess
import sys

import pytest

from hivemind_helper.clone import files, helper, pulse
from hivemind_helper.clone.git import GitError
from hivemind_helper.code import sharing
from hivemind_helper.code.breaks import search
from hivemind_helper.daemon.survey import Surveyor
from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition
from tests import scenes
from tests.code import RENAMED, USES_IT, Host, branch, commit, landing, start_project, write
from tests.rigs.loopback import wait_for
from tests.team import offline, sync, told

team, parsers_in_process = scenes.team, scenes.parsers_in_process


@pytest.fixture
def host(team, alice, bob):
    team.play(start_project, team, alice, bob)
    return Host(team)


def changed_files(member):
    return [file["path"] for line in sharing.ours(member.clone) for file in line["files"]]


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["read-only", "offline"])
def test_a_write_that_cannot_be_sent_does_not_stop_the_daemon_looking_at_the_code(host, alice, live, trouble):
    if trouble == "offline":
        offline(alice)
    else:
        alice.git("config", "remote.origin.receivepack", "false")
    alice.run("add", "contract", "Order", "id, total")
    wait_for(lambda: alice.hive().store.health().trouble, "the failed push")
    alice.agent().edit("by_an_agent.py")
    wait_for(lambda: "by_an_agent.py" in changed_files(alice), "a look after a step")
    write(alice, {"models.py": RENAMED})
    wait_for(lambda: "models.py" in changed_files(alice), "a look that no hook asks for")
    assert alice.json("status")["unsent"]


@pytest.mark.parametrize("failing", ["the worktree", "a later step"])
@pytest.mark.slow
def test_a_look_that_git_fails_is_logged_once_and_taken_again(host, alice, monkeypatch, failing):
    def fail(*_):
        raise GitError("out of file descriptors")

    surveyor = Surveyor(alice.hive().store)
    write(alice, {"models.py": RENAMED})
    with monkeypatch.context() as patch:
        patch.setattr(
            *(("hivemind_helper.code.diffs.handwritten",) if "tree" in failing else (search, "prepare_checkouts")), fail
        )
        for _ in range(2):
            surveyor.look()
            assert surveyor.is_due
    assert alice.log().count("cannot look at the code: out of file descriptors") == 1
    surveyor.look()
    assert "models.py" in json.loads((alice.home / "checkouts.json").read_bytes())["."]["files"]


@pytest.mark.parametrize("name", ["Alice Smith Jr.", '"Ali" <Smith>', "Smith, A.;"])
def test_a_name_that_git_trims_is_still_the_users(team, name):
    alice = team.join(name, folder="alice")
    commit(alice, {"a.py": ""})
    assert (author := alice.git("log", "-1", "--format=%an")) != name and alice.hive().store.is_user(author)


@pytest.mark.slow
def test_the_work_of_someone_with_such_a_name_is_followed(team, bob):
    name = "Alice Smith Jr."
    alice = team.join(name, folder="alice")
    start_project(team, alice, bob)
    branch(bob, "feat/greet", {"greet.py": USES_IT})
    branch(alice, "feat/names", {"models.py": RENAMED})
    assert alice.git("log", "-1", "--format=%an") != name
    sync(alice, bob)
    assert "renamed `User.full_name`" in bob.agent().start()
    alice.git("switch", "--quiet", "main")
    alice.add("task", "docs", "Write the docs")
    alice.run("claim", "docs")
    commit(alice, {"guide.md": "A guide.\n"}, push=True)
    alice.run("done", "docs")
    assert landing(alice, "docs") == ("merged", True)


@pytest.mark.slow
@pytest.mark.parametrize("by_a_hook", [False, True])
def test_hooks_pause_only_after_a_failed_start_of_their_own(alice, monkeypatch, by_a_hook):
    alice.add("goal", "g", "G")
    with monkeypatch.context() as patch:
        patch.setattr(helper, "spawn", lambda *_, **__: None)  # as when a sandbox ends with its command
        helper.start_daemon(alice.clone, by_a_hook=by_a_hook)
    monkeypatch.delenv("HIVEMIND_SYNC")
    alice.agent().step()
    assert bool(alice.daemon_pid) != by_a_hook


@pytest.mark.slow
def test_each_of_many_subagents_is_briefed_once(alice):
    alice.add("task", "shop", "Build the shop")
    alice.run("claim", "shop")
    agent = alice.agent()
    agent.start()
    for is_the_first_round in (True, False):
        replies = [agent.step(agent_id=f"sub{number}") for number in range(120)]
        assert ["Build the shop" in reply for reply in replies] == [is_the_first_round] * 120


@pytest.mark.parametrize("reader", ["at work", "starts later"])
@pytest.mark.slow
def test_each_of_many_breaking_changes_is_told(alice, bob, reader):
    keys = [f"Model{number}.id" for number in range(150)]
    alice.write(editing.add_all, [Addition("contract", key, "int") for key in keys])
    sync(alice, bob)
    agent = bob.agent()
    said = ""
    if reader == "at work":
        agent.start()
    alice.write(editing.add_all, [Addition("contract", key, "uuid", breaking=True) for key in keys])
    sync(alice, bob)
    while reply := told(agent.reply("UserPromptSubmit")):
        said += reply + "\n"
    warnings = "\n".join(line for line in said.splitlines() if "BREAKING" in line)
    assert [key for key in keys if f"`{key}`" not in warnings] == []


@pytest.mark.slow
def test_each_of_many_detected_breaks_is_shared(host, alice, bob):
    def functions(prefix):
        return "".join(f"def {prefix}{number}(): ...\n" for number in range(150))

    commit(alice, {"api.py": functions("call")}, push=True)
    write(alice, {"api.py": "VERSION = 2\n"})
    write(bob, {"app.py": "import api\n" + "".join(f"api.call{number}()\n" for number in range(150))})
    bob.git("pull", "--quiet", "--autostash")
    sync(alice, bob)
    assert len({use["key"] for use in json.loads(bob.run("check", "--json", code=1).stdout)["unadapted"]}) == 150


WRITES_DURING_A_DELETION = """
import shutil, sys
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.errors import Refusal
from hivemind_helper.clone import files
from hivemind_helper.store.failures import write_log
clone = find_clone(".")
store = Hive(clone, unattended=True).store
files.write_only_while(clone.lasting_files())
shutil.rmtree(sys.argv[1])
before = sorted(__import__("os").walk(".git"))
write_log(clone, "daemon", "started")
for write in (store.refresh, lambda: store.health().save(clone), lambda: files.touch(clone.path("new"))):
    try:
        write()
    except (OSError, Refusal):
        pass
assert sorted(__import__("os").walk(".git")) == before
"""


@pytest.mark.parametrize("first", [".git/objects", ".git/hivemind/store.git/refs", ".git/hivemind/sessions"])
def test_a_background_job_writes_nothing_into_a_clone_that_is_being_deleted(alice, first):
    alice.add("goal", "g", "G")
    subprocess.run([sys.executable, "-c", WRITES_DURING_A_DELETION, first], cwd=alice.path, check=True)


@pytest.mark.slow
def test_a_daemon_leaves_when_its_store_goes_and_the_next_one_rebuilds_that(alice, live):
    alice.run("add", "goal", "g", "Build the shop")
    assert alice.daemon_pid
    lock = alice.clone.path(pulse.DAEMON_LOCK)
    (alice.home / "store.git").rename(alice.home / "gone")
    wait_for(lambda: not files.is_locked(lock), "the daemon to leave")
    shutil.rmtree(alice.home / "gone")
    assert "Build the shop" in alice.run("plan").stdout
