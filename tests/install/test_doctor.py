import json
import time

import pytest

from hivemind_helper.agents import AGENTS
from hivemind_helper.install.doctor import agents, claude
from hivemind_helper.store import log
from tests.install.machine import ALL, HOOK_FILES, OPENCODE_PLUGIN, failures
from tests.rigs.git_http import GitHttp
from tests.team import git, sync


@pytest.fixture
def of_repository(team, machine):
    """The checks of a clone. No agent is wired, since trying one takes seconds."""

    def checks(member, **env):
        return {name: check for name, check in machine.doctor(member.path, **env).items() if name != "Agents"}

    return checks


@pytest.mark.slow
def test_a_healthy_setup_passes_also_in_another_home_and_doctor_leaves_no_trace(team, alice, bob, machine, monkeypatch):
    machine.run("install", ALL)
    machine.move_home(monkeypatch)
    agent = alice.agent()
    alice.add("contract", "User.id", "int")
    agent.start()
    sync(alice, bob)
    bob.add("contract", "User.id", "uuid", breaking=True)
    sync(bob, alice)

    def traces():
        sessions = {path.name: path.read_bytes() for path in (alice.home / "sessions").iterdir()}
        return sessions, team.refs("refs/"), alice.fingerprint(), machine.snapshot(), alice.daemon_pid

    before = traces()
    checks = machine.doctor(alice.path, CLAUDE_CODE_SESSION_ID="s1")
    tried = [f"{agent.TITLE} {part}" for agent in AGENTS.values() for part in ("hooks", "tools")]
    assert all(checks[name]["status"] == "ok" for name in (*tried, "Fetch", "Push", "Extraction")), checks
    assert not failures(checks)
    assert str(alice.home) in checks["Logs"]["detail"]
    assert traces() == before
    assert "BREAKING" in agent.step()


def test_outside_a_repository_with_nothing_wired(machine):
    output = machine.run("doctor", code=1).stdout
    assert "failed  Agents: none is wired to hivemind.\n        Fix: Run `hivemind install`." in output
    assert "not a git repository" in output
    assert "`/hivemind:run install`" in machine.run("doctor", code=1, HIVEMIND_COMMAND="/hivemind:run").stdout


NO_SERVER = (('"hivemind"', '"other"'), "not configured")
NO_SHELL = (("/bin/sh", "/no/sh"), "No such file")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hooks", "server"),
    [
        ((('"version": 1,', ""), "`version` is missing"), NO_SERVER),
        ((('"stop"', '"afterFileEdit"'), "no hook for stop"), NO_SHELL),
        ((('"exec', '"echo Hi; exec'), "sessionStart printed something other"), NO_SERVER),
        ((('"exec', '"exit 2; exec'), "exit status 2"), NO_SHELL),
        ((('hivemind hook"', "hivemind hook || echo '{}'\""), "Cursor's CLI"), NO_SERVER),
    ],
)
def test_damaged_wiring_fails_and_the_named_fix_mends_it(machine, hooks, server):
    def wiring():
        return machine.json(".cursor/hooks.json"), machine.json(".cursor/mcp.json")["mcpServers"]["hivemind"]

    machine.run("install", "--only=cursor")
    healthy = wiring()
    machine.edit(".cursor/hooks.json", *hooks[0])
    machine.edit(".cursor/mcp.json", *server[0])
    found = failures(machine.doctor())
    assert list(found) == ["Cursor hooks", "Cursor tools"]
    assert hooks[1] in found["Cursor hooks"]["detail"] and server[1] in found["Cursor tools"]["detail"]
    (fix,) = {check["fix"] for check in found.values()}
    machine.run(*fix.split("`")[1].split()[1:])
    assert wiring() == healthy


@pytest.mark.slow
def test_one_agents_trouble_is_named_and_the_other_checks_still_run(alice, machine):
    machine.run("install", "--only=claude,opencode")
    machine.write({".codex/config.toml": "a = 1\nb\n"})
    machine.edit(OPENCODE_PLUGIN, "shell.env", "an.older.event")
    settings = machine.json(HOOK_FILES["claude"])
    usual, sleeper = settings["hooks"]["Stop"][0]["hooks"]
    assert sleeper["asyncRewake"]
    machine.write({HOOK_FILES["claude"]: json.dumps({"hooks": settings["hooks"] | {"Stop": [{"hooks": [usual]}]}})})
    alice.run("invite", "--from", "https://git.example.invalid/hivemind.git")

    checks = machine.doctor(alice.path)
    assert failures(checks).keys() == {"Codex", "OpenCode hooks"}
    assert "line 2" in checks["Codex"]["detail"]
    assert "another release" in checks["OpenCode hooks"]["detail"]
    assert checks["Claude Code hooks"]["status"] == checks["Push"]["status"] == "ok"
    assert "It is not installed" in checks["Claude Code plugin"]["detail"], "an offer is not the plugin"
    assert checks["Claude Code waking"]["status"] == "warning"
    assert "Claude Code: wired" in machine.run("install", "--only=claude", cwd=alice.path).stdout
    assert machine.json(HOOK_FILES["claude"]) == settings


