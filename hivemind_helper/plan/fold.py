"""From one entry's operations to the entry. Wall time is carried along, and decides nothing."""

from collections.abc import Iterable
from typing import Any

from hivemind_helper.plan.entry import Breaking, Entry
from hivemind_helper.plan.history import ancestors, edits, heads, in_order, leaves, text_before
from hivemind_helper.plan.lookup import replacing_key
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, MERGED_LISTS, Operation
from hivemind_helper.plan.seats import seat_of
from hivemind_helper.plan.versions import Version, current_tie, latest_break, latest_standing, versions
from hivemind_helper.plan.wording import KEPT_BOTH, UNDONE

_STATUS_RANK = {"done": 0, "answered": 0, "doing": 1, "open": 2}
_PART_OF_STATUS = ("owner", "worktree", "confirmed")
_SINGLE_VALUES = ("replaces", "to", "to_worktree", "task", "area", "repository", "goal", "priority", "resembles")

Writes = dict[str, list[Operation]]  # by field: the writes that nothing has overwritten, the winner first


def fold(operations: Iterable[Operation]) -> Entry | None:
    """None until an operation with a text has arrived."""
    return fold_history(in_order(operations))


def fold_history(history: list[Operation]) -> Entry | None:
    writes = _surviving_writes(history)
    texts = _distinct(writes, "text")
    if not texts:
        return None
    shown, *rivals = texts
    changes = edits(history)
    found = versions(history) if any("code" in op or "stands" in op or op.get("breaking") for op in history) else []
    if "stands" in shown and (restored := latest_standing(found)) and restored.text == shown["set"]["text"]:
        shown = restored.made  # A text that comes back is still its author's.
    broke = latest_break(found)
    entry = Entry(
        kind=shown["kind"],
        key=shown["key"],
        text=shown["set"]["text"],
        status="open",
        author=shown["by"],
        creator=changes[0]["by"],
        created=changes[0]["at"],
        updated=changes[-1]["at"],
        written=shown["at"],
        author_worktree=seat_of(shown).worktree,
        creator_worktree=changes[0].get("worktree"),
        version=f"{len(changes)}-{changes[-1]['id']}",
        inferred=shown["source"] == "inferred",
        quote=shown.get("quote"),
        reason=changes[-1].get("reason"),
        conflicts=[rival["set"]["text"] for rival in rivals],
        conflict_authors=[rival["by"] for rival in rivals],
        answer="\n".join(answer["set"]["answer"] for answer in _distinct(writes, "answer")) or None,
        breaking=_breaking(history, broke) if broke else None,
        acks=broke.acks if broke else {},
    )
    for field in writes.keys() & _SINGLE_VALUES:
        setattr(entry, field, _value(writes[field][0], field))
    for field in writes.keys() & MERGED_LISTS:
        setattr(entry, field, _merged_list(history, writes[field], field))
    if entry.to_worktree and writes["to_worktree"][0] not in writes.get("to", ()):
        entry.to_worktree = None  # A release that knows only `to` has addressed it since.
    _settle_status(entry, writes)
    entry.successors = _crossed_replacements(history, entry.status == "retired")
    if entry.kind == "task" and entry.is_open:
        _note_progress(entry, changes)
        entry.replanned = writes["goal"][0]["at"] if "goal" in writes and not entry.goal else None
    if entry.claim and not _is_work(changes[-1], entry):
        entry.worked = next(change["at"] for change in reversed(changes) if _is_work(change, entry))
    if entry.breaking and broke and entry.author != broke.made["by"] and broke.text not in ("", entry.text):
        entry.breaking["text"] = broke.text
    if entry.kind == "question" or entry.resembles:
        entry.written_in = shown.get("session")
    if entry.kind != "task" or entry.status == "done":
        entry.code = current_tie(found)
        last = found[-1].tie if found and not entry.code and not found[-1].withdrawal else None
        entry.untraced_branch = last["branch"] if last and last["landing"] is None else None
    elif pushes := [op for op in history if "code" in op and op["code"]["of"] == entry.claim]:  # A commit holds it.
        entry.worked = max(op["at"] for op in pushes)
        entry.branch = next((str(op["code"].get("branch")) for op in pushes[::-1] if op["code"].get("branch")), None)
    return entry


def _value(operation: Operation, field: str) -> Any:
    return operation["set"].get(field)


def _surviving_writes(history: list[Operation]) -> Writes:
    writes: Writes = {}
    for operation in history:
        for field in operation["set"]:
            writes.setdefault(field, []).append(operation)
    return {field: _ranked(leaves(found), field) for field, found in writes.items() if field not in _PART_OF_STATUS}


def surviving(history: list[Operation], field: str) -> list[Operation]:
    """The writes to a field that nothing has overwritten, the winner first."""
    return _ranked(heads(history, field), field)


