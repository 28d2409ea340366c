"""Backlog.md: a folder with a Markdown file for each task."""

import json
import re
from pathlib import PurePath

import yaml

from hivemind_helper.importing.rows import TaskList, TaskRow, priority_from_word, status_from_word

FOLDERS = ("tasks", "completed", "archive/tasks", "drafts")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,30000}?)\n---[ \t]*(?:\n|$)", re.DOTALL)
_LINE = re.compile(r"^(\w+: +| *- +)(?![\"'>|])(\S.*)$", re.MULTILINE)
_SECTION_MARK = re.compile(r"^<!-- [A-Z_:]+ -->\n?|^## Description\n", re.MULTILINE)


def backlog(files: dict[str, str]) -> TaskList:
    """From each file's text, by its path in the folder."""
    tasks, rows, parents = TaskList("Backlog.md"), list[TaskRow](), list[tuple[str, TaskRow]]()
    archived: list[TaskRow] = []
    for path, text in files.items():
        fields, body = front_matter(text)
        folder, id_ = PurePath(path).parent.parts[:1], _first(fields.get("id"))
        if folder == ("drafts",):
            tasks.leave_out("as a draft", id_ or path)
        elif not id_:
            tasks.leave_out("with no `id` in readable front matter", path)
        else:
            row = _row(tasks, id_, fields, body, "archived" if folder == ("archive",) else "")
            (archived if folder == ("archive",) else rows).append(row)
            parents.append((_first(fields.get("parent_task_id")), row))
    # The id of an archived task is given out again.
    used = {row.id for row in rows}
    for row in archived:
        if row.id in used:
            tasks.leave_out("as cancelled or archived", row.id)
    tasks.rows = sorted([*rows, *(row for row in archived if row.id not in used)], key=lambda row: _number(row.id))
    # A change of prefix renames the tasks, but not the references to them.
    by_name = {name: row for row in tasks.rows for name in (_number(row.id), row.id)}
    for row in tasks.rows:
        row.after = [other.id if (other := by_name.get(id_) or by_name.get(_number(id_))) else id_ for id_ in row.after]
    for id_, row in parents:
        if id_ and row.status != "cancelled" and (parent := by_name.get(id_.lower()) or by_name.get(_number(id_))):
            row.priority = parent.priority if row.priority is None else row.priority
            # Some subtasks name their parent as a dependency, and then that order holds.
            parent.after += [row.id] if parent.id not in row.after else []
    return tasks


def _row(tasks: TaskList, id_: str, fields: dict[str, object], body: str, status: str) -> TaskRow:
    references = [each for each in _all(fields.get("references")) if "://" not in each and " " not in each]
    return TaskRow(
        id_.lower(),
        _first(fields.get("title")),
        _SECTION_MARK.sub("", body),
        status_from_word(status or _first(fields.get("status")), id_, tasks),
        [each.lower() for each in _split(fields.get("dependencies"))],
        [[name] for name in _split(fields.get("assignee") or fields.get("assignees"))],
        [*_all(fields.get("modified_files")), *(each for each in references if re.search(r"/|\.[a-z]", each))],
        key=id_,
        priority=priority_from_word(_first(fields.get("priority")), id_, tasks),
    )


def front_matter(text: str) -> tuple[dict[str, object], str]:
    """Its fields, if they can be read, and the rest."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    # Backlog.md itself has written `assignee: @name`, and people write titles with a colon. Neither is YAML.
    for source in (found[1], _LINE.sub(_quoted, found[1])):
        try:
            fields = yaml.load(source, yaml.BaseLoader)  # Every value stays text, so that 4.10 is not 4.1.
        except (yaml.YAMLError, RecursionError, ValueError):
            continue
        return fields if isinstance(fields, dict) else {}, text[found.end() :]
    return {}, text


def _quoted(line: re.Match[str]) -> str:
    value = line[2].strip()
    if value.startswith("[") and value.endswith("]") and not line[1].startswith("title"):
        return line[1] + json.dumps([each.strip(" \"'") for each in value[1:-1].split(",")], ensure_ascii=False)
    return line[1] + json.dumps(value, ensure_ascii=False)


def _all(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each.strip() for each in values if isinstance(each, str) and each.strip() not in ("", "null", "~")]


def _split(value: object) -> list[str]:
    return [part.strip() for each in _all(value) for part in each.split(",") if part.strip()]


def _first(value: object) -> str:
    return next(iter(_all(value)), "")


def _number(id_: str) -> str:
    """The same for `task-4.1` and `BACK-004.01`, and it sorts. An id that ends otherwise is its own."""
    found = re.fullmatch(r"(?:(?!draft)[a-z][a-z_-]*)?(\d+(?:\.\d+)*)", id_[:100].lower())
    return ".".join(part.zfill(9) for part in found[1].split(".")) if found else id_
