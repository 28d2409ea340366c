"""Running installed hooks and servers as an agent would, in a scratch repository that no team or session shares."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, Queue
from typing import Any, NamedTuple

from hivemind_helper import __version__
from hivemind_helper.agents import AGENTS
from hivemind_helper.agents.releases import is_present
from hivemind_helper.agents.wiring import Json
from hivemind_helper.clone import git, helper, process, settings
from hivemind_helper.clone.files import parse_object
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import binding_file, read_session
from hivemind_helper.errors import Refusal
from hivemind_helper.install.user_files import missing_folders

_TAKE_HERE_DOCUMENTS = ("sh", "dash", "bash", "zsh", "ksh")
_DEFAULT_HOOK_SECONDS = 60
_CONTRACT = "DoctorProbe"
_SETTINGS = {"enabled": "true", "remote": "origin", "sync": "manual", "extractor_backend": "none"}
_RPC_SECONDS = 30
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "hivemind-doctor", "version": __version__},
}


class HookRunner(NamedTuple):
    """A program that runs an agent's hooks, and how it starts one."""

    agent: str  # whose payloads it sends
    title: str
    shell: str = "/bin/sh"
    here_document: str = ""  # the delimiter, if the payload is appended to the command rather than piped in

    def start(self, command: str, payload: str) -> tuple[list[str], bytes]:
        """The arguments and the standard input."""
        if end := self.here_document:
            return [self.shell, "-c", f"{command} <<'{end}'\n{payload}\n{end}"], b""
        return [self.shell, "-c", command], payload.encode()


def runners_of(agent: str) -> list[HookRunner]:
    """Those on this machine that run the agent's hooks, its own first."""
    own, shell = HookRunner(agent, AGENTS[agent].TITLE), _usable(os.environ.get("SHELL", ""))
    posix_shell = shell if os.path.basename(shell) in _TAKE_HERE_DOCUMENTS else "/bin/sh"
    editor = HookRunner("cursor", "Cursor", shell)
    cursor = [editor, HookRunner("cursor", "Cursor's CLI", posix_shell, "CURSOR_HOOK_EOF")]
    if agent == "cursor":
        return cursor
    if agent == "codex":  # It goes by the account, whatever SHELL says.
        return [own._replace(shell=_usable(_login_shell()))]
    return [own, *cursor] if agent == "claude" and is_present(AGENTS["cursor"].wiring()) else [own]


def with_plugin_root(text: str, env: Mapping[str, str]) -> str:
    """Agents fill this in as plain text, before any shell sees it."""
    placeholder = "${CLAUDE_PLUGIN_ROOT}"
    return text.replace(placeholder, env.get("CLAUDE_PLUGIN_ROOT", placeholder))


def _login_shell() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_shell
    except KeyError:  # A container's user may have no account.
        return ""


def _usable(shell: str) -> str:
    """An account that nobody logs in to has `nologin` or `false` there."""
    return shell if shell.endswith("sh") and shutil.which(shell) else "/bin/sh"


