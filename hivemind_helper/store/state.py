"""state.json, the JSON cache: a card for each open entry, and what this clone must not miss. All text is cleaned."""

import time
import zlib
from collections.abc import Iterator
from dataclasses import replace

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import STATE
from hivemind_helper.clone.session import works_for
from hivemind_helper.plan import by_commit, crossings, goals
from hivemind_helper.plan.crossings import overruled_ending
from hivemind_helper.plan.dependencies import circles
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, MAIN_WORKTREE, Operation, encode, worktree_id
from hivemind_helper.plan.seats import Seat, seat_of
from hivemind_helper.plan.text import (
    HOW_TO_ANSWER,
    addressee,
    answer_mark,
    brief,
    circle_line,
    clean,
    clean_key,
    clean_label,
    clean_tie,
    indented,
    lost_claim,
    mark_of,
    place,
    text_conflict,
    text_mark,
)
from hivemind_helper.plan.wording import verb, worded
from hivemind_helper.store.index import Index
from hivemind_helper.store.records import NOTE_SECONDS, Card, Letter, Loss, State

_NOTE_CARDS = 40
_ANSWER_CARDS = 10
_LOSSES = 20
_MAX_OF_A_KIND = 20
_LINE_BYTES = {"goal": 500, "task": 200, "contract": 360, "decision": 300, "question": 300, "note": 240}


def write_state(clone: Clone, index: Index, member: str) -> int:
    """Returns its checksum."""
    now = time.time()
    notes, total = index.note_cards(now - NOTE_SECONDS, now + NOTE_SECONDS, _NOTE_CARDS)
    cards, left_over = index.cards(), _leftovers(index)
    state: State = {
        "cards": [*cards, *index.answer_cards(_ANSWER_CARDS), *notes],
        "older_notes": total - len(notes),
        "losses": index.losses(_LOSSES),
        "circles": [*map(circle_line, circles({card["key"]: card["after"] for card in cards if "after" in card}))],
        "letters": _letters(index, member, left_over),
        "leftovers": left_over,
    }
    files.replace(clone.path(STATE), data := encode(state).encode())
    return zlib.crc32(data)


def _leftovers(plan: Index) -> dict[str, str]:
    """By task, the goal that it is left over from."""
    tasks = plan.tasks_that_may_be_for(gone) if (gone := goals.superseded(plan)) else []
    return {clean_key(task): clean_key(goal) for task, goal in goals.leftovers(plan, tasks).items()}


def _letters(plan: Index, member: str, left_over: dict[str, str]) -> list[Letter]:
    held = {task.key: task for task in plan.held_by(member)}
    kinds = (_questions(plan, held), _doubts(held, left_over), _twins(plan, held)) if held else ()
    return [letter for kind in kinds for letter in list(kind)[-_MAX_OF_A_KIND:]]


def _letter(task: Entry, topic: str, subject: str, details: list[str], line: str, sender: str | None = None) -> Letter:
    """It is told again when one of the `details` changes, or the task moves to another worktree."""
    worktree = task.worktree or ""
    fact = text_mark(f"{topic} {task.key}", subject, [worktree, *details])
    return {"topic": topic, "fact": fact, "worktree": worktree, "line": f"❗ {line}", "sender": sender or ""}


def _questions(plan: Index, held: dict[str, Entry]) -> Iterator[Letter]:
    for question in plan.open_with("question", "task"):
        if task := held.get(question.task or ""):
            line = (
                f"{task.holder.calls(question.writer)} asks you, as the holder of {clean_label(*task.name)}, "
                f"{clean_label(*question.name)}: {brief(question.text, 800)}"
            )
            line = indented(line, HOW_TO_ANSWER)
            yield _letter(task, "question", question.key, [question.text], line, question.written_in)


def _doubts(held: dict[str, Entry], left_over: dict[str, str]) -> Iterator[Letter]:
    for task in held.values():
        if goal := left_over.get(clean_key(task.key)):
            line = indented(
                f"Your {clean_label(*task.name)} {'was' if task.goal else 'may have been'} planned for goal `{goal}`, "
                "which the team has left. Does it still apply?",
                "If so, task_update it with keep=true; if not, entry_retire it. Ask your user if unsure.",
            )
            yield _letter(task, "leftover", goal, [], line)


