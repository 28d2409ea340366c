import pytest

from hivemind_helper.sync import pacing


@pytest.mark.parametrize("members", [1, 3, 20, 200])
def test_a_team_of_any_size_stays_within_its_budget(members):
    assert members / pacing.fetch_interval(members, idle_seconds=0, since_change=0) <= 5
    assert members * 60 / pacing.presence_interval(members) <= 4
    assert pacing.presence_lifetime(members) > 2 * pacing.presence_interval(members)
    assert not pacing.presence_is_due(members, since_shared=1e9, changed=True, team_pushes_last_minute=4)


def test_routine_pushes_leave_room_in_a_busy_team_but_not_for_ever():
    usual = pacing.push_interval(20, urgent=False)
    assert pacing.routine_may_go(20, usual, team_pushes_last_minute=4)
    assert not pacing.routine_may_go(20, usual, team_pushes_last_minute=5)
    assert pacing.routine_may_go(20, 2 * usual, team_pushes_last_minute=50)
    assert pacing.routine_may_go(3, 0, team_pushes_last_minute=50)
