"""Where TypeScript and JavaScript declare, import and export names."""

import re

from tree_sitter import Node

from hivemind_helper.languages.infer.source import Import, SourceFile
from hivemind_helper.languages.infer.types import Module
from hivemind_helper.languages.script_blocks import component_name, is_component
from hivemind_helper.languages.syntax import child, child_text, first, has_token, parts, text_of, unquoted
from hivemind_helper.languages.typescript.imports import TypeScriptResolver

CLASSES = ("class_declaration", "abstract_class_declaration", "class")
FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "function_expression", "generator_function"),
    *("arrow_function", "method_definition"),
)
SIGNATURES = ("function_signature", "method_signature", "abstract_method_signature", "function_type", "call_signature")
PARAMETERS = ("required_parameter.pattern", "optional_parameter.pattern")
_DECLARATIONS = {
    f"{kind}.name"
    for kind in (
        *("function_declaration", "generator_function_declaration", "function_signature", "internal_module"),
        *("class_declaration", "abstract_class_declaration", "interface_declaration", "enum_declaration"),
        "type_alias_declaration",
    )
}
_MEMBERS = {
    *("property_signature.name", "method_signature.name", "abstract_method_signature.name", "method_definition.name"),
    *("public_field_definition.name", "enum_assignment.name", "pair.key"),
}
_PATTERNS = {
    *("object_pattern", "array_pattern", "rest_pattern", "pair_pattern.value"),
    *("assignment_pattern.left", "object_assignment_pattern.left"),
}
_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
_IN_OWN_SCOPE = ("arrow_function.parameter", "catch_clause.parameter", "function_expression.name", "class.name")
_BLOCKS = ("statement_block", "for_statement", "switch_body")
_IMPORTED = ("import_clause", "namespace_import", "import_require_clause")


class TypeScriptScopes(SourceFile):
    RESOLVER = TypeScriptResolver
    FUNCTIONS = FUNCTIONS
    REEXPORT = re.compile(r"""\bexport (?:type )?\* from ["']([^"'\n]+)""")

    def scope_of(self, node: Node) -> Node | None:
        if node.type not in _NAMES:
            return None
        parent, role = self.position(node)
        if role in _DECLARATIONS:
            return self.enclosing(parent, _BLOCKS)
        if role in _IMPORTED or (parent.type == "import_specifier" and node == parts(parent)[-1]):
            return self.root
        if role == "type_parameter.name":
            return self.up(parent, 2)
        while role in _PATTERNS:
            parent, role = self.position(parent)
        if role == "variable_declarator.name":
            return self.enclosing(parent, _BLOCKS)
        if role in PARAMETERS:
            return self.up(parent, 2)
        return parent if role in _IN_OWN_SCOPE or (role == "for_in_statement.left" and child(parent, "kind")) else None

    def shape_of(self, node: Node) -> Node | None:
        parent, role = self.position(node)
        if node.type == "string_fragment":
            parent, role = self.position(parent)
        if role in PARAMETERS and has_token(parent, "accessibility_modifier", "readonly"):
            return self.enclosing(parent, CLASSES)
        if role == "member_expression.property" and self.position(parent)[1] == "assignment_expression.left":
            method = self.enclosing(parent, FUNCTIONS) if child_text(parent, "object") == "this" else None
            return self.enclosing(parent, CLASSES) if child_text(method, "name") == "constructor" else None
        if role not in _MEMBERS and role not in ("object", "enum_body.name"):
            return None
        body = self.up(parent) if role in _MEMBERS else parent
        return body if body.type in ("object", "object_type") else self.up(body)

    def defines(self, node: Node) -> bool:
        shape = self.shape_of(node)
        if shape and self.position(node)[1] == "member_expression.property":
            return self.members(shape, text_of(node))[0].node == node
        return shape is not None and shape.type != "object"

    def required(self, node: Node | None) -> Module | None:
        """The module that `require("x")` or `await import("x")` gives."""
        node = first(node) if node and node.type == "await_expression" else node
        is_import = child_text(node, "function") in ("require", "import")
        return self.module(unquoted(first(child(node, "arguments")))) if is_import else None

    def imported(self, node: Node) -> Import | None:
        parent, role = self.position(node)
        if parent.type in ("import_specifier", "export_specifier") or role in (*_IMPORTED, "namespace_export"):
            statement = self.enclosing(node, ("import_statement", "export_statement", "import_require_clause"))
            name = "default" if role == "import_clause" else child_text(parent, "name")
            if not (origin := child(statement, "source")):
                return None
            home = self.module(unquoted(origin))
            is_its_component = name == "default" and is_component(home.place)
            return Import(home, component_name(home.place) if is_its_component else name)
        if role == "variable_declarator.name" and (module := self.required(child(parent, "value"))):
            return Import(module, "")
        if role in ("object_pattern", "pair_pattern.key", "pair_pattern.value"):
            pattern = parent if role == "object_pattern" else self.up(parent)
            if module := self.required(child(self.up(pattern), "value")):
                return Import(module, text_of(child(parent, "key") or node))
        return None

    def exports(self, name: str) -> list[Node]:
        found: list[Node | None] = []
        for node in self.occurrences(name):
            parent, role = self.position(node)
            if parent.type == "export_specifier" and node == (child(parent, "alias") or child(parent, "name")):
                found.append(child(parent, "name"))
            elif role == "namespace_export":
                found.append(node)
            elif node.type == "default" and parent.type == "export_statement":
                declared = child(parent, "declaration") or child(parent, "value")
                found.append(child(declared, "name") or declared)
            elif self._is_exported(node):
                found.append(node)
        return [node for node in found if node] or self._common_exports(name)

    def _is_exported(self, node: Node) -> bool:
        return self.scope_of(node) == self.root and self.enclosing(node, ("export_statement",)) != self.root

    def _common_exports(self, name: str) -> list[Node]:
        found: list[Node | None] = []
        for node in self.occurrences("exports"):
            target = self.up(node) if node.type == "property_identifier" else node
            parent, role = self.position(target)
            if role == "member_expression.object" and child_text(parent, "property") == name:
                found.append(child(self.up(parent), "right"))
            elif role == "assignment_expression.left" and (whole := child(parent, "right")):
                members = (each for _, each in self.members(whole, name))
                found += [whole] if name == "default" else [child(self.up(each), "value") or each for each in members]
        return [node for node in found if node]
