"""Every pushed branch counts, with or without hivemind behind it, unless it is noise."""

import os
from contextlib import closing

import pytest

from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.sync import listing, mainline
from hivemind_helper.sync.remote import Heads
from tests.code import RENAMED, USES_IT, branch, commit, pull, write
from tests.conflicts.shop import CRUD, ELSEWHERE, HERS, HIS, LATER, PATH, STOPPED
from tests.reach.people import Guest, checked, conflicts, fork, many_branches, was_away
from tests.rigs.loopback import wait_for
from tests.team import git, sync

pytestmark = pytest.mark.slow


def test_a_guests_branch_stops_an_edit_and_is_named_by_check(agent, carol, bob):
    carol.push("fix/users", {PATH: HERS})
    bob.sync()
    assert agent.try_edit(PATH, ELSEWHERE) == ""
    assert agent.try_edit(PATH, HIS).splitlines()[1:-1] == [
        f"🎯 Carol Diaz has changed the same lines of {PATH} (`Users.create_user`, line 8) on fix/users",
        f"   Their change: git fetch origin fix/users && git diff HEAD...FETCH_HEAD -- :/{PATH}",
        "If your task needs those lines, repeat the edit: it will go through.",
    ]
    write(bob, {PATH: HIS})
    untouched = bob.fingerprint()
    found = checked(bob)
    assert [(each["member"], each["author"], each["branch"], each["line"]) for each in found["conflicts"]] == [
        (None, "Carol Diaz", "fix/users", 8)
    ]
    assert found["unchecked"] == [] and bob.fingerprint() == untouched


@pytest.mark.parametrize(("end", "told"), [("merged", "Pull the default branch"), ("deleted", "↩ Withdrawn")])
def test_a_guests_break_is_told_and_followed_to_its_end(agent, host, carol, bob, end, told):
    agent.edit("greet.py", USES_IT)
    carol.push("names", {"models.py": RENAMED})
    bob.sync()
    said = agent.step()
    assert "Carol Diaz renamed `User.full_name` to `User.display_name` in models.py [unmerged: on branch names]" in said
    assert [use["path"] for use in checked(bob)["unadapted"]] == ["greet.py"]
    host.merge("names") if end == "merged" else host.delete("names")
    bob.sync()
    assert told in agent.step()


def test_a_lost_cache_withdraws_nothing(agent, carol, bob):
    agent.edit("greet.py", USES_IT)
    carol.push("names", {"models.py": RENAMED})
    bob.sync()
    assert "BREAKING" in agent.step()
    mainline.discard(bob.hive().store)
    bob.sync()
    assert agent.step() == "" and checked(bob)["unadapted"]


def test_a_removed_remote_withdraws_nothing(team, agent, bob):
    bob.git("remote", "add", "dan", url := fork(team))
    agent.edit("greet.py", USES_IT)
    Guest(team, "Dan", url).push("names", {"models.py": RENAMED})
    bob.sync()
    assert "BREAKING" in agent.step()
    bob.git("remote", "remove", "dan")
    bob.sync()
    assert agent.step() == ""


def test_a_push_that_crosses_a_listing_is_not_taken_for_a_forced_one(host, bob):
    def answer_late(asked):
        before = Heads("main", {"main": bob.git("rev-parse", "HEAD")})
        commit(bob, {"models.py": RENAMED}, push=True)
        return before

    listing.update(store := bob.hive().store, listing.EVERY_BRANCH, answer_late)
    with closing(RepoSnapshot(store)) as work:
        assert work.trunk.tip == bob.git("rev-parse", "HEAD")


def test_an_author_hears_that_a_guests_branch_uses_what_she_breaks(agent, carol, bob):
    carol.push("greeting", {"greet.py": USES_IT})
    agent.edit("models.py", RENAMED)
    bob.sync()
    said = agent.step()
    assert "Carol Diaz's work on greeting uses `User.full_name`" in said and "they have no hivemind" in said


