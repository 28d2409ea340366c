import pytest

from tests import scenes
from tests.code import Host, greet_on_a_branch, pull, rename_full_name, start_project

team, parsers_in_process = scenes.team, scenes.parsers_in_process


@pytest.fixture
def host(team, alice, bob):
    """A project with a contract `User`, which Alice and Bob both have."""
    team.play(start_project, team, alice, bob)
    return Host(team)


@pytest.fixture
def agent(team, host, bob):
    """Bob's, on a branch whose last commit uses `full_name`."""
    team.play(greet_on_a_branch, bob)
    return bob.agent()


@pytest.fixture
def pulled(team, agent, host, alice, bob):
    """The rename is in Bob's checkout, and his agent has been told."""

    def pull_the_rename():
        rename_full_name(alice)
        alice.sync()
        host.merge("feat/names")
        bob.sync()
        pull(bob)
        assert "Adapt these lines now" in agent.step()

    team.play(pull_the_rename)
