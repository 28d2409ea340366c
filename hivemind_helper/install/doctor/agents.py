"""The checks that every agent gets: its hooks run, and its server lists the tools."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from hivemind_helper.agents import AGENTS
from hivemind_helper.agents.calls import TOOLS
from hivemind_helper.agents.wiring import Json, Release, Wiring
from hivemind_helper.clone import process
from hivemind_helper.clone.location import Clone
from hivemind_helper.install import entries, launcher
from hivemind_helper.install.config_file import open_file
from hivemind_helper.install.doctor import Check
from hivemind_helper.install.doctor.rehearsal import HookRunner, NoAnswer, Rehearsal, last_line, runners_of
from hivemind_helper.install.entries import Hook
from hivemind_helper.install.installer import how_to_make_portable, safe_events
from hivemind_helper.install.user_files import shown

_LISTING_SECONDS = 120


@dataclass
class Installation:
    """One way in which an agent is connected: by `install`, or by the plugin."""

    agent: str
    title: str
    hooks: list[Hook]
    server: Json | None
    fix: str
    gaps: list[str] = field(default_factory=list)  # what its hooks file lacks
    env: Mapping[str, str] = field(default_factory=dict)
    update: str = ""  # the fix for hooks that fail only in another runner, if that is not `fix`
    cannot_wake: bool = False


def by_install(agent: str, wiring: Wiring, release: Release) -> Installation | None:
    hooks_file, server_file = open_file(wiring.hooks_file), open_file(wiring.server_file)
    ours = entries.our_hooks(hooks_file)
    hooks = [hook for hook in ours if not hook.is_sleeper]
    server = server_file.get(wiring.servers_key, entries.SERVER)
    if not hooks and not entries.is_our_server(server):
        return None
    events = [hook.event for hook in hooks]
    gaps = [f"`{key}` is missing" for key in wiring.required if key not in hooks_file.value]
    if missing := [event for event in safe_events(wiring, release, hooks_file) if event not in events]:
        gaps.append(f"there is no hook for {', '.join(missing)}")
    if len(set(events)) < len(events):
        gaps.append("some hooks are there twice")
    if hooks_file.has_bom and not wiring.hooks_file.allows_bom:
        gaps.append("a byte-order mark keeps the file from loading")
    if wiring.hooks_file.script and hooks_file.rewrite().changes_something:
        gaps.append(f"{shown(hooks_file.path)} is of another release, or has been edited")
    server = server if entries.is_our_server(server) else None
    fix, cannot_wake = f"Run `hivemind install --only={agent}`.", bool(wiring.sleeper) and hooks == ours
    return Installation(agent, AGENTS[agent].TITLE, hooks, server, fix, gaps, cannot_wake=cannot_wake)


def try_out(installation: Installation, trial: Rehearsal) -> Iterator[Check]:
    checks = [_hooks(installation, trial), _tools(installation, trial)]
    yield from checks
    if installation.cannot_wake:
        detail = "the hook that wakes a waiting agent is missing."
        yield Check(f"{installation.title} waking", "warning", detail, installation.fix)
    started = [installation.server, *(hook.handler for hook in installation.hooks)]
    if all(check.status == "ok" for check in checks) and any(map(launcher.names_a_home, started)):
        detail = "the settings hold one home's path, so they would do nothing under another."
        yield Check(f"{installation.title} dotfiles", "warning", detail, how_to_make_portable(installation.agent))


def _hooks(installation: Installation, trial: Rehearsal) -> Check:
    own, *others = runners_of(installation.agent)
    events_by_problem: dict[str, list[str]] = {}
    for hook in installation.hooks:
        if problem := trial.hook_problem(own, hook.event, hook.handler, installation.env):
            events_by_problem.setdefault(problem, []).append(hook.event)
    problems = [f"{', '.join(events)} {problem}" for problem, events in events_by_problem.items()] + installation.gaps
    name = f"{installation.title} hooks"
    if problems:
        return Check(name, "failed", f"{'; '.join(problems)}.", installation.fix)
    for runner in others:
        if problem := _problem_in(runner, installation, trial):
            detail = f"started as {runner.title} starts them, they {problem}."
            return Check(name, "failed", detail, installation.update or installation.fix)
    return Check(name, "ok", f"all {len(installation.hooks)} ran, and a trial plan came through.")


def _problem_in(runner: HookRunner, installation: Installation, trial: Rehearsal) -> str | None:
    """Only the way of starting is new, so each command is tried once, at a session's start."""
    start = next(iter(AGENTS[runner.agent].wiring().hooks))
    commands = dict.fromkeys(str(hook.handler.get("command")) for hook in installation.hooks)
    problems = (trial.hook_problem(runner, start, {"command": command}, installation.env) for command in commands)
    return next(filter(None, problems), None)


def _tools(installation: Installation, trial: Rehearsal) -> Check:
    name, server = f"{installation.title} tools", installation.server
    if server is None:
        return Check(name, "failed", "the MCP server is not configured.", installation.fix)
    if server.get("enabled") is False or server.get("disabled") is True:
        return _switched_off(name)
    try:
        listed = trial.tools(server, installation.env)
    except NoAnswer as error:
        return Check(name, "failed", f"the MCP server did not answer: {error}.", installation.fix)
    if not set(TOOLS) & set(listed):  # Not all of them: the server may be of another release than this command.
        return Check(name, "failed", "the MCP server lists none of hivemind's tools.", installation.fix)
    return Check(name, "ok", f"the MCP server lists {len(listed)} tools.")


def _switched_off(name: str) -> Check:
    return Check(name, "failed", "the MCP server is switched off.", "Switch it on in the agent's MCP settings.")


def switches(agent: str, wiring: Wiring, clone: Clone | None) -> Iterator[Check]:
    """Whether the agent, started in this clone, would use what is installed."""
    title, settings = AGENTS[agent].TITLE, open_file(wiring.hooks_file)
    if setting := wiring.switched_off(settings.value):
        fix = f"Change `{setting}` in {shown(settings.path)}."
        yield Check(f"{title} settings", "failed", "hivemind's hooks are switched off.", fix)
    if wiring.lists_servers and clone:
        yield _listing(f"{title} server", wiring, clone.root)


def _listing(name: str, wiring: Wiring, folder: str) -> Check:
    argv = [wiring.program, *wiring.lists_servers]
    command = f"`{' '.join(argv)}`"
    for pause in (0, 1, 3):  # OpenCode 2 answers before its plugins have loaded.
        time.sleep(pause)
        try:
            result = process.run(argv, cwd=folder, env=os.environ, timeout=_LISTING_SECONDS, may_hang=True)
        except (OSError, subprocess.TimeoutExpired):
            return Check(name, "warning", f"{command} is not on PATH, or gave no answer.", "Look for hivemind in it.")
        output = (result.stdout + result.stderr).decode(errors="replace")
        if line := re.search(r"^[^/\n]*\bhivemind\b.*", output, re.MULTILINE):
            break
    if result.returncode or line is None:
        detail = f"{command} does not show hivemind ({last_line(result.stderr) or 'no message'})."
        return Check(name, "failed", detail, f"See that `{argv[0]}` starts with its plugins and settings.")
    if fault := next((fault for sign, fault in wiring.listing_faults.items() if re.search(sign, output)), None):
        return Check(name, "failed", *fault)
    is_off = re.search("(?i)disabled|blocked", line[0])
    return _switched_off(name) if is_off else Check(name, "ok", f"{command} shows hivemind.")
