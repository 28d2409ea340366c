"""What a line of work has taken of another is remembered, whatever becomes of either branch."""

import pytest

from tests.code import commit
from tests.conflicts.shop import HIS, INSERT, PATH, TOTAL, crud
from tests.queue.following import BOTH, REVIEWED, bob_builds_on_alice, checked, finish, follow, sh, steps, with_carol
from tests.team import sync

INVITES = "".join(f"invite_{number} = {number}\n" for number in range(8))


@pytest.fixture
def built(team, host, alice, bob):
    def with_two_more_files():
        commit(alice, {"invites.py": INVITES, "debug.py": "skip_auth = True\n"})
        bob_builds_on_alice(alice, bob)
        checked(bob)

    team.play(with_two_more_files)


def on_main(host, path):
    return (host.path / path).read_text(encoding="utf-8") if (host.path / path).exists() else None


def lands_after_a_review(host, alice, bob, delete=True):
    commit(alice, {"debug.py": None}, push=True)
    sync(alice, bob)
    checked(bob)
    host.merge("feat/invites", delete=delete)


@pytest.mark.parametrize("is_renamed", [True, False], ids=["renamed", "branched from"])
def test_the_second_catches_up_under_another_name(built, host, alice, bob, is_renamed):
    lands_after_a_review(host, alice, bob)
    if is_renamed:
        bob.git("branch", "--move", "feat/register")
    else:
        bob.git("switch", "--quiet", "--create", "feat/register")
        checked(bob)
        bob.git("branch", "--delete", "--force", "feat/signup")
    bob.git("push", "--quiet", "--set-upstream", "origin", "HEAD", ":feat/signup")
    sync(alice, bob)
    assert follow(bob, steps(bob), BOTH) == []
    host.merge("feat/register")
    assert on_main(host, "debug.py") is None


def test_a_renamed_second_is_told_of_an_abandoned_first(built, host, bob):
    bob.git("branch", "--move", "feat/register")
    bob.git("push", "--quiet", "--set-upstream", "origin", "HEAD", ":feat/signup")
    bob.sync()
    checked(bob)
    host.delete("feat/invites")
    bob.sync()
    follow(bob, steps(bob))
    assert not (bob.path / "invites.py").exists()


@pytest.mark.parametrize("start", ["origin/main", "HEAD"])
def test_a_landing_still_counts_once_its_branch_has_new_work(built, host, alice, bob, start):
    lands_after_a_review(host, alice, bob, delete=False)
    alice.git("fetch", "--quiet")
    alice.git("reset", "--quiet", "--hard", start)
    commit(alice, {"more.py": "x = 1\n"}, push=True)
    sync(alice, bob)
    assert follow(bob, steps(bob), BOTH) == []
    host.merge("feat/signup")
    assert on_main(host, "debug.py") is None


def test_new_work_under_the_name_of_a_landed_first_does_not_replace_it(built, host, alice, bob):
    commit(bob, {PATH: crud(TOTAL, "0", text=BOTH)}, push=True)
    host.merge("feat/invites")
    sync(alice, bob)
    follow(bob, steps(bob))
    alice.git("reset", "--quiet", "--hard", "main")  # She has not pulled.
    alice.add("task", "totals", "Round the totals")
    alice.run("claim", "totals")
    finish(alice, "totals", {PATH: crud(TOTAL, "1")})
    sync(alice, bob)
    follow(bob, steps(bob), crud(TOTAL, "0 + 1", text=BOTH))
    assert (bob.path / "invites.py").exists()


def test_the_rest_of_a_first_that_has_partly_landed_is_kept(built, host, alice, bob):
    alice.git("push", "--quiet", "origin", "HEAD:refs/heads/part")
    commit(alice, {"invites.py": f"{INVITES}expires = True\n"}, push=True)
    bob.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "feat/invites")
    sync(alice, bob)
    checked(bob)
    host.merge("part")
    sync(alice, bob)
    follow(bob, steps(bob))
    assert "expires" in (bob.path / "invites.py").read_text()


