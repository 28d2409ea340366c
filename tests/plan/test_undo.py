"""An undo brings back all that was there, or says that it cannot."""

import json

import pytest

from hivemind_helper.dashboard.actions import Submission, perform
from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition
from tests.team import sync


@pytest.mark.parametrize("kind", ["decision", "contract", "task"])
@pytest.mark.parametrize("choice", [0, 1])
def test_undoing_the_choice_of_a_text_brings_the_conflict_back(alice, bob, kind, choice):
    alice.add(kind, "db", "Postgres"), bob.add(kind, "db", "SQLite")
    sync(alice, bob)
    before = alice.entries()["db"]
    perform(alice.hive(), Submission(action="choose", kind=kind, key="db", version=before.version, choice=choice))
    chosen = alice.entries()["db"].text
    assert "in conflict again" in alice.run("undo", "db").stdout
    sync(alice, bob)
    assert (bob.entries()["db"].text, bob.entries()["db"].conflicts) == (before.text, before.conflicts)
    assert "redid" not in bob.run("show", "db").stdout
    bob.run("undo", "db")
    assert (bob.entries()["db"].text, bob.entries()["db"].conflicts) == (chosen, [])


def test_an_undo_that_would_change_nothing_is_refused(alice):
    alice.add("decision", "db", "Postgres", source="inferred")
    alice.add("decision", "db", "Postgres")
    before = alice.entries()
    assert "would change nothing" in alice.run("undo", "db", code=1).stderr and alice.entries() == before


@pytest.fixture(params=["paths", "symbols", "after"])
def field(request, alice, bob):
    """Of task `t`, in which two edits have merged to 150 items."""
    items = [f"item{number}" for number in range(150)]
    if request.param == "after":
        alice.write(editing.add_all, [Addition("task", key, key) for key in items])
    alice.add("task", "t", "Work", **{request.param: items[:50]})
    sync(alice, bob)
    alice.add("task", "t", "Work", **{request.param: items[:100]})
    bob.add("task", "t", "Work", **{request.param: items[:50] + items[100:]})
    sync(alice, bob)
    assert len(getattr(alice.entries()["t"], request.param)) == 150
    return request.param


@pytest.mark.parametrize("kept", [1, 100, 149])
def test_a_merged_list_can_be_cut_down_and_brought_back_whole(field, alice, bob, kept):
    whole = getattr(alice.entries()["t"], field)
    alice.add("task", "t", "Work", **{field: whole[:kept]})
    for expected in (whole, whole[:kept], whole):
        alice.run("undo", "t")
        sync(alice, bob)
        assert getattr(bob.entries()["t"], field) == expected
    assert bob.json("status")["skipped"] == 0


def test_a_merged_list_outlasts_a_new_start_and_an_import(field, alice):
    whole = getattr(alice.entries()["t"], field)
    assert "0 updated" in alice.run("import", "-", stdin=json.dumps(alice.json("plan"))).stdout
    assert "0 updated" in alice.run("import", "-", stdin=alice.run("plan", "--markdown").stdout).stdout
    alice.run("retire", "t", "--reason", "Over"), alice.run("add", "task", "t", "Other work")
    alice.run("undo", "t")
    assert getattr(alice.entries()["t"], field) == whole
