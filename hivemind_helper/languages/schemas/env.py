"""The names in an example of the environment. A value only tells whether one must be supplied."""

import re

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import FileFormat, Files, ParsedFile, Reading, read_files
from hivemind_helper.languages.limits import check_limits
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.schemas.env_comments import Comments

# A quoted value may span lines, and what is in it must not be taken for names.
_ENTRY = re.compile(
    r"""^[ \t]*(?P<comment>\#[# \t]*)?(?:export[ \t]+)?(?P<name>[A-Za-z_]\w*)[ \t]*=[ \t]*
    (?P<value>(?(comment).*|(?:"(?:[^"\\]|\\[\s\S])*"|'[^']*'|`[^`]*`|-----BEGIN[\s\S]*?-----END.*|.*)))
    (?P<remark>[ \t]*\#.*)?""",
    re.MULTILINE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"^$|^<.*>$|^\[.*[a-z].*\]$|^\.\.\.$|xxx|\*\*\*|^(todo|tbd|required)$|(\b|_)your(\b|_)|placeholder"
    r"|(change|replace|fill)[-_ ]?(me|this|in|with)|[-_ ]here$",
    re.IGNORECASE,
)
# Unrelated variables have these values, so two that share one need not be the same.
_COMMON_VALUE = re.compile(r"(?i).{0,8}|[a-z]+|[\d.]+|(https?://)?(localhost|127\.0\.0\.1)/?")


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    reading = read_files(FileFormat("env", _parse), before, after, files)
    for old, new in reading.pairs:
        for variable in new.declarations.values():
            variable.built = bool(old.path)  # A first example only writes down what was needed already.
    return reading


def _parse(path: str, text: str) -> ParsedFile:
    check_limits(text)
    file, comments, line, last_start, last_end = ParsedFile(), Comments(), 1, 0, 0
    for entry in _ENTRY.finditer(text):
        name, written, is_comment = entry["name"], entry["value"], bool(entry["comment"])
        is_quoted = written[:1] in ("'", '"')
        if not is_comment and is_quoted and written.count(written[0]) == 1:
            file.errors.append(name)
        if not name.isupper() and (is_comment or not re.fullmatch(r"[a-z][a-z\d_]*", name)):
            continue  # Prose, or the last line of a key in base64.
        value = written[1:-1] if is_quoted else re.sub(r"(^|\s)#.*", "", written).strip()
        is_placeholder = bool(_PLACEHOLDER.search(value))
        above = text[last_end : entry.start()].split("\n")[:-1]
        is_optional = comments.say_optional(above, beside=written + (entry["remark"] or ""))
        line, last_start, last_end = line + text.count("\n", last_start, entry.start()), entry.start(), entry.end() + 1
        if not (is_comment and name in file.declarations):
            required = is_placeholder and not (is_comment or is_optional)
            shape = name if required else f"{name}=…"
            clue = "" if is_placeholder or _COMMON_VALUE.fullmatch(value) else value
            file.declarations[name] = Declaration(name, "variable", shape, line, required=required, rename_clue=clue)
    return file
