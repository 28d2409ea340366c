"""`install`, `uninstall` and `doctor` against what the real Claude Code and Codex make of them."""

import json
import sys
import tomllib

import pytest

from tests.install.machine import LAUNCHER, LIVED_IN, command_of, copy_package, failures
from tests.install.real_agents import RealClaude, RealCodex, unwired, wired
from tests.plugin.launcher import build_once
from tests.rigs import plugin
from tests.rigs.claude import NO_SERVERS
from tests.rigs.git_http import GitHttp
from tests.rigs.tools import wheels_env
from tests.team import sync

pytestmark = pytest.mark.slow


@pytest.fixture
def plan(alice, bob):
    alice.add("goal", "launch", "A recipe site")
    sync(alice, bob)


def test_doctor_asks_codex_for_trust_and_an_upgrade_keeps_it(plan, bob, tmp_path):
    with unwired(RealCodex, bob, tmp_path) as codex:
        (codex.rig.config / "hooks.json").write_text("\ufeff" + LIVED_IN[".codex/hooks.json"], encoding="utf-8")
        codex.install()
        codex.remove_server()
        assert "A recipe site" not in codex.run([]).requests[0].text
        assert "/hooks" in failures(codex.doctor())["Codex approval"]["fix"]
        codex.approve_hooks()

        entry = copy_package(tmp_path / "next release", bytecode=True)
        codex.install(program=command_of(entry))

        assert "A recipe site" in codex.run([]).requests[0].text
        assert str(entry) in (codex.rig.config.parent / LAUNCHER).read_text(encoding="utf-8")
        checks = codex.doctor()
        assert checks["Codex approval"]["status"] == "ok"
        assert not failures(checks)


def test_uninstall_keeps_what_codex_wrote_in_between(bob, tmp_path):
    with unwired(RealCodex, bob, tmp_path) as codex:
        config = codex.rig.config / "config.toml"
        original = config.read_bytes()

        def codex_adds_a_server():
            assert codex.rig.cli("mcp", "add", "docs", "--", "docs-server").returncode == 0

        codex_adds_a_server()
        without_us = config.read_text(encoding="utf-8")
        config.write_bytes(original)
        codex.install()
        codex_adds_a_server()
        assert tomllib.loads(config.read_text(encoding="utf-8"))["mcp_servers"].keys() == {"docs", "hivemind"}
        assert "already wired" in codex.install()
        assert codex.hivemind("uninstall").returncode == 0
        assert config.read_text(encoding="utf-8") == without_us


def test_uninstall_keeps_what_claude_code_wrote_in_between(bob, tmp_path):
    with wired(RealClaude, bob, tmp_path) as claude:
        state = claude.rig.config.with_suffix(".json")
        assert claude.rig.cli("mcp", "add", "--scope", "user", "docs", "--", "docs-server").returncode == 0
        expected = json.loads(state.read_bytes())
        del expected["mcpServers"]["hivemind"]
        assert "already wired" in claude.install()
        assert claude.hivemind("uninstall").returncode == 0
        assert state.read_text(encoding="utf-8").strip() == json.dumps(expected, indent=2)


@pytest.mark.parametrize("kind", [RealClaude, RealCodex])
def test_an_agent_works_on_when_the_launcher_is_gone(plan, bob, tmp_path, kind):
    with wired(kind, bob, tmp_path) as agent:
        (agent.rig.config.parent / LAUNCHER).unlink()
        run = agent.run([agent.write("a.py", "a = 1"), "Finished."])
    assert (run.returncode, len(run.requests)) == (0, 2)
    assert (bob.path / "a.py").exists()
    assert "[hivemind]" not in run.requests[-1].text


def test_the_plugin_and_install_together_tell_each_thing_once(plan, alice, bob, tmp_path, tmp_path_factory):
    def a_change_arrives(_):
        alice.add("contract", "User.id", "uuid-v4", breaking=True)
        sync(alice, bob)
        return claude.shell("true")

    with wired(RealClaude, bob, tmp_path) as claude, GitHttp(plugin.published(tmp_path_factory)) as host:
        claude.rig.env |= {**wheels_env(), "HIVEMIND_PYTHON": sys.executable}
        plugin.install(claude.rig, host.url)
        plugins = json.loads(claude.rig.cli("plugin", "list", "--json").stdout)
        (listed,) = (found for found in plugins if found["id"] == "hivemind@hivemind")
        from_plugin = {"program": (f"{listed['installPath']}/plugin/hivemind",)}
        environment, data = build_once(tmp_path_factory), claude.rig.config / "plugins/data/hivemind-hivemind"
        data.mkdir(parents=True, exist_ok=True)
        (data / environment.name).symlink_to(environment)

        checks = claude.doctor(**from_plugin)
        assert list(failures(checks)) == ["Claude Code double install"]
        assert "`/hivemind:run uninstall --only=claude`" in checks["Claude Code double install"]["fix"]
        assert "wired twice" in claude.install()

        last = claude.run([a_change_arrives, claude.shell("true")], NO_SERVERS).requests[-1].text
        assert (last.count("A recipe site"), last.count("uuid-v4")) == (1, 1)

        assert claude.hivemind("uninstall", "--only=claude", **from_plugin).returncode == 0
        checks = claude.doctor(**from_plugin)
        assert not failures(checks)
        assert checks["Claude Code plugin hooks"]["status"] == checks["Claude Code plugin tools"]["status"] == "ok"

        # One failed start, as Claude Code itself records it.
        with open(f"{listed['installPath']}/mcp/serve.sh", "w", encoding="utf-8") as server:
            server.write("exit 1\n")
        claude.run([claude.shell("sleep 1")])
        assert failures(claude.doctor()).keys() == {"Claude Code plugin tools", "Claude Code server"}
