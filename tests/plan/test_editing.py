import subprocess
import sys
from pathlib import Path

import pytest

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import editing, reverting, tasks
from hivemind_helper.plan.editing import Addition
from hivemind_helper.plan.lookup import find
from hivemind_helper.plan.member import person_of, slug
from tests.plan.memory import exchange
from tests.team import sync


def look_up(member, reference):
    return find(member.plan, reference)


def test_reading_the_plan_needs_no_other_package_and_none_of_the_editing_rules():
    """Hooks run without site-packages."""
    names = "crossings, dependencies, entry, fold, goals, lookup, member, story, text, versions, wording"
    program = f"import sys; sys.path[:0] = sys.argv[1:]; from hivemind_helper.plan import {names}"
    subprocess.run([sys.executable, "-I", "-S", "-c", program, Path(__file__).parents[2]], check=True)


def test_an_edit_restores_a_retired_task_with_its_other_fields(ada):
    ada.add("task", "t", "Old", paths=["a.py"])
    ada.write(editing.retire, "t", "Over")
    (outcome,) = ada.write(tasks.update, Addition("task", "t", "New"), None, None, None, keeps=False)
    assert (outcome.verb, outcome.entry.status, outcome.entry.paths) == ("Restored", "open", ["a.py"])


def test_a_second_goal_must_replace_or_compete(ada):
    ada.add("goal", "web", "A web app")
    with pytest.raises(Refusal, match=r"open goal: `web`.*--replaces.*--competes"):
        ada.add("goal", "cli", "A CLI")
    assert "competes with `web`" in ada.add("goal", "cli", "A CLI", competes="web").remarks[0]
    ada.add("goal", "both", "Both", replaces=["web", "cli"])
    assert {key: entry.status for key, entry in ada.entries().items() if entry.is_open} == {"both": "open"}
    assert ada.entries()["web"].reason == "replaced by `both`"


def test_dependencies_are_refused_by_name_and_nothing_is_written(ada):
    with pytest.raises(Refusal, match="no task `ghost`"):
        ada.write(editing.add_all, [Addition("task", "a", "A"), Addition("task", "b", "B", after=["ghost"])])
    assert ada.entries() == {}
    ada.write(editing.add_all, [Addition("task", "a", "A", after=["B"]), Addition("task", "b", "B")])
    with pytest.raises(Refusal, match=r"circle: `b` → `a` → `b`"):
        ada.add("task", "b", "B", after=["a"])
    with pytest.raises(Refusal, match="circle"):
        ada.add("task", "c", "C", after=["c"])
    assert {key: entry.after for key, entry in ada.entries().items()} == {"a": ["b"], "b": []}


def test_adding_lists_related_entries_in_any_language(ada):
    ada.add("decision", "auth-token", "JWT in an httpOnly cookie")
    ada.add("decision", "db", "Postgres")
    ada.add("contract", "登录接口", "返回令牌")
    assert [e.key for e in ada.add("decision", "sessions", "Keep the JWT in localStorage").related] == ["auth-token"]
    assert [e.key for e in ada.add("decision", "短信", "登录只用短信").related] == ["登录接口"]


def test_repeating_an_entry_writes_nothing(ada):
    for _ in range(2):
        ada.add("contract", "User.id", "uuid", breaking=True, paths=["./a.py"])
    assert len(ada.plan.operations("contract", "User.id")) == 1


def test_keys_are_normalised_and_looked_up_kindly(ada):
    ada.add("task", "  Cafe\u0301 ", "T")
    ada.add("contract", "User", "a type")
    ada.add("contract", "user", "a table")
    ada.add("task", "user", "a task")
    assert look_up(ada, "CAFÉ").key == "Café"
    assert look_up(ada, "User").text == "a type"
    assert look_up(ada, "task:USER").text == "a task"
    with pytest.raises(Refusal, match="Pick one of: contract:user, task:user"):
        look_up(ada, "user")
    with pytest.raises(Refusal, match="Did you mean `Café`"):
        look_up(ada, "cafés")


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("k" * 201, "t", "201 characters"),
        (" ", "t", "key is empty"),
        ("a\nb", "t", "line break"),
        ("k", "字" * 5462, "16,386 bytes"),
        ("k", "\udcff", "not valid Unicode"),
    ],
    ids=range(5),
)
def test_input_past_a_limit_is_refused(ada, key, text, cause):
    with pytest.raises(Refusal, match=cause):
        ada.add("task", key, text)


