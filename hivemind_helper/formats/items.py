"""The list items of a Markdown file, with what stands above and under each."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

from hivemind_helper.errors import Refusal
from hivemind_helper.plan.rows import check_count

MAX_MARKDOWN_BYTES = 4 * 1024 * 1024
_MAX_LINES = 100_000
# People indent a list further than CommonMark allows, and never mean code by it.
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["code", "inline", "text_join", "lheading"])
_BOX = r"\[ ?([xXoOv]?|[^\w\s\]]\ufe0f?) ?\](?![(\[:])\*?"
_PLAIN_ITEM = re.compile(r"^[ \t]*+[-*+] \[[ xX]\] ", re.MULTILINE)
_BARE_BOX = re.compile(r"^([ \t]*+)(?=\[[ xXv]?\] )", re.MULTILINE)
_STARTS_WITH_A_BOX = re.compile(rf"{_BOX}\s*")
_LOOKS_LIKE_AN_ITEM = re.compile(rf"[\s>|#]*+(?:(?:[-*+•–]|\d+[.)])\s*+)?{_BOX}\s*+[^\s,;\]}})]")


@dataclass
class Item:
    line: int  # from 1
    end: int
    headings: list[str]
    parent: "Item | None"
    box: str | None = None  # what is between its brackets
    paragraphs: list[str] = field(default_factory=list)  # its own, as written, without the box
    body: int = 0  # the last line of its first paragraph
    children: list["Item"] = field(default_factory=list)


@dataclass
class Page:
    lines: list[str]
    items: list[Item]
    headings: list[str]

    def strays(self) -> list[int]:
        """The lines that have a checkbox and are no list item, as in a code block, a comment or a table."""
        starts = {item.line for item in self.items}
        return [n for n, line in enumerate(self.lines, 1) if n not in starts and _LOOKS_LIKE_AN_ITEM.match(line)]


def has_a_checkbox(text: str) -> bool:
    return _PLAIN_ITEM.search(text) is not None


def read_page(text: str) -> Page:
    if len(text.encode()) > MAX_MARKDOWN_BYTES or text.count("\n") > _MAX_LINES:
        limit = f"{MAX_MARKDOWN_BYTES >> 20} MB or {_MAX_LINES:,} lines"
        raise Refusal(f"The Markdown is over the limit of {limit}.", "Split it.")
    check_count(len(_PLAIN_ITEM.findall(text)))
    text = re.sub(r"(?m)^([ \t]*+[-*+])\xa0", r"\1 ", text).replace("[\xa0]", "[ ]")  # as pasted from a web page
    if not has_a_checkbox(text):
        text = _BARE_BOX.sub(r"\1- ", text)
    page, open_items, headings = Page(text.split("\n"), [], []), list[Item](), dict[str, str]()
    tokens = _BLOCKS.parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        start, end = token.map or (0, 0)
        if token.type == "list_item_open":
            item = Item(start + 1, end, [*headings.values()], open_items[-1] if open_items else None, body=start + 1)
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


def _add_paragraph(item: Item, text: str, start: int, end: int) -> None:
    if start == item.line:
        item.body = end
        if box := _STARTS_WITH_A_BOX.match(text):
            item.box, text = box[1].removesuffix("\ufe0f"), text[box.end() :]
    item.paragraphs.append(text)
