import pytest

from tests.team import sync


@pytest.fixture
def breaking(alice, bob):
    """A model step during which Alice's breaking change to `User.id` arrives."""

    def step(text, reply):
        def think(_):
            alice.add("contract", "User.id", text, breaking=True)
            sync(alice, bob)
            return reply

        return think

    return step


@pytest.fixture
def plan(alice, bob):
    alice.add("goal", "launch", "A recipe site")
    alice.add("contract", "User.id", "int")
    alice.add("task", "signup", "Signup form")
    sync(alice, bob)
