"""The detected changes that a clone follows, while a round updates them."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import cast

from hivemind_helper.clone import files
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code import parsing, sharing
from hivemind_helper.code.breaks import read, search
from hivemind_helper.code.content import holds
from hivemind_helper.code.footprint import MAX_BREAKS, Footprint, place_of
from hivemind_helper.code.landing.traces import paths_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.sharing import Shared
from hivemind_helper.code.trees import LogEntry
from hivemind_helper.languages.kinds import is_source
from hivemind_helper.languages.literals import without_new_literals
from hivemind_helper.languages.records import InterfaceChange
from hivemind_helper.languages.text import parse_symbol
from hivemind_helper.plan.operation import UNDONE_LANDINGS, Landing
from hivemind_helper.store import detected
from hivemind_helper.store.detected import Break, Detected, Ledger, id_of
from hivemind_helper.store.store import Store
from hivemind_helper.sync import mainline

MAX_CHANGES = 300
_ABANDONED_SECONDS = 2 * 86400
_MAX_UNREAD = 50
_MAX_SEARCHES = 50  # of history, for one break's own commit. The rest go to the last commit of their file.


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
            kept.sort(key=lambda each: not search.may_use(each["change"]["key"], text))
        return kept[:MAX_CHANGES]


def _undoes(change: InterfaceChange, earlier: Break) -> bool:
    if earlier["how"] == "renamed" and (change["key"], change["now"]) == (earlier["now"], earlier["key"]):
        return True
    is_its_subject = change["key"] == earlier["key"] and earlier["path"] in (change["source"], change["path"])
    return is_its_subject and (change["new"] or "") == earlier["old"]


class DefaultBranch:
    def __init__(self, work: RepoSnapshot, known: Known, lines: Sequence[Line], unread: dict[str, str]) -> None:
        """Someone is at work in these `lines`. `unread` is the ledger's, and is kept up to date."""
        self._work, self._trees, self._known, self._lines, self._unread = work, work.trees, known, lines, unread
        self._searches_left = _MAX_SEARCHES

    def catch_up(self, since: str, read_to: str) -> tuple[str, str]:
        """From where the oldest line left it, to its tip. Takes and returns both ends of what has been read."""
        trunk, trees = self._work.trunk, self._trees
        tip, since, last = trunk.tip, trees.commit(since), trees.commit(read_to)
        is_behind = trees.is_ancestor(tip, last) and (tip == last or tip != trunk.listing.heads.get(trunk.branch))
        if not tip or is_behind or (read_to and not last and not self._work.has_the_hosts_tip):
            tip = read_to  # Our copy of it is behind what has been read, as when the cache has just been emptied.
        elif last and self._waits_for_files(last, tip):
            tip = last
        elif last:
            with suppress(parsing.ParserError):
                self.read(last, tip)
        else:
            since = tip
        for base in dict.fromkeys(line.base for line in self._lines):
            if base != since and trees.is_ancestor(base, since) and not self._waits_for_files(base, tip):
                with suppress(parsing.ParserError):
                    self._read_from_earlier(base, tip)
                since = base
        return since or tip, tip

    def _waits_for_files(self, old: str, new: str) -> bool:
        """A partial clone's own fetch brings commits without their files. The next round fetches those."""
        if not mainline.is_partial(self._work.store):
            return False
        changed = [each for each in self._trees.changed(old, new) if is_source(each.source) or is_source(each.path)]
        if wanted := {blob for each in changed for blob in (each.old, each.new)} & self._trees.missing(old, new):
            mainline.want(self._work.store, wanted)
        return bool(wanted)

    def _between(self, old: str, new: str) -> Line:
        return self._work.at_commit(self._work.trunk.branch, new, old)

    def read(self, old: str, new: str, seconds: int = parsing.BACKGROUND_SECONDS) -> None:
        """A file that did not parse is compared with its last version that did."""
        due = {path: self._unread[path] for path in self._between(old, new).names if path in self._unread}
        self._read(self._between(old, new), seconds)
        for commit in dict.fromkeys(due.values()):
            paths = {path for path in due if due[path] == commit}
            for path in paths:
                del self._unread[path]
            if self._trees.commit(commit):
                self._read(self._between(commit, new), seconds, paths)
        for path in list(self._unread)[:-_MAX_UNREAD]:
            del self._unread[path]

    def _read(self, line: Line, seconds: int, only: Collection[str] | None = None) -> None:
        changes, unread = parsing.changes(line, seconds, only)
        self._unread.update(dict.fromkeys(set(unread) - self._unread.keys(), line.base))
        for change in read.among(self._without_reverts(changes, line.head), line):
            self._merge(change, line)

    def _read_from_earlier(self, old: str, tip: str) -> None:
        """Up to the tip, since a break of that time may have been undone."""
        line = self._between(old, tip)
        for change in read.among(parsing.changes(line).changes, line):
            if not self._known.changes.get(id_of(change), {"commit": ""})["commit"]:
                self._merge(change, line)

    def _without_reverts(self, changes: list[InterfaceChange], commit: str) -> list[InterfaceChange]:
        for each in self._known.in_state("merged"):
            earlier = each["change"]
            if undoing := [change for change in changes if _undoes(change, earlier)]:
                if earlier["how"] == "renamed" or not self._has_been_built_on(each):
                    gone = [change for change in changes if change["key"] == earlier["now"]]
                    changes = [change for change in changes if change not in undoing + gone]
                self._known.turn(each, "reverted", commit)
                continue
            for change in changes if earlier["how"] in ("removed", "renamed") else ():
                is_new = change["how"] in ("added", "required")
                if is_new and (change["key"], change["path"]) == (earlier["key"], earlier["path"]):
                    self._known.changes.pop(each["id"], None)  # The name is back, in another shape.
                elif (change["how"], change["key"], change["source"]) == ("renamed", earlier["now"], earlier["path"]):
                    earlier["now"] = change["now"]
        return changes

    def _has_been_built_on(self, each: Detected) -> bool:
        """Then taking it back is a break of its own. A reverted rename says so itself."""
        if earlier := each["change"]["how"] != "removed" and self._trees.commit(each["commit"]):
            tips = [tip for name, tip in self._work.branches.items() if name != self._work.trunk.branch]
            return bool(self._trees.containing(earlier, [*tips, *(line.head for line in self._lines)]))
        return False

    def _merge(self, change: Break, line: Line) -> None:
        store, known = self._work.store, self._known
        commit, _, moment, author = self._commit_of(change, line)
        by, branch = store.member if store.is_user(author) else author or "someone", ""
        for each in known.in_state("unmerged"):
            if is_merged_as(each["change"], change):
                by, branch = each["by"], each["branch"]
                if each["id"] != id_of(change):  # It was known with its literals hidden.
                    del known.changes[each["id"]]
        known.note(change, by, branch, "merged", moment)["commit"] = commit

    def _commit_of(self, change: Break, line: Line) -> LogEntry:
        """The last that touched its name, or else its file."""
        last = "-1", "--no-merges", f"{line.base}..{line.head}", "--", change["path"], change["source"]
        self._searches_left -= 1
        word = re.escape(parse_symbol(change["key"]).needle)
        found = self._trees.log("-i", f"-G{word}", *last) if self._searches_left >= 0 else []
        found = found or self._trees.log(*last)
        return found[0] if found else LogEntry(line.head, [], self._known.now, "")


