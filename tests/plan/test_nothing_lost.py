"""Writes that meet, or come after an entry's end, lose nothing without a word."""

import json

import pytest

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition
from tests.team import sync


def test_two_people_who_keep_different_goals_leave_both(alice, bob):
    alice.add("goal", "web", "A site")
    alice.add("goal", "cli", "A command", competes="web")
    sync(alice, bob)
    alice.hive().retire("cli", "We keep the site")
    bob.hive().retire("web", "We keep the command")
    sync(alice, bob)
    assert [entry.status for entry in bob.entries().values()] == ["open", "open"]
    alice.hive().retire("cli", "Agreed")
    sync(alice, bob)
    assert [key for key, entry in bob.entries().items() if entry.is_open] == ["web"]


@pytest.mark.parametrize("field", ["after", "paths"])
def test_concurrent_edits_of_a_list_all_count(alice, bob, field):
    alice.write(editing.add_all, [Addition("task", key, "Work") for key in "abcd"])
    alice.add("task", "t", "Work", **{field: ["a", "b"]})
    sync(alice, bob)
    alice.add("task", "t", "Work", **{field: ["a", "b", "c"]})
    bob.add("task", "t", "Work", **{field: ["a", "d"]})
    sync(alice, bob)
    assert alice.entries() == bob.entries() and sorted(getattr(bob.entries()["t"], field)) == ["a", "c", "d"]


@pytest.mark.parametrize("ending", ["finish", "retire"])
def test_reopening_a_task_cannot_close_a_circle(alice, ending):
    alice.write(editing.add_all, [Addition("task", "a", "A", after=["b"]), Addition("task", "b", "B")])
    getattr(alice.hive(), ending)("a", "Over")
    alice.add("task", "b", "B", after=["a"])
    with pytest.raises(Refusal, match="circle"):
        alice.hive().release("a") if ending == "finish" else alice.add("task", "a", "A")


def test_rewording_a_question_keeps_its_answer(alice):
    alice.add("question", "host", "Wich host?")
    alice.run("answer", "host", "Fly")
    assert "keeps its answer" in alice.run("add", "question", "host", "Which host?").stdout
    assert (alice.entries()["host"].status, alice.entries()["host"].answer) == ("answered", "Fly")


def test_a_new_entry_under_a_retired_key_inherits_nothing(alice):
    alice.add("task", "first", "First")
    alice.add("task", "t", "Old", paths=["old/"], after=["first"])
    alice.hive().finish("t")
    alice.add("question", "q", "Old?")
    alice.hive().answer("q", "Yes")
    for kind, key in (("task", "t"), ("question", "q")):
        alice.hive().retire(key, "Over")
        entry = alice.add(kind, key, "New").entry
        assert (entry.status, entry.owner, entry.paths, entry.after, entry.answer) == ("open", None, [], [], None)


def test_import_says_what_it_could_not_take_over(alice):
    entries = [{"kind": "task", "key": "t", "text": "Work", "status": "doing"}]
    said = alice.run("import", "-", stdin=json.dumps({"entries": entries})).stderr
    assert "task `t` is open, not doing: the file names no owner" in said


@pytest.mark.parametrize("has_joined", [False, True])
def test_a_surname_is_not_taken_for_a_members_suffix(alice, team, has_joined):
    ada = team.join("Ada Decade")
    if has_joined:
        ada.hive().note("Hello")
        sync(ada, alice)
    alice.run("add", "question", "q", "When?", "--to", "Ada Decade")
    sync(alice, ada)
    assert ada.entries()["q"].to == "ada-decade" and "for you" in ada.agent().start()


@pytest.mark.parametrize("way", ["answer", "import"])
def test_an_answer_is_redacted_in_the_light_of_its_question(alice, way):
    entry = {"kind": "question", "key": "q", "text": "What is the staging database password? I need it today."}
    answer = "Use admin123 for now"
    alice.run("import", "-", stdin=json.dumps({"entries": [entry | ({"answer": answer} if way == "import" else {})]}))
    if way == "answer":
        assert "Redacted" in alice.run("answer", "q", answer).stderr
    assert alice.entries()["q"].answer == "Use [redacted] for now"


def test_keeping_a_goal_neither_undoes_its_purge_nor_gets_in_the_way_of_undo(alice, bob):
    alice.add("goal", "web", "A site")
    alice.add("goal", "cli", "A command", competes="web")
    alice.add("goal", "cli", "A small command")
    sync(alice, bob)
    alice.hive().retire("web", "We keep the command")
    bob.run("purge", "cli", "--yes")
    sync(alice, bob)
    assert alice.entries()["cli"].status == "retired"
    alice.add("goal", "app", "An app")
    alice.add("goal", "app", "A small app")
    alice.add("goal", "bot", "A bot", competes="app")
    alice.hive().retire("bot", "We keep the app")
    assert alice.hive().undo("app").entry.text == "An app"
