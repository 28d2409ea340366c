"""One OpenAPI description as declarations: its operations, and its named schemas with the directions they travel in."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.routes import METHODS, PATH_PARAMETER, named_route
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.schemas.components import component
from hivemind_helper.languages.schemas.documents import Documents, is_true, place_of
from hivemind_helper.languages.schemas.endpoints import JSON, Content, Endpoint, Message, Parameter, signature
from hivemind_helper.languages.schemas.forms import Direction, NamedSchemas, Schema, reached
from hivemind_helper.languages.schemas.json_schema import SchemaReader

_FORM = "application/x-www-form-urlencoded"
_NO_PARAMETERS = ("accept", "content-type", "authorization")  # The specification says to ignore these headers.


class Description:
    def __init__(self, snapshot: Snapshot, path: str) -> None:
        documents = Documents(snapshot)
        self._root, self._resolved = documents.load(path), documents.resolved
        listed = self._root.get("definitions") or (self._root.get("components") or {}).get("schemas") or {}
        self._schemas = SchemaReader(documents, listed)
        self._named: NamedSchemas = {}
        self._travelling: dict[Direction, Schema] = {"in": [], "out": []}  # the operations' own forms

    def declarations(self) -> list[Declaration]:
        routes = list(self._routes())
        self._note_calls_back(self._root.get("webhooks") or {})
        self._named |= self._schemas.named()
        directions = self._directions()
        nodes = self._schemas.nodes
        return [*(component(name, nodes[name], self._named, directions.get(name)) for name in nodes), *routes]

    def _directions(self) -> dict[str, frozenset[Direction]]:
        """A schema that merges another reports what it inherits, so that counts only for a base with no other use."""
        referred: dict[str, set[Direction]] = defaultdict(set)
        merged: dict[str, set[Direction]] = defaultdict(set)
        for direction, start in self._travelling.items():
            for form in reached(start, self._named, direction):
                referred[form.reference].add(direction)
                for base in form.bases:
                    merged[base].add(direction)
        return {name: frozenset(directions) for name, directions in (merged | referred).items()}

    def _routes(self) -> Iterator[Declaration]:
        prefix = self._root.get("basePath", "").rstrip("/")
        for path, entry in (self._root.get("paths") or {}).items():
            item = self._resolved(entry) if path.startswith("/") else {}
            for method in (method for method in METHODS if method in item):
                yield named_route(method, prefix + path, self._endpoint(path, item, self._resolved(item[method])))

    def _note_calls_back(self, items: Any) -> None:
        """The server sends the body of a webhook or a callback, so its schemas travel as a response's do."""
        for item in map(self._resolved, items.values()):
            for operation in (item[method] for method in METHODS if method in item):
                self._content(self._resolved(operation.get("requestBody")), [], "out")

    def _endpoint(self, path: str, item: Any, operation: Any) -> Endpoint:
        for callback in (operation.get("callbacks") or {}).values():
            self._note_calls_back(self._resolved(callback))
        request = self._request(path, item, operation)
        responses = {
            status.replace("x", "X"): self._response(self._resolved(response), operation)
            for status, response in (operation.get("responses") or {}).items()
            if not status.startswith("x-")
        }
        found = Endpoint("", "route", signature(request, responses), request=request, responses=responses)
        found.path, found.line = place_of(operation)
        found.named, found.rename_clue = self._named, operation.get("operationId", "")
        return found

    def _request(self, path: str, item: Any, operation: Any) -> Message:
        """An operation's parameter overrides its path's. One in the path is known by its position."""
        in_path = [name.strip("{}") for name in PATH_PARAMETER.findall(path)]
        given = [self._resolved(each) for holder in (item, operation) for each in holder.get("parameters") or []]
        parameters = {}
        for each in given:
            place, name = each.get("in"), each.get("name", "")
            if place == "path":
                parameters[f"path {in_path.index(name) if name in in_path else name}"] = self._parameter(
                    name, each, "in"
                )
            elif place == "query":
                parameters[f"query {name}"] = self._parameter(name, each, "in")
            elif place == "cookie" or (place == "header" and name.lower() not in _NO_PARAMETERS):
                key = f"{place} {name.lower() if place == 'header' else name}"
                parameters[key] = self._parameter(f"{place} {name}", each, "in")
        body = self._resolved(operation.get("requestBody")) or _swagger_body(given)
        media_types = self._swagger_media_types(operation, "consumes", _FORM if body.get("in") == "formData" else JSON)
        return Message(parameters, self._content(body, media_types, "in"), is_true(body.get("required")))

    def _response(self, response: Any, operation: Any) -> Message:
        headers = {
            name.lower(): self._parameter(f"header {name}", self._resolved(header), "out")
            for name, header in (response.get("headers") or {}).items()
            if name.lower() not in _NO_PARAMETERS
        }
        return Message(headers, self._content(response, self._swagger_media_types(operation, "produces", JSON), "out"))

    def _parameter(self, label: str, node: Any, direction: Direction) -> Parameter:
        """Swagger has a parameter's type beside its name."""
        holder = next(iter((node.get("content") or {}).values()), node) or {}
        if "swagger" in self._root:
            repeats = node.get("collectionFormat", "csv") in ("csv", "multi")
        else:
            repeats = node.get("in") in ("query", "cookie") and node.get("style", "form") == "form"
        schema = self._schema(holder.get("schema", holder), direction)
        return Parameter(label, schema, is_true(node.get("required")), "content" not in node, repeats)

    def _content(self, holder: Any, swagger_media_types: list[str], direction: Direction) -> Content:
        """A media type's parameters, such as its charset, are left out."""
        media = dict.fromkeys(swagger_media_types, holder) if "schema" in holder else holder.get("content") or {}
        return {
            media_type.partition(";")[0].strip().lower(): self._schema((each or {}).get("schema"), direction)
            for media_type, each in media.items()
        }

    def _swagger_media_types(self, operation: Any, keyword: str, usual: str) -> list[str]:
        return operation.get(keyword) or self._root.get(keyword) or [usual]

    def _schema(self, node: Any, direction: Direction) -> Schema:
        schema = self._schemas.read(node)
        self._travelling[direction] += schema
        return schema


def _swagger_body(parameters: list[Any]) -> Any:
    """It is a parameter, or one for each field of a form."""
    if fields := {each.get("name", ""): each for each in parameters if each.get("in") == "formData"}:
        needed = [name for name, each in fields.items() if is_true(each.get("required"))]
        return {"in": "formData", "required": str(bool(needed)), "schema": {"properties": fields, "required": needed}}
    return next((each for each in reversed(parameters) if each.get("in") == "body"), {})
