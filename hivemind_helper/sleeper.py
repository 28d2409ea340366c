"""`hivemind sleep`: a hook that Claude Code leaves running after a turn, and whose end can start the next one.

It decides nothing. The watcher says when, and the prompt's hook says what.
"""

import os
import sys
import time
from contextlib import suppress

from hivemind_helper import agents
from hivemind_helper.agents import claude
from hivemind_helper.agents.event import WAKE
from hivemind_helper.briefing.binding import Binding
from hivemind_helper.briefing.waking import is_watched
from hivemind_helper.clone import files
from hivemind_helper.clone.lineage import agent_process, running
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.ownership import handing_back
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.clone.session import open_session, read_session, safe_name, session_file

_TICK_SECONDS = 0.1
_LOOK_SECONDS = 1
_TURN_END_SECONDS = 5  # which an agent allows that hook


def main() -> None:
    payload = files.parse_object(sys.stdin.buffer.read().decode("utf-8", "replace").encode())
    name, agent = agents.identify(payload, "claude")
    event, process = agent.parse(payload, os.environ), agent_process(os.getppid())
    if name == "claude" and event and process and claude.can_be_woken(payload, process.argv, os.environ):
        with suppress(OSError):
            for clone in Binding(event.session).clones[:1]:
                if _sleep(clone, safe_name(event.session), process.pid):
                    print(WAKE)


def _is_wanted(clone: Clone, name: str) -> bool:
    """The hook that ends the turn runs beside this one, and may find that its look takes too long."""
    deadline = time.monotonic() + _TURN_END_SECONDS
    while (pulse := read_pulse(clone)) and pulse.awake and (found := read_session(clone, name)):
        session = found[0]
        if is_watched(session, pulse) or session.wait_outcome:
            return True
        if session.ended or not session.turn_has_acted or time.monotonic() > deadline:
            break
        time.sleep(_LOOK_SECONDS)
    return False


def _sleep(clone: Clone, name: str, agent_pid: int) -> bool:
    """Whether to wake. Each turn's end starts one, and the latest stays."""
    if not _is_wanted(clone, name):
        return False
    with handing_back(clone), open_session(clone, name) as session:
        session.sleeper = os.getpid()
    while running(agent_pid) and (found := read_session(clone, name)):
        session, written = found
        if session.sleeper != os.getpid() or session.ended:
            return False
        if session.wake_due:
            return True
        until = time.monotonic() + _LOOK_SECONDS
        while files.modified(session_file(clone, name)) == written and time.monotonic() < until:
            time.sleep(_TICK_SECONDS)
    return False
