"""A parameter may accept more, and a result may promise more."""

import pytest

from tests.languages.cases import compared, worded

FUNCTION = {"py": "def f(a: {}) -> {}: ...\n", "ts": "export function f(a: {}): {} {{}}\n"}
NARROW_AND_WIDE = [
    ("py", "int", "float"),
    ("py", "list[str]", "Sequence[str]"),
    ("py", "dict[str, int] | None", "Mapping[str, int] | None"),
    ("py", "Literal['a', 'b']", "str"),
    ("ts", "'a' | 'b'", "string"),
    ("ts", "1 | 2", "number"),
    ("ts", "string[]", "readonly string[]"),
    ("ts", "string[]", "Array<string | number>"),
]


def verdict(ending, old, new):
    return worded(compared(*({f"a.{ending}": FUNCTION[ending].format(*types)} for types in (old, new))))


@pytest.mark.parametrize(("ending", "narrow", "wide"), NARROW_AND_WIDE)
def test_only_the_other_way_breaks(ending, narrow, wide):
    assert verdict(ending, (narrow, wide), (wide, narrow)) == "relaxed f"
    assert verdict(ending, (wide, wide), (narrow, wide)) == "!retyped f"
    assert verdict(ending, (narrow, narrow), (narrow, wide)) == "!retyped f"


def test_a_wider_collection_of_something_else_breaks():
    assert verdict("py", ("list[str]", "int"), ("Sequence[int]", "int")) == "!retyped f"
