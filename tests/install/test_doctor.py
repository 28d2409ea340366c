import json
import time

import pytest

from hivemind_helper.agents import AGENTS
from hivemind_helper.store import log
from tests.install.machine import ALL, HOOK_FILES, OPENCODE_PLUGIN, failures
from tests.rigs.git_http import GitHttp
from tests.team import git, sync

pytestmark = pytest.mark.slow


@pytest.fixture
def wired(team, machine):
    machine.run("install", "--only=cursor")
    return machine


def test_a_healthy_setup_passes_and_doctor_leaves_no_trace(team, alice, bob, machine):
    machine.run("install", ALL)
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


@pytest.mark.parametrize(
    ("name", "old", "new", "check", "detail"),
    [
        ("hooks.json", '"version": 1,', "", "Cursor hooks", "`version` is missing"),
        ("hooks.json", '"stop"', '"afterFileEdit"', "Cursor hooks", "no hook for stop"),
        ("hooks.json", '"exec', '"echo Hi; exec', "Cursor hooks", "sessionStart printed something other"),
        ("hooks.json", '"exec', '"exit 2; exec', "Cursor hooks", "exit status 2"),
        ("hooks.json", 'hivemind hook"', "hivemind hook || echo '{}'\"", "Cursor hooks", "Cursor's CLI"),
        ("mcp.json", '"hivemind"', '"other"', "Cursor tools", "not configured"),
        ("mcp.json", "/bin/sh", "/no/sh", "Cursor tools", "No such file"),
    ],
)
def test_damaged_wiring_fails_and_the_named_fix_mends_it(wired, name, old, new, check, detail):
    wired.edit(f".cursor/{name}", old, new)
    found = failures(wired.doctor())
    assert list(found) == [check]
    assert detail in found[check]["detail"]
    wired.run(*found[check]["fix"].split("`")[1].split()[1:])
    assert not failures(wired.doctor())


def test_a_broken_file_fails_with_its_line_and_the_other_checks_still_run(wired, alice):
    wired.write({".codex/config.toml": "a = 1\nb\n"})
    checks = wired.doctor(alice.path)
    assert "line 2" in failures(checks)["Codex"]["detail"]
    assert checks["Cursor hooks"]["status"] == checks["Push"]["status"] == "ok"


def test_claude_codes_switches_are_noticed(alice, machine):
    def paused(minutes_ago):
        record = {"plugin:hivemind:hivemind": {"timestamp": (time.time() - 60 * minutes_ago) * 1000}}
        machine.write({".claude/mcp-needs-auth-cache.json": json.dumps(record)})

    machine.run("install", "--only=claude")
    paused(minutes_ago=16)
    assert not failures(machine.doctor(alice.path))
    paused(minutes_ago=5)
    (alice.path / ".claude").mkdir()
    (alice.path / ".claude/settings.local.json").write_text('{"disableAllHooks": true}', encoding="utf-8")
    found = failures(machine.doctor(alice.path))
    assert "10 more minutes" in found["Claude Code server"]["detail"]
    assert "settings.local.json" in found["Claude Code settings"]["fix"]


def test_a_read_only_or_locked_remote_fails_and_shows_unsent_writes(team, wired):
    with GitHttp(team.origin, read_only=True) as host:
        carol = team.join("Carol", url=host.url)
        carol.add("goal", "launch", "A recipe site")
        checks = wired.doctor(carol.path)
        assert "right to push" in failures(checks)["Push"]["fix"]
        assert checks["Unsent writes"]["detail"].startswith("1 kept here")
        assert checks["Visibility"]["status"] == "warning"
        host.login = ("carol", "another")
        assert "without a prompt" in failures(wired.doctor(carol.path))["Fetch"]["fix"]


def test_a_pushurl_fails_only_if_it_leads_elsewhere(team, wired, alice):
    fork = team.folder / "fork.git"
    git(team.folder, "clone", "--quiet", "--bare", team.origin, fork)
    alice.git("config", "remote.origin.pushurl", team.origin.as_uri())
    assert not failures(wired.doctor(alice.path))
    alice.git("config", "remote.origin.pushurl", fork)
    assert "pushurl" in failures(wired.doctor(alice.path))["Push"]["fix"]
    assert "hivemind" not in git(fork, "for-each-ref")


def test_a_repository_without_the_remote_fails(wired, alice):
    alice.git("remote", "remove", "origin")
    assert "git remote add" in failures(wired.doctor(alice.path))["Repository"]["fix"]
    assert not alice.home.exists()


def test_nothing_is_sent_from_a_disabled_repository(team, wired):
    with GitHttp(team.origin) as host:
        carol = team.join("Carol", url=host.url)
        carol.run("disable")
        host.requests.clear()
        assert "disabled" in wired.doctor(carol.path)["Repository"]["detail"]
        assert not host.requests


def test_skipped_operations_are_reported_with_their_author(wired, alice, bob):
    bob.add("goal", "launch", "A recipe site")
    store = bob.hive().store
    log.append(store.repository, [b"not an operation"], store.committer)
    bob.sync()
    check = wired.doctor(alice.path)["Skipped operations"]
    assert check["status"] == "warning"
    assert f"1 from {bob.name}" in check["detail"]


def test_an_extractor_that_cannot_run_fails(wired, alice):
    alice.add("goal", "launch", "A recipe site")
    assert list(failures(wired.doctor(alice.path, HIVEMIND_EXTRACTOR_BACKEND="codex"))) == ["Extraction"]


def test_settings_without_the_hook_that_wakes_get_a_warning_and_install_adds_it(alice, machine):
    machine.run("install", "--only=claude")
    path = machine.home / ".claude/settings.json"
    settings = json.loads(path.read_bytes())
    usual, sleeper = settings["hooks"]["Stop"][0]["hooks"]
    assert sleeper["asyncRewake"]
    path.write_text(json.dumps({"hooks": settings["hooks"] | {"Stop": [{"hooks": [usual]}]}}), "utf-8")
    assert machine.doctor(alice.path)["Claude Code waking"]["status"] == "warning"
    machine.run("install", "--only=claude")
    assert json.loads(path.read_bytes()) == settings


def test_hooks_that_are_switched_off_and_a_plugin_of_another_release(machine):
    machine.run("install", "--only=copilot,gemini,opencode")
    machine.edit(HOOK_FILES["copilot"], "{", '{"disableAllHooks": true,')
    machine.edit(HOOK_FILES["gemini"], "{", '{"hooksConfig": {"disabled": ["hivemind"]},')
    machine.edit(OPENCODE_PLUGIN, "shell.env", "an.older.event")
    failed = failures(machine.doctor())
    assert failed.keys() == {"Copilot CLI settings", "Gemini CLI settings", "OpenCode hooks"}
    assert "`hooksConfig.disabled` in ~/.gemini/settings.json" in failed["Gemini CLI settings"]["fix"]
    assert "another release" in failed["OpenCode hooks"]["detail"]
