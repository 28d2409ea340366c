"""Validation of stored lines, our own and teammates' alike.

Built on pydantic's core alone: importing its model layer would double the time of `hivemind add`.
"""

from collections.abc import Mapping
from typing import get_args

from pydantic_core import CoreSchema, SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from hivemind_helper.plan import operation as op


class BadOperation(ValueError):
    """A line that this release cannot use. The message never quotes the line."""


def record(required: Mapping[str, CoreSchema], optional: Mapping[str, CoreSchema]) -> CoreSchema:
    """An object whose unknown fields are dropped."""
    fields = {**required, **optional}
    return schema.typed_dict_schema(
        {name: schema.typed_dict_field(shape, required=name in required) for name, shape in fields.items()},
        extra_behavior="ignore",
    )


def text(limit: int) -> CoreSchema:
    return schema.str_schema(max_length=limit)


def _one_of(literal: object) -> CoreSchema:
    return schema.literal_schema(list(get_args(literal)))


ID = schema.str_schema(pattern=r"^[0-9a-f]{8,64}$")
TIME = schema.float_schema(ge=0, le=2**36, allow_inf_nan=False)
_MEMBER = schema.str_schema(pattern=r"^[\w-]+$", max_length=100)
_KEY = schema.str_schema(min_length=1, max_length=op.MAX_KEY_CHARS)
_KEYS = schema.list_schema(_KEY, max_length=op.MAX_LIST_ITEMS)
_ITEMS = schema.list_schema(text(op.MAX_ITEM_CHARS), max_length=op.MAX_LIST_ITEMS)

REPOSITORY = record(dict.fromkeys(("name", "address", "root"), text(op.MAX_KEY_CHARS)), {})
_FIELDS = record(
    {},
    {
        "text": text(op.MAX_TEXT_BYTES),
        "answer": text(op.MAX_TEXT_BYTES),
        "paths": _ITEMS,
        "symbols": _ITEMS,
        "after": _KEYS,
        "replaces": _KEYS,
        "to": schema.nullable_schema(_MEMBER),
        "to_worktree": schema.nullable_schema(record({"member": _MEMBER, "worktree": text(op.MAX_ITEM_CHARS)}, {})),
        **dict.fromkeys(("task", "area", "goal"), schema.nullable_schema(_KEY)),
        "repository": schema.nullable_schema(REPOSITORY),
        "priority": schema.nullable_schema(schema.int_schema(ge=op.PRIORITIES[0], le=op.PRIORITIES[-1])),
        "resembles": _KEYS,
        "retired": schema.bool_schema(),
        "status": _one_of(op.StoredStatus),
        "owner": schema.nullable_schema(_MEMBER),
        "worktree": schema.nullable_schema(text(op.MAX_ITEM_CHARS)),
        "confirmed": schema.bool_schema(),
    },
)
COMMIT = schema.str_schema(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})?$")
_HASHES = schema.str_schema(pattern=r"^([0-9a-f]{6})*$", max_length=200)
_TRACE = record(
    {
        "path": text(op.MAX_ITEM_CHARS),
        **dict.fromkeys(("new", "old", "gap", "words"), _HASHES),
        "latest": schema.bool_schema(),
    },
    {},
)
TRACES = schema.list_schema(_TRACE, max_length=op.MAX_TRACES)
_TIE_UPDATE = record(
    {"of": ID, "turn": schema.int_schema(ge=0, le=2**31)},
    {
        "landing": schema.nullable_schema(_one_of(op.Landing)),
        "member": _MEMBER,
        "place": _one_of(op.Place),
        "traces": TRACES,
        "source": REPOSITORY,
        **dict.fromkeys(("worktree", "branch", "repository", "into"), text(op.MAX_ITEM_CHARS)),
        **dict.fromkeys(("on_fork", "has_forks"), schema.bool_schema()),
        **dict.fromkeys(("base", "head", "commit"), COMMIT),
        **dict.fromkeys(("removed", "added", "retyped"), _ITEMS),
    },
)
_OPERATION = SchemaValidator(
    record(
        {
            "v": schema.int_schema(ge=op.FORMAT, le=op.FORMAT),
            "id": ID,
            "at": TIME,
            "by": _MEMBER,
            "source": _one_of(op.Source),
            "kind": _one_of(op.Kind),
            "key": _KEY,
            "set": _FIELDS,
            "parents": schema.list_schema(ID, max_length=op.MAX_PARENTS),
            "batch": ID,
        },
        {
            "session": text(op.MAX_ITEM_CHARS),
            "worktree": record({"name": text(op.MAX_ITEM_CHARS), "made": schema.int_schema(ge=0, le=2**53)}, {}),
            "branch": text(op.MAX_ITEM_CHARS),
            "breaking": schema.bool_schema(),
            "reason": text(op.MAX_REMARK_CHARS),
            "quote": text(op.MAX_REMARK_CHARS),
            "ack": record({"of": ID, "verdict": _one_of(op.Verdict)}, {}),
            "purge": schema.list_schema(ID, max_length=op.MAX_PURGED_IDS),
            "code": _TIE_UPDATE,
            "stands": schema.dict_schema(ID, schema.bool_schema(), max_length=op.MAX_PARENTS),
            "origin": record(dict.fromkeys(("list", "id"), text(op.MAX_ITEM_CHARS)), {}),
        },
    )
)


def parse(line: bytes) -> op.Operation:
    if len(line) > op.MAX_LINE_BYTES:
        raise BadOperation("oversized")
    try:
        operation: op.Operation = _OPERATION.validate_json(line, strict=True)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        if problem["loc"] == ("v",) and problem["type"] == "less_than_equal":
            raise BadOperation("newer format") from None
        raise BadOperation(f"invalid {problem['loc'][-1]}" if problem["loc"] else "unreadable") from None
    return operation
