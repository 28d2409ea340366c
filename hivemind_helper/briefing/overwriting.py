"""An agent must not write over a teammate's text that reached the clone while its model was thinking."""

from hivemind_helper.briefing.caches import read_changes
from hivemind_helper.briefing.cleaning import clean, clean_key
from hivemind_helper.briefing.shapes import Change
from hivemind_helper.briefing.text import shorten
from hivemind_helper.errors import Refusal
from hivemind_helper.local.clone import Clone
from hivemind_helper.local.pulse import read_pulse
from hivemind_helper.local.session import open_session, read_session, session_of
from hivemind_helper.plan.operation import Operation
from hivemind_helper.plan.wording import label


def refuse_if_unseen(clone: Clone, reader: str, written: list[Operation]) -> None:
    """Once for each change: the refusal shows the text, so the next try is made in sight of it."""
    texts = {(op["kind"], clean_key(op["key"])): op["set"]["text"] for op in written if "text" in op["set"]}
    pulse, (name, _, subagent) = read_pulse(clone), reader.partition("/")
    found = read_session(clone, name) if texts else None
    cursor = found[0].cursors.get(subagent) if found else None
    if pulse is None or cursor is None or cursor.epoch != pulse.epoch:
        return
    unseen: dict[tuple[str, str], tuple[int, Change]] = {}
    for offset, change in read_changes(clone, [*cursor.pending, *cursor.unread], cursor.position, pulse.size).items():
        entry, before, text = (change["kind"], change["key"]), change["before"], change["after"]["text"]
        if entry not in texts or (before and before["text"] == text):
            continue
        unseen.pop(entry, None)
        # A write that the server could not tie to a session may be this agent's own.
        untied = change["source"] == "agent" and not change["session"]
        own = change["by"] == pulse.member and (untied or session_of(change["session"]) == name)
        if not own and change["source"] != "inferred" and clean(texts[entry]) != text:
            unseen[entry] = offset, change
    with open_session(clone, name) as session:
        new = [change for offset, change in unseen.values() if session.once(f"overwrite {pulse.epoch} {offset}")]
    if new:
        shown = [f"{c['by']} wrote {label(c['kind'], c['key'])}: {shorten(c['after']['text'], 1200)}" for c in new[:5]]
        cause = f"Nothing was written: you have not seen a teammate's newer text. {'; '.join(shown)}."
        raise Refusal(cause, "Merge it with yours, or pick another key, and try again. It will go through.")
