import pytest

from tests.code import start_project
from tests.handoffs.processes import waiting_in
from tests.rigs.loopback import wait_for


@pytest.fixture
def host(team, alice, bob):
    return start_project(team, alice, bob)


@pytest.fixture
def agent(host, bob):
    """Bob's, briefed and in a turn."""
    agent = bob.agent()
    agent.start()
    agent.prompt()
    yield agent
    agent.reply("SessionEnd")
    wait_for(lambda: not waiting_in(bob), "its watcher to leave")
