"""The real Claude Code CLI, talking to a scripted Messages API on loopback.

    with Claude(home, cwd=clone, env=base_env) as claude:
        run = claude.run("hi", [tool("Bash", command="ls"), "All done."], "--allowedTools", "Bash")
    assert "[hivemind]" in run.requests[1].text

A reply is a string, a `tool(...)` call, or a list of those for one turn with several blocks. `model.py` explains
scripts and lanes. For a subagent, script `subagent("MARKER ...")` and pass `lanes={"MARKER": [...]}`. For a background
`claude -p`, use words of its system prompt as the marker, answer with `tool("StructuredOutput", ...)`, and wait on
`claude.api.lane(marker)`. `MessagesApi` alone, with `api.env`, also serves the anthropic package.
"""

import json
import os
import subprocess
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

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

NO_SERVERS = "--strict-mcp-config"  # for a run that calls no MCP tool: starting the server is a third of a short one


def tool(name: str, /, **arguments: object) -> Json:
    """A call of one tool, such as `tool("Write", file_path=..., content=...)`."""
    return {"type": "tool_use", "name": name, "input": arguments}


def envelope(**fields: object) -> Json:
    """Among a reply's blocks, it sets fields of the message itself: `["Cut", envelope(stop_reason="max_tokens")]`."""
    return {"type": "envelope", "fields": fields}


def subagent(prompt: str) -> Json:
    """A call that runs a subagent to its end. Put a lane's marker in `prompt`."""
    return tool("Agent", description="Subtask", prompt=prompt, subagent_type="general-purpose", run_in_background=False)


def tool_results(request: Request) -> list[Json]:
    """The conversation's tool results so far, oldest first, each as {"text": str, "is_error": bool}."""
    return [
        {"text": _result_text(block.get("content", "")), "is_error": block.get("is_error", False)}
        for block in _user_blocks(request.body)
        if block["type"] == "tool_result"
    ]


def _result_text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _user_blocks(body: Json) -> Iterator[Json]:
    for message in body["messages"]:
        if message["role"] == "user":
            content = message["content"]
            yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


class MessagesApi(ScriptedModel):
    """Anthropic's Messages API, streaming or not as each request asks."""

    endpoint = "/v1/messages"

    @property
    def env(self) -> dict[str, str]:
        """Variables that point Claude Code and the anthropic package here and nowhere else."""
        return {
            "ANTHROPIC_BASE_URL": self.origin,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }

    def _prompts(self, body: Json) -> str:
        return text_of([body.get("system"), [block for block in _user_blocks(body) if block["type"] == "text"]])

    def _encode(self, blocks: list[str | Json], body: Json) -> HttpReply:
        given = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        content = [
            {"id": f"toolu_{uuid.uuid4().hex}", **block} if block["type"] == "tool_use" else block
            for block in given
            if block["type"] != "envelope"
        ]
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn",
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }
        for block in given:
            message |= block.get("fields", {})
        return event_stream(_as_events(message)) if body.get("stream") else json_reply(200, message)


def _as_events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}


class Claude:
    """One user's Claude Code, with its settings in `config` (`home/.claude`) and its own `api`.

    `env` is the base environment; logins and agent settings in it are dropped. The pinned `claude` is put first on
    PATH, so that hooks find the same program. Change `self.env` and `self.cwd` freely between runs.
    """

    def __init__(self, home: Path, cwd: Path, env: Mapping[str, str] | None = None) -> None:
        self.program = require("claude")
        self.cwd = cwd
        self.config = home / ".claude"
        self.config.mkdir(parents=True, exist_ok=True)
        self.api = MessagesApi()
        # On a busy machine a server can take longer to start than the default 30 s.
        self.env = {**agent_env(home, env), **self.api.env, "MCP_TIMEOUT": "150000"}
        self.env["PATH"] = os.pathsep.join([str(self.program.parent), self.env.get("PATH", os.defpath)])

    def log_in(self, token: str) -> None:
        """A made-up subscription login, which requests carry as a bearer token."""
        login = {"accessToken": token, "expiresAt": 4e12, "scopes": ["user:inference"], "subscriptionType": "max"}
        (self.config / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}), encoding="utf-8")

    def cli(self, *args: str | Path, stdin: str = "", timeout: float = 180) -> subprocess.CompletedProcess[str]:
        """Run `claude ARGS`, such as `cli("plugin", "list", "--json")`."""
        return run_program([self.program, *args], self.cwd, self.env, stdin, timeout)

    def run(
        self, prompt: str, script: Iterable[Step] = (), *flags: str, lanes: Lanes | None = None, timeout: float = 180
    ) -> Run:
        """One `claude -p FLAGS` turn. A tool that would ask for permission is denied unless the flags allow it."""
        self.api.load(script, lanes)
        mode = () if "--permission-mode" in flags else ("--permission-mode", "default")
        return self.api.finish(self.cli("-p", *mode, *flags, stdin=prompt, timeout=timeout))

    def interactive(self, prompt: str, script: Iterable[Step] = (), *flags: str) -> Terminal:
        """The terminal front end, past its first-run questions. `api.lane(None)` has the requests."""
        state = self.config.with_suffix(".json")
        known = json.loads(state.read_bytes()) if state.exists() else {}
        known |= {"hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": {"approved": ["dummy"]}}
        known["projects"] = {str(self.cwd): {"hasTrustDialogAccepted": True}}
        state.write_text(json.dumps(known), encoding="utf-8")
        self.api.load(script, {"Write the title": []})
        return Terminal([self.program, prompt, "--permission-mode", "default", *flags], self.cwd, self.env)

    def close(self) -> None:
        self.api.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
