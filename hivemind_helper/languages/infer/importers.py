"""The places that take a name from one module, and must change when it is imported from elsewhere."""

import re
from collections.abc import Iterator
from functools import partial
from posixpath import dirname

from tree_sitter import Node

from hivemind_helper.languages.infer.source import SourceFile
from hivemind_helper.languages.infer.types import Module
from hivemind_helper.languages.records import Query
from hivemind_helper.languages.resolver import module_path
from hivemind_helper.languages.script_blocks import component_name, is_component
from hivemind_helper.languages.syntax import descendants, text_of

# As in `lazy(() => import("./Page"))` and `app.use(require("./routes"))`, where no name is taken from it.
_WHOLE_MODULE = re.compile(rb"""(?<!\} = )(?<!await )\b(?:import|require)\(["']([^"'\n]+)["']\)(?!\s*\.)""")


class Importers:
    """Only the first step counts. Whoever imports it through a barrel is safe if the barrel has followed it."""

    def __init__(self, query: Query) -> None:
        self._path, self._name = query.defined_in, query.imported_as

    def offsets(self, source: SourceFile) -> Iterator[int]:
        nodes = source.occurrences(self._name)
        if self._name == "default":  # Importers name it as they like.
            statements = (source.up(keyword) for keyword in source.occurrences("import"))
            nodes = [*nodes, *(node for each in statements if each != source.root for node in descendants(each))]
        yield from (node.start_byte for node in source.program.matching(nodes, partial(self._takes_it, source)))
        if self._name == "default":
            whole = _WHOLE_MODULE.finditer(source.data)
            loaded = (each for each in whole if source.at(each.start()).type in ("import", "identifier"))
            yield from (each.start() for each in loaded if self._is_the_module(source.module(each[1].decode())))
        elif source.path.endswith(".py"):
            yield from filter(partial(self._is_a_dotted_path, source), source.offsets(self._name))

    def _is_the_module(self, module: Module) -> bool:
        return self._path in module.files

    def _takes_it(self, source: SourceFile, node: Node) -> bool:
        if "identifier" not in node.type and node.type != "default":
            return False
        if found := source.imported(node):
            is_its_component = self._name == "default" and found.name == component_name(self._path)
            is_asked_for = found.name == self._name or (is_its_component and is_component(self._path))
            return is_asked_for and self._is_the_module(found.module)
        if text_of(node) != self._name or source.scope_of(node):
            return False
        if source.is_member(node):
            return any(isinstance(atom, Module) and self._is_the_module(atom) for atom in source.receiver(node) or ())
        homes = [definition.source for definition in source.resolve(node)]
        if source in homes:  # It is imported by name, or defined here.
            return False
        is_in_its_package = self._path.endswith(".go") and dirname(source.path) == dirname(self._path)
        if is_in_its_package or source.path == self._path:
            return all(home.path == self._path for home in homes)
        return any(map(self._is_the_module, source.wildcards())) and not any(
            source.program.export([other], self._name) for other in source.wildcards() if not self._is_the_module(other)
        )

    def _is_a_dotted_path(self, source: SourceFile, offset: int) -> bool:
        """As in `mock.patch("app.users.create")`, or a setting of Django's."""
        node = source.at(offset)
        module, dot, _ = source.data[node.start_byte : offset].decode(errors="replace").rpartition(".")
        is_a_name = node.type == "string_content" and dot and all(map(str.isidentifier, module.split(".")))
        if not (is_a_name and module_path(self._path).endswith("/" + module.replace(".", "/"))):
            return False
        return self._is_the_module(source.module(module))
