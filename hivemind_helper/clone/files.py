"""Small files that several processes share."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


class Taken(TimeoutError):
    """Someone else held a lock for longer than we would wait."""


_witnesses: list[str] = []


def write_only_while(paths: list[str]) -> None:
    """For a background job, which must not put files into a folder that `rm -r` is emptying: that would fail."""
    _witnesses[:] = paths


def witnesses_are_gone() -> bool:
    return not all(map(os.path.exists, _witnesses))


def _open(path: str, flags: int) -> int:
    if witnesses_are_gone():
        raise FileNotFoundError(f"{path} is in a clone that is being deleted")
    return os.open(path, flags | os.O_CREAT, 0o600)


def append(path: str, data: bytes) -> None:
    with open(_open(path, os.O_WRONLY | os.O_APPEND), "ab") as file:
        file.write(data)


def read_bytes(path: str) -> bytes:
    """Empty when the file is missing."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return b""


def read_text(path: str) -> str:
    return read_bytes(path).decode(errors="surrogateescape")


def read_json(path: str) -> dict[str, Any]:
    """Empty when the file is missing or damaged."""
    return parse_object(read_bytes(path))


def parse_object(data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def replace(path: str, data: bytes) -> None:
    """Readers see the old content or the new, never a part."""
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(_open(scratch, os.O_WRONLY | os.O_EXCL), "wb") as file:
            file.write(data)
        os.replace(scratch, path)
    except BaseException:
        remove(scratch)
        raise


def write_json(path: str, value: object) -> None:
    replace(path, json.dumps(value, separators=(",", ":")).encode())


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def touch(path: str) -> None:
    try:
        os.utime(path)
    except FileNotFoundError:
        os.close(_open(path, os.O_WRONLY))


def date(path: str, moment: float) -> None:
    touch(path)
    os.utime(path, (moment, moment))


def modified(path: str) -> float:
    """Zero when the file is missing."""
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0


def age(path: str) -> float:
    """Seconds since the file changed. A time in the future, after the clock was set back, counts as old."""
    return abs(time.time() - modified(path))


def make_folder(path: str) -> None:
    """A private one, and not its parents: a clone that has just been deleted must stay so."""
    with suppress(FileExistsError):
        if not witnesses_are_gone():
            os.mkdir(path, 0o700)


def make_room(folder: str, keep_seconds: float) -> None:
    """Create a private folder, or clear it of old files."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    remove_old(folder, keep_seconds)


def remove_old(folder: str, keep_seconds: float) -> None:
    for name in os.listdir(folder):
        if age(f"{folder}/{name}") > keep_seconds:
            remove(f"{folder}/{name}")


@contextmanager
def locked(path: str, patience: float, if_taken: Exception | None = None) -> Iterator[int]:
    """Hold the file's lock, as an open descriptor. Raises `if_taken`, or else Taken."""
    descriptor = lock(path, patience)
    if descriptor is None:
        raise if_taken or Taken(f"{path} stayed locked")
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def lock(path: str, patience: float) -> int | None:
    """What `locked` holds, or None if it stayed taken."""
    descriptor, began = _open(path, os.O_RDWR), time.monotonic()
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return descriptor
        if (waited := time.monotonic() - began) >= patience:
            os.close(descriptor)
            return None
        time.sleep(0.005 if waited < 10 else 0.05)


def is_locked(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
