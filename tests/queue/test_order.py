"""Two lines of work that conflict get one order, and opposite advice."""

import time
from unittest import mock

import pytest

from hivemind_helper.clone import helper, looks
from hivemind_helper.code.queue import places
from hivemind_helper.sync import orders
from tests.code import branch, commit, write
from tests.conflicts.shop import HERS, HIS, INSERT, PATH, crud
from tests.queue.following import (
    BOTH,
    both_change_one_line,
    checked,
    commands_in,
    finish,
    follow,
    steps,
    whose,
    with_carol,
)
from tests.team import git, plant, sync

MERGE_HERS = "git fetch origin feat/invites && git merge --no-edit FETCH_HEAD"


def test_the_second_gets_the_commands_and_the_first_nothing_to_do(host, alice, bob):
    hers, his = alice.agent(), bob.agent()
    hers.start(), his.start()
    both_change_one_line(alice, bob)
    assert his.step().partition("[hivemind] Your work")[2].splitlines()[:3] == [
        " will not merge cleanly.",
        f"🎯 {alice.name} has changed the same lines of {PATH} (`Users.create_user`, line 8) on feat/invites, "
        "for task `invites`",
        f"   Their change: git fetch origin feat/invites && git diff HEAD...FETCH_HEAD -- :/{PATH}",
    ]
    assert "will not merge" not in hers.step()
    assert "Your work goes first, so do not merge feat/signup" in hers.prompt()
    assert (whose(alice, bob), steps(alice)) == ([[False], [True]], [])
    assert follow(bob, steps(bob), BOTH) == [PATH]
    sync(bob, alice)
    assert (whose(alice, bob), steps(bob)) == ([[], []], [])


@pytest.mark.parametrize("first", ["alice", "bob"])
@pytest.mark.parametrize("lead", ["finished", "pushed", "prerequisite"])
def test_what_goes_first(host, alice, bob, first, lead):
    sides = [(alice, "invites", HERS), (bob, "signup", HIS)]
    (one, its_task, its_text), (other, task, text) = sides if first == "alice" else reversed(sides)
    commit(one, {PATH: its_text}, push=lead == "pushed")
    commit(other, {PATH: text}, push=lead != "pushed")
    if lead == "finished":
        one.run("done", its_task)
    elif lead == "prerequisite":
        other.run("done", task)
        other.run("add", "task", task, "Later", "--after", its_task)
    sync(one, other)
    assert whose(one, other) == [[False], [True]]


def test_the_second_waits_for_unpushed_code_and_the_first_is_asked_to_push(host, alice, bob):
    hers, his = alice.agent(), bob.agent()
    hers.start(), his.start()
    write(alice, {PATH: HERS})
    alice.run("done", "invites")
    write(bob, {PATH: HIS})
    sync(alice, bob, alice)
    asked, waits = hers.step(), his.step()
    assert "is not pushed yet" in waits and "plan_wait, key `feat/invites`" in waits and commands_in(waits) == []
    assert "git merge" not in asked and steps(bob) == [None]
    follow(alice, commands_in(asked))
    sync(alice, bob)
    commands = commands_in(his.step())
    assert commands[1] == MERGE_HERS and follow(bob, commands, BOTH) == [PATH]
    assert steps(bob) == steps(alice) == []


def test_only_the_push_is_left_after_a_resolution(host, alice, bob):
    both_change_one_line(alice, bob)
    merge, push = steps(bob)
    follow(bob, [merge], BOTH)
    assert steps(bob) == [push]


def test_in_the_middle_of_a_merge_the_step_is_to_end_it(host, alice, bob):
    both_change_one_line(alice, bob)
    with pytest.raises(AssertionError, match="has conflicts"):
        follow(bob, steps(bob))
    (step,) = checked(bob)["next"]
    assert step["run"] is None and "Resolve what `git status` lists" in step["why"]


