"""Writes that meet, or come after an entry's end, lose nothing without a word."""

import json

import pytest

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import editing, reverting, tasks
from hivemind_helper.plan.editing import Addition
from tests.plan.memory import exchange
from tests.team import sync


def test_two_people_who_keep_different_goals_leave_both(ada, ben):
    ada.add("goal", "web", "A site")
    ada.add("goal", "cli", "A command", competes="web")
    exchange(ada, ben)
    ada.write(editing.retire, "cli", "We keep the site")
    ben.write(editing.retire, "web", "We keep the command")
    exchange(ada, ben)
    assert [entry.status for entry in ben.entries().values()] == ["open", "open"]
    ada.write(editing.retire, "cli", "Agreed")
    exchange(ada, ben)
    assert [key for key, entry in ben.entries().items() if entry.is_open] == ["web"]


@pytest.mark.parametrize("field", ["after", "paths"])
def test_concurrent_edits_of_a_list_all_count(ada, ben, field):
    ada.write(editing.add_all, [Addition("task", key, "Work") for key in "abcd"])
    ada.add("task", "t", "Work", **{field: ["a", "b"]})
    exchange(ada, ben)
    ada.add("task", "t", "Work", **{field: ["a", "b", "c"]})
    ben.add("task", "t", "Work", **{field: ["a", "d"]})
    exchange(ada, ben)
    assert ada.entries() == ben.entries() and sorted(getattr(ben.entries()["t"], field)) == ["a", "c", "d"]


@pytest.mark.parametrize("ending", [tasks.finish, editing.retire])
def test_reopening_a_task_cannot_close_a_circle(ada, ending):
    ada.write(editing.add_all, [Addition("task", "a", "A", after=["b"]), Addition("task", "b", "B")])
    ada.write(ending, "a", "Over")
    ada.add("task", "b", "B", after=["a"])
    with pytest.raises(Refusal, match="circle"):
        ada.write(tasks.release, "a") if ending is tasks.finish else ada.add("task", "a", "A")


def test_rewording_a_question_keeps_its_answer(ada):
    ada.add("question", "host", "Wich host?")
    ada.write(editing.answer, "host", "Fly")
    assert "keeps its answer" in ada.add("question", "host", "Which host?").remarks[0]
    assert (ada.entries()["host"].status, ada.entries()["host"].answer) == ("answered", "Fly")


def test_a_new_entry_under_a_retired_key_inherits_nothing(ada):
    ada.add("task", "first", "First")
    ada.add("task", "t", "Old", paths=["old/"], after=["first"])
    ada.write(tasks.finish, "t")
    ada.add("question", "q", "Old?")
    ada.write(editing.answer, "q", "Yes")
    for kind, key in (("task", "t"), ("question", "q")):
        ada.write(editing.retire, key, "Over")
        entry = ada.add(kind, key, "New").entry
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


def test_keeping_a_goal_neither_undoes_its_purge_nor_gets_in_the_way_of_undo(ada, ben):
    ada.add("goal", "web", "A site")
    ada.add("goal", "cli", "A command", competes="web")
    ada.add("goal", "cli", "A small command")
    exchange(ada, ben)
    ada.write(editing.retire, "web", "We keep the command")
    ben.write(reverting.purge, "cli")
    exchange(ada, ben)
    assert ada.entries()["cli"].status == "retired"
    ada.add("goal", "app", "An app")
    ada.add("goal", "app", "A small app")
    ada.add("goal", "bot", "A bot", competes="app")
    ada.write(editing.retire, "bot", "We keep the app")
    assert ada.write(reverting.undo, "app").entry.text == "An app"
