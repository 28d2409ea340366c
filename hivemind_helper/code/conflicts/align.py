"""Restating a line of work against another base, so that its line numbers can be compared with ours."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cache

from hivemind_helper.code import diffs
from hivemind_helper.code.conflicts.migrations import may_take_slots, slots
from hivemind_helper.code.conflicts.rules import is_same, meeting, moved_to, touch
from hivemind_helper.code.content import Content, FileEdits, Hunk, name_of, short_hash
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.trees import Changed, Trees
from hivemind_helper.plan.member import person_of
from hivemind_helper.store.redaction import REDACTED, redact

_SMALL_LINES = 5
_LONGEST_SOUGHT = 20  # lines
_BATCH = 100
_MAX_COMMITS, _MAX_VERSIONS = 500, 20


def file_of(file: FileChange, redacted: bool = True) -> FileEdits:
    """What is not `redacted` must stay in this clone."""
    path, source = (redact(name)[0] if redacted else name for name in (file.path, file.source))
    result: FileEdits = {"path": path, "source": source, "blob": file.blob, "edits": hunks_of(file, redacted)}
    if file.path not in ("", file.source) and (taken := slots(file.path, file.after.text or "")):
        result["slots"] = taken
    return result


def hunks_of(file: FileChange, redacted: bool) -> list[Hunk]:
    before, after = file.secrets if redacted else ((), ())
    return [
        (old.start, old.stop, len(new), _hash(file.before, old, before), _hash(file.after, new, after))
        for old, new in file.edits
    ]


def _hash(content: Content, lines: range, secret: Container[int]) -> str:
    return short_hash("\n".join(REDACTED if index in secret else content.lines[index] for index in lines))


def _hunks_between(trees: Trees, pairs: Iterable[tuple[str, str]]) -> dict[tuple[str, str], list[Hunk]]:
    """For each two blobs that can be read. An empty one is a file that is not there."""

    def compare(unknown: list[tuple[str, str]]) -> dict[tuple[str, str], list[Hunk]]:
        found: dict[tuple[str, str], list[Hunk]] = {}
        for start in range(0, len(unknown), _BATCH):
            files = {}
            for old, new in unknown[start : start + _BATCH]:
                before, after = trees.content(old), trees.content(new)
                if before and after:
                    files[old, new] = FileChange(old, new, old, before, after)
            diffs.find_edits(list(files.values()))
            found |= {pair: hunks_of(file, redacted=False) for pair, file in files.items()}
        return found

    return MEMORY.recall_each((trees.scope, "hunks"), pairs, compare)


def unread(trees: Trees, changed: Sequence[Changed], their_base: str, base: str) -> list[FileEdits]:
    """Committed changes against `base`, by their blobs alone. Any number of them costs little until one is read."""
    files: list[FileEdits] = [{"source": e.source, "path": e.path, "blob": e.old, "edits": []} for e in changed]
    is_shifted, result = base not in ("", their_base), list[FileEdits]()
    now = _counterparts(trees, files, their_base, base) if is_shifted else [(e.source, e.old) for e in changed]
    for each, (source, blob) in zip(changed, now, strict=True):
        path = source if each.path == each.source else each.path
        if (source or not each.source) and (path, each.new) != (source, blob):
            result.append({"source": source, "path": path, "blob": blob, "edits": [], "unread": (each.old, each.new)})
            if path not in ("", source) and (taken := _slots_in(trees, path, each.new)):
                result[-1]["slots"] = taken
    return result


def _slots_in(trees: Trees, path: str, blob: str) -> list[str]:
    return (
        MEMORY.recall(("slots", path, blob), lambda: slots(path, trees.text(blob) or ""))
        if may_take_slots(path)
        else []
    )


def read(trees: Trees, files: Sequence[FileEdits]) -> list[FileEdits]:
    """With the edits of those that were `unread`."""

    def pairs(file: FileEdits) -> list[tuple[str, str]]:
        """Its own change, and the one from its base to ours."""
        old, new = file["unread"]
        return [(old, new), (old, file["blob"])]

    hunks = _hunks_between(
        trees, (pair for file in files if "unread" in file for pair in pairs(file) if len(set(pair)) > 1)
    )

    def edits_of(file: FileEdits) -> list[Hunk]:
        own, drift = (hunks.get(pair, []) for pair in pairs(file))
        return [piece for hunk in own for piece in _shifted(hunk, drift)]

    return [{**file, "edits": edits_of(file)} if "unread" in file else file for file in files]


def not_yet_merged(trees: Trees, files: Sequence[FileEdits], base: str, tip: str, member: str) -> list[FileEdits]:
    """Without what the default branch has had at any time since their base, whatever has become of it there.

    A footprint outlives a merge if other work is left in it, or if its author has been offline since. An edit that was
    unpushed then has no hash, and is known by its lines in a commit of that person.
    """
    if base in ("", tip) or not tip or not trees.commit(base):
        return list(files)
    left = _without_edits_in(trees, files, trees.versions(base, tip, _MAX_COMMITS), is_same)
    if any(not hunk[4] for file in left for hunk in file["edits"]):
        theirs = trees.versions(base, tip, _MAX_COMMITS, by=person_of(member))
        return _without_edits_in(trees, left, theirs, _has_its_outline)
    return left


def _has_its_outline(merged: Hunk, unpushed: Hunk) -> bool:
    return not unpushed[4] and merged[:3] == unpushed[:3]


def _without_edits_in(
    trees: Trees, files: Sequence[FileEdits], versions: dict[str, list[str]], matches: Callable[[Hunk, Hunk], bool]
) -> list[FileEdits]:
    pairs = [[(f["blob"], blob) for blob in versions.get(name_of(f), ())[:_MAX_VERSIONS]] for f in files]
    hunks, left = _hunks_between(trees, (pair for each in pairs for pair in each)), list[FileEdits]()
    for file, tried in zip(files, pairs, strict=True):
        had = {
            their for pair in tried for our, their in meeting(hunks.get(pair, ()), file["edits"]) if matches(our, their)
        }
        if (edits := [hunk for hunk in file["edits"] if hunk not in had]) or not tried:
            left.append({**file, "edits": edits})
    return left


def merged_in(trees: Trees, files: Sequence[FileEdits], fork: str, base: str) -> list[FileEdits]:
    """What merging the default branch has brought to these files of a line, since that commit of its own."""
    earlier = trees.merge_base(fork, base) if files and base and fork != base else ""
    changed, names = trees.changed(earlier, base) if earlier else [], {name_of(file) for file in files}
    return read(trees, unread(trees, [each for each in changed if (each.path or each.source) in names], earlier, ""))


def without_merges(trees: Trees, files: Sequence[FileEdits], fork: str, base: str) -> list[FileEdits]:
    """A line's changes since that commit of its own, without those that merging the default branch has brought."""
    texts = {name_of(file): {hunk[3:] for hunk in file["edits"]} for file in merged_in(trees, files, fork, base)}
    left: list[FileEdits] = []
    for file in files:
        known = texts.get(name_of(file))
        if (edits := [hunk for hunk in file["edits"] if hunk[3:] not in (known or ())]) or known is None:
            left.append({**file, "edits": edits})
    return left


