"""Codex CLI."""

import os
from typing import TYPE_CHECKING

from hivemind_helper.agents import payloads
from hivemind_helper.agents.payloads import Payload, child, string
from hivemind_helper.agents.wiring import Commands, ConfigFile, Wiring, claude_style_hooks
from hivemind_helper.briefing.event import Event, Reply
from hivemind_helper.local import helper, settings

if TYPE_CHECKING:  # Too heavy for a hook.
    from hivemind_helper.agents.transcript import Transcript

TITLE = "Codex"
SHOWS_MESSAGES = True
SESSION_VARIABLE = "CODEX_SESSION_ID"
WATCHED_TOOLS = "apply_patch|mcp__hivemind__.*"
# Codex gives a server little more than HOME and PATH. These are for git, ssh, credential helpers and model backends.
_FORWARDED = (
    "SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_AUTHOR_NAME "
    "GIT_SSL_CAINFO SSL_CERT_FILE SSL_CERT_DIR http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY "
    "ALL_PROXY NO_PROXY XDG_CONFIG_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS GH_TOKEN GITHUB_TOKEN "
    "CODEX_HOME CLAUDE_CONFIG_DIR ANTHROPIC_API_KEY ANTHROPIC_BASE_URL"
)


def wiring(commands: Commands) -> Wiring:
    folder = os.environ.get("CODEX_HOME") or "~/.codex"
    turn = ("UserPromptSubmit", "PreModelRequest", "PreToolUse", "PostToolUse", "Stop")
    events = ("SessionStart", *turn, "SubagentStart", "PreCompact")
    forwarded = [*_FORWARDED.split(), *map(settings.variable, settings.NAMES), helper.INSIDE_BACKEND]
    return Wiring(
        program="codex",
        folder=folder,
        hooks_file=ConfigFile(f"{folder}/hooks.json", allows_bom=False),
        # Any change to these makes every user approve them again.
        hooks=claude_style_hooks(commands.hook("codex"), events, WATCHED_TOOLS),
        server_file=ConfigFile(f"{folder}/config.toml"),
        servers_key="mcp_servers",
        server={**commands.server(), "env_vars": forwarded},
        next_step="Start Codex and approve hivemind's hooks once, with /hooks. Until then Codex skips them silently.",
        after_reordering="Codex approves hooks by position, and some of yours moved up: approve them in /hooks.",
    )


def recognises(payload: Payload) -> bool:
    return "turn_id" in payload and "prompt_id" not in payload


def parse(payload: Payload) -> Event | None:
    event = payloads.claude_style_event(payload)
    if event is None:
        return None
    if payload["hook_event_name"] == "PreModelRequest":  # It takes no context, and names a subagent differently.
        thread = string(payload, "thread_id")
        event.informs, event.subagent = False, "" if thread == event.session else thread
    tool = string(payload, "tool_name")
    event.own_tool = payloads.own_tool(tool, "mcp__hivemind__")
    if tool == "apply_patch":
        event.edits = payloads.patch_edits(string(child(payload, "tool_input"), "command"))
    return event


def format_reply(payload: Payload, reply: Reply) -> Payload:
    # Codex refuses an "allow" from a hook. It goes by the tools' annotations instead.
    return payloads.claude_style_reply(payload, reply)


def read_transcript(log: "Transcript") -> None:
    for record in log.records():
        payload = child(record, "payload") if record.get("type") == "event_msg" else {}
        item = child(payload, "item") if payload.get("type") == "item_completed" else {}
        kind, words, threads = item.get("type"), item.get("command"), item.get("receiver_thread_ids")
        if payload.get("type") == "turn_aborted":
            log.interrupted()
        elif kind == "UserMessage":
            log.prompt(log.text_of(item))
        elif kind == "AgentMessage":
            log.reply(log.text_of(item))
        elif kind == "CommandExecution":  # [shell, "-lc", script]
            log.command(str(words[-1]) if isinstance(words, list) and words else string(item, "command"))
            log.steps[-1].failed = bool(item.get("exit_code")) or item.get("status") in ("failed", "declined")
        elif kind == "FileChange" and item.get("status") not in ("failed", "declined"):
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
