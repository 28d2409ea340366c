import json
import os
import re
import shlex
import subprocess
import tomllib

import pytest

from hivemind_helper.agents import AGENTS
from hivemind_helper.install import installer, user_files
from hivemind_helper.install.json_text import JsonText
from tests.install.machine import ALL, HOOK_FILES, LIVED_IN, OPENCODE_PLUGIN
from tests.rigs.loopback import wait_for
from tests.rigs.tools import ROOT

SAVED_AS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "empty": lambda _: "",
    "blank": lambda _: "\ufeff \r\n",
}


def parsed(machine, name):
    text = machine.text(name).removeprefix("\ufeff")
    return (
        tomllib.loads(text) if name.endswith(".toml") else JsonText(text, name.startswith((".cursor", ".gemini"))).value
    )


@pytest.mark.parametrize("form", SAVED_AS)
def test_install_install_uninstall_gives_the_original_bytes_back(machine, form):
    machine.write({name: SAVED_AS[form](text) for name, text in LIVED_IN.items()})
    machine.write({".config/opencode/opencode.jsonc": "{} // mine", ".config/opencode/plugins/mine.js": "// mine"})
    original = machine.snapshot()
    machine.run("install")
    installed = machine.snapshot()
    assert "hivemind/launcher" in machine.text(OPENCODE_PLUGIN)
    for name in LIVED_IN:
        assert "hivemind/launcher" in str(parsed(machine, name))
        kept = iter(machine.text(name))
        assert all(char in kept for char in original[name][1].decode("utf-8-sig").strip()), "only insertions"
        assert form != "crlf" or "\n" not in LIVED_IN[name] or not re.search("(?<!\r)\n", machine.text(name))
    assert machine.run("install").stdout.count("already wired") == 6
    assert machine.snapshot() == installed
    machine.run("uninstall")
    assert machine.snapshot() == original


def test_what_install_created_goes_away_unless_it_has_been_used(machine):
    original = machine.snapshot()
    machine.run("install", ALL)
    assert machine.json(".cursor/hooks.json")["version"] == 1
    machine.run("uninstall")
    assert machine.snapshot() == original

    machine.run("install", ALL)
    machine.write({".codex/auth.json": "{}"})
    machine.edit(".cursor/hooks.json", '"hooks": {', '"hooks": {\n    "afterFileEdit": [{"command": "fmt"}],')
    machine.run("uninstall")
    assert machine.snapshot().keys() - original.keys() == {
        ".codex",
        ".codex/auth.json",
        ".cursor",
        HOOK_FILES["cursor"],
    }
    assert machine.json(".cursor/hooks.json") == {"version": 1, "hooks": {"afterFileEdit": [{"command": "fmt"}]}}


def test_edits_made_in_between_survive_uninstall(machine):
    edits = {
        ".claude/settings.json": ('"deny": []', '"deny": ["WebFetch"]'),
        ".claude.json": ("412", "413"),
        ".codex/config.toml": ("the fast one", "changed"),
        ".cursor/hooks.json": ("// loud", "// quiet"),
    }
    machine.write(LIVED_IN)
    machine.run("install")
    for name, edit in edits.items():
        machine.edit(name, *edit)
    added = '\n[tui]\ntheme = "dark"\n'
    machine.write({".codex/config.toml": machine.text(".codex/config.toml") + added})
    machine.run("uninstall")
    for name, edit in edits.items():
        assert machine.text(name) == LIVED_IN[name].replace(*edit) + added * name.endswith(".toml")


def test_a_hook_that_the_user_put_in_our_group_stays(machine):
    machine.run("install", "--only=codex")
    hooks, theirs = machine.json(".codex/hooks.json"), {"type": "command", "command": "say done"}
    hooks["hooks"]["Stop"][0]["hooks"].append(theirs)
    machine.write({".codex/hooks.json": json.dumps(hooks)})
    assert "already wired" in machine.run("install").stdout
    assert "approve them in /hooks" in machine.run("uninstall").stdout
    assert machine.json(".codex/hooks.json") == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


