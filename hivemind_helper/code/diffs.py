"""What differs between a commit and a later commit or work tree, file by file and line by line."""

import re
import tempfile
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hivemind_helper.clone import git
from hivemind_helper.clone.location import Clone
from hivemind_helper.code.content import Content, read_file, split_lines
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.secret_lines import SecretLines
from hivemind_helper.code.trees import Changed, Trees, is_plain

MAX_FILES = 200
_MAX_TOTAL_CHARS = 8 * 1024 * 1024
_MAX_COMPARED = 400  # pairs of a deleted and a new file
_GENERATED = re.compile(
    r"(^|/)(node_modules|vendor|dist|\.next|\.venv|__pycache__|__generated__|generated|__snapshots__)/|^(build|target)/"
    r"|(^|/)(go\.sum|go\.work\.sum|npm-shrinkwrap\.json|Package\.resolved|\.DS_Store)$"
    r"|[.-]lock(b|file|\.json|\.yaml|\.hcl)?$|\.(min\.js|min\.css|map|snap|pyc|tsbuildinfo)$"
    r"|(\.pb|\.g|\.gen|\.generated|\.freezed|_pb2|_pb2_grpc|_generated)\.\w+$"
)
# A filtered file, as of LFS or git-crypt, is not what the repository holds, and may be a secret.
_FILTERS = "filter", "working-tree-encoding"
_HEADS = re.compile(r"^diff --git a/old/(\d+) |^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_Span = tuple[int, int]  # the indexes of a first line, and of the one after the last


class Edit(NamedTuple):
    """Indexes of lines, on each side."""

    old: range
    new: range


@dataclass
class FileChange:
    source: str  # its path before. Empty for a new file.
    path: str  # empty for a deleted one
    blob: str  # that it had before
    before: Content
    after: Content
    edits: list[Edit] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.path or self.source

    @cached_property
    def secrets(self) -> tuple[SecretLines, SecretLines]:
        return SecretLines(self.before), SecretLines(self.after)


def is_generated(path: str) -> bool:
    return bool(_GENERATED.search(path))


def handwritten(clone: Clone, paths: Sequence[str]) -> list[str]:
    """Without what is ignored or generated, and without lock files. If git cannot say, that is everything."""
    paths = git.not_ignored(clone, [path for path in paths if is_plain(path) and not is_generated(path)])
    return _without(clone, paths, "linguist-generated", *_FILTERS)


def unfiltered(clone: Clone, paths: Sequence[str]) -> list[str]:
    return _without(clone, [path for path in paths if is_plain(path)], *_FILTERS)


def _without(clone: Clone, paths: Sequence[str], *attributes: str) -> list[str]:
    if not paths:
        return []
    listed = "".join(f"{path}\0" for path in paths).encode()
    rows = git.ask(clone, "check-attr", "-z", "--stdin", *attributes, stdin=listed).split("\0")[:-1]
    values = zip(rows[::3], rows[2::3], strict=True)
    marked = {path for path, value in values if value not in ("unspecified", "unset", "false")}
    return [path for path in paths if path not in marked]


def between(
    trees: Trees, base: str, head: str, wanted: Sequence[str], uncommitted: Collection[str] = (), root: str = ""
) -> list[FileChange]:
    """Of the `wanted` files, as far as the limits allow. Those that are `uncommitted` are read from `root`."""
    committed = {each.path or each.source: each for each in trees.changed(base, head)}
    on_disk, room = set(uncommitted), _MAX_TOTAL_CHARS
    blobs = trees.blobs(base, [path for path in wanted[:MAX_FILES] if path in on_disk and path not in committed])
    files = []
    for name in wanted[:MAX_FILES]:
        known = committed.get(name) or Changed(name if name in blobs else "", name, blobs.get(name, ""), "")
        with suppress(ValueError):  # It is too large, or no plain file.
            if room > 0 and (name in committed or name in on_disk):
                old = _text(trees, known.old)
                new = read_file(root, name) if name in on_disk else _text(trees, known.new)
                room -= len(old or "") + len(new or "")
                if old != new or (old is not None and known.source != name):
                    path = "" if new is None else name
                    files.append(FileChange(known.source, path, known.old, Content(old), Content(new)))
    files = _with_moves(files)
    find_edits(files)
    return files


def _text(trees: Trees, blob: str) -> str | None:
    text = trees.text(blob) if blob else None
    if blob and text is None:
        raise ValueError(blob)
    return text


def _with_moves(files: list[FileChange]) -> list[FileChange]:
    """A file that was moved and not yet committed looks like one deleted and one new."""
    deleted = [file for file in files if not file.path and file.before.text]
    new = [file for file in files if not file.source]
    lines = {file.name: Counter(split_lines(file.before.text or file.after.text or "")) for file in (*deleted, *new)}
    are_few, moved = len(deleted) * len(new) <= _MAX_COMPARED, set()

    def likeness(old: FileChange, file: FileChange) -> float:
        if old.before.text == file.after.text:
            return 1
        return _likeness(lines[old.name], lines[file.name]) if are_few else 0

    candidates = [(likeness(old, file), old, file) for old in deleted for file in new]
    for share, old, file in sorted(candidates, key=lambda found: -found[0]):
        if share >= 0.5 and not file.source and old.source not in moved:
            file.source, file.blob, file.before = old.source, old.blob, old.before
            moved.add(old.source)
    return [file for file in files if file.path or file.source not in moved]


def _likeness(one: Counter[str], other: Counter[str]) -> float:
    """As git measures it: the bytes in common, as a share of the larger file."""
    common, *sizes = (sum(len(line) * count for line, count in each.items()) for each in (one & other, one, other))
    return common / max(sizes)


def find_edits(files: list[FileChange]) -> None:
    """By git's own comparison, so that the ranges are those that a merge would go by."""
    modified = [(file.before.text or "", file.after.text or "") for file in files if file.source and file.path]
    found = MEMORY.recall_each("edits", modified, _compare)
    for file in files:
        if file.source and file.path:
            spans = found[file.before.text or "", file.after.text or ""]
            file.edits = [Edit(range(*old), range(*new)) for old, new in spans]
        else:
            file.edits = [Edit(range(len(file.before.lines)), range(len(file.after.lines)))]


def _compare(pairs: list[tuple[str, str]]) -> dict[tuple[str, str], list[tuple[_Span, _Span]]]:
    """Each two texts, all in one call."""
    with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
        for side in ("old", "new"):
            Path(folder, side).mkdir()
        for number, pair in enumerate(pairs):
            numbers: dict[str, int] = {}  # A number stands for each line, so that no source is left lying about.
            for side, text in zip(("old", "new"), pair, strict=True):
                numbered = "".join(f"{numbers.setdefault(line, len(numbers))}\n" for line in split_lines(text))
                Path(folder, side, str(number)).write_text(numbered, encoding="ascii")
        patch = git.compare(folder, "old", "new")
    edits: dict[tuple[str, str], list[tuple[_Span, _Span]]] = {pair: [] for pair in pairs}
    for found in _HEADS.finditer(patch):
        if found[1]:
            pair = pairs[int(found[1])]
        else:
            edits[pair].append((_span(found[2], found[3]), _span(found[4], found[5])))
    return edits


def _span(first: str, count: str | None) -> _Span:
    length = 1 if count is None else int(count)
    start = int(first) - 1 if length else int(first)
    return start, start + length
