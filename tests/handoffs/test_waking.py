"""Real watchers and sleeping hooks, with the agent's part played by the test."""

import json
import os
import subprocess
import sys
from unittest import mock

import pytest

from hivemind_helper import waiting
from hivemind_helper.agents import claude
from hivemind_helper.agents.event import WAKE
from hivemind_helper.clone.session import read_session
from tests.exchange import exchange
from tests.handoffs.processes import waiting_in
from tests.rigs.loopback import wait_for
from tests.team import HIVEMIND, told

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_a_terminal():
    with mock.patch.object(claude, "can_be_woken", return_value=True):
        yield


@pytest.fixture
def asked(agent, alice, bob):
    """Bob's agent has asked, and has been told to end its turn."""
    bob.add("question", "host", "Which host?", source="agent", session="s1")
    exchange(bob, alice)
    assert "End your turn now" in waiting.wait(bob.hive("agent", "s1"), "host", 0)[1][-1]


def session(member, name="s1"):
    return read_session(member.clone, name)[0]


def idle(agent):
    assert agent.stop() == ""
    wait_for(lambda: "watcher" in waiting_in(agent.member), "a watcher")


def woken(agent):
    wait_for(lambda: session(agent.member, agent.session).wake_due, "a wake")
    return told(agent.reply("UserPromptSubmit", prompt=f"<task-notification>{WAKE}"))


def left_asleep(member, name="s1"):
    wait_for(lambda: not waiting_in(member), "the watcher to leave")
    return not session(member, name).wake_due


def answer(alice, bob):
    alice.run("answer", "host", "Fly, in Paris")
    exchange(alice, bob)


def test_the_sleeping_hook_says_one_fixed_sentence_and_the_prompts_hook_brings_the_answer(asked, agent, alice, bob):
    payload = json.dumps({"hook_event_name": "Stop", "session_id": "s1", "cwd": str(bob.path), "prompt_id": "p"})
    # A sleeper reads its parent's arguments, and would take pytest's `-p` for Claude Code's.
    as_claude = [sys.executable, "-Sc", f"import subprocess; subprocess.run([{HIVEMIND!r}, 'sleep'])"]
    options = {"cwd": bob.path, "env": os.environ | {"CLAUDE_CODE_ENTRYPOINT": "cli"}, "text": True}
    with subprocess.Popen(as_claude, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as sleeper:
        sleeper.stdin.write(payload)
        sleeper.stdin.close()
        idle(agent)
        answer(alice, bob)
        assert sleeper.stdout.read() == f"{WAKE}\n"
    news = woken(agent)
    assert "answered your question `host`: Fly, in Paris" in news and "Your wait is over" in news
    assert "Paris" not in (bob.home / "sessions/s1.json").read_text(encoding="utf-8")
    assert agent.stop() == "" and waiting_in(bob) == []
    assert subprocess.check_output(as_claude, input=payload, timeout=60, **options) == ""


def test_the_users_prompt_ends_the_wait_and_a_background_tasks_end_does_not(asked, agent, alice, bob):
    idle(agent)
    assert told(agent.reply("UserPromptSubmit", prompt="<task-notification>A subagent is done")) == ""
    assert left_asleep(bob)
    idle(agent)
    assert "You no longer wait for question `host`" in agent.prompt()
    assert agent.stop() == "" and left_asleep(bob)
    answer(alice, bob)
    assert not session(bob).wake_due and waiting_in(bob) == []


def test_an_answer_that_was_told_in_the_turn_wakes_nobody(asked, agent, alice, bob):
    answer(alice, bob)
    assert "Paris" in agent.step()
    assert agent.stop() == ""
    wait_for(lambda: not session(bob).wait, "the wait to be dropped")
    assert left_asleep(bob)


@pytest.mark.parametrize("why", ["cap of 0", "an agent that cannot be"])
def test_where_there_is_no_waking_the_next_prompt_brings_the_outcome(agent, alice, bob, why):
    bob.run("config", "set", "wakes_per_hour", "0" if why == "cap of 0" else "5")
    with mock.patch.object(claude, "can_be_woken", return_value=why == "cap of 0"):
        agent.prompt()
        assert "cannot be woken" in waiting.wait(bob.hive("agent", "s1"), None, 0)[1][-1]
        idle(agent)
        alice.add("task", "docs", "Write the docs")
        exchange(alice, bob)
        assert left_asleep(bob)
        assert "Your wait is over. The task `docs` is ready" in agent.prompt()


def test_wakes_past_the_cap_wait_for_room(asked, agent, alice, bob):
    bob.run("config", "set", "wakes_per_hour", "1")
    idle(agent)
    answer(alice, bob)
    woken(agent)
    waiting.wait(bob.hive("agent", "s1"), None, 0)
    idle(agent)
    alice.add("task", "docs", "Write the docs")
    exchange(alice, bob)
    wait_for(lambda: session(bob).wait_outcome, "the wait to be over")
    assert not session(bob).wake_due and waiting_in(bob) == ["watcher"]
    (bob.home / "wakes.json").write_text('{"times": [1]}', encoding="utf-8")
    assert "`docs` is ready" in woken(agent)


def test_a_question_wakes_only_with_the_setting_and_then_one_session(agent, alice, bob):
    assert agent.stop() == "" and waiting_in(bob) == []
    bob.run("config", "set", "wake_for_questions", "true")
    agents = [agent, bob.agent("s2")]
    for each in agents:
        each.prompt()
        each.stop()
    wait_for(lambda: waiting_in(bob) == ["watcher"] * 2, "two watchers")
    alice.add("question", "anyone", "Lunch?")
    alice.add("question", "db", "Which database?", to="bob")
    exchange(alice, bob)
    wait_for(lambda: waiting_in(bob) == ["watcher"], "one watcher to leave")
    (roused,) = [each for each in agents if session(bob, each.session).wake_due]
    assert "asks you question `db`" in woken(roused)
    agents[1].reply("SessionEnd")


def test_a_woken_turn_gets_its_one_more_turn(asked, agent, alice, bob):
    idle(agent)
    answer(alice, bob)
    woken(agent)
    for key, expected in (("db", True), ("orm", False)):
        alice.add("question", key, "Which?", to="bob")
        exchange(alice, bob)
        assert bool(agent.stop(stop_hook_active=True)) == expected


def test_a_claim_ends_the_wait_for_any_task(agent, alice, bob):
    waiting.wait(bob.hive("agent", "s1"), None, 0)
    alice.add("task", "docs", "Write the docs")
    exchange(alice, bob)
    bob.hive("agent", "s1").claim(None)
    assert agent.stop() == "" and waiting_in(bob) == []


def test_a_subagent_is_told_that_nothing_wakes_it(agent, bob):
    assert "nothing can wake you" in waiting.wait(bob.hive("agent", "s1/sub"), None, 0)[1][-1]
    assert session(bob).wait == {}


def test_the_server_does_not_stay_for_a_call_that_waits(planning, bob):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "plan_wait", "arguments": {"seconds": 45}}},
    ]
    with bob.start("mcp") as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages))
        server.stdin.flush()
        wait_for(lambda: list((bob.home / "waits").glob("*")), "the wait to begin")
        assert "Not yet" not in server.communicate(timeout=30)[0]


