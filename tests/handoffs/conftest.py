import pytest

from tests.code import start_project
from tests.exchange import exchange
from tests.handoffs.processes import waiting_in
from tests.rigs.loopback import wait_for


@pytest.fixture
def host(team, alice, bob):
    return start_project(team, alice, bob)


@pytest.fixture
def planning(alice, bob):
    """Both take part in a plan, and there is no code."""
    alice.add("decision", "style", "Tabs")
    bob.take_part().run("config", "set", "claim_stop", "false")
    exchange(alice, bob)


@pytest.fixture
def agent(planning, bob):
    """Bob's, briefed and in a turn."""
    agent = bob.agent()
    agent.start()
    agent.prompt()
    yield agent
    agent.reply("SessionEnd")
    wait_for(lambda: not waiting_in(bob), "its watcher to leave")
