"""A merge into the clone's own default branch is a merge for that clone, and for no other."""

import json
import re
import subprocess

import pytest

from tests.code import ADAPTED, INVITE, MODELS, RENAMED, USES_IT, Host, commit, landing, write
from tests.team import sync
from tests.worktrees.desk import WAYS, command_in, do_task, merge, remove, worktree

pytestmark = pytest.mark.slow


def follow(member, text):
    subprocess.run(command_in(text), shell=True, cwd=member.path, check=True, capture_output=True)


@pytest.mark.parametrize("way", WAYS)
def test_a_merged_and_deleted_branch_frees_its_dependants(team, main, way):
    invites, emails = (worktree(team, main, name) for name in ("invites", "emails"))
    assert "ush" not in do_task(invites, "invites", {"invite.py": INVITE})
    merge(main, "invites", way)
    remove(main, invites)
    main.sync()
    assert landing(emails, "invites") == ("merged", False)
    assert "Ready tasks" in emails.run("plan").stdout
    follow(emails, emails.run("claim").stdout)
    assert landing(emails, "invites") == ("merged", True)
    assert main.json("status")["unmerged"] == []


@pytest.mark.parametrize("options", [(), ("--detach",)])
def test_a_siblings_commit_can_be_had_and_its_uncommitted_work_cannot(team, main, options):
    invites, emails = worktree(team, main, "invites", *options), worktree(team, main, "emails")
    invites.run("claim", "invites")
    invites.agent().edit("invite.py", INVITE)
    assert "other worktrees cannot get it. Commit it." in invites.run("done", "invites").stdout
    assert "worktree invites has not committed it" in emails.run("claim", code=1).stderr
    assert "uncommitted in worktree invites" in emails.run("wait", "invites", "--timeout=0", code=1).stdout
    commit(invites)
    main.sync()
    assert landing(emails, "invites") == ("unmerged", False)
    follow(emails, emails.run("wait", "invites", "--timeout=0").stdout)
    assert landing(emails, "invites") == ("unmerged", True)


@pytest.mark.parametrize("way", WAYS)
def test_a_task_that_is_finished_after_its_merge_is_merged(team, main, way):
    invites, other = (worktree(team, main, name) for name in ("invites", "other"))
    invites.run("claim", "invites")
    commit(invites, {"invite.py": INVITE})
    merge(main, "invites", way)
    commit(other, {"other.py": "def other():\n    return 1\n"})
    merge(main, "other")
    if way == "merge":
        invites.git("merge", "--quiet", "main")
    reply = invites.run("done", "invites").stdout
    assert "merged into main" in reply and "Now ready: `emails`" in reply and "ush" not in reply
    assert landing(other, "invites") == ("merged", False)


def test_teammates_see_it_as_unmerged_until_it_is_pushed(team, hosted):
    bob = team.join("Bob").take_part()
    bob.run("note", "Hello")
    sync(bob, hosted)
    invites = worktree(team, hosted, "invites")
    assert "teammates on other machines cannot get it" in do_task(invites, "invites", {"invite.py": INVITE})
    merge(hosted, "invites", "squash")
    remove(hosted, invites)
    commit(hosted, {"invite.py": "Invite = dict\n"})  # Later work has rewritten it.
    sync(hosted, bob)
    assert "[merged in this clone" in hosted.run("plan", "--all").stdout
    assert "[unmerged: on branch main, not pushed]" in bob.run("plan").stdout
    assert "No task is ready" in bob.run("claim", code=1).stderr
    assert [line["branch"] for line in bob.json("status")["unmerged"]] == ["main"]
    hosted.git("push", "--quiet")
    sync(hosted, bob)
    assert [landing(each, "invites")[0] for each in (hosted, bob)] == ["merged", "merged"]
    assert "in this clone" not in hosted.run("plan", "--all").stdout


def test_it_stays_merged_through_a_pull_that_rebases_it(team, hosted):
    invites = worktree(team, hosted, "invites")
    do_task(invites, "invites", {"invite.py": INVITE})
    merge(hosted, "invites", "fast-forward")
    remove(hosted, invites)
    Host(team).commit({"news.py": "NEWS = []\n"})
    for step in (("status",), ("pull", "--quiet", "--rebase"), ("push", "--quiet")):
        hosted.git(*step)
        hosted.sync()
        assert landing(hosted, "invites") == ("merged", True)


def test_a_teammates_branch_that_is_merged_here_counts_here(team, hosted):
    bob = team.join("Bob")
    bob.sync()
    bob.git("switch", "--quiet", "--create", "feat/invites")
    bob.run("claim", "invites")
    commit(bob, {"invite.py": INVITE}, push=True)
    bob.run("done", "invites")
    sync(bob, hosted)
    hosted.git("pull", "--quiet", "--no-rebase", "origin", "feat/invites")
    sync(hosted, bob)
    assert [landing(each, "invites")[0] for each in (hosted, bob)] == ["merged", "unmerged"]


def test_a_merge_that_is_reset_away_is_unmerged_again(team, main):
    do_task(worktree(team, main, "invites"), "invites", {"invite.py": INVITE})
    merge(main, "invites")
    main.sync()
    main.git("reset", "--quiet", "--hard", "HEAD^")
    main.sync()
    assert landing(main, "invites") == ("unmerged", False)


