"""What an agent is told of its line of work's conflicts, and of the steps that end them."""

import os
import zlib
from collections.abc import Callable

from hivemind_helper.briefing.company import adopt_shell_edits, fact_about, is_in, live_sessions
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.clone import files
from hivemind_helper.clone.heads import is_half_done
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.orders import Order
from hivemind_helper.clone.pulse import PRESENCE
from hivemind_helper.clone.session import LIVE_SECONDS, Reader, Session, parent_of, recent_sessions
from hivemind_helper.clone.stamps import CHECKOUTS, forecast_file, head_stamp
from hivemind_helper.code.checkouts import read_checkout
from hivemind_helper.code.conflicts.rivals import Rivals
from hivemind_helper.code.queue.records import OURS, THEIRS, Clash, Forecast, Step, can_be_taken, read_forecast
from hivemind_helper.code.queue.wording import conflict_lines, step_lines, verdicts
from hivemind_helper.plan.text import shorten, size

_CONFLICTS_BYTES, _ALL_BYTES = 1200, 3400
_WAS_GIVEN_STEPS = "steps"
_FILE_CLOCK_SECONDS = 0.05  # It is coarser than ours.


def _clash_fact(clash: Clash) -> str:
    return f"{fact_about(clash['rival'], clash['path'], clash['function'])}:{clash['whose']}"


def _step_fact(step: Step) -> str:
    return f"step {step['id']}"


def _awaited_fact(names: list[str]) -> str:
    return f"comes after {zlib.crc32(ascii(names[0]).encode()):08x}"


def _order_fact(order: Order) -> str:
    return f"order {order['first']} {order['second']}"


def facts_of(forecast: Forecast) -> list[str]:
    """What whoever is told of it then knows."""
    return [
        *(fact for each in forecast["conflicts"] for fact in (_clash_fact(each), is_in(each["rival"], each["path"]))),
        *map(_step_fact, forecast["next"]),
        *(_order_fact(each["order"]) for each in forecast["proposals"]),
        *map(_awaited_fact, forecast["awaited"]),
        *([_WAS_GIVEN_STEPS] if any(map(can_be_taken, forecast["next"])) else []),
    ]


def orders_told(clone: Clone, reader: Reader) -> list[Order]:
    """Those that must now be recorded, so that they stay as they are."""
    return [each["order"] for each in read_forecast(clone)["proposals"] if reader.knows(_order_fact(each["order"]))]


def opening_for(forecast: Forecast) -> str:
    if forecast["conflicts"]:
        return "Your work will not merge cleanly."
    return "Your work cannot be merged as it is." if forecast["next"] else "This branch is built on unmerged work."


def worded(forecast: Forecast, quote: Callable[[str], str], *, can_be_woken: bool, is_agreed: bool = True) -> list[str]:
    """Its own conflicts first, then what the others are for, whose the rest are, and the steps."""
    clashes = sorted(forecast["conflicts"], key=lambda clash: clash["whose"] != OURS)
    purposes = [*dict.fromkeys(each["purpose"] for each in clashes if each["whose"] == OURS and each["purpose"])]
    lines = conflict_lines(clashes, _CONFLICTS_BYTES)
    lines += ["What that work is for:", *(quote(shorten(e, 250)) for e in purposes[:2])] if purposes else []
    lines, steps = [*lines, *verdicts(clashes, is_agreed)], forecast["next"]
    while steps[1:] and sum(map(size, [*lines, *step_lines(steps)])) > _ALL_BYTES:
        steps = steps[:-1]
    lines += step_lines(steps)
    if steps != forecast["next"]:
        lines.append("Then plan_get has the steps that are left.")
    elif can_be_woken and forecast["awaited"] and all(step["kind"] != "wait" for step in steps):
        lines.append(
            f"When your work is done, call plan_wait with key `{forecast['awaited'][0][0]}`: "
            "once that is merged, this branch may need one more step."
        )
    return lines


def _tell(inbox: Inbox, opening: str, forecast: Forecast) -> str:
    inbox.reader.tell(facts_of(forecast))
    lines = worded(forecast, inbox.quote, can_be_woken=not parent_of(inbox.session.name))
    return "\n".join([f"[hivemind] {opening}", *inbox.naming(lines)])


def untold_steps(forecast: Forecast, reader: Reader) -> list[Step]:
    """Those that are worth a message. To commit and to push only follow from the others."""
    steps = (step for step in forecast["next"] if step["kind"] not in ("prepare", "push"))
    return [step for step in steps if not reader.knows(_step_fact(step))]


def tell_steps_again(forecast: Forecast, reader: Reader) -> None:
    for step in forecast["next"]:
        reader.told.pop(_step_fact(step), None)


