"""An edit on the branch of one's own finished, unmerged task needs no new claim."""

import subprocess

import pytest

from tests.code import INVITE, branch, commit, write
from tests.team import sync

pytestmark = pytest.mark.slow
NO_TASK, REMINDER = "no task is in progress", "Add your task"


@pytest.fixture(autouse=True)
def finished(team, host, alice, bob):
    def finish_on_a_branch():
        for member in (alice, bob):
            member.run("config", "set", "claim_stop", "true")
        alice.add("task", "model", "Invite model")
        alice.run("claim", "model")
        branch(alice, "feat/invites", {"invite.py": INVITE, "app.py": "import invite\n"})
        alice.run("done", "model")
        sync(alice, bob)

    team.play(finish_on_a_branch)


def objections(member, session="new"):
    """To a new session's edit: before it, and at the next prompt."""
    agent = member.agent(session)
    agent.start()
    agent.prompt()
    said = agent.try_edit("fix.py")
    agent.edit("fix.py")
    said += agent.prompt()
    return [words for words in (NO_TASK, REMINDER) if words in said]


def test_only_its_own_branch_is_free_and_only_until_the_merge(host, alice):
    assert objections(alice) == []
    alice.git("switch", "--quiet", "--create", "other")
    assert NO_TASK in alice.agent("new").try_edit("other.py")
    assert objections(alice, "elsewhere") == [NO_TASK, REMINDER]
    alice.git("switch", "--quiet", "feat/invites")
    host.merge("feat/invites")
    alice.sync()
    assert objections(alice, "merged") == [NO_TASK, REMINDER]


def test_it_is_the_persons_in_any_clone_and_nobody_elses(team, bob):
    laptop = team.join("Alice", folder="laptop").take_part()
    for member in (laptop, bob):
        member.git("fetch", "--quiet")
        member.git("switch", "--quiet", "feat/invites")
        member.sync()
    assert objections(laptop) == []
    assert objections(bob) == [NO_TASK, REMINDER]


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_resolving_a_conflict_is_part_of_it(host, alice, command):
    host.commit({"app.py": "import billing\n"})
    alice.git("fetch", "--quiet")
    assert subprocess.run(["git", command, "origin/main"], cwd=alice.path, capture_output=True).returncode == 1
    alice.sync()
    assert objections(alice) == []


def test_a_detached_worktree_carries_a_task_too(team, alice):
    for name in ("one", "two"):
        alice.git("worktree", "add", "--quiet", "--detach", team.folder / name, "main")
    one, two = (team.adopt(team.folder / name) for name in ("one", "two"))
    one.add("task", "mail", "Send mail")
    one.run("claim", "mail")
    commit(one, {"mail.py": "def send():\n    return 'sent'\n"})
    one.run("done", "mail")
    assert objections(one, "one") == []
    assert objections(two, "two") == [NO_TASK, REMINDER]


def test_the_reminder_goes_by_where_the_edit_was_made(alice):
    agent = alice.agent()
    agent.start()
    agent.edit("fix.py")
    commit(alice)
    alice.git("switch", "--quiet", "main")
    assert REMINDER not in agent.prompt()
    agent.edit("other.py")
    alice.git("switch", "--quiet", "feat/invites")
    assert REMINDER in agent.prompt()


def test_an_edit_by_a_command_is_part_of_it_too(alice):
    agent = alice.agent()
    agent.start()
    alice.sync()
    agent.step()
    write(alice, {"models.py": "# Reviewed\n" + (alice.path / "models.py").read_text(encoding="utf-8")})
    alice.sync()
    agent.step()
    assert REMINDER not in agent.prompt()
