"""A replacement that meets another change leaves two entries open, and that is said until someone decides."""

import pytest

from hivemind_helper.dashboard import pages
from hivemind_helper.dashboard.actions import Submission, perform
from hivemind_helper.dashboard.address import Address
from hivemind_helper.plan.editing import Addition
from hivemind_helper.tools.definitions import plan_get
from tests.team import sync

WARNING = "are both open"


def flagged(member):
    return {key for key, entry in member.entries().items() if entry.open_beside}


def cross(alice, bob, kind="decision", by="an edit"):
    alice.add(kind, "db", "Use Postgres")
    sync(alice, bob)
    agents = [alice.agent(), bob.agent()]
    for agent in agents:
        agent.start()
    alice.hive("agent", "s1").add(Addition(kind, "store", "Use SQLite", replaces=["db"]))
    if by == "an edit":
        bob.add(kind, "db", "Use Postgres 16", source="agent", session="s1")
    else:
        bob.add(kind, "engine", "Use MySQL", replaces=["db"], source="agent", session="s1")
    sync(alice, bob)
    return agents


@pytest.mark.parametrize("kind", ["decision", "contract", "task"])
@pytest.mark.parametrize("by", ["an edit", "another replacement"])
def test_both_are_flagged_wherever_the_plan_is_read(alice, bob, kind, by):
    agents = cross(alice, bob, kind, by)
    assert all(WARNING in agent.step() and agent.step() == "" for agent in agents)
    assert alice.entries() == bob.entries() and flagged(bob) == {"store", "db" if by == "an edit" else "engine"}
    assert bob.agent("s2").start().count(WARNING) == 1 and WARNING in "\n".join(plan_get(bob.hive()))
    assert WARNING in bob.run("plan").stdout and WARNING in bob.run("show", "store").stdout
    assert pages.page(bob.hive(), Address()).count("Keep both") == 1


@pytest.mark.parametrize(
    "command",
    [
        ("retire", "db", "--reason", "Replaced"),
        ("retire", "store", "--reason", "No"),
        ("add", "decision", "db", "Use Postgres 16"),
        ("add", "decision", "store", "Use SQLite"),
    ],
)
def test_retiring_one_or_adding_one_again_settles_it(alice, bob, command):
    cross(alice, bob)
    bob.run(*command)
    sync(bob, alice)
    assert flagged(alice) == set() and WARNING not in alice.agent("s2").start()
    assert sum(entry.is_open for entry in alice.entries().values()) == (1 if command[0] == "retire" else 2)


@pytest.mark.parametrize("by", ["an edit", "another replacement"])
def test_keeping_both_in_the_dashboard_settles_it(alice, bob, by):
    cross(alice, bob, by=by)
    store = bob.entries()["store"]
    perform(bob.hive(), Submission(action="keep-both", kind="decision", key="store", version=store.version))
    assert flagged(bob) == set() and sum(entry.is_open for entry in bob.entries().values()) == 2


def test_further_changes_do_not_hide_it(alice, bob):
    cross(alice, bob)
    assert WARNING in bob.run("add", "decision", "db", "Use Postgres 17").stdout
    bob.add("decision", "files", "Use plain files", replaces=["store"])
    assert flagged(bob) == {"db", "files"}


def test_what_is_done_in_sight_of_a_replacement_is_not_flagged(alice):
    alice.add("decision", "db", "Use Postgres")
    alice.add("decision", "reads", "Read from SQLite", replaces=["db"])
    alice.add("decision", "writes", "Write to MySQL", replaces=["db"])
    assert flagged(alice) == set()
    alice.add("decision", "db", "Use Postgres")
    assert flagged(alice) == set()
