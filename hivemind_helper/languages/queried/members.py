"""Whether a mention of a member's name means the member of one type."""

import re
from functools import cache, cached_property

from hivemind_helper.languages.kinds import queried_language_of
from hivemind_helper.languages.naming import suggests, words
from hivemind_helper.languages.queried.index import Index, platform_of
from hivemind_helper.languages.queried.mentions import Mention, mentions, stated_types
from hivemind_helper.languages.queried.names import accessor_names, telling_words
from hivemind_helper.languages.queried.outline import Outline, Symbol
from hivemind_helper.languages.queried.scope import Target

_ITSELF = ("this", "self", "Self", "static", "super", "base", "parent", "class")
_UNDER_TEST = ("described_class", "subject")  # RSpec's words


class MemberUses:
    def __init__(self, index: Index, owner: Target, name: str, *, in_any_case: bool) -> None:
        """A contract may spell the name otherwise than the code does, so its key is taken `in_any_case`."""
        self._index, self._owner, self._name, self._in_any_case = index, owner, name, in_any_case
        self._declared = [member for part in owner.declared for member in part.members if member.name == name]
        self._is_private = bool(self._declared) and not any(each.is_public for each in self._declared)
        self._stated_types, self._names_owner = cache(stated_types), cache(self._mentions_owner)
        plain, platform = name.removesuffix("="), platform_of(owner.home)
        spellings = [*map(re.escape, sorted(accessor_names(plain) if platform == "jvm" else [plain]))]
        if in_any_case and plain.isidentifier():
            spellings.append(f"(?i:(?:get|set|is)?{'_?'.join(words(plain))})")
        self.needle = max(telling_words(plain) or words(plain), key=len)
        self.pattern = rf"(?<!\w)(?:{'|'.join(spellings)})(?!\w{'|[?!](?!=)' if platform == 'ruby' else ''})"

    def is_use(self, mention: Mention) -> bool:
        if declared := mention.declaration:
            return self._is_overridden_by(declared, mention.file)
        if not self._in_any_case and not self._fits(mention):
            return False
        if not self._in_any_case and self._owner.is_left_visible(mention.file, self._declared):
            return False
        return self._is_on_the_owner(mention, mention.receiver) if mention.is_accessed else self._is_bare_use(mention)

    def _is_overridden_by(self, symbol: Symbol, file: Outline) -> bool:
        inherits = symbol.owner and self._owner.name in symbol.owner.bases
        return bool(inherits and symbol.overrides and symbol.name == self._name and self._names_owner(file))

    def _fits(self, mention: Mention) -> bool:
        """Java calls the accessors of Kotlin's properties, and Kotlin has properties for Java's accessors."""
        if self._name.endswith("="):
            return mention.is_assigned and mention.is_accessed
        if mention.name == self._name:
            return True
        if mention.language == queried_language_of(self._owner.home):  # Lombok's getter of a boolean
            return mention.language == "java" and self._name.startswith("get") and mention.name == f"is{self._name[3:]}"
        if mention.language == "java":
            return mention.is_called and len(mention.name) > len(self._name)
        return not mention.after.startswith("(") and mention.is_assigned == self._name.startswith("set")

    def _is_on_the_owner(self, mention: Mention, receiver: Mention) -> bool:
        file, owner = mention.file, self._owner.name
        if receiver.name == owner and self._owner.is_meant(file, receiver.qualifier):
            return True
        if receiver.name in _ITSELF:
            return self._is_inside(file)
        if receiver.name in _UNDER_TEST and re.search(rf"describe\b.*\b{re.escape(owner)}\b(?!::)", file.code):
            return self._names_owner(file)
        if self._is_heir(receiver.name, file):
            return True
        is_a_type = receiver.name[:1].isupper() and not _may_be_a_property(receiver)
        is_a_constant = self._name[0].isupper() and mention.language != "c_sharp"
        if self._extends_another_type:
            imports_it = any(each[-2:] == (owner, self._name) for each in file.imports)
            return imports_it or self._is_inside(file) or (mention.language == "c_sharp" and self._is_telling(file))
        if mention.language == "rust" and mention.before.endswith("::"):
            return False  # It is reached through another type, or a module.
        if is_a_constant or (is_a_type and not receiver.is_called and receiver.name not in self._stated_types(file)):
            return False
        if stated := None if receiver.is_called else self._stated_types(file).get(receiver.name):
            return (owner in stated and self._names_owner(file)) or any(self._is_heir(each, file) for each in stated)
        if not (self._owner.exists or self._names_owner(file)):
            return False  # The type may only have been renamed, which is nothing to code that never names it.
        if receiver.name and suggests(receiver.name, owner, in_any_role=False):
            is_ambiguous = any(suggests(receiver.name, rival.name, in_any_role=False) for rival in self._rivals)
            return self._names_owner(file) or not (is_ambiguous or self._owner.has_namesakes)
        return self._is_telling(file)

    def _is_bare_use(self, mention: Mention) -> bool:
        file, owner, language = mention.file, self._owner.name, mention.language
        if _may_be_given(mention) and mention.opener == owner:
            return self._names_owner(file) and not self._is_private
        if language == "java" and mention.before.endswith("case ") and mention.name.isupper():
            return self._names_owner(file) and not self._rivals
        if mention.is_a_label or mention.before.endswith(("@", ":", "$")) or self._may_be_a_variable(mention):
            return False
        brings_it_in = [(owner, mention.name), (owner, "*")]
        if any(each[-2:] in brings_it_in or (language == "c_sharp" and each[-1] == owner) for each in file.imports):
            return self._names_owner(file) and not self._declares_its_own(file)
        is_imported_from_another = any(each[-1] == mention.name for each in file.imports)
        return language not in ("rust", "php") and not is_imported_from_another and self._is_inside(file)

    def _may_be_a_variable(self, mention: Mention) -> bool:
        if mention.is_called or not mention.name.lstrip("_")[:1].islower():
            return False
        name = re.escape(mention.name)
        assigned_or_typed = rf"(?<![.\w@]){name}(?: =(?!=)|: )|[\w>] {name}[,)]"
        ruby_parameter = rf"(?:def |\|).*\b{name}[,)|]"
        return bool(re.search(f"{assigned_or_typed}|{ruby_parameter}", mention.file.code))

    def _is_inside(self, file: Outline) -> bool:
        """Whether the file has a part of the owner, or something that inherits from it or extends it."""
        if self._declares_its_own(file) or (self._is_private and not self._in_any_case):
            return False
        if any(self._owner.name in (each.name, *each.bases, each.receiver) for each in file.symbols):
            return self._names_owner(file)
        return self._owner.is_above([each for each in file.symbols if each.bases])

    def _declares_its_own(self, file: Outline) -> bool:
        own = (each for each in file.symbols if each.name == self._name)
        return any(not each.owner or each.owner.name != self._owner.name for each in own)

    def _is_heir(self, name: str, file: Outline) -> bool:
        """Whether a type of this name gets the member from the owner, and has none of its own."""
        is_another_type = name[:1].isupper() and name != self._owner.name
        types = self._index.at_hand(name, file.path) if is_another_type else []
        has_its_own = any(member.name == self._name for each in types for member in each.members)
        return not has_its_own and self._owner.is_above(types)

    def _mentions_owner(self, file: Outline) -> bool:
        found = mentions(file, rf"(?<!\w){re.escape(self._owner.name)}(?!\w)")
        return any(self._owner.is_meant(file, mention.qualifier) for mention in found)

    @property
    def _extends_another_type(self) -> bool:
        """Then it is called on that type, and not on its owner. For one that is gone, the owner's name must tell."""
        if self._declared:
            return any(each.receiver for each in self._declared)
        return self._owner.name.endswith("Extensions")

    def _is_telling(self, file: Outline) -> bool:
        """Whether the name alone says whose member it is, when nothing is known of what stands before it."""
        telling = telling_words(self._name)
        is_rare = len(telling) > 1 or (telling and len(words(self._name)) > 1 and self._names_owner(file))
        return bool(is_rare) and not self._rivals

    @cached_property
    def _rivals(self) -> list[Symbol]:
        """The other types that have a member of this name, and did not get it from the owner."""
        members = self._index.members(self.needle, self.pattern, self._owner.home)
        others = [each for each in members if each.is_public and each not in self._declared]
        # Once the owner has lost it, an heir that declares it has it for its own.
        inherited = [each for each in others if each.owner and (self._declared or each.overrides)]
        from_it = [each for each in inherited if each.owner and self._owner.is_above([each.owner])]
        return [each.owner or each for each in others if each not in from_it]


def _may_be_given(mention: Mention) -> bool:
    """By name, to a constructor or in a literal."""
    if mention.language == "rust":
        return mention.after.lstrip().startswith((":", ",", "}"))
    if mention.is_a_label:
        return mention.language in ("c_sharp", "php")
    return mention.is_assigned and mention.language in ("c_sharp", "kotlin")


def _may_be_a_property(mention: Mention) -> bool:
    """In C# one begins with a capital, as a type does. After a namespace it is a type."""
    namespaces = {each[:1] for each in (("System",), mention.file.namespace, *mention.file.imports) if each}
    return mention.language == "c_sharp" and mention.is_accessed and mention.qualifier[:1] not in namespaces
