"""What an agent is told of landing, and when it is stopped."""

import json
from unittest import mock

import pytest

from hivemind_helper.briefing import upkeep
from hivemind_helper.plan.text import FRAMING
from tests.code import ADAPTED, MODELS, RENAMED, USES_IT, branch, commit, pull, rename_full_name, write
from tests.team import sync

CHANGE = "updated contract `User`: id, display_name, email (was: id, full_name, email)"
SHARED = "[hivemind] The shared plan changed."
MOVED = "[hivemind] Changes in the code affect your work."


def test_each_state_is_told_once_with_what_to_do_and_only_to_whom_it_affects(agent, host, team, alice, bob):
    carol = team.join("Carol")
    carol.sync()
    bystander = carol.agent()
    bystander.start()
    bystander.edit("style.css", "p { margin: 0 }\n")
    rename_full_name(alice)
    sync(alice, bob, carol)
    assert agent.step().splitlines() == [
        SHARED,
        f"⚠️ BREAKING {alice.name} {CHANGE} [unmerged: on branch feat/names]",
        "   🎯 you use it: greet.py:2",
        "   This checkout still has the old shape. Wait for the merge, build on feat/names, or handle both shapes.",
        FRAMING,
    ]
    assert bystander.step().splitlines()[1:-1] == [f"⚠️ BREAKING {alice.name} {CHANGE} [unmerged: on branch feat/names]"]
    assert agent.step() == agent.stop() == ""

    host.merge("feat/names")
    sync(bob, carol)
    assert agent.step().splitlines() == [
        MOVED,
        f"⚠️ BREAKING {alice.name} {CHANGE} [merged; not in your checkout yet]",
        "   🎯 you use it: greet.py:2",
        "   Pull the default branch, then adapt these lines.",
        FRAMING,
    ]
    assert agent.step() == agent.step() == bystander.step() == ""

    for member in (bob, carol):
        pull(member)  # No sync follows: the hook sees this for itself.
    assert agent.step().splitlines() == [
        MOVED,
        f"⚠️ BREAKING {alice.name} {CHANGE} [merged; in your checkout]",
        "   🎯 you use it: greet.py:2",
        "   Adapt these lines now.",
        FRAMING,
    ]
    assert agent.step() == bystander.step() == ""

    agent.edit("greet.py", ADAPTED)
    host.revert()
    sync(bob, carol)
    reverted = host.git("rev-parse", "--short=8", "HEAD")
    assert agent.step().splitlines() == [
        MOVED,
        f"↩ Withdrawn: the change by {alice.name} to contract `User`: the old shape stands: id, full_name, email "
        f"(withdrawn text: id, display_name, email; reverted: commit {reverted} took its code back) "
        "[reverted; still in your checkout]",
        "   🎯 check: greet.py:2",
        "   This checkout still has the change: pull, then put back to the old shape any of these lines that you had "
        "adapted.",
        FRAMING,
    ]
    assert agent.step() == bystander.step() == ""


@pytest.mark.slow
def test_a_spike_stops_no_edit_and_is_taken_back(agent, host, alice, bob):
    rename_full_name(alice, "spike")
    sync(alice, bob)
    assert agent.try_edit("other.py", USES_IT) == agent.stop() == ""
    assert "still has the old shape" in agent.step()
    host.delete("spike")
    bob.sync()
    told = agent.step()
    assert "the old shape stands: id, full_name, email" in told and "[abandoned]" in told and "BREAKING" not in told
    assert agent.step() == "" and "Withdrawn" not in bob.agent("later").start()


@pytest.mark.slow
def test_a_change_that_came_and_went_unseen_is_not_told(agent, host, alice, bob):
    rename_full_name(alice, "spike")
    sync(alice, bob)
    host.delete("spike")
    bob.sync()
    assert agent.step() == ""


@pytest.mark.slow
def test_building_on_the_branch_brings_the_break_in(agent, alice, bob):
    rename_full_name(alice)
    sync(alice, bob)
    agent.step()
    bob.git("pull", "--quiet", "--rebase", "origin", "feat/names")
    assert "[unmerged: on branch feat/names; in your checkout]\n   🎯 you use it: greet.py:2\n" in agent.step()


