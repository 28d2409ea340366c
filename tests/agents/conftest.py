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
