import pytest

from tests.code import start_project


@pytest.fixture
def host(team, alice, bob):
    """A project with a contract `User`, which Alice and Bob both have."""
    return start_project(team, alice, bob)
