"""Where Python declares names, and which of them a name can see."""

import re

from tree_sitter import Node

from hivemind_helper.languages.infer.source import Import, SourceFile
from hivemind_helper.languages.infer.types import Module, Type, type_of
from hivemind_helper.languages.python.imports import STAR_IMPORT, PythonResolver
from hivemind_helper.languages.resolver import LOST
from hivemind_helper.languages.syntax import child, child_text, first, holds, parts, text_of

_COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
_SCOPES = ("function_definition", "class_definition", "lambda")
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "dictionary_splat_pattern")
_PARAMETERS = ("typed_parameter", "default_parameter.name", "typed_default_parameter.name")
_TARGETS = ("assignment.left", "for_statement.left", "named_expression.name", "as_pattern_target")
_IMPORTS = ("import_statement", "import_from_statement")
_WITHIN_ANNOTATION = ("binary_operator", "list", "tuple", "parenthesized_expression")
_GENERIC = re.compile(r"(?:\w+\.)*(?:_?[A-Z]\w*[a-z]\w*|list|dict|set|tuple|type|frozenset)")


class PythonScopes(SourceFile):
    RESOLVER = PythonResolver
    FUNCTIONS = ("function_definition",)
    REEXPORT = STAR_IMPORT

    def scope_of(self, node: Node) -> Node | None:
        if node.type != "identifier":
            return None
        parent, role = self.position(node)
        if role in ("function_definition.name", "class_definition.name"):
            return self.enclosing(parent, _SCOPES)
        if role == "aliased_import.alias" or (role == "dotted_name" and self._is_imported_name(node, parent)):
            return self.enclosing(node, _SCOPES)
        if role == "type":
            above, role = self.position(parent)
            if role == "type_parameter" and self.position(above)[1].endswith(".type_parameters"):
                return self.up(above)
            return self.enclosing(node, _SCOPES) if role == "type_alias_statement.left" else None
        is_captured = role == "as_pattern" and node != first(parent)
        while role in _PATTERNS or role in _PARAMETERS:
            parent, role = self.position(parent)
        if role in ("parameters", "lambda_parameters", "for_in_clause.left"):
            return self.up(parent)
        return self.enclosing(node, _SCOPES) if role in _TARGETS or is_captured else None

    def _is_imported_name(self, node: Node, dotted: Node) -> bool:
        role = self.position(dotted)[1]
        return role in ("import_statement.name", "import_from_statement.name") and node == first(dotted)

    def visible(self, node: Node, scope: Node, declared: list[Node]) -> list[Node]:
        """The assignments that can reach it, and the annotation if there is one."""
        is_inner = self.enclosing(node, _SCOPES) != scope and scope.type not in _COMPREHENSIONS
        if scope.type == "class_definition":
            generics = [each for each in declared if self.position(each)[1] == "type"]
            declared = generics if is_inner else [each for each in declared if each.start_byte <= node.start_byte]
        declared = [each for each in declared if each == node or not self._is_read_first(node, each)]
        if is_inner or len(declared) < 2:
            return declared
        reaching = []
        for each in reversed([each for each in declared if each.start_byte <= node.start_byte]):
            reaching.append(each)
            if holds(self.enclosing(each, ("block", "for_statement")), node):
                break
        annotated = [each for each in declared if child(self.up(each), "type") and each not in reaching]
        return [*reaching, *annotated[:1]] or declared

    def _is_read_first(self, node: Node, declaration: Node) -> bool:
        """As the second `date` in `date: date`, or in `date = parse(date)`."""
        parent = self.up(declaration)
        return parent.type.endswith(("assignment", "parameter")) and holds(parent, node)

    def shape_of(self, node: Node) -> Node | None:
        parent, role = self.position(node)
        if role != "attribute.attribute":
            scope = self.scope_of(node)
            return scope if scope and scope.type == "class_definition" else None
        is_assigned = self.position(parent)[1] in ("assignment.left", "pattern_list")
        if is_assigned and text_of(first(parent)) in ("self", "cls"):
            return self.enclosing(parent, ("class_definition",))
        return None

    def defines(self, node: Node) -> bool:
        if not (shape := self.shape_of(node)):
            return False
        if self.scope_of(node):
            return True
        method = child_text(self.enclosing(node, self.FUNCTIONS), "name")
        return method == "__init__" and self.members(shape, text_of(node))[0].node == node

    def class_of_self(self, parameter: Node) -> Node | None:
        function = self.up(parameter, 2)
        owner = self.enclosing(function, _SCOPES)
        is_self = parameter == first(self.up(parameter)) and "staticmethod" not in self.decorators(function)
        return owner if is_self and owner.type == "class_definition" else None

    def decorators(self, function: Node) -> str:
        parent = self.up(function)
        return " ".join(map(text_of, parts(parent)[:-1])) if parent.type == "decorated_definition" else ""

    def imported(self, node: Node) -> Import | None:
        parent, role = self.position(node)
        if role not in ("dotted_name", "aliased_import.alias"):
            return None
        entry = self.up(parent) if self.up(parent).type == "aliased_import" else parent
        statement, role = self.position(entry)
        if statement.type not in _IMPORTS or not role.endswith(".name"):
            return None
        name = text_of(child(entry, "name") or first(entry))
        if statement.type == "import_statement":
            return Import(self.module(name), "")
        return Import(self.module(child_text(statement, "module_name")), name)

    def wildcards(self) -> list[Module]:
        return self.reexports()

    def global_(self, name: str) -> Type:
        found = self.definitions(self.exports(name)) or self.program.export(self.wildcards(), name)
        return type_of(found) or self.undeclared(name, LOST)

    def quoted(self, name: str) -> list[int]:
        in_strings = (offset for offset in self.offsets(name) if self.at(offset).type == "string_content")
        return [offset for offset in in_strings if self.is_annotation(self.up(self.at(offset)))]

    def is_annotation(self, node: Node) -> bool:
        """Also where a generic type is given its arguments outside of one."""
        parent, role = self.position(node)
        while parent.type in _WITHIN_ANNOTATION:
            parent, role = self.position(node := parent)
        if role == "subscript.subscript":
            name = child_text(parent, "value")
            return not name.endswith("Literal") and (bool(_GENERIC.fullmatch(name)) or self.is_annotation(parent))
        if role == "argument_list":
            return node == first(parent) and child_text(self.up(parent), "function").endswith("cast")
        if role == "keyword_argument.value":
            return child_text(parent, "name") == "bound"
        return role == "type" and not (
            self.position(parent)[1] == "type_parameter" and text_of(first(self.up(parent, 2))) == "Literal"
        )
