"""Reading and replacing files that belong to the user."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hivemind_helper.errors import Refusal


class FileRewrite(NamedTuple):
    """None stands for a file that is not there."""

    path: Path
    before: bytes | None
    after: bytes | None
    mode: int = 0o600  # for a new file

    @property
    def changes_something(self) -> bool:
        return self.before != self.after


class ChangedMeanwhile(Refusal):
    def __init__(self, path: Path) -> None:
        super().__init__(f"Another program keeps changing {shown(path)}.", "Close the agent and repeat this.")


def located(path: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def shown(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Refusal(f"Cannot read {shown(path)}: {error.strerror}.", "Correct that, and repeat this.") from None


def missing_folders(path: Path) -> list[str]:
    """Those that writing this file would create."""
    return [str(folder) for folder in _target(path).parents if not folder.exists()]


def require_writable(path: Path) -> None:
    target = _target(path)
    folder = next(folder for folder in target.parents if folder.exists())
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise Refusal(f"{shown(path)} is read-only.", "Make it writable, or make the change that `--dry-run` shows.")


def apply(rewrite: FileRewrite) -> None:
    """All at once, through any symlink, keeping the mode and the owner."""
    target = _target(rewrite.path)
    try:
        if rewrite.after is None:
            _require_unchanged(rewrite)
            target.unlink(missing_ok=True)
        else:
            _write(rewrite, target, rewrite.after)
    except OSError as error:
        cause = f"Cannot write {shown(rewrite.path)}: {error.strerror}."
        raise Refusal(cause, "It is as it was. Correct that, and repeat this.") from None


def _write(rewrite: FileRewrite, target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    old = target.stat() if target.exists() else None
    descriptor, scratch = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if old:
                with suppress(PermissionError):
                    os.fchown(descriptor, old.st_uid, old.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode) if old else rewrite.mode)
            os.fsync(descriptor)
        _require_unchanged(rewrite)
        os.replace(scratch, target)
    finally:
        Path(scratch).unlink(missing_ok=True)


def _require_unchanged(rewrite: FileRewrite) -> None:
    # A running Claude Code rewrites ~/.claude.json all the time.
    if read(rewrite.path) != rewrite.before:
        raise ChangedMeanwhile(rewrite.path)


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))
