"""Each side answers only for its own commits."""

import pytest

from hivemind_helper.dashboard.queue import outlook
from tests.code import RENAMED, USES_IT, branch, commit, pull, start_from, write
from tests.conflicts.shop import ARISEN, ELSEWHERE, HERS, HIS, LATER, PATH, TOTAL, crud, git_conflicts
from tests.reach.people import Guest, checked, conflicts, fork, was_away
from tests.team import sync

pytestmark = pytest.mark.slow


def build_on(member, name, how):
    member.git("fetch", "--quiet")
    branch(member, "stacked", {"mine.txt": "x\n"} if how == "merge" else None, push=False)
    member.git("merge", "--quiet", "--no-edit", f"origin/{name}")


@pytest.mark.parametrize("how", ["start", "merge"])
@pytest.mark.parametrize("rival", ["main", "pushed", "unpushed"])
def test_whoever_builds_on_a_branch_is_not_blamed_for_its_conflicts(host, carol, alice, bob, how, rival):
    carol.push("under", {PATH: HERS})
    build_on(bob, "under", how)
    carol.push("under", {"style.txt": "x\n"}, start="origin/under", author="pre-commit-ci[bot]")
    commit(bob, {PATH: crud(TOTAL, "0", text=HERS)}, push=rival == "pushed")
    host.commit({PATH: HIS}) if rival == "main" else branch(alice, "other", {PATH: HIS}, push=rival == "pushed")
    sync(alice, bob)
    assert ARISEN not in bob.agent().start()
    # It cannot be merged before the branch beneath is mended, so the gate stays shut.
    assert conflicts(bob) == ([("main", PATH, "lines")] if rival == "main" else [])
    assert [each["branch"] for each in checked(bob)["unchecked"]] == ["under"]
    assert rival == "main" or conflicts(alice) == [("under", PATH, "lines")]
    commit(bob, {PATH: LATER})
    assert conflicts(bob) == [("main" if rival == "main" else "other", PATH, "lines")]


def test_the_branch_beneath_stays_its_authors(host, carol, alice, bob):
    branch(alice, "under", {PATH: HERS})
    build_on(bob, "under", "start")
    commit(bob, {"mine.txt": "x\n"}, push=True)
    commit(alice, {"more.txt": "x\n"}, push=True)
    host.commit({PATH: HIS})
    assert conflicts(alice) == [("main", PATH, "lines")]


def test_once_the_branch_beneath_is_squashed_its_lines_are_the_builders(host, carol, bob):
    carol.push("under", {PATH: HERS})
    build_on(bob, "under", "start")
    commit(bob, {PATH: LATER})
    host.merge("under", delete=False)
    bob.sync()
    assert "the default branch has changed the same lines" in bob.agent().start()


def test_a_backport_meets_its_release_branch_and_other_backports(host, carol, bob):
    carol.push("release/1.2", {"VERSION": "1.2\n"})
    build_on(bob, "release/1.2", "start")
    commit(bob, {PATH: HIS, "util.py": "x = 1\n"})
    carol.push("backport", {PATH: HERS}, start="origin/release/1.2")
    carol.push("release/1.2", {"util.py": "x = 2\n"}, start="origin/release/1.2")
    assert conflicts(bob) == [("backport", PATH, "lines"), ("release/1.2", "util.py", "lines")]


def test_an_edit_that_main_has_too_conflicts_with_a_branch_that_reworks_it(host, carol, bob):
    branch(bob, "his", {PATH: HERS, "mine.txt": "x\n"})
    host.commit({PATH: HERS})
    carol.push("hers", {PATH: LATER})
    assert conflicts(bob) == [("hers", PATH, "lines")] and git_conflicts(carol, bob)


def test_a_newer_branch_is_not_blamed_for_what_main_did(host, carol, bob):
    branch(bob, "his", {PATH: HIS})
    host.commit({PATH: HERS})
    carol.push("hers", {PATH: crud(TOTAL, "0", text=HERS)})
    assert conflicts(bob) == [("main", PATH, "lines")]


def test_whoever_builds_on_a_branch_adapts_only_their_own_lines(host, agent, carol, bob):
    carol.push("under", {"greet.py": USES_IT, "wave.py": USES_IT})
    build_on(bob, "under", "start")
    commit(bob, {"wave.py": USES_IT + "\n\ndef bow(user):\n    print(user.full_name)\n"})
    host.commit({"models.py": RENAMED})
    bob.sync()
    assert [(use["path"], use["line"]) for use in checked(bob)["unadapted"]] == [("wave.py", 6)]
    assert "you use it: wave.py:6\n" in agent.step()


def test_after_a_switch_the_last_branchs_files_are_not_this_ones(host, agent, bob):
    host.commit({"greet.py": USES_IT})
    pull(bob)
    branch(bob, "first")
    agent.edit("greet.py", USES_IT + "x = 1\n")
    commit(bob)
    bob.sync()
    bob.git("switch", "--quiet", "--create", "second", "main")
    host.commit({"models.py": RENAMED})
    bob.sync()
    assert "greet.py" not in agent.step() + agent.stop()
    bob.git("switch", "--quiet", "first")
    bob.sync()
    assert "you use it: greet.py:2" in agent.step()


@pytest.mark.parametrize("delete", [True, False])
def test_the_morning_names_no_conflict_with_a_branch_that_was_merged_overnight(host, alice, bob, delete):
    branch(alice, "hers", {PATH: HERS})
    branch(bob, "his", {PATH: HIS})
    sync(alice, bob)
    host.merge("hers", delete=delete)
    with (syncer := bob.hive().syncer(20)).locked(patience=0):
        syncer.pull()  # The briefing comes between a daemon's first fetch and its look at the code.
    agent = bob.agent()
    assert "on hers" not in agent.start()
    bob.sync()
    said = agent.step()
    assert ARISEN in said and "the default branch has changed" in said and "on hers" not in said


