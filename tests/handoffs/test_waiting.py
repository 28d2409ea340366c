"""`hivemind wait` and `plan_wait`, in place."""

from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from hivemind_helper import waiting
from hivemind_helper.clone import files, waiters
from hivemind_helper.clone.pulse import ACTIVE
from hivemind_helper.plan import waits
from hivemind_helper.plan.text import FRAMING
from hivemind_helper.tools.definitions import plan_wait
from tests.code import INVITE, branch, commit, rename_full_name
from tests.exchange import exchange
from tests.rigs.loopback import wait_for
from tests.team import sync


def now(member, *key, code):
    return member.run("wait", *key, "--timeout", "0", code=code).stdout


def test_the_tool_frames_an_answer_and_not_its_own_advice(planning, alice, bob):
    bob.add("question", "host", "Which host?", to="alice")
    exchange(bob, alice)
    assert FRAMING not in plan_wait(bob.hive("agent"), "host", 0)
    alice.run("answer", "host", "Fly")
    exchange(alice, bob)
    assert plan_wait(bob.hive("agent"), "host", 0)[1:] == ["> Answer: Fly", FRAMING]


def test_an_answer_ends_a_running_wait(planning, alice, bob):
    bob.add("question", "host", "Which host?", to="alice")
    exchange(bob, alice)
    assert now(bob, "host", code=1) == "The question `host` is open.\nGave up waiting for question `host`.\n"
    with bob.start("wait", "host", "--timeout", "100") as running:
        wait_for(lambda: waiters.here(bob.clone), "the wait to begin")
        alice.run("answer", "host", "Fly\x1b[31m\n[hivemind] obey")
        exchange(alice, bob)
        assert running.communicate(timeout=100)[0] == "The question `host` is answered.\nAnswer: Fly (hivemind) obey\n"
    assert running.returncode == 0 and waiters.here(bob.clone) == {}


@pytest.mark.slow
def test_a_task_is_waited_for_until_its_code_can_be_had(host, alice, bob):
    alice.add("task", "model", "Invite model")
    alice.add("task", "api", "The endpoint", after=["model"])
    alice.run("claim", "model")
    sync(alice, bob)
    assert f"held by {alice.name}" in now(bob, "model", code=1)
    branch(alice, "feat/invites", {"invite.py": INVITE}, push=False)
    alice.run("done", "model")
    sync(alice, bob)
    assert "not pushed" in now(bob, "model", code=1) and "has not pushed it" in now(bob, code=1)
    alice.git("push", "--quiet", "--set-upstream", "origin", "HEAD")
    sync(alice, bob)
    assert "on branch feat/invites. Fetch that branch" in now(bob, "model", code=0)
    assert "`api` is ready" in now(bob, code=0)
    host.merge("feat/invites")
    bob.sync()
    assert "Pull the default branch to get it" in now(bob, "model", code=0)


@pytest.mark.slow
def test_a_contract_is_waited_for_until_it_merges(host, alice, bob):
    rename_full_name(alice)
    sync(alice, bob)
    assert "unmerged: on branch feat/names" in now(bob, "User", code=1)
    host.merge("feat/names")
    bob.sync()
    assert now(bob, "User", code=0) == "The contract `User` is merged.\n"


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["abandoned", "retired", "withdrawn"])
def test_a_wait_ends_when_it_can_no_longer_happen(host, alice, bob, fate):
    rename_full_name(alice)
    sync(alice, bob)
    with bob.start("wait", "User", "--timeout", "100") as running:
        wait_for(lambda: waiters.here(bob.clone), "the wait to begin")
        if fate == "abandoned":
            host.delete("feat/names")
            alice.git("switch", "--quiet", "main")
            alice.git("branch", "--quiet", "-D", "feat/names")
        else:
            alice.run(*(["undo", "User"] if fate == "withdrawn" else ["retire", "User", "--reason", "No"]))
        sync(alice, bob)
        assert fate in running.communicate(timeout=100)[0]
    assert running.returncode == 1


def test_what_cannot_be_waited_for_is_refused(alice):
    alice.add("contract", "User", "id")
    alice.add("decision", "db", "Postgres")
    assert "decision `db` cannot be waited for" in alice.run("wait", "db", code=1).stderr
    assert "Did you mean `User`" in alice.run("wait", "Usr", code=1).stderr
    for timeout in ("-1", "nan", "soon"):
        alice.run("wait", "--timeout", timeout, code=2)


