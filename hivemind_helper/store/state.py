"""Writing the files that hooks read, and rewriting them when they are damaged."""

import json
import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hivemind_helper.briefing.overview import NOTE_SECONDS
from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import CHANGES, PULSE, STATE
from hivemind_helper.clone.stamps import FOLLOWED
from hivemind_helper.code.breaks.impact import bars_a_name
from hivemind_helper.languages.text import parse_symbol, symbols_of
from hivemind_helper.plan import crossings, goals
from hivemind_helper.plan.crossings import overruled_ending
from hivemind_helper.plan.dependencies import circles
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Operation, encode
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
    text_mark,
)
from hivemind_helper.plan.wording import verb
from hivemind_helper.store import detected, unpushed
from hivemind_helper.store.changes import with_dependants
from hivemind_helper.store.index import Index
from hivemind_helper.store.records import Card, Letter, Loss

_NOTE_CARDS = 40
_ANSWER_CARDS = 10
_LOSSES = _QUESTIONS = 20
_FOLLOWED = 100
_DERIVED = {"held", "must_know", "addressed", "removed", "has_unpushed_ties"}
# Rotation costs every reader a briefing, so it waits for a quiet moment unless the file gets very large.
_ROTATE_WHEN_QUIET_BYTES = 512 * 1024
_QUIET_SECONDS = 300
_ROTATE_BYTES = 4 * 1024 * 1024
_MAX_OF_A_KIND = 20
_LINE_BYTES = {"goal": 500, "task": 200, "contract": 360, "decision": 300, "question": 300, "note": 240}


class ChangeFile:
    """changes.jsonl. The index records its size and checksum in the transaction that ingests the changes."""

    def __init__(self, clone: Clone, index: Index) -> None:
        self._path, self._index = clone.path(CHANGES), index
        recorded: tuple[str, int, int] = index.meta("changes") or ("", 0, 0)
        self.epoch, self.size, self._checksum = recorded

    def verify(self) -> None:
        data = files.read_bytes(self._path)
        intact = self.epoch and len(data) >= self.size and zlib.crc32(memoryview(data)[: self.size]) == self._checksum
        due = _ROTATE_WHEN_QUIET_BYTES if files.age(self._path) > _QUIET_SECONDS else _ROTATE_BYTES
        if not intact or self.size > due:
            self.start_epoch()
        elif len(data) > self.size:  # Left by a writer that was killed before its commit.
            os.truncate(self._path, self.size)

    def start_epoch(self) -> None:
        files.replace(self._path, b"")
        self._record(os.urandom(6).hex(), 0, 0)

    def append(self, lines: list[bytes]) -> None:
        if data := b"".join(lines):
            files.append(self._path, data)
            self._record(self.epoch, self.size + len(data), zlib.crc32(data, self._checksum))

    def _record(self, epoch: str, size: int, checksum: int) -> None:
        self.epoch, self.size, self._checksum = epoch, size, checksum
        self._index.set_meta("changes", [epoch, size, checksum])


def publish(clone: Clone, index: Index, pulse: dict[str, Any]) -> None:
    """Bring state.json and then pulse.json up to date. `pulse` holds the fields that the index does not know."""
    old = files.read_json(clone.path(PULSE))
    pulse = pulse | {"revision": index.meta("revision"), "has_plan": index.has_entries()}
    pulse["state_checksum"] = zlib.crc32(files.read_bytes(clone.path(STATE)))
    pulse["followed"] = zlib.crc32(files.read_bytes(clone.path(FOLLOWED)))
    inputs = ("revision", "member", "state_checksum", "followed", "detected", "unpushed")
    if any(old.get(name) != pulse.get(name) for name in inputs) or not old.keys() >= _DERIVED:
        now = time.time()
        notes, total = index.note_cards(now - NOTE_SECONDS, now + NOTE_SECONDS, _NOTE_CARDS)
        answers = index.answer_cards(_ANSWER_CARDS)
        cards = [*index.cards(), *answers]
        waiting = [json.loads(card) for card in cards if '"after":' in card]
        losses = index.losses(_LOSSES)
        left_over = _leftovers(index)
        mail = _letters(index, pulse["member"], left_over)
        parts = {
            "leftovers": encode(left_over),
            "letters": encode(mail),
            "cards": f"[{','.join([*cards, *notes])}]",
            "older_notes": total - len(notes),
            "losses": f"[{','.join(losses)}]",
            "circles": json.dumps([*map(circle_line, circles({card["key"]: card["after"] for card in waiting}))]),
        }
        state = ("{" + ",".join(f'"{name}":{part}' for name, part in parts.items()) + "}").encode()
        files.replace(clone.path(STATE), state)
        in_progress = [json.loads(card) for card in cards if '"worktree":' in card]
        held = {card["worktree"] for card in in_progress if card.get("owner") == pulse["member"]}
        pulse |= {"state_checksum": zlib.crc32(state), "held": sorted(held)}
        questions = [card for card in cards if '"for_us":' in card][-_QUESTIONS:]
        pulse["must_know"] = [json.loads(card)["mark"] for card in (*losses, *questions, *answers)]
        pulse["addressed"] = {letter["mark"]: letter["worktree"] for letter in mail}
        pulse["must_know"] += pulse["addressed"]
        pulse |= _publish_followed(clone, index, waiting, pulse["member"])
    else:
        pulse |= {name: old[name] for name in _DERIVED}
    pulse["cache_stamps"] = _cache_stamps(clone)
    if pulse != old:
        files.write_json(clone.path(PULSE), pulse)


