"""Codex CLI."""

import os
import re

from hivemind_helper.agents import payloads
from hivemind_helper.agents.event import WAKE, Environment, Event, Reply
from hivemind_helper.agents.payloads import Payload, ToolNames, child, string
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.agents.wiring import (
    ConfigFile,
    Wiring,
    claude_style_hooks,
    hook_command,
    server_entry,
)
from hivemind_helper.clone import helper, settings
from hivemind_helper.clone.files import is_locked, parse_object, read_bytes
from hivemind_helper.clone.session import safe_name

TITLE = "Codex"
SHOWS_MESSAGES = True
SESSION_VARIABLE = "CODEX_SESSION_ID"
_TOOLS = ToolNames(edits=("apply_patch",), shell="exec_command", own_prefixes=("mcp__hivemind__",))
_WATCHED_TOOLS = "apply_patch|mcp__hivemind__.*"
# Codex gives a server little more than HOME and PATH. These are for git, ssh, credential helpers and model backends.
_FORWARDED = (
    "GIT_ASKPASS GIT_SSL_CAPATH GIT_SSL_CERT GIT_SSL_KEY GIT_SSL_NO_VERIFY "
    "SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_AUTHOR_NAME "
    "GIT_SSL_CAINFO SSL_CERT_FILE SSL_CERT_DIR http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY "
    "ALL_PROXY NO_PROXY XDG_CONFIG_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS GH_TOKEN GITHUB_TOKEN "
    "CODEX_HOME CLAUDE_CONFIG_DIR ANTHROPIC_API_KEY ANTHROPIC_BASE_URL OPENAI_API_KEY OPENAI_BASE_URL "
    "OPENAI_ORGANIZATION OPENAI_PROJECT CODEX_API_KEY CODEX_CA_CERTIFICATE ANTHROPIC_AUTH_TOKEN NODE_EXTRA_CA_CERTS "
    "ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_DEFAULT_HAIKU_MODEL CLAUDE_CODE_USE_BEDROCK ANTHROPIC_BEDROCK_BASE_URL "
    "AWS_PROFILE AWS_REGION AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK "
    "CLAUDE_CODE_USE_VERTEX ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_VERTEX_PROJECT_ID CLOUD_ML_REGION "
    "GOOGLE_APPLICATION_CREDENTIALS"
)
_LEGACY_EVENTS = {
    "user_message": "UserMessage",
    "agent_message": "AgentMessage",
    "patch_apply_end": "FileChange",
    "mcp_tool_call_end": "McpToolCall",
    "web_search_end": "WebSearch",
    "sub_agent_activity": "SubAgentActivity",
}
# Not compiled here, since hooks import this module.
_COMMAND_IN_CODE = (
    r"""tools\.(?:exec_command|shell_command)\(\s*\{[^{}]{0,300}?\b(?:cmd|command)["']?\s*:\s*"""
    r"""(?P<quote>["'`])(?P<text>(?:\\.|[^\\])*?)(?P=quote)"""
)
_FAILED_OUTPUT = r"""(exited with code|^Exit code:|"exit_code":) ?-?[1-9]|^.*\b(rejected|blocked|aborted|failed)\b"""


def wiring() -> Wiring:
    folder = os.environ.get("CODEX_HOME") or "~/.codex"
    turn = ("UserPromptSubmit", "PreModelRequest", "PreToolUse", "PostToolUse", "Stop")
    events = ("SessionStart", *turn, "SubagentStart", "PreCompact")
    ours = [*map(settings.variable, settings.NAMES), helper.INSIDE_BACKEND]
    forwarded = list(dict.fromkeys([*_FORWARDED.split(), *_provider_variables(folder), *ours]))
    return Wiring(
        program="codex",
        folder=folder,
        hooks_file=ConfigFile(f"{folder}/hooks.json", allows_bom=False),
        # Any change to these makes every user approve them again.
        hooks=claude_style_hooks(hook_command("codex"), events, _WATCHED_TOOLS),
        server_file=ConfigFile(f"{folder}/config.toml"),
        servers_key="mcp_servers",
        server={**server_entry(), "env_vars": forwarded},
        # On a busy machine the server can outlast the default, and the session then never gets its tools.
        server_defaults={"startup_timeout_sec": 90},
        oldest=((0, 130, 0),),
        next_step="Start Codex and approve hivemind's hooks once, with /hooks. Until then Codex skips them silently.",
        after_reordering="Codex approves hooks by position, and some of yours moved up: approve them in /hooks.",
    )


def _provider_variables(folder: str) -> list[str]:
    """Those in which the user's own model providers look for a key or a header."""
    import tomllib  # Only `install` and `doctor` need it, and every hook imports this module.

    try:
        text = read_bytes(os.path.expanduser(f"{folder}/config.toml")).decode("utf-8-sig")
        providers = child(tomllib.loads(text), "model_providers")
    except (OSError, ValueError):  # `install` says what is wrong with the file.
        return []
    named = [(string(each, "env_key"), *child(each, "env_http_headers").values()) for each in providers.values()]
    return [name for names in named for name in names if name and isinstance(name, str)]


