import pytest

from tests.worktrees import desk


def _with_a_plan(main):
    main.run("config", "set", "claim_stop", "false")
    main.run("add", "task", "invites", "Add invitations")
    main.run("add", "task", "emails", "Send the emails", "--after", "invites")
    main.sync()
    return main


@pytest.fixture(params=[desk.with_no_remote, desk.with_a_remote])
def main(request, team):
    """The main worktree, with two tasks in its plan."""
    return _with_a_plan(request.param(team))


@pytest.fixture
def alone(team):
    return _with_a_plan(desk.with_no_remote(team))


@pytest.fixture
def hosted(team):
    return _with_a_plan(desk.with_a_remote(team))
