"""Waiting with no model. What takes longer than a call goes on in `watcher.py`."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from hivemind_helper.briefing import waking
from hivemind_helper.briefing.company import live_sessions
from hivemind_helper.briefing.tool_replies import note_as_read
from hivemind_helper.clone import files, waiters
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import PULSE
from hivemind_helper.clone.session import Session, open_session, parent_of, read_session, session_file
from hivemind_helper.clone.stamps import CHECKOUTS, forecast_file, head_stamp
from hivemind_helper.hive import Hive
from hivemind_helper.plan import waits
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import FRAMING, brief, clean_key
from hivemind_helper.plan.waits import Wait, WaitStatus
from hivemind_helper.plan.wording import waited_for
from hivemind_helper.store.index import Index
from hivemind_helper.sync import presence
from hivemind_helper.waiting import lines

IN_PLACE_SECONDS = 20
_TICK_SECONDS = 0.1
LOOK_SECONDS = 1  # between checks that someone still wants the wait
_AWAKE_SECONDS = 10
_CIRCLE_SECONDS = 4  # A circle of waiters must last this long to count, since presence lags behind the plan


def wait(hive: Hive, reference: str | None, seconds: float) -> tuple[bool, list[str]]:
    """Whether it has happened, and the reply. An agent's wait that is not over goes on after its turn."""
    hive.require_enabled()
    hive.read(lambda _: None)
    now = time.time()
    wanted = lines.begin(hive, reference, now) or hive.read(lambda plan: waits.begin(plan, reference, now))
    session = own_session(hive)
    earlier = session.wait if session and session.wait.get("shown") != shown(wanted) else {}
    if session:  # First, so that a prompt which interrupts this call ends it.
        _record(hive, {**wanted, "shown": shown(wanted)})
    status = until(hive, wanted, seconds, hive.is_wanted)
    if status.met is None:
        replaced = [f"This replaces your wait for {earlier.get('shown')}."] if earlier else []
        return False, [worded(status), *replaced, _how_it_goes_on(hive, wanted)]
    if session:
        _record(hive, earlier)
    answered = status.entry if status.met and status.entry and status.entry.kind == "question" else None
    if answered:
        if hive.session:
            note_as_read(hive.clone, hive.session, [answered], answers=[answered])
        answer = f"Answer: {brief(answered.answer or '', 6000)}"
        return status.met, [worded(status), *([f"> {answer}", FRAMING] if hive.source == "agent" else [answer])]
    return status.met, [worded(status), *(hive.merge_steps() if lines.has_steps(hive.clone) else [])]


def own_session(hive: Hive) -> Session | None:
    """Not a subagent's, which has no turn of its own to be woken for."""
    found = read_session(hive.clone, hive.session) if hive.session and not _is_a_subagent(hive) else None
    return found[0] if found and not (found[0].ended or parent_of(found[0].name)) else None


def _record(hive: Hive, wait: dict[str, object]) -> None:
    with suppress(OSError), open_session(hive.clone, hive.session or "") as session:
        session.wait, session.wait_outcome = wait, ""


def shown(wait: Wait) -> str:
    key = clean_key(wait["key"])
    return f"the merge of `{key}`" if wait["kind"] == lines.KIND else waited_for({**wait, "key": key})


def worded(status: WaitStatus) -> str:
    return brief(status.sentence, 900)


def _how_it_goes_on(hive: Hive, wait: Wait) -> str:
    session, pulse = own_session(hive), hive.pulse
    if hive.store.settings.sync == "manual" and hive.store.uses_a_remote:
        hive.warnings.append("Sync is manual, so a teammate's news arrives only with a sync.")
    if session and pulse and session.wait and waking.may_be_woken(session, pulse):
        when = "if there is something to do" if wait["kind"] == lines.KIND else "when it happens"
        return f"Not yet. End your turn now and do not poll: you will be woken {when}."
    if session and session.wait:
        return "Not yet, and this session cannot be woken. End your turn: your next prompt will bring the outcome."
    if hive.source == "agent":
        return "Not yet, and nothing can wake you for it. Report what you wait for, or wait again with plan_wait."
    return f"Gave up waiting for {shown(wait)}."


