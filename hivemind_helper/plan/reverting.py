"""Taking things back: `undo` writes an inverse, and `purge` destroys texts."""

from typing import Any

from hivemind_helper.errors import Refusal
from hivemind_helper.plan.crossings import restated
from hivemind_helper.plan.dependencies import check_acyclic
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.fold import fold_history
from hivemind_helper.plan.goals import leftovers
from hivemind_helper.plan.history import edits, heads, in_order
from hivemind_helper.plan.lookup import find
from hivemind_helper.plan.operation import MAX_PURGED_IDS, Fields, Name, Operation
from hivemind_helper.plan.versions import versions, versions_of
from hivemind_helper.plan.wording import KEPT_GOAL, UNDONE, label

_EDIT_INSTEAD = "Write the text that you want instead."
# What an entry says, apart from who wrote it and when.
_SUBSTANCE = (Fields.__annotations__.keys() - {"retired", "confirmed"}) | {"conflicts", "breaking", "progress", "code"}


def undo(draft: Draft, reference: str) -> Outcome:
    """Revert the entry's latest batch, on every entry that the batch touched."""
    entry = find(draft, reference)
    history = in_order(draft.operations(*entry.name))
    batch = latest_change(history)["batch"]
    if entry.conflicts and any(write["batch"] != batch for write in heads(history, "text")):
        raise Refusal(f"The {entry.label} has conflicting texts, so no one change is the latest.", _EDIT_INSTEAD)
    before = {name: draft.get(*name) for name in draft.batch(batch)}
    reverted = {name: _revert(draft, name, batch) for name in before}
    if all(_says_the_same(before[name], reverted[name]) for name in before):
        raise Refusal(
            f"Undoing the last change to {entry.label} would change nothing.", "Make the change that you want."
        )
    check_acyclic(draft, [other for other in reverted.values() if other.after])
    result = reverted.pop(entry.name)
    remarks = [f"The {other.label} is {other.status} again." for other in reverted.values()]
    for version in versions_of(draft, entry.name):
        if version.is_breaking and version.withdrawal in draft.written:
            code = " Its code is still merged: revert that too." if version.is_merged else ""
            remarks.insert(0, f"The breaking change is withdrawn, and teammates will be told.{code}")
    if result.conflicts:
        remarks.insert(0, "Its texts are in conflict again.")
    if result.status != entry.status:
        remarks.insert(0, f"It is now {result.status}.")
    return Outcome("Undid the last change to", result, entry.text if entry.text != result.text else None, remarks)


def _says_the_same(before: Entry | None, after: Entry) -> bool:
    return before is not None and all(getattr(before, name) == getattr(after, name) for name in _SUBSTANCE)


def latest_change(history: list[Operation]) -> Operation:
    changes = edits(history)
    while changes[1:] and _is_a_side_effect(changes[-1]):
        changes.pop()
    return changes[-1]


def _is_a_side_effect(change: Operation) -> bool:
    """The affirming of a goal that was kept, or the naming of a task's goal when that was replaced."""
    return (change.get("reason") == KEPT_GOAL and change["set"] == {"retired": False}) or change["set"].keys() == {
        "goal"
    }


def _revert(draft: Draft, name: Name, batch: str) -> Entry:
    history = in_order(draft.operations(*name))
    undone = [operation for operation in history if operation["batch"] == batch]
    earlier = [operation for operation in history if operation["batch"] != batch]
    latest = latest_change(history)
    if latest["batch"] != batch:
        raise Refusal(f"That change also touched {label(*name)}, which {latest['by']} has edited since.", _EDIT_INSTEAD)
    if latest.get("reason") != UNDONE and restated(history, latest):
        cause = f"The last change to `{name[1]}` only settled two that were made at the same time."
        raise Refusal(cause, "Claim, release or finish the task instead.")
    before = fold_history(earlier)
    if any("purge" in operation for operation in undone) or (before and not before.text):
        raise Refusal(f"The {label(*name)} was purged, and its earlier text is gone.", _EDIT_INSTEAD)
    claims = any(
        operation["set"].get("status") == "doing" and operation["source"] != "inferred" for operation in undone
    )
    if claims and latest["by"] != draft.author.member:
        cause = f"The last change to `{name[1]}` is a claim by {latest['by']}."
        raise Refusal(cause, "To take it, claim it with --take-over.")
    stands = {id_: not stood for operation in undone for id_, stood in operation.get("stands", {}).items()}
    if name[0] in ("contract", "decision"):
        stands |= {version.id: False for version in versions(history) if version.made["batch"] == batch}
    if before is None:
        _refuse_if_needed(draft, name)
        return draft.put(name, {"retired": True}, reason=UNDONE, stands=stands)
    fields: Any = {field: _earlier_value(before, field) for operation in undone for field in operation["set"]}
    if "goal" in fields and not fields["goal"]:  # Or the undo itself would count as keeping the task.
        fields["goal"] = leftovers(draft, [before]).get(before.key)
    now = draft.get(*name)
    breaking = any(operation.get("breaking") for operation in undone) and before.text != (now and now.text)
    reason = before.reason if fields.get("retired") else UNDONE
    rivals = before.conflicts if "text" in fields else []
    return draft.put(name, fields, breaking=breaking, reason=reason, stands=stands, rival_texts=rivals)


def _earlier_value(before: Entry, field: str) -> object:
    special = {
        "retired": before.status == "retired",
        "status": "open" if before.status == "retired" else before.status,
        "answer": before.answer or "",
        "confirmed": False,  # Only the remote confirms a claim.
    }
    return special[field] if field in special else getattr(before, field)


def _refuse_if_needed(draft: Draft, name: Name) -> None:
    kind, key = name
    if kind == "task" and (waiting := [task for task in draft.open_entries("task") if key in task.after]):
        raise Refusal(f"The {waiting[0].label} depends on `{key}`.", "Change that first, or retire the task.")


def purge(draft: Draft, reference: str) -> Outcome:
    """Blank every version of an entry so far, and retire it."""
    entry = find(draft, reference)
    operations = draft.operations(*entry.name)
    ids = [operation["id"] for operation in operations]
    fields: Fields = {"retired": True}
    for start in range(0, len(ids), MAX_PURGED_IDS):
        entry = draft.put(entry.name, fields, reason="purged", purge=ids[start : start + MAX_PURGED_IDS])
    remarks = [
        "Every clone forgets its texts at its next sync.",
        "Out of reach: the key itself, clones that never sync again, mirrors and backups, "
        "objects that the git host has not yet collected, and agents' transcripts.",
        "If it was a secret, rotate it anyway.",
    ]
    return Outcome("Purged", entry, remarks=remarks)
