"""VS Code's own agent, with payloads and records shaped as 1.151 writes them. test_adapters.py has the common part."""

import json

import pytest

from hivemind_helper.agents import AGENTS, calls
from hivemind_helper.agents.transcript import Transcript
from tests.team import sync, told

SUBAGENT = {"toolCallId": "call_1", "toolName": "runSubagent", "arguments": {"prompt": "Look around"}}


class Chat:
    def __init__(self, member, transcript):
        self.member, self.transcript = member, transcript
        self.record("session.start", producer="copilot-agent", vscodeVersion="1.151.0")

    def record(self, kind, **data):
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"type": kind, "data": data}) + "\n")

    def reply(self, event, **fields):
        common = {"timestamp": "2027-01-01T00:00:00Z", "session_id": "3cb8ff3d", "cwd": str(self.member.path)}
        payload = {**common, "hook_event_name": event, "transcript_path": str(self.transcript), **fields}
        return self.member.hook("copilot", payload)

    def read(self):
        return told(self.reply("PostToolUse", tool_name="read_file", tool_input={}, tool_response=""))

    def create(self, event, text):
        arguments = {"filePath": str(self.member.path / "a.py"), "content": text}
        return told(self.reply(event, tool_name="create_file", tool_input=arguments))


@pytest.fixture
def chat(alice, bob, tmp_path):
    alice.add("contract", "User.id", "int")
    alice.add("task", "signup", "Signup form")
    sync(alice, bob)
    bob.run("claim", "signup")
    chat = Chat(bob, tmp_path / "transcript.jsonl")
    assert "`User.id`" in told(chat.reply("SessionStart", source="new"))
    chat.reply("UserPromptSubmit", prompt="Go on")
    return chat


@pytest.fixture
def publish(alice, bob):
    def publish(text):
        alice.add("contract", "User.id", text, breaking=True)
        sync(alice, bob)

    return publish


def test_news_after_a_tool_counts_as_unread_for_one_more_response(chat, publish):
    publish("uuid")
    assert "uuid (was: int)" in chat.read()
    assert "This edit was not made" in chat.create("PreToolUse", "int(user.id)")

    publish("ulid")
    assert "ulid (was: uuid)" in chat.read()
    assert chat.read() == chat.create("PreToolUse", "ULID(user.id)") == ""


def test_a_break_that_was_told_after_the_last_tool_holds_the_turn(chat, publish, bob):
    (bob.path / "a.py").write_text("int(user.id)\n", encoding="utf-8")
    publish("uuid")
    assert "uuid (was: int)" in chat.create("PostToolUse", "int(user.id)")
    held = chat.reply("Stop", stop_hook_active=False)["hookSpecificOutput"]
    assert held["decision"] == "block" and "uuid (was: int)" in held["reason"]
    assert chat.reply("Stop", stop_hook_active=True) == {}


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_what_a_subagent_is_told_still_reaches_its_parent(chat, publish, is_cancelled):
    chat.record("tool.execution_start", **SUBAGENT)
    assert "Task in hand" in told(chat.reply("UserPromptSubmit", prompt="Look around"))
    chat.record("user.message", content="Look around")
    publish("uuid")
    assert "uuid (was: int)" in chat.read()
    if not is_cancelled:
        chat.record("tool.execution_complete", toolCallId="call_1", success=True)
    assert "uuid (was: int)" in (told(chat.reply("UserPromptSubmit", prompt="Stop")) if is_cancelled else chat.read())


def test_our_tools_are_approved_and_tied_to_the_workspace(chat, bob):
    reply = chat.reply("PreToolUse", tool_name="mcp_hivemind_plan_get", tool_input={}, tool_use_id="c__vscode-1")
    assert reply["hookSpecificOutput"]["permissionDecision"] == "allow"
    assert calls.take_ticket(calls.signature("plan_get", {})) == ("3cb8ff3d", bob.clone.root)


def test_a_subagents_prompt_is_not_the_users(chat):
    replacements = [{"filePath": name, "oldString": "old", "newString": "new"} for name in ("a.py", "b.py")]
    edit = {"toolName": "multi_replace_string_in_file", "arguments": {"replacements": replacements}}
    chat.record("user.message", content="Rename it")
    chat.record("tool.execution_start", **SUBAGENT)
    chat.record("user.message", content="Look around")
    chat.record("tool.execution_start", toolCallId="call_2", **edit)
    chat.record("assistant.message", content="The subagent's report")
    chat.record("tool.execution_complete", toolCallId="call_1", success=True)
    chat.record("assistant.message", content="Renamed.")
    AGENTS["copilot"].read_transcript(log := Transcript(str(chat.transcript)))
    assert [step.path or step.text for step in log.steps] == ["Rename it", "", "a.py", "b.py", "Renamed."]
