"""YAML and JSON as plain data that knows its lines. Every scalar stays text, and a key whose value is null has none."""

import json
import posixpath
import re
from typing import Any
from urllib.parse import unquote

import yaml

from hivemind_helper.languages.limits import MAX_HOPS, MAX_NESTING, Unreadable, check_limits, text_at
from hivemind_helper.languages.records import Snapshot

MAX_NODES = 80_000  # with every alias written out
NULLS = ("null", "~")
_SURROGATES = re.compile(r"(?i)\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class PlacedMapping(dict[str, Any]):
    path = ""
    line = 0


def place_of(node: object) -> tuple[str, int]:
    return (node.path, node.line) if isinstance(node, PlacedMapping) else ("", 0)


def is_true(value: object) -> bool:
    return isinstance(value, str) and value.lower() in ("true", "yes", "on")


class Documents:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._nodes = snapshot, 0
        self._loaded: dict[str, Any] = {}

    def load(self, path: str) -> Any:
        if path not in self._loaded:
            text = text_at(self._snapshot, path) or ""
            check_limits(text)
            if re.search(rf"(?:[-?] +){{{MAX_NESTING}}}", text):  # The library recurses in C, and would crash.
                raise Unreadable
            if path.endswith(".json"):  # YAML takes all of JSON but tabs and escaped surrogates.
                text = _SURROGATES.sub(lambda found: json.loads(f'"{found[0]}"'), text.replace("\t", " "))
            try:
                self._loaded[path] = self._plain(yaml.compose(text, _LOADER), path, 1)
            except (yaml.YAMLError, UnicodeError) as error:
                raise Unreadable from error
        return self._loaded[path]

    def target(self, reference: Any) -> Any:
        """What a `$ref` points at. Nothing is fetched."""
        file, _, pointer = reference["$ref"].partition("#")
        if "://" in file:
            return {}
        path = posixpath.normpath(posixpath.join(posixpath.dirname(reference.path), file)) if file else reference.path
        if not path.endswith((".yaml", ".yml", ".json")):
            raise Unreadable
        node = self.load(path)
        try:
            for step in unquote(pointer).split("/")[1:]:
                node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
        except (LookupError, ValueError) as error:
            raise Unreadable from error
        return node

    def resolved(self, node: Any) -> Any:
        """The node itself, or what its chain of `$ref`s ends at."""
        for _ in range(MAX_HOPS):
            if "$ref" not in (node or {}):
                return node or {}
            node = self.target(node)
        raise Unreadable

    def _plain(self, node: yaml.Node | None, path: str, line: int) -> Any:
        self._nodes += 1
        if node is None or self._nodes > MAX_NODES:
            raise Unreadable
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, path, item.start_mark.line + 1) for item in node.value]
        mapping = PlacedMapping()
        mapping.path, mapping.line = path, line
        for key, inner in node.value:
            is_null = isinstance(inner, yaml.ScalarNode) and not inner.style and inner.value in NULLS
            value: Any = "" if is_null else self._plain(inner, path, key.start_mark.line + 1)
            if key.value != "<<":
                mapping[key.value] = value
                continue
            for merged in value if isinstance(value, list) else [value]:
                mapping.update({**merged, **mapping})
        return mapping
