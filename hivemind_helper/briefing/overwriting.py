"""An agent must not write over a teammate's text that it has never been shown."""

import time
from collections.abc import Iterable
from contextlib import suppress

from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import Pulse, read_pulse
from hivemind_helper.clone.session import Cursor, open_session, read_session, session_of
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.fold import fold_history
from hivemind_helper.plan.history import heads, in_order
from hivemind_helper.plan.operation import Name, Operation
from hivemind_helper.plan.text import answer_mark, clean, clean_label, mark_of, shorten, text_mark

_SHOWN_BYTES = 6000


def refuse_if_unseen(
    clone: Clone, reader: str, written: list[Operation], histories: Iterable[list[Operation]] = ()
) -> None:
    """Once for each text: the refusal shows it, so the next try is made in sight of it.

    `histories` are those of the entries whose texts are written, from before this write.
    """
    texts: dict[Name, str] = {(op["kind"], op["key"]): op["set"]["text"] for op in written if "text" in op["set"]}
    name, _, subagent = reader.partition("/")
    if not texts or not read_session(clone, name):  # Without hooks, nothing keeps track of what it has seen.
        return
    theirs = {}
    for history in map(in_order, histories):
        entry = fold_history(history)
        writers = [op["by"] for op in heads(history, "text") if _is_a_teammates(op, written[0]["by"], name)]
        if writers and entry and entry.status != "retired" and {entry.text, *entry.conflicts} != {texts[entry.name]}:
            theirs[mark_of(entry)] = writers[0], entry
    with open_session(clone, name) as session:
        cursor = session.cursors.setdefault(subagent, Cursor())
        unseen = [mark for mark in theirs if mark not in cursor.known or mark in cursor.sent]
        cursor.sent = [mark for mark in cursor.sent if mark not in unseen]
        # Its own breaking change must not stop its edits, even if the changes start afresh before its next step.
        own = [op["id"] for op in written if op.get("breaking")]
        own += [text_mark(kind, key, [text]) for (kind, key), text in texts.items()]
        pulse = read_pulse(clone)
        cursor.learn(unseen or own, pulse.must_know if pulse else ())
    if unseen:
        limit = _SHOWN_BYTES // max(5, len(unseen[:20]))
        shown = [_shown(*theirs[mark], limit) for mark in unseen[:20]]
        shown += [f"and {len(unseen) - 20} more, which plan_get has"] if unseen[20:] else []
        cause = f"Nothing was written: you have not seen a teammate's newer text. {'; '.join(shown)}."
        raise Refusal(cause, "Merge it with yours, or pick another key, and try again. It will go through.")


def _is_a_teammates(operation: Operation, member: str, session: str) -> bool:
    # A write that the server could not tie to a session may be this agent's own.
    untied = operation["source"] == "agent" and not operation.get("session")
    own = operation["by"] == member and (untied or session_of(operation.get("session")) == session)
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
            marks = [*map(mark_of, entries), *map(answer_mark, answers)]
            Inbox(clone, pulse, session, subagent, time.time()).has_read(marks, whole_plan_as_of)
