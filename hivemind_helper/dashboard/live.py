"""Telling an open page that there is news, and keeping sync going while it listens."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from hivemind_helper.clone import files, viewer
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import PRESENCE, PULSE, settings_stamps
from hivemind_helper.dashboard import lines
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.store.failures import log_exception

_WATCH_SECONDS = 0.15
_TEND_SECONDS = 20


def stamp(clone: Clone) -> str:
    """Differs whenever the page would. It runs no git, and a fetch that brings nothing leaves it alone."""
    signs = (
        files.read_bytes(clone.path(PULSE)),
        files.modified(clone.path(PRESENCE)),
        files.modified(clone.path("peers.json")),
        files.read_json(clone.path("health.json")).get("push"),
        files.modified(clone.path(viewer.FILE)),
        settings_stamps(clone),
        lines.signs(clone),
        lines.lookout(clone).changes,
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
            hive.catch_up()  # A dormant clone has no daemon to notice that a teammate has started a plan.
        hive.keep_awake()
    except Refusal:
        pass  # The page meets the same one, and shows it.
    except Exception:
        log_exception(clone, "hivemind", "the dashboard")
