"""Which names a contract's own edits take away, bring and redeclare. Pure."""

import re
from collections.abc import Sequence

from hivemind_helper.briefing.definitions import members
from hivemind_helper.briefing.symbols import Field, parse_symbol
from hivemind_helper.checkout.diffs import FileChange
from hivemind_helper.checkout.own_lines import Contract, sides, vanished

_MAX_NAMES = 10
_A_VALUE = re.compile(r"""(["'`]).*?\1(?!\s*\??:|\s+\w)""")  # as in an enum of strings. It may be unpushed.
_SQL_TAKES_AWAY = re.compile(r"(?i)\b(?:rename\s+(?:column\s+)?|drop\s+column\s+(?:if exists\s+)?)\W?(\w+)")


def names(contract: Contract, files: Sequence[FileChange]) -> dict[str, list[str]]:
    """The fields `removed`, `added` and `retyped` of a tie."""
    before = {name: line for file in files for name, line in members(file.before.lines).items()}
    after = {name: line for file in files for name, line in members(file.after.lines).items()}
    old, new = ({" ".join(line.split()) for line in side} for side in sides(files))
    was = [name for name, (line, _) in before.items() if line in old]
    now = [name for name, (line, _) in after.items() if line in new and not _A_VALUE.match(line)]
    # A migration adds a line to take a column away.
    columns = set(_SQL_TAKES_AWAY.findall("\n".join(new)))
    dropped = [
        s for s in contract.symbols if s and isinstance(field := parse_symbol(s), Field) and field.field in columns
    ]
    found = {
        "removed": [*vanished(contract, files), *dropped, *(name for name in was if name not in after)],
        "added": [name for name in (*vanished(contract, files, 1), *now) if name not in (*before, *dropped)],
        "retyped": [name for name in was if name in after and after[name][1] != before[name][1]],
    }
    return {field: list(dict.fromkeys(symbols))[:_MAX_NAMES] for field, symbols in found.items()}
