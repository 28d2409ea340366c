"""What a hook loads, and that skipping a quiet step never skips anything else."""

import json
import os
import subprocess
import sys

import pytest

from hivemind_helper.agents import AGENTS
from hivemind_helper.briefing import answer
from hivemind_helper.clone import files
from hivemind_helper.clone.helper import ENTRY_FILE
from hivemind_helper.clone.pulse import ACTIVE
from tests.team import sync

EARLY_EXIT = "import json, os, sys, gc, time, fcntl, zlib, contextlib, collections.abc"
FULL_ANSWER = f"{EARLY_EXIT}, typing, fnmatch"

OUR_HOOK_LAYERS = {"__main__", "hook", "answering", "agents", "briefing", "local", "plan", "errors"}


def imported(command, stdin=""):
    argv = [sys.executable, "-I", "-S", "-X", "importtime", *command]
    result = subprocess.run(argv, input=stdin, capture_output=True, text=True, check=True, timeout=60)
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def parts_of(modules):
    """Other packages, and the layers of ours."""
    return {name.removeprefix("hivemind_helper.").partition(".")[0] for name in modules} - {"hivemind_helper"}


def payload_of(name, event, member):
    wiring = AGENTS[name].wiring()
    tool = {"tool_name": "Write", "tool_input": {"file_path": str(member.path / "a.py"), "content": "user.id"}}
    return json.dumps({**wiring.payload, "hook_event_name": event, "session_id": "s1", "cwd": str(member.path), **tool})


@pytest.mark.parametrize("name", AGENTS)
def test_no_event_imports_what_a_hook_cannot_afford(agent, bob, publish, name):
    agent.edit("a.py", "user.id\n")
    allowed, loaded = imported(["-c", FULL_ANSWER]), set()
    for number, event in enumerate(AGENTS[name].wiring().hooks):
        bob.add("contract", "User.id", f"shape {number}", breaking=True)
        extra = imported([ENTRY_FILE, "hook", name], payload_of(name, event, bob)) - allowed
        assert parts_of(extra) <= OUR_HOOK_LAYERS, event
        loaded |= extra
    assert "hivemind_helper.briefing.news" in loaded


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse", "PostToolBatch"])
def test_a_quiet_step_loads_next_to_nothing(agent, bob, event):
    for _ in range(3):
        loaded = imported([ENTRY_FILE, "hook", "claude"], payload_of("claude", event, bob))
    assert parts_of(loaded - imported(["-c", EARLY_EXIT])) <= {"hook", "local", "errors"}


@pytest.fixture
def quiet(agent, monkeypatch):
    """An agent whose last step took the early exit."""
    assert agent.step() == ""
    with monkeypatch.context() as patch:
        patch.delattr(answer, "answer")
        assert agent.step() == ""
    return agent


def test_news_ends_it(quiet, publish):
    publish("decision", "db", "Postgres")
    assert "Postgres" in quiet.step()


def test_a_compaction_ends_it(quiet):
    quiet.reply("PreCompact")
    assert "Ship the shop" in quiet.step()


def test_a_subagent_is_not_taken_for_its_parent(quiet):
    assert "shared plan" in quiet.step(agent_id="sub")


def test_an_edit_of_a_new_file_is_recorded_and_a_teammates_edit_of_it_is_told(quiet, alice, bob):
    assert quiet.edit("a.py") == quiet.edit("a.py") == quiet.edit("b.py") == quiet.step() == quiet.step() == ""
    alice.agent("hers").edit("b.py")
    sync(alice, bob)
    assert "b.py" in quiet.step()


def test_it_still_counts_as_a_sign_of_life(quiet, bob):
    marks = [bob.clone.path(ACTIVE), bob.clone.path("sessions/s1.json")]
    for mark in marks:
        os.utime(mark, (0, 0))
    quiet.step()
    assert all(files.age(mark) < 3600 for mark in marks)


@pytest.mark.parametrize("damage", [b"", b"[]", b"\xff{", b'{"inputs": 1, "steps": 2}'])
def test_a_damaged_note_costs_only_time(quiet, bob, publish, damage):
    (bob.home / "sessions/s1.quiet").write_bytes(damage)
    assert quiet.step() == ""
    publish("decision", "db", "Postgres")
    assert "Postgres" in quiet.step() and bob.log() == ""
