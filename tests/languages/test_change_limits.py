"""Input that is mangled, huge or deep, and what must never be in an answer."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hivemind_helper.languages.compare.changes import compare_kind
from hivemind_helper.languages.kinds import kind_of
from tests.languages import samples
from tests.languages.cases import Project, compared, worded

STRANGE = ["é", "\0", "\n", "{", "}", "(", ")", '"', "'", "[", ":", "$ref", "*", "&a", "-"]
DEEP = 20_000


def mangled(text, chance):
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(1 + chance.randrange(5)):
        start = chance.randrange(len(tokens) + 1)
        tokens[start : start + chance.randrange(4)] = chance.choices([*tokens, *STRANGE], k=chance.randrange(3))
    return "".join(tokens)


@pytest.mark.parametrize("files", samples.ALL, ids=lambda files: next(iter(files)))
@settings(max_examples=60)
@given(chance=st.randoms(use_true_random=True))
def test_mangled_text_gives_sound_changes_or_none(files, chance):
    """Through `compare_kind`, since `compare` would hide a reader's crash."""
    clean, path = Project(files), chance.choice(sorted(files))
    broken = Project({**clean.files, path: mangled(clean.read(path), chance)})
    assert compare_kind(kind_of(path), broken, broken, [(path, path)]).changes == []
    for before, after in ((clean, broken), (broken, clean)):
        changes, unread = compare_kind(kind_of(path), before, after, [(path, path)])
        assert not (changes and unread)
        for change in changes:
            assert change["key"] and change["path"] in files


@pytest.mark.parametrize("files", samples.ALL, ids=lambda files: next(iter(files)))
def test_no_value_and_no_comment_is_in_a_change(files):
    for comparison in (compared({}, files), compared(files, {})):
        assert comparison.changes and not re.search("hunter2|4242", str(comparison))


@pytest.mark.parametrize("files", samples.ALL, ids=lambda files: next(iter(files)))
def test_other_values_are_no_change(files):
    after = {path: text.replace("hunter2", "secret").replace("4242", "17") for path, text in files.items()}
    assert worded(compared(files, after)) == ""


HARD = {
    "huge.py": "x = 1\n" * 100_000,
    "minified.js": "export function f(a){return a};" * 5000,
    "deep.py": "x = " + "(\n" * DEEP + ")\n" * DEEP,
    "deep.ts": "export type A = " + "Array<\n" * DEEP + "1" + ">\n" * DEEP,
    "long.ts": "export type A = 1" + "\n[]" * DEEP,
    "deep.go": "package a\ntype A " + "*\n" * DEEP + "int\n",
    "deep.graphql": "type A { a: " + "[\n" * DEEP + "Int" + "]\n" * DEEP + "}",
    "deep.sql": "CREATE TABLE a (b INT DEFAULT " + "(\n" * DEEP + "1" + ")\n" * DEEP + ");",
    "deep.yaml": "openapi: 3.0.0\nx:\n" + "".join(f"{' ' * n}- \n" for n in range(700)),
    "laughs.yaml": "openapi: 3.0.0\na0: &a0 [x]\n"
    + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    "endless.yaml": "openapi: 3.0.0\na: &a [*a]\n",
}


@pytest.mark.parametrize("path", HARD)
def test_a_hard_file_is_skipped_and_the_others_are_read(path):
    ending = path.rpartition(".")[2]
    good = {"py": "class A:\n    b: int\n", "ts": "export class A { b = 1 }\n", "js": "export class A { b = 1 }\n"}
    other = f"good.{ending if ending in good else 'py'}"
    before = {other: good[other.rpartition(".")[2]]}
    after = {other: before[other].replace(" b", " _b"), path: HARD[path]}
    assert worded(compared(before, after)) == f"!removed A.b; unread {path}"


@pytest.mark.parametrize(
    ("path", "outer", "level"),
    [
        ("a.ts", "export interface A { X: @ }", "{ a: @ }"),
        ("a.ts", "export interface A { X: @ }", "{ f(a: @): void }[]"),
        ("a.go", "package a\ntype A struct { X @ }", "struct { A @ }"),
    ],
)
def test_each_level_of_a_nested_type_is_read_once(path, outer, level):
    """Reading each one twice would never end."""
    for _ in range(40):
        outer = outer.replace("@", level)
    before, after = ({path: outer.replace("@", innermost)} for innermost in ("Old", "New"))
    assert worded(compared(before, after)) == "!retyped A.X"


def test_a_type_that_names_itself_twice_is_not_written_out_without_end():
    deep = "export type Deep<T> = T extends Array<infer U> ? Deep<U>[] : Deep<T[0]>\n"
    before = {"a.ts": deep + "export interface Form { values: Partial<Values> }\n"}
    after = {"a.ts": deep + "export interface Form { values: Deep<Values> }\n"}
    assert worded(compared(before, after)) == "!retyped Form.values"
