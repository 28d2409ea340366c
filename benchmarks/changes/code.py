"""Python, TypeScript and Go, labelled by what each language's own tools see in the changed files."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.changes import imports
from benchmarks.changes.history import Revision, Score
from benchmarks.changes.imports import Sides, Surface, offered
from hivemind_helper.languages.records import Snapshot

_HERE = Path(__file__).parent
LABELLERS = {
    "python": [sys.executable, "-P", str(_HERE / "surface.py")],
    "typescript": ["node", str(_HERE / "surface.js")],
    "go": ["go", "run", str(_HERE / "surface.go")],
}
_FOR_THE_COMPILER = re.compile(r"(\.(py|[cm]?[jt]sx?)|tsconfig[^/]*\.json|package\.json)$")


def _surface(labeller: subprocess.Popen[str], snapshot: Snapshot, path: str, root: str = "") -> Surface:
    """Raises ValueError if the file is huge, or the labeller rejects it."""
    assert labeller.stdin and labeller.stdout
    if not path:
        return {}
    print(json.dumps({"path": path, "text": snapshot.read(path), "root": root}), file=labeller.stdin, flush=True)
    found: Surface | None = json.loads(labeller.stdout.readline() or sys.exit("The labeller has stopped."))
    if found is None:
        raise ValueError(path)
    return found


def _with_inherited(labeller: subprocess.Popen[str], snapshot: Snapshot, path: str) -> Surface:
    """This takes the whole project, so it is asked only when a type has lost a field."""
    with TemporaryDirectory() as root:
        for name in filter(_FOR_THE_COMPILER.search, snapshot.paths):
            with suppress(ValueError):
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_text(snapshot.read(name) or "", encoding="utf-8")
        return _surface(labeller, snapshot, path, root)


def _broken_fields(old: Surface, new: Surface, arrived: Surface) -> list[str]:
    """What another file has gained has moved. A first annotation, or one taken away, is no new type."""
    now = {key: new.get(key) or arrived.get(key) for key, item in old.items() if item.get("field")}
    return [key for key, item in now.items() if not item or _is_retyped(old[key], item)]


def _is_retyped(old: dict[str, Any], new: dict[str, Any]) -> bool:
    has_lost_a_part = not set(old.get("optional", ())) <= set(new.get("optional", ()))
    return bool(old["type"] and new["type"]) and (old["type"] != new["type"] or has_lost_a_part)


def _only_adds(old: Surface, new: Surface) -> bool:
    needs_more = any(new[key].get("needed") and key.rpartition(".")[0] in old for key in new.keys() - old.keys())
    return not needs_more and all(new.get(key) == item for key, item in old.items())


def measure(kind: str, history: Iterable[Revision]) -> None:
    score, adding, moves = Score(), Score(), Score()
    with subprocess.Popen(LABELLERS[kind], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as labeller:
        for revision in history:
            before, after = (partial(_surface, labeller, side) for side in (revision.before, revision.after))
            in_the_project = partial(_with_inherited, labeller, revision.after)
            try:
                files = [Sides(source, path, before(source), after(path)) for source, path in revision.of_kind(kind)]
            except ValueError:
                print(f"unlabelled {revision.name}")
                continue
            comparison = score.compared(revision, kind)
            for source, name in imports.moved(files, in_the_project):
                moves.expect(revision.name, f"{source} import of {name}", imports.is_told(comparison, source, name))
            files = [file._replace(old=offered(file.old), new=offered(file.new)) for file in files]
            reported = {change["key"] for change in comparison.changes if change["breaking"]}
            arrived = {key: file.new[key] for file in files for key in file.new.keys() - file.old.keys()}
            for source, path, old, new in files:
                lost = [key for key in old.keys() - new.keys() - arrived.keys() if key.rpartition(".")[0] in new]
                whole = in_the_project(path) | new if lost and kind != "go" else new
                for key in _broken_fields(old, whole, arrived):
                    now = whole.get(key, arrived.get(key, {"type": "(gone)"}))
                    score.expect(revision.name, f"{source} {key}: {old[key]['type']} → {now['type']}", key in reported)
            if any(file.old and file.has_left_its_module for file in files):
                continue
            if all(file.old == file.new for file in files):
                score.expect_quiet(revision.name, comparison)
            elif all(_only_adds(file.old, file.new) for file in files):
                adding.expect_quiet(revision.name, comparison)
    adding.report("", "commits that only add")
    moves.report("moved imports", "")
    score.report("removed, renamed and retyped fields", "commits that change no interface")
