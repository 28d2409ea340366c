import pytest

from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.story import deeds
from tests.team import offline, sync


def story(member, key):
    """What a feed would tell."""
    history = member.hive().store.read(lambda plan: in_order(plan.operations("task", key)))
    return [(deed.operation["by"].partition("-")[0], deed.verb) for deed in deeds(history) if not deed.is_bookkeeping]


def test_assigning_keeping_and_redoing_have_their_own_words(alice):
    alice.run("add", "goal", "shop", "Ship the shop")
    alice.run("add", "task", "cart", "Cart")
    alice.run("add", "task", "cart", "Cart", "--to", "alice")
    alice.run("undo", "cart")
    alice.run("undo", "cart")
    alice.run("add", "goal", "blog", "Ship a blog", "--replaces", "shop")
    alice.run("keep", "cart")
    verbs = ["added", "assigned", "undid the assignment of", "redid a change to", "kept"]
    assert story(alice, "cart") == [("alice", verb) for verb in verbs]


def test_rival_claims_are_not_told_as_a_take_over(alice, bob):
    alice.add("task", "db", "Schema")
    sync(alice, bob)
    reconnect = offline(bob)
    bob.run("claim", "db")
    alice.run("claim", "db")
    reconnect()
    sync(bob, alice)
    told = story(alice, "db")
    assert told == story(bob, "db")
    assert sorted(deed for deed in told if deed[1] != "gave way on") == [
        ("alice", "added"),
        ("alice", "claimed"),
        ("bob", "claimed"),
    ]


def test_a_hold_that_names_no_worktree_is_not_lost_to_its_own_holder(alice):
    alice.add("task", "db", "Schema")
    alice.write(lambda draft: draft.put(("task", "db"), {"status": "doing", "owner": draft.author.member}))
    assert alice.hive().store.read(lambda plan: plan.lost_tasks(0)) == []


@pytest.mark.parametrize("last_holder", ["bob", "carol"])
def test_a_second_release_is_a_release(team, alice, bob, last_holder):
    alice.add("task", "db", "Schema")
    alice.run("claim", "db"), alice.run("release", "db")
    sync(alice, bob)
    bob.run("claim", "db")
    holder = bob if last_holder == "bob" else team.join("Carol")
    holder.run("claim", "db", "--take-over"), holder.run("release", "db")
    assert story(holder, "db")[-1] == (last_holder, "released")


def test_a_release_after_one_that_crossed_a_take_over_is_a_release(alice, bob):
    alice.add("task", "db", "Schema")
    alice.run("claim", "db")
    alice.sync()
    bob.run("claim", "db", "--take-over"), alice.run("release", "db")
    sync(alice, bob)
    bob.run("release", "db")
    assert story(bob, "db")[-1] == ("bob", "released")


def test_finishing_for_a_holder_a_second_time_is_a_finish(alice, bob):
    alice.add("task", "db", "Schema")
    alice.run("claim", "db"), alice.run("done", "db")
    sync(alice, bob)
    bob.run("undo", "db"), bob.run("done", "db")
    assert story(bob, "db")[-1] == ("bob", "finished")
