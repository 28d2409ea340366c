"""The one function that answers a hook: find the session's clones, say what is due, and start what runs behind."""

import json
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress

from hivemind_helper import agents
from hivemind_helper.agents import event as events
from hivemind_helper.agents.calls import leave_ticket
from hivemind_helper.agents.event import Event, Reply
from hivemind_helper.agents.payloads import Payload
from hivemind_helper.briefing import conflicts, notices, upkeep, waking
from hivemind_helper.briefing.binding import Binding
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.briefing.step import note, respond
from hivemind_helper.briefing.upkeep import HookCall
from hivemind_helper.clone import files, helper, orders, stamps
from hivemind_helper.clone.lineage import agent_process
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.ownership import handing_back
from hivemind_helper.clone.pulse import ACTIVE, SESSION_BEGAN, TAKES_PART, Pulse, is_in_the_cloud, read_pulse
from hivemind_helper.clone.session import Session, parent_of, reader_name, safe_name, session_apart
from hivemind_helper.clone.settings import Settings
from hivemind_helper.code.checkouts import read_checkout

Speaker = Callable[[Event, Inbox], Reply | None]
_LAST_MESSAGE_CHARS = 2000
_HARMLESS_TOOLS = (
    *("read", "read_file", "grep", "grep_search", "glob", "ls", "list_directory"),
    *("webfetch", "web_fetch", "websearch", "todowrite"),
)


def answer(call: HookCall) -> bytes:
    payload = files.parse_object(call.payload.decode(errors="replace").encode())
    call.agent, agent = agents.identify(payload, call.agent)
    event = None if call.environment.get(helper.INSIDE_BACKEND) else agent.parse(payload, call.environment)
    reply = _answer(call, event, payload) if event and event.cwd and not Settings({}).disabled else Reply()
    return json.dumps(agent.format_reply(payload, reply), ensure_ascii=False).encode(errors="replace")


def _answer(call: HookCall, event: Event, payload: Payload) -> Reply:
    """Every clone of the session learns of the event. One reply has room for one of them to speak."""
    event.edits = {path: text for path, text in event.edits.items() if "\0" not in path}
    is_harmless = event.own_tool or str(payload.get("tool_name")).lower() in _HARMLESS_TOOLS
    # A person may have edited files between two turns.
    event.may_follow_a_change = event.kind in (events.START, events.PROMPT, events.AFTER_TOOL) and not is_harmless
    clones, holders = _clones(call, event)
    if event.kind == events.STOP and event.subagent:
        return Reply()  # Its parent answers for the work.
    has_turns = event.kind in (events.PROMPT, events.STOP) and not parent_of(event.session)
    if has_turns and clones and (process := agent_process(call.parent)):
        wakeable, event.agent_pid = agents.WAKEABLE.get(call.agent), process.pid
        event.can_be_woken = wakeable is not None and wakeable.can_be_woken(payload, process.argv, call.environment)
    if event.kind == events.BEFORE_TOOL and event.own_tool and clones:
        leave_ticket(event.call, reader_name(event.session, event.subagent), clones[0].root, call.environment)
    reply = Reply()
    for clone in clones:
        edits = {path: text for path, text in event.edits.items() if holders.get(path) == clone.root}
        answered = _answer_in(call, clone, event.share(edits, is_plan=clone is clones[0], may_speak=reply.is_empty))
        if clone.home != clones[0].home:
            notices.say_whose_plan(answered, clone)
        reply = answered if reply.is_empty else reply
    return reply