def test_an_outdated_entry_is_updated_in_place_with_the_users_additions(machine):
    machine.run("install", "--only=codex")
    wanted = machine.json(".codex/hooks.json")
    wanted["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "say done"}]})
    machine.write({".codex/hooks.json": json.dumps(wanted).replace("Neil", "Old").replace("apply_patch|", "")})
    machine.edit(".codex/config.toml", '"SSH_AUTH_SOCK"', '"MY_TOKEN"')
    machine.edit(".codex/config.toml", "startup_timeout_sec = 90", "startup_timeout_sec = 120")
    machine.edit(".codex/config.toml", "command =", "tool_timeout_sec = 90 # slow\ncommand =")
    machine.run("install")
    assert machine.json(".codex/hooks.json") == wanted
    server = parsed(machine, ".codex/config.toml")["mcp_servers"]["hivemind"]
    assert {"MY_TOKEN", "SSH_AUTH_SOCK", "HIVEMIND_SYNC"} <= set(server["env_vars"])
    assert server["startup_timeout_sec"] == 120
    assert "tool_timeout_sec = 90 # slow" in machine.text(".codex/config.toml")


def test_the_first_releases_hooks_are_known_and_left_as_codex_approved_them(machine):
    original = machine.snapshot()
    machine.run("install", "--only=codex,cursor")
    for agent, arguments in (("codex", "hook codex"), ("cursor", "hook")):
        first = f"/bin/sh {shlex.quote(str(machine.launcher))} {arguments} || echo '{{}}'"
        text = machine.text(HOOK_FILES[agent]).replace(json.dumps(machine.hook_command(agent)), json.dumps(first))
        machine.write({HOOK_FILES[agent]: text})
    approved = machine.text(HOOK_FILES["codex"])
    assert "void their approval" in machine.run("install").stdout
    assert machine.text(HOOK_FILES["codex"]) == approved
    assert "Neil" in approved and "Neil" not in machine.text(HOOK_FILES["cursor"])
    machine.run("uninstall")
    assert machine.snapshot() == original


def test_modes_and_symlinks_are_kept(machine):
    machine.write({"dotfiles/claude.json": LIVED_IN[".claude/settings.json"], ".cursor/mcp.json": "{}"})
    (machine.home / "dotfiles/claude.json").chmod(0o664)
    (machine.home / ".claude").mkdir()
    (machine.home / ".claude/settings.json").symlink_to("../dotfiles/claude.json")
    (machine.home / ".cursor/hooks.json").symlink_to("../dotfiles/not-there-yet.json")
    original = machine.snapshot()
    machine.run("install")
    installed = machine.snapshot()
    assert all(installed[name][0] == mode for name, (mode, _) in original.items())
    assert "launcher" in machine.text("dotfiles/claude.json")
    assert "launcher" in machine.text("dotfiles/not-there-yet.json")
    machine.run("uninstall")
    assert machine.snapshot() == original


def test_what_the_user_adds_to_geminis_server_stays(machine):
    machine.run("install", "--only=gemini")
    assert "$" not in str(machine.json(HOOK_FILES["gemini"])["mcpServers"])  # Gemini CLI saves those filled in.
    machine.edit(HOOK_FILES["gemini"], '"args": [', '"trust": true, "args": [')
    edited = machine.snapshot()
    assert "already wired" in machine.run("install").stdout
    assert machine.snapshot() == edited


def test_opencodes_plugin_is_brought_up_to_date_and_goes_however_it_was_saved(machine):
    original = machine.snapshot()
    machine.run("install", "--only=opencode")
    current = machine.text(OPENCODE_PLUGIN)
    machine.edit(OPENCODE_PLUGIN, "shell.env", "an.older.event")
    assert "OpenCode: wired" in machine.run("install").stdout
    assert machine.text(OPENCODE_PLUGIN) == current
    machine.write({OPENCODE_PLUGIN: "\ufeff" + current.replace("\n", "\r\n")})
    machine.run("uninstall")
    assert machine.snapshot() == original


def test_the_other_agents_moved_folders_are_used_and_remembered(machine):
    original = machine.snapshot()
    moved = {name: f"{machine.home}/{name}" for name in ("COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME")}
    machine.run("install", "--only=copilot,gemini,opencode", **moved)
    assert {name for name in machine.snapshot() if name[0] != "." and (machine.home / name).is_file()} == {
        "COPILOT_HOME/hooks/hivemind.json",
        "COPILOT_HOME/mcp-config.json",
        "GEMINI_CLI_HOME/.gemini/settings.json",
        "XDG_CONFIG_HOME/opencode/plugins/hivemind-helper.js",
    }
    machine.run("uninstall")
    assert machine.snapshot() == original


def test_moved_config_folders_are_used_and_remembered(machine):
    original = machine.snapshot()
    machine.run("install", "--only=claude,codex", CLAUDE_CONFIG_DIR=f"{machine.home}/a", CODEX_HOME=f"{machine.home}/b")
    created = {name for name in machine.snapshot().keys() - original.keys() if not name.startswith(".local")}
    assert created == {"a", "a/settings.json", "a/.claude.json", "b", "b/hooks.json", "b/config.toml"}
    machine.run("uninstall")
    assert machine.snapshot() == original


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (".claude/settings.json", '{\n  "a": 1\n  "b": 2\n}', "line 3"),
        (".claude/settings.json", '{\n  // Claude Code ignores this file\n  "a": 1\n}', "line 2"),
        (".claude/settings.json", '{\n  "hooks": {\n    "Stop": {}\n  }\n}', "line 3"),
        (".claude/settings.json", '{"hooks": null}', "line 1"),
        (".claude.json", "\n[]", "line 2"),
        (".claude.json", b'{\n"a": "caf\xe9"}', "line 2"),
        (".claude.json", '{"mcpServers": {"hivemind": {"command": "npx"}}}', "another MCP server"),
        (".codex/config.toml", "a = 1\nb = \n", "line 2"),
        (".codex/config.toml", 'a = 1\nb = "open', "line 2"),
        (".codex/config.toml", "mcp_servers = 3", "`mcp_servers` is not"),
        (".gemini/settings.json", '{"mcpServers": {"hivemind": {"command": "npx"}}}', "another MCP server"),
        (".copilot/mcp-config.json", '{"mcpServers": []}', "`mcpServers` is not"),
        (OPENCODE_PLUGIN, "export const Mine = async () => ({})", "was not written by"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_holds_up_only_its_agent(machine, name, content, message):
    machine.write({**LIVED_IN, name: content})
    original = machine.snapshot()
    (error,) = machine.run("install", code=1).stderr.splitlines()
    assert name in error
    assert message in error
    now = machine.snapshot()
    for file in LIVED_IN:
        assert (now[file] == original[file]) == (file[:6] == name[:6])
    machine.run("uninstall", code=None)
    assert machine.snapshot() == original


def test_uninstall_keeps_the_launcher_until_a_broken_file_is_mended(machine):
    machine.write(LIVED_IN)
    original = machine.snapshot()
    machine.run("install")
    machine.edit(".claude.json", "412", "412 oops")
    assert ".claude.json, line 2" in machine.run("uninstall", code=1).stderr
    assert machine.launcher.exists()
    machine.edit(".claude.json", "412 oops", "412")
    machine.run("uninstall")
    assert machine.snapshot() == original


def test_uninstall_needs_no_record_of_the_install(machine):
    machine.write(LIVED_IN)
    machine.run("install")
    machine.write({".local/share/hivemind/installed.json": "damaged"})
    machine.run("uninstall")
    assert not [name for name in LIVED_IN if "launcher" in machine.text(name)]
    assert machine.text(".codex/hooks.json") == LIVED_IN[".codex/hooks.json"]


def test_a_write_by_the_running_agent_is_not_lost(machine, monkeypatch):
    machine.write(LIVED_IN)
    real_fsync = os.fsync

    def fsync_while_claude_writes(descriptor):
        real_fsync(descriptor)
        if list(machine.home.glob("..claude.json.*")) and "412" in machine.text(".claude.json"):
            machine.edit(".claude.json", "412", "413")

    monkeypatch.setattr(user_files.os, "fsync", fsync_while_claude_writes)
    report = installer.install(["claude"], dry_run=False)
    assert not report.failures
    assert machine.json(".claude.json")["numStartups"] == 413
    assert "hivemind" in machine.json(".claude.json")["mcpServers"]
    assert not list(machine.home.glob("..claude.json.*"))


def test_a_dry_run_shows_the_diff_without_secrets_and_writes_nothing(machine):
    token = "gh" + "p_" + "aB3dE5" * 6
    machine.write({**LIVED_IN, ".cursor/mcp.json": json.dumps({"mcpServers": {"gh": {"env": {"TOKEN": token}}}})})
    original = machine.snapshot()
    output = machine.run("install", "--dry-run").stdout
    assert all(output.count(f"+++ {machine.home / name}\n") == 1 for name in (*LIVED_IN, machine.launcher))
    assert "\n+[mcp_servers.hivemind]\n" in output
    assert token not in output
    assert machine.snapshot() == original


@pytest.mark.slow
def test_agents_are_found_by_program_or_folder_and_chosen_with_only(machine):
    assert "--only=" in machine.run("install", code=1).stderr
    assert "choose from claude, codex, cursor" in machine.run("install", "--only=vim", code=2).stderr
    machine.add_program("codex")
    (machine.home / ".cursor").mkdir()
    output = machine.run("install").stdout
    assert "Claude Code: not found" in output
    assert "/hooks" in output.partition("Left to do")[2]
    machine.run("uninstall", "--only=Codex")
    assert [agent for agent, name in HOOK_FILES.items() if (machine.home / name).exists()] == ["cursor"]
    assert machine.launcher.exists()


@pytest.mark.parametrize(
    ("agent", "version", "words"),
    [
        ("claude", "2.0.77 (Claude Code)", "Claude Code: 2.0.77 is not supported, and 2.1.100 or later is."),
        ("codex", "codex-cli 0.120.0", "0.130.0 or later"),
        ("copilot", "GitHub Copilot CLI 1.0.60.", "1.0.70 or later"),
        ("gemini", "0.22.4", "0.26.0 or later"),
        ("opencode", "0.5.29", "1.14.34 or later"),
        ("opencode", "opencode v2.1.2", "2.2.5 or later"),
    ],
)
def test_a_release_that_would_not_run_it_is_named_and_not_wired(machine, agent, version, words):
    machine.add_script(agent, f"echo '{version}'")
    before = machine.snapshot()
    result = machine.run("install", code=1)
    assert words in result.stderr and "wired" not in result.stdout
    assert machine.snapshot() == before

    machine.add_script(agent, "exit 1")
    assert f"`{agent} --version` gave no answer" in machine.run("install").stdout
    machine.add_script(agent, f"echo '{version}'")
    assert words.rpartition(": ")[2] in machine.doctor()[AGENTS[agent].TITLE]["detail"]


def test_a_major_version_that_nobody_has_tried_is_not_called_wired(machine):
    machine.add_script("opencode", "echo 'opencode v3.0.1'")
    output = machine.run("install").stdout
    assert "OpenCode: set up, but 3.0.1 is newer than any that hivemind knows." in output and "wired" not in output


@pytest.mark.parametrize("folder", ["antigravity-cli", "antigravity"])
def test_antigravity_is_not_taken_for_gemini_cli(machine, folder):
    machine.write({f".gemini/{folder}/settings.json": "{}"})
    assert "Antigravity is not supported" in machine.run("install", code=1).stderr
    (machine.home / ".cursor").mkdir()
    output = machine.run("install").stdout
    assert "Gemini CLI: not found" in output and "Antigravity is not supported" in output
    assert not (machine.home / ".gemini/settings.json").exists()
    assert "Gemini CLI: set up, but only Antigravity was found" in machine.run("install", "--only=gemini").stdout
    machine.add_script("gemini", "echo 0.72.0")
    assert "Gemini CLI: already wired" in machine.run("install").stdout


def test_claude_code_is_skipped_while_the_plugin_is_enabled(machine):
    machine.write({".claude/settings.json": '{"enabledPlugins": {"hivemind@hivemind": true}}'})
    original = machine.snapshot()
    assert "skipped, because the plugin" in machine.run("install").stdout
    assert machine.snapshot() == original
    machine.edit(".claude/settings.json", "true", "false")
    assert "Claude Code: wired" in machine.run("install").stdout


@pytest.mark.slow
def test_claude_code_gets_the_same_hooks_as_from_the_plugin(machine):
    def shape(hooks):
        return {event: (group.get("matcher"), group["hooks"][0]["timeout"]) for event, (group,) in hooks.items()}

    machine.add_program("claude")
    machine.run("install")
    usual, batch = (json.loads((ROOT / "hooks" / name).read_bytes())["hooks"] for name in ("hooks.json", "batch.json"))
    assert shape(machine.json(".claude/settings.json")["hooks"]) == shape(usual | batch)


def test_an_old_or_unknown_claude_code_gets_no_event_that_would_void_its_settings(machine):
    def has_batch(release):
        machine.add_script("claude", f"echo '{release}'")
        machine.run("install", "--only=claude")
        return "PostToolBatch" in machine.json(".claude/settings.json")["hooks"]

    releases = ["no idea", "2.1.101 (Claude Code)", "no idea", "2.1.100 (Claude Code)"]
    assert [has_batch(release) for release in releases] == [False, True, True, False]


def test_a_hooks_file_loses_the_mark_that_would_void_it(machine):
    machine.write({name: "\ufeff" + text for name, text in LIVED_IN.items()})
    assert "byte-order mark" in machine.run("install").stdout
    assert [name for name in LIVED_IN if machine.text(name)[0] != "\ufeff"] == [
        ".codex/hooks.json",
        ".gemini/settings.json",
    ]


def test_the_command_is_linked_into_path_unless_one_is_there(machine):
    assert "export PATH=" in machine.run("install", "--only=cursor").stdout
    local_bin = machine.home / ".local/bin"
    assert "export PATH=" not in machine.run("install", PATH=str(local_bin)).stdout
    version = subprocess.run(["hivemind", "--version"], env={"PATH": str(local_bin)}, capture_output=True, timeout=60)
    assert version.stdout.startswith(b"hivemind, version")
    machine.run("uninstall")
    machine.add_script("hivemind", "true")
    machine.run("install", "--only=cursor")
    assert not local_bin.exists()


@pytest.mark.slow
def test_uninstall_stops_every_daemon_and_leaves_the_plans(live, team, alice, bob, machine):
    machine.run("install", ALL)
    for member in (alice, bob):
        member.run("add", "task", member.path.name, "Some work")
        wait_for(lambda member=member: member.daemon_pid and member.json("status")["unsent"] == 0, "a daemon's push")
    assert "Stopped" not in machine.run("uninstall", "--only=cursor").stdout
    assert machine.run("uninstall").stdout.count("Stopped the daemon") == 2
    assert (alice.daemon_pid, bob.daemon_pid) == (None, None)
    assert "alice" in alice.entries()
    assert len(team.refs()) == 2