def recognises(payload: Payload) -> bool:
    return "turn_id" in payload and "prompt_id" not in payload


def parse(payload: Payload, environment: Environment) -> Event | None:
    event = payloads.claude_style_event(payload)
    if event is None:
        return None
    if payload["hook_event_name"] == "PreModelRequest":  # It takes no context, and names a subagent differently.
        thread = string(payload, "thread_id")
        event.informs, event.subagent = False, "" if thread == event.session else thread
    payloads.read_call(event, _TOOLS, payload)
    return event


def format_reply(payload: Payload, reply: Reply) -> Payload:
    # Codex refuses an "allow" from a hook. It goes by the tools' annotations instead.
    return payloads.claude_style_reply(payload, reply)


def can_be_woken(payload: Payload, argv: list[str], environment: Environment) -> bool:
    """`codex exec` takes a queued message, and exits without reading it."""
    return not {"exec", "e"}.intersection(argv) and is_open(string(payload, "session_id"), environment)


def wake_command(session: str, argv: list[str]) -> list[str]:
    program = argv[0] if os.path.isabs(argv[0]) and os.path.basename(argv[0]) == "codex" else "codex"
    return [program, "queue", "--thread", session, "--message", WAKE]


def is_open(session: str, environment: Environment) -> bool:
    """One server runs all threads, and lets go of each a minute after its terminal has closed."""
    folder = os.path.expanduser(environment.get("CODEX_HOME") or "~/.codex")
    return is_locked(f"{folder}/thread-writer-locks/{safe_name(session)}.lock")


def read_transcript(log: Transcript) -> None:
    # A thread keeps the mode that it began in. Releases from before the modes name none, and write the legacy one.
    is_legacy = child(log.header(), "payload").get("history_mode") != "paginated"
    for record in log.records():
        payload = child(record, "payload")
        kind = string(payload, "type")
        if record.get("type") == "response_item" and is_legacy:
            _read_call(log, payload)
        elif record.get("type") != "event_msg":
            continue
        elif kind == "turn_aborted":
            log.interrupted()
        elif kind == "item_completed":
            _read_item(log, child(payload, "item"))
        elif kind in _LEGACY_EVENTS and is_legacy:
            renamed = {"content": payload.get("message"), "server": child(payload, "invocation").get("server")}
            _read_item(log, {**payload, **renamed, "type": _LEGACY_EVENTS[kind]})


def _read_item(log: Transcript, item: Payload) -> None:
    kind, threads = item.get("type"), item.get("receiver_thread_ids")
    failed = item.get("status") in ("failed", "declined") or item.get("success") is False
    if kind == "UserMessage":
        log.prompt(log.text_of(item))
    elif kind in ("AgentMessage", "Plan"):
        log.reply(log.text_of(item) or string(item, "text"))
    elif kind == "CommandExecution":
        log.command(_script(item))
        log.steps[-1].failed = failed or bool(item.get("exit_code"))
    elif kind == "FileChange" and not failed:
        for path, change in child(item, "changes").items():
            if string(change, "type") == "add":
                log.edit(path, "", string(change, "content"))
            elif string(change, "type") == "delete":
                log.delete(path)
            else:
                log.patch(string(change, "move_path") or path, string(change, "unified_diff"))
    elif kind == "WebSearch" or (kind == "McpToolCall" and item.get("server") != "hivemind"):
        log.look()
    for thread in [item.get("agent_thread_id"), *(threads if isinstance(threads, list) else ())]:
        if isinstance(thread, str) and thread.replace("-", "").isalnum():  # under sessions/YYYY/MM/DD
            log.find_subagents(log.path.rsplit("/", 4)[0], f"*/*/*/rollout-*-{thread}.jsonl")


def _script(call: Payload) -> str:
    words = call.get("command")  # [shell, "-lc", script], or the script alone
    return str(words[-1]) if isinstance(words, list) and words else string(call, "command", "cmd")


def _read_call(log: Transcript, item: Payload) -> None:
    """A legacy thread has no event for a command, only the model's own call and what that returned."""
    call, name, scripts = string(item, "call_id"), item.get("name"), []
    if name in ("exec_command", "shell_command", "shell") and not string(item, "namespace").startswith("mcp__"):
        scripts = [_script(_parsed(string(item, "arguments")))]
    elif name == "exec":  # JavaScript that calls the tools
        literals = re.finditer(_COMMAND_IN_CODE, string(item, "input"), re.DOTALL)
        scripts = [_unescaped(found["text"]) for found in literals]
    elif output := log.text_of({"content": item.get("output")})[:300]:
        if re.search(_FAILED_OUTPUT, output if output.startswith("Script") else output.partition("Output:")[0]):
            log.failed(call)
        _read_item(log, {"agent_thread_id": _parsed(output).get("agent_id")})
    for script in scripts:
        if script and "*** Begin Patch" not in script:  # A patch has an event, by which ignored files are left out.
            log.command(script, call)


def _parsed(text: str) -> Payload:
    return parse_object(text.encode(errors="replace"))


def _unescaped(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), literal)
