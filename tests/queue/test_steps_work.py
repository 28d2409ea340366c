"""Each step works in the state that it is printed for, and ends once it is taken."""

from tests.code import commit, write
from tests.conflicts.shop import ELSEWHERE, HERS, INSERT, PATH, crud
from tests.queue.following import (
    BOTH,
    bob_builds_on_alice,
    both_change_one_line,
    checked,
    commands_in,
    follow,
    sh,
    steps,
)
from tests.team import sync


def test_the_command_at_a_read_works_with_uncommitted_work(host, alice, bob):
    (his := bob.agent()).start()
    his.edit(PATH, ELSEWHERE)
    commit(alice, {PATH: HERS}, push=True)
    sync(alice, bob)
    said = his.read(PATH)
    assert "commit what you have" in said
    commit(bob)
    assert follow(bob, commands_in(said)) == []


def test_a_drop_that_conflicts_ends(host, alice, bob):
    bob_builds_on_alice(alice, bob)
    commit(bob, {PATH: crud(INSERT, "invite(register(email, name))")}, push=True)
    host.delete("feat/invites")
    bob.sync()
    assert follow(bob, steps(bob), crud(INSERT, "register(email, name)")) == [PATH]
    assert steps(bob) == []


def test_a_drop_is_not_hidden_by_an_unrelated_revert(host, alice, bob):
    bob_builds_on_alice(alice, bob)
    commit(bob, {"try.py": "x = 1\n"})
    bob.git("revert", "--no-edit", "HEAD")
    host.delete("feat/invites")
    bob.sync()
    assert steps(bob)


def test_an_untracked_copy_of_their_new_file_does_not_stop_the_merge(host, alice, bob):
    commit(alice, {"api/__init__.py": ""})
    both_change_one_line(alice, bob)
    write(bob, {"api/__init__.py": ""})
    assert follow(bob, steps(bob), BOTH) == [PATH]


def test_half_way_through_a_rebase_nobody_is_told_to_commit(host, alice, bob):
    both_change_one_line(alice, bob)
    sh(bob, "git fetch -q && git rebase origin/feat/invites")
    assert "and commit" not in checked(bob)["next"][0]["why"]


def test_after_a_rebase_the_push_is_left_to_the_user(host, alice, bob):
    both_change_one_line(alice, bob)
    checked(bob)
    sh(bob, "git fetch -q && git rebase origin/feat/invites")
    write(bob, {PATH: BOTH})
    assert not sh(bob, "git add -A && GIT_EDITOR=true git rebase --continue").returncode
    sync(bob, alice)
    assert steps(alice) == []
    assert steps(bob) == [None]


def test_if_the_second_lands_first_the_first_does_not_resolve_it_again(host, alice, bob):
    bob_builds_on_alice(alice, bob)
    commit(alice, {"more.py": "x = 1\n"}, push=True)
    host.merge("feat/signup")
    sync(bob, alice)
    assert follow(alice, steps(alice), BOTH) == []


def test_nobody_waits_for_a_branch_that_is_reused_after_its_squash(host, alice, bob):
    bob_builds_on_alice(alice, bob)
    host.merge("feat/invites", delete=False)
    alice.run("add", "task", "more", "More")
    alice.run("claim", "more")
    commit(alice, {"more.py": "x = 1\n"}, push=True)
    sync(alice, bob)
    checked(alice)
    found = checked(bob)["next"]
    assert not any("Do not merge" in step["why"] for step in found)
