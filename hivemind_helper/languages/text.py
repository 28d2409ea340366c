"""How code spells the use of a route, a field or a name, across languages and without parsing any."""

import re
from collections.abc import Sequence

from hivemind_helper.languages.naming import flat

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
_TYPES = "class|struct|interface|type|record|model|table|enum|input|message"
_DECLARES_A_ROUTE = (
    r"""\s*(?:@|(?:app|router|routes?|server|mux|http|bp|r|e|g)\.(?i:get|post|put|patch|delete|route|handle\w*)"""
    r"""\(.*["'`],\s*(?:async|function|func|\(|\w+[,).])|["']?/\S*:\s*$)"""
)
_DECLARATION = (
    r"\s*(?:(?:export|default|public|private|protected|readonly|static|final|async|pub|const|let|var|val|def|func"
    rf"""|function|fn|abstract|declare|{_TYPES})\s+)*["'`]?(?:self\.|this\.)?([A-Za-z_]\w*)"""
)
_TYPE_HEAD = rf"""(?i)\s*(?:\w+\s+){{0,2}}?(?:{_TYPES})\s+(?:if not exists\s+)?["`]?(\w+)[^=]*=?\s*[:{{(]\s*$"""
_OPENS = (
    rf"""(?:def|function\*?|fn|fun|sub|module|impl|trait|{_TYPES})\s+(?:self\.)?([A-Za-z_$][\w$]*)(?!\s*[.,)])\b"""
    r"|func\s+(?:\([^)]*\)\s*)?(\w+)"
    r"|(?:(?:const|let|var)\s+)?([\w$]+)(?::[^=]*)?\s*[=:]\s*(?:async\s*)?(?:function\b|(?:\(.*\).*|\w+\s*)=>|\($)"
    r"|(?!(?:if|else|for|foreach|while|switch|catch|with|match|return|await|using|go|defer)\b)(?:[\w<>\[\],*&?]+\s+){0,4}"
    r"(?!func\b)([\w$]+)\((?!.*(?:=>|function\b)).*\)[^;=()]*\{$"
)
_MODIFIERS = r"(?:(?:export|default|public|private|protected|static|abstract|final|async|pub(?:\(\w+\))?|unsafe)\s+)*"
_MAX_BLOCK_LINES = 400
_MAX_LINE_CHARS = 400
_MAX_SYMBOLS = 20
_COMMENTS = ("# ", "//", "/*", "* ", "-- ", "<!--")
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
# Without a method, only what begins as an API's paths do: any other may be a file's.
_ROUTE_IN_PROSE = re.compile(
    r"(?<![\w/.])(?:(?P<method>GET|POST|PUT|PATCH|DELETE) +`?|(?=/(?:api|v\d+)/))(?P<path>/[\w/{}<>\[\]:.-]*)"
)
_A_NAME = r"(?:[A-Z]{3,6} )?/[\w/{}<>:.-]+|[A-Za-z_][\w.]*"
# Only at the start of a sentence: further on, such words are about a parameter or a type.
_SAYS_RENAMED = re.compile(
    rf"(?:^|[.;] )(?:(?i:renamed from|was called|(?P<vaguely>was)) (?P<after>{_A_NAME})(?=[.,;]? ?$|[.,;] )"
    rf"|(?P<before>{_A_NAME})(?:\(\))? (?:was |is |has |has been )?(?:renamed|moved) to (?=(?P<now>[\w./]*\w)))"
)
_DOCSTRING = r'(?s)(\A|:\n[ \t]*)("""(?:.{0,5000}?)""")'


class NameMatcher:
    """An identifier, meant to the letter, or a key such as `auth-token` that code spells in its own style."""

    def __init__(self, symbol: str) -> None:
        self.name = symbol.removesuffix("()")
        self.needle = _name_words(symbol)[0]  # A cheap test that must pass before any pattern is compiled.

    def find(self, lines: list[str], surroundings: list[str]) -> list[int]:
        """Indexes of the lines that use it. `surroundings` is more of the same file."""
        name = re.escape(self.name)
        if not self.name.isascii():
            return _matching(name, lines, self.needle)
        if self.name.isalpha() and self.name.istitle():  # Also a plain word, so leave out sentences in quotes.
            lines = [re.sub(r'"[^"]*"', lambda text: "" if " " in text[0] else text[0], line) for line in lines]
        spelled = name if self.name.isidentifier() else f"(?:{name}|{_any_case(self.name)})"
        return _matching(rf"(?<![A-Za-z0-9_]){spelled}{_NAME_END}", lines, self.needle)