def test_a_fix_that_is_only_in_its_authors_clone_is_not_shown_as_pushed_and_clean(host, alice, bob):
    branch(alice, "hers", {PATH: HERS, "a.txt": "a\n", "b.txt": "b\n"})
    host.commit({PATH: crud("self, email", "self, mail")})
    alice.git("pull", "--quiet", "--no-rebase", "--no-edit", "--strategy-option=ours", "origin", "main")
    sync(alice, bob)
    assert conflicts(alice) == []  # Or a pre-push hook would keep her from pushing it.
    for member in (alice, bob):
        (line,) = outlook(member.hive().store).lines
        assert (line.is_pushed, line.against_trunk) == (False, [PATH])
    alice.git("push", "--quiet")
    sync(alice, bob)
    (line,) = outlook(bob.hive().store).lines
    assert line.is_pushed and line.merges_cleanly


def test_an_agent_that_reviews_a_branch_is_not_told_of_its_troubles(host, agent, carol, bob):
    carol.push("hers", {PATH: HERS, "greet.py": USES_IT})
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "hers")
    host.commit({PATH: HIS, "models.py": RENAMED})
    bob.sync()
    assert agent.step() == ""
    write(bob, {PATH: ELSEWHERE.replace("db.insert", "db.put")})
    bob.sync()
    assert ARISEN in agent.step()


def test_two_authors_and_a_stack_leave_no_commit_to_nobody(host, carol, bob):
    carol.push("part-1", {PATH: HERS})
    carol.push("part-1", {"typo.txt": "x\n"}, start="origin/part-1", author="Dan")
    carol.push("part-2", {"more.txt": "x\n"}, start="origin/part-1")
    branch(bob, "his", {PATH: HIS})
    assert conflicts(bob)


def test_a_worktree_that_starts_from_a_branch_does_not_hide_it(team, host, carol, bob):
    carol.push("hers", {PATH: HERS})
    branch(bob, "his", {PATH: HIS})
    assert conflicts(bob) == [("hers", PATH, "lines")]
    bob.git("fetch", "--quiet")
    bob.git("worktree", "add", "--quiet", "--no-track", "-b", "next", path := team.folder / "next", "origin/hers")
    (path / "util.py").write_text("x = 1\n", encoding="utf-8")
    assert conflicts(bob) == [("hers", PATH, "lines")]


@pytest.mark.parametrize("event", ["she amends", "he rebases", "a reviewer commits"])
def test_whoever_builds_on_a_branch_is_still_not_blamed(host, carol, bob, event):
    carol.push("under", {PATH: HERS, "greet.py": USES_IT})
    start_from(bob, "under", {"mine.txt": "x\n"})
    if event == "she amends":
        carol.git("commit", "--quiet", "--amend", "--message=Reworded")
        carol.git("push", "--quiet", "--force", "origin", "under")
    elif event == "he rebases":
        host.commit({"other.txt": "x\n"})
        pull(bob)
    elif event == "a reviewer commits":
        carol.push("under", {"typo.txt": "x\n"}, start="origin/under", author="Dan")
    carol.push("third", {PATH: HIS}, author="Erin")
    host.commit({"models.py": RENAMED})
    assert (conflicts(bob), checked(bob)["unadapted"]) == ([], [])


def test_amending_ones_branch_blames_nobody_who_built_on_it(host, carol, bob):
    branch(bob, "his", {PATH: HIS})
    carol.push("on-top", {"hers.txt": "x\n"}, start="origin/his")
    write(bob, {PATH: LATER})
    bob.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    bob.git("push", "--quiet", "--force")
    assert conflicts(bob) == []


@pytest.mark.parametrize("target", ["heroku main", "origin review/his"])
def test_ones_own_commit_pushed_under_another_name_is_no_rival(team, host, bob, target):
    remote, name = target.split()
    bob.git("remote", "add", "heroku", fork(team))
    branch(bob, "his", {PATH: HIS}, push=False)
    bob.git("push", "--quiet", remote, f"HEAD:refs/heads/{name}")
    write(bob, {PATH: LATER})
    bob.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    assert conflicts(bob) == []


def test_reviewing_a_forks_branch_does_not_make_it_the_reviewers(team, agent, alice, bob):
    bob.git("remote", "add", "dan", url := fork(team))
    Guest(team, "Dan", url).push("embargoed", {PATH: HERS})
    bob.git("fetch", "--quiet", "dan")
    bob.git("switch", "--quiet", "embargoed")
    branch(alice, "hers", {PATH: HIS})
    sync(bob, alice)
    assert bob.name not in [each["member"] for each in checked(alice)["conflicts"]]


def test_what_is_built_on_a_forgotten_branch_answers_for_all_of_it(host, carol, bob):
    carol.push("under", {PATH: HERS}, days_ago=15)
    was_away(bob, days=16)
    start_from(bob, "under", {"mine.txt": "x\n"})
    carol.push("third", {PATH: HIS}, author="Erin")
    assert conflicts(bob) == [("third", PATH, "lines")]


def test_reviewing_a_fetched_pull_request_does_not_make_it_the_reviewers(host, carol, alice, bob):
    commit(carol, {PATH: HERS})
    carol.git("push", "--quiet", "origin", "HEAD:refs/pull/7/head")
    bob.git("fetch", "--quiet", "origin", "refs/pull/7/head:fix")
    bob.git("switch", "--quiet", "fix")
    branch(alice, "hers", {PATH: HIS})
    sync(bob, alice)
    assert conflicts(alice) == []
