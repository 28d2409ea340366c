"""Recognising an edit in any version of a file, by short hashes. So a squash or a rebase counts as the same code."""

import os
import re
import stat
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # A hook has no other use for it.
    from hivemind_helper.plan.operation import Trace

MAX_BYTES = 1024 * 1024
NEW, OLD, OTHER = "new", "old", "other"  # the edit is there; its place is as it was; that has changed in another way
EDGE = "\0"  # the neighbour of a file's first and last lines


def short_hash(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')) >> 8:06x}"


ABSENT = short_hash("\0absent")


def as_text(data: bytes) -> str:
    """A binary file is one line."""
    if b"\0" in data[:8000]:
        return f"binary {zlib.crc32(data)} {len(data)}"
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def read_file(root: str, path: str) -> str | None:
    """None if there is no such file. Raises ValueError for a link, a pipe, a huge file or a path that leaves."""
    if path.startswith("/") or ".." in path.split("/"):
        raise ValueError(path)
    try:
        info = os.lstat(f"{root}/{path}")
        if not stat.S_ISREG(info.st_mode) or info.st_size > MAX_BYTES:
            raise ValueError(path)
        with open(f"{root}/{path}", "rb") as file:
            return as_text(file.read())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise ValueError(path) from error


def squeezed(line: str) -> str:
    return "".join(line.split())


def words(line: str) -> list[str]:
    return re.findall(r"\d[\w.]*\w|\w+", line)


def pairs(parts: Iterable[str], joint: str) -> list[str]:
    return [short_hash(joint.join(pair)) for pair in pairwise(parts)]


class Content:
    """One version of a file, or with None its absence."""

    def __init__(self, text: str | None) -> None:
        self.text, self.lines = text, text.split("\n") if text else []

    @cached_property
    def whole(self) -> str:
        return ABSENT if self.text is None else short_hash(EDGE + self.text)

    @cached_property
    def hashes(self) -> set[str]:
        """Of the file, of each line without its spaces, and of each two lines that follow each other."""
        solid = [*filter(None, map(squeezed, self.lines))]
        return {self.whole, *map(short_hash, solid), *(pairs([EDGE, *solid, EDGE], "\n") if solid else ())}

    @cached_property
    def word_hashes(self) -> set[str]:
        """Of each word, and of each two that follow each other in a line."""
        return {each for line in map(words, self.lines) for each in (*map(short_hash, line), *pairs(line, " "))}


def unpacked(hashes: str) -> list[str]:
    return [hashes[start : start + 6] for start in range(0, len(hashes), 6)]


def share(hashes: str, known: set[str]) -> float:
    return sum(each in known for each in unpacked(hashes)) * 6 / len(hashes) if hashes else 0.0


def state(trace: "Trace", content: Content | None) -> str:
    """`content` is None for a file that cannot be read."""
    if content is None:
        return OTHER
    new, old = share(trace["new"], content.hashes), share(trace["old"], content.hashes)
    untouched = old == 1 or share(trace["gap"], content.hashes) == 1
    # A line or two, beside what they should have replaced or parted, may be someone else's.
    if new >= 0.5 and (not (untouched or old) or len(trace["new"]) * new >= 3 * 6):
        return NEW
    if untouched or old > 0.5:
        return OLD
    alike = share(trace["words"], content.word_hashes) if trace["words"] else 0
    if alike >= 0.6 and old < 0.5:
        return NEW
    # Others insert at the same place too. But of one short line, a review may have left nothing to go by.
    is_telling = len(trace["new"]) > 6 or len(trace["words"]) > 6
    return OLD if is_telling and not (trace["old"] or new or alike or content.text is None) else OTHER


def is_there(traces: Sequence["Trace"], states: Sequence[str]) -> bool:
    """Nothing is left undone, and most of it is as it was written, some of the latest work included."""
    latest = [found for trace, found in zip(traces, states, strict=True) if trace["latest"]]
    return OLD not in states and 2 * states.count(NEW) >= max(1, len(states)) and (not latest or NEW in latest)


def holds(content_of: Callable[[str], Content | None], traces: Sequence["Trace"]) -> bool:
    return is_there(traces, [state(trace, content_of(trace["path"])) for trace in traces])


class WorkTree:
    """A checkout's files, each read once."""

    def __init__(self, root: str) -> None:
        self._root, self._read = root, dict[str, Content | None]()

    def __call__(self, path: str) -> Content | None:
        if path not in self._read:
            try:
                self._read[path] = Content(read_file(self._root, path))
            except ValueError:
                self._read[path] = None
        return self._read[path]
