"""pydantic's models with what they inherit, and the names that their fields have in JSON."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.naming import words
from hivemind_helper.languages.python.annotations import Annotation, annotation_of
from hivemind_helper.languages.python.constraints import keywords_of
from hivemind_helper.languages.python.expressions import (
    assignments,
    called,
    decorators_of,
    last_name,
    statements,
    string_of,
)
from hivemind_helper.languages.python.fields import describing_calls, read_field
from hivemind_helper.languages.python.names import Code, Keywords, is_set
from hivemind_helper.languages.syntax import child, child_text, parts

_MODEL_BASES = {"BaseModel", "SQLModel", "BaseSettings", "GenericModel", "TypedDict", "Schema"}
_PLAIN_BASES = {"object", "ABC", "Generic"}
_BY_NAME = ("populate_by_name", "validate_by_name", "allow_population_by_field_name")
_MAX_LINEAGE = 30


class JsonNames(NamedTuple):
    sent: str | None  # None if it is left out.
    accepted: frozenset[str]


class ModelField(NamedTuple):
    assignment: Node
    owner: Code  # the class that declares it

    @property
    def declaration(self) -> Declaration:
        return read_field(self.assignment, self.owner)

    @property
    def annotation(self) -> Annotation:
        return annotation_of(child(self.assignment, "type"), self.owner.names)

    @property
    def keywords(self) -> Keywords:
        calls = describing_calls(self.annotation, child(self.assignment, "right"), self.owner.names)
        return keywords_of(call for call in calls if called(call.node) == "Field")


class Model:
    """Any class can be read as one. `is_model` says whether pydantic evidently does."""

    def __init__(self, definition: Code) -> None:
        self.fields: dict[str, ModelField] = {}
        self.is_model = "dataclass" in map(last_name, decorators_of(definition.node))
        self.unseen_bases: set[str] = set()
        self._config: Keywords = {}
        self._inherit(definition, set())

    def _inherit(self, class_: Code, seen: set[Node]) -> None:
        """pydantic lets the settings of a later base override those of an earlier one."""
        seen.add(class_.node)
        for base in class_.positional:
            parent = class_.names.definition(base.text.partition("[")[0])
            if parent and parent.node.type == "class_definition":
                if parent.node not in seen and len(seen) < _MAX_LINEAGE:
                    self._inherit(parent, seen)
            elif last_name(base.node) in _MODEL_BASES:
                self.is_model = True
            elif last_name(base.node) not in _PLAIN_BASES:
                self.unseen_bases.add(last_name(base.node))
        self._config |= _own_config(class_)
        for name, assignment in assignments(class_.node).items():
            written = child_text(assignment, "type")
            if written and "ClassVar" not in written and re.fullmatch(r"(?!_|model_config$)\w+", name):
                self.fields[name] = ModelField(assignment, class_)

    @property
    def naming(self) -> tuple[str, bool]:
        """All that it hands down which bears on names in JSON."""
        generator = self._config.get("alias_generator")
        return generator.value.text if generator else "None", any(is_set(self._config, key) for key in _BY_NAME)

    @property
    def has_generator(self) -> bool:
        return self.naming[0] != "None"

    def json_names(self, name: str, by_any_generator: bool = False) -> JsonNames | None:
        """None if the text does not show them. `by_any_generator` spells them as `generator(name)` in that case."""
        keywords = {key: value for key, value in self.fields[name].keywords.items() if value.text != "None"}
        gives_way = "alias_priority" in keywords and keywords["alias_priority"].text == "1"

        def names(direction: str) -> list[str] | None:
            alias, generator = keywords.get(direction) or keywords.get("alias"), self._generator(direction)
            if alias and not (generator and gives_way):
                return _stated_names(alias.value)
            return _generated_names(generator, name, by_any_generator) if generator else [name]

        sent, accepted = names("serialization_alias"), names("validation_alias")
        if not (sent and accepted):
            return None
        by_name = [name] if self.naming[1] else []
        return JsonNames(None if is_set(keywords, "exclude") else sent[0], frozenset([*accepted, *by_name]))

    def _generator(self, direction: str) -> Code | None:
        generator = self._config.get("alias_generator")
        if generator and called(generator.value.node) == "AliasGenerator":
            keywords, positional = generator.value.keywords, generator.value.positional
            generator = keywords.get(direction) or keywords.get("alias") or next(iter(positional), None)
        return generator if generator and generator.text != "None" else None


def _own_config(class_: Code) -> Keywords:
    """From version 1's `class Config`, from `model_config`, and from the keywords of the class."""
    found: Keywords = {}
    for statement in statements(child(class_.node, "body")):
        if statement.type == "class_definition" and child_text(statement, "name") == "Config":
            values = {name: child(node, "right") for name, node in assignments(statement).items()}
            found |= {name: Code(value, class_.names) for name, value in values.items() if value}
        elif child_text(statement, "left") == "model_config" and (value := child(statement, "right")):
            config = Code(value, class_.names).value
            found |= config.keywords
            for pair in parts(config.node) if config.node.type == "dictionary" else ():
                if (key := string_of(child(pair, "key"))) and (setting := child(pair, "value")):
                    found[key] = Code(setting, config.names)
    return found | class_.keywords


def _stated_names(alias: Code) -> list[str] | None:
    """`AliasChoices` gives several. An `AliasPath` goes by its first step."""
    choices = alias.positional if called(alias.node) == "AliasChoices" else [alias]
    steps = [each.positional[0] if called(each.node) == "AliasPath" and each.positional else each for each in choices]
    names = [name for step in steps if (name := string_of(step.value.node))]
    return names if len(names) == len(steps) else None


def _pascal_case(name: str) -> str:
    return re.sub(r"(?<=[^\W_])_(?=[\dA-Z])", "", name.title())


def _camel_case(name: str) -> str:
    is_already = re.fullmatch(r"[a-z][A-Za-z\d]*", name) and not re.search(r"\d[a-z]", name)
    return name if is_already else name[:1].lower() + _pascal_case(name)[1:]


# A generator is known by its name, or by a one-line body. The first that fits counts.
_GENERATORS: dict[str, Callable[[str], str]] = {
    r"decamel|to_?snake|^snake_?case$": lambda name: "_".join(words(name)),
    r"pascal|upper_?camel": _pascal_case,
    r"camel": _camel_case,
    r"kebab|dash|hyphen|^lambda \w+: \w+\.replace\(._., .-.\)$": lambda name: name.replace("_", "-"),
    r"^(str\.|to_)upper$|^lambda \w+: \w+\.upper\(\)$": str.upper,
    r"^(str\.|to_)lower$|^lambda \w+: \w+\.lower\(\)$": str.lower,
}


def _generated_names(generator: Code, name: str, by_any_generator: bool) -> list[str] | None:
    written = generator.value.text
    known = (generate for pattern, generate in _GENERATORS.items() if re.search(pattern, written, re.IGNORECASE))
    if generate := next(known, None):
        return [generate(name)]
    if not by_any_generator:
        return None
    return [f"alias_generator({name})" if "_" in name else name]  # Most leave a single word as it is.
