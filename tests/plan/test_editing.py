import pytest

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import editing, reverting, tasks
from hivemind_helper.plan.editing import Addition
from hivemind_helper.plan.lookup import find
from hivemind_helper.plan.member import person_of, slug
from tests.team import sync


def look_up(member, reference):
    return member.hive().read(lambda plan: find(plan, reference))


def test_a_second_goal_must_replace_or_compete(alice):
    alice.add("goal", "web", "A web app")
    with pytest.raises(Refusal, match=r"open goal: `web`.*--replaces.*--competes"):
        alice.add("goal", "cli", "A CLI")
    assert "competes with `web`" in alice.add("goal", "cli", "A CLI", competes="web").remarks[0]
    alice.add("goal", "both", "Both", replaces=["web", "cli"])
    assert {key: entry.status for key, entry in alice.entries().items() if entry.is_open} == {"both": "open"}
    assert alice.entries()["web"].reason == "replaced by `both`"


def test_dependencies_are_refused_by_name_and_nothing_is_written(alice):
    with pytest.raises(Refusal, match="no task `ghost`"):
        alice.write(editing.add_all, [Addition("task", "a", "A"), Addition("task", "b", "B", after=["ghost"])])
    assert alice.entries() == {}
    alice.write(editing.add_all, [Addition("task", "a", "A", after=["B"]), Addition("task", "b", "B")])
    with pytest.raises(Refusal, match=r"circle: `b` → `a` → `b`"):
        alice.add("task", "b", "B", after=["a"])
    with pytest.raises(Refusal, match="circle"):
        alice.add("task", "c", "C", after=["c"])
    assert {key: entry.after for key, entry in alice.entries().items()} == {"a": ["b"], "b": []}


def test_adding_lists_related_entries_in_any_language(alice):
    alice.add("decision", "auth-token", "JWT in an httpOnly cookie")
    alice.add("decision", "db", "Postgres")
    alice.add("contract", "登录接口", "返回令牌")
    assert [e.key for e in alice.add("decision", "sessions", "Keep the JWT in localStorage").related] == ["auth-token"]
    assert [e.key for e in alice.add("decision", "短信", "登录只用短信").related] == ["登录接口"]


def test_repeating_an_entry_writes_nothing(alice):
    for _ in range(2):
        alice.add("contract", "User.id", "uuid", breaking=True, paths=["./a.py"])
    assert len(alice.json("show", "User.id")["history"]) == 1


def test_keys_are_normalised_and_looked_up_kindly(alice):
    alice.add("task", "  Cafe\u0301 ", "T")
    alice.add("contract", "User", "a type")
    alice.add("contract", "user", "a table")
    alice.add("task", "user", "a task")
    assert look_up(alice, "CAFÉ").key == "Café"
    assert look_up(alice, "User").text == "a type"
    assert look_up(alice, "task:USER").text == "a task"
    with pytest.raises(Refusal, match="Pick one of: contract:user, task:user"):
        look_up(alice, "user")
    with pytest.raises(Refusal, match="Did you mean `Café`"):
        look_up(alice, "cafés")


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
def test_input_past_a_limit_is_refused(alice, key, text, cause):
    with pytest.raises(Refusal, match=cause):
        alice.add("task", key, text)


def test_undo_reverts_a_replacement_as_one(alice):
    alice.add("decision", "mysql", "MySQL")
    alice.add("decision", "pg", "Postgres", replaces=["mysql"])
    alice.write(reverting.undo, "pg")
    assert {key: entry.status for key, entry in alice.entries().items()} == {"mysql": "open", "pg": "retired"}


def test_undoing_a_breaking_change_withdraws_it_and_a_second_undo_brings_it_back(alice):
    alice.add("contract", "id", "int")
    alice.add("contract", "id", "uuid", breaking=True)
    entry = alice.write(reverting.undo, "id").entry
    assert (entry.text, entry.breaking) == ("int", None)
    entry = alice.write(reverting.undo, "id").entry
    assert (entry.text, entry.breaking["was"]) == ("uuid", "int")


def test_undo_refuses_what_has_been_built_on(alice):
    alice.add("decision", "mysql", "MySQL")
    alice.add("decision", "pg", "Postgres", replaces=["mysql"])
    alice.add("decision", "pg", "Postgres 17")
    with pytest.raises(Refusal, match="has edited since"):
        alice.write(reverting.undo, "mysql")
    alice.add("task", "a", "A")
    alice.add("task", "b", "B", after=["a"])
    with pytest.raises(Refusal, match="`b` depends on `a`"):
        alice.write(reverting.undo, "a")


def test_undo_takes_back_one_task_of_many_and_a_finish(alice):
    alice.write(editing.add_all, [Addition("task", key, key) for key in "abc"])
    alice.write(reverting.undo, "b")
    alice.write(tasks.finish, "c")
    alice.write(reverting.undo, "c")
    assert [(e.status, e.owner) for e in alice.entries().values()] == [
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


def test_concurrent_answers_both_survive(alice, bob):
    alice.add("question", "q", "Which?")
    sync(alice, bob)
    alice.write(editing.answer, "q", "this")
    bob.write(editing.answer, "q", "that")
    sync(alice, bob)
    assert sorted(alice.entries()["q"].answer.split("\n")) == ["that", "this"]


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


def test_every_entry_can_be_named_with_its_kind(alice):
    alice.add("task", "x", "a task")
    alice.add("contract", "task:x", "a queue name")
    alice.add("task", "k" * 200, "the longest key")
    names = ("task:x", "contract:task:x", "task:" + "k" * 200)
    assert [look_up(alice, name).text for name in names] == ["a task", "a queue name", "the longest key"]


def test_editing_paths_leaves_a_conflict_standing(alice, bob):
    alice.add("task", "t", "One")
    bob.add("task", "t", "Other")
    sync(alice, bob)
    assert len(alice.add("task", "t", None, paths=["a.py"]).entry.conflicts) == 1


def test_a_bare_word_is_a_secret_when_its_key_or_question_says_so(alice):
    secret = "Tr0ub4" + "dor&3x"
    alice.add("question", "q", "What is the staging password?")
    assert alice.write(editing.answer, "q", secret).entry.answer == "[redacted]"
    assert alice.add("contract", "DB_PASSWORD", secret).entry.text == "[redacted]"
    kept = {"DB_PASSWORD": "string", "accessToken": "AccessTokenResponse", "API_KEY": "uuid", "auth-token": "JWT"}
    assert {key: alice.add("contract", key, text).entry.text for key, text in kept.items()} == kept
