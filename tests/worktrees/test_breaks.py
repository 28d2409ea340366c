"""Breaks and conflicts between the worktrees of one clone, before and after their local merges."""

import json
import re
import subprocess

import pytest

from tests.code import ADAPTED, INVITE, MODELS, RENAMED, USES_IT, Host, commit, landing, write
from tests.team import sync
from tests.worktrees.desk import OTHER, do_task, follow, ledger, merge, remove, with_bob, worktree

pytestmark = pytest.mark.slow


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
    do_task(one, "invites", {"models.py": MODELS.replace("total: int", "total: float")})
    commit(two, {"models.py": MODELS.replace("total: int", "total: str")})
    main.sync()
    told = agent.step()
    assert "worktree one has changed the same lines" in told and "Run: git merge --no-edit feat/one" in told
    diff = subprocess.run(re.search("Their change: (.*)", told)[1], shell=True, cwd=two.path, capture_output=True)
    assert b"+    total: float" in diff.stdout
    merge(main, "one", "squash")
    main.sync()
    told = agent.step()
    assert "the default branch has changed" in told and "--no-edit main" in told and told.count("🎯") == 1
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


def test_a_break_whose_merge_is_reset_away_is_unmerged_again(team, main):
    names, greet = (worktree(team, main, name) for name in ("names", "greet"))
    user = greet.agent()
    user.start()
    user.edit("greet.py", USES_IT)
    commit(names, {"models.py": RENAMED})
    commit(main, {"other.py": OTHER})
    main.sync()
    merge(main, "names")
    main.sync()
    user.step()
    main.git("reset", "--quiet", "--hard", "HEAD^")
    main.sync()
    main.sync()
    assert ledger(main) == [("User.full_name", "unmerged")], user.step()


def test_a_pull_that_rebases_the_default_branch_does_not_make_its_merges_a_siblings_work(team, hosted):
    names = worktree(team, hosted, "names")
    commit(names, {"models.py": RENAMED})
    merge(hosted, "names", "fast-forward")
    remove(hosted, names)
    invites = worktree(team, hosted, "invites")
    commit(invites, {"invite.py": INVITE})
    Host(team).commit({"news.py": "NEWS = []\n"})
    hosted.git("pull", "--quiet", "--rebase")
    hosted.sync()
    assert "changes 1 file against main" in invites.run("check", code=None).stdout


def test_a_trial_merge_of_a_teammates_branch_leaves_their_break_theirs(team, hosted):
    bob = with_bob(team, hosted)
    agent = hosted.agent()
    agent.start()
    worktree(team, hosted, "idle")
    bob.git("switch", "--quiet", "--create", "feat/names")
    commit(bob, {"models.py": RENAMED}, push=True)
    Host(team).commit({"news.py": "NEWS = []\n"})
    hosted.git("pull", "--quiet")
    sync(bob, hosted)
    hosted.git("merge", "--quiet", "--no-edit", "origin/feat/names")
    hosted.sync()
    hosted.git("reset", "--quiet", "--hard", "origin/main")
    hosted.sync()
    hosted.sync()
    assert ledger(hosted) == [("User.full_name", "unmerged")]


def test_teammates_hear_that_a_break_which_was_reset_off_main_is_abandoned(team, hosted):
    bob = with_bob(team, hosted)
    worktree(team, hosted, "idle")
    hosted.agent().edit("models.py", RENAMED)
    commit(hosted)
    sync(hosted, bob)
    assert ledger(bob) == [("User.full_name", "unmerged")]
    hosted.git("reset", "--quiet", "--hard", "HEAD^")
    sync(hosted, bob)
    sync(hosted, bob)
    assert ledger(bob) == [("User.full_name", "abandoned")]


def test_a_break_whose_revert_is_reset_away_is_merged_again(team, main):
    worktree(team, main, "idle")
    main.sync()
    commit(main, {"models.py": RENAMED})
    for step, state in ((("revert", "--no-edit", "HEAD"), "reverted"), (("reset", "-q", "--hard", "HEAD^"), "merged")):
        main.sync()
        main.git(*step)
        main.sync()
        assert ledger(main) == [("User.full_name", state)]


def test_a_merge_is_advised_only_once_the_break_itself_is_committed(team, main):
    names, greet = (worktree(team, main, name) for name in ("names", "greet"))
    user = greet.agent("user")
    user.start()
    user.edit("greet.py", USES_IT)
    commit(names, {"other.py": OTHER})
    names.agent("author").edit("models.py", RENAMED)
    main.sync()
    assert "ask worktree names to commit it" in user.step()
    commit(names)
    main.sync()
    follow(greet, user.step())
    assert "display_name" in (greet.path / "models.py").read_text()


@pytest.mark.parametrize("order", [("names", "greet"), ("greet", "names")])
def test_two_clean_merges_that_break_the_default_branch_are_told_there(team, main, order):
    made = {name: worktree(team, main, name) for name in order}
    agent = main.agent()
    agent.start()
    commit(made["names"], {"models.py": RENAMED})
    commit(made["greet"], {"greet.py": USES_IT})
    main.sync()
    for name in order:
        merge(main, name)
        remove(main, made[name])
    main.sync()
    assert "greet.py:2" in agent.step() and "greet.py:2" in main.run("check", code=1).stdout


