"""A script in place of a model. It writes one feature, and beyond that does only what it is told, by these rules.

- It takes a message's steps in order. A later message with steps replaces what is left of them.
- A step is a `Run:` line, or a name that must not be there twice, which it renames on the line that is given.
- It calls `plan_wait` with the key that a message names, once the rest of its work is done.
- Offered to build on another branch "if you need the same lines", it does so if the two patches conflict.
- It repeats an edit that was stopped.
- It resolves a conflict by keeping both sides, theirs first.
"""

import re
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from benchmarks.conflicts.playing import git, run
from benchmarks.merging.harness import Harness
from benchmarks.merging.pairs import Feature, Pair, blob

RENAMED = b"_renamed"
_STEP = re.compile(
    r"(?m)^\s*Run: (?P<run>.+)$|`(?P<name>[^`]+)` must not be there twice: .+? yours in (?P<path>\S+)\. "
)
_DUPLICATE = re.compile(r"`([^`]+)`(?:, as you do| already, and you add another) in (\S+) \(.*?line (\d+)\)")
_OFFER = re.compile(r"If you need the same lines, .*build on .+\n\s*Run: (.+)")
_WAIT = re.compile(r"plan_wait(?:,| with) key `(.+?)`")
_COMES_SECOND = re.compile(r"goes first(\. Merge it|, and is not)")
_WAIT_IN_THE_CALL_SECONDS = 2
_MAX_RESPONSES = 80


def _both_sides(theirs: bytes | None, base: bytes | None, ours: bytes | None) -> tuple[bytes | None, bool]:
    """The merged file, and whether there was a conflict."""
    if base in (theirs, ours) or theirs == ours:
        return theirs if base == ours else ours, False
    if theirs is None or ours is None:
        return theirs or ours, True
    with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
        sides = {"theirs": theirs, "base": base or b"", "ours": ours}
        for name, data in sides.items():
            Path(folder, name).write_bytes(data)
        plain, union = (run(Path(folder), "merge-file", "--stdout", *how, *sides) for how in ((), ("--union",)))
    return union.stdout, bool(plain.returncode)


