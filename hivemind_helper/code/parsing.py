"""Asking the parsers. They run apart, so that the daemon stays small and no file can hang or crash it."""

import hashlib
import json
import os
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from hivemind_helper import __version__
from hivemind_helper.clone import files, helper, process
from hivemind_helper.code.diffs import MAX_FILES, handwritten
from hivemind_helper.code.lines import Line
from hivemind_helper.code.trees import Trees
from hivemind_helper.languages.kinds import is_source
from hivemind_helper.languages.records import Comparison, Definition, InterfaceChange, Query, Use
from hivemind_helper.plan.text import clean
from hivemind_helper.store.failures import write_log
from hivemind_helper.store.redaction import redact

_ANSWERS = "parsed"
_KEEP_SECONDS = 3600
MAX_SHAPE = 200
BACKGROUND_SECONDS, COMMAND_SECONDS = 15, 120


class ParserError(Exception):
    """They crashed, or took too long."""


def changes(line: Line, seconds: int = BACKGROUND_SECONDS, only: Collection[str] | None = None) -> Comparison:
    """From its base to its files as they are now, or to `only` some. Names and shapes are redacted, and short."""
    found, unread = whole_changes(line, seconds, only)
    return Comparison([*map(shortened, found)], unread)


def whole_changes(line: Line, seconds: int = BACKGROUND_SECONDS, only: Collection[str] | None = None) -> Comparison:
    """Redacted, but not shortened: a literal that has been cut could no longer be recognised and hidden."""
    sources = {each.path or each.source: each.source for each in line.trees.changed(line.base, line.head)}
    pairs = [(sources.get(name, name), name) for name in line.names if only is None or name in only]
    pairs = [pair for pair in pairs if any(map(is_source, pair))]
    # Of what only lies about, the parsers need just the files that code has moved to.
    if seconds == BACKGROUND_SECONDS:
        strays = [pair for pair in pairs if pair[1] in line.strays]
        pairs = [pair for pair in pairs if pair[1] not in line.strays] + strays[:MAX_FILES]
    if not pairs:
        return Comparison([], [])
    watched = [name for _, name in pairs]
    found, unread = _ask(line, {"base": line.base, "files": pairs}, watched, seconds, _redacted)
    # A change can show in a file that has not changed, and that one may be ignored.
    others = {change["path"] for change in found} - set(watched)
    allowed = {*watched, *handwritten(line.checkout or line.trees.clone, sorted(others))}
    return Comparison([change for change in found if change["path"] in allowed], unread)


def _redacted(answer: Any) -> Any:
    def safe(change: dict[str, Any]) -> dict[str, Any]:
        return {name: redact(value)[0] if isinstance(value, str) else value for name, value in change.items()}

    return [*map(safe, answer[0])], answer[1]


def shortened(change: InterfaceChange) -> InterfaceChange:
    old, new = change["old"] or "", change["new"] or ""
    return {**change, "old": _clipped(old, new) or None, "new": _clipped(new, old) or None}


def _clipped(shape: str, other: str) -> str:
    """A long one keeps its start, and the place where it differs from the other."""
    same = next((at for at, letter in enumerate(shape) if letter != other[at : at + 1]), 0)
    if len(shape) > MAX_SHAPE and same > MAX_SHAPE - 50:
        shape = f"{shape[:60]}…{shape[same - 40 :]}"
    return shape if len(shape) <= MAX_SHAPE else f"{shape[: MAX_SHAPE - 1]}…"


def uses(
    line: Line, queries: Sequence[Query], within: Sequence[str] | None, seconds: int = BACKGROUND_SECONDS
) -> list[list[Use]]:
    """For each query, in these files or in the whole project."""
    watched = None if within is None else [*within, *line.uncommitted]
    answer = _ask(line, {"queries": queries, "within": within}, watched, seconds, lambda answer: answer)
    return [[Use(*use) for use in found] for found in answer]


def definitions(trees: Trees, commit: str, paths: Collection[str], texts: Mapping[str, str | None]) -> list[Definition]:
    """In these files of that commit, once it has been given these `texts`. None is a file that is gone."""
    question: dict[str, object] = {"defined_in": sorted(paths), "texts": dict(sorted(texts.items()))}
    answer = _ask(Line(trees, "", commit, commit), question, [], BACKGROUND_SECONDS, lambda answer: answer)
    return [Definition(*each) for each in answer]


def _ask(
    line: Line, question: dict[str, object], watched: list[str] | None, seconds: int, safe: Callable[[Any], Any]
) -> Any:
    """An answer, or the lack of one, is kept until a `watched` file changes."""
    clone = line.checkout or line.trees.clone
    uncommitted = list(line.uncommitted) if line.checkout else None
    question = {**question, "root": clone.root, "head": line.head, "seconds": seconds}
    times = [files.modified(f"{clone.root}/{path}") for path in watched or ()] if line.checkout else None
    name = hashlib.sha256(ascii((__version__, question, times)).encode()).hexdigest()[:20]
    path = clone.path(f"{_ANSWERS}/{name}.json")
    outcome = files.read_json(path)
    if not outcome:
        outcome = _run(question | {"uncommitted": uncommitted}, seconds, safe)
        if watched is not None and os.path.isdir(clone.home):
            if "trouble" in outcome:
                write_log(clone, "hivemind", f"cannot parse the code: {outcome['trouble']}")
            with suppress(OSError):
                files.make_folder(clone.path(_ANSWERS))
                files.remove_old(clone.path(_ANSWERS), _KEEP_SECONDS)
                files.write_json(path, outcome)
    if "answer" not in outcome:
        raise ParserError(outcome.get("trouble"))
    return outcome["answer"]


def _run(question: dict[str, object], seconds: int, safe: Callable[[Any], Any]) -> dict[str, Any]:
    try:
        argv, given = [*helper.command(), "background", "parse"], json.dumps(question).encode()
        result = process.run(argv, cwd="/", env=os.environ, timeout=seconds, stdin=given)
    except subprocess.TimeoutExpired:
        return {"trouble": f"it took over {seconds} s"}
    if result.returncode:
        last_line = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return {"trouble": clean(redact(last_line)[0])[:200] or f"it ended with status {result.returncode}"}
    return {"answer": safe(json.loads(result.stdout))}
