"""Whether every value of one type is also a value of another, as far as their spelling shows."""

import re
from collections.abc import Iterable

ANYTHING = {"any", "unknown", "Any"}
_READ_ONLY = ("Collection", "Iterable")
# In the spelling of Python, TypeScript and JSON Schema. No other reader has these pairs of names.
_WIDER = {
    "int": ("float",),
    "integer": ("number",),
    "list": ("MutableSequence", "Sequence", *_READ_ONLY),
    "set": ("AbstractSet", *_READ_ONLY),
    "frozenset": ("AbstractSet", *_READ_ONLY),
    "dict": ("MutableMapping", "Mapping"),
    "MutableMapping": ("Mapping",),
    "Sequence": _READ_ONLY,
    "Iterator": ("Iterable",),
    "Array": ("ReadonlyArray",),
}
# They hold more if their arguments admit more. A callback's parameters are the other way round.
_CONTAINERS = {*_WIDER, *_READ_ONLY, "Mapping", "tuple", "ReadonlyArray", "Set", "Map", "Promise"}
_OPTIONAL_MEMBER = re.compile(r"; ([\w$]+)\?[:(][^;{}]*(?=;| \})|(?<=\{) ([\w$]+)\?[:(][^;{}]*;")
_LITERALS = {
    "string": r'"(?:[^"\\]|\\.)*"',
    "number": r"-?\d[\d._]*",
    "boolean": "true|false",
    "str": r'Literal\[".*"\]',
    "int": r"Literal\[-?\d+\]",
    "bool": r"Literal\[(True|False)\]",
}


def all_within(narrow: Iterable[str], wide: Iterable[str]) -> bool:
    """Of two unions, by their alternatives."""
    return all(any(_is_within(one, other) for other in wide) for one in narrow)


def _is_within(narrow: str, wide: str) -> bool:
    if wide in (narrow, f"readonly {narrow}", *ANYTHING):
        return True
    if wide in _LITERALS and re.fullmatch(_LITERALS[wide], narrow):
        return True
    (name, arguments), (wider_name, wider_arguments) = _generic(narrow), _generic(wide)
    if wider_name not in (*_WIDER.get(name, ()), *([name] if name in _CONTAINERS else [])):
        return False
    pairs = zip(arguments, wider_arguments, strict=False)
    fit = (all_within(_split(one, " | "), _split(other, " | ")) for one, other in pairs)
    return not wider_arguments or (len(arguments) == len(wider_arguments) and all(fit))


def _generic(type_: str) -> tuple[str, list[str]]:
    """The name and the arguments of `dict[str, int]`, `Set<string>` or `(a | b)[]`."""
    if type_.endswith("[]"):
        element = type_.removeprefix("readonly ").removesuffix("[]")
        name = "ReadonlyArray" if type_.startswith("readonly ") else "Array"
        return name, [element[1:-1] if element.startswith("(") and element.endswith(")") else element]
    found = re.fullmatch(r"(\w+)[<\[](.*)[>\]]", type_)
    return (found[1], _split(found[2], ", ")) if found else (type_, [])


def _split(text: str, separator: str) -> list[str]:
    """Outside brackets."""
    parts: list[str] = []
    for piece in text.split(separator):
        last = parts[-1].replace("=>", "") if parts else ""
        if sum(map(last.count, "([{<")) > sum(map(last.count, ")]}>")):
            parts[-1] += separator + piece
        else:
            parts.append(piece)
    return parts


def without_new_options(new: str, old: str) -> str:
    """The spelling of a TypeScript type, less the optional members of its objects that the old one does not name."""
    return _OPTIONAL_MEMBER.sub(lambda found: found[0] if f" {found[1] or found[2]}?" in old else "", new)
