"""Running another program so that it can never prompt, hang or be left behind."""

import errno
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

Completed = subprocess.CompletedProcess[bytes]
_KEPT_BYTES = 65536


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


def run_shell(command: str, *, cwd: str, env: Mapping[str, str], timeout: float) -> tuple[int | None, bytes]:
    """A user's command: its exit status, or None at the timeout, and the end of all that it has printed.

    What it leaves running, such as a server that holds its output open, is ended with it.
    """
    deadline, output, argv = time.monotonic() + timeout, b"", ["/bin/sh", "-c", command]
    quiet, pipe, same = subprocess.DEVNULL, subprocess.PIPE, subprocess.STDOUT
    with (
        subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=quiet, stdout=pipe, stderr=same, start_new_session=True
        ) as child,
        _watchdog(child.pid),
    ):
        assert child.stdout
        streams = [child.stdout.fileno()]

        def read(patience: float) -> bool:
            nonlocal output
            if not select.select(streams, [], [], patience)[0]:
                return False
            if not (more := os.read(streams[0], _KEPT_BYTES)):
                streams.clear()
            output = (output + more)[-_KEPT_BYTES:]
            return True

        try:
            while (status := child.poll()) is None and time.monotonic() < deadline:
                read(0.02)
        finally:
            end_group(child.pid, lambda: child.poll() is None)
        deadline = time.monotonic() + 1  # A process that has left the group may never stop printing.
        while read(0) and time.monotonic() < deadline:
            pass
    return status, output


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
