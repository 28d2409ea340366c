"""Small files that several processes share."""

import fcntl
import json
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read_bytes(path: str) -> bytes:
    """Empty when the file is missing."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return b""


def read_text(path: str) -> str:
    return read_bytes(path).decode(errors="surrogateescape")


def read_json(path: str) -> "dict[str, Any]":
    """Empty when the file is missing or damaged."""
    return parse_object(read_bytes(path))


def parse_object(data: bytes) -> "dict[str, Any]":
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def replace(path: str, data: bytes) -> None:
    """Readers see the old content or the new, never a part."""
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
        os.replace(scratch, path)
    except BaseException:
        remove(scratch)
        raise


def write_json(path: str, value: object) -> None:
    replace(path, json.dumps(value, separators=(",", ":")).encode())


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass


def touch(path: str) -> None:
    try:
        os.utime(path)
    except FileNotFoundError:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))


def modified(path: str) -> float:
    """Zero when the file is missing."""
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0


def age(path: str) -> float:
    """Seconds since the file changed. A time in the future, after the clock was set back, counts as old."""
    return abs(time.time() - modified(path))


def lock(path: str, patience: float) -> int | None:
    """An open descriptor that holds the file's lock until it is closed, or None if it stayed taken."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                os.close(descriptor)
                return None
            time.sleep(0.005)
        else:
            return descriptor
