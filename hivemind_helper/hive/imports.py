"""An import as a rule for the one write path, with its people and paths resolved like those of `add`."""

import os
from collections.abc import Callable
from functools import cache

from hivemind_helper.hive.resolving import Resolver, as_words
from hivemind_helper.importing import plan_json, reading
from hivemind_helper.importing.fitting import fit
from hivemind_helper.importing.plan_json import Imported
from hivemind_helper.importing.rows import ImportReport, TaskList
from hivemind_helper.importing.updating import import_rows
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.member import person_meant, slug
from hivemind_helper.store.store import Store


def read(store: Store, path: str, data: bytes, only_json: bool) -> TaskList | list[Imported]:
    """From `path` if there is one, and else from `data`."""
    if path:
        return reading.from_path(store.clone, path, store.code_repository["name"])
    return plan_json.parse(data) if only_json else reading.from_data(data, store.code_repository["name"])


def rule_for(found: TaskList | list[Imported], resolver: Resolver) -> Callable[[Draft], ImportReport]:
    if isinstance(found, TaskList):
        fit(found, resolver.clone, cache(lambda typed: resolver.match_name(typed).people))
        return lambda draft: import_rows(draft, found, lambda path: os.path.exists(f"{resolver.clone.root}/{path}"))
    person = cache(resolver.person)
    for entry in found:
        entry.paths, entry.to = resolver.paths(entry.paths), as_words(person(entry.to))
        if entry.owner and person_meant(entry.owner) == slug(entry.owner):  # An exported owner is a member already.
            entry.owner = person(entry.owner)
    if unknown := plan_json.unknown_fields(found):
        resolver.warnings.append(f"Ignored unknown fields: {', '.join(map(repr, unknown[:10]))}.")
    return lambda draft: ImportReport("hivemind's JSON", len(found), plan_json.import_entries(draft, found))
