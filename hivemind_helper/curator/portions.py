"""The whole plan as a model reads it, in as many requests as it takes."""

import json
import time
from itertools import combinations

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.resemblance import related
from hivemind_helper.plan.text import age, brief, clean_key

BLOCK_BYTES = 50_000  # A request holds two.
_MOST_BLOCKS_TO_PAIR = 5


def label(entry: Entry) -> str:
    return f"{entry.kind}:{clean_key(entry.key)}"


class Portions:
    def __init__(self, entries: list[Entry], text_bytes: int) -> None:
        now = time.time()
        self._entries = entries
        self._lines = {entry.name: _line(entry, text_bytes, now) for entry in entries}
        self._by_label = {label(entry): entry for entry in entries}

    def find(self, reference: str) -> Entry | None:
        """The entry that a model means. Models often leave off the kind."""
        name = reference.strip("` ")
        by_key = [entry for entry in self._entries if clean_key(entry.key) == name]
        return self._by_label.get(name) or (by_key[0] if len(by_key) == 1 else None)

    def requests(self) -> list[str]:
        """Every entry is in one. Any two meet in one, unless the plan is so large that only related ones do."""
        blocks = self._blocks(self._entries)
        if len(blocks) <= 2:
            groups = [self._entries] if self._entries else []
        elif len(blocks) <= _MOST_BLOCKS_TO_PAIR:
            groups = [[*one, *other] for one, other in combinations(blocks, 2)]
        else:
            groups = [[*block, *self._nearest(block)] for block in blocks]
        return ["\n".join(["OPEN ENTRIES", *(self._lines[entry.name] for entry in group)]) for group in groups]

    def numbered_requests(self) -> list[tuple[str, str]]:
        """Each with what to say while the model reads it."""
        requests = self.requests()
        parts = [f" (part {n + 1} of {len(requests)})" if len(requests) > 1 else "" for n in range(len(requests))]
        return [(request, f"Reading the plan{part}") for request, part in zip(requests, parts, strict=True)]

    def _nearest(self, block: list[Entry]) -> list[Entry]:
        inside = {entry.name for entry in block}
        outside = [entry for entry in self._entries if entry.name not in inside]
        goals = [entry for entry in outside if entry.kind == "goal"]
        topic = " ".join(f"{entry.key} {entry.text[:400]}" for entry in block)
        nearest = {entry.name: entry for entry in (*goals, *related(topic, outside, limit=len(outside)))}
        return self._blocks(list(nearest.values()))[0]

    def _blocks(self, entries: list[Entry]) -> list[list[Entry]]:
        blocks: list[list[Entry]] = [[]]
        room = BLOCK_BYTES
        for entry in entries:
            size = len(self._lines[entry.name].encode()) + 1
            if size > room and blocks[-1]:
                blocks.append([])
                room = BLOCK_BYTES
            blocks[-1].append(entry)
            room -= size
        return blocks


def _line(entry: Entry, text_bytes: int, now: float) -> str:
    fields = {
        "id": label(entry),
        "text": brief(entry.text, text_bytes),
        "rival": brief(" / ".join(entry.conflicts), text_bytes),
        "age": age(now - entry.updated),
        "in_progress": entry.status == "doing",
        "inferred": entry.inferred,
    }
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)
