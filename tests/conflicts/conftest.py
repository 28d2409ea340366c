import pytest

from tests import scenes
from tests.code import Host, branch, pull
from tests.conflicts.shop import CRUD, HERS
from tests.team import sync

team, parsers_in_process = scenes.team, scenes.parsers_in_process


@pytest.fixture
def host(team, alice, bob):
    def start_the_shop():
        Host(team).commit({"api/crud.py": CRUD})
        alice.add("task", "invites", "Invite people")
        for member in (alice, bob):
            pull(member)
            member.take_part().run("config", "set", "claim_stop", "false")
            member.run("config", "set", "detection", "false")  # These tests are not about interfaces.
            member.sync()

    team.play(start_the_shop)
    return Host(team)


@pytest.fixture
def agent(team, host, bob):
    team.play(bob.agent().start)
    return bob.agent()


@pytest.fixture
def invites(team, agent, alice, bob):
    """Alice has pushed a change to `create_user`, and has no agent."""

    def push_invites():
        alice.run("claim", "invites")
        branch(alice, "feat/invites", {"api/crud.py": HERS})
        sync(alice, bob)
        agent.step()

    team.play(push_invites)
