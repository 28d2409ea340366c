"""Whose a clone's files are. What root writes there stays the owner's, or one `sudo` would lock them out."""

import os
import pwd
import shlex
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hivemind_helper.clone.location import Clone


@contextmanager
def handing_back(clone: Clone) -> Iterator[None]:
    try:
        yield
    finally:
        hand_back(clone)


def hand_back(clone: Clone | None) -> None:
    """In the clone, and in the home, which `sudo` may have kept."""
    if os.geteuid() != 0:
        return
    if clone:
        _give(clone.home, clone.common_dir)
    home = os.path.expanduser("~")
    for folder in (".cache", ".config"):
        _give(f"{home}/{folder}/hivemind", home, with_parent=True)


def _give(top: str, owned_like: str, with_parent: bool = False) -> None:
    with suppress(OSError):
        owner = os.stat(owned_like)
        if owner.st_uid == 0:
            return
        if with_parent and os.path.isdir(top) and os.lstat(os.path.dirname(top)).st_uid == 0:
            os.chown(os.path.dirname(top), owner.st_uid, owner.st_gid, follow_symlinks=False)
        # By descriptor, following no link, so that nothing outside our folder can be given away.
        for _, _, names, folder in os.fwalk(top):
            for name in (".", *names):
                with suppress(OSError):  # Scratch files come and go.
                    found = os.stat(name, dir_fd=folder, follow_symlinks=False)
                    if found.st_uid == 0 and (name == "." or found.st_nlink == 1):
                        os.chown(name, owner.st_uid, owner.st_gid, dir_fd=folder, follow_symlinks=False)


def barred(clone: Clone) -> tuple[str, str] | None:
    return barred_from(clone.home if os.path.isdir(clone.home) else clone.common_dir, whole=os.path.isdir(clone.home))


def barred_from(top: str, whole: bool = True) -> tuple[str, str] | None:
    """The cause and the fix, where a file's owner or mode is what keeps us out. A sandbox shows in neither."""
    me = os.geteuid()
    inside = (f"{at}/{name}" for at, *lists in (os.walk(top) if whole else ()) for names in lists for name in names)
    for path in (top, *inside) if me != 0 else ():
        with suppress(OSError):
            found = os.lstat(path)
            is_object = "/objects/" in path and stat.S_ISREG(found.st_mode)  # Git makes those read-only.
            if os.access(path, os.R_OK if is_object else os.R_OK | os.W_OK):
                continue
            if found.st_uid != me:
                fix = f"If it should be yours, run `sudo chown -R {_user(me)} {shlex.quote(top)}`."
                return f"{path} belongs to {_user(found.st_uid)}, not to {_user(me)}", fix
            if not found.st_mode & stat.S_IRUSR or not (is_object or found.st_mode & stat.S_IWUSR):
                return f"the permissions of {path} forbid it", f"Run `chmod -R u+rwX {shlex.quote(top)}`."
    return None


def _user(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
