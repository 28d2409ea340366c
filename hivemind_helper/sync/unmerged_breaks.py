"""Following the breaks that footprints carry until they are merged or withdrawn, and finding who uses our own."""

from collections.abc import Iterator
from contextlib import suppress

from hivemind_helper.briefing.evidence import holds
from hivemind_helper.checkout import parsing, searching
from hivemind_helper.checkout.capture import paths_of
from hivemind_helper.checkout.footprint import MAX_BREAKS, Footprint, place_of
from hivemind_helper.checkout.lines import Work
from hivemind_helper.plan.operation import UNDONE_LANDINGS
from hivemind_helper.store.detected import Break, Detected, id_of
from hivemind_helper.sync.footprints import Shared
from hivemind_helper.sync.known_breaks import Known, is_merged_as, subject


class Branches:
    def __init__(self, work: Work, known: Known, shared: dict[str, Shared]) -> None:
        self._work, self._trees, self._known, self._shared = work, work.trees, known, shared
        self._lines = [(member, line) for member, each in sorted(shared.items()) for line in each["lines"]]

    def _is_ours(self, line: Footprint) -> bool:
        """Of this repository. A fork has another address, and the same commits."""
        return line["repository"] == self._work.trunk.source.repository or bool(self._trees.commit(line["base"]))

    def _is_in(self, commit: str, change: Break) -> bool:
        return holds(self._trees.at(commit, paths_of(change["traces"])), change["traces"])

    def follow(self) -> None:
        """The unmerged ones are those that footprints have now."""
        carriers: dict[str, list[tuple[str, Footprint, Break]]] = {}
        for member, line in self._lines:
            for change in line.get("changes", ()):
                carriers.setdefault(id_of(change), []).append((member, line, change))
        for id_, found in carriers.items():
            known = self._known.changes.get(id_)
            # A branch that is built on another has its changes too, and more.
            member, line, change = min(found, key=lambda f: (not known or f[0] != known["by"], len(f[1]["files"])))
            if known and known["landing"] == "reverted" and not self._trees.is_ancestor(known["commit"], line["base"]):
                continue
            if known["landing"] == "merged" if known else self._is_in(self._work.trunk.tip, change):
                continue
            if self._has_been_merged_since(line, change):
                continue
            each = self._known.note(change, member, line["branch"], "unmerged", line["at"])
            is_ahead = line["at"] > self._known.now + 1  # as by a teammate's fast clock
            at = each["made"] if is_ahead else int(line["at"])
            each.update({"place": place_of(line), "is_foreign": not self._is_ours(line), "at": at})
            each["elsewhere"] = line.get("name", "")
        for each in list(self._known.changes.values()):
            if each["is_foreign"] and each["id"] not in carriers:
                self._take_its_authors_word(each)
            elif each["landing"] == "unmerged" and each["id"] not in carriers:
                self._settle(each)

    def _has_been_merged_since(self, line: Footprint, change: Break) -> bool:
        """Its author has pushed it, and has been away since: the footprint still has it as unpushed."""
        merged = (each for each in self._known.in_state("merged") if is_merged_as(change, each["change"]))
        return any(not self._trees.is_ancestor(each["commit"], line["base"]) for each in merged)

    def _take_its_authors_word(self, each: Detected) -> None:
        """Only a clone of that repository can see what has become of it."""
        landing = self._shared[each["by"]]["landed"].get(each["id"]) if each["by"] in self._shared else None
        if landing and landing != each["landing"]:
            self._known.turn(each, landing)
        elif each["landing"] == "unmerged" and self._is_superseded(each):
            del self._known.changes[each["id"]]

    def _is_superseded(self, each: Detected) -> bool:
        return any(
            subject(other["change"]) == subject(each["change"]) and other["landing"] not in UNDONE_LANDINGS
            for other in self._known.changes.values()
            if other is not each and other["made"] >= each["made"]
        )

    def _settle(self, each: Detected) -> None:
        """One that has left its footprint."""
        lines = [line for member, line in self._lines if (member, line["branch"]) == (each["by"], each["branch"])]
        if self._is_superseded(each) or any("changes" not in line for line in lines):
            del self._known.changes[each["id"]]
        elif self._is_in(self._work.trunk.tip, each["change"]):
            self._known.turn(each, "merged", self._work.trunk.tip)
        elif self._work.has_the_hosts_tip and not any(len(line["changes"]) >= MAX_BREAKS for line in lines):
            self._known.turn(each, "abandoned")

    def find_users(self) -> None:
        """Of our own. A teammate's clone says what its work uses, and a pushed branch can be searched without it."""
        me = self._work.store.member
        own = [each for each in self._known.in_state("unmerged") if each["by"] == me]
        for each in own:
            each["users"] = []
        for member, line in self._lines if own else ():
            others = [each for each in own if (member, line["branch"]) != (me, each["branch"])]
            carried = {*map(id_of, line.get("changes", ()))}
            keys = {*line.get("uses", ()), *self._used_on_its_branch(line, [e["change"] for e in others], member == me)}
            for each in others:
                if each["change"]["key"] in keys and each["id"] not in carried:
                    each["users"].append([member, line["branch"]])

    def _used_on_its_branch(self, line: Footprint, changes: list[Break], is_local: bool) -> Iterator[str]:
        """Not those that it is built on."""
        tip = line["head"] if is_local else self._work.trunk.listing.heads.get(line["branch"], "")
        is_a_branch = line["branch"] != self._work.trunk.branch and not (is_local and line["worktree"])
        if changes and is_a_branch and self._is_ours(line) and self._trees.commit(tip):
            branch = self._work.at_commit(line["branch"], tip)
            queries = [searching.query_for(c["key"], c["source"], c["kind"], c["how"]) for c in changes]
            with suppress(parsing.ParserError):
                found = searching.find(branch, queries, branch.names)
                used = (change for change, query in zip(changes, queries, strict=True) if found.get(query))
                yield from (change["key"] for change in used if not self._is_in(tip, change))
