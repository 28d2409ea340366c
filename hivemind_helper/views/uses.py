"""Where a checkout uses a key: `hivemind uses`."""

import os

from hivemind_helper.code import parsing
from hivemind_helper.code.lines import Line
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.languages.records import Query, Use
from hivemind_helper.plan import inputs
from hivemind_helper.plan.lookup import candidates
from hivemind_helper.plan.text import clean
from hivemind_helper.views.check import comparing


def uses_of(hive: Hive, key: str, path: str | None) -> list[Use]:
    """It needs no plan and no remote. A contract's key stands for its symbols too."""
    key, store = inputs.key(key), hive.store
    has_plan = store.repository.exists and path is None
    contracts = store.read(lambda plan: candidates(plan, key, "contract")) if has_plan else []
    symbols = dict.fromkeys([key, *(symbol for entry in contracts for symbol in entry.symbols if symbol)])
    with comparing(hive) as work:
        defined_in = hive.clone.resolve(path, hive.folder) if path else ""
        is_missing = defined_in and not os.path.isfile(f"{hive.clone.root}/{defined_in}")
        if is_missing and not work.trees.maybe("rev-list", "-1", "--all", "--", defined_in):  # It may be deleted.
            raise Refusal(
                f"There is no file {clean(defined_in)}.", "Give --path the file that defines it, or leave it out."
            )
        line = Line(work.trees, "", "", "", hive.clone)
        found = parsing.uses(line, [Query(symbol, defined_in) for symbol in symbols], None, parsing.COMMAND_SECONDS)
    return sorted({use for each in found for use in each})
