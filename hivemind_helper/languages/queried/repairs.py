"""Valid code that a grammar rejects or misreads, respelled so that it parses. Every byte keeps its place."""

import re

_BRACKETS = rb"\((?:[^()]|\((?:[^()]|\([^()]{0,999}\)){0,999}\)){0,999}\)"
_ANNOTATIONS = rb"(?m)^[ \t]*((?:@[\w.:]+(?:" + _BRACKETS + rb")?\s+)+)"
# Each pattern, with the byte that its groups are overwritten with.
_REPAIRS = {
    "kotlin": (
        # An annotation is taken for an expression, which then swallows `private` or `internal class`.
        (_ANNOTATIONS, b" "),
        # The body of a class that delegates is taken for a lambda.
        (rb"(?m)^(?![ \t]*(?:\w+ )*va[lr] ).{0,300}[\w>]( by [\w.]+(?:" + _BRACKETS + rb")?) \{[ \t]*$", b" "),
        # The last member of a body needs a line end or a semicolon.
        (rb"\b(?:class|object|interface)\b[^{}\n]{0,200}\{.{0,99}\b(?:fun|va[lr]) .{0,200}[^;\s]( )\}", b";"),
        (rb'(\${2,9})"', b" "),  # a string with its own mark for templates
        (rb"(\x00)", b" "),
        (rb"(?m)^[ \t]*(?:!?is [\w.<>*?, ]{1,99}?|else)( if .{1,300}?) ->", b" "),  # a guard in `when`
        (rb"(?<![\w$])(where)(?=[?.),:\n]| !?=)", b"w"),  # a keyword only in a declaration's head
        (rb"(?<![\w$.])(open|inner|data|actual|expect|operator|annotation)(?=\??\.)", b"w"),  # no modifier here
    ),
    # A macro that wraps whole items, as `cfg_net! { … }` and `pin_project! { … }` do.
    "rust": (
        (
            rb"(?m)^(?=([ \t]*)([\w:]+! \{)(?:\s*(?://|#\[).*)*+\s*(?:pub|impl)\b.*\n"
            rb"(?:\1[ \t].*\n|\s*?\n)*+\1(\}))",
            b" ",
        ),
    ),
}


def repaired(language: str, data: bytes) -> bytes:
    for pattern, filler in _REPAIRS.get(language, ()):
        groups = range(1, re.compile(pattern).groups + 1)
        data = overwritten(data, [found.span(each) for found in re.finditer(pattern, data) for each in groups], filler)
    return data


def hidden_strings(language: str, data: bytes) -> list[tuple[int, int]]:
    """Where the strings are that a repair keeps the parser from seeing."""
    annotations = re.finditer(_ANNOTATIONS, data) if language == "kotlin" else ()
    string = re.compile(rb'"(?:[^"\\]|\\.)*"')
    return [found.span() for each in annotations for found in string.finditer(data, *each.span())]


def overwritten(data: bytes, spans: list[tuple[int, int]], filler: bytes = b" ") -> bytes:
    """Line ends stay."""
    result = bytearray(data)
    for start, end in spans:
        result[start:end] = b"\n".join(filler * len(line) for line in data[start:end].split(b"\n"))
    return bytes(result)
