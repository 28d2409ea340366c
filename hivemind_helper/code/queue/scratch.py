"""Checkouts in temporary folders. They borrow the user's objects, and write nothing to their repository."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hivemind_helper.clone import git
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import Clone, locate, worktrees
from hivemind_helper.code.trees import cached_objects
from hivemind_helper.sync.remote import CONNECTION_KEYS

# The user's own filters and merge drivers, their signature, and where LFS and a partial clone get what they lack.
_SETTINGS = re.compile(
    r"(filter|user|author|committer|gpg|i18n)\..+|commit\.gpgsign|merge\..+\.(driver|recursive)|lfs\.(?!storage$).+"
    r"|remote\..+\.(url|lfsurl|proxy|uploadpack|promisor|partialclonefilter)"
)
_SUBMODULE = b"160000"


class ScratchCheckout:
    """A repository of its own. Its settings are not on the disk, so a command that runs in it finds no remote."""

    def __init__(self, source: Clone, root: str, borrowed: Sequence[str] = ()) -> None:
        self.root, self.objects, self._source = root, f"{root}/.git/objects", source
        config = git.user_config(source)
        self._config = git.merge_settings(source)
        self._config += [(k, v) for k, v in config if _SETTINGS.fullmatch(k) or k.startswith(CONNECTION_KEYS)]
        os.makedirs(root, exist_ok=True)
        object_format = dict(config).get("extensions.objectformat") or "sha1"
        self.git("init", "--quiet", "--template=", f"--object-format={object_format}")
        folders = filter(None, (f"{source.common_dir}/objects", cached_objects(source), *borrowed))
        Path(self.objects, "info/alternates").write_bytes(b"\n".join(map(os.fsencode, folders)))
        Path(root, ".git/info").mkdir(exist_ok=True)
        for name in ("shallow", "info/attributes", "info/exclude"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{source.common_dir}/{name}", f"{root}/.git/{name}")

    def raw(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return git.in_scratch(self.root, self._config, *arguments, stdin=stdin)

    def git(self, *arguments: str, stdin: str = "") -> str:
        return self.raw(*arguments, stdin=stdin.encode(errors="replace")).decode(errors="replace").strip()

    def check_out(self, commit: str) -> None:
        self.git("reset", "--quiet", "--hard", commit)

    def furnish(self, branch: str, commit: str) -> None:
        """Check it out as a build expects it: with the tags for `git describe`, and the user's submodules."""
        rows = "--format=create %(refname) %(objectname)", "refs/tags/", "refs/remotes/"
        self.git("update-ref", "--stdin", stdin=git.ask(self._source, "for-each-ref", *rows))
        if branch:
            self.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        self.check_out(commit)
        for row in self.raw("ls-files", "--stage", "-z").split(b"\0"):
            if row.startswith(_SUBMODULE):
                fields, _, path = os.fsdecode(row).partition("\t")
                self._add_submodule(path, fields.split()[1])

    def _add_submodule(self, path: str, commit: str) -> None:
        """Only one that the user has. The address in `.gitmodules` is a teammate's to choose."""
        folders = (f"{checkout.root}/{path}" for checkout in worktrees(self._source))
        source = next((found for folder in folders if (found := locate(folder)) and found.root == folder), None)
        if source:
            inner = ScratchCheckout(source, f"{self.root}/{path}")
            try:
                inner.git("cat-file", "-e", commit)
            except GitError:
                inner.git("fetch", "--quiet", "--no-tags", "origin", commit)
            inner.furnish("", commit)


@contextmanager
def scratch_checkout(source: Clone, borrowed: Sequence[str] = ()) -> Iterator[ScratchCheckout]:
    """Empty so far. Its folder has the project's name, which some build tools go by."""
    with tempfile.TemporaryDirectory(prefix="hivemind-", ignore_cleanup_errors=True) as folder:
        yield ScratchCheckout(source, f"{os.path.realpath(folder)}/{os.path.basename(source.root)}", borrowed)
