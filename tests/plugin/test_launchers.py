"""The shell between Claude Code and hivemind never fails and never prints the wrong thing."""

import json
import os
import re
import shutil
import signal
from itertools import product

import pytest

from tests.rigs.tools import ROOT

pytestmark = pytest.mark.slow


SHELLS = [path for path in map(shutil.which, ("dash", "bash", "zsh")) if path]


@pytest.mark.parametrize("missing", [".", "plugin", "requirements", "hivemind_helper"])
def test_hooks_are_silent_when_the_plugin_has_vanished(ready_plugin, missing):
    shutil.rmtree(ready_plugin.root / missing)
    for shell, event in product(SHELLS, ready_plugin.commands.keys() - {"UserPromptExpansion"}):
        assert ready_plugin.hook(event, shell) == {}


@pytest.mark.parametrize("missing", [".", "plugin"])
def test_commands_do_not_block_when_the_plugin_has_vanished(ready_plugin, missing):
    shutil.rmtree(ready_plugin.root / missing)
    assert ready_plugin.hook("UserPromptExpansion", command_name="hivemind:plan") == {}


@pytest.mark.parametrize(
    ("program", "reply"),
    [
        ("raise SystemExit(2)", {}),
        ("print('a stray line')", {}),
        ("print('{\"cut\": ', flush=True); import os; os.kill(os.getpid(), 9)", {}),
        (r"""print('{"systemMessage": "a\\nb 100%s \\\\"}')""", {"systemMessage": "a\nb 100%s \\"}),
    ],
)
def test_a_hook_prints_one_object_whatever_python_does(ready_plugin, program, reply):
    (ready_plugin.root / "hivemind_helper" / "__main__.py").write_text(program, encoding="utf-8")
    assert ready_plugin.hook("PostToolUse") == reply


def test_a_ready_hook_needs_no_program_but_python(ready_plugin):
    ready_plugin.env["PATH"] = str(ready_plugin.cwd)
    payload = json.dumps({"hook_event_name": "PostToolUse", "session_id": "s1", "cwd": str(ready_plugin.cwd)})
    result = ready_plugin.run("/bin/sh", "-c", ready_plugin.commands["PostToolUse"], stdin=payload)
    assert (result.returncode, result.stdout, result.stderr) == (0, "{}\n", "")


def test_the_server_answers_without_python(plugin):
    (plugin.bin / "python3").unlink()
    plugin.env["HIVEMIND_PYTHON"] = "/no/such/python"
    with plugin.server() as server:
        assert server.ask("server/discover", 'a "quoted", \\ id}')["error"]["code"] == -32601
        greeting = server.handshake("2025-06-18")
        assert greeting["protocolVersion"] == "2025-06-18"
        assert greeting["capabilities"]["tools"]["listChanged"]
        assert greeting["instructions"] == (ROOT / "hivemind_helper" / "instructions.txt").read_text("utf-8").strip()
        assert server.ask("tools/list", 7, id=8, nested=[{"method": "ping"}], text="}]")["result"] == {"tools": []}
        server.send(method="notifications/cancelled", params={"id": 3})
        assert server.ask("ping")["result"] == {}
        plugin.wait_for_problem()
        assert "needs Python" in server.ask("tools/call", name="plan_get")["result"]["content"][0]["text"]
    assert server.process.returncode == 0


@pytest.mark.usefixtures("borrowed_packages")
def test_the_server_hands_over_when_the_build_is_done(plugin, index):
    index.open.clear()
    with plugin.server() as server:
        server.handshake()
        assert server.ask("tools/list")["result"] == {"tools": []}
        index.open.set()
        assert server.receive()["method"] == "notifications/tools/list_changed"
        assert "plan_get" in [tool["name"] for tool in server.ask("tools/list", 2)["result"]["tools"]]
        assert server.ask("ping", 3)["result"] == {}
        assert (plugin.environment / "sessions" / str(server.process.pid)).exists()
    assert server.lines.empty()


def test_a_ready_server_has_its_tools_at_once(ready_plugin, index):
    with ready_plugin.server() as server:
        server.handshake()
        assert "plan_get" in [tool["name"] for tool in server.ask("tools/list")["result"]["tools"]]
    assert not index.requests


def test_long_output_is_cut_and_the_terminal_command_has_all_of_it(ready_plugin, bob):
    ready_plugin.cwd = bob.path
    ready_plugin.env["HIVEMIND_SYNC"] = "manual"
    bob.add("contract", "long", "登录" * 2000 + " the end")
    reply = ready_plugin.hook("UserPromptExpansion", command_name="hivemind:run", command_args="show long")
    assert len(reply["hookSpecificOutput"]["additionalContext"].encode()) <= 9000
    assert "more bytes" in reply["systemMessage"]
    assert "the end" in ready_plugin.run(ready_plugin.root / "plugin" / "hivemind", "show", "long").stdout


def test_open_is_left_running_and_its_address_is_kept_from_the_model(ready_plugin):
    serve = "import signal; print('Serving at http://127.0.0.1:1/'); signal.pause()"
    (ready_plugin.root / "hivemind_helper" / "__main__.py").write_text(serve, encoding="utf-8")
    reply = ready_plugin.hook("UserPromptExpansion", command_name="hivemind:run", command_args="open --no-browser")
    os.kill(int(re.search(r"as process (\d+)", reply["systemMessage"])[1]), signal.SIGTERM)
    assert "http://" in reply["systemMessage"]
    assert "http://" not in reply["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("root_in", ["environment", "text"])
def test_a_payload_in_a_here_document_arrives(ready_plugin, shell, root_in):
    root = ready_plugin.root.rename(ready_plugin.root.with_name("plugin root"))
    (root / "hivemind_helper/__main__.py").write_text("print(input())", encoding="utf-8")
    command = ready_plugin.commands["PostToolUse"]
    ready_plugin.env["CLAUDE_PLUGIN_ROOT"] = str(root) if root_in == "environment" else ""
    command = command.replace("${CLAUDE_PLUGIN_ROOT}", str(root)) if root_in == "text" else command
    assert ready_plugin.run(shell, "-c", f"{command} <<'END'\n{{\"a\": 1}}\nEND").stdout == '{"a": 1}\n'


def test_on_native_windows_it_says_to_use_wsl(plugin):
    plugin.env["OS"] = "Windows_NT"
    assert "WSL" in plugin.hook("SessionStart")["systemMessage"]
    assert "WSL" in plugin.hook("UserPromptExpansion", command_name="hivemind:plan")["systemMessage"]
    assert not plugin.is_building()
