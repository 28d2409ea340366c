"""How often a clone may use the remote, so that a whole team stays within a git host's limits. Pure."""

ACTIVE_SECONDS = 300
EXIT_AFTER_IDLE_SECONDS = 900
EXIT_WITH_UNPUSHED_CODE_SECONDS = 86400
BURST_SECONDS = 0.3
PRESENCE_PUSHES_A_MINUTE = 4
_TEAM_FETCHES_A_SECOND = 5
_SMALL_TEAM = 3
_ROUTINE_PUSHES_A_MINUTE = 5
_LIVELY_SECONDS = 30


def fetch_interval(members: int, idle_seconds: float, since_change: float) -> float:
    """`members` counts the clones at work, this one included. Changes come in bursts, so one quickens the pace."""
    busy = max(2.0 if since_change < _LIVELY_SECONDS else 3.0, members / _TEAM_FETCHES_A_SECOND)
    return busy if idle_seconds < ACTIVE_SECONDS else max(30.0, busy)


def push_interval(members: int, urgent: bool) -> float:
    """The least time since this clone's last push. Routine writes of a large team share about six pushes a minute."""
    return BURST_SECONDS if urgent else max(BURST_SECONDS, 12.0 * (members - _SMALL_TEAM))


def routine_may_go(members: int, waited: float, team_pushes_last_minute: int) -> bool:
    """What is not urgent leaves room for what is, but waits no more than twice its usual time."""
    return has_room(members, team_pushes_last_minute) or waited >= 2 * push_interval(members, urgent=False)


def has_room(members: int, team_pushes_last_minute: int) -> bool:
    """For one more push, within the team's share of the host."""
    return members <= _SMALL_TEAM or team_pushes_last_minute < _ROUTINE_PUSHES_A_MINUTE


def presence_interval(members: int) -> float:
    return 60 / PRESENCE_PUSHES_A_MINUTE * members


def presence_lifetime(members: int) -> float:
    return max(600.0, 4 * presence_interval(members))


def break_is_due(members: int, since_shared: float, team_pushes_last_minute: int) -> bool:
    """Whether presence with a new break in it may go now. In a large team, one after another shares a push."""
    is_crowded = members > _SMALL_TEAM and team_pushes_last_minute >= 2 * PRESENCE_PUSHES_A_MINUTE
    return not is_crowded and since_shared >= push_interval(members, urgent=False) / 6


def presence_is_due(members: int, since_shared: float, changed: bool, team_pushes_last_minute: int) -> bool:
    """Whether presence may have a push of its own."""
    wait = presence_interval(members) if changed else presence_lifetime(members) / 2
    return since_shared >= wait and team_pushes_last_minute < PRESENCE_PUSHES_A_MINUTE
