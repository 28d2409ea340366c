"""Prisma's models and enums."""

import re
from functools import partial

from hivemind_helper.languages.compare.declarations import DEFAULT, Declaration
from hivemind_helper.languages.compare.project import FileFormat, ParsedFile, read_files
from hivemind_helper.languages.limits import Unreadable, check_limits

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*[\s\S]*?(?:\*/|\Z)')
_OPENING = re.compile(r"(\w+)\s+(\w+)\s*\{\s*(\})?")
_FIELD = re.compile(r'(\w+)\s+(\w+)(?:\("[^"]*"\))?(\[\])?(\?)?(\s*@.*)?')
_SCALARS = ("String", "Boolean", "Int", "BigInt", "Float", "Decimal", "DateTime", "Json", "Bytes")


def _parse(path: str, text: str) -> ParsedFile:
    check_limits(text)
    text = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    file, enums, block, owner = ParsedFile(), re.findall(r"\benum\s+(\w+)", text), "", Declaration("", "type")
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if opening := _OPENING.fullmatch(line):
            if block:
                raise Unreadable
            owner = Declaration(opening[2], "type", f"{opening[1]} {opening[2]}", number, built=True, flow="in")
            block = "" if opening[3] else opening[1]
            if opening[1] not in ("generator", "datasource"):
                file.declarations[owner.name] = owner
        elif line == "}" and block:
            block = ""
        elif not line or block in ("generator", "datasource") or (block and not re.match(r"\w+\b(?!:)", line)):
            continue  # A setting, an attribute of the block, or the rest of an attribute.
        elif block == "enum":
            for name in re.findall(r"\w+", line.partition("@")[0]):
                owner.members[name] = Declaration(name, "member", name, number)
        elif block and (field := _FIELD.fullmatch(line)):
            owner.members[field[1]] = _field(field, number, enums)
        else:
            raise Unreadable
    if block:
        raise Unreadable
    return file


def _field(match: re.Match[str], line: int, enums: list[str]) -> Declaration:
    name, stated, many, optional, attributes = match.groups("")
    has_default = bool(re.search(r"@(default|updatedAt)\b", attributes))
    native, column = re.search(r"@db\.(\w+)", attributes), re.search(r'@map\((?:name: *)?"(\w+)"', attributes)
    shape = f"{name} {stated}{many}{optional}{f' {native[0]}' if native else ''}{DEFAULT if has_default else ''}"
    required = (stated in _SCALARS or stated in enums) and not (many or optional or has_default)
    clue = column[1] if column else name
    types = frozenset([stated + many, *(["null"] if optional else [])])
    return Declaration(name, "field", shape, line, types, required, rename_clue=clue)


read = partial(read_files, FileFormat("prisma", _parse))