def test_what_is_merged_here_is_for_whoever_breaks_it_to_adapt(team, main):
    first = worktree(team, main, "first")
    commit(first, {"greet.py": USES_IT})
    merge(main, "first")
    names = worktree(team, main, "names")
    author, in_main = names.agent("author"), main.agent("main")
    author.start(), in_main.start()
    commit(names, {"models.py": RENAMED, "greet.py": ADAPTED})
    main.sync()
    assert "full_name" not in author.step() + in_main.step() and main.json("check")["unadapted"] == []
    assert [live["paths"] for live in main.json("status")["live"] if live["worktree"] == "."] == [[]]
    merge(main, "names")
    main.sync()
    assert "full_name" not in in_main.step() and main.json("check")["unadapted"] == []


def test_a_teammates_break_meets_what_is_merged_here_and_not_pushed(team, hosted):
    bob, agent = with_bob(team, hosted), hosted.agent()
    agent.start()
    commit(worktree(team, hosted, "greet"), {"greet.py": USES_IT})
    merge(hosted, "greet")
    commit(bob, {"models.py": RENAMED}, push=True)
    sync(bob, hosted)
    assert "greet.py:2" in agent.step()


def test_a_merge_that_a_rebase_drops_from_main_is_unmerged_again(team, main):
    names, greet = (worktree(team, main, name) for name in ("names", "greet"))
    user = greet.agent()
    user.start()
    user.edit("greet.py", USES_IT)
    do_task(names, "invites", {"models.py": RENAMED})
    main.sync()
    merge(main, "names", "fast-forward")
    commit(main, {"other.py": OTHER})
    main.sync()
    user.step()
    main.git("rebase", "--quiet", "--onto", "HEAD~2", "HEAD~1")  # as `drop` in `git rebase -i`
    assert "full_name" in (main.path / "models.py").read_text()
    main.sync()
    main.sync()
    told = user.step()
    assert (ledger(main), landing(main, "invites")[0]) == (
        [("User.full_name", "unmerged")],
        "unmerged",
    ) and "Withdrawn" not in told


def test_a_merge_that_is_reset_away_after_a_pull_is_unmerged_again(team, hosted):
    names, greet = (worktree(team, hosted, name) for name in ("names", "greet"))
    user = greet.agent()
    user.start()
    user.edit("greet.py", USES_IT)
    do_task(names, "invites", {"models.py": RENAMED})
    merge(hosted, "names", "fast-forward")
    Host(team).commit({"news.py": "NEWS = []\n"})
    hosted.git("pull", "--quiet", "--rebase")
    hosted.sync()
    user.step()
    hosted.git("reset", "--quiet", "--hard", "origin/main")
    hosted.sync()
    hosted.sync()
    told = user.step()
    assert (ledger(hosted), landing(hosted, "invites")[0]) == (
        [("User.full_name", "unmerged")],
        "unmerged",
    ) and "Withdrawn" not in told


def test_a_file_that_only_mentions_a_removed_word_is_not_our_work_for_a_teammates_break(team, hosted):
    report = "from models import Order\n\n\n# No full_name here.\ndef line(order: Order):\n    return order.total\n"
    commit(hosted, {"report.py": report}, push=True)
    bob, agent = with_bob(team, hosted), hosted.agent()
    agent.start()
    commit(worktree(team, hosted, "names"), {"models.py": RENAMED})
    merge(hosted, "names")
    hosted.sync()
    agent.step()
    his = bob.agent()
    his.start()
    bob.git("switch", "--quiet", "--create", "feat/amount")
    commit(bob, {"models.py": MODELS.replace("total", "amount"), "report.py": report.replace("total", "amount")}, True)
    sync(bob, hosted)
    sync(hosted, bob)
    told = agent.step() + "\n--bob--\n" + his.step() + "\n--check--\n" + hosted.run("check", code=None).stdout
    assert "report.py" not in told and "uses `Order.total`" not in told, told


def test_two_clean_merges_that_leave_a_call_with_the_old_signature_are_told(team, main):
    commit(main, {"lib.py": "def send(to):\n    return to\n"}, push=bool(main.git("remote")))
    sig, call = (worktree(team, main, name) for name in ("sig", "call"))
    author, agent = sig.agent("author"), main.agent("main")
    author.start(), agent.start()
    commit(call, {"caller.py": "from lib import send\n\n\ndef go():\n    return send('a')\n"})
    merge(main, "call"), remove(main, call)
    main.sync()
    author.edit("lib.py", "def send(to, subject):\n    return to\n")
    commit(sig)
    main.sync()
    assert "uses `send`, which your work breaks" in author.step()
    merge(main, "sig"), remove(main, sig)
    main.sync()
    assert "caller.py:5" in agent.step() and "caller.py:5" in main.run("check", code=1).stdout


def test_a_worktree_that_is_not_checked_out_yet_has_removed_nothing(team, main):
    new = worktree(team, main, "new", "--no-checkout", "-b", "feat/new")
    main.sync()
    assert ledger(main) == [] and main.json("status")["unmerged"] == []
    new.git("reset", "--quiet", "--hard")
    commit(new, {"models.py": RENAMED})
    main.sync()
    assert ledger(main) == [("User.full_name", "unmerged")]
