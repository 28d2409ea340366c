"""Worktrees of one clone learn of each other at once. In a thread, since the daemon may be waiting for the host."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hivemind_helper.checkout.lines import Listings
from hivemind_helper.errors import Refusal
from hivemind_helper.local import files
from hivemind_helper.local.checkouts import head_stamp, stirred_file
from hivemind_helper.local.clone import Clone
from hivemind_helper.store.diagnostics import log_exception
from hivemind_helper.store.git import GitError
from hivemind_helper.store.store import Store
from hivemind_helper.sync import forecasts
from hivemind_helper.sync.survey import at_work

_TICK_SECONDS = 0.25
_AFTER_A_FAULT_SECONDS = 30


@contextmanager
def watched(clone: Clone, listings: Listings) -> Iterator[None]:
    over = threading.Event()
    thread = threading.Thread(target=_watch, args=(Store(clone, unattended=True), listings, over), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(timeout=2)


def _watch(store: Store, listings: Listings, over: threading.Event) -> None:
    last: object = None
    pause = _TICK_SECONDS
    while not over.wait(pause):
        began, pause = time.monotonic(), _TICK_SECONDS
        try:
            checkouts = at_work(store.clone)
            marks = [(files.modified(stirred_file(each)), head_stamp(each)) for each in checkouts]
            if len(checkouts) > 1 and marks != last:
                store.follow_settings()
                with suppress(Refusal, GitError):  # The daemon's own look logs it.
                    forecasts.update(store, listings, checkouts)
                    last = marks
                pause += time.monotonic() - began  # Half of a core at the most.
        except Exception:
            with suppress(OSError):  # The clone may be gone.
                log_exception(store.clone, "daemon", "comparing worktrees")
            pause = _AFTER_A_FAULT_SECONDS
