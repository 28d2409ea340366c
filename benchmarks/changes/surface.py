"""Reads {path, text, root} lines, and answers each with what griffe says that the file exports.

With `root`, a folder that holds the whole project, that includes what classes inherit.
"""

import importlib
import json
import re
import sys
from pathlib import Path
from typing import Any

griffe = importlib.import_module("griffe")  # Only this benchmark needs it.


def _spelled(annotation: Any) -> str:
    annotation = getattr(annotation, "modernize", lambda: annotation or "")()
    return "|".join(sorted(re.sub(r"""\b(typing|t)\.|['"\s]""", "", each) for each in _alternatives(annotation)))


def _alternatives(annotation: Any) -> list[str]:
    if isinstance(annotation, griffe.ExprBinOp):
        return _alternatives(annotation.left) + _alternatives(annotation.right)
    if isinstance(annotation, griffe.ExprSubscript) and str(annotation.left).endswith("Annotated"):
        return _alternatives(annotation.slice.elements[0])
    return [str(annotation)]


def _describe(owner: Any, prefix: str, found: dict[str, dict[str, object]], inherited: bool) -> None:
    members = {name: each.final_target for name, each in owner.inherited_members.items()} if inherited else {}
    for name, member in (members | dict(owner.members)).items():
        if member.is_alias or member.is_module or (name.startswith("_") and name != "__init__"):
            continue
        marks = [str(each.value) for each in getattr(member, "decorators", [])]
        if member.is_class:
            found[prefix + name] = {"type": str([*map(str, member.bases), *marks])}
            if not prefix:
                _describe(member, f"{name}.", found, inherited)
        elif member.is_function:
            given = [
                (each.name, _spelled(each.annotation), each.required, str(each.kind)) for each in member.parameters
            ]
            found[prefix + name] = {"type": str([given, _spelled(member.returns), sorted(member.labels), marks])}
        else:
            needed = member.value is None and "property" not in member.labels
            found[prefix + name] = {"type": _spelled(member.annotation), "field": bool(prefix), "needed": needed}


def _loaded(file: Path) -> Any:
    top = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    name = ".".join(file.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
    return griffe.load(name, search_paths=[top], allow_inspection=False, try_relative_path=False)


def surface(path: str, text: str, root: str) -> dict[str, dict[str, object]] | None:
    try:
        module = _loaded(Path(root, path)) if root else griffe.visit("module", filepath=Path(path), code=text)
    except SyntaxError:
        return None
    found: dict[str, dict[str, object]] = {}
    _describe(module, "", found, inherited=bool(root))
    for name, member in module.members.items():
        if member.is_alias and not name.startswith("_"):
            is_the_packages = path.endswith("__init__.py") and _is_imported_from_within(path, text, member)
            is_offered = name in module.exports if module.exports else is_the_packages
            found[name] = {"type": "", "passed_on": True, "for_itself": not is_offered}
    return found


def _is_imported_from_within(path: str, text: str, alias: Any) -> bool:
    statement = text.split("\n")[alias.alias_lineno - 1]
    return bool(re.match(rf"\s*from (\.(?!\.)|[\w.]*\b{re.escape(Path(path).parent.name)}\.)", statement))


if __name__ == "__main__":
    for request in sys.stdin:
        print(json.dumps(surface(**json.loads(request))), flush=True)
