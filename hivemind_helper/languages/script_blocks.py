"""The scripts in a Vue or Svelte file, and the name of its component. Importing it loads no parser."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname, splitext
from typing import NamedTuple

BLOCK_START = ";/*<script>*/"  # Stands for the opening tag, since each block has a scope of its own.
_SCRIPT = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | (?<![^>\r\n])[ \t]*+<(?P<other>svelte:head|style|docs|i18n)(?:\s[^<>]*)?(?<!/)>.*?(?:</(?P=other)\s*>|\Z)
    | (?<![^>\r\n])[ \t]*+<script(?P<attributes>\s(?:"[^"]*"|'[^']*'|[^<>"'])*?)?
      (?:/>|>(?P<code>.*?)(?:</script\s*>|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_NOT_JAVASCRIPT = re.compile(r"""\slang\s*=\s*["']?+(?![jt]s|(java|type)script)|\stype\s*=\s*["']?[\w/+]*json""")


class ScriptBlock(NamedTuple):
    start: int  # of its opening tag
    end: int  # of its closing tag
    attributes: str
    code: str  # With as many lines before it as its opening tag has. Empty if it is in another language.


def is_component(path: str) -> bool:
    return path.endswith((".vue", ".svelte"))


def camel_case(name: str) -> str:
    return re.sub(r"-(\w)", lambda found: found[1].upper(), name)


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[-.\s]", name))


def component_name(path: str) -> str:
    """`UserCard` for `user-card.vue` and for `UserCard/index.vue`."""
    stem = splitext(basename(path))[0]
    return pascal_case((basename(dirname(path)) if stem.lower() == "index" else "") or stem)


def script_blocks(text: str) -> Iterator[ScriptBlock]:
    for found in _SCRIPT.finditer(text):
        if found[0].lstrip().startswith("<script"):
            attributes = found["attributes"] or ""
            code = "" if _NOT_JAVASCRIPT.search(attributes) else found["code"] or ""
            yield ScriptBlock(*found.span(), attributes, "\n" * attributes.count("\n") + _dedented(code))


def _dedented(code: str) -> str:
    """By its first line, as a string or a comment further down may start at the margin."""
    indent = re.search(r"\n([ \t]*+)\S", code)
    return code.replace(f"\n{indent[1]}", "\n") if indent else code


def code_of(path: str, text: str) -> str:
    """Of a component, only its scripts, each line where it was. Any other file is all code."""
    if not is_component(path):
        return text
    pieces, counted, written_lines = [], 0, 0
    for block in script_blocks(text):
        pieces += ["\n" * (text.count("\n", counted, block.start) - written_lines), BLOCK_START, block.code]
        counted, written_lines = block.start, block.code.count("\n")
    return "".join(pieces)
