"""The pure parts: an edit's result, hunks, migrations, and the name of the function."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivemind_helper.agents import revisions
from hivemind_helper.code import diffs
from hivemind_helper.code.conflicts.align import hunks_of
from hivemind_helper.code.conflicts.migrations import slots
from hivemind_helper.code.conflicts.rules import moved_to
from hivemind_helper.code.content import Content, split_lines
from hivemind_helper.languages.text import enclosing

texts = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n"]), max_size=12).map("".join)


@given(texts, texts)
def test_hunks_turn_the_base_into_the_text(base, text):
    diffs.find_edits([file := diffs.FileChange("a", "a", "", Content(base), Content(text))])
    old, new, hunks = split_lines(base), split_lines(text), hunks_of(file, redacted=False)
    for start, stop, count, *_ in reversed(hunks):
        first = moved_to(start, hunks)
        old[start:stop] = new[first : first + count]
    assert old == new


@pytest.mark.parametrize(
    ("body", "after"),
    [
        ("@@\n a\n-b\n+B", "a\nB\nc\n\n  b\nd\n"),
        ("-b\n+B\n@@\n d\n+e", "a\nB\nc\n\n  b\nd\ne\n"),
        ("@@ c\n-b\n+B", "a\nb\nc\n\nB\nd\n"),
        ("@@\n c\n\n-  b\n\n@@\n-d\n*** End of File", "a\nb\nc\n\n"),
        ("*** Move to: other.py\n@@\n+last", "a\nb\nc\n\n  b\nd\nlast\n"),
    ],
)
def test_a_patch_is_applied_as_codex_applies_it(body, after):
    (revise,) = revisions.of_patch(f"*** Begin Patch\n*** Update File: a.py\n{body}\n*** End Patch\n").values()
    assert revise("a\nb\nc\n\n  b\nd\n") == after


@pytest.mark.parametrize(
    "revise",
    [
        revisions.of_patch("*** Update File: a\n-x\n+y")["a"],
        revisions.replacing([("x", "y", False)]),
        revisions.replacing([("a", "y", False)]),
        revisions.replacing([("", "y", True)]),
    ],
)
def test_an_edit_that_its_tool_would_refuse_has_no_result(revise):
    with pytest.raises(ValueError, match="place"):
        revise("a\na\n")


def test_replacements_follow_each_other():
    assert revisions.replacing([("a", "b", True), ("b\r\nb", "c", False), ("d", "", False)])("a\na\nd\n") == "c\n"
    assert revisions.replacing([("", "new\n", False)])(None) == "new\n"


def django(name, parent, more=""):
    return f"shop/migrations/{name}.py", f'{more}    dependencies = [("shop", "{parent}"), ("auth", "0012_x")]\n'


def alembic(revision, parent, more=""):
    return f"versions/{revision}.py", f"revision: str = '{revision}'\ndown_revision: str | None = {parent}\n{more}"


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        (django("0005_a", "0004_x"), django("0005_b", "0004_y"), True),
        (django("0005_a", "0004_x"), django("0006_b", "0004_x"), True),
        (django("0005_a", "0004_x"), django("0006_b", "0005_a"), False),
        (django("0005_a", "0004_x"), django("0005_squashed", "0004_x", "\n    replaces = []\n"), False),
        (alembic("a", "'x'"), alembic("b", '"x"  # head'), True),
        (alembic("a", "'x'"), alembic("b", "(\n    'x',\n    'y',\n)"), True),
        (alembic("a", "None"), alembic("b", "None"), True),
        (alembic("a", "'x'"), alembic("b", "'a'"), False),
        (alembic("a", "None"), alembic("b", "None", "branch_labels = ('billing',)\n"), False),
        (("db/migrate/20260101120000_a.rb", ""), ("db/migrate/20260101120000_b.rb", ""), True),
        (("db/migrate/20260101120000_a.rb", ""), ("db/migrate/20260101120001_b.rb", ""), False),
        (("sql/V2_1__a.sql", ""), ("sql/V002.1.0__b.sql", ""), True),
        (("sql/V2__a.sql", ""), ("sql/V20__b.sql", ""), False),
        (("sql/V2__a.sql", ""), ("sql/U2__a.sql", ""), False),
        (("lessons/01_a.py", ""), ("lessons/01_b.py", ""), False),
    ],
)
def test_two_migrations_clash_by_number_or_by_parent(one, other, clash):
    assert bool(set(slots(*one)) & set(slots(*other))) == clash


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("class A:\n    async def f(\n        x,\n    ):\n        if x:\n# no\n            HERE", "A.f"),
        ("def f():\n    pass\n\n\nHERE = 1", ""),
        ("def f():\n    pass\ndef HERE():", "HERE"),
        ("export default async function load(a) {\n  for (const x of a) {\n    HERE", "load"),
        ("export const save = async (user: User): Promise<void> => {\n  HERE", "save"),
        (
            "class Cart {\n  private total(items: Item[]): number {\n    if (a) {\n    } else {\n      HERE",
            "Cart.total",
        ),
        ("func (s *Server) Start() error {\n\tgo func() {\n\t\tHERE", "Start"),
        ("impl Cart {\n    pub(crate) fn total(&self) -> u32 {\n        HERE", "Cart.total"),
        ("public class A\n{\n    public static int sum(int a) throws E {\n        HERE", "A.sum"),
        ("module Shop\n  def self.open\n    HERE", "Shop.open"),
        ("The type of a thing\n  HERE", ""),
    ],
)
def test_a_line_is_named_by_the_function_around_it(source, name):
    assert enclosing(source.split("\n"), source.count("\n")) == name
