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
    ("py", "dict[str, list[int]]", "Mapping[bytes | str, Sequence[int | None]]"),
    ("ts", "Map<string, 1>", "Map<string, number | null>"),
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


def test_a_callback_that_is_given_more_breaks():
    assert verdict("py", ("Callable[[int], None]", "int"), ("Callable[[int | str], None]", "int")) == "!retyped f"


@pytest.mark.parametrize(
    ("member", "expected"), [("z?: 1", "relaxed R"), ("a?(): 1", "relaxed R"), ("z: 1", "!retyped R")]
)
def test_one_object_of_a_union_gains_a_member(member, expected):
    before, after = ({"a.ts": f"export type R = {{ ok: true; {each} }} | {{ ok: false }};\n"} for each in ("", member))
    assert worded(compared(before, after)) == expected
    assert worded(compared(after, before)) == "!retyped R"


@pytest.mark.parametrize(("named", "expected"), [("z.string().min(2)", ""), ("z.number()", "!retyped user.name")])
def test_a_type_that_is_given_a_name_in_another_file(named, expected):
    other = {"b.ts": f"export const zName = {named};\n"}
    before = "export const user = z.object({ name: z.string() });\n"
    after = "import { zName } from './b';\n" + before.replace("z.string()", "zName")
    assert worded(compared({"a.ts": before, **other}, {"a.ts": after, **other})) == expected
