import pytest

from tests import scenes
from tests.code import Host, pull
from tests.reach.people import PROJECT, Guest

team, parsers_in_process = scenes.team, scenes.parsers_in_process


@pytest.fixture
def host(team, alice, bob):
    """A project with two tasks and a contract."""

    def start_the_shop():
        Host(team).commit(PROJECT)
        for member in (alice, bob):
            pull(member)
        alice.add("task", "invites", "Invite people")
        alice.add("task", "refunds", "Pay money back")
        alice.add("contract", "User", "id, full_name, email", paths=["models.py"])
        for member in (alice, bob):
            member.take_part().run("config", "set", "claim_stop", "false")
            member.sync()

    team.play(start_the_shop)
    return Host(team)


@pytest.fixture
def carol(team, host):
    return Guest(team, "Carol Diaz")


@pytest.fixture
def agent(host, bob):
    bob.agent().start()
    return bob.agent()
