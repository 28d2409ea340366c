"""Writing the files that hooks read, and rewriting them when they are damaged."""

import json
import os
import time
import zlib
from typing import Any

from hivemind_helper.briefing.overview import NOTE_SECONDS
from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import CHANGES, PULSE, STATE
from hivemind_helper.clone.stamps import FOLLOWED
from hivemind_helper.code.breaks.impact import bars_a_name
from hivemind_helper.languages.text import parse_symbol
from hivemind_helper.plan.dependencies import circles
from hivemind_helper.plan.operation import encode
from hivemind_helper.plan.text import circle_line, clean_key
from hivemind_helper.store import detected, letters, unpushed
from hivemind_helper.store.followed import with_dependants
from hivemind_helper.store.index import Index
from hivemind_helper.store.shapes import Card

_NOTE_CARDS = 40
_ANSWER_CARDS = 10
_LOSSES = _QUESTIONS = 20
_FOLLOWED = 100
_DERIVED = {"held", "must_know", "addressed", "removed", "has_unpushed_ties"}
# Rotation costs every reader a briefing, so it waits for a quiet moment unless the file gets very large.
_ROTATE_WHEN_QUIET_BYTES = 512 * 1024
_QUIET_SECONDS = 300
_ROTATE_BYTES = 4 * 1024 * 1024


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
        left_over = letters.leftovers(index)
        mail = letters.letters(index, pulse["member"], left_over)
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
