"""The lines that use a key, by what stands before each mention and by the file's imports. No type is inferred."""

import re
from collections.abc import Sequence

from hivemind_helper.languages.kinds import is_source
from hivemind_helper.languages.naming import words
from hivemind_helper.languages.queried.index import Index, platform_of
from hivemind_helper.languages.queried.members import MemberUses
from hivemind_helper.languages.queried.mentions import Mention, mentions
from hivemind_helper.languages.queried.names import telling_words
from hivemind_helper.languages.queried.scope import Target
from hivemind_helper.languages.records import Query, Snapshot, Use


class QueriedSearch:
    def __init__(self, project: Snapshot) -> None:
        self._index = Index(project)

    def refined(self, by_text: set[Use], query: Query, within: Sequence[str] | None) -> set[Use]:
        """On the platform that declares the key, its uses take the place of those that the text suggests."""
        *outer, name = re.split(r"\.|::|#|\\", query.key.removesuffix("()"))
        if query.lacking or not all(re.fullmatch(r"[\w$]+[?!=]?", part) for part in (*outer, name)):
            return by_text
        subject = outer[-1] if outer else name
        homes = self._homes(subject, query.defined_in, within)
        found = {use for use in by_text if platform_of(use.path) not in map(platform_of, homes)}
        if homes and query.defined_in and not _may_cross_languages(outer, name):
            found.clear()
        for home in homes:
            target = Target(self._index, subject, home, tuple(outer[:-1]), is_an_owner=bool(outer))
            if query.imported_as:
                target.keep_to(tuple(query.imported_as.split(".")[:-1]))
            finder: MemberUses | _NameUses = _NameUses(self._index, target)
            if outer:
                finder = MemberUses(self._index, target, name, in_any_case=not query.defined_in)
            for path in self._index.matching(finder.needle, finder.pattern, home, within):
                places = mentions(self._index.file(path), finder.pattern)
                found.update(Use(path, mention.line) for mention in places if finder.is_use(mention))
        return found

    def _homes(self, name: str, defined_in: str, within: Sequence[str] | None) -> list[str]:
        if defined_in:
            return [defined_in] if platform_of(defined_in) else []
        if not any(map(platform_of, self._index.snapshot.paths if within is None else within)):
            return []
        declared = self._index.declarations(name, "")
        return sorted({each.path for each in declared if each.role in ("type", "function") and is_source(each.path)})


def _may_cross_languages(outer: list[str], name: str) -> bool:
    """A template or a front end may name a member or a type. A plain word or a constant there is its own."""
    return bool(outer) or (name[0].isupper() and not name.isupper() and len(words(name)) > 1)


class _NameUses:
    """Of a type, or of a function or a constant outside any type."""

    def __init__(self, index: Index, target: Target) -> None:
        self._index, self._target = index, target
        self.needle, self.pattern = target.name, rf"(?<![\w$]){re.escape(target.name)}(?![\w$])"

    def is_use(self, mention: Mention) -> bool:
        file, target = mention.file, self._target
        if mention.declaration or target.is_left_visible(file, target.declared):
            return False
        if mention.name.islower() and re.match("::(?!<)", mention.after):
            return False  # a module with the name of a function
        is_qualified = mention.qualifier and not (mention.before.endswith(".") and mention.language in ("rust", "ruby"))
        if is_qualified and target.is_meant(file, mention.qualifier):
            return True
        if mention.is_accessed and (mention.qualifier or not mention.before.endswith("::")):
            return mention.language == "kotlin" and self._may_be_an_extension(mention) and target.is_meant(file, ())
        return not (is_qualified or self._may_be_another_thing(mention)) and target.is_meant(file, ())

    def _may_be_another_thing(self, mention: Mention) -> bool:
        """A member, a variable or a named argument."""
        file, name = mention.file, mention.name
        has_such_a_member = any(each.name == name and (each.owner or each.is_local) for each in file.symbols)
        if name[0].isupper():
            is_used_as_a_value = has_such_a_member and mention.after[0] in ".;),("
            is_a_property = mention.is_assigned or mention.is_a_label or is_used_as_a_value
            return mention.language == "c_sharp" and is_a_property and not mention.before.endswith("new ")
        if mention.language in ("rust", "php"):
            return not (mention.after.startswith(("(", "::<")) or re.search(r"\buse\s[^;()]*$", mention.before))
        is_plain_word = len(words(name)) == 1 and not mention.is_called
        return has_such_a_member or is_plain_word or mention.is_assigned or mention.is_a_label

    def _may_be_an_extension(self, mention: Mention) -> bool:
        """Kotlin calls one as if it were a member."""
        if self._target.declared and not any(each.receiver for each in self._target.declared):
            return False
        if any(each[-1] == mention.name for each in mention.file.imports):
            return True
        is_a_member_too = any(each.owner for each in self._index.members(self.needle, self.pattern, self._target.home))
        return mention.name[0].islower() and bool(telling_words(mention.name)) and not is_a_member_too
