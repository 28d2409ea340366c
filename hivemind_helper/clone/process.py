"""Running another program so that it can never prompt, hang or be left behind."""

import errno
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from hivemind_helper.clone import files

Completed = subprocess.CompletedProcess[bytes]
_SHELLS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "ash")


def run(
    argv: Sequence[str], *, cwd: str, env: Mapping[str, str], timeout: float, stdin: bytes = b"", may_hang: bool = False
) -> Completed:
    """Run in a session of its own, so without a terminal. Raises subprocess.TimeoutExpired.

    `may_hang` is for the network and the agents' programs, which go through `started`.
    """
    if may_hang:
        deadline = time.monotonic() + timeout
        with started(argv, cwd, env, timeout, _in=[stdin], _out_bufsize=65536, _err_bufsize=65536) as running:
            status = running.wait()
        if status and time.monotonic() >= deadline:
            raise subprocess.TimeoutExpired(argv[0], timeout)
        return Completed(argv, status, running.stdout, running.stderr)
    # Local plumbing stays on subprocess: `sh` takes 95 ms to import and three times as long for each call.
    pipe = subprocess.PIPE
    with subprocess.Popen(
        argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    ) as child:
        try:
            stdout, stderr = child.communicate(stdin, timeout)
        except BaseException:
            end_group(child.pid, lambda: child.poll() is None)
            raise
    return Completed(argv, child.returncode, stdout, stderr)


@contextmanager
def started(argv: Sequence[str], cwd: str, env: Mapping[str, str], timeout: float, **streams: Any) -> Iterator[Any]:
    """A process of `sh`. It ends with its children at the timeout, with the block, or if we are killed outright."""
    import sh

    os.stat(cwd)  # Raises what subprocess would. From `sh` it would be a traceback in a string.
    try:
        # By default its output is a terminal, which git would colour.
        sealed = {"_cwd": cwd, "_env": env, "_tty_out": False, "_new_session": True, "_bg_exc": False, **streams}
        child = sh.Command(argv[0], os.get_exec_path(env))(*argv[1:], _bg=True, **sealed).process
    except sh.CommandNotFound:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), argv[0]) from None
    except sh.ForkException as error:
        raise OSError(errno.ENOEXEC, str(error).strip().rpartition("\n")[2]) from None

    def end() -> None:
        end_group(child.pid, lambda: child.is_alive()[0])

    timer = threading.Timer(timeout, end)  # sh's own `_timeout` would leave ssh and git-remote-http running.
    timer.daemon = True
    timer.start()
    try:
        with _watchdog(child.pid):
            yield child
    finally:
        timer.cancel()
        timer.join()  # If it has fired, children that ignore the polite signal are still to be killed.
        if child.is_alive()[0]:
            end()
        child.wait()


def end_group(group: int, is_running: Callable[[], bool]) -> None:
    """Politely first, so that git removes its lock files. `is_running` is about the group's leader."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
        deadline = time.monotonic() + 1
        while is_running() and time.monotonic() < deadline:
            time.sleep(0.01)


@contextmanager
def _watchdog(group: int) -> Iterator[None]:
    """A shell that ends the group when its input closes without a word from us."""
    script = f"read -r _ || kill -TERM -{group}"
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", script], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.communicate(b"\n")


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
    command = ["ps", "-ww", "-o", "state=,ppid=,args=", "-p", str(pid)]
    return os.fsdecode(subprocess.run(command, capture_output=True, check=False).stdout).split()


def agent_process(parent: int) -> Process | None:
    """Whatever started the shells that started a process with this parent."""
    found = running(parent)
    while found and os.path.basename(found.argv[0]).lstrip("-") in _SHELLS and found.parent > 1:
        found = running(found.parent)
    return found
