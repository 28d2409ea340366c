"""`hivemind hook AGENT`. Whatever happens, it prints one JSON object and exits 0."""

import json
import os
import sys
import time

from hivemind_helper import agents
from hivemind_helper.briefing import event as events
from hivemind_helper.briefing.event import Event, Reply
from hivemind_helper.local import files, helper
from hivemind_helper.local.clone import Clone, locate
from hivemind_helper.local.pulse import ACTIVE, CONFIG, LOOKED, Pulse, compare_to_ours, read_pulse, stamps
from hivemind_helper.local.session import OpenSession, reader_name, safe_name
from hivemind_helper.local.settings import Settings, global_file

_FRESH_SECONDS = 10
_WAIT_SECONDS = 2.5
_DORMANT_LOOK_SECONDS = 120
_REPAIR_SECONDS = 3
_LAST_MESSAGE_CHARS = 2000


def main() -> None:
    output = b"{}"
    try:
        payload = files.parse_object(sys.stdin.buffer.read().decode("utf-8", "replace").encode())
        name, agent = agents.identify(payload, sys.argv[2] if len(sys.argv) > 2 else "")
        event = None if os.environ.get(helper.INSIDE_BACKEND) else agent.parse(payload)
        reply = _answer(name, event) if event else Reply()
        output = json.dumps(agent.format_reply(payload, reply), ensure_ascii=False).encode(errors="replace")
    finally:
        try:
            sys.stdout.buffer.write(output + b"\n")
            sys.stdout.buffer.flush()
        finally:
            os._exit(0)  # Also spares the agent the interpreter's shutdown.


def _answer(agent: str, event: Event) -> Reply:
    clone = locate(event.cwd) if event.cwd else None
    if clone is None or Settings({}).disabled:
        return Reply()
    try:
        pulse = _current_pulse(clone, event)
        return _reply(clone, pulse, agent, event) if pulse else Reply()
    except Exception:
        if os.path.isdir(clone.home):
            from hivemind_helper.store.diagnostics import log_exception

            log_exception(clone, "hivemind", f"hook {agent} {event.kind}")
            _repair(clone)
        return Reply()


def _current_pulse(clone: Clone, event: Event) -> Pulse | None:
    """None where hivemind is off. Only a session's start waits for the helper, and only when the cache is stale."""
    pulse = read_pulse(clone)
    if pulse is None and not _may_have_remote(clone, event):
        return None
    outdated = pulse is None or pulse.stamps != stamps(clone) or compare_to_ours(pulse.version) < 0
    if pulse and not outdated and (pulse.settings.disabled or not pulse.has_remote):
        return None
    fetches = pulse is None or pulse.settings.sync == "auto"
    if event.kind == events.START:
        if outdated or (fetches and files.age(clone.path(LOOKED)) > _FRESH_SECONDS):
            _wait_for_look(clone)
            pulse = read_pulse(clone)
    elif outdated:
        _repair(clone)
    elif event.kind == events.PROMPT and pulse and not pulse.awake and fetches:
        _look_if_due(clone)
    return pulse if pulse and pulse.has_remote and not pulse.settings.disabled else None


def _may_have_remote(clone: Clone, event: Event) -> bool:
    """The helper asks git, and creates nothing if the answer is no. So a mere maybe is not followed at every step."""
    config = files.read_text(f"{clone.common_dir}/config")
    if f'[remote "{Settings({}).remote}"]' in config:
        return True
    if event.kind not in (events.START, events.PROMPT):
        return False
    renamed = any("remote" in files.read_text(path) for path in (clone.path(CONFIG), global_file()))
    return "[include" in config or (renamed and "[remote" in config)


def _wait_for_look(clone: Clone) -> None:
    child, deadline = helper.spawn(clone, "look"), time.monotonic() + _WAIT_SECONDS
    while child.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)


def _look_if_due(clone: Clone) -> None:
    if files.age(clone.path(LOOKED)) > _DORMANT_LOOK_SECONDS:
        files.touch(clone.path(LOOKED))
        helper.spawn(clone, "look")


def _repair(clone: Clone) -> None:
    marker = clone.path("repairing")
    if files.age(marker) > _REPAIR_SECONDS:
        if os.path.isdir(clone.home):
            files.touch(marker)
        helper.spawn(clone, "look")


def _reply(clone: Clone, pulse: Pulse, agent: str, event: Event) -> Reply:
    if event.kind == events.BEFORE_TOOL and event.own_tool:
        from hivemind_helper.local.calls import leave_ticket

        leave_ticket(event.call, reader_name(event.session, event.subagent), clone.root)
        return Reply(approve=pulse.settings.preapprove_tools and pulse.automatic)
    if not pulse.awake and event.kind != events.START:
        return Reply()
    with OpenSession(clone, safe_name(event.session)) as session:
        session.agent, session.root, session.worktree = agent, clone.root, clone.worktree
        reply = Reply()
        if pulse.awake:
            from hivemind_helper.briefing.inbox import Inbox
            from hivemind_helper.briefing.step import respond

            subagent = event.subagent and safe_name(event.subagent)
            reply = respond(event, Inbox(clone, pulse, session, subagent, time.time()))
        if event.informs and not event.subagent:
            new = [name for name in _topics(pulse) if session.once(name)]
            if new:
                from hivemind_helper.briefing.notices import add_notices

                add_notices(reply, new, clone, pulse, agents.AGENTS[agent].SHOWS_MESSAGES)
    if pulse.awake:
        try:
            _start_background_work(clone, pulse, agent, event, session.turn_started, ending=not reply.carry_on)
        except OSError:
            pass  # The cursor has moved, so the reply must go out.
    return reply


def _topics(pulse: Pulse) -> list[str]:
    return ["awake" if pulse.awake else "dormant", *(["public"] if pulse.public else [])]


def _start_background_work(clone: Clone, pulse: Pulse, agent: str, event: Event, began: float, ending: bool) -> None:
    files.touch(clone.path(ACTIVE))
    if pulse.settings.sync == "auto":
        helper.start_daemon(clone)
    extracts = pulse.automatic and pulse.settings.extractor_backend != "none"
    if extracts and ending and event.kind in (events.STOP, events.END) and event.transcript:
        turn = {
            "agent": agent,
            "session": safe_name(event.session),
            "transcript": event.transcript,
            "began": began,
            "last_message": event.last_message[-_LAST_MESSAGE_CHARS:],
        }
        helper.spawn(clone, "curate", stdin=json.dumps(turn, ensure_ascii=False).encode(errors="replace"))