def news(inbox: Inbox) -> str:
    """A conflict that asks nothing of this reader waits for its next prompt."""
    clone, session, reader = inbox.clone, inbox.session, inbox.reader
    watched = [files.modified(path) for path in (clone.path(PRESENCE), forecast_file(clone))]
    inputs = repr([*watched, session.turn_started, len(reader.written) if inbox.subagent else 0])
    if inbox.is_settled("conflicts", inputs) or (inbox.subagent and inbox.needs_briefing):
        return ""  # A subagent's briefing has no room to spare.
    adopt_shell_edits(session, live_sessions(clone, inbox.now), inbox.member)
    if files.modified(f"{clone.git_dir}/logs/HEAD") > files.modified(clone.path(CHECKOUTS)):
        return ""  # The steps are for the commit or the branch before this one. A look is due.
    reader.settled["conflicts"] = inputs
    forecast, rivals = read_forecast(clone), Rivals(clone, inbox.now)
    is_current = all(rivals.is_current(each["rival"]) for each in forecast["conflicts"])
    if not (inbox.pulse.settings.collision_warnings and is_current):
        return ""
    untold = [each for each in forecast["conflicts"] if not reader.knows(_clash_fact(each))]
    if inbox.subagent:
        return _for_a_subagent(inbox, [each for each in untold if _may_have_written(inbox, each["path"])])

    def matters(clash: Clash) -> bool:
        was_told_otherwise = _clash_fact(clash).partition(":")[0] in reader.told
        is_at_a_prompt = inbox.needs_briefing or session.turn_started == inbox.now
        return clash["whose"] != THEIRS or was_told_otherwise or is_at_a_prompt

    if not (untold_steps(forecast, reader) or any(map(matters, untold))):
        return ""
    return _tell(inbox, opening_for(forecast), forecast)


def _for_a_subagent(inbox: Inbox, clashes: list[Clash]) -> str:
    inbox.reader.tell(fact for each in clashes for fact in (_clash_fact(each), is_in(each["rival"], each["path"])))
    lines = [
        "[hivemind] Your work will not merge cleanly.",
        *inbox.naming(conflict_lines(clashes, _CONFLICTS_BYTES)),
        "Go on, and name this in your report: merging is for the agent that started you.",
    ]
    return "\n".join(lines) if clashes else ""


def _may_have_written(inbox: Inbox, path: str) -> bool:
    """No hook says whose shell command has changed a file."""
    reader, is_anyones = inbox.reader, path in inbox.session.written
    by_a_command = reader.runs_commands and files.modified(f"{inbox.clone.root}/{path}") > reader.began
    return path in reader.written or (by_a_command and not is_anyones)


def _removed_at(path: str) -> float:
    """At the latest. That has changed the time of the nearest folder that is left."""
    return files.modified(path) or _removed_at(os.path.dirname(path))


def has_changed_files(clone: Clone, session: Session) -> bool:
    """In this turn, as far as the last look has seen. A commit or a merge counts, and so does being woken for one."""
    seen = read_checkout(clone)["files"].items()
    times = [modified or _removed_at(f"{clone.root}/{path}") for path, modified in seen]
    times.append(files.modified(f"{clone.git_dir}/logs/HEAD"))
    has_changed = session.turn_edits or max(times) > session.turn_started - _FILE_CLOCK_SECONDS
    if has_changed and not session.turn_has_acted:  # Then it was a person, or another agent in this worktree.
        others = (each for each, _ in recent_sessions(clone, LIVE_SECONDS) if each.name != session.name)
        has_changed = not any(each.worktree == clone.worktree and each.turn_has_acted for each in others)
    return bool(has_changed or session.woken)


def before_the_end(inbox: Inbox) -> str:
    """Why the turn should not end yet. Each step holds one up once."""
    clone, session, reader = inbox.clone, inbox.session, inbox.reader
    if not (inbox.pulse.settings.collision_warnings and has_changed_files(clone, session)):
        return ""
    if is_half_done(clone):
        began = files.modified(f"{clone.git_dir}/ORIG_HEAD")
        is_ours = reader.knows(_WAS_GIVEN_STEPS) and session.once(f"half done:{began}")
        unfinished = "[hivemind] Before you finish: git has stopped half-way. Resolve it, or tell your user."
        return unfinished if is_ours else ""
    if read_checkout(clone)["stamp"] != head_stamp(clone):
        return ""  # The look has not ended in time, and the steps may have been taken.
    forecast = read_forecast(clone)

    def holds_it_up(step: Step) -> bool:
        if step["kind"] == "wait":
            return not (session.wait or parent_of(session.name))
        if step["kind"] in ("offer", "drop", "ask"):
            return not reader.knows(_step_fact(step))
        return step["kind"] == "return" or (step["kind"] != "prepare" and can_be_taken(step))

    if not sum(session.once(f"held for {step['id']}") for step in forecast["next"] if holds_it_up(step)):
        # One that built on another line as it read a file has had no conflict, and so no word of the wait.
        is_unaware = not all(reader.knows(_awaited_fact(names)) for names in forecast["awaited"])
        could_wait = session.wakeable and not session.wait
        return _tell(inbox, opening_for(forecast), forecast) if is_unaware and could_wait else ""
    return _tell(inbox, "Before you finish: your work cannot be merged yet. See to this, or tell your user.", forecast)
