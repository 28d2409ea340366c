"""Keeping the ledger of detected changes: merged ones are read from the default branch, the rest from footprints."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from hivemind_helper.clone import files
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code import parsing, sharing
from hivemind_helper.code.breaks import read, search
from hivemind_helper.code.landing.judge import landing_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.sharing import MAX_BREAKS, Footprint, Shared, line_of, place_of
from hivemind_helper.code.trees import LogEntry
from hivemind_helper.languages.kinds import is_source
from hivemind_helper.languages.literals import without_new_literals
from hivemind_helper.languages.records import InterfaceChange
from hivemind_helper.languages.text import parse_symbol
from hivemind_helper.plan.operation import UNDONE_LANDINGS, Code, Landing
from hivemind_helper.store import detected
from hivemind_helper.store.detected import Break, Detected, Ledger, id_of
from hivemind_helper.store.store import Store
from hivemind_helper.sync import mainline

MAX_CHANGES = 300
_ABANDONED_SECONDS = 2 * 86400
_MAX_UNREAD = 50
_MAX_SEARCHES = 50  # of history, for one break's own commit. The rest go to the last commit of their file.


def _subject(change: Break) -> tuple[str, str, str]:
    """What it changes, whatever that becomes."""
    return change["key"], change["source"], change["old"]


def _is_merged_as(unmerged: Break, merged: Break) -> bool:
    """Unpushed work hides its new literals."""
    if _subject(unmerged) != _subject(merged):
        return False
    hidden = without_new_literals(cast(InterfaceChange, {**merged, "old": merged["old"] or None}))
    return unmerged["new"] in (merged["new"], hidden["new"] or "")


def _line_of(each: Detected) -> tuple[str, str]:
    """Its member, and the id of its line of work."""
    return each["code"]["member"], line_id(each["code"]["branch"], each["code"]["worktree"])


class _Changes:
    """Those of the ledger, while a look updates them."""

    def __init__(self, changes: list[Detected]) -> None:
        self.changes, self.now = {each["id"]: each for each in changes}, int(time.time())

    def in_state(self, landing: Landing) -> list[Detected]:
        return [each for each in self.changes.values() if each["code"]["landing"] == landing]

    def note(self, change: Break, code: Code, made: float) -> Detected:
        id_, known = id_of(change), self.changes.get(id_of(change))
        made = known["made"] if known and known["code"]["landing"] == "unmerged" else int(min(made, self.now))
        self.changes[id_] = {"id": id_, "change": change, "code": code, "made": made, "at": self.now, "users": []}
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
            text = "\n".join(file.after.text or "" for line in lines for file in line.files).lower()
            kept.sort(key=lambda each: not search.may_use(each["change"]["key"], text))
        return kept[:MAX_CHANGES]


def _undoes(change: InterfaceChange, earlier: Break) -> bool:
    if earlier["how"] == "renamed" and (change["key"], change["now"]) == (earlier["now"], earlier["key"]):
        return True
    is_its_subject = change["key"] == earlier["key"] and earlier["path"] in (change["source"], change["path"])
    return is_its_subject and (change["new"] or "") == earlier["old"]


class _MergedBreaks:
    """Reads the default branch. Its commits need never have had a footprint, so reverts are told from shapes."""

    def __init__(self, work: RepoSnapshot, known: _Changes, lines: Sequence[Line], unread: dict[str, str]) -> None:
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
            known = self._known.changes.get(id_of(change))
            if not (known and known["code"]["commit"]):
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
                    earlier["now"], each["code"]["added"] = change["now"], [change["now"]]
        return changes

    def _has_been_built_on(self, each: Detected) -> bool:
        """Then taking it back is a break of its own. A reverted rename says so itself."""
        if earlier := each["change"]["how"] != "removed" and self._trees.commit(each["code"]["commit"]):
            tips = [tip for name, tip in self._work.branches.items() if name != self._work.trunk.branch]
            return bool(self._trees.containing(earlier, [*tips, *(line.head for line in self._lines)]))
        return False

    def _merge(self, change: Break, line: Line) -> None:
        store, known = self._work.store, self._known
        commit, _, moment, author = self._commit_of(change, line)
        code = detected.code_of(change, store.member if store.is_user(author) else author or "someone")
        for each in known.in_state("unmerged"):
            if _is_merged_as(each["change"], change):
                was = each["code"]
                code.update({"member": was["member"], "branch": was["branch"], "worktree": was["worktree"]})
                if each["id"] != id_of(change):  # It was known with its literals hidden.
                    del known.changes[each["id"]]
        known.note(change, {**code, "landing": "merged", "base": line.base, "commit": commit}, moment)

    def _commit_of(self, change: Break, line: Line) -> LogEntry:
        """The last that touched its name, or else its file."""
        last = "-1", "--no-merges", f"{line.base}..{line.head}", "--", change["path"], change["source"]
        self._searches_left -= 1
        word = re.escape(parse_symbol(change["key"]).needle)
        found = self._trees.log("-i", f"-G{word}", *last) if self._searches_left >= 0 else []
        found = found or self._trees.log(*last)
        return found[0] if found else LogEntry(line.head, [], self._known.now, "")


class _Carrier(NamedTuple):
    """A footprint that has a change."""

    member: str
    line: Footprint
    change: Break


class _UnmergedBreaks:
    """Reads everyone's footprints."""

    def __init__(self, work: RepoSnapshot, known: _Changes, shared: dict[str, Shared]) -> None:
        self._work, self._trees, self._known, self._shared = work, work.trees, known, shared
        self._lines = [(member, line) for member, each in sorted(shared.items()) for line in each["lines"]]

    def follow(self) -> None:
        """The unmerged ones are those that footprints have now."""
        carriers: dict[str, list[_Carrier]] = {}
        for member, line in self._lines:
            for change in line.get("changes", ()):
                carriers.setdefault(id_of(change), []).append(_Carrier(member, line, change))
        for id_, found in carriers.items():
            self._note(found, self._known.changes.get(id_))
        for each in [each for each in self._known.changes.values() if each["id"] not in carriers]:
            if "elsewhere" in each["code"]:
                self._take_its_authors_word(each)
            elif each["code"]["landing"] == "unmerged":
                self._settle(each)

    def _note(self, carriers: list[_Carrier], known: Detected | None) -> None:
        # A branch that is built on another has its changes too, and more.
        was = known["code"] if known else None
        author = was and was["member"]
        member, line, change = min(carriers, key=lambda each: (each.member != author, len(each.line["files"])))
        code = self._code_in(member, line, change)
        if was and was["landing"] == "reverted" and not self._trees.is_ancestor(was["commit"], line["base"]):
            return
        landing = was["landing"] if was else landing_of(self._work, code).landing
        if landing != "merged" and not self._has_been_merged_since(line, change):
            each = self._known.note(change, code, line["at"])
            is_ahead = line["at"] > self._known.now + 1  # as by a teammate's fast clock
            each["at"] = each["made"] if is_ahead else int(line["at"])

    def _code_in(self, member: str, line: Footprint, change: Break) -> Code:
        """Without a `head`: a footprint does not say which of its commits has a change."""
        code = detected.code_of(change, member)
        code.update({"branch": line["branch"], "worktree": line["worktree"], "place": place_of(line)})
        if self._work.is_this_repository(line["repository"], line["base"]):
            return {**code, "base": line["base"]}
        return {**code, "traces": [], "elsewhere": line.get("name") or f"of {member}"}

    def _has_been_merged_since(self, line: Footprint, change: Break) -> bool:
        """Its author has pushed it, and has been away since: the footprint still has it as unpushed."""
        merged = (each for each in self._known.in_state("merged") if _is_merged_as(change, each["change"]))
        return any(not self._trees.is_ancestor(each["code"]["commit"], line["base"]) for each in merged)

    def _take_its_authors_word(self, each: Detected) -> None:
        """Only a clone of that repository can see what has become of it."""
        code = each["code"]
        landing = self._shared[code["member"]]["landed"].get(each["id"]) if code["member"] in self._shared else None
        if landing and landing != code["landing"]:
            self._known.turn(each, landing)
        elif code["landing"] == "unmerged" and self._is_superseded(each):
            del self._known.changes[each["id"]]

    def _is_superseded(self, each: Detected) -> bool:
        return any(
            _subject(other["change"]) == _subject(each["change"]) and other["code"]["landing"] not in UNDONE_LANDINGS
            for other in self._known.changes.values()
            if other is not each and other["made"] >= each["made"]
        )

    def _settle(self, each: Detected) -> None:
        """One that has left its footprint."""
        lines = [line for member, line in self._lines if (member, line_of(line)) == _line_of(each)]
        if self._is_superseded(each) or any("changes" not in line for line in lines):
            del self._known.changes[each["id"]]
            return
        course = landing_of(self._work, each["code"])
        if course.landing and course.commit:
            self._known.turn(each, course.landing, course.commit)
        elif self._work.has_the_hosts_tip and all(len(line["changes"]) < MAX_BREAKS for line in lines):
            # No review can have reworded it past recognition: the default branch's shapes have been read.
            self._known.turn(each, "abandoned")

    def find_users(self) -> None:
        """Of our own. A teammate's clone says what its work uses, and a pushed branch can be searched without it."""
        me = self._work.store.member
        own = [each for each in self._known.in_state("unmerged") if each["code"]["member"] == me]
        for each in own:
            each["users"] = []
        for member, line in self._lines if own else ():
            others = [each for each in own if _line_of(each) != (member, line_of(line))]
            searched = self._used_on_its_branch(line, [each["change"] for each in others], is_local=member == me)
            used, carried = {*line.get("uses", ()), *searched}, set(map(id_of, line.get("changes", ())))
            for each in others:
                if each["change"]["key"] in used and each["id"] not in carried:
                    each["users"].append([member, line["branch"]])

    def _used_on_its_branch(self, line: Footprint, changes: list[Break], is_local: bool) -> Iterator[str]:
        """The keys of those that it uses, and is not built on."""
        work = self._work
        tip = line["head"] if is_local else work.trunk.listing.heads.get(line["branch"], "")
        is_a_branch = line["branch"] != work.trunk.branch and not (is_local and line["worktree"])
        if changes and is_a_branch and work.is_this_repository(line["repository"], line["base"]):
            queries = [search.query_for(each["key"], each["source"], each["kind"], each["how"]) for each in changes]
            with suppress(parsing.ParserError):
                found = search.uses_on(work.at_commit(line["branch"], tip), queries) if work.trees.commit(tip) else {}
                used = (change for change, query in zip(changes, queries, strict=True) if found.get(query))
                yield from (change["key"] for change in used if not work.trees.has(tip, change["traces"]))


