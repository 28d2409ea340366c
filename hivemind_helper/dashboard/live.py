"""Telling an open page that there is news, and keeping sync going while it listens."""

import asyncio
import threading
import time
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from hivemind_helper.clone import files, orders, viewer
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import PRESENCE, PULSE, settings_stamps
from hivemind_helper.clone.stamps import CHECKOUTS, forecast_file, head_stamp
from hivemind_helper.code import sharing
from hivemind_helper.dashboard.queue import Outlook, outlook
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.store import detected
from hivemind_helper.store.failures import log_exception
from hivemind_helper.store.store import Store
from hivemind_helper.sync import mainline, presence

_PATIENCE_SECONDS = 0.15
_REST_FACTOR = 3  # so that a large, busy team costs a quarter of a core at most
_WATCH_SECONDS = 0.15
_TEND_SECONDS = 20


def _signs_of_work(clone: Clone) -> list[float]:
    """They differ once this clone's work, or what it knows of the default branch, does."""
    names = (sharing.FILE, sharing.ENDED, mainline.FETCHED, PULSE, CHECKOUTS, orders.FILE, detected.RECEIPTS)
    return [head_stamp(clone), *map(files.modified, (forecast_file(clone), *map(clone.path, names)))]


class Lookout:
    """Keeps a clone's outlook in a thread, so that no page waits long for it."""

    def __init__(self, clone: Clone) -> None:
        self._clone, self._asked_for = clone, object()
        self._wanted, self._done = threading.Event(), threading.Event()
        self.found: Outlook | None = None
        self.changes = 0
        threading.Thread(target=self._keep_looking, daemon=True).start()

    def latest(self) -> Outlook | None:
        """None until the first look has ended. `changes` tells when to ask again."""
        theirs = {member: peer.get("footprints") for member, peer in presence.peers(self._clone).items()}
        now = _signs_of_work(self._clone), theirs, time.time() // 60  # With no daemon, an edit leaves no sign.
        if now != self._asked_for:
            self._asked_for = now
            self._done.clear()
            self._wanted.set()
            self._done.wait(_PATIENCE_SECONDS)
        return self.found

    def _keep_looking(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            began = time.monotonic()
            try:
                found = outlook(Store(self._clone))
            except Exception as error:
                if not isinstance(error, Refusal | GitError):
                    log_exception(self._clone, "hivemind", "the dashboard")
                found = Outlook(failed=True)
            if found != self.found:
                self.found, self.changes = found, self.changes + 1
                if found.is_partial:  # The next look gets further.
                    self._wanted.set()
            self._done.set()
            time.sleep(_REST_FACTOR * (time.monotonic() - began))


_lookouts: dict[str, Lookout] = {}  # by worktree


def lookout(clone: Clone) -> Lookout:
    return _lookouts.get(clone.root) or _lookouts.setdefault(clone.root, Lookout(clone))


def stamp(clone: Clone) -> str:
    """Differs whenever the page would. It runs no git, and a fetch that brings nothing leaves it alone."""
    signs = (
        files.read_bytes(clone.path(PULSE)),
        files.modified(clone.path(PRESENCE)),
        files.modified(clone.path("peers.json")),
        files.read_json(clone.path("health.json")).get("push"),
        files.modified(clone.path(viewer.FILE)),
        settings_stamps(clone),
        _signs_of_work(clone),
        lookout(clone).changes,
        time.time() // 60,  # Ages move on, and sessions expire.
    )
    return f"{zlib.crc32(repr(signs).encode()):08x}"


async def events(clone: Clone, stopping: Callable[[], bool]) -> AsyncIterator[str]:
    tending = asyncio.create_task(_keep_tending(clone))
    try:
        yield "retry: 1000\n\n"
        told = None
        while not stopping():
            with suppress(OSError):
                if (current := stamp(clone)) != told:
                    told = current
                    yield f"data: {current}\n\n"
            await asyncio.sleep(_WATCH_SECONDS)
    finally:
        tending.cancel()


async def _keep_tending(clone: Clone) -> None:
    while True:
        await asyncio.to_thread(_tend, clone)
        await asyncio.sleep(_TEND_SECONDS)


def _tend(clone: Clone) -> None:
    try:
        hive = Hive(clone)
        if not (hive.pulse and hive.pulse.awake):
            hive.connection.catch_up()  # A dormant clone has no daemon to notice that a teammate has started a plan.
        hive.connection.keep_awake()
    except Refusal:
        pass  # The page meets the same one, and shows it.
    except Exception:
        log_exception(clone, "hivemind", "the dashboard")
