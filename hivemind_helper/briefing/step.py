"""What to say at one hook event, in a clone that has a plan."""

from hivemind_helper.agents import event as events
from hivemind_helper.agents.event import Event, Reply
from hivemind_helper.briefing import breaks, conflicts, guards, mail, news, overview, waking
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import Session
from hivemind_helper.code.content import short_hash
from hivemind_helper.plan.text import BUDGET, size

_REASON_BUDGET = 4200  # Some agents need the reason twice in one reply.
_MAIL_BYTES = 2200
_SAME_COMPACTION_SECONDS = 5
_LONGEST_FIRST_STEP = 8  # tool calls; after that, the hook for a step's end is evidently not installed


def edits_in(clone: Clone, event: Event) -> dict[str, str]:
    """Those of this worktree's files, by their paths from its root."""
    return {inside: text for path, text in event.edits.items() if (inside := clone.relative(path, event.cwd))}


def respond(event: Event, inbox: Inbox) -> Reply:
    session, reader, edits = inbox.session, inbox.reader, edits_in(inbox.clone, event)
    session.ended = event.kind == events.END
    session.reports_steps |= event.kind == events.AFTER_STEP
    news.take_in(inbox, own_tool_just_ran=bool(event.own_tool) and event.kind != events.BEFORE_TOOL)
    if event.kind == events.BEFORE_TOOL:
        return Reply(deny=_objection(event, inbox, edits)) if edits else Reply()

    _follow_compaction(event, inbox)
    if event.kind == events.START and not event.compacted:
        guards.note_contract_lines(inbox)
    is_the_same_turn = event.prolongs and session.turn_extended
    if event.kind == events.PROMPT and not (inbox.subagent or is_the_same_turn):
        _begin_turn(inbox, reminds=event.tools_write_here)
        waking.at_a_prompt(session, event)
    if event.kind in (events.START, events.PROMPT) and not inbox.subagent:
        session.folder = inbox.clone.relative(event.cwd, event.cwd) or ""
    session.note_edits(inbox.subagent, list(edits))
    if inbox.subagent and event.kind == events.AFTER_TOOL and event.may_follow_a_change and not event.edits:
        reader.runs_commands = True

    if event.kind == events.STOP:
        reader.unread = []
        reply = Reply(carry_on=_last_word(event, inbox))
    else:
        reply = Reply(_context(inbox, resuming=event.kind == events.START) if event.informs else "")
    if not _is_mid_step(event, session):
        reader.unread = []  # The model's next request carries this reply, and all before it.
    return reply


def _context(inbox: Inbox, resuming: bool) -> str:
    inbox.reader.forgot = inbox.reader.forgot or (inbox.has_place and news.is_far_behind(inbox, resuming))
    waited = "" if inbox.subagent else waking.outcome(inbox.session)
    extras = [text for text in (waited, conflicts.news(inbox), guards.reminder(inbox), _trouble(inbox)) if text]
    budget = BUDGET - sum(map(size, extras))
    if inbox.needs_briefing:
        return "\n".join([overview.tell_briefing(inbox, budget), *extras])
    parts = [overview.instructions(inbox)] if inbox.reader.uninstructed else []
    inbox.reader.uninstructed = False
    for tell in (news.tell_news, breaks.tell_moved_code, mail.tell_mail, breaks.tell_owed):
        if text := tell(inbox, budget - sum(map(size, parts))):
            parts.append(text)
        if inbox.reader.pending:
            break
    return "\n".join([*parts, *extras])


def _is_mid_step(event: Event, session: Session) -> bool:
    """Whether more tool calls of the same model response may follow, written without sight of this reply."""
    if event.kind != events.AFTER_TOOL:
        return False
    if not session.reports_steps and event.expects_step_end and session.calls_before_a_step_end < _LONGEST_FIRST_STEP:
        session.calls_before_a_step_end += 1
        return True
    return session.reports_steps


def _objection(event: Event, inbox: Inbox, edits: dict[str, str]) -> str:
    """All reasons at once, since each says that the retry will go through."""
    settings = inbox.pulse.settings
    stops = settings.conflict_stop and settings.collision_warnings
    conflict = conflicts.conflicting_edit(inbox, event) if stops else ""
    other = _objection_of_the_plan(event, inbox, edits, _REASON_BUDGET - size(conflict))
    return "\n".join(filter(None, (conflict, other)))


def _objection_of_the_plan(event: Event, inbox: Inbox, edits: dict[str, str], budget: int) -> str:
    pulse = inbox.pulse
    if pulse.settings.stale_edit_stop:
        # Where a step's end is sure to be reported, a retry comes only after that.
        may_be_a_retry = not (event.expects_step_end and inbox.session.reports_steps)
        if reason := guards.stale_edit(inbox, edits, budget, may_be_a_retry) or guards.revived_name(
            inbox, edits, budget
        ):
            return reason
    first_edit = not inbox.subagent and event.tools_write_here and inbox.session.once("first edit")
    if first_edit and pulse.settings.claim_stop and pulse.automatic and inbox.clone.worktree not in pulse.held:
        return guards.untracked_work(inbox, budget)
    return ""


def _follow_compaction(event: Event, inbox: Inbox) -> None:
    reader = inbox.reader
    # With two installs, one compaction is reported twice.
    repeated = inbox.now - reader.compacted < _SAME_COMPACTION_SECONDS
    if event.kind == events.COMPACTING or (event.compacted and not repeated):
        reader.forgot = True
    reader.compacted = inbox.now if event.compacted else 0.0
    if event.summary not in (0, reader.summary):
        reader.forgot, reader.summary = True, event.summary


def _begin_turn(inbox: Inbox, reminds: bool) -> None:
    session, (feed, number) = inbox.session, inbox.pulse.latest_news
    if reminds and inbox.pulse.settings.task_reminder:
        session.unrecorded = [] if session.turn_records else session.turn_edits
        session.unpublished = guards.unpublished(inbox)
    session.turn_started, session.turn_edits, session.turn_records = inbox.now, [], []
    session.turn_extended, session.turn_mark = False, f"{feed} {number}"


def _last_word(event: Event, inbox: Inbox) -> str:
    session = inbox.session
    # Claude Code reports a turn that a hook woke as one that a hook has prolonged.
    may_continue = event.may_continue or (session.woken and event.tools_write_here and session.wakeable)
    if not may_continue or session.turn_extended or not inbox.pulse.settings.turn_end_check:
        return ""
    pressing = mail.pressing_mail(inbox, _MAIL_BYTES)
    reason = "\n".join(filter(None, (guards.unseen_breakage(inbox, _REASON_BUDGET - size(pressing)), pressing)))
    session.turn_extended = bool(reason)
    return reason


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
