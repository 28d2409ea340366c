"""The props of a Vue or Svelte component: where its scripts state them, and what they ask of a tag."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tree_sitter import Node

from hivemind_helper.languages.compare.declarations import DEFAULT, Base, Declaration, by_identity, typed
from hivemind_helper.languages.script_blocks import camel_case, component_name, script_blocks
from hivemind_helper.languages.syntax import calls_named, child, child_text, first, parts, text_of, unquoted
from hivemind_helper.languages.typescript import shapes
from hivemind_helper.languages.typescript.values import entries, unwrapped

_CONSTRUCTORS = {"String": "string", "Number": "number", "Boolean": "boolean", "BigInt": "bigint", "Symbol": "symbol"}
_VAGUE = {"Array": "any[]", "Object": "object", "Function": "Function"}


class Prop(NamedTuple):
    name: str
    node: Node
    annotation: Node | None = None
    constructors: tuple[str, ...] = ()  # Vue's `String` or `[String, Number]`
    required: bool = False


@dataclass
class StatedProps:
    listed: list[Prop] = field(default_factory=list)
    types: list[Node] = field(default_factory=list)  # whose members are props
    defaults: set[str] = field(default_factory=set)
    unseen: list[str] = field(default_factory=list)  # Names for what may bring any props, such as a mixin.


def stated_props(path: str, text: str, root: Node) -> StatedProps:
    """`root` is that of its scripts, and `text` the whole file."""
    found = StatedProps()
    if path.endswith(".svelte"):
        _read_exported_variables(found, instance_statements(text, root))
        for call in calls_named(root, "props"):
            if child_text(call, "function") == "$props":
                _read_rune(found, call)
    else:
        _read_macros(found, root)
        _read_options(found, component_options(root), root)
        found.unseen += ["<script src>" for block in script_blocks(text) if re.search(r"\ssrc=", block.attributes)]
    return found


def instance_statements(text: str, root: Node) -> list[Node]:
    """Those of Svelte's script for each instance. What it exports is no name of the module."""
    spans = [
        range(text.count("\n", 0, block.start), text.count("\n", 0, block.end) + 1)
        for block in script_blocks(text)
        if not re.search(r"\bmodule\b", block.attributes)
    ]
    return [node for node in parts(root) if any(node.start_point.row in span for span in spans)]


def _read_exported_variables(found: StatedProps, statements: list[Node]) -> None:
    variables: dict[str, Node] = {}
    exported: dict[str, str] = {}  # Each prop's variable. `export { kind as class }` gives a reserved word.
    for statement in statements:
        declaration = child(statement, "declaration") or statement
        if re.match(r"(let|var)\s", text_of(declaration)[:4]):
            declared = {child_text(each, "name"): each for each in parts(declaration)}
            variables |= declared
            exported |= {name: name for name in declared if statement.type == "export_statement"}
        elif (clause := first(statement)) and clause.type == "export_clause":
            exported |= {text_of(parts(each)[-1]): child_text(each, "name") for each in parts(clause)}
    for name, variable in exported.items():
        if (node := variables.get(variable)) and name.replace("$", "_").isidentifier():
            may_be_absent = "undefined" in shapes.alternatives(child(node, "type"))
            found.listed.append(Prop(name, node, child(node, "type"), required=not may_be_absent))
            found.defaults.update([name] if child(node, "value") else [])


def _read_rune(found: StatedProps, call: Node) -> None:
    declarator = call.parent
    pattern, annotation = child(declarator, "name"), first(child(declarator, "type") or child(call, "type_arguments"))
    found.defaults.update(_destructured_defaults(pattern))
    if annotation:
        found.types.append(annotation)
        return
    comment = declarator.parent.prev_sibling if declarator and declarator.parent else None
    is_typed_in_a_comment = "@type" in text_of(comment)  # Only that says which are optional.
    for each in parts(pattern) or filter(None, [pattern]):
        if each.type in ("rest_pattern", "identifier"):
            found.unseen.append("...rest")
        else:
            found.listed.append(Prop(_destructured_name(each), each, required=not is_typed_in_a_comment))


def _destructured_name(entry: Node) -> str:
    return unquoted(child(entry, "key") or child(entry, "left") or entry)


def _destructured_defaults(pattern: Node | None) -> Iterator[str]:
    for each in parts(pattern):
        default = child(each, "right") or child(each, "value", "right")
        if default and text_of(default) != "$bindable()":
            yield _destructured_name(each)


def _read_macros(found: StatedProps, root: Node) -> None:
    for call in _macro_calls(root):
        name, given = child_text(call, "function"), parts(child(call, "arguments"))
        annotation = first(child(call, "type_arguments"))
        if name == "defineModel":
            named = unquoted(given[0]) if given and given[0].type == "string" else "modelValue"
            prop = _runtime_prop(found, named, call, given[-1] if given and given[-1].type == "object" else None)
            found.listed.append(prop._replace(annotation=annotation or prop.annotation))
            continue
        if annotation:
            found.types.append(annotation)
        elif given:
            _read_runtime_props(found, given[0], root)
        whole = call.parent.parent if call.parent and call.parent.type == "arguments" else None
        if child_text(whole, "function") == "withDefaults":
            found.defaults.update(entries(parts(call.parent)[-1], root).named)
        found.defaults.update(_destructured_defaults(child((whole or call).parent, "name")))


