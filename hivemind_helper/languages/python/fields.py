"""What an assignment in a class declares: a field of a model or a dataclass, or a column."""

import re

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import DEFAULT, Declaration, typed
from hivemind_helper.languages.python import columns
from hivemind_helper.languages.python.annotations import Annotation, annotation_of
from hivemind_helper.languages.python.constraints import UNKNOWN, constraints_of, in_brackets, keywords_of
from hivemind_helper.languages.python.expressions import arguments, called
from hivemind_helper.languages.python.names import Code, Names
from hivemind_helper.languages.syntax import child, child_text, line_of, text_of

_SPECIFIERS = ("Field", "field", "ib", "attrib", "Query", "Body", "Form", "File", "Header", "Cookie")
_SQLMODEL_KEYWORDS = {"sa_column", "sa_type", "nullable", "primary_key", "foreign_key"}


def has_default(value: Node | None) -> bool:
    """`Field(max_length=9)` and its like give none."""
    if called(value) not in _SPECIFIERS:
        return bool(value) and text_of(value) != "..."
    positional, keywords = arguments(value)
    given = [*positional[:1], *(keywords[name] for name in columns.DEFAULTS & keywords.keys())]
    return any(text_of(node) != "..." for node in given) or text_of(keywords.get("init")) == "False"


def describing_calls(annotation: Annotation, value: Node | None, names: Names) -> list[Code]:
    is_describing = called(value) in (*_SPECIFIERS, *columns.MAKERS)
    return [*annotation.calls, *([Code(value, names)] if value and is_describing else [])]


def read_field(assignment: Node, owner: Code) -> Declaration:
    name, value = child_text(assignment, "left"), child(assignment, "right")
    annotation = annotation_of(child(assignment, "type"), owner.names)
    calls = describing_calls(annotation, value, owner.names)
    is_mapped = "Mapped[" in child_text(assignment, "type") and not value
    field: Declaration
    if value and not child(assignment, "type") and columns.is_django_field(called(value)):
        field = columns.django_column(name, Code(value, owner.names))
    elif is_mapped or called(value) in columns.MAKERS:
        field = columns.sqlalchemy_column(name, annotation, calls)
    else:
        field = _annotated_field(assignment, owner, annotation, calls)
    field.line, field.path = line_of(assignment), owner.names.path
    return field


def _annotated_field(assignment: Node, owner: Code, annotation: Annotation, calls: list[Code]) -> Declaration:
    name, written, value = child_text(assignment, "left"), child_text(assignment, "type"), child(assignment, "right")
    options, keywords = arguments(owner.node)[1], keywords_of(calls)
    described_defaults = (has_default(call.node) for call in annotation.calls if called(call.node) == "Field")
    defaulted = has_default(value) or any(described_defaults)
    required = bool(written) and not defaulted and not re.search(r"\b(NotRequired|ClassVar)\b", written)
    required &= text_of(options.get("total")) != "False" or "Required[" in written
    if called(value) in ("ib", "attrib"):
        required = not defaulted
    default = DEFAULT if defaulted and written else ""

    is_in_table = text_of(options.get("table")) == "True" and called(value) != "Relationship"
    if written and (is_in_table or _SQLMODEL_KEYWORDS & keywords.keys()):
        column = columns.sqlalchemy_column(name, annotation, calls)
        # SQLModel builds it as pydantic does: to be nullable is not to have a default.
        column.required, column.built, column.states_null = required, False, True
        column.shape = column.shape.removesuffix(DEFAULT) + default
        return column
    limits, shown = constraints_of(keywords, annotation.types)
    if "int" in annotation.types:  # It may become a column in a class that inherits it.
        limits["bits"] = UNKNOWN
    mark = "?" if written and not (required or value or defaulted) else ""
    shape = typed(name + mark, annotation.types) + in_brackets(shown) + default
    return Declaration(name, "field", shape, type=annotation.types, required=required, limits=limits)