def test_bots_releases_and_old_branches_are_no_noise_but_cloud_agents_count(carol, bob):
    carol.push("dependabot/pip/db-2", {PATH: HERS})
    carol.push("bump", {PATH: HERS}, author="renovate[bot]")
    carol.push("last-month", {PATH: HERS}, days_ago=15)
    was_away(bob, days=16)
    for name in ("release/1.2", "2.3.x", "stable", "v4", "staging"):
        carol.push(name, {PATH: HERS}, name)
    carol.push("backport", {"models.py": RENAMED}, start="origin/release/1.2")
    carol.push("copilot/fix-1", {PATH: LATER}, author="copilot-swe-agent[bot]")
    carol.push("release/notes-page", {PATH: HERS}, "Notes")
    carol.git("merge", "--quiet", "--no-edit", "--strategy=ours", "origin/release/1.2")
    carol.git("push", "--quiet", "origin", "HEAD")
    write(bob, {PATH: HIS, "greet.py": USES_IT})
    assert sorted(name for name, _, _ in conflicts(bob)) == ["copilot/fix-1", "release/notes-page"]
    assert checked(bob)["unadapted"] == []


@pytest.mark.parametrize("way", ["merge", "squash", "rebase"])
def test_a_merged_branch_that_nobody_deleted_is_no_rival_after_main_goes_on(host, carol, bob, way):
    carol.push("fix/users", {PATH: HERS})
    host.commit({"other.txt": "x\n"})
    host.merge("fix/users", way, delete=False)
    host.commit({PATH: LATER})
    bob.git("pull", "--quiet")
    write(bob, {PATH: HIS})
    assert conflicts(bob) == [] and bob.json("status")["conflicts"] == []


@pytest.mark.parametrize("name", ["fix/users", "main"])
def test_a_fork_is_followed_without_the_user_fetching_it(team, agent, bob, name):
    bob.git("remote", "add", "dan", url := fork(team))
    Guest(team, "Dan", url).push(name, {PATH: HERS, "models.py": RENAMED})
    write(bob, {PATH: HIS, "greet.py": USES_IT})
    assert conflicts(bob) == [(f"dan/{name}", PATH, "lines")]
    said = agent.step()
    assert f"git fetch dan {name} &&" in said and f"[unmerged: on branch dan/{name}]" in said
    url.rename(url.with_name("gone"))
    bob.sync()
    assert [each["branch"] for each in checked(bob)["unchecked"]] == ["dan/*"]


def test_another_projects_remote_is_not_fetched(team, host, bob):
    git(team.folder, "init", "--quiet", "vendor")
    git(team.folder / "vendor", "-c", "user.name=V", "commit", "--quiet", "--allow-empty", "--message=Theirs")
    bob.git("remote", "add", "vendor", team.folder / "vendor")
    assert conflicts(bob) == [] and checked(bob)["unchecked"] == []
    assert not (bob.home / "code-fetched").exists()


def test_ones_own_pushed_branch_is_no_rival_after_an_amend_but_a_guests_push_to_it_is(host, carol, bob):
    branch(bob, "feat/register", {PATH: HIS})
    write(bob, {PATH: LATER})
    bob.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    assert conflicts(bob) == []
    carol.push("feat/register", {PATH: HERS}, start="origin/feat/register")
    assert conflicts(bob) == [("feat/register", PATH, "lines")]


def test_a_members_branch_is_one_rival_however_much_of_it_is_pushed(host, alice, bob):
    branch(alice, "feat/invites", {PATH: HERS})
    write(alice, {PATH: LATER, "util.py": "def slugify(text):\n    return text\n"})
    write(bob, {PATH: HIS, "util.py": "def slugify(text):\n    return text.upper()\n"})
    sync(alice, bob)
    assert [(each["member"], each["path"]) for each in checked(bob)["conflicts"]] == [
        (alice.name, PATH),
        (alice.name, "util.py"),
    ]


