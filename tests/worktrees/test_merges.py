"""A merge into the clone's own default branch is a merge for that clone, and for no other."""

import pytest

from tests.code import INVITE, RENAMED, Host, commit, landing
from tests.team import git, sync
from tests.worktrees.desk import OTHER, WAYS, do_task, follow, merge, remove, with_bob, worktree

pytestmark = pytest.mark.slow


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
    assert hosted.json("show", "invites")["code"]["merged_here_at"]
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


def test_in_a_single_checkout_a_commit_to_the_default_branch_is_work_to_push(hosted):
    assert "Push it" in do_task(hosted, "invites", {"invite.py": INVITE})
    hosted.sync()
    assert landing(hosted, "invites") == ("unmerged", True)


def test_a_command_sees_a_merge_with_no_daemon(live, team, main):
    do_task(worktree(team, main, "invites"), "invites", {"invite.py": INVITE})
    main.run("daemon", "stop")
    merge(main, "invites")
    assert landing(main, "invites") == ("merged", True)


def test_local_merges_outlive_the_push_of_a_feature_branch_to_a_new_remote(team, alone):
    invites = worktree(team, alone, "invites")
    do_task(invites, "invites", {"invite.py": INVITE})
    merge(alone, "invites")
    remove(alone, invites)
    commit(worktree(team, alone, "other"), {"other.py": OTHER})
    alone.sync()
    assert landing(alone, "invites") == ("merged", True)
    git(team.folder, "init", "--quiet", "--bare", "--initial-branch=main", "empty.git")
    alone.git("remote", "add", "origin", team.folder / "empty.git")
    alone.git("push", "--quiet", "origin", "feat/other")
    alone.sync()
    assert landing(alone, "invites") == ("merged", True)


def test_code_that_was_reverted_here_and_then_merged_on_the_host_is_merged(team, hosted):
    bob = with_bob(team, hosted)
    hosted.run("add", "contract", "User", "id, full_name, email", "--path", "models.py")
    names = worktree(team, hosted, "names")
    commit(names, {"models.py": RENAMED})
    names.run("add", "contract", "User", "id, display_name, email", "--breaking")
    merge(hosted, "names", "squash")
    hosted.sync()
    hosted.git("revert", "--no-edit", "HEAD")  # It is to go through a pull request instead.
    hosted.sync()
    names.git("push", "--quiet", "origin", "feat/names")
    Host(team).merge("feat/names")
    sync(hosted, bob)
    sync(hosted, bob)
    assert (landing(bob, "User")[0], bob.entries()["User"].text) == ("merged", "id, display_name, email")


def test_a_task_with_no_code_does_not_get_that_of_the_one_before(team, main):
    main.run("add", "task", "think", "Decide on a mail provider")
    one = worktree(team, main, "one")
    do_task(one, "invites", {"invite.py": INVITE})
    merge(main, "one", "squash")
    main.sync()
    one.run("claim", "think")
    assert "Its code" not in one.run("done", "think").stdout


def test_the_second_task_of_a_squashed_branch_is_tied_to_its_own_code_alone(team, main):
    one = worktree(team, main, "one")
    do_task(one, "invites", {"invite.py": INVITE})
    merge(main, "one", "squash")
    main.sync()
    do_task(one, "emails", {"emails.py": OTHER})
    one.git("reset", "--quiet", "--hard", "HEAD^")
    main.sync()
    main.sync()
    assert landing(main, "emails")[0] in ("abandoned", None), main.run("plan", "--all").stdout


def test_a_task_of_two_commits_on_main_is_tied_to_both(team, hosted):
    worktree(team, hosted, "idle")
    hosted.run("claim", "invites")
    commit(hosted, {"invite.py": INVITE})
    commit(hosted, {"README.md": "Invitations\n"})
    hosted.run("done", "invites")
    hosted.git("revert", "--no-edit", "HEAD")
    hosted.sync()
    assert landing(hosted, "invites")[0] != "reverted"


