"""Running another program so that it can never prompt, hang or be left behind."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress

Completed = subprocess.CompletedProcess[bytes]


def run(
    argv: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    timeout: float,
    stdin: bytes = b"",
    may_hang: bool = False,
) -> Completed:
    """Run in a session of its own, so without a terminal. Raises subprocess.TimeoutExpired.

    With `may_hang`, the program and its children also end if this process is killed outright.
    """
    pipe = subprocess.PIPE
    with subprocess.Popen(
        argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    ) as child:
        try:
            with _watchdog(child.pid) if may_hang else nullcontext():
                stdout, stderr = child.communicate(stdin, timeout)
        except BaseException:
            _end_group(child)
            raise
    return Completed(argv, child.returncode, stdout, stderr)


def _end_group(child: "subprocess.Popen[bytes]") -> None:
    # Politely first, so that git removes its lock files. The whole group, or ssh and git-remote-http live on.
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(child.pid, number)
            child.wait(1)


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
