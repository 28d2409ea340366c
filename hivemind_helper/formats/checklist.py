"""A Markdown checklist: a TODO.md, the tasks.md of spec-kit or OpenSpec, or a plan that we printed."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import PurePath

from hivemind_helper.errors import Refusal
from hivemind_helper.formats.items import Item, Page, read_page
from hivemind_helper.formats.marks import TASKS_HEADING, waited_for
from hivemind_helper.formats.printed import printed_task
from hivemind_helper.plan.matching import short_name
from hivemind_helper.plan.operation import MAX_LIST_ITEMS
from hivemind_helper.plan.rows import Row, Status, TaskList

_BOXES: dict[Status, str] = {"done": "xXv✓✔✅☑√", "doing": "~/>oO🔄🚧"}
_ID = r"(?:(?:[A-Z]{1,2}|[A-Z]{1,8}-[A-Z]?)\d{1,6}(?:[.-]\d{1,2}(?!\d))*|\d{1,3}(?:\.\d{1,3})+)[a-zA-Z]?(?!\w)"
_LEADING_ID = re.compile(rf"(\*\*|\[|`)?(?:Task )?({_ID})[.:)]?(\1|\])?[.:]?\s+(?:[-–—:]\s+)?")
_SENTENCE = re.compile(rf"[`*]*({_ID})[`*]*(?: \([^)]{{0,80}}\))?:? ((?:depends on|is blocked by|requires) .*)")
_NAME = r"@[^\W\d_][\w-]*(?:\.\w+)*"
# Elsewhere in a sentence, `@media` or `@Override` is more likely than a person.
_ASSIGNED = re.compile(
    rf"^{_NAME}(?=:)|(?<=\(){_NAME}(?:,? {_NAME})*(?=\))|(?i:assignee|assigned to|owner)[*:\s]+{_NAME}(?:,? {_NAME})*"
    rf"|(?<= ){_NAME}(?:,? (?:{_NAME}|[#~]\S+|\d{{4}}-\d\d-\d\d|\([^()]*\))){{0,9}}$"
)
_ODD_BOX = re.compile(r"[\s>]*+(?:[-*+]|\d+[.)])\s++[*_~]{0,2}\[(?:[ x]|wip|todo|done)\]", re.IGNORECASE)
_MAX_PLACE_CHARS = 1000  # of each heading or item above, which every row under it repeats
_PLAIN_NAMES = ("tasks", "task", "todo", "todos", "to-do", "checklist", "plan", "readme", "index")


def checklist(text: str, path: str = "") -> TaskList:
    page, tasks = read_page(text), TaskList("Markdown", has_firm_ids=False)
    items = [item for item in page.items if item.box is not None]
    if TASKS_HEADING in page.headings:
        items = _without_printed_tasks(page, tasks)
    elif not items and re.match(r"to-?do", PurePath(path).name, re.IGNORECASE):
        items = [item for item in page.items if item.paragraphs and not item.parent]
        tasks.notes["The file has no checkbox, so each outer list item is a task"] = [PurePath(path).name]
    if not items and TASKS_HEADING not in page.headings:
        fix = "Write each task as `- [ ] text`, outside code blocks. JSON must have no fence or comment around it."
        raise Refusal("The file has no checklist, and does not begin as JSON does.", fix)
    for line in page.strays():
        tasks.leave_out("as a checkbox outside a list, or in code or a comment", f"line {line}")
    taken = {item.line for item in items}
    for item in page.items:
        if item.box is None and item.line not in taken and _ODD_BOX.match(page.lines[item.line - 1]):
            tasks.leave_out("as a checkbox that is not written `- [ ] text`", f"line {item.line}")
    rows = [_row(page, item, tasks) for item in items]
    _take_ids(rows, _prefix(path))
    _link(page, items, rows)
    tasks.rows = sorted([*tasks.rows, *rows], key=lambda row: row.line)
    return tasks


def _without_printed_tasks(page: Page, tasks: TaskList) -> list[Item]:
    """Adds those as rows, and returns the items that someone has put among them."""
    others = []
    for item in page.items:
        if TASKS_HEADING not in item.headings:
            if item.box is not None:
                tasks.leave_out(f"as not under the heading {TASKS_HEADING}", f"line {item.line}")
            elif not item.parent and item.paragraphs and (key := re.match(r"`([^`]+)`: ", item.paragraphs[0])):
                tasks.leave_out("as not a task (`plan --json` carries every kind)", key[1])
            continue
        facts = [child.paragraphs[0] for child in item.children if child.paragraphs and child.box is None]
        if row := printed_task(item.box, "\n\n".join(item.paragraphs), facts, item.line):
            tasks.rows.append(row)
        elif item.box is not None:
            others.append(item)
    return others


def _row(page: Page, item: Item, tasks: TaskList) -> Row:
    title = " ".join(item.paragraphs[0].split())
    row = Row("", title, _details(page, item), line=item.line)
    place = [*item.headings, *(above.paragraphs[0] for above in _above(item) if above.paragraphs)]
    row.place = "\n".join(part[:_MAX_PLACE_CHARS] for part in place)
    row.status = next((status for status, marks in _BOXES.items() if item.box and item.box in marks), "open")
    if item.box and row.status == "open":
        tasks.note(
            "Taken as open, since the mark means different things in different tools", f"line {item.line} [{item.box}]"
        )
    if struck := re.fullmatch(r"(\S+ )?~~(.+)~~", title):
        row.title = (struck[1] or "") + struck[2]
        row.status = "done" if row.status == "done" or item.box is None else "cancelled"
    return row


def _above(item: Item) -> Iterator[Item]:
    while item.parent:
        item = item.parent
        yield item


def _details(page: Page, item: Item) -> str:
    """All that is under its first paragraph, but for other tasks."""
    lines, waiting = dict.fromkeys(range(item.body, item.end)), [*item.children]
    while waiting:
        child = waiting.pop()
        if child.box is None:
            waiting += child.children
        else:
            for number in range(child.line - 1, child.end):
                lines.pop(number, None)
    return textwrap.dedent("\n".join(page.lines[number] for number in lines))


def _shape(id_: str) -> str:
    return re.sub(r"\d.*", "", id_)


def _take_ids(rows: list[Row], prefix: str) -> None:
    """An id is one of a series. `S3` alone begins a sentence, and `P1` many times over is a priority."""
    found = [(row, head) for row in rows if (head := _LEADING_ID.match(row.title))]
    series: dict[str, list[str]] = {}
    for _, head in found:
        series.setdefault(_shape(head[2]), []).append(head[2])
    shapes = {
        shape
        for shape, ids in series.items()
        if shape == "T" or (2 * len(set(ids)) > len(ids) and (ids[1:] or not rows[1:]))
    }
    for row, head in found:
        if _shape(head[2]) in shapes:
            still_open = "**" if head[1] == "**" and not head[3] else ""
            row.id, row.title = head[2], still_open + row.title[head.end() :].removeprefix("[P] ")
            row.key = f"{prefix}-{row.id}" if prefix else row.id
    for row in rows:
        prose = re.sub(r"`[^`]*`", "`", row.title[:2000])
        row.assignees = [[name] for names in _ASSIGNED.findall(prose) for name in re.findall(_NAME, names)]


def _prefix(path: str) -> str:
    """From the file's name or its folder's, without a serial number, the date of its archiving or a leading verb."""
    file = PurePath(path)
    name = file.parent.name if file.stem.lower() in _PLAIN_NAMES else file.stem
    return short_name(re.sub(r"^(?:[\d-]+-)?(?:(?:add|fix|update|implement)-)?", "", name), 2)


def _link(page: Page, items: list[Item], rows: list[Row]) -> None:
    """An item waits for those that it names, and for those under it."""
    order = {id_: number for number, id_ in enumerate(dict.fromkeys(row.id for row in rows if row.id))}
    ids, shapes = [*order], set(map(_shape, order))

    def named(text: str) -> Iterator[str]:
        for listed in waited_for(text, _ID):
            for first, last in re.findall(rf"({_ID})(?:`?\s*(?:[-–]|to|through)\s*`?({_ID}))?", listed):
                if first in order and order.get(last, -1) > order[first]:
                    yield from ids[order[first] : order[last] + 1][: MAX_LIST_ITEMS + 1]
                else:
                    yield from (id_ for id_ in (first, last) if id_ and _shape(id_) in shapes)

    by_line, by_id = {row.line: row for row in rows}, {row.id: row for row in reversed(rows)}
    for row in rows:
        row.after += named(row.text)
    for item in page.items:
        sentence = _SENTENCE.match(item.paragraphs[0]) if item.box is None and item.paragraphs else None
        if sentence and sentence[1] in by_id:
            by_id[sentence[1]].after += named(re.split(r"[;(]|\. |\n", sentence[2])[0])
    for item, row in zip(items, rows, strict=True):
        parent = next((by_line[above.line] for above in _above(item) if above.line in by_line), None)
        if parent and row.status != "cancelled":
            parent.after.append(row.label)
