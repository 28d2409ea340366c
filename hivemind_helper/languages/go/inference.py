"""Where Go declares names, the types of its expressions, and whose member a word names."""

import re
from functools import cached_property
from posixpath import dirname

from tree_sitter import Node

from hivemind_helper.languages.go.imports import GoResolver
from hivemind_helper.languages.infer import calls, following
from hivemind_helper.languages.infer.following import element, item, member
from hivemind_helper.languages.infer.source import Construction, Parameter, SourceFile
from hivemind_helper.languages.infer.types import (
    PLAIN,
    Definition,
    Function,
    Many,
    Module,
    Named,
    Shape,
    TupleOf,
    Type,
    TypeVariable,
    only,
    or_guess,
)
from hivemind_helper.languages.syntax import child, child_text, first, holds, parts, text_of

_BLOCKS = (
    *("block", "if_statement", "for_statement", "expression_switch_statement", "type_switch_statement"),
    *("expression_case", "type_case", "default_case", "communication_case"),
)
_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal", "function_type", "method_elem")
_DECLARED = ("var_spec.name", "const_spec.name", "type_spec.name", "type_alias.name", "function_declaration.name")
_PARAMETERS = ("parameter_declaration.name", "variadic_parameter_declaration.name", "type_parameter_declaration.name")
_LISTED = ("short_var_declaration.left", "range_clause.left", "type_switch_statement.alias", "receive_statement.left")
_TRANSPARENT = (
    *("pointer_type", "parenthesized_type", "parenthesized_expression", "type_elem", "type_constraint"),
    "literal_element",
)
_PLAIN = re.compile(r"string|bool|byte|rune|error|u?int\d*|float\d+")
_IMPORT = re.compile(r'(?m)^(?:import[ \t]*\(?)?[ \t]*([\w.]+[ \t]+)?"([^"\s]+)"[ \t)]*(?://.*)?$')


