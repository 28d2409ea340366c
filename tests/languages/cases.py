"""Cases as text: a project in memory, with the changes that an edit makes or the lines that use a key."""

from textwrap import dedent

import pytest

from hivemind_helper.languages.compare.changes import compare
from hivemind_helper.languages.infer.search import Search
from hivemind_helper.languages.records import Query


class Project:
    def __init__(self, files):
        self.files = {path: dedent(text).removeprefix("\n") for path, text in files.items()}
        self.paths = list(files)

    def read(self, path):
        return self.files.get(path)

    def containing(self, word):
        return [path for path, text in self.files.items() if word.lower() in text.lower()]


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


def found_and_marked(files, key, defined_in="", *, lacking=False):
    """The expected lines end in `<-`. Both are given with their places, which makes a difference easy to read."""
    marked = Project(files).files
    project = Project({path: text.replace("<-\n", "\n") for path, text in files.items()})
    lines = {(path, n): line for path, text in marked.items() for n, line in enumerate(text.split("\n"), 1)}
    query = Query(key, defined_in, lacking)
    uses = Search(project).uses(query)
    assert uses == [use for path in sorted(files) for use in Search(project).uses(query, [path])]
    expected = sorted(place for place, line in lines.items() if line.endswith("<-"))
    return tuple([f"{path}:{n} {lines[path, n].strip()}" for path, n in places] for places in (uses, expected))
