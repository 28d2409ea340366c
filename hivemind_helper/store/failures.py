"""What to tell a user when this clone's files cannot be read or written."""

import errno
import os
import sqlite3
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hivemind_helper import __version__
from hivemind_helper.clone import files
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.ownership import barred
from hivemind_helper.errors import Refusal
from hivemind_helper.store.redaction import redact

STORAGE_ERRORS = (OSError, sqlite3.Error, GitError)
_ROTATE_BYTES = 512 * 1024


@contextmanager
def as_refusal(clone: Clone, verb: str) -> Iterator[None]:
    try:
        yield
    except STORAGE_ERRORS as error:
        raise storage_refusal(clone, verb, error) from error


def storage_refusal(clone: Clone, verb: str, error: Exception) -> Refusal:
    code, text = getattr(error, "errno", None), " ".join(str(error).split())[:300]
    if code in (errno.ENOSPC, errno.EDQUOT) or any(
        sign in text for sign in ("No space", "diskspace", "is full", "quota")
    ):
        unchanged = "Nothing was changed. " if verb == "write" else ""
        return Refusal(f"Cannot {verb} the plan: the disk is full.", f"{unchanged}Free some space and repeat.")
    if found := barred(clone):
        return Refusal(f"Cannot {verb} the plan: {found[0]}.", found[1], tool_fix=f"Tell your user: {found[1]}")
    if code in (errno.EROFS, errno.EACCES, errno.EPERM) or any(s in text for s in ("Read-only", "readonly", "denied")):
        return Refusal(
            f"Cannot {verb} the plan: {clone.home} is read-only here.",
            "In an agent's sandbox use the hivemind MCP tools, such as contract_publish or task_claim.",
            tool_fix="Ask your user to make it writable.",
        )
    return Refusal(f"Cannot {verb} the plan: {text}.", "`hivemind doctor` looks for the cause.")


def write_log(clone: Clone, name: str, message: str) -> None:
    path = clone.path(f"{name}.log")
    with suppress(OSError):
        if os.path.exists(path) and os.path.getsize(path) > _ROTATE_BYTES:
            os.replace(path, f"{path}.1")
        line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} [{__version__}] {redact(message[:8000])[0]}\n"
        files.append(path, line.encode(errors="replace"))


def log_exception(clone: Clone, name: str, doing: str) -> None:
    write_log(clone, name, f"{doing} failed\n{traceback.format_exc()[-7000:]}")
