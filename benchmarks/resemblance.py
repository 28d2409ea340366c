"""How often distinct entries of real projects are said to resemble one another, and how many true twins are found.

python -m benchmarks.resemblance PATH…
    A PATH is a Backlog.md folder, Beads' JSON lines, a Task Master file, a folder of decision records, an OpenAPI
    file in JSON or a Prisma schema. Each entry is set against the others of a plan of 4, 20 or 100 neighbours.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from benchmarks import stage
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import Kind
from hivemind_helper.plan.resemblance import Pool, related


def _entry(kind: Kind, key: object, text: str, paths: Any = None, after: Any = None) -> Entry:
    entry = Entry(kind, str(key), text, "open", "a", "a", 0, 0, "")
    entry.paths, entry.after = list(paths or ()), [*map(str, after or ())]
    return entry


def _serial(id_: object) -> str:
    """A tracker's prefix is no part of what a task is about."""
    return "t0" + re.sub(r"\W", "", str(id_).lower().rpartition("-")[2])


def _backlog(folder: Path) -> Iterator[Entry]:
    tasks = []
    for file in (*folder.glob("tasks/*.md"), *folder.glob("completed/*.md")):
        try:
            tasks.append(yaml.safe_load(file.read_text(encoding="utf-8").split("---\n")[1]))
        except (yaml.YAMLError, IndexError):
            continue
    for task in sorted(tasks, key=lambda task: (str(task.get("created_date")), task["id"])):
        after = map(_serial, task.get("dependencies") or ())
        yield _entry("task", _serial(task["id"]), task["title"], task.get("modified_files"), after)


def _beads(file: Path) -> list[dict[str, Any]]:
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    # A wisp is one run of a routine's step, and no planned work.
    work = [r for r in rows if r["issue_type"] not in ("agent", "message", "convoy") and "wisp" not in r["id"]]
    return sorted(work, key=lambda row: row["created_at"])


def _bead(row: dict[str, Any]) -> Entry:
    after = [_serial(each["depends_on_id"]) for each in row.get("dependencies", ()) if each["type"] == "blocks"]
    return _entry("task", _serial(row["id"]), row["title"], after=after)


def _is_a_duplicate(row: dict[str, Any]) -> bool:
    return "duplicate" in row.get("close_reason", "").lower()


def _from_json(document: dict[str, Any]) -> Iterator[Entry]:
    for path, methods in document.get("paths", {}).items():
        for method, operation in methods.items():
            yield _entry("contract", f"{method.upper()} {path}", str(operation.get("summary")))
    for name, shape in document.get("components", {}).get("schemas", {}).items():
        yield _entry("contract", name, ", ".join(shape.get("properties", ())) or str(shape.get("type")))
    for number, tag in enumerate(() if "paths" in document else document.values()):
        for task in tag["tasks"]:
            after = [f"t{number}x{each}" for each in task["dependencies"]]
            yield _entry("task", f"t{number}x{task['id']}", f"{task['title']}. {task['description']}", after=after)


def _decisions(folder: Path) -> Iterator[Entry]:
    """The file's name is the key, and the start of its section on the decision is the text."""
    for file in sorted(folder.rglob("*[0-9][0-9][0-9]*.md")):
        if decided := re.search(
            r"^#+ (?:Decision|What)\s+(.+?)\n\n", file.read_text("utf-8"), re.DOTALL | re.MULTILINE
        ):
            yield _entry("decision", re.sub(r"^.*?\d{3,}\W*", "", file.stem), decided[1])


def read(path: Path) -> list[Entry]:
    if path.is_dir():
        return list(_backlog(path) if (path / "tasks").is_dir() else _decisions(path))
    if path.suffix == ".jsonl":
        return [_bead(row) for row in _beads(path) if not _is_a_duplicate(row)]
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".prisma":
        models = re.findall(r"^model (\w+) \{(.*?)^\}", text, re.DOTALL | re.MULTILINE)
        return [_entry("contract", name, " ".join(body.split())) for name, body in models]
    return list(_from_json(json.loads(text)))


def _like(entry: Entry, others: list[Entry]) -> list[Entry]:
    return Pool(others).tasks_like(entry) if entry.kind == "task" else Pool(others).on_the_topic_of(entry)


def _in_plans(entries: list[Entry], size: int) -> Iterator[tuple[Entry, list[Entry]]]:
    for number, entry in enumerate(entries):
        plan = entries[number - number % size :][:size]
        yield entry, [other for other in plan if other is not entry]


def _twins(file: Path, distinct: list[Entry]) -> None:
    """Those that the project closed as a duplicate of a named one, each among 19 other tasks."""
    rows = {row["id"]: row for row in _beads(file)}
    pairs = [
        (_bead(row), _bead(rows[named]))
        for row in filter(_is_a_duplicate, rows.values())
        for named in [id_ for id_ in re.findall(r"\w+-[\w.]*\w", row["close_reason"]) if id_ in rows][:1]
    ]
    others = distinct[:19]
    found = sum(first in _like(twin, [first, *(e for e in others if e.key != first.key)]) for twin, first in pairs)
    print(f"  Closed as a duplicate of a named task: {found} of {len(pairs)} found")


def main() -> None:
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__):
        entries = list({entry.text if entry.kind == "task" else entry.key: entry for entry in read(path)}.values())
        print(f"{path}: {len(entries)} {entries[0].kind}s")
        for size in (4, 20, 100):
            share = sum(bool(_like(*pair)) for pair in _in_plans(entries, size)) / len(entries)
            sharing = sum(bool(related(f"{e.key} {e.text}", others)) for e, others in _in_plans(entries, size))
            figure = f"{share:.1%} (any word: {sharing / len(entries):.0%})"
            stage.report(f"  Draw a line in a plan of {size}", figure, "≤ 5%", share <= 0.05)
        if path.suffix == ".jsonl":
            _twins(path, entries)


if __name__ == "__main__":
    main()
