"""A hook's full answer: find the clone, keep its files current, ask `briefing/`, and start what runs behind."""

import json
import os
import time
from contextlib import suppress

from hivemind_helper import agents
from hivemind_helper.agents import event as events
from hivemind_helper.agents.calls import leave_ticket
from hivemind_helper.agents.event import Event, Reply
from hivemind_helper.agents.payloads import Payload
from hivemind_helper.briefing import notices, quiet, upkeep, waking
from hivemind_helper.briefing.binding import Binding
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.briefing.step import may_edit_freely, respond
from hivemind_helper.clone import files, helper, stamps
from hivemind_helper.clone import process as lineage
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.ownership import handing_back
from hivemind_helper.clone.pulse import ACTIVE, SESSION_BEGAN, TAKES_PART, Pulse, read_pulse
from hivemind_helper.clone.session import Session, open_session, reader_name, safe_name
from hivemind_helper.clone.settings import Settings
from hivemind_helper.code.breaks.impact import read_checkout

_LAST_MESSAGE_CHARS = 2000
_STEP_EVENTS = (events.AFTER_TOOL, events.AFTER_STEP)


def answer(payload: Payload, named: str) -> Payload:
    """`named` is the agent on the hook's command line."""
    name, agent = agents.identify(payload, named)
    event = None if os.environ.get(helper.INSIDE_BACKEND) else agent.parse(payload)
    return agent.format_reply(payload, _answer(name, event, payload) if event else Reply())


def _answer(agent: str, event: Event, payload: Payload) -> Reply:
    """Every clone of the session learns of the event. One reply has room for one of them to speak."""
    if not event.cwd or Settings({}).disabled:
        return Reply()
    event.edits = {path: text for path, text in event.edits.items() if "\0" not in path}
    event.may_follow_a_change = stamps.may_follow_a_change(payload)
    clones, holders = _clones(event)
    if event.kind in (events.PROMPT, events.STOP) and clones and (process := lineage.agent_process()):
        event.agent_pid = process.pid
        event.can_be_woken = agent in agents.WAKEABLE and agents.WAKEABLE[agent].can_be_woken(payload, process.argv)
    if event.kind == events.BEFORE_TOOL and event.own_tool and clones:
        leave_ticket(event.call, reader_name(event.session, event.subagent), clones[0].root)
    # The early exit knows one clone only: the one around the shell.
    places = {event.cwd, *(os.path.dirname(os.path.join(event.cwd, path)) for path in event.edits)}
    alone = len(clones) == 1 and {found.root for found in map(locate, places) if found} == {clones[0].root}
    reply = Reply()
    for clone in clones:
        edits = {path: text for path, text in event.edits.items() if holders.get(path) == clone.root}
        share = event.share(edits, is_plan=clone is clones[0], may_speak=reply.is_empty)
        answered = _answer_in(clone, agent, share, payload if alone else None)
        if clone.home != clones[0].home:
            notices.say_whose_plan(answered, clone)
        reply = answered if reply.is_empty else reply
    return reply


def _clones(event: Event) -> tuple[list[Clone], dict[str, str]]:
    """The session's, that of its plan first, and the root of the one that holds each edited file."""
    binding = Binding(event.session)
    opened = [*map(locate, event.workspaces)]
    is_new = not {clone.root for clone in opened if clone} <= {clone.root for clone in binding.clones}
    if is_new or (event.kind == events.START and not (event.compacted and binding.clones)):
        binding.start_in(event.workspaces or [event.cwd])
    if event.kind == events.START:  # Which of them has a plan decides their order.
        for clone in binding.clones:
            with suppress(OSError):  # Before the look, which then asks the host whether the remote is still private.
                files.touch(clone.path(SESSION_BEGAN))
        with suppress(OSError, ValueError, TypeError):  # Each clone meets its own fault again later.
            upkeep.wait_for_looks([clone for clone in binding.clones if _needs_a_look(clone, read_pulse(clone), event)])
    before = binding.clones[:1]
    binding.follow(event.cwd)
    if (
        before
        and binding.clones
        and not event.subagent
        and before[0].home not in (clone.home for clone in binding.clones)
    ):
        waking.carry_over(safe_name(event.session), before[0], binding.clones[0])
    holders = binding.holders(list(event.edits), event.cwd)
    binding.save(only_joined=bool(event.subagent))
    return binding.clones, holders


def _needs_a_look(clone: Clone, pulse: Pulse | None, event: Event) -> bool:
    if pulse is None:
        return upkeep.may_have_remote(clone, Settings({}).remote, event.kind in (events.START, events.PROMPT))
    # The briefing names this line of work's uses, so its files must be known.
    names_uses = event.kind == events.START and pulse.awake and pulse.followed
    if names_uses and read_checkout(clone)["stamp"] != stamps.head_stamp(clone):
        return True
    return upkeep.is_outdated(clone, pulse) or (event.kind == events.START and upkeep.is_stale(clone, pulse))