def _twins(plan: Index, held: dict[str, Entry]) -> Iterator[Letter]:
    for twin in plan.open_with("task", "resembles"):
        for task in (held[key] for key in twin.resembles if key in held):
            if (twin.owner, twin.worktree) != (task.owner, task.worktree):
                who = (
                    f"{task.holder.calls(twin.holder)} holds"
                    if twin.claim
                    else f"{task.holder.calls(twin.writer)} added"
                )
                line = indented(
                    f"{who} {clean_label(*twin.name)} ({brief(twin.text, 200)}), which resembles your "
                    f"{clean_label(*task.name)}.",
                    "If it is the same work, settle with question_ask who does it.",
                )
                yield _letter(
                    task,
                    "twin",
                    twin.key,
                    [twin.owner or ""],
                    line,
                    twin.claim_session if twin.claim else twin.written_in,
                )


def worktree_meant(entry: Entry, member: str) -> str | None:
    """In that member's clone, by a question, an assignment or an answer. Empty for all of them, and None for none.

    An answer's has its time too, so a later worktree of the same name does not get it.
    """
    if entry.status == "answered":
        return worktree_id(entry.creator_worktree) if entry.asker.is_in(member) else None
    if entry.to_worktree:
        return entry.to_worktree["worktree"] if entry.to_worktree["member"] == member else None
    return "" if entry.to == person_of(member) else None


def branch_that_took(plan: Plan, entry: Entry) -> str:
    """Of a task that a commit's trailer holds."""
    held = by_commit.holding_branch(plan, entry) if entry.status == "doing" else None
    return brief(held["branch"], 200) if held else ""


def card_of(plan: Plan, entry: Entry, member: str, now: float) -> Card | None:
    if entry.is_open:
        card, branch = _open_card(entry, member, now), branch_that_took(plan, entry)
        return {**card, "taken_on": branch} if branch else card
    if entry.status != "answered" or (asker := worktree_meant(entry, member)) is None:
        return None
    key = clean_key(entry.key)
    line = f"`{key}` ({brief(entry.text, 120)}): {brief(entry.answer or '', 400)}"
    at, session = int(min(entry.updated, now)), entry.written_in or ""
    return {
        "kind": "answer",
        "key": key,
        "line": line,
        "at": at,
        "fact": answer_mark(entry),
        "written_in": session,
        "only_for": asker,
    }


def loss_of(entry: Entry, history: list[Operation], member: str) -> Loss | None:
    """From the task's history, so that it does not depend on which changes a reader has met."""
    if ending := overruled_ending(entry, history, member):
        return _lost_ending(entry, ending)
    moves = [op for op in history if "status" in op["set"] or op["set"].get("retired")]
    for move in reversed(moves):
        loser = Seat(move["set"].get("owner") or "", move["set"].get("worktree") or MAIN_WORKTREE)
        is_still_held = entry.status == "doing" and loser == (entry.owner, entry.worktree or MAIN_WORKTREE)
        if move["set"].get("status") == "doing" and loser.member == member and not is_still_held:
            followed, crossed = moves[moves.index(move) + 1 :], moves[-2:-1]
            return _lost_claim(entry, move, loser, followed or crossed)
    return None


def _lost_claim(task: Entry, claim: Operation, loser: Seat, later: list[Operation]) -> Loss | None:
    """`later` has the changes of status that followed or crossed it. None if the loser has let go of it itself."""
    session, name = claim.get("session", ""), clean_label(*task.name)
    for move in (move for move in later if move["by"] == loser.member):
        has_ended_it = move["set"].get("status") != "doing"
        # Earlier releases did not record where a write came from.
        is_unplaced = loser.worktree != MAIN_WORKTREE and "worktree" not in claim and "worktree" not in move
        is_its_own = seat_of(move) == loser or is_unplaced or move["source"] in AUTOMATIC_SOURCES
        if (has_ended_it and is_its_own) or works_for(move.get("session"), session):
            return None
    if task.status == "doing":
        winner, line = task.holder, indented(*lost_claim(name, loser.calls(task.holder)))
    else:
        winner = seat_of(later[-1]) if later else Seat("someone")
        line = f"{loser.calls(winner)} {verb('task', 'doing', task.status)} {name} (you were working on it)"
    held_in = winner.worktree if winner.member == loser.member else ""
    return {
        "mark": claim["id"],
        "worktree": loser.worktree,
        "session": session,
        "held_in": held_in,
        "line": f"❗ {line}",
    }


