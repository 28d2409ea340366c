"""The reply to a write."""

from hivemind_helper.briefing.cleaning import clean, clean_key
from hivemind_helper.briefing.text import differing, shorten
from hivemind_helper.plan.editing import Outcome


def lines(outcome: Outcome) -> list[str]:
    entry = outcome.entry
    text, was = differing(clean(entry.answer or entry.text), clean(outcome.was or ""), 300)
    first = f"{outcome.verb} {entry.kind} `{clean_key(entry.key)}`"
    first += (f": {text}" if text else "") + (f" (was: {was})" if was else "")
    if entry.breaking and entry.version.endswith(entry.breaking["id"]) and not entry.acks:
        first += " [BREAKING]"
    result = [first, *map(clean, outcome.remarks)]
    if outcome.verb == "Claimed" and entry.paths:
        result.append(f"Paths: {shorten(clean(', '.join(entry.paths)), 500)}")
    if outcome.related:
        result.append("Related entries. If one contradicts this, replace or retire it:")
        result += [f"- {e.kind} `{clean_key(e.key)}`: {shorten(clean(e.text), 200)}" for e in outcome.related]
    return result
