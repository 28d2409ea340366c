"""Which lines use a contract: by its symbols, or by symbols derived from its key."""

import os
import re

MAX_FILES = 100
MAX_FILE_BYTES = 256 * 1024
MAX_TOTAL_BYTES = 2 * 1024 * 1024
_MAX_LINE_CHARS = 400
_MAX_SYMBOLS = 20
_METHODS = ("get", "post", "put", "patch", "delete")
_COMMENTS = ("# ", "//", "/*", "* ", "-- ", "<!--")
# The start of a name, or of its last word: `user`, `current_user` and `currentUser`, but not `superuser`.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=[a-z0-9])(?=[A-Z]))"
_NAME_END = r"(?![A-Za-z0-9_])"
_ACCESS = r"""(?:[?!]?\.|->|::|\[\s?["':]|\.get\(["']|\.get)"""


class Matcher:
    """One symbol. `needle` is a cheap test that must pass before any pattern is compiled."""

    def __init__(self, symbol: str) -> None:
        self.symbol = symbol
        self.method, self.route, self.owner, self.field = "", "", "", ""
        first, _, rest = symbol.partition(" ")
        owner, _, field = symbol.replace("::", ".").replace("#", ".").removesuffix("()").rpartition(".")
        if symbol.startswith("/") or (first.isalpha() and rest.startswith("/")):
            self.method, self.route = ("", first) if symbol.startswith("/") else (first.lower(), rest.split()[0])
            self.route = self.route.partition("?")[0].rstrip("/") or "/"
            self.needle = max((part for part in self.route.split("/") if not _is_parameter(part)), key=len).lower()
        elif owner.rpartition(".")[2].isidentifier() and field.isidentifier():
            self.owner, self.field = owner.rpartition(".")[2], field
            self.needle = _words(field)[0]
        else:
            self.needle = _words(symbol)[0]

    def lines(self, text: str, surroundings: str = "") -> list[int]:
        """Numbers of the lines of `text` that use the symbol. `surroundings` may declare its variables."""
        if not self.needle or self.needle not in text.lower():
            return []
        lines = [line[:_MAX_LINE_CHARS] for line in text.split("\n")]
        if self.route:
            pattern = self._route_pattern()
        elif self.field:
            pattern = self._field_pattern([*lines, *surroundings.split("\n")])
        else:
            pattern = self._name_pattern()
        search = re.compile(pattern).search
        return [
            number
            for number, line in enumerate(lines, 1)
            if self.needle in line.lower()
            and not line.lstrip().startswith(_COMMENTS)
            and search(line)
            and not self._other_method(line)
        ]

    def _route_pattern(self) -> str:
        value = r"""(?:[^/\s"'`]{1,60}|["'`]\s?[+.]\s?[\w.$()]{1,60}(?:\s?[+.]\s?["'`])?)"""
        parts = [value if _is_parameter(part) else re.escape(part) for part in self.route.split("/")]
        return "/".join(parts) + r"/?(?![\w/{$:<%-])" + r"""(?<!/)""" * _is_parameter(self.route.rpartition("/")[2])

    def _other_method(self, line: str) -> bool:
        if self.method not in _METHODS:
            return False
        named = re.findall(r"(?<![a-z])(get|post|put|patch|delete)(?:mapping|async|forobject)?\b", line.lower())
        return bool(named) and self.method not in named

    def _field_pattern(self, lines: list[str]) -> str:
        field = _any_case(self.field)
        owner = _any_case(self.owner.removesuffix("s")) + "s?"
        joined = rf"{_WORD_START}{owner}(?:(?:\[\w{{1,20}}\])?{_ACCESS}|_|(?=[A-Z])){field}{_NAME_END}"
        built = rf"\b{re.escape(self.owner)}(?:\.\w{{1,20}}){{0,2}}\s?[({{].{{0,100}}?\b{field}\s?[=:]"
        holders = "|".join(self._variables(lines))
        return f"{joined}|{built}" + (rf"|\b(?:{holders}){_ACCESS}{field}{_NAME_END}" if holders else "")

    def _variables(self, lines: list[str]) -> list[str]:
        """Names declared with the owner's type: `u: User`, `u *User`, `User u`, `u = User(…)`."""
        owner = re.escape(self.owner)
        declaration = (
            rf"\b(\w{{1,40}})(?:\s?(?::=|[:=])\s?(?:new |await |&mut )?|\s)[*&]?(?:\w{{1,30}}\.)?{owner}\b"
            rf"|\b{owner}[*&?]?\s[*&$]?(\w{{1,40}})\b"
        )
        mentions = [line[:_MAX_LINE_CHARS] for line in lines if self.owner in line][:100]
        names = {name for line in mentions for pair in re.findall(declaration, line) for name in pair}
        after_type = {name for line in mentions for name in re.findall(rf"\b{owner}[*&?]?\s[*&$]?(\w{{1,40}})", line)}
        return sorted((names | after_type) - {""})

    def _name_pattern(self) -> str:
        name = self.symbol.removesuffix("()")
        if not name.isascii():
            return re.escape(name)
        # A key such as `auth-token` is prose for `auth_token` or `authToken`. An identifier is meant to the letter.
        spelled = re.escape(name) if name.isidentifier() else f"(?:{re.escape(name)}|{_any_case(name)})"
        return rf"(?<![A-Za-z0-9_]){spelled}{_NAME_END}"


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


def matchers(key: str, symbols: list[str]) -> list[Matcher]:
    if not symbols:
        # From a key such as `env DATABASE_URL`, only the words that look like code.
        code = [word for word in key.split() if "_" in word or "." in word or not word[1:].islower()]
        symbols = [key] if " /" in key or " " not in key else [key, *(word for word in code if len(word) > 3)]
    return [Matcher(symbol) for symbol in symbols[:_MAX_SYMBOLS] if symbol]


def lines_using(wanted: list[Matcher], text: str, surroundings: str = "") -> list[int]:
    return sorted({number for matcher in wanted for number in matcher.lines(text, surroundings)})


def read_source(root: str, path: str, limit: int = MAX_FILE_BYTES) -> str:
    full = os.path.join(root, path)
    try:
        if not os.path.isfile(full):  # Opening a pipe would block the agent.
            return ""
        with open(full, "rb") as file:
            data = file.read(limit)
    except OSError:
        return ""
    return "" if b"\0" in data[:1024] else data.decode(errors="replace")


class Scan:
    """Looks through a session's files, latest first. The limits hold across all the contracts of one reply."""

    def __init__(self, root: str, paths: list[str]) -> None:
        self._root, self._paths = root, paths[::-1][:MAX_FILES]
        self._remaining = MAX_TOTAL_BYTES

    def uses(self, key: str, symbols: list[str]) -> list[str]:
        """Places as `path:line`: the first in each file, then the rest."""
        wanted, first, rest = matchers(key, symbols), list[str](), list[str]()
        for path in self._paths:
            if self._remaining <= 0:
                break
            text = read_source(self._root, path, min(MAX_FILE_BYTES, self._remaining))
            self._remaining -= len(text)
            places = [f"{path}:{number}" for number in lines_using(wanted, text)]
            first += places[:1]
            rest += places[1:]
        return first + rest