@pytest.mark.slow
def test_an_undo_reads_as_withdrawn(agent, alice, bob):
    alice.add("contract", "Order.total", "dollars")
    alice.add("contract", "Order.total", "cents", breaking=True)
    sync(alice, bob)
    assert "BREAKING" in agent.step()
    assert "withdrawn" in alice.run("undo", "Order.total").stdout
    sync(alice, bob)
    told = agent.step()
    assert f"the old shape stands: dollars (withdrawn text: cents; undone by {alice.name})" in told
    assert "BREAKING" not in told + bob.agent("later").start() + bob.run("plan").stdout
    alice.run("undo", "Order.total")
    sync(alice, bob)
    assert "BREAKING" in agent.step()


def test_a_new_session_is_told_of_its_branchs_uses_and_not_of_the_definition(host, alice, bob):
    branch(bob, "feat/greet", {"greet.py": USES_IT, "models.py": MODELS + "    note: str\n"})
    write(bob, {"by_shell.py": USES_IT})
    alice.add("contract", "User.full_name", "at most 50 characters", breaking=True)
    sync(alice, bob)
    told = bob.agent().start("fork")
    assert "you use it: by_shell.py:2, greet.py:2\n" in told and told.count("BREAKING") == 1


@pytest.mark.slow
def test_files_that_the_agent_wrote_come_first(agent, alice, bob):
    write(bob, {"a.py": USES_IT})
    agent.edit("z.py", USES_IT)
    rename_full_name(alice)
    sync(alice, bob)
    assert "you use it: z.py:2, a.py:2, greet.py:2\n" in agent.step()


@pytest.mark.slow
def test_a_session_start_looks_at_the_branch_by_itself(pulled, bob):
    bob.git("switch", "--quiet", "main")
    pull(bob)
    branch(bob, "feat/other", {"other.py": USES_IT})
    assert "you use it: other.py:2\n" in bob.agent("later").start()


@pytest.mark.slow
def test_uses_that_a_slow_look_missed_at_the_start_are_told_at_the_next_step(pulled, bob):
    bob.git("switch", "--quiet", "main")
    pull(bob)
    branch(bob, "feat/other", {"other.py": USES_IT})
    later = bob.agent("later")
    with mock.patch.object(upkeep, "wait_for_looks"):
        assert "other.py" not in later.start()
    bob.sync()
    assert "you use it: other.py:2\n" in later.step()


def test_an_edit_that_adds_a_removed_name_is_stopped_once_however_long_ago_it_was_told(pulled, agent, bob):
    for _ in range(3):
        assert agent.try_edit("new.py", ADAPTED) == ""
    assert agent.try_edit("greet.py", f"import os\n{USES_IT}") == ""
    assert agent.try_edit("new.py", "# user.full_name is gone\n") == ""
    reason = agent.try_edit("new.py", USES_IT)
    assert "This edit was not made" in reason and "display_name" in reason and "repeat it" in reason
    assert agent.try_edit("new.py", USES_IT) == ""
    assert "This edit was not made" in agent.try_edit("another.py", USES_IT, agent_id="sub")
    bob.run("config", "set", "stale_edit_stop", "false")
    assert agent.try_edit("third.py", USES_IT) == ""


def test_a_turn_with_unadapted_uses_is_held_up_once_even_if_they_are_committed(pulled, agent, bob):
    agent.edit("new.py", USES_IT)
    commit(bob)
    assert "you use it: new.py:2, greet.py:2\n" in agent.stop()
    agent.prompt()
    assert agent.stop() == ""


@pytest.mark.slow
def test_finishing_a_task_names_them_in_its_place(pulled, agent, bob):
    bob.add("task", "greet", "Greeting")
    agent.edit("new.py", USES_IT)
    said = bob.run("done", "greet", CLAUDE_CODE_SESSION_ID="s1").stdout
    assert "not adapted" in said and "new.py:2, greet.py:2" in said
    assert agent.stop() == ""