class RouteMatcher:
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
        takes_the_rest = bool(parts) and parts[-1].startswith("*")
        return f"(?>{'/'.join(pieces)}){'' if takes_the_rest else _ROUTE_END}"

    def _method_fits(self, lines: list[str]) -> bool:
        """By the call's own line, or else by an option just below it."""
        verbs = "|".join(_METHODS)
        named = re.findall(
            rf"(?<![a-z])(?:http|map|method)?({verbs})(?:mapping|as\w+|for\w+|from\w+|json)?\b", lines[0].lower()
        )
        ends = (index for index, line in enumerate(lines) if re.search(r"\)\s*;?\s*$", line))
        rest_of_the_call = " ".join(lines[1 : next(ends, len(lines)) + 1])
        named = named or re.findall(rf"method\W{{1,5}}({verbs})\b", rest_of_the_call.lower())
        if not named and re.search(r"""\bfetch\(["'`][^,]*\)""", lines[0]):
            named = ["get"]
        return self._method not in _METHODS or not named or self._method in named


class DottedMatcher:
    """A key that may be no field: `order.created` as an event, or `billing.charge` as a module's function."""

    def __init__(self, symbol: str) -> None:
        *_, self._module, self._name = symbol.split(".")
        self._symbol, self.needle = symbol, self._name.lower()

    def find(self, lines: list[str], surroundings: list[str]) -> list[int]:
        module, name = re.escape(self._module), re.escape(self._name)
        forms = [rf"""["'`]{re.escape(self._symbol)}["'`]"""]
        if not self._module[0].isupper() and self.needle in (text := "\n".join([*lines, *surroundings])).lower():
            in_python = rf"from (?:\S*\.)?{module} import (?:\([^)]{{0,2000}}|[^(\n]*)\b{name}\b"
            in_braces = rf"""\b{name}\b[^{{}}]{{0,2000}}\}} (?:from |= require\()["'](?:\S*/)?{module}["'.]"""
            if re.search(f"{in_python}|{in_braces}", text):
                forms.append(rf"(?<![\w.]){name}{_NAME_END}")
            if re.search(rf"""(?m)^[ \t]*(?:import|from|use|const|(?:\w+ )?")\b.*\b{module}\b""", text):
                forms.append(rf"\b{module}(?:\.|::){name}{_NAME_END}")
        return _matching("|".join(forms), lines, self.needle)


class FieldMatcher:
    """`User.id` or `invoices.due_date`: on something called like its owner, or in a file that deals with its owner."""

    def __init__(self, owner: str, field: str, whole: str) -> None:
        self.owner, self.field = owner, field
        self.as_written = DottedMatcher(whole)
        self.needle = _name_words(field)[0]

    def find(self, lines: list[str], surroundings: list[str]) -> list[int]:
        field = _any_case(self.field) + _NAME_END
        stem = re.sub("(ie|(?<=[sx])e)?s$|y$", "", self.owner) or self.owner
        owner = f"{_WORD_START}{_any_case(stem)}(?i:y|ies|e?s)?"
        forms = [rf"{owner}(?:(?:\[\w{{1,20}}\])?{_ACCESS}|_|(?=[A-Z])){field}"]
        everything = [*lines, *surroundings]
        mentions = [
            everything[i] for i in _matching(owner + _NAME_END, everything, _name_words(stem)[0])[:_MAX_MENTIONS]
        ]
        if mentions:
            forms += self._forms_near_owner(owner, field, "\n".join(mentions), everything)
        return sorted({*_matching("|".join(forms), lines, self.needle), *self.as_written.find(lines, surroundings)})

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
        if defines or queries or (len(_name_words(self.field)) > 1 and not _declares(field, everything)):
            forms.append(rf"(?<![\w.>]){field}")
        return forms


Matcher = NameMatcher | RouteMatcher | FieldMatcher


def _declares(name: str, lines: list[str]) -> bool:
    """A file that has the name for a variable, or for another type's field, means that one."""
    declaration = rf"(?m)^[ \t]*(?:const |let |var )?{name}\s*(?::|=(?!=))[^\n]*[^,\s][ \t]*$"
    return bool(re.search(declaration, "\n".join(lines)[:50_000]))


