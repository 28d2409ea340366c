"""What an agent is told by a tool or a command. It counts as told, so that no hook tells it again."""

import time
from collections.abc import Iterable
from contextlib import suppress

from hivemind_helper.briefing import conflicts
from hivemind_helper.briefing.advice import listed_places
from hivemind_helper.briefing.guards import first_naming
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.briefing.overview import note_plan_as_read
from hivemind_helper.clone import orders
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import Pulse, read_pulse
from hivemind_helper.clone.session import break_fact, open_session, parent_of, read_session, session_of
from hivemind_helper.code.breaks.impact import UNMERGED
from hivemind_helper.code.breaks.search import standpoint
from hivemind_helper.code.checkouts import current_branch
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.queue.records import read_forecast
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.fold import fold_history
from hivemind_helper.plan.history import heads, in_order
from hivemind_helper.plan.operation import Name, Operation
from hivemind_helper.plan.seats import Seat, seat_of
from hivemind_helper.plan.text import FRAMING, answer_mark, clean, clean_label, mark_of, shorten, text_mark
from hivemind_helper.store.records import is_current

_SHOWN_BYTES = 6000


def refuse_if_unseen(clone: Clone, reader: str, written: list[Operation], histories: Iterable[list[Operation]]) -> None:
    """An agent must not write over a teammate's text that it has never been shown. So the refusal shows it.

    `histories` are those of the entries whose texts are written, from before this write.
    """
    texts: dict[Name, str] = {(op["kind"], op["key"]): op["set"]["text"] for op in written if "text" in op["set"]}
    name, _, subagent = reader.partition("/")
    if not texts or not read_session(clone, name):  # Without hooks, nothing keeps track of what it has seen.
        return
    theirs = {}
    for history in map(in_order, histories):
        entry = fold_history(history)
        writers = [
            seat_of(written[0]).calls(seat_of(op))
            for op in heads(history, "text")
            if _is_a_teammates(op, seat_of(written[0]), name)
        ]
        if writers and entry and entry.status != "retired" and {entry.text, *entry.conflicts} != {texts[entry.name]}:
            theirs[mark_of(entry)] = writers[0], entry
    with open_session(clone, name) as session:
        unseen = [fact for fact in theirs if not session.reader(subagent).has_read(fact)]
        # Its own breaking change must not stop its edits, even if the feed starts afresh before its next step.
        own = [break_fact(op["id"]) for op in written if op.get("breaking")]
        own += [text_mark(kind, key, [text]) for (kind, key), text in texts.items()]
        session.reader(subagent).learn(unseen or own)
    if unseen:
        limit = _SHOWN_BYTES // max(5, len(unseen[:20]))
        shown = [_shown(*theirs[mark], limit) for mark in unseen[:20]]
        shown += [f"and {len(unseen) - 20} more, which plan_get has"] if unseen[20:] else []
        cause = f"Nothing was written: you have not seen a teammate's newer text. {'; '.join(shown)}."
        raise Refusal(cause, "Merge it with yours, or pick another key, and try again. It will go through.")


def _is_a_teammates(operation: Operation, writer: Seat, session: str) -> bool:
    # A write that the server could not tie to a session may be this agent's own.
    untied = operation["source"] == "agent" and not operation.get("session") and seat_of(operation) == writer
    own = operation["by"] == writer.member and (untied or session_of(operation.get("session")) == session)
    return not own and operation["source"] != "inferred"


def _shown(writer: str, entry: Entry, limit: int) -> str:
    texts = " against ".join(map(clean, [entry.text, *entry.conflicts]))
    return f"{writer} wrote {clean_label(*entry.name)}: {shorten(texts, limit)}"


def note_as_read(
    clone: Clone,
    reader: str,
    entries: list[Entry],
    whole_plan_as_of: Pulse | None = None,
    answers: Iterable[Entry] = (),
) -> None:
    """The agent has asked for these entries, and been given them. Of `answers`, it was given the answer whole."""
    pulse, (name, _, subagent) = read_pulse(clone), reader.partition("/")
    if pulse and pulse.awake and read_session(clone, name):
        with suppress(OSError), open_session(clone, name) as session:
            session.reader(subagent).learn([*map(mark_of, entries), *map(answer_mark, answers)])
            if whole_plan_as_of:
                note_plan_as_read(Inbox(clone, pulse, session, subagent, time.time()), whole_plan_as_of)


def unadapted_at_finish(work: RepoSnapshot, session_name: str) -> list[str]:
    """Sentences for whoever finishes a task. An agent's turn is then not held up for the same lines."""
    found = read_session(work.clone, session_name) if session_name else None
    written = found[0].touched_on(current_branch(work.clone)) if found else []
    view = standpoint(work, work.clone, written, work.store.changes())
    due = [pair for pair in view.unadapted() if is_current(pair[0], time.time()) and view.stage(pair[0]) != UNMERGED]
    if found and due:
        with open_session(work.clone, session_name) as session:
            due = [(change, places) for change, places in due if first_naming(session, change, places)]
            session.using |= {change["id"]: view.branch for change, _ in due}
    return [
        f"This work is not adapted to the change by {view.author_of(each)} to `{each['key']}`: {listed_places(places)}."
        for each, places in due[:5]
    ]


def merge_steps(clone: Clone, reader: str | None, *, is_agreed: bool = True) -> list[str]:
    """This worktree's conflicts and steps, as last seen. `reader` is None for a person."""
    forecast, pulse, (name, _, subagent) = read_forecast(clone), read_pulse(clone), (reader or "").partition("/")
    can_be_woken = bool(name) and not parent_of(name)
    has_something_to_say = forecast["conflicts"] or forecast["next"] or (can_be_woken and forecast["awaited"])
    if subagent or not (pulse and pulse.settings.collision_warnings and has_something_to_say):
        return []
    if name and read_session(clone, name):
        with suppress(OSError), open_session(clone, name) as session:
            session.reader().learn(conflicts.facts_of(forecast))
            if told := conflicts.orders_told(clone, session.reader()):
                orders.note(clone, told)
    lines = conflicts.worded(forecast, lambda words: f"> {words}", can_be_woken=can_be_woken, is_agreed=is_agreed)
    return [conflicts.opening_for(forecast), *lines, *([FRAMING] if name else [])]
