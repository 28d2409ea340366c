"""One number taken twice in a folder: by plain SQL migrations, decision records or specs. The names alone show it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from hivemind_helper.code.conflicts.rules import NUMBER, Finding
from hivemind_helper.code.content import FileEdits
from hivemind_helper.code.lines import Line
from hivemind_helper.code.trees import Trees
from hivemind_helper.plan.text import clean

_NUMBER = r"(?P<number>\d+(?:[._-]\d+)*)[_-][^/]+?"
_MIGRATIONS = r"(?P<folder>(?:.*/)?(?:[^/]*migrat[^/]*(?:/[^/\d][^/]*)?|drizzle|sql/schema)/)"
_DOCUMENTS = r"(?P<folder>(?:.*/)?(?:adrs?|(?:[^/]*[_-])?decisions|[^/]*decision[_-](?:records|log)|rfcs?|specs?)/)"
_ANY_FOLDER = r"(?P<folder>(?:.*/)?)"
_PROSE = r"(?:\.[a-z]{2}(?:[_-][a-z]{2})?)?\.(?:mdx?|rst|adoc)"  # A translation has the number of its original.
_NOT_ZERO = r"(?!0+[_-])"  # A template has that, and so has a draft that waits for its number.
_NUMBERED = (
    rf"{_ANY_FOLDER}(?P<name>{_NUMBER})\.(?:up|down)\.sql",  # golang-migrate
    rf"{_MIGRATIONS}(?P<name>{_NUMBER})(?:(?:[._-](?:up|down|rollback))?\.sql|(?<!_test)\.go)",  # goose, Drizzle
    rf"{_DOCUMENTS}(?P<name>{_NOT_ZERO}{_NUMBER}){_PROSE}",
    rf"{_ANY_FOLDER}(?P<name>(?P<series>adr|rfc)[_-]?{_NOT_ZERO}{_NUMBER}){_PROSE}",
    rf"{_DOCUMENTS}(?P<name>{_NOT_ZERO}{_NUMBER})(?P<inside>/.+)",
)
_DATE = r"(?:19|20)\d\d[._-]?(?:0\d|1[0-2])(?:[._-]?[0-3]\d)?(?!\d)"
_NOT_A_SEQUENCE = r"(?:^|/)(?:testdata|(?:__)?fixtures(?:__)?|seeds?|[^/]*initdb[^/]*)/"
_MAX_REPEATED = 0.1  # of a folder's numbers. More are its custom, and no accident.


class Numbered(NamedTuple):
    folder: str
    number: str
    name: str  # which the files of one migration, record or spec have in common
    path: str  # of a file, or of a spec's folder

    @property
    def slot(self) -> str:
        return self.folder + self.number


def numbered(path: str) -> Numbered | None:
    if not re.search(r"\d[_-]", path) or re.search(_NOT_A_SEQUENCE, path):
        return None
    found = next(filter(None, (re.fullmatch(pattern, path, re.IGNORECASE) for pattern in _NUMBERED)), None)
    if not found or re.match(_DATE, found["number"]):
        return None
    parts = found.groupdict("")
    number = ".".join(part.lstrip("0") or "0" for part in re.split("[._-]", found["number"]))
    shown = path.removesuffix(parts.get("inside", ""))
    return Numbered(found["folder"], parts.get("series", "").lower() + number, found["name"], shown)


def taken_by(files: Iterable[FileEdits]) -> list[Numbered]:
    """A file that only gets another title keeps its number."""
    pairs = ((numbered(file["path"]), file["source"]) for file in files if file["path"] != file["source"])
    return [new for new, source in pairs if new and not ((old := numbered(source)) and old.slot == new.slot)]


def taken_by_both(trees: Trees, base: str, ours: Sequence[FileEdits], theirs: Sequence[FileEdits]) -> list[Finding]:
    """Of those that `base`, which is ours, does not have yet."""
    our_slots, found = _by_slot(taken_by(ours)), list[Finding]()
    for slot, their_names in _by_slot(taken_by(theirs) if our_slots else ()).items():
        our_names = our_slots.get(slot, {})
        own, other = _not_in(their_names, our_names), _not_in(our_names, their_names)
        if own and other:
            earlier = _by_slot(_listed(trees, base, own[0].folder))
            if slot not in earlier and not _repeats(earlier):
                found.append(Finding(own[0].path, NUMBER, 0, clean(other[0].path)))
    return found


def taken_again(
    line: Line, own: Sequence[FileEdits], starts: Sequence[str], holders: Sequence[str]
) -> Iterator[tuple[str, Finding]]:
    """The numbers that the line has twice, each with the first of the `holders` that has the other.

    Those are commits that it has. What its `starts` have is not its own.
    """
    trees, taken = line.trees, taken_by(own)
    for folder in sorted({each.folder for each in taken}):
        if _repeats(_by_slot(_listed(trees, line.base, folder))):
            continue
        gone = {path for path in line.uncommitted if not line.paths[path]}
        now = _by_slot([*_listed(trees, line.head, folder, gone), *taken])
        inherited = {each.name for start in starts for each in _listed(trees, start, folder)}
        for slot, names in _by_slot(e for e in taken if e.folder == folder and e.name not in inherited).items():
            for holder in holders if len(now[slot]) > 1 else ():
                held = _by_slot(_listed(trees, holder, folder)).get(slot, {})
                ours, theirs = _not_in(held, names), [now[slot][name] for name in held if name in now[slot]]
                if ours and theirs:
                    yield holder, Finding(ours[0].path, NUMBER, 0, clean(theirs[0].path))
                    break


def _listed(trees: Trees, commit: str, folder: str, without: Collection[str] = ()) -> list[Numbered]:
    if not trees.commit(commit):
        return []
    paths = trees.recall("ls-tree", "-r", "-z", "--name-only", commit, "--", f"./{folder}").split("\0")
    found = (numbered(path) for path in paths if path not in without)
    return [each for each in found if each and each.folder == folder]


def _by_slot(entries: Iterable[Numbered]) -> dict[str, dict[str, Numbered]]:
    """And then by name. Of a migration's two files, `up` stands for both."""
    found = defaultdict[str, dict[str, Numbered]](dict)
    for each in sorted(entries):
        found[each.slot][each.name] = each
    return dict(found)


def _not_in(others: Collection[str], by_name: dict[str, Numbered]) -> list[Numbered]:
    return [each for name, each in by_name.items() if name not in others]


def _repeats(slots: dict[str, dict[str, Numbered]]) -> bool:
    return sum(len(names) > 1 for names in slots.values()) > _MAX_REPEATED * len(slots)
