"""Bringing a file's rows into the plan. What teammates have done since the last import stays."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from hivemind_helper.errors import Refusal
from hivemind_helper.importing.matching import Match, match
from hivemind_helper.importing.rows import ImportReport, TaskList
from hivemind_helper.plan import inputs
from hivemind_helper.plan.dependencies import circles
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Addition, Outcome, add_all
from hivemind_helper.plan.history import heads, in_order
from hivemind_helper.plan.inputs import visible
from hivemind_helper.plan.lookup import candidates
from hivemind_helper.plan.member import one_called, person_of
from hivemind_helper.plan.operation import MAX_LIST_ITEMS, Fields, Operation

_MAX_CIRCLES = 100
_EMPTY: dict[str, object] = {"text": None, "paths": [], "after": [], "to": None, "area": None, "priority": None}


def import_rows(draft: Draft, tasks: TaskList, exists: Callable[[str], bool]) -> ImportReport:
    """`exists` says whether the repository has a path."""
    tasks = replace(tasks, notes={remark: [*about] for remark, about in tasks.notes.items()})  # A rule may run twice.
    matches, missing = match(draft, tasks, exists)
    for task in missing:
        if task.is_open:
            tasks.note("No longer in the file, and left as they are", task.key)
    matches = [each for each in matches if _is_wanted(each, tasks)]
    keys = {id_: task.key for task in missing for id_ in _origin_ids(draft, task.key)[-1:]}
    keys |= {each.row.label: each.key for each in reversed(matches)}
    live = [each for each in matches if not (each.task and each.task.status == "retired")]
    additions = [_addition(draft, each, keys, tasks) for each in live]
    _break_circles(draft, additions, tasks)
    outcomes = add_all(draft, additions, is_import=True)
    for each, outcome in zip(live, outcomes, strict=True):
        _write_status(draft, each, outcome, tasks)
    return ImportReport(tasks.format, len(matches), outcomes, tasks.notes)


def _is_wanted(each: Match, tasks: TaskList) -> bool:
    if each.row.status == "cancelled" and not each.task and not each.row.is_printed:
        tasks.leave_out(each.row.left_out, each.row.label)
        return False
    if each.task and each.task.status == "retired" and each.row.status != "cancelled":
        tasks.note("Retired in the plan, and not brought back", each.key)
    return True


def _history_for_team(draft: Draft, key: str) -> list[Operation]:
    """With each addressee as the team now knows them, which is how a row and an entry have theirs."""
    history = in_order(draft.operations("task", key))
    return [
        {**write, "set": {**write["set"], "to": one_called(name, draft.team())}}
        if (name := write["set"].get("to"))
        else write
        for write in history
    ]


def _origin_ids(draft: Draft, key: str) -> list[str]:
    return [operation["origin"]["id"] for operation in _history_for_team(draft, key) if "origin" in operation]


def _addition(draft: Draft, each: Match, keys: dict[str, str], tasks: TaskList) -> Addition:
    row = each.row
    values: dict[str, Any] = {"text": row.text, "paths": row.paths, "after": _prerequisites(draft, each, keys, tasks)}
    values["priority"] = row.priority
    if row.is_printed:
        values |= {"to": one_called(row.assignees[0][0], draft.team()) if row.assignees else None, "area": row.area}
    elif row.status == "open":
        values["to"] = row.person
    if row.status == "cancelled" and each.task:
        values = {}
    elif each.task:
        history = _history_for_team(draft, each.key)
        values = {name: value for name, value in values.items() if _file_wins(each, history, name, value, tasks)}
    if "to" in values:
        values["to"] = (values["to"] or "").replace("-", " ")  # So that no word is taken for a member's suffix.
    values |= {name: "" for name in ("area", "priority") if name in values and values[name] is None}  # to clear it
    repository = None if each.task else row.repository
    return Addition("task", each.key, values.pop("text", None), **values, repository=repository, origin=each.origin)


def _prerequisites(draft: Draft, each: Match, keys: dict[str, str], tasks: TaskList) -> list[str]:
    found = []
    for label in each.row.after:
        stored = candidates(draft, label, "task") if each.row.is_printed else []
        if key := keys.get(label) or (stored and stored[0].key):
            found.append(key)
        else:
            tasks.note("Dropped dependencies on what is absent or left out", f"{each.key} after {label}")
    found = [key for key in dict.fromkeys(found) if key != each.key]
    if found[MAX_LIST_ITEMS:]:
        tasks.note(f"Kept only the first {MAX_LIST_ITEMS} dependencies of", each.key)
    return found[:MAX_LIST_ITEMS]


def _file_wins(each: Match, history: list[Operation], name: str, value: Any, tasks: TaskList) -> bool:
    """Whether the file's value should replace the plan's."""
    stored = getattr(each.task, name)
    # A row's lists are cut to the limit, which a merged one may have passed.
    if _are_equal(value, stored) or (isinstance(stored, list) and _are_equal(value, stored[:MAX_LIST_ITEMS])):
        return False
    if each.origin is None:
        # A printed plan may be older than the plan. Then its value is one that the task has had before.
        earlier = [history[0]["set"].get(name, _EMPTY[name]), *_written_values(history, name)]
        is_stale = any(_are_equal(value, old) for old in earlier)
        if is_stale:
            tasks.note("Changed in the plan since this was printed, and left as they are", f"{name} of {each.key}")
        return not is_stale
    if all("origin" in write for write in heads(history, name)):
        return True
    imported = [_EMPTY[name], *_written_values([write for write in history if "origin" in write], name)]
    if not _are_equal(value, imported[-1]):
        tasks.note("Changed both in the file and in the plan, so the plan's stays", f"{name} of {each.key}")
    return False


def _written_values(history: list[Operation], name: str) -> list[Any]:
    return [operation["set"].get(name) for operation in history if name in operation["set"]]


def _are_equal(one: Any, other: Any) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        return one == other or visible(one).strip() == visible(other).strip()
    if isinstance(one, list) and isinstance(other, list):
        return set(map(visible, one)) == set(map(visible, other))
    return bool(one == other)


def _break_circles(draft: Draft, additions: list[Addition], tasks: TaskList) -> None:
    """Of a circle's new dependencies, that of the task that comes first in the file goes."""
    rewired = {new.key: new for new in additions if new.after}
    if not rewired:
        return
    stored = {task.key: task.after for task in draft.open_entries("task")}
    stored |= {new.key: task.after for new in additions if (task := draft.get("task", new.key))}
    graph = stored | {new.key: [*new.after] for new in additions if new.after is not None}
    order = {key: number for number, key in enumerate(rewired)}
    for _ in range(_MAX_CIRCLES + 1):
        if not (found := circles(graph, most=1)):
            return
        edges = [*zip(found[0], found[0][1:], strict=False)]
        new_edges = [(key, other) for key, other in edges if other not in stored.get(key, ())]
        key, other = min(new_edges, key=lambda edge: order[edge[0]], default=edges[0])
        graph[key] = [each for each in graph[key] if each != other]
        if new_edges:  # Or the circle was there already.
            rewired[key].after = [each for each in rewired[key].after or () if each != other]
            tasks.note("Dropped dependencies that would close a circle", f"{key} after {other}")
    raise Refusal(f"The dependencies form over {_MAX_CIRCLES} circles.", "Correct them; nothing was imported.")


