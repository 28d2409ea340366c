import pytest

from tests.code import USES_IT, Host, branch, pull
from tests.detection.project import PROJECT


@pytest.fixture
def host(team, alice, bob):
    """A project with a goal, and no contract."""
    host = Host(team)
    host.commit(PROJECT)
    alice.add("goal", "shop", "Build the shop")
    for member in (alice, bob):
        pull(member)
        member.take_part().run("config", "set", "claim_stop", "false")
        member.sync()
    return host


@pytest.fixture
def agent(host, bob):
    """Bob's, on a branch whose last commit uses `full_name`."""
    branch(bob, "feat/greet", {"greet.py": USES_IT})
    bob.sync()
    agent = bob.agent()
    agent.start()
    return agent
