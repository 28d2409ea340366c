"""The types in a Vue or Svelte file. Its default export is a function that takes its props."""

from functools import cached_property

from tree_sitter import Node

from hivemind_helper.languages.infer import following
from hivemind_helper.languages.infer.source import Construction, Import, Program
from hivemind_helper.languages.infer.types import Module, Named, Options, Signature, Type, or_guess, type_of, union
from hivemind_helper.languages.resolver import FOREIGN
from hivemind_helper.languages.script_blocks import component_name, pascal_case
from hivemind_helper.languages.syntax import child, child_text, text_of
from hivemind_helper.languages.typescript.imports import TypeScriptResolver
from hivemind_helper.languages.typescript.inference import TypeScriptFile
from hivemind_helper.languages.typescript.props import StatedProps, component_options, stated_props
from hivemind_helper.languages.typescript.templates import as_typescript
from hivemind_helper.languages.typescript.values import entries


class ComponentFile(TypeScriptFile):
    """The root of its tree stands for the component."""

    def __init__(self, program: Program, path: str, text: str) -> None:
        super().__init__(program, path, as_typescript(path, text))
        self._written, self._is_vue = text, path.endswith(".vue")

    @cached_property
    def _stated(self) -> StatedProps:
        return stated_props(self.path, self._written, self.root)

    @cached_property
    def _options(self) -> dict[str, Node]:
        return entries(component_options(self.root), self.root).named

    def exports(self, name: str) -> list[Node]:
        own = [] if name == "default" else super().exports(name)
        return [self.root, *own] if name in ("default", component_name(self.path)) else own

    def evaluate(self, node: Node) -> Type:
        if node == self.root:
            label = Named(component_name(self.path), self.path)
            return label, Signature(((label, *self.program.once(self._own_props, node)),))
        if node.type == "call_expression" and child_text(node, "function") == "defineProps":
            return self.program.once(self._own_props, self.root)
        return super().evaluate(node)

    def _own_props(self, root: Node) -> Type:
        listed = Options({prop.name: self.value(prop.annotation) for prop in self._stated.listed})
        return listed, *self.values(self._stated.types)

    def _instance(self, root: Node) -> Type:
        """What Vue lets a template name, and the methods of the options API reach through `this`."""
        made = (following.result(self.value(self._options.get(name))) for name in ("data", "setup"))
        getters = entries(self._options.get("computed")).named
        computed = Options({name: following.result(self.value(getter)) for name, getter in getters.items()})
        props = self.program.once(self._own_props, root)
        return union([props, *made, (computed,), self.value(self._options.get("methods"))])

    def _this(self, node: Node) -> Type:
        is_in_options = self._options and self.enclosing(node, ("class_body",)) == self.root
        return self._of_instance() if is_in_options else super()._this(node)

    def _of_instance(self) -> Type:
        """While its getters are being worked out, they still see its props."""
        return self.program.once(self._instance, self.root) or self.program.once(self._own_props, self.root)

    def undeclared(self, name: str, place: str = FOREIGN) -> Type:
        if place != self.path:
            return super().undeclared(name, place)
        if self._is_vue:
            found = following.declared_member(self._of_instance(), name)
        elif name.startswith("$"):  # The value of a store.
            found = self._top_level(name[1:])
        else:  # `$: total = …` declares it.
            assigned = (self.position(each) for each in self.occurrences(name))
            found = self.values(child(each, "right") for each, role in assigned if role == "assignment_expression.left")
        return or_guess(found, name) if found else super().undeclared(name, place)

    def _top_level(self, name: str) -> Type:
        return type_of(self.definitions(self.declared_in(name, self.scope_of).get(self.root, [])))

    def imported(self, node: Node) -> Import | None:
        """Vue also finds a tag under another spelling, and among those that a plugin or Nuxt registers."""
        name = text_of(node)
        is_tag = self._is_vue and name[:1].isupper() and self.position(node)[1] == "call_expression.function"
        if not is_tag or node.type != "identifier" or self.declared_in(name, self.scope_of):
            return super().imported(node)
        registered = {pascal_case(key): each for key, each in entries(self._options.get("components")).named.items()}
        local = text_of(registered[name]) if name in registered else name[0].lower() + name[1:]
        for declared in self.declared_in(local, self.scope_of).get(self.root, []):
            if found := super().imported(declared):
                return found
        path = self.resolver.component(self.path, name) if isinstance(self.resolver, TypeScriptResolver) else ""
        return Import(Module(self, path), component_name(path)) if path else None

    def construction(self, node: Node) -> Construction | None:
        built = super().construction(node)
        if built and "modelValue" in built.names:  # In Vue 2, `v-model` passes `value`.
            built.names.append("value")
        return built


SOURCE_FILE = ComponentFile