def test_a_contract_goes_with_a_local_revert_and_comes_back_with_its_code(team, main):
    main.run("add", "contract", "User", "id, full_name, email", "--path", "models.py")
    names = worktree(team, main, "names")
    commit(names, {"models.py": RENAMED})
    names.run("add", "contract", "User", "id, display_name, email", "--breaking")
    merge(main, "names", "squash")
    for state, field in (("reverted", "full_name"), ("merged", "display_name")):
        main.sync()
        main.git("revert", "--no-edit", "HEAD")
        main.sync()
        main.sync()
        assert landing(main, "User")[0] == state and field in main.entries()["User"].text


def test_a_branch_that_is_deleted_unmerged_is_abandoned(team, main):
    invites = worktree(team, main, "invites")
    do_task(invites, "invites", {"invite.py": INVITE})
    remove(main, invites)
    main.sync()
    assert landing(main, "invites")[0] == "abandoned"


def test_a_rename_is_told_at_each_stage_with_a_command_that_works(team, main):
    names, greet = (worktree(team, main, name) for name in ("names", "greet"))
    author, user = names.agent("author"), greet.agent("user")
    author.start(), user.start()
    user.edit("greet.py", USES_IT)
    commit(greet)
    author.edit("models.py", RENAMED)
    main.sync()
    told = user.step()
    assert "worktree names renamed `User.full_name`" in told and "ask worktree names to commit it" in told
    assert "worktree greet's work on feat/greet uses `User.full_name`" in author.step()
    commit(names)
    main.sync()
    assert "build on it with `git merge feat/names`" in greet.run("check", code=1).stdout
    merge(main, "names", "squash")
    remove(main, names)
    main.sync()
    told = user.step()
    assert "worktree names renamed" in told and "Withdrawn" not in told and not re.search("(?i)pull|push", told)
    follow(greet, told)
    assert "Adapt these lines now" in user.step()
    user.edit("greet.py", ADAPTED)
    assert greet.json("check")["unchecked"] == []


def test_a_name_that_only_the_local_branch_ever_had_can_be_broken(team, main):
    worktree(team, main, "idle")
    commit(main, {"invite.py": INVITE})
    names, user = (worktree(team, main, name) for name in ("names", "user"))
    agent = user.agent()
    agent.start()
    agent.edit("send.py", "from invite import Invite\n\n\ndef send(invite: Invite):\n    return invite.token\n")
    commit(names, {"invite.py": INVITE.replace("token", "code")})
    main.sync()
    assert "renamed `Invite.token`" in agent.step()
    merge(main, "names")
    remove(main, names)
    main.sync()
    assert "Run `git merge main`" in agent.step()


def test_what_was_merged_before_a_branch_began_is_not_its_work(team, main):
    first = worktree(team, main, "first")
    commit(first, {"greet.py": USES_IT})
    merge(main, "first")
    second, names = (worktree(team, main, name) for name in ("second", "names"))
    commit(second, {"invite.py": INVITE})
    commit(names, {"models.py": RENAMED})
    main.sync()
    assert "changes 1 file against main" in second.run("check").stdout
    assert "uses `User.full_name`" not in second.agent().start()


def test_a_conflict_is_first_with_the_worktree_and_then_with_the_default_branch_alone(team, main):
    one, two = (worktree(team, main, name) for name in ("one", "two"))
    agent, in_main = two.agent("two"), main.agent("main")
    agent.start(), in_main.start()
    commit(one, {"models.py": MODELS.replace("total: int", "total: float")})
    commit(two, {"models.py": MODELS.replace("total: int", "total: str")})
    main.sync()
    told = agent.step()
    assert "worktree one has changed the same lines" in told and "`git merge feat/one`" in told
    diff = subprocess.run(re.search("Their change: (.*)", told)[1], shell=True, cwd=two.path, capture_output=True)
    assert b"+    total: float" in diff.stdout
    merge(main, "one", "squash")
    main.sync()
    told = agent.step()
    assert "the default branch has changed" in told and "run `git merge main` first" in told and told.count("🎯") == 1
    conflicts = json.loads(two.run("check", "--json", code=1).stdout)["conflicts"]
    assert [(each["branch"], each["merged"]) for each in conflicts] == [("main", True)]
    assert "will not merge" not in in_main.step()


def test_a_teammate_still_meets_the_lines_of_a_branch_that_starts_from_unpushed_merges(team, hosted):
    bob = team.join("Bob").take_part()
    worktree(team, hosted, "idle")
    commit(hosted, {"invite.py": INVITE})
    totals = worktree(team, hosted, "totals")
    totals.agent().edit("models.py", MODELS.replace("total: int", "total: float"))
    write(bob, {"models.py": MODELS.replace("total: int", "total: str")})
    sync(hosted, bob)
    assert "feat/totals" in bob.run("check", code=1).stdout


def test_in_a_single_checkout_a_commit_to_the_default_branch_is_work_to_push(hosted):
    assert "Push it" in do_task(hosted, "invites", {"invite.py": INVITE})
    hosted.sync()
    assert landing(hosted, "invites") == ("unmerged", True)


def test_a_command_sees_a_merge_with_no_daemon(live, team, main):
    do_task(worktree(team, main, "invites"), "invites", {"invite.py": INVITE})
    main.run("daemon", "stop")
    merge(main, "invites")
    assert landing(main, "invites") == ("merged", True)
