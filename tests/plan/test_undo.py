"""An undo brings back all that was there, or says that it cannot."""

import json

import pytest

from hivemind_helper.dashboard.actions import Submission, perform
from hivemind_helper.errors import Refusal
from hivemind_helper.plan import editing, reverting
from hivemind_helper.plan.editing import Addition
from tests.plan.memory import exchange
from tests.team import sync

LISTS = ["paths", "symbols", "after"]


@pytest.mark.parametrize("kind", ["decision", "contract", "task"])
@pytest.mark.parametrize("chosen", ["Postgres", "SQLite"])
def test_undoing_the_choice_of_a_text_brings_the_conflict_back(ada, ben, kind, chosen):
    ada.add(kind, "db", "Postgres"), ben.add(kind, "db", "SQLite")
    exchange(ada, ben)
    before = ada.entries()["db"]
    ada.add(kind, "db", chosen, only_edits=True)
    assert ada.write(reverting.undo, "db").remarks == ["Its texts are in conflict again."]
    exchange(ada, ben)
    assert (ben.entries()["db"].text, ben.entries()["db"].conflicts) == (before.text, before.conflicts)
    redone = ben.write(reverting.undo, "db").entry
    assert (redone.text, redone.conflicts) == (chosen, [])


def test_a_choice_in_the_dashboard_is_undone_for_the_whole_team(alice, bob):
    alice.add("decision", "db", "Postgres"), bob.add("decision", "db", "SQLite")
    sync(alice, bob)
    before = alice.entries()["db"]
    perform(alice.hive(), Submission(action="choose", kind="decision", key="db", version=before.version, choice=1))
    assert alice.entries()["db"].text == before.conflicts[0]
    assert "in conflict again" in alice.run("undo", "db").stdout
    alice.sync(), bob.sync()
    assert (bob.entries()["db"].text, bob.entries()["db"].conflicts) == (before.text, before.conflicts)
    assert "redid" not in bob.run("show", "db").stdout


def test_an_undo_that_would_change_nothing_is_refused(ada):
    ada.add("decision", "db", "Postgres", source="inferred")
    ada.add("decision", "db", "Postgres")
    with pytest.raises(Refusal, match="would change nothing"):
        ada.write(reverting.undo, "db")


def merge_150_items(field, one, other, bring_together):
    """Into task `t`, by two edits at once."""
    items = [f"item{number}" for number in range(150)]
    if field == "after":
        one.write(editing.add_all, [Addition("task", key, key) for key in items])
    one.add("task", "t", "Work", **{field: items[:50]})
    bring_together(one, other)
    one.add("task", "t", "Work", **{field: items[:100]})
    other.add("task", "t", "Work", **{field: items[:50] + items[100:]})
    bring_together(one, other)
    whole = getattr(one.entries()["t"], field)
    assert len(whole) == 150
    return whole


@pytest.mark.parametrize("field", LISTS)
@pytest.mark.parametrize("kept", [1, 100, 149])
def test_a_merged_list_can_be_cut_down_and_brought_back_whole(ada, ben, field, kept):
    whole = merge_150_items(field, ada, ben, exchange)
    ada.add("task", "t", "Work", **{field: whole[:kept]})
    for expected in (whole, whole[:kept], whole):
        assert getattr(ada.write(reverting.undo, "t").entry, field) == expected


@pytest.mark.slow
@pytest.mark.parametrize("field", LISTS)
def test_a_merged_list_outlasts_an_import_and_a_new_start(alice, bob, field):
    whole = merge_150_items(field, alice, bob, sync)
    assert "0 updated" in alice.run("import", "-", stdin=json.dumps(alice.json("plan"))).stdout
    assert "0 updated" in alice.run("import", "-", stdin=alice.run("plan", "--markdown").stdout).stdout
    alice.run("retire", "t", "--reason", "Over"), alice.run("add", "task", "t", "Other work")
    alice.run("undo", "t")
    alice.sync(), bob.sync()
    assert getattr(bob.entries()["t"], field) == whole and bob.json("status")["skipped"] == 0
