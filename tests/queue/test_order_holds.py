"""An order outlasts what people do to their branches, and never makes two merge each other."""

import time

import pytest

from tests.code import commit
from tests.conflicts.shop import HERS, HIS, PATH
from tests.queue.following import (
    BOTH,
    checked,
    finish,
    follow,
    steps,
    whose,
)
from tests.team import git, sync


def told_second(alice, bob):
    (his := bob.agent()).start()
    commit(bob, {PATH: HIS})
    sync(alice, bob)
    assert "goes first" in his.step()
    sync(bob, alice)
    assert whose(alice, bob) == [[False], [True]]
    return his


def overtake(alice, bob):
    bob.git("push", "--quiet", "origin", "HEAD")
    bob.run("done", "signup")
    sync(bob, alice, bob)


def test_a_told_order_outlasts_the_first_squashing_its_own_commits(host, alice, bob):
    commit(alice, {PATH: HERS}, push=True)
    told_second(alice, bob)
    alice.git("reset", "--soft", "origin/main")
    alice.git("commit", "--quiet", "--message=Squashed", f"--date={int(time.time()) + 60} +0000")
    alice.git("push", "--quiet", "--force")
    overtake(alice, bob)
    assert whose(alice, bob) == [[False], [True]]


def test_a_told_order_outlasts_the_second_moving_from_main_to_a_branch(host, alice, bob):
    commit(alice, {PATH: HERS}, push=True)
    bob.git("switch", "--quiet", "main")
    (his := bob.agent()).start()
    his.edit(PATH, HIS)
    sync(alice, bob)
    assert "feat/invites goes first" in his.step()
    sync(bob, alice)
    bob.git("switch", "--quiet", "--create", "signup")
    commit(bob)
    overtake(alice, bob)
    assert whose(alice, bob) == [[False], [True]]


def test_a_told_order_about_lock_files_reaches_the_team(host, alice, bob):
    commit(alice, {"uv.lock": "a\n"}, push=True)
    (his := bob.agent()).start()
    commit(bob, {"uv.lock": "b\n"})
    sync(alice, bob)
    assert "feat/invites goes first" in his.step()
    overtake(alice, bob)
    assert whose(alice, bob) == [[False], [True]]


@pytest.mark.parametrize("setting", ["footprint", "presence"])
def test_with_sharing_off_the_two_never_merge_each_other(host, alice, bob, setting):
    for member in (alice, bob):
        member.run("config", "set", setting, "false")
        member.agent().start()
    commit(alice, {PATH: HERS}, push=True)
    commit(bob, {PATH: HIS})
    sync(alice, bob)
    assert "feat/invites goes first" in bob.agent().step()
    overtake(alice, bob)
    alice.agent().step()
    sync(alice, bob, alice)
    assert sorted(whose(alice, bob)) == [[False], [True]]


def test_a_first_on_a_fork_is_not_called_unpushed(team, host, alice, bob):
    fork = team.folder / "fork.git"
    git(team.folder, "clone", "--quiet", "--bare", team.origin, fork)
    alice.git("remote", "add", "mine", fork)
    alice.git("config", "remote.pushDefault", "mine")
    commit(alice, {PATH: HERS})
    alice.git("push", "--quiet", "-u", "mine", "HEAD")
    alice.run("done", "invites")
    commit(bob, {PATH: HIS}, push=True)
    sync(alice, bob, alice)
    assert "is not pushed yet" not in checked(bob)["next"][0]["why"]


def test_work_on_main_is_not_told_to_merge_an_unreviewed_branch_into_it(host, alice, bob):
    finish(alice, "invites", {PATH: HERS})
    bob.git("switch", "--quiet", "main")
    commit(bob, {PATH: HIS})
    sync(alice, bob)
    before = bob.git("rev-parse", "main")
    assert follow(bob, steps(bob)[:2], BOTH) == [PATH] and bob.git("rev-parse", "main") == before
    assert steps(bob) == ["git push --set-upstream origin HEAD"]


def test_the_first_on_main_is_not_told_to_push_main(host, alice, bob):
    alice.git("switch", "--quiet", "main")
    finish(alice, "invites", {PATH: HERS}, push=False)
    commit(bob, {PATH: HIS})
    sync(alice, bob, alice)
    checked(bob)
    assert "push it" not in checked(alice)["next"][0]["why"]
