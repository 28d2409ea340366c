"""A file's text, and its edits as short hashes. Those are recognised in any version, so a squash is the same code."""

import os
import re
import stat
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NotRequired, TypedDict

from hivemind_helper.plan.operation import Trace, unpacked

MAX_BYTES = 1024 * 1024
NEW, OLD, OTHER = "new", "old", "other"  # the edit is there; its place is as it was; that has changed in another way
EDGE = "\0"  # the neighbour of a file's first and last lines
_CONVINCING_LINES = 3
_REWORDED_SHARE = 0.6  # of an edit's new words, by which it is still known after a fix
Hunk = tuple[int, int, int, str, str]  # first and past-the-last base line from 0, lines now, hashes of old and new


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
    """Without its spaces, which a formatter may change."""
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
        """Of the file, of each line without its spaces, and of each two lines that follow each other.

        A formatter may have changed the quotes, so each line is there with either kind.
        """
        return {self.whole, *unpacked(_of_lines(self.text or ""))}

    @cached_property
    def word_hashes(self) -> set[str]:
        """Of each word, and of each two that follow each other in a line."""
        return {*unpacked(_of_words(self.text or ""))}


# Each look reads the same few versions several times over. Packed, they take little room.
@lru_cache(maxsize=24)
def _of_lines(text: str) -> str:
    solid = [*filter(None, map(squeezed, text.split("\n")))]
    requoted = [line.replace(old, new) for old, new in (("'", '"'), ('"', "'")) for line in solid if old in line]
    return "".join({*map(short_hash, solid + requoted), *(pairs([EDGE, *solid, EDGE], "\n") if solid else ())})


@lru_cache(maxsize=12)
def _of_words(text: str) -> str:
    lines = map(words, text.split("\n"))
    return "".join({each for line in lines for each in (*map(short_hash, line), *pairs(line, " "))})


def share(hashes: str, known: set[str]) -> float:
    """How much of these a version of a file has, from 0 to 1."""
    each = unpacked(hashes)
    return sum(map(known.__contains__, each)) / len(each) if each else 0.0


def paths_of(traces: Sequence[Trace]) -> list[str]:
    return [trace["path"] for trace in traces]


def has_its_words(trace: Trace, content: Content | None) -> bool:
    """Most of those that a short edit brings."""
    return (
        content is not None and bool(trace["words"]) and share(trace["words"], content.word_hashes) >= _REWORDED_SHARE
    )


def state(trace: Trace, content: Content | None) -> str:
    """NEW, OLD or OTHER. `content` is None for a file that cannot be read."""
    if content is None:
        return OTHER
    new, old = share(trace["new"], content.hashes), share(trace["old"], content.hashes)
    new_lines, new_words = len(unpacked(trace["new"])), len(unpacked(trace["words"]))
    is_untouched = old == 1 or share(trace["gap"], content.hashes) == 1
    # A line or two, beside what they should have replaced or parted, may be someone else's.
    if new >= 0.5 and (not (is_untouched or old) or round(new * new_lines) >= _CONVINCING_LINES):
        return NEW
    if is_untouched or old > 0.5:
        return OLD
    reworded = share(trace["words"], content.word_hashes) if new_words else 0
    if has_its_words(trace, content) and old < 0.5:
        return NEW
    # Others insert at the same place too. But of one short line, a review may have left nothing to go by.
    is_missing_insertion = not (trace["old"] or new or reworded or content.text is None)
    return OLD if is_missing_insertion and (new_lines > 1 or new_words > 1) else OTHER


def is_there(traces: Sequence[Trace], states: Sequence[str]) -> bool:
    """Nothing is left undone, and most of it is as it was written, some of the latest work included."""
    latest = [found for trace, found in zip(traces, states, strict=True) if trace["latest"]]
    return OLD not in states and 2 * states.count(NEW) >= max(1, len(states)) and (not latest or NEW in latest)


def holds(content_of: Callable[[str], Content | None], traces: Sequence[Trace]) -> bool:
    return is_there(traces, [state(trace, content_of(trace["path"])) for trace in traces])


def has_most_of(traces: Sequence[Trace], content: Content | None, least: float = 0.75) -> bool:
    """Half would not do: two migrations, or two files with one licence, have that much in common."""
    return content is not None and share("".join(trace["new"] for trace in traces), content.hashes) >= least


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


class FileEdits(TypedDict):
    """What a line of work does to one file."""

    path: str  # empty if it is deleted
    source: str  # its path at the base. Empty if it is new.
    blob: str  # at the base
    edits: list[Hunk]
    slots: NotRequired[list[str]]  # that it takes, as a new migration
    unread: NotRequired[tuple[str, str]]  # its blobs before and after, where `edits` are yet to be worked out from them


def name_of(file: FileEdits) -> str:
    return file["path"] or file["source"]


def split_lines(text: str) -> list[str]:
    """As git counts them: a last line without its line break is another line."""
    return re.findall(r".*\n|.+", text)
