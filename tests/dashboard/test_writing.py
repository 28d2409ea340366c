import pytest

from hivemind_helper.dashboard.actions import goals_version
from hivemind_helper.plan import editing
from tests.exchange import exchange


def stored(member, kind, key):
    return member.hive().store.read(lambda plan: plan.get(kind, key))


@pytest.mark.parametrize(
    "action", ["edit", "choose", "retire", "undo", "purge", "claim", "take-over", "release", "finish"]
)
def test_nothing_is_written_over_a_version_that_was_not_seen(alice, serve, action):
    seen = alice.add("task", "signup", "Form").entry
    newer = alice.add("task", "signup", "Form and endpoint").entry
    status, reply = serve(alice).write(action, seen, text="Mine", reason="Old")
    assert (status, reply["version"]) == (409, newer.version)
    assert "Form and endpoint" in reply["newer"]
    assert alice.entries()["signup"] == newer


def test_adding_a_key_that_exists_asks_first(alice, serve):
    alice.add("task", "signup", "Form")
    server = serve(alice)
    status, reply = server.write("add", kind="task", key="SIGNUP", text="Mine")
    assert status == 409 and alice.entries()["signup"].text == "Form"
    server.write("add", kind="task", key="SIGNUP", text="Mine", version=reply["version"])
    assert alice.entries()["signup"].text == "Mine"


@pytest.mark.parametrize("key", ["task:x", "k" * 200, "x"])
def test_retiring_hits_the_entry_that_was_shown(alice, serve, key):
    alice.add("decision", "x", "Same key, other kind")
    alice.add("task", "x", "The task")
    target = alice.add("contract", key, "The contract").entry
    assert serve(alice).write("retire", target, reason="Unused")[0] == 200
    retired = [e.name for e in alice.hive().store.read(lambda plan: plan.all_entries()) if e.status == "retired"]
    assert retired == [target.name]


def test_a_goal_is_not_kept_against_rivals_that_were_not_seen(alice, serve):
    goals = [alice.add("goal", "a", "A").entry, alice.add("goal", "b", "B", competes="a").entry]
    alice.add("goal", "c", "C", competes="a")
    assert serve(alice).write("keep-goal", goals[0], version=goals_version(goals))[0] == 422
    assert all(goal.is_open for goal in alice.entries().values())


def test_a_claim_is_confirmed_by_the_remote_and_a_lost_race_names_the_winner(alice, bob, serve):
    first, second = (alice.add("task", key, "Work").entry for key in ("first", "second"))
    exchange(alice, bob)
    bob.run("claim", "second")
    server = serve(alice)
    assert server.write("claim", first)[0] == 200
    assert alice.entries()["first"].confirmed
    assert server.write("take-over", stored(alice, "task", second.key))[0] == 200
    status, reply = serve(bob).write("claim", first)
    assert status == 422 and alice.name in reply["message"] and "--take-over" not in reply["message"]


def test_secrets_are_redacted_and_the_writer_is_told(alice, serve):
    secret = "ghp" + "_" + "a1B2c3D4e5F6" * 3
    status, reply = serve(alice).write("add", kind="decision", key="ci", text=f"Use {secret}")
    assert status == 200 and "Redacted" in reply["warnings"][0]
    assert alice.entries()["ci"].text == "Use [redacted]"


def test_whoever_starts_the_plan_is_told_once_what_runs(alice, serve):
    server = serve(alice)
    first, second = (server.write("add", kind="note", text="Hello")[1]["warnings"] for _ in range(2))
    assert "hivemind disable" in first[0] and second == []


def test_a_note_can_be_edited(alice, serve):
    note = alice.write(editing.add_note, "Frist").entry
    serve(alice).write("edit", note, text="First")
    assert stored(alice, "note", note.key).text == "First"


def test_unreadable_requests_are_refused_and_write_nothing(alice, serve):
    server = serve(alice)
    for body in ("", "[]", '{"action": "purge"}', '{"action": "add", "text": "\\ud800"}', "x" * 3_000_000):
        assert server.request(f"{server.root}write", body).status == 422
    assert server.request(f"{server.root}form?form=edit&kind=task&key=none").status == 422
    assert "Start your team" in server.page(view="nowhere", pages="²", kind="x", key="\0")


def test_a_disabled_clone_says_so_and_refuses_writes(alice, serve):
    alice.run("disable")
    server = serve(alice)
    assert "hivemind is disabled" in server.page()
    status, reply = server.write("add", kind="note", text="Hello")
    assert status == 422 and "hivemind enable" in reply["message"]
