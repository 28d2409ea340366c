"""Whether every value of one type is also a value of another, as far as their spelling shows."""

import re
from collections.abc import Iterable

ANYTHING = {"any", "unknown", "Any"}
_READ_ONLY = ("Collection", "Iterable")
# In the spelling of Python and of JSON Schema. No other reader has these pairs of names.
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
}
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
    if narrow.endswith("[]") and wide.endswith("[]"):
        return all_within(_elements(narrow), _elements(wide.removeprefix("readonly ")))
    (name, _, arguments), (wider_name, _, wider_arguments) = narrow.partition("["), wide.partition("[")
    return wider_name in _WIDER.get(name, ()) and wider_arguments in ("", arguments)


def _elements(array: str) -> list[str]:
    """The alternatives of `(a | b)[]`. Anything more involved counts as one."""
    plain_union = re.fullmatch(r"\(([^][(){}<>]*)\)\[\]", array)
    return plain_union[1].split(" | ") if plain_union else [array.removesuffix("[]")]
