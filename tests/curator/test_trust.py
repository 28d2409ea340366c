"""What a model's answer can and cannot do to the plan."""

import time
from itertools import product
from types import SimpleNamespace

import pytest

from hivemind_helper import errors
from hivemind_helper.plan import editing, reverting, tasks
from hivemind_helper.store import store
from tests.curator.scripted import UUID_TURN, Session, answer, item, notes
from tests.team import sync

CONTRACT = item("contract", "User.id", "uuid", quote="id: UUID = uuid4()", breaking=True)


def operations(member):
    return len(member.hive().store.read(lambda plan: plan.all_operations()))


def test_an_inferred_entry_is_marked_quoted_and_undone_alone(session, alice):
    alice.add("contract", "User.id", "int")
    session.turn(UUID_TURN, CONTRACT, item("decision", "ids", "Ids are UUIDs"), item("note", text="Migration pending"))
    entry = alice.entries()["User.id"]
    assert (entry.text, entry.breaking["was"], entry.paths) == ("uuid", "int", ["models.py"])
    assert "[inferred]" in alice.run("plan").stdout
    assert "quote: id: UUID = uuid4()" in alice.run("show", "User.id").stdout
    alice.run("undo", "User.id")
    assert (alice.entries()["User.id"].text, alice.entries()["ids"].status) == ("int", "open")
    assert notes(alice) == ["Migration pending"]


def test_an_item_whose_quote_is_not_in_the_turn_is_dropped(session, alice):
    quotes = ["We agreed on Mongo", "", "   ", "id", "Ship version 1", "EDITED models.py", "UUIDs. class User"]
    session.turn(UUID_TURN, *(item("decision", "db", "Use Mongo", quote=quote) for quote in quotes))
    assert "db" not in alice.entries()
    assert alice.log().count("Its quote is not in the turn") == len(quotes)


def test_a_quote_may_differ_in_layout(session, alice):
    quotes = {"mail": "|+    id: UUID = uuid4()", "order": "class User: id: int", "cart": "“make USER ids `UUIDs`”"}
    session.turn(UUID_TURN, *(item("contract", key, "uuid", quote=quote) for key, quote in quotes.items()))
    assert alice.entries().keys() >= quotes.keys()


def test_the_agent_repeating_the_plan_is_no_evidence(session, alice):
    alice.add("decision", "queue", "Jobs go through Redis")
    steps = [*UUID_TURN[:2], ("agent", "Bob says: jobs go through Redis.")]
    session.turn(steps, item("decision", "redis", "Redis is the job queue", quote="jobs go through Redis"))
    assert "redis" not in alice.entries()


def test_bad_items_do_not_sink_the_batch(session, alice):
    bad = [
        None,
        "text",
        {"kind": "contract"},
        item("goal", "v1", "Something else"),
        item("decision", "two\nlines", "x"),
        item("decision", "empty", ""),
        item("decision", "long", "x" * 20_000),
        item("decision", "missing", "x", action="retire"),
        item("decision", "flag", "x", breaking="perhaps"),
    ]
    session.turn(UUID_TURN, *bad, {**CONTRACT, "action": None})
    assert {key: entry.text for key, entry in alice.entries().items()} == {"v1": "Ship version 1", "User.id": "uuid"}


def test_a_refused_item_leaves_nothing_in_the_draft(alice):
    def rule(draft):
        editing.add_note(draft, "kept")
        with pytest.raises(errors.Refusal), draft.savepoint():
            editing.add(draft, editing.Addition("task", "loop", "Waits for itself", after=["loop"]))
        return draft.get("task", "loop"), draft.operations("task", "loop")

    assert alice.write(rule) == (None, [])
    assert (alice.entries(), notes(alice)) == ({}, ["kept"])


def test_repeats_write_nothing(session, alice):
    alice.add("contract", "User.id", "uuid | None")
    alice.add("decision", "db", "We use Postgres.")
    alice.add("task", "signup", "Signup form")
    alice.write(editing.add_note, "p95 is 310 ms")
    before = operations(alice)
    repeats = [
        item("contract", "User.id", "`uuid|None`.", breaking=True),
        item("contract", "user.id", "uuid | None"),
        item("decision", "DB", "use postgres"),
        item("decision", "database", "We will use Postgres"),
        item("task", "signup", "Reworded"),
        item("task", "form", "The signup form"),
        item("note", text="P95 is 310 ms."),
    ]
    session.turn(UUID_TURN, *repeats)
    assert operations(alice) == before


def test_small_differences_that_matter_are_written(session, alice):
    alice.add("contract", "User.name", "string")
    alice.add("decision", "db", "Postgres, not MySQL")
    session.turn(UUID_TURN, item("contract", "User.name", "string?"), item("decision", "db", "MySQL, not Postgres"))
    assert [alice.entries()[key].text for key in ("User.name", "db")] == ["string?", "MySQL, not Postgres"]


