"""OpenAPI 2 and 3: finding the descriptions that a change touches. `description.py` reads one."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from hivemind_helper.languages.compare.declarations import by_identity
from hivemind_helper.languages.compare.project import FileFormat, Files, ParsedFile, Project, Reading, read_each
from hivemind_helper.languages.limits import MAX_SEARCHED, Unreadable, text_at
from hivemind_helper.languages.records import Snapshot

_HEADER = re.compile(r"""(?m)(^|[{,]\s*|^\s+(?="))["']?(openapi|swagger)["']?\s*:\s*["']?[23]""")
_FRAGMENT = re.compile(
    r"""\b(properties|responses|schema|enum|(all|one|any)Of)["']?:"""
    r"""|\btype["']?:[\s"'[]*(string|integer|number|boolean|array|object)\b"""
)
_LIKELY_NAME = re.compile(r"openapi|swagger", re.IGNORECASE)


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    """A changed file is a description, a part that one refers to, or most often neither."""
    roots = []
    for source, path in files:
        try:
            texts = [text_at(before, source) or "", text_at(after, path) or ""]
        except Unreadable:
            roots += [(source, path)] if _LIKELY_NAME.search(source + path) else []
            continue
        if any(map(_is_description, texts)):
            roots.append((source, path))
        elif source and _FRAGMENT.search(texts[0]):
            roots += [(root, root) for root in _referrers(before, source) if all(root not in pair for pair in files)]
    old, new = (Project(side, FileFormat("openapi", partial(_parse, side))) for side in (before, after))
    reading = read_each(old, new, sorted(set(roots)))
    for was, now in reading.pairs:
        for name in was.declarations.keys() & now.declarations.keys():
            if was.declarations[name].flow == "out":  # Nobody sent it, so nobody lacks what it newly requires.
                now.declarations[name].flow = "out"
    return reading


def _is_description(text: str) -> bool:
    return ("openapi" in text or "swagger" in text) and bool(_HEADER.search(text))


def _referrers(snapshot: Snapshot, path: str) -> Iterator[str]:
    """The descriptions that refer to this file, also through others."""
    seen = [path]
    for part in seen:
        for other in sorted(snapshot.containing(posixpath.basename(part))):
            with suppress(Unreadable):
                text = (text_at(snapshot, other) or "") if other not in seen and len(seen) < MAX_SEARCHED else ""
                if "$ref" in text and _is_description(text):
                    yield other
                elif "$ref" in text and other.endswith((".yaml", ".yml", ".json")):
                    seen.append(other)


def _parse(snapshot: Snapshot, path: str, text: str) -> ParsedFile:
    if not _is_description(text):
        raise Unreadable
    from hivemind_helper.languages.schemas.description import Description  # Most YAML files never need the library.

    try:
        return ParsedFile(by_identity(Description(snapshot, path).declarations()))
    except (AttributeError, TypeError) as error:  # A list where a mapping belongs, and the like.
        raise Unreadable from error
