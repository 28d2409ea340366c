"""The real Codex CLI, talking to a scripted Responses API on loopback.

    with Codex(home, cwd=clone, env=base_env) as codex:
        run = codex.run("hi", [shell("ls"), patch("*** Add File: a.py", "+x = 1"), "All done."])
    assert "[hivemind]" in run.requests[1].text

A reply is a string, a call made with the functions below, or a list of those. `model.py` explains scripts and
lanes. For a background `codex exec`, use words of its instructions as the marker, answer with the JSON as a string,
and wait on `codex.api.lane(marker)`.
"""

import json
import os
import shutil
import signal
import subprocess
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

import tomlkit

from tests.rigs.loopback import HttpReply
from tests.rigs.model import (
    Json,
    Lanes,
    Request,
    Run,
    ScriptedModel,
    Step,
    agent_env,
    event_stream,
    json_reply,
    run_program,
    text_of,
)
from tests.rigs.terminal import Terminal
from tests.rigs.tools import require

# Other models reach their tools through JavaScript; script those with `freeform("exec", code)`.
DIRECT_TOOLS_MODEL = "gpt-5.5"


def tool(name: str, /, **arguments: object) -> Json:
    """A call of one of Codex's own function tools."""
    return {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}


def mcp_tool(server: str, name: str, /, **arguments: object) -> Json:
    """A call of an MCP tool, such as `mcp_tool("hivemind", "task_claim", key="signup")`."""
    return {**tool(name, **arguments), "namespace": f"mcp__{server}"}


def shell(command: str, **options: object) -> Json:
    return tool("exec_command", cmd=command, **options)


def freeform(name: str, text: str) -> Json:
    """A call of a tool whose input is plain text."""
    return {"type": "custom_tool_call", "name": name, "input": text}


