"""No command that hivemind prints loses anyone's work, or brings back what a review took out."""

import pytest

from tests.code import commit, pull, write
from tests.conflicts.shop import ELSEWHERE, HERS, HIS, INSERT, PATH, TOTAL, crud
from tests.queue.following import (
    BOTH,
    REVIEWED,
    bob_builds_on_alice,
    both_change_one_line,
    checked,
    commands_in,
    finish,
    follow,
    sh,
    steps,
    three_in_a_chain,
)
from tests.team import sync


def carol_builds_on_both(team, alice, bob):
    commit(alice, {"invites.py": "a = 1\n"})
    carol = three_in_a_chain(team, alice, bob)
    carol.sync()
    return carol


def test_dropping_the_first_keeps_what_it_had_of_main(host, alice, bob):
    host.commit({"hotfix.py": "fixed = True\n"})
    pull(alice)
    bob_builds_on_alice(alice, bob)
    host.delete("feat/invites")
    bob.sync()
    follow(bob, steps(bob), HIS)
    host.merge("feat/signup")
    assert (host.path / "hotfix.py").exists() and (host.path / PATH).read_text() == HIS


def test_dropping_the_second_keeps_the_first_beneath_it(team, host, alice, bob):
    carol = carol_builds_on_both(team, alice, bob)
    host.delete("feat/signup")
    carol.sync()
    assert follow(carol, steps(carol), crud(INSERT, "audit(invite(email))")) == [PATH]
    host.merge("feat/invites", "merge")
    carol.sync()
    follow(carol, steps(carol))
    host.merge("feat/audit", "merge")
    assert (host.path / "invites.py").exists()


def test_a_rewritten_second_does_not_take_the_first_out_of_a_third(team, host, alice, bob):
    carol = carol_builds_on_both(team, alice, bob)
    bob.git("reset", "--quiet", "--hard", "HEAD^")  # Review: leave her work out of this pull request.
    commit(bob, {PATH: crud(INSERT, "enrol(email)")}, push=True)
    sync(bob, carol)
    follow(carol, steps(carol), crud(INSERT, "audit(invite(register(email)))"))
    host.merge("feat/invites", "merge")
    carol.sync()
    follow(carol, steps(carol), crud(INSERT, "audit(invite(register(email)))"))
    host.merge("feat/audit", "merge")
    assert (host.path / "invites.py").exists()


def test_own_work_that_was_squashed_and_reverted_survives_a_catch_up(host, bob):
    commit(bob, {"signup.py": "def signup():\n    return 1\n", PATH: ELSEWHERE}, push=True)
    host.merge("feat/signup", delete=False)
    host.revert()
    commit(bob, {PATH: crud(INSERT, "register(email)", text=ELSEWHERE)}, push=True)  # He mends it, to land it again.
    host.commit({PATH: HERS})
    bob.sync()
    follow(bob, steps(bob), BOTH)
    assert (bob.path / "signup.py").exists()


def test_a_force_push_over_a_shared_branch_does_not_drop_our_commit(host, alice, bob):
    commit(alice, {"a.py": "a = 1\n"}, push=True)
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "feat/invites")
    commit(alice, {PATH: HERS}, push=True)
    commit(bob, {PATH: HIS, "his.py": "b = 1\n"})
    sync(alice, bob, alice)
    follow(bob, steps(bob), BOTH)
    bob.git("push", "--quiet", "origin", "HEAD")
    sync(bob, alice, bob)
    write(alice, {PATH: REVIEWED})
    alice.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    alice.git("push", "--quiet", "--force")
    sync(alice, bob)
    follow(bob, steps(bob), BOTH)
    assert (bob.path / "his.py").exists()


def test_a_first_that_rebases_onto_us_and_off_again_does_not_drop_our_commit(host, alice, bob):
    commit(bob, {"his.py": "b = 1\n"}, push=True)
    both_change_one_line(alice, bob)
    checked(bob)
    mine = alice.git("rev-parse", "HEAD")
    alice.git("fetch", "--quiet")
    alice.git("rebase", "--quiet", "-Xtheirs", "origin/feat/signup")
    alice.git("push", "--quiet", "--force")
    sync(alice, bob)
    checked(bob)
    alice.git("reset", "--quiet", "--hard", mine)  # She thinks better of it.
    alice.git("push", "--quiet", "--force")
    sync(alice, bob)
    follow(bob, steps(bob), BOTH)
    assert (bob.path / "his.py").exists() and "register" in (bob.path / PATH).read_text()


def test_a_first_that_is_only_renamed_is_not_abandoned(host, alice, bob):
    bob_builds_on_alice(alice, bob)
    alice.git("branch", "--move", "feat/INV-12-invites")
    alice.git("push", "--quiet", "-u", "origin", "HEAD", ":feat/invites")
    sync(alice, bob)
    assert not any("revert" in (run or "") for run in steps(bob))


def test_a_new_file_that_the_commit_would_leave_out_is_named(host, alice, bob):
    (hers := alice.agent()).start()
    hers.prompt()
    hers.edit(PATH, HERS)
    sh(alice, "echo 'x = 1' > api/invite_model.py")
    hers.reply("PostToolUse", tool_name="Bash", tool_input={"command": "echo 'x = 1' > api/invite_model.py"})
    alice.run("done", "invites")
    write(bob, {PATH: HIS})
    sync(alice, bob, alice)
    assert "`git add` them first: api/invite_model.py." in checked(alice)["next"][0]["why"]


def test_a_first_that_is_reverted_after_landing_does_not_come_back_unannounced(host, alice, bob):
    commit(alice, {"invites.py": "broken = True\n"})
    bob_builds_on_alice(alice, bob)
    host.merge("feat/invites")
    host.revert()
    sync(alice, bob)
    follow(bob, steps(bob), HIS)
    host.merge("feat/signup")
    assert not (host.path / "invites.py").exists()


def test_a_review_fix_that_takes_something_out_is_not_undone(host, alice, bob):
    commit(alice, {PATH: HERS, "debug.py": "skip_auth = True\n"}, push=True)
    (his := bob.agent()).start()
    sync(alice, bob)
    follow(bob, commands_in(his.read(PATH)))
    commit(bob, {PATH: crud(TOTAL, "0", text=HERS)}, push=True)
    sync(bob, alice)
    finish(alice, "invites", {"debug.py": None})
    host.merge("feat/invites")
    sync(alice, bob)
    follow(bob, steps(bob))
    host.merge("feat/signup")
    assert not (host.path / "debug.py").exists()


@pytest.mark.parametrize("second", ["drops it", "drops it and lands", "is abandoned too"])
def test_a_third_takes_out_an_abandoned_first_only_once(team, host, alice, bob, second):
    carol = carol_builds_on_both(team, alice, bob)
    checked(carol)
    host.delete("feat/invites")
    sync(bob, carol)
    assert steps(carol) == []
    if second == "is abandoned too":
        host.delete("feat/signup")
    else:
        follow(bob, steps(bob))
    if second == "drops it and lands":
        host.merge("feat/signup")
    sync(bob, carol)
    resolved = crud(INSERT, "audit(email)" if second == "is abandoned too" else "audit(register(email))")
    assert len(follow(carol, steps(carol), resolved)) <= 1 and steps(carol) == []
    assert not (carol.path / "invites.py").exists() and (carol.path / PATH).read_text() == resolved
