"""Prisma's models and enums."""

import re
from functools import partial

from hivemind_helper.languages.compare.declarations import DEFAULT, Declaration
from hivemind_helper.languages.compare.project import FileFormat, Files, ParsedFile, Reading, read_files
from hivemind_helper.languages.limits import Unreadable, check_limits, text_or_empty
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.schemas.column_types import column_type, with_nullability

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*[\s\S]*?(?:\*/|\Z)')
_OPENING = re.compile(r"(\w+)\s+(\w+)\s*\{\s*(\})?")
_FIELD = re.compile(r'(\w+)\s+(\w+)(?:\("[^"]*"\))?(\[\])?(\?)?(\s*@.*)?')
_SCALARS = ("String", "Boolean", "Int", "BigInt", "Float", "Decimal", "DateTime", "Json", "Bytes")
_NATIVE = re.compile(r"@db\.(\w+)(?:\(([^()]*)\))?")
_MAP = re.compile(r'@map\(\s*(?:name:\s*)?"([^"]+)"')
# The column of a field that names no native type.
_DEFAULT_COLUMNS = {"String": "Text", "Int": "Int", "BigInt": "BigInt", "Float": "Double", "Bytes": "LongBlob"}
_DEFAULT_COLUMNS |= {"Decimal": "Decimal(65, 30)"}
_DEFAULT_STRINGS = {"mysql": "VarChar(191)", "sqlserver": "NVarChar(1000)"}
_IN_SQL = {"INTEGER": "INT", "DOUBLEPRECISION": "DOUBLE", "BYTEA": "LONGBLOB", "STRING": "TEXT"}
_IN_SQL |= {"INT2": "SMALLINT", "INT4": "INT", "INT8": "BIGINT"}
_UUID_LENGTH = 36


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    """Both sides are read for the new database, so that a change of provider alone changes no field."""
    provider = _provider(after, [path for _, path in files])
    return read_files(FileFormat("prisma", partial(parse, provider=provider)), before, after, files)


def _provider(snapshot: Snapshot, changed: list[str]) -> str:
    """A schema may be split into files, of which one names it."""
    for path in (*changed, *(path for path in snapshot.paths if path.endswith(".prisma"))):
        if found := re.search(r'\bdatasource\b[^}]*?\bprovider\s*=\s*"(\w+)"', text_or_empty(snapshot, path)):
            return found[1]
    return ""


def parse(path: str, text: str, provider: str = "") -> ParsedFile:
    """The `rename_clue` of each model, field and value is its name in the database."""
    check_limits(text)
    text = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    file, enums, block, owner = ParsedFile(), re.findall(r"\benum\s+(\w+)", text), "", Declaration("", "type")
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if opening := _OPENING.fullmatch(line):
            if block:
                raise Unreadable
            shape = f"{opening[1]} {opening[2]}"
            owner = Declaration(opening[2], "type", shape, number, built=True, flow="in", rename_clue=opening[2])
            block = "" if opening[3] else opening[1]
            if opening[1] not in ("generator", "datasource"):
                file.declarations[owner.name] = owner
        elif line == "}" and block:
            block = ""
        elif block and line.startswith("@@map"):
            owner.rename_clue = _in_database(owner.name, line)
        elif block and line.startswith("@@ignore"):  # The client leaves it out.
            file.declarations.pop(owner.name, None)
        elif not line or block in ("generator", "datasource") or (block and not re.match(r"\w+\b(?!:)", line)):
            continue  # A setting, an attribute of the block, or the rest of an attribute.
        elif block == "enum":
            for name in re.findall(r"\w+", line.partition("@")[0]):
                owner.members[name] = Declaration(name, "member", name, number, rename_clue=_in_database(name, line))
        elif block and (field := _FIELD.fullmatch(line)):
            if "@ignore" not in line:
                owner.members[field[1]] = _field(field, number, enums, provider)
        else:
            raise Unreadable
    if block:
        raise Unreadable
    return file


def _in_database(name: str, attributes: str) -> str:
    return mapped[1] if (mapped := _MAP.search(attributes)) else name


def _field(match: re.Match[str], line: int, enums: list[str], provider: str) -> Declaration:
    name, stated, many, optional, attributes = match.groups("")
    has_default = bool(re.search(r"@(default|updatedAt)\b", attributes))
    native = found[0] if (found := _NATIVE.search(attributes)) else ""
    shape = f"{name} {stated}{many}{optional} {native}{DEFAULT if has_default else ''}"
    required = (stated in _SCALARS or stated in enums) and not (many or optional or has_default)
    # To the client, `Int` and `Float` are both a number, while `BigInt` and `Decimal` are types of their own.
    types = frozenset([("Float" if stated == "Int" else stated) + many])
    limits, clue = _limits(stated, native, provider), _in_database(name, attributes)
    field = Declaration(name, "field", shape, line, types, required, limits=limits, rename_clue=clue)
    return with_nullability(field, bool(optional))


def _limits(stated: str, native: str, provider: str) -> dict[str, float]:
    """A native type leaves the client's type alone, but says how much the column admits."""
    default = (stated == "String" and _DEFAULT_STRINGS.get(provider)) or _DEFAULT_COLUMNS.get(stated)
    if not (default and (found := _NATIVE.match(native or f"@db.{default}"))):
        return {}
    name = re.sub(r"UNSIGNED(\w+)", r"\1 UNSIGNED", found[1].upper())
    if name == "UUID":
        return {"length": _UUID_LENGTH}
    column = column_type(_IN_SQL.get(name, name), [int(size) for size in re.findall(r"\d+", found[2] or "")])
    if stated == "Int":  # It has no fraction, so any `Float` admits more.
        return {**(column.limits if column else {}), "bits": 0}
    return column.limits if column else _limits(stated, "", provider)
