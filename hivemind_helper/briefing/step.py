"""What to say at one hook event, in a clone that has a plan."""

from functools import partial

from hivemind_helper.agents import event as events
from hivemind_helper.agents.event import Event, Reply
from hivemind_helper.briefing import breaks, company, conflicts, guards, mail, news, overview, retries, waking
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.clone.session import Session, parent_of
from hivemind_helper.code.checkouts import current_branch
from hivemind_helper.code.content import short_hash
from hivemind_helper.plan.text import BUDGET, FRAMING, size

_REASON_BUDGET = 4200 - size(FRAMING)  # Some agents need the reason twice in one reply.
_MAIL_BYTES = 2200
_SAME_COMPACTION_SECONDS = 5
_LONGEST_FIRST_STEP = 8  # tool calls; after that, the hook for a step's end is evidently not installed


def respond(event: Event, inbox: Inbox) -> Reply:
    """Raises if a derived file is damaged or busy."""
    news.take_in(inbox, own_tool_just_ran=bool(event.own_tool) and event.kind != events.BEFORE_TOOL)
    if event.kind == events.START and not event.compacted:
        guards.note_contract_lines(inbox)
    if _begins_a_turn(event, inbox) and event.tools_write_here and inbox.pulse.settings.task_reminder:
        guards.note_what_was_left_out(inbox)
    edited = list(inbox.session.turn_edits)
    note(event, inbox)
    if event.kind == events.BEFORE_TOOL:
        return Reply(deny=inbox.framed(_objection(event, inbox)))
    if event.kind == (events.AFTER_TOOL if event.context_comes_late else events.STOP):
        inbox.reader.unread = []
    if event.kind == events.STOP:
        reply = Reply(carry_on=inbox.framed(_last_word(event, inbox)))
    else:
        reply = Reply(inbox.framed(_context(event, inbox)) if event.informs else "")
    if inbox.session.turn_edits not in ([], edited):  # Only now does it have those that a command made.
        guards.note_review(inbox)
    if not _is_mid_step(event, inbox.session):
        inbox.reader.unread = []  # The model's next request carries this reply, and all before it.
    return reply


def note(event: Event, inbox: Inbox) -> None:
    """What no later event would say again. It reads no derived file, so it also works when nothing can be told."""
    session, (feed, number) = inbox.session, inbox.pulse.latest_news
    session.ended = event.kind == events.END
    session.reports_steps |= event.kind == events.AFTER_STEP
    branch = current_branch(inbox.clone)
    session.touched, session.branch = session.touched_on(branch), branch
    if event.kind == events.BEFORE_TOOL:
        return
    _follow_compaction(event, inbox)
    if _begins_a_turn(event, inbox):
        session.turn_started, session.turn_edits, session.turn_records = inbox.now, [], []
        session.turn_extended, session.turn_has_acted, session.turn_mark = False, False, f"{feed} {number}"
        waking.at_a_prompt(session, event)
    if event.kind in (events.START, events.PROMPT) and not inbox.subagent:
        session.folder = inbox.clone.relative(event.cwd, event.cwd) or ""
    session.turn_has_acted |= event.kind == events.AFTER_TOOL and event.may_follow_a_change
    session.note_edits(inbox.subagent, list(_edits(event, inbox)))
    if inbox.subagent and event.kind == events.AFTER_TOOL and event.may_follow_a_change and not event.edits:
        inbox.reader.runs_commands = True


def _begins_a_turn(event: Event, inbox: Inbox) -> bool:
    return event.kind == events.PROMPT and not (inbox.subagent or (event.prolongs and inbox.session.turn_extended))


def _edits(event: Event, inbox: Inbox) -> dict[str, str]:
    """Those of this worktree's files, by their paths from its root."""
    return {inside: text for path, text in event.edits.items() if (inside := inbox.clone.relative(path, event.cwd))}


def _context(event: Event, inbox: Inbox) -> str:
    resuming = event.kind == events.START
    inbox.reader.forgot = inbox.reader.forgot or (inbox.has_place and news.is_far_behind(inbox, resuming))
    waited = "" if inbox.subagent else waking.outcome(inbox.session)
    of_the_code = conflicts.news(inbox), company.at_a_read(inbox, event)
    extras = [text for text in (waited, *of_the_code, guards.reminder(inbox), _trouble(inbox)) if text]
    budget = BUDGET - sum(map(size, [*extras, FRAMING]))
    if inbox.needs_briefing:
        return "\n".join([overview.tell_briefing(inbox, budget), *extras])
    parts = [overview.instructions(inbox)] if inbox.reader.uninstructed else []
    inbox.reader.uninstructed = False
    tell_news = partial(news.tell_news, may_hold=event.kind in (events.AFTER_TOOL, events.AFTER_STEP))
    for tell in (tell_news, breaks.tell_moved_code, mail.tell_mail, breaks.tell_owed):
        if text := tell(inbox, budget - sum(map(size, parts))):
            parts.append(text)
        if inbox.reader.pending and not news.is_held(inbox):
            break
    rides_along = (parts or extras) and news.is_held(inbox)
    routine = news.tell_news(inbox, budget - sum(map(size, parts))) if rides_along else ""
    return "\n".join(filter(None, [*parts, *extras, routine]))