class Rehearsal:
    def __init__(self, root: str) -> None:
        self._clone = Clone(root, f"{root}/.git", f"{root}/.git")
        # In an agent's shell, the contract would count as that agent's own.
        dropped = {helper.INSIDE_BACKEND, *(agent.SESSION_VARIABLE for agent in AGENTS.values())}
        self._env = {name: value for name, value in os.environ.items() if name not in dropped}
        self._env |= {settings.variable(name): value for name, value in _SETTINGS.items()}
        self._has_plan = False
        self._listings: dict[str, list[str]] = {}  # Agents share a command, and a server takes a second to start.

    def _prepare(self) -> None:
        if self._has_plan:
            return
        git.ask(self._clone, "init", "--quiet", "--template=")
        git.ask(self._clone, "config", "remote.origin.url", self._clone.root)
        argv = [*helper.command(), "add", "contract", _CONTRACT, "text", "--breaking"]
        result = process.run(argv, cwd=self._clone.root, env=self._env, timeout=120)
        if result.returncode:
            cause = last_line(result.stderr).removeprefix("Error: ")
            raise Refusal(f"Cannot write a trial plan: {cause}.", "Correct that, then run `hivemind doctor` again.")
        self._has_plan = True

    def hook_problem(self, runner: HookRunner, name: str, handler: Json, env: Mapping[str, str]) -> str | None:
        """None if the hook for this event ran hivemind, in time, and told the agent the plan where the event can."""
        session, root, wiring = f"doctor-{os.urandom(4).hex()}", self._clone.root, AGENTS[runner.agent].wiring()
        payload = {**wiring.payload, "hook_event_name": name, "session_id": session, "cwd": root}
        event = AGENTS[runner.agent].parse(payload, {})
        if event is None:
            return None
        self._prepare()
        timeout = handler.get("timeout")
        limit = timeout * wiring.timeout_unit if isinstance(timeout, int | float) else _DEFAULT_HOOK_SECONDS
        argv, stdin = runner.start(with_plugin_root(str(handler.get("command")), env), json.dumps(payload))
        try:
            result = process.run(argv, cwd=root, env={**self._env, **env}, timeout=limit, stdin=stdin)
        except subprocess.TimeoutExpired:
            return f"gave no answer within {limit:g} s"
        finally:
            with suppress(OSError):
                os.unlink(binding_file(session))
        reply, complaint = parse_object(result.stdout), last_line(result.stderr)
        if result.returncode:
            return f"failed with exit status {result.returncode} ({complaint or 'no message'})"
        if not reply and result.stdout.strip() != b"{}":
            return "printed something other than one JSON object"
        if read_session(self._clone, session) is None:
            guess = "its package is missing" if stdin else "the command drops a payload that is appended to it"
            return f"did not reach hivemind ({complaint or reply.get('systemMessage') or guess})"
        return "did not pass on the plan" if event.informs and _CONTRACT not in str(reply) else None

    def tools(self, server: Json, env: Mapping[str, str]) -> list[str]:
        """The names that the server lists. Raises NoAnswer."""
        self._prepare()
        arguments, own_env = server.get("args"), server.get("env")
        argv = [str(word) for word in (server.get("command"), *(arguments if isinstance(arguments, list) else ()))]
        env = {**self._env, **env, **{k: str(v) for k, v in (own_env.items() if isinstance(own_env, dict) else ())}}
        if (start := json.dumps([argv, env])) not in self._listings:
            listing = ask_rpc(argv, self._clone.root, env, "notifications/initialized", "tools/list", {})
            self._listings[start] = [tool["name"] for tool in listing.get("tools", [])]
        return self._listings[start]


@contextmanager
def rehearsal() -> Iterator[Rehearsal]:
    created = missing_folders(Path(binding_file("any")))
    with tempfile.TemporaryDirectory(prefix="hivemind-doctor-", ignore_cleanup_errors=True) as folder:
        yield Rehearsal(os.path.realpath(folder))
    for folder in sorted(created, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


class NoAnswer(Exception):
    """Says why, in the program's own last words where it had any."""


def ask_rpc(argv: Sequence[str], cwd: str, env: Mapping[str, str], greeted: str, method: str, params: Json) -> Json:
    """One question in JSON-RPC, a message a line, as MCP servers and `codex app-server` take it.

    `greeted` is the notification that completes the handshake.
    """
    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": _GREETING},
        {"method": greeted},
        {"id": 2, "method": method, "params": params},
    ]
    outgoing, incoming = Queue[str | None](), Queue[str]()
    reply: Json = {}
    try:
        streams = {"_in": outgoing, "_out": lambda line: incoming.put(line), "_decode_errors": "replace"}
        with process.started(argv, cwd, env, _RPC_SECONDS, **streams) as child:
            for message in messages:
                outgoing.put(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
                if "id" in message:
                    reply = _reply_to(message, child, incoming)
    except OSError as error:
        raise NoAnswer(f"{argv[0]}: {error.strerror}") from None
    return reply


def last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2][:300].rstrip(".")


def _reply_to(message: Json, child: Any, incoming: Queue[str]) -> Json:
    while child.is_alive()[0] or not incoming.empty():
        with suppress(Empty):
            reply = parse_object(incoming.get(timeout=0.05).encode())
            if reply.get("id") == message["id"] and "method" not in reply:
                if not isinstance(reply.get("result"), dict):
                    raise NoAnswer(f"it refused {message['method']}: {str(reply.get('error'))[:300]}")
                return dict(reply["result"])
    silence = f"no answer within {_RPC_SECONDS} s" if child.wait() < 0 else "it ended without a word"
    raise NoAnswer(last_line(child.stderr) or silence)
