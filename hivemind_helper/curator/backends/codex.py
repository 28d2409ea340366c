"""`codex exec`, on the user's own login."""

import json
import os
import tempfile
from pathlib import Path

from hivemind_helper.agents.payloads import child, children, string
from hivemind_helper.clone.files import parse_object
from hivemind_helper.curator.backends import interface, machine
from hivemind_helper.curator.backends.interface import BackendError, ModelAnswer, ModelQuestion, NoLogin, Usage

TITLE = "`codex exec`"
DEFAULT_MODEL = ""  # the user's: which models exist depends on their provider
_LOOK_SECONDS = 30
_FEATURES_OFF = (
    "hooks", "shell_tool", "plugins", "apps", "view_image", "image_generation", "multi_agent", "goals", "memories",
    "sleep_tool", "code_mode", "code_mode_only", "computer_use", "browser_use", "unbounded_connection_retries",
    "fast_mode", "ultrafast_mode",
)  # fmt: skip
_SETTINGS = {
    "web_search": "disabled",
    "approval_policy": "never",
    "notify": [],
    "model_reasoning_effort": "low",
    "agents.enabled": False,
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
}


def missing() -> str:
    return "" if machine.find_program("codex") else "`codex` is not on PATH"


def ask(question: ModelQuestion, model: str) -> ModelAnswer:
    with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
        schema = _file(folder, "schema.json", json.dumps(question.schema(strict=True)))
        argv = ["codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
        argv += ["--output-schema", schema, *(["--model", model] if model else []), *_servers_off(folder)]
        argv += ["-c", _setting("model_instructions_file", _file(folder, "instructions.md", question.instructions))]
        options = {name: ["--disable", name] for name in _FEATURES_OFF}
        options |= {name: ["-c", _setting(name, value)] for name, value in (_SETTINGS | _catalog(folder)).items()}
        login = _own_login(folder)
        while True:
            flags = [word for option in options.values() for word in option]
            finished = interface.run_program([*argv, *flags, "-"], folder, question.timeout, question.material, login)
            # Codex refuses to start on an option that it does not have. Then there is no such thing to turn off.
            complaint = interface.error_line(finished.stderr) if finished.returncode and not finished.stdout else ""
            unknown = [name for name in options if complaint.endswith(f" {name}") or f"`{name}`" in complaint]
            if not unknown:
                return _answer(finished.stdout, finished.stderr, failed=bool(finished.returncode))
            del options[unknown[0]]


def _file(folder: str, name: str, text: str) -> str:
    Path(folder, name).write_text(text, encoding="utf-8")
    return f"{folder}/{name}"


def _setting(name: str, value: object) -> str:
    return f"{name}={json.dumps(value, ensure_ascii=False)}"


def _own_login(folder: str) -> dict[str, str]:
    """`codex exec` would bill a key in the environment in place of the login that the user has made."""
    keyless = {"CODEX_API_KEY": ""}
    if not os.environ.get("CODEX_API_KEY"):
        return {}
    finished = interface.run_program(["codex", "login", "status"], folder, _LOOK_SECONDS, settings=keyless)
    return {} if finished.returncode else keyless


def _servers_off(folder: str) -> list[str]:
    """MCP servers can only be turned off by name."""
    finished = interface.run_program(["codex", "mcp", "list", "--json", "--disable", "plugins"], folder, _LOOK_SECONDS)
    if finished.returncode:
        raise BackendError(
            f"`codex mcp list` failed: {interface.error_line(finished.stderr)}.", "Update Codex or its settings."
        )
    servers = children(parse_object(b'{"servers":' + finished.stdout + b"}"), "servers")
    table = ",".join(f"{json.dumps(string(each, 'name'), ensure_ascii=False)}={{enabled=false}}" for each in servers)
    return ["-c", f"mcp_servers={{{table}}}"] if servers else []


def _catalog(folder: str) -> dict[str, str]:
    """No switch removes `apply_patch` or the JavaScript tool. They come with a model's entry in the catalog."""
    listing = interface.run_program(["codex", "debug", "models"], folder, _LOOK_SECONDS).stdout
    models = children(parse_object(listing), "models")
    bare: dict[str, object] = {"apply_patch_tool_type": None, "tool_mode": None, "experimental_supported_tools": []}
    catalog = json.dumps({"models": [model | bare for model in models]})
    return {"model_catalog_json": _file(folder, "models.json", catalog)} if models else {}


def _answer(stdout: bytes, stderr: bytes, failed: bool) -> ModelAnswer:
    events = [parse_object(line) for line in stdout.splitlines()]
    spent = [child(event, "usage") for event in events]
    sent, received = (sum(interface.count(each, name) for each in spent) for name in ("input_tokens", "output_tokens"))
    usage = Usage(sent, received)
    if failed:
        errors = [string(child(event, "error"), "message") for event in events]
        detail = next(filter(None, reversed(errors)), "").rstrip(".") or interface.error_line(stderr) or "no output"
        if "401 Unauthorized" in detail:
            raise NoLogin("`codex` is not logged in.", "Run `codex login`.", usage)
        if "reason: max_output_tokens" in detail:
            raise interface.cut_off(usage)
        if "reason: content_filter" in detail:
            raise interface.refused(usage)
        raise BackendError(f"`codex exec` failed: {detail}.", "Check that `codex exec hi` works.", usage)
    items = [child(event, "item") for event in events]
    replies = [string(item, "text") for item in items if item.get("type") == "agent_message"]
    return interface.answer_from(replies[-1] if replies else None, usage)
