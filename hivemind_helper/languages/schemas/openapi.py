"""OpenAPI 2 and 3: routes, and named schemas, which break by the direction that they travel in."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from hivemind_helper.languages.compare.declarations import OBJECT, Declaration, by_identity, quoted, typed
from hivemind_helper.languages.compare.project import FileFormat, Files, ParsedFile, Project, Reading, read_each
from hivemind_helper.languages.compare.routes import METHODS, PATH_PARAMETER, named_route
from hivemind_helper.languages.limits import MAX_HOPS, MAX_SEARCHED, Unreadable, text_at
from hivemind_helper.languages.records import Snapshot

MAX_SCHEMAS = 20_000  # that are visited in one description
_HEADER = re.compile(r"""(?m)(^|[{,]\s*|^\s+(?="))["']?(openapi|swagger)["']?\s*:\s*["']?[23]""")
_FRAGMENT = re.compile(r"""\b(properties|responses|schema|enum|allOf|oneOf)["']?:""")
_LIKELY_NAME = re.compile(r"openapi|swagger", re.IGNORECASE)


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    """A changed file is a description, a part that one refers to, or most often neither."""
    roots = []
    for source, path in files:
        try:
            texts = [text_at(before, source) or "", text_at(after, path) or ""]
        except Unreadable:
            roots += [(source, path)] if _LIKELY_NAME.search(source + path) else []
            continue
        if any(map(_is_description, texts)):
            roots.append((source, path))
        elif source and _FRAGMENT.search(texts[0]):
            roots += [(root, root) for root in _referrers(before, source) if all(root not in pair for pair in files)]
    old, new = (Project(side, FileFormat("openapi", partial(_parse, side))) for side in (before, after))
    return read_each(old, new, sorted(set(roots)))


def _is_description(text: str) -> bool:
    return ("openapi" in text or "swagger" in text) and bool(_HEADER.search(text))


def _referrers(snapshot: Snapshot, path: str) -> Iterator[str]:
    """The descriptions that refer to this file, also through others."""
    seen = [path]
    for part in seen:
        for other in sorted(snapshot.containing(posixpath.basename(part))):
            with suppress(Unreadable):
                text = (text_at(snapshot, other) or "") if other not in seen and len(seen) < MAX_SEARCHED else ""
                if "$ref" in text and _is_description(text):
                    yield other
                elif "$ref" in text and other.endswith((".yaml", ".yml", ".json")):
                    seen.append(other)


def _parse(snapshot: Snapshot, path: str, text: str) -> ParsedFile:
    if not _is_description(text):
        raise Unreadable
    try:
        return _Description(snapshot, path).parsed()
    except (AttributeError, TypeError) as error:  # A list where a mapping belongs, and the like.
        raise Unreadable from error


class _Description:
    def __init__(self, snapshot: Snapshot, path: str) -> None:
        from hivemind_helper.languages.schemas.documents import Documents  # Most YAML files never need the library.

        self._documents, self._visits = Documents(snapshot), 0
        self._root = self._documents.load(path)
        self._named: dict[str, Any] = dict(
            self._root.get("definitions") or (self._root.get("components") or {}).get("schemas") or {}
        )

    def parsed(self) -> ParsedFile:
        routes = list(self._routes())
        schemas: dict[str, Declaration] = {}
        while names := [name for name in self._named if name not in schemas]:
            schemas |= {name: self._type(name) for name in names}
        sent = _reached([each for route in routes for each in route.parameters or ()], schemas)
        received = _reached(routes, schemas)
        for name, schema in schemas.items():
            schema.flow = "both" if (name in sent) == (name in received) else "in" if name in sent else "out"
        return ParsedFile(schemas | by_identity(routes))

    def _resolved(self, node: Any) -> Any:
        for _ in range(MAX_HOPS):
            if "$ref" not in (node or {}):
                return node or {}
            node = self._documents.target(node)
        raise Unreadable

    def _type(self, name: str) -> Declaration:
        node = self._resolved(self._named[name])
        found = replace(self._schema(name, node), kind="type", required=False, built=True, structural=True)
        if node.get("enum"):
            listed = [Declaration(str(each), "member", str(each), found.line, path=found.path) for each in node["enum"]]
            found.members = by_identity(listed)
        return replace(found, shape=f"schema {name}" if found.members else found.shape)

    def _schema(self, name: str, node: Any, required: bool = True) -> Declaration:
        types, members = self._form(node if isinstance(node, dict) else {}, 0)
        inner = f"{{{', '.join(member.shape for member in members.values())}}}"
        shape = typed(name + ("" if required else "?"), types).replace(OBJECT, inner)
        line, path = getattr(node, "line", 0), getattr(node, "path", "")
        return Declaration(name, "field", shape, line, frozenset(types), required, members=members, path=path)

    def _form(self, node: Any, depth: int) -> tuple[set[str], dict[str, Declaration]]:
        self._visits += 1
        if self._visits > MAX_SCHEMAS or depth > MAX_HOPS:
            raise Unreadable
        types = {"null"} if "true" in (node.get("nullable"), node.get("x-nullable")) else set()
        members: dict[str, Declaration] = {}
        if "$ref" in node:
            name = re.sub(r"\.(ya?ml|json)$", "", node["$ref"].rpartition("/")[2])
            self._named.setdefault(name, node)
            return types | {name}, {}
        options, merged = node.get("oneOf") or node.get("anyOf") or [], node.get("allOf") or []
        if len(merged) == 1 and "properties" not in node:
            options, merged = merged, []
        for option in [*options, *map(self._resolved, merged)]:
            inner = self._form(option, depth + 1)
            types, members = types | inner[0], members | inner[1]
        stated = node.get("type") or []
        for kind in [stated] if isinstance(stated, str) else stated:
            if kind == "array":
                inner = self._form(node.get("items") or {}, depth + 1)
                types, members = types | {f"{each}[]" for each in inner[0] or ["any"]}, inner[1]
            elif node.get("enum") and kind != "null":
                types |= {quoted(str(value).replace("\\", "\\\\")) for value in node["enum"]}
            else:
                types.add(OBJECT if kind == "object" else f"{kind}({node['format']})" if "format" in node else kind)
        needed = [
            name for each in [node, *merged] if isinstance(each.get("required"), list) for name in each["required"]
        ]
        for name, inner_node in (node.get("properties") or {}).items():
            is_supplied = isinstance(inner_node, dict) and inner_node.get("readOnly") == "true"
            members[name] = self._schema(name, inner_node, name in needed and not is_supplied)
            types.add(OBJECT)
        for name in needed if merged else ():
            if name in members:
                members[name] = replace(members[name], required=True, shape=members[name].shape.replace("?:", ":", 1))
        return types, members

    def _content(self, holder: Any) -> Any:
        """The schema of a body, a response or a parameter. JSON's if there are several."""
        media = holder.get("content") or {}
        return (media[min(media, key=lambda kind: ("json" not in kind, kind))] or {} if media else holder).get("schema")

    def _routes(self) -> Iterator[Declaration]:
        prefix = self._root.get("basePath", "").rstrip("/")
        for path, entry in (self._root.get("paths") or {}).items():
            item = self._resolved(entry) if path.startswith("/") else {}
            for method in (method for method in METHODS if method in item):
                yield named_route(method, prefix + path, self._operation(path, item, item[method]))

    def _operation(self, path: str, item: Any, operation: Any) -> Declaration:
        operation, listed = self._resolved(operation), {}
        in_path = [name.strip("{}") for name in PATH_PARAMETER.findall(path)]
        given = [self._resolved(each) for holder in (item, operation) for each in holder.get("parameters") or []]
        if "requestBody" in operation:
            given.append({**self._resolved(operation["requestBody"]), "in": "body"})
        for each in given:
            place, name = each.get("in"), "body" if each.get("in") == "body" else each.get("name", "")
            found = self._schema(name, self._content(each) or each, each.get("required") == "true")
            if place == "path":  # It is known by its position, and needed whether it is described or not.
                found.required, name = False, str(in_path.index(name)) if name in in_path else name
            found.name = f"{place} {name.lower() if place == 'header' else name}"
            listed[found.name] = found
        responses = operation.get("responses") or {}
        success = min((status for status in responses if status.startswith("2")), default="")
        result = self._schema("", self._content(self._resolved(responses.get(success))), True)
        shape = f" ({', '.join(each.shape for each in listed.values())})" if listed else ""
        shape += f" -> {result.shape[2:] or success}" if success else ""
        line, clue = getattr(operation, "line", 0), operation.get("operationId", "")
        result.type = result.type or frozenset(["any"])
        result.path, result.required = getattr(operation, "path", ""), False
        return replace(result, shape=shape, line=line, parameters=list(listed.values()), rename_clue=clue, mode=success)


def _reached(start: list[Declaration], schemas: dict[str, Declaration]) -> set[str]:
    """The named schemas that these contain, however deep."""
    found, waiting = set[str](), list(start)
    while waiting:
        declaration = waiting.pop()
        names = {name.rstrip("[]") for name in declaration.type} & schemas.keys() - found
        found |= names
        waiting += [*declaration.members.values(), *(schemas[name] for name in names)]
    return found
