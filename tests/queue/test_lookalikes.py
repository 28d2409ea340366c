"""Two lines of work make most of their edits alike, and only one has landed."""

import pytest

from tests.code import commit, landing, pull
from tests.conflicts.shop import INSERT, PATH, crud
from tests.queue.following import commands_in, finish, follow, steps, whose
from tests.team import sync


def with_an_option(*names):
    shared = "import db\n", "import db\nimport options\n", "LIMIT = 10", "LIMIT = options.LIMIT"
    return crud(*shared, INSERT, f'db.insert("users", email, {", ".join(f"options.{name}" for name in names)})')


HERS, HIS, BOTH = with_an_option("invited"), with_an_option("verified"), with_an_option("invited", "verified")
INVITES, REWORKED = ("".join(f"step_{n} = {n if n >= changed else 'None'}\n" for n in range(8)) for changed in (0, 3))


@pytest.fixture
def finished(team, host, alice, bob):
    def finish_both():
        finish(alice, "invites", {PATH: HERS})
        sync(alice, bob)
        finish(bob, "signup", {PATH: HIS})
        sync(bob, alice)

    team.play(finish_both)


def states(member):
    return [landing(member, key)[0] for key in ("invites", "signup")]


@pytest.mark.parametrize("way", ["squash", "merge", "rebase"])
def test_the_firsts_landing_is_not_the_seconds(finished, host, alice, bob, way):
    host.merge("feat/invites", way)
    host.commit({PATH: f"{HERS}\n\nVERSION = 2\n"})
    sync(alice, bob)
    assert states(alice) == states(bob) == ["merged", "unmerged"] and whose(bob) == [[True]]
    assert follow(bob, steps(bob), f"{BOTH}\n\nVERSION = 2\n") == [PATH]
    host.merge("feat/signup")
    sync(alice, bob)
    assert states(alice) == states(bob) == ["merged", "merged"]


def test_the_second_is_told_to_catch_up_after_building_on_the_first(finished, host, bob):
    assert follow(bob, steps(bob), BOTH) == [PATH]
    bob.sync()
    his = bob.agent()
    his.start()
    host.merge("feat/invites")
    bob.sync()
    commands = commands_in(his.step())
    assert commands and follow(bob, commands) == [] and states(bob) == ["merged", "unmerged"]
    host.merge("feat/signup", delete=False)
    bob.sync()
    assert states(bob) == ["merged", "merged"]


def test_a_task_that_is_finished_after_its_lookalike_has_landed_is_unmerged(host, alice, bob):
    commit(bob, {PATH: HIS}, push=True)
    finish(alice, "invites", {PATH: HERS})
    host.merge("feat/invites")
    sync(alice, bob)
    bob.run("done", "signup")
    assert states(bob) == ["merged", "unmerged"]


def test_the_loser_is_not_merged_once_its_branch_is_deleted(finished, host, alice):
    host.merge("feat/invites")
    host.delete("feat/signup")
    alice.run("sync")
    assert states(alice) == ["merged", None]


def test_a_review_fix_does_not_give_the_landing_to_a_lookalike(finished, host, alice):
    host.merge("feat/invites", delete=False, amend={PATH: HERS.replace("options.LIMIT", "options.LIMIT or 10")})
    alice.sync()
    assert states(alice) == ["merged", "unmerged"]


def test_a_teammate_who_never_saw_either_branch_judges_the_same(team, finished, host):
    host.merge("feat/invites")
    carol = team.join("Carol")
    pull(carol)
    carol.take_part().run("sync")
    assert states(carol) == ["merged", "unmerged"]


def test_a_squash_that_has_both_is_the_landing_of_both(host, alice, bob):
    finish(alice, "invites", {PATH: HERS, "invites.py": "".join(f"invite_{n} = {n}\n" for n in range(8))})
    sync(alice, bob)
    finish(bob, "signup", {PATH: HIS, "signup.py": "a = 1\nb = 2\nc = 3\n"})
    follow(bob, steps(bob), HERS.replace("db.commit()", "db.commit(options.verified)", 1))
    sync(bob, alice)
    host.merge("feat/signup", amend={"signup.py": "a = 1\nb = 2\nc = 4\n"})
    sync(alice, bob)
    assert states(bob) == ["merged", "merged"]


def test_two_people_on_the_default_branch_are_told_apart(host, alice, bob):
    for member in (alice, bob):
        member.git("switch", "--quiet", "main")
    finish(bob, "signup", {PATH: HIS}, push=False)
    finish(alice, "invites", {PATH: HERS})
    sync(alice, bob)
    assert states(bob) == ["merged", "unmerged"]


def test_a_branch_that_starts_over_from_its_lookalike_has_not_landed(finished, host, alice, bob):
    host.merge("feat/invites")
    bob.git("fetch", "--quiet")
    bob.git("push", "--quiet", "--force", "origin", "origin/main:feat/signup")
    alice.run("sync")
    assert states(alice)[1] != "merged"


def test_a_lookalike_that_is_stacked_lands_with_a_fix(host, alice, bob):
    finish(alice, "invites", {PATH: HERS})
    bob.git("pull", "--quiet", "origin", "feat/invites")
    finish(bob, "signup", {PATH: BOTH, "signup.py": "a = 1\nb = 2\nc = 3\n"})
    sync(bob, alice)
    host.merge("feat/signup", amend={"signup.py": "a = 1\nb = 2\nc = 4\n"})
    sync(alice, bob)
    assert states(bob) == ["merged", "merged"]


def test_a_second_that_rewrites_its_own_line_while_catching_up_has_not_landed(finished, host, alice, bob):
    host.merge("feat/invites")
    sync(alice, bob)
    assert follow(bob, steps(bob), HERS.replace("options.invited", "*options.flags()")) == [PATH]
    sync(alice, bob)
    assert states(alice) == states(bob) == ["merged", "unmerged"]
    host.merge("feat/signup", delete=False)
    sync(alice, bob)
    assert states(alice) == states(bob) == ["merged", "merged"]


def test_a_task_that_is_finished_after_its_reworked_squash_is_merged(host, alice):
    commit(alice, {"invites.py": INVITES}, push=True)
    alice.sync()
    host.merge("feat/invites", amend={"invites.py": REWORKED})
    alice.git("fetch", "--quiet", "--prune")
    alice.run("sync")
    alice.run("done", "invites")
    assert states(alice)[0] == "merged"


def test_a_branch_that_is_reworked_squashed_and_goes_on_before_anyone_looks_has_landed(host, alice, bob):
    finish(alice, "invites", {"invites.py": INVITES})
    sync(alice, bob)
    commit(alice, {"invites.py": REWORKED}, push=True)
    host.merge("feat/invites", delete=False)
    commit(alice, {"more.py": "more = 1\n"}, push=True)
    bob.sync()
    assert states(bob)[0] == "merged"
