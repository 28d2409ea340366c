"""Gives routes their requests and responses. A model that is swapped for another is judged by its fields."""

import re
from collections import defaultdict
from collections.abc import Iterator

from hivemind_helper.languages.compare.declarations import OBJECT, Declaration, typed, union
from hivemind_helper.languages.compare.project import ParsedFile, Project, Reading
from hivemind_helper.languages.python.annotations import NONE, annotation_of, literal_type
from hivemind_helper.languages.python.expressions import arguments, assignments, is_enum
from hivemind_helper.languages.python.models import Model
from hivemind_helper.languages.python.names import Code, Names
from hivemind_helper.languages.python.requests import Part, Request, fields_as_parts
from hivemind_helper.languages.python.routes import Handler
from hivemind_helper.languages.syntax import child

# These say nothing of what is in a response.
_RESPONSE_CLASS = r"(\w+\.)*((OR|U)?JSON|HTML|PlainText|Redirect|Streaming|File)?Response"
_VAGUE_RESULT = re.compile(rf"Any|dict|dict\[str, Any\]|ResponseReturnValue|{_RESPONSE_CLASS}")
_MAX_DEPTH = 4  # of models within models


class _Exchange:
    """One route on one side of the change. Reading it completes the route's declaration."""

    def __init__(self, route: Handler, project: Project) -> None:
        names = Names(project, route.path)
        function, decorator = (node and Code(node, names) for node in (route.function, route.decorator))
        request = Request(route.shape, function, decorator)
        stated = arguments(route.decorator)[1].get("response_model")
        result = annotation_of(stated or child(route.function, "return_type"), names)
        is_vague = any(map(_VAGUE_RESULT.fullmatch, result.types)) or bool(stated and result.types == NONE)
        self.route, self.unseen = route, request.unseen
        self.response = Part("", "field", "response", type=frozenset() if is_vague else result.types, place="response")
        self.response.names = result.names
        route.type, route.parameters = self.response.type, request.parameters()
        route.shape += request.shape + (f" -> {union(route.type)}" if route.type else "")

    @property
    def parameters(self) -> dict[str, Part]:
        return {part.name: part for part in self.route.parameters or () if isinstance(part, Part)}


def read_handlers(reading: Reading, before: Project, after: Project) -> None:
    sides = [(_exchanges(pair.old, before), _exchanges(pair.new, after)) for pair in reading.pairs]
    arrived = {slot: new for olds, news in sides for slot, new in news.items() if slot not in olds}
    methods_by_path = defaultdict(set)
    for method, _, path in (slot.partition(" ") for slot in arrived):
        methods_by_path[path].add(method)
    for pair, (olds, news) in zip(reading.pairs, sides, strict=True):
        for slot, old in olds.items():
            method, _, path = slot.partition(" ")
            others = methods_by_path[path] - {method}
            if new := news.get(slot) or arrived.pop(slot, None):
                _align(old, new)
            elif others and "ANY" in (method, *others):  # Its method has come into sight, or gone out of it.
                del pair.old.declarations[slot]


def _exchanges(file: ParsedFile, project: Project) -> dict[str, _Exchange]:
    return {slot: _Exchange(each, project) for slot, each in file.declarations.items() if isinstance(each, Handler)}


def _align(old: _Exchange, new: _Exchange) -> None:
    """Leaves out what cannot be judged, or breaks no client, and opens the models that differ."""
    was, now = old.parameters, new.parameters
    gone, added = [was[name] for name in was.keys() - now.keys()], [now[name] for name in now.keys() - was.keys()]
    if any(part.place == "path" for part in (*gone, *added)):  # A prefix has come into sight, or gone out of it.
        old.route.parameters = new.route.parameters = None
        return
    # A header that is no longer read does no harm, unless another has taken its place.
    unread = [part for part in gone if part.place in ("header", "cookie") and not added]
    out_of_sight = gone if new.unseen - old.unseen else unread
    old.route.parameters = [part for part in was.values() if part not in out_of_sight]
    for part in added if old.unseen > new.unseen else ():  # What we could not see into may have needed it.
        part.required = False

    kept = [(was[name], now[name]) for name in was if name in now]
    for one, other in [*kept, (old.response, new.response)]:
        for old_note, new_note in _open_models(one, other, _MAX_DEPTH):
            old.route.shape += old_note and f"; {old_note}"
            new.route.shape += new_note and f"; {new_note}"
    for side in (old, new):
        side.route.type = side.response.type
        if old.response.members and new.response.members:  # One level down, or a moved route would pass for another.
            side.route.members = {"response": side.response}
    if old.route.type == NONE != new.route.type:  # Nobody reads an empty response.
        old.route.type = frozenset()


def _open_models(old: Part, new: Part, depth: int) -> Iterator[tuple[str, str]]:
    """Puts fields and values in the place of the classes that only one side names. Yields how they differ."""
    was, now = old.classes(), new.classes()
    same = {name for name in was.keys() & now.keys() if was[name].names.path == now[name].names.path}
    if not depth:
        old.type = new.type
        return
    (old_model, old_values), (new_model, new_values) = (
        _open(part, {name: code for name, code in classes.items() if name not in same})
        for part, classes in ((old, was), (new, now))
    )
    if old_values or new_values:
        yield old_values, new_values
    if not (old.members and new.members):
        return
    for name in {**old.members, **new.members}:
        one, other = old.members.get(name), new.members.get(name)
        if not (one and other) or one.shape != other.shape:
            yield _note(old_model, one), _note(new_model, other)
        if isinstance(one, Part) and isinstance(other, Part):
            yield from _open_models(one, other, depth - 1)


def _note(model: str, field: Declaration | None) -> str:
    return f"{model}.{field.shape}" if model and field else ""


def _open(part: Part, classes: dict[str, Code]) -> tuple[str, str]:
    """Returns the name of the model that it has opened, and a note on the values of an enum."""
    opened, values_note = "", ""
    for name, class_ in classes.items():
        values = [child(node, "right") for node in assignments(class_.node).values()]
        literals = {literal_type(node) for node in values if node and node.type in ("string", "integer")}
        if is_enum(class_.node) and name in part.type and 0 < len(literals) == len(values):
            part.type, values_note = part.type - {name} | literals, typed(name, literals)
        elif not part.members and (model := Model(class_)).is_model:
            part.type = frozenset(re.sub(rf"(?<![\w.]){re.escape(name)}\b", OBJECT, text) for text in part.type)
            part.members, opened = {**fields_as_parts(model, part.place)}, name
    return opened, values_note
