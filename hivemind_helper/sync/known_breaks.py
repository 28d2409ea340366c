"""The detected changes that a clone follows, while a round updates them."""

import time
from collections.abc import Sequence
from typing import cast

from hivemind_helper.checkout import searching
from hivemind_helper.checkout.lines import Line
from hivemind_helper.interfaces.literals import without_new_literals
from hivemind_helper.interfaces.records import InterfaceChange
from hivemind_helper.local.session import KEEP_SECONDS
from hivemind_helper.plan.operation import Landing
from hivemind_helper.store.detected import Break, Detected, id_of

MAX_CHANGES = 300
_ABANDONED_SECONDS = 2 * 86400


def subject(change: Break) -> tuple[str, str, str]:
    """What it changes, whatever that becomes."""
    return change["key"], change["source"], change["old"]


def is_merged_as(unmerged: Break, merged: Break) -> bool:
    """Unpushed work hides its new literals."""
    if subject(unmerged) != subject(merged):
        return False
    hidden = without_new_literals(cast(InterfaceChange, {**merged, "old": merged["old"] or None}))
    return unmerged["new"] in (merged["new"], hidden["new"] or "")


class Known:
    def __init__(self, changes: list[Detected]) -> None:
        self.changes, self.now = {each["id"]: each for each in changes}, int(time.time())

    def in_state(self, landing: Landing) -> list[Detected]:
        return [each for each in self.changes.values() if each["landing"] == landing]

    def note(self, change: Break, by: str, branch: str, landing: Landing, made: float) -> Detected:
        id_ = id_of(change)
        known = self.changes.get(id_)
        self.changes[id_] = {
            "id": id_,
            "change": change,
            "by": by,
            "branch": branch,
            "place": "host",
            "landing": landing,
            "commit": "",
            "is_foreign": False,
            "made": known["made"] if known and known["landing"] == "unmerged" else int(min(made, self.now)),
            "at": self.now,
            "users": [],
        }
        return self.changes[id_]

    def turn(self, each: Detected, landing: Landing, commit: str = "") -> None:
        each.update({"landing": landing, "commit": commit, "at": self.now, "users": []})

    def worth_keeping(self, lines: Sequence[Line]) -> list[Detected]:
        """Latest first. Of too many, those that the work here may use."""

        def is_recent(each: Detected) -> bool:
            return self.now - each["at"] < (_ABANDONED_SECONDS if each["landing"] == "abandoned" else KEEP_SECONDS)

        kept = sorted(filter(is_recent, self.changes.values()), key=lambda each: (-each["made"], each["id"]))
        if len(kept) > MAX_CHANGES:
            text = "\n".join(file.after.text or "" for line in lines for file in line.files).lower()
            kept.sort(key=lambda each: not searching.may_use(each["change"]["key"], text))
        return kept[:MAX_CHANGES]
