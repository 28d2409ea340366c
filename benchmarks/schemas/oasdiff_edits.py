"""Many of oasdiff's tests edit a description after loading it. This replays the plain assignments among those edits."""

import json
import re
from typing import Any

_STEP = re.compile(r"\.(\w+)(?:\(([^()]*)\))?|\[([^][]+)\]")
_KEYWORDS = {"Max": "maximum", "Min": "minimum"}  # Other fields in Go differ from their keywords only in case.
_PLACES = {f"openapi3.ParameterIn{place.title()}": place for place in ("query", "header", "path", "cookie")}


class NotUnderstood(Exception):
    """Go that is more than a plain assignment."""


def value_of(expression: str, variables: dict[str, Any]) -> Any:
    expression = expression.strip().removeprefix("&")
    if expression in variables or expression in _PLACES:
        return (_PLACES | variables)[expression]
    if converted := re.fullmatch(r"(?:u?int\d*|float64|new|openapi3\.\w*Ptr)\((.*)\)", expression):
        return value_of(converted[1], variables)
    if listed := re.fullmatch(r"(openapi3\.Types|\[\]string|\[\]any)\{(.*)\}", expression):
        items = [value_of(item, variables) for item in listed[2].split(",") if item.strip()]
        return items[0] if listed[1] == "openapi3.Types" and len(items) == 1 else items
    try:
        return None if expression == "nil" else json.loads(expression)
    except ValueError as error:
        raise NotUnderstood from error


def assign(document: Any, place: str, value: Any, variables: dict[str, Any]) -> None:
    """`place` is what follows `s1.Spec`. As in Go, an edit through a `$ref` changes what it points at."""
    node = document
    *steps, (last_field, _, last_index) = _STEP.findall(place)
    try:
        for field, arguments, index in steps:
            node = _step(_resolved(document, node), field, arguments or index, variables)
        node, key = _resolved(document, node), _keyword(last_field) if last_field else value_of(last_index, variables)
        if value is None or value == "":
            node.pop(key, None)
        else:
            node[key] = value
    except (LookupError, TypeError, StopIteration) as error:
        raise NotUnderstood from error


def _step(node: Any, field: str, arguments: str, variables: dict[str, Any]) -> Any:
    given = [value_of(each, variables) for each in arguments.split(", ") if each]
    if field == "GetByInAndName":
        return next(each for each in node if [each["in"], each["name"]] == given)
    if given:
        return node[given[0]]
    return node if field == "Value" else node[_keyword(field)]


def _keyword(field: str) -> str:
    return _KEYWORDS.get(field, field[0].lower() + field[1:])


def _resolved(document: Any, node: Any) -> Any:
    while isinstance(node, dict) and "$ref" in node:
        pointer, node = node["$ref"], document
        for step in pointer.split("/")[1:]:
            node = node[step]
    return node
