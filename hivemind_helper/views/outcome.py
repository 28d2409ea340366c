"""The reply to a write."""

from collections.abc import Callable

from hivemind_helper.clone.helper import as_typed
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.importing.rows import ImportReport
from hivemind_helper.plan.editing import Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.text import (
    addressee,
    brief,
    clean,
    clean_key,
    clean_label,
    code_mark,
    differing,
    entry_line,
    held_by,
    listed,
    place,
)
from hivemind_helper.plan.wording import worded

_MAX_LEFT_OVER = 20
_HOW_TO_KEEP = "Keep each that still applies, with `hivemind keep KEY` or task_update's keep, and retire the others."


def acknowledged(hive: Hive, key: str, unaffected: bool, stress: Callable[[str], str] = str) -> list[str]:
    """Give a receipt for a contract's break, for one that was read from the code, or for both. Returns the reply."""
    is_detected = hive.ack_detected(key, unaffected)
    try:
        return lines(hive.ack(key, unaffected), stress)
    except Refusal:
        if not is_detected:
            raise
        return [detected_receipt(key, unaffected, stress)]


def detected_receipt(key: str, unaffected: bool, stress: Callable[[str], str] = str) -> str:
    return f"{stress('Unaffected by' if unaffected else 'Adapted to')} the change to `{clean_key(key)}`."


def lines(outcome: Outcome, stress: Callable[[str], str] = str) -> list[str]:
    """`stress` is for the verb."""
    entry = outcome.entry
    text, was = differing(clean(entry.answer or entry.text), clean(outcome.was or ""), 300)
    marks = ["BREAKING"] if entry.just_broke and not entry.acks else []
    marks.append(code_mark(entry) if entry.kind == "contract" else "")
    first = worded(
        f"{stress(outcome.verb)} {clean_label(*entry.name)}",
        text,
        [was and f"was: {was}", addressee(entry) if entry.is_open else "", *place(entry)],
        marks,
    )
    result = [first, *map(clean, outcome.remarks), *outcome.steps]
    if outcome.verb == "Claimed" and entry.paths:
        result.append(f"Paths: {brief(', '.join(entry.paths), 500)}")
    result += twins(outcome)
    if outcome.left_over:
        result.append(
            "Tasks left over from the earlier goal. A claim with no key passes them over until they are kept:"
        )
        result += [f"- {_task_line(task)}" for task in outcome.left_over[:_MAX_LEFT_OVER]]
        more = [f"- and {len(outcome.left_over) - _MAX_LEFT_OVER} more"] if outcome.left_over[_MAX_LEFT_OVER:] else []
        result += [*more, as_typed(_HOW_TO_KEEP)]
    if outcome.related and entry.kind != "task":
        result.append("Related entries. If one contradicts this, replace or retire it:")
        result += [f"- {entry_line(other, 200, with_kind=True)}" for other in outcome.related]
    return result


def twins(outcome: Outcome) -> list[str]:
    if not outcome.related or outcome.entry.kind != "task":
        return []
    advice = "Its holder is told." if any(twin.claim for twin in outcome.related) else ""
    heading = f"`{clean_key(outcome.entry.key)}` resembles other open work. If it is the same, retire one. {advice}"
    return [heading.strip(), *(f"- {_task_line(twin)}" for twin in outcome.related)]


def _task_line(task: Entry) -> str:
    return entry_line(task, 150, held_by(task) if task.claim else "unclaimed", with_kind=True)


def previewed(report: ImportReport) -> list[str]:
    """What an import would do."""
    changed = [outcome for outcome in report.outcomes if outcome.verb in ("Added", "Updated", "Restored")]
    summary = f"Dry run of {report.format}, nothing written: {report.summary}."
    return [*map(_previewed, changed), summary]


def _previewed(outcome: Outcome) -> str:
    entry = outcome.entry
    facts = [
        " ".join(filter(None, (entry.status, entry.owner and f"by {entry.owner}"))),
        addressee(entry),
        *place(entry),
        f"after {listed([*map(clean_key, entry.after)])}" if entry.after else "",
        f"paths {listed([*map(clean_key, entry.paths)])}" if entry.paths else "",
    ]
    head = f"{'add' if outcome.verb == 'Added' else 'update'} {clean_label(*entry.name)}"
    return worded(head, brief(entry.text.partition("\n")[0], 120), facts)
