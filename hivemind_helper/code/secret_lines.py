"""The lines of a file that redaction would change. No hash is made of those."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from hivemind_helper.code.content import Content
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.store.redaction import RULES, redact, rules_for, secret_rules
from hivemind_helper.store.redaction.secret_rules import Rule

_BLOCK_LINES = 40
_CONTEXT_CHARS = 500  # More than any rule for prose reads around a secret.


class SecretLines:
    """By index. The rules for prose take nine tenths of the time, so they read only around the lines asked for."""

    def __init__(self, content: Content) -> None:
        self._lines, self._blocks = content.lines, dict[int, frozenset[str]]()

    @cached_property
    def _rules(self) -> list[Rule]:
        text = "\n".join(self._lines)
        return [RULES[at] for at in MEMORY.recall(("rules", text), lambda: [*map(RULES.index, rules_for(text))])]

    @cached_property
    def _changed_as_code(self) -> frozenset[str]:
        """From the whole file, since a key or a table may be long."""
        return _changed("\n".join(self._lines), [rule for rule in self._rules if rule in secret_rules.RULES])

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines)]

    def _changed_near(self, block: int) -> frozenset[str]:
        if block not in self._blocks:
            starts, first = self._starts, block * _BLOCK_LINES
            begin = max(0, bisect_right(starts, starts[first] - _CONTEXT_CHARS) - 1)
            end = bisect_right(starts, starts[min(first + _BLOCK_LINES, len(self._lines))] + _CONTEXT_CHARS)
            self._blocks[block] = _changed("\n".join(self._lines[begin:end]), self._rules)
        return self._blocks[block]

    def __contains__(self, index: object) -> bool:
        if not (isinstance(index, int) and 0 <= index < len(self._lines)):
            return False
        line = self._lines[index]
        return line in self._changed_as_code or line in self._changed_near(index // _BLOCK_LINES)

    def __bool__(self) -> bool:
        return any(index in self for index in range(len(self._lines)))


def _changed(text: str, rules: list[Rule]) -> frozenset[str]:
    def find() -> frozenset[str]:
        return frozenset(text.split("\n")).difference(redact(text, rules=rules)[0].split("\n"))

    return MEMORY.recall(("lines with secrets", text, [*map(RULES.index, rules)]), find)
