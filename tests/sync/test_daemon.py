import fcntl
import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hivemind_helper
from hivemind_helper.briefing import upkeep
from hivemind_helper.clone import files, helper, pulse
from hivemind_helper.daemon import loop
from hivemind_helper.sync import pacing
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import wait_for
from tests.team import git

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("live")]


def processes_naming(text):
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "args="], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if str(text) in line]


def test_a_change_arrives_unasked_and_the_clones_stay_as_they_were(alice, bob, team):
    before = alice.fingerprint(), bob.fingerprint()
    assert "In the background it syncs" in alice.run("add", "contract", "User.id", "int").stderr
    wait_for(team.refs, "the push")
    agent = bob.take_part().agent()
    assert "`User.id`: int" in wait_for(lambda: agent.start("resume").partition("Contracts")[2], "the briefing")
    assert alice.run("add", "contract", "User.id", "uuid", "--breaking").stderr == ""
    assert "uuid (was: int)" in wait_for(agent.step, "the change")
    bob.run("sync")  # His receipt would wait half a minute for a push of its own.
    wait_for(lambda: alice.json("show", "User.id")["receipts"] == {"bob": "seen"}, "the receipt")
    assert (alice.fingerprint(), bob.fingerprint()) == before
    running = filter(helper.daemon_pid, helper.registered_clones())
    assert {clone.root for clone in running} == {str(alice.path), str(bob.path)}


def test_dormant_until_someone_starts_a_plan(alice, bob, team):
    agent = bob.agent()
    bob.run("status")
    assert "no shared plan yet" in agent.start()
    assert agent.try_edit("a.py") == agent.edit("a.py") == agent.stop() == ""
    assert (bob.daemon_pid, team.refs("refs/hivemind*")) == (None, [])
    alice.run("add", "goal", "g", "Wake up")
    alice.run("sync")
    assert "Wake up" in wait_for(agent.prompt, "a prompt to find the plan")
    assert bob.daemon_pid


def test_twenty_hooks_at_once_start_one_daemon(alice):
    alice.run("add", "goal", "g", "G", HIVEMIND_SYNC="manual")
    with ThreadPoolExecutor(20) as pool:
        assert all("`g`" in text for text in pool.map(lambda n: alice.agent(f"s{n}").step(), range(20)))
    wait_for(lambda: "started as" in alice.log(), "the daemon")
    assert len(processes_naming(f"background daemon {alice.path}")) == alice.log().count("started as") == 1
    assert alice.json("status")["daemon_pid"] == alice.daemon_pid
    assert "Stopped" in alice.run("daemon", "stop").stdout
    assert alice.daemon_pid is None


def test_asking_whether_a_daemon_runs_does_not_keep_one_from_starting(alice, monkeypatch):
    alice.run("add", "goal", "g", "G", HIVEMIND_SYNC="manual")
    with (alice.home / pulse.DAEMON_LOCK).open("w") as asker, monkeypatch.context() as patch:
        fcntl.flock(asker, fcntl.LOCK_SH)
        patch.setattr(files.time, "sleep", lambda _: asker.close())
        patch.setattr(files.time, "monotonic", lambda: 0)
        helper.start_daemon(alice.clone)
    assert alice.daemon_pid


def test_a_daemon_whose_worktree_goes_as_it_starts_hands_over(alice, team, monkeypatch):
    alice.git("worktree", "add", "--quiet", "../second")
    second = team.adopt(team.folder / "second")
    second.run("add", "goal", "g", "G", HIVEMIND_SYNC="manual")
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(helper, "register", lambda _: alice.git("worktree", "remove", "--force", "../second"))
    loop.run(second.clone, files.lock(second.clone.path(pulse.DAEMON_LOCK), patience=0))
    assert "leaving: its worktree is gone" in alice.log()
    wait_for(team.refs, "the next daemon's push")


def test_disabled_stops_the_daemon_and_sends_nothing(alice, team):
    alice.run("enable")
    assert alice.daemon_pid
    alice.run("disable")
    assert alice.daemon_pid is None
    for command in (["note", "x"], ["sync"], ["claim"]):
        assert "is disabled" in alice.run(*command, code=1).stderr
    assert (alice.agent().start(), alice.daemon_pid, team.refs()) == ("", None, [])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_hanging_remote_blocks_nobody_and_no_child_outlives_the_daemon(alice, team, ending):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/hangs.git"
        alice.git("remote", "set-url", "origin", url)
        alice.run("add", "goal", "g", "Kept", HIVEMIND_SYNC="manual")
        agent = alice.agent()
        assert "Kept" in agent.step()
        wait_for(lambda: processes_naming(url), "git to hang")
        assert "cached plan" in alice.run("add", "task", "t", "Also kept").stderr
        assert "Also kept" in agent.step()
        pid = alice.daemon_pid
        hung = set(subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split())
        os.kill(pid, ending)
        assert hung
        wait_for(lambda: not processes_naming(url), "git to be gone", timeout=10)
    alice.git("remote", "set-url", "origin", team.origin)
    wait_for(lambda: agent.step() or team.refs(), "a new daemon to send the writes")


