"""The lines that use a key, by what stands before each mention and by the file's imports. No type is inferred."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from hivemind_helper.languages.kinds import is_source
from hivemind_helper.languages.limits import MAX_SEARCHED
from hivemind_helper.languages.naming import flat, suggests, words
from hivemind_helper.languages.queried.index import Index, platform_of
from hivemind_helper.languages.queried.names import SEPARATOR, Name, accessor_names
from hivemind_helper.languages.queried.outline import Outline, Symbol
from hivemind_helper.languages.queried.scope import Target
from hivemind_helper.languages.records import Query, Snapshot, Use

_ACCESS = re.compile(r"(?:[?!&]*\.|\??->|::)\s*\$?$")
_LAST_NAME = re.compile(r"(\w+)(?:(?:::)?<[^()]*>)?[?!]*\s*$")
_ITSELF = ("this", "self", "Self", "static", "super", "base", "parent", "described_class", "subject")
_FILLER_WORDS = {"get", "set", "is", "to", "as", "has", "add", "with", "into", "from", "on", "mut", "all", "of"}
_CONTEXT_CHARS = 300


class QueriedSearch:
    def __init__(self, project: Snapshot) -> None:
        self._index = Index(project)

    def refined(self, by_text: set[Use], query: Query, within: Sequence[str] | None) -> set[Use]:
        """On the platform that declares the key, its uses take the place of those that the text suggests."""
        *outer, name = re.split(r"\.|::|#|\\", query.key.removesuffix("()"))
        if query.lacking or not all(re.fullmatch(r"\w+[?!=]?", part) for part in (*outer, name)):
            return by_text
        homes = self._homes(outer[-1] if outer else name, query.defined_in, within)
        found = {use for use in by_text if platform_of(use.path) not in map(platform_of, homes)}
        if homes and query.defined_in and not _may_cross_languages(outer, name):
            found.clear()
        for home in homes:
            target = Target(self._index, outer[-1] if outer else name, home, tuple(outer[:-1]))
            finder = _MemberUses(self._index, target, name, bool(query.defined_in)) if outer else _NameUses(target)
            for path in self._index.matching(finder.needle, finder.pattern, home, within):
                found.update(Use(path, line) for line in _lines(finder, self._index.file(path)))
        return found

    def _homes(self, name: str, defined_in: str, within: Sequence[str] | None) -> list[str]:
        if defined_in:
            return [defined_in] if platform_of(defined_in) else []
        if not any(map(platform_of, self._index.snapshot.paths if within is None else within)):
            return []
        declared = self._index.declarations(name, "")
        return sorted({each.path for each in declared if each.role in ("type", "function") and is_source(each.path)})


def _may_cross_languages(outer: list[str], name: str) -> bool:
    """A template or a front end may name a member or a type. A plain word there is more likely its own."""
    return bool(outer) or (name[0].isupper() and len(words(name)) > 1)


def _lines(finder: "_NameUses | _MemberUses", file: Outline) -> Iterator[int]:
    for found in re.finditer(finder.pattern, file.code):
        line = file.code.count("\n", 0, found.start()) + 1
        before = file.code[max(0, found.start() - _CONTEXT_CHARS) : found.start()]
        declared = [
            s for s in file.symbols if s.line == line and s.name.rstrip("=") == found[0] and s.role != "reexport"
        ]
        if declared and declared[0].role != "extension" and not (_ACCESS.search(before) and declared[0].is_local):
            is_use = finder.is_overridden_by(file, declared[0])
        else:
            is_use = finder.is_use(file, found[0], before, file.code[found.end() : found.end() + _CONTEXT_CHARS])
        if is_use:
            yield line


def _qualifier(before: str) -> Name:
    found = re.search(rf"(?<!\w)(?:\w+{SEPARATOR})+$", before)
    return tuple(re.split(SEPARATOR, found[0])[:-1]) if found else ()


def _is_called(after: str) -> bool:
    return bool(re.match(r"(?:(?:::)?<[^()\n]*>)?[ \t]*[({]", after))


class _NameUses:
    """Of a type, or of a function or a constant outside any type."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self.needle, self.pattern = target.name, rf"(?<![\w$]){re.escape(target.name)}(?!\w)"

    def is_overridden_by(self, file: Outline, symbol: Symbol) -> bool:
        return False

    def is_use(self, file: Outline, name: str, before: str, after: str) -> bool:
        target = self._target
        if target.is_hidden_but_from(file, target.declared):
            return False
        if name[0].isupper():
            is_a_member = _ACCESS.search(before) and not _qualifier(before) and not before.endswith("::")
            is_a_label = re.match(r"\s*(?:=(?![=>])|:(?!:))", after) and platform_of(file.path) == "c_sharp"
            return not (is_a_member or is_a_label) and target.is_meant(file, _qualifier(before))
        if _qualifier(before) and target.is_meant(file, _qualifier(before)):
            return platform_of(file.path) == "jvm" or not before.endswith(".")
        if _ACCESS.search(before) and not (platform_of(file.path) == "jvm" and self._may_extend(file)):
            return False
        is_imported = any(each[-1] == name for each in file.imports)
        if not is_imported and any(s.name == name and s.owner for s in file.symbols):
            return False
        is_in_an_import = re.search(r"\buse\s[^;()]*$", before)
        is_plain_word = len(words(name)) == 1 or platform_of(file.path) in ("rust", "php")
        may_be_a_variable = is_plain_word and not (_is_called(after) or is_in_an_import or _ACCESS.search(before))
        return not may_be_a_variable and target.is_meant(file, ())

    def _may_extend(self, file: Outline) -> bool:
        """Kotlin calls an extension as if it were a member."""
        declared = self._target.declared
        return any(each.receiver for each in declared) if declared else len(words(self._target.name)) > 1


