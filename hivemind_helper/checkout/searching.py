"""Finding with the parsers which lines of a line of work use the followed changes, ahead of the hooks."""

import os
from collections.abc import Iterable, Sequence

from hivemind_helper.briefing.evidence import short_hash, squeezed
from hivemind_helper.briefing.shapes import Followed, Parsed
from hivemind_helper.briefing.symbols import Field, parse_symbol
from hivemind_helper.briefing.usage import guessed_uses, matchers, query_name, uses_in
from hivemind_helper.checkout import parsing
from hivemind_helper.checkout.lines import Line
from hivemind_helper.interfaces.records import Query, Use

_MAX_USES = 100  # that are kept of one symbol in one file


def query_for(key: str, defined_in: str, kind: str, how: str) -> Query:
    return Query(key, defined_in, lacking=(kind, how) == ("field", "required"))


def may_use(key: str, lowered: str) -> bool:
    """A cheap test, before a process is started. Code may spell the name in its own case."""
    matcher = parse_symbol(key)
    if isinstance(matcher, Field):
        return matcher.field.lower().replace("_", "") in lowered.replace("_", "")
    return matcher.needle in lowered


def _texts(line: Line, paths: Sequence[str]) -> dict[str, str]:
    content = line.content(paths)
    return {path: found.text for path in paths if (found := content(path)) and found.text}


def find(
    line: Line, queries: Iterable[Query], paths: Sequence[str], seconds: int = parsing.BACKGROUND_SECONDS
) -> dict[Query, list[Use]]:
    return _find(line, queries, _texts(line, paths), seconds)


def _find(line: Line, queries: Iterable[Query], texts: dict[str, str], seconds: int) -> dict[Query, list[Use]]:
    lowered = "\n".join(texts.values()).lower()
    squashed = f"{lowered}\n{lowered.replace('_', '')}"
    asked = [query for query in dict.fromkeys(queries) if (query.lacking and texts) or may_use(query.key, squashed)]
    return dict(zip(asked, parsing.uses(line, asked, list(texts), seconds) if asked else [], strict=True))


def prepared(line: Line, records: Sequence[Followed], paths: Sequence[str], seconds: int) -> Parsed:
    """Where the parsers fail, the text decides."""
    root = line.checkout.root if line.checkout else ""
    queries = {query_name(r, symbol): _query(root, r, symbol) for r in records for symbol in _symbols(r) if symbol}
    texts = _texts(line, paths) if queries else {}
    try:
        found = _find(line, queries.values(), texts, seconds)
    except parsing.ParserError:
        found = {queries[query_name(r, s)]: _guessed(r, s, texts) for r in records for s in _symbols(r) if s}
    return {name: _verdicts(query, found[query], texts) if query in found else {} for name, query in queries.items()}


def _guessed(record: Followed, symbol: str, texts: dict[str, str]) -> list[Use]:
    return [Use(path, n) for path, text in texts.items() for n in guessed_uses(record, [symbol], path, text)]


def _symbols(record: Followed) -> list[str]:
    return [*record["symbols"], *record["removed"], *record["reshaped"], *record["added"]]


def _query(root: str, record: Followed, symbol: str) -> Query:
    if detection := record.get("detection"):
        has_moved = not os.path.exists(f"{root}/{detection['source']}")
        return query_for(symbol, detection["path" if has_moved else "source"], detection["kind"], detection["how"])
    return Query(symbol)


def _verdicts(query: Query, uses: list[Use], texts: dict[str, str]) -> dict[str, list[tuple[int, str]]]:
    """With the lines that only look like uses, so that a hook passes them over when the file has been edited."""
    wanted, result = matchers([query.key]), {}
    for path, text in texts.items():
        lines, numbers = text.split("\n"), [use.line for use in uses if use.path == path]
        alike = [number for number in uses_in(wanted, path, text) if number not in numbers]
        kept = [number for number in [*numbers[:_MAX_USES], *alike[:_MAX_USES]] if number <= len(lines)]
        if kept:
            result[path] = [(n if n in numbers else 0, short_hash(squeezed(lines[n - 1]))) for n in kept]
    return result
