"""Which variables the comments in an example of the environment call optional."""

import re
from itertools import groupby

_VERDICT = re.compile(
    r"""(?ix) \b(?: (?P<optional> optional(?:ly)? | not\ (?:required|needed|necessary|mandatory)
            | (?:required|needed|necessary|used|set(?:\ this)?)\ (?:only|if|when) | only\ (?:required|needed|if|when)
            | (?:leave|left|keep|can\ be|may\ be)\ (?:\w+\ )?(?:empty|blank|unset|omitted)
            | (?:if|when)\ (?:not\ set|not\ provided|unset|empty|blank|omitted)(?!.*\b(?:fail|crash|error|start))
            | defaults\ to | default(?=:) )
        | no[nt][ -]optional | required | mandatory | must\ be\ set )\b"""
)
_DECORATED = re.compile(r"##|#\s*(([^\w\s.])\2|\[.*\]$)|.*(--|==)$")  # `## Mail`, `# --- Mail ---`, `# [Mail]`
_SPEAKS_OF_WHAT_FOLLOWS = re.compile(r"(?i)\b(below|following|these|section)\b")
_GROUP_TITLE = re.compile(r"(?i)\W*optional( [\w ]*(s|config\w*))?\W*")  # `# Optional`, `# Optional settings:`
_MAX_TITLE_WORDS = 6
Verdict = bool | None  # whether it is optional, or None if the comment does not say


def _verdict(comment: str) -> Verdict:
    """What is said first counts, as in "Required. The port is optional"."""
    found = _VERDICT.search(comment)
    return bool(found["optional"]) if found else None


def _is_title(line: str) -> bool:
    return len(re.findall(r"\w+", line)) <= _MAX_TITLE_WORDS


class Comments:
    """Follows a file from its top, one variable at a time. The nearest comment that says either way counts."""

    def __init__(self) -> None:
        self._headings: dict[str, Verdict] = {}  # of the open sections, by their decoration, the outermost first
        self._paragraph: Verdict = None  # by the comment that opens this run of lines
        self._is_titled = False  # Then it also speaks for variables that have a comment of their own.
        self._is_at_top = True

    def say_optional(self, above: list[str], beside: str) -> bool:
        """`above` are the lines since the previous variable, and `beside` is the rest of this one's line."""
        blocks = [list(lines) for _, lines in groupby(map(str.strip, above), key=bool)]
        own = blocks.pop() if blocks and blocks[-1][0] else []
        for block in blocks:
            if block[0]:
                self._open_section(block, stands_alone=True)
        rest = self._open_section(own, stands_alone=False)
        if blocks or self._is_at_top or rest != own:
            self._paragraph = _verdict(" ".join(rest))
            self._is_titled = bool(rest and _GROUP_TITLE.fullmatch(rest[0]))
        elif own and not self._is_titled:
            self._paragraph = None
        self._is_at_top = False
        verdicts = (_verdict(beside), _verdict(" ".join(rest)), self._paragraph, *reversed(self._headings.values()))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _open_section(self, block: list[str], *, stands_alone: bool) -> list[str]:
        """If these lines begin with a heading. Returns those that are not part of it."""
        decorated = [index for index, line in enumerate(block) if _DECORATED.match(line)]
        if not (decorated or stands_alone):
            return block
        end = len(block) if stands_alone else decorated[-1] + 1
        heading = block[:end]
        speaking = [line for line in heading if _is_title(line) or _SPEAKS_OF_WHAT_FOLLOWS.search(line)]
        verdict = _verdict(" ".join(speaking))
        if decorated or verdict is not None or _is_title(heading[0]):
            self._enter(_style(block[decorated[0]]) if decorated else "", verdict)
        return block[end:]

    def _enter(self, style: str, verdict: Verdict) -> None:
        """A heading ends the section of its own style with those inside it, and any under a plain heading."""
        self._headings.pop("", None)
        while style in self._headings:
            self._headings.popitem()
        self._headings[style] = verdict


def _style(line: str) -> str:
    """The marks that a heading begins with. `##` and `###` differ, but rules of any length are alike."""
    marks = re.split(r"\w", line)[0].replace(" ", "")
    return re.sub(r"([^#])\1+|(####)#+", r"\1\2", marks)
