"""Taking the values out of a change, so that only names and types are left. Importing it loads no parser."""

import re
from collections.abc import Container
from functools import lru_cache

from hivemind_helper.languages.kinds import kind_of
from hivemind_helper.languages.records import InterfaceChange

HIDDEN = "…"
_QUOTED = "|".join(rf"{mark}(?:[^{mark}\\]|\\.|{mark}{mark})*(?:{mark}|$)" for mark in "\"'`")
_LITERAL = re.compile(rf"(?:\b[A-Za-z]{{1,2}})?(?:{_QUOTED})|-?(?<![\w$])\.?\d(?:[eE][+-]|[\w.])*|\[redacted\]")
_ALTERNATIVE = rf"(?:Literal\[(?:{_LITERAL.pattern}|{HIDDEN})\]|{_LITERAL.pattern}|{HIDDEN})"
_UNION = re.compile(rf"{_ALTERNATIVE}(?: \| {_ALTERNATIVE})*")
_PATH_PARAMETER = re.compile(r"\{\w+\}|<[\w:]+>|:\w+")
_NAME = re.compile(r"[^\W\d][\w$]*[?!=]?|\$[\w$]*")
_WORD = re.compile(r"\w+")
_READERS_OWN_WORDS = (
    *("None", "null", "undefined", "str", "int", "float", "bool", "list", "dict", "string", "number", "Literal"),
    *("bytes", "date", "time", "datetime", "timedelta", "Decimal", "UUID", "max_length"),  # for columns
    *("in", "or", "not", "JSON", "input", "output", "header", "cookie", "body", "form"),  # for where a value travels
)
_QUOTES_ONLY_VALUES = ("python", "typescript")
_ENUMS_OF_VALUES = ("sql", "openapi")  # Elsewhere an enum's members have names.


def without_new_literals(change: InterfaceChange, source: str = "", old_is_known: bool = True) -> InterfaceChange:
    """Each string, number and part of a route that the old shape lacks becomes `…`. `source` is its file's text."""
    is_new = change["old"] is None
    known_key, known_shape = (change["key"], change["old"] or "") if old_is_known and not is_new else ("", "")
    in_code = kind_of(change["path"]) in _QUOTES_ONLY_VALUES
    unquoted_by_a_reader = (
        _only_in_strings(source) - {*_WORD.findall(f"{known_key} {known_shape}")} if in_code else set()
    )

    def hidden(key: str, shape: str | None) -> tuple[str, str | None]:
        if change["kind"] == "route":
            name, safe_name = key, _route(key, known_key)
            safe_key = safe_name
        else:
            owner, dot, name = key.partition(".") if "." in key else ("", "", key)
            is_a_name = _is_a_name(name, shape or "", change) and name not in unquoted_by_a_reader
            safe_name = name if key == known_key or is_a_name else HIDDEN
            safe_key = owner + dot + safe_name
        if not shape:
            return safe_key, shape
        if name != safe_name and not shape.startswith(name):
            return safe_key, HIDDEN
        start, rest = (safe_name, shape[len(name) :]) if shape.startswith(name) else ("", shape)
        rest = _values(rest, _LITERAL.findall(known_shape))
        return safe_key, start + _WORD.sub(lambda word: HIDDEN if word[0] in unquoted_by_a_reader else word[0], rest)

    key, old = hidden(change["key"], change["old"] or (change["new"] if is_new else None))
    now, new = hidden(change["now"] or change["key"], change["new"])
    safe: InterfaceChange = {**change, "key": key, "old": None if is_new else old, "new": new}
    if change["now"] and now.rpartition(".")[2] == HIDDEN:  # Whether it counts as a rename depends on the value.
        return {**safe, "how": "removed", "new": None, "now": ""}
    return {**safe, "now": change["now"] and now}


def without_words_of_strings(type_: str, source: str) -> str:
    """For a type that is shown in a change of another file than its own, whose text is `source`."""
    return re.sub(rf"{_QUOTED}|\w+", lambda found: HIDDEN if found[0] in _only_in_strings(source) else found[0], type_)


@lru_cache(maxsize=4)
def _only_in_strings(source: str) -> frozenset[str]:
    """A reader takes a string in a type for a forward reference. A real one is also defined or imported."""
    outside = "\n".join(re.sub(_QUOTED, " ", line) for line in source.split("\n"))
    return frozenset(_WORD.findall(source)).difference(_WORD.findall(outside), _READERS_OWN_WORDS)


def _is_a_name(name: str, shape: str, change: InterfaceChange) -> bool:
    is_a_value = change["kind"] == "member" and (shape[:1] in "\"'`" or kind_of(change["path"]) in _ENUMS_OF_VALUES)
    is_an_alias = shape.startswith('"') and kind_of(change["path"]) == "python"
    return not (is_a_value or is_an_alias) and all(map(_NAME.fullmatch, name.split(".")))


def _route(key: str, known: str) -> str:
    (method, _, path), known_parts = key.partition(" "), known.partition(" ")[2].split("/")
    parts = (
        part if part in ("", *known_parts) or _PATH_PARAMETER.fullmatch(part) else HIDDEN for part in path.split("/")
    )
    return f"{method} {'/'.join(parts)}"


def _values(shape: str, known: Container[str]) -> str:
    def hidden_last(union: re.Match[str]) -> str:
        """Unions are sorted, so the place of a hidden value would say how it begins."""
        alternatives = re.findall(_ALTERNATIVE, union[0])
        return " | ".join(sorted(alternatives, key=lambda each: each in (HIDDEN, f"Literal[{HIDDEN}]")))

    return _UNION.sub(hidden_last, _LITERAL.sub(lambda found: found[0] if found[0] in known else HIDDEN, shape))
