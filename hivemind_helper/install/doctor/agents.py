"""The checks that every agent gets: its hooks run, and its server lists the tools."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from hivemind_helper.agents import AGENTS
from hivemind_helper.agents.calls import TOOLS
from hivemind_helper.agents.wiring import Json, Wiring
from hivemind_helper.clone import process
from hivemind_helper.clone.location import Clone
from hivemind_helper.install import entries, launcher
from hivemind_helper.install.config_file import open_file
from hivemind_helper.install.doctor import Check, rehearsal
from hivemind_helper.install.doctor.rehearsal import HookRunner, Rehearsal, hosts_of
from hivemind_helper.install.installer import how_to_make_portable, safe_events
from hivemind_helper.install.user_files import shown

_LISTING_SECONDS = 120


@dataclass
class Installation:
    """One way in which an agent is connected: by `install`, or by the plugin."""

    agent: str
    title: str
    hooks: list[tuple[str, Json]]  # each event and its handler
    server: Json | None
    fix: str
    gaps: list[str] = field(default_factory=list)  # what its hooks file lacks
    env: Mapping[str, str] = field(default_factory=dict)
    update: str = ""  # the fix for hooks that fail only in another host, if that is not `fix`
    cannot_wake: bool = False


def by_install(agent: str, wiring: Wiring) -> Installation | None:
    hooks_file, server_file = open_file(wiring.hooks_file), open_file(wiring.server_file)
    sleepers = entries.sleepers(hooks_file)
    hooks = [(str(keys[1]), hooks_file.get(*keys)) for keys in entries.our_hooks(hooks_file) if keys not in sleepers]
    server = server_file.get(wiring.servers_key, entries.SERVER)
    if not hooks and not entries.is_our_server(server):
        return None
    events = [event for event, _ in hooks]
    gaps = [f"`{key}` is missing" for key in wiring.required if key not in hooks_file.value]
    if missing := [event for event in safe_events(wiring, hooks_file) if event not in events]:
        gaps.append(f"there is no hook for {', '.join(missing)}")
    if len(set(events)) < len(events):
        gaps.append("some hooks are there twice")
    if hooks_file.has_bom and not wiring.hooks_file.allows_bom:
        gaps.append("a byte-order mark keeps the file from loading")
    if wiring.hooks_file.script and (change := hooks_file.change()).before != change.after:
        gaps.append(f"{shown(hooks_file.path)} is of another release, or has been edited")
    server = server if entries.is_our_server(server) else None
    fix, cannot_wake = f"Run `hivemind install --only={agent}`.", bool(wiring.sleeper and not sleepers)
    return Installation(agent, AGENTS[agent].TITLE, hooks, server, fix, gaps, cannot_wake=cannot_wake)


def try_out(installation: Installation, wiring: Wiring, stage: Rehearsal) -> Iterator[Check]:
    checks = [_hooks(installation, wiring, stage), _tools(installation, stage)]
    yield from checks
    if installation.cannot_wake:
        detail = "the hook that wakes a waiting agent is missing."
        yield Check(f"{installation.title} waking", "warning", detail, installation.fix)
    started = [installation.server, *(handler for _, handler in installation.hooks)]
    if all(check.status == "ok" for check in checks) and any(map(launcher.names_a_home, started)):
        detail = "the settings hold one home's path, so they would do nothing under another."
        yield Check(f"{installation.title} dotfiles", "warning", detail, how_to_make_portable(installation.agent))


def _hooks(installation: Installation, wiring: Wiring, stage: Rehearsal) -> Check:
    own, *others = hosts_of(installation.agent)
    events_by_problem: dict[str, list[str]] = {}
    for event, handler in installation.hooks:
        payload = {**wiring.payload, "hook_event_name": event}
        if AGENTS[installation.agent].parse(payload) is None:
            continue
        if problem := stage.hook_problem(installation.agent, payload, handler, installation.env, own):
            events_by_problem.setdefault(problem, []).append(event)
    problems = [f"{', '.join(events)} {problem}" for problem, events in events_by_problem.items()] + installation.gaps
    name = f"{installation.title} hooks"
    if problems:
        return Check(name, "failed", f"{'; '.join(problems)}.", installation.fix)
    for host in others:
        if problem := _problem_in(host, installation, stage):
            detail = f"started as {host.title} starts them, they {problem}."
            return Check(name, "failed", detail, installation.update or installation.fix)
    return Check(name, "ok", f"all {len(installation.hooks)} ran, and a trial plan came through.")


def _problem_in(host: HookRunner, installation: Installation, stage: Rehearsal) -> str | None:
    """Only the way of starting is new, so each command is tried once, at a session's start."""
    wiring = AGENTS[host.agent].wiring()
    payload = {**wiring.payload, "hook_event_name": next(iter(wiring.hooks))}
    commands = dict.fromkeys(str(handler.get("command")) for _, handler in installation.hooks)
    problems = (stage.hook_problem(host.agent, payload, {"command": c}, installation.env, host) for c in commands)
    return next(filter(None, problems), None)


