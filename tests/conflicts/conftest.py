import pytest

from tests.code import Host, branch, pull
from tests.conflicts.shop import CRUD, HERS
from tests.team import sync


@pytest.fixture
def host(team, alice, bob):
    host = Host(team)
    host.commit({"api/crud.py": CRUD})
    alice.add("task", "invites", "Invite people")
    for member in (alice, bob):
        pull(member)
        member.take_part().run("config", "set", "claim_stop", "false")
        member.run("config", "set", "detection", "false")  # Its parsers take most of a test's time.
        member.sync()
    return host


@pytest.fixture
def agent(host, bob):
    agent = bob.agent()
    agent.start()
    return agent


@pytest.fixture
def invites(agent, alice, bob):
    """Alice has pushed a change to `create_user`, and has no agent."""
    alice.run("claim", "invites")
    branch(alice, "feat/invites", {"api/crud.py": HERS})
    sync(alice, bob)
    agent.step()
