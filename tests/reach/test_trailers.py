"""A commit's trailer takes a task, and its merge finishes it."""

import pytest

from tests.code import INVITE, commit
from tests.reach.people import Guest, entry, fork
from tests.team import git, sync

pytestmark = pytest.mark.slow

MESSAGE = "Add invites\n\nHivemind-Task: invites"


@pytest.fixture
def taken(carol):
    carol.push("cloud/invites", {"invite.py": INVITE}, MESSAGE)


def test_it_shows_as_taken_and_a_claim_passes_it_over(agent, taken, alice, bob):
    task = entry(bob, "invites")
    assert (task.status, task.owner, task.branch) == ("doing", "carol-diaz", "cloud/invites")
    assert "carol-diaz started task `invites`" in agent.prompt()
    assert "held by carol-diaz (on branch cloud/invites)" in bob.run("claim", "invites", code=1).stderr
    assert "refunds" in bob.run("claim").stdout
    sync(alice, bob)
    assert alice.run("show", "invites").stdout.count("saw a commit take") == 1


def test_a_claim_in_a_fresh_clone_looks_for_it_first(team, taken, live):
    assert "`refunds`" in team.join("Eve").run("claim").stdout


@pytest.mark.parametrize("way", ["merge", "squash", "rebase"])
def test_its_merge_finishes_it_also_for_a_clone_that_never_saw_the_branch(team, taken, host, carol, bob, way):
    bob.sync()
    commit(carol, {"invite.py": INVITE + "    role: str\n"}, push=True)
    bob.sync()
    host.merge("cloud/invites", way)  # The squash has another message.
    task = entry(team.join("Eve"), "invites")
    assert (task.status, task.owner, task.landing) == ("done", "carol-diaz", "merged")


def test_a_merge_that_nobody_saw_coming_finishes_it_once(taken, host, bob):
    host.merge("cloud/invites", "rebase")
    assert (entry(bob, "invites").status, entry(bob, "invites").landing) == ("done", "merged")
    bob.run("release", "invites")
    assert entry(bob, "invites").status == "open"


def test_a_squash_finishes_it_though_the_branch_stays(taken, host, bob):
    bob.sync()
    host.merge("cloud/invites", delete=False)
    assert entry(bob, "invites").status == "done"


@pytest.mark.parametrize(("end", "why"), [("deleted", "is gone"), ("reworded", "no longer has its work")])
def test_it_is_given_back_when_the_branch_lets_go(taken, host, carol, bob, end, why):
    bob.sync()
    host.delete("cloud/invites") if end == "deleted" else carol.push("cloud/invites", {"other.py": "x = 1\n"})
    task = entry(bob, "invites")
    assert (task.status, task.progress) == ("open", f"branch cloud/invites {why}")


def test_a_claim_and_a_take_over_stand_against_it(carol, alice, bob):
    alice.run("claim", "refunds")
    sync(alice, bob)
    carol.push("both", {"invite.py": INVITE}, f"{MESSAGE}\nhivemind-task: `Refunds`\nHivemind-Task: no such $(task)")
    assert entry(bob, "refunds").owner == alice.name
    bob.run("claim", "invites", "--take-over")
    bob.run("release", "invites")
    assert entry(bob, "invites").status == "open"


def test_a_clone_without_the_fork_leaves_its_task_alone(team, host, alice, bob):
    bob.git("remote", "add", "dan", url := fork(team))
    Guest(team, "Dan", url).push("embargoed", {"invite.py": INVITE}, MESSAGE)
    bob.sync()
    assert "embargoed" not in git(team.origin, "log", "--all", "--patch")
    assert (entry(alice, "invites").owner, entry(alice, "invites").status) == ("dan", "doing")
    git(url, "branch", "--quiet", "-D", "embargoed")
    assert entry(bob, "invites").status == "open"


def test_it_follows_its_commit_to_a_renamed_branch(team, taken, bob):
    bob.sync()
    git(team.origin, "branch", "--move", "cloud/invites", "feat/invites")
    task = entry(bob, "invites")
    assert (task.status, task.branch) == ("doing", "feat/invites")


def test_a_member_who_may_push_only_branches_is_told_to_use_it(team, host, agent, alice, bob):
    hook = team.origin / "hooks/update"
    hook.write_text('#!/bin/sh\ncase "$1" in refs/heads/*) ;; *) echo "403 denied"; exit 1;; esac\n', encoding="utf-8")
    hook.chmod(0o755)
    assert "the line `Hivemind-Task: invites`" in bob.run("claim", "invites").stdout
    assert "`Hivemind-Task: KEY`" in bob.agent("later").start()
    bob.git("switch", "--quiet", "--create", "invites")
    bob.git("commit", "--quiet", "--allow-empty", "--message", MESSAGE)
    bob.git("push", "--quiet", "origin", "HEAD")
    hook.unlink()
    assert (entry(alice, "invites").owner, entry(alice, "invites").status) == ("bob", "doing")
    assert entry(bob, "invites").owner == bob.name