def test_claude_codes_switches_are_noticed(alice, machine):
    def paused(minutes_ago):
        record = {"plugin:hivemind:hivemind": {"timestamp": (time.time() - 60 * minutes_ago) * 1000}}
        machine.write({".claude/mcp-needs-auth-cache.json": json.dumps(record)})

    def found():
        return {check.name: check for check in claude.checks(AGENTS["claude"].wiring(), alice.clone)}

    paused(minutes_ago=16)
    assert not found()
    paused(minutes_ago=5)
    (alice.path / ".claude").mkdir()
    (alice.path / ".claude/settings.local.json").write_text('{"disableAllHooks": true}', encoding="utf-8")
    assert [check.status for check in found().values()] == ["failed", "failed"]
    assert "10 more minutes" in found()["Claude Code server"].detail
    assert "settings.local.json" in found()["Claude Code settings"].fix


@pytest.mark.slow
def test_a_read_only_or_locked_remote_fails_and_shows_unsent_writes(team, of_repository):
    with GitHttp(team.origin, read_only=True) as host:
        carol = team.join("Carol", url=host.url)
        carol.add("goal", "launch", "A recipe site")
        checks = of_repository(carol)
        assert "right to push" in failures(checks)["Push"]["fix"]
        assert checks["Unsent writes"]["detail"].startswith("1 kept here")
        assert checks["Visibility"]["status"] == "warning"
        host.login = ("carol", "another")
        assert "without a prompt" in failures(of_repository(carol))["Fetch"]["fix"]


def test_a_pushurl_fails_only_if_it_leads_elsewhere(team, of_repository, alice):
    fork = team.folder / "fork.git"
    git(team.folder, "clone", "--quiet", "--bare", team.origin, fork)
    alice.git("config", "remote.origin.pushurl", team.origin.as_uri())
    assert not failures(of_repository(alice))
    alice.git("config", "remote.origin.pushurl", fork)
    assert "pushurl" in failures(of_repository(alice))["Push"]["fix"]
    assert "hivemind" not in git(fork, "for-each-ref")


def test_a_repository_without_the_remote_fails(of_repository, alice):
    alice.git("remote", "rename", "origin", "upstream")
    assert "git remote add" in failures(of_repository(alice))["Repository"]["fix"]
    assert not alice.home.exists()


def test_nothing_is_sent_from_a_disabled_repository(team, of_repository):
    with GitHttp(team.origin) as host:
        carol = team.join("Carol", url=host.url)
        carol.run("disable")
        host.requests.clear()
        assert "disabled" in of_repository(carol)["Repository"]["detail"]
        assert not host.requests


def test_skipped_operations_are_reported_with_their_author(of_repository, alice, bob):
    bob.add("goal", "launch", "A recipe site")
    store = bob.hive().store
    log.append(store.repository, [b"not an operation"], store.committer)
    bob.sync()
    check = of_repository(alice)["Skipped operations"]
    assert check["status"] == "warning"
    assert f"1 from {bob.name}" in check["detail"]


def test_an_extractor_that_cannot_run_fails(of_repository, alice):
    alice.add("goal", "launch", "A recipe site")
    assert list(failures(of_repository(alice, HIVEMIND_EXTRACTOR_BACKEND="codex"))) == ["Extraction"]


@pytest.mark.parametrize(
    ("agent", "switch", "fix"),
    [
        ("copilot", '"disableAllHooks": true', "`disableAllHooks` in ~/.copilot/hooks/hivemind.json"),
        ("gemini", '"hooksConfig": {"disabled": ["hivemind"]}', "`hooksConfig.disabled` in ~/.gemini/settings.json"),
    ],
)
def test_hooks_that_are_switched_off(machine, agent, switch, fix):
    machine.run("install", f"--only={agent}")
    assert not list(agents.switches(agent, AGENTS[agent].wiring(), None))
    machine.edit(HOOK_FILES[agent], "{", f"{{{switch},")
    (check,) = agents.switches(agent, AGENTS[agent].wiring(), None)
    assert check.status == "failed" and fix in check.fix