@pytest.mark.slow
def test_the_receipt_is_written_when_the_last_use_goes(pulled, agent, alice, bob):
    def receipt():
        sync(bob, alice)
        return alice.json("show", "User")["receipts"]["bob"]

    write(bob, {"second.py": USES_IT})
    agent.edit("greet.py", ADAPTED)
    assert receipt() == "seen"
    bob.git("stash", "--quiet", "--include-untracked")
    bob.git("switch", "--quiet", "main")
    assert receipt() == "seen"
    bob.git("switch", "--quiet", "feat/greet")
    bob.git("stash", "pop", "--quiet")
    write(bob, {"second.py": None})
    assert receipt() == "adapted"
    assert "This edit was not made" in agent.try_edit("late.py", USES_IT)


@pytest.mark.slow
def test_two_breaks_in_a_row_show_the_shape_last_adapted_to(agent, alice, bob):
    def told_of(text):
        alice.add("contract", "Order.id", text, breaking=True)
        sync(alice, bob)
        return agent.step()

    alice.add("contract", "Order.id", "int")
    assert "not adapted since" not in told_of("uuid")
    assert "ulid (was: uuid) [on branch main]\n   - you have not adapted since it was: int\n" in told_of("ulid")
    bob.run("ack", "Order.id")
    assert "not adapted since" not in told_of("text")
    assert "you have not adapted since it was: ulid" in told_of("bytes")


@pytest.mark.slow
def test_an_agents_receipt_is_for_the_change_that_it_was_told_of(agent, alice, bob):
    alice.add("contract", "Order.id", "uuid", breaking=True)
    sync(alice, bob)
    agent.step()
    alice.add("contract", "Order.id", "ulid", breaking=True)
    sync(alice, bob)
    assert "ulid (was: uuid)" in bob.run("ack", "Order.id", CLAUDE_CODE_SESSION_ID="s1").stdout
    assert bob.entries()["Order.id"].acks == {}


@pytest.mark.slow
@pytest.mark.parametrize("edit", ["tool", "shell"])
def test_the_reminder_to_publish_follows_a_contracts_own_lines_whatever_the_turn_recorded(agent, bob, edit):
    def turn(text, *command):
        agent.edit("models.py", text) if edit == "tool" else (write(bob, {"models.py": text}), agent.step())
        bob.run(*(command or ("note", "Working")), CLAUDE_CODE_SESSION_ID="s1")
        bob.sync()
        return agent.prompt()

    bob.run("config", "set", "detection", "false")  # It would say what has changed instead.
    agent.prompt()
    other_class = MODELS.replace("total: int", "total: float")
    assert turn(other_class) == ""
    reminder = turn(other_class.replace("email: str", "email: Email"))
    assert reminder == "[hivemind] You edited the code of contract `User`: if its shape changed, call contract_publish."
    assert turn(MODELS.replace("email: str", "email: Email")) == ""
    assert turn(RENAMED, "add", "contract", "User", "id, display_name, email") == ""


def test_without_a_look_at_the_last_edit_the_reminder_goes_by_the_file(agent, bob):
    agent.prompt()
    agent.edit("models.py", RENAMED)
    bob.run("note", "Working", CLAUDE_CODE_SESSION_ID="s1")
    assert "contract `User`" in agent.prompt()


