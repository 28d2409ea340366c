import os

import pytest

from hivemind_helper.plan import editing
from tests.team import sync, told

STALE = "def show(user):\n    return int(user.id)\n"


@pytest.fixture
def working(agent, bob):
    """Bob's agent, with a task in hand."""
    bob.hive(session="s1").claim("signup")
    agent.prompt()
    return agent


def test_the_first_edit_without_a_task_is_stopped_once(agent, bob, tmp_path):
    assert agent.try_edit(tmp_path / "outside.txt") == agent.try_edit("a.py", agent_id="sub") == ""
    reason = agent.try_edit("a.py")
    assert "`signup`: Signup form" in reason and "task_claim" in reason and "repeat the edit" in reason
    assert agent.try_edit("a.py") == ""


def test_a_task_in_another_worktree_does_not_count(working, bob, team):
    bob.git("worktree", "add", "--quiet", "../second")
    assert working.try_edit("a.py") == ""
    assert "no task is in progress in this worktree" in team.adopt(team.folder / "second").agent("s2").try_edit("a.py")


def test_a_stale_edit_is_stopped_once_and_an_unrelated_one_never(working, publish):
    publish("contract", "User.id", "uuid", breaking=True)
    assert working.try_edit("other.py", "order.id\n") == ""
    reason = working.try_edit("show.py", STALE)
    assert "uuid (was: int)" in reason and "make the edit again" in reason
    assert working.try_edit("show.py", STALE) == ""
    assert working.step() == ""


@pytest.mark.parametrize("pattern", ["src/api/", "src/api", "src/**/*.py"])
def test_an_edit_under_a_contracts_folder_or_glob_is_stale_too(working, publish, pattern):
    publish("contract", "Orders API", "Pages of 50", breaking=True, paths=[pattern])
    assert working.try_edit("src/apiary.txt") == ""
    assert "was not made" in working.try_edit("src/api/orders.py")


def test_a_change_that_the_model_has_read_stops_nothing(working, publish):
    publish("contract", "User.id", "uuid", breaking=True)
    assert "BREAKING" in working.step()
    assert working.try_edit("show.py", STALE) == ""


def test_every_stale_edit_of_one_model_response_is_stopped(working, publish):
    working.reply("PostToolBatch")
    publish("contract", "User.id", "uuid", breaking=True)
    assert "BREAKING" in working.edit("unrelated.py")  # sent, but the model wrote the next two before it
    assert "was not made" in working.try_edit("one.py", STALE)
    assert "was not made" in working.try_edit("two.py", STALE)
    assert told(working.reply("PostToolBatch")) == ""
    assert working.try_edit("three.py", STALE) == ""


def test_an_inferred_change_only_informs(working, publish):
    working.edit("show.py", STALE)
    publish("contract", "User.id", "uuid", breaking=True, source="inferred")
    assert working.try_edit("show.py", STALE) == working.stop() == ""
    assert "BREAKING" in working.step()


def test_an_unseen_breaking_change_in_its_files_earns_one_more_turn(working, publish):
    working.edit("show.py", STALE)
    publish("contract", "Order.total", "cents", breaking=True)
    assert working.stop() == ""
    publish("contract", "User.id", "uuid", breaking=True)
    assert working.stop(stop_hook_active=True) == ""
    assert "you use it: show.py:2" in working.stop()
    publish("contract", "User.id", "ulid", breaking=True)
    assert working.stop() == ""
    assert "ulid (was: uuid)" in working.prompt()


def test_a_turn_that_recorded_nothing_is_reminded_once(working, bob, publish):
    publish("contract", "Form", "name, email", paths=["src/form.py"])
    working.edit("src/form.py")
    reminder = working.prompt()
    assert "Update your task `signup`" in reminder and "contract `Form`" in reminder
    assert working.prompt() == ""


@pytest.mark.parametrize("source", ["agent", "inferred"])
def test_a_turn_that_recorded_something_is_not(working, bob, source):
    working.edit("src/form.py")
    bob.write(editing.add_note, "Form is half done", source=source, session="s1")
    assert working.prompt() == ""


