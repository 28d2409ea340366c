import pytest


@pytest.fixture
def agent(alice, bob):
    """Bob's agent, briefed on a small plan."""
    alice.add("goal", "shop", "Ship the shop")
    alice.add("contract", "User.id", "int")
    alice.add("task", "signup", "Signup form", paths=["src/signup/"])
    alice.sync()
    bob.sync()
    agent = bob.agent()
    assert "Ship the shop" in agent.start()
    return agent


@pytest.fixture
def publish(alice, bob):
    """Alice adds an entry, and it reaches Bob's clone."""

    def publish(*arguments, **options):
        alice.add(*arguments, **options)
        alice.sync()
        bob.sync()

    return publish