def state(member, key="invites"):
    task = entry(member, key)
    return task.status, task.owner


def test_a_shallow_clone_gives_no_task_back(team, host, carol, bob):
    carol.push("cloud/invites", {"invite.py": INVITE}, MESSAGE)
    host.commit({"later.txt": "x\n"})
    assert state(bob)[0] == "doing"
    eve = team.join("Eve", "--depth=1", url=f"file://{team.origin}")
    eve.run("sync")
    said = eve.run("claim").stdout
    assert "refunds" in said


def test_a_shallow_clone_sees_a_task_taken(team, host, carol, live):
    carol.push("cloud/invites", {"invite.py": INVITE}, MESSAGE)
    host.commit({"later.txt": "x\n"})
    eve = team.join("Eve", "--depth=1", url=f"file://{team.origin}")
    assert "refunds" in eve.run("claim").stdout


def test_a_hotfix_that_is_merged_is_not_handed_out_again(host, carol, bob):
    into = "release/1.2"
    carol.git("push", "--quiet", "origin", f"origin/main:refs/heads/{into}")
    carol.push("hotfix", {"invite.py": INVITE}, MESSAGE)
    assert state(bob)[0] == "doing"
    carol.git("checkout", "--quiet", "-B", "target", f"origin/{into}")
    carol.git("merge", "--quiet", "--no-ff", "--no-edit", "hotfix")
    carol.git("push", "--quiet", "origin", f"target:{into}", ":hotfix")
    assert state(bob)[0] == "done"


def test_a_gitflow_hotfix_is_not_handed_out_again(host, carol, bob):
    carol.push("develop", {"a.txt": "a\n"})
    host.merge("develop", "merge", delete=False)
    carol.push("develop", {"b.txt": "b\n"}, start="origin/develop")
    carol.push("hotfix", {"invite.py": INVITE}, MESSAGE)
    assert state(bob)[0] == "doing"
    host.merge("hotfix", "merge")
    assert state(bob)[0] == "done"


def test_a_stacked_branch_that_is_squashed_into_its_parent_keeps_its_task(host, carol, bob):
    carol.push("parent", {"a.py": "a = 1\n"})
    carol.push("child", {"invite.py": INVITE}, MESSAGE, start="origin/parent")
    assert state(bob)[0] == "doing"
    carol.push("parent", {"invite.py": INVITE}, "Add invites (#2)", start="origin/parent")
    host.delete("child")
    bob.sync()
    host.merge("parent")
    assert state(bob)[0] == "done"


def test_a_squash_that_nobody_saw_coming_finishes_it_while_the_branch_stays(host, carol, bob):
    carol.push("cloud/invites", {"invite.py": INVITE}, MESSAGE)
    host.merge("cloud/invites", delete=False)
    assert state(bob)[0] == "done"


def test_a_reviewers_fix_does_not_make_it_the_reviewers_task(team, host, carol, bob):
    carol.push("cloud/invites", {"invite.py": INVITE}, MESSAGE)
    carol.push("cloud/invites", {"a.txt": "a\n"}, start="origin/cloud/invites", author="Dan")
    assert state(bob)[1] == "carol-diaz"


def test_a_branch_that_another_has_built_on_and_then_advanced(team, host, carol, bob):
    carol.push("cloud/invites", {"invite.py": INVITE}, MESSAGE)
    bob.sync()
    carol.git("push", "--quiet", "origin", "HEAD:refs/heads/backup")
    carol.push("cloud/invites", {"a.txt": "a\n"}, start="origin/cloud/invites", author="Dan")
    task = entry(bob, "invites")
    assert (task.status, task.branch) == ("doing", "cloud/invites")


def test_a_task_on_a_branch_that_starts_from_a_release_branch(team, host, carol, bob):
    carol.push("release/1.2", {"v.txt": "1.2\n"})
    carol.push("fix", {"invite.py": INVITE}, MESSAGE, start="origin/release/1.2")
    assert state(bob)[0] == "doing"


def test_what_a_shallow_clone_saw_taken_is_finished_by_its_squash(team, taken, host, bob):
    host.commit({"later.txt": "x\n"})
    team.join("Eve", "--depth=1", url=f"file://{team.origin}").run("sync")
    assert state(bob) == ("doing", "carol-diaz")
    host.merge("cloud/invites")
    assert state(bob)[0] == "done"