class Branches:
    def __init__(self, work: RepoSnapshot, known: Known, shared: dict[str, Shared]) -> None:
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
            queries = [search.query_for(c["key"], c["source"], c["kind"], c["how"]) for c in changes]
            with suppress(parsing.ParserError):
                found = search.find_uses(branch, queries, branch.names)
                used = (change for change, query in zip(changes, queries, strict=True) if found.get(query))
                yield from (change["key"] for change in used if not self._is_in(tip, change))


def is_on(store: Store) -> bool:
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.automatic and store.settings.detection)


def detect(work: RepoSnapshot, lines: Sequence[Line]) -> None:
    """`lines` are those in which someone is at work."""
    ledger = detected.read_ledger(work.clone)
    known = Known(ledger["changes"])
    since, tip = DefaultBranch(work, known, lines, ledger["unread"]).catch_up(ledger["since"], ledger["tip"])
    branches = Branches(work, known, sharing.everyones(work.store))
    branches.follow()
    branches.find_users()
    after: Ledger = {"since": since, "tip": tip, "unread": ledger["unread"], "changes": known.worth_keeping(lines)}
    if after != detected.read_ledger(work.clone):
        files.write_json(work.clone.path(detected.FILE), after)
        work.store.refresh()


def forget(store: Store) -> None:
    if files.modified(store.clone.path(detected.FILE)):
        files.remove(store.clone.path(detected.FILE))
        store.refresh()


def between(work: RepoSnapshot, old: str, new: str, seconds: int) -> list[Detected]:
    """What two commits of the default branch differ by, whatever the ledger has."""
    known = Known([])
    DefaultBranch(work, known, [], {}).read(old, new, seconds)
    return list(known.changes.values())
