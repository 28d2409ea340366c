"""The names in an example of the environment. A value only tells whether one must be supplied."""

import re

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import FileFormat, Files, ParsedFile, Reading, read_files
from hivemind_helper.languages.limits import check_limits
from hivemind_helper.languages.records import Snapshot

# A quoted value may span lines, and what is in it must not be taken for names.
_ENTRY = re.compile(
    r"""^[ \t]*(?P<comment>\#[# \t]*)?(?:export[ \t]+)?(?P<name>[A-Za-z_]\w*)[ \t]*=[ \t]*
    (?P<value>(?(comment).*|(?:"(?:[^"\\]|\\[\s\S])*"|'[^']*'|`[^`]*`|-----BEGIN[\s\S]*?-----END.*|.*)))""",
    re.MULTILINE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"^$|^<.*>$|^\[.*[a-z].*\]$|^\.\.\.$|xxx|\*\*\*|^(todo|tbd|required)$|(\b|_)your(\b|_)|placeholder"
    r"|(change|replace|fill)[-_ ]?(me|this|in|with)|[-_ ]here$",
    re.IGNORECASE,
)


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    reading = read_files(FileFormat("env", _parse), before, after, files)
    for old, new in reading.pairs:
        for variable in new.declarations.values():
            variable.built = bool(old.path)  # A first example only writes down what was needed already.
    return reading


def _parse(path: str, text: str) -> ParsedFile:
    check_limits(text)
    file, line, place = ParsedFile(), 1, 0
    for entry in _ENTRY.finditer(text):
        line, place = line + text.count("\n", place, entry.start()), entry.start()
        name, value, is_comment = entry["name"], entry["value"], bool(entry["comment"])
        if not is_comment and value[:1] in ("'", '"') and value.count(value[0]) == 1:
            file.errors.append(name)
        value = value[1:-1] if value[:1] in ("'", '"') else re.sub(r"(^|\s)#.*", "", value).strip()
        if not name.isupper() and (is_comment or not re.fullmatch(r"[a-z][a-z\d_]*", name)):
            continue  # Prose, or the last line of a key in base64.
        if not (is_comment and name in file.declarations):
            required = not is_comment and bool(_PLACEHOLDER.search(value))
            shape = name if required else f"{name}=…"
            clue = value if len(value) > 8 and not required else ""
            file.declarations[name] = Declaration(name, "variable", shape, line, required=required, rename_clue=clue)
    return file
