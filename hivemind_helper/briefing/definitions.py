"""Where a file defines a contract, as opposed to using it. Like the search for uses, it parses nothing."""

import re

from hivemind_helper.briefing.symbols import Field, Name, Route

_TYPES = "class|struct|interface|type|record|model|table|enum|input|message"
_DECLARES_A_ROUTE = (
    r"""\s*(?:@|(?:app|router|routes?|server|mux|http|bp|r|e|g)\.(?i:get|post|put|patch|delete|route|handle\w*)"""
    r"""\(.*["'`],\s*(?:async|function|func|\(|\w+[,).])|["']?/\S*:\s*$)"""
)
_DECLARATION = (
    r"\s*(?:(?:export|default|public|private|protected|readonly|static|final|async|pub|const|let|var|val|def|func"
    rf"""|function|fn|{_TYPES})\s+)*["'`]?(?:self\.|this\.)?([A-Za-z_]\w*)"""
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


def declared(line: str) -> str:
    """The name that a line introduces, if it introduces one."""
    found = re.match(_DECLARATION, line)
    return found[1] if found else ""


def may_define(matcher: Name | Route | Field, text: str) -> bool:
    """A cheap test that must pass before any pattern is compiled."""
    if not isinstance(matcher, Field):
        return True
    owner = matcher.owner.lower()
    return any(word in line for line in text.lower().split("\n") if owner in line for word in _TYPES.split("|"))


def defining_lines(matcher: Name | Route | Field, lines: list[str]) -> list[int]:
    """Indexes."""
    near = [index for index, line in enumerate(lines) if matcher.needle in line.lower()]
    if not near:
        return []
    if isinstance(matcher, Route):
        return [index for index in matcher.find(lines, []) if re.match(_DECLARES_A_ROUTE, lines[index])]
    if isinstance(matcher, Name):
        name = re.escape(matcher.name)
        opening = rf"\b(?i:{_TYPES}|def|func|function|fn)\s+\W?{name}\b|^(?:export )?(?:const )?{name}\s*[=:]"
        return [index for index in near if re.search(opening, lines[index])]
    owner = rf"(?i)\b(?:{_TYPES})\s+(?:if not exists\s+)?\W?{re.escape(matcher.owner)}s?\b"
    heads = [
        index for index, line in enumerate(lines) if matcher.owner.lower() in line.lower() and re.search(owner, line)
    ]
    inside, field = {index for head in heads for index in block(lines, head)}, _plain(matcher.field)
    return [
        index
        for index in near
        if index in inside
        and (_plain(declared(lines[index])) == field or (index in heads and field in map(_plain, _words(lines[index]))))
    ]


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


def _words(line: str) -> list[str]:
    return re.findall(r"\w+", line)


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