@pytest.mark.slow
def test_check_lists_the_uses_until_they_are_adapted(agent, host, alice, bob):
    added = {"key": "greet", "how": "added", "breaking": False, "old": None, "new": "greet(user)", "path": "greet.py"}
    nothing = {name: [] for name in ("unadapted", "conflicts", "next", "unchecked")}
    assert bob.json("check") == {"format": 1, "changes": [added], **nothing}
    rename_full_name(alice)
    alice.add("contract", "Order.total", "cents", breaking=True)
    commit(bob, {"bill.py": "print(order.total)\n"})
    sync(alice, bob)

    def unadapted():
        found = bob.run("check", "--json", code=None)
        uses = [(use["key"], use["path"], use["line"]) for use in json.loads(found.stdout)["unadapted"]]
        assert found.returncode == bool(uses)
        return sorted(uses)

    assert unadapted() == [("Order.total", "bill.py", 1), ("User", "greet.py", 2)]
    text = bob.run("check", code=1).stdout
    assert text.startswith("feat/greet changes 2 files against main.\n") and "   greet.py:2\n" in text
    assert alice.run("check").stdout.endswith("Nothing is left to adapt.\n")
    for key in ("User", "Order.total"):
        bob.run("ack", key)
    assert unadapted() == [("User", "greet.py", 2)]
    write(bob, {"greet.py": ADAPTED})
    assert unadapted() == []


def test_check_with_a_base_needs_no_plan_and_no_remote(bob):
    bob.git("remote", "remove", "origin")
    assert "This checkout changes nothing against main." in bob.run("check", "--base", "main").stdout
    branch(bob, "feat/x", {"x.py": "x = 1\n"}, push=False)
    assert "changes 1 file against main" in bob.run("check", "--base", "main").stdout
    assert "no commit `nope`" in bob.run("check", "--base", "nope", code=1).stderr
    assert "no commit" in bob.run("check", "--base=--output=x", code=1).stderr
    assert not bob.home.exists()


@pytest.mark.slow
def test_pulling_a_revert_breaks_what_was_adapted(pulled, agent, host, bob):
    agent.edit("greet.py", ADAPTED)
    commit(bob)
    host.revert()
    bob.sync()
    assert "pull, then put back" in agent.step()
    pull(bob)
    assert "[reverted]\n   🎯 check: greet.py:2\n   Put back" in agent.step()
    assert "This edit was not made" in agent.try_edit("new.py", ADAPTED) and "greet.py:2" in agent.stop()
    assert "greet.py:2" in bob.run("check", code=1).stdout
    bob.run("ack", "User", "--unaffected")
    bob.run("check")


@pytest.mark.slow
def test_undoing_a_merged_change_says_that_its_code_is_still_there(pulled, agent, alice, bob):
    sync(bob, alice)
    assert "Its code is still merged" in alice.run("undo", "User").stdout
    sync(alice, bob)
    assert "though its code is still merged" in agent.step()


@pytest.mark.slow
def test_a_subagent_hears_more_only_of_what_it_was_told_that_it_uses(agent, host, alice, bob):
    agent.edit("sub.py", USES_IT, agent_id="writer")
    rename_full_name(alice)
    sync(alice, bob)
    assert "still has the old shape" in agent.step(agent_id="writer")
    agent.step(agent_id="reader")
    host.merge("feat/names")
    bob.sync()
    assert "sub.py:2" in agent.step(agent_id="writer") and agent.step(agent_id="reader") == ""


def test_no_reminder_for_code_that_catches_up_with_what_was_published(host, alice):
    agent = alice.agent()
    agent.start()
    alice.run("add", "contract", "User", "id, display_name, email", "--breaking", CLAUDE_CODE_SESSION_ID="s1")
    agent.prompt()
    agent.edit("models.py", RENAMED)
    alice.run("note", "Working", CLAUDE_CODE_SESSION_ID="s1")
    alice.sync()
    later = alice.agent("later")
    later.start()
    assert agent.prompt() == later.prompt() == ""


def test_the_reminder_names_the_right_contract_after_a_push_to_main(host, bob):
    bob.add("contract", "Order", "id, total")
    agent = bob.agent()
    agent.start(), agent.prompt()
    agent.edit("models.py", MODELS.replace("total", "amount"))
    bob.run("note", "Working", CLAUDE_CODE_SESSION_ID="s1")
    commit(bob, push=True)
    bob.sync()
    assert "contract `Order`: if" in agent.prompt()


def test_a_turn_whose_last_command_wrote_and_committed_the_old_name_is_held_up(pulled, agent, bob):
    commit(bob, {"by_shell.py": USES_IT})
    agent.step()
    assert "by_shell.py:2" in agent.stop()
