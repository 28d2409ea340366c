"""Telling that a worktree may have changed, without running git."""

import json
import os
import zlib

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone

CHECKOUTS = "checkouts.json"  # what was last seen of each worktree
FOOTPRINTS = "footprints.json"
FORECASTS = "forecasts"  # what others change of each worktree's files
LISTING = "branches.json"  # where the host's branches were last seen


def head_stamp(clone: Clone) -> int:
    """Differs after a commit, a pull, a rebase or a switch of branch."""
    names = ("HEAD", "index", "logs/HEAD", "reftable/tables.list")
    return zlib.crc32(repr([files.modified(f"{clone.git_dir}/{name}") for name in names]).encode())


def file_stamp(path: str) -> tuple[int, ...]:
    """What git itself goes by. Empty if the file is not there."""
    try:
        info = os.lstat(path)
    except OSError:
        return ()
    return info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns


def refs_stamp(clone: Clone) -> int:
    """Differs after any branch has moved: git replaces a ref's file, which dates its folder."""
    folders = [top for top, _, _ in os.walk(f"{clone.common_dir}/refs")]
    paths = [*folders, f"{clone.common_dir}/packed-refs", f"{clone.common_dir}/reftable/tables.list"]
    return zlib.crc32(repr([files.modified(path) for path in paths]).encode())


def maybe_dirty_marker(clone: Clone) -> str:
    """Only its time matters: when a worktree's files may last have changed."""
    return clone.path(f"sessions/{zlib.crc32(os.fsencode(clone.worktree)):08x}.stirred")


def surveyed_marker(clone: Clone) -> str:
    """Its time is that of the latest stirring that a look at the worktree has taken in."""
    return maybe_dirty_marker(clone).removesuffix(".stirred") + ".surveyed"


def is_surveyed(clone: Clone) -> bool:
    return files.modified(surveyed_marker(clone)) >= files.modified(maybe_dirty_marker(clone)) - 0.000_01


def forecast_file(clone: Clone) -> str:
    return clone.path(f"{FORECASTS}/{zlib.crc32(os.fsencode(clone.worktree)):08x}.json")


def rivals_file(clone: Clone) -> str:
    """A line of JSON with the rivals, then for each file its name as JSON, a tab, and what they do to it."""
    return forecast_file(clone).removesuffix(".json") + ".rivals"


def folder_key(path: str) -> str:
    return f"{os.path.dirname(path)}/"


def contested(rivals: bytes, key: str) -> bytes:
    """That line of the rivals file, which may be a megabyte and so is not parsed. Empty if there is none."""
    start = rivals.find(mark := f"\n{json.dumps(key)}\t".encode())
    return rivals[start + len(mark) : rivals.find(b"\n", start + 1)] if start >= 0 else b""


def may_be_contested(rivals: bytes, path: str) -> bool:
    return bool(contested(rivals, path) or contested(rivals, folder_key(path)))
