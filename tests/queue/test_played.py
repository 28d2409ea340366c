"""Moments that agents meet when they follow the steps at their own speed, with the daemon's look lagging behind."""

import pytest

from hivemind_helper.waiting import lines, wait
from tests.code import commit
from tests.conflicts.shop import PATH
from tests.queue.following import BOTH, both_change_one_line, follow, steps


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