def parse_symbol(symbol: str) -> Matcher:
    method, _, rest = symbol.partition(" ")
    if symbol.startswith("/") or (method.isalpha() and rest.startswith("/")):
        return RouteMatcher("", method) if symbol.startswith("/") else RouteMatcher(method, rest.split()[0])
    dotted = symbol.replace("::", ".").replace("#", ".").removesuffix("()")
    *_, owner, field = ["", *dotted.split(".")]
    return (
        FieldMatcher(owner, field, dotted)
        if owner.isidentifier() and field.rstrip("?!=").isidentifier()
        else NameMatcher(symbol)
    )


def _matching(pattern: str, lines: list[str], needle: str) -> list[int]:
    search = re.compile(pattern).search
    return [index for index, line in enumerate(lines) if needle in line.lower() and search(line)]


def _is_parameter(part: str) -> bool:
    return part.startswith(("{", ":", "<", "[", "$", "*"))


def _name_words(name: str) -> list[str]:
    spaced = "".join(
        " " + char if char.isupper() and name[i - 1 : i].islower() else char if char.isalnum() else " "
        for i, char in enumerate(name)
    )
    return spaced.lower().split() or [name]


def _any_case(name: str) -> str:
    return "(?i:" + "[_-]?".join(map(re.escape, _name_words(name))) + ")"


def declared(line: str) -> str:
    """The name that a line introduces, if it introduces one."""
    found = re.match(_DECLARATION, line)
    return found[1] if found else ""


def _defining_lines(matcher: Matcher, lines: list[str]) -> list[int]:
    """Indexes."""
    near = [index for index, line in enumerate(lines) if matcher.needle in line.lower()]
    if not near:
        return []
    if isinstance(matcher, RouteMatcher):
        return [index for index in matcher.find(lines, []) if re.match(_DECLARES_A_ROUTE, lines[index])]
    if isinstance(matcher, NameMatcher):
        name = re.escape(matcher.name)
        opening = rf"\b(?i:{_TYPES}|def|func|function|fn)\s+\W?{name}\b|^(?:export )?(?:const )?{name}\s*[=:]"
        return [index for index in near if re.search(opening, lines[index])]
    owner = rf"(?i)\b(?:{_TYPES})\s+(?:if not exists\s+)?\W?{re.escape(matcher.owner)}s?\b"
    heads, field = _matching(owner, lines, matcher.owner.lower()), flat(matcher.field)
    inside = {index for head in heads for index in block(lines, head)}

    def defines(index: int) -> bool:
        names = re.findall(r"\w+", lines[index]) if index in heads else [declared(lines[index])]
        return field in map(flat, names)

    return [index for index in near if index in inside and defines(index)]


def members(lines: list[str]) -> dict[str, tuple[str, str]]:
    """The public fields and methods of a file's types, as `Owner.name`. For each, its line with and without comment."""
    found = {}
    for start, head in enumerate(lines):
        if not (owner := re.match(_TYPE_HEAD, head)):
            continue
        body = [lines[index] for index in block(lines, start)[1:] if lines[index].strip()]
        follows = r"\s*[:=(]" if head.rstrip().endswith(":") else r"""["'`?!]?(?:\s*[:=(,;]|\s+\S)"""
        for line in body:
            name = re.match(_DECLARATION + f"(?={follows})", line)
            if name and _indent(line) == _indent(body[0]) and name[1][0] != "_":
                code = re.split(r"\s(?:#|//|--)\s", line)[0]
                found[f"{owner[1]}.{name[1]}"] = " ".join(line.split()), "".join(code.split()).rstrip(",;")
    return found


def block(lines: list[str], start: int) -> range:
    """The line, and those under it. A decorator's block is that of what it decorates."""
    depth, last = _indent(lines[start]), start
    for index in range(start + 1, min(len(lines), start + _MAX_BLOCK_LINES)):
        line = lines[index].strip()
        decorated = lines[last].lstrip().startswith("@") and _indent(lines[last]) == depth
        if line and _indent(lines[index]) <= depth and not decorated and not line.startswith(("{", ")")):
            break
        last = index if line else last
    return range(start, last + 1)


