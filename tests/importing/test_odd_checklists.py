"""Checklists that are written oddly lose nothing in silence, and leak nothing."""

from hivemind_helper.importing.checklist import checklist
from tests.importing.plans import field, take_in


def test_a_box_that_is_not_read_is_named():
    tasks = checklist("- [ ] Throw\n- [ ][P] Trim\n- **[x]** Fire\n- [WIP] Pack\n- [x]: Ship\n- [Help](help.md)\n")
    assert [row.title for row in tasks.rows] == ["Throw"]
    assert [*tasks.notes.values()] == [["line 2", "line 3", "line 4", "line 5"]]


def test_a_secret_with_an_escaped_underscore_is_redacted(ada):
    said = take_in(ada, "- [ ] Rotate ghp\\_" + "aB3dE5fG7hJ9" * 3 + "\n- [ ] Keep snake\\_case\n")
    assert [*field(ada, "text").values()] == ["Rotate [redacted]", "Keep snake\\_case"]
    assert "Redacted a secret in: rotate-redacted." in said


def test_a_huge_heading_is_not_copied_for_each_item():
    assert len(checklist("# " + "a" * 100_000 + "\n- [ ] Throw\n").rows[0].place) <= 1000