class _MemberUses:
    def __init__(self, index: Index, owner: Target, name: str, is_exact: bool) -> None:
        """A contract's key is not `is_exact`: it may spell the name in another case."""
        self._index, self._owner, self._name, self._is_exact = index, owner, name, is_exact
        self._declared = [member for part in owner.declared for member in part.members if member.name == name]
        bare = name.removesuffix("=")
        self._telling_words = [word for word in words(bare) if word not in _FILLER_WORDS]
        self.needle = max(self._telling_words or [bare], key=len)
        spellings = "|".join(
            map(re.escape, sorted(accessor_names(bare) if platform_of(owner.home) == "jvm" else [bare]))
        )
        if not is_exact:
            spellings = f"(?i:(?:get|set|is)?{'_?'.join(words(bare))}){re.escape(bare[len(bare.rstrip('?!')) :])}"
        ending = r"(?=\s*(?:[-+|]*)=(?![=~>]))" if name.endswith("=") else ""
        ending += r"(?![?!](?!=))" if platform_of(owner.home) == "ruby" else ""
        self.pattern = rf"(?<!\w)(?:{spellings})(?!\w){ending}"
        self._holders: dict[str, set[str]] = {}

    def is_overridden_by(self, file: Outline, symbol: Symbol) -> bool:
        inherits = symbol.owner and self._owner.name in symbol.owner.bases
        return bool(inherits and symbol.overrides and symbol.name == self._name and self._names_owner(file))

    def is_use(self, file: Outline, spelled: str, before: str, after: str) -> bool:
        if self._is_exact and not self._is_spelled_right(file, spelled, after):
            return False
        if self._is_exact and self._owner.is_hidden_but_from(file, self._declared):
            return False
        if not (access := _ACCESS.search(before)):
            return self._is_bare_use(file, spelled, before, after)
        before = before[: access.start()].rstrip()
        is_a_result = before.endswith(")")
        found = _LAST_NAME.search(before := _without_arguments(before))
        receiver = found[1] if found else ""
        if receiver == "new" and found and (made := _LAST_NAME.search(before[: found.start()].rstrip(".:"))):
            receiver = made[1]
        if found and receiver == self._owner.name:
            return self._owner.is_meant(file, _qualifier(before[: before.rfind(receiver)])) or self._is_telling(file)
        if receiver in _ITSELF or before.endswith("self.class"):
            return self._is_inside(file)
        if self._name[0].isupper() and platform_of(file.path) != "c_sharp" and not self._is_heir(receiver, file):
            return False  # A constant or a nested type is reached through its type.
        if not is_a_result and receiver in self._holders_in(file):
            return True
        if self._is_heir(receiver, file):
            return not any(each.name == receiver for each in self._rivals)
        if self._is_of_another_type(file, receiver, is_a_result):
            return False
        if receiver and suggests(receiver, self._owner.name, in_any_role=False):
            return self._names_owner(file) or not any(
                suggests(receiver, r.name, in_any_role=False) for r in self._rivals
            )
        return self._is_telling(file)

    def _is_spelled_right(self, file: Outline, spelled: str, after: str) -> bool:
        """Java calls the accessors of Kotlin's properties, and Kotlin has properties for Java's accessors."""
        language = file.path.rpartition(".")[2]
        if spelled != self._name.removesuffix("="):
            is_assigned = bool(re.match(r"\s*=(?!=)", after))
            if language == self._owner.home.rpartition(".")[2]:
                return language == "java" and flat(spelled) == f"is{flat(self._name).removeprefix('get')}"
            if language == "java":
                return _is_called(after) and len(spelled) > len(self._name)
            return not after.startswith("(") and is_assigned == self._name.startswith("set")
        return True

    def _is_bare_use(self, file: Outline, spelled: str, before: str, after: str) -> bool:
        language, owner = file.path.rpartition(".")[2], re.escape(self._owner.name)
        if any(each[-2:] in ((self._owner.name, spelled), (self._owner.name, "*")) for each in file.imports):
            return self._names_owner(file) and not self._declares_its_own(file)
        if re.search(rf"\b{owner}(?:<[^()]*>)?(?:\(\))?\s*[({{](?:[^(){{}};]|\([^()]*\))*$", before):
            is_given = re.match(r"\s*[:,}]" if language == "rs" else r"\s*(?:=(?![=>])|:(?!:))", after)
            if is_given and re.search(r"[({,]\s*$", before):  # in a literal of the owner, or to its constructor
                return self._names_owner(file)
        if language == "java" and before.endswith("case ") and spelled.isupper():
            return self._names_owner(file) and not self._rivals
        if language in ("rs", "php") or before.endswith(("@", ":")) or re.match(r":(?!:)", after):
            return False
        is_a_variable = re.search(
            rf"(?<![.\w]){re.escape(spelled)}(?: =(?!=)|: )|[\w>|] {re.escape(spelled)}[,)]", file.code
        )
        if spelled[0].islower() and not _is_called(after) and (is_a_variable or self._name.endswith("=")):
            return False
        return self._is_inside(file) or (self._owner.name,) in {each[-1:] for each in file.imports if language == "cs"}

    def _is_inside(self, file: Outline) -> bool:
        """Whether the file has a part of the owner, or a type that inherits from it."""
        if self._declares_its_own(file) or (self._is_exact and self._declared and not self._declared[0].is_public):
            return False
        types = [each for each in file.symbols if each.role in ("type", "extension")]
        if any(self._owner.name in (each.name, *each.bases, each.receiver) for each in file.symbols):
            return self._names_owner(file)
        return any(self._owner.is_among(self._index.lineage([each])) for each in types if each.bases)

    def _declares_its_own(self, file: Outline) -> bool:
        own = (each for each in file.symbols if each.name == self._name and not each.overrides)
        return any(not each.owner or each.owner.name != self._owner.name for each in own)

    def _is_heir(self, name: str, file: Outline) -> bool:
        types = self._index.declarations(name, file.path) if name[:1].isupper() else []
        return any(self._owner.is_among(self._index.lineage([each])) for each in types if each.bases)

    def _names_owner(self, file: Outline) -> bool:
        mentions = re.finditer(rf"(?<!\w){re.escape(self._owner.name)}(?!\w)", file.code)
        qualifiers = {_qualifier(file.code[max(0, each.start() - _CONTEXT_CHARS) : each.start()]) for each in mentions}
        return any(self._owner.is_meant(file, qualifier) for qualifier in qualifiers)

    def _holders_in(self, file: Outline) -> set[str]:
        if file.path not in self._holders:
            is_named = self._names_owner(file)
            self._holders[file.path] = _variables(file, re.escape(self._owner.name)) if is_named else set()
        return self._holders[file.path]

    def _is_of_another_type(self, file: Outline, receiver: str, is_a_result: bool) -> bool:
        if receiver[:1].isupper() and (platform_of(file.path) != "c_sharp" or not self._extends_others):
            return platform_of(file.path) != "c_sharp" or not is_a_result
        if is_a_result or self._extends_others:
            return False
        stated = _stated_types(file, receiver) - {self._owner.name}
        return bool(stated) and not any(self._is_heir(each, file) for each in stated)

    @cached_property
    def _extends_others(self) -> bool:
        """C# calls an extension method on its first argument, and need never name its class."""
        return any(each.receiver for each in self._declared) or self._owner.name.endswith("Extensions")

    def _is_telling(self, file: Outline) -> bool:
        """Whether the name alone says whose member it is, when nothing is known of what stands before it."""
        is_named, is_rare = self._names_owner(file), len(self._telling_words) > 1
        if not (is_rare or (is_named and len(words(self._name)) > 1)):
            return False
        rivals = [
            rival for rival in self._rivals if not is_named or re.search(rf"\b{re.escape(rival.name)}\b", file.code)
        ]
        return not rivals

    @cached_property
    def _rivals(self) -> list[Symbol]:
        """The other types that have a member of this name, and did not get it from the owner."""
        paths = self._index.matching(self.needle, self.pattern, self._owner.home)[: MAX_SEARCHED * 4]
        symbols = [s for path in paths for s in self._index.file(path).symbols if re.fullmatch(self.pattern, s.name)]
        owners = [each.owner or each for each in symbols if each.is_public and each not in self._declared]
        return [each for each in owners if not self._owner.is_among(self._index.lineage([each]))]


