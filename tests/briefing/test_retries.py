"""An edit that was promised to go through does, and a reason is printed once for a response."""

import pytest

from hivemind_helper.briefing.retries import SEE_ABOVE

USES_ID, USES_TOTAL = "print(user.id)\n", "print(order.total)\n"


@pytest.fixture
def respond(agent, bob):
    """Ends a model's response, in an agent that is sure to report that."""
    bob.env = {"CLAUDE_CODE_SESSION_ID": "s1"}
    agent.reply("PostToolBatch")
    return lambda: agent.reply("PostToolBatch")


@pytest.fixture
def task(agent, bob):
    bob.hive(session="s1").claim("signup")


def test_a_reason_is_printed_once_for_a_response(agent, task, respond, publish):
    publish("contract", "User.id", "uuid", breaking=True)
    assert "uuid (was: int)" in agent.try_edit("one.py", USES_ID)
    assert agent.try_edit("one.py", "import os\n") == SEE_ABOVE
    assert agent.try_edit("one.py", USES_ID) == agent.try_edit("two.py", USES_ID) == SEE_ABOVE
    assert agent.try_edit("unrelated.py") == ""
    respond()
    assert agent.try_edit("one.py", USES_ID) == agent.try_edit("two.py", USES_ID) == ""


def test_a_held_edit_with_a_reason_of_its_own_is_given_that(agent, task, respond, publish):
    publish("contract", "User.id", "uuid", breaking=True)
    publish("contract", "Order.total", "cents", breaking=True)
    agent.try_edit("one.py", USES_ID)
    reason = agent.try_edit("one.py", USES_ID + USES_TOTAL)
    assert reason.count(SEE_ABOVE) == 1 and "cents" in reason and "uuid" not in reason


def test_the_retry_passes_a_reason_that_has_arisen_meanwhile(agent, respond, publish):
    assert "no task is in progress" in agent.try_edit("one.py", USES_ID)
    respond()
    respond()  # It looks around first.
    publish("contract", "User.id", "uuid", breaking=True)
    assert agent.try_edit("one.py", USES_ID) == ""
    assert "you use it: one.py:1" in agent.edit("one.py", USES_ID)
    assert agent.try_edit("one.py", USES_ID * 2) == ""
    assert "uuid (was: int)" in agent.try_edit("two.py", USES_ID)
    respond()
    publish("contract", "User.id", "ulid", breaking=True)
    assert "ulid (was: uuid)" in agent.try_edit("one.py", USES_ID)


def test_a_response_with_no_task_is_held_whole_until_it_claims_one(agent, bob, respond):
    assert "no task is in progress" in agent.try_edit("one.py")
    assert agent.try_edit("two.py") == SEE_ABOVE
    bob.hive(session="s1").claim("signup")
    assert (agent.try_edit("three.py"), agent.try_edit("one.py")) == ("", SEE_ABOVE)


def test_a_session_is_stopped_for_a_task_in_one_response_only(agent, respond):
    assert agent.try_edit("one.py")
    respond()
    assert agent.try_edit("one.py") == agent.try_edit("two.py") == ""


@pytest.mark.parametrize("reports_steps", [False, True])
def test_where_a_responses_end_is_not_sure_to_be_reported_no_edit_is_held_twice(agent, publish, reports_steps):
    def end_the_response():
        return agent.reply("PostToolBatch") if reports_steps else agent.step()

    end_the_response()
    assert "no task is in progress" in agent.try_edit("one.py", USES_ID)
    assert agent.try_edit("other.py") == ""
    publish("contract", "User.id", "uuid", breaking=True)
    assert agent.try_edit("one.py", USES_ID) == ""
    assert "uuid (was: int)" in agent.try_edit("two.py", USES_ID)
    assert agent.try_edit("three.py", USES_ID) == SEE_ABOVE
    assert agent.try_edit("two.py", USES_ID) == agent.try_edit("three.py", USES_ID) == ""


def test_a_second_install_does_not_answer_the_same_call_with_a_pointer(agent, respond):
    assert "no task is in progress" in agent.try_edit("one.py", tool_use_id="first")
    assert agent.try_edit("one.py", tool_use_id="first") == ""
    assert agent.try_edit("one.py", tool_use_id="second") == SEE_ABOVE


def test_a_subagent_has_no_share_in_its_parents_promise(agent, task, respond, publish):
    agent.step(agent_id="sub")
    publish("contract", "User.id", "uuid", breaking=True)
    for reader in ({}, {"agent_id": "sub"}):
        assert "uuid (was: int)" in agent.try_edit("one.py", USES_ID, **reader)
        respond()
