"""The hook commands exactly as installed."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.install.machine import ALL, HOOK_FILES, command_of, copy_package, failures
from tests.team import told

pytestmark = pytest.mark.slow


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
def copy(machine, tmp_path):
    entry = copy_package(tmp_path / "site $packages")
    machine.run("install", ALL, program=command_of(entry))
    assert str(entry) in machine.launcher.read_text(encoding="utf-8")
    return entry


@pytest.mark.parametrize("agent", HOOK_FILES)
def test_hooks_work_with_a_bare_path_and_awkward_folder_names(alice, machine, agent):
    alice.add("goal", "launch", "A recipe site")
    machine.run("install", ALL)
    reply = fire(machine.hook_command(agent), start(agent, alice))
    assert "A recipe site" in told(reply)
    assert ("additional_context" in reply) == (agent == "cursor")


def test_cursor_is_told_once_when_it_also_runs_claude_codes_hooks(alice, machine):
    alice.add("goal", "launch", "A recipe site")
    machine.run("install", ALL)
    assert machine.hook_command("cursor") == machine.hook_command("claude")
    first, second = (fire(machine.hook_command(agent), start("cursor", alice)) for agent in ("claude", "cursor"))
    assert "A recipe site" in first["additional_context"]
    assert second == {}


def test_hooks_are_harmless_as_the_package_and_then_the_launcher_go(alice, machine, copy):
    alice.add("goal", "launch", "A recipe site")
    large = {**start("claude", alice), "prompt": "x" * 1_000_000}
    for remove in ((copy.parent / "hook.py").unlink, lambda: shutil.rmtree(copy.parent), machine.launcher.unlink):
        remove()
        assert [fire(machine.hook_command(agent), large) for agent in HOOK_FILES] == [{}] * len(HOOK_FILES)


def test_install_compiles_a_package_that_has_no_bytecode(copy):
    assert list((copy.parent / "briefing/__pycache__").glob("step.*.pyc"))


def test_moving_to_another_copy_changes_only_the_launcher(machine, copy):
    before = machine.snapshot()
    machine.run("install", ALL)
    changed = [name for name, content in machine.snapshot().items() if before[name] != content]
    assert changed == [".local/share/hivemind/launcher"]


def test_doctor_sees_through_the_harmless_answer_of_a_removed_package(machine, copy):
    shutil.rmtree(copy.parent)
    checks = machine.doctor()
    assert "package is missing" in checks["Cursor hooks"]["detail"]
    assert "package is gone" in checks["Cursor tools"]["detail"]
    assert "hivemind install" in checks["Cursor hooks"]["fix"]


@pytest.mark.parametrize("shell", ["/bin/sh", shutil.which("bash")])
@pytest.mark.parametrize("agent", ["cursor", "claude"])
def test_cursors_cli_appends_the_payload_as_a_here_document(alice, machine, agent, shell):
    alice.add("goal", "launch", "A recipe site")
    machine.run("install", ALL)
    script = f"{machine.hook_command(agent)} <<'CURSOR_HOOK_EOF'\n{json.dumps(start('cursor', alice))}\nCURSOR_HOOK_EOF"
    result = subprocess.run([shell, "-c", script], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert "A recipe site" in json.loads(result.stdout)["additional_context"]


def test_settings_in_dotfiles_work_under_another_home(alice, machine, monkeypatch):
    alice.add("goal", "launch", "A recipe site")
    machine.run("install", ALL)
    machine.home = machine.home.rename(machine.home.with_name("another"))
    monkeypatch.setenv("HOME", str(machine.home))
    assert not failures(machine.doctor())
    assert "A recipe site" in told(fire(machine.hook_command("codex"), start("codex", alice)))
    before = {name: machine.text(name) for name in HOOK_FILES.values()}
    machine.run("install", ALL)
    assert {name: machine.text(name) for name in HOOK_FILES.values()} == before


@pytest.mark.parametrize(("arguments", "code"), [(["--help"], 1), (["plan"], 1), (["hook", "claude"], 0)])
def test_native_windows_is_told_in_one_line_to_use_wsl(arguments, code):
    windows = "import sys; sys.platform = 'win32'; sys.modules.update(fcntl=None, pwd=None)"
    command = [sys.executable, "-c", f"{windows}; import hivemind_helper.__main__ as m; m.main()", *arguments]
    result = subprocess.run(command, input='{"hook_event_name": "SessionStart"}', capture_output=True, text=True)
    (line,) = (result.stdout + result.stderr).splitlines()
    assert "WSL" in line and result.returncode == code