def aligned(trees: Trees, files: Sequence[FileEdits], their_base: str, base: str) -> list[FileEdits]:
    """What is left of their changes, against `base`. What that already has is left out."""
    if their_base == base or not base:
        return list(files)
    now = _counterparts(trees, files, their_base, base)
    drifts = _hunks_between(trees, ((file["blob"], blob) for file, (_, blob) in zip(files, now, strict=True) if blob))
    result: list[FileEdits] = []
    for file, (source, blob) in zip(files, now, strict=True):
        path = source if file["path"] == file["source"] else file["path"]
        if blob == file["blob"] or not path:
            edits = file["edits"]
        elif (drift := drifts.get((file["blob"], blob))) is not None:
            edits = [piece for hunk in file["edits"] for piece in _shifted(hunk, drift)]
        else:
            edits = _found_by_hash(file["edits"], trees.content(blob))
        is_gone = file["source"] and not source
        if not is_gone and (edits or path != source):
            taken = file.get("slots", []) if path != source else []
            result.append({"source": source, "path": path, "blob": blob, "edits": edits, "slots": taken})
    return result


def _counterparts(trees: Trees, files: Sequence[FileEdits], their_base: str, base: str) -> list[tuple[str, str]]:
    """Each file's name and blob at `base`. Both are empty where it has none."""
    if trees.commit(their_base):
        changed = trees.changed(their_base, base)
        known = {each.path: (each.path, each.new) for each in changed}
        known |= {each.source: (each.path, each.new) for each in changed if each.source}
        return [known.get(file["source"] or file["path"], (file["source"], file["blob"])) for file in files]
    names = [file["source"] or file["path"] for file in files]  # A shallow clone lacks older commits.
    blobs = trees.blobs(base, names)
    return [(name, blobs[name]) if name in blobs else ("", "") for name in names]


def _shifted(hunk: Hunk, drift: Sequence[Hunk]) -> list[Hunk]:
    """Where the bases differ in its very lines, only a small difference says where it is. A large one is cut out."""
    start, stop, count, old, new = hunk
    if any(is_same(hunk, each) for each in drift if touch(hunk, each)):
        return []
    crossing = [each for each in drift if max(start, each[0]) < min(stop, each[1]) or _is_within(each, hunk)]
    if not crossing:
        first = moved_to(start, drift) + sum(each[2] for each in drift if each[0] == each[1] == start < stop)
        return [(first, first + stop - start, count, old, new)]
    pieces: list[Hunk] = []
    for each in crossing:
        first = moved_to(each[0], drift)
        if start < each[0]:
            pieces.append((first - (each[0] - start), first, 0, "", ""))
        if each[2] <= _SMALL_LINES:
            pieces.append((first, first + each[2], 0, "", ""))
        start = each[1]
    last = first + crossing[-1][2]
    return pieces + ([(last, last + stop - start, 0, "", "")] if start < stop else [])


def _is_within(one: Hunk, other: Hunk) -> bool:
    """For an insertion, which has no lines in common with anything."""
    return one[:2] == other[:2] or any(a[0] < b[0] == b[1] < a[1] for a, b in ((one, other), (other, one)))


def _found_by_hash(edits: Sequence[Hunk], content: Content | None) -> list[Hunk]:
    """Without their base, only lines that they replace can be found, and only if there is one such place."""
    lines, found = content.lines if content else [], list[Hunk]()

    @cache
    def places(length: int) -> dict[str, list[int]]:
        by_hash = defaultdict(list)
        for index in range(len(lines) - length + 1):
            by_hash[short_hash("\n".join(lines[index : index + length]))].append(index)
        return by_hash

    for start, stop, count, old, new in edits:
        if 0 < stop - start <= _LONGEST_SOUGHT and len(starts := places(stop - start).get(old, [])) == 1:
            found.append((starts[0], starts[0] + stop - start, count, old, new))
    return found