@pytest.mark.parametrize("was_told", [False, True])
def test_it_stays_once_an_agent_has_been_told(host, team, alice, bob, was_told):
    his = bob.agent()
    his.start()
    commit(alice, {PATH: HERS}, push=True)
    commit(bob, {PATH: HIS})
    sync(alice, bob)
    if was_told:
        assert MERGE_HERS in his.step()
        bob.sync()
    bob.git("push", "--quiet", "origin", "HEAD")
    bob.run("done", "signup")
    sync(bob, alice)
    assert whose(alice, bob) == [[not was_told], [was_told]]
    assert "feat/" not in git(team.origin, "show", f"{orders.REF}:orders.json")


def test_two_clones_that_decide_at_once_end_with_one_order(host, alice, bob):
    agents = alice.agent(), bob.agent()
    write(alice, {PATH: HERS}), write(bob, {PATH: HIS})
    sync(alice, bob, alice)
    for member, task in ((alice, "invites"), (bob, "signup")):
        assert "Your work goes first" in member.run("done", task).stdout  # Neither knows of the other's finish.
    sync(bob, alice)
    assert whose(alice, bob) == [[True], [False]]
    assert "feat/signup goes first" in agents[0].start()


def test_a_first_that_stalls_loses_its_place(host, alice, bob):
    his = bob.agent()
    his.start()
    finish(alice, "invites", {PATH: HERS}, push=False)
    commit(bob, {PATH: HIS}, push=True)
    sync(alice, bob)
    assert "is not pushed yet" in his.step()
    with mock.patch.object(places, "time", mock.Mock(time=lambda: time.time() + 7200)):
        bob.run("sync")
        assert "Your work goes first" in his.step()
        sync(bob, alice)
        assert whose(alice, bob) == [[True], [False]]


def test_a_branch_with_no_task_and_no_agent_is_named_and_never_merged(host, bob):
    his = bob.agent()
    his.start()
    host.git("switch", "--quiet", "main")
    branch(host, "spike", {PATH: HERS})
    write(bob, {PATH: HIS})
    bob.sync()
    said = his.step()
    assert "No task or agent is behind spike" in said and "git merge" not in said
    assert (whose(bob), steps(bob), his.stop()) == ([[False]], [], "")


def test_a_conflict_with_the_default_branch_is_always_ours(host, bob):
    host.commit({PATH: HERS})
    write(bob, {PATH: HIS, "new.py": "x = 1\n", "stray.txt": "x\n"})
    bob.agent().edit("new.py", "x = 1\n")
    bob.sync()
    assert whose(bob) == [[True]] and follow(bob, steps(bob), BOTH) == [PATH]
    assert "stray.txt" not in bob.git("show", "--name-only", "HEAD^1") and steps(bob) == []


def test_whoever_is_behind_on_a_shared_branch_merges_it(host, alice, bob):
    commit(alice, {"a.py": "a = 1\n"}, push=True)
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "feat/invites")
    commit(alice, {PATH: HERS}, push=True)
    finish(bob, "signup", {PATH: HIS}, push=False)
    sync(alice, bob, alice)
    assert whose(alice, bob) == [[False], [True]]
    assert follow(bob, steps(bob), BOTH) == [PATH]


def test_a_checkout_in_ci_stands_for_the_branch(host, team, alice, bob):
    both_change_one_line(alice, bob)
    for name, is_its_own in (("feat/invites", False), ("feat/signup", True)):
        runner = team.join("CI", folder=name[5:])
        runner.git("switch", "--quiet", "--detach", f"origin/{name}")
        runner.sync()
        assert whose(runner) == [[is_its_own]]


def test_a_lock_file_is_to_be_regenerated(host, alice, bob):
    finish(alice, "invites", {"web/package-lock.json": '{"a": 1}\n'})
    commit(bob, {"web/package-lock.json": '{"b": 1}\n'})
    sync(alice, bob)
    why = checked(bob)["next"][0]["why"]
    assert "regenerate it with `npm install --package-lock-only`" in why and "keep what both" not in why


