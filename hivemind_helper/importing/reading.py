"""From a file, a folder or standard input to the reader of its format."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from hivemind_helper.clone.location import Clone
from hivemind_helper.errors import Refusal
from hivemind_helper.importing import backlog, beads, plan_json, trackers
from hivemind_helper.importing.checklist import checklist, has_a_checkbox
from hivemind_helper.importing.plan_json import Imported
from hivemind_helper.importing.rows import TaskList, check_count, checksum
from hivemind_helper.plan import inputs
from hivemind_helper.store.redaction import redact

Importable = TaskList | list[Imported]
_FORMATS = "`hivemind import --help` lists the formats."
_COLOURS = re.compile(r"\x1b\[[\d;]*m")  # as in what was saved from a terminal
_IN_A_FOLDER = ("issues.jsonl", "tasks/tasks.json", "tasks.json", "tasks.md")


def from_path(clone: Clone, path: str, repository: str) -> Importable:
    """`repository` is this clone's name."""
    place = Path(os.path.realpath(path))
    try:
        if place.is_dir():
            place, found = _from_folder(clone, place, repository)
        else:
            found = from_data(_read(Path(path)), repository, _path_for_keys(clone, place) if place.is_file() else "")
    except OSError as error:
        cause = f"Cannot read {os.path.relpath(error.filename or path)}: {error.strerror}."
        raise Refusal(cause, "Give the path of a file or a folder, or - for standard input.") from None
    if isinstance(found, TaskList) and place.parent.name == ".beads":
        found.note(
            f"Beads may not keep this file current. For its database as it is now, run `{beads.EXPORT}`", place.name
        )
    if isinstance(found, TaskList) and not found.name and (place.is_file() or place.is_dir()):  # A pipe has no name.
        found.name = clone.relative(str(place), clone.root) or checksum(str(place))
    return found


def from_data(data: bytes, repository: str, path: str = "") -> Importable:
    text = _COLOURS.sub("", plan_json.text_of(data))
    if not text.strip():
        raise Refusal("The file is empty.", "If a command wrote it, see whether that failed.")
    # Markdown may begin with a link or a badge.
    if re.match(r"\s*+(?:\{|\[\s*+(?:[\[{\"\d]|\]?\s*+\Z))", text) and not has_a_checkbox(text):
        return _from_json(_json_or_json_lines(text), repository)
    if {"id", "title", "assignee"} <= backlog.front_matter(text)[0].keys():
        raise Refusal("This is one task of a Backlog.md folder.", "Import the folder that holds `tasks/`.")
    return checklist(text, path)


def _path_for_keys(clone: Clone, file: Path) -> str:
    """Keys are made from it, so the name of the clone's own folder must not be in it."""
    return redact(clone.relative(str(file), clone.root) or str(file))[0]


def _read(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(inputs.MAX_IMPORT_BYTES + 1)


def _from_folder(clone: Clone, folder: Path, repository: str) -> tuple[Path, Importable]:
    """With the file or folder that was meant."""
    for name in _IN_A_FOLDER:
        if (file := folder / name).is_file():
            return file, from_data(_read(file), repository, _path_for_keys(clone, file))
    above = [folder.parent] if folder.name == "tasks" else []
    for root in (folder / "backlog", folder / ".backlog", *above, folder):
        parts = [part for part in backlog.FOLDERS if (root / part).is_dir()]
        files = [
            file
            for part in parts or [""]
            for file in sorted((root / part).rglob("*.md") if part else root.glob("*.md"))
        ]
        tasks = backlog.backlog(_texts(root, files))
        if tasks.rows:
            return root, tasks
    if ".beads" in (folder.name, *os.listdir(folder)):
        raise Refusal("Beads keeps its issues in a database, which hivemind does not read.", f"Run `{beads.EXPORT}`.")
    raise Refusal("The folder has no Backlog.md tasks, and no tasks.md.", f"Give the path of one file. {_FORMATS}")


def _texts(root: Path, files: list[Path]) -> dict[str, str]:
    files = [file for file in files if file.is_file() and file.name.lower() != "readme.md"]
    check_count(len(files))
    if sum(file.stat().st_size for file in files) > inputs.MAX_IMPORT_BYTES:
        limit = f"{inputs.MAX_IMPORT_BYTES >> 20} MB"
        raise Refusal(f"The folder is over the limit of {limit}.", "Move the finished tasks out of it.")
    names = [str(file.relative_to(root)) for file in files]
    return {name: inputs.decoded(_read(root / name), name) for name in names}


def _json_or_json_lines(text: str) -> Any:
    """One JSON value, or a list of those on each line."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    with suppress(ValueError, RecursionError):
        if lines[1:] and isinstance(json.loads(lines[0][1]), dict):
            return [plan_json.loaded(line, number) for number, line in lines]
    return plan_json.loaded(text)


def _from_json(document: Any, repository: str) -> Importable:
    if isinstance(document, dict):
        if isinstance(document.get("entries"), list):
            return plan_json.entries_of(document)
        if trackers.tags_of(document):
            return trackers.task_master(document)
        if "format" in document:
            return plan_json.entries_of(document)
    records = document if isinstance(document, list) else [document]
    fields = {name for record in records[:100] if isinstance(record, dict) for name in record}
    if not records or {"kind", "key"} <= fields:
        return plan_json.entries_of(records)
    if "title" in fields:
        check_count(len(records))
    if "number" in fields or {"url", "title"} <= fields:
        if "title" not in fields:
            raise Refusal("The issues have no `title`.", f"Use `gh issue list --json {trackers.GH_FIELDS}`.")
        return trackers.github_issues(records, repository)
    if {"id", "title"} <= fields and "state" not in fields:
        return beads.read(records)
    if "title" in fields:
        raise Refusal("The issues have no `number`.", f"Use `gh issue list --json {trackers.GH_FIELDS}`.")
    if fields & {"kind", "key", "text"}:
        return plan_json.entries_of(records)
    raise Refusal("The file is JSON, but has no list of entries, tasks or issues.", _FORMATS)