def _clones(call: HookCall, event: Event) -> tuple[list[Clone], dict[str, str]]:
    """The session's, that of its plan first, and the root of the one that holds each edited file."""
    binding = Binding(event.session)
    opened = [*map(locate, event.workspaces)]
    is_new = not {clone.root for clone in opened if clone} <= {clone.root for clone in binding.clones}
    if is_new or (event.kind == events.START and not (event.compacted and binding.clones)):
        binding.start_in(event.workspaces or [event.cwd])
    call.is_about(binding.clones)
    if event.kind == events.START:  # Which of them has a plan decides their order.
        for clone in binding.clones:
            with suppress(OSError):  # Before the look, which then asks the host whether the remote is still private.
                files.touch(clone.path(SESSION_BEGAN))
        with suppress(OSError, ValueError, TypeError):  # Each clone meets its own fault again later.
            stale = [clone for clone in binding.clones if _needs_a_look(clone, read_pulse(clone), event)]
            upkeep.wait_for_looks(call, stale)
    before = binding.clones[:1]
    binding.follow(event.cwd)
    has_left = before and binding.clones and all(clone.home != before[0].home for clone in binding.clones)
    if has_left and not event.subagent:
        call.needs_its_own_process()
        waking.carry_over(safe_name(event.session), before[0], binding.clones[0])
    holders = binding.holders(list(event.edits), event.cwd)
    call.is_about(binding.clones)
    binding.save(only_joined=bool(event.subagent))
    if event.subagent and binding.is_in_another_worktree:
        # The transcript is its parent's, whose own turn has that read.
        event.session, event.subagent, event.transcript = session_apart(event.session, event.subagent), "", ""
    return binding.clones, holders


def _needs_a_look(clone: Clone, pulse: Pulse | None, event: Event) -> bool:
    if pulse is None:
        return upkeep.may_have_a_plan(clone, Settings({}).remote, event.kind in (events.START, events.PROMPT))
    # The briefing names this line of work's uses, so its files must be known.
    names_uses = event.kind == events.START and pulse.awake and pulse.changes_checksum
    if names_uses and read_checkout(clone)["stamp"] != stamps.head_stamp(clone):
        return True
    return upkeep.is_outdated(clone, pulse) or (event.kind == events.START and upkeep.is_stale(clone, pulse))


def _answer_in(call: HookCall, clone: Clone, event: Event) -> Reply:
    try:
        with handing_back(clone):
            pulse = read_pulse(clone)
            if event.kind != events.START and _needs_a_look(clone, pulse, event):
                upkeep.ask_for_a_look(call, clone)
                pulse = read_pulse(clone)
            elif pulse is None and event.kind == events.BEFORE_TOOL and event.own_tool and event.tools_write_here:
                upkeep.set_up(call, clone)
                pulse = read_pulse(clone)
            return _reply(call, clone, pulse, event, respond) if pulse and upkeep.is_on(pulse) else Reply()
    except PermissionError as error:
        return notices.locked_out(clone, error, event.kind == events.START, agents.AGENTS[call.agent].SHOWS_MESSAGES)
    except Exception as error:
        call.needs_its_own_process()
        return _recover(call, clone, event, error) if os.path.isdir(clone.home) else Reply()


def _recover(call: HookCall, clone: Clone, event: Event, error: Exception) -> Reply:
    """Nothing has been recorded as told, so a later step tells it. The event itself must still count."""
    if not isinstance(error, sqlite3.OperationalError):  # The index is only busy, or being built again.
        from hivemind_helper.store.failures import log_exception  # It loads the redaction rules.

        log_exception(clone, "hivemind", f"hook {call.agent} {event.kind}")
    upkeep.ask_for_a_look(call, clone)
    with suppress(Exception), handing_back(clone):  # The same fault again, which is logged already.
        pulse = read_pulse(clone)
        if pulse and upkeep.is_on(pulse) and not isinstance(error, files.Taken):
            event.may_continue = event.may_continue_again = False
            return _reply(call, clone, pulse, event, note)
    return Reply()


