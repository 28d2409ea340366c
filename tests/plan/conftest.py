import pytest

from tests.plan.memory import Writer


@pytest.fixture
def ada():
    """With a plan in memory, where `alice` has a real clone."""
    return Writer("ada")


@pytest.fixture
def ben():
    return Writer("ben")
