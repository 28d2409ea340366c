"""Reads {path, text} lines, and answers each with what griffe says that the file exports."""

import importlib
import json
import re
import sys
from pathlib import Path
from typing import Any

griffe = importlib.import_module("griffe")  # Only this benchmark needs it.


def _spelled(annotation: Any) -> str:
    text = re.sub(r"""\b(typing|t)\.|['"\s]""", "", str(getattr(annotation, "modernize", lambda: annotation or "")()))
    return text if "[" in text else "|".join(sorted(text.split("|")))


def _describe(owner: Any, prefix: str, found: dict[str, dict[str, object]]) -> None:
    for name, member in owner.members.items():
        if member.is_alias or (name.startswith("_") and name != "__init__"):
            continue
        marks = [str(each.value) for each in getattr(member, "decorators", [])]
        if member.is_class:
            found[prefix + name] = {"type": str([*map(str, member.bases), *marks])}
            if not prefix:
                _describe(member, f"{name}.", found)
        elif member.is_function:
            given = [
                (each.name, _spelled(each.annotation), each.required, str(each.kind)) for each in member.parameters
            ]
            found[prefix + name] = {"type": str([given, _spelled(member.returns), sorted(member.labels), marks])}
        else:
            needed = member.value is None and "property" not in member.labels
            found[prefix + name] = {"type": _spelled(member.annotation), "field": bool(prefix), "needed": needed}


def surface(path: str, text: str) -> dict[str, dict[str, object]] | None:
    try:
        module = griffe.visit("module", filepath=Path(path), code=text)
    except SyntaxError:
        return None
    found: dict[str, dict[str, object]] = {}
    _describe(module, "", found)
    return found


if __name__ == "__main__":
    for request in sys.stdin:
        print(json.dumps(surface(**json.loads(request))), flush=True)
