"""What others are changing in a worktree's files, as the daemon has prepared it, set against a file's text."""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import cast

from hivemind_helper.briefing.definitions import enclosing
from hivemind_helper.briefing.event import Event
from hivemind_helper.briefing.evidence import MAX_BYTES, read_file
from hivemind_helper.briefing.merging import (
    ADDED,
    DELETED,
    LINES,
    Comparison,
    clashing,
    how_they_conflict,
    moved_to,
    new_file,
    touch,
)
from hivemind_helper.briefing.migrations import slots
from hivemind_helper.briefing.shapes import Conflict, Contender, FileEdits, Forecast, Hunk, Rival
from hivemind_helper.local import files
from hivemind_helper.local.checkouts import (
    base_file,
    contested,
    folder_key,
    forecast_file,
    may_be_contested,
    rivals_file,
)
from hivemind_helper.local.clone import Clone

MAX_FILES = 50  # that one hook compares


def read_forecast(clone: Clone) -> Forecast:
    blank: Forecast = {"conflicts": [], "rivals": [], "shared": {}}
    stored = files.read_json(forecast_file(clone))
    return cast(Forecast, stored) if all(type(stored.get(n)) is type(v) for n, v in blank.items()) else blank


def read_base(clone: Clone, blob: str) -> "memoryview[int] | None":
    """The hashes of its lines, which a checksum follows. None if that is missing or damaged."""
    stored = files.read_bytes(base_file(clone, blob))
    is_sound = stored[-4:] == zlib.crc32(stored[:-4]).to_bytes(4)
    return memoryview(stored[:-4]).cast("I") if is_sound else None


class Rivals:
    """Its methods raise when the file is damaged, and the hook then asks for a rebuild."""

    def __init__(self, clone: Clone, now: float) -> None:
        self._clone, self._now, self._data = clone, now, files.read_bytes(rivals_file(clone))
        self._comparisons: dict[tuple[str, str], Comparison] = {}

    @cached_property
    def _everyone(self) -> list[Rival]:
        rivals: list[Rival] = json.loads(self._data[: self._data.find(b"\n")])
        return rivals

    def _contenders(self, key: str) -> list[Contender]:
        entries: list[Contender] = json.loads(contested(self._data, key) or b"[]")
        return [entry for entry in entries if self._everyone[entry["rival"]]["until"] > self._now]

    def may_contest(self, path: str) -> bool:
        return may_be_contested(self._data, path)

    def in_file(self, path: str) -> list[Rival]:
        return [self._everyone[entry["rival"]] for entry in self._contenders(path)]

    def conflicts(self, path: str, text: str | None) -> list[Conflict]:
        """Those that the file has with this text."""
        return [
            self._conflict(entry, path, how, ours, text, clashing(ours["edits"], entry["file"]["edits"]))
            for entry, ours, how in self._clashes(path, text)
        ]

    def against(self, event: Event) -> Iterator[tuple[str | None, Conflict, list[int]]]:
        """What `brought_by` finds for an edit that is yet to be made, each after the text that it would leave."""
        inside = {self._clone.relative(path, event.cwd): event.revisions.get(path) for path in event.edits}
        wanted = [(path, revise) for path, revise in inside.items() if path and revise and self.may_contest(path)]
        for path, revise in wanted[:MAX_FILES]:
            with suppress(ValueError):
                before = read_file(self._clone.root, path)
                if (after := revise(before)) != before and len(after or "") <= MAX_BYTES:
                    yield from ((after, *found) for found in self.brought_by(path, before, after))

    def brought_by(self, path: str, before: str | None, after: str | None) -> Iterator[tuple[Conflict, list[int]]]:
        """An edit's new conflicts, each with where their changes begin.

        Lines that differ from the base already are passed over. They are in conflict and that has been told, or a pull
        or a merge has brought them, which the daemon may not have seen yet.
        """
        for entry, ours, how in self._clashes(path, after):
            with suppress(ValueError):
                was, theirs = self._as_edits(entry, path, before), entry["file"]
                fresh = [
                    h for h in clashing(ours["edits"], theirs["edits"]) if not any(touch(h, e) for e in was["edits"])
                ]
                is_unchanged = bool(was["source"] and was["path"] and not was["edits"])
                is_new = {LINES: bool(fresh), ADDED: before is None, DELETED: is_unchanged}
                if is_new.get(how, is_unchanged or how != how_they_conflict(was, theirs)):
                    yield self._conflict(entry, path, how, was, before, fresh), [hunk[0] for hunk in fresh] or [0]

    def _clashes(self, path: str, text: str | None) -> Iterator[tuple[Contender, FileEdits, str]]:
        entries = self._contenders(path)
        beside = [entry for entry in self._contenders(folder_key(path)) if entry["file"]["path"] != path]
        taken = slots(path, text) if beside and text is not None else []
        for entry in (*entries, *(beside if taken else ())):
            with suppress(ValueError):  # The daemon has git's own comparison, and tells what this misses.
                ours = self._as_edits(entry, path, text)
                if how := how_they_conflict(ours, entry["file"]):
                    yield entry, ours, how

    def _as_edits(self, entry: Contender, path: str, text: str | None) -> FileEdits:
        theirs, source = entry["file"], entry["source"]
        edits: list[Hunk] = []
        if text is not None and source:
            edits = self._compared(theirs["blob"], text).hunks(theirs["edits"])
        elif text is not None:
            edits = [new_file(text)]
        taken = slots(path, text) if text is not None and theirs.get("slots") and not source else []
        return {"source": source, "path": "" if text is None else path, "blob": "", "edits": edits, "slots": taken}

    def _compared(self, blob: str, text: str) -> Comparison:
        if (blob, text) not in self._comparisons:
            if (stored := read_base(self._clone, blob)) is None:
                raise ValueError(blob)
            self._comparisons[blob, text] = Comparison(stored.tolist(), text)
        return self._comparisons[blob, text]

    def _conflict(
        self, entry: Contender, path: str, how: str, ours: FileEdits, text: str | None, hunks: list[Hunk]
    ) -> Conflict:
        index = moved_to(hunks[0][0], ours["edits"]) if how == LINES else -1
        return {
            "rival": self._everyone[entry["rival"]],
            "path": path,
            "how": how,
            "line": index + 1,
            "function": enclosing((text or "").split("\n"), index) if how == LINES else "",
            "theirs": entry.get("name", ""),
        }