@pytest.mark.parametrize("way", WAYS)
def test_a_task_that_is_finished_after_its_worktree_has_gone_keeps_its_code(team, hosted, way):
    bob = with_bob(team, hosted)
    one = worktree(team, hosted, "one")
    one.run("claim", "invites")
    commit(one, {"invite.py": INVITE})
    hosted.sync()
    merge(hosted, "one", way)
    remove(hosted, one)
    hosted.sync()
    assert "its commits merged, so it may only need finishing" in hosted.run("show", "invites").stdout
    assert "merged into main in this clone" in hosted.run("done", "invites").stdout
    sync(hosted, bob)
    assert landing(bob, "invites")[0] == "unmerged"


def test_work_that_was_thrown_away_with_its_worktree_is_not_the_tasks(team, main):
    one = worktree(team, main, "one")
    one.run("claim", "invites")
    commit(one, {"invite.py": INVITE})
    main.sync()
    remove(main, one)
    main.sync()
    assert "merged" not in main.run("show", "invites").stdout
    main.run("done", "invites")
    assert landing(main, "invites") == (None, None)


def test_news_that_is_read_late_says_where_the_code_is_now(team, main):
    invites, agent = worktree(team, main, "invites"), worktree(team, main, "late").agent()
    agent.start()
    do_task(invites, "invites", {"invite.py": INVITE})
    merge(main, "invites", "squash")
    remove(main, invites)
    main.sync()
    told = agent.prompt()
    assert "finished task `invites`" in told and "Now ready: `emails`" in told
    assert "unmerged" not in told and "feat/invites" not in told


def test_a_merge_makes_no_task_ready_that_waits_for_another(team, alone):
    alone.run("add", "task", "copy", "Write the wording")
    alone.run("add", "task", "emails", "Send the emails", "--after", "invites", "--after", "copy")
    invites, agent = worktree(team, alone, "invites"), worktree(team, alone, "idle").agent()
    do_task(invites, "invites", {"invite.py": INVITE})
    agent.start()
    merge(alone, "invites")
    alone.sync()
    assert "eady" not in agent.step()


@pytest.mark.parametrize("way", ["merge", "squash"])
def test_an_untouched_second_task_is_not_said_to_be_merged(team, main, way):
    one = worktree(team, main, "one")
    do_task(one, "invites", {"invite.py": INVITE})
    one.run("claim", "emails")
    main.sync()
    merge(main, "one", way)
    remove(main, one, with_its_branch=False)
    main.sync()
    assert "commits merged" not in main.run("show", "emails").stdout


def test_a_task_that_only_took_in_its_prerequisite_is_not_said_to_be_merged(team, main):
    one, two = (worktree(team, main, name) for name in ("one", "two"))
    do_task(one, "invites", {"invite.py": INVITE})
    follow(two, two.run("claim", "emails").stdout)  # `git merge feat/one`, as it is told to
    main.sync()
    merge(main, "one")
    remove(main, two)
    main.sync()
    shown = main.run("show", "emails").stdout
    assert "commits merged" not in shown and "Its code" not in main.run("done", "emails").stdout


def test_a_reopened_task_is_not_said_to_be_merged_for_its_first_attempt(team, main):
    one = worktree(team, main, "one")
    one.run("claim", "invites")
    commit(one, {"invite.py": INVITE})
    main.sync()
    one.run("done", "invites")
    merge(main, "one"), remove(main, one)
    main.sync()
    main.run("release", "invites")
    two = worktree(team, main, "two")
    two.run("claim", "invites")
    two.agent().edit("invite.py", INVITE + "    expires: int\n")
    main.sync()
    remove(main, two)
    main.sync()
    assert "commits merged" not in main.run("show", "invites").stdout


def test_late_news_of_one_version_does_not_get_the_code_of_the_next(team, hosted):
    bob = with_bob(team, hosted)
    hosted.run("add", "contract", "User", "id, full_name, email", "--path", "models.py")
    sync(hosted, bob)
    agent = bob.agent()
    agent.start()
    commit(hosted, {"models.py": RENAMED})
    hosted.run("add", "contract", "User", "id, display_name, email", "--breaking")
    hosted.git("push", "--quiet")
    sync(hosted, bob)
    hosted.git("switch", "--quiet", "--create", "feat/age")
    commit(hosted, {"models.py": RENAMED.replace("    email: str\n", "    email: str\n    age: int\n")}, push=True)
    hosted.run("add", "contract", "User", "id, display_name, email, age")
    sync(hosted, bob)
    assert "from a later change [unmerged: on branch feat/age]" in agent.step()
