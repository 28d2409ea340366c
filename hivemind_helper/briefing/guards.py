"""The interruptions. Each happens once, says how to go on, and has a setting."""

import time

from hivemind_helper.briefing import advice, breaks, news
from hivemind_helper.briefing.inbox import Inbox, Item, Rank, heading
from hivemind_helper.briefing.overview import open_tasks
from hivemind_helper.briefing.retries import SEE_ABOVE
from hivemind_helper.clone import files
from hivemind_helper.clone.globs import Files
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.session import Session, break_fact
from hivemind_helper.code.breaks.impact import (
    HERE,
    MAX_FILE_BYTES,
    MAX_FILES,
    MERGED,
    SCAN_SECONDS,
    WITHDRAWN,
    guessed_uses,
    read_source,
)
from hivemind_helper.languages.records import Use
from hivemind_helper.languages.text import lines_using, matchers
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Code
from hivemind_helper.plan.text import indented, listed, size
from hivemind_helper.store.records import Change, is_current

_SHOWN_TASKS = 8
_FIRST_EDIT, _NO_TASK = "first edit", "no task"
NO_TASK_BYTES = 600  # for that reason without its list of tasks


def _file_fact(what: str, change: Change, path: str) -> str:
    """That an edit of this file has been stopped for this change, or that the file was named as unadapted."""
    return f"{what} {change['id']} {path.replace(':', ' ')}"


def _reasons(inbox: Inbox, found: list[tuple[Change, Item]], header: str, budget: int, way_on: str) -> list[str]:
    """To stop an edit for these changes. One that has stopped an earlier edit of this response is only pointed to."""
    given, new = list[Item](), list[Item]()
    for change, item in found:
        is_given = any(name.startswith(_file_fact("stop", change, "")) for name in inbox.reader.unread)
        (given if is_given else new).append(item)
    inbox.reader.tell(fact for item in given for fact in item.facts)
    return [SEE_ABOVE if given else "", inbox.tell(new, header, budget, way_on)]


def _unread_breaks(inbox: Inbox) -> list[Item]:
    """Published ones that may interrupt: not told yet, or told since the model's last turn."""
    reader = inbox.reader
    items = [] if news.is_held(inbox) else [item for item in news.pending_items(inbox) if item.change]
    ids = [*reader.owed, *(id_ for id_ in reader.breaks if reader.unread and not reader.has_read(break_fact(id_)))]
    if reader.feed and not inbox.has_place:
        recent = (card["latest_break"]["id"] for card in breaks.recently_broken(inbox))
        ids += [id_ for id_ in recent if not reader.knows(break_fact(id_))]
    listed_already = {item.change["id"] for item in items if item.change}
    items += breaks.of_cards(inbox, [id_ for id_ in ids if id_ not in listed_already])
    return [item for item in items if item.may_interrupt]


def stale_edit(inbox: Inbox, edits: dict[str, str], budget: int) -> list[str]:
    """Why this edit must wait: it uses a contract that broke after the model last read anything."""
    edited, deadline, stale = Files(list(edits)), time.thread_time() + SCAN_SECONDS, list[tuple[Change, Item]]()

    def is_stale(change: Change) -> bool:
        wanted = matchers(breaks.broken_symbols(change))
        return bool(edited.under(change["paths"])) or any(
            lines_using(wanted, text[:MAX_FILE_BYTES], read_source(inbox.clone.root, path))
            for path, text in list(edits.items())[:MAX_FILES]
            if time.thread_time() < deadline
        )

    for item in _unread_breaks(inbox):
        if item.change and is_stale(item.change):
            item.facts += [_file_fact("stop", item.change, path) for path in edits]
            stale.append((item.change, item))
    header = heading("This edit was not made: it uses a contract that a teammate has just changed.")
    way_on = "Then make the edit again, fitted to the new shape. It will go through."
    return _reasons(inbox, stale, header, budget, way_on)


