"""How the followed changes bear on one worktree: whether it has their code, and which of its lines use them.

Hooks ask this, so it waits for no parser. search.py prepares their answers, in checkouts.json.
"""

import os
import sys
import time
from collections.abc import Mapping
from functools import cached_property

from hivemind_helper.clone.files import modified
from hivemind_helper.clone.globs import Files
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.stamps import head_stamp
from hivemind_helper.code.checkouts import Checkout, Parsed, current_branch, read_checkout
from hivemind_helper.code.content import WorkTree, holds, short_hash, squeezed
from hivemind_helper.languages.records import Use
from hivemind_helper.languages.text import definitions_in, matchers, uses_in
from hivemind_helper.plan.operation import Verdict, worktree_id
from hivemind_helper.plan.seats import Seat
from hivemind_helper.store.records import Change, bars_a_name

MAX_FILES = 100
MAX_FILE_BYTES = 256 * 1024
MAX_TOTAL_BYTES = 2 * 1024 * 1024
SCAN_SECONDS = 1.0
ANY_FROM_OUTSIDE = ""  # in place of a change's id: for all that were not made in this clone
# Where a change stands for a reader. It is told when that differs from what it last knew.
AGREED, UNMERGED, MERGED, HERE = "agreed", "unmerged", "merged", "here"
LEAVING, WITHDRAWN = "leaving", "withdrawn"  # while this checkout still has it, and once it does not


def guessed_uses(change: Change | None, symbols: list[str], path: str, text: str, surroundings: str = "") -> list[int]:
    """By the text. Nobody chose a detected change's key, and it may well be a name that other files have too."""
    wanted, detection = matchers(symbols), change.get("detection") if change else None
    if not detection:
        return uses_in(wanted, path, text, surroundings)
    whole, hint = f"{text}\n{surroundings}", detection["hint"]
    if hint is None or hint not in whole.lower():
        return []
    numbers = uses_in(wanted, path, text, surroundings)
    has_its_own = numbers and path != detection["path"] and definitions_in(wanted, whole)
    return [] if has_its_own else numbers


def query_name(change: Change | None, symbol: str) -> str:
    """Under which its uses are prepared. A detected change knows the file that defines it."""
    return f"{change['id']} {symbol}" if change and "detection" in change else symbol


def read_source(root: str, path: str, limit: int = MAX_FILE_BYTES) -> str:
    full = os.path.join(root, path)
    try:
        if not os.path.isfile(full):  # Opening a pipe would block the agent.
            return ""
        with open(full, "rb") as file:
            data = file.read(limit)
    except OSError:
        return ""
    return "" if b"\0" in data[:1024] else data.decode(errors="replace")


class Scan:
    """Looks through files, from the last. The limits hold across all the contracts of one reply.

    What the parsers have `prepared` is taken as it is. Only lines that they have not seen are judged by their text.
    """

    def __init__(
        self,
        root: str,
        paths: list[str],
        *,
        limited: bool = True,
        prepared: Parsed | None = None,
        parsed_at: Mapping[str, float] | None = None,
        merged: Mapping[str, list[str]] | None = None,
    ) -> None:
        """`merged` has further files, which count only for the change whose id they are under."""
        self._merged = merged or {}
        self._further = set[str]().union(*self._merged.values()).difference(paths)
        self._root, self._paths = root, [*paths[::-1], *sorted(self._further)]
        self._readable = self._paths[: MAX_FILES if limited else None]
        self._prepared, self._parsed_at = prepared or {}, parsed_at or {}
        self._remaining = MAX_TOTAL_BYTES if limited else sys.maxsize
        self._deadline = time.thread_time() + SCAN_SECONDS if limited else float("inf")
        self._texts: dict[str, str] = {}
        self.files = Files(paths)

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = read_source(self._root, path, min(MAX_FILE_BYTES, self._remaining))
            self._remaining -= len(self._texts[path])
        return self._texts[path]

    @cached_property
    def _edited(self) -> list[str]:
        """Since the parsers saw them."""
        return [path for path in self._readable if self._parsed_at.get(path) != modified(f"{self._root}/{path}")]

    def uses(self, symbols: list[str], change: Change | None = None) -> list[Use]:
        """The first in each file, then the rest."""
        found: dict[str, set[int]] = {}
        unprepared = [symbol for symbol in symbols if query_name(change, symbol) not in self._prepared]
        waits_for_the_parsers = change is not None and "detection" in change
        for path in self._readable if unprepared and not waits_for_the_parsers else ():
            found[path] = set(self._guess(change, unprepared, path))
        for symbol in (symbol for symbol in symbols if symbol not in unprepared):
            for path, numbers in self._parsed(change, symbol).items():
                found.setdefault(path, set()).update(numbers)
        passed_over = self._passed_over(change)
        paths = [path for path in self._paths if found.get(path) and path not in passed_over] if found else []
        places = [[Use(path, number) for number in sorted(found[path])] for path in paths]
        return [*(each[0] for each in places), *(place for each in places for place in each[1:])]

    def _passed_over(self, change: Change | None) -> set[str]:
        is_from_here = change and change["code"] and change["code"].get("in_this_clone")
        ids = [*([change["id"]] if change else []), *([] if is_from_here else [ANY_FROM_OUTSIDE])]
        return self._further.difference(*(self._merged.get(id_, ()) for id_ in ids))

    def _guess(self, change: Change | None, symbols: list[str], path: str) -> list[int]:
        return guessed_uses(change, symbols, path, self._text(path)) if time.thread_time() < self._deadline else []

    def _parsed(self, change: Change | None, symbol: str) -> dict[str, list[int]]:
        verdicts = self._prepared[query_name(change, symbol)]
        found = {path: [number for number, _ in lines if number] for path, lines in verdicts.items()}
        for path in self._edited:
            found[path] = self._guess(change, [symbol], path)
            if path in verdicts and time.thread_time() < self._deadline:
                is_a_use = {hash_: bool(number) for number, hash_ in sorted(verdicts[path])}
                hashes = enumerate((short_hash(squeezed(line)) for line in self._text(path).split("\n")), 1)
                found[path] = [number for number, hash_ in hashes if is_a_use.get(hash_, number in found[path])]
        return {path: numbers for path, numbers in found.items() if numbers}


