"""No turn ends on a conflict that is its own, and whoever waits is woken."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from hivemind_helper.agents import claude
from hivemind_helper.agents.event import WAKE
from hivemind_helper.clone import looks
from hivemind_helper.clone.session import open_session, read_session
from hivemind_helper.waiting import wait
from tests.code import commit, write
from tests.conflicts.shop import ELSEWHERE, HERS, HIS, PATH
from tests.handoffs.processes import waiting_in
from tests.queue.following import BOTH, bob_builds_on_alice, both_change_one_line, commands_in, finish, follow, whose
from tests.rigs.loopback import wait_for
from tests.team import HIVEMIND, offline, sync, told

HELD = "Before you finish: your work cannot be merged yet"


@pytest.fixture
def agents(host, alice, bob):
    for member in (alice, bob):
        member.agent().start()
        member.agent().prompt()
    return alice.agent(), bob.agent()


def test_each_step_holds_a_turn_up_once(agents, host, alice, bob):
    hers, his = agents
    both_change_one_line(alice, bob)
    said = his.stop()
    assert hers.stop() == "" and HELD in said
    assert his.stop(stop_hook_active=True) == ""
    follow(bob, commands_in(said), BOTH)
    host.merge("feat/invites")
    bob.sync()
    assert "Catch up with the default branch" in his.stop(stop_hook_active=True)


def test_a_turn_that_changed_nothing_ends(host, alice, bob):
    both_change_one_line(alice, bob)
    for path in (bob.path / PATH, bob.path / ".git/logs/HEAD"):
        os.utime(path, (time.time() - 60,) * 2)
    bob.sync()
    (his := bob.agent()).start()
    his.prompt()
    assert his.stop() == ""


def test_a_merge_that_is_left_half_done_holds_it_up(agents, alice, bob):
    both_change_one_line(alice, bob)
    with pytest.raises(AssertionError, match="has conflicts"):
        follow(bob, commands_in(agents[1].stop()))
    assert "git has stopped half-way" in agents[1].stop(stop_hook_active=True)
    assert agents[1].stop(stop_hook_active=True) == ""


def test_very_many_conflicts_fit_one_reply(agents, host, alice, bob):
    names = [f"{'folder/' * 20}file_{number}.txt" for number in range(60)]
    finish(alice, "invites", dict.fromkeys(names, "hers\n"))
    commit(bob, dict.fromkeys(names, "his\n"))
    sync(alice, bob)
    said = agents[1].stop()
    assert len(said.encode()) < 4200 and "more: `hivemind check`" in said and "git merge" in commands_in(said)[0]


def test_it_has_a_setting(agents, alice, bob):
    both_change_one_line(alice, bob)
    bob.run("config", "set", "turn_end_check", "false")
    assert agents[1].stop() == ""


def test_a_finish_and_the_plan_carry_the_steps(host, alice, bob):
    both_change_one_line(alice, bob)
    said = bob.run("done", "signup").stdout
    assert "\n> Invite people" in said and "\n🎯 alice" in said
    assert follow(bob, commands_in(said), BOTH) == [PATH]


@pytest.mark.slow
@pytest.mark.parametrize("finishes", [False, True])
@pytest.mark.parametrize("who", ["together", "alice first", "bob first"])
def test_of_two_that_push_and_stop_within_seconds_exactly_one_goes_on(agents, live, who, finishes):
    def work(agent, task, text):
        agent.edit(PATH, text)
        commit(agent.member, push=True)
        if finishes:
            agent.member.run("done", task)
        said, clone = agent.stop(), agent.member.clone
        if not said and read_session(clone, "s1")[0].late_look_until:  # A busy machine is no fault.
            wait_for(lambda: not os.listdir(clone.path(looks.FOLDER)), "the look")
            return agent.stop()
        return said

    for agent in agents:
        agent.step()
        wait_for(lambda agent=agent: agent.member.daemon_pid, "the daemon")
    jobs = list(zip(agents, ("invites", "signup"), (HERS, HIS), strict=True))[:: -1 if who == "bob first" else 1]
    with ThreadPoolExecutor(2 if who == "together" else 1) as pool:
        held = [HELD in said for said in pool.map(lambda job: work(*job), jobs)]
    assert sum(held) == 1
    assert whose(*(agent.member for agent, *_ in jobs)) == [[each] for each in held]


@pytest.mark.slow
def test_work_that_merges_gets_no_turn_and_an_unreachable_host_blocks_none(agents, live, alice, bob):
    hers, his = agents
    hers.edit(PATH, HERS), his.edit(PATH, ELSEWHERE)
    assert hers.stop() == his.stop() == ""
    offline(bob)
    his.prompt(), his.edit("a.py")
    assert his.stop() == ""


@pytest.mark.slow
@pytest.mark.parametrize("text", [HIS, ELSEWHERE], ids=["conflicting", "clean"])
def test_what_a_slow_host_shows_after_the_turn_has_ended_wakes_the_agent(agents, live, home, alice, bob, text):
    his, released = agents[1], home / "released"
    alice.env["HIVEMIND_SYNC"], bob.env["CLAUDE_CODE_ENTRYPOINT"] = "manual", "cli"
    finish(alice, "invites", {PATH: HERS})
    alice.sync()
    bob.git("config", "remote.origin.uploadpack", f"until test -e '{released}'; do sleep 0.1; done; git-upload-pack")
    his.edit(PATH, text)
    commit(bob, push=True)
    payload = json.dumps({"hook_event_name": "Stop", "session_id": "s1", "cwd": str(bob.path), "prompt_id": "p"})
    as_claude = [sys.executable, "-Sc", f"import subprocess; subprocess.run([{HIVEMIND!r}, 'sleep'])"]
    options = {"cwd": bob.path, "env": os.environ | bob.env, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(as_claude, text=True, **options) as sleeper:
        try:
            with mock.patch.object(claude, "can_be_woken", return_value=True), mock.patch.object(looks, "SECONDS", 0.5):
                sleeper.stdin.write(payload)
                sleeper.stdin.close()
                assert his.stop() == ""
            wait_for(lambda: "watcher" in waiting_in(bob) and read_session(bob.clone, "s1")[0].sleeper, "both to wait")
            released.touch()
            if text == HIS:
                wait_for(lambda: sleeper.poll() is not None, "a wake")
                assert sleeper.stdout.read() == f"{WAKE}\n"
                assert "feat/invites goes first" in told(his.reply("UserPromptSubmit", prompt=WAKE))
            else:
                wait_for(lambda: not os.listdir(bob.home / looks.FOLDER), "the look")
                with open_session(bob.clone, "s1") as session:
                    session.late_look_until = time.time()
                wait_for(lambda: "watcher" not in waiting_in(bob), "the watcher to leave")
                assert not read_session(bob.clone, "s1")[0].wake_due
        finally:
            released.touch()
            his.reply("SessionEnd")


@pytest.mark.slow
def test_a_wake_for_steps_has_them_though_they_were_told_before(agents, host, alice, bob):
    his = agents[1]
    bob_builds_on_alice(alice, bob)
    assert wait(bob.hive("agent", "s1"), "invites", 0)[0] is False
    host.merge("feat/invites")
    bob.sync()
    commands = commands_in(his.stop())
    with mock.patch.object(claude, "can_be_woken", return_value=True):
        assert commands and his.stop(stop_hook_active=True) == ""
    wait_for(lambda: read_session(bob.clone, "s1")[0].wake_due, "a wake")
    assert commands_in(told(his.reply("UserPromptSubmit", prompt=WAKE))) == commands


def test_the_wait_for_unpushed_code_ends_with_the_commands(host, alice, bob):
    finish(alice, "invites", {PATH: HERS}, push=False)
    write(bob, {PATH: HIS})
    sync(alice, bob)
    assert wait(bob.hive(), "invites", 0)[0] is False
    alice.git("push", "--quiet", "origin", "HEAD")
    sync(alice, bob)
    has_happened, lines = wait(bob.hive(), "feat/invites", 0)
    assert has_happened and follow(bob, commands_in("\n".join(lines)), BOTH) == [PATH]


@pytest.mark.parametrize("way", ["merge", "squash"])
def test_the_wait_for_the_first_to_land_outlasts_having_its_code(team, host, alice, bob, way):
    team.play(bob_builds_on_alice, alice, bob)
    assert "This branch comes after feat/invites" in bob.run("wait", "invites", "--timeout=0", code=1).stdout
    host.merge("feat/invites", way)
    bob.sync()
    said = bob.run("wait", "invites", "--timeout=0").stdout
    assert ("commit-tree" in said) == (way == "squash") and "Pull" not in said