class GoFile(SourceFile):
    RESOLVER = GoResolver
    CONSTRUCTIONS = ("literal_value",)

    def scope_of(self, node: Node) -> Node | None:
        if node.type not in ("identifier", "type_identifier"):
            return None
        parent, role = self.position(node)
        if role in _PARAMETERS:
            return self.up(parent, 2)
        if role in _DECLARED or (role == "expression_list" and self.position(parent)[1] in _LISTED):
            return self.enclosing(parent, _BLOCKS)
        return None

    def visible(self, node: Node, scope: Node, declared: list[Node]) -> list[Node]:
        if scope.type not in _BLOCKS or node in declared:
            return declared
        return [each for each in declared if self._in_force(each) <= node.start_byte][:1]

    def _in_force(self, name: Node) -> int:
        """From where on a local name is: `user := user.Parent` reads the outer one."""
        parent = self.up(name)
        if parent.type != "expression_list":
            return name.end_byte if parent.type == "type_spec" else parent.end_byte
        return (child(self.up(parent), "value") or self.up(parent)).end_byte

    def shape_of(self, node: Node) -> Node | None:
        role = self.position(node)[1]
        if role in ("field_declaration.name", "method_elem.name"):
            return self.enclosing(node, ("struct_type", "interface_type"))
        return self.root if role == "method_declaration.name" else None

    def members(self, shape: Node, name: str) -> list[Definition]:
        if shape.type != "type_spec":
            embedded = [each for each in self._embedded(shape) if re.search(rf"\b{re.escape(name)}$", text_of(each))]
            return super().members(shape, name) or self.definitions(embedded)
        owner = child_text(shape, "name")
        sources = (self.program.source(path) for path in self.wildcards()[0].files)
        return [
            Definition(source, node)
            for source in sources
            if source.mentions(name) and source.mentions(owner)
            for node in source.declared_in(name, source.shape_of).get(source.root, ())
            if re.search(rf"[ *(]{owner}[\[)]", child_text(source.up(node), "receiver"))
        ]

    def defines(self, node: Node) -> bool:
        return bool(self.shape_of(node)) or self.position(node)[1] == "const_spec.name"

    @cached_property
    def _imports(self) -> list[tuple[str, str]]:
        head = re.split(r"(?m)^(?:func|type|var|const)\b", self.text, maxsplit=1)[0]
        return [(alias.strip(), path) for alias, path in _IMPORT.findall(head)]

    def _package(self, name: str) -> Module | None:
        for alias, path in self._imports:
            if name == (alias or re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2].rpartition("-")[2]):
                return self.module(path)
        return None

    def wildcards(self) -> list[Module]:
        """Its own package comes first."""
        dotted = (self.module(path) for alias, path in self._imports if alias == ".")
        return [Module(self, dirname(self.path) or "."), *dotted]

    def evaluate(self, node: Node) -> Type:
        if node.type in _TRANSPARENT:
            return self.values(parts(node))
        if node.type in _FUNCTIONS:
            return (Function(self, node),)
        match node.type:
            case "identifier" | "type_identifier" | "package_identifier":
                return self._name(node)
            case "field_identifier":
                parent = self.up(node)
                return self.value(parent if parent.type in _FUNCTIONS else child(parent, "type"))
            case "selector_expression" | "qualified_type":
                return member(self.value(first(node)), text_of(parts(node)[-1]))
            case "call_expression":
                call = self._call(node)
                if call.callee and isinstance(call.callee[0], Named) and call.callee[0].definition:
                    return call.callee
                function = child(node, "function")
                return or_guess(calls.returned(call), text_of(child(function, "field") or function)[:80])
            case "composite_literal" | "type_assertion_expression" | "type_conversion_expression":
                return self.value(child(node, "type"))
            case "unary_expression" | "slice_expression" | "index_expression":
                whole = self.value(child(node, "operand"))
                return item(whole) if node.type == "index_expression" or text_of(node).startswith("<-") else whole
            case "slice_type" | "array_type" | "implicit_length_array_type" | "channel_type":
                return (Many(self.value(parts(node)[-1])),)
            case "map_type":
                return (Many(self.value(child(node, "value")), self.value(child(node, "key"))),)
            case "generic_type":
                arguments = [*map(self.value, parts(child(node, "type_arguments")))]
                return following.applied(self.value(child(node, "type")), arguments)
            case "struct_type" | "interface_type":
                return (Shape(self, node),) if node.named_child_count else ()
            case "interpreted_string_literal" | "raw_string_literal" | "int_literal":
                return PLAIN
        return ()

    def _name(self, node: Node) -> Type:
        name = text_of(node)
        if self.scope_of(node):
            return or_guess(self._declared(node), name)
        if name == "any" or _PLAIN.fullmatch(name):
            return () if name == "any" else PLAIN
        package = self._package(name)
        is_local = any(holds(scope, node) for scope in self.declared_in(name, self.scope_of)) if package else False
        if package and not (is_local and self.resolve(node)):
            return (package,)
        case = self.enclosing(node, ("type_case",)) if ".(type)" in self.text else self.root
        if case.type == "type_case" and name == child_text(self.up(case), "alias"):
            return self.values(case.children_by_field_name("type"))
        return self.referred(node)

    def _declared(self, node: Node) -> Type:
        parent, role = self.position(node)
        match role:
            case "type_spec.name":
                return self.label(node), Shape(self, parent)
            case "type_alias.name":
                return self.label(node), *self.value(child(parent, "type"))
            case "function_declaration.name":
                return self.value(parent)
            case "variadic_parameter_declaration.name":
                return (Many(self.value(child(parent, "type"))),)
            case "type_parameter_declaration.name":
                return TypeVariable(text_of(node)), *self.value(child(parent, "type"))
            case "const_spec.name":
                written = (each for each in parts(self.up(parent))[::-1] if each.start_byte <= parent.start_byte)
                return self.value(child(next((each for each in written if child(each, "value")), None), "type"))
            case "var_spec.name" if not child(parent, "type"):
                return self._assigned(child(parent, "value"), parent.children_by_field_name("name").index(node))
            case "expression_list":
                statement, position = self.up(parent), parts(parent).index(node)
                if statement.type != "range_clause":
                    return self._assigned(child(statement, "right"), position)
                whole = self.value(child(statement, "right"))
                return item(whole) if position else following.keys(whole) or item(whole)
        return self.value(child(parent, "type"))

    def _assigned(self, right: Node | None, position: int) -> Type:
        given = parts(right) if right and right.type == "expression_list" else [right]
        if len(given) > 1:
            return self.values(given[position : position + 1])
        type_ = self.values(given)
        if only(TupleOf, type_):
            return element(type_, position)
        return () if position else type_

    def _call(self, node: Node) -> calls.Call:
        types = [*map(self.value, parts(child(node, "type_arguments")))]
        return calls.Call(self, node, self.value(child(node, "function")), parts(child(node, "arguments")), types)

    def context(self, node: Node) -> Type:
        """Of a literal's braces, whose type may be left out inside another literal."""
        parent = self.up(node)
        if parent.type == "composite_literal":
            return self.value(parent)
        outer = self.enclosing(node, ("literal_value",))
        return item(self.expected(outer)) if outer.type == "literal_value" else ()

    def receiver(self, node: Node) -> Type | None:
        parent, role = self.position(node)
        if role in ("selector_expression.field", "qualified_type.name"):
            whole = self.value(first(parent))
            constants = self.program.export(only(Module, whole), text_of(node))
            return whole + self._constant(constants)
        if role == "literal_element" and self.position(parent)[1] == "keyed_element.key":
            whole = self.expected(self.up(parent, 2))
            if not item(whole):
                return whole
        if role == "method_declaration.name":
            return self.value(child(first(child(parent, "receiver")), "type"))
        if shape := self.shape_of(node):
            return self.value(child(self.up(shape), "name")) if self.up(shape).type == "type_spec" else ()
        if node.type != "identifier":
            return None
        return self._constant(found) or None if (found := self.resolve(node)) else (self.wildcards()[0],)

    def _constant(self, declarations: list[Definition]) -> Type:
        """Go's enum members are constants of the type."""
        constants = [(source, node) for source, node in declarations if source.position(node)[1] == "const_spec.name"]
        return constants[0][0].value(constants[0][1]) if constants else ()

    def _embedded(self, shape: Node) -> list[Node]:
        if shape.type == "interface_type":
            return [each for each in parts(shape) if each.type == "type_elem"]
        types = (child(each, "type") for each in parts(first(shape)) if not child(each, "name"))
        return [each for each in types if each]

    def bases(self, shape: Node) -> Type:
        return self.value(child(shape, "type")) if shape.type == "type_spec" else self.values(self._embedded(shape))

    def generics(self, declaration: Node) -> list[str]:
        return [each.name for each in self._listed(child(declaration, "type_parameters"))]

    def _listed(self, declarations: Node | None) -> list[Parameter]:
        return [
            Parameter(text_of(name), child(each, "type"))
            for each in parts(declarations)
            for name in each.children_by_field_name("name") or [each]
        ]

    def parameters(self, function: Node) -> list[Parameter]:
        return self._listed(child(function, "parameters"))

    def result(self, function: Node) -> Type:
        given = child(function, "result")
        if not given or given.type != "parameter_list":
            return self.value(given)
        types = tuple(self.value(each.annotation) for each in self._listed(given))
        return types[0] if len(types) == 1 else (TupleOf(types),)

    def construction(self, node: Node) -> Construction | None:
        names = [text_of(first(each)) for each in parts(node) if each.type == "keyed_element"]
        return Construction(self.expected(node), names, len(parts(node)) - len(names))

    def order(self, shape: Node) -> list[str]:
        return [each.name for each in self._listed(first(shape))] if shape.type == "struct_type" else []


SOURCE_FILE = GoFile
