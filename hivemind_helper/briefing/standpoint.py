"""A followed change as one checkout stands to it: whether the code is here, and which lines of its work use it."""

import json
import time
from functools import cached_property

from hivemind_helper.briefing.evidence import WorkTree, holds
from hivemind_helper.briefing.paths import Files
from hivemind_helper.briefing.shapes import Checkout, Followed
from hivemind_helper.briefing.usage import SCAN_SECONDS, Scan
from hivemind_helper.local import files
from hivemind_helper.local.checkouts import CHECKOUTS, FOLLOWED, head_stamp
from hivemind_helper.local.clone import Clone

# Where a change stands for a reader. It is told when that differs from what it last knew.
AGREED, UNMERGED, MERGED, HERE = "agreed", "unmerged", "merged", "here"
LEAVING, WITHDRAWN = "leaving", "withdrawn"  # while this checkout still has it, and once it does not
_NOTHING_SEEN: Checkout = {
    "stamp": 0,
    "branch": "",
    "files": {},
    "contains": [],
    "began_with": [],
    "contracts": {},
    "examined": {},
    "using": {},
    "uses": {},
    "parsed": {},
    "older_uses": {},
    "used": [],
}


def read_checkout(clone: Clone) -> Checkout:
    seen = files.read_json(clone.path(CHECKOUTS)).get(clone.worktree)
    sound = isinstance(seen, dict) and all(type(seen.get(name)) is type(blank) for name, blank in _NOTHING_SEEN.items())
    return seen if sound else _NOTHING_SEEN  # type: ignore[return-value]


class Standpoint:
    def __init__(self, clone: Clone, member: str, written: list[str], *, limited: bool = True) -> None:
        """`written` has the files that an agent wrote. Only a hook's time is `limited`."""
        self.clone, self.member, self.written, self._limited = clone, member, written, limited
        self._tree, self._here = WorkTree(clone.root), dict[str, bool]()
        self._seconds_left = SCAN_SECONDS if limited else float("inf")

    @cached_property
    def followed(self) -> list[Followed]:
        """Latest first. Raises when the file is damaged, and the hook then asks for a rebuild."""
        records: list[Followed] = json.loads(files.read_bytes(self.clone.path(FOLLOWED)) or b"[]")
        return records

    @cached_property
    def checkout(self) -> Checkout:
        return read_checkout(self.clone)

    @cached_property
    def branch(self) -> str:
        head = files.read_text(f"{self.clone.git_dir}/HEAD").strip()
        if head.endswith("/.invalid"):  # The reftable format keeps only a placeholder there.
            return self.checkout["branch"]
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    @cached_property
    def scan(self) -> Scan:
        """Over the whole line of work. It starts from the end, so with what the agent wrote."""
        others = [path for path in reversed(self.checkout["files"]) if path not in self.written]
        paths, seen = [*others, *self.written], self.checkout
        return Scan(self.clone.root, paths, limited=self._limited, prepared=seen["uses"], parsed_at=seen["parsed"])

    def look_at(self, written: list[str]) -> None:
        """From now on, in place of the files that it was given."""
        self.written = written
        vars(self).pop("scan", None)

    def find(self, id_: str) -> Followed | None:
        return next((record for record in self.followed if record["id"] == id_), None)

    def is_here(self, record: Followed) -> bool:
        """By the files themselves, so that a pull counts at once. History settles it where they were rewritten."""
        if record["code"] and "elsewhere" in record["code"]:  # No pull brings it, so its merge is what counts.
            return record["code"]["landing"] == "merged"
        if record["id"] not in self._here:
            began, code = time.process_time(), record["code"]
            in_history = record["id"] in self.checkout["contains"] and self.checkout["stamp"] == head_stamp(self.clone)
            in_time = self._seconds_left > 0
            self._here[record["id"]] = bool(code and (in_history or (in_time and holds(self._tree, code["traces"]))))
            self._seconds_left -= time.process_time() - began
        return self._here[record["id"]]

    def stage(self, record: Followed) -> str:
        if record["withdrawn"]:
            return LEAVING if self.is_here(record) else WITHDRAWN
        if record["code"] is None:
            return AGREED
        return HERE if self.is_here(record) else MERGED if record["code"]["landing"] == "merged" else UNMERGED

    def is_own(self, record: Followed) -> bool:
        """Whether this very line of work made it. Another branch of the same clone is like a teammate's."""
        code = record["code"]
        return record["by"] == self.member and (code is None or code["branch"] == self.branch)

    def names_at_stake(self, record: Followed) -> list[str]:
        """A removed name for as long as it is used. Anything else until a receipt, if the work is older than it."""
        if record["verdict"] == "unaffected":
            return []
        is_later_work = record["id"] in self.checkout["began_with"] and self.checkout["branch"] == self.branch
        wants_a_receipt = not self._limited and record["by"] != self.member and "detection" not in record
        excused = record["verdict"] or (is_later_work and not wants_a_receipt)
        return record["removed"] + ([] if excused else record["reshaped"])

    def uses(self, record: Followed) -> list[str]:
        """As `path:line`."""
        places, seen = self.scan.uses(self.names_at_stake(record), record), self.checkout
        if places and record["id"] in seen["older_uses"] and seen["branch"] == self.branch:
            return [place for place in places if place.rpartition(":")[0] in seen["older_uses"][record["id"]]]
        return places

    def overlap(self, record: Followed) -> list[str]:
        return Files(self.written).under(record["paths"])

    def unadapted(self) -> list[tuple[Followed, list[str]]]:
        """Teammates' breaking changes, with the uses here that still need work."""
        found, named = [], set[tuple[str, str]]()
        for record in self.followed:
            if record["breaking"] and not self.is_own(record):
                places = [place for place in self.uses(record) if (record["key"], place) not in named]
                named.update((record["key"], place) for place in places)
                found += [(record, places)] if places else []
        return found


def bars_a_name(record: Followed) -> bool:
    return bool(record["code"] and record["removed"]) and record["verdict"] != "unaffected"
