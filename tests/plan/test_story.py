import pytest

from hivemind_helper.plan import reverting, tasks
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.story import deeds
from tests.plan.memory import Writer, exchange
from tests.team import offline, sync


def story(plan, key):
    """What a feed would tell."""
    history = in_order(plan.operations("task", key))
    return [(deed.operation["by"].partition("-")[0], deed.verb) for deed in deeds(history) if not deed.is_bookkeeping]


def test_assigning_keeping_and_redoing_have_their_own_words(ada):
    ada.add("goal", "shop", "Ship the shop")
    ada.add("task", "cart", "Cart")
    ada.add("task", "cart", "Cart", to="ada")
    ada.write(reverting.undo, "cart")
    ada.write(reverting.undo, "cart")
    ada.add("goal", "blog", "Ship a blog", replaces=["shop"])
    ada.write(tasks.keep, "cart")
    verbs = ["added", "assigned", "undid the assignment of", "redid a change to", "kept"]
    assert story(ada.plan, "cart") == [("ada", verb) for verb in verbs]


@pytest.mark.slow
def test_rival_claims_are_not_told_as_a_take_over(alice, bob):
    alice.add("task", "db", "Schema")
    sync(alice, bob)
    reconnect = offline(bob)
    bob.run("claim", "db")
    alice.run("claim", "db")
    reconnect()
    sync(bob, alice)
    told, told_to_bob = (member.hive().store.read(lambda plan: story(plan, "db")) for member in (alice, bob))
    assert told == told_to_bob
    assert sorted(deed for deed in told if deed[1] != "gave way on") == [
        ("alice", "added"),
        ("alice", "claimed"),
        ("bob", "claimed"),
    ]


def test_a_hold_that_names_no_worktree_is_not_lost_to_its_own_holder(alice):
    alice.add("task", "db", "Schema")
    alice.write(lambda draft: draft.put(("task", "db"), {"status": "doing", "owner": draft.author.member}))
    assert alice.hive().store.read(lambda plan: plan.lost_tasks(0)) == []


@pytest.mark.parametrize("last_holder", ["ben", "carol"])
def test_a_second_release_is_a_release(ada, ben, last_holder):
    ada.add("task", "db", "Schema")
    ada.write(tasks.claim, "db", confirmed=True), ada.write(tasks.release, "db")
    exchange(ada, ben)
    ben.write(tasks.claim, "db", confirmed=True)
    holder = ben if last_holder == "ben" else Writer("carol")
    exchange(ben, holder)
    holder.write(tasks.claim, "db", confirmed=True, may_take=lambda *_: True), holder.write(tasks.release, "db")
    assert story(holder.plan, "db")[-1] == (last_holder, "released")


def test_a_release_after_one_that_crossed_a_take_over_is_a_release(ada, ben):
    ada.add("task", "db", "Schema")
    ada.write(tasks.claim, "db", confirmed=True)
    exchange(ada, ben)
    ben.write(tasks.claim, "db", confirmed=True, may_take=lambda *_: True), ada.write(tasks.release, "db")
    exchange(ada, ben)
    ben.write(tasks.release, "db")
    assert story(ben.plan, "db")[-1] == ("ben", "released")


def test_finishing_for_a_holder_a_second_time_is_a_finish(ada, ben):
    ada.add("task", "db", "Schema")
    ada.write(tasks.claim, "db", confirmed=True), ada.write(tasks.finish, "db")
    exchange(ada, ben)
    ben.write(reverting.undo, "db"), ben.write(tasks.finish, "db")
    assert story(ben.plan, "db")[-1] == ("ben", "finished")


def test_a_status_that_no_commit_gives_is_not_told_as_a_commits():
    code = {"of": "a", "turn": 0}
    operation = {"id": "a", "kind": "question", "key": "q", "parents": [], "set": {"status": "answered"}, "code": code}
    (deed,) = deeds([operation | {"at": 1, "by": "alice-3f2a1c", "source": "person", "batch": "b"}])
    assert not deed.verb.startswith("saw")
