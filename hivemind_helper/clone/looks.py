"""Asking for a look at a worktree that skips the pacing. A request is a file, which is removed once it is met."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hivemind_helper.clone import files, helper
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import ACTIVE
from hivemind_helper.clone.stamps import maybe_dirty_marker

FOLDER = "looks"
SECONDS = 2.7  # With the hook's own start and answer, a turn's end takes at most three.


def ask(clone: Clone, *, of_the_daemon: bool) -> bool:
    """Whether the look has ended in time. If not, it goes on. The daemon has everything loaded, and so is quicker."""
    deadline, request = time.monotonic() + SECONDS, clone.path(f"{FOLDER}/{os.urandom(6).hex()}.json")
    files.make_folder(clone.path(FOLDER))
    files.touch(maybe_dirty_marker(clone))
    files.write_json(request, {"worktree": clone.worktree})
    if of_the_daemon:
        files.touch(clone.path(ACTIVE))
        helper.start_daemon(clone)
    else:
        helper.spawn(clone, "fresh-look")
    while os.path.exists(request) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not os.path.exists(request)


@contextmanager
def answering(clone: Clone) -> Iterator[set[str]]:
    """The worktrees that wait for one."""
    requests = list[str]()
    with suppress(OSError):
        names = os.listdir(clone.path(FOLDER))
        requests = [clone.path(f"{FOLDER}/{name}") for name in names if name.endswith(".json")]
    try:
        yield {str(files.read_json(path).get("worktree")) for path in requests}
    finally:
        for path in requests:
            files.remove(path)
