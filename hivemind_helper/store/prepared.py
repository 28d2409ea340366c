"""The work done ahead for hooks: an entry's card, and the record of a change to it. All text is cleaned here."""

from dataclasses import replace
from functools import cached_property

from hivemind_helper.languages.text import symbols_of
from hivemind_helper.plan import crossings
from hivemind_helper.plan.crossings import overruled_ending
from hivemind_helper.plan.dependencies import circles_among, freed_by
from hivemind_helper.plan.entry import Entry, ready_tasks
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Operation
from hivemind_helper.plan.text import (
    addressee,
    answer_mark,
    breaking_line,
    brief,
    circle_line,
    clean,
    clean_key,
    clean_label,
    code_mark,
    conflict_line,
    entry_line,
    lost_claim_line,
    mark_of,
    place,
)
from hivemind_helper.plan.wording import announces_a_break, verb, withdraws
from hivemind_helper.store.shapes import Card, Change, Loss, Snapshot

_LINE_BYTES = {"goal": 500, "task": 200, "contract": 360, "decision": 300, "question": 300, "note": 240}


def card(entry: Entry, member: str, now: float) -> Card | None:
    if entry.is_open:
        return _open_card(entry, member, now)
    if entry.status != "answered" or person_of(entry.creator) != person_of(member):
        return None
    key = clean_key(entry.key)
    line = f"- `{key}` ({brief(entry.text, 120)}): {brief(entry.answer or '', 400)}"
    at, session = int(min(entry.updated, now)), entry.written_in or ""
    return {"kind": "answer", "key": key, "line": line, "at": at, "mark": answer_mark(entry), "written_in": session}


def loss(entry: Entry, history: list[Operation], member: str) -> Loss | None:
    """From the task's history, so that it does not depend on which changes a reader has met."""
    if ending := overruled_ending(entry, history, member):
        return _lost_ending(entry, ending)
    moves = [op for op in history if "status" in op["set"] or op["set"].get("retired")]
    holder = (entry.owner, entry.worktree or ".") if entry.status == "doing" else None
    for move in reversed(moves):
        owner, worktree = move["set"].get("owner"), move["set"].get("worktree") or "."
        if move["set"].get("status") == "doing" and owner == member:
            if (owner, worktree) == holder:
                continue  # It may have taken the task from another worktree.
            name = clean_label(*entry.name)
            ender = next((other["by"] for other in reversed(moves) if other is not move), "someone")
            ended = f"{ender} {verb('task', 'doing', entry.status)} {name} (you were working on it)"
            line = lost_claim_line(name, entry.owner or "nobody", member) if holder else ended
            held_in = entry.worktree or "" if holder and entry.owner == member else ""
            return {
                "mark": move["id"],
                "worktree": worktree,
                "session": move.get("session", ""),
                "held_in": held_in,
                "line": f"❗ {line}",
            }
        if move["by"] == member and move["set"].get("status") != "doing":
            return None  # We ended it ourselves.
    return None


def _lost_ending(task: Entry, ending: Operation) -> Loss:
    what, advice = (
        ("retirement", "It is still open. Tell them why, and retire it again only if they agree.")
        if ending["set"].get("retired")
        else ("finish", "It is not done. Tell them what you did, and finish it again only if they agree.")
    )
    line = (
        f"❗ Your {what} of {clean_label(*task.name)} gave way: {task.owner} holds it, by a claim that this clone had "
        f"not seen. {advice}"
    )
    return {
        "mark": ending["id"],
        "worktree": ending["set"].get("worktree") or ".",
        "session": ending.get("session", ""),
        "held_in": "",
        "line": line,
        "gave_way": what,
    }


