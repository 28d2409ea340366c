"""A Markdown checklist: a TODO.md, the tasks.md of spec-kit or OpenSpec, or a plan that we printed."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from markdown_it import MarkdownIt
from markdown_it.token import Token

from hivemind_helper.errors import Refusal
from hivemind_helper.importing.matching import short_name
from hivemind_helper.importing.rows import (
    NOTHING,
    TASKS_HEADING,
    RowStatus,
    TaskList,
    TaskRow,
    check_count,
    dependencies_in,
)
from hivemind_helper.plan.operation import MAX_LIST_ITEMS, PRIORITIES

_MAX_BYTES = 4 * 1024 * 1024
_MAX_LINES = 100_000
# People indent a list further than CommonMark allows, and never mean code by it.
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["code", "inline", "text_join", "lheading"])
_BOX = r"\[ ?([xXoOv]?|[^\w\s\]]\ufe0f?) ?\](?![(\[:])\*?"
_PLAIN_ITEM = re.compile(r"^[ \t]*+[-*+] \[[ xX]\] ", re.MULTILINE)
_BARE_BOX = re.compile(r"^([ \t]*+)(?=\[[ xXv]?\] )", re.MULTILINE)
_STARTS_WITH_A_BOX = re.compile(rf"{_BOX}\s*")
_LOOKS_LIKE_AN_ITEM = re.compile(rf"[\s>|#]*+(?:(?:[-*+•–]|\d+[.)])\s*+)?{_BOX}\s*+[^\s,;\]}})]")
_BOXES: dict[RowStatus, str] = {"done": "xXv✓✔✅☑√", "doing": "~/>oO🔄🚧"}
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
_INLINE = MarkdownIt("zero").enable(["backticks", "entity", "escape", "newline"])


@dataclass
class _Item:
    line: int  # from 1
    end: int
    headings: list[str]
    parent: "_Item | None"
    box: str | None = None  # what is between its brackets
    paragraphs: list[str] = field(default_factory=list)  # its own, as written, without the box
    body: int = 0  # the last line of its first paragraph
    children: list["_Item"] = field(default_factory=list)


@dataclass
class _Page:
    lines: list[str]
    items: list[_Item]
    headings: list[str]

    def strays(self) -> list[int]:
        """The lines that have a checkbox and are no list item, as in a code block, a comment or a table."""
        starts = {item.line for item in self.items}
        return [n for n, line in enumerate(self.lines, 1) if n not in starts and _LOOKS_LIKE_AN_ITEM.match(line)]


def has_a_checkbox(text: str) -> bool:
    return _PLAIN_ITEM.search(text) is not None


def _read_page(text: str) -> _Page:
    if len(text.encode()) > _MAX_BYTES or text.count("\n") > _MAX_LINES:
        limit = f"{_MAX_BYTES >> 20} MB or {_MAX_LINES:,} lines"
        raise Refusal(f"The Markdown is over the limit of {limit}.", "Split it.")
    check_count(len(_PLAIN_ITEM.findall(text)))
    text = re.sub(r"(?m)^([ \t]*+[-*+])\xa0", r"\1 ", text).replace("[\xa0]", "[ ]")  # as pasted from a web page
    if not has_a_checkbox(text):
        text = _BARE_BOX.sub(r"\1- ", text)
    page, open_items, headings = _Page(text.split("\n"), [], []), list[_Item](), dict[str, str]()
    tokens = _BLOCKS.parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        start, end = token.map or (0, 0)
        if token.type == "list_item_open":
            item = _Item(start + 1, end, [*headings.values()], open_items[-1] if open_items else None, body=start + 1)
            if item.parent:
                item.parent.children.append(item)
            page.items.append(item)
            open_items.append(item)
        elif token.type == "list_item_close":
            open_items.pop()
        elif token.type == "inline" and open_items:
            _add_paragraph(open_items[-1], token.content, start + 1, end)
        elif token.type == "inline" and before and before.type == "heading_open":
            headings = {tag: words for tag, words in headings.items() if tag < before.tag} | {before.tag: token.content}
            page.headings.append(token.content)
    return page


def _add_paragraph(item: _Item, text: str, start: int, end: int) -> None:
    if start == item.line:
        item.body = end
        if box := _STARTS_WITH_A_BOX.match(text):
            item.box, text = box[1].removesuffix("\ufe0f"), text[box.end() :]
    item.paragraphs.append(text)


def checklist(text: str, path: str = "") -> TaskList:
    page, tasks = _read_page(text), TaskList("Markdown", has_stable_ids=False)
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
    _take_ids(rows, _key_prefix(path))
    _add_dependencies(page, items, rows)
    tasks.rows = sorted([*tasks.rows, *rows], key=lambda row: row.line)
    return tasks


def _without_printed_tasks(page: _Page, tasks: TaskList) -> list[_Item]:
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
        if row := _printed_task(item.box, "\n\n".join(item.paragraphs), facts, item.line):
            tasks.rows.append(row)
        elif item.box is not None:
            others.append(item)
    return others


def _row(page: _Page, item: _Item, tasks: TaskList) -> TaskRow:
    title = " ".join(item.paragraphs[0].split())
    row = TaskRow("", title, _details(page, item), line=item.line)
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


def _above(item: _Item) -> Iterator[_Item]:
    while item.parent:
        item = item.parent
        yield item


def _details(page: _Page, item: _Item) -> str:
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


def _id_series(id_: str) -> str:
    return re.sub(r"\d.*", "", id_)


def _take_ids(rows: list[TaskRow], prefix: str) -> None:
    """An id is one of a series. `S3` alone begins a sentence, and `P1` many times over is a priority."""
    found = [(row, head) for row in rows if (head := _LEADING_ID.match(row.title))]
    series: dict[str, list[str]] = {}
    for _, head in found:
        series.setdefault(_id_series(head[2]), []).append(head[2])
    shapes = {
        shape
        for shape, ids in series.items()
        if shape == "T" or (2 * len(set(ids)) > len(ids) and (ids[1:] or not rows[1:]))
    }
    for row, head in found:
        if _id_series(head[2]) in shapes:
            still_open = "**" if head[1] == "**" and not head[3] else ""
            row.id, row.title = head[2], still_open + row.title[head.end() :].removeprefix("[P] ")
            row.key = f"{prefix}-{row.id}" if prefix else row.id
    for row in rows:
        prose = re.sub(r"`[^`]*`", "`", row.title[:2000])
        row.assignees = [[name] for names in _ASSIGNED.findall(prose) for name in re.findall(_NAME, names)]


def _key_prefix(path: str) -> str:
    """From the file's name or its folder's, without a serial number, the date of its archiving or a leading verb."""
    file = PurePath(path)
    name = file.parent.name if file.stem.lower() in _PLAIN_NAMES else file.stem
    return short_name(re.sub(r"^(?:[\d-]+-)?(?:(?:add|fix|update|implement)-)?", "", name), 2)


def _add_dependencies(page: _Page, items: list[_Item], rows: list[TaskRow]) -> None:
    """An item waits for those that it names, and for those under it."""
    order = {id_: number for number, id_ in enumerate(dict.fromkeys(row.id for row in rows if row.id))}
    ids, shapes = [*order], set(map(_id_series, order))

    def named(text: str) -> Iterator[str]:
        for listed in dependencies_in(text, _ID):
            for first, last in re.findall(rf"({_ID})(?:`?\s*(?:[-–]|to|through)\s*`?({_ID}))?", listed):
                if first in order and order.get(last, -1) > order[first]:
                    yield from ids[order[first] : order[last] + 1][: MAX_LIST_ITEMS + 1]
                else:
                    yield from (id_ for id_ in (first, last) if id_ and _id_series(id_) in shapes)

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


def _printed_task(box: str | None, text: str, facts: list[str], line: int) -> TaskRow | None:
    """From an item's paragraphs and those of the items under it. None if it does not begin with a key."""
    tokens = _tokens(text) if text.startswith("`") else []
    if not tokens or tokens[0].type != "code_inline" or not (rest := _plain(tokens[1:])).startswith(":"):
        return None
    named = _printed_facts(facts[0]) if facts else {}
    if box is None and "retired" not in named:
        return None
    row = TaskRow(tokens[0].content, rest[1:].strip(), after=named.get("after", []), paths=named.get("paths", []))
    first = {name: values[0] for name, values in named.items() if values}
    row.is_printed, row.line, row.person = True, line, first.get("held by") or first.get("done by")
    row.assignees = [[name] for name in named.get("for", [])]
    row.area, row.repository = first.get("area"), first.get("in repository")
    row.priority = {str(number): number for number in PRIORITIES}.get(first.get("priority", ""))
    row.status = "cancelled" if box is None else "done" if box in ("x", "X") else "doing" if row.person else "open"
    return row


def _tokens(text: str) -> list[Token]:
    return _INLINE.parseInline(text)[0].children or []


def _plain(tokens: list[Token]) -> str:
    parts = ("\n" if token.type.endswith("break") else _with_backticks(token) for token in tokens)
    return "".join(parts).replace(NOTHING, "")


def _with_backticks(token: Token) -> str:
    return f"{token.markup}{token.content}{token.markup}" if token.type == "code_inline" else token.content


def _printed_facts(facts: str) -> dict[str, list[str]]:
    """Facts are parted by semicolons. Each is a name, and then its values as code."""
    named: dict[str, list[str]] = {}
    values: list[str] = []
    for token in [] if facts.startswith("Conflicts with:") else _tokens(facts):
        if token.type == "code_inline":
            values.append(token.content)
        else:
            for name in filter(None, (part.strip(" ,:") for part in token.content.split(";"))):
                values = named.setdefault(name.lower(), [])
    return named
