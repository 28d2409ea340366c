"""The ledger of detected changes. Merged ones are read from the default branch. unmerged.py has the rest."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from hivemind_helper.clone import files
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.code import parsing, sharing
from hivemind_helper.code.breaks import read
from hivemind_helper.code.breaks.known import KnownChanges, is_merged_as
from hivemind_helper.code.breaks.unmerged import UnmergedBreaks
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.trees import LogEntry
from hivemind_helper.code.trunk import THIS_CLONE, Trunk
from hivemind_helper.languages.kinds import is_source
from hivemind_helper.languages.records import InterfaceChange
from hivemind_helper.languages.text import parse_symbol
from hivemind_helper.store import detected
from hivemind_helper.store.detected import Break, Detected, Ledger, id_of
from hivemind_helper.store.store import Store
from hivemind_helper.sync import mainline

_MAX_UNREAD = 50
_MAX_SEARCHES = 50  # of history, for one break's own commit. The rest go to the last commit of their file.


def _undoes(change: InterfaceChange, earlier: Break) -> bool:
    if change["kind"] == "export":
        return False
    if earlier["how"] == "renamed" and (change["key"], change["now"]) == (earlier["now"], earlier["key"]):
        return True
    is_its_subject = change["key"] == earlier["key"] and earlier["path"] in (change["source"], change["path"])
    return is_its_subject and (change["new"] or "") == earlier["old"]


class _MergedBreaks:
    """Reads the default branch. Its commits need never have had a footprint, so reverts are told from shapes."""

    def __init__(
        self, work: RepoSnapshot, trunk: Trunk, known: KnownChanges, lines: Sequence[Line], unread: dict[str, str]
    ) -> None:
        """Someone is at work in these `lines`. `unread` is the ledger's, and is kept up to date."""
        self._work, self._trees, self._known, self._lines, self._unread = work, work.trees, known, lines, unread
        self._trunk, self._is_local, self._searches_left = trunk, trunk.remote == THIS_CLONE, _MAX_SEARCHES

    def catch_up(self, since: str, read_to: str) -> tuple[str, str]:
        """From where the oldest line left it, to its tip. Takes and returns both ends of what has been read."""
        trunk, trees = self._trunk, self._trees
        tip, since, last = trunk.tip, trees.commit(since), trees.commit(read_to)
        is_behind = trees.is_ancestor(tip, last) and (tip == last or tip != trunk.listed)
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
        self.read_line(self._between(old, new), seconds)
        for commit in dict.fromkeys(due.values()):
            paths = {path for path in due if due[path] == commit}
            for path in paths:
                del self._unread[path]
            if self._trees.commit(commit):
                self.read_line(self._between(commit, new), seconds, paths)
        self._follow_exports(self._between(old, new), seconds)
        for path in list(self._unread)[:-_MAX_UNREAD]:
            del self._unread[path]

    def read_line(self, line: Line, seconds: int, only: Collection[str] | None = None) -> None:
        changes, unread = parsing.changes(line, seconds, only)
        self._unread.update(dict.fromkeys(set(unread) - self._unread.keys(), line.base))
        for change in read.among(self._without_reverts(changes, line.head), line):
            self._merge(change, line)

    def _follow_exports(self, line: Line, seconds: int) -> None:
        """A name may move on, move back, or be offered from its old place for a while. So we ask again."""

        def is_touched(each: Detected) -> bool:
            change, base = each["change"], each["code"]["base"]
            has_changed = base != line.base and not line.paths.keys().isdisjoint((change["source"], change["path"]))
            return change["kind"] == "export" and has_changed and bool(self._trees.commit(base))

        undone = [] if self._is_local else self._known.in_state("reverted")
        touched = list(filter(is_touched, (*self._merged(), *undone)))
        if not touched:
            return
        # The same for all, so that the names of one move share an answer.
        paths = {*line.names, *(each["change"][end] for each in touched for end in ("source", "path"))}
        for each in touched:
            earlier, base = each["change"], each["code"]["base"]
            changes, unread = parsing.changes(self._between(base, line.head), seconds, paths)
            its_own = (c for c in changes if (c["key"], c["source"]) == (earlier["key"], earlier["source"]))
            lost = read.among([c for c in its_own if c["how"] in ("removed", "renamed")], line)
            if each["code"]["landing"] == "merged" and each["id"] not in map(id_of, lost) and (lost or not unread):
                self._known.turn(each, "reverted", line.head)
            standing = {other["id"] for other in self._known.in_state("merged")}
            for change in (change for change in lost if id_of(change) not in standing):
                self._merge(change, replace(line, base=base))

    def _merged(self) -> list[Detected]:
        return self._known.merged_here() if self._is_local else self._known.in_state("merged")

    def _read_from_earlier(self, old: str, tip: str) -> None:
        """Up to the tip, since a break of that time may have been undone."""
        line = self._between(old, tip)
        for change in read.among(parsing.changes(line).changes, line):
            known = self._known.changes.get(id_of(change))
            if not (known and known["code"]["commit"]):
                self._merge(change, line)

    def _without_reverts(self, changes: list[InterfaceChange], commit: str) -> list[InterfaceChange]:
        for each in self._merged():
            earlier = each["change"]
            if earlier["kind"] == "export":
                continue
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
        commit, _, moment, author, _ = self._commit_of(change, line)
        code = detected.code_of(change, store.member if store.is_user(author) else author or "someone")
        if self._is_local and self._trees.is_ancestor(commit, self._work.trunk.tip):
            if self._lines:
                return  # A pull has brought it, and the host's branch is read too.
        elif self._is_local:
            makers = (each.worktree for each in self._lines if commit in (each.made_here or ()))
            code.update({"merged_here_at": known.now, "worktree": next(makers, "")})
        for each in (*known.in_state("unmerged"), *known.merged_here()):
            if is_merged_as(each["change"], change):
                was = each["code"]
                code.update({"member": was["member"], "branch": was["branch"], "worktree": was["worktree"]})
                if each["id"] != id_of(change):  # It was known with its literals hidden.
                    del known.changes[each["id"]]
        code.update({"landing": "merged", "base": line.base, "commit": commit})
        if not self._work.base:
            code["into"] = self._trunk.name
        known.note(change, code, moment, is_read_here=self._is_local)

    def _commit_of(self, change: Break, line: Line) -> LogEntry:
        """The last that touched its name, or else its file."""
        last = "-1", "--no-merges", f"{line.base}..{line.head}", "--", change["path"], change["source"]
        self._searches_left -= 1
        word = re.escape(parse_symbol(change["key"]).needle)
        found = self._trees.log("-i", f"-G{word}", *last) if self._searches_left >= 0 else []
        found = found or self._trees.log(*last)
        return found[0] if found else LogEntry(line.head, [], self._known.now, "")


