"""What to tell a user when this clone's files cannot be read or written."""

import errno
import os
import pwd
import shlex
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hivemind_helper.errors import Refusal
from hivemind_helper.local.clone import Clone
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
    if barred := _barred(clone):
        return Refusal(f"Cannot {verb} the plan: {barred[0]}.", barred[1], tool_fix=f"Tell your user: {barred[1]}")
    if code in (errno.EROFS, errno.EACCES, errno.EPERM) or any(s in text for s in ("Read-only", "readonly", "denied")):
        return Refusal(
            f"Cannot {verb} the plan: {clone.home} is read-only here.",
            "In an agent's sandbox use the hivemind MCP tools, such as contract_publish or task_claim.",
            tool_fix="Ask your user to make it writable.",
        )
    return Refusal(f"Cannot {verb} the plan: {text}.", "`hivemind doctor` looks for the cause.")


def _barred(clone: Clone) -> tuple[str, str] | None:
    """The cause and the fix, where a file's owner or mode is what keeps us out. A sandbox shows in neither."""
    top, me = clone.home if os.path.isdir(clone.home) else clone.common_dir, os.geteuid()
    inside = (f"{folder}/{name}" for folder, *lists in os.walk(clone.home) for names in lists for name in names)
    for path in (top, *inside) if me != 0 else ():
        with suppress(OSError):
            found = os.lstat(path)
            is_object = "/objects/" in path and stat.S_ISREG(found.st_mode)  # Git makes those read-only.
            if os.access(path, os.R_OK if is_object else os.R_OK | os.W_OK):
                continue
            if found.st_uid != me:
                fix = f"If the clone is yours, run `sudo chown -R {_user(me)} {shlex.quote(top)}`."
                return f"{path} belongs to {_user(found.st_uid)}, not to {_user(me)}", fix
            if not found.st_mode & stat.S_IRUSR or not (is_object or found.st_mode & stat.S_IWUSR):
                return f"the permissions of {path} forbid it", f"Run `chmod -R u+rwX {shlex.quote(top)}`."
    return None


def _user(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