def _publish_followed(clone: Clone, index: Index, waiting: list[Card], member: str) -> dict[str, object]:
    unmerged = [clean_key(task.key) for task in index.unmerged_tasks()]
    tasks = index.followed_tasks({*unmerged, *(key for card in waiting for key in card["after"])})
    records = [*index.followed_changes(_FOLLOWED), *(with_dependants(task, waiting) for task in tasks[:_FOLLOWED])]
    for record in records:
        record["code"] = record["code"] and unpushed.completed(clone, record["code"])
    ours = [tie for record in records if (tie := record["code"]) and tie["member"] == member]
    if changes := detected.read_ledger(clone)["changes"]:
        records += detected.records(clone, changes, records, index.open_entries("contract"))
    data = encode(records).encode() if records else b""
    if data != files.read_bytes(clone.path(FOLLOWED)):
        files.replace(clone.path(FOLLOWED), data)
    gone = [name for record in records if bars_a_name(record) for name in record["removed"]]
    return {
        "followed": zlib.crc32(data),
        "has_unpushed_ties": any(tie["landing"] == "unmerged" and tie["place"] in ("tree", "commit") for tie in ours),
        "removed": sorted({parse_symbol(name).needle for name in gone if name} - {""}),
    }


def is_published(clone: Clone, index: Index, fields: dict[str, Any]) -> bool:
    """Whether `publish` last ran with this index and these fields, and its files are as it left them."""
    expected = fields | {"revision": index.meta("revision"), "cache_stamps": _cache_stamps(clone)}
    return expected.items() <= files.read_json(clone.path(PULSE)).items()


def _cache_stamps(clone: Clone) -> list[list[int]]:
    found = [os.stat(path) for path in map(clone.path, (STATE, CHANGES, FOLLOWED)) if os.path.exists(path)]
    return [[stat.st_ino, stat.st_size, stat.st_mtime_ns] for stat in found]


def _leftovers(plan: Index) -> dict[str, str]:
    """By task, the goal that it is left over from."""
    tasks = plan.tasks_that_may_be_for(gone) if (gone := goals.superseded(plan)) else []
    return {clean_key(task): clean_key(goal) for task, goal in goals.leftovers(plan, tasks).items()}


def _letters(plan: Index, member: str, left_over: dict[str, str]) -> list[Letter]:
    held = {task.key: task for task in plan.held_by(member)}
    kinds = (_questions(plan, held), _doubts(held, left_over), _twins(plan, held)) if held else ()
    return [letter for kind in kinds for letter in list(kind)[-_MAX_OF_A_KIND:]]


def _letter(task: Entry, topic: str, subject: str, facts: list[str], line: str, sender: str | None = None) -> Letter:
    """It is told again when one of the `facts` changes, or the task moves to another worktree."""
    worktree = task.worktree or ""
    mark = text_mark(f"{topic} {task.key}", subject, [worktree, *facts])
    return {"topic": topic, "mark": mark, "worktree": worktree, "line": f"❗ {line}", "sender": sender or ""}


def _questions(plan: Index, held: dict[str, Entry]) -> Iterator[Letter]:
    for question in plan.open_with("question", "task"):
        if task := held.get(question.task or ""):
            line = (
                f"{question.author} asks you, as the holder of {clean_label(*task.name)}, "
                f"{clean_label(*question.name)}: "
                f"{brief(question.text, 800)} (reply with question_answer, or ask your user)"
            )
            yield _letter(task, "question", question.key, [question.text], line, question.written_in)


def _doubts(held: dict[str, Entry], left_over: dict[str, str]) -> Iterator[Letter]:
    for task in held.values():
        if goal := left_over.get(clean_key(task.key)):
            line = (
                f"Your {clean_label(*task.name)} {'was' if task.goal else 'may have been'} planned for goal `{goal}`, "
                "which the team has left. Does it still apply? "
                "If so, task_update it with keep=true; if not, entry_retire it. Ask your user if unsure."
            )
            yield _letter(task, "leftover", goal, [], line)


def _twins(plan: Index, held: dict[str, Entry]) -> Iterator[Letter]:
    for twin in plan.open_with("task", "resembles"):
        for task in (held[key] for key in twin.resembles if key in held):
            if (twin.owner, twin.worktree) != (task.owner, task.worktree):
                who = f"{twin.owner} holds" if twin.claim else f"{twin.author} added"
                line = (
                    f"{who} {clean_label(*twin.name)} ({brief(twin.text, 200)}), which resembles your "
                    f"{clean_label(*task.name)}. If it is the same work, settle with question_ask who does it."
                )
                yield _letter(
                    task,
                    "twin",
                    twin.key,
                    [twin.owner or ""],
                    line,
                    twin.claim_session if twin.claim else twin.written_in,
                )


def card_of(entry: Entry, member: str, now: float) -> Card | None:
    if entry.is_open:
        return _open_card(entry, member, now)
    if entry.status != "answered" or person_of(entry.creator) != person_of(member):
        return None
    key = clean_key(entry.key)
    line = f"- `{key}` ({brief(entry.text, 120)}): {brief(entry.answer or '', 400)}"
    at, session = int(min(entry.updated, now)), entry.written_in or ""
    return {"kind": "answer", "key": key, "line": line, "at": at, "mark": answer_mark(entry), "written_in": session}


def loss_of(entry: Entry, history: list[Operation], member: str) -> Loss | None:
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