class CheckoutView:
    def __init__(
        self, clone: Clone, member: str, written: list[str], changes: list[Change], *, limited: bool = True
    ) -> None:
        """`written` has the files that an agent wrote. Only a hook's time is `limited`."""
        self.clone, self.member, self.written, self._limited = clone, member, written, limited
        self.changes, self.seat = changes, Seat(member, clone.worktree)
        self.worktree_id = worktree_id(clone.as_a_writer)
        self._tree, self._here = WorkTree(clone.root), dict[str, bool]()
        self._seconds_left = SCAN_SECONDS if limited else float("inf")

    @cached_property
    def checkout(self) -> Checkout:
        return read_checkout(self.clone)

    @cached_property
    def branch(self) -> str:
        return current_branch(self.clone)

    @cached_property
    def scan(self) -> Scan:
        """Over the whole line of work. It starts from the end, so with what the agent wrote."""
        seen = self.checkout
        has_switched = seen["branch"] != self.branch and seen["stamp"] != head_stamp(self.clone)
        others = [] if has_switched else [path for path in reversed(seen["files"]) if path not in self.written]
        paths, merged = [*others, *self.written], {} if has_switched else seen["merged_files"]
        return Scan(
            self.clone.root,
            paths,
            limited=self._limited,
            prepared=seen["uses"],
            parsed_at=seen["parsed"],
            merged=merged,
        )

    def look_at(self, written: list[str]) -> None:
        """From now on, in place of the files that it was given."""
        self.written = written
        vars(self).pop("scan", None)

    def find(self, id_: str) -> Change | None:
        return next((change for change in self.changes if change["id"] == id_), None)

    def is_here(self, change: Change) -> bool:
        """By the files themselves, so that a pull counts at once. History settles it where they were rewritten."""
        if change["code"] and "elsewhere" in change["code"]:  # No pull brings it, so its merge is what counts.
            return change["code"]["landing"] == "merged"
        if change["id"] not in self._here:
            began, code = time.thread_time(), change["code"]
            in_history = change["id"] in self.checkout["contains"] and self.checkout["stamp"] == head_stamp(self.clone)
            in_time = self._seconds_left > 0
            self._here[change["id"]] = bool(code and (in_history or (in_time and holds(self._tree, code["traces"]))))
            self._seconds_left -= time.thread_time() - began
        return self._here[change["id"]]

    def stage(self, change: Change) -> str:
        if change["withdrawn"]:
            return LEAVING if self.is_here(change) else WITHDRAWN
        if change["code"] is None:
            return AGREED
        return HERE if self.is_here(change) else MERGED if change["code"]["landing"] == "merged" else UNMERGED

    def is_own(self, change: Change) -> bool:
        """Whether this very line of work made it. Another branch of the same clone is like a teammate's."""
        code, here = change["code"], line_id(self.branch, self.clone.worktree)
        if code is None:
            return self.seat == (change["by"], change["worktree"])
        return change["by"] == self.member and line_id(code["branch"], code["worktree"]) == here

    def author_of(self, change: Change) -> str:
        return self.seat.calls((change["by"], change["worktree"]))

    def verdict(self, change: Change) -> Verdict | None:
        """This worktree's."""
        return change["verdicts"].get(self.worktree_id)

    def bars_a_name(self, change: Change) -> bool:
        return bars_a_name(change) and self.verdict(change) != "unaffected"

    def names_at_stake(self, change: Change) -> list[str]:
        """A removed name for as long as it is used. Anything else until a receipt, if the work is older than it."""
        if self.verdict(change) == "unaffected":
            return []
        is_later_work = change["id"] in self.checkout["began_with"] and self.checkout["branch"] == self.branch
        wants_a_receipt = not self._limited and change["by"] != self.member and "detection" not in change
        excused = self.verdict(change) or (is_later_work and not wants_a_receipt)
        return change["removed"] + ([] if excused else change["reshaped"])

    def uses(self, change: Change) -> list[Use]:
        places, seen = self.scan.uses(self.names_at_stake(change), change), self.checkout
        if places and change["id"] in seen["older_uses"] and seen["branch"] == self.branch:
            return [place for place in places if place.path in seen["older_uses"][change["id"]]]
        return places

    def overlap(self, change: Change) -> list[str]:
        return Files(self.written).under(change["paths"])

    def unadapted(self) -> list[tuple[Change, list[Use]]]:
        """Teammates' breaking changes, with the uses here that still need work."""
        found, named = [], set[tuple[str, Use]]()
        for change in self.changes:
            if change["breaking"] and not self.is_own(change):
                places = [place for place in self.uses(change) if (change["key"], place) not in named]
                named.update((change["key"], place) for place in places)
                found += [(change, places)] if places else []
        return found
