"""A worktree that has been removed leaves nothing behind in the plan: no claim, and nothing that is for it alone."""

from functools import partial

from hivemind_helper.clone.location import made_at
from hivemind_helper.code import sharing
from hivemind_helper.code.landing.link import write_unasked
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import MAIN_WORKTREE, Worktree
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store

_REASON = "its worktree was removed"


def clear_up(store: Store) -> None:
    for entry, worktree in store.read(partial(_left_behind, store)):
        branches = (line["branch"] for line in sharing.ours(store.clone) if entry.key in line["tasks"])
        write_unasked(store, partial(_free, entry), True, next(branches, entry.branch or ""), worktree)


def _left_behind(store: Store, plan: Index) -> list[tuple[Entry, Worktree]]:
    """Git's record of a worktree is what counts. Its folder may only be out of sight, as from a container."""
    found, member = list[tuple[Entry, Worktree]](), store.member
    for task in plan.held_by(member):
        if task.worktree and task.worktree != MAIN_WORKTREE:
            claim = next(operation for operation in plan.operations(*task.name) if operation["id"] == task.claim)
            now: Worktree = {"name": task.worktree, "made": made_at(store.clone, task.worktree)}
            then = claim.get("worktree", now)
            if not now["made"] or (then["name"] == now["name"] and then != now):
                found.append((task, now))
    for entry in (*plan.open_with("question", "to_worktree"), *plan.open_with("task", "to_worktree")):
        name = entry.to_worktree["worktree"] if entry.to_worktree and entry.to_worktree["member"] == member else ""
        if name not in ("", MAIN_WORKTREE) and not entry.claim and not made_at(store.clone, name):
            found.append((entry, {"name": name, "made": 0}))
    return found


def _free(seen: Entry, draft: Draft) -> None:
    """A task is open again, and what was for that worktree is for any of its person's."""
    if (entry := draft.get(*seen.name)) is None or entry.version != seen.version:
        return
    if entry.claim:
        reason = f"{_REASON}, after: {entry.progress}" if entry.progress else _REASON
        draft.put(entry.name, {"status": "open", "owner": None, "worktree": None}, reason=reason)
    else:
        draft.put(entry.name, {"to": entry.to, "to_worktree": None}, reason=_REASON)
