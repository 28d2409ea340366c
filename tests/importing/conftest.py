import pytest

from tests.plan.memory import Writer


@pytest.fixture
def ada(tmp_path):
    """With a plan in memory and a plain folder, where `alice` has a real clone."""
    writer = Writer("ada")
    writer.path = tmp_path
    return writer


@pytest.fixture
def ben():
    return Writer("ben")