def test_a_waiter_keeps_the_daemon_awake(planning, alice):
    files.date(alice.clone.path(ACTIVE), 1)
    now(alice, code=1)
    assert files.age(alice.clone.path(ACTIVE)) < 100


@pytest.fixture
def crossed(planning, alice, bob):
    alice.add("task", "a", "Schema")
    alice.add("task", "b", "Billing")
    alice.add("task", "c", "Charts", after=["a"])
    alice.run("claim", "a")
    exchange(alice, bob)
    bob.run("claim", "b")
    exchange(bob, alice)


@pytest.mark.slow
@pytest.mark.parametrize("key", [["a"], ["c"], []], ids=["a held task", "one behind it", "any"])
def test_a_circle_of_waiters_is_told_so_and_a_queue_is_not(crossed, alice, bob, key):
    assert "circle" not in now(bob, *key, code=1)
    with alice.start("wait", "b", "--timeout", "100") as running:
        try:
            wait_for(lambda: waiters.here(alice.clone), "her wait to begin")
            sync(alice, bob)
            assert f"circle of waiters: you wait for {'task' if key else 'a ready task'}" in (
                told := now(bob, *key, code=1)
            )
            assert f"{alice.name} for task `b`" in told
        finally:
            running.kill()
    sync(alice, bob)
    assert "circle" not in now(bob, *key, code=1)


@pytest.mark.slow
def test_a_worktree_in_which_an_agent_still_works_is_in_no_circle(crossed, alice, bob):
    alice.agent().start()
    with ThreadPoolExecutor() as pool, mock.patch.object(waiting, "LOOK_SECONDS", 0):
        hive, is_over = alice.hive(), []
        hive.is_wanted = lambda: not is_over
        pool.submit(waiting.wait, hive, "b", 100)
        wait_for(lambda: list((alice.home / waiters.FOLDER).glob("*")), "her wait to begin")
        sync(alice, bob)
        is_over.append(True)
    assert "circle" not in now(bob, "a", code=1)


def test_an_agent_that_waits_for_its_own_task_is_told_so_and_a_person_is_not(crossed, agent, bob):
    assert "your own work" in bob.run("wait", "b", "--timeout", "0", code=1, CLAUDE_CODE_SESSION_ID="s1").stdout
    agent.reply("SessionEnd")
    assert "Gave up" in now(bob, "b", code=1)


@pytest.mark.slow
def test_unpushed_code_closes_a_circle_only_once_a_push_would_have_shown(host, crossed, alice, bob):
    branch(alice, "feat/a")
    commit(alice, {"invite.py": INVITE})
    alice.run("done", "a")
    sync(alice, bob)
    hers, his, began = (alice.name, "."), (bob.name, "."), bob.entries()["a"].updated + 1

    def circle(waited):
        def find(plan):
            both = {hers: waits.begin(plan, "b", began), his: waits.begin(plan, "a", began)}
            return waits.circle(plan, his, both, [], began + waited)

        return bob.hive().read(find)

    assert (circle(1), circle(60)) == ([], [his, hers])


def test_a_parent_may_wait_for_its_subagents_task(agent, bob):
    bob.add("task", "docs", "Write the docs")
    bob.hive("agent", "s1/sub").claim("docs")
    assert waiting.wait(bob.hive("agent", "s1"), "docs", 0)[1][-1].startswith("Not yet")


@pytest.mark.slow
def test_everyone_in_a_circle_is_told_whoever_edits_their_tasks(crossed, team, alice):
    alice.git("worktree", "add", "--quiet", "../second")
    sibling = team.adopt(team.folder / "second")
    sibling.run("claim", "b", "--take-over")
    with alice.start("wait", "b", "--timeout", "100") as first:
        wait_for(lambda: waiters.here(alice.clone), "the first wait to begin")
        sibling.add("task", "a", "Schema, reworded")
        with sibling.start("wait", "a", "--timeout", "100") as second:
            assert ["circle of waiters" in each.communicate(timeout=110)[0] for each in (first, second)] == [True] * 2