def _macro_calls(root: Node) -> Iterator[Node]:
    """Their type arguments may be of any length, and hold brackets."""
    for found in re.finditer(rb"\bdefine(?:Props|Model)\b", root.text or b""):
        name = root.descendant_for_byte_range(root.start_byte + found.start(), root.start_byte + found.end())
        if name and name.parent and name.parent.type == "call_expression":
            yield name.parent


def component_options(root: Node) -> Node | None:
    """The object in `export default {…}`, also within `defineComponent(…)` or `Vue.extend(…)`."""
    exports = (child(statement, "value") for statement in parts(root) if statement.type == "export_statement")
    value = unwrapped(next(filter(None, exports), None), root)
    if value and value.type == "call_expression":
        return unwrapped(next(reversed(parts(child(value, "arguments"))), None), root)
    return value


def _read_options(found: StatedProps, options: Node | None, root: Node) -> None:
    if not options:
        return
    stated = entries(options, root)
    found.unseen += ["<options>"] if stated.unseen else []
    for key, value in stated.named.items():
        if key == "props":
            _read_runtime_props(found, value, root)
        elif key in ("mixins", "extends"):
            found.unseen += [f"...{text_of(each)}" for each in (parts(value) if key == "mixins" else [value])]


def _read_runtime_props(found: StatedProps, node: Node, root: Node) -> None:
    names = unwrapped(node, root)
    if names and names.type == "array":
        found.listed += [Prop(camel_case(unquoted(each)), each) for each in parts(names) if each.type == "string"]
        found.unseen += [text_of(each) for each in parts(names) if each.type != "string"]
        return
    stated = entries(node, root)
    found.listed += [_runtime_prop(found, name, value, value) for name, value in stated.named.items()]
    found.unseen += [f"...{text_of(each)}" for each in stated.unseen]


def _runtime_prop(found: StatedProps, name: str, at: Node, value: Node | None) -> Prop:
    """From `String`, `[String, Number]`, `Object as PropType<User>` or `{ type, required, default }`."""
    name, inner = camel_case(name), unwrapped(value)
    options = entries(inner).named if inner and inner.type == "object" else {"type": value} if value else {}
    found.defaults.update([name] if "default" in options else [])
    stated, annotation = options.get("type"), None
    if stated and stated.type == "as_expression":
        cast = parts(stated)[-1]
        annotation = first(child(cast, "type_arguments")) or child(cast, "return_type")
    stated = unwrapped(stated)
    listed = parts(stated) if stated and stated.type == "array" else [stated] if text_of(stated) != "null" else []
    constructors = tuple(text_of(each) for each in listed if each and each.type in ("identifier", "null"))
    return Prop(name, at, annotation, constructors, text_of(unwrapped(options.get("required"))) == "true")


def component(path: str, stated: StatedProps, local: Mapping[str, Declaration]) -> Declaration:
    """`local` has the types that its scripts declare. Their members are copied, as a default changes what they ask."""
    members, bases = by_identity(map(_declaration, stated.listed)), [Base(name) for name in stated.unseen]
    for operand in (each for node in stated.types for each in shapes.operands(node)):
        if operand.type == "object_type":
            members |= by_identity(shapes.members(operand))
        else:
            bases.append(shapes.base(operand))
    imported: list[Base] = []
    for base in bases:
        own = local.get(base.name)
        if not own or not (own.members or own.bases or own.built):
            imported.append(base)
            continue
        own.flow = "in"
        members = {name: each for name, each in own.members.items() if shapes.keeps(base, name)} | members
        inherited = (Base(each.name, each.only or base.only, each.without | base.without) for each in own.bases)
        bases += [each for each in inherited if each not in bases]
    for name in sorted(stated.defaults - members.keys()) if imported else ():
        members[name] = Declaration(name, "field", name, 1)
    name = component_name(path)
    found = Declaration(name, "type", f"component {name}", 1, built=True, bases=tuple(imported), slot="default")
    found.members = by_identity(_as_prop(each, each.name in stated.defaults) for each in members.values())
    found.flow, found.structural = "in", True
    found.public = name.isidentifier()  # Only a router makes `+page.svelte` or `[id].vue`.
    return found


def _declaration(prop: Prop) -> Declaration:
    label = prop.name + ("" if prop.required else "?")
    found = shapes.described(prop.name, "field", label, prop.annotation, prop.node)
    found.required = prop.required
    if prop.constructors and not prop.annotation:
        found.type = frozenset((_CONSTRUCTORS | _VAGUE).get(name, name) for name in prop.constructors)
        found.shape = typed(label, found.type)
    return found


def _as_prop(member: Declaration, has_default: bool) -> Declaration:
    """A bare `Object` or `Array` says only what sort of value it takes, so a type that says more is no change."""
    only = next(iter(member.type)) if len(member.type) == 1 and member.parameters is None else ""
    sort = "array" if only.endswith("[]") else only if only in (*_CONSTRUCTORS.values(), *_VAGUE.values()) else ""
    return replace(
        shapes.as_callback(member),
        kind="field",
        shape=member.shape + (DEFAULT if has_default else ""),
        required=member.required and not has_default,
        type=frozenset() if only in _VAGUE.values() else member.type,
        mode=sort or member.mode,
    )
