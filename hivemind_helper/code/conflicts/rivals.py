"""What others are changing in a worktree's files, as the daemon has prepared it, set against a file's text."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import cast

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.stamps import base_file, contested, folder_key, forecast_file, may_be_contested, rivals_file
from hivemind_helper.code.conflicts.rules import (
    ADDED,
    DELETED,
    LINES,
    MIGRATION,
    BaseComparison,
    Conflict,
    Contender,
    Forecast,
    Rival,
    clashing,
    how_they_conflict,
    meeting,
    moved_to,
    new_file,
    slots,
)
from hivemind_helper.code.content import FileEdits, Hunk, name_of
from hivemind_helper.languages.text import enclosing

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


def conflict_of(
    rival: Rival, theirs: Contender, ours: FileEdits, how: str, text: str | None, hunks: Sequence[Hunk] = ()
) -> Conflict:
    """`text` is our file with `ours` made. The place is that of the first of `hunks`, or of all that clash."""
    path, line, function = name_of(ours), 0, ""
    if how == LINES:
        index = moved_to((hunks or clashing(ours["edits"], theirs["file"]["edits"]))[0][0], ours["edits"])
        line, function = index + 1, enclosing((text or "").split("\n"), index)
    other = theirs.get("name", "")
    return {"rival": rival, "path": path, "how": how, "line": line, "function": function, "theirs": other}


class Rivals:
    """Its methods raise when the file is damaged, and the hook then asks for a rebuild."""

    def __init__(self, clone: Clone, now: float) -> None:
        self._clone, self._now, self._data = clone, now, files.read_bytes(rivals_file(clone))
        self._comparisons: dict[tuple[str, str], BaseComparison] = {}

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
        """Those that the file has with this text. Whether a migration is new, only the daemon knows."""
        return [
            conflict_of(self._everyone[entry["rival"]], entry, ours, how, text)
            for entry, ours, how in self._clashes(path, text)
            if how != MIGRATION
        ]

    def brought_by(self, path: str, before: str | None, after: str | None) -> Iterator[tuple[Conflict, list[Hunk]]]:
        """An edit's new conflicts, each with their side of it.

        Lines that differ from the base already are passed over. They are in conflict and that has been told, or a pull
        or a merge has brought them, which the daemon may not have seen yet.
        """
        for entry, ours, how in self._clashes(path, after):
            with suppress(ValueError):
                was, theirs = self._as_edits(entry, path, before), entry["file"]
                hunks = clashing(ours["edits"], theirs["edits"])
                known = {tuple(their) for _, their in meeting(was["edits"], hunks)}
                fresh = [hunk for hunk in hunks if tuple(hunk) not in known]
                is_unchanged = bool(was["source"] and was["path"] and not was["edits"])
                is_new = {LINES: bool(fresh), ADDED: before is None, DELETED: is_unchanged}
                if is_new.get(how, is_unchanged or how != how_they_conflict(was, theirs)):
                    rival = self._everyone[entry["rival"]]
                    yield conflict_of(rival, entry, {**was, "path": path}, how, before, fresh), fresh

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

    def _compared(self, blob: str, text: str) -> BaseComparison:
        if (blob, text) not in self._comparisons:
            if (stored := read_base(self._clone, blob)) is None:
                raise ValueError(blob)
            self._comparisons[blob, text] = BaseComparison(stored.tolist(), text)
        return self._comparisons[blob, text]