@pytest.mark.parametrize("option", ["--single-branch", "--filter=blob:none"])
def test_a_clone_that_lacks_the_branches_or_their_files_fetches_them(team, host, carol, option):
    git(team.origin, "config", "uploadpack.allowFilter", "true")
    carol.push("fix/users", {PATH: HERS, "models.py": RENAMED})
    eve = team.join("Eve", option, url=f"file://{team.origin}")
    write(eve, {PATH: HIS, "greet.py": USES_IT})
    assert conflicts(eve) == [("fix/users", PATH, "lines")]
    found = checked(eve)
    assert ([use["key"] for use in found["unadapted"]], found["unchecked"]) == (["User.full_name"], [])


def test_an_old_branch_is_fetched_once_and_a_daemon_lists_a_large_host_by_turns(team, host, bob):
    many_branches(team, 450, days_ago=30)
    was_away(bob, days=31)
    bob.sync()
    store = bob.hive().store
    mainline.discard(store)
    bob.run("sync")
    assert not list(bob.home.glob("code.git/refs/fetched/*"))
    store.unattended = True
    assert listing.to_ask_for(store) == ["main"]
    os.utime(bob.home / "branches.json.whole", (0, 0))
    assert listing.to_ask_for(store) == listing.EVERY_BRANCH


@pytest.mark.parametrize("option", ["--no-tags", "--filter=blob:none", "--depth=1"])
def test_the_cache_drops_what_forced_pushes_leave_behind(team, carol, monkeypatch, option):
    git(team.origin, "config", "uploadpack.allowFilter", "true")
    bob = team.join("Eve", option, url=f"file://{team.origin}")
    monkeypatch.setattr(mainline, "_SPARE_BYTES", 0)
    for _ in range(8):
        carol.push("data", {"blob.txt": os.urandom(500_000).hex()})
        assert bob.run("sync").stderr.count("could not be read") == 0
    assert sum(path.stat().st_size for path in bob.home.glob("code.git/objects/*/*")) < 2_500_000


def test_a_daemon_tells_of_a_guests_push(host, carol, bob, live):
    branch(bob, "feat/register", {PATH: HIS})
    (agent := bob.agent()).start()
    carol.push("fix/users", {PATH: HERS})
    wait_for(lambda: "Carol Diaz has changed the same lines" in agent.step(), "the conflict")
    commit(carol, {PATH: ELSEWHERE}, push=True)
    (other := bob.agent("other")).step(agent_id="new")
    wait_for(lambda: STOPPED in other.try_edit(PATH, HIS.replace("sum(lines)", "0"), agent_id="new"), "the stop")


def test_old_commits_that_are_pushed_today_count(host, carol, bob):
    branch(bob, "his", {PATH: HIS})
    assert conflicts(bob) == []
    carol.push("after-the-holiday", {PATH: HERS}, days_ago=15)
    assert conflicts(bob) == [("after-the-holiday", PATH, "lines")]


def test_a_dead_fork_does_not_stop_the_hosts_branches(team, agent, carol, bob):
    bob.git("remote", "add", "dan", url := fork(team))
    Guest(team, "Dan", url).push("his-own", {"dan.txt": "x\n"})
    bob.sync()
    url.rename(url.with_name("gone"))
    mainline.discard(bob.hive().store)  # as happens each day
    carol.push("hers", {PATH: HERS})
    write(bob, {PATH: HIS})
    bob.run("sync", code=None)
    assert [each["branch"] for each in checked(bob)["conflicts"]] == ["hers"]


def test_a_forks_stale_copy_of_a_branch_is_no_rival(team, host, carol, bob):
    carol.push("hers", {PATH: HERS})
    bob.git("remote", "add", "mine", fork(team))
    carol.push("hers", {PATH: ELSEWHERE}, start="origin/hers")
    branch(bob, "his", {PATH: HIS})
    assert conflicts(bob) == []


def test_a_squashed_branch_whose_file_main_had_renamed_is_merged(host, carol, bob):
    carol.push("hers", {PATH: HERS})
    host.commit({PATH: None, "api/store.py": CRUD})
    host.merge("hers", delete=False)
    host.commit({"api/store.py": LATER})
    pull(bob)
    branch(bob, "his", {"api/store.py": HIS})
    assert conflicts(bob) == []
