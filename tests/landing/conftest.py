import pytest

from tests.code import USES_IT, branch, pull, rename_full_name, start_project


@pytest.fixture
def host(team, alice, bob):
    """A project with a contract `User`, which Alice and Bob both have."""
    return start_project(team, alice, bob)


@pytest.fixture
def agent(host, bob):
    """Bob's, on a branch whose last commit uses `full_name`."""
    branch(bob, "feat/greet", {"greet.py": USES_IT})
    bob.sync()
    agent = bob.agent()
    agent.start()
    return agent


@pytest.fixture
def pulled(agent, host, alice, bob):
    """The rename is in Bob's checkout, and his agent has been told."""
    rename_full_name(alice)
    alice.sync()
    host.merge("feat/names")
    bob.sync()
    pull(bob)
    assert "Adapt these lines now" in agent.step()
