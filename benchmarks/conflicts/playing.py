"""What both measurements share: clones, git's verdict and the product's."""

import subprocess
import tempfile
import time
from pathlib import Path

from hivemind_helper.code.conflicts.rivals import Rivals
from hivemind_helper.code.conflicts.rules import CLEAN_MERGES
from hivemind_helper.code.content import as_text, read_file
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.plan.editing import Addition
from hivemind_helper.views.check import check

HOOK = "the hook before an edit"  # It stops one only for code in reach, so it is measured only against pushed sides.


def run(folder: Path, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True)


def git(folder: Path, *arguments: str) -> str:
    result = run(folder, *arguments)
    if result.returncode:
        raise RuntimeError(f"git {' '.join(arguments)}: {result.stderr.decode(errors='replace')}")
    return result.stdout.decode(errors="replace").strip()


def borrowing(origin: Path, source: Path | None = None) -> Path:
    """A new bare repository. What git writes as it merges goes there, not into the source."""
    git(origin.parent, "init", "--quiet", "--bare", "--initial-branch=main", origin.name)
    if source:
        objects = source / git(source, "rev-parse", "--git-path", "objects")
        (origin / "objects/info/alternates").write_text(f"{objects}\n", encoding="utf-8")
    return origin


def clone(origin: Path, name: str) -> Path:
    git(origin.parent, "clone", "--quiet", "--shared", f"--config=user.name={name}", origin.name, name)
    return origin.parent / name


def hive(root: Path) -> Hive:
    return Hive(find_clone(str(root)))


def start_plan(root: Path) -> None:
    hive(root).add(Addition("goal", "merge", "Merge cleanly"))


def changed(folder: Path, old: str, new: str) -> set[str]:
    return set(filter(None, git(folder, "diff", "-z", "--no-renames", "--name-only", old, new).split("\0")))


def renamed(folder: Path, old: str, new: str) -> dict[str, str]:
    fields = git(folder, "diff", "-z", "--name-status", "--diff-filter=R", old, new).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def conflicted(folder: Path, ours: str, theirs: str) -> set[str]:
    """By git, with the attributes of our side, which it would not read in a bare repository."""
    with tempfile.NamedTemporaryFile(prefix="hivemind-") as attributes:
        Path(attributes.name).write_bytes(run(folder, "cat-file", "blob", f"{ours}:.gitattributes").stdout)
        options = "--write-tree", "-z", "--name-only", "--no-messages"
        output = run(
            folder, "-c", f"core.attributesFile={attributes.name}", "merge-tree", *options, ours, theirs
        ).stdout
    return set(filter(None, output.decode(errors="replace").split("\0")[1:]))


def checked(root: Path) -> set[tuple[str, str]]:
    """The member and path of each conflict that `check` lists. Those that git cannot see are printed instead."""
    listed = check(hive(root), None).to_json()["conflicts"]
    for each in (each for each in listed if each["how"] in CLEAN_MERGES):
        print(f"{root.name}: {each['how']} in {each['path']}, with {each['branch']}")
    return {(each["member"], each["path"]) for each in listed if each["how"] not in CLEAN_MERGES}


def stopped(root: Path, commit: str) -> set[tuple[str, str]]:
    """The same for the hook, if an agent in this clean checkout wrote each file as that commit has it.

    It would move files with a shell command, so those are written under their old names.
    """
    moves = renamed(root, "HEAD", commit)
    rivals, found = Rivals(find_clone(str(root)), time.time()), set[tuple[str, str]]()
    for path in filter(rivals.may_contest, changed(root, "HEAD", commit) - set(moves.values())):
        new = run(root, "cat-file", "blob", f"{commit}:{moves.get(path, path)}")
        try:
            edit = rivals.brought_by(path, read_file(str(root), path), None if new.returncode else as_text(new.stdout))
            found |= {(conflict["rival"]["member"], path) for conflict in edit}
        except ValueError:  # It is too large, or a link.
            continue
    return found
