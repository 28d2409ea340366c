"""Answering this clone's hooks on a private socket, with the function that they would otherwise load and run."""

import marshal
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, suppress

from hivemind_helper import hook
from hivemind_helper.briefing.answer import answer
from hivemind_helper.briefing.upkeep import HookCall
from hivemind_helper.clone import files, settings
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import Session, decode, session_file, to_store
from hivemind_helper.store.failures import write_log

_MAX_REQUEST_BYTES = 2 * 1024 * 1024  # Python keeps the memory that a larger one would take.
_SWITCH_SECONDS = 0.0005  # An answer waits this long after each system call, while another thread is computing.


class Declined(Exception):
    """The hook is to answer for itself."""


class ServedCall(HookCall):
    """It takes no lock and records nothing as told, so a daemon that hangs or dies holds nobody up."""

    def __init__(self, agent: str, payload: bytes, environment: Mapping[str, str], parent: int, clone: Clone) -> None:
        super().__init__(agent, payload, environment, parent)
        self._home = clone.home
        self.sessions: list[tuple[str, bytes, bytes]] = []  # for the hook to write: each path, before and after

    def needs_its_own_process(self) -> None:
        raise Declined

    def is_about(self, clones: list[Clone]) -> None:
        if [clone.home for clone in clones] not in ([], [self._home]):
            raise Declined

    @contextmanager
    def open_session(self, clone: Clone, name: str) -> Iterator[Session]:
        path = session_file(clone, name)
        session = decode(name, before := files.read_bytes(path))
        yield session
        if (after := to_store(session, before)) != before:
            self.sessions.append((path, before, after))
        else:
            files.touch(path)  # Its time is that of the session's last step.


@contextmanager
def answering_hooks(clone: Clone) -> Iterator[None]:
    """In a thread of its own. Enter this before any other starts, since it changes the current folder for a moment."""
    with ExitStack() as stack:
        try:
            path, listener = hook.socket_path(clone.home), stack.enter_context(socket.socket(socket.AF_UNIX))
            _listen(listener, path, clone)
        except (OSError, UnicodeError) as error:
            write_log(clone, "daemon", f"hooks will answer for themselves: {error}")
        else:
            stack.callback(files.remove, path)
            sys.setswitchinterval(_SWITCH_SECONDS)
            threading.Thread(target=_serve, args=(listener, clone), daemon=True).start()
        yield


def _listen(listener: socket.socket, path: str, clone: Clone) -> None:
    folder, name = os.path.split(path)
    if {os.stat(each).st_uid for each in (clone.home, os.path.expanduser("~"))} != {os.geteuid()}:
        raise PermissionError("the clone or the home is another user's")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    files.remove(path)  # Left by a daemon that was killed. We hold the lock, so no other runs.
    with chdir(folder):
        listener.bind(name)
    os.chmod(path, 0o600)
    listener.listen()


def _serve(listener: socket.socket, clone: Clone) -> None:
    while listener.fileno() >= 0:
        # Whatever goes wrong, the hook meets it again by itself, and logs it there.
        with suppress(Exception), listener.accept()[0] as connection, connection.makefile("rb") as stream:
            connection.settimeout(hook.PATIENCE_SECONDS)
            try:
                connection.sendall(reply_to(stream.read(_MAX_REQUEST_BYTES), clone))
            finally:
                connection.shutdown(socket.SHUT_RDWR)  # A child that is being forked would keep it open.


def reply_to(request: bytes, clone: Clone) -> bytes:
    header, _, payload = request.partition(b"\0\0")
    standing, agent, sender, *variables = map(os.fsdecode, header.split(b"\0"))
    parent, sent = sender.split()
    environment = {name: value for name, _, value in (variable.partition("=") for variable in variables)}
    is_like_us = standing.encode() == hook.standing() and _settings_in(environment) == _settings_in(os.environ)
    has_given_up = time.time() - float(sent) > hook.PATIENCE_SECONDS
    if has_given_up or not is_like_us or len(request) == _MAX_REQUEST_BYTES:
        raise Declined
    call = ServedCall(agent, payload, environment, int(parent), clone)
    return marshal.dumps((answer(call), call.sessions))


def _settings_in(environment: Mapping[str, str]) -> list[str | None]:
    """The variables that an answer takes from this process, and not from its call."""
    return [environment.get(name) for name in ("HOME", "XDG_CONFIG_HOME", *map(settings.variable, settings.NAMES))]
