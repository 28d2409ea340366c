"""The plugin builds its own environment, with the real pip and uv."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.rigs.loopback import wait_for
from tests.rigs.tools import ROOT

pytestmark = pytest.mark.slow


def packages(plugin):
    return next(plugin.environment.glob("lib/python*/site-packages"))


def installer(plugin):
    return next(packages(plugin).glob("*.dist-info/INSTALLER")).read_text(encoding="utf-8").strip()


@pytest.mark.usefixtures("empty_packages")
def test_pip_builds_once_while_hooks_go_on(plugin, index):
    (plugin.bin / "uv").unlink()
    plugin.env |= {"PIP_USER": "1", "PIP_TARGET": str(plugin.cwd / "target")}
    index.open.clear()
    assert plugin.hook("SessionStart") == {}
    wait_for(lambda: index.requests, "pip to ask for a package", timeout=120)
    assert [plugin.hook(event) for event in ("SessionStart", "UserPromptSubmit", "PostToolUse")] == [{}, {}, {}]
    assert "still installing" in plugin.hook("UserPromptExpansion", command_name="hivemind:plan")["systemMessage"]
    index.open.set()
    plugin.wait_until_ready()

    assert installer(plugin) == "pip"
    assert [request.path for request in index.requests].count("/simple/small/") == 1
    assert list(packages(plugin).glob("mcp/__pycache__/*.pyc"))
    assert not list(plugin.cwd.iterdir())

    real_lock = ["--require-hashes", "--no-deps", "--requirement", ROOT / "requirements/runtime.txt"]
    del plugin.env["PIP_USER"], plugin.env["PIP_TARGET"]
    tried = plugin.run(plugin.environment / "bin/python", "-m", "pip", "install", "--dry-run", *real_lock)
    assert tried.returncode == 0, tried.stderr


def test_uv_builds_with_bytecode(ready_plugin):
    assert installer(ready_plugin) == "uv"
    assert not list(packages(ready_plugin).glob("hivemind*"))
    assert list(packages(ready_plugin).glob("anthropic/__pycache__/*.pyc"))


def test_without_python_the_user_is_told_once(plugin):
    plugin.env["HIVEMIND_PYTHON"] = "/no/such/python"
    assert plugin.hook("SubagentStart") == {}
    plugin.wait_for_problem()
    assert plugin.hook("SessionEnd", prompt='"hook_event_name":"Stop"') == {}
    assert "needs Python 3.11" in plugin.hook("UserPromptSubmit")["systemMessage"]
    assert [plugin.hook(event) for event in ("UserPromptSubmit", "Stop", "SessionStart")] == [{}, {}, {}]
    assert "needs Python 3.11" in plugin.hook("UserPromptExpansion", command_name="hivemind:status")["systemMessage"]
    in_terminal = plugin.run(plugin.root / "plugin" / "hivemind", "status")
    assert in_terminal.returncode == 1
    assert "needs Python 3.11" in in_terminal.stderr


@pytest.mark.usefixtures("empty_packages")
def test_without_network_the_user_is_told_once_and_the_build_is_retried(plugin, index):
    index.down = True
    plugin.hook("SessionStart")
    plugin.wait_for_problem()
    message = plugin.hook("Stop")["systemMessage"]
    assert "Check the network" in message
    assert str(plugin.environment.with_suffix(".log")) in message
    last_attempt = plugin.environment.with_suffix(".attempt").stat().st_mtime_ns
    assert plugin.hook("Stop") == {}
    assert plugin.environment.with_suffix(".attempt").stat().st_mtime_ns == last_attempt

    index.down = False
    plugin.let_time_pass()
    plugin.hook("PostToolUse")
    plugin.wait_until_ready()
    assert not plugin.environment.with_suffix(".problem").exists()


def test_an_unusable_data_folder_is_reported(plugin):
    plugin.env["CLAUDE_PLUGIN_DATA"] = str(plugin.root / "LICENSE" / "data")
    assert "cannot write" in plugin.hook("SessionStart")["systemMessage"]
    assert plugin.hook("UserPromptSubmit") == {}


@pytest.mark.usefixtures("empty_packages")
def test_a_killed_build_is_done_again(plugin, index):
    index.open.clear()
    plugin.data.mkdir()
    command = [sys.executable, plugin.root / "plugin" / "build.py", plugin.environment]
    with subprocess.Popen(command, env=plugin.env, cwd=plugin.data) as build:
        wait_for(lambda: index.requests, "uv to ask for a package")
        os.killpg(build.pid, signal.SIGKILL)
    wait_for(lambda: not plugin.is_building(), "the lock to be free")
    (plugin.environment / "leftover").touch()
    index.open.set()
    plugin.hook("SessionStart")
    plugin.wait_until_ready()
    assert not (plugin.environment / "leftover").exists()


@pytest.mark.usefixtures("empty_packages")
def test_an_environment_whose_python_is_gone_is_rebuilt(plugin):
    (plugin.environment / "bin").mkdir(parents=True)
    (plugin.environment / "bin" / "python").symlink_to("/no/such/python")
    (plugin.environment / "ready").touch()
    assert plugin.hook("PostToolUse") == {}
    plugin.wait_until_ready()
    assert installer(plugin) == "uv"


@pytest.mark.usefixtures("empty_packages")
def test_a_new_lock_gets_a_new_environment_and_unused_ones_go(ready_plugin):
    plugin = ready_plugin
    previous = plugin.environment
    ended = subprocess.Popen(["true"])
    ended.wait()
    for name, pid, days in [("live", os.getpid(), 9), ("recent", ended.pid, 0), ("unused", ended.pid, 9)]:
        sessions = plugin.data / f"env-{name}" / "sessions"
        sessions.mkdir(parents=True)
        (sessions / str(pid)).touch()
        os.utime(sessions, (time.time() - days * 86400,) * 2)
    (plugin.data / "env-unused.log").touch()

    plugin.change_lock("next")
    plugin.hook("PostToolUse")
    plugin.wait_until_ready()
    kept = {path.name for path in plugin.data.glob("env-*")}
    assert kept == {previous.name, "env-next", "env-next.log", "env-next.lock", "env-live", "env-recent"}