def revived_name(inbox: Inbox, edits: dict[str, str], budget: int) -> list[str]:
    """Why this edit must wait: it adds a use of a name that is gone from this checkout. Once for each file."""
    lowered = "\n".join(edits.values()).lower()
    if not any(needle in lowered for needle in inbox.pulse.removed):
        return []
    view, deadline, items = inbox.view, time.thread_time() + SCAN_SECONDS, []
    for change in view.changes:
        if not (view.bars_a_name(change) and _may_interrupt(change, inbox.now)) or view.is_own(change):
            continue
        fresh = [path for path in list(edits)[:MAX_FILES] if not inbox.reader.knows(_file_fact("stop", change, path))]
        paths = [p for p in fresh if time.thread_time() < deadline and _adds_a_use(inbox, change, p, edits[p])]
        if paths and view.stage(change) in (HERE, WITHDRAWN):
            use = f"🎯 your edit of {listed(paths, 3, quote='')} uses {listed(change['removed'], 3)}"
            facts = [breaks.stage_fact(change, view), *(_file_fact("stop", change, path) for path in paths)]
            # Its uses count as named, so that a retry is not answered with the same lines again.
            line = indented(advice.headline(change, view), use)
            items.append((change, Item(line, Rank.BREAKING, facts, uses_of=[change["id"]])))
    header = heading("This edit was not made: it uses a name that a teammate's change has removed from this checkout.")
    way_on = "Make the edit with the new shape. If you do mean the old name, repeat it: it will go through."
    return _reasons(inbox, items, header, budget, way_on)


def _may_interrupt(change: Change, now: float) -> bool:
    return is_current(change, now) and not change["inferred"]


def _adds_a_use(inbox: Inbox, change: Change, path: str, text: str) -> bool:
    if not any(matcher.needle in text.lower() for matcher in matchers(change["removed"])):
        return False
    before, text = read_source(inbox.clone.root, path), text[:MAX_FILE_BYTES]
    lines, known = text.split("\n"), {line.strip() for line in before.split("\n")}
    uses = guessed_uses(change, change["removed"], path, text, before)
    return any(lines[number - 1].strip() not in known for number in uses)


def first_naming(session: Session, change: Change, places: list[Use]) -> bool:
    """Whether one of these files has not been named to this session as unadapted before."""
    paths = {place.path for place in places}
    return sum(session.once(_file_fact("unadapted", change, path)) for path in paths) > 0


def unseen_breakage(inbox: Inbox, budget: int) -> str:
    """Why the turn should not end yet."""
    items = [item for item in _unread_breaks(inbox) if item.affects_us]
    listed_already = {item.change["id"] for item in items if item.change}
    for change, places in inbox.view.unadapted() if inbox.pulse.changes_checksum and _has_worked(inbox) else ():
        is_due = _may_interrupt(change, inbox.now) and inbox.view.stage(change) in (MERGED, HERE, WITHDRAWN)
        if is_due and first_naming(inbox.session, change, places) and change["id"] not in listed_already:
            items.append(breaks.break_item(change, inbox.view, places))
    advised = "Adapt them and call contract_ack, or tell your user."
    header = heading(f"Before you finish: a breaking change affects files that you edited. {advised}")
    return inbox.tell(breaks.joined_moves(items, inbox.view), header, budget)


def _has_worked(inbox: Inbox) -> bool:
    """A session that has only answered a question is not held up by the branch that it is on."""
    session, times = inbox.session, inbox.view.checkout["files"].values()
    return not inbox.subagent and bool(session.touched or max(times, default=0) > session.started)


def tasks_in_review(inbox: Inbox) -> list[str]:
    """This person's finished tasks whose unmerged code is on this line of work. An edit here is part of them."""
    tasks = (change for change in inbox.view.changes if change["kind"] == "task")
    return [task["key"] for task in tasks if task["code"] and _is_in_review_here(task["code"], inbox)]


def _is_in_review_here(code: Code, inbox: Inbox) -> bool:
    is_this_line = line_id(code["branch"], code["worktree"]) == line_id(inbox.view.branch, inbox.clone.worktree)
    # A branch is the same in any of the person's clones, and a detached worktree is not.
    is_ours = person_of(code["member"]) == inbox.seat.person if code["branch"] else code["member"] == inbox.member
    return is_this_line and is_ours and code["landing"] == "unmerged" and "elsewhere" not in code


def lacks_a_task(inbox: Inbox, sees_responses: bool) -> bool:
    """Whether no task covers this edit, and it is the session's first outside a review, or came with that one."""
    pulse = inbox.pulse
    if inbox.reader.knows(_FIRST_EDIT) and not (sees_responses and inbox.is_unread(_NO_TASK)):
        return False
    has_a_task = inbox.clone.worktree in pulse.held or bool(inbox.tasks_left_behind)
    if not has_a_task and tasks_in_review(inbox):
        return False
    inbox.reader.learn([_FIRST_EDIT])
    return not has_a_task and pulse.settings.claim_stop and pulse.automatic


