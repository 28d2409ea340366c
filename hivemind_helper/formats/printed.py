"""The tasks that `plan --markdown` prints, read back."""

from markdown_it import MarkdownIt
from markdown_it.token import Token

from hivemind_helper.formats.marks import NOTHING
from hivemind_helper.plan.rows import Row

_INLINE = MarkdownIt("zero").enable(["backticks", "entity", "escape", "newline"])


def printed_task(box: str | None, text: str, facts: list[str], line: int) -> Row | None:
    """From an item's paragraphs and those of the items under it. None if it does not begin with a key."""
    tokens = _tokens(text) if text.startswith("`") else []
    if not tokens or tokens[0].type != "code_inline" or not (rest := _plain(tokens[1:])).startswith(":"):
        return None
    named = _named(facts[0]) if facts else {}
    if box is None and "retired" not in named:
        return None
    row = Row(tokens[0].content, rest[1:].strip(), after=named.get("after", []), paths=named.get("paths", []))
    first = {name: values[0] for name, values in named.items() if values}
    row.is_ours, row.line, row.person = True, line, first.get("held by") or first.get("done by")
    row.assignees = [[name] for name in named.get("for", [])]
    row.area, row.repository = first.get("area"), first.get("in repository")
    row.status = "cancelled" if box is None else "done" if box in ("x", "X") else "doing" if row.person else "open"
    return row


def _tokens(text: str) -> list[Token]:
    return _INLINE.parseInline(text)[0].children or []


def _plain(tokens: list[Token]) -> str:
    parts = ("\n" if token.type.endswith("break") else _with_backticks(token) for token in tokens)
    return "".join(parts).replace(NOTHING, "")


def _with_backticks(token: Token) -> str:
    return f"{token.markup}{token.content}{token.markup}" if token.type == "code_inline" else token.content


def _named(facts: str) -> dict[str, list[str]]:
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