def _ranked(concurrent: list[Operation], field: str) -> list[Operation]:
    def rank(operation: Operation) -> tuple[bool, bool, int, bool, str]:
        fields = operation["set"]
        return (
            operation["source"] in AUTOMATIC_SOURCES,
            field == "retired" and fields["retired"],
            _STATUS_RANK[fields["status"]] if field == "status" else 0,
            field == "status" and not fields.get("confirmed"),
            operation["id"],
        )

    return sorted(concurrent, key=rank) if len(concurrent) > 1 else concurrent


def _merged_list(history: list[Operation], concurrent: list[Operation], field: str) -> Any:
    """Every writer's additions and removals count. An automatic write still yields to any other."""
    explicit = [write for write in concurrent if write["source"] not in AUTOMATIC_SOURCES] or concurrent
    lists = [_value(write, field) for write in explicit]
    if len(lists) == 1:
        return lists[0]
    shared = set.intersection(*({older["id"] for older in ancestors(history, write)} for write in explicit))
    starts = heads([operation for operation in history if operation["id"] in shared], field)
    removed = {item for start in starts for item in _value(start, field) if any(item not in each for each in lists)}
    return list(dict.fromkeys(item for each in lists for item in each if item not in removed))


def _distinct(by_field: Writes, field: str) -> list[Operation]:
    """One write for each different surviving text. A purged text rivals nothing."""
    writes = by_field.get(field, [])
    by_text: dict[str, Operation] = {}
    for operation in writes:
        if _value(operation, field):
            by_text.setdefault(_value(operation, field), operation)
    return list(by_text.values()) or writes[:1]


def _settle_status(entry: Entry, by_field: Writes) -> None:
    if writes := by_field.get("status"):
        fields = writes[0]["set"]
        entry.status = fields["status"]
        entry.owner, entry.worktree = fields.get("owner"), fields.get("worktree")
        entry.confirmed = fields.get("confirmed", False)
        if entry.status == "doing":
            entry.claim, entry.claim_session = writes[0]["id"], writes[0].get("session")
    if (writes := by_field.get("retired")) and writes[0]["set"]["retired"]:
        entry.status, entry.claim, entry.reason = "retired", None, writes[0].get("reason")
    elif not entry.text:  # An edit beats a retire, but leaves nothing to show after a purge.
        entry.status, entry.claim, entry.reason = "retired", None, "purged"
    elif beaten := [write for write in writes or () if write["set"]["retired"]]:
        entry.reason = f"still open, since an edit crossed its retirement by {beaten[0]['by']}"


def _crossed_replacements(history: list[Operation], is_retired: bool) -> list[str]:
    """The keys that replaced it, if an edit has beaten that or there were several at once."""
    standing = {
        op["id"]: key for op in history if op["set"].get("retired") and (key := replacing_key(op.get("reason")))
    }
    for write in history if standing else ():
        if "retired" in write["set"]:
            seen = ancestors(history, write)
            is_a_restoring = any(winner["set"]["retired"] for winner in surviving(seen, "retired")[:1])
            if write["set"]["retired"] or is_a_restoring or write.get("reason") == KEPT_BOTH:
                for older in seen:
                    standing.pop(older["id"], None)
    keys = sorted(set(standing.values()))
    return keys if keys[1:] or not is_retired else []


def _note_progress(task: Entry, changes: list[Operation]) -> None:
    """Whoever takes it up next needs the last report, also after a claim or an edit."""
    reports: list[Operation] = []
    for change in changes:
        is_a_report = change["set"] == {"retired": False} or change["set"].get("status") == "open"
        is_another_task = change["set"].keys() >= {"status", "text"}
        if is_another_task or change["set"].get("status") == "done":
            reports = []
        elif change.get("reason") == UNDONE:
            reports = [report for report in reports if report["id"] not in change["parents"]]
        elif is_a_report and change.get("reason"):
            reports.append(change)
    claims = [change for change in changes if change["id"] == task.claim and change["by"] == task.owner]
    task.progress = reports[-1]["reason"] if reports else None
    task.branch = next((change.get("branch") for change in (*reports[-1:], *claims)), None)


def _is_work(change: Operation, task: Entry) -> bool:
    """A claim, a report of progress, or its holder's word on which files it takes."""
    fields = change["set"]
    return "status" in fields or fields == {"retired": False} or ("paths" in fields and change["by"] == task.owner)


def _breaking(history: list[Operation], version: Version) -> Breaking:
    operation = version.made
    breaking: Breaking = {
        "id": operation["id"],
        "by": operation["by"],
        "at": operation["at"],
        "was": text_before(operation, ancestors(history, operation)),
        "branch": operation.get("branch"),
        "inferred": operation["source"] == "inferred",
    }
    return {**breaking, "worktree": operation["worktree"]["name"]} if "worktree" in operation else breaking
