"""No work done twice, and no line where there is nothing to say."""

import pytest

from hivemind_helper.plan import tasks
from hivemind_helper.plan.editing import Addition
from tests.exchange import exchange

PLAN = {"schema": "User table", "signup": "Signup endpoint", "login": "Login endpoint", "docs": "Write the docs"}


@pytest.fixture
def planned(alice):
    alice.hive().add_all([Addition("task", key, text, paths=["src/app.py"]) for key, text in PLAN.items()])
    alice.add("task", "invites", "Invite teammates by email", paths=["src/invites.py"])


@pytest.fixture
def holding(agent, planned, alice, bob):
    exchange(alice, bob)
    bob.hive("agent", "s1").claim("invites")
    exchange(bob, alice)
    agent.step()


@pytest.mark.slow
@pytest.mark.parametrize(
    "twin", [["Send email invitations to teammates"], ["Let people bring others in", "--path", "src/invites.py"]]
)
def test_adding_and_claiming_a_twin_names_the_holder_who_is_told_each_once(holding, agent, alice, bob, twin):
    named = f"- task `invites`: Invite teammates by email (held by {bob.name})"
    assert named in alice.run("add", "task", "growth", *twin).stdout
    exchange(alice, bob)
    assert f"{alice.name} added task `growth` ({twin[0]}), which resembles your task `invites`" in agent.step()
    assert named in alice.run("claim", "growth").stdout
    exchange(alice, bob)
    assert f"{alice.name} holds task `growth`" in agent.step()
    assert agent.step() == agent.stop() == ""


def test_twins_that_were_added_apart_meet_at_the_claim(holding, agent, alice, bob):
    alice.add("task", "csv", "Export orders as CSV")
    bob.add("task", "download", "Add a CSV export of orders")
    bob.hive("agent", "s1").claim("download")
    exchange(alice, bob)
    assert "task `download`" in alice.run("claim", "csv").stdout
    exchange(alice, bob)
    assert "which resembles your task `download`" in agent.step()


@pytest.mark.parametrize(
    "distinct",
    [
        ["logout", "Logout endpoint"],
        ["signup-form", "Signup form"],
        ["metrics", "Count requests", "--path", "src/app.py"],
        ["invite-tests", "Test inviting teammates by email", "--after", "invites", "--path", "src/invites.py"],
    ],
)
def test_a_distinct_task_draws_no_line(planned, alice, distinct):
    alice.write(tasks.claim, "invites")
    assert "resembles" not in alice.run("add", "task", *distinct).stdout + alice.run("claim", distinct[0]).stdout


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("POST /api/users", "{email, name} -> {id, email, name}", []),
        ("GET /api/users/{id}/orders", "{id, total}[]", []),
        ("Invoice", "id, total, user_id", []),
        ("GET /api/v2/users/:userId", "{id, email}", ["GET /api/users/{id}"]),
        ("login-endpoint", "Takes an email and a password", ["POST /api/login"]),
        ("auth", "POST /api/login gives a cookie", ["POST /api/login"]),
        ("users-table", "id, email", ["User"]),
        ("Order.total", "cents", ["Order"]),
    ],
)
def test_a_contract_is_related_to_one_for_the_same_thing_only(alice, key, text, expected):
    known = ["GET /api/users", "GET /api/users/{id}", "POST /api/login", "User", "Order"]
    alice.hive().add_all([Addition("contract", name, "{id, email, name}") for name in known])
    assert [entry.key for entry in alice.add("contract", key, text).related] == expected