def is_on(store: Store) -> bool:
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.automatic and store.settings.detection)


def detect(work: RepoSnapshot, lines: Sequence[Line]) -> None:
    """`lines` are those in which someone is at work."""
    ledger = detected.read_ledger(work.clone)
    known = _Changes(ledger["changes"])
    since, tip = _MergedBreaks(work, known, lines, ledger["unread"]).catch_up(ledger["since"], ledger["tip"])
    branches = _UnmergedBreaks(work, known, sharing.everyones(work.store))
    branches.follow()
    branches.find_users()
    after: Ledger = {"since": since, "tip": tip, "unread": ledger["unread"], "changes": known.worth_keeping(lines)}
    if after != detected.read_ledger(work.clone):  # Read again, since `ledger` was changed in place.
        files.write_json(work.clone.path(detected.FILE), after)
        work.store.refresh()


def forget(store: Store) -> None:
    if files.modified(store.clone.path(detected.FILE)):
        files.remove(store.clone.path(detected.FILE))
        store.refresh()


def between(work: RepoSnapshot, old: str, new: str, seconds: int) -> list[Detected]:
    """What two commits of the default branch differ by, whatever the ledger has."""
    known = _Changes([])
    _MergedBreaks(work, known, [], {}).read(old, new, seconds)
    return list(known.changes.values())
