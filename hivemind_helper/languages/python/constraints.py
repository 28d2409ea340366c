"""The limits that keywords such as `max_length` and `ge` set, in pydantic, FastAPI and the ORMs alike."""

from collections.abc import Iterable
from math import inf, nan, nextafter
from typing import NamedTuple

from hivemind_helper.languages.python.expressions import called
from hivemind_helper.languages.python.names import Code, Keywords

UNKNOWN = nan  # A limit whose size the text does not show. It is neither wider nor narrower than any other.
_UPPER = {"max_length": "length", "max_items": "length", "le": "maximum", "lt": "maximum"}
_UPPER |= {"max_digits": "digits", "decimal_places": "decimals"}
_LOWER = {"min_length": "least length", "min_items": "least length", "ge": "minimum", "gt": "minimum"}
# Only that there is one counts: of two patterns, nothing tells which is the wider.
_PRESENT = {"pattern": "pattern", "regex": "pattern", "format": "format"}
_ANNOTATED_TYPES = {"MaxLen": "max_length", "MinLen": "min_length", "Le": "le", "Lt": "lt", "Ge": "ge", "Gt": "gt"}


class Constraints(NamedTuple):
    limits: dict[str, float]  # as a declaration has them
    shown: list[str]


def keywords_of(calls: Iterable[Code]) -> Keywords:
    """Of all that describe one field. A later one overrides an earlier."""
    found: Keywords = {}
    for call in calls:
        if (keyword := _ANNOTATED_TYPES.get(called(call.node))) and call.positional:
            found[keyword] = call.positional[0]
        found |= call.keywords
    return found


def constraints_of(keywords: Keywords, types: frozenset[str]) -> Constraints:
    found = Constraints({}, [])
    for keyword in (*_LOWER, *_UPPER, *_PRESENT):
        if keyword not in keywords or (value := keywords[keyword].value).text == "None":
            continue
        if keyword in _PRESENT:
            found.limits[_PRESENT[keyword]] = 0
            found.shown.append("EmailStr" if value.text == "EmailStr" else f"{keyword}=…")
            continue
        number = _number(value)
        limit = -number if keyword in _LOWER else number
        if keyword in ("lt", "gt"):
            limit = limit - 1 if "int" in types and limit.is_integer() else nextafter(limit, -inf)
        if limit or not keyword.startswith("min_"):  # Nothing is shorter than zero.
            found.limits[(_UPPER | _LOWER)[keyword]] = limit
        found.shown.append(f"{keyword}={'…' if number is UNKNOWN else value.text}")
    if "digits" in found.limits:  # Those after the point are taken from them.
        found.limits["digits"] -= found.limits.get("decimals", 0)
    return found


def _number(value: Code) -> float:
    try:
        return float(value.text) if value.node.type in ("integer", "float", "unary_operator") else UNKNOWN
    except ValueError:
        return UNKNOWN


def in_brackets(details: list[str]) -> str:
    """To follow a type in a shape."""
    return f" ({', '.join(details)})" if details else ""
