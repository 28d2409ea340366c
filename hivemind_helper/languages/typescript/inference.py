"""The types of TypeScript's and JavaScript's expressions, what is expected of them, and whose member a word names."""

import re

from tree_sitter import Node

from hivemind_helper.languages.infer import calls, following
from hivemind_helper.languages.infer.following import declared_member, element, item, lineage, member
from hivemind_helper.languages.infer.source import Construction, Import, Parameter
from hivemind_helper.languages.infer.types import (
    PLAIN,
    SELF,
    Box,
    Function,
    Guess,
    Many,
    Module,
    Named,
    Options,
    Shape,
    Subset,
    TupleOf,
    Type,
    TypeVariable,
    only,
    or_guess,
    union,
)
from hivemind_helper.languages.resolver import FOREIGN
from hivemind_helper.languages.syntax import child, child_text, first, has_token, holds, parts, text_of, unquoted
from hivemind_helper.languages.typescript.scopes import CLASSES, FUNCTIONS, PARAMETERS, SIGNATURES, TypeScriptScopes

_NAMES = {"identifier", "type_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
_TRANSPARENT = {
    *("parenthesized_expression", "await_expression", "non_null_expression", "jsx_expression", "type_annotation"),
    *("parenthesized_type", "readonly_type", "union_type", "intersection_type", "type_query", "constraint"),
    *("default_type", "optional_type", "opting_type_annotation", "index_type_query", "satisfies_expression"),
}
_NAMESPACES = ("Object", "Array", "Promise", "JSON", "React", "z", "_")
_PASSED_ON = {
    *("parenthesized_expression", "ternary_expression.consequence", "ternary_expression.alternative"),
    *("jsx_expression", "await_expression", "non_null_expression"),
}
_COMBINED = ("intersection_type", "union_type", "parenthesized_type", "type_arguments", "generic_type")


class TypeScriptFile(TypeScriptScopes):
    CONSTRUCTIONS = "object", "jsx_opening_element", "jsx_self_closing_element"
    SHARES_MEMBERS = True
    TYPE_TEST = re.compile(rb"\b(?:is|has|assert)[A-Z]\w*\(([\w.]+)[,)]|\(([\w.]+) instanceof| ([\w.]+) instanceof")

    def evaluate(self, node: Node) -> Type:
        kind = node.type
        if kind in _NAMES:
            return self._name(node)
        if kind in _TRANSPARENT:
            return self.values(parts(node))
        if kind in FUNCTIONS or kind in SIGNATURES:
            return (Function(self, node),)
        match kind:
            case "member_expression" | "nested_type_identifier" | "nested_identifier":
                return self._narrowed(node, member(self.value(first(node)), text_of(parts(node)[-1])))
            case "property_identifier" | "private_property_identifier" | "string_fragment":
                return self._member(node)
            case "object_pattern" | "array_pattern":
                return self._declared(node)
            case "call_expression" | "new_expression":
                return self._called(node)
            case "subscript_expression" | "lookup_type":
                return self._indexed(self.value(first(node)), parts(node)[-1])
            case "generic_type":
                return self._generic(child(node, "name"), parts(child(node, "type_arguments")))
            case "object" | "object_type" | "class":
                return (Shape(self, node),)
            case "array" | "tuple_type":
                items = tuple(map(self.value, parts(node)[:20]))
                is_list = any(each.type in ("spread_element", "rest_type") for each in parts(node)[:20])
                return (Many(union(items)),) if is_list else (TupleOf(items),)
            case "array_type":
                return (Many(self.value(first(node))),)
            case "spread_element" | "rest_type":
                return item(self.value(first(node)))
            case "as_expression":
                return self.value(parts(node)[-1])
            case "type_assertion":
                return self.value(first(first(node)))
            case "required_parameter" | "optional_parameter":
                return self.value(child(node, "type"))
            case "ternary_expression" | "conditional_type":
                return self.values([child(node, "consequence"), child(node, "alternative")])
            case "binary_expression" | "assignment_expression":
                operator = child_text(node, "operator")
                if operator in ("||", "??"):
                    return self.values(parts(node))
                return self.value(child(node, "right")) if operator in ("&&", "") else PLAIN
            case "this" | "super":
                return self._this(node)
            case "this_type":
                return (TypeVariable(SELF),)
            case "predefined_type" | "literal_type":
                return () if text_of(node) in ("any", "unknown", "object", "null", "undefined") else PLAIN
            case "string" | "template_string" | "number" | "true" | "false":
                return PLAIN
        return ()

    def _name(self, node: Node) -> Type:
        name = text_of(node)
        if import_ := self.imported(node):
            return following.imported(import_)
        if self.scope_of(node):
            return or_guess(self._declared(node), name)
        return self._narrowed(node, self.referred(node))

    def undeclared(self, name: str, place: str = FOREIGN) -> Type:
        return (Module(self, FOREIGN),) if name in _NAMESPACES else super().undeclared(name, place)

    def _narrowed(self, node: Node, type_: Type) -> Type:
        """With the type that the latest guard or `instanceof` before it asks about."""
        for test in self.tests_of(node, ("call_expression", "binary_expression")):
            if guarded := self.value(child(test, "right")) or self._guarded(self.value(child(test, "function"))):
                return union([guarded, type_])
        return type_

    def _guarded(self, guard: Type) -> Type:
        """The `T` of `x is T`."""
        functions = only(Function, guard)
        return union(each.source.value(child(first(child(each.node, "return_type")), "type")) for each in functions)

    def _this(self, node: Node) -> Type:
        owner = self.enclosing(node, (*CLASSES, "method_definition"))
        if owner.type == "method_definition":
            owner = self.up(owner) if self.up(owner).type == "object" else self.up(owner, 2)
        if owner.type == "object":
            return self.expected(owner) or self.value(owner)
        return self.bases(owner) if node.type == "super" else self.value(child(owner, "name") or owner)

    def _declared(self, node: Node) -> Type:
        """The type of a name or a pattern where it is bound."""
        parent, role = self.position(node)
        if node.type == "shorthand_property_identifier_pattern":
            return member(self.value(self.enclosing(node, ("object_pattern",))), text_of(node))
        match role:
            case "variable_declarator.name":
                return self.value(annotation) if (annotation := child(parent, "type")) else self._initial(node, parent)
            case "pair_pattern.value":
                return member(self.value(self.up(parent)), unquoted(child(parent, "key")))
            case "array_pattern":
                commas = sum(each.type == "," and each.start_byte < node.start_byte for each in parent.children)
                return element(self.value(parent), commas)
            case "rest_pattern" if self.up(parent).type.endswith("pattern"):
                return self.value(self.up(parent))
            case "assignment_pattern.left" | "rest_pattern":
                return self._declared(parent)
            case "for_in_statement.left":
                return self._looped(self.value(child(parent, "right"))) if has_token(parent, "of") else PLAIN
            case "assignment_expression.left":
                return self.value(child(parent, "right"))
            case "arrow_function.parameter":
                return following.parameter(self.expected(parent), 0)
            case "type_parameter.name":
                return TypeVariable(text_of(node)), *self.values(parts(parent)[1:])
            case "type_alias_declaration.name":
                return self.label(node), *self.value(child(parent, "value"))
        if role in PARAMETERS:
            if annotation := child(parent, "type"):
                return self.value(annotation)
            position = parts(self.up(parent)).index(parent)
            given = following.parameter(self.expected(self.up(parent, 2)), position)
            return given or self.value(child(parent, "value"))
        if parent.type in FUNCTIONS or parent.type in SIGNATURES:
            return self.value(parent)
        return (self.label(node), Shape(self, parent)) if role.endswith(".name") else ()

    def _looped(self, type_: Type) -> Type:
        keys = following.keys(type_)
        return item(type_) if keys is None else (TupleOf((keys, item(type_))),)

    def _initial(self, name: Node, declarator: Node) -> Type:
        type_ = self.value(child(declarator, "value"))
        if not type_ and name.type == "identifier":
            scope = self.scope_of(name) or self.root
            later = (self.position(each) for each in self.occurrences(text_of(name)) if holds(scope, each))
            return self.values(child(each, "right") for each, role in later if role == "assignment_expression.left")
        is_schema = type_ and isinstance(type_[0], Shape) and type_[0].node.type == "object"
        return (self.label(name), *type_) if is_schema and self.scope_of(name) == self.root else type_

    def _member(self, node: Node) -> Type:
        parent = self.up(node, 2 if node.type == "string_fragment" else 1)
        if parent.type == "member_expression":
            return self.value(child(self.up(parent), "right"))
        if parent.type in FUNCTIONS or parent.type in SIGNATURES:
            return following.result(self.value(parent)) if has_token(parent, "get") else self.value(parent)
        return self.value(child(parent, "type") or child(parent, "value"))

    def _indexed(self, whole: Type, index: Node) -> Type:
        key = (first(index) or index) if index.type == "literal_type" else index
        if key.type == "string":
            return member(whole, unquoted(key))
        if key.type == "number" and text_of(key).isdecimal():
            return element(whole, int(text_of(key)[:9]))
        return item(whole)

    def _generic(self, name: Node | None, listed: list[Node]) -> Type:
        base, short, arguments = self.value(name), text_of(name).rpartition(".")[2], [*map(self.value, listed)]
        if base and isinstance(base[0], Named) and base[0].definition:
            return following.applied(base, arguments)
        if short in ("Pick", "Omit") and len(listed) == 2:
            names = frozenset(re.findall(r"""["']([^"']*)["']""", text_of(listed[1])))
            return (Subset(arguments[0], names or None) if short == "Pick" else Subset(arguments[0], without=names),)
        known = calls.generic(short, arguments)
        return following.applied(base, arguments) if known is None else known

    def _call(self, node: Node) -> calls.Call:
        callee = self.value(child(node, "function") or child(node, "constructor") or child(node, "name"))
        if callee and isinstance(callee[0], Module):
            callee = following.imported(Import(callee[0], "default"))
        types = [*map(self.value, parts(child(node, "type_arguments")))]
        return calls.Call(self, node, callee, parts(child(node, "arguments")), types)

    def _called(self, node: Node) -> Type:
        if module := self.required(node):
            return (module,)
        call, function = self._call(node), child(node, "function")
        if node.type == "new_expression":
            name = child_text(node, "constructor")
            if call.types:
                return self._generic(child(node, "constructor"), parts(child(node, "type_arguments")))
            return call.argument(0) if name == "Set" else call.callee
        if child_text(function, "property") in ("filter", "find") and (kept := self._guarded(call.argument(0))):
            return kept if text_of(function).endswith("find") else (Many(kept),)
        if creators := tuple(atom for atom in only(Guess, call.callee) if atom.name.endswith("TableCreator")):
            return calls.returned(call._replace(callee=creators))  # Its own name says nothing.
        signatures = (
            Function(atom.source, each, atom.bindings)
            for atom in lineage(call.callee)
            if isinstance(atom, Shape) and atom.node.type != "object"
            for each in parts(child(atom.node, "body") or atom.node)
            if each.type == "call_signature"
        )
        call = call._replace(callee=(*call.callee, *signatures))
        return or_guess(calls.returned(call), text_of(child(function, "property") or function)[:80])

    def bases(self, shape: Node) -> Type:
        found: list[Type] = []
        for each in [*parts(shape), *parts(child(shape, "body"))]:
            if each.type == "spread_element":
                found.append(self.value(first(each)))
            elif each.type == "extends_type_clause":
                found.append(self.values(parts(each)))
            elif each.type == "class_heritage":
                found += map(self._inherited, parts(each))
            elif each.type == "index_signature":
                keys = child(first(each), "type")
                if keys and keys.type == "index_type_query":  # `[K in keyof T]` keeps the members of T.
                    found.append((Subset(self.value(keys), optional="?" in child_text(each, "type")[:2]),))
                else:
                    found.append((Many(self.value(child(each, "type")), PLAIN),))
        return union(found)

    def _inherited(self, clause: Node) -> Type:
        if arguments := child(clause, "type_arguments"):
            return self._generic(child(clause, "value"), parts(arguments))
        return self.values(parts(clause))

    def generics(self, declaration: Node) -> list[str]:
        return [child_text(each, "name") for each in parts(child(declaration, "type_parameters"))]

    def parameters(self, function: Node) -> list[Parameter]:
        listed = parts(child(function, "parameters"))
        return [Parameter("", child(each, "type")) for each in listed if child_text(each, "pattern") != "this"]

    def result(self, function: Node) -> Type:
        if annotation := child(function, "return_type"):
            return self.value(annotation)
        body = child(function, "body")
        if body and body.type != "statement_block":
            return self.value(body)
        return self.values(map(first, self.statements(function, "return")))

    def context(self, node: Node) -> Type:
        parent, role = self.position(node)
        if role in _PASSED_ON:
            return self.expected(parent)
        if node.type == "method_definition":
            return self._of_member(parent, child_text(node, "name")) if role == "object" else ()
        match role:
            case "variable_declarator.value" | "public_field_definition.value" | "required_parameter.value":
                return self.value(child(parent, "type"))
            case "assignment_expression.right" | "object_assignment_pattern.right":
                left = calls.unboxed(self.value(child(parent, "left")))
                return tuple(atom for atom in left if not isinstance(atom, Guess))
            case "binary_expression.right" | "binary_expression.left":
                return self.expected(parent) if child_text(parent, "operator") in ("||", "??", "&&") else ()
            case "as_expression" | "satisfies_expression":
                return self.values(parts(parent)[1:]) or self.expected(parent)
            case "type_assertion":
                return self.value(parent)
            case "return_statement" | "arrow_function.body":
                function = self.enclosing(node, FUNCTIONS)
                return self.value(child(function, "return_type")) or following.result(self.expected(function))
            case "arguments":
                call = self._call(self.up(parent))
                if call.node.type == "new_expression" or child_text(call.node, "function") == "super":
                    call = call._replace(callee=declared_member(self.value(call.node) or call.callee, "constructor"))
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
        found = declared_member(whole, name) or following.map_values(whole)
        return found or (calls.some_of(member(whole, name)) if only(Guess, lineage(whole)) else ())

    def _filled(self, literal: Node) -> Type:
        """A literal for a library's wrapper has the wrapper's members, not its content's."""
        return tuple(atom for atom in self.expected(literal) if not isinstance(atom, Box))

    def _props(self, tag: Node) -> Type:
        if child_text(tag, "name").islower():
            return ()
        call = self._call(tag)
        if text_of(first(tag)).endswith(".Provider"):
            return (Options({"value": self.value(child(first(tag), "object"))}),)
        return calls.wanted(call, 0) or declared_member(call.callee, "props")

    def receiver(self, node: Node) -> Type | None:
        parent, role = self.position(node)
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
        parent, role = self.position(string)
        if role == "subscript_expression.index":
            return self.value(child(parent, "object"))
        if role == "pair_pattern.key":
            return self.value(self.up(parent))
        if role != "literal_type":
            return None
        while parent.type in ("literal_type", "union_type"):
            parent = self.up(parent)
        picks = parent.type == "type_arguments" and child_text(self.up(parent), "name") == "Pick"
        return self.value(first(parent)) if picks or parent.type == "lookup_type" else None

    def construction(self, node: Node) -> Construction | None:
        given = parts(node) if node.type == "object" else node.children_by_field_name("attribute")
        if any(each.type in ("spread_element", "jsx_expression") for each in given):
            return None
        names = [unquoted(child(each, "name") or first(each) or each) for each in given]
        built = self._filled(node) if node.type == "object" else self._props(node)
        return Construction(built, [*names, "children"] if node.type == "jsx_opening_element" else names)


SOURCE_FILE = TypeScriptFile