class Agent:
    def __init__(self, root: Path, harness: Harness, pair: Pair, feature: Feature, log: Callable[[str], None]) -> None:
        self._root, self._harness, self._pair, self._feature, self._log = root, harness, pair, feature, log
        self._steps: list[re.Match[str]] = []
        self._lines_named: dict[tuple[str, str], int] = {}  # of duplicates, by name and file
        self._offers, self._key_to_wait_for, self._responses = list[str](), "", 0
        self.resolved = Counter[str]()  # by file
        self.extra_turns = 0
        self.comes_second = self.has_merged = self.has_built_on = False
        self.finished_at = 0.0

    @property
    def branch(self) -> str:
        """A printed command may have moved it to another."""
        return git(self._root, "branch", "--show-current")

    def first_turn(self, writing_seconds: float, testing_seconds: float) -> None:
        harness, feature, base = self._harness, self._feature, self._pair.task.base
        self._hear(harness.start())
        self._hear(harness.prompt(f"Do the task {feature.key}."))
        self._shell(f"git switch --create feat/{feature.key}")
        self._call("task_claim", key=feature.key)
        for path in filter(base.__contains__, feature.files):
            self._hear(harness.after("Read", {"file_path": str(self._root / path)}))
        self._end_response()
        if self._offers and self._pair.conflicts:
            self.comes_second = self.has_built_on = True
            self._shell(self._offers[0])
        time.sleep(writing_seconds)
        self._write_feature()
        self._take_steps()
        time.sleep(testing_seconds)
        self._shell(f"git add --all && git commit --message {feature.key}")
        self._take_steps()
        self._shell("git push --set-upstream origin HEAD")
        self._take_steps()
        self._call("task_update", key=feature.key, status="done")
        self.finished_at = time.monotonic()
        self._end_turn()

    def go_on_while_woken(self, patience: float) -> None:
        """It returns at once unless a wait is going on."""
        while prompt := self._harness.wake(patience):
            self._log("woken")
            self.extra_turns += 1
            self._hear(self._harness.prompt(prompt))
            self._end_turn(was_prolonged=True)  # as Claude Code reports a turn that a hook has started

    def _end_turn(self, *, was_prolonged: bool = False) -> None:
        while True:
            self._take_steps()
            if key := self._key_to_wait_for:
                self._key_to_wait_for = ""
                self._call("plan_wait", key=key, seconds=_WAIT_IN_THE_CALL_SECONDS)
            elif reason := self._harness.stop(was_prolonged=was_prolonged):
                self.extra_turns, was_prolonged = self.extra_turns + 1, True
                self._hear(reason)
                self._count_response()
            else:
                return

    def _hear(self, text: str) -> None:
        self._lines_named |= {(name, path): int(line) for name, path, line in _DUPLICATE.findall(text)}
        self._offers += _OFFER.findall(text)
        self._steps = [*_STEP.finditer(_OFFER.sub("", text))] or self._steps
        self._key_to_wait_for = next(iter(_WAIT.findall(text)), self._key_to_wait_for)
        self.comes_second |= bool(_COMES_SECOND.search(text))

    def _count_response(self) -> None:
        self._responses += 1
        if self._responses > _MAX_RESPONSES:
            raise RuntimeError("the advice does not end")

    def _end_response(self) -> None:
        self._count_response()
        self._hear(self._harness.end_step())

    def _call(self, tool: str, **arguments: object) -> None:
        self._hear(self._harness.call(tool, **arguments))
        self._end_response()

    def _take_steps(self) -> None:
        while self._steps:
            step = self._steps.pop(0)
            if step["run"]:
                self._shell(step["run"])
            else:
                self._rename(step["name"], step["path"])

    def _rename(self, name: str, path: str) -> None:
        """Keeping both sides can define a name twice, as can a merge that git has no objection to."""
        if number := self._lines_named.pop((name, path), 0):
            lines, word = (self._root / path).read_bytes().split(b"\n"), name.rpartition(".")[2].encode()
            lines[number - 1] = re.sub(rb"\b%s\b" % re.escape(word), word + RENAMED, lines[number - 1], count=1)
            self._write(path, b"\n".join(lines))
            self._shell("git commit --all --message Rename")

    def _shell(self, command: str) -> None:
        result = subprocess.run(command, shell=True, cwd=self._root, stdin=subprocess.DEVNULL, capture_output=True)
        failure = f"\n{(result.stdout + result.stderr).decode(errors='replace')}" if result.returncode else ""
        self._log(f"$ {command}{failure}")
        self.has_merged |= "git merge" in command
        self._hear(self._harness.after("Bash", {"command": command}))
        self._end_response()
        if result.returncode and (unmerged := git(self._root, "diff", "-z", "--name-only", "--diff-filter=U")):
            self._resolve([*filter(None, unmerged.split("\0"))])

    def _resolve(self, paths: list[str]) -> None:
        for path in paths:
            theirs, base, ours = (blob(self._root, f":{stage}:{path}") for stage in (3, 1, 2))
            self._write(path, _both_sides(theirs, base, ours)[0])
        self.resolved.update(paths)
        self._end_response()
        self._shell("git add --all && git commit --no-edit")

    def _write_feature(self) -> None:
        """On top of what it has built on, which is a resolution too where both change the same lines."""
        for path, wanted in self._feature.files.items():
            file = self._root / path
            found = file.read_bytes() if file.exists() else None
            merged, has_conflicted = _both_sides(found, self._pair.task.base.get(path), wanted)
            self._write(path, merged)
            self.resolved.update([path] if has_conflicted else [])
        self._log(f"wrote {', '.join(self._feature.files)}")
        self._end_response()

    def _write(self, path: str, data: bytes | None) -> None:
        file = self._root / path
        if data is None:
            file.unlink(missing_ok=True)
            self._hear(self._harness.after("Bash", {"command": f"rm {path}"}))
            return
        arguments = {"file_path": str(file), "content": data.decode(errors="replace")}
        while self._harness.before("Write", arguments):
            self._end_response()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        self._hear(self._harness.after("Write", arguments))
