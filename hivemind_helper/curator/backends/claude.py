"""`claude -p`, on the user's own login."""

import json
import shutil
import tempfile

from hivemind_helper.agents.payloads import child, string
from hivemind_helper.curator.backends import interface
from hivemind_helper.curator.backends.interface import Answer, BackendError, NoLogin, Question, Usage, error_line
from hivemind_helper.local.files import parse_object

TITLE = "`claude -p`"
DEFAULT_MODEL = "haiku"
LOGIN_FIX = "Run `claude` and /login; CLAUDE_CODE_OAUTH_TOKEN does not reach hooks. The MCP tools work without it."
# Variables, not flags: a release that does not know one ignores it. `--bare` would lose a subscription login.
_SETTINGS = {
    "CLAUDE_CODE_SAFE_MODE": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or a teammate's `@/some/path` would send that file
    "CLAUDE_CODE_EFFORT_LEVEL": "low",
    "CLAUDE_CODE_MAX_RETRIES": "0",  # The retries are ours, and count toward the cap.
    "DISABLE_PROMPT_CACHING": "1",  # Writing the cache costs extra, and no request is repeated.
    "MAX_THINKING_TOKENS": "0",
}
_SEALED = [
    *("--tools", ""),
    *("--settings", '{"disableAllHooks":true}'),
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
]


def missing() -> str:
    return "" if shutil.which("claude") else "`claude` is not on PATH"


def ask(question: Question, model: str) -> Answer:
    argv = ["claude", "-p", "--model", model, "--output-format", "json", "--max-turns", "3", *_SEALED]
    argv += ["--system-prompt", question.instructions, "--json-schema", json.dumps(question.schema(strict=False))]
    settings = {**_SETTINGS, "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.max_tokens)}
    with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
        finished = interface.run_program(argv, folder, question.timeout, question.material, settings)
    result = _result(finished.stdout)
    tokens, cost = child(result, "usage"), result.get("total_cost_usd")
    usage = Usage(
        interface.count(tokens, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
        interface.count(tokens, "output_tokens"),
        cost if isinstance(cost, int | float) else None,
    )
    if finished.returncode or result.get("is_error") or not result:
        detail = string(result, "result", "subtype").rstrip(".") or error_line(finished.stderr) or "no output"
        if "/login" in detail or result.get("api_error_status") == 401:
            raise NoLogin("`claude` is not logged in.", LOGIN_FIX, usage)
        raise BackendError(f"`claude -p` failed: {detail}.", f"Check that `claude -p --model {model} hi` works.", usage)
    return interface.answer_from(result.get("structured_output") or result.get("result"), usage)


def _result(output: bytes) -> dict[str, object]:
    """With `verbose` in the user's settings, the result is the last of a list of messages."""
    printed = parse_object(b'{"printed":' + output[output.find(b"[" if output[:1] == b"[" else b"{") :] + b"}")
    value = printed.get("printed")
    last = value[-1] if isinstance(value, list) and value else value
    return last if isinstance(last, dict) else {}


def is_logged_out() -> bool:
    """As a hook would find it. It makes no request, and a release that cannot tell counts as logged in."""
    with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
        settings = {**_SETTINGS, "CLAUDE_CODE_OAUTH_TOKEN": ""}
        finished = interface.run_program(["claude", "auth", "status", "--json"], folder, 20, settings=settings)
    return parse_object(finished.stdout).get("loggedIn") is False
