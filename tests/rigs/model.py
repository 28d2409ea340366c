"""The scripted model behind every agent rig: which step answers which request, and a record of the requests.

A script is a list of steps, one per request. A step is a reply (the rig's module says what those are), an `ApiError`,
or a function that takes the `Request` and returns either. Functions run while the agent waits, so they are the
place to make a teammate act in mid-turn. So does a generator, between two steps: it goes on when the next request
has come. A script that has run out answers "Done.".

A lane is a second script for another conversation on the same server: a subagent, or a background run started
by a hook. It takes the requests whose system prompt or user prompts contain its marker.
"""

import json
import os
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.rigs.loopback import HttpReply, HttpRequest, LoopbackServer

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """One request to the model. `lane` is the marker that took it, or None for the main script."""

    body: Json
    headers: dict[str, str]
    lane: str | None

    @property
    def text(self) -> str:
        """Every string in the request, unescaped: `assert "BREAKING" in request.text`."""
        return text_of(self.body)

    @property
    def tools(self) -> list[str]:
        """The names of the tools on offer."""
        return [tool["name"] for tool in self.body.get("tools", []) if "name" in tool]


@dataclass(frozen=True)
class ApiError:
    """A step that answers with an HTTP error."""

    status: int
    message: str = "scripted failure"


Reply = str | Json | Sequence[str | Json]
Step = Reply | ApiError | Callable[[Request], Reply | ApiError]
Lanes = Mapping[str, Iterable[Step]]


@dataclass(frozen=True)
class Run:
    """A finished agent run. `requests` are the main script's; `lanes` has the others, by marker."""

    returncode: int
    stdout: str
    stderr: str
    requests: list[Request]
    lanes: dict[str, list[Request]]


def text_of(value: object) -> str:
    """All strings inside a JSON value, one per line."""
    return "\n".join(_strings(value))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def json_reply(status: int, body: Json) -> HttpReply:
    return HttpReply(status, json.dumps(body).encode(), {"Content-Type": "application/json"})


def event_stream(events: Iterable[Json]) -> HttpReply:
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return HttpReply(200, text.encode(), {"Content-Type": "text/event-stream"})


class ScriptedModel(LoopbackServer, ABC):
    """`requests` holds all requests since the last `load`, in order, those of lanes included."""

    endpoint: str

    def __init__(self, script: Iterable[Step] = (), lanes: Lanes | None = None) -> None:
        self._lock = threading.Lock()
        self.load(script, lanes)
        super().__init__(self._respond)

    def load(self, script: Iterable[Step] = (), lanes: Lanes | None = None) -> None:
        """Replace the scripts and forget earlier requests."""
        with self._lock:
            self._script = iter(script)
            self._lanes = {marker: iter(steps) for marker, steps in (lanes or {}).items()}
            self.failures: list[BaseException] = []
            self.requests: list[Request] = []

    def lane(self, marker: str | None) -> list[Request]:
        """The requests that one lane has had so far. Poll it to wait for a background run."""
        return [request for request in self.requests if request.lane == marker]

    def finish(self, process: subprocess.CompletedProcess[str]) -> Run:
        """The record of a run. What a step raised is raised here, in the test's own thread."""
        if self.failures:
            raise self.failures[0]
        lanes = {marker: self.lane(marker) for marker in self._lanes}
        return Run(process.returncode, process.stdout, process.stderr, self.lane(None), lanes)

    @abstractmethod
    def _prompts(self, body: Json) -> str:
        """The text in which lane markers are looked for."""

    @abstractmethod
    def _encode(self, blocks: list[str | Json], body: Json) -> HttpReply:
        """The reply in the API's own format."""

    def _respond(self, http: HttpRequest) -> HttpReply:
        if (http.method, http.path) != ("POST", self.endpoint):
            return HttpReply(404)
        body = json.loads(http.body)
        prompts = self._prompts(body)
        with self._lock:
            marker = next((marker for marker in self._lanes if marker in prompts), None)
            request = Request(body, {name.lower(): value for name, value in http.headers.items()}, marker)
            self.requests.append(request)
            steps = self._script if marker is None else self._lanes[marker]
        try:
            with self._lock:
                step = next(steps, "Done.")
            reply = step(request) if callable(step) else step
        except BaseException as failure:  # pytest.fail raises no Exception
            self.failures.append(failure)
            reply = ApiError(400, f"the step raised {failure!r}")
        if isinstance(reply, ApiError):
            return json_reply(reply.status, {"type": "error", "error": {"type": "api_error", "message": reply.message}})
        return self._encode([reply] if isinstance(reply, str | dict) else list(reply), body)


def agent_env(home: Path, base: Mapping[str, str] | None) -> dict[str, str]:
    """`base` with this home, and without the logins, proxies and agent settings of whoever runs the tests."""
    foreign = ("ANTHROPIC_", "CLAUDE", "OPENAI_", "CODEX_", "COPILOT_", "GEMINI_", "GOOGLE_", "OPENCODE")
    env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"} if base is None else base
    kept = {k: v for k, v in env.items() if not k.startswith(foreign) and not k.upper().endswith("_PROXY")}
    return {**kept, "HOME": str(home)}


def run_program(
    command: Sequence[str | Path], cwd: Path, env: Mapping[str, str], stdin: str, timeout: float
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=cwd, env=env, input=stdin, capture_output=True, encoding="utf-8", timeout=timeout
    )
