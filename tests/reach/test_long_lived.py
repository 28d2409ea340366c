"""Release branches and `develop`: which work is bound for which."""

import pytest

from tests.code import RENAMED, USES_IT, branch, commit, pull, start_from
from tests.conflicts.shop import HERS, HIS, PATH
from tests.reach.people import checked, conflicts, was_away
from tests.reach.test_gate import ci
from tests.team import git, sync

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["support/4821-login-fails", "maintenance/312-drop-old-api", "release/fix-utf8-notes"])
def test_a_tickets_number_makes_no_release_branch(host, carol, bob, name):
    carol.push(name, {PATH: HERS})
    branch(bob, "his", {PATH: HIS})
    assert conflicts(bob) == [(name, PATH, "lines")]


def test_a_backport_to_a_quiet_release_branch_is_no_noise(host, carol, bob):
    carol.push("release/1.2", {PATH: HERS}, days_ago=20)
    was_away(bob, days=21)
    carol.push("backport", {"fix.txt": "x\n"}, start="origin/release/1.2", author="Dan")
    branch(bob, "his", {PATH: HIS})
    assert conflicts(bob) == []


def test_a_worktree_on_a_release_branch_is_no_noise(team, host, carol, bob):
    carol.push("release/1.2", {PATH: HERS})
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "release/1.2")
    commit(bob, {"VERSION": "1.2.1\n"}, push=True)
    bob.git("switch", "--quiet", "main")
    bob.git("worktree", "add", "--quiet", team.folder / "release", "release/1.2")
    branch(bob, "his", {PATH: HIS})
    assert conflicts(bob) == []


def test_a_members_backport_is_no_noise(host, carol, alice, bob):
    carol.push("release/1.2", {"VERSION": "1.2\n"})
    start_from(alice, "release/1.2", {PATH: HERS}, push=True)
    branch(bob, "feature", {PATH: HIS})
    sync(alice, bob)
    assert conflicts(bob) == []


def test_a_backport_does_not_fail_for_its_release_branchs_conflict_with_main(host, carol, bob):
    carol.push("release/1.2", {"VERSION": "1.2\n"})
    host.commit({"VERSION": "1.3\n"})
    start_from(bob, "release/1.2", {"fix.txt": "x\n"})
    assert conflicts(bob) == []
    assert any("not set against main" in each["why"] for each in checked(bob)["unchecked"])
    bob.git("fetch", "--quiet")
    assert [each["path"] for each in checked(bob, "--base", "origin/main")["conflicts"]] == ["VERSION"]


def test_one_persons_dev_that_was_merged_once_is_not_the_default_branch(host, carol, bob):
    carol.push("dev", {"a.txt": "a\n"})
    host.merge("dev", "merge", delete=False)
    pull(bob)
    carol.push("dev", {"b.txt": "b\n"}, start="origin/dev")
    branch(bob, "his", {PATH: HIS})
    for number in range(3):
        host.commit({f"{number}.txt": "x\n"})
    host.commit({PATH: HERS})
    assert conflicts(bob) == [("main", PATH, "lines")]


def test_git_flow_with_a_hotfix_that_is_merged_into_both(team, host, carol, bob):
    carol.push("develop", {"a.txt": "a\n"})
    host.merge("develop", "merge", delete=False)
    carol.push("develop", {"b.txt": "b\n"}, start="origin/develop")
    git(team.origin, "symbolic-ref", "HEAD", "refs/heads/develop")
    carol.push("hotfix/login", {PATH: HERS})
    start_from(bob, "develop", {PATH: HIS})
    assert conflicts(bob) == [("hotfix/login", PATH, "lines")]


def test_git_flow_between_a_release_and_its_merge_back(host, carol, bob):
    carol.push("develop", {"a.txt": "a\n"})
    carol.push("release/1.0", {"VERSION": "1.0\n"}, start="origin/develop")
    start_from(bob, "develop", {PATH: HIS})
    host.merge("release/1.0", "merge")
    carol.push("develop", {PATH: HERS}, start="origin/develop")
    assert conflicts(bob) == [("develop", PATH, "lines")]


def test_an_agent_is_told_which_branch_to_pull(host, carol, bob):
    carol.push("develop", {"a.txt": "a\n"})
    start_from(bob, "develop", {"greet.py": USES_IT})
    bob.sync()
    (agent := bob.agent()).start()
    carol.push("develop", {"models.py": RENAMED}, start="origin/develop")
    bob.sync()
    assert "Pull develop, then adapt these lines." in agent.step()


@pytest.mark.parametrize("how", ["branch", "detached"])
def test_a_release_branch_itself_is_set_against_main(team, host, carol, how):
    carol.push("release/1.2", {PATH: HERS})
    host.commit({PATH: HIS})
    assert [each["merged"] for each in checked(ci(team, "release/1.2", how=how))["conflicts"]] == [True]
