import os
from contextlib import suppress
from pathlib import Path

from hivemind_helper.clone.lineage import running


def waiting_in(member):
    """The processes that wait on behalf of an agent in this worktree: watchers and sleeping hooks."""
    found = []
    for process in filter(None, (running(int(path.name)) for path in Path("/proc").glob("[0-9]*"))):
        with suppress(OSError):
            is_a_sleeper = process.argv[-2:-1] == ["sleep"] and "__main__" in process.argv[-3]
            if is_a_sleeper and os.readlink(f"/proc/{process.pid}/cwd") == str(member.path):
                found.append("sleeper")
            elif process.argv[-3:-1] == ["watch", str(member.path)]:
                found.append("watcher")
    return sorted(found)
