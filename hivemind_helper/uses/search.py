"""Finding a key's uses in a project."""

from collections.abc import Sequence
from contextlib import suppress

from hivemind_helper.briefing.usage import matchers, symbols_of, uses_in
from hivemind_helper.interfaces.records import Query, Snapshot, Use


class Search:
    """What it has parsed for one query serves the next."""

    def __init__(self, project: Snapshot) -> None:
        self._project = project

    def uses(self, query: Query, within: Sequence[str] | None = None) -> list[Use]:
        """In these files, or in all. Sorted."""
        wanted, found = matchers(symbols_of(query.key, [])), set[Use]()
        if within is None:
            within = [path for each in wanted if each.needle for path in self._project.containing(each.needle)]
        for path in () if query.lacking else within:
            with suppress(ValueError):
                found.update(Use(path, line) for line in uses_in(wanted, path, self._project.read(path) or ""))
        return sorted(found)
