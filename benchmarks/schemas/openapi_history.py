"""Whether the commits that only add to a real OpenAPI description raise no alarm.

    python -m benchmarks.schemas.openapi_history CHECKOUT PATH... [--commits N]

Each PATH is one that the description has had, as `shared/management/http/api/openapi.yml` in
github.com/netbirdio/netbird.
"""

import argparse
from pathlib import Path
from typing import Any

import yaml

from benchmarks.changes.history import Revision, Score
from benchmarks.schemas.history import revisions_of
from hivemind_helper.languages.compare.routes import METHODS

_PROSE = ("description", "summary", "example", "examples", "title", "tags", "info", "deprecated")
_OPEN_TO_MORE = ("paths", "components", "schemas", "definitions", "properties", "responses")


def _only_adds(old: Any, new: Any, key: str = "") -> bool:
    """Prose, operations, schemas, responses, and optional properties or parameters. It does not use the reader."""
    if key == "parameters" and isinstance(new, list):
        return all(each in new for each in old) and all(each in old or _is_optional(each) for each in new)
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return bool(old == new)
    ignored = () if key == "properties" else _PROSE
    added = new.keys() - {*old, *ignored}
    is_kept = all(name in new and _only_adds(old[name], new[name], name) for name in old.keys() - ignored)
    return is_kept and (key in _OPEN_TO_MORE or added <= {*METHODS})


def _is_additive(revision: Revision) -> bool:
    texts = [(revision.before.read(source), revision.after.read(path)) for source, path in revision.files]
    return all(_only_adds(*(yaml.load(text or "", yaml.CSafeLoader) for text in pair)) for pair in texts)


def _is_optional(parameter: Any) -> bool:
    return "$ref" not in parameter and not parameter.get("required")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--explain", action="store_true", help="list the breaks in the other commits")
    options = parser.parse_args()
    score = Score()
    for revision in revisions_of(options.checkout, options.paths, options.commits):
        comparison = score.compared(revision, "openapi")
        if not comparison.unread and _is_additive(revision):
            score.expect_quiet(revision.name, comparison)
        elif options.explain:
            for change in (change for change in comparison.changes if change["breaking"]):
                print(revision.name, change["how"], change["key"], change["old"], "→", change["new"])
    score.report("", "commits that only add")


if __name__ == "__main__":
    main()