def test_undo_reverts_a_replacement_as_one(ada):
    ada.add("decision", "mysql", "MySQL")
    ada.add("decision", "pg", "Postgres", replaces=["mysql"])
    ada.write(reverting.undo, "pg")
    assert {key: entry.status for key, entry in ada.entries().items()} == {"mysql": "open", "pg": "retired"}


def test_undoing_a_breaking_change_withdraws_it_and_a_second_undo_brings_it_back(ada):
    ada.add("contract", "id", "int")
    ada.add("contract", "id", "uuid", breaking=True)
    entry = ada.write(reverting.undo, "id").entry
    assert (entry.text, entry.breaking) == ("int", None)
    entry = ada.write(reverting.undo, "id").entry
    assert (entry.text, entry.breaking["was"]) == ("uuid", "int")


def test_undo_refuses_what_has_been_built_on(ada):
    ada.add("decision", "mysql", "MySQL")
    ada.add("decision", "pg", "Postgres", replaces=["mysql"])
    ada.add("decision", "pg", "Postgres 17")
    with pytest.raises(Refusal, match="has edited since"):
        ada.write(reverting.undo, "mysql")
    ada.add("task", "a", "A")
    ada.add("task", "b", "B", after=["a"])
    with pytest.raises(Refusal, match="`b` depends on `a`"):
        ada.write(reverting.undo, "a")


def test_undo_takes_back_one_task_of_many_and_a_finish(ada):
    ada.write(editing.add_all, [Addition("task", key, key) for key in "abc"])
    ada.write(reverting.undo, "b")
    ada.write(tasks.finish, "c")
    ada.write(reverting.undo, "c")
    assert [(e.status, e.owner) for e in ada.entries().values()] == [
        ("open", None),
        ("retired", None),
        ("open", None),
    ]


def test_one_key_created_twice_offline_conflicts_everywhere_until_settled(alice, bob):
    alice.add("contract", "id", "uuid")
    bob.add("contract", "id", "ulid")
    sync(alice, bob)
    entry = alice.entries()["id"]
    assert entry == bob.entries()["id"]
    assert sorted([entry.text, *entry.conflicts]) == ["ulid", "uuid"]
    bob.add("contract", "id", entry.text)
    sync(bob, alice)
    assert alice.entries()["id"].conflicts == []


def test_concurrent_answers_both_survive(ada, ben):
    ada.add("question", "q", "Which?")
    exchange(ada, ben)
    ada.write(editing.answer, "q", "this")
    ben.write(editing.answer, "q", "that")
    exchange(ada, ben)
    assert sorted(ada.entries()["q"].answer.split("\n")) == ["that", "this"]


@pytest.mark.parametrize(
    ("name", "person"),
    [("Ada  Lovelace", "ada-lovelace"), ("张伟", "张伟"), ("../x.lock @{", "x-lock"), ("अनु", "अनु"), ("💥", "someone")],
)
def test_any_user_name_makes_a_member_that_can_push(team, monkeypatch, name, person):
    monkeypatch.delenv("USER", raising=False)
    member = team.join(name, folder="clone")
    member.add("task", "t", "T")
    member.sync()
    assert person_of(member.name) == person == slug(person)
    assert team.refs() == [f"refs/hivemind/{member.name}"]


def test_every_entry_can_be_named_with_its_kind(ada):
    ada.add("task", "x", "a task")
    ada.add("contract", "task:x", "a queue name")
    ada.add("task", "k" * 200, "the longest key")
    names = ("task:x", "contract:task:x", "task:" + "k" * 200)
    assert [look_up(ada, name).text for name in names] == ["a task", "a queue name", "the longest key"]


def test_editing_paths_leaves_a_conflict_standing(ada, ben):
    ada.add("task", "t", "One")
    ben.add("task", "t", "Other")
    exchange(ada, ben)
    assert len(ada.add("task", "t", None, paths=["a.py"]).entry.conflicts) == 1


def test_a_bare_word_is_a_secret_when_its_key_or_question_says_so(ada):
    secret = "Tr0ub4" + "dor&3x"
    ada.add("question", "q", "What is the staging password?")
    assert ada.write(editing.answer, "q", secret).entry.answer == "[redacted]"
    assert ada.add("contract", "DB_PASSWORD", secret).entry.text == "[redacted]"
    kept = {"DB_PASSWORD": "string", "accessToken": "AccessTokenResponse", "API_KEY": "uuid", "auth-token": "JWT"}
    assert {key: ada.add("contract", key, text).entry.text for key, text in kept.items()} == kept
