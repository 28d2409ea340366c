import pytest

from tests import scenes
from tests.exchange import exchange
from tests.team import sync

team, parsers_in_process = scenes.team, scenes.parsers_in_process


@pytest.fixture
def agent(team, alice, bob):
    """Bob's agent, briefed on a small plan."""

    def plan_the_shop():
        alice.add("goal", "shop", "Ship the shop")
        alice.add("contract", "User.id", "int")
        alice.add("task", "signup", "Signup form", paths=["src/signup/"])
        sync(alice, bob)

    team.play(plan_the_shop)
    agent = bob.agent()
    assert "Ship the shop" in agent.start()
    return agent


@pytest.fixture
def publish(alice, bob):
    """Alice adds an entry, and it reaches Bob's clone."""

    def publish(*arguments, **options):
        alice.add(*arguments, **options)
        exchange(alice, bob)

    return publish
