"""How code spells the use of a route, a field or a name, across languages and without parsing any."""

import re

_METHODS = ("get", "post", "put", "patch", "delete")
# The start of a name, or of its last word: `user`, `current_user` and `currentUser`, but not `superuser`.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=[a-z0-9])(?=[A-Z]))"
_NAME_END = r"(?![A-Za-z0-9_])"
_ACCESS = r"""(?:[?!&]?\.|->|::|\[\s?["':]|\.get\(["']|\.get)"""
# No further segment follows, written out or concatenated.
_ROUTE_END = r"""(?![\w-]|/[^?\s"'`]|/["'`]\s?[+.]|\s?[+.]\s?["'`]/)"""
_USUAL_PREFIX = r"api|v\d+|api/v\d+"
_HTTP_WORDS = "get|post|put|patch|delete|fetch|request|route|api|url|http"
_ANONYMOUS = ("item", "row", "record", "entity", "obj", "data", "result", "body", "payload", "new", "old")
_MAX_MENTIONS = 100


class Name:
    """An identifier, meant to the letter, or a key such as `auth-token` that code spells in its own style."""

    def __init__(self, symbol: str) -> None:
        self.name = symbol.removesuffix("()")
        self.needle = _words(symbol)[0]  # A cheap test that must pass before any pattern is compiled.

    def find(self, lines: list[str], surroundings: list[str]) -> list[int]:
        """Indexes of the lines that use it. `surroundings` is more of the same file."""
        name = re.escape(self.name)
        if not self.name.isascii():
            return _matching(name, lines, self.needle)
        if self.name.isalpha() and self.name.istitle():  # Also a plain word, so leave out sentences in quotes.
            lines = [re.sub(r'"[^"]*"', lambda text: "" if " " in text[0] else text[0], line) for line in lines]
        spelled = name if self.name.isidentifier() else f"(?:{name}|{_any_case(self.name)})"
        return _matching(rf"(?<![A-Za-z0-9_]){spelled}{_NAME_END}", lines, self.needle)


class Route:
    """`POST /api/users/{id}`, written out, interpolated, concatenated, or split between a prefix and the rest."""

    def __init__(self, method: str, path: str) -> None:
        self._method = method.lower()
        self._parts = [part for part in path.partition("?")[0].split("/") if part]
        self.needle = max((part for part in self._parts if not _is_parameter(part)), key=len, default="").lower()

    def find(self, lines: list[str], surroundings: list[str]) -> list[int]:
        everything = "\n".join([*lines, *surroundings]).lower()
        found = set(_matching(rf"""(?:/|(?<=["'`])){self._pattern(self._parts)}""", lines, ""))
        for split in range(1, len(self._parts)):
            prefix = "/".join(self._parts[:split]).lower()
            if re.fullmatch(_USUAL_PREFIX, prefix) or re.search(rf"""{re.escape(prefix)}/?["'`]""", everything):
                slash = "/?" if split > 1 else "/"
                rest = rf"""(?<=["'`}}]){slash}{self._pattern(self._parts[split:], declared=True)}"""
                found.update(i for i in _matching(rest, lines, "") if re.search(_HTTP_WORDS, lines[i].lower()))
        return [index for index in found if self._method_fits(lines[index : index + 4])]

    def _pattern(self, parts: list[str], declared: bool = False) -> str:
        placeholder = r"""(?:[$#]?\{[^}\s]{0,60}\}|[:<$%\\][^/\s"'`]{1,60}+)"""
        value = rf"""(?:{placeholder}|[^/\s"'`]{{1,60}}+|["'`]\s?[+.]\s?[\w.$()]{{1,60}}+(?:\s?[+.]\s?["'`](?=/))?+)"""
        first = placeholder if declared else value
        pieces = [(value if i else first) if _is_parameter(part) else re.escape(part) for i, part in enumerate(parts)]
        return f"(?>{'/'.join(pieces)}){_ROUTE_END}"

    def _method_fits(self, lines: list[str]) -> bool:
        """By the call's own line, or else by an option just below it."""
        verbs = "|".join(_METHODS)
        named = re.findall(
            rf"(?<![a-z])(?:http|map|method)?({verbs})(?:mapping|as\w+|for\w+|from\w+|json)?\b", lines[0].lower()
        )
        named = named or re.findall(rf"method\W{{1,5}}({verbs})\b", " ".join(lines[1:]).lower())
        if not named and re.search(r"""\bfetch\(["'`][^,]*\)""", lines[0]):
            named = ["get"]
        return self._method not in _METHODS or not named or self._method in named