def untracked_work(inbox: Inbox, budget: int) -> str:
    """Why a session's first edit must wait. `budget` is for the list of tasks."""
    if inbox.reader.knows(_NO_TASK):
        return SEE_ABOVE
    inbox.reader.tell([_NO_TASK])
    tasks = open_tasks(inbox, [card for card in inbox.state["cards"] if card["kind"] == "task"])
    shown = tasks[:_SHOWN_TASKS]
    while shown and sum(size(task.line) for task in shown) > budget:
        shown.pop()
    inbox.mark_told(shown)
    how = "Claim one with task_claim, or add your own with task_add" if tasks else "Add your task with task_add"
    return "\n".join(
        [
            "[hivemind] This edit was not made: no task is in progress in this worktree, so teammates cannot see "
            "what you are working on.",
            *(["Open tasks:", *(task.line for task in shown)] if tasks else []),
            *([f"({len(tasks) - len(shown)} more: plan_get)"] if len(tasks) > len(shown) else []),
            f"{how} and claim it with task_claim. Then repeat the edit. You are stopped only this once.",
        ]
    )


def note_contract_lines(inbox: Inbox) -> None:
    inbox.session.contract_lines = {key: change for key, (change, *_) in inbox.view.checkout["contracts"].items()}


def note_review(inbox: Inbox) -> None:
    """Edits for a task in review are on record already. By the next prompt it may be merged, or its branch left."""
    if not inbox.session.turn_records and inbox.clone.worktree not in inbox.pulse.held:
        inbox.session.turn_records = [f"task:{key}" for key in tasks_in_review(inbox)]


def note_what_was_left_out(inbox: Inbox) -> None:
    """Of the plan, by the turn that has just ended."""
    session = inbox.session
    session.unrecorded, session.unpublished = [] if session.turn_records else session.turn_edits, _unpublished(inbox)


def _unpublished(inbox: Inbox) -> list[str]:
    """The contracts whose own lines the turn that has just ended changed, without publishing them."""
    session, view, seen = inbox.session, inbox.view, inbox.view.checkout
    modified = {path: files.modified(f"{inbox.clone.root}/{path}") for path in (*session.turn_edits, *seen["examined"])}
    began = session.turn_started - 1  # A file's clock is coarser than ours.
    keys = [
        key
        for key, (change, *paths) in seen["contracts"].items()
        if change != session.contract_lines.get(key) and any(modified.get(p, 0) >= began for p in paths)
    ]
    own = [change for change in view.changes if view.is_own(change)]
    # Code that is catching up with what was published.
    tied = {change["key"] for change in own if change["code"] and change["code"]["landing"] == "unmerged"}
    keys = [key for key in keys if key in session.contract_lines or key not in tied]
    note_contract_lines(inbox)
    # Where the daemon has not seen the last edit, it goes by the file.
    if unseen := [path for path in session.turn_edits if seen["examined"].get(path) != modified[path]]:
        edited, cards = Files(unseen), inbox.state["cards"]
        keys += [card["key"] for card in cards if card["kind"] == "contract" and edited.under(card.get("paths", []))]
    told = advice.outdated_contracts(own)
    return [key for key in dict.fromkeys(keys) if f"contract:{key}" not in session.turn_records and key not in told]


def reminder(inbox: Inbox) -> str:
    """Of what the agent's last turn left out of the plan."""
    session, sentences = inbox.session, []
    if inbox.subagent:
        return ""
    if session.unrecorded:
        held = [card["key"] for card in inbox.state["cards"] if inbox.has_in_hand(card)]
        sentences.append("Your last turn changed files and recorded nothing in the shared plan.")
        if held:
            sentences.append(f"Update your task {listed(held, 2)} with task_update.")
        else:
            sentences.append("Add your task with task_add, then task_claim or task_update it.")
    if session.unpublished:
        names = listed(session.unpublished)
        sentences.append(f"You edited the code of contract {names}: if its shape changed, call contract_publish.")
    session.unrecorded, session.unpublished = [], []
    return " ".join(["[hivemind]", *sentences]) if sentences else ""
