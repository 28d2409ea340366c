"""Whether the new form of a declaration breaks those who use the old one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from math import inf

from hivemind_helper.languages.compare.declarations import OBJECT, Declaration, Flow
from hivemind_helper.languages.compare.subtypes import ANYTHING, all_within, without_new_options
from hivemind_helper.languages.kinds import language_of

_MAX_EXPANSIONS = 200  # of names into their definitions, for one declaration
_MAX_GROWTH = 100_000  # characters in one expansion. A type that names itself twice doubles with each.
_QUALIFIER = re.compile(r"""("[^"]*")|\b[A-Za-z_]\w*\.(?=[A-Za-z_])""")
_NAME_OR_STRING = re.compile(r'"[^"]*"|[\w.$-]+')
Lookup = Callable[[str], Declaration | None]  # by name, in one file


class Severity(IntEnum):
    """The gravest one counts."""

    SAME = 0
    RESTATED = 1  # A first annotation, a narrower result: it reads differently, and its users are safe.
    RELAXED = 2
    REQUIRED = 3
    RETYPED = 4


@dataclass(eq=False, slots=True)
class SelfJudging(Declaration):
    """A declaration that says more than alternatives and members can, and so brings its own rules."""

    def severity_after(self, old: Declaration) -> Severity:
        raise NotImplementedError


def _unqualified(types: frozenset[str]) -> frozenset[str]:
    return frozenset(_QUALIFIER.sub(r"\1", text) for text in types)


def _qualifiers(types: frozenset[str]) -> set[str]:
    return {match[0] for text in types for match in _QUALIFIER.finditer(text) if not match[1]}


def _of_types(old: frozenset[str], new: frozenset[str], flow: Flow) -> Severity:
    # `UUID` is `uuid.UUID`, but `sql.DB` is not `gorm.DB`.
    if old != new and (_qualifiers(old) <= _qualifiers(new) or _qualifiers(old) >= _qualifiers(new)):
        old, new = _unqualified(old), _unqualified(new)
    if old == new:
        return Severity.SAME
    if old == {without_new_options(text, " ".join(old)) for text in new}:
        return Severity.RELAXED
    if not (old and new) or (flow == "out" and all_within(new, old)):
        return Severity.RESTATED
    return Severity.RELAXED if flow == "in" and all_within(old, new) else Severity.RETYPED


def of_limits(old: dict[str, float], new: dict[str, float], flow: Flow) -> Iterator[Severity]:
    """What is both written and read, as a column is, may admit more: its readers set no limit of their own."""
    for name in old.keys() | new.keys():
        was, now = old.get(name, inf), new.get(name, inf)
        if now < was:
            yield Severity.RESTATED if flow == "out" else Severity.RETYPED
        elif now > was:
            yield Severity.RETYPED if flow == "out" else Severity.RELAXED


def _substituted(text: str, name: str, meaning: str) -> str:
    return _NAME_OR_STRING.sub(lambda found: meaning if found[0] == name else found[0], text)


def _expanded(declaration: Declaration, lookup: Lookup, keep: frozenset[str]) -> Declaration:
    """With one of the names in its type replaced by what it stands for."""
    for text in sorted(declaration.type - keep):
        for name in _NAME_OR_STRING.findall(text):
            if not ((found := lookup(name)) and found.structural and found.type):
                continue
            if text.count(name) * sum(map(len, found.type)) > _MAX_GROWTH:
                return declaration
            if text == name or (len(found.type) == 1 and found.parameters is None):
                alternatives = declaration.type - {text} | {_substituted(text, name, other) for other in found.type}
                members = found.members if any(OBJECT in other for other in found.type) else declaration.members
                parameters = found.parameters if declaration.parameters is None else declaration.parameters
                return replace(declaration, type=alternatives, members=members, parameters=parameters)
    return declaration


class ShapeJudge:
    """Compares two forms of a declaration. Where their types differ, aliases are first written out."""

    def __init__(self, old_lookup: Lookup, new_lookup: Lookup) -> None:
        self._old, self._new, self._expansions = old_lookup, new_lookup, 0

    def severity(self, old: Declaration, new: Declaration, flow: Flow, built: bool = True) -> Severity:
        if not (old.shape and new.shape):
            return Severity.SAME
        if isinstance(new, SelfJudging):
            return new.severity_after(old)
        while old.type != new.type:
            if self._expansions == _MAX_EXPANSIONS:  # Types that contain themselves, and have not differed so far.
                return Severity.SAME
            wider = _expanded(old, self._old, new.type), _expanded(new, self._new, old.type)
            if wider == (old, new):
                break
            (old, new), self._expansions = wider, self._expansions + 1
        # In TypeScript, to leave a prop out is not to give it null.
        lost_null = flow == "in" and old.type - new.type == {"null"} and language_of(old.path) != "typescript"
        is_needed = (new.required and not old.required) or lost_null
        if built and flow != "out" and is_needed and new.type and new.type < old.type:
            return Severity.REQUIRED
        return max(self._findings(old, new, flow, built))

    def _findings(self, old: Declaration, new: Declaration, flow: Flow, built: bool) -> Iterator[Severity]:
        inner: Flow = "out" if new.parameters is not None and new.kind != "type" else flow
        yield _of_types(old.type, new.type, inner)
        yield from of_limits(old.limits, new.limits, inner)
        if old.mode and new.mode and old.mode != new.mode:
            yield Severity.RETYPED
        if built and old.required != new.required:
            if flow == "out":
                yield Severity.RESTATED if new.required else Severity.RETYPED
            else:
                yield Severity.REQUIRED if new.required else Severity.RELAXED
        if old.parameters is not None and new.parameters is not None:
            yield from self._of_parameters(old.parameters, new.parameters)
        elif old.type and new.type and new.kind != "type" and (old.parameters is None) != (new.parameters is None):
            yield Severity.RETYPED
        if old.type and new.type and not (old.type | new.type) & ANYTHING:
            yield from self._of_parts(old.members, new.members, inner)

    def _of_parts(self, old: dict[str, Declaration], new: dict[str, Declaration], flow: Flow) -> Iterator[Severity]:
        for name, part in old.items():
            yield self.severity(part, new[name], flow) if name in new else Severity.RETYPED
        for name in new.keys() - old.keys():
            yield Severity.REQUIRED if new[name].required and flow != "out" else Severity.RELAXED

    def _of_parameters(self, old: list[Declaration], new: list[Declaration]) -> Iterator[Severity]:
        """One with a name is known by that, and must also keep its position if it had one."""
        by_slot = {parameter.slot: parameter for parameter in new if parameter.slot}
        by_name = {parameter.name: parameter for parameter in new if parameter.name}
        gained = {parameter.name or parameter.slot: parameter for parameter in new}
        kept = {}
        for parameter in old:
            match = by_name.get(parameter.name) if parameter.name else by_slot.get(parameter.slot)
            kept[(match or parameter).name or parameter.slot] = parameter
        findings = list(self._of_parts(kept, gained, "in"))
        yield from findings
        shifted = any(part.slot and name in gained and gained[name].slot != part.slot for name, part in kept.items())
        if shifted and Severity.REQUIRED not in findings:
            yield Severity.RETYPED