class Field:
    """`User.id` or `invoices.due_date`: on something called like its owner, or in a file that deals with its owner."""

    def __init__(self, owner: str, field: str) -> None:
        self.owner, self.field = owner, field
        self.needle = _words(field)[0]

    def find(self, lines: list[str], surroundings: list[str]) -> list[int]:
        field = _any_case(self.field) + _NAME_END
        stem = re.sub("(ie|(?<=[sx])e)?s$|y$", "", self.owner) or self.owner
        owner = f"{_WORD_START}{_any_case(stem)}(?i:y|ies|e?s)?"
        forms = [rf"{owner}(?:(?:\[\w{{1,20}}\])?{_ACCESS}|_|(?=[A-Z])){field}"]
        everything = [*lines, *surroundings]
        mentions = [everything[i] for i in _matching(owner + _NAME_END, everything, _words(stem)[0])[:_MAX_MENTIONS]]
        if mentions:
            forms += self._forms_near_owner(owner, field, "\n".join(mentions), everything)
        return _matching("|".join(forms), lines, self.needle)

    def _forms_near_owner(self, owner: str, field: str, mentions: str, everything: list[str]) -> list[str]:
        # `u: User`, `u *User`, `u = User.find(…)`, `for u in users`, and `User u`, `users AS u`, `users.map(u =>`.
        binding = r"(?:\s?(?::=|[:=])\s?|\s)(?:new |await |&mut |in |range )?[*&\[\]]{0,3}(?:\w{1,30}\.)?"
        before = rf"\b(\w{{1,40}}){binding}{owner}\b"
        after = rf"{owner}(?:[*&?]?\s(?i:as )?[*&$]?|\.\w{{1,20}}\s?[({{][(|\s]{{0,2}})(?=(\w{{1,40}}))"
        holders = {*re.findall(before, mentions), *re.findall(after, mentions)}
        defines = re.search(rf"\b(?i:class|struct|interface|type|record|model|impl|table)\s{owner}\b", mentions)
        queries = re.search(rf"\b(?i:from|join|update|into|table)\W{{1,3}}{owner}\b(?! import)", mentions)
        # Short names that are declared as something else: `o: Order`, `o *Order`, `FROM orders o`.
        others = (
            r"\b([a-z]{1,2})(?::\s?&?|\s\*)(?:\w{1,30}\.)?[A-Z]|\b(?i:from|join)\s\w{1,40}\s(?i:as )?([a-z]{1,2})\b"
        )
        typed = {name for pair in re.findall(others, "\n".join(everything)[:50_000]) for name in pair if name} - holders
        nameless = "".join(f"(?!{name}\\b)" for name in sorted(typed)) + rf"(?:[a-z0-9]{{1,2}}|{'|'.join(_ANONYMOUS)})"
        receivers = "|".join([*sorted(holders), nameless, *(["self", "this"] if defines else [])])
        forms = [
            rf"\b(?:{receivers}){_ACCESS}{field}",
            rf"{owner}(?:\.\w{{1,20}}){{0,2}}\s?[({{].{{0,100}}?\b{field}\s?[=:]",
        ]
        if defines or queries or (len(_words(self.field)) > 1 and not _declares(field, everything)):
            forms.append(rf"(?<![\w.>]){field}")
        return forms


def _declares(name: str, lines: list[str]) -> bool:
    """A file that has the name for a variable, or for another type's field, means that one."""
    declaration = rf"(?m)^[ \t]*(?:const |let |var )?{name}\s*(?::|=(?!=))[^\n]*[^,\s][ \t]*$"
    return bool(re.search(declaration, "\n".join(lines)[:50_000]))


def parse_symbol(symbol: str) -> Name | Route | Field:
    method, _, rest = symbol.partition(" ")
    if symbol.startswith("/") or (method.isalpha() and rest.startswith("/")):
        return Route("", method) if symbol.startswith("/") else Route(method, rest.split()[0])
    *_, owner, field = ["", *symbol.replace("::", ".").replace("#", ".").removesuffix("()").split(".")]
    return Field(owner, field) if owner.isidentifier() and field.isidentifier() else Name(symbol)


def _matching(pattern: str, lines: list[str], needle: str) -> list[int]:
    search = re.compile(pattern).search
    return [index for index, line in enumerate(lines) if needle in line.lower() and search(line)]


def _is_parameter(part: str) -> bool:
    return part.startswith(("{", ":", "<", "[", "$", "*"))


def _words(name: str) -> list[str]:
    spaced = "".join(
        " " + char if char.isupper() and name[i - 1 : i].islower() else char if char.isalnum() else " "
        for i, char in enumerate(name)
    )
    return spaced.lower().split() or [name]


def _any_case(name: str) -> str:
    return "(?i:" + "[_-]?".join(map(re.escape, _words(name))) + ")"