def is_on(store: Store) -> bool:
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.automatic and store.settings.detection)


def detect(work: RepoSnapshot, lines: Sequence[Line], seconds: float | None = None) -> UnmergedBreaks:
    """`lines` are those in which someone is at work. The result says which branches it did not read in `seconds`."""
    ledger = detected.read_ledger(work.clone)
    outlines, _ = sharing.stored_outlines(work.clone)
    known = KnownChanges(ledger["changes"], {id_of(e) for line in outlines.values() for e in line.get("changes", ())})
    on_the_host = _MergedBreaks(work, work.trunk, known, lines, ledger["unread"])
    since, tip = on_the_host.catch_up(ledger["since"], ledger["tip"])
    local = _read_local_merges(work, known, lines, ledger)
    branches = UnmergedBreaks(work, known, lines, seconds)
    branches.follow()
    branches.find_users()
    after = Ledger(since=since, tip=tip, local=local, unread=ledger["unread"], changes=known.worth_keeping(lines))
    if after != detected.read_ledger(work.clone):  # Read again, since `ledger` was changed in place.
        files.write_json(work.clone.path(detected.FILE), after)
        work.store.refresh()
    return branches


def _read_local_merges(work: RepoSnapshot, known: KnownChanges, lines: Sequence[Line], ledger: Ledger) -> list[str]:
    """Returns both ends of what has been read of the clone's own default branch, while that is ahead of the host's."""
    trees, tip = work.trees, work.branches.get(work.trunk.branch, "")
    # A reset or a rebase takes commits away. That is no revert, so reading goes on from what is left.
    ends = [end if trees.is_ancestor(end, tip) else trees.merge_base(end, tip) for end in ledger["local"] if tip]
    found_here = [each for each in known.changes.values() if "merged_here_at" in each["code"]]
    standing = trees.ancestors_of([tip, *work.trunk.tips], [each["code"]["commit"] for each in found_here])
    for each in (each for each in found_here if each["code"]["commit"] not in standing):
        _take_back(work, known, each, ends[-1] if ends else "")
    if tip and (ends or (work.local_trunk and work.merges_locally)):
        trunk = work.trunk.in_this_clone(work.trunk.branch, tip)
        fork = trees.merge_base(tip, work.trunk.tip) if work.trunk.tip else ""
        ends = [*_MergedBreaks(work, trunk, known, lines, ledger["unread"]).catch_up(*(ends or (fork, fork)))]
    codes = [each["code"] for each in known.changes.values() if "merged_here_at" in each["code"]]
    pushed = trees.ancestors_of(work.trunk.tips, [code["commit"] for code in codes])
    for code in (code for code in codes if code["commit"] in pushed):
        del code["merged_here_at"]
    return ends if work.local_trunk else []


def _take_back(work: RepoSnapshot, known: KnownChanges, each: Detected, last_kept: str) -> None:
    """The commit that merged or reverted it has left the clone's default branch."""
    code = each["code"]
    if last_kept and code["traces"] and work.trees.has(last_kept, code["traces"]):
        known.turn(each, "merged", last_kept)
        return
    known.turn(each, "unmerged")
    del code["merged_here_at"]
    code.pop("into", None)
    if code["member"] == work.store.member:
        code["place"] = "commit"


def forget(store: Store) -> None:
    if files.modified(store.clone.path(detected.FILE)):
        files.remove(store.clone.path(detected.FILE))
        store.refresh()


def between(
    work: RepoSnapshot, old: str, new: str, seconds: int, only: Collection[str] | None = None
) -> list[Detected]:
    """What two commits of the default branch differ by, or `only` those files do, whatever the ledger has."""
    known = KnownChanges([])
    trunk = work.trunk
    if work.local_trunk and not work.trees.is_ancestor(new, trunk.tip):
        trunk = work.local_trunk
    _MergedBreaks(work, trunk, known, [], {}).read_line(work.at_commit(work.trunk.branch, new, old), seconds, only)
    return list(known.changes.values())