def patch(*lines: str) -> Json:
    """An `apply_patch` call; the Begin and End lines are added."""
    return freeform("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def incomplete(reason: str) -> Json:
    """As a reply's last block, it ends the response early, for "max_output_tokens" or "content_filter"."""
    return {"type": "incomplete", "reason": reason}


def tool_results(request: Request) -> list[str]:
    """The text of the conversation's tool results so far, oldest first."""
    return [text_of(item["output"]) for item in request.body["input"] if item.get("type", "").endswith("call_output")]


class ResponsesApi(ScriptedModel):
    """OpenAI's Responses API, streaming or not as each request asks."""

    endpoint = "/v1/responses"

    def _prompts(self, body: Json) -> str:
        prompts = [item for item in body["input"] if item.get("role") in ("system", "developer", "user")]
        return text_of([body.get("instructions"), prompts])

    def _encode(self, blocks: list[str | Json], body: Json) -> HttpReply:
        items = [_as_item(block) for block in blocks]
        ending = items.pop() if items and items[-1]["type"] == "incomplete" else None
        response = {
            "id": f"resp_{uuid.uuid4().hex}",
            "output": items,
            "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
        }
        if not body.get("stream"):
            return json_reply(200, response)
        started = {"type": "response.created", "response": {"id": response["id"]}}
        done = [{"type": "response.output_item.done", "item": item} for item in items]
        if ending:
            response |= {"status": "incomplete", "incomplete_details": {"reason": ending["reason"]}}
        last = {"type": "response.incomplete" if ending else "response.completed", "response": response}
        return event_stream([started, *done, last])


def _as_item(block: str | Json) -> Json:
    if isinstance(block, str):
        content = [{"type": "output_text", "text": block}]
        return {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": content}
    return {"call_id": f"call_{uuid.uuid4().hex}", **block}


class Codex:
    """One user's Codex, with its settings in `config` (`home/.codex`) and its own `api`.

    The scripted provider is merged into `config.toml`, so a `codex exec` started by a hook reaches it too. `env` is the
    base environment; logins and agent settings in it are dropped, and the pinned `codex` is put first on PATH.
    """

    def __init__(
        self, home: Path, cwd: Path, env: Mapping[str, str] | None = None, model: str = DIRECT_TOOLS_MODEL
    ) -> None:
        self.program = require("codex")
        self.cwd = cwd
        self.config = home / ".codex"
        self.config.mkdir(parents=True, exist_ok=True)
        self.api = ResponsesApi()
        self.env = agent_env(home, env)
        self.env["PATH"] = os.pathsep.join([str(self.program.parent), self.env.get("PATH", os.defpath)])
        self._configure(model)

    def _configure(self, model: str) -> None:
        path = self.config / "config.toml"
        settings = tomlkit.parse(path.read_bytes() if path.exists() else "")
        provider = {
            "name": "scripted",
            "base_url": f"{self.api.origin}/v1",
            "wire_api": "responses",
            "request_max_retries": 0,
            "stream_max_retries": 0,
        }
        settings.update(model=model, model_provider="scripted", check_for_update_on_startup=False)
        tables: dict[str, Json] = {
            "model_providers": {"scripted": provider},
            "analytics": {"enabled": False},
            "features": dict.fromkeys(("apps", "plugins", "remote_plugin", "daemon_updates"), False),
            # Scratch folders lie under the temporary one, which the sandbox would otherwise leave writable.
            "sandbox_workspace_write": {"exclude_slash_tmp": True, "exclude_tmpdir_env_var": True},
        }
        for name, values in tables.items():
            settings.setdefault(name, {}).update(values)
        path.write_text(tomlkit.dumps(settings), encoding="utf-8")

    def legacy_thread(self) -> str:
        """The id of an empty thread as older releases began them. Pass `"resume", ID` as a run's last flags."""
        thread, began = str(uuid.uuid4()), "2026-01-01T00:00:00Z"
        path = self.config / f"sessions/2026/01/01/rollout-2026-01-01T00-00-00-{thread}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        meta = {"id": thread, "timestamp": began, "cwd": str(self.cwd), "history_mode": "legacy"}
        meta |= {"originator": "codex_exec", "cli_version": "0.145.0"}
        header = {"timestamp": began, "type": "session_meta", "payload": meta}
        path.write_text(json.dumps(header) + "\n", encoding="utf-8")
        return thread

    def cli(self, *args: str | Path, stdin: str = "", timeout: float = 180) -> subprocess.CompletedProcess[str]:
        """Run `codex ARGS`, such as `cli("mcp", "list", "--json")`."""
        return run_program([self.program, *args], self.cwd, self.env, stdin, timeout)

    def run(
        self,
        prompt: str,
        script: Iterable[Step] = (),
        *flags: str,
        lanes: Lanes | None = None,
        sandbox: str = "workspace-write",
        trust_hooks: bool = True,
        timeout: float = 180,
    ) -> Run:
        """One `codex exec FLAGS` turn. Without `trust_hooks`, hooks that the user has not approved do not run."""
        self.api.load(script, lanes)
        trust = ["--dangerously-bypass-hook-trust"] if trust_hooks else []
        process = self.cli("exec", "--sandbox", sandbox, *trust, *flags, "-", stdin=prompt, timeout=timeout)
        return self.api.finish(process)

    def interactive(self, prompt: str, script: Iterable[Step] = ()) -> Terminal:
        """The terminal front end, with no sandbox. It starts a server, which `stop_server` or `close` ends."""
        path = self.config / "config.toml"
        settings = tomlkit.parse(path.read_bytes())
        settings.update(sandbox_mode="danger-full-access", approval_policy="never")
        settings["projects"] = {str(self.cwd): {"trust_level": "trusted"}}
        settings["notice"] = {"model_migrations": {DIRECT_TOOLS_MODEL: "gpt-6-sol"}}
        path.write_text(tomlkit.dumps(settings), encoding="utf-8")
        self.api.load(script, {"task title of at most": []})
        return Terminal([self.program, prompt], self.cwd, self.env)

    def stop_server(self) -> None:
        updater = self.config / "app-server-daemon/daemon-updater.pid"
        if updater.parent.exists():
            pids = [json.loads(updater.read_bytes())["pid"]] if updater.exists() else []
            self.cli("app-server", "daemon", "stop")
            for pid in pids:  # That command leaves it running.
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM)
            for folder in (updater.parent, self.config / "packages"):  # The latter has a copy of Codex.
                shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        self.stop_server()
        self.api.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