def test_a_migration_is_to_be_renumbered_once_the_other_is_in_reach(host, alice, bob):
    finish(alice, "invites", {"shop/migrations/0002_invites.py": "a = 1\n"}, push=False)
    commit(bob, {"shop/migrations/0002_signup.py": "b = 1\n"})
    sync(alice, bob)
    assert [step["why"][:40] for step in checked(bob)["next"]] == ["feat/invites goes first, and is not push"]
    alice.git("push", "--quiet", "origin", "HEAD")
    sync(alice, bob)
    merge, renumber, _ = checked(bob)["next"]
    assert renumber["why"].startswith("Renumber shop/migrations/0002_signup.py so that it comes after")
    follow(bob, [merge["run"]])
    assert checked(bob)["next"][0] == renumber


@pytest.mark.parametrize("content", ["", "[", '{"format": 1, "orders": [{"first": 1}]}'])
def test_rubbish_in_place_of_the_orders_is_written_over(host, team, alice, bob, content):
    plant(team.origin, orders.REF, {"orders.json": content})
    (bob.home / "orders.json").write_text(content, encoding="utf-8")
    (bob.home / "firsts.json").write_text('{"feat/signup": [1, {}]}', encoding="utf-8")
    both_change_one_line(alice, bob)
    assert MERGE_HERS in bob.agent().start()
    bob.sync()
    assert '"turn":0' in git(team.origin, "show", f"{orders.REF}:orders.json") and bob.log() == ""


def test_claiming_the_next_task_does_not_unfinish_a_branch(host, alice, bob):
    commit(bob, {PATH: HIS}, push=True)
    finish(alice, "invites", {PATH: HERS}, push=False)
    alice.run("add", "task", "next", "Something else")
    alice.run("claim", "next")
    sync(alice, bob, alice)
    assert whose(alice, bob) == [[False], [True]]


def test_a_name_that_both_add_stays_the_seconds_to_resolve_until_one_is_gone(host, alice, bob):
    counting = "def count_items(order):\n    return len(order)\n\n\n"
    finish(alice, "invites", {PATH: crud("class Users:", f"{counting}class Users:")})
    commit(bob, {PATH: crud("class Orders:", f"{counting}class Orders:")}, push=True)
    sync(alice, bob, alice)
    merge, mend, _ = checked(bob)["next"]
    assert mend["why"].startswith("`count_items` must not be there twice") and whose(alice) == [[False]]
    assert follow(bob, [merge["run"]]) == [] and checked(bob)["next"][0] == mend
    commit(bob, {PATH: (alice.path / PATH).read_text(encoding="utf-8") + "# His\n"})
    assert follow(bob, steps(bob)) == []
    sync(bob, alice)
    assert whose(alice, bob) == [[], []] and steps(bob) == []


def test_a_finished_task_counts_on_a_branch_whose_name_is_too_long_to_show(host, alice, bob):
    commit(bob, {PATH: HIS}, push=True)
    alice.git("branch", "--move", "feat/" + "long" * 30)
    finish(alice, "invites", {PATH: HERS}, push=False)
    sync(alice, bob)
    assert whose(alice, bob) == [[False], [True]]


def test_a_third_waits_for_a_teammate_whose_turn_was_said_to_be_over(team, host, alice, bob):
    carol, his = with_carol(team, alice, bob), bob.agent()
    his.start()
    finish(alice, "invites", {PATH: HERS})
    sync(alice, bob)
    finish(bob, "signup", {PATH: HIS})
    while his.stop():
        pass
    sync(bob, carol)
    finish(carol, "audit", {PATH: crud(INSERT, "audit(email)")})
    (step,) = checked(carol)["next"]
    assert step["why"].startswith("feat/signup goes first, and is not up to date with what goes before it yet.")
    sync(carol, bob)
    assert "Your work goes before feat/audit, so do not merge that" in bob.run("check", code=1).stdout


def test_a_finish_whose_look_has_not_ended_does_not_say_that_it_goes_first(host, alice, bob):
    commit(alice, {PATH: HERS}, push=True)
    write(bob, {PATH: HIS})
    sync(alice, bob, alice)
    with mock.patch.object(looks, "ask", return_value=False), mock.patch.object(helper, "start_daemon"):
        said = alice.run("done", "invites", HIVEMIND_SYNC="auto").stdout
    assert "Do not merge feat/signup now. Which goes first is not settled yet" in said and "Your work goes" not in said