def enclosing(lines: list[str], index: int) -> str:
    """The function or type that a line is in, as `Owner.name`. By indentation, so that it serves in any language."""
    names, depth = list[str](), 2**31
    for line in reversed(lines[: index + 1]):
        text = line.strip()[:300]
        if text and _indent(line) < depth and not text.startswith(("#", "//", "/*", "*", ")", "{", "]")):
            depth = _indent(line) + text.startswith("}")  # A closing brace still belongs to its block.
            if found := re.match(f"{_MODIFIERS}(?:{_OPENS})", text):
                names.append(found[found.lastindex or 0][:80])
    return ".".join(reversed(names[-2:]))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def symbols_of(key: str, symbols: list[str], text: str = "") -> list[str]:
    """What code calls a contract. One whose key is only a title is also known by the routes in its `text`."""
    if symbols:
        return symbols
    if " /" in key or key.startswith("/"):
        return [key]
    # From a key such as `env DATABASE_URL`, also the words that look like code.
    code = [word for word in key.split() if "_" in word or "." in word or not word[1:].islower()]
    is_a_title = " " in key or "-" in key or (key.isalpha() and key.islower())
    routes = _routes_in(text) if is_a_title or _ROUTE_IN_PROSE.match(text.lstrip("` ")) else []
    return [key, *(word for word in code if len(word) > 3 and word != key), *routes]


def former_names_in(text: str, symbol: str) -> list[str]:
    """What a contract's text says in so many words that this was called."""
    found, (owner, _, own_name) = [], symbol.rpartition(".")
    for said in _SAYS_RENAMED.finditer(text.replace("`", "")):
        name = (said["after"] or said["before"]).rstrip(".:")
        looks_like_code = name.isidentifier() and not (name.isalpha() and name[1:].islower())
        if "/" in symbol:
            found += _routes_in(name)
        elif owner and name.startswith(f"{owner}."):
            found.append(name)
        elif looks_like_code and not said["vaguely"] and name[0].isupper() == own_name[:1].isupper():
            # What follows a mere "was" is most often a type, and a type's text may say that a field is renamed.
            is_this = own_name.isidentifier() and said["now"] in (None, own_name, symbol)
            found += [f"{owner}.{name}" if owner else name] if is_this else []
    return [name for name in found if name != symbol]


def _routes_in(text: str) -> list[str]:
    found = ((each["method"], each["path"].rstrip(".:")) for each in _ROUTE_IN_PROSE.finditer(text))
    return list(dict.fromkeys(f"{method} {path}" if method else path for method, path in found if path.strip("/")))


def matchers(symbols: list[str]) -> list[Matcher]:
    return [parse_symbol(symbol) for symbol in symbols[:_MAX_SYMBOLS] if symbol]


def lines_using(wanted: Sequence[Matcher | DottedMatcher], text: str, surroundings: str = "") -> list[int]:
    """Line numbers in `text`. `surroundings` is the file that an edit goes into."""
    lowered = text.lower()
    possible = [matcher for matcher in wanted if matcher.needle and matcher.needle in lowered]
    if not possible:
        return []
    lines, others = _code_lines(text), _code_lines(surroundings)
    return sorted({index + 1 for matcher in possible for index in matcher.find(lines, others)})


def uses_in(wanted: list[Matcher], path: str, text: str, surroundings: str = "") -> list[int]:
    """The same without the definition and without prose, which are no uses."""
    if path.lower().endswith(_PROSE) or not any(matcher.needle in text.lower() for matcher in wanted):
        return []
    if '"""' in text:
        text = re.sub(_DOCSTRING, lambda found: found[1] + "\n" * found[2].count("\n"), text)
    numbers = lines_using(wanted, text, surroundings)
    defining = definitions_in(wanted, text) if numbers else []
    return [number for number in numbers if number - 1 not in defining]


def definitions_in(wanted: list[Matcher], text: str) -> list[int]:
    """Indexes of lines."""
    lowered = text.lower()
    possible = [matcher for matcher in wanted if matcher.needle and matcher.needle in lowered]
    lines = _code_lines(text) if possible else []
    return [index for matcher in possible for index in _defining_lines(matcher, lines)]


def _code_lines(text: str) -> list[str]:
    """Comments are blanked: a mention is not a use."""
    lines = (line[:_MAX_LINE_CHARS] for line in text.split("\n"))
    return [
        "" if line.lstrip().startswith(_COMMENTS) else line.partition(" // ")[0].partition(" # ")[0] for line in lines
    ]