def _reply(call: HookCall, clone: Clone, pulse: Pulse, event: Event, speak: Speaker) -> Reply:
    event.tools_write_here &= not is_in_the_cloud(call.environment)
    if event.kind == events.BEFORE_TOOL and event.own_tool:
        return Reply(approve=event.tools_write_here and pulse.settings.preapprove_tools and pulse.automatic)
    may_be_held = event.kind == events.STOP and (event.may_continue or event.may_continue_again)
    if may_be_held and pulse.awake and (pulse.automatic or pulse.removed) and pulse.settings.turn_end_check:
        upkeep.look_before_the_end(call, clone, pulse, safe_name(event.session))
    _note_consent(clone, pulse, event)
    if pulse.is_local and not pulse.awake:  # Nobody else can make a plan here, so there is none to look for or offer.
        return Reply()
    has_found_one = pulse.awake or (pulse.is_a_visitor and pulse.public)
    seeks_a_plan = event.kind == events.PROMPT and not has_found_one and pulse.settings.sync == "auto"
    if not (pulse.awake or event.kind == events.START or seeks_a_plan):
        return Reply()
    with call.open_session(clone, safe_name(event.session)) as session:
        _note_agent(call, clone, session, event)
        if seeks_a_plan:
            upkeep.look_for_a_plan(call, clone, session)
        subagent = event.subagent and safe_name(event.subagent)
        spoken = speak(event, Inbox(clone, pulse, session, subagent, time.time())) if pulse.awake else None
        reply = spoken or Reply()
        session.turn_is_over = event.kind == events.STOP and not reply.carry_on
        if not reply.is_empty and (told := conflicts.orders_told(clone, session.reader(subagent))):
            call.needs_its_own_process()
            orders.note(clone, told)
        if event.kind == events.STOP and not reply.carry_on and parent_of(session.name):
            session.ended = True
        elif event.kind == events.STOP and not reply.carry_on and waking.is_watched(session, pulse):
            session.idle_since = time.time()
        worth_a_word = pulse.awake or (event.kind == events.START and event.tools_write_here)
        topics = notices.topics(clone, pulse) if worth_a_word and event.informs and not _is_delegated(event) else []
        if topics := [topic for topic in topics if session.once(topic)]:
            call.needs_its_own_process()  # They name commands as this user types them, and some mark the clone.
            notices.add_notices(reply, topics, clone, pulse, agents.AGENTS[call.agent].SHOWS_MESSAGES)
    with suppress(OSError):  # The reply is recorded as told, so it must go out.
        if pulse.awake:
            _start_background_work(call, clone, pulse, event, session, reply)
    return reply


def _is_delegated(event: Event) -> bool:
    return bool(event.subagent or parent_of(event.session))


def _note_agent(call: HookCall, clone: Clone, session: Session, event: Event) -> None:
    if not session.agent and event.kind != events.START:  # It began before the plan, or without that hook.
        files.touch(clone.path(SESSION_BEGAN))
    session.agent, session.root, session.worktree = call.agent, clone.root, clone.worktree
    if event.kind == events.START:
        session.dormant_prompts = 0
    if event.agent_pid:
        session.agent_pid, session.wakeable = event.agent_pid, event.can_be_woken and event.tools_write_here
    if event.kind == events.STOP and not event.tools_write_here:
        session.last_foreign_turn = time.time()


def _note_consent(clone: Clone, pulse: Pulse, event: Event) -> None:
    """To edit a stranger's public repository is not to join its plan, so a visitor is not awake for this."""
    has_edited = event.kind == events.AFTER_TOOL and any(clone.relative(path, event.cwd) for path in event.edits)
    if has_edited and pulse.awake and not (pulse.takes_part or pulse.only_reads):
        files.touch(clone.path(TAKES_PART))
        pulse.takes_part = True


def _start_background_work(
    call: HookCall, clone: Clone, pulse: Pulse, event: Event, session: Session, reply: Reply
) -> None:
    files.touch(clone.path(ACTIVE))
    if event.may_follow_a_change:
        files.touch(stamps.maybe_dirty_marker(clone))
    if pulse.settings.sync == "auto":
        helper.start_daemon(clone, by_a_hook=True)
    if event.kind not in (events.STOP, events.END) or reply.carry_on:
        return
    if event.kind == events.STOP and waking.is_watched(session, pulse):
        call.spawn(clone, "watch", json.dumps({"session": session.name, "idle": session.idle_since}).encode())
    if pulse.shares and pulse.settings.extractor_backend != "none" and event.tools_write_here and event.transcript:
        turn = {
            "agent": session.agent,
            "session": session.name,
            "transcript": event.transcript,
            "began": session.turn_started,
            "last_message": event.last_message[-_LAST_MESSAGE_CHARS:],
        }
        call.spawn(clone, "curate", json.dumps(turn, ensure_ascii=False).encode(errors="replace"))
    if event.kind == events.END and pulse.settings.sync == "auto" and not pulse.is_local:
        call.needs_its_own_process()
        if not upkeep.hurry_last_push(clone, pulse):
            reply.for_user = notices.unsent(clone)
