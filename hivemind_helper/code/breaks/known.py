"""The ledger's changes, while a look updates them."""

import time
from collections.abc import Container, Sequence
from typing import cast

from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code.breaks import search
from hivemind_helper.code.lines import Line
from hivemind_helper.languages.literals import without_new_literals
from hivemind_helper.languages.records import InterfaceChange
from hivemind_helper.plan.operation import Code, Landing
from hivemind_helper.store.detected import Break, Detected, id_of

MAX_CHANGES = 300
_ABANDONED_SECONDS = 2 * 86400


def subject_of(change: Break) -> tuple[str, str, str]:
    """What it changes, whatever that becomes."""
    return change["key"], change["source"], change["old"]


def is_merged_as(unmerged: Break, merged: Break) -> bool:
    """Unpushed work hides its new literals."""
    if subject_of(unmerged) != subject_of(merged):
        return False
    hidden = without_new_literals(cast(InterfaceChange, {**merged, "old": merged["old"] or None}))
    return unmerged["new"] in (merged["new"], hidden["new"] or "")


class KnownChanges:
    def __init__(self, changes: list[Detected], sent: Container[str] = ()) -> None:
        """`sent` has the ids of this clone's changes that teammates get."""
        self._sent = sent
        self.changes, self.now = {each["id"]: each for each in changes}, int(time.time())

    def in_state(self, landing: Landing) -> list[Detected]:
        return [each for each in self.changes.values() if each["code"]["landing"] == landing]

    def merged_here(self) -> list[Detected]:
        """Those that only this clone's default branch has."""
        return [each for each in self.in_state("merged") if "merged_here_at" in each["code"]]

    def note(self, change: Break, code: Code, made: float, *, is_read_here: bool) -> Detected:
        """`is_read_here` if it comes from this clone's own code, and not from the host or a teammate."""
        id_, known = id_of(change), self.changes.get(id_of(change))
        made = known["made"] if known and known["code"]["landing"] == "unmerged" else int(min(made, self.now))
        self.changes[id_] = {"id": id_, "change": change, "code": code, "made": made, "at": self.now, "users": []}
        if is_read_here and id_ not in self._sent and (known is None or known.get("only_here")):
            self.changes[id_]["only_here"] = True
        return self.changes[id_]

    def turn(self, each: Detected, landing: Landing, commit: str = "") -> None:
        each["code"].update({"landing": landing, "commit": commit})
        each.update({"at": self.now, "users": []})

    def worth_keeping(self, lines: Sequence[Line]) -> list[Detected]:
        """Latest first. Of too many, those that the work here may use."""

        def is_recent(each: Detected) -> bool:
            is_abandoned = each["code"]["landing"] == "abandoned"
            return self.now - each["at"] < (_ABANDONED_SECONDS if is_abandoned else KEEP_SECONDS)

        kept = sorted(filter(is_recent, self.changes.values()), key=lambda each: (-each["made"], each["id"]))
        if len(kept) > MAX_CHANGES:
            text = search.squashed("\n".join(file.after.text or "" for line in lines for file in line.files))
            kept.sort(key=lambda each: not search.may_use(each["change"]["key"], text))
        return kept[:MAX_CHANGES]
