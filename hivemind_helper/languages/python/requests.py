"""What a request must and may carry, by the path of a route and by FastAPI's rules for its handler's parameters."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import DEFAULT, OBJECT, Declaration, quoted, typed
from hivemind_helper.languages.compare.routes import PATH_PARAMETER
from hivemind_helper.languages.python.annotations import NONE, Annotation, annotation_of
from hivemind_helper.languages.python.constraints import UNKNOWN, constraints_of, in_brackets, keywords_of
from hivemind_helper.languages.python.expressions import (
    called,
    is_enum,
    parameter_name,
    statements,
    string_of,
    undecorated,
)
from hivemind_helper.languages.python.fields import has_default
from hivemind_helper.languages.python.models import Model
from hivemind_helper.languages.python.names import Code, Keywords, Names, is_set
from hivemind_helper.languages.python.urlconf import UNKNOWN_CONVERTER
from hivemind_helper.languages.syntax import child, child_text, parts

ANY = frozenset(["Any"])
_PLACES = {"Path": "path", "Query": "query", "Header": "header", "Cookie": "cookie"}
_PLACES |= {"Body": "body", "Form": "form", "File": "form"}
_INJECTING = ("Depends", "Security")
_SCALAR = re.compile(r"(\w+\.)?(str|int|float|bool|bytes|Decimal|UUID\d?|date(time)?|time(delta)?|\w+Url)|Literal.*")
_COLLECTION = re.compile(r"(list|set|frozenset|tuple|dict|Sequence|Mapping)\b.*")
_TYPE_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|([A-Za-z_][\w.]*)')
# What Django's and Flask's converters take, if not only what they are named for.
_CONVERTED = {"slug": {"slug", "int", "uuid"}, "": ANY, "str": ANY, "string": ANY, "path": ANY}
_MAX_DEPENDENCIES = 40


@dataclass(eq=False, slots=True)
class Part(Declaration):
    """Of a request or a response: a parameter, the body, or a field in that."""

    place: str = ""
    names: Names = field(default_factory=Names)  # by which the names in its type can be followed

    def classes(self) -> dict[str, Code]:
        """Those of the project that its type names."""
        names = {name for text in self.type for name in _TYPE_NAME.findall(text) if name}
        found = {name: self.names.definition(name) for name in sorted(names)}
        return {name: code for name, code in found.items() if code and code.node.type == "class_definition"}


def accepted_types(types: frozenset[str], place: str) -> frozenset[str]:
    """Outside a JSON body everything is text: nothing is null, and `str` takes it all."""
    if place == "body":
        return types | ANY if types & {"dict", "dict[str, Any]"} else types
    return (types | ANY if "str" in types else types) - NONE


def fields_as_parts(model: Model, place: str) -> dict[str, Part]:
    """By their names in a request, or in a `response`."""
    found = {}
    for name, each in model.fields.items():
        declared = each.declaration
        if wire := _wire_name(model, name, place):
            shape = declared.shape if wire == name else quoted(wire) + declared.shape.removeprefix(name)
            part = found[wire] = Part(wire, "field", shape, type=declared.type, required=True, place=place)
            part.names = each.annotation.names
            if place != "response":  # That has all its fields, and its readers set no limits.
                part.type, part.required = accepted_types(part.type, place), declared.required
                part.limits = declared.limits
    return found


def _wire_name(model: Model, name: str, place: str) -> str | None:
    """Of several that a request may use, the one that clients most likely do. None if it is never sent."""
    json = model.json_names(name)
    if not json:
        return name
    return json.sent if place == "response" or json.sent in json.accepted else min(json.accepted - {name} or [name])


class Request:
    """What a handler's dependencies ask for counts as its own."""

    def __init__(self, path: str, function: Code | None, decorator: Code | None) -> None:
        self.unseen: set[str] = set()  # The dependencies and types that we cannot see into. They may read anything.
        self._parts: dict[str, Part] = {}
        self._in_path = {part.name: part for part in map(_path_parameter, PATH_PARAMETER.findall(path))}
        self._is_embedded = False
        self._visited: set[Node] = set()
        if function and decorator:
            modules = {source.module.partition(".")[0] for source in function.names.file.imports.values()}
            self._is_fastapi, self._is_flask = "fastapi" in modules, "flask" in modules
            self._read_function(function)
            listed = decorator.keywords.get("dependencies")
            for node in parts(listed.value.node) if listed else ():
                self._read_dependency(Code(node, decorator.names).value, None)

    @property
    def shape(self) -> str:
        """Without the converters, which the path shows."""
        shapes = (part.shape for part in (*self._in_path.values(), *self._parts.values()))
        return in_brackets([shape for shape in shapes if shape and not shape.startswith("<")])

    def parameters(self) -> list[Declaration]:
        """Each is named for its place and its name on the wire. Those of the path go by position."""
        for position, part in enumerate(self._in_path.values()):
            part.name = f"path {position}"
        bodies = [part for part in self._parts.values() if part.place == "body"]
        others = [part for part in self._parts.values() if part.place != "body"]
        if len(bodies) > 1 or (bodies and self._is_embedded):
            whole = Part("", "field", "body", type=frozenset([OBJECT]), place="body")
            whole.members = {part.name.removeprefix("body "): part for part in bodies}
            whole.required, bodies = any(part.required for part in bodies), [whole]
        for body in bodies:
            body.name, body.type = "body", body.type - NONE
        return [*self._in_path.values(), *others, *bodies]

    def _read_function(self, function: Code) -> None:
        for node in parts(child(function.node, "parameters")):
            name = parameter_name(node)
            if name.isidentifier() and name not in ("self", "cls"):
                value = Code(given, function.names).value if (given := child(node, "value")) else None
                self._read_parameter(name, annotation_of(child(node, "type"), function.names), value)

    def _read_parameter(self, name: str, annotation: Annotation, value: Code | None) -> None:
        calls = [*annotation.calls, *([value] if value and called(value.node) in (*_PLACES, *_INJECTING) else [])]
        marker = next((call for call in reversed(calls) if called(call.node) in (*_PLACES, *_INJECTING)), None)
        part = Part(name, "field", type=annotation.types, names=annotation.names)
        if marker and called(marker.node) in _INJECTING:
            self._read_dependency(marker, part)
            return
        keywords = keywords_of(calls)
        alias = keywords.get("validation_alias") or keywords.get("alias")
        wire = (string_of(alias.value.node) if alias else None) or name
        part.place = "path" if wire in self._in_path else _PLACES[called(marker.node)] if marker else self._place(part)
        if not part.place or (alias and alias.text != "None" and string_of(alias.value.node) is None):
            self.unseen.add(typed(name, part.type))
            return
        models = [model for model in map(Model, part.classes().values()) if model.is_model]
        if models and part.place != "body":
            self._read_fields(models[0], part.place, keywords)
            return
        part.required = not has_default(value.node if value else None)
        part.limits, shown = constraints_of(keywords, part.type)
        part.shape = typed(name if wire == name else quoted(wire), part.type) + in_brackets(shown)
        part.type = accepted_types(part.type, part.place)
        self._is_embedded |= is_set(keywords, "embed")
        self._add(part, wire, keeps_underscores=wire != name or is_set(keywords, "convert_underscores", False))

    def _place(self, part: Part) -> str:
        """Of a parameter that does not state one. Empty if it may be injected."""
        types, classes = part.type - NONE, part.classes()
        if not types:
            return "query" if self._is_fastapi else ""
        if all(_SCALAR.fullmatch(text) or (text in classes and is_enum(classes[text].node)) for text in types):
            return "query"
        if any("UploadFile" in text for text in types):
            return "form"
        is_json = any(map(_COLLECTION.fullmatch, types)) or any(Model(each).is_model for each in classes.values())
        return "body" if is_json and not self._is_flask else ""

    def _read_fields(self, model: Model, place: str, keywords: Keywords) -> None:
        for wire, part in fields_as_parts(model, place).items():
            self._add(part, wire, keeps_underscores=is_set(keywords, "convert_underscores", False))

    def _add(self, part: Part, wire: str, keeps_underscores: bool) -> None:
        if part.place == "path":
            if wire in self._in_path and not self._in_path[wire].shape.startswith("<"):  # A converter decides.
                part.required, part.shape = False, part.shape if part.type else ""
                self._in_path[wire] = part
            return
        if part.place == "header":
            if keeps_underscores and "_" in wire and part.shape.startswith(wire):
                part.shape = quoted(wire) + part.shape.removeprefix(wire)
            wire = (wire if keeps_underscores else wire.replace("_", "-")).lower()
        part.name = f"{part.place} {wire}"
        part.shape = part.shape.removesuffix(DEFAULT) + ("" if part.required else DEFAULT)
        part.shape += "" if part.place == "query" else f" in {part.place}"
        if part.required or part.name not in self._parts:
            self._parts[part.name] = part

    def _read_dependency(self, call: Code, parameter: Part | None) -> None:
        """A bare `Depends()` calls the class that its parameter is annotated with."""
        given = call.keywords.get("dependency") or next(iter(call.positional), None)
        classes = parameter.classes().values() if parameter else ()
        target = given.names.definition(given.text) if given else next(iter(classes), None)
        if not target or target.node.type == "assignment" or len(self._visited) > _MAX_DEPENDENCIES:
            self.unseen.add(given.text if given else typed("", parameter.type if parameter else ()))
        elif target.node not in self._visited:
            self._visited.add(target.node)
            if target.node.type == "function_definition":
                self._read_function(target)
            elif initializer := _initializer(target):
                self._read_function(initializer)
            else:
                self._read_fields(Model(target), "query", {})


def _initializer(class_: Code) -> Code | None:
    methods = map(undecorated, statements(child(class_.node, "body")))
    return next((Code(node, class_.names) for node in methods if child_text(node, "name") == "__init__"), None)


def _path_parameter(written: str) -> Part:
    """`<int:id>` has its type in it. That of `{id}` is for the handler to say."""
    if not written.startswith("<"):
        return Part(re.sub(r"^[{:]|[:}].*", "", written), "field", place="path")
    converter, _, name = re.sub(r"\(.*\)", "", written[1:-1]).rpartition(":")
    if converter == UNKNOWN_CONVERTER:
        return Part(name, "field", written, place="path", limits={"segments": UNKNOWN})
    types = frozenset(_CONVERTED.get(converter, [converter]))
    return Part(name, "field", written, type=types, place="path", limits={} if converter == "path" else {"segments": 1})