def test_a_command_in_an_agents_shell_ends_with_the_agent(agent, bob):
    shell = ["/bin/sh", "-c", f"{sys.executable} -m hivemind_helper wait --timeout 500; :"]
    command = [sys.executable, "-c", f"import subprocess; subprocess.run({shell})"]
    with subprocess.Popen(command, cwd=bob.path, env=os.environ | {"CLAUDE_CODE_SESSION_ID": "s1"}) as its_agent:
        wait_for(lambda: list((bob.home / "waits").glob("*")), "the wait to begin")
        its_agent.kill()
    wait_for(lambda: not list((bob.home / "waits").glob("*")), "the wait to end")


def test_claiming_what_a_task_has_freed_ends_the_wait_for_that_task(agent, alice, bob):
    alice.add("task", "schema", "User table")
    alice.add("task", "api", "The endpoint", after=["schema"])
    exchange(alice, bob)
    waiting.wait(bob.hive("agent", "s1"), "schema", 0)
    bob.hive("agent", "s1").claim("api")
    assert session(bob).wait["key"] == "schema"
    alice.run("done", "schema")
    exchange(alice, bob)
    bob.hive("agent", "s1").claim("api")
    assert session(bob).wait == {}


def test_a_wait_that_ends_in_place_leaves_the_earlier_one_and_a_longer_one_replaces_it(asked, alice, bob):
    bob.add("task", "docs", "Write the docs")
    assert waiting.wait(bob.hive("agent", "s1"), None, 0)[0]
    assert "This replaces your wait for question `host`." in waiting.wait(bob.hive("agent", "s1"), "docs", 0)[1]


def test_a_wait_follows_the_session_into_another_clone_of_the_plan(asked, agent, team, alice):
    second = team.join("Bob", folder="second")
    second.sync()
    moved = second.agent()
    moved.step()
    idle(moved)
    answer(alice, second)
    assert "Your wait is over" in woken(moved)


def test_a_watcher_outlasts_a_passing_fault(asked, agent, alice, bob):
    idle(agent)
    (bob.home / "wakes.json.lock").mkdir()
    answer(alice, bob)
    wait_for(lambda: "watching" in bob.log(), "the fault to be logged")
    (bob.home / "wakes.json.lock").rmdir()
    assert "Paris" in woken(agent)
