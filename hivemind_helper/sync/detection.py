"""Keeping track of the breaking changes that were read from the code: in footprints, and on the default branch."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hivemind_helper.briefing.evidence import holds
from hivemind_helper.briefing.symbols import parse_symbol
from hivemind_helper.checkout import breaks, parsing, searching
from hivemind_helper.checkout.capture import paths_of
from hivemind_helper.checkout.footprint import MAX_BREAKS, Footprint
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.interfaces.kinds import is_source
from hivemind_helper.interfaces.records import InterfaceChange
from hivemind_helper.local import files
from hivemind_helper.local.pulse import read_pulse
from hivemind_helper.local.session import KEEP_SECONDS
from hivemind_helper.plan.operation import UNDONE_LANDINGS, Landing, Place
from hivemind_helper.store import detected
from hivemind_helper.store.detected import Break, Detected, Ledger, id_of
from hivemind_helper.store.store import Store
from hivemind_helper.sync import footprints, mainline

MAX_CHANGES = 300
_ABANDONED_SECONDS = 2 * 86400


def is_on(store: Store) -> bool:
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.automatic and store.settings.detection)


def update(work: Work, lines: Sequence[Line]) -> None:
    """`lines` are those in which someone is at work."""
    ledger = detected.read_ledger(work.clone)
    known = _Known(work, ledger["changes"])
    since, tip = _read_the_default_branch(work, known, ledger, lines)
    shared = footprints.everyones(work.store)
    known.follow(shared)
    known.find_users(shared)
    after: Ledger = {"since": since, "tip": tip, "changes": known.worth_keeping(lines)}
    if after != detected.read_ledger(work.clone):
        files.write_json(work.clone.path(detected.FILE), after)
        work.store.refresh()


def forget(store: Store) -> None:
    if files.modified(store.clone.path(detected.FILE)):
        files.remove(store.clone.path(detected.FILE))
        store.refresh()


def between(work: Work, old: str, new: str, seconds: int) -> list[Detected]:
    """What two commits of the default branch differ by, whatever the ledger has."""
    known = _Known(work, [])
    known.read(old, new, seconds)
    return list(known.changes.values())


def _read_the_default_branch(work: Work, known: "_Known", ledger: Ledger, lines: Sequence[Line]) -> tuple[str, str]:
    """From where the oldest of these lines left it, to its tip. Returns both ends."""
    tip, trees = work.trunk.tip, work.trees
    since, last = trees.commit(ledger["since"]), trees.commit(ledger["tip"])
    if not tip or (ledger["tip"] and not last and not _has_the_hosts_tip(work)) or trees.is_ancestor(tip, last):
        tip = ledger["tip"]  # Our copy of it is behind what has been read, as when the cache has just been emptied.
    elif last and _waits_for_files(work, last, tip):
        tip = last
    elif last:
        with suppress(parsing.ParserError):
            known.read(last, tip)
    else:
        since = tip
    for base in dict.fromkeys(line.base for line in lines):
        if base != since and trees.is_ancestor(base, since) and not _waits_for_files(work, base, since):
            with suppress(parsing.ParserError):
                known.read(base, since, is_earlier=True)
            since = base
    return since or tip, tip


def _waits_for_files(work: Work, old: str, new: str) -> bool:
    """A partial clone's own fetch brings commits without their files. The next round fetches those."""
    if not mainline.is_partial(work.store):
        return False
    changed = [each for each in work.trees.changed(old, new) if is_source(each.source) or is_source(each.path)]
    if wanted := {blob for each in changed for blob in (each.old, each.new)} & work.trees.missing(old, new):
        mainline.want(work.store, wanted)
    return bool(wanted)


def _has_the_hosts_tip(work: Work) -> bool:
    listed = work.trunk.listing.heads.get(work.trunk.branch)
    return not listed or bool(work.trees.commit(listed))


def _undoes(change: InterfaceChange, earlier: Break) -> bool:
    if earlier["how"] == "renamed" and (change["key"], change["now"]) == (earlier["now"], earlier["key"]):
        return True
    is_its_subject = change["key"] == earlier["key"] and earlier["path"] in (change["source"], change["path"])
    return is_its_subject and (change["new"] or "") == earlier["old"]


def _place(line: Footprint) -> Place:
    return "host" if line["pushed"] else "tree" if line["head"] == line["base"] else "commit"


