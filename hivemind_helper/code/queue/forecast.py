"""Setting this clone's worktrees against every unmerged line of work, and preparing the result for hooks."""

import json
import os
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from hivemind_helper.clone import files, orders
from hivemind_helper.clone.heads import is_half_done
from hivemind_helper.clone.location import Clone, worktrees
from hivemind_helper.clone.stamps import FORECASTS, forecast_file, rivals_file
from hivemind_helper.code import sharing
from hivemind_helper.code.conflicts.contest import Contest
from hivemind_helper.code.conflicts.rivalry import Rivalry
from hivemind_helper.code.conflicts.rivals import conflict_of
from hivemind_helper.code.conflicts.rules import DUPLICATE, Conflict
from hivemind_helper.code.content import WorkTree
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.queue.dropping import has_abandoned_code
from hivemind_helper.code.queue.left_behind import ways_back
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.places import agents_by_line
from hivemind_helper.code.queue.records import blank_forecast, read_forecast
from hivemind_helper.code.queue.steps import Planner
from hivemind_helper.plan.operation import encode
from hivemind_helper.store.store import Store
from hivemind_helper.sync import mainline

_LOCK = "forecasts.lock"


def conflicts_of(contest: Contest, line: Line) -> list[Conflict]:
    tree, conflicts = WorkTree(line.root), dict[tuple[int, str, str], Conflict]()
    for rival, finding in contest.meetings():
        text = content.text if finding.line and (content := tree(finding.path)) else None
        name = finding.theirs if finding.how == DUPLICATE else ""
        conflicts.setdefault((id(rival), finding.path, name), conflict_of(rival, finding, text))
    return sorted(conflicts.values(), key=lambda conflict: conflict["path"])


def update_forecasts(work: RepoSnapshot, checkouts: Sequence[Clone], attended: Sequence[Clone]) -> None:
    """For those of the checkouts that are `attended`. If git fails, this raises, and the last forecast stands."""
    clone = work.clone
    is_on = mainline.follows_code(work.store)
    if not is_on:
        for path in _files_of(work.worktrees):
            files.remove(path)
        return
    for checkout in filter(is_half_done, checkouts):
        _suspend(checkout)
    with suppress(files.Taken), files.locked(clone.path(_LOCK), 30):
        # Two processes may do this, and what an older look saw must not replace a newer forecast.
        if files.modified(clone.path(_LOCK)) > work.began:
            work.start_over()
        files.make_folder(folder := clone.path(FORECASTS))
        queue = Queue(work, Rivalry(work, checkouts))
        for line in queue.rivalry.lines:
            if line.checkout and any(each.root == line.root for each in attended):
                _prepare(queue, line, line.checkout)
        here = (place.line for place in queue.places if place.is_here and has_abandoned_code(queue, place))
        sharing.note_abandoned_code(clone, [line.id for line in here if line])
        for path in {f"{folder}/{name}" for name in os.listdir(folder)} - _files_of(work.worktrees):
            files.remove(path)
        files.date(clone.path(_LOCK), time.time())


def _files_of(checkouts: Iterable[Clone]) -> set[str]:
    return {path for checkout in checkouts for path in (forecast_file(checkout), rivals_file(checkout))}


def _suspend(checkout: Clone) -> None:
    """It still comes after the same lines, and its agent may ask to wait for those before the next look."""
    awaited = read_forecast(checkout)["awaited"]
    files.remove(rivals_file(checkout))
    _keep(forecast_file(checkout), encode({**blank_forecast(), "awaited": awaited}) if awaited else "")


def _prepare(queue: Queue, line: Line, checkout: Clone) -> None:
    contest, is_at_work = queue.rivalry.contest(line), queue.rivalry.is_at_work(line)
    planner = Planner(queue, line, conflicts_of(contest, line) if is_at_work else [])
    forecast = planner.forecast() if is_at_work else blank_forecast()
    forecast["next"] = forecast["next"] or [*ways_back(queue, line)][:1]
    if not queue.work.has_the_hosts_tip:  # What it waits for may just have landed there.
        forecast["awaited"] = forecast["awaited"] or read_forecast(checkout)["awaited"]
    branch_off = [queue.work.trunk.branch, planner.branch_off]
    rivals = [{**rival, "build_on": planner.build_on(rival), "branch_off": branch_off} for rival in contest.rivals]
    rows = [f"{json.dumps(key)}\t{encode(entries)}\n" for key, entries in contest.contenders.items()]
    _keep(rivals_file(checkout), "".join([f"{encode(rivals)}\n", *rows]) if rows else "")
    _keep(forecast_file(checkout), encode(forecast) if any(forecast.values()) else "")


def _keep(path: str, text: str) -> None:
    """Untouched if it is the same, since hooks go by its time."""
    if (data := text.encode(errors="replace")) != files.read_bytes(path):
        files.replace(path, data)


def foreseen(clone: Clone) -> list[str]:
    """A name for each conflict with a teammate. They cannot see it until they have our footprint."""
    conflicts = (conflict for checkout in worktrees(clone) for conflict in read_forecast(checkout)["conflicts"])
    return sorted({f"{c['rival']['member']} {c['path']}" for c in conflicts if c["rival"]["kind"] == "teammate"})


def settle(store: Store, ending: Collection[str]) -> bool:
    """Record the orders of these worktrees, whose agents are about to stop. Whether there were any.

    Where either could go first, one whose agent has stopped already does: only the other can still be asked.
    """
    checkouts = [each for each in worktrees(store.clone) if each.worktree in ending]
    proposals = [each for checkout in checkouts for each in read_forecast(checkout)["proposals"]]
    if proposals:
        with closing(RepoSnapshot(store)) as work:
            can_act = {seat for seat, is_at_work in agents_by_line(work).items() if is_at_work}
        late = (each["opposite"] for each in proposals if tuple(each["other"]) not in can_act)
        orders.note(store.clone, [*filter(None, late), *(each["order"] for each in proposals)])
    return bool(proposals)


def foresees_anything(clone: Clone) -> bool:
    """For any worktree."""
    with suppress(OSError):
        return any(path.stat().st_size for path in Path(clone.path(FORECASTS)).glob("*.json"))
    return False
