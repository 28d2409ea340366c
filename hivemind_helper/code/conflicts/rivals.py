"""What others are changing in a worktree's files, as the daemon has prepared it, set against a file's text."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.stamps import LISTING, contested, folder_key, may_be_contested, rivals_file
from hivemind_helper.code.conflicts.migrations import slots
from hivemind_helper.code.conflicts.rules import (
    ADDED,
    DELETED,
    EVERY_LINE,
    LINES,
    RENAMED,
    TRUNKS,
    Conflict,
    Contender,
    Finding,
    Rival,
    clashing,
    how_they_conflict,
    meeting,
    moved_to,
    new_file,
)
from hivemind_helper.code.content import Content, FileEdits, Hunk, name_of
from hivemind_helper.languages.text import enclosing

MAX_FILES = 50  # that one hook compares
_MAX_PLACES = 30  # in one file, that are named by their functions
_GIT_SECONDS = 1.5  # for all of them
_Texts = Sequence[str | None]  # versions of one file
_Meeting = tuple[Contender, list[FileEdits]]  # a rival's change, and each of those versions against the same base


class Presence(NamedTuple):
    """Another line of work in a file."""

    rival: Rival
    functions: list[str]  # in which it changes lines
    neighbours: list[str]  # next to which it only adds lines
    fate: str  # `deleted`, `renamed` or `added`, if it does more than change lines


def finding_of(theirs: Contender, ours: FileEdits, how: str, hunks: Sequence[Hunk] = ()) -> Finding:
    """The place is that of the first of `hunks`, or of all that clash."""
    first = (hunks or clashing(ours["edits"], theirs["file"]["edits"]))[0][0] if how == LINES else None
    return Finding(
        name_of(ours), how, 0 if first is None else moved_to(first, ours["edits"]) + 1, theirs.get("name", "")
    )


def conflict_of(rival: Rival, found: Finding, text: str | None) -> Conflict:
    """`text` is our file."""
    path, how, line, theirs = found
    function = enclosing((text or "").split("\n"), line - 1) if line else ""
    return {"rival": rival, "path": path, "how": how, "line": line, "function": function, "theirs": theirs}


class Rivals:
    """Its methods raise when the file is damaged, and the hook then asks for a rebuild."""

    def __init__(self, clone: Clone, now: float) -> None:
        self._clone, self._now, self._deadline = clone, now, time.monotonic() + _GIT_SECONDS

    @cached_property
    def _data(self) -> bytes:
        return files.read_bytes(rivals_file(self._clone))

    @cached_property
    def _everyone(self) -> list[Rival]:
        rivals: list[Rival] = json.loads(self._data[: self._data.find(b"\n")])
        return rivals

    @cached_property
    def _heads(self) -> dict[str, str]:
        heads: dict[str, str] = files.read_json(self._clone.path(LISTING)).get("heads", {})
        return heads

    def is_current(self, rival: Rival) -> bool:
        """Not once the host has shown something new, until the daemon has seen what that means for it."""
        as_of = rival.get("as_of", {}).items()
        return rival["until"] > self._now and all(self._heads.get(branch, "") == commit for branch, commit in as_of)

    def _contenders(self, key: str) -> list[Contender]:
        entries: list[Contender] = json.loads(contested(self._data, key) or b"[]")
        return [entry for entry in entries if self.is_current(self._everyone[entry["rival"]])]

    def may_contest(self, path: str) -> bool:
        return may_be_contested(self._data, path)

    def in_file(self, path: str) -> list[Rival]:
        """Without the default branch. It asks git nothing."""
        found = (self._everyone[entry["rival"]] for entry in self._contenders(path))
        return [rival for rival in found if rival["kind"] not in TRUNKS]

    def presences(self, path: str, text: str | None) -> Iterator[Presence]:
        """The same, with where they are in the file as it has this text."""
        lines, in_file = (text or "").split("\n"), self.in_file(path)
        for entry, (ours,) in self._meetings(path, [text]):
            theirs, rival = entry["file"], self._everyone[entry["rival"]]
            if rival in in_file:
                hunks = theirs["edits"][:_MAX_PLACES] if theirs["source"] and theirs["path"] else []
                places = [(moved_to(start, ours["edits"]), start == stop) for start, stop, *_ in hunks]
                functions = [enclosing(lines, index) for index, only_adds in places if not only_adds]
                neighbours = [enclosing(lines, max(0, index - 1)) for index, only_adds in places if only_adds]
                fate = DELETED if not theirs["path"] else ADDED if not theirs["source"] else ""
                yield Presence(rival, functions, neighbours, fate or (RENAMED if theirs["path"] != path else ""))

    def brought_by(self, path: str, before: str | None, after: str | None) -> Iterator[Conflict]:
        """An edit's new conflicts with code that is in reach.

        Lines that differ from the base already are passed over. They are in conflict and that has been told, or a pull
        or a merge has brought them, which the daemon may not have seen yet.
        """
        for entry, (was, ours) in self._meetings(path, [before, after]):
            theirs = entry["file"]
            how, hunks = how_they_conflict(ours, theirs), clashing(ours["edits"], theirs["edits"])
            known = {tuple(their) for _, their in meeting(was["edits"], hunks)}
            fresh = [hunk for hunk in hunks if tuple(hunk) not in known]
            is_unchanged = bool(was["source"] and was["path"] and not was["edits"])
            is_new = {LINES: bool(fresh), ADDED: before is None, DELETED: is_unchanged}
            rival = self._everyone[entry["rival"]]
            is_pushed = "unread" in theirs or (rival["fetch"] and EVERY_LINE in map(tuple, theirs["edits"]))
            is_in_reach = is_pushed or rival["kind"] != "teammate"
            if how and is_in_reach and is_new.get(how, is_unchanged or how != how_they_conflict(was, theirs)):
                found = finding_of(entry, {**was, "path": path}, how, fresh)
                yield conflict_of(rival, found, before)

    def _meetings(self, path: str, texts: _Texts) -> list[_Meeting]:
        """Raises ValueError if git fails or is slow. The daemon then tells what this misses."""
        beside = [entry for entry in self._contenders(folder_key(path)) if entry["file"]["path"] != path]
        entries = [*self._contenders(path), *(beside if beside and slots(path, texts[-1] or "") else ())]
        return _before(self._deadline, lambda: _compared(self._clone, entries, path, texts)) if entries else []


def _before(deadline: float, ask_git: Callable[[], list[_Meeting]]) -> list[_Meeting]:
    """In a thread, which is left behind if git is stuck."""
    # Most edits are in nobody else's file, and need not pay for these imports.
    from concurrent.futures import Future

    from hivemind_helper.clone.git import GitError

    answer = Future[list[_Meeting]]()

    def run() -> None:
        try:
            answer.set_result(ask_git())
        except Exception as error:
            answer.set_exception(error)

    if time.monotonic() < deadline:
        threading.Thread(target=run, daemon=True).start()
    try:
        return answer.result(deadline - time.monotonic())
    except (TimeoutError, GitError) as error:
        raise ValueError("git gave no answer") from error


def _compared(clone: Clone, entries: list[Contender], path: str, texts: _Texts) -> list[_Meeting]:
    from hivemind_helper.code import diffs
    from hivemind_helper.code.conflicts import align
    from hivemind_helper.code.trees import Trees

    with closing(Trees(clone)) as trees:
        theirs = align.read(trees, [entry["file"] for entry in entries])
        bases = {entry["file"]["blob"]: trees.content(entry["file"]["blob"]) for entry in entries if entry["source"]}
    changes = {
        (blob, text): diffs.FileChange(path, path, blob, base, Content(text))
        for blob, base in bases.items()
        for text in texts
        if base and text is not None
    }
    diffs.find_edits(list(changes.values()))

    def as_edits(entry: Contender, text: str | None) -> FileEdits:
        source, change = entry["source"], changes.get((entry["file"]["blob"], text or ""))
        edits = [] if text is None else align.hunks_of(change, False) if source and change else [new_file(text)]
        taken = slots(path, text) if text is not None and entry["file"].get("slots") and not source else []
        return {"source": source, "path": "" if text is None else path, "blob": "", "edits": edits, "slots": taken}

    return [
        ({**entry, "file": file}, [as_edits(entry, text) for text in texts])
        for entry, file in zip(entries, theirs, strict=True)
        if not entry["source"] or bases[entry["file"]["blob"]]
    ]
