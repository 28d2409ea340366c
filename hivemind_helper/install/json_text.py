"""Editing JSON by splicing its text, so that every other byte stays. Removing undoes adding exactly."""

import json
import re
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_COMMENTS = re.compile(rf"({_STRING})|//[^\r\n]*|/\*[\s\S]*?\*/")
_TRAILING_COMMAS = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_COMMENTS_ON_LINE = re.compile(r"(?:[ \t]*/\*[\s\S]*?\*/)*(?:[ \t]*//[^\r\n]*)?")
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder(parse_constant=str)


class _Span(NamedTuple):
    name: str | int
    start: int
    value_start: int
    end: int
    comma: int | None


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Of the same length and with the same lines, so that positions hold for both texts."""
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def is_blank(text: str) -> bool:
    return not text.lstrip().startswith("{") and not _blanked(_COMMENTS, text).strip()


class JsonText:
    """Raises json.JSONDecodeError for text that does not parse."""

    def __init__(self, text: str, allows_comments: bool) -> None:
        self._allows_comments = allows_comments
        self._load(text)

    def _load(self, text: str) -> None:
        self.text = self._bare = self._strict = text
        if self._allows_comments:
            self._bare = _blanked(_COMMENTS, text)
            self._strict = _blanked(_TRAILING_COMMAS, self._bare)
        self.value: Any = _DECODER.decode(self._strict)

    def _members(self, opening: int) -> tuple[list[_Span], int]:
        """The members of the object or list that starts here, and where it closes."""
        members: list[_Span] = []
        position = _skip(_SPACE, self._bare, opening + 1)
        while self._bare[position] not in "]}":
            start, name = position, len(members)
            if self._bare[opening] == "{":
                name, position = _DECODER.raw_decode(self._strict, position)
                position = _skip(_SPACE, self._bare, self._bare.index(":", position) + 1)
            end = _DECODER.raw_decode(self._strict, position)[1]
            after = _skip(_SPACE, self._bare, end)
            comma = after if self._bare[after] == "," else None
            members.append(_Span(name, start, position, end, comma))
            position = after if comma is None else _skip(_SPACE, self._bare, after + 1)
        return members, position

    def _start(self, keys: Keys) -> int:
        return self._member(keys).value_start if keys else _skip(_SPACE, self._bare, 0)

    def _member(self, keys: Keys) -> _Span:
        # Of two equal keys, the last one counts.
        return {member.name: member for member in self._members(self._start(keys[:-1]))[0]}[keys[-1]]

    def line_of(self, keys: Keys) -> int:
        return self.text.count("\n", 0, self._start(keys)) + 1

    def interior(self, keys: Keys) -> str:
        """The text between a container's brackets."""
        opening = self._start(keys)
        return self.text[opening + 1 : self._members(opening)[1]]

    def set_interior(self, keys: Keys, text: str) -> None:
        opening = self._start(keys)
        self._splice((opening + 1, self._members(opening)[1], text))

    def replace(self, keys: Keys, value: object) -> None:
        member = self._member(keys)
        self._splice((member.value_start, member.end, json.dumps(value, ensure_ascii=False)))

    def add(self, keys: Keys, name: str | None, value: object) -> None:
        """Put a last member into the object, or without a name the list, at `keys`, laid out like its neighbours."""
        opening = self._start(keys)
        members, closing = self._members(opening)
        if not members:
            outer = self._indentation(opening)
            inner = outer + self._indent_step() if not keys or "\n" in self.text.strip() else None
            after_comments = opening + 1 + len(self.text[opening + 1 : closing].rstrip())
            ending = "" if inner is None else self._newline() + outer
            self._splice((after_comments, closing, self._rendered(name, value, inner) + ending))
            return
        last = members[-1]
        on_lines = "\n" in self.text[opening : members[0].start] or "//" in self.text[last.end : closing]
        new = self._rendered(name, value, self._indentation(last.start) if on_lines else None)
        new = new if on_lines else " " + new
        position = _skip(_COMMENTS_ON_LINE, self.text, last.end if last.comma is None else last.comma + 1)
        if last.comma is None:
            self._splice((position, position, new), (last.end, last.end, ","))
        else:
            self._splice((position, position, new + ","))

    def remove(self, keys: Keys) -> None:
        members = self._members(self._start(keys[:-1]))[0]
        member = self._member(keys)
        place = members.index(member)
        if place == 0 and member.comma is not None and len(members) > 1:
            self._splice((member.start, _skip(_SPACE, self.text, member.comma + 1), ""))
            return
        end = member.end if member.comma is None else member.comma + 1
        start = len(self.text[: member.start].rstrip())
        comments = list(_COMMENTS.finditer(self.text, len(self._bare[: member.start].rstrip()), member.start))
        if comments and comments[-1][0].startswith("//") and self.text[end] not in "\r\n":
            start = member.start  # The rest of the line must not end up inside that comment.
        comma = members[place - 1].comma if place and member.comma is None else None
        self._splice((start, end, ""), *([] if comma is None else [(comma, comma + 1, "")]))

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        """Edits are given from the end of the text towards its start."""
        text = self.text
        for start, end, new in edits:
            text = text[:start] + new + text[end:]
        self._load(text)

    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def _indentation(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _indent_step(self) -> str:
        indented = re.search(r'\n([ \t]+)"', self._bare)
        return indented[1] if indented else "  "

    def _rendered(self, name: str | None, value: object, indentation: str | None) -> str:
        """On lines of its own, or without an indentation all on one."""
        text = json.dumps(value, ensure_ascii=False, indent=None if indentation is None else self._indent_step())
        text = text if name is None else f"{json.dumps(name)}: {text}"
        return text if indentation is None else f"\n{text}".replace("\n", self._newline() + indentation)
