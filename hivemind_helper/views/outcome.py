"""The reply to a write."""

from hivemind_helper.briefing.cleaning import brief, clean, clean_key, clean_label, code_mark, entry_line
from hivemind_helper.briefing.text import differing
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan.editing import Outcome
from hivemind_helper.plan.wording import worded


def acknowledged(hive: Hive, key: str, unaffected: bool) -> tuple[str, list[str]]:
    """A receipt for a contract's break, for one that was read from the code, or for both. Its verb, and the reply."""
    is_detected = hive.ack_detected(key, unaffected)
    try:
        outcome = hive.ack(key, unaffected)
    except Refusal:
        if not is_detected:
            raise
        verb = "Unaffected by" if unaffected else "Adapted to"
        return verb, [f"{verb} the change to `{clean_key(key)}`."]
    return outcome.verb, lines(outcome)


def lines(outcome: Outcome) -> list[str]:
    entry = outcome.entry
    text, was = differing(clean(entry.answer or entry.text), clean(outcome.was or ""), 300)
    marks = ["BREAKING"] if entry.just_broke and not entry.acks else []
    marks.append(code_mark(entry) if entry.kind == "contract" else "")
    first = worded(f"{outcome.verb} {clean_label(*entry.name)}", text, [was and f"was: {was}"], marks)
    result = [first, *map(clean, outcome.remarks)]
    if outcome.verb == "Claimed" and entry.paths:
        result.append(f"Paths: {brief(', '.join(entry.paths), 500)}")
    if outcome.related:
        result.append("Related entries. If one contradicts this, replace or retire it:")
        result += [f"- {entry_line(other, 200, with_kind=True)}" for other in outcome.related]
    return result
