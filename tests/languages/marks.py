"""Small projects in which the expected lines end in `<-`."""

from hivemind_helper.languages.infer.search import Search
from hivemind_helper.languages.records import Query
from tests.languages.snapshots import Project


def found_and_marked(files, key, defined_in="", *, lacking=False):
    """Both as lines with their places, which makes a difference easy to read."""
    marked = Project(files).files
    project = Project({path: text.replace("<-\n", "\n") for path, text in files.items()})
    lines = {(path, n): line for path, text in marked.items() for n, line in enumerate(text.split("\n"), 1)}
    query = Query(key, defined_in, lacking)
    uses = Search(project).uses(query)
    assert uses == [use for path in sorted(files) for use in Search(project).uses(query, [path])]
    expected = sorted(place for place, line in lines.items() if line.endswith("<-"))
    return tuple([f"{path}:{n} {lines[path, n].strip()}" for path, n in places] for places in (uses, expected))