def test_a_rejected_login_is_not_tried_again_for_minutes(alice, team, tmp_path):
    calls = tmp_path / "calls"
    alice.git("config", "credential.helper", f'!f() {{ echo "$1" >> {calls}; echo username=a; echo password=b; }}; f')
    with GitHttp(team.origin, ("alice", "another")) as server:
        alice.git("remote", "set-url", "origin", server.url)
        alice.run("add", "goal", "g", "G")
        wait_for(lambda: alice.daemon_pid, "the daemon")
        for _ in range(3):
            alice.run("daemon", "stop")
            assert "rejected git's login" in alice.run("note", "still works").stderr
            alice.agent().start()
        assert calls.read_text(encoding="utf-8").split() == ["get", "erase"]
        assert alice.hive().store.health().fetch.retry_at - alice.home.joinpath("looked").stat().st_mtime > 120


def test_the_daemon_leaves_with_its_clone(alice):
    alice.run("add", "goal", "g", "G")
    wait_for(lambda: alice.json("status")["unsent"] == 0, "the push")
    alice.path.rename(alice.path.with_name("moved"))
    wait_for(lambda: not processes_naming(f"background daemon {alice.path}"), "the daemon to leave")
    assert not alice.path.exists()


def test_the_daemon_leaves_when_idle(alice, monkeypatch):
    alice.run("add", "goal", "g", "G", HIVEMIND_SYNC="manual")
    (alice.home / pulse.DAEMON_LOCK).touch()
    running = loop.Daemon(alice.clone)
    assert running.reason_to_leave() is None
    monkeypatch.setattr(pacing, "EXIT_AFTER_IDLE_SECONDS", 0)
    assert running.reason_to_leave() == "nobody is at work"


def test_a_newer_release_takes_over_and_the_older_never_undoes_it(alice, bob, tmp_path):
    newer = tmp_path / "hivemind_helper"
    shutil.copytree(Path(hivemind_helper.__file__).parent, newer)
    (newer / "__init__.py").write_text('__version__ = "999.0.0"\n', encoding="utf-8")
    entry = newer / "__main__.py"

    def daemon_is_newer():
        return any(str(entry) in line for line in processes_naming(f"background daemon {alice.path}"))

    alice.run("add", "goal", "g", "G")
    subprocess.run([*helper.command()[:-1], entry, "plan"], cwd=alice.path, check=True, capture_output=True)
    wait_for(daemon_is_newer, "the newer daemon")
    agent = alice.agent()
    agent.step()
    alice.run("add", "task", "old", "Written by the older release")
    assert "older release" in alice.run("plan").stdout
    assert "older release" in wait_for(agent.step, "the newer release to ingest it")
    assert alice.hive().pulse.version == "999.0.0" and daemon_is_newer()

    newer.rename(tmp_path / "removed")  # In one step, since its daemon may still be writing bytecode.
    wait_for(lambda: not daemon_is_newer(), "the daemon whose code is gone to leave")
    alice.run("note", "back to one release")
    assert alice.hive().pulse.version == hivemind_helper.__version__


def test_the_daemon_restores_a_ref_that_someone_deleted(alice, team):
    alice.run("add", "goal", "g", "G")
    (ref,) = wait_for(team.refs, "the push")
    git(team.origin, "update-ref", "-d", ref)
    assert wait_for(team.refs, "the ref to come back") == [ref]


def test_a_typo_in_the_settings_does_not_end_sync(alice, bob):
    bob.run("enable")
    agent = bob.agent()
    agent.start()
    (bob.home / "config.toml").write_text("enabled = true\npresence = flase\n", encoding="utf-8")
    alice.run("add", "decision", "db", "Postgres")
    wait_for(lambda: "Postgres" in agent.step(), "the change")
    assert "config.toml is not valid TOML" in bob.agent("new").start()


def test_a_refusal_says_when_the_cache_may_be_stale(alice, team):
    team.origin.rename(team.origin.with_name("away"))
    assert "There is no entry `c`. (Sync is offline" in alice.run("show", "c", code=1).stderr


def test_a_young_session_looks_for_a_plan_at_each_prompt(alice, bob):
    agent = bob.agent()
    assert "no shared plan yet" in agent.start()
    alice.run("add", "task", "mine", "Made after the session began")
    agent.prompt()
    assert "Made after" in wait_for(agent.step, "the plan")


def test_prompts_in_quick_succession_share_one_look_for_a_plan(bob, monkeypatch):
    agent, jobs = bob.agent(), []
    bob.run("status")
    agent.start()
    monkeypatch.setattr(upkeep, "_BETWEEN_LOOKS_SECONDS", 600)
    monkeypatch.setattr(helper, "spawn", lambda clone, job, stdin: jobs.append(job))
    for _ in range(5):
        agent.prompt()
    assert jobs == ["look"]


def test_a_daemon_that_has_read_a_long_history_gives_way_to_a_fresh_one(alice, bob, monkeypatch):
    alice.run("add", "goal", "g", "G")
    bob.hive().store.refresh()
    (bob.home / pulse.DAEMON_LOCK).touch()
    monkeypatch.setattr(loop, "_LONG_HISTORY", 0)
    for reason in ("a fresh one needs less memory", None):
        running = loop.Daemon(bob.clone)
        running.tick()
        assert running.reason_to_leave() == reason
