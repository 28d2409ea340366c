"""A hook's full answer: find the clone, keep its files current, ask `briefing/`, and start what runs behind."""

import json
import os
import time
from contextlib import suppress

from hivemind_helper import agents
from hivemind_helper.agents.payloads import Payload
from hivemind_helper.briefing import event as events
from hivemind_helper.briefing.event import Event, Reply
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.briefing.notices import add_notices
from hivemind_helper.briefing.step import respond
from hivemind_helper.local import files, helper, quiet
from hivemind_helper.local.calls import leave_ticket
from hivemind_helper.local.clone import Clone, locate
from hivemind_helper.local.pulse import ACTIVE, CONFIG, LOOKED, Pulse, compare_to_ours, read_pulse, stamps
from hivemind_helper.local.session import open_session, reader_name, safe_name
from hivemind_helper.local.settings import Settings, global_file

_FRESH_SECONDS = 10
_WAIT_SECONDS = 2.5
_DORMANT_LOOK_SECONDS = 120
_REPAIR_SECONDS = 3
_LAST_MESSAGE_CHARS = 2000
_TOOL_EVENTS = (events.BEFORE_TOOL, events.AFTER_TOOL, events.AFTER_STEP)


def answer(payload: Payload, named: str) -> Payload:
    """`named` is the agent on the hook's command line."""
    name, agent = agents.identify(payload, named)
    event = None if os.environ.get(helper.INSIDE_BACKEND) else agent.parse(payload)
    return agent.format_reply(payload, _answer(name, event, payload) if event else Reply())


def _answer(agent: str, event: Event, payload: Payload) -> Reply:
    clone, environment = locate(event.cwd) if event.cwd else None, Settings({})
    if clone is None or environment.disabled:
        return Reply()
    try:
        step = quiet.Step(clone, safe_name(event.session), payload)
        pulse = _current_pulse(clone, event, environment.remote)
        return _reply(clone, pulse, agent, event, step) if pulse else Reply()
    except Exception:
        if os.path.isdir(clone.home):
            from hivemind_helper.store.diagnostics import log_exception  # It loads the redaction rules.

            log_exception(clone, "hivemind", f"hook {agent} {event.kind}")
            _repair(clone)
        return Reply()


def _current_pulse(clone: Clone, event: Event, remote: str) -> Pulse | None:
    """None where hivemind is off. Only a session's start waits for the helper, and only when the cache is stale."""
    pulse = read_pulse(clone)
    if pulse is None and not _may_have_remote(clone, event, remote):
        return None
    outdated = pulse is None or _is_outdated(clone, pulse)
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


def _is_outdated(clone: Clone, pulse: Pulse) -> bool:
    return pulse.stamps != stamps(clone) or compare_to_ours(pulse.version) < 0


def _may_have_remote(clone: Clone, event: Event, remote: str) -> bool:
    """The helper reads the settings, asks git, and creates nothing for a no. A mere maybe waits for a prompt."""
    config = files.read_text(f"{clone.common_dir}/config")
    if f'[remote "{remote}"]' in config:
        return True
    has_settings = os.path.exists(clone.path(CONFIG)) or os.path.exists(global_file())
    maybe = "[include" in config or (has_settings and "[remote" in config)
    return maybe and event.kind in (events.START, events.PROMPT)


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


def _reply(clone: Clone, pulse: Pulse, agent: str, event: Event, step: quiet.Step) -> Reply:
    if event.kind == events.BEFORE_TOOL and event.own_tool:
        leave_ticket(event.call, reader_name(event.session, event.subagent), clone.root)
        return Reply(approve=pulse.settings.preapprove_tools and pulse.automatic)
    reply, behind = Reply(), False
    if pulse.awake or event.kind == events.START:
        with open_session(clone, safe_name(event.session)) as session:
            session.agent, session.root, session.worktree = agent, clone.root, clone.worktree
            if pulse.awake:
                inbox = Inbox(clone, pulse, session, event.subagent and safe_name(event.subagent), time.time())
                reply, behind = respond(event, inbox), inbox.may_be_behind
            if event.informs and not event.subagent and (new := [t for t in _topics(pulse) if session.once(t)]):
                add_notices(reply, new, clone, pulse, agents.AGENTS[agent].SHOWS_MESSAGES)
    with suppress(OSError):  # The cursor has moved, so the reply must go out.
        if pulse.awake:
            _start_background_work(clone, pulse, agent, event, session.turn_started, ending=not reply.carry_on)
        # For a reader that is behind, the text of an edit matters too, and a step does not include it.
        silent = event.kind in _TOOL_EVENTS and not (behind or any(vars(reply).values()))
        if silent and not _is_outdated(clone, pulse):
            step.note_as_quiet(pulse, agents.AGENTS[agent].WATCHED_TOOLS, set(event.edits))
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
