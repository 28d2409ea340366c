"""What TypeScript and JavaScript ask of an expression, and whose member a word names."""

from tree_sitter import Node

from hivemind_helper.interfaces.syntax import text_of
from hivemind_helper.uses import calls, following
from hivemind_helper.uses.following import declared_member, element, item, lineage, member
from hivemind_helper.uses.source import Construction, child, first, parts, unquoted
from hivemind_helper.uses.types import Box, Guess, Many, Options, Shape, Type, union
from hivemind_helper.uses.typescript_names import FUNCTIONS
from hivemind_helper.uses.typescript_values import TypeScriptValues

_PASSED_ON = {
    *("parenthesized_expression", "ternary_expression.consequence", "ternary_expression.alternative"),
    *("jsx_expression", "await_expression", "non_null_expression"),
}
_COMBINED = ("intersection_type", "union_type", "parenthesized_type", "type_arguments", "generic_type")


class TypeScript(TypeScriptValues):
    CONSTRUCTIONS = "object", "jsx_opening_element", "jsx_self_closing_element"
    SHARES_MEMBERS = True

    def context(self, node: Node) -> Type:
        parent, role = self.place(node)
        if role in _PASSED_ON:
            return self.expected(parent)
        if node.type == "method_definition":
            return self._of_member(parent, text_of(child(node, "name"))) if role == "object" else ()
        match role:
            case "variable_declarator.value" | "public_field_definition.value" | "required_parameter.value":
                return self.value(child(parent, "type"))
            case "assignment_expression.right" | "object_assignment_pattern.right":
                left = calls.unboxed(self.value(child(parent, "left")))
                return tuple(atom for atom in left if not isinstance(atom, Guess))
            case "binary_expression.right" | "binary_expression.left":
                return self.expected(parent) if text_of(child(parent, "operator")) in ("||", "??", "&&") else ()
            case "as_expression" | "satisfies_expression":
                return self.values(parts(parent)[1:]) or self.expected(parent)
            case "type_assertion":
                return self.value(parent)
            case "return_statement" | "arrow_function.body":
                function = self.enclosing(node, FUNCTIONS)
                return self.value(child(function, "return_type")) or following.result(self.expected(function))
            case "arguments":
                call = self.call(self.up(parent))
                if call.node.type == "new_expression" or text_of(child(call.node, "function")) == "super":
                    call = call._replace(callee=self.constructor(self.value(call.node) or call.callee))
                return calls.wanted(call, call.arguments.index(node)) if node in call.arguments else ()
            case "pair.value":
                return self._of_member(self.up(parent), unquoted(child(parent, "key")))
            case "array":
                whole = self.expected(parent)
                return element(whole, parts(parent).index(node)) if parent.child_count < 20 else item(whole)
            case "spread_element":
                whole = self.expected(self.up(parent))
                return whole if self.up(parent).type == "array" else calls.some_of(whole)
            case "jsx_attribute":
                return declared_member(self._props(self.up(parent)), text_of(first(parent)))
            case "jsx_element":
                return declared_member(self._props(parts(parent)[0]), "children")
        return ()

    def _of_member(self, literal: Node, name: str) -> Type:
        whole = self._filled(literal)
        values = (atom.content for atom in lineage(whole) if isinstance(atom, Many) and atom.key is not None)
        is_guessed = any(isinstance(atom, Guess) for atom in lineage(whole))
        return (
            declared_member(whole, name) or union(values) or (calls.some_of(member(whole, name)) if is_guessed else ())
        )

    def _filled(self, literal: Node) -> Type:
        """A literal for a library's wrapper has the wrapper's members, not its content's."""
        return tuple(atom for atom in self.expected(literal) if not isinstance(atom, Box))

    def _props(self, tag: Node) -> Type:
        if text_of(child(tag, "name")).islower():
            return ()
        call = self.call(tag)
        if text_of(first(tag)).endswith(".Provider"):
            return (Options({"value": self.value(child(first(tag), "object"))}),)
        return calls.wanted(call, 0) or declared_member(call.callee, "props")

    def receiver(self, node: Node) -> Type | None:
        parent, role = self.place(node)
        if role in ("member_expression.property", "nested_type_identifier.name", "nested_identifier.property"):
            return self.value(first(parent))
        if node.type == "shorthand_property_identifier_pattern" or role == "pair_pattern.key":
            return self.value(self.enclosing(node, ("object_pattern",)))
        if role == "jsx_attribute":
            return self._props(self.up(parent))
        if shape := self.shape_of(node):
            return self._filled(shape) if shape.type == "object" else self._holder(shape)
        return self._keyed(parent) if node.type == "string_fragment" else None

    def _holder(self, shape: Node) -> Type:
        """The type that a declaration of members belongs to."""
        if shape.type != "object_type":
            return self.value(child(shape, "name") or shape)
        parent = self.up(shape)
        while parent.type in _COMBINED:
            parent = self.up(parent)
        name = child(parent, "name") if parent.type == "type_alias_declaration" else None
        return (self.label(name), Shape(self, shape)) if name else ()

    def _keyed(self, string: Node) -> Type | None:
        """What a string is a key of, or one of the values of."""
        parent, role = self.place(string)
        if role == "subscript_expression.index":
            return self.value(child(parent, "object"))
        if role == "pair_pattern.key":
            return self.value(self.up(parent))
        if role != "literal_type":
            return None
        while parent.type in ("literal_type", "union_type"):
            parent = self.up(parent)
        picks = parent.type == "type_arguments" and text_of(child(self.up(parent), "name")) == "Pick"
        return self.value(first(parent)) if picks or parent.type == "lookup_type" else None

    def construction(self, node: Node) -> Construction | None:
        given = parts(node) if node.type == "object" else node.children_by_field_name("attribute")
        if any(each.type in ("spread_element", "jsx_expression") for each in given):
            return None
        names = [unquoted(child(each, "name") or first(each) or each) for each in given]
        built = self._filled(node) if node.type == "object" else self._props(node)
        return Construction(built, [*names, "children"] if node.type == "jsx_opening_element" else names)
