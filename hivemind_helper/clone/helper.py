"""Starting this package again, detached from the agent, and finding the daemon."""

import os
import re
import sys
import time
import zlib
from contextlib import suppress
from typing import TYPE_CHECKING

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.pulse import DAEMON_LOCK, STOP

if TYPE_CHECKING:
    from subprocess import Popen

# Set for a model backend's process, so that its hooks can never start another one.
INSIDE_BACKEND = "HIVEMIND_INSIDE_BACKEND"
ENTRY_FILE = os.path.abspath(__file__).rsplit("/", 2)[0] + "/__main__.py"
_HOOKS_START = "hook starting"
_RETRY_FAILED_START_SECONDS = 30
_PROBE_SECONDS = 0.1  # Whoever asks whether a daemon runs holds its lock for a moment.


def command() -> list[str]:
    # -E and -P: nothing in the user's environment or project may shadow our imports.
    return [sys.executable, "-E", "-P", ENTRY_FILE]


def release_at(entry_file: str) -> str:
    """The version on disk beside that file, which an upgrade changes under a running process. Empty if it is gone."""
    found = re.search(r'__version__ = "(.+)"', files.read_text(os.path.dirname(entry_file) + "/__init__.py"))
    return found[1] if found else ""


def as_typed(message: str) -> str:
    """A message's commands in the form that this user has: plugin users have no `hivemind` on PATH."""
    return message.replace("`hivemind ", f"`{os.environ.get('HIVEMIND_COMMAND') or 'hivemind'} ")


def spawn(clone: Clone, job: str, *arguments: str, stdin: bytes = b"", keep: tuple[int, ...] = ()) -> "Popen[bytes]":
    """Start `hivemind background JOB`. It holds none of the agent's streams. `stdin` must fit a pipe's buffer."""
    import subprocess  # Few hooks start anything, and this would add a tenth to those that have no daemon.

    child = subprocess.Popen(
        [*command(), "background", job, clone.root, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
        pass_fds=keep,
    )
    if child.stdin:
        with child.stdin:
            child.stdin.write(stdin)
    return child


def start_daemon(clone: Clone, *, by_a_hook: bool = False) -> None:
    """Start the daemon unless there is one. It inherits the lock, so many callers at once start just one.

    Hooks are many, so they pause when a start of theirs has failed. A command's may just have ended with its sandbox.
    """
    path = clone.path(DAEMON_LOCK)
    if files.is_locked(path):
        return
    with suppress(files.Taken), files.locked(path, patience=_PROBE_SECONDS) as lock:
        has_just_failed = _HOOKS_START in files.read_text(path) and files.age(path) <= _RETRY_FAILED_START_SECONDS
        if not (by_a_hook and has_just_failed):
            _record(lock, _HOOKS_START if by_a_hook else "starting")
            files.remove(clone.path(STOP))
            spawn(clone, "daemon", str(lock), keep=(lock,))


def announce_daemon(lock: int) -> None:
    _record(lock, str(os.getpid()))


def _record(lock: int, text: str) -> None:
    os.pwrite(lock, text.ljust(16).encode(), 0)


def daemon_pid(clone: Clone) -> int | None:
    """The running daemon's process id, perhaps in another container. One that is starting is waited for, briefly."""
    path = clone.path(DAEMON_LOCK)
    deadline = time.monotonic() + 5
    while files.is_locked(path) and time.monotonic() < deadline:
        if (text := files.read_text(path).strip()).isdigit():
            return int(text)
        time.sleep(0.02)
    return None


def _registry() -> str:
    return os.path.expanduser("~/.cache/hivemind/clones")


def register(clone: Clone) -> None:
    path = f"{_registry()}/{zlib.crc32(os.fsencode(clone.common_dir)):08x}"
    record = {"folders": [clone.root, os.path.dirname(clone.common_dir)]}  # A worktree may be removed.
    with suppress(OSError):  # A home that cannot be written must not stop sync.
        if files.read_json(path) != record:
            os.makedirs(_registry(), mode=0o700, exist_ok=True)
            registered_clones()
            files.write_json(path, record)


def registered_clones(here: Clone | None = None) -> list[Clone]:
    """With `here`, which may have no record. The records of those that are gone are removed."""
    found = []
    for name in sorted(os.listdir(_registry())) if os.path.isdir(_registry()) else ():
        places = map(locate, files.read_json(f"{_registry()}/{name}").get("folders", ()))
        if clone := next((each for each in places if each and os.path.isdir(each.home)), None):
            found.append(clone)
        elif not name.endswith(".tmp"):
            files.remove(f"{_registry()}/{name}")
    found += [here] if here and os.path.isdir(here.home) else []
    return list({clone.home: clone for clone in found}.values())
