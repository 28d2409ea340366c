"""A session's wait, as its hooks meet it: it is watched between turns, and its user's prompt ends it."""

import time
from contextlib import suppress

from hivemind_helper.agents.event import Event
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import Pulse
from hivemind_helper.clone.session import Session, open_session, read_session


def may_be_woken(session: Session, pulse: Pulse) -> bool:
    return session.wakeable and pulse.automatic and pulse.settings.wakes_per_hour > 0


def wakes_for_questions(session: Session, pulse: Pulse) -> bool:
    return pulse.settings.wake_for_questions and may_be_woken(session, pulse)


def awaits_a_late_look(session: Session, pulse: Pulse) -> bool:
    """A turn is not held up for a slow host. What it would have been held up for starts another instead."""
    return time.time() < session.late_look_until and may_be_woken(session, pulse)


def is_watched(session: Session, pulse: Pulse) -> bool:
    """Whether anything is to be looked out for once its turn has ended."""
    return pulse.awake and (
        bool(session.wait) or wakes_for_questions(session, pulse) or awaits_a_late_look(session, pulse)
    )


def rouse(session: Session) -> None:
    """Its watcher and its sleeper leave when they see this."""
    session.idle_since, session.sleeper, session.wake_due = 0.0, 0, False


def at_a_prompt(session: Session, event: Event) -> None:
    rouse(session)
    session.late_look_until = 0.0
    session.woken = not event.is_the_users
    if event.is_the_users and session.wait:
        session.wait_outcome = f"You no longer wait for {session.wait.get('shown')}. plan_wait says where it stands."
        session.wait = {}


def outcome(session: Session) -> str:
    text, session.wait_outcome, session.wake_due = session.wait_outcome, "", False
    return text and f"[hivemind] {text}"


def carry_over(name: str, old: Clone, new: Clone) -> None:
    """The session has moved to another clone of the same plan."""
    found = read_session(old, name)
    if found and found[0].wait:
        with suppress(OSError), open_session(old, name) as before, open_session(new, name) as after:
            after.wait, before.wait = before.wait, {}
