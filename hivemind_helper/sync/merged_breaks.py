"""Reading the default branch as it moves: what it breaks, who did, and what it takes back."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from hivemind_helper.briefing.symbols import parse_symbol
from hivemind_helper.checkout import breaks, parsing
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.interfaces.kinds import is_source
from hivemind_helper.interfaces.records import InterfaceChange
from hivemind_helper.store.detected import Break, Detected, id_of
from hivemind_helper.sync import mainline
from hivemind_helper.sync.known_breaks import Known, is_merged_as

_MAX_UNREAD = 50
_MAX_SEARCHES = 50  # of history, for one break's own commit. The rest go to the last commit of their file.


def _undoes(change: InterfaceChange, earlier: Break) -> bool:
    if earlier["how"] == "renamed" and (change["key"], change["now"]) == (earlier["now"], earlier["key"]):
        return True
    is_its_subject = change["key"] == earlier["key"] and earlier["path"] in (change["source"], change["path"])
    return is_its_subject and (change["new"] or "") == earlier["old"]


class DefaultBranch:
    def __init__(self, work: Work, known: Known, lines: Sequence[Line], unread: dict[str, str]) -> None:
        """Someone is at work in these `lines`. `unread` is the ledger's, and is kept up to date."""
        self._work, self._trees, self._known, self._lines, self._unread = work, work.trees, known, lines, unread
        self._logs: dict[tuple[str, ...], str] = {}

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
        for change in breaks.among(self._without_reverts(changes, line.head), line):
            self._merge(change, line)

    def _read_from_earlier(self, old: str, tip: str) -> None:
        """Up to the tip, since a break of that time may have been undone."""
        line = self._between(old, tip)
        for change in breaks.among(parsing.changes(line).changes, line):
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
            branches = self._trees.refs("refs/heads/", f"--contains={earlier}").keys() - {self._work.trunk.branch}
            return bool(branches) or any(self._trees.is_ancestor(earlier, line.head) for line in self._lines)
        return False

    def _merge(self, change: Break, line: Line) -> None:
        store, known = self._work.store, self._known
        commit, moment, author = (self._commit_of(change, line) or f"{line.head} {known.now} ").split(" ", 2)
        by, branch = store.member if store.is_user(author) else author or "someone", ""
        for each in known.in_state("unmerged"):
            if is_merged_as(each["change"], change):
                by, branch = each["by"], each["branch"]
                if each["id"] != id_of(change):  # It was known with its literals hidden.
                    del known.changes[each["id"]]
        known.note(change, by, branch, "merged", int(moment))["commit"] = commit

    def _commit_of(self, change: Break, line: Line) -> str:
        """With its time and author. Empty if none is found."""
        where = f"{line.base}..{line.head}", "--", change["path"], change["source"]
        word = re.escape(parse_symbol(change["key"]).needle)
        own = len(self._logs) < _MAX_SEARCHES and self._latest("-i", f"-G{word}", *where)
        return own or self._latest(*where)

    def _latest(self, *conditions: str) -> str:
        if conditions not in self._logs:
            options = "-1", "--no-merges", "--no-textconv", "--no-show-signature", "--format=%H %ct %an"
            found = self._trees.maybe("log", *options, *conditions)
            self._logs[conditions] = found if found.count(" ") > 1 else ""
        return self._logs[conditions]
