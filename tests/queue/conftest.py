import pytest

from tests import scenes
from tests.code import Host, pull
from tests.conflicts.shop import CRUD

team, parsers_in_process = scenes.team, scenes.parsers_in_process


@pytest.fixture
def host(team, alice, bob):
    """Alice holds `invites` and Bob `signup`, each on a branch of that name with nothing on it yet."""

    def start_two_tasks():
        Host(team).commit({"api/crud.py": CRUD})
        alice.add("task", "invites", "Invite people")
        alice.add("task", "signup", "Let people sign up")
        for member, task in ((alice, "invites"), (bob, "signup")):
            pull(member)
            member.run("config", "set", "detection", "false")  # These tests are not about interfaces.
            member.sync()
            member.git("switch", "--quiet", "--create", f"feat/{task}")
            member.run("claim", task)
            member.sync()

    team.play(start_two_tasks)
    return Host(team)