def _without_arguments(text: str) -> str:
    """`a.b` for `a.b(c(d))`."""
    depth = 0
    for offset in range(len(text) - 1, -1, -1) if text.endswith(")") else ():
        depth += (text[offset] == ")") - (text[offset] == "(")
        if not depth:
            inner = re.fullmatch(r"\((new [\w\\.]+).*\)", text[offset:])
            return text[:offset] + (f" {inner[1]}" if inner and not text[offset - 1 : offset].isalnum() else "")
    return text


_TYPE_THEN_NAME = r"\b({type})(?:<[^()=;\n]*>)?\??[ \t]+&?\$?({name})\s*(?=[=;,):{{]|in\b)"
_NAME_THEN_TYPE = (
    r"\b({name})(?::\s*|\s*=\s*)(?:&(?:'\w+ )?|mut |dyn |impl |new |(?:Arc|Rc|Box)<)*\\?(?:\w+(?:::|\.|\\))*({type})\b"
)


def _variables(file: Outline, type_name: str) -> set[str]:
    """Those that the file declares with this type, or makes from it."""
    typed = re.findall(_TYPE_THEN_NAME.format(type=type_name, name=r"\w+"), file.code)
    made = re.findall(_NAME_THEN_TYPE.format(type=type_name, name=r"\w+"), file.code)
    return {name for _, name in typed} | {name for name, _ in made}


def _stated_types(file: Outline, variable: str) -> set[str]:
    if not variable:
        return set()
    typed = re.findall(_TYPE_THEN_NAME.format(type=r"[A-Z]\w+|string", name=variable), file.code)
    made = re.findall(_NAME_THEN_TYPE.format(type=r"[A-Z]\w+", name=variable) + r"(?![.:](?!:?new\b))", file.code)
    return {name for name, _ in typed} | {name for _, name in made}
