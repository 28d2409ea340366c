"""What to answer at one hook event, in a clone that has a plan."""

from hivemind_helper.agents import event as events
from hivemind_helper.agents.event import Event, Reply
from hivemind_helper.briefing import conflicts, waking
from hivemind_helper.briefing.guards import REASON_BUDGET, revived_name, stale_edit, unseen_breakage, untracked_work
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.briefing.reminders import note_contract_lines, reminder, unpublished
from hivemind_helper.clone.session import Session
from hivemind_helper.plan.text import BUDGET, size

_FIRST_EDIT = "first edit"
_MAIL_BYTES = 2200
_SAME_COMPACTION_SECONDS = 5
_LONGEST_FIRST_STEP = 8  # tool calls; after that, the hook for a step's end is evidently not installed


def respond(event: Event, inbox: Inbox) -> Reply:
    session = inbox.session
    session.ended = event.kind == events.END
    session.reports_steps |= event.kind == events.AFTER_STEP
    edits = {inbox.clone.relative(path, event.cwd): text for path, text in event.edits.items()}
    inside = {path: text for path, text in edits.items() if path}
    inbox.take_in(own_tool_just_ran=bool(event.own_tool) and event.kind != events.BEFORE_TOOL)
    if event.kind == events.BEFORE_TOOL:
        return Reply(deny=_objection(event, inbox, inside)) if inside else Reply()

    _follow_compaction(event, inbox)
    mid_step = _is_mid_step(event, session)
    if not mid_step:
        inbox.model_has_read()
    if event.kind == events.START and not event.compacted:
        note_contract_lines(inbox)
    is_the_same_turn = event.prolongs and session.turn_extended
    if event.kind == events.PROMPT and not (inbox.reader.is_subagent or is_the_same_turn):
        _begin_turn(inbox, reminds=event.tools_write_here)
        waking.at_a_prompt(session, event)
    if event.kind in (events.START, events.PROMPT) and not inbox.reader.is_subagent:
        session.folder = inbox.clone.relative(event.cwd, event.cwd) or ""
    session.touch(list(inside))
    inbox.cursor.wrote(list(inside))
    if event.subagent and event.kind == events.AFTER_TOOL and event.may_follow_a_change and not event.edits:
        inbox.cursor.runs_commands = True
    if event.kind == events.STOP:
        return Reply(carry_on=_last_word(event, inbox))
    if not event.informs:
        return Reply()

    inbox.give_up_if_far_behind(resuming=event.kind == events.START)
    waited = "" if inbox.reader.is_subagent else waking.outcome(session)
    extras = [text for text in (waited, conflicts.news(inbox), _reminder(inbox), _trouble(inbox)) if text]
    news = inbox.deliver(BUDGET - sum(map(size, extras)))
    if not mid_step:
        inbox.model_has_read()  # The model's next request carries this reply.
    return Reply("\n".join([news, *extras] if news else extras))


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
    other = _objection_of_the_plan(event, inbox, edits, REASON_BUDGET - (size(conflict) if conflict else 0))
    return "\n".join(filter(None, (conflict, other)))


def _objection_of_the_plan(event: Event, inbox: Inbox, edits: dict[str, str], budget: int) -> str:
    pulse = inbox.pulse
    if event.expects_step_end and inbox.session.reports_steps:
        inbox.cursor.stopped = {}  # A retry comes after the step's end, so this is another edit of the same response.
    if pulse.settings.stale_edit_stop and inbox.may_be_behind and (reason := stale_edit(inbox, edits, budget)):
        return reason
    if pulse.settings.stale_edit_stop and (reason := revived_name(inbox, edits, budget)):
        return reason
    first_edit = not inbox.reader.is_subagent and event.tools_write_here and inbox.session.once(_FIRST_EDIT)
    if first_edit and pulse.settings.claim_stop and pulse.automatic and inbox.clone.worktree not in pulse.held:
        return untracked_work(inbox, budget)
    return ""


def may_edit_freely(inbox: Inbox) -> bool:
    """Whether only a removed name, or someone else's change to the file, could stop this reader's next edit."""
    is_past_the_first = inbox.reader.is_subagent or _FIRST_EDIT in inbox.session.told
    return is_past_the_first and not (inbox.may_be_behind or inbox.cursor.stopped or inbox.session.ended)


def _follow_compaction(event: Event, inbox: Inbox) -> None:
    # With two installs, one compaction is reported twice.
    repeated = inbox.now - inbox.cursor.compacted < _SAME_COMPACTION_SECONDS
    if event.kind == events.COMPACTING or (event.compacted and not repeated):
        inbox.cursor.forgot = True
    inbox.cursor.compacted = inbox.now if event.compacted else 0.0
    if event.summary not in (0, inbox.cursor.summary):
        inbox.cursor.forgot, inbox.cursor.summary = True, event.summary


def _begin_turn(inbox: Inbox, reminds: bool) -> None:
    session = inbox.session
    if reminds and inbox.pulse.settings.task_reminder:
        session.unrecorded = [] if session.turn_records else session.turn_edits
        session.unpublished = unpublished(inbox)
    session.turn_started, session.turn_edits, session.turn_records = inbox.now, [], []
    session.turn_extended, session.turn_mark = False, f"{inbox.pulse.epoch} {inbox.pulse.size}"


def _last_word(event: Event, inbox: Inbox) -> str:
    session = inbox.session
    # Claude Code reports a turn that a hook woke as one that a hook has prolonged.
    may_continue = event.may_continue or (session.woken and event.tools_write_here and session.wakeable)
    if not may_continue or session.turn_extended or not inbox.pulse.settings.turn_end_check:
        return ""
    mail = inbox.pressing_mail(_MAIL_BYTES)
    reason = "\n".join(filter(None, (unseen_breakage(inbox, REASON_BUDGET - (size(mail) if mail else 0)), mail)))
    session.turn_extended = bool(reason)
    inbox.model_has_read()
    return reason


def _reminder(inbox: Inbox) -> str:
    session = inbox.session
    if not (session.unrecorded or session.unpublished) or inbox.reader.is_subagent:
        return ""
    text = reminder(inbox, session.unrecorded, session.unpublished)
    session.unrecorded, session.unpublished = [], []
    return text


def _trouble(inbox: Inbox) -> str:
    """Without this, a long session would take silence to mean that nothing has changed."""
    pulse, cursor = inbox.pulse, inbox.cursor
    is_a_blip = pulse.trouble and not (pulse.lasting_trouble or inbox.needs_briefing)
    if inbox.reader.is_subagent or is_a_blip or pulse.trouble == cursor.trouble:
        return ""
    cursor.trouble = pulse.trouble
    if not pulse.trouble:
        return "[hivemind] Sync works again: the plan is current."
    return "" if inbox.needs_briefing else f"[hivemind] {pulse.trouble}"  # A briefing has it among its warnings.
