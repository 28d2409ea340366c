"""The agent's own process, which a waiter must not outlive."""

import os
from typing import NamedTuple

from hivemind_helper.local import files

_SHELLS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "ash")


class Process(NamedTuple):
    pid: int
    parent: int
    argv: list[str]


def running(pid: int) -> Process | None:
    """None if it has ended, also where nobody has collected it."""
    try:
        fields = _from_proc(pid) if os.path.isdir("/proc/self/fd") else _from_ps(pid)
    except OSError:
        return None
    return Process(pid, int(fields[1]), fields[2:]) if fields[2:] and fields[0][0] != "Z" else None


def _from_proc(pid: int) -> list[str]:
    stat, line = (files.read_text(f"/proc/{pid}/{name}") for name in ("stat", "cmdline"))
    return [*stat.rpartition(")")[2].split()[:2], *line.split("\0")] if stat else []


def _from_ps(pid: int) -> list[str]:
    import subprocess  # It would add a third to the time of a hook.

    command = ["ps", "-ww", "-o", "state=,ppid=,args=", "-p", str(pid)]
    return os.fsdecode(subprocess.run(command, capture_output=True, check=False).stdout).split()


def agent() -> Process | None:
    """Whatever started the shells that started this process."""
    found = running(os.getppid())
    while found and os.path.basename(found.argv[0]).lstrip("-") in _SHELLS and found.parent > 1:
        found = running(found.parent)
    return found
