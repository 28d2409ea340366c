"""The GraphQL reader against graphql-core's `find_breaking_changes`, on the history of a real schema.

    python -m benchmarks.schemas.graphql CHECKOUT FOLDER [--commits N]

FOLDER holds the schema's files, as `graphql/schema` does in github.com/stashapp/stash.
"""

import argparse
import re
from pathlib import Path

from graphql import GraphQLError, GraphQLSchema, build_schema, find_breaking_changes

from benchmarks.changes.history import Score
from benchmarks.schemas.history import revisions_of
from hivemind_helper.languages.kinds import kind_of
from hivemind_helper.languages.records import Snapshot


def breaks_by_graphql_core(old: GraphQLSchema, new: GraphQLSchema) -> set[str]:
    """As our keys. It also counts a built-in scalar that is no longer mentioned, which breaks nobody."""
    keys = set()
    for change in find_breaking_changes(old, new):
        text = change.description
        if found := re.match(r"(\w+) was removed from union type (\w+)", text):
            keys.add(f"{found[2]}.{found[1]}")
        elif found := re.match(r"(\w+) no longer implements interface (\w+)", text):
            keys.add(f"{found[1]}.{found[2]}")
        elif not text.startswith("Standard scalar"):
            keys.add((re.findall(r"@\w+|\w+\.\w+", text) or text.split())[0])
    return keys


def is_among(key: str, keys: set[str]) -> bool:
    """A type stands for its members, and they for it."""
    return any(other == key or other.startswith(f"{key}.") or key.startswith(f"{other}.") for other in keys)


def _schema(snapshot: Snapshot, folder: str) -> GraphQLSchema:
    paths = [path for path in snapshot.paths if path.startswith(folder) and kind_of(path) == "graphql"]
    return build_schema("\n".join(snapshot.read(path) or "" for path in paths), assume_valid=True, no_location=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("folder")
    parser.add_argument("--commits", type=int, default=300)
    options = parser.parse_args()
    score, unbuilt, unconfirmed = Score(), 0, 0
    for revision in revisions_of(options.checkout, [options.folder], options.commits):
        try:
            expected = breaks_by_graphql_core(*(_schema(s, options.folder) for s in (revision.before, revision.after)))
        except (GraphQLError, TypeError):
            unbuilt += 1
            continue
        comparison = score.compared(revision, "graphql")
        found = {change["key"] for change in comparison.changes if change["breaking"]}
        for key in sorted(expected):
            score.expect(revision.name, key, is_among(key, found))
        if expected:
            unconfirmed += sum(not is_among(key, expected) for key in found)
        else:
            score.expect_quiet(revision.name, comparison)
    score.report("keys that graphql-core calls broken", "commits in which it finds no break")
    print(f"Keys of ours alone, in commits with a break: {unconfirmed}. Schemas that do not build: {unbuilt}.")


if __name__ == "__main__":
    main()