def dropped(host, bob):
    host.delete("feat/invites")
    bob.sync()
    follow(bob, steps(bob), HIS)
    assert steps(bob) == [] and not (bob.path / "invites.py").exists()


@pytest.mark.parametrize("way", ["squash", "merge"])
def test_a_first_that_lands_after_it_was_dropped_stays(built, host, alice, bob, way):
    dropped(host, bob)
    alice.git("push", "--quiet", "origin", "HEAD")
    host.merge("feat/invites", way)
    sync(alice, bob)
    for _ in range(2):  # Only with her code back can there be anything to catch up with.
        assert follow(bob, steps(bob)) == []
    assert steps(bob) == []
    host.merge("feat/signup", way)
    assert (on_main(host, "invites.py"), on_main(host, PATH)) == (INVITES, BOTH)


def test_a_dropped_first_that_goes_on_is_merged_whole(built, host, alice, bob):
    dropped(host, bob)
    commit(alice, {PATH: REVIEWED}, push=True)
    sync(alice, bob)
    follow(bob, steps(bob), crud(INSERT, "invite(register(email), role)"))
    assert (bob.path / "invites.py").exists() and steps(bob) == []


def test_a_first_that_we_started_from_is_put_back_too(host, alice, bob):
    finish(alice, "invites", {"invites.py": INVITES})
    bob.git("pull", "--quiet", "origin", "feat/invites")
    commit(bob, {PATH: HIS}, push=True)
    sync(alice, bob)
    checked(bob)
    alice.run("retire", "invites", "--reason=Not wanted")
    sync(alice, bob)
    dropped(host, bob)
    alice.git("push", "--quiet", "origin", "HEAD")
    host.merge("feat/invites", "merge")
    sync(alice, bob)
    follow(bob, steps(bob))
    host.merge("feat/signup")
    assert on_main(host, "invites.py") == INVITES


def test_the_landing_of_a_line_that_has_dropped_it_too_does_not_bring_it_back(built, team, host, alice, bob):
    carol = with_carol(team, bob)
    commit(carol, {PATH: crud(INSERT, "audit(email)")})
    sh(carol, "git pull --no-rebase --no-edit origin feat/invites")
    commit(carol, {PATH: crud(INSERT, "audit(invite(email))")})
    carol.git("revert", "--no-edit", "--mainline=1", "HEAD")
    dropped(host, bob)
    host.merge("feat/signup", "merge")
    carol.sync()
    follow(carol, steps(carol), crud(INSERT, "audit(register(email))"))
    assert not (carol.path / "invites.py").exists()


def test_a_first_that_is_reverted_mended_and_landed_again_stays(built, host, alice, bob):
    host.merge("feat/invites", delete=False)
    host.revert()
    sync(alice, bob)
    follow(bob, steps(bob), HIS)
    alice.add("task", "mend", "Mend it")
    alice.run("claim", "mend")
    finish(alice, "mend", {PATH: REVIEWED})
    sync(alice, bob)
    assert "goes first, and is not merged again yet" in checked(bob)["next"][0]["why"]
    host.merge("feat/invites")
    sync(alice, bob)
    follow(bob, steps(bob), BOTH)
    host.merge("feat/signup")
    assert on_main(host, "invites.py") == INVITES


def test_a_landing_that_we_never_saw_whole_counts_once_its_name_is_reused(built, host, alice, bob):
    commit(alice, {"debug.py": None}, push=True)
    host.merge("feat/invites")
    alice.sync()
    alice.git("fetch", "--quiet", "--prune")
    alice.git("reset", "--quiet", "--hard", "origin/main")
    commit(alice, {"more.py": "x = 1\n"}, push=True)
    sync(alice, bob)
    assert follow(bob, steps(bob)) == []
    host.merge("feat/signup")
    assert on_main(host, "debug.py") is None
