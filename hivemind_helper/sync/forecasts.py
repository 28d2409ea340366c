"""Keeping each worktree's forecast of merge conflicts ready for hooks."""

import json
import os
import zlib
from array import array
from collections.abc import Sequence
from contextlib import closing, suppress

from hivemind_helper.briefing.merging import line_hashes
from hivemind_helper.briefing.rivals import read_base, read_forecast
from hivemind_helper.briefing.shapes import Forecast
from hivemind_helper.checkout.forecast import Contest
from hivemind_helper.checkout.lines import Listings, Work, is_half_done
from hivemind_helper.local import files
from hivemind_helper.local.checkouts import FORECASTS, base_file, forecast_file, rivals_file
from hivemind_helper.local.clone import Clone, worktrees
from hivemind_helper.plan.operation import encode
from hivemind_helper.store.store import Store
from hivemind_helper.sync.landings import follows_code
from hivemind_helper.sync.rivalry import Rivalry

_LOCK = "forecasts.lock"
_UNUSED_SECONDS = 86400
_sound: set[str] = set()  # the files of bases that this process has checked


def update(store: Store, listings: Listings, checkouts: Sequence[Clone]) -> None:
    """Under a lock and from a look of its own, so that an older forecast never replaces a newer one.

    If git fails, this raises, and the last forecast stands.
    """
    clone = store.clone
    is_on = follows_code(store)
    for checkout in filter(is_half_done, checkouts) if is_on else worktrees(clone):
        files.remove(forecast_file(checkout))
        files.remove(rivals_file(checkout))
    if not is_on:
        return
    with suppress(files.Taken), files.locked(clone.path(_LOCK), 30), closing(Work(store, listings)) as work:
        files.make_folder(folder := clone.path(FORECASTS))
        rivalry, present = Rivalry(work, checkouts), {f"{folder}/{name}" for name in os.listdir(folder)}
        needed = {name(checkout) for checkout in checkouts for name in (forecast_file, rivals_file)}
        _sound.intersection_update(present)
        for line in rivalry.lines:
            if line.checkout:
                contest, forecast = rivalry.forecast(line, ahead=True)
                needed |= _keep_bases(work, contest)
                _prepare(line.checkout, contest, forecast)
        for path in present - needed:
            if files.age(path) > _UNUSED_SECONDS:
                files.remove(path)


def _keep_bases(work: Work, contest: Contest) -> set[str]:
    """Returns their files."""
    blobs = {entry["file"]["blob"] for entries in contest.contenders.values() for entry in entries} - {""}
    paths = {base_file(work.clone, blob): blob for blob in blobs}
    for path in paths.keys() - _sound:
        if read_base(work.clone, paths[path]) is not None:
            _sound.add(path)
        elif (text := work.trees.text(paths[path])) is not None:
            hashes = array("I", line_hashes(text)).tobytes()
            files.replace(path, hashes + zlib.crc32(hashes).to_bytes(4))
    return set(paths)


def _prepare(checkout: Clone, contest: Contest, forecast: Forecast) -> None:
    rows = [f"{json.dumps(key)}\t{encode(entries)}\n" for key, entries in contest.contenders.items()]
    _keep(rivals_file(checkout), "".join([f"{encode(contest.rivals)}\n", *rows]) if rows else "")
    _keep(forecast_file(checkout), encode(forecast) if forecast["conflicts"] or forecast["shared"] else "")


def _keep(path: str, text: str) -> None:
    """Untouched if it is the same, since hooks go by its time."""
    if (data := text.encode(errors="replace")) != files.read_bytes(path):
        files.replace(path, data)


def foreseen(clone: Clone) -> list[str]:
    """A name for each conflict with a teammate. They cannot see it until they have our footprint."""
    conflicts = (conflict for checkout in worktrees(clone) for conflict in read_forecast(checkout)["conflicts"])
    return sorted({f"{c['rival']['member']} {c['path']}" for c in conflicts if c["rival"]["kind"] == "teammate"})
