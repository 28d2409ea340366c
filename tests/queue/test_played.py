"""Moments that agents meet when they follow the steps at their own speed, with the daemon's look lagging behind."""

import os

import pytest

from hivemind_helper.briefing import answer
from hivemind_helper.clone.lineage import Process
from hivemind_helper.plan.editing import Addition
from hivemind_helper.waiting import lines, wait
from tests.code import commit, write
from tests.conflicts.shop import HERS, PATH, TOTAL, crud
from tests.queue.following import BOTH, both_change_one_line, commands_in, finish, follow, steps
from tests.team import sync


def test_the_wait_for_the_first_holds_though_the_last_look_was_in_mid_merge(host, alice, bob):
    both_change_one_line(alice, bob)
    merge, push = steps(bob)
    with pytest.raises(AssertionError, match="has conflicts"):
        follow(bob, [merge])
    bob.sync()
    commit(bob, {PATH: BOTH})
    follow(bob, [push])
    has_happened, said = wait(bob.hive(), "invites", 0)
    assert not has_happened and "This branch comes after feat/invites" in said[0]


def test_steps_that_have_been_taken_since_the_last_look_end_no_wait(host, alice, bob):
    both_change_one_line(alice, bob)
    follow(bob, steps(bob), BOTH)
    assert lines.judge(bob.clone).met is None


def build_on_her_at_a_read(alice, bob, his):
    finish(alice, "invites", {PATH: HERS})
    sync(alice, bob)
    bob.agent().start()
    follow(bob, commands_in(bob.agent().read(PATH)))
    commit(bob, {PATH: his}, push=True)


@pytest.mark.parametrize(
    ("his", "must_wait"), [(BOTH, True), (crud(TOTAL, "0", text=HERS), False)], ids=["same", "other"]
)
def test_whoever_has_built_on_the_first_waits_for_it_if_a_squash_would_conflict(host, alice, bob, his, must_wait):
    build_on_her_at_a_read(alice, bob, his)
    (finished,) = bob.hive("agent", "s1").update_task(Addition("task", "signup", None), "done")
    assert ("call plan_wait with key `feat/invites`" in "\n".join(finished.steps)) == must_wait
    assert wait(bob.hive(), "invites", 0)[0] != must_wait
    host.merge("feat/invites")
    bob.sync()
    assert bool(steps(bob)) == must_wait


@pytest.mark.parametrize("can_be_woken", [True, False])
def test_a_turns_end_names_that_wait_once_if_no_finish_has(host, alice, bob, can_be_woken, monkeypatch):
    monkeypatch.setattr(answer, "agent_process", lambda _: Process(os.getpid(), 1, ["claude"]))
    build_on_her_at_a_read(alice, bob, BOTH)
    bob.sync()
    bob.env["CLAUDE_CODE_ENTRYPOINT"] = "cli" if can_be_woken else "sdk-cli"
    assert ("call plan_wait with key `feat/invites`" in bob.agent().stop(prompt_id="p")) == can_be_woken
    assert bob.agent().stop(prompt_id="p", stop_hook_active=True) == ""


@pytest.mark.parametrize("has_pushed", [False, True])
def test_whoever_has_built_on_the_first_is_never_told_to_push_to_its_branch(host, alice, bob, has_pushed):
    finish(alice, "invites", {PATH: HERS})
    bob.git("pull", "--quiet", "origin", "feat/invites")
    if has_pushed:
        bob.git("push", "--quiet", "origin", "HEAD")
    write(bob, {PATH: crud(TOTAL, "0", text=HERS)})
    host.commit({PATH: crud(TOTAL, "1")})
    sync(alice, bob)
    given = [*filter(None, steps(bob))]
    assert given and not any("push" in command and "feat/invites" in command for command in given)
