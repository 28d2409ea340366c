"""Work that is merged, borrowed or half-done is nobody's rival."""

import subprocess

import pytest

from tests.code import branch, commit, pull, write
from tests.conflicts.shop import (
    ARISEN,
    DELETE,
    HERS,
    HIS,
    LATER,
    LINES,
    LONG,
    PATH,
    TOTAL,
    conflicts,
    crud,
    django,
    git_conflicts,
)
from tests.team import git, sync

pytestmark = pytest.mark.slow


def fails(member, *args):
    assert subprocess.run(["git", *args], cwd=member.path, capture_output=True).returncode


def start_merging(host, member):
    branch(member, "feat/readme", {"README.md": "Mine.\n"})
    member.sync()
    host.commit({"README.md": "Main's.\n", PATH: HERS})
    member.sync()
    member.git("fetch", "--quiet")
    fails(member, "merge", "origin/main")


def test_a_teammates_merge_in_progress_is_not_her_work(host, agent, alice, bob):
    start_merging(host, alice)
    host.commit({PATH: LATER})
    pull(bob)
    sync(alice, bob)
    assert agent.try_edit(PATH, HIS) == ""


def test_an_edit_in_a_merge_does_not_conflict_with_what_is_being_merged(host, agent, bob):
    start_merging(host, bob)
    bob.sync()
    agent.step()
    assert agent.try_edit(PATH, LATER) + agent.edit(PATH, LATER) == ""


def test_a_teammates_rebase_in_progress_is_one_rival(host, agent, alice, bob):
    branch(alice, "feat/a", {"README.md": "Mine.\n", PATH: HERS})
    alice.sync()
    host.commit({"README.md": "Main's.\n"})
    alice.git("fetch", "--quiet")
    fails(alice, "rebase", "origin/main")
    sync(alice, bob)
    said = agent.try_edit(PATH, HIS)
    assert said.count("🎯") == 1


@pytest.mark.parametrize("way", ["merge", "squash"])
def test_merged_work_with_a_scratch_file_is_no_rival_after_main_goes_on(invites, host, agent, alice, bob, way):
    write(alice, {"notes.txt": "To do.\n"})
    alice.sync()  # Then she shuts her laptop.
    host.merge("feat/invites", way)
    bob.sync()
    host.commit({PATH: LATER})
    pull(bob)
    bob.sync()
    assert agent.try_edit(PATH, HIS) == ""


def test_a_stack_is_no_rival_for_the_merged_branch_under_it(invites, host, team, agent, alice, bob):
    branch(alice, "feat/more", {"steps.py": LONG})
    alice.sync()
    host.merge("feat/invites", "merge")
    host.commit({PATH: LATER})
    pull(bob)
    bob.sync()
    said = agent.try_edit(PATH, HIS)
    write(bob, {PATH: HIS})
    assert not git_conflicts(alice, bob)
    assert said == ""


def test_building_on_work_that_was_committed_after_its_last_footprint(host, agent, alice, bob):
    branch(alice, "feat/invites")
    write(alice, {PATH: HERS})
    sync(alice, bob)
    commit(alice, push=True)
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "--create", "feat/more", "origin/feat/invites")
    bob.sync()
    said = agent.edit(PATH, LATER)
    found = conflicts(bob)
    assert not git_conflicts(alice, bob)
    assert (found, ARISEN in said) == ([], False)


def test_a_forks_merged_work_is_no_rival(host, team, agent, bob):
    git(team.folder, "clone", "--quiet", "--bare", team.origin, "fork.git")
    carol = team.join("Carol", url=team.folder / "fork.git").take_part()
    carol.git("remote", "add", "plan", team.origin)
    carol.run("config", "set", "remote", "plan")
    branch(carol, "feat/c", {PATH: HERS})
    sync(carol, bob)
    assert carol.name in agent.read(PATH)
    carol.git("push", "--quiet", "plan", "HEAD:main")
    bob.sync()
    host.commit({PATH: LATER})
    pull(bob)
    sync(carol, bob)
    assert carol.name not in bob.agent("other").read(PATH)


