"""What a handler of NestJS asks of a request: its query and its body, field by field where their types are found."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import OBJECT, Base, Declaration
from hivemind_helper.languages.compare.project import FilePair, Project
from hivemind_helper.languages.compare.subtypes import ANYTHING
from hivemind_helper.languages.limits import MAX_HOPS, Unreadable
from hivemind_helper.languages.syntax import child, child_text, first, parts, text_of, unquoted
from hivemind_helper.languages.typescript import shapes
from hivemind_helper.languages.typescript.routes import routes_of
from hivemind_helper.languages.typescript.values import decorators

_PLACES = {"Query": "query", "Body": "body"}
_MAY_BE_ABSENT = re.compile(r"DefaultValuePipe|optional:\s*true")
_PLAIN_TYPE = re.compile(r'string|number|boolean|null|".*"|-?\d.*')
_MAX_SHOWN = 4  # Of more fields than this, a shape shows only those that differ.
_MAPPED_TYPE = re.compile(r"(?s)(PartialType|PickType|OmitType|createZodDto)\((.*)\)")


def handler(project: Project, path: str, method: Node) -> Declaration:
    listed = [each for node in parts(child(method, "parameters")) for each in _parameters(project, path, node)]
    shape = f" ({', '.join(each.shape for each in listed)})" if listed else ""
    return Declaration(child_text(method, "name"), "route", shape, parameters=listed)


def _parameters(project: Project, path: str, node: Node) -> Iterator[Declaration]:
    for decorator, call in decorators(node).items():
        if not (place := _PLACES.get(decorator)):
            continue
        key, annotation = first(child(call, "arguments")), first(child(node, "type"))
        is_optional = node.type == "optional_parameter" or child(node, "value") or _MAY_BE_ABSENT.search(text_of(call))
        whole = shapes.described("", "field", "", annotation, node)
        whole.required = not (is_optional or "undefined" in whole.type)
        if key and key.type == "string":
            yield _parameter(f"{place}.{unquoted(key)}", whole)
        elif (fields := _fields_of_a_type(project, path, annotation)) is not None:
            yield from (_parameter(f"{place}.{name}", each) for name, each in fields.items())
        else:
            whole.required &= place == "body" and bool(whole.type - ANYTHING)
            yield _parameter(place, whole)


def _parameter(name: str, field: Declaration) -> Declaration:
    stated = field.shape.removeprefix(field.name).removeprefix("?")
    shape = name + ("" if field.required else "?") + stated
    types = field.type - {"undefined"}
    if name.startswith("query."):  # It arrives as text, which a pipe may split into a list or turn into any type.
        types = frozenset(each.removesuffix("[]") for each in types)
        types = types if all(map(_PLAIN_TYPE.fullmatch, types)) else frozenset()
    return replace(field, name=name, shape=shape, type=types, slot="")


def _fields_of_a_type(project: Project, path: str, annotation: Node | None) -> dict[str, Declaration] | None:
    if not annotation:
        return None
    if annotation.type == "object_type":
        return {each.name: each for each in shapes.members(annotation)}
    if child_text(annotation, "name") == "Partial":
        return _optional(_fields_of_a_type(project, path, first(child(annotation, "type_arguments"))))
    return _fields(project, path, shapes.base(annotation))


def _fields(project: Project, path: str, base: Base, hops: int = MAX_HOPS) -> dict[str, Declaration] | None:
    """With those that it inherits. None unless all are to be seen."""
    if mapped := _MAPPED_TYPE.fullmatch(base.name):
        inner = re.sub(r",\s*(\[[^][]*\](\s+as\s+const)?)?[\s,]*$", "", mapped[2]).strip()
        keys = frozenset(re.findall(r"""["'](\w+)["']""", mapped[2].rpartition("[")[2]))
        base = Base(inner, keys if mapped[1] == "PickType" else None, keys if mapped[1] == "OmitType" else frozenset())
        fields = _fields(project, path, base, hops)
        fields = fields and _kept(fields, base)
        return _optional(fields) if mapped[1] == "PartialType" else fields
    owner = _readable_type(project, path, base.name) if hops else None
    if not owner or owner.type - {OBJECT} or any(each.kind == "member" for each in owner.members.values()):
        return None
    found: dict[str, Declaration] = {}
    for parent in owner.bases:
        if (inherited := _fields(project, owner.path, parent, hops - 1)) is None:
            return None
        found |= inherited
    return _kept(found | {name: each for name, each in owner.members.items() if each.kind == "field"}, base)


def _readable_type(project: Project, path: str, name: str) -> Declaration | None:
    """A file that is half edited may seem to have lost fields."""
    with suppress(Unreadable):
        if (found := project.find(path, name)) and not project.file(found.path).errors:
            return found
    return None


def _kept(fields: dict[str, Declaration], base: Base) -> dict[str, Declaration]:
    return {name: each for name, each in fields.items() if shapes.keeps(base, name)}


def _optional(fields: dict[str, Declaration] | None) -> dict[str, Declaration] | None:
    return fields and {name: replace(each, required=False) for name, each in fields.items()}


def align(pairs: list[FilePair]) -> None:
    """Prepares the two sides of each route that stays, for comparing and for showing."""
    earlier = {each.slot: each for pair in pairs for each in routes_of(pair.old)}
    for new in (each for pair in pairs for each in routes_of(pair.new) if each.slot in earlier):
        old = earlier[new.slot]
        if old.parameters is None or new.parameters is None:
            continue
        for place in _PLACES.values():
            if _is_incomparable(old.parameters, new.parameters, place):
                old.parameters = [each for each in old.parameters if not each.name.startswith(place)]
                new.parameters = [each for each in new.parameters if not each.name.startswith(place)]
        was, now = ([each.shape for each in listed] for listed in (old.parameters, new.parameters))
        if len(shared := set(was) & set(now)) > _MAX_SHOWN:
            for side, listed in ((old, was), (new, now)):
                side.shape = f"{side.name} ({', '.join([*(each for each in listed if each not in shared), '…'])})"


def _is_incomparable(old: list[Declaration], new: list[Declaration], place: str) -> bool:
    """Where one side lists a body's fields and the other only names its type, nothing is known to differ."""
    was, now = ([each for each in side if each.name.startswith(place)] for side in (old, new))
    wholes = [each for each in (*was, *now) if each.name == place]
    return bool(was and now) and len(wholes) == 1 and not wholes[0].shape.endswith("[]")
