"""What a Python module offers to importers."""

import re
from posixpath import basename, dirname, join

from hivemind_helper.languages.compare.exports import Exports, Importing, Move
from hivemind_helper.languages.compare.project import ParsedFile, Project
from hivemind_helper.languages.limits import text_or_empty
from hivemind_helper.languages.python.imports import STAR_IMPORT
from hivemind_helper.languages.resolver import module_path

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "manage.py")
_ALL = re.compile(r"(?m)^__all__\b[^=\n]*=[^(\[]*[(\[]([^)\]]*)")
_ASSIGNED = re.compile(r"(?m)^(\w+) *[:=](?!.*(?:[gG]et_?[lL]ogger|TypeVar|ParamSpec)\()")
_KEPT_ON_PURPOSE = re.compile(r"(?m)^from \S+ import (?:\([^)]*noqa[^)]*\)|.*noqa)|\b(\w+) as \1\b")
_FOR_TYPE_CHECKERS = re.compile(r"(?m)^if (?:\w+\.)?TYPE_CHECKING:.*\n(?:(?:[ \t].*)?\n)*+(?!else)")


def _keeps_its_name(move: Move) -> bool:
    """A package of the top level has its name wherever it lies. A module, or a folder of them, only in its project."""
    sides = (move.old, move.before), (move.new, move.after)
    if any(join(dirname(place), "__init__.py") in paths for place, paths in sides):
        return False
    if all(f"{place}/__init__.py" in paths for place, paths in sides):
        return True
    folders = {re.sub(r"(^|/)src$", "", dirname(place)) for place, _ in sides}
    return len(folders) == 1 or any(map(move.takes_along, _MANIFESTS))


def _offered(project: Project, file: ParsedFile) -> Exports:
    """Any module has the names that it imports for itself, and a script its variables, but nobody is to use those."""
    text = text_or_empty(project.snapshot, file.path)
    listed = set(re.findall(r"\w+", " ".join(_ALL.findall(text))))
    marked = {word for found in _KEPT_ON_PURPOSE.finditer(text) for word in re.findall(r"\w+", found[0])}
    assigned, package = set(_ASSIGNED.findall(text)), join(dirname(file.path), "")
    only_imports = all(name in file.imports or name.startswith("__") for name in file.declarations)

    def is_offered(name: str) -> bool:
        if name not in file.imports:
            return bool(file.declarations[name].shape) or name in assigned or name in listed
        if listed and name not in marked:
            return name in listed
        home = project.imported(file.path, file.imports[name].module)
        is_the_packages = basename(file.path) == "__init__.py" and home.startswith(package)
        return bool(home) and (only_imports or is_the_packages or name in marked)

    public = [name for name, each in file.declarations.items() if each.public and each.kind != "route"]
    names = [name for name in public if name.isidentifier() and not name.startswith("_") and is_offered(name)]
    return {name: file.declarations[name] for name in names if _has(project, file, name)}


def _has(project: Project, file: ParsedFile, name: str) -> bool:
    if name in file.declarations and name not in file.imports:
        return True
    text = _FOR_TYPE_CHECKERS.sub("", text_or_empty(project.snapshot, file.path))
    if name in file.imports:
        return bool(re.search(rf"(?m)^[ \t]*(?:from|import) (?:[^(\n]*\([^)]*|(?:.*\\\n)*.*)\b{name}\b", text))
    is_a_submodule = basename(file.path) == "__init__.py" and project.imported(file.path, ".", name)
    is_unpacked = re.search(rf"(?m)^(?=\S)[\w, (]*\b{name}\b[\w, )]*=", text)
    return bool(is_a_submodule or is_unpacked or "__getattr__" in file.declarations)


IMPORTING = Importing(module_path, _keeps_its_name, _offered, STAR_IMPORT, _has)
