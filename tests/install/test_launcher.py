"""The hook commands exactly as installed."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.install.machine import ALL, HOOK_FILES, LAUNCHER, command_of, copy_package
from tests.team import told

BASH = shutil.which("bash")


def fire(command, payload):
    env = {**os.environ, "PATH": "/nowhere"}
    stdin = json.dumps(payload)
    result = subprocess.run(
        ["/bin/sh", "-c", command], input=stdin, env=env, capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 0
    return json.loads(result.stdout)


def start(agent, member):
    if agent == "cursor":
        roots = [str(member.path)]
        return {"hook_event_name": "sessionStart", "cursor_version": "3", "session_id": agent, "workspace_roots": roots}
    event = "BeforeAgent" if agent == "gemini" else "SessionStart"
    return {"hook_event_name": event, "session_id": agent, "cwd": str(member.path)}


@pytest.fixture
def installed(alice, machine):
    alice.add("goal", "launch", "A recipe site")
    machine.run("install", ALL)


@pytest.mark.usefixtures("installed")
def test_hooks_work_with_a_bare_path_and_awkward_folder_names_and_then_under_another_home(alice, machine, monkeypatch):
    def each_is_briefed(suffix):
        for agent in HOOK_FILES:
            reply = fire(machine.hook_command(agent), {**start(agent, alice), "session_id": agent + suffix})
            assert "A recipe site" in told(reply), agent
            assert ("additional_context" in reply) == (agent == "cursor")

    each_is_briefed("-here")
    machine.move_home(monkeypatch)
    each_is_briefed("-there")
    before = {name: machine.text(name) for name in HOOK_FILES.values()}
    machine.run("install", ALL)
    assert {name: machine.text(name) for name in HOOK_FILES.values()} == before


@pytest.mark.usefixtures("installed")
def test_cursor_is_told_once_when_it_also_runs_claude_codes_hooks(alice, machine):
    assert machine.hook_command("cursor") == machine.hook_command("claude")
    first, second = (fire(machine.hook_command(agent), start("cursor", alice)) for agent in ("claude", "cursor"))
    assert "A recipe site" in first["additional_context"]
    assert second == {}


@pytest.mark.slow
@pytest.mark.usefixtures("installed")
def test_another_copy_takes_over_and_hooks_are_harmless_as_it_goes(alice, machine, tmp_path):
    entry, before = copy_package(tmp_path / "site $packages"), machine.snapshot()
    machine.run("install", ALL, program=command_of(entry))
    assert [name for name, content in machine.snapshot().items() if before[name] != content] == [LAUNCHER]
    assert str(entry) in machine.text(LAUNCHER)
    assert list((entry.parent / "agents/__pycache__").glob("claude.*.pyc")), "a package without bytecode is compiled"

    def assert_harmless():
        large = {**start("claude", alice), "prompt": "x" * 1_000_000}
        commands = {machine.hook_command(agent) for agent in HOOK_FILES}
        assert [fire(command, large) for command in commands] == [{}] * len(commands)

    (entry.parent / "hook.py").unlink()
    assert_harmless()
    shutil.rmtree(entry.parent)
    assert_harmless()
    checks = machine.doctor()
    assert "package is missing" in checks["Cursor hooks"]["detail"]
    assert "package is gone" in checks["Cursor tools"]["detail"]
    assert "hivemind install" in checks["Cursor hooks"]["fix"]
    machine.launcher.unlink()
    assert_harmless()


@pytest.mark.usefixtures("installed")
def test_cursors_cli_appends_the_payload_as_a_here_document(alice, machine):
    for number, shell in enumerate(["/bin/sh", BASH]):
        payload = json.dumps({**start("cursor", alice), "session_id": f"s{number}"})
        script = f"{machine.hook_command('cursor')} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF"
        result = subprocess.run([shell, "-c", script], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        assert "A recipe site" in json.loads(result.stdout)["additional_context"]


def test_the_installed_commands_never_change(machine):
    """Codex would ask every user for approval again."""
    machine.run("install", "--only=codex")
    assert machine.hook_command("codex") == (
        """exec /bin/sh -c 'reply=$(. "$HOME/.local/share/hivemind/launcher"); """
        r"""case $reply in {*}) printf "%s\n" "$reply";; *) echo {};; esac' hivemind hook codex"""
    )


@pytest.mark.parametrize(("arguments", "code"), [(["--help"], 1), (["plan"], 1), (["hook", "claude"], 0)])
def test_native_windows_is_told_in_one_line_to_use_wsl(arguments, code):
    windows = "import sys; sys.platform = 'win32'; sys.modules.update(fcntl=None, pwd=None)"
    command = [sys.executable, "-c", f"{windows}; import hivemind_helper.__main__ as m; m.main()", *arguments]
    result = subprocess.run(command, input='{"hook_event_name": "SessionStart"}', capture_output=True, text=True)
    (line,) = (result.stdout + result.stderr).splitlines()
    assert "WSL" in line and result.returncode == code
