"""The JSON of Task Master and of `gh issue list`."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from hivemind_helper.errors import Refusal
from hivemind_helper.importing.matching import short_name
from hivemind_helper.importing.plan_json import checked
from hivemind_helper.importing.rows import (
    TaskList,
    TaskRow,
    check_count,
    checksum,
    dependencies_in,
    priority_from_word,
    status_from_word,
)

GH_FIELDS = "number,title,body,state,stateReason,assignees,url"
_ISSUE_URL = re.compile(r"/([^/]+)/([^/]+)/(?:issues|pull)/(\d+)$")


class Record(BaseModel, coerce_numbers_to_str=True, str_strip_whitespace=True):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        lists = {
            name: [_whole(v) for v in each if v is not None] for name, each in value.items() if isinstance(each, list)
        }
        return {name: _whole(each) for name, each in value.items() if each is not None} | lists


def _whole(value: object) -> object:
    """Some programs write the id 3 as 3.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


class _Task(Record):
    id: str = Field(min_length=1)
    title: str = ""
    description: str = ""
    details: str = ""
    test_strategy: str = Field("", alias="testStrategy")
    status: str = ""
    priority: str = ""
    assignee: str = ""
    dependencies: list[str] = []
    subtasks: list[Any] = []


def tags_of(document: dict[str, Any]) -> dict[str, list[Any]]:
    """Task Master's lists of tasks. An old file has one, and no tag."""
    tags = {"master": document} | document
    return {tag: v["tasks"] for tag, v in tags.items() if isinstance(v, dict) and isinstance(v.get("tasks"), list)}


def task_master(document: dict[str, Any]) -> TaskList:
    tasks = TaskList("Task Master", has_stable_ids=False)
    for tag, records in tags_of(document).items():
        for number, record in enumerate(records, 1):
            _add_family(tasks, tag, record, f"Task {number} of tag {tag[:60]}")
    return tasks


def _add_family(tasks: TaskList, tag: str, record: object, where: str) -> None:
    """A task waits for its subtasks, and they for whatever it waits for."""
    parent = checked(_Task, record, where)
    top = _task_row(tasks, tag, parent.id, parent, parent.dependencies)
    tasks.rows.append(top)
    check_count(len(tasks.rows) + len(parent.subtasks))
    subtasks = []
    for number, each in enumerate(parent.subtasks, 1):
        fields = {"id": number} | ({"title": each} if isinstance(each, str) else each if isinstance(each, dict) else {})
        subtasks.append(checked(_Task, fields, f"{where}, subtask {number}"))
    siblings = {subtask.id: f"{parent.id}.{subtask.id.removeprefix(f'{parent.id}.')}" for subtask in subtasks}
    for subtask in subtasks:
        after = [siblings.get(id_, id_) for id_ in subtask.dependencies if id_ in siblings or id_ != parent.id]
        row = _task_row(tasks, tag, siblings[subtask.id], subtask, [*after, *parent.dependencies])
        row.priority = top.priority if row.priority is None else row.priority
        row.is_for_later |= top.is_for_later
        if top.status in ("done", "cancelled") and row.status in ("open", "doing"):
            row.status = top.status
            tasks.note("Closed with their parent task", row.label)
        top.after += [row.label] if row.status != "cancelled" else []
        tasks.rows.append(row)


def _task_row(tasks: TaskList, tag: str, id_: str, task: _Task, after: list[str]) -> TaskRow:
    label, key = f"{tag}/{id_}", f"{'tm' if tag == 'master' else short_name(tag) or 'tm'}-{id_}"
    details = paragraphs(task.description, task.details, task.test_strategy)
    status = status_from_word(task.status, label, tasks)
    waits_for = [f"{tag}/{other}" for other in after]
    row = TaskRow(label, task.title, details, status, waits_for, [[task.assignee]], key=key)
    row.priority, row.is_for_later = priority_from_word(task.priority, label, tasks), task.status == "deferred"
    return row


class _Person(Record):
    login: str = ""
    name: str = ""


class _Reference(Record):
    number: str = ""
    url: str = ""


_Nodes = BeforeValidator(lambda value: value.get("nodes") or [] if isinstance(value, dict) else value)


class _Issue(_Reference):
    title: str
    body: str = ""
    state: str = ""
    closed: bool = False
    reason: str = Field("", validation_alias=AliasChoices("stateReason", "state_reason"))
    assignees: list[Annotated[_Person, BeforeValidator(lambda v: {"login": v} if isinstance(v, str) else v)]] = []
    blocked_by: Annotated[list[_Reference], _Nodes] = Field([], alias="blockedBy")
    sub_issues: Annotated[list[_Reference], _Nodes] = Field([], alias="subIssues")


def github_issues(records: list[Any], repository: str) -> TaskList:
    """`repository` is this clone's name, which issues with no `url` are taken to be of."""
    issues = [checked(_Issue, record, f"Issue {number} of the list") for number, record in enumerate(records, 1)]
    homes = sorted({found[2].lower() for issue in issues if (found := _ISSUE_URL.search(issue.url))})
    home = homes[0] if len(homes) == 1 else repository
    tasks = TaskList("GitHub issues", name=checksum("" if home == repository else home))

    def label(issue: _Reference) -> str:
        found = _ISSUE_URL.search(issue.url)
        place = found[2].lower() if found else home
        return f"{place if place != home else ''}#{issue.number or (found[3] if found else '')}"

    for issue in issues:
        place, _, number = label(issue).partition("#")
        if not number.isdigit():
            raise Refusal("An issue has no `number`.", f"Use `gh issue list --json {GH_FIELDS}`.")
        status = status_from_word("closed" if issue.closed else issue.state, label(issue), tasks)
        is_dropped = status == "done" and issue.reason.lower() in ("not_planned", "duplicate")
        named = [place + id_ for ids in dependencies_in(issue.body, r"#\d+\b") for id_ in re.findall(r"#\d+", ids)]
        after = [*map(label, issue.blocked_by), *map(label, issue.sub_issues), *named]
        row = TaskRow(label(issue), issue.title, issue.body, "cancelled" if is_dropped else status, after)
        row.assignees, row.key = [[each.login, each.name] for each in issue.assignees], f"{place or 'gh'}-{number}"
        tasks.rows.append(row)
    tasks.rows.sort(key=lambda row: (len(row.id), row.id))  # gh lists the latest first, and a claim takes the first.
    return tasks
