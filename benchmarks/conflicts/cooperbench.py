"""CooperBench's tasks: the files that a task's features change, and the reference patch of each feature."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.conflicts.playing import git, run


class Task(NamedTuple):
    name: str
    base: dict[str, bytes]
    is_real: bool  # Otherwise the base is rebuilt from the patches.
    patches: dict[int, Path]

    def title(self, number: int) -> str:
        return self.patches[number].with_name("feature.md").read_text(encoding="utf-8").strip().splitlines()[0]

    def commit_base(self, root: Path) -> None:
        for path, data in self.base.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--message=Base")

    def commit_feature(self, root: Path, number: int) -> bool:
        """Whether its patch applies."""
        if run(root, "apply", "--index", "--ignore-whitespace", "--recount", str(self.patches[number])).returncode:
            return False
        git(root, "commit", "--quiet", "--message=Feature")
        return True


def tasks(data: Path, checkouts: list[Path]) -> Iterator[Task]:
    for folder in sorted(each.parent for each in data.glob("dataset/*/task*/Dockerfile")):
        patches = {int(each.parent.name[7:]): each for each in sorted(folder.glob("feature*/feature.patch"))}
        texts = [each.read_text(encoding="utf-8") for each in patches.values()]
        yield Task(f"{folder.parent.name} {folder.name}", *_base_files(folder, texts, checkouts), patches)


def _rebuilt(patches: list[str]) -> dict[str, bytes]:
    known: dict[str, dict[int, str]] = defaultdict(dict)
    path, number = "", 0
    for line in "\n".join(patches).split("\n"):
        if line.startswith(("diff --git ", "--- a/", "--- /dev/null")):
            path, number = line[6:].strip() if line.startswith("--- a/") else "", 0
        elif hunk := re.match(r"@@ -(\d+)", line):
            number = int(hunk[1])
        elif path and number and line.startswith((" ", "-")):
            known[path].setdefault(number, line[1:])
            number += 1
    return {
        path: "".join(lines.get(n, f"filler {n}") + "\n" for n in range(1, max(lines) + 1)).encode()
        for path, lines in known.items()
    }


def _base_files(task: Path, patches: list[str], checkouts: list[Path]) -> tuple[dict[str, bytes], bool]:
    """Those that the patches change, and whether they are the real ones."""
    (commit,) = re.findall(r"git checkout ([0-9a-f]{40})", (task / "Dockerfile").read_text(encoding="utf-8"))
    source = next((each for each in checkouts if not run(each, "cat-file", "-e", commit).returncode), None)
    if source is None:
        return _rebuilt(patches), False
    paths = {path.strip() for patch in patches for path in re.findall(r"(?m)^(?:--- a/|rename from )(.+)", patch)}
    shown = {path: run(source, "cat-file", "blob", f"{commit}:{path}") for path in paths}
    return {path: found.stdout for path, found in shown.items() if not found.returncode}, True
