"""Go: the names that a package may declare only once."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hivemind_helper.languages.marks import namespace_of
from hivemind_helper.languages.records import Definition
from hivemind_helper.languages.syntax import child, child_text, first, parts, text_of

_REPEATABLE = ("_", "init", "main")  # A folder of scripts has a `main` in each file.
_PLATFORMS = (
    "aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows|zos"
    "|386|amd64|arm|arm64|loong64|mips|mips64|mips64le|mipsle|ppc64|ppc64le|riscv64|s390x|wasm"
)
_NOT_ALWAYS_BUILT = re.compile(rf"_(?:{_PLATFORMS})(?:_test)?\.go$|(?:^|/)(?:testdata/|[_.][^/]*$)")


def names(path: str, root: Node) -> Iterator[Definition]:
    package = _package(path, root)
    for node in parts(root):
        for name in _declared(node):
            if name.rpartition(".")[2] not in _REPEATABLE:
                yield Definition(package, name, name, path)


def _package(path: str, root: Node) -> str:
    """A file that only some builds have may be the alternative to another, so it stands alone."""
    comments = (text_of(node) for node in root.children if node.type == "comment")
    if _NOT_ALWAYS_BUILT.search(path) or any(each.startswith(("//go:build", "// +build")) for each in comments):
        return path
    return f"{namespace_of(path)} {text_of(first(first(root)))}"


def _declared(node: Node) -> list[str]:
    if node.type == "function_declaration":
        return [child_text(node, "name")]
    if node.type == "method_declaration":
        owner = child_text(first(child(node, "receiver")), "type").lstrip("*").partition("[")[0]
        return [f"{owner}.{child_text(node, 'name')}"]
    if node.type in ("type_declaration", "var_declaration", "const_declaration"):
        return [name for spec in parts(node) if (name := child_text(spec, "name"))]
    return []
