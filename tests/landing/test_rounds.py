"""The daemon's rounds, by a clock that the test turns."""

import time
from types import SimpleNamespace

import pytest

from hivemind_helper.clone import git
from hivemind_helper.code.landing import record
from hivemind_helper.daemon import loop
from hivemind_helper.sync import presence
from tests.code import RENAMED, commit, rename_full_name, write
from tests.team import sync

pytestmark = pytest.mark.slow


@pytest.fixture
def run(monkeypatch):
    """Runs a member's daemon for so many seconds, in steps of five."""
    clock, daemons = [0.0], {}
    for module in (loop, record):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock[0], time=time.time))

    def run(member, seconds):
        running = daemons[member] = daemons.get(member) or loop.Daemon(member.clone)
        for _ in range(seconds // 5):
            clock[0] += 5
            running.tick(), running.tick()  # One may go to a push.

    return run


def state(member):
    return member.entries()["User"].landing


def test_a_branch_that_the_host_has_deleted_under_its_author_is_written_of_once(host, alice, run):
    rename_full_name(alice)
    commit(alice, {"more.py": "more = 1\n"})
    host.delete("feat/names")
    run(alice, 60)
    places = [op["code"].get("place") for op in alice.json("show", "User")["history"] if "code" in op]
    assert (places, state(alice)) == (["host", "commit"], "unmerged")


def test_a_persons_edit_is_followed_with_no_hook_and_abandoned_only_after_a_while(host, alice, run):
    run(alice, 10)
    write(alice, {"models.py": RENAMED})
    alice.run("add", "contract", "User", "id, display_name, email", "--breaking")
    run(alice, 50)
    alice.git("restore", "models.py")
    run(alice, 20)
    assert state(alice) == "unmerged"
    run(alice, 30)
    assert state(alice) == "abandoned"


def test_in_a_large_team_a_merge_is_left_to_others_at_first(host, alice, bob, run, monkeypatch):
    monkeypatch.setattr(presence, "live_members", lambda _: {f"a{number}-000000" for number in range(6)})
    rename_full_name(alice)
    sync(alice, bob)
    run(bob, 10)
    host.merge("feat/names")
    run(bob, 15)
    assert state(bob) == "unmerged"
    run(bob, 15)
    assert state(bob) == "merged"


def test_an_agent_that_only_reads_sets_off_no_look_at_the_repository(agent, alice, bob, run, monkeypatch):
    rename_full_name(alice)
    sync(alice, bob)
    run(bob, 20)
    asked, ask = [], git.ask
    monkeypatch.setattr(git, "ask", lambda clone, *args, **options: asked.append(args) or ask(clone, *args, **options))
    for _ in range(3):
        agent.reply("PostToolUse", tool_name="Read")
        run(bob, 5)
    assert asked == []
    agent.step()
    run(bob, 10)
    assert sum("status" in args for args in asked) == 1
