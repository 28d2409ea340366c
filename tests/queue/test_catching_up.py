"""After the first has landed, been rewritten or been given up, no conflict is resolved twice."""

import pytest

from tests.code import commit, pull
from tests.conflicts.shop import CRUD, DELETE, HERS, HIS, INSERT, PATH, crud
from tests.queue.following import BOTH, REVIEWED, bob_builds_on_alice, checked, commands_in, finish, follow, steps
from tests.team import sync

FIXED = crud(DELETE, "db.archive(user)", text=HERS)


@pytest.fixture
def built(team, host, alice, bob):
    team.play(bob_builds_on_alice, alice, bob)


def landed(host, name="feat/signup"):
    host.merge(name)
    return (host.path / PATH).read_text(encoding="utf-8")


@pytest.mark.parametrize("way", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("fix", ["none", "seen", "unseen"])
def test_it_lands_with_the_review_fix_and_no_second_conflict(built, host, alice, bob, way, fix):
    his = bob.agent()
    his.start()
    if fix != "none":
        commit(alice, {PATH: FIXED}, push=True)
    if fix == "seen":
        sync(alice, bob)
    host.merge("feat/invites", way)
    bob.sync()
    commands = commands_in(his.step())
    assert bool(commands) == (way != "merge") and "--force" not in " ".join(commands)
    assert follow(bob, commands) == [] and steps(bob) == []
    assert landed(host) == (BOTH if fix == "none" else crud(DELETE, "db.archive(user)", text=BOTH))


def test_a_fix_that_is_made_in_the_squash_counts_though_the_branch_is_kept(built, host, bob):
    host.merge("feat/invites", delete=False, amend={PATH: FIXED})
    bob.sync()
    assert follow(bob, steps(bob)) == []
    assert landed(host) == crud(DELETE, "db.archive(user)", text=BOTH)


def test_a_fix_of_the_very_line_is_all_that_is_left_to_resolve(built, host, alice, bob):
    commit(alice, {PATH: REVIEWED}, push=True)
    host.merge("feat/invites")
    sync(alice, bob)
    step = checked(bob)["next"][0]
    assert "commit-tree" in step["run"] and f"Where git stops, in {PATH}" in step["why"]


def test_only_the_push_is_left_after_catching_up(built, host, bob):
    host.merge("feat/invites")
    bob.sync()
    catch_up, push = steps(bob)
    follow(bob, [catch_up])
    assert steps(bob) == [push]


def test_a_later_catch_up_is_a_plain_merge(built, host, bob):
    host.merge("feat/invites")
    bob.sync()
    follow(bob, steps(bob))
    host.commit({PATH: REVIEWED})
    bob.sync()
    assert steps(bob)[0] == "git fetch origin main && git merge --no-edit FETCH_HEAD"


def test_a_new_clone_of_the_branch_needs_no_memory(built, host, team):
    host.merge("feat/invites")
    again = team.join("Bob", "--branch=feat/signup", folder="again")
    assert follow(again, steps(again)) == []
    assert landed(host) == BOTH


def test_a_first_that_is_amended_is_merged_again_with_no_conflict(built, host, alice, bob):
    (alice.path / PATH).write_text(FIXED, encoding="utf-8")
    alice.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    alice.git("push", "--quiet", "--force")
    sync(alice, bob)
    assert follow(bob, steps(bob)) == []
    host.merge("feat/invites")
    bob.sync()
    assert follow(bob, steps(bob)) == []
    assert landed(host) == crud(DELETE, "db.archive(user)", text=BOTH)


def test_a_branch_that_was_started_from_the_first_catches_up_too(host, alice, bob):
    finish(alice, "invites", {PATH: HERS})
    bob.git("pull", "--quiet", "origin", "feat/invites")
    commit(bob, {PATH: BOTH}, push=True)
    host.merge("feat/invites")
    bob.sync()
    assert follow(bob, steps(bob)) == []
    assert landed(host) == BOTH


@pytest.mark.slow
def test_three_on_one_line_each_resolve_once(built, host, team, alice, bob):
    carol, everyones = team.join("Carol"), crud(INSERT, "audit(invite(register(email)))")
    pull(carol)
    bob.run("done", "signup")
    sync(bob, carol)
    carol.add("task", "audit", "Audit it")
    carol.git("switch", "--quiet", "--create", "feat/audit")
    carol.run("claim", "audit")
    finish(carol, "audit", {PATH: crud(INSERT, "audit(email)")})
    sync(bob, carol)
    assert follow(carol, steps(carol), everyones) == [PATH]
    for name in ("feat/invites", "feat/signup"):
        host.merge(name)
        for member in (carol, bob, carol):
            member.sync()
            assert follow(member, steps(member)) == []
    assert landed(host, "feat/audit") == everyones


def test_an_abandoned_first_is_taken_out_again(built, host, alice, bob):
    his = bob.agent()
    his.start()
    host.delete("feat/invites")
    bob.sync()
    said = his.step()
    assert "feat/invites is gone, and none of its code has been merged" in said
    assert follow(bob, commands_in(said)) == [] and steps(bob) == []
    assert landed(host) == HIS


def test_so_is_one_that_was_built_on_before_any_conflict_and_no_queue_calls_that_ready(host, alice, bob):
    finish(alice, "invites", {PATH: HERS})
    sync(alice, bob)
    follow(bob, commands_in(bob.agent().read(PATH)))
    finish(bob, "signup", {PATH: BOTH})
    sync(bob, alice)
    bob.git("switch", "--quiet", "main")
    host.delete("feat/invites")
    alice.git("switch", "--quiet", "main")
    alice.git("branch", "--quiet", "-D", "feat/invites")
    sync(alice, bob, alice)

    def states():
        return [[line["state"] for line in each.json("queue")["queue"]] for each in (alice, bob)]

    assert states() == [["needs_update"], ["needs_update"]]
    assert "never merged" in alice.run("queue").stdout
    assert [line["passed"] for line in alice.json("queue", "--run", "true")["queue"]] == [None]
    his = bob.agent()
    follow(bob, commands_in(his.start() + his.step()))
    assert follow(bob, steps(bob), HIS) == [PATH]
    sync(bob, alice)
    assert states() == [["ready"], ["ready"]] and landed(host) == HIS


def test_a_kept_branch_that_has_landed_inside_anothers_squash_leaves_the_queue(host, alice, bob):
    finish(alice, "invites", {PATH: HERS, "invites.py": "days = 7\n"})
    sync(alice, bob)
    finish(bob, "signup", {PATH: HIS})
    follow(bob, steps(bob), crud(INSERT, "register(invite(email))"))
    host.merge("feat/signup")
    sync(bob, alice, bob)
    assert bob.json("queue")["queue"] == []


def test_a_branch_that_was_merged_into_ours_and_deleted_is_not_abandoned(host, alice, bob):
    commit(bob, {"his.py": "x = 1\n"})
    finish(alice, "invites", {PATH: HERS})
    bob.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "feat/invites")
    sync(alice, bob)
    bob.git("push", "--quiet", "origin", "HEAD", ":feat/invites")
    sync(bob, alice, bob)
    assert steps(bob) == []


def test_our_own_commits_never_pass_for_landed_when_only_a_part_was_picked(host, bob):
    commit(bob, {PATH: HIS, "his.py": "x = 1\n"})
    host.commit({PATH: HIS})
    host.commit({PATH: crud(INSERT, "enrol(email)", text=CRUD)})
    bob.sync()
    follow(bob, steps(bob), HIS)
    assert (bob.path / "his.py").exists()
