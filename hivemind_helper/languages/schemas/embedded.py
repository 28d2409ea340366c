"""GraphQL in a file of its own, or in the strings of any language. Importing it loads no parser."""

import re
from collections.abc import Iterator

ENDINGS = (".graphql", ".graphqls", ".gql")
_QUOTE = r'''(?P<prefix>[A-Za-z$@]{0,2})(?P<hashes>\#*)(?P<quote>"""|\'\'\'|["'`])'''
_HEREDOC = r"""<<[<~-]?["']?(?P<label>[A-Z]+)["']?[^\n]*\n"""
_START = r"(?:query|mutation|subscription)\b\s*\w*\s*[({@]|fragment\s+\w*\s*on\b|\#graphql\b"
_TAG = r"\b(?i:gql|graphql)(?:\.\w+|<[^<>`]*>)?\s*(?:\(|\*/)?\s*"
# A string counts if it is tagged, or if it starts as an operation does.
_OPENING = re.compile(rf"(?P<tag>{_TAG})?(?:{_QUOTE}|{_HEREDOC})(?(tag)|(?=(?:\s|\\n)*(?:\#[^\n]*\n\s*)*(?:{_START})))")
_MAY_HAVE_GRAPHQL = re.compile(rf"(?i:gql|graphql)|{_START}")
_INTERPOLATION = r"[$#]\{(?:[^{}]|\{[^{}]*\})*\}"
_JOINT = r"{0}\s*[+.]?\s*{0}"  # between the parts of a string that is written on several lines
_COMMENT = re.compile(r"\s*(//|#|\*|/\*(?!.*\*/))")


def documents(path: str, text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of lines before it. They may not parse."""
    if path.endswith(ENDINGS):
        yield 0, text
        return
    position = 0 if _MAY_HAVE_GRAPHQL.search(text) else len(text)
    while opening := _OPENING.search(text, position):
        body = _string_body(opening).match(text, opening.end())
        position = body.end() if body else opening.end()
        line_start = text.rfind("\n", 0, opening.start()) + 1
        if body and not _COMMENT.match(text[line_start : opening.end()]):
            yield text.count("\n", 0, body.start()), _as_graphql(body[1], opening)


def _string_body(opening: re.Match[str]) -> re.Pattern[str]:
    if opening["label"]:
        return re.compile(rf"(?sm)(.*?)^[ \t]*{opening['label']}\b")
    quote = opening["quote"]
    closing = quote + opening["hashes"]
    joint = f"{_JOINT.format(quote)}|" if quote in "\"'" else ""
    return re.compile(rf"(?s)((?:\\.|{_INTERPOLATION}|{joint}(?!{closing}).)*+){closing}")


def _as_graphql(body: str, opening: re.Match[str]) -> str:
    """Without the escapes and interpolations of the language around it. The lines keep their numbers."""

    def blank(found: re.Match[str]) -> str:
        return " " + "\n" * found[0].count("\n")

    def placeholder(found: re.Match[str]) -> str:
        """Between definitions it stands for more of them, and within one for a field or a value."""
        before = found.string[: found.start()]
        return "_" * (before.count("{") > before.count("}")) + blank(found)

    if opening["quote"] in ('"', "'") and not opening["hashes"]:
        body = re.sub(r"(?<!\\)" + _JOINT.format(opening["quote"]), blank, body)
    body = body.replace("${'$'}", "$").replace("::", "__")  # Kotlin's dollar sign, and a fragment's name in Ruby
    if {"f", "$"} & set((opening["prefix"] or "").lower()):  # Python and C# double the braces that are meant.
        body = re.sub(r"\{\{|\}\}|\{[^{}]*\}", lambda found: {"{{": "{", "}}": "}"}.get(found[0], f"${found[0]}"), body)
    body = re.sub(_INTERPOLATION, placeholder, body)
    return re.sub(r"""\\[nrt]|\\(?=["'$\n])""", lambda found: " " * (len(found[0]) - 1), body)