def _tools(installation: Installation, stage: Rehearsal) -> Check:
    name, server = f"{installation.title} tools", installation.server
    if server is None:
        return Check(name, "failed", "the MCP server is not configured.", installation.fix)
    if server.get("enabled") is False or server.get("disabled") is True:
        return Check(name, "failed", "the MCP server is switched off.", "Switch it on in the agent's MCP settings.")
    try:
        listed = stage.tools(server, installation.env)
    except rehearsal.NoAnswer as error:
        return Check(name, "failed", f"the MCP server did not answer: {error}.", installation.fix)
    if not set(TOOLS) & set(listed):  # Not all of them: the server may be of another release than this command.
        return Check(name, "failed", "the MCP server lists none of hivemind's tools.", installation.fix)
    return Check(name, "ok", f"the MCP server lists {len(listed)} tools.")


def switches(agent: str, wiring: Wiring, clone: Clone | None) -> Iterator[Check]:
    """Whether the agent, started in this clone, would use what is installed."""
    title, settings = AGENTS[agent].TITLE, open_file(wiring.hooks_file)
    if setting := wiring.switched_off(settings.value):
        fix = f"Change `{setting}` in {shown(settings.path)}."
        yield Check(f"{title} settings", "failed", "hivemind's hooks are switched off.", fix)
    if wiring.lists_servers and clone:
        yield _listing(f"{title} server", [wiring.program, *wiring.lists_servers], clone.root)


def _listing(name: str, argv: list[str], folder: str) -> Check:
    command = f"`{' '.join(argv)}`"
    if shutil.which(argv[0]) is None:
        return Check(name, "warning", f"`{argv[0]}` is not on PATH, so it was not asked.", f"Look at {command}.")
    try:
        result = process.run(argv, cwd=folder, env=os.environ, timeout=_LISTING_SECONDS, may_hang=True)
    except (OSError, subprocess.TimeoutExpired):
        return Check(name, "warning", f"{command} gave no answer.", "Run it yourself, and look for hivemind.")
    output = (result.stdout + result.stderr).decode(errors="replace")
    line = re.search(r"^[^/\n]*\bhivemind\b.*", output, re.MULTILINE)
    if result.returncode or line is None:
        detail = f"{command} does not show hivemind ({rehearsal.last_line(result.stderr) or 'no message'})."
        return Check(
            name, "failed", detail, f"See that `{argv[0]}` starts with its plugins and settings, or update it."
        )
    if "untrusted" in output:
        detail = "it runs no hook and no server in this folder, which it does not trust."
        return Check(name, "failed", detail, f"Start `{argv[0]}` in your repository, and trust the folder.")
    if re.search("(?i)disabled|blocked", line[0]):
        return Check(name, "failed", "the MCP server is switched off.", "Switch it on in the agent's MCP settings.")
    return Check(name, "ok", f"{command} shows hivemind.")