def until(hive: Hive, wait: Wait | None, seconds: float, is_wanted: Callable[[], bool]) -> WaitStatus:
    """It reads the plan only when something has arrived, and keeps the daemon fetching."""
    began = asked_at = no_circle_at = time.monotonic()
    kept_awake_at = float("-inf")
    status, circle = WaitStatus(None, ""), ""
    judged: object = None
    with ExitStack() as stack:
        while True:
            now = time.monotonic()
            if now - kept_awake_at >= _AWAKE_SECONDS:
                _keep_awake(hive)
                kept_awake_at = now
            inputs = _news_stamp(hive.clone), kept_awake_at  # With the time, since teammates' waits expire.
            if wait and inputs != judged:
                status = _judge(hive, wait)
                if status.met is not None:
                    return status
                if judged is None and not _is_a_subagent(hive):
                    stack.enter_context(waiters.announced(hive.clone, hive.session or "", wait))
                judged = inputs
                if not circle or now - no_circle_at < _CIRCLE_SECONDS:  # After that it is certain.
                    circle = _circle(hive, wait)
            is_over = now - began >= seconds
            if not circle:
                no_circle_at = now
            elif is_over or now - no_circle_at >= 2 * _CIRCLE_SECONDS:  # Twice, so the others can be certain too.
                return WaitStatus(False, circle)
            if is_over:
                return status
            if now - asked_at >= LOOK_SECONDS:
                if not is_wanted():
                    return status
                asked_at = now
            time.sleep(_TICK_SECONDS)


def _news_stamp(clone: Clone) -> tuple[object, ...]:
    watched = [files.modified(clone.path(name)) for name in (PULSE, presence.PEERS, CHECKOUTS)]
    return *watched, waiters.stamp(clone), head_stamp(clone), files.modified(forecast_file(clone))


def _is_a_subagent(hive: Hive) -> bool:
    return "/" in (hive.session or "")


def _judge(hive: Hive, wait: Wait) -> WaitStatus:
    if wait["kind"] == lines.KIND:
        return lines.judge(hive.clone)
    waiter = hive.taker() if not wait["kind"] else hive.author()
    return hive.store.read(lambda plan: waits.judge(plan, wait, waiter, hive.has_the_code))


def _keep_awake(hive: Hive) -> None:
    hive.store.follow_settings()
    with suppress(OSError):
        hive.connection.keep_awake()
        if own_session(hive):  # A waiter is at work, to teammates and to rivals for its task.
            files.touch(session_file(hive.clone, hive.session or ""))


def _circle(hive: Hive, wait: Wait) -> str:
    """Why the wait cannot end, if it is in a circle. A person who waits for their own task may finish it elsewhere."""
    clone, member = hive.clone, hive.store.member
    me = Seat(member, clone.worktree)
    everyone = {Seat(*seat): each for seat, each in presence.waits(clone).items() if seat[0] != member}
    everyone |= {Seat(member, worktree): each for worktree, each in waiters.here(clone).items()}
    at_work = [Seat(live["member"], live["worktree"]) for live in live_sessions(clone, time.time())]

    def find(plan: Index) -> list[Seat]:
        return waits.circle(plan, me, everyone, at_work, time.time())

    seats = hive.store.read(find) if me in everyone else []
    if len(seats) < 2:
        is_its_own = bool(seats) and hive.source == "agent" and wait["kind"] != "question"
        hand_over = "commit" if hive.store.is_local else "push"
        advice = f"Your wait for {shown(wait)} depends on your own work: finish and {hand_over} that first."
        return advice if is_its_own else ""
    others = [f"{me.calls(seat)} for {shown(everyone[seat])}" for seat in seats[1:]]
    return (
        f"You are in a circle of waiters: you wait for {shown(wait)}, {', '.join(others)}. "
        "None of that can happen, so do your own part first, or tell your user."
    )
