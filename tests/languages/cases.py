"""Cases as text: a project, what is replaced in it, and the changes that this makes."""

import pytest

from hivemind_helper.languages.compare.changes import compare
from tests.languages.snapshots import Project


def compared(before, after):
    old, new = Project(before), Project(after)
    differing = [path for path in {**before, **after} if old.read(path) != new.read(path)]
    return compare(old, new, [(path if path in before else "", path if path in after else "") for path in differing])


def worded(comparison):
    """`!` marks what breaks."""
    lines = [f"{'!' * c['breaking']}{c['how']} {c['key']}{c['now'] and ' > '}{c['now']}" for c in comparison.changes]
    return "; ".join([*sorted(lines), *(f"unread {path}" for path in comparison.unread)])


def edited(files, old, new):
    assert any(old in text for text in files.values())
    return compared(files, {path: text.replace(old, new) for path, text in files.items()})


def edits(*rows):
    return pytest.mark.parametrize(("old", "new", "expected"), rows, ids=[str(n) for n in range(len(rows))])
