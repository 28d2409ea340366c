"""The daemon's rounds, taken in this process: what makes a job stale, and what a daemon does as it leaves."""

import time
from unittest import mock

import pytest

from hivemind_helper.clone.staleness import Staleness
from hivemind_helper.code import sharing
from hivemind_helper.daemon import loop
from tests import scenes
from tests.code import INVITE, Host, branch, landing, start_project
from tests.team import sync

team, parsers_in_process = scenes.team, scenes.parsers_in_process


def test_work_is_stale_from_a_change_until_it_has_been_done_to_its_end():
    inputs = [1]
    work = Staleness(lambda: inputs[-1])
    assert work.is_stale() and work.is_stale()
    inputs.append(2)  # during the work
    work.mark_fresh()
    assert work.is_stale()
    work.mark_fresh()
    assert not work.is_stale()
    inputs.append(3)
    assert work.is_stale()
    inputs.append(2)  # The work for 3 may have failed halfway.
    assert work.has_changed() and not work.has_changed()


def test_a_receipt_gets_a_push_of_its_own_once_its_turn_has_come(alice, bob, monkeypatch):
    def receipts_after(seconds, now=time.time):
        monkeypatch.setattr(time, "time", lambda: now() + seconds)
        running = loop.Daemon(bob.clone)
        running.tick(), running.tick()  # A pull, then a push
        alice.sync()
        return alice.json("show", "id")["receipts"]

    alice.add("contract", "id", "int")
    agent = bob.take_part().agent()
    agent.start()
    alice.add("contract", "id", "uuid", breaking=True)
    sync(alice, bob)
    assert "uuid" in agent.step()
    assert receipts_after(0) == {"bob": "unseen"} and receipts_after(60) == {"bob": "seen"}


@pytest.fixture
def host(team, alice, bob):
    """Alice has claimed a task, and committed its code."""

    def work_on_invites():
        start_project(team, alice, bob)
        alice.add("task", "invites", "Invitations")
        alice.run("claim", "invites")
        branch(alice, "feat/invites", {"invite.py": INVITE}, push=False)

    team.play(work_on_invites)
    alice.sync()
    return Host(team)


@pytest.mark.slow
def test_a_round_with_nothing_new_reads_no_code(host, alice):
    alice.sync()
    with mock.patch("hivemind_helper.code.lines.RepoSnapshot.__init__", side_effect=AssertionError):
        alice.sync()


@pytest.mark.slow
def test_what_a_round_has_made_is_made_again_when_it_is_lost(host, alice):
    for name in ("checkouts.json", "footprints.json", "detected.json"):
        (alice.home / name).unlink()
        alice.sync()
        assert (alice.home / name).exists()


@pytest.mark.slow
def test_a_second_task_in_a_worktree_reaches_its_footprint_with_no_edit(host, alice):
    alice.add("task", "mail", "Send them")
    alice.sync()
    alice.run("claim", "mail")
    alice.sync()
    assert [sorted(line["tasks"]) for line in sharing.ours(alice.clone)] == [["invites", "mail"]]


@pytest.mark.slow
def test_a_daemon_that_is_stopped_tells_the_team_of_code_that_was_just_pushed(host, alice, bob, monkeypatch):
    alice.run("done", "invites")
    alice.sync()
    monkeypatch.delenv("HIVEMIND_SYNC")
    running = loop.Daemon(alice.clone)
    running.tick()
    alice.git("push", "--quiet", "origin", "HEAD")
    running.send_before_leaving()
    monkeypatch.setenv("HIVEMIND_SYNC", "manual")
    host.merge("feat/invites")
    bob.sync()
    assert landing(bob, "invites") == ("merged", False)
