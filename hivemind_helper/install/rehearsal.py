"""Running installed hooks and servers as an agent would, in a scratch repository that no team or session shares."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from hivemind_helper.agents import AGENTS
from hivemind_helper.agents.wiring import Json
from hivemind_helper.clone import git, helper, process, settings
from hivemind_helper.clone.files import parse_object
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import binding_file, read_session
from hivemind_helper.errors import Refusal
from hivemind_helper.install import rpc
from hivemind_helper.install.hosts import Host, with_plugin_root
from hivemind_helper.install.installer import wiring_of
from hivemind_helper.install.user_files import missing_folders

_CONTRACT = "DoctorProbe"
_SETTINGS = {"enabled": "true", "remote": "origin", "sync": "manual", "extractor_backend": "none"}


class Rehearsal:
    def __init__(self, root: str) -> None:
        self._clone = Clone(root, f"{root}/.git", f"{root}/.git")
        # In an agent's shell, the contract would count as that agent's own.
        dropped = {helper.INSIDE_BACKEND, *(agent.SESSION_VARIABLE for agent in AGENTS.values())}
        self._env = {name: value for name, value in os.environ.items() if name not in dropped}
        self._env |= {settings.variable(name): value for name, value in _SETTINGS.items()}
        self._has_plan = False

    def _prepare(self) -> None:
        if self._has_plan:
            return
        git.ask(self._clone, "init", "--quiet", "--template=")
        git.ask(self._clone, "config", "remote.origin.url", self._clone.root)
        argv = [*helper.command(), "add", "contract", _CONTRACT, "text", "--breaking"]
        result = process.run(argv, cwd=self._clone.root, env=self._env, timeout=120)
        if result.returncode:
            cause = rpc.last_line(result.stderr).removeprefix("Error: ")
            raise Refusal(f"Cannot write a trial plan: {cause}.", "Correct that, then run `hivemind doctor` again.")
        self._has_plan = True

    def hook_problem(
        self, agent: str, payload: Json, handler: Json, env: Mapping[str, str], host: Host | None = None
    ) -> str | None:
        """None if the hook ran hivemind, in time, and told the agent the plan at an event that can."""
        session, root = f"doctor-{os.urandom(4).hex()}", self._clone.root
        payload = {**payload, "session_id": session, "cwd": root}
        event = AGENTS[agent].parse(payload)
        self._prepare()
        limit = (
            handler["timeout"] * wiring_of(agent).timeout_unit
            if isinstance(handler.get("timeout"), int | float)
            else 60
        )
        command = with_plugin_root(str(handler.get("command")), env)
        argv, stdin = (host or Host(agent, agent)).start(command, json.dumps(payload))
        try:
            result = process.run(argv, cwd=root, env={**self._env, **env}, timeout=limit, stdin=stdin)
        except subprocess.TimeoutExpired:
            return f"gave no answer within {limit:g} s"
        finally:
            with suppress(OSError):
                os.unlink(binding_file(session))
        reply, complaint = parse_object(result.stdout), rpc.last_line(result.stderr)
        if result.returncode:
            return f"failed with exit status {result.returncode} ({complaint or 'no message'})"
        if not reply and result.stdout.strip() != b"{}":
            return "printed something other than one JSON object"
        if read_session(self._clone, session) is None:
            guess = "its package is missing" if stdin else "the command drops a payload that is appended to it"
            return f"did not reach hivemind ({complaint or reply.get('systemMessage') or guess})"
        return "did not pass on the plan" if event and event.informs and _CONTRACT not in str(reply) else None

    def tools(self, server: Json, env: Mapping[str, str]) -> list[str]:
        """The names that the server lists. Raises rpc.NoAnswer."""
        self._prepare()
        arguments, own_env = server.get("args"), server.get("env")
        argv = [str(word) for word in (server.get("command"), *(arguments if isinstance(arguments, list) else ()))]
        env = {**self._env, **env, **{k: str(v) for k, v in (own_env.items() if isinstance(own_env, dict) else ())}}
        listing = rpc.ask(argv, self._clone.root, env, "notifications/initialized", "tools/list", {})
        return [tool["name"] for tool in listing.get("tools", [])]


@contextmanager
def rehearsal() -> Iterator[Rehearsal]:
    created = missing_folders(Path(binding_file("any")))
    with tempfile.TemporaryDirectory(prefix="hivemind-doctor-", ignore_cleanup_errors=True) as folder:
        yield Rehearsal(os.path.realpath(folder))
    for folder in sorted(created, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)