def _answer_in(clone: Clone, agent: str, event: Event, payload: Payload | None) -> Reply:
    """With the `payload`, a step that turns out to be quiet is noted as such."""
    try:
        with handing_back(clone):
            name = safe_name(event.session)
            step = quiet.Step(clone, name, payload) if payload and event.kind in _STEP_EVENTS else None
            clearance = quiet.Clearance(clone, name) if payload else None
            pulse = read_pulse(clone)
            if event.kind != events.START and _needs_a_look(clone, pulse, event):
                upkeep.ask_for_a_look(clone)
            return _reply(clone, pulse, agent, event, step, clearance) if pulse and upkeep.is_on(pulse) else Reply()
    except PermissionError as error:
        return notices.locked_out(clone, error, event.kind == events.START, agents.AGENTS[agent].SHOWS_MESSAGES)
    except Exception:
        if os.path.isdir(clone.home):
            from hivemind_helper.store.failures import log_exception  # It loads the redaction rules.

            log_exception(clone, "hivemind", f"hook {agent} {event.kind}")
            upkeep.ask_for_a_look(clone)
        return Reply()


def _reply(
    clone: Clone, pulse: Pulse, agent: str, event: Event, step: quiet.Step | None, clearance: quiet.Clearance | None
) -> Reply:
    if event.kind == events.BEFORE_TOOL and event.own_tool:
        return Reply(approve=event.tools_write_here and pulse.settings.preapprove_tools and pulse.automatic)
    if event.kind == events.STOP and event.may_continue and pulse.removed and pulse.settings.turn_end_check:
        upkeep.wait_for_a_survey(clone)
    reply, inbox = Reply(), None
    _note_consent(clone, pulse, event)
    has_found_one = pulse.awake or (pulse.is_a_visitor and pulse.public)
    seeks_a_plan = event.kind == events.PROMPT and not has_found_one and pulse.settings.sync == "auto"
    if pulse.awake or event.kind == events.START or seeks_a_plan:
        with open_session(clone, safe_name(event.session)) as session:
            if not session.agent and event.kind != events.START:  # It began before the plan, or without that hook.
                files.touch(clone.path(SESSION_BEGAN))
            session.agent, session.root, session.worktree = agent, clone.root, clone.worktree
            if event.kind == events.START:
                session.dormant_prompts = 0
            if event.agent_pid:
                session.agent_pid, session.wakeable = event.agent_pid, event.can_be_woken and event.tools_write_here
            if event.kind == events.STOP and not event.tools_write_here:
                session.last_foreign_turn = time.time()
            if seeks_a_plan:
                upkeep.look_for_a_plan(clone, session)
            if pulse.awake:
                inbox = Inbox(clone, pulse, session, event.subagent and safe_name(event.subagent), time.time())
                reply = respond(event, inbox)
                if event.kind == events.STOP and not reply.carry_on and waking.is_watched(session, pulse):
                    session.idle_since = time.time()
            worth_a_word = pulse.awake or (event.kind == events.START and event.tools_write_here)
            if worth_a_word and event.informs and not event.subagent:
                topics = [topic for topic in notices.topics(pulse) if session.once(topic)]
                notices.add_notices(reply, topics, clone, pulse, agents.AGENTS[agent].SHOWS_MESSAGES)
    with suppress(OSError):  # The cursor has moved, so the reply must go out.
        if pulse.awake:
            _start_background_work(clone, pulse, event, session, ending=not reply.carry_on)
            if event.kind == events.END and pulse.settings.sync == "auto" and not upkeep.hurry_last_push(clone, pulse):
                reply.for_user = helper.as_typed(notices.UNSENT)
        if clearance and not upkeep.is_outdated(clone, pulse):
            if inbox is None or may_edit_freely(inbox):
                clearance.give(pulse, inbox.session.encode() if inbox else None, event.subagent)
            if step and reply.is_empty and not (inbox and inbox.may_be_behind):
                step.note_as_quiet(pulse, agents.AGENTS[agent].WATCHED_TOOLS, set(event.edits))
    return reply


def _note_consent(clone: Clone, pulse: Pulse, event: Event) -> None:
    """To edit a stranger's public repository is not to join its plan, so a visitor is not awake for this."""
    has_edited = event.kind == events.AFTER_TOOL and any(clone.relative(path, event.cwd) for path in event.edits)
    if has_edited and pulse.awake and not pulse.takes_part:
        files.touch(clone.path(TAKES_PART))
        pulse.takes_part = True


def _start_background_work(clone: Clone, pulse: Pulse, event: Event, session: Session, ending: bool) -> None:
    files.touch(clone.path(ACTIVE))
    if event.may_follow_a_change:
        files.touch(stamps.maybe_dirty_marker(clone))
    if pulse.settings.sync == "auto":
        helper.start_daemon(clone, by_a_hook=True)
    if event.kind == events.STOP and ending and waking.is_watched(session, pulse):
        helper.spawn(clone, "watch", stdin=json.dumps({"session": session.name, "idle": session.idle_since}).encode())
    extracts = pulse.shares and pulse.settings.extractor_backend != "none" and event.tools_write_here
    if extracts and ending and event.kind in (events.STOP, events.END) and event.transcript:
        turn = {
            "agent": session.agent,
            "session": safe_name(event.session),
            "transcript": event.transcript,
            "began": session.turn_started,
            "last_message": event.last_message[-_LAST_MESSAGE_CHARS:],
        }
        helper.spawn(clone, "curate", stdin=json.dumps(turn, ensure_ascii=False).encode(errors="replace"))