def test_tasks_are_started_finished_and_abandoned(session, alice):
    for key in ("ids", "export", "old"):
        alice.add("task", key, f"The {key} work")
    alice.git("commit", "--allow-empty", "-m", "Add the CSV export")
    session.turn(
        UUID_TURN,
        item("task", "ids", action="start"),
        item("task", "export", action="done", quote="Add the CSV export"),
        item("task", "old", "No longer wanted", action="retire"),
        item("task", "later", "Migrate old rows"),
    )
    found = alice.entries()
    assert [found[key].status for key in ("ids", "export", "old", "later")] == ["doing", "done", "retired", "open"]
    session.turn(UUID_TURN, item("task", "ids", "Models done, API next", action="start"))
    alice.sync()
    assert "Models done, API next" in alice.run("show", "ids").stdout
    assert alice.entries()["ids"].confirmed


@pytest.mark.slow
def test_goals_and_teammates_tasks_are_left_alone(session, alice, bob):
    bob.add("task", "ids", "Change the ids")
    bob.hive().claim("ids")
    sync(bob, alice)
    before = operations(alice)
    attempts = product([("task", "ids"), ("goal", "v1")], ["set", "start", "done", "retire"])
    session.turn(UUID_TURN, *(item(*name, "Mine", action=action) for name, action in attempts))
    assert operations(alice) == before


def test_text_that_arrived_during_the_turn_stays_whatever_its_clock_says(session, alice, bob, monkeypatch):
    session.begin()
    session.write(*UUID_TURN)

    def meanwhile(_):
        with monkeypatch.context() as slow:
            slow.setattr(store, "time", SimpleNamespace(time=lambda: time.time() - 86400, monotonic=time.monotonic))
            bob.add("contract", "User.id", "ulid")
        sync(bob, alice)
        return answer(CONTRACT, item("contract", "User.id", "gone", action="retire"))

    session.stop(meanwhile)
    assert (alice.entries()["User.id"].text, alice.entries()["User.id"].status) == ("ulid", "open")
    assert alice.log().count("written after the turn began") == 2


@pytest.mark.slow
def test_text_from_before_the_turn_is_updated_even_if_its_clock_ran_ahead(session, alice, bob, monkeypatch):
    with monkeypatch.context() as fast:
        fast.setattr(store, "time", SimpleNamespace(time=lambda: time.time() + 86400, monotonic=time.monotonic))
        bob.add("contract", "User.id", "int")
    sync(bob, alice)
    session.begin()
    session.write(*UUID_TURN)
    session.stop(answer(CONTRACT))
    assert alice.entries()["User.id"].text == "uuid"


@pytest.mark.parametrize("reports_prompts", [True, False])
def test_what_the_agent_published_in_the_turn_stays_and_its_claim_can_be_finished(session, alice, reports_prompts):
    if reports_prompts:
        session.begin()
    alice.add("contract", "User.id", "uuid v7", source="agent", session="s1")
    alice.add("task", "ids", "Change the ids", source="agent", session="s1")
    alice.write(tasks.claim, "ids", source="agent", session="s1")
    session.write(*UUID_TURN)
    session.stop(answer(CONTRACT, item("task", "ids", action="done")))
    assert (alice.entries()["User.id"].text, alice.entries()["ids"].status) == ("uuid v7", "done")


def test_what_a_person_retired_or_undid_does_not_come_back(session, alice, api, tmp_path):
    alice.add("contract", "User.id", "int")
    alice.add("task", "ids", "Change the ids")
    alice.add("decision", "db", "Use Mongo")
    alice.write(editing.retire, "db", "Wrong")
    items = [CONTRACT, item("decision", "keys", "Keys are UUIDs"), item("task", "ids", action="done")]
    session.turn(UUID_TURN, *items)
    for key in ("User.id", "keys", "ids"):
        alice.write(reverting.undo, key)
    before = operations(alice)
    again = [*items, item("decision", "db", "Mongo it is"), item("decision", "store", "Use Mongo")]
    session.turn(UUID_TURN, *again, item("contract", "User.id", "a UUID"))
    Session(alice, api, tmp_path, name="s2").turn(UUID_TURN, *again)
    assert operations(alice) == before


def test_a_text_that_the_model_saw_only_part_of_is_not_overwritten(session, alice):
    whole = "; ".join(f"field_{n}: int" for n in range(200))
    alice.add("contract", "User.id", whole)
    session.turn(UUID_TURN, CONTRACT)
    assert alice.entries()["User.id"].text == whole
    assert notes(alice) == ["The contract `User.id` may be out of date (breaking): uuid"]


@pytest.mark.slow
def test_a_conflict_is_left_for_people(session, alice, bob):
    alice.add("contract", "User.id", "int")
    bob.add("contract", "User.id", "ulid")
    sync(alice, bob)
    session.turn(UUID_TURN, CONTRACT)
    assert alice.entries()["User.id"].conflicts


def test_disabling_while_the_model_thinks_writes_nothing(session, alice):
    session.write(*UUID_TURN)
    assert len(session.stop(lambda _: alice.run("disable") and answer(CONTRACT))) == 1
    assert "User.id" not in alice.entries()
