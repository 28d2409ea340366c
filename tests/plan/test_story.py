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