def _is_mid_step(event: Event, session: Session) -> bool:
    """Whether more tool calls of the same model response may follow, written without sight of this reply."""
    if event.kind != events.AFTER_TOOL:
        return event.may_come_mid_step and session.reports_steps
    if event.context_comes_late:
        return True
    if not session.reports_steps and event.expects_step_end and session.calls_before_a_step_end < _LONGEST_FIRST_STEP:
        session.calls_before_a_step_end += 1
        return True
    return session.reports_steps


def _objection(event: Event, inbox: Inbox) -> str:
    """All reasons at once, since each says that the retry will go through."""
    pulse, edits, reasons = inbox.pulse, _edits(event, inbox), list[str]()
    # Where a step's end is sure to be reported, a retry comes only after that.
    sees_responses = event.expects_step_end and inbox.session.reports_steps
    if not edits or (sees_responses and retries.is_stopped_already(inbox, event.call)):
        return ""
    if retries.let_through(inbox, edits, sees_responses):
        return ""  # No guard is asked, so whatever has arisen meanwhile is still to be told after the edit.
    has_the_tools = event.tools_write_here and not (inbox.subagent or parent_of(inbox.session.name))
    lacks_a_task = has_the_tools and guards.lacks_a_task(inbox, sees_responses)

    def room() -> int:
        return _REASON_BUDGET - sum(map(size, reasons)) - (guards.NO_TASK_BYTES if lacks_a_task else 0)

    if retries.was_just_stopped(inbox, edits):  # To let half of a file's edits through would leave broken code.
        reasons.append(retries.SEE_ABOVE)
    if pulse.settings.conflict_stop and pulse.settings.collision_warnings:
        reasons.append(company.conflicting_edit(inbox, event))
    if pulse.settings.stale_edit_stop:
        reasons += guards.stale_edit(inbox, edits, room())
        reasons += guards.revived_name(inbox, edits, room())
    if lacks_a_task:
        reasons.append(guards.untracked_work(inbox, room()))
    if any(reasons):
        retries.note_stop(inbox, event.call, edits)
    return "\n".join(dict.fromkeys(filter(None, reasons)))


def _follow_compaction(event: Event, inbox: Inbox) -> None:
    reader = inbox.reader
    # With two installs, one compaction is reported twice.
    repeated = inbox.now - reader.compacted < _SAME_COMPACTION_SECONDS
    if event.kind == events.COMPACTING or (event.compacted and not repeated):
        reader.forgot = True
    reader.compacted = inbox.now if event.compacted else 0.0
    if event.summary not in (0, reader.summary):
        reader.forgot, reader.summary = True, event.summary


def _last_word(event: Event, inbox: Inbox) -> str:
    session = inbox.session
    # Claude Code reports a turn that a hook woke as one that a hook has prolonged.
    may_continue = event.may_continue or (session.woken and event.tools_write_here and session.wakeable)
    if not inbox.pulse.settings.turn_end_check:
        return ""
    # One step may bring the next, and none is asked for twice.
    reasons = [conflicts.before_the_end(inbox)] if may_continue or event.may_continue_again else []
    if may_continue and not session.turn_extended:
        reasons.append(mail.pressing_mail(inbox, min(_MAIL_BYTES, _REASON_BUDGET - sum(map(size, reasons)))))
        reasons.insert(0, guards.unseen_breakage(inbox, _REASON_BUDGET - sum(map(size, reasons))))
    session.turn_extended |= any(reasons)
    return "\n".join(filter(None, reasons))


def _trouble(inbox: Inbox) -> str:
    """Without this, a long session would take silence to mean that nothing has changed."""
    trouble = inbox.pulse.trouble
    version, is_a_blip = trouble and short_hash(trouble), trouble and not inbox.pulse.lasting_trouble
    if inbox.subagent or (is_a_blip and not inbox.needs_briefing) or inbox.reader.told.get("trouble", "") == version:
        return ""
    inbox.reader.tell([f"trouble:{version}"])
    if not trouble:
        return "[hivemind] Sync works again: the plan is current."
    return "" if inbox.needs_briefing else f"[hivemind] {trouble}"  # A briefing has it among its warnings.
