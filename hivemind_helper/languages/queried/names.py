"""Qualified names, as the parts between their dots, colons or backslashes."""

import re

from hivemind_helper.languages.naming import words

Name = tuple[str, ...]
SEPARATOR = r"(?:\.|::|\\)"
_OPENING_WORDS = r"^(?:(?:import|static|global|using|use|function|const|pub(?:\([^)]*\))?)\s+)*"
# Every library builds names from these, so they say little about whose name it is.
_COMMON_WORDS = re.compile(
    "get|set|is|to|as|has|add|with|into|from|on|of|or|by|for|not|try|mut|all|any|new|null|empty|first|last"
    "|string|str|s|value|key|name|type|map|read|write"
)


def split_name(text: str) -> Name:
    """Of the name that the text begins with: `a.B` for `a.B<C>(d)`, and `b` for `:b`."""
    found = re.match(rf"(?:&(?:'\w+ )?(?:mut )?|dyn |r#|[:@\\`]*)([\w$]+(?:{SEPARATOR}[\w$]+)*[?!=]?)", text)
    if not found or re.match(r"`\w+ ", text):  # A sentence in backticks is the name of a test.
        return ()
    is_a_nullable_type = found[1][0].isupper() and found[1].endswith("?")
    return tuple(re.split(SEPARATOR, found[1][:-1] if is_a_nullable_type else found[1]))


def imported_names(statement: str) -> list[tuple[Name, str]]:
    """Each with what it is called here. `use a::{b as c, d::*}` has `a.b` as `c`, and `a.d.*` as `*`."""
    statement = re.sub(r"//.*|^using \w+\s*=", "", statement).strip()
    found, groups, name, alias = [], [Name()], Name(), ""
    for renames, token in re.findall(r"(\bas\s+)?([\w$]+|[*{},])", re.sub(_OPENING_WORDS, "", statement) + ","):
        if renames:
            alias = token
        elif token == "{":
            groups.append(name)
        elif token in (",", "}"):
            found += [(name, alias or name[-1])] if len(name) > len(groups[-1]) else []
            groups = groups[:-1] if token == "}" and groups[1:] else groups
            name, alias = groups[-1], ""
        else:
            name += (token,)
    return found


def module_of(path: str) -> Name:
    """In Rust a file is a module. The crate goes by the name of its folder."""
    crate, _, inside = f"/{path}".removesuffix(".rs").rpartition("/src/")
    *folders, last = inside.strip("/").split("/")
    return (crate.rpartition("/")[2] or "crate", *folders, *([] if last in ("mod", "lib", "main") else [last]))


def telling_words(name: str) -> list[str]:
    return [word for word in words(name) if not _COMMON_WORDS.fullmatch(word)]


def accessor_names(name: str) -> set[str]:
    """The name, and what Java and Kotlin call the same property: `getSize`, `setSize` and `size`."""
    if found := re.fullmatch(r"(get|set|is)([A-Z])(\w*)", name):
        getters = [f"{verb}{found[2]}{found[3]}" for verb in ("get", "is") if found[1] != "set"]
        return {name, found[2].lower() + found[3], *getters}
    return {name, *(verb + name[:1].upper() + name[1:] for verb in ("get", "set", "is"))}
