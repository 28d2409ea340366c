"""`hivemind hook AGENT`. Whatever happens, it prints one JSON object and exits 0.

It asks the clone's daemon, which has everything loaded, and answers for itself if that gives no answer in time. Each
import here costs every step of every agent: `json` alone would take longer than the whole exchange.
"""

import _socket
import marshal
import os
import sys
import time

from hivemind_helper import __version__
from hivemind_helper.clone.location import Clone, locate

PATIENCE_SECONDS = 0.3


def main() -> None:
    output = b"{}"
    try:
        output = reply_to(sys.stdin.buffer.read(), sys.argv[2] if len(sys.argv) > 2 else "")
    finally:
        try:
            sys.stdout.buffer.write(output + b"\n")
            sys.stdout.buffer.flush()
        finally:
            os._exit(0)  # Also spares the agent the interpreter's shutdown.


def reply_to(payload: bytes, agent: str) -> bytes:
    try:
        output, sessions = marshal.loads(ask_the_daemon(payload, agent))
        # Only this records the reply as told. So a daemon that is late, or dies half-way, has changed nothing.
        for path, before, after in sessions:
            _swap(path, before, after)
        return bytes(output)
    except (OSError, EOFError, ValueError):
        from hivemind_helper.briefing.answer import answer
        from hivemind_helper.briefing.upkeep import HookCall

    return answer(HookCall(agent, payload, os.environ, os.getppid()))


def socket_path(clone: Clone) -> str:
    """In the user's own home: tools that copy a repository fail on a socket, and some file systems allow none."""
    folder = os.stat(clone.home)
    return os.path.expanduser(f"~/.cache/hivemind/sockets/{folder.st_dev}-{folder.st_ino}")


def standing() -> bytes:
    """A daemon answers only a hook for which this is the same: the release, the user and the container."""
    spaces = [os.readlink(path) for path in ("/proc/self/ns/mnt", "/proc/self/ns/pid") if os.path.islink(path)]
    return f"{__version__} {os.geteuid()} {spaces}".encode()


def request(payload: bytes, agent: str) -> bytes:
    fields = [standing(), os.fsencode(agent or "-"), b"%d %f" % (os.getppid(), time.time())]
    variables = [name + b"=" + value for name, value in os.environb.items()]
    return b"\0".join([*fields, *variables, b"", payload])


def ask_the_daemon(payload: bytes, agent: str) -> bytes:
    """Empty if it declines."""
    clone = locate(_likely_folder(payload)) or locate(".")
    if clone is None or os.stat(path := socket_path(clone)).st_uid != os.geteuid():
        return b""
    connection, here = _socket.socket(_socket.AF_UNIX), os.getcwd()
    try:
        connection.settimeout(PATIENCE_SECONDS)
        os.chdir(os.path.dirname(path))  # A socket's address has room for only about a hundred bytes.
        connection.connect(os.path.basename(path))
        connection.sendall(request(payload, agent))
        connection.shutdown(_socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(1 << 16), b""))
    finally:
        connection.close()
        os.chdir(here)


def _likely_folder(payload: bytes) -> str:
    """The first string after either name. A wrong guess costs only time: the daemon reads the payload properly."""
    rest = payload.partition(b'"workspace_roots"')[2] or payload.partition(b'"cwd"')[2]
    return os.fsdecode(rest.partition(b'"')[2].partition(b'"')[0])


def _swap(path: str, before: bytes, after: bytes) -> None:
    """Raises OSError if another hook is using the session, or has done since the daemon read it."""
    import fcntl

    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if file.read() != before:
            raise OSError("the session has changed")
        os.pwrite(file.fileno(), after, 0)
