"""A step reaches the agent that can take it, each time that it is due, and no other."""

import os
import time

import pytest

from hivemind_helper.waiting import wait
from tests.code import Host, branch, commit, pull, write
from tests.conflicts.shop import CRUD, ELSEWHERE, HERS, HIS, INSERT, PATH, crud
from tests.queue.following import (
    BOTH,
    REVIEWED,
    bob_builds_on_alice,
    both_change_one_line,
    checked,
    commands_in,
    finish,
    follow,
    sh,
    steps,
    three_in_a_chain,
    whose,
)
from tests.team import sync

HELD = "Before you finish"


@pytest.mark.parametrize("command", [f"git rm -q {PATH}", f"rm {PATH}", f"sed -i s/db.insert/x/ {PATH}"])
def test_a_turn_that_deletes_in_the_shell_is_held(host, alice, bob, command):
    finish(alice, "invites", {PATH: HERS})
    for path in (bob.path / PATH, bob.path / "api", bob.path / ".git/logs/HEAD"):
        os.utime(path, (time.time() - 60,) * 2)
    sync(alice, bob)
    (his := bob.agent()).start()
    his.prompt()
    sh(bob, command)
    his.step()
    said = his.stop()
    assert whose(bob) == [[True]]
    assert HELD in said


def test_a_turn_that_pushes_and_goes_back_to_main_hears_of_its_conflict(host, alice, bob):
    (his := bob.agent()).start()
    his.prompt()
    his.edit(PATH, HIS)
    commit(bob, push=True)
    bob.sync()
    bob.git("switch", "--quiet", "main")
    finish(alice, "invites", {PATH: HERS})
    sync(alice, bob)
    said = bob.run("done", "signup").stdout + his.step() + his.stop()
    sync(bob, alice)
    assert whose(alice) == [[False]]
    assert "conflicts with feat/invites" in said and follow(bob, commands_in(said)) == []
    bob.sync()
    assert "feat/invites goes first" in his.step()


def test_a_session_that_only_reads_is_not_held_for_its_neighbour(host, alice, bob):
    finish(alice, "invites", {PATH: HERS})
    worker, reader = bob.agent("worker"), bob.agent("reader")
    for agent in (worker, reader):
        agent.start(), agent.prompt()
    worker.edit(PATH, HIS)
    sync(alice, bob)
    reader.read("README.md")
    assert reader.stop() == ""


def test_the_first_is_asked_to_push_again_for_a_later_change(host, alice, bob):
    hers, his = alice.agent(), bob.agent()
    hers.start(), his.start(), hers.prompt()
    hers.edit(PATH, HERS)
    alice.run("done", "invites")
    commit(bob, {PATH: HIS})
    sync(alice, bob, alice)
    follow(alice, commands_in(hers.step()))
    sync(alice, bob)
    follow(bob, commands_in(his.step()), BOTH)
    sync(bob, alice)
    hers.stop(), hers.prompt()
    said = hers.edit(PATH, REVIEWED)
    sync(alice, bob, alice)
    assert "is not pushed yet" in checked(bob)["next"][0]["why"] and steps(alice)
    assert "push" in said + hers.step() + hers.stop()


def test_the_second_is_told_of_a_second_amendment(host, alice, bob):
    (his := bob.agent()).start()
    bob_builds_on_alice(alice, bob)
    for number in (1, 2):
        write(alice, {PATH: crud(INSERT, f"invite(email, {number})")})
        alice.git("commit", "--quiet", "--all", "--amend", "--no-edit")
        alice.git("push", "--quiet", "--force")
        sync(alice, bob)
        commands = commands_in(his.step())
        assert commands, number
        follow(bob, commands, BOTH)
        sync(bob, alice)


def test_a_teammates_next_line_of_work_in_a_file_is_told_too(host, alice, bob):
    (his := bob.agent()).start()
    finish(alice, "invites", {PATH: ELSEWHERE})
    sync(alice, bob)
    assert "feat/invites" in his.read(PATH)
    host.merge("feat/invites")
    alice.git("fetch", "--quiet")
    alice.git("switch", "--quiet", "--no-track", "--create", "feat/roles", "origin/main")
    alice.run("add", "task", "roles", "Roles")
    alice.run("claim", "roles")
    commit(alice, {PATH: crud(INSERT, "roles(email)", text=ELSEWHERE)}, push=True)
    pull(bob)
    sync(alice, bob)
    assert "feat/roles" in his.read(PATH) + his.try_edit(PATH, crud(INSERT, "register(email)", text=ELSEWHERE))


def test_an_order_that_the_host_refuses_is_not_pushed_every_round(team, host, alice, bob):
    count = team.folder / "refused"
    hook = team.origin / "hooks/update"
    hook.write_text(f'#!/bin/sh\ncase "$1" in */orders) echo x >> {count}; exit 1;; esac\n')
    hook.chmod(0o755)
    both_change_one_line(alice, bob)
    bob.agent().start()
    for _ in range(5):
        bob.sync()
    assert len(count.read_text().split()) < 3


def test_a_third_that_must_wait_for_the_second_to_land_can_wait(team, host, alice, bob):
    carol = three_in_a_chain(team, alice, bob)
    host.merge("feat/invites")
    carol.sync()
    follow(carol, steps(carol))
    carol.sync()
    checked(carol)
    is_over, lines = wait(carol.hive(), "signup", 0)
    assert not is_over, lines


def test_a_wait_for_a_prerequisite_ends_when_it_is_done_and_its_code_is_here(host, alice, bob):
    commit(alice, {PATH: HERS}, push=True)
    commit(bob, {PATH: HIS})
    sync(alice, bob)
    follow(bob, steps(bob), BOTH)
    bob.run("add", "task", "mails", "Send invitation mails", "--after", "invites")
    sync(bob, alice)
    alice.run("done", "invites")
    sync(alice, bob)
    is_over, lines = wait(bob.hive(), "invites", 0)
    assert is_over, lines


def test_a_turn_is_not_held_for_a_push_that_is_left_to_the_user(host, alice, bob):
    finish(alice, "invites", {PATH: HERS})
    bob.git("switch", "--quiet", "--detach")
    (his := bob.agent()).start()
    his.prompt()
    commit(bob, {PATH: HIS})
    sync(alice, bob)
    follow(bob, commands_in(his.stop()), BOTH)
    assert his.stop(stop_hook_active=True) == ""


def test_with_no_plan_check_leaves_no_memory(team):
    host = Host(team)
    host.commit({PATH: CRUD})
    branch(host, "one", {PATH: HERS})
    dan = team.join("Dan")
    branch(dan, "two", {PATH: HIS}, push=False)
    dan.run("check", code=None)
    assert not team.refs() and not (dan.home / "firsts.json").exists()
