"""Valid code that a grammar rejects or misreads, respelled so that it parses. Every byte keeps its place."""

import re

_BRACKETS = rb"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
# The first group of each is overwritten with the filler.
_KOTLIN = (
    # An annotation is taken for an expression, which then swallows `private` or `internal class`.
    (rb"(?m)^[ \t]*((?:@[\w.:]+(?:" + _BRACKETS + rb")?\s+)+)", b" "),
    # The body of a class that delegates is taken for a lambda.
    (rb"(?m)^(?![ \t]*(?:\w+ )*va[lr] )[^\n=]*[\w>]( by [\w.]+(?:" + _BRACKETS + rb")?) \{", b" "),
    # The last member of a body needs a line end or a semicolon.
    (rb"\b(?:class|object|interface)\b[^{}\n]*\{[^\n]*\b(?:fun|va[lr]) [^\n]*[^;\s]( )\}", b";"),
    (rb'(\$\$+)"', b" "),  # a string with its own mark for templates
    (rb"(?m)^[ \t]*(?:!?is [\w.<>*?, ]+?|else)( if [^\n]*?) ->", b" "),  # a guard in `when`
    (rb"(?<![\w$])(where)(?=\?|\.|\)|,|:| =| !=|\n)", b"w"),  # a keyword only in a declaration's head
)


def repaired(language: str, data: bytes) -> bytes:
    for pattern, filler in _KOTLIN if language == "kotlin" else ():
        result = bytearray(data)
        for found in re.finditer(pattern, data):
            result[found.start(1) : found.end(1)] = re.sub(rb"[^\n]", filler, found[1])
        data = bytes(result)
    return data
