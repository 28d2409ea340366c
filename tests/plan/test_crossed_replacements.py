"""A replacement that meets another change leaves two entries open, and that is said until someone decides."""

import pytest

from hivemind_helper.dashboard import pages
from hivemind_helper.dashboard.actions import Submission, perform
from hivemind_helper.dashboard.address import Address
from hivemind_helper.plan import editing
from hivemind_helper.tools.definitions import plan_get
from tests.plan.memory import exchange
from tests.team import sync

WARNING = "are both open"


def flagged(member):
    return {key for key, entry in member.entries().items() if entry.open_beside}


def cross(one, other, kind="decision", by="an edit"):
    one.add(kind, "db", "Use Postgres")
    exchange(one, other)
    one.add(kind, "store", "Use SQLite", replaces=["db"])
    if by == "an edit":
        other.add(kind, "db", "Use Postgres 16")
    else:
        other.add(kind, "engine", "Use MySQL", replaces=["db"])
    exchange(one, other)


def count_open(member):
    return sum(entry.is_open for entry in member.entries().values())


@pytest.mark.parametrize("kind", ["decision", "contract", "task"])
@pytest.mark.parametrize("by", ["an edit", "another replacement"])
def test_both_are_flagged(ada, ben, kind, by):
    cross(ada, ben, kind, by)
    assert ada.entries() == ben.entries() and flagged(ben) == {"store", "db" if by == "an edit" else "engine"}


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "by"), [("decision", "an edit"), ("task", "another replacement")])
def test_it_is_said_wherever_the_plan_is_read_until_someone_keeps_both(alice, bob, kind, by):
    alice.add(kind, "db", "Use Postgres")
    sync(alice, bob)
    agents = [alice.agent(), bob.agent()]
    for agent in agents:
        agent.start()
    alice.add(kind, "store", "Use SQLite", replaces=["db"], source="agent", session="s1")
    key, replaces = ("db", []) if by == "an edit" else ("engine", ["db"])
    bob.add(kind, key, "Use MySQL", replaces=replaces, source="agent", session="s1")
    sync(alice, bob)
    assert all(WARNING in agent.step() and agent.step() == "" for agent in agents)
    assert alice.entries() == bob.entries() and flagged(bob) == {"store", key}
    assert bob.agent("s2").start().count(WARNING) == 1 and WARNING in "\n".join(plan_get(bob.hive()))
    assert WARNING in bob.run("plan").stdout and WARNING in bob.run("show", "store").stdout
    assert pages.page(bob.hive(), Address()).count("Keep both") == 1

    perform(bob.hive(), Submission(action="keep-both", kind=kind, key="store", version=bob.entries()["store"].version))
    bob.sync(), alice.sync()
    assert flagged(alice) == set() and count_open(alice) == 2 and WARNING not in alice.agent("s2").start()


@pytest.mark.parametrize("key", ["db", "store"])
def test_retiring_one_settles_it(ada, ben, key):
    cross(ada, ben)
    ben.write(editing.retire, key, "No")
    assert flagged(ben) == set() and count_open(ben) == 1


@pytest.mark.parametrize(("by", "key"), [("an edit", "db"), ("an edit", "store"), ("another replacement", "store")])
def test_adding_one_again_keeps_both(ada, ben, by, key):
    cross(ada, ben, by=by)
    assert ben.add("decision", key, ben.entries()[key].text).verb == "Kept"
    assert flagged(ben) == set() and count_open(ben) == 2


def test_further_changes_do_not_hide_it(ada, ben):
    cross(ada, ben)
    assert WARNING in ben.add("decision", "db", "Use Postgres 17").remarks[0]
    ben.add("decision", "files", "Use plain files", replaces=["store"])
    assert flagged(ben) == {"db", "files"}


def test_what_is_done_in_sight_of_a_replacement_is_not_flagged(ada):
    ada.add("decision", "db", "Use Postgres")
    ada.add("decision", "reads", "Read from SQLite", replaces=["db"])
    ada.add("decision", "writes", "Write to MySQL", replaces=["db"])
    assert flagged(ada) == set()
    ada.add("decision", "db", "Use Postgres")
    assert flagged(ada) == set()
