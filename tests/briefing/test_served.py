"""The daemon answers hooks, and whatever is wrong with it, nothing is told twice or lost."""

import json
import os
import posix
import signal
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from hivemind_helper import hook
from hivemind_helper.agents import AGENTS
from hivemind_helper.briefing import inbox
from hivemind_helper.clone import files, helper
from hivemind_helper.clone.pulse import ACTIVE
from hivemind_helper.clone.session import read_session
from hivemind_helper.daemon import server
from tests.rigs.loopback import wait_for
from tests.team import told


def payload_for(member, event="PostToolUse", **fields):
    return json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(member.path), **fields}).encode()


def run_hook(member, payload=None, agent="claude"):
    """What a real hook tells, and whether it did without the code that answers."""
    argv = [sys.executable, "-I", "-S", "-X", "importtime", helper.ENTRY_FILE, "hook", agent]
    result = subprocess.run(argv, input=payload or payload_for(member), capture_output=True, check=True, timeout=60)
    return told(json.loads(result.stdout)), b" json\n" not in result.stderr


def wait_until_served(member, *arguments):
    """On a busy machine the daemon may be too late for some."""
    wait_for(lambda: run_hook(member, *arguments)[1], "the daemon to answer a hook")


def ask(member, payload=None):
    return server.reply_to(hook.request(payload or payload_for(member), "claude"), member.clone)


@pytest.fixture
def daemon(agent, bob, live):
    bob.take_part()
    wait_until_served(bob)
    return bob.daemon_pid


@pytest.mark.slow
def test_it_answers_every_agents_steps_on_a_private_socket(daemon, bob):
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(bob.path / "a.py"), "content": "x"}}
    steps = {"claude": ["PreToolUse", "PostToolBatch"], "cursor": ["postToolUse"], "gemini": ["AfterTool"]}
    for name, agent in AGENTS.items():
        for event in steps.get(name, ["PostToolUse"]):
            wait_until_served(bob, payload_for(bob, event, **agent.wiring().payload, **edit), name)
    path = hook.socket_path(bob.clone.home)
    assert [stat.S_IMODE(os.stat(each).st_mode) for each in (path, os.path.dirname(path))] == [0o600, 0o700]
    bob.run("daemon", "stop")
    assert not os.path.exists(path) and "Traceback" not in bob.log()


@pytest.mark.slow
def test_hooks_running_at_once_tell_once(daemon, bob):
    for number in range(3):
        bob.add("decision", f"d{number}", "Decided")
        with ThreadPoolExecutor(6) as pool:
            texts = [text for text, _ in pool.map(lambda _: run_hook(bob), range(6))]
        assert "".join([*texts, run_hook(bob)[0]]).count(f"`d{number}`") == 1


@pytest.mark.slow
def test_a_frozen_daemon_is_not_waited_for_and_its_late_answer_counts_for_nothing(daemon, bob):
    def freeze():
        """At a moment when it is not writing to the index."""
        with bob.hive().store.locked():
            os.kill(daemon, signal.SIGSTOP)

    bob.add("decision", "db", "Postgres")
    freeze()
    try:
        text, is_served = run_hook(bob)
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert "Postgres" in text and not is_served
    bob.add("decision", "cache", "Redis")
    text = wait_for(lambda: run_hook(bob)[0], "the news")
    assert "Redis" in text and "Postgres" not in text
    wait_until_served(bob)


@pytest.mark.slow
def test_the_socket_of_a_killed_daemon_is_taken_over(daemon, bob):
    bob.add("decision", "db", "Postgres")
    os.kill(daemon, signal.SIGKILL)
    assert "Postgres" in wait_for(lambda: run_hook(bob)[0], "the news")
    wait_until_served(bob)
    assert bob.daemon_pid != daemon


@pytest.mark.slow
def test_it_answers_from_a_long_home_while_git_hangs(agent, bob, live, home, monkeypatch):
    far = home / ("long " * 30) / ("文件" * 30)
    far.mkdir(parents=True)
    monkeypatch.setenv("HOME", str(far))
    bob.git("config", "remote.origin.uploadpack", f"touch '{home}/hanging'; sleep 300 #")
    helper.start_daemon(bob.take_part().clone)
    wait_for((home / "hanging").exists, "a fetch to hang")
    wait_until_served(bob)


@pytest.mark.parametrize("kept", [0, 0.5, 0.999], ids=["nothing", "half", "all but the end"])
def test_a_daemon_that_dies_in_mid_answer_has_told_nothing(agent, bob, publish, monkeypatch, kept):
    publish("decision", "db", "Postgres")
    whole = ask(bob)
    assert b"Postgres" in whole
    monkeypatch.setattr(hook, "ask_the_daemon", lambda *_: whole[: int(len(whole) * kept)])
    assert [b"Postgres" in hook.reply_to(payload_for(bob), "claude") for _ in range(2)] == [True, False]