def test_a_stack_whose_lower_branch_has_merged_main(invites, host, alice, bob):
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "--create", "feat/more", "origin/feat/invites")
    commit(bob, {PATH: crud(TOTAL, "0", text=HERS)})
    host.commit({PATH: crud(DELETE, "pass")})
    for member in (alice, bob):
        member.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main")
    commit(bob, {PATH: crud(TOTAL, "0", DELETE, "return", text=HERS)})
    sync(alice, bob, alice)
    found = conflicts(alice), conflicts(bob)
    assert not git_conflicts(alice, bob)
    assert found == ([], [])


def test_a_reviewers_copy_of_a_branch_that_was_amended(invites, agent, alice, bob):
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "feat/invites")  # To review it.
    bob.sync()
    bob.git("switch", "--quiet", "main")
    hers = alice.agent()
    hers.start()
    write(alice, {PATH: LATER})
    alice.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    alice.git("push", "--quiet", "--force")
    sync(alice, bob, alice)
    said = hers.step()
    assert (conflicts(alice), ARISEN in said) == ([], False)


def test_a_typo_fix_in_a_merged_migration_is_no_conflict(host, agent, alice, bob):
    branch(alice, "feat/a", {"shop/migrations/0002_a.py": django("0001_initial")})
    host.commit({"shop/migrations/0002_m.py": django("0001_initial")})
    pull(bob)
    sync(alice, bob)
    said = agent.edit("shop/migrations/0002_m.py", "# Note\n" + django("0001_initial"))
    assert conflicts(bob) == []
    assert ARISEN not in said


@pytest.mark.parametrize("way", ["merge", "squash", "rebase"])
def test_merged_work_is_no_rival_though_its_author_stays_on_its_branch(invites, agent, host, alice, bob, way):
    hers = alice.agent()
    hers.start(), hers.edit(PATH, HERS)
    write(alice, {"scratch.txt": "This keeps her footprint alive.\n"} if way == "squash" else {})
    alice.sync()
    host.merge("feat/invites", way, delete=False)
    pull(bob)
    bob.sync()
    assert agent.try_edit(PATH, HIS) == agent.edit(PATH, HIS) == ""
    sync(bob, alice)
    assert (agent.step(), conflicts(bob)) == ("", [])
    assert way == "squash" or (hers.step(), conflicts(alice)) == ("", [])


def test_a_deleted_branch_is_no_rival_also_after_its_author_prunes(invites, agent, host, alice, bob):
    hers = alice.agent()
    hers.start(), hers.edit(PATH, HERS)
    alice.sync()
    host.delete("feat/invites")
    bob.sync()
    assert agent.try_edit(PATH, HIS) == agent.edit(PATH, HIS) == ""
    alice.git("fetch", "--quiet", "--prune")
    sync(alice, bob)
    assert (agent.step(), conflicts(bob)) == ("", [])


def test_a_checkout_with_no_remote_tracking_refs_has_no_work_of_its_own(host, agent, alice, bob):
    host.commit({PATH: HERS})
    pull(alice)
    for ref in alice.git("for-each-ref", "--format=%(refname)", "refs/remotes").split():
        alice.git("update-ref", "--no-deref", "-d", ref)
    alice.agent().start()
    pull(bob)
    sync(alice, bob)
    assert agent.try_edit(PATH, HIS) == agent.edit(PATH, HIS) == ""
    write(alice, {PATH: crud("invite(", "ask(", text=HERS)})
    sync(alice, bob)
    assert conflicts(bob) == LINES


def test_a_file_of_that_name_in_another_repository_is_another_file(host, team, bob):
    git(team.folder, "init", "--quiet", "--bare", "--initial-branch=main", "other.git")
    carol = team.join("Carol", url=team.folder / "other.git").take_part()
    commit(carol, {"other.py": "x = 1\n"}, push=True)
    carol.git("remote", "add", "plan", team.origin)
    carol.run("config", "set", "remote", "plan")
    write(carol, {"new.py": "a = 1\n"})
    carol.git("add", "new.py")
    write(bob, {"new.py": "b = 1\n"})
    sync(carol, bob)
    assert carol.name in [line["member"] for line in bob.json("status")["unmerged"]]
    assert conflicts(bob) == []