class OpenTasks:
    """What follows from all the open tasks, worked out at most once for a batch of changes."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @cached_property
    def _open(self) -> list[Entry]:
        return self._plan.open_entries("task")

    @cached_property
    def ready(self) -> list[Entry]:
        return ready_tasks(self._open)

    @cached_property
    def circles(self) -> list[list[str]]:
        return circles_among(self._open)


def doubts_about(entry: Entry) -> list[str]:
    """What only a person can clear up, in cleaned sentences."""
    if not (entry.open_beside or entry.namesakes):
        return []
    name, found = clean_label(*entry.name), _crossings(entry)
    if entry.to in entry.namesakes and entry.status != "doing":
        found.append(f"The {name} is for {entry.named(entry.to)}. Add it again, for one of them by their full name.")
    if entry.owner in entry.namesakes:
        found.append(f"The {name} is held by {entry.named(entry.owner)}. Whoever has it takes it over.")
    return found


def _crossings(entry: Entry) -> list[str]:
    shown = replace(entry, key=clean_key(entry.key), open_beside=[*map(clean_key, entry.open_beside[:3])])
    return crossings.both_open_warnings(shown)


def _open_card(entry: Entry, member: str, now: float) -> Card:
    name, for_us = clean_label(*entry.name), entry.kind == "question" and entry.to == person_of(member)
    asked = f"from {entry.creator}" if entry.kind == "question" else ""
    addressed = ", ".join(filter(None, (asked, addressee(entry, person_of(member)))))
    line = "- " + entry_line(entry, _LINE_BYTES[entry.kind], addressed, *place(entry))
    # A teammate's clock may run ahead, and must not pin their entries to the top.
    at = int(min(entry.idle_since, now))
    result: Card = {"kind": entry.kind, "key": clean_key(entry.key), "line": line, "at": at}
    result["mark"] = mark_of(entry)
    if entry.status == "doing":
        result["owner"], result["worktree"] = entry.named(entry.owner) or "nobody", entry.worktree or ""
    if entry.after:
        result["after"] = [clean_key(other) for other in entry.after]
    if entry.local_paths and (entry.area or entry.kind in ("contract", "decision")):
        result["paths"] = entry.paths
    if for_us:
        result["for_us"], result["inferred"] = True, entry.inferred
    if entry.area:
        result["area"] = brief(entry.area, 200)
    if entry.kind == "task" and (entry.to or entry.elsewhere):
        result["to"], result["elsewhere"] = entry.to or "", brief(entry.elsewhere or "", 100)
    if entry.owner == member and entry.status == "doing":
        result["progress"], result["branch"] = brief(entry.progress or "", 400), brief(entry.branch or "", 100)
    if entry.conflicts:
        result["conflict"] = "- " + conflict_line(name, clean(entry.text), [*map(clean, entry.conflicts)], 200)
    if doubts := doubts_about(entry):
        result["doubts"] = doubts
    if mark := entry.breaking:
        action = f"{'updated' if mark['was'] else 'added'} {name}"
        texts = clean(entry.breaking_text), clean(mark["was"]), clean(mark["branch"] or "")
        where = code_mark(entry) if entry.code and entry.code["of"] == mark["id"] else ""
        warning = breaking_line(mark["by"], action, *texts, inferred=mark["inferred"], limit=280, where=where)
        result["breaking"] = {
            "id": mark["id"],
            "at": int(min(mark["at"], now)),
            "line": warning,
            "inferred": mark["inferred"],
            "symbols": [*entry.replaces, *symbols_of(entry.key, entry.symbols)][:20],
        }
    return result


def change(
    plan: Plan, before: Entry | None, after: Entry, edits: list[Operation], member: str, tasks: OpenTasks | None = None
) -> Change:
    """`edits` are the operations that have just arrived, in order."""
    last, person, tasks = edits[-1], person_of(member), tasks or OpenTasks(plan)
    one_writer = len({(edit["by"], edit.get("session")) for edit in edits}) == 1
    withdrawn = [id_ for edit in edits for id_, stands in edit.get("stands", {}).items() if not stands]
    breaking = [edit for edit in edits if announces_a_break(edit) and edit["id"] not in withdrawn]
    just_closed = after.kind == "task" and not after.is_open and (before is None or before.is_open)
    goals = plan.open_entries("goal") if after.kind == "goal" and after.is_open else []
    goals = [goal for goal in goals if goal.area == after.area]
    asked = plan.get("task", after.task) if after.task and after.is_open else None
    is_assigned = after.kind == "task" and after.to == person and (before is None or before.to != person)
    is_question, answered = after.kind == "question", after.status == "answered"
    replaced_keys = [key for edit in edits for key in edit["set"].get("replaces", ())]
    replaced = [old for key in replaced_keys if (old := plan.get(after.kind, key))]
    rewired = after.is_open and after.after and (not before or (before.after, before.is_open) != (after.after, True))
    circle = next((keys for keys in tasks.circles if after.key in keys), None) if rewired else None
    versions = [*replaced, *([before] if before else []), after]
    unblocked = [task.key for task in tasks.ready if after.key in task.after] if just_closed else []
    lost_a_break = bool(before and before.breaking and before.breaking["id"] in withdrawn)
    return {
        "kind": after.kind,
        "key": clean_key(after.key),
        "by": _doer(last),
        "writers": _writers(before, after, edits),
        "session": last.get("session") if one_writer else None,
        "source": last["source"],
        "before": _snapshot(before) if before else None,
        "after": _snapshot(after),
        "breaking": {
            "id": after.breaking["id"],
            "by": after.breaking["by"],
            "rival_text": clean(after.breaking_text) if after.breaking_text != after.text else "",
            "was": clean(after.breaking["was"] or (replaced[0].text if replaced else "")),
            "branch": clean(after.breaking["branch"] or ""),
            "inferred": all(edit["source"] == "inferred" for edit in breaking),
        }
        if breaking and after.breaking
        else None,
        "paths": list(dict.fromkeys(path for version in versions for path in version.local_paths)),
        "symbols": list(dict.fromkeys(name for each in versions for name in symbols_of(each.key, each.symbols))),
        "replaces": [clean_key(key) for key in replaced_keys],
        "for_us": is_assigned or (is_question and (person_of(after.creator) if answered else after.to) == person),
        "to": addressee(after).removeprefix("for "),
        "holder": [asked.owner or "", asked.worktree or ""] if asked and asked.claim else [],
        "place": place(after),
        "unblocked": [*map(clean_key, unblocked)],
        "freed": [brief(sentence, 600) for sentence in freed_by(plan, after.key, unblocked)[:3]],
        "where": code_mark(after),
        "withdrawn": withdrawn,
        "only_withdraws": all(withdraws(edit) and (lost_a_break or edit["source"] == "tidy") for edit in edits),
        "competing": [clean_key(goal.key) for goal in goals] if len(goals) > 1 else [],
        "circle": circle_line([*map(clean_key, circle)]) if circle else "",
        "crossings": _crossings(after) if after.open_beside else [],
        "marks": [mark_of(after), *([answer_mark(after)] if answered else [])],
    }


def _doer(edit: Operation) -> str:
    """A confirmed claim is its holder's deed, whoever restates it."""
    return (edit["set"].get("confirmed") and edit["set"].get("owner")) or edit["by"]


def _writers(before: Entry | None, after: Entry, edits: list[Operation]) -> dict[str, str]:
    writers: dict[str, str] = {
        field: edit["by"] for edit in edits for field in ("answer", "text") if field in edit["set"]
    }
    if "text" in writers:
        writers["text"] = after.author  # Of two at once, the later need not be the one that shows.
    if before is None or (before.status, before.owner) != (after.status, after.owner):
        moves = [
            edit
            for edit in edits
            if after.status == ("retired" if edit["set"].get("retired") else edit["set"].get("status"))
        ]
        writers["status"] = _doer(moves[-1] if moves else edits[0])
    return writers


def _snapshot(entry: Entry) -> Snapshot:
    return {
        "text": clean(entry.text),
        "status": entry.status,
        "owner": entry.owner,
        "worktree": entry.worktree,
        "claim_session": entry.claim_session,
        "rivals": [clean(text) for text in entry.conflicts[:3]],
        "answer": brief(entry.answer or "", 2000),
        "reason": clean(entry.reason or ""),
        "details": [entry.paths, entry.symbols, entry.after, [entry.to or "", entry.task or "", *place(entry)]],
    }