def test_an_answer_that_another_hook_has_overtaken_is_dropped(agent, bob, publish, monkeypatch):
    publish("decision", "db", "Postgres")
    late = ask(bob)
    assert "Postgres" in agent.step()
    publish("decision", "cache", "Redis")
    monkeypatch.setattr(hook, "ask_the_daemon", lambda *_: late)
    reply = hook.reply_to(payload_for(bob), "claude")
    assert b"Redis" in reply and b"Postgres" not in reply


UNLIKE = {
    "another release": lambda patch: patch.setattr(hook, "__version__", "99.0"),
    "another user": lambda patch: patch.setattr(posix, "geteuid", lambda: 4242),
    "another container": lambda patch: (patch.setattr(hook, "_exists", bool), patch.setattr(posix, "readlink", str)),
    "another home": lambda patch: patch.setenv("HOME", "/elsewhere"),
    "other settings": lambda patch: patch.setenv("HIVEMIND_CLAIM_STOP", "false"),
    "long ago": lambda patch: patch.setattr(hook.time, "time", lambda: 0),
}


def test_it_declines_what_only_the_hooks_own_process_can_answer(agent, alice, bob, monkeypatch):
    monkeypatch.setattr(hook, "PATIENCE_SECONDS", 600)
    requests = {"another clone": hook.request(payload_for(alice, session_id="s2"), "claude")}
    requests["too large"] = hook.request(payload_for(bob, tool_response="x" * 3_000_000), "claude")[: 2 * 1024 * 1024]
    for name, make_unlike in UNLIKE.items():
        with monkeypatch.context() as patch:
            make_unlike(patch)
            requests[name] = hook.request(payload_for(bob), "claude")
    for name, request in requests.items():
        with pytest.raises(server.Declined):
            pytest.fail(f"{name}: {server.reply_to(request, bob.clone)}")
    assert ask(bob)


def test_it_starts_no_process_for_a_hook(agent, bob, monkeypatch):
    monkeypatch.setenv("HIVEMIND_EXTRACTOR_BACKEND", "claude")
    monkeypatch.delattr(helper, "spawn")
    bob.take_part().sync()
    with pytest.raises(server.Declined):
        ask(bob, payload_for(bob, "Stop", transcript_path="/a/transcript.jsonl"))


def test_another_users_socket_is_sent_nothing(agent, bob, monkeypatch):
    os.makedirs(os.path.dirname(path := hook.socket_path(bob.clone.home)))
    files.touch(path)  # Connecting to this would fail.
    monkeypatch.setattr(posix, "geteuid", lambda: 4242)
    assert hook.ask_the_daemon(payload_for(bob), "claude") == b""


def test_a_quiet_step_counts_as_a_sign_of_life(agent, bob):
    agent.step()
    marks = [bob.clone.path(ACTIVE), bob.clone.path("sessions/s1.json")]
    for mark in marks:
        os.utime(mark, (0, 0))
    ask(bob)
    assert all(files.age(mark) < 3600 for mark in marks)


@pytest.fixture
def busy_index(bob, monkeypatch):
    monkeypatch.setattr(inbox, "_INDEX_PATIENCE", 0)
    monkeypatch.setattr(helper, "spawn", lambda *_, **__: None)

    @contextmanager
    def busy_index():
        with closing(sqlite3.connect(bob.home / "index.db")) as writer:
            writer.execute("BEGIN EXCLUSIVE")
            yield

    return busy_index


def test_a_busy_index_delays_the_news_and_loses_no_edit_or_compaction(agent, bob, publish, busy_index):
    publish("decision", "db", "Postgres")
    with busy_index():
        assert agent.edit("a.py") == agent.start("compact") == ""
    assert "Postgres" in (text := agent.step()) and "Ship the shop" in text and bob.log() == ""
    assert read_session(bob.clone, "s1")[0].written == {"a.py"}


def test_a_turn_that_began_while_the_index_was_busy_can_be_held_up(agent, publish, busy_index):
    agent.edit("a.py", "user.id\n")
    publish("contract", "User.id", "uuid", breaking=True)
    assert "Before you finish" in agent.stop()
    publish("contract", "User.id", "ulid", breaking=True)
    with busy_index():
        assert agent.prompt() == ""
    assert "ulid" in agent.stop()


def test_without_a_daemon_or_any_package_every_event_is_answered(agent, bob):
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(bob.path / "a.py"), "content": "user.id"}}
    agent.edit("a.py", "user.id\n")
    for number, event in enumerate(["PreToolUse", "Stop", "PostToolUse"]):
        bob.add("contract", "User.id", f"shape {number}", breaking=True)
        assert f"shape {number}" in run_hook(bob, payload_for(bob, event, **edit))[0]
