"""`hivemind hook AGENT`. Whatever happens, it prints one JSON object and exits 0.

It asks the clone's daemon, which has everything loaded, and answers for itself if that gives no answer in time. Each
import here costs every step of every agent: `json` would take longer than the whole exchange, and `os` as long.
"""

import _socket
import marshal
import posix
import sys
import time

from hivemind_helper import __version__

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
            posix._exit(0)  # Also spares the agent the interpreter's shutdown.


def reply_to(payload: bytes, agent: str) -> bytes:
    try:
        output, sessions = marshal.loads(ask_the_daemon(payload, agent))
        # Only this records the reply as told. So a daemon that is late, or dies half-way, has changed nothing.
        for path, before, after in sessions:
            _swap(path, before, after)
        return bytes(output)
    except (OSError, EOFError, ValueError):
        import os

        from hivemind_helper.briefing.answer import answer
        from hivemind_helper.briefing.upkeep import HookCall

    return answer(HookCall(agent, payload, os.environ, os.getppid()))


def socket_path(home: str) -> str:
    """In the user's own folder: tools that copy a repository fail on a socket, and some file systems allow none."""
    of_the_clone, of_the_user = posix.stat(home), posix.environ.get(b"HOME", b"/dev/null").decode()
    return f"{of_the_user}/.cache/hivemind/sockets/{of_the_clone.st_dev}-{of_the_clone.st_ino}"


def standing() -> bytes:
    """A daemon answers only a hook for which this is the same: the release, the user and the container."""
    spaces = [posix.readlink(path) for path in ("/proc/self/ns/mnt", "/proc/self/ns/pid") if _exists(path)]
    return f"{__version__} {posix.geteuid()} {spaces}".encode()


def request(payload: bytes, agent: str) -> bytes:
    fields = [standing(), (agent or "-").encode(), b"%d %f" % (posix.getppid(), time.time())]
    variables = [name + b"=" + value for name, value in posix.environ.items()]
    return b"\0".join([*fields, *variables, b"", payload])


def ask_the_daemon(payload: bytes, agent: str) -> bytes:
    """Empty if it declines."""
    path, here = socket_path(_likely_home(payload)), posix.getcwd()
    if posix.stat(path).st_uid != posix.geteuid():
        return b""
    connection, (folder, _, name) = _socket.socket(_socket.AF_UNIX), path.rpartition("/")
    try:
        connection.settimeout(PATIENCE_SECONDS)
        posix.chdir(folder)  # A socket's address has room for only about a hundred bytes.
        connection.connect(name)
        connection.sendall(request(payload, agent))
        connection.shutdown(_socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(1 << 16), b""))
    finally:
        connection.close()
        posix.chdir(here)


def _likely_home(payload: bytes) -> str:
    """Of the clone that the payload names. A wrong guess costs only time: the daemon works it out properly."""
    rest = payload.partition(b'"workspace_roots"')[2] or payload.partition(b'"cwd"')[2]
    named = rest.partition(b'"')[2].partition(b'"')[0].decode()
    folder = named if _exists(named) else posix.getcwd()
    while folder and not _exists(f"{folder}/.git"):
        folder = folder.rpartition("/")[0]
    if _exists(f"{folder}/.git/HEAD"):
        return f"{folder}/.git/hivemind"
    with open(f"{folder}/.git", "rb") as pointer:  # of a linked worktree or a submodule
        target = pointer.read().removeprefix(b"gitdir:").strip().decode()
    git_dir = target if target.startswith("/") else f"{folder}/{target}"
    return f"{git_dir}/../../hivemind" if _exists(f"{git_dir}/commondir") else f"{git_dir}/hivemind"


def _exists(path: str) -> bool:
    return posix.access(path, posix.F_OK)


def _swap(path: str, before: bytes, after: bytes) -> None:
    """Raises OSError if another hook is using the session, or has done since the daemon read it."""
    import fcntl

    with open(posix.open(path, posix.O_RDWR | posix.O_CREAT, 0o600), "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if file.read() != before:
            raise OSError("the session has changed")
        posix.pwrite(file.fileno(), after, 0)
