"""The plan, opened for whoever runs this command."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from hivemind_helper.agents import AGENTS
from hivemind_helper.briefing.binding import plan_clone
from hivemind_helper.cli import terminal
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.ownership import handing_back
from hivemind_helper.clone.pulse import is_awake
from hivemind_helper.clone.session import LIVE_SECONDS, parent_of, read_session, reader_name, recent_names
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive, current_directory, find_clone


@contextmanager
def open_hive(*, right_here: bool = False) -> Iterator[Hive]:
    """In an agent's shell, writes belong to that agent's session, which then is not told of them."""
    session = next(filter(None, (os.environ.get(agent.SESSION_VARIABLE) for agent in AGENTS.values())), None)
    folder, reader = current_directory(), session and reader_name(session)
    clone = _sessions_clone(session, folder) if session and not right_here else find_clone(folder)
    reader = reader and _in_this_worktree(clone, reader)
    typed_in = folder if clone.relative(folder, folder) else clone.root
    hive = Hive(clone, "agent" if session else "person", reader, terminal.progress, folder=typed_in)
    with handing_back(clone):
        try:
            with hive.explaining_refusals():
                yield hive
        except terminal.CannotPrint as refusal:
            if not hive.connection.has_written:
                raise
            raise Refusal(f"The write is stored, so do not repeat it. {refusal.cause}", refusal.fix) from None
        finally:
            explained = len(hive.warnings)
            _see_to_sending(hive)
            for warning in hive.warnings[explained:]:
                terminal.warn(warning)
    for warning in dict.fromkeys([*hive.warnings[:explained], *hive.store.settings_files.warnings]):
        terminal.warn(warning)


def _in_this_worktree(clone: Clone, session: str) -> str:
    """A subagent's shell has its parent's variables."""
    theirs = (read_session(clone, name) for name in recent_names(clone, LIVE_SECONDS) if parent_of(name) == session)
    return next((e[0].name for e in theirs if e and e[0].worktree == clone.worktree and not e[0].ended), session)


def _sessions_clone(session: str, folder: str) -> Clone:
    """A command does not start a second plan where the agent's shell has wandered. One that is there is meant."""
    here, ours = locate(folder), plan_clone(session, folder)
    if ours is None or (here and (here.root == ours.root or is_awake(here))):
        return find_clone(folder)
    if here and not ours.encloses(here):
        Hive(here).connection.catch_up()  # Another project may have a plan that this clone has not fetched.
        if is_awake(here):
            return here
    if here:
        terminal.warn(f"This folder's repository has no plan, so this is about the session's plan, in {ours.root}.")
    return ours


def _see_to_sending(hive: Hive) -> None:
    """This may be a job's last command. In a live session, the hook at its end sends what waits."""
    found = read_session(hive.clone, hive.session) if hive.connection.has_written and hive.session else None
    if found and not found[0].ended:
        hive.connection.mention_delay()
    elif hive.connection.has_written:
        hive.send_before_leaving()
