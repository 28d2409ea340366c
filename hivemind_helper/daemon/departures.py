"""A worktree that has been removed leaves nothing behind in the plan: no claim, and nothing that is for it alone."""

from functools import partial

from hivemind_helper.clone.location import made_at
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.code.landing.link import write_unasked
from hivemind_helper.code.landing.tasks import is_merged_anywhere, left_by_its_worktree
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import MAIN_WORKTREE, Worktree
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store

_REASON = "its worktree was removed"
_WITH_MERGED_WORK = f"{_REASON} with its commits merged, so it may only need finishing"


def clear_up(work: RepoSnapshot) -> None:
    store, pulse = work.store, read_pulse(work.clone)
    for entry, worktree in store.read(partial(_left_behind, store)) if pulse and pulse.automatic else ():
        code = left_by_its_worktree(work, entry, entry.branch) if entry.claim else None
        reason = _WITH_MERGED_WORK if code and is_merged_anywhere(work, code) else _REASON
        branch = code["branch"] if code else entry.branch
        write_unasked(store, partial(_free, entry, reason), True, branch or "", worktree)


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
        if name not in ("", MAIN_WORKTREE) and not entry.claim:
            made = made_at(store.clone, name)
            last = max((e for e in plan.operations(*entry.name) if e["set"].get("to_worktree")), key=lambda e: e["at"])
            if not made or (last["by"] == member and made > 1000 * last["at"]):  # Another has its name now.
                found.append((entry, {"name": name, "made": made}))
    return found


def _free(seen: Entry, reason: str, draft: Draft) -> None:
    """A task is open again, for any of that person's worktrees. Nobody else could answer a question in its place."""
    if (entry := draft.get(*seen.name)) is None or entry.version != seen.version:
        return
    if entry.claim:
        reason = f"{reason}, after: {entry.progress}" if entry.progress else reason
        draft.put(entry.name, {"status": "open", "owner": None, "worktree": None}, reason=reason)
    elif entry.kind == "question":
        draft.put(entry.name, {"retired": True}, reason="the worktree that it was for was removed")
    else:
        draft.put(entry.name, {"to": entry.to, "to_worktree": None}, reason=reason)
