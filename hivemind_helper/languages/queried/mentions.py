"""What the text around a name says of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hivemind_helper.languages.kinds import queried_language_of
from hivemind_helper.languages.queried.names import SEPARATOR, Name
from hivemind_helper.languages.queried.outline import Outline, Symbol

_CONTEXT_CHARS = 1000
# These three are matched against the text before a name, read backwards: a search from the left is quadratic.
_ACCESS = re.compile(r"\s*\.(?!\.)[?!&]*\s*|>-\??\s*|\$?::\s*")
_QUALIFIER = re.compile(rf"(?:{SEPARATOR}\w+)+")
_RECEIVER = re.compile(r"[?!]*(?:>[^()\n]*?<(?:::)?)?(?:wen(?:\.|::))?(\w+)")
_TYPE_THEN_VARIABLE = re.compile(r"\b([A-Z]\w+|string)(?:<[^()=;\n]*>)?\??[ \t]+&?\$?(\w+)\s*(?=[=;,):{]|in\b)")
_VARIABLE_THEN_TYPE = re.compile(
    r"\b(\w+)(?::\s*|\s*=\s*)(?:&(?:'\w+ )?|mut |dyn |impl |new |(?:Arc|Rc|Box)<)*\\?"
    rf"(?:\w+{SEPARATOR})*([A-Z]\w+)\b(?!(?:\.|::)(?!new|default|create|from))"
)


class Mention(NamedTuple):
    file: Outline
    line: int
    name: str  # as it is spelled here
    before: str
    after: str

    @property
    def language(self) -> str:
        return queried_language_of(self.file.path)

    @property
    def qualifier(self) -> Name:
        """`a.b` for `a.b.name`."""
        found = _QUALIFIER.match(self.before[::-1])
        return tuple(re.split(SEPARATOR, found[0][::-1])[:-1]) if found else ()

    @property
    def is_accessed(self) -> bool:
        """Whether it follows a dot, an arrow or two colons."""
        return bool(_ACCESS.match(self.before[::-1]))

    @property
    def is_called(self) -> bool:
        return bool(re.match(r"(?:(?:::)?<[^()\n]*>)?[ \t]*[({]", self.after))

    @property
    def is_assigned(self) -> bool:
        return bool(re.match(r"\s*(?:[-+]|\|\|)?=(?![=~>])", self.after))

    @property
    def is_a_label(self) -> bool:
        """As a named argument is."""
        return bool(re.match(r":(?!:)", self.after))

    @property
    def declaration(self) -> Symbol | None:
        """What it declares, if it does."""
        here = (each for each in self.file.symbols if each.line == self.line and each.name.rstrip("=") == self.name)
        declared = next((each for each in here if each.role not in ("reexport", "extension")), None)
        follows_its_receiver = re.search(r"\b(?:def|fun|va[lr]) [^=({\n]*$", self.before[-100:])
        return declared if follows_its_receiver or not self.is_accessed else None

    @property
    def receiver(self) -> "Mention":
        """`b` for `a.b.name`, `a.b(c).name` and `b.new(c).name`. Its name is empty if none stands there."""
        access = _ACCESS.match(self.before[::-1])
        text = self.before[: len(self.before) - (access.end() if access else 0)]
        start = _opening_bracket(text) if text.endswith(")") else len(text)
        if made := re.match(r"\(new [\w\\.]+", text[start:]):
            start += 0 if text[start - 1 : start].isalnum() else made.end()
        found = _RECEIVER.match(text[:start][::-1])
        name, begins = (found[1][::-1], start - found.end()) if found else ("", start)
        return self._replace(name=name, before=text[:begins], after=text[begins + len(name) :])

    @property
    def opener(self) -> str:
        """The name before the bracket that it is an item in: `A` for `A(b, name)` and for `A { name }`."""
        if not self.before.rstrip().endswith(("(", "{", ",")):
            return ""
        head = self.before[: _opening_bracket(f"{self.before})")].rstrip().removesuffix("()")
        found = _RECEIVER.match(head[::-1])
        return found[1][::-1] if found else ""


def mentions(file: Outline, pattern: str) -> Iterator[Mention]:
    code, line, counted = file.code, 1, 0
    for found in re.finditer(pattern, code):
        start, end = found.span()
        line, counted = line + code.count("\n", counted, start), start
        yield Mention(file, line, found[0], code[max(0, start - _CONTEXT_CHARS) : start], code[end : end + 100])


def stated_types(file: Outline) -> dict[str, set[str]]:
    """For each variable's name, the types that the file declares it with or makes it from, in whatever scope."""
    found: dict[str, set[str]] = {}
    typed = [(variable, type_name) for type_name, variable in _TYPE_THEN_VARIABLE.findall(file.code)]
    for variable, type_name in typed + _VARIABLE_THEN_TYPE.findall(file.code):
        found.setdefault(variable, set()).add(type_name)
    return found


def _opening_bracket(text: str) -> int:
    """Of the one that the text ends with. Zero if it is out of sight."""
    depth = 0
    for offset in range(len(text) - 1, -1, -1):
        depth += (text[offset] in ")}") - (text[offset] in "({")
        if not depth:
            return offset
    return 0
