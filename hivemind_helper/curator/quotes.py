"""Whether a model's quote is really in what it was given."""

import re
from collections.abc import Iterable

from hivemind_helper.plan.inputs import folded

_MIN_BYTES = 8
_LINE_MARKS = re.compile(r"^\s*\|?\s*[+-]?", re.MULTILINE)
_OUR_INSERTS = re.compile(r"\[redacted\]|\[…\]|… \[shortened\]")
_TYPOGRAPHY = str.maketrans("‘’“”", "''\"\"", "`*")


def _plain(text: str) -> str:
    """Models drop diff marks and Markdown, rewrap lines and straighten quotation marks."""
    return " ".join(folded(_LINE_MARKS.sub("", text)).translate(_TYPOGRAPHY).split()).strip("\"'. ")


def is_in(quote: str, texts: Iterable[str]) -> bool:
    """Within one text. A few characters would be found anywhere, so they count only as the whole of one."""
    wanted = _plain(quote)
    substance = _plain(_OUR_INSERTS.sub("", quote))
    if not any(char.isalnum() for char in substance):
        return False
    long_enough = len(substance.encode(errors="replace")) >= _MIN_BYTES
    return any(wanted == text or (long_enough and wanted in text) for text in map(_plain, texts))
