"""What to tell a user when this clone's files cannot be read or written."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from hivemind_helper.errors import Refusal
from hivemind_helper.local.clone import Clone
from hivemind_helper.local.ownership import barred
from hivemind_helper.store.git import GitError

STORAGE_ERRORS = (OSError, sqlite3.Error, GitError)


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
