"""What a backend is asked, what it answers, and how the command-line ones are run."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from hivemind_helper.clone import files, helper, process
from hivemind_helper.curator.backends import machine
from hivemind_helper.errors import Refusal

# They tie a process to the agent session that it came from. Logins and provider settings stay.
_SESSION_VARIABLES = (
    "CLAUDECODE", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_", "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_EFFORT", "CLAUDE_PID", "CLAUDE_PLUGIN_", "CLAUDE_PROJECT_DIR", "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
)  # fmt: skip
_FAMILIES = ("haiku", "sonnet", "opus")  # the cheapest first
ANOTHER_MODEL = "`hivemind config set extractor_model NAME`"


@dataclass(frozen=True)
class ModelQuestion:
    instructions: str
    material: str
    fields: dict[str, dict[str, Any]]  # the JSON schema of each field of an item
    max_tokens: int
    timeout: float

    def schema(self, *, strict: bool) -> dict[str, Any]:
        """A strict one steers generation. A loose one suits a checker that would reject all items for one."""
        item = _closed(self.fields) if strict else {"properties": {n: _described(f) for n, f in self.fields.items()}}
        return _closed({"items": {"type": "array", "items": item}})


def _closed(properties: Mapping[str, object]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _described(field: dict[str, Any]) -> dict[str, str]:
    return {"description": " | ".join(field.get("enum", [field["type"]]))}


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # in US dollars, where the backend says
    substitute: str = ""  # a dearer model that answered in place of the one asked for


@dataclass(frozen=True)
class ModelAnswer:
    items: list[object]  # not validated yet
    usage: Usage


class BackendError(Refusal):
    """A failed call. It may have been paid for all the same."""

    def __init__(self, cause: str, fix: str = "", usage: Usage | None = None) -> None:
        super().__init__(cause, fix)
        self.usage = usage or Usage()


class NoLogin(BackendError):
    pass


class Unanswerable(BackendError):
    """The same question would cost as much again, and fare no better."""


def cut_off(usage: Usage) -> Unanswerable:
    fix = f"If that goes on, pick another model with {ANOTHER_MODEL}."
    return Unanswerable("The model's answer was cut off at its token limit.", fix, usage)


def refused(usage: Usage) -> Unanswerable:
    return Unanswerable("The model refused to answer.", f"If that goes on, pick another with {ANOTHER_MODEL}.", usage)


def dearer(asked: str, answered: Iterable[str]) -> str:
    """The first of these models that may cost more than the one asked for, as any of an unknown family may."""

    def rank(name: str) -> int:
        return next((number for number, family in enumerate(_FAMILIES) if family in name.lower()), len(_FAMILIES))

    return next((name for name in answered if name and rank(name) > rank(asked)), "")


class Backend(Protocol):
    TITLE: str
    DEFAULT_MODEL: str

    def missing(self) -> str:
        """What this machine lacks for it, or nothing."""

    def ask(self, question: ModelQuestion, model: str) -> ModelAnswer:
        """Raises BackendError."""


def answer_from(reply: object, usage: Usage) -> ModelAnswer:
    """`reply` is the JSON value, or text around it."""
    if isinstance(reply, str):
        reply = files.parse_object(reply[reply.find("{") : reply.rfind("}") + 1].encode(errors="replace"))
    items = reply.get("items") if isinstance(reply, dict) else None
    if not isinstance(items, list):
        fix = f"If that goes on, pick another with {ANOTHER_MODEL}."
        raise BackendError("The model did not answer with the JSON that was asked for.", fix, usage)
    return ModelAnswer(items, usage)


def count(record: Mapping[str, object], *names: str) -> int:
    return sum(value for value in map(record.get, names) if isinstance(value, int))


def run_program(
    argv: list[str], folder: str, timeout: float, stdin: str = "", settings: Mapping[str, str] | None = None
) -> process.Completed:
    """`folder` is an empty one, so that no project's settings or instructions apply. An empty setting is unset."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(_SESSION_VARIABLES)}
    env |= {**(settings or {}), helper.INSIDE_BACKEND: "1"}
    env = {name: value for name, value in env.items() if value or name not in (settings or {})}
    if machine.is_declined(env.get(machine.API_KEY, "")):
        del env[machine.API_KEY]
    command, data = [machine.find_program(argv[0]) or argv[0], *argv[1:]], stdin.encode(errors="replace")
    try:
        return process.run(command, cwd=folder, env=env, timeout=timeout, stdin=data, may_hang=True)
    except subprocess.TimeoutExpired:
        raise BackendError(f"`{argv[0]}` gave no answer within {timeout:g} s.", "Check the network.") from None
    except OSError as error:
        raise BackendError(f"`{argv[0]}` cannot be started: {error.strerror}.", "Install it again.") from None


def error_line(stderr: bytes) -> str:
    """The line that names the error: warnings may come before it, and a backtrace after."""
    lines = stderr.decode(errors="replace").strip().split("\n")
    return next((line for line in lines if line.lower().startswith("error")), lines[-1]).rstrip(".")
