"""One suite for every agent's hook payloads and replies."""

import json
import os
import subprocess
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivemind_helper.agents import AGENTS, calls
from hivemind_helper.agents.event import Reply
from tests.cases import crossed
from tests.team import HIVEMIND, sync, told


class Claude:
    name = "claude"
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop")

    def common(self, root):
        return {"session_id": "719fb0ba", "cwd": str(root), "prompt_id": "p1", "stop_hook_active": False}

    def write(self, path, text):
        return {"tool_name": "Edit", "tool_input": {"file_path": str(path), "old_string": "a", "new_string": text}}

    def check(self, event, reply):
        assert reply.keys() <= {"hookSpecificOutput", "systemMessage", "decision", "reason"}
        if specific := reply.get("hookSpecificOutput"):
            assert event != "Stop" and specific["hookEventName"] == event
            assert specific.get("permissionDecision", "deny") == "deny"


class Codex(Claude):
    name = "codex"

    def common(self, root):
        return {"session_id": "01a2acd7", "cwd": str(root), "turn_id": "t1", "transcript_path": None}

    def write(self, path, text):
        patch = f"*** Begin Patch\n*** Update File: {path.name}\n@@\n-a\n+{text}\n*** End Patch"
        return {"tool_name": "apply_patch", "tool_input": {"command": patch}}


