"""Which breaking changes a line of work has yet to adapt to, as far as this clone can read it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.location import Clone
from hivemind_helper.code import parsing
from hivemind_helper.code.breaks import gate, search, unrecorded
from hivemind_helper.code.breaks.impact import CheckoutView
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.queue.places import Place, member_and_line
from hivemind_helper.code.trunk import Trunk
from hivemind_helper.languages.records import InterfaceChange, Query, Use
from hivemind_helper.plan.operation import worktree_id
from hivemind_helper.plan.text import brief, clean, clean_key, listed
from hivemind_helper.plan.wording import whereabouts
from hivemind_helper.store.records import Change

NOT_DETECTED = "breaks are not read from the code in this clone, so only published ones count"
_MAX_SEARCHED = 50  # lines of work. Each costs a parser's process, and a host may have a thousand branches.


@dataclass
class DetectedBreak:
    """One that was read from the code, as it stands for the worktree that asks."""

    change: Change
    uses: list[Use]
    where: str
    stage: str  # as in impact.py
    is_dismissed: bool


@dataclass
class Breakage:
    """Of one line of work."""

    unadapted: list[tuple[Change, list[str]]] = field(default_factory=list)  # with the names that it uses
    breaks_trunk: list[str] = field(default_factory=list)  # the names that it breaks, and the trunk has come to use
    too_new: list[str] = field(default_factory=list)  # the names that it uses, and that only another line has
    unchecked: list[str] = field(default_factory=list)
    is_passed_over: bool = False

    @property
    def broken_by_trunk(self) -> list[str]:
        return sorted({name for change, names in self.unadapted if is_on_the_trunk(change) for name in names})


class Breaks:
    def __init__(self, work: RepoSnapshot, trunk: Trunk, seconds: float) -> None:
        """The parsers' answers are kept, so a later look gets further in the same `seconds`."""
        self._work, self._trunk, self._changes = work, trunk, work.store.changes()
        self._searched, self._deadline = 0, time.monotonic() + seconds

    def detected(self) -> list[DetectedBreak]:
        """Those that have been dismissed come with their uses too, so that this can be undone."""
        standing = [each for each in self._standing if "detection" in each and not each["withdrawn"]]
        if not standing:
            return []
        changes: list[Change] = [{**e, "verdicts": {}} if self._is_dismissed(e) else e for e in self._changes]
        view, unadapted = self._in_worktree(self._work.clone, changes, [])
        uses = {change["id"]: places for change, places in unadapted}
        return [
            DetectedBreak(
                each,
                uses.get(each["id"], []),
                whereabouts(each["code"], view.is_here(each)) if each["code"] else "",
                view.stage(each),
                self._is_dismissed(each),
            )
            for each in standing
        ]

    def _is_dismissed(self, change: Change) -> bool:
        return (
            "detection" in change and change["verdicts"].get(worktree_id(self._work.clone.as_a_writer)) == "unaffected"
        )

    def of(self, place: Place) -> Breakage:
        if self._searched == _MAX_SEARCHED or time.monotonic() > self._deadline:
            return Breakage(
                unchecked=[f"only the first {self._searched} lines were searched for breaks"], is_passed_over=True
            )
        found, self._searched = Breakage(), self._searched + 1
        if place.line is None or (place.out_of_reach and not place.is_here):
            found.unadapted += self._by_its_own_word(place)
            found.unchecked.append("it is not all pushed, so only its outline was compared")
        elif place.is_here and self._differs_on_the_host(place):
            found.unchecked.append("the host has another commit of it, and only this clone's was searched for breaks")
        try:
            if place.line:
                self._read(place, place.line, found)
        except (parsing.ParserError, GitError) as error:
            found.unchecked.append(f"its code could not be read ({brief(str(error), 200)})")
        return found

    def _differs_on_the_host(self, place: Place) -> bool:
        branch, trunk = place.who["branch"], self._work.trunk
        return branch != trunk.branch and trunk.listing.heads.get(branch, place.head) != place.head

    @cached_property
    def _standing(self) -> list[Change]:
        return [each for each in self._changes if each["breaking"] and _stands(each)]

    def _of_others(self, place: Place) -> Iterator[Change]:
        for change in self._standing:
            if source_of(change) != member_and_line(place.who):
                yield change

    def _by_its_own_word(self, place: Place) -> Iterator[tuple[Change, list[str]]]:
        used = set(place.footprint.get("uses", ()) if place.footprint else ())
        for change in self._of_others(place):
            if names := used.intersection([*change["removed"], *change["reshaped"]]):
                yield change, sorted(names)

    def _read(self, place: Place, line: Line, found: Breakage) -> None:
        own, missed = parsing.changes(line), list[Change]()
        if self._work.store.settings.detection:
            merged, doubts = unrecorded.on_the_trunk(self._work, line, line.base, self._trunk.tip)
            missed = unrecorded.as_changes(self._work.store, merged)
            found.unchecked += [doubt.why for doubt in doubts]
        if line.checkout:
            found.unadapted += self._search_worktree(line.checkout, [*self._changes, *missed], own.changes)
        else:
            self._search_commits(line, [*self._of_others(place), *missed], own.changes, found)
        meanwhile = gate.used_meanwhile(self._work, line, own.changes, line.base, self._trunk.tip)
        found.breaks_trunk = sorted({name for name, _ in meanwhile})
        found.too_new = self._too_new(place, line, own.changes, found)
        taken_away = [gate.query_about(each) for each in own.changes if gate.takes_away(each)]
        for query, uses in search.uses_anywhere(line, taken_away).items():
            if uses and (name := clean_key(query.key)) not in found.breaks_trunk:
                found.unchecked.append(f"it takes away `{name}`, which {_files([*map(str, uses)])} may still use")
        if own.unread:
            found.unchecked.append(f"{_files(own.unread)} has a syntax error, or is too large")
        if unread := [each.path for each in gate.unread_languages(line)]:
            found.unchecked.append(f"hivemind does not read all of the language of {_files(unread)}")

    def _too_new(self, place: Place, line: Line, own: list[InterfaceChange], found: Breakage) -> list[str]:
        """One that also uses the old name handles both."""
        its_own = {key for each in own for key in (each["key"], each["now"])}
        unadapted = [change for change, _ in found.unadapted]
        renames = [e for e in self._of_others(place) if e["code"] and not is_on_the_trunk(e) and e not in unadapted]
        names = [name for each in renames if each["removed"] for name in each["added"] if name not in its_own]
        return sorted(query.key for query, uses in search.uses_on(line, map(Query, names)).items() if uses)

    def _in_worktree(
        self, checkout: Clone, changes: list[Change], own: list[InterfaceChange]
    ) -> tuple[CheckoutView, list[tuple[Change, list[Use]]]]:
        """As `hivemind check` would there."""
        line, view = self._work.in_worktree(checkout), search.standpoint(self._work, checkout, [], changes)
        return view, gate.unadapted_on(self._work, line, view, own)

    def _search_worktree(
        self, checkout: Clone, changes: list[Change], own: list[InterfaceChange]
    ) -> Iterator[tuple[Change, list[str]]]:
        view, unadapted = self._in_worktree(checkout, changes, own)
        for change in (change for change, _ in unadapted if _stands(change)):
            # `check` asks for a receipt even of work that began after the merge, but that is written for it.
            is_later_work = change["id"] in view.checkout["began_with"]
            at_stake = change["removed"] if is_later_work else view.names_at_stake(change)
            if names := [name for name in at_stake if view.scan.uses([name], change)]:
                yield change, names

    def _search_commits(self, line: Line, changes: list[Change], own: list[InterfaceChange], found: Breakage) -> None:
        """A new shape is still used by its old name, so a search cannot tell whether a use has been adapted."""
        work = self._work
        changes = [each for each in changes if not gate.is_made_with(work, line, each, own)]
        wanted = [
            (change, name, search.query_of(work.clone.root, change, name))
            for change in changes
            for name in self._names_at_stake(line, change)
        ]
        uses = search.uses_on(line, [query for _, _, query in wanted])
        for change, name, _ in (each for each in wanted if uses.get(each[2])):
            has_it = change["code"] and work.trees.has(line.head, change["code"]["traces"])
            if name in change["removed"] or (change["code"] and not has_it):
                found.unadapted.append((change, [name]))
            else:
                found.unchecked.append(f"only its author can say whether it has been adapted to `{change['key']}`")

    def _names_at_stake(self, line: Line, change: Change) -> list[str]:
        verdict = gate.authors_verdict(self._work, line, change)
        is_later_work = all(entry.written > change["at"] for entry in line.log) and (
            change["code"] is None or self._work.trees.has(line.base, change["code"]["traces"])
        )
        if verdict == "unaffected":
            return []
        return change["removed"] + ([] if verdict or is_later_work else change["reshaped"])


def is_on_the_trunk(change: Change) -> bool:
    return bool(change["code"] and change["code"]["landing"] in ("merged", "reverted"))


def _stands(change: Change) -> bool:
    """A revert breaks what has come to use the names that it takes away."""
    return not change["withdrawn"] or is_on_the_trunk(change)


def source_of(change: Change) -> tuple[str, str]:
    """The member and the line of work that made it."""
    code = change["code"]
    if code is None:
        return change["by"], line_id(change["branch"], change["worktree"])
    return code["member"], line_id(brief(code["branch"], 100), code["worktree"])


def _files(paths: list[str]) -> str:
    return listed([*map(clean, paths)], 3)
