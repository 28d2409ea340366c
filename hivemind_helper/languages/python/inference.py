"""The types of Python's expressions, what is expected of them, and whose member a word names."""

import re

from tree_sitter import Node

from hivemind_helper.languages.infer import calls, following
from hivemind_helper.languages.infer.following import declared_member, element, item, iterated, lineage, member
from hivemind_helper.languages.infer.source import Construction, Parameter
from hivemind_helper.languages.infer.types import (
    PLAIN,
    SELF,
    Function,
    Guess,
    Many,
    Named,
    Shape,
    Signature,
    TupleOf,
    Type,
    TypeVariable,
    only,
    or_guess,
    union,
)
from hivemind_helper.languages.python.scopes import PythonScopes
from hivemind_helper.languages.syntax import child, child_text, descendants, first, parts, text_of, unquoted

_VAGUE = {"Any", "object", "None", "dict", "Dict", "list", "List", "TypeAlias", "Final"}
_PLAIN = {"str", "int", "float", "bool", "bytes"}
_SPREADS = ("dictionary_splat", "list_splat")


class PythonFile(PythonScopes):
    CONSTRUCTIONS = "call", "dictionary"
    TYPE_TEST = re.compile(rb"\b(?:isinstance|issubclass)\(([\w.]+),")

    def evaluate(self, node: Node) -> Type:
        match node.type:
            case "identifier":
                return self._name(node)
            case "attribute" | "member_type":
                owner, name = parts(node)[0], text_of(parts(node)[-1])
                return () if name in _VAGUE else self._narrowed(node, member(self.value(owner), name))
            case "call":
                return self._called(self._call(node))
            case "subscript" | "generic_type":
                return self._subscript(node)
            case "string":
                return self._forward_reference(node) if self.is_annotation(node) else PLAIN
            case "integer" | "float" | "true" | "false" | "concatenated_string" | "comparison_operator":
                return PLAIN
            case "type" | "parenthesized_expression" | "await" | "union_type" | "boolean_operator" | "binary_operator":
                return self.values(parts(node))
            case "conditional_expression":
                return self.values(parts(node)[::2])
            case "assignment" | "named_expression" | "keyword_argument":
                return self.value(parts(node)[-1])
            case "list" | "set":
                return (Many(self.values(parts(node)[:20])),)
            case "list_splat":
                return iterated(self.value(first(node)))
            case "tuple" | "expression_list":
                return (TupleOf(tuple(map(self.value, parts(node)[:20]))),)
            case "list_comprehension" | "set_comprehension" | "generator_expression":
                return (Many(self.value(child(node, "body"))),)
            case "dictionary" | "dictionary_comprehension":
                pairs = parts(node)[:20]
                return (Many(*(self.values(child(pair, side) for pair in pairs) for side in ("value", "key"))),)
            case "lambda":
                return (Function(self, node),)
        return ()

    def _name(self, node: Node) -> Type:
        name = text_of(node)
        if import_ := self.imported(node):
            return following.imported(import_)
        if self.scope_of(node) or self.shape_of(node):
            return or_guess(self._declared(node), name)
        if name in _VAGUE and self.position(node)[1] != "call.function":
            return ()
        if name in _PLAIN or name == SELF:
            return (TypeVariable(SELF),) if name == SELF else PLAIN
        return self._narrowed(node, self.referred(node))

    def _narrowed(self, node: Node, type_: Type) -> Type:
        """With the class that the latest `isinstance` before it asks about."""
        for test in self.tests_of(node, ("argument_list",)):
            classes = self.values(parts(test)[1:2])
            return union([item(classes) if classes and isinstance(classes[0], TupleOf) else classes, type_])
        return type_

    def _declared(self, node: Node) -> Type:
        parent, role = self.position(node)
        match role:
            case "class_definition.name":
                return self.label(node), Shape(self, parent)
            case "function_definition.name":
                function = (Function(self, parent),)
                is_property = re.search(r"property\b|\.setter|\.deleter", self.decorators(parent))
                return following.result(function) if is_property else function
            case "attribute.attribute":
                return self._declared(parent)
            case "assignment.left":
                return self.value(child(parent, "type")) or self._assigned(node, parent)
            case "named_expression.name":
                return self.value(child(parent, "value"))
            case "for_statement.left" | "for_in_clause.left":
                return iterated(self.value(child(parent, "right")))
            case "pattern_list" | "tuple_pattern" | "list_pattern":
                return element(self._declared(parent), parts(parent).index(node))
            case "as_pattern_target":
                entered = self.value(first(self.up(parent)))
                ways = (declared_member(entered, name) for name in ("__enter__", "__aenter__"))
                return following.result(union(ways)) or (item(entered) if only(TupleOf, entered) else entered)
            case "as_pattern":
                return self._pattern_class(first(first(parent)))
            case "typed_parameter" | "typed_default_parameter.name":
                return self.value(child(parent, "type"))
            case "list_splat_pattern":
                return (Many(self._declared(parent)),)
            case "default_parameter.name":
                return self.value(child(parent, "value"))
            case "lambda_parameters":
                return following.parameter(self.expected(self.up(parent)), parts(parent).index(node))
            case "parameters" if owner := self.class_of_self(node):
                return self.value(child(owner, "name"))
            case "type":
                alias = self.up(parent)
                is_alias = alias.type == "type_alias_statement"
                return self.value(child(alias, "right")) if is_alias else (TypeVariable(text_of(node)),)
        return ()

    def _assigned(self, name: Node, assignment: Node) -> Type:
        right = child(assignment, "right")
        maker = child_text(right, "function").rpartition(".")[2]
        if maker == "TypeVar":
            limits = parts(child(right, "arguments"))[1:]
            return TypeVariable(text_of(name)), *(atom for atom in self.values(limits) if atom not in PLAIN)
        if maker in ("TypedDict", "namedtuple", "NamedTuple", "Enum", "NewType"):
            return (self.label(name),)
        return self.value(right)

    def _pattern_class(self, pattern: Node | None) -> Type:
        return self._dotted(parts(first(pattern))) if pattern and pattern.type == "class_pattern" else ()

    def _dotted(self, names: list[Node]) -> Type:
        found = self.values(names[:1])
        for name in names[1:]:
            found = member(found, text_of(name))
        return found

    def _forward_reference(self, node: Node) -> Type:
        """A quoted annotation. Its names and brackets are read, and every list or map is taken for the outermost."""
        found: list[Type] = []
        for dotted in re.findall(r"[A-Za-z_][\w.]*+(?!\[)", text := unquoted(node))[-8:]:
            head, *rest = dotted.split(".")
            if head not in _VAGUE and head not in _PLAIN:
                type_ = self.global_(head)
                for name in rest:
                    type_ = member(type_, name)
                found.append(type_)
        type_ = union(found)
        for wrapper in reversed(re.findall(r"(\w+)\[", text)[:4]):
            type_ = calls.generic(wrapper, [type_]) or following.applied(self.global_(wrapper), [type_])
        return type_

    def _subscript(self, node: Node) -> Type:
        base, *indexes = parts(node)
        indexes = parts(indexes[0]) if node.type == "generic_type" and indexes else indexes
        name, index = text_of(base).rpartition(".")[2], indexes[0] if indexes else base
        if node.type == "generic_type" or self.is_annotation(index):
            arguments = [self.value(each) for each in indexes]
            if name in ("tuple", "Tuple"):
                return (Many(arguments[0]),) if text_of(indexes[-1]) == "..." else (TupleOf(tuple(arguments)),)
            if name == "Callable":
                listed = first(index) if index.type == "type" else index
                return (Signature(tuple(map(self.value, parts(listed))), arguments[-1]),)
            return calls.generic(name, arguments) or following.applied(self.value(base), arguments)
        whole = self.value(base)
        if index.type == "string":
            return union([member(whole, unquoted(index)), following.result(declared_member(whole, "__getitem__"))])
        if index.type == "integer" and text_of(index).isdecimal():
            return element(whole, int(text_of(index)[:9]))
        return whole if index.type == "slice" else item(whole)

    def _call(self, node: Node) -> calls.Call:
        arguments = child(node, "arguments")
        listed = [arguments] if arguments and arguments.type == "generator_expression" else parts(arguments)
        return calls.Call(self, node, self.value(child(node, "function")), listed)

    def _called(self, call: calls.Call) -> Type:
        name = child_text(call.node, "function").rpartition(".")[2]
        if name == "super":
            return self.bases(self.enclosing(call.node, ("class_definition",)))
        if name in ("cast", "type"):
            return call.argument(0)
        if name in ("get", "getattr") and (keys := [each for each in call.arguments[:2] if each.type == "string"]):
            whole = call.argument(0) if name == "getattr" else self.value(child(call.node, "function", "object"))
            if found := declared_member(whole, unquoted(keys[0])):
                return found
            if all(isinstance(atom, Guess) for atom in whole):
                return (Guess(unquoted(keys[0])),)
        if call.callee and isinstance(call.callee[0], Named):
            return call.callee
        return or_guess(calls.returned(call), name)

    def context(self, node: Node) -> Type:
        parent, role = self.position(node)
        match role:
            case "assignment.right":
                left = child(parent, "left")
                if left and left.type == "identifier" and not child(parent, "type"):
                    return self.values(child(self.up(each), "type") for _, each in self.resolve(left))
                return self.value(child(parent, "type") or left)
            case "typed_default_parameter.value":
                return self.value(child(parent, "type"))
            case "return_statement" | "yield":
                promised = self.value(child(self.enclosing(node, self.FUNCTIONS), "return_type"))
                return item(promised) if role == "yield" else promised
            case "argument_list" if self.up(parent).type == "call":
                if child_text(self.up(parent), "function").endswith("cast"):
                    return self.value(first(parent))
                return self._wanted(self.up(parent), parts(parent).index(node), "")
            case "keyword_argument.value" if self.up(parent, 2).type == "call":
                return self._wanted(self.up(parent, 2), 0, child_text(parent, "name"))
            case "pair.value":
                whole = self.expected(self.up(parent))
                return declared_member(whole, unquoted(child(parent, "key"))) or item(whole)
            case "list" | "set" | "tuple" | "list_comprehension.body":
                return item(self.expected(parent))
            case "parenthesized_expression" | "conditional_expression" | "boolean_operator.right":
                return self.expected(parent)
        return ()

    def _wanted(self, node: Node, position: int, keyword: str) -> Type:
        call = self._call(node)
        if call.callee and isinstance(call.callee[0], Named):
            field = declared_member(call.callee, keyword) if keyword else ()
            return field or calls.wanted(call._replace(callee=member(call.callee, "__init__")), position, keyword)
        if keyword == "update" and child_text(node, "function").endswith("copy"):
            return calls.some_of(self.value(child(node, "function", "object")))
        return calls.wanted(call, position, keyword)

    def receiver(self, node: Node) -> Type | None:
        parent, role = self.position(node)
        if role == "attribute.attribute" or (role == "member_type" and node != first(parent)):
            return self.value(first(parent))
        if role == "dotted_name" and node != first(parent) and not self.imported(node):
            return self._dotted(parts(parent)[: parts(parent).index(node)])
        if role == "keyword_pattern":
            return self._pattern_class(self.enclosing(node, ("class_pattern",)))
        if role == "keyword_argument.name":
            return self._keywords_of(self.up(parent, 2), text_of(node))
        if node.type == "string_content":
            return self._keyed(parent)
        if node.type != "identifier":
            return None
        scopes = (self.scope_of(each) for source, each in self.resolve(node) if source is self)
        owner = self.shape_of(node) or next((each for each in scopes if each and each.type == "class_definition"), None)
        return self.value(child(owner, "name")) if owner else None

    def _keywords_of(self, node: Node, keyword: str) -> Type:
        if node.type != "call":
            return ()
        call, name = self._call(node), child_text(node, "function").rpartition(".")[2]
        if name in ("replace", "evolve", "_replace", "dict"):
            changed = self.value(child(node, "function", "object")) if name == "_replace" else call.argument(0)
            return self.expected(node) if name == "dict" else changed
        if not (call.callee and isinstance(call.callee[0], Named)):
            return calls.queried(call.callee)
        initializers = only(Function, declared_member(call.callee, "__init__"))
        is_parameter = any(each.name == keyword for init in initializers for each in init.source.parameters(init.node))
        return () if is_parameter else call.callee

    def _keyed(self, string: Node) -> Type | None:
        """What a string is a key of."""
        parent, role = self.position(string)
        if role == "subscript.subscript":
            return self.value(child(parent, "value"))
        if role == "pair.key":
            return self.expected(self.up(parent))
        function = child(self.up(parent), "function") if role == "argument_list" else None
        if text_of(function) in ("getattr", "setattr", "hasattr") and string in parts(parent)[1:2]:
            return self.value(first(parent))
        if child_text(function, "attribute") in ("get", "pop", "setdefault") and string == first(parent):
            return self.value(child(function, "object"))
        return None

    def bases(self, shape: Node) -> Type:
        return self.values(each for each in parts(child(shape, "superclasses")) if each.type != "keyword_argument")

    def generics(self, declaration: Node) -> list[str]:
        heads = filter(None, (child(declaration, name) for name in ("type_parameters", "superclasses", "return_type")))
        nodes = sorted((each for head in heads for each in descendants(head)), key=lambda each: each.start_byte)
        types = self.values(each for each in nodes if each.type in ("identifier", "string"))
        return list(dict.fromkeys(atom.name for atom in types if isinstance(atom, TypeVariable)))

    def parameters(self, function: Node) -> list[Parameter]:
        listed = [each for each in parts(child(function, "parameters")) if not each.type.endswith("separator")]
        found = [Parameter(text_of(first(each) or each), child(each, "type")) for each in listed]
        return found[1:] if found and found[0].name in ("self", "cls") else found

    def result(self, function: Node) -> Type:
        if function.type == "lambda":
            return self.value(child(function, "body"))
        if annotation := child(function, "return_type"):
            type_ = self.value(annotation)
        else:
            yielded = self.values(first(each) for each in self.statements(function, "yield"))
            returns = self.statements(function, "return")
            type_ = (Many(yielded),) if yielded else self.values(map(first, returns))
        return item(type_) if "contextmanager" in self.decorators(function) else type_

    def construction(self, node: Node) -> Construction | None:
        given = parts(child(node, "arguments") if node.type == "call" else node)
        if any(each.type in _SPREADS for each in given):
            return None
        if node.type == "dictionary":
            return Construction(self.expected(node), [unquoted(child(pair, "key")) for pair in given])
        names = [child_text(each, "name") for each in given if each.type == "keyword_argument"]
        callee = self.value(child(node, "function"))
        if child_text(node, "function", "attribute") == "create":
            callee = calls.queried(callee)
        elif any(isinstance(atom, Guess) for atom in lineage(callee[:1])):
            return None
        return Construction(callee, names, len(given) - len(names))

    def order(self, shape: Node) -> list[str]:
        if initializers := self.members(shape, "__init__"):
            return [each.name for each in self.parameters(self.up(initializers[0].node))]
        statements = map(first, parts(child(shape, "body")))
        return [child_text(each, "left") for each in statements if child(each, "type")]


SOURCE_FILE = PythonFile
