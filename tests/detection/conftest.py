import pytest

from tests import scenes
from tests.code import Host, greet_on_a_branch, pull
from tests.detection.project import PROJECT

team, parsers_in_process = scenes.team, scenes.parsers_in_process


@pytest.fixture
def host(team, alice, bob):
    """A project with a goal, and no contract."""

    def start_the_shop():
        Host(team).commit(PROJECT)
        alice.add("goal", "shop", "Build the shop")
        for member in (alice, bob):
            pull(member)
            member.take_part().run("config", "set", "claim_stop", "false")
            member.sync()

    team.play(start_the_shop)
    return Host(team)


@pytest.fixture
def agent(team, host, bob):
    """Bob's, on a branch whose last commit uses `full_name`."""
    team.play(greet_on_a_branch, bob)
    return bob.agent()
