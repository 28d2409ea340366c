"""Whose a clone's files are. What root writes there stays the owner's, or one `sudo` would lock them out."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hivemind_helper.local.clone import Clone


@contextmanager
def handing_back(clone: Clone) -> Iterator[None]:
    try:
        yield
    finally:
        hand_back(clone)


def hand_back(clone: Clone) -> None:
    if os.geteuid() != 0:
        return
    with suppress(OSError):
        owner = os.stat(clone.common_dir)
        # By descriptor, following no link, so that nothing outside our folder can be given away.
        for _, _, names, folder in os.fwalk(clone.home) if owner.st_uid != 0 else ():
            for name in (".", *names):
                with suppress(OSError):  # Scratch files come and go.
                    found = os.stat(name, dir_fd=folder, follow_symlinks=False)
                    if found.st_uid == 0 and (name == "." or found.st_nlink == 1):
                        os.chown(name, owner.st_uid, owner.st_gid, dir_fd=folder, follow_symlinks=False)


def barred(clone: Clone) -> tuple[str, str] | None:
    """The cause and the fix, where a file's owner or mode is what keeps us out. A sandbox shows in neither."""
    import shlex  # Only a failure pays for it.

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
    import pwd

    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
