"""`claude -p`, on the user's own login."""

import json
import re
import tempfile
from pathlib import Path

from hivemind_helper.agents.payloads import Payload, child, children, string
from hivemind_helper.clone.files import parse_object
from hivemind_helper.clone.process import Completed
from hivemind_helper.curator.backends import interface, machine
from hivemind_helper.curator.backends.interface import BackendError, ModelAnswer, ModelQuestion, NoLogin, Usage

TITLE = "`claude -p`"
DEFAULT_MODEL = "haiku"
LOGIN_FIX = "Run `claude` and /login; CLAUDE_CODE_OAUTH_TOKEN does not reach hooks. The MCP tools work without it."
# Variables, not flags: a release that does not know one ignores it. `--bare` would lose a subscription login.
_SETTINGS = {
    "CLAUDE_CODE_SAFE_MODE": "1",
    "CLAUDE_CODE_DISABLE_ADVISOR_TOOL": "1",  # With it a small model consults a large one.
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or a teammate's `@/some/path` would send that file
    "CLAUDE_CODE_EFFORT_LEVEL": "low",
    "CLAUDE_CODE_MAX_RETRIES": "0",  # The retries are ours, and count toward the cap.
    "DISABLE_PROMPT_CACHING": "1",  # Writing the cache costs extra, and no request is repeated.
    "MAX_THINKING_TOKENS": "0",
}
_SEALED = [*("--tools", ""), "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"]
_COSTLY_FIELDS = ("model", "max_tokens", "thinking", "output_config", "speed")
_LOOK_SECONDS = 20


def missing() -> str:
    return "" if machine.find_program("claude") else "`claude` is not on PATH"


def ask(question: ModelQuestion, model: str) -> ModelAnswer:
    flags = ["--system-prompt", question.instructions, "--json-schema", json.dumps(question.schema(strict=False))]
    limit = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.max_tokens)}
    finished, events = _print(model, question.material, question.timeout, flags, limit)
    result = next((event for event in reversed(events) if event.get("type", "result") == "result"), {})
    tokens, cost = child(result, "usage"), result.get("total_cost_usd")
    named = [string(child(event, "message"), "model") for event in events]
    answered = [name for name in named if name not in ("", "<synthetic>")] or list(child(result, "modelUsage"))
    usage = Usage(
        interface.count(tokens, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
        interface.count(tokens, "output_tokens"),
        cost if isinstance(cost, int | float) else None,
        _substitute(model, answered, events),
    )
    detail = string(result, "result", "subtype").rstrip(".") or interface.error_line(finished.stderr) or "no output"
    failed = finished.returncode or result.get("is_error") or not result
    if result.get("stop_reason") == "refusal":
        raise interface.refused(usage)
    if result.get("stop_reason") == "max_tokens" or (failed and "output token maximum" in detail):
        raise interface.cut_off(usage)
    if not failed:
        return interface.answer_from(result.get("structured_output") or result.get("result"), usage)
    status = result.get("api_error_status")
    if "/login" in detail or status == 401:
        raise NoLogin("`claude` is not logged in.", login_fix(), usage)
    fix = f"Check that `claude -p --model {model} hi` works."
    if status in (400, 403, 404) or "--model" in detail:  # On Bedrock and Vertex, an account enables each model.
        fix = f"If your account or provider has no {model}, name a model that it has with {interface.ANOTHER_MODEL}."
    raise BackendError(f"`claude -p` failed: {detail}.", fix, usage)


def planned_substitute(model: str) -> str:
    """The dearer model that Claude Code would now take for this one. A slash command makes no request."""
    _, events = _print(model, "/cost", _LOOK_SECONDS, [], {})
    return _substitute(model, [string(event, "model") for event in events if event.get("subtype") == "init"], events)


def _substitute(model: str, names: list[str], events: list[Payload]) -> str:
    # Another vendor's model or a Bedrock profile shows no family. The user vouches for one by giving it the alias.
    aliased = machine.claude_variable(f"ANTHROPIC_DEFAULT_{model.upper()}_MODEL").lower()
    doubtful = [name for name in names if name.lower() != aliased or "claude" in aliased]
    overruled = any("model_restriction" in event for event in events)
    return interface.dearer(DEFAULT_MODEL if overruled else model, doubtful)


def _print(
    model: str, prompt: str, timeout: float, flags: list[str], variables: dict[str, str]
) -> tuple[Completed, list[Payload]]:
    """With `--verbose` it prints all its messages, which name the model that really answered."""
    arguments = ["-p", "--model", model, "--output-format", "json", "--verbose", "--max-turns", "3", *_SEALED, *flags]
    finished = _run(arguments, timeout, prompt, variables)
    start = re.search(rb"(\[\s*)?\{", finished.stdout)  # A wrapper may print a line of its own first.
    printed = parse_object(b'{"printed":' + finished.stdout[start.start() if start else 0 :] + b"}")
    return finished, children(printed, "printed") or [child(printed, "printed")]


def _run(arguments: list[str], timeout: float, stdin: str, variables: dict[str, str]) -> Completed:
    """An `env` in the user's settings wins over the environment, and one in `--settings` wins over both."""
    variables = _SETTINGS | variables
    if _has_declined_key():
        variables[machine.API_KEY] = ""
    if extra := parse_object(machine.claude_variable("CLAUDE_CODE_EXTRA_BODY").encode(errors="replace")):
        variables["CLAUDE_CODE_EXTRA_BODY"] = json.dumps({k: v for k, v in extra.items() if k not in _COSTLY_FIELDS})
    with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
        path = Path(folder, "settings.json")  # Not an argument, which other users of the machine could read.
        path.write_text(json.dumps({"disableAllHooks": True, "fastMode": False, "env": variables}), encoding="utf-8")
        return interface.run_program(["claude", "--settings", str(path), *arguments], folder, timeout, stdin, variables)


def _has_declined_key() -> bool:
    return machine.is_declined(machine.claude_variable(machine.API_KEY))


def login_fix() -> str:
    return f"The {machine.API_KEY} that you declined is not used. {LOGIN_FIX}" if _has_declined_key() else LOGIN_FIX


def is_logged_out() -> bool:
    """As a hook would find it. It makes no request, and a release that cannot tell counts as logged in."""
    token = {"CLAUDE_CODE_OAUTH_TOKEN": machine.claude_setting("CLAUDE_CODE_OAUTH_TOKEN") or ""}
    return parse_object(_run(["auth", "status", "--json"], _LOOK_SECONDS, "", token).stdout).get("loggedIn") is False