def _lost_ending(task: Entry, ending: Operation) -> Loss:
    what, advice = (
        ("retirement", "It is still open. Tell them why, and retire it again only if they agree.")
        if ending["set"].get("retired")
        else ("finish", "It is not done. Tell them what you did, and finish it again only if they agree.")
    )
    line = indented(
        f"❗ Your {what} of {clean_label(*task.name)} gave way: {task.owner} holds it, by a claim that this clone had "
        "not seen.",
        advice,
    )
    return {
        "mark": ending["id"],
        "worktree": ending["set"].get("worktree") or ".",
        "session": ending.get("session", ""),
        "held_in": "",
        "line": line,
        "gave_way": what,
    }


def doubts_about(entry: Entry) -> list[str]:
    """What only a person can clear up, in cleaned sentences."""
    if not (entry.open_beside or entry.namesakes):
        return []
    name, found = clean_label(*entry.name), crossing_warnings(entry)
    if entry.has_unclear_addressee:
        found.append(f"The {name} is for {entry.named(entry.to)}. Add it again, for one of them by their full name.")
    if entry.has_unclear_owner:
        found.append(f"The {name} is held by {entry.named(entry.owner)}. Whoever has it takes it over.")
    return found


def crossing_warnings(entry: Entry) -> list[str]:
    shown = replace(entry, key=clean_key(entry.key), open_beside=[*map(clean_key, entry.open_beside[:3])])
    return crossings.both_open_warnings(shown)


def _open_card(entry: Entry, member: str, now: float) -> Card:
    name, us = clean_label(*entry.name), Seat(member)
    recipient = worktree_meant(entry, member) if entry.kind == "question" else None
    asked = f"from {us.calls(entry.asker)}" if entry.kind == "question" else ""
    head = us.calls(entry.writer) if entry.kind == "note" else f"`{clean_key(entry.key)}`"
    addressed = ", ".join(filter(None, (asked, addressee(entry, person_of(member)))))
    line = worded(head, brief(entry.text, _LINE_BYTES[entry.kind]), [addressed, *place(entry)])
    # A teammate's clock may run ahead, and must not pin their entries to the top.
    at = int(min(entry.idle_since, now))
    result: Card = {"kind": entry.kind, "key": clean_key(entry.key), "line": line, "at": at, "fact": mark_of(entry)}
    if entry.inferred:
        result["inferred"] = True
    if entry.code:
        result["code"] = {**clean_tie(entry.code), "traces": []}
    if entry.status == "doing":
        result["owner"], result["worktree"] = entry.named(entry.owner) or "nobody", entry.worktree or ""
    if entry.after:
        result["after"] = [clean_key(other) for other in entry.after]
    if entry.local_paths and (entry.area or entry.kind in ("contract", "decision")):
        result["paths"] = entry.paths
    if recipient is not None:
        result["for_us"], result["only_for"] = True, recipient
    if entry.kind == "task" and entry.to_worktree:
        result["to_worktree"] = entry.to_worktree
    if entry.priority is not None:
        result["priority"] = entry.priority
    if entry.area:
        result["area"] = brief(entry.area, 200)
    if entry.kind == "task" and (entry.to or entry.elsewhere):
        result["to"], result["elsewhere"] = entry.to or "", brief(entry.elsewhere or "", 100)
    if entry.owner == member and entry.status == "doing":
        result["progress"], result["branch"] = brief(entry.progress or "", 400), brief(entry.branch or "", 100)
        result["written_in"] = entry.claim_session or ""
    if entry.conflicts:
        result["conflict"] = indented(*text_conflict(name, clean(entry.text), [*map(clean, entry.conflicts)], 200))
    if doubts := doubts_about(entry):
        result["doubts"] = doubts
    if entry.breaking:
        result["latest_break"] = {"id": entry.breaking["id"], "at": int(min(entry.breaking["at"], now))}
    return result
