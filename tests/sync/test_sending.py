"""A write is sent before its writer leaves, or is said to be unsent. A push's fate is told as it was."""

import asyncio
import json
import os
import subprocess
import time

import pytest
from mcp import Client, StdioServerParameters

from hivemind_helper.clone import files, helper, pulse
from hivemind_helper.clone.pulse import URGENT
from hivemind_helper.daemon import loop
from hivemind_helper.sync import pacing
from hivemind_helper.sync.remote import Remote, RemoteError
from tests.rigs.loopback import wait_for
from tests.team import HIVEMIND, git, plant


def on_the_remote(team):
    return git(team.origin, "log", "--patch", "--glob=refs/hivemind/*") if team.refs() else ""


def host_hook(team, name, script):
    (team.origin / "hooks" / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
    (team.origin / "hooks" / name).chmod(0o755)


@pytest.fixture
def no_daemon(live, monkeypatch):
    """As in a job, which ends with its last command."""
    monkeypatch.setattr(helper, "start_daemon", lambda *_, **__: None)


@pytest.mark.parametrize("command", [("note", "Last words"), ("add", "decision", "d", "Last words")])
def test_a_jobs_last_write_is_sent_or_said_to_be_unsent(no_daemon, alice, team, command):
    assert "not sent" not in alice.run(*command).stderr
    assert "Last words" in on_the_remote(team)
    team.origin.rename(team.origin.with_name("away"))
    assert "not sent yet" in alice.run("note", "Offline").stderr
    assert "not sent yet" in alice.run("daemon", "stop").stderr
    team.origin.with_name("away").rename(team.origin)
    assert "not sent" not in alice.run("note", "Back online").stderr and "Offline" in on_the_remote(team)


def test_a_command_does_not_withdraw_the_clones_presence(no_daemon, alice, team):
    alice.run("add", "goal", "g", "G")
    alice.agent().edit("a.py")
    alice.sync()
    (alice.home / "looked").touch()
    hive = alice.hive()
    hive.note("Sent without a look at the worktree")
    hive.send_before_leaving()
    assert "a.py" in git(team.origin, "show", f"refs/hivemind-live/{alice.name}:presence.json")


@pytest.fixture
def waiting(live, alice, team):
    """An agent in a team of 20, whose decision waits for the push budget."""
    session = '{"worktree": ".", "agent": "claude", "branch": "", "tasks": [], "paths": []}'
    shared = (
        f'{{"format": 1, "at": {time.time()}, "lifetime": 900, "alone": true, "sessions": [{session}], "seen": []}}'
    )
    plant(team.origin, "refs/hivemind-live/m-000000", {"presence.json": shared})
    updates = "".join(f"update refs/hivemind-live/m-{n:06} refs/hivemind-live/m-000000\n" for n in range(1, 19))
    git(team.origin, "update-ref", "--stdin", stdin=updates)
    alice.run("add", "goal", "g", "G")
    agent = alice.agent()
    agent.start()
    alice.env = {"CLAUDE_CODE_SESSION_ID": "s1"}
    alice.run("add", "contract", "c", "Sent at once")
    wait_for(lambda: "Sent at once" in on_the_remote(team) and not files.is_locked(f"{alice.home}/sync.lock"), "a push")
    assert "Not sent yet" in alice.run("add", "decision", "d", "Waiting").stderr
    return agent


@pytest.mark.slow
def test_a_sessions_end_sends_what_waits(waiting, team):
    assert pacing.push_interval(20, urgent=False) > 120
    waiting.reply("SessionEnd")
    wait_for(lambda: "Waiting" in on_the_remote(team), "the push", timeout=60)


@pytest.mark.slow
def test_stopping_the_daemon_sends_what_waits(waiting, alice, team):
    assert alice.run("daemon", "stop").stderr == ""
    assert "Waiting" in on_the_remote(team)


@pytest.mark.slow
def test_the_servers_end_sends_what_waits(waiting, alice, team):
    async def write():
        server = StdioServerParameters(command=HIVEMIND, args=["mcp"], env=dict(os.environ), cwd=alice.path)
        async with Client(server) as client:
            return (await client.call_tool("note_add", {"text": "Last words"})).content[0].text

    assert "Not sent yet" in asyncio.run(write())
    wait_for(lambda: "Last words" in on_the_remote(team), "the push", timeout=60)


@pytest.mark.slow
def test_the_server_sends_what_waits_though_its_agent_left_before_a_reply(waiting, alice, team):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with alice.start("mcp") as server:

        def send(method, **fields):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin, flush=True)

        send("initialize", id=1, params=hello)
        server.stdout.readline()
        send("notifications/initialized")
        send("tools/call", id=2, params={"name": "note_add", "arguments": {"text": "Last words"}})
        assert "Not sent yet" in server.stdout.readline()
        server.stdout.close()
        send("ping", id=3)
        server.stdin.close()
        assert server.wait(timeout=60) == 0
    assert "Traceback" not in alice.log()
    wait_for(lambda: "Last words" in on_the_remote(team), "the push")


