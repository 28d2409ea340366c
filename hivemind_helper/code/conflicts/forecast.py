"""Setting this clone's worktrees against every unmerged line of work, and preparing the result for hooks."""

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from hivemind_helper.clone import files
from hivemind_helper.clone.heads import is_half_done
from hivemind_helper.clone.location import Clone, worktrees
from hivemind_helper.clone.stamps import FORECASTS, forecast_file, rivals_file
from hivemind_helper.code.conflicts.contest import Contest
from hivemind_helper.code.conflicts.rivalry import Rivalry
from hivemind_helper.code.conflicts.rivals import conflict_of, read_forecast
from hivemind_helper.code.conflicts.rules import Conflict, Forecast
from hivemind_helper.code.content import WorkTree
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.plan.operation import encode
from hivemind_helper.sync import mainline

_LOCK = "forecasts.lock"


def forecast_of(contest: Contest, line: Line) -> Forecast:
    tree, conflicts, shared = WorkTree(line.root), dict[tuple[int, str], Conflict](), dict[str, list[int]]()
    for rival, finding in contest.meetings():
        number = next(number for number, each in enumerate(contest.rivals) if each is rival)
        if finding.how:
            text = content.text if finding.line and (content := tree(finding.path)) else None
            conflicts.setdefault((number, finding.path), conflict_of(rival, finding, text))
        elif rival["kind"] != "merged" and number not in shared.get(finding.path, ()):
            shared.setdefault(finding.path, []).append(number)
    shared = {path: left for path in shared if (left := [n for n in shared[path] if (n, path) not in conflicts])}
    in_order = sorted(conflicts.values(), key=lambda conflict: conflict["path"])
    return {"conflicts": in_order, "rivals": contest.rivals if shared else [], "shared": shared}


def update_forecasts(work: RepoSnapshot, checkouts: Sequence[Clone], attended: Sequence[Clone]) -> None:
    """For those of the checkouts that are `attended`. If git fails, this raises, and the last forecast stands."""
    clone = work.clone
    is_on = mainline.follows_code(work.store)
    for path in _files_of(filter(is_half_done, checkouts) if is_on else work.worktrees):
        files.remove(path)
    if not is_on:
        return
    with suppress(files.Taken), files.locked(clone.path(_LOCK), 30):
        # Two processes may do this, and what an older look saw must not replace a newer forecast.
        if files.modified(clone.path(_LOCK)) > work.began:
            work.start_over()
        files.make_folder(folder := clone.path(FORECASTS))
        rivalry = Rivalry(work, checkouts)
        for line in rivalry.lines:
            if line.checkout and any(each.root == line.root for each in attended):
                contest = rivalry.contest(line)
                _prepare(line.checkout, contest, forecast_of(contest, line) if rivalry.is_at_work(line) else None)
        for path in {f"{folder}/{name}" for name in os.listdir(folder)} - _files_of(work.worktrees):
            files.remove(path)
        files.date(clone.path(_LOCK), time.time())


def _files_of(checkouts: Iterable[Clone]) -> set[str]:
    return {path for checkout in checkouts for path in (forecast_file(checkout), rivals_file(checkout))}


def _prepare(checkout: Clone, contest: Contest, forecast: Forecast | None) -> None:
    rows = [f"{json.dumps(key)}\t{encode(entries)}\n" for key, entries in contest.contenders.items()]
    _keep(rivals_file(checkout), "".join([f"{encode(contest.rivals)}\n", *rows]) if rows else "")
    _keep(forecast_file(checkout), encode(forecast) if forecast and any(forecast.values()) else "")


def _keep(path: str, text: str) -> None:
    """Untouched if it is the same, since hooks go by its time."""
    if (data := text.encode(errors="replace")) != files.read_bytes(path):
        files.replace(path, data)


def foreseen(clone: Clone) -> list[str]:
    """A name for each conflict with a teammate. They cannot see it until they have our footprint."""
    conflicts = (conflict for checkout in worktrees(clone) for conflict in read_forecast(checkout)["conflicts"])
    return sorted({f"{c['rival']['member']} {c['path']}" for c in conflicts if c["rival"]["kind"] == "teammate"})