class _Known:
    def __init__(self, work: Work, changes: list[Detected]) -> None:
        self._work, self._trees, self._now = work, work.trees, int(time.time())
        self.changes = {each["id"]: each for each in changes}

    def _in_state(self, landing: Landing) -> list[Detected]:
        return [each for each in self.changes.values() if each["landing"] == landing]

    def _note(self, change: Break, by: str, branch: str, landing: Landing) -> Detected:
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
            "first_seen": known["first_seen"] if known and known["landing"] == "unmerged" else self._now,
            "at": self._now,
            "users": [],
        }
        return self.changes[id_]

    def _turn(self, each: Detected, landing: Landing, commit: str = "") -> None:
        each.update({"landing": landing, "commit": commit, "at": self._now, "users": []})

    def read(self, old: str, new: str, seconds: int = parsing.BACKGROUND_SECONDS, *, is_earlier: bool = False) -> None:
        """Two commits of the default branch. With `is_earlier`, they come before all that has been read."""
        line = self._work.at_commit(self._work.trunk.branch, new, old)
        changes = parsing.changes(line, seconds).changes
        if not is_earlier:
            changes = self._without_reverts(changes, new)
        for change in breaks.among(changes, line):
            if not (is_earlier and self.changes.get(id_of(change), {"commit": ""})["commit"]):
                self._merge(change, old, new)

    def _without_reverts(self, changes: list[InterfaceChange], commit: str) -> list[InterfaceChange]:
        for each in self._in_state("merged"):
            earlier = each["change"]
            if undoing := [change for change in changes if _undoes(change, earlier)]:
                self._turn(each, "reverted", commit)
                gone = [change for change in changes if change["key"] == earlier["now"]]
                changes = [change for change in changes if change not in undoing + gone]
            for change in changes if earlier["how"] in ("removed", "renamed") else ():
                if (change["how"], change["key"], change["path"]) == ("added", earlier["key"], earlier["path"]):
                    self.changes.pop(each["id"], None)  # The name is back, in another shape.
                elif (change["how"], change["key"], change["source"]) == ("renamed", earlier["now"], earlier["path"]):
                    earlier["now"] = change["now"]
        return changes

    def _merge(self, change: Break, old: str, new: str) -> None:
        store, word = self._work.store, re.escape(parse_symbol(change["key"]).needle)
        log = "log", "-1", "--no-merges", "--no-textconv", "--format=%H %an"
        where = f"{old}..{new}", "--", change["path"], change["source"]
        found = self._trees.maybe(*log, "-i", f"-G{word}", *where) or self._trees.maybe(*log, *where)
        commit, _, author = found.partition(" ")
        by, branch = store.member if author == store.user_name else author or "someone", ""
        if on_a_branch := self._same_subject(change, self._in_state("unmerged")):
            by, branch = on_a_branch["by"], on_a_branch["branch"]
        self._note(change, by, branch, "merged")["commit"] = commit or new

    def _same_subject(self, change: Break, among: Sequence[Detected]) -> Detected | None:
        subject = change["key"], change["source"], change["old"]
        return next(
            (e for e in among if (e["change"]["key"], e["change"]["source"], e["change"]["old"]) == subject), None
        )

    def _is_ours(self, line: Footprint) -> bool:
        """Of this repository. A fork has another address, and the same commits."""
        return line["repository"] == self._work.trunk.source.repository or bool(self._trees.commit(line["base"]))

    def _is_on_the_default_branch(self, change: Break) -> bool:
        return holds(self._trees.at(self._work.trunk.tip, paths_of(change["traces"])), change["traces"])

    def follow(self, shared: dict[str, footprints.Shared]) -> None:
        """The unmerged ones are those that footprints have now."""
        carriers: dict[str, list[tuple[str, Footprint, Break]]] = {}
        for member, line in _lines(shared):
            for change in line.get("changes", ()):
                carriers.setdefault(id_of(change), []).append((member, line, change))
        for id_, found in carriers.items():
            known = self.changes.get(id_)
            # A branch that is built on another has its changes too, and more.
            member, line, change = min(found, key=lambda f: (not known or f[0] != known["by"], len(f[1]["files"])))
            is_foreign = not self._is_ours(line)
            if known and known["landing"] == "reverted" and not self._trees.is_ancestor(known["commit"], line["base"]):
                continue
            is_merged = known["landing"] == "merged" if known else self._is_on_the_default_branch(change)
            if is_merged:
                continue
            each = self._note(change, member, line["branch"], "unmerged")
            each.update({"place": _place(line), "is_foreign": is_foreign, "at": int(min(line["at"], self._now))})
        for each in list(self.changes.values()):
            if each["is_foreign"] and each["id"] not in carriers:
                self._take_its_authors_word(each, shared)
            elif each["landing"] == "unmerged" and each["id"] not in carriers:
                self._settle(each, shared)

    def _take_its_authors_word(self, each: Detected, shared: dict[str, footprints.Shared]) -> None:
        """Only a clone of that repository can see what has become of it."""
        landing = shared[each["by"]]["landed"].get(each["id"]) if each["by"] in shared else None
        if landing and landing != each["landing"]:
            self._turn(each, landing)
        elif each["landing"] == "unmerged" and self._is_superseded(each):
            del self.changes[each["id"]]

    def _is_superseded(self, each: Detected) -> bool:
        others = [e for e in self.changes.values() if e is not each and e["first_seen"] >= each["first_seen"]]
        return bool(self._same_subject(each["change"], [e for e in others if e["landing"] not in UNDONE_LANDINGS]))

    def _settle(self, each: Detected, shared: dict[str, footprints.Shared]) -> None:
        """One that has left its footprint."""
        lines = [line for member, line in _lines(shared) if (member, line["branch"]) == (each["by"], each["branch"])]
        if self._is_superseded(each) or any("changes" not in line for line in lines):
            del self.changes[each["id"]]
        elif self._is_on_the_default_branch(each["change"]):
            self._turn(each, "merged", self._work.trunk.tip)
        elif _has_the_hosts_tip(self._work) and not any(len(line["changes"]) >= MAX_BREAKS for line in lines):
            self._turn(each, "abandoned")

    def find_users(self, shared: dict[str, footprints.Shared]) -> None:
        """Of our own. A teammate's clone says what its work uses, and a pushed branch can be searched without it."""
        me = self._work.store.member
        own = [each for each in self._in_state("unmerged") if each["by"] == me]
        for each in own:
            each["users"] = []
        for member, line in _lines(shared) if own else ():
            others = [each for each in own if (member, line["branch"]) != (me, each["branch"])]
            carried = {*map(id_of, line.get("changes", ()))}
            keys = {*line.get("uses", ()), *self._used_on_its_branch(line, [e["change"] for e in others], member == me)}
            for each in others:
                if each["change"]["key"] in keys and each["id"] not in carried:
                    each["users"].append([member, line["branch"]])

    def _used_on_its_branch(self, line: Footprint, changes: list[Break], is_local: bool) -> Iterator[str]:
        tip = line["head"] if is_local else self._work.trunk.listing.heads.get(line["branch"], "")
        is_a_branch = line["branch"] != self._work.trunk.branch and not (is_local and line["worktree"])
        if changes and is_a_branch and self._is_ours(line) and self._trees.commit(tip):
            branch = self._work.at_commit(line["branch"], tip)
            queries = [searching.query_for(c["key"], c["source"], c["kind"], c["how"]) for c in changes]
            with suppress(parsing.ParserError):
                found = searching.find(branch, queries, branch.names)
                yield from (query.key for query in queries if found.get(query))

    def worth_keeping(self, lines: Sequence[Line]) -> list[Detected]:
        """Latest first. Of too many, those that the work here may use."""

        def is_recent(each: Detected) -> bool:
            return self._now - each["at"] < (_ABANDONED_SECONDS if each["landing"] == "abandoned" else KEEP_SECONDS)

        kept = sorted(filter(is_recent, self.changes.values()), key=lambda each: (-each["first_seen"], each["id"]))
        if len(kept) > MAX_CHANGES:
            text = "\n".join(file.after.text or "" for line in lines for file in line.files).lower()
            kept.sort(key=lambda each: not searching.may_use(each["change"]["key"], text))
        return kept[:MAX_CHANGES]


def _lines(shared: dict[str, footprints.Shared]) -> Iterator[tuple[str, Footprint]]:
    return ((member, line) for member, each in sorted(shared.items()) for line in each["lines"])