def test_a_breaking_change_stays_urgent_after_a_failed_push(alice, team):
    alice.add("contract", "c", "New", breaking=True)
    host_hook(team, "pre-receive", "exit 1")
    alice.run("sync", code=1)
    assert (alice.home / URGENT).exists()


@pytest.mark.slow
def test_sync_outlives_the_worktree_that_started_it(live, alice, bob, team):
    alice.git("worktree", "add", "--quiet", "../second")
    team.adopt(team.folder / "second").run("add", "goal", "g", "G")
    first = wait_for(lambda: alice.daemon_pid, "the daemon")
    alice.git("worktree", "remove", "--force", "../second")
    wait_for(lambda: alice.daemon_pid not in (None, first), "another daemon")
    bob.run("add", "decision", "db", "Postgres")
    wait_for(lambda: "db" in alice.entries(), "the change")


def test_a_refusal_in_unknown_words_is_no_lost_race(alice, team, monkeypatch):
    alice.add("task", "t", "T")
    alice.sync()
    pushes = team.folder / "pushes"
    host_hook(team, "reference-transaction", f'[ $1 = prepared ] || exit 0; echo >> "{pushes}"; exit 1')
    assert "provisional" in alice.run("claim", "t").stdout
    assert len(pushes.read_bytes()) <= 2
    assert "Cannot write to the remote" in alice.run("sync", code=1).stderr
    assert alice.json("status")["trouble"]


def test_a_rejection_that_leaves_the_ref_alone_is_a_refusal(alice, monkeypatch):
    def reject(*_):
        pushes.append(None)
        raise RemoteError("offline", "[remote rejected] (quota of refs reached)", outdated=True)

    pushes = []
    alice.add("task", "t", "T")
    alice.sync()
    monkeypatch.setattr(Remote, "push", reject)
    assert "provisional" in alice.run("claim", "t").stdout and len(pushes) == 1
    assert alice.json("status")["trouble"] == "read-only"


def test_a_push_that_landed_before_the_line_was_cut_is_no_trouble(alice, team):
    host_hook(team, "reference-transaction", "[ $1 != committed ] || kill -9 $PPID")
    alice.add("task", "t", "T")
    assert "In sync" in alice.run("sync").stdout
    assert [alice.json("status")[field] for field in ("trouble", "unsent")] == [None, 0]


@pytest.mark.slow
def test_a_full_standard_output_does_not_deny_the_write(alice):
    with open("/dev/full", "wb") as full:
        result = subprocess.run([HIVEMIND, "note", "Kept"], cwd=alice.path, stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1 and result.stderr.startswith(b"Error: The write is stored")
    assert len(result.stderr.splitlines()) == 1 and "Kept" in alice.run("notes").stdout


def test_stop_never_signals_a_process_that_only_has_the_daemons_number(alice, monkeypatch):
    alice.add("goal", "g", "G")
    monkeypatch.setattr(loop, "_STOP_PATIENCE", 0.1)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        with files.locked(alice.clone.path(pulse.DAEMON_LOCK), 0) as lock:  # As a daemon in a container holds it.
            os.write(lock, str(bystander.pid).encode())
            assert "another container" in alice.run("daemon", "stop", code=1).stderr
        assert bystander.poll() is None


@pytest.mark.slow
def test_a_daemon_that_no_signal_reaches_still_stops(live, alice, monkeypatch):
    alice.run("enable")
    monkeypatch.setattr(loop, "_is_the_daemon", lambda *_: False)
    assert "Stopped" in alice.run("daemon", "stop").stdout and alice.daemon_pid is None
