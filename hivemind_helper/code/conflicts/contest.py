"""One line of work against the others and the default branch: what they change of its base, and what clashes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.stamps import folder_key
from hivemind_helper.code.branches import Unchecked
from hivemind_helper.code.conflicts import align, duplicates, numbers
from hivemind_helper.code.conflicts.migrations import joins_two, slots
from hivemind_helper.code.conflicts.rivals import finding_of
from hivemind_helper.code.conflicts.rules import EVERY_LINE, MIGRATION, Contender, Finding, Rival, how_they_conflict
from hivemind_helper.code.conflicts.sides import InReach, Outline, Side, hints_of
from hivemind_helper.code.conflicts.verdict import conflicts_between
from hivemind_helper.code.content import FileEdits, name_of
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.merging import UNION, WHOLE, git_can_merge
from hivemind_helper.code.ownership import OwnPart
from hivemind_helper.code.parsing import ParserError
from hivemind_helper.plan.text import brief, clean

_MAX_MIGRATIONS = 500  # in one folder


class Target(NamedTuple):
    """A default branch: the host's, or the clone's own."""

    who: Rival
    tip: str


class _Round(NamedTuple):
    """Against one rival."""

    ours: list[FileEdits]
    verdict: list[Finding] | None  # git's, where it had both sides


class Contest:
    """`contenders` has others' changes by our name for each file, and their migrations by folder too."""

    def __init__(
        self, work: RepoSnapshot, ours: Side, others: Iterable[Side], trunks: list[Target], strict: bool
    ) -> None:
        """If `strict`, the commits that ours is built on count against the default branch too."""
        self.rivals, self.contenders = list[Rival](), defaultdict[str, list[Contender]](list)
        self.unchecked: list[Unchecked] = []
        self._work, self._ours, self._rounds = work, ours, list[_Round]()
        self._clean_merges: list[tuple[Rival, Finding]] = []
        self._built_on: dict[str, Rival] = {}  # the rivals whose commits we have, by the latest of those
        whole = ours.with_what_it_is_built_on() if strict and isinstance(ours, InReach) else ours
        against_trunk, trunk = [(whole, side) for each in trunks for side in self._default_branch(*each)], trunks[0].who
        if ours.backport_to and not work.base:
            why = f"this branch starts from it, so it was not set against {trunk['branch']}; `--base REF` does that"
            self.unchecked += [Unchecked(why, ours.backport_to)]
            against_trunk = []
        bound_alike = (e for e in others if ours.releases & e.releases or not (ours.releases or e.releases))
        for side, other in [*against_trunk, *((ours.facing(each), each.facing(ours)) for each in bound_alike)]:
            try:
                self._add(side, other)
            except GitError as error:  # One line of work that cannot be read must not hide the others.
                self.unchecked.append(Unchecked(f"git cannot merge it: {brief(str(error), 200)}", other.who["branch"]))
        pulled: Rival = {**trunk, "kind": "pulled", "fetch": "", "ref": ""}
        self._add_earlier_migrations(pulled, ours.base)
        for commit, who in self._built_on.items():
            if commit == ours.start or commit not in ours.first_parents:  # Otherwise that line is built on ours.
                self._add_earlier_migrations(who, commit)
        if isinstance(ours, InReach) and ours.line.head:
            self._add_what_we_have_twice(ours, pulled)
        self._heed_attributes()

    def _default_branch(self, who: Rival, tip: str) -> list[InReach]:
        """Since our base, or since before it if a forced push has taken that away."""
        trees = self._work.trees
        base = trees.commit(self._ours.base)
        fork = trees.merge_base(base, tip) if base and tip not in ("", base) else ""
        if fork in ("", tip):
            return []
        line = Line(trees, who["branch"], tip, fork)
        return [InReach(self._work, who, line, OwnPart([], fork, set(line.paths)))]

    def _add(self, ours: Side, other: Side) -> None:
        """From the last commit that the two have in common, or else from where our own commits start."""
        verdict = None
        fork = next(filter({*other.commits, ours.start}.__contains__, ours.commits), ours.base)
        theirs = other.against(ours, fork)
        if isinstance(ours, InReach) and isinstance(other, InReach) and ours.line.head and git_can_merge():
            verdict = conflicts_between(self._work, ours.party, other.party)
        near = hints_of(theirs) if verdict is None else ()
        own = ours.edits_since(fork, isinstance(other, Outline), near) if theirs else []
        if verdict is None and fork != ours.base:
            own = align.without_merges(self._work.trees, own, fork, ours.base)
        names = {file["source"]: file["path"] for file in own if file["source"] and file["path"]}
        for file in theirs:
            sources = {file["path"]: "", names.get(file["source"], file["source"]): file["source"]}
            if file.get("slots"):
                sources[folder_key(file["path"])] = ""
            for key in filter(None, sources):
                entry: Contender = {"rival": len(self.rivals), "file": file, "source": sources[key]}
                self.contenders[key].append(
                    entry if file["path"] in ("", key) else {**entry, "name": clean(file["path"])}
                )
        self.rivals.append(other.who)
        self._rounds.append(_Round(own, verdict))
        if fork != ours.base and fork in other.commits:
            self._built_on.setdefault(fork, other.who)
        with self._unless_unreadable(other.who):
            taken = numbers.taken_by_both(self._work.trees, ours.base, own, theirs)
            self._clean_merges += [(other.who, each) for each in taken]
            self._clean_merges += [(other.who, each) for each in self._duplicates(ours, other, fork)]

    def _duplicates(self, ours: Side, other: Side, fork: str) -> list[Finding]:
        if isinstance(ours, InReach) and isinstance(other, InReach) and ours.line.head and git_can_merge():
            return duplicates.with_code_in_reach(self._work, ours, other, fork)
        return []

    def _add_what_we_have_twice(self, ours: InReach, pulled: Rival) -> None:
        """A merge or a pull brings the other name or number into our files, and settles nothing."""
        # A line that is stacked on ours has our commits too, so those that we have merged come first.
        forks = sorted(self._built_on, key=lambda commit: commit in ours.first_parents)
        holders, who = [*filter(None, [ours.base]), *forks], {**self._built_on, ours.base: pulled}
        with self._unless_unreadable(pulled):
            taken = numbers.taken_again(ours.line, ours.edits_since(ours.start, False), ours.own.starts, holders)
            self._clean_merges += [(who[commit], each) for commit, each in taken]
            defined = duplicates.defined_again(self._work, ours, holders)
            self._clean_merges += [(who[commit], each) for commit, each in defined]

    @contextmanager
    def _unless_unreadable(self, who: Rival) -> Iterator[None]:
        try:
            yield
        except (GitError, ParserError) as error:
            why = f"names, routes and numbers that both add could not be compared: {brief(str(error), 200)}"
            self.unchecked.append(Unchecked(why, who["branch"]))

    def _add_earlier_migrations(self, who: Rival, commit: str) -> None:
        """Those that this commit of ours has brought. A pull or a merge settles nothing."""
        ours, trees = self._ours.edits_since(self._ours.start, False), self._work.trees
        settled = {folder_key(file["path"]) for file in ours if joins_two(file.get("slots", []))}
        folders = {folder_key(file["path"]) for file in ours if file.get("slots")} - settled
        changed, base = {file["source"] for file in ours}, self._ours.base
        for folder in sorted(folders) if trees.commit(base) and trees.commit(commit) else ():
            older = trees.blobs_in(base, folder) if commit != base else {}
            for path, blob in list(trees.blobs_in(commit, folder).items())[-_MAX_MIGRATIONS:]:
                if path not in changed and path not in older and (taken := slots(path, trees.text(blob) or "")):
                    file: FileEdits = {"source": "", "path": path, "blob": "", "edits": [], "slots": taken}
                    entry: Contender = {"rival": len(self.rivals), "file": file, "source": "", "name": clean(path)}
                    self.contenders[folder].append(entry)
        self.rivals.append(who)
        self._rounds.append(_Round(ours, None))

    def _heed_attributes(self) -> None:
        """`.gitattributes` can say that a file never conflicts, that it always does, or that a program decides."""
        ours, work = self._ours, self._work
        checkout = (ours.line.checkout if isinstance(ours, InReach) else None) or work.clone
        drivers = work.merger.drivers(checkout, sorted(key for key in self.contenders if not key.endswith("/")))
        for path, driver in drivers.items():
            entries = self.contenders.pop(path)
            if driver == WHOLE:
                self.contenders[path] = [{**entry, "file": _as_a_whole(entry["file"])} for entry in entries]
        for rival, (_, verdict) in zip(self.rivals, self._rounds, strict=True):
            for each in [each for each in verdict or () if drivers.get(each.path, WHOLE) not in (WHOLE, UNION)]:
                why = f"{rival['branch']} changes it too, and its merge driver `{drivers[each.path]}` is not run"
                self.unchecked.append(Unchecked(why, path=each.path))
                (verdict or []).remove(each)

    def meetings(self) -> Iterator[tuple[Rival, Finding]]:
        """Each conflict, with whom it is."""
        by_name = [_by_name(each.ours) for each in self._rounds]
        met = [
            (entry, file)
            for key, entries in self.contenders.items()
            for entry in entries
            for file in by_name[entry["rival"]].get(key, ())
        ]
        for rival, (_, verdict) in zip(self.rivals, self._rounds, strict=True):
            yield from ((rival, finding) for finding in verdict or ())
        for entry, file in met:
            is_judged = self._rounds[entry["rival"]].verdict is not None
            theirs = entry["file"] if is_judged else align.read(self._work.trees, [entry["file"]])[0]
            how = how_they_conflict(file, theirs)
            if how and (how == MIGRATION or not is_judged):
                yield self.rivals[entry["rival"]], finding_of({**entry, "file": theirs}, file, how)
        yield from self._clean_merges


def _as_a_whole(file: FileEdits) -> FileEdits:
    return {"source": file["source"], "path": file["path"], "blob": file["blob"], "edits": [EVERY_LINE]}


def _by_name(files: Sequence[FileEdits]) -> dict[str, list[FileEdits]]:
    found = defaultdict(list)
    for file in files:
        found[name_of(file)].append(file)
        if file.get("slots"):
            found[folder_key(file["path"])].append(file)
    return found