class Cursor:
    name = "cursor"
    events = ("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "preCompact", "stop")

    def common(self, root):
        workspace = {
            "workspace_roots": [str(root)],
            "cwd": "",
            "status": "completed",
            "user_email": "a@example.invalid",
        }
        return {"conversation_id": "../c\n1", "cursor_version": "3.29.9", **workspace}

    def write(self, path, text):
        return {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": text}}

    def check(self, event, reply):
        allowed = {
            "beforeSubmitPrompt": {"continue"},
            "preToolUse": {"permission", "user_message", "agent_message"},
            "stop": {"followup_message"},
        }
        assert reply.keys() <= allowed.get(event, {"additional_context"})
        assert reply.get("user_message") == reply.get("agent_message")


class CursorRunningClaudesHooks(Cursor):
    name = "claude"


class Copilot:
    name, events = "copilot", Claude.events

    def common(self, root):
        return {"session_id": "8ec44b95", "cwd": str(root), "timestamp": "2026-01-01T00:00:00Z"}

    def write(self, path, text):
        return {"tool_name": "Edit", "tool_input": {"path": str(path), "old_str": "a", "new_str": text}}

    def check(self, event, reply):
        allowed = {"PreToolUse": {"permissionDecision", "permissionDecisionReason"}, "Stop": {"decision", "reason"}}
        assert reply.keys() <= allowed.get(event, {"additionalContext"})


class CopilotRunningClaudesHooks(Copilot):
    name = "claude"

    def write(self, path, text):
        return {"tool_name": "Edit", "tool_input": Codex().write(path, text)["tool_input"]["command"]}


class VsCode(Claude):
    name = "copilot"

    def common(self, root):
        return {**Copilot().common(root), "transcript_path": str(root / "none.jsonl")}

    def write(self, path, text):
        change = {"filePath": str(path), "oldString": "a", "newString": text}
        return {"tool_name": "multi_replace_string_in_file", "tool_input": {"replacements": [change]}}

    def check(self, event, reply):
        assert reply.keys() <= {"hookSpecificOutput"}
        assert reply.get("hookSpecificOutput", {}).get("hookEventName", event) == event


class VsCodeRunningClaudesHooks(VsCode):
    name = "claude"


class Gemini(Claude):
    name = "gemini"
    events = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "BeforeModel", "AfterAgent")

    def common(self, root):
        compacted = {"llm_request": {"messages": [{"content": "<state_snapshot>So far</state_snapshot>"}]}}
        return {**Copilot().common(root), "transcript_path": str(root / "none.jsonl"), **compacted}

    def write(self, path, text):
        return {"tool_name": "write_file", "tool_input": {"file_path": path.name, "content": text}}


class OpenCode(Claude):
    name = "opencode"

    def common(self, root):
        return {"session_id": "ses_d5242b", "cwd": str(root)}

    def write(self, path, text):
        return {"tool_name": "edit", "tool_input": {"filePath": str(path), "oldString": "a", "newString": text}}


HOSTS = (Claude, Codex, Cursor, CursorRunningClaudesHooks, Copilot, CopilotRunningClaudesHooks, Gemini, OpenCode)
HOSTS += (VsCode, VsCodeRunningClaudesHooks)
START, PROMPT, BEFORE, AFTER, COMPACT, STOP = range(6)
REPLACE_A = {"old_string": "a", "new_string": "x"}
PATCH = "*** Begin Patch\n*** Update File: f\n@@\n-a b\n+c\n*** End Patch"


@pytest.fixture(params=HOSTS)
def fire(request, bob):
    host = request.param()

    def fire(event, path=None, text="pass", **fields):
        name = host.events[event]
        tool = host.write(bob.path / path, text) if path else {}
        reply = bob.hook(host.name, {"hook_event_name": name, **host.common(bob.path), **tool, **fields})
        host.check(name, reply)
        return told(reply)

    return fire


@pytest.mark.slow
def test_a_session_from_briefing_to_its_last_turn(fire, alice, bob):
    def publish(text):
        alice.add("contract", "User.id", text, breaking=True, paths=["user.py"])
        alice.sync(), bob.sync()

    alice.add("goal", "shop", "Ship the shop")
    sync(alice, bob.take_part())
    assert (fire(START) + fire(PROMPT)).count("Ship the shop") == 1
    assert fire(START) == fire(PROMPT) == ""
    assert "no task is in progress" in fire(BEFORE, "user.py")
    assert fire(BEFORE, "user.py") == fire(AFTER, "user.py") == ""

    publish("uuid")
    assert "overlaps your files: user.py" in fire(AFTER)
    assert fire(AFTER) == ""

    publish("ulid")
    assert fire(BEFORE, "other.py") == ""
    assert "ulid (was: uuid)" in fire(BEFORE, "other.py", "print(user.id)")
    assert fire(BEFORE, "other.py", "print(user.id)") == ""

    publish("text")
    assert "Before you finish" in (reason := fire(STOP))
    assert fire(PROMPT, prompt=reason) == ""
    publish("bigint")
    assert fire(STOP) == ""
    assert (fire(PROMPT) + fire(AFTER)).count("recorded nothing") == 1

    fire(COMPACT)
    assert "Ship the shop" in fire(AFTER)


def test_a_dormant_repository_gets_one_line_and_no_stop_and_a_disabled_one_nothing(fire, team, bob):
    assert fire(START).count("\n") == 0
    assert fire(PROMPT) == fire(BEFORE, "a.py") == fire(AFTER, "a.py") == fire(STOP) == ""
    assert team.refs("refs/hivemind*") == []
    bob.add("goal", "shop", "Ship the shop")
    bob.run("disable")
    assert [fire(event, "a.py") for event in range(6)] == [""] * 6


def test_gemini_is_told_nothing_at_a_start_or_after_a_failed_tool_as_it_may_drop_it(alice, bob):
    alice.add("goal", "shop", "Ship the shop")
    sync(alice, bob)
    step = {"hook_event_name": "AfterTool", **Gemini().common(bob.path), "tool_name": "read_file"}
    assert bob.hook("gemini", {**step, "hook_event_name": "SessionStart", "source": "clear"}) == {}
    assert bob.hook("gemini", {**step, "tool_response": {"error": {"type": "file_not_found"}}}) == {}
    assert "Ship the shop" in told(bob.hook("gemini", step))


def test_a_server_without_the_ssh_agent_gets_that_of_the_hook(bob):
    bob.add("goal", "shop", "Ship the shop")
    bob.env["SSH_AUTH_SOCK"] = "/run/agent"
    bob.hook(
        "gemini", {"hook_event_name": "BeforeTool", **Gemini().common(bob.path), "tool_name": "mcp_hivemind_plan_get"}
    )
    with mock.patch.dict(os.environ):
        assert calls.take_ticket(calls.signature("plan_get", {}))
        assert os.environ["SSH_AUTH_SOCK"] == "/run/agent"


def test_a_patch_names_every_file_and_only_added_lines():
    patch = "*** Add File: a\n+x\n*** Update File: b\r\n*** Move to: c\n@@\n-old\n+*** Add File: no\n*** Delete File: d"
    event = AGENTS["codex"].parse(
        {"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}}, {}
    )
    assert event.edits == {"a": "x", "b": "", "c": "*** Add File: no", "d": ""}


@pytest.mark.parametrize(
    ("agent", "tool", "arguments", "written", "after"),
    [
        ("claude", "Write", {"file_path": "f", "content": "new"}, "new", "new"),
        (
            "claude",
            "MultiEdit",
            {"file_path": "f", "edits": [REPLACE_A, {"old_string": "b", "new_string": "y"}]},
            "x\ny",
            "x y\n",
        ),
        ("claude", "NotebookEdit", {"notebook_path": "f", "new_source": "cell"}, "cell", "unknown"),
        ("cursor", "StrReplace", json.dumps({"path": "f", **REPLACE_A}), "x", "x b\n"),
        ("cursor", "Write", {"path": "f"}, "", "unknown"),
        ("cursor", "Delete", {"path": "f"}, "", None),
        ("cursor", "ApplyPatch", PATCH, "c", "c\n"),
        ("cursor", "ApplyPatch", {"patch": PATCH}, "c", "c\n"),
        ("opencode", "apply_patch", {"patchText": PATCH}, "c", "c\n"),
    ],
)
def test_what_an_edit_writes_and_makes_of_its_file(agent, tool, arguments, written, after):
    name = "preToolUse" if agent == "cursor" else "PreToolUse"
    event = AGENTS[agent].parse({"hook_event_name": name, "tool_name": tool, "tool_input": arguments}, {})
    assert event.edits == {"f": written}
    assert (event.revisions["f"]("a b\n") if event.revisions else "unknown") == after


def test_claude_code_is_only_given_context_at_a_stop_if_it_goes_on_for_that():
    as_2_1_162 = {"hook_event_name": "Stop", "background_tasks": [], "session_crons": []}
    reply = Reply(carry_on="Adapt")
    assert AGENTS["claude"].format_reply(as_2_1_162, reply) == {"decision": "block", "reason": "Adapt"}
    specific = AGENTS["claude"].format_reply({**as_2_1_162, "prompt_id": "p1"}, reply)["hookSpecificOutput"]
    assert specific["additionalContext"] == "Adapt"


def test_codex_hands_the_server_the_keys_of_its_providers(home):
    (home / ".codex").mkdir()
    providers = '[model_providers.azure]\nenv_key = "AZURE_KEY"\nenv_http_headers = {X-Team = "TEAM"}\n'
    (home / ".codex/config.toml").write_text(providers, encoding="utf-8-sig")
    forwarded = AGENTS["codex"].wiring().server["env_vars"]
    assert {"OPENAI_API_KEY", "CODEX_API_KEY", "CLAUDE_CODE_USE_BEDROCK", "AZURE_KEY", "TEAM"} <= set(forwarded)


def test_copilots_transcript_is_looked_for_where_its_hook_says():
    event = AGENTS["copilot"].parse({"hook_event_name": "SessionEnd", "session_id": "s1"}, {"COPILOT_HOME": "/moved"})
    assert event.transcript == "/moved/session-state/s1/events.jsonl"


def test_cursor_uses_the_workspace_that_holds_the_edited_file():
    payload = {"hook_event_name": "preToolUse", "workspace_roots": ["/a", "/b"], "tool_name": "Write"}
    assert AGENTS["cursor"].parse({**payload, "tool_input": {"file_path": "/b/x.py"}}, {}).cwd == "/b"


NO_PAYLOADS = [b"", b"[]", b"\xff\xfe{", b"[" * 100_000, b'{"hook_event_name": "Stop", "cwd": "\\u0000"}']


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    crossed([["claude"], ["cursor"], ["nobody"], []], NO_PAYLOADS),
    ids=lambda value: str(value)[:12],
)
def test_whatever_comes_a_hook_prints_one_object_and_exits_0(tmp_path, arguments, stdin):
    result = subprocess.run([HIVEMIND, "hook", *arguments], input=stdin, capture_output=True, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"{}\n", b"")


TOOLS = ("Write", "edit", "replace", "apply_patch", "ApplyPatch", "MCP:plan_get", "hivemind-plan_get")
WORDS = st.sampled_from([*Claude.events, *Cursor.events, *Gemini.events, *TOOLS, ""])
NAMES = st.sampled_from(
    [
        "tool_name",
        "tool_input",
        "tool_calls",
        "file_path",
        "command",
        "edits",
        "content",
        "workspace_roots",
        "cwd",
        "session_id",
        "patchText",
        "llm_request",
        "messages",
        "transcript_path",
    ]
)
VALUES = st.recursive(
    st.none() | st.integers() | WORDS | st.text(max_size=9) | st.just("*** Add File: \n+\n*** Move to: x"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)


@given(st.sampled_from(list(AGENTS.values())), WORDS, st.dictionaries(NAMES, VALUES, max_size=5))
def test_fuzz_payloads(agent, name, fields):
    payload = {**fields, "hook_event_name": name}
    if event := agent.parse(payload, {}):
        assert all(isinstance(text, str) for text in (event.session, event.cwd, *event.edits, *event.edits.values()))
        assert json.dumps(agent.format_reply(payload, Reply("news"))).startswith("{")
