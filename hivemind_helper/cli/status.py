"""status."""

import os
import time
from collections import Counter
from dataclasses import asdict

import click

from hivemind_helper.briefing.notices import KEPT_HERE
from hivemind_helper.cli.caller import open_hive
from hivemind_helper.cli.terminal import json_option, print_json, say, style
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.clone.location import Clone, worktrees
from hivemind_helper.clone.pulse import is_in_the_cloud
from hivemind_helper.plan.operation import MAIN_WORKTREE
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import age, clean, clean_key, listed
from hivemind_helper.plan.wording import worded
from hivemind_helper.views import status as view

_STATES = {
    "dormant": "dormant until someone adds an entry, or you run `hivemind enable`",
    "disabled": "disabled; `hivemind enable` turns it on",
}


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show sync health, the team, who is working on what, and whose work will conflict."""
    with open_hive() as hive:
        hive.connection.require_a_place()
        hive.connection.catch_up()
        state = view.status(hive)
        if state.state == "active":
            view.add_what_git_says(hive, state)
        if as_json:
            print_json(asdict(state))
            return
        rows = {
            "Member": [hive.seat.introduced if state.member else "none yet"],
            "Plan": [as_typed(_plan(state))],
            "Remote": [_remote(state)],
            "Sync": _sync(state),
            "Model": _model(state.extraction),
            "Team": [", ".join(state.members)],
            "Working": _work(state, hive.seat, _unclear_folders(hive.clone)),
            "Unmerged": [_unmerged(line, hive.seat, state.has_remote) for line in state.unmerged],
            "Conflicts": [_conflict(pair, hive.seat) for pair in state.conflicts],
        }
        say(
            f"{style(('' if number else title).ljust(10), bold=True)} {line}"
            for title, lines in rows.items()
            for number, line in enumerate(lines)
        )


def _plan(state: view.Status) -> str:
    entries = f"{state.open_entries} open entries"
    if state.state == "dormant" and state.open_entries:
        return f"{entries}; this clone has not joined, which a write to the plan or `hivemind enable` does"
    if state.state == "active" and not (state.takes_part or state.local):
        until = (
            "unasked in a cloud session"
            if is_in_the_cloud()
            else "until you write to the plan or an agent edits a file"
        )
        return f"{entries}; this clone sends nothing {until}"
    return _STATES.get(state.state, entries)


def _remote(state: view.Status) -> str:
    if not state.local:
        return f"{state.remote}{_visibility(state)}"
    return (
        as_typed(f"{state.remote}, not used. {KEPT_HERE}") if state.has_remote else "none; the plan stays in this clone"
    )


def _visibility(state: view.Status) -> str:
    if not (state.public or state.host_silent):
        return " (private)" if state.public is False else ""
    waiting = "" if state.automatic else as_typed("; automatic features wait for `hivemind enable`")
    exposure = "public: anyone can read the plan" if state.public else "its host could not be asked if it is public"
    return style(f" ({exposure}{waiting})", fg="yellow")


def _sync(state: view.Status) -> list[str]:
    last = f"last fetch {age(time.time() - state.last_sync)} ago" if state.last_sync else "never fetched"
    daemon = f"daemon {state.daemon_pid}" if state.daemon_pid else "manual" if state.sync == "manual" else "no daemon"
    lines = [daemon if state.local else f"{last}, {state.unsent} unsent, {daemon}"]
    if state.trouble:
        lines.append(style(f"{state.trouble}: {state.trouble_detail}", fg="red"))
    if state.skipped:
        lines.append(style(as_typed(f"{state.skipped} operations skipped; `hivemind doctor` says why"), fg="yellow"))
    return lines


def _model(use: view.ModelUse) -> list[str]:
    if use.backend == "none" and not use.runs:
        return ["none; agents publish with the MCP tools"]
    tokens = f", {use.input_tokens:,} tokens in and {use.output_tokens:,} out" if use.input_tokens else ""
    cost = "" if use.cost is None else f", ${use.cost:.4f}"
    problems = [style(as_typed(use.problem), fg="red")] if use.problem else []
    return [f"{use.runs} of {use.daily_cap} runs today{tokens}{cost}", *problems]


def _unclear_folders(clone: Clone) -> dict[str, str]:
    """By name, for the linked worktrees that it does not tell apart: Codex names each folder after the repository."""
    every = worktrees(clone)
    folders = Counter(os.path.basename(each.root) for each in every)
    linked = ((each, os.path.basename(each.root)) for each in every if each.worktree != MAIN_WORKTREE)
    return {
        each.worktree: clean(each.root) for each, folder in linked if folder != each.worktree or folders[folder] > 1
    }


def _work(state: view.Status, reader: Seat, folders: dict[str, str]) -> list[str]:
    lines = []
    for place in dict.fromkeys((live["member"], live["worktree"]) for live in state.live):
        here = [live for live in state.live if (live["member"], live["worktree"]) == place]
        agents = sorted({live["agent"] for live in here})
        paths = sorted({path for live in here for path in live["paths"]})
        task = f"task {listed(here[0]['tasks'])}" if here[0]["tasks"] else "no task"
        changing = f", changing {listed(paths, 4, quote='')}" if paths else ""
        branch = (here[0]["branch"] or "no branch") + (f" of {here[0]['elsewhere']}" if "elsewhere" in here[0] else "")
        folder = f", in {folders[place[1]]}" if place[0] == reader.member and place[1] in folders else ""
        lines.append(f"{reader.calls(place)} ({', '.join(agents)}, on {branch}{folder}): {task}{changing}")
    shown = {key for live in state.live for key in live["tasks"]}
    held = [(reader.calls((task["owner"], task["worktree"])), clean_key(task["key"])) for task in state.in_progress]
    return [*lines, *(f"{owner} (no live agent): task `{key}`" for owner, key in held if key not in shown)]


def _unmerged(line: view.UnmergedLine, reader: Seat, has_remote: bool) -> str:
    facts = ["pushed" if line.pushed else "not pushed"] if has_remote else []
    facts += [f"changed {age(time.time() - line.changed)} ago", f"task {listed(line.tasks, 2)}" if line.tasks else ""]
    paths = listed(line.paths, 4, quote="") + (", cut short" if line.cut else "")
    return worded(_line_of_work(reader, line.member, line.worktree, line.branch), paths, facts)


def _conflict(pair: view.ConflictingPair, reader: Seat) -> str:
    one = _line_of_work(reader, pair.member, pair.worktree, pair.branch)
    other = _line_of_work(reader, pair.other_member, pair.other_worktree, pair.other_branch)
    return f"{one} with {pair.other_branch if pair.merged else other}: {listed(pair.paths, 4, quote='')}"


def _line_of_work(reader: Seat, member: str, worktree: str, branch: str) -> str:
    is_unclear = not branch and member != reader.member and worktree
    name = Seat(member, worktree).introduced if is_unclear else reader.calls((member, worktree))
    return f"{name} on {branch or 'no branch'}"
