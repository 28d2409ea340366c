"""What a module of TypeScript or JavaScript offers to importers."""

import re
from dataclasses import replace

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.exports import Exports, Importing
from hivemind_helper.languages.compare.project import ParsedFile, Project
from hivemind_helper.languages.limits import text_or_empty
from hivemind_helper.languages.resolver import module_name, module_path
from hivemind_helper.languages.script_blocks import is_component

_STAR = re.compile(r"""(?:\bexport (?:type )?\* from |(?:\bmodule\.exports = |\.\.\.)require\()["']([^"'\n]+)""")
_NAMESPACE = re.compile(r"(?m)^export (?:type )?\* as ([\w$]+)")
_DEFAULT = re.compile(r"(?m)^export default ([\w$]+);?$")
_NAME = re.compile(r"[\w$]+")


def _module_of(path: str) -> str:
    """A component is imported with its ending."""
    return path if is_component(path) else module_path(path)


def _offered(project: Project, file: ParsedFile) -> Exports:
    text = text_or_empty(project.snapshot, file.path)
    found = {name: Declaration(name, "type", path=file.path) for name in _NAMESPACE.findall(text)}
    found |= {key: each for key, each in file.declarations.items() if each.public and _NAME.fullmatch(key)}
    if default := found.get("default"):
        names = default.name, *_DEFAULT.findall(text), module_name(file.path)
        found["default"] = replace(default, name=next((n for n in names if n != "default"), "default"), slot="default")
    return found


IMPORTING = Importing(_module_of, lambda move: move.takes_along("package.json"), _offered, _STAR)