def _write_status(draft: Draft, each: Match, outcome: Outcome, tasks: TaskList) -> None:
    """The status, which `add` does not write."""
    fields = _status_fields(each, _history_for_team(draft, each.key), outcome, tasks, draft.team())
    # The next import finds a reworded row by its id, so a new one must be on record.
    is_renumbered = each.origin and _origin_ids(draft, each.key)[-1:] != [each.origin["id"]]
    if fields or (is_renumbered and (each.row.id or not _origin_ids(draft, each.key))):
        draft.start_batch()
        reason = "cancelled in the imported file" if fields.get("retired") else None
        outcome.entry = draft.put(outcome.entry.name, fields or {"retired": False}, reason=reason, origin=each.origin)
        outcome.verb = "Added" if outcome.verb == "Added" else "Updated"
    outcome.remarks = []
    outcome.redacted |= each.row.is_redacted
    if each.task is None and each.row.key and inputs.folded(each.key) != inputs.folded(each.row.key):
        tasks.note("Another entry has the usual key, so these have a suffix", each.key)


def _status_fields(each: Match, history: list[Operation], outcome: Outcome, tasks: TaskList, team: list[str]) -> Fields:
    """An import never reopens a task, finishes or retires one a second time, or takes one from its holder."""
    row, task = each.row, outcome.entry
    if task.status == "done":
        if row.status != "done":
            tasks.note("Done in the plan though not in the file, and left done", task.key)
        return {}
    was_done, was_retired = "done" in _written_values(history, "status"), any(_written_values(history, "retired"))
    if (row.status == "done" and was_done) or (row.status == "cancelled" and was_retired):
        tasks.note("Reopened in the plan, and left open", task.key)
        return {}
    if row.status == "cancelled":
        return {"retired": True}
    if row.status == "done":
        return {"status": "done", "owner": task.owner or row.person, "worktree": task.worktree or "."}
    holder = row.person if row.status == "doing" else None
    if row.status == "doing" and not holder and not task.owner:
        tasks.note("In progress with nobody assigned, so open to claim", task.key)
    if one_called(holder, team) in (task.owner, person_of(task.owner or "")):
        return {}
    if all("origin" in write and each.origin for write in heads(history, "status")):
        return {"status": "doing" if holder else "open", "owner": holder, "worktree": "." if holder else None}
    if holder:
        tasks.note("Claimed or released in the plan, so not given to the file's assignee", task.key)
    return {}
