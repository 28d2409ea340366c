"""Which processes are running, and which of them is the agent that started this one."""

import os
from typing import NamedTuple

from hivemind_helper.clone import files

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
    import subprocess  # Linux does without it.

    command = ["ps", "-ww", "-o", "state=,ppid=,args=", "-p", str(pid)]
    return os.fsdecode(subprocess.run(command, capture_output=True, check=False).stdout).split()


def agent_process(parent: int) -> Process | None:
    """Whatever started the shells that started a process with this parent."""
    found = running(parent)
    while found and os.path.basename(found.argv[0]).lstrip("-") in _SHELLS and found.parent > 1:
        found = running(found.parent)
    return found
