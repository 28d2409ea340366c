"""sync, daemon, and the commands that agents and hooks start."""

import os
import sys

import click

from hivemind_helper.agents import AGENTS
from hivemind_helper.briefing.notices import KEPT_HERE
from hivemind_helper.cli.caller import open_hive
from hivemind_helper.cli.terminal import say, warn
from hivemind_helper.clone import files, looks
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.ownership import handing_back
from hivemind_helper.daemon import loop
from hivemind_helper.hive import Hive, current_directory, find_clone
from hivemind_helper.hook import main as answer_hook
from hivemind_helper.store.failures import log_exception


@click.command()
def sync() -> None:
    """Fetch and push now. With no remote, look at this clone's worktrees."""
    with open_hive() as hive:
        hive.sync()
        store = hive.store
        local = as_typed(KEPT_HERE) if store.has_remote else "There is no remote, so the plan stays in this clone."
        say([f"Up to date. {local}" if store.is_local else f"In sync with {store.settings.remote}."])


@click.group()
def daemon() -> None:
    """Stop this clone's background sync."""


@daemon.command()
def stop() -> None:
    """Stop the daemon, and send what waits. The next write or agent step starts it again."""
    clone = find_clone(current_directory())
    say(["Stopped the daemon." if loop.stop(clone) else "No daemon is running."])
    if os.path.isdir(clone.home):
        hive = Hive(clone, unattended=True)
        hive.send_before_leaving()
        for warning in hive.warnings:
            warn(warning)


@click.command()
@click.argument("agent", type=click.Choice(list(AGENTS)))
def hook(agent: str) -> None:
    """Answer one of an agent's hook events, read from standard input."""
    answer_hook()


@click.command()
@click.option("--workspace", metavar="DIR", help="The project, for an agent that starts servers elsewhere.")
def mcp(workspace: str | None) -> None:
    """Serve the MCP tools on standard input and output."""
    from hivemind_helper.tools.server import build

    server = build(workspace)
    try:
        server.run()
    except* ConnectionError:
        pass  # The agent left before a reply.
    finally:
        server.send_before_leaving()


@click.command(hidden=True)
@click.argument("job", type=click.Choice(["look", "fresh-look", "daemon", "curate", "watch"]))
@click.argument("root")
@click.argument("lock", type=int, required=False, default=-1)
def background(job: str, root: str, lock: int) -> None:
    """A job that a hook or a writer has detached. Its arguments stay the same across releases."""
    clone = find_clone(root)
    files.write_only_while(clone.lasting_files())
    try:
        with handing_back(clone):
            _run_job(clone, job, lock)
    except Exception:
        log_exception(clone, {"daemon": "daemon", "curate": "extract"}.get(job, "hivemind"), job)
        sys.exit(1)


def _run_job(clone: Clone, job: str, lock: int) -> None:
    hive = Hive(clone, unattended=True)
    if newer := hive.store.newer_release():
        os.execv(newer[0], [*newer, *sys.argv[1:]])
    if job == "daemon":
        loop.run(clone, lock)
    elif job == "curate":
        from hivemind_helper.curator.extraction import run

        run(clone, sys.stdin.buffer.read())
    elif job == "watch":
        from hivemind_helper.waiting.watcher import Watcher

        asked = files.parse_object(sys.stdin.buffer.read())
        Watcher(Hive(clone, "agent", asked["session"], unattended=True), asked["idle"]).run()
    elif job == "fresh-look":
        with looks.answering(clone) as worktrees:
            hive.connection.round.fresh_look(worktrees, uses_the_remote=False)
    elif job == "look" and (hive.store.has_remote or os.path.isdir(clone.home)):
        hive.store.repair()
        surveyor = hive.connection.round.surveyor
        surveyor.look()  # First, since a session's start waits for it and the remote may be slow.
        hive.connection.catch_up(nobody_waits=True, with_code=True)
        surveyor.look()
