"""Any clone restores what the remote has lost, and takes over the logs of members who have left."""

import json
import time

import pytest

from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition
from hivemind_helper.store import log
from hivemind_helper.sync import custody
from tests.team import git, long_ago, plant, sync

pytestmark = pytest.mark.slow


@pytest.fixture
def alice(alice):
    return alice.take_part()


def newcomers_plan(team):
    newcomer = team.join("Newcomer", folder=f"new{len(team.members)}")
    newcomer.sync()
    return newcomer.entries()


def everything_on(origin):
    refs = git(origin, "for-each-ref", "--format=%(refname)", "refs/hivemind*/*").split()
    return git(origin, "log", "--patch", *refs)


@pytest.mark.parametrize("loss", ["mirror", "move", "rewind"])
def test_a_log_that_the_remote_lost_is_restored_by_anyone(team, alice, bob, loss):
    bob.add("task", "first", "Work")
    bob.sync()
    (ref,) = team.refs()
    early = git(team.origin, "rev-parse", ref)
    bob.write(editing.add_all, [Addition("task", f"t{number}", "Work") for number in range(9)])
    sync(bob, alice)
    if loss == "mirror":
        alice.git("push", "--quiet", "--mirror", "origin")
    elif loss == "rewind":
        git(team.origin, "update-ref", ref, early)
    else:
        git(team.folder, "clone", "--quiet", "--bare", team.origin, "moved.git")
        team.origin = team.folder / "moved.git"
        for member in (alice, bob):
            member.git("remote", "set-url", "origin", team.origin)
    alice.sync()
    assert len(newcomers_plan(team)) == 10
    name = bob.name
    bob.add("task", "back", "Written on return")
    sync(bob, alice)
    assert len(newcomers_plan(team)) == len(alice.entries()) == 11 and bob.name == name


def test_a_restored_log_does_not_bring_back_a_purged_text(team, alice, bob):
    bob.add("decision", "d", "A regrettable text")
    bob.add("decision", "kept", "A good one")
    sync(bob, alice)
    alice.run("purge", "d", "--yes")
    git(team.origin, "update-ref", "-d", f"refs/hivemind/{bob.name}")
    alice.sync()
    assert "regrettable" not in everything_on(team.origin) and "kept" in newcomers_plan(team)


@pytest.fixture
def departed(team, bob):
    """Bob left two weeks ago, in the middle of a task."""
    with long_ago():
        bob.add("decision", "d", "A regrettable text")
        bob.add("task", "t", "Work")
        bob.hive().claim("t")
        bob.sync()
        shared = {"format": 1, "at": time.time(), "lifetime": 600, "alone": True, "sessions": [], "seen": []}
        plant(team.origin, f"refs/hivemind-live/{bob.name}", {"presence.json": json.dumps(shared)})
    return bob


def test_a_departed_members_refs_go_and_its_writes_stay(team, alice, departed):
    before = departed.entries()
    assert len(team.refs("refs/hivemind*/*")) == 3
    alice.sync()
    assert team.refs("refs/hivemind*/*") == [f"refs/hivemind/{alice.name}"]
    assert newcomers_plan(team) == alice.entries() == before
    assert f"held by {departed.name}" in alice.run("claim", "t", code=1).stderr
    alice.run("purge", "d", "--yes")
    alice.sync()
    assert "regrettable" not in everything_on(team.origin)


def test_a_member_who_comes_back_loses_nothing_and_learns_of_a_purge(team, alice, departed):
    with long_ago():
        departed.add("decision", "offline", "Never sent")
    alice.sync()
    alice.run("purge", "d", "--yes")
    alice.sync()
    for _ in range(2):
        sync(departed, alice)
    assert newcomers_plan(team) == alice.entries() == departed.entries() and "offline" in alice.entries()
    assert "regrettable" not in everything_on(team.origin) and len(team.refs()) == 2
    assert departed.json("status")["unsent"] == 0


def test_a_write_that_lands_during_the_fold_keeps_its_ref(team, alice, departed, monkeypatch):
    delete = custody._delete

    def write_first(*arguments):
        monkeypatch.setattr(custody, "_delete", delete)
        departed.add("decision", "late", "Just in time")
        departed.sync()
        return delete(*arguments)

    monkeypatch.setattr(custody, "_delete", write_first)
    alice.sync()
    assert newcomers_plan(team).keys() == {"d", "t", "late"}


def test_two_clones_that_fold_each_other_lose_nothing(team, alice, bob):
    with long_ago():
        alice.add("decision", "hers", "Kept")
        bob.add("decision", "his", "Kept")
        sync(alice, bob)
    for _ in range(2):
        sync(alice, bob)
        assert newcomers_plan(team).keys() == {"hers", "his"}


def test_a_clone_that_cannot_push_deletes_nothing(team, alice, departed):
    hook = team.origin / "hooks/update"
    hook.write_text("#!/bin/sh\ncase $1 in refs/hivemind/alice*) exit 1;; esac\n", encoding="utf-8")
    hook.chmod(0o755)
    alice.run("sync", code=None)
    assert newcomers_plan(team).keys() == {"d", "t"}


def test_a_clone_that_missed_a_purge_does_not_undo_it(team, alice, bob):
    carol = team.join("Carol")
    bob.add("decision", "d", "A regrettable text")
    sync(bob, carol, alice)
    alice.run("purge", "d", "--yes")
    sync(alice, bob)
    alice.git("push", "--quiet", "--mirror", "origin")
    sync(carol, alice)
    assert "regrettable" not in everything_on(team.origin) and newcomers_plan(team)["d"].status == "retired"


def test_a_claim_that_was_only_in_its_ref_is_restored(team, alice, bob):
    alice.add("task", "t", "Work")
    alice.sync()
    bob.hive().claim("t")
    alice.sync()
    alice.git("push", "--quiet", "--mirror", "origin")
    alice.sync()
    assert f"held by {bob.name}" in team.join("Carol").run("claim", "t", code=1).stderr


def test_a_clone_that_only_reads_is_left_with_nothing_to_send(team, alice, departed):
    (team.origin / "hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n", encoding="utf-8")
    (team.origin / "hooks/pre-receive").chmod(0o755)
    alice.run("sync")
    assert alice.json("status")["unsent"] == 0


def test_a_crowd_of_short_lived_members_is_folded_early(team, alice):
    alice.add("task", "t", "Work")
    (written,) = alice.hive().read(lambda plan: plan.operations("task", "t"))
    for number in range(40):
        member = f"job-{number:06}"
        line = written | {"id": f"{number:020}", "key": f"t{number}", "by": member, "at": time.time() - 7200}
        content = log.files([json.dumps(line).encode()], log.Log(), [])
        plant(team.origin, f"refs/hivemind/{member}", {name: data.decode() for name, data in content.items()})
    alice.sync()
    assert len(team.refs()) == 31 and len(newcomers_plan(team)) == 41