def test_each_interruption_has_a_switch(agent, bob, publish):
    for name in ("claim_stop", "stale_edit_stop", "turn_end_check", "task_reminder"):
        bob.run("config", "set", name, "false")
    agent.edit("show.py", STALE)
    publish("contract", "User.id", "uuid", breaking=True)
    assert agent.try_edit("show.py", STALE) == agent.stop() == ""
    text = agent.prompt()
    assert "BREAKING" in text and "recorded nothing" not in text


def test_the_scan_passes_over_pipes_and_stops_in_huge_files(working, bob, publish):
    working.edit("pipe.py")
    (bob.path / "pipe.py").unlink()
    os.mkfifo(bob.path / "pipe.py")
    working.reply("PostToolUse", tool_name="Write", tool_input={"file_path": "huge.py"})
    publish("contract", "User.id", "uuid", breaking=True)
    (bob.path / "huge.py").write_text("user.id\n" + "x = 1\n" * 100_000 + "user.id\n", encoding="utf-8")
    assert "you use it: huge.py:1\n" in working.step()


def test_receipts_follow_a_breaking_change(working, alice, bob, team, publish):
    carol = team.join("Carol")
    carol.write(editing.add_note, "Hello")
    carol.sync()
    publish("contract", "User.id", "uuid", breaking=True)
    alice.sync()
    assert alice.json("show", "User.id")["receipts"] == {"bob": "unseen", "carol": "unseen"}
    working.step()
    sync(bob, alice)
    assert "seen, not yet adapted: bob" in alice.run("show", "User.id").stdout
    bob.run("ack", "User.id")
    sync(bob, alice)
    assert alice.json("show", "User.id")["receipts"] == {"bob": "adapted", "carol": "unseen"}
    publish("contract", "User.id", "ulid", breaking=True)
    assert alice.json("show", "User.id")["receipts"]["bob"] == "unseen"


def test_a_rename_stops_code_that_uses_the_old_name(working, publish):
    publish("contract", "DB_URL", "postgres URL")
    working.edit("db.py", "connect(env['DB_URL'])\n")
    publish("contract", "DATABASE_URL", "the same, renamed", breaking=True, replaces=["DB_URL"])
    reason = working.try_edit("jobs.py", "env['DB_URL']")
    assert "(replacing `DB_URL`): the same, renamed (was: postgres URL)" in reason and "db.py:1" in reason


def test_a_second_edit_to_one_file_is_no_retry_where_steps_are_reported(working, bob, publish):
    bob.env = {"CLAUDE_CODE_SESSION_ID": "s1"}
    working.reply("PostToolBatch")
    publish("contract", "User.id", "uuid", breaking=True)
    assert "was not made" in working.try_edit("show.py", STALE)
    assert "was not made" in working.try_edit("show.py", "print(user.id)")
    working.reply("PostToolBatch")
    assert working.try_edit("show.py", STALE) == ""


def test_the_guards_hold_when_the_change_feed_starts_afresh(working, bob, publish):
    working.edit("show.py", STALE)
    for text, guard in (("uuid", lambda: working.try_edit("b.py", STALE)), ("ulid", working.stop)):
        publish("contract", "User.id", text, breaking=True)
        (bob.home / "index.db").unlink()
        bob.sync()
        assert f"`User.id`: {text}" in guard()
        assert guard() == ""
        assert "Ship the shop" in working.step()


def test_an_agent_cannot_write_over_a_text_that_it_has_not_seen(working, bob, publish):
    def republish(text):
        return bob.run("add", "contract", "User.id", text, code=None, CLAUDE_CODE_SESSION_ID="s1")

    publish("contract", "User.id", "uuid", breaking=True)
    refused = republish("int, not null")
    assert (refused.returncode, "wrote contract `User.id`: uuid" in refused.stderr) == (1, True)
    assert bob.entries()["User.id"].text == "uuid"
    assert republish("uuid, not null").returncode == republish("uuid, required").returncode == 0
    publish("contract", "User.id", "ulid")
    working.step()
    assert republish("ulid, not null").returncode == 0


def test_a_stale_first_edit_without_a_task_gets_both_reasons_and_its_retry_passes(agent, publish):
    publish("contract", "User.id", "uuid", breaking=True)
    reason = agent.try_edit("show.py", STALE)
    assert "uuid (was: int)" in reason and "no task is in progress" in reason
    assert agent.try_edit("show.py", STALE) == ""
