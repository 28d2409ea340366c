"""Which of some edits are a contract's own, whether they bear out its text, and which names they take away. Pure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hivemind_helper.clone.globs import covers
from hivemind_helper.code.content import Content, words
from hivemind_helper.code.diffs import Edit, FileChange
from hivemind_helper.languages.records import InterfaceChange
from hivemind_helper.languages.text import (
    FieldMatcher,
    Matcher,
    NameMatcher,
    block,
    declared,
    definitions_in,
    lines_using,
    matchers,
    members,
    parse_symbol,
)

_SAYS_NOTHING = re.compile(
    "the|and|for|was|now|not|are|but|has|its|with|from|that|this|all|any|new|old|use|into|only|when|than"
)
_MAX_NAMES = 10
_BEFORE, _AFTER = 0, 1  # the sides of an edit
_A_VALUE = re.compile(r"""(["'`]).*?\1(?!\s*\??:|\s+\w)""")  # as in an enum of strings. It may be unpushed.
_SQL_TAKES_AWAY = re.compile(r"(?i)\b(?:rename\s+(?:column\s+)?|drop\s+column\s+(?:if exists\s+)?)\W?(\w+)")


@dataclass
class Contract:
    """One version of it."""

    symbols: list[str]  # with those of the contracts that it replaces
    paths: list[str]
    text: str = ""
    was: str = ""
    breaking: bool = False

    @cached_property
    def matchers(self) -> list[Matcher]:
        return matchers(self.symbols)

    @cached_property
    def gained(self) -> set[str]:
        """The words that its text has, and the version before had not."""
        return _words([self.text]) - _words([self.was])

    @cached_property
    def lost(self) -> set[str]:
        return _words([self.was]) - _words([self.text])


def _words(lines: Iterable[str]) -> set[str]:
    found = {word for line in lines for word in words(line.lower()) if len(word) > 2 or word.isdigit()}
    return {word for word in found if not _SAYS_NOTHING.fullmatch(word)}


def own_edits(contract: Contract, files: Sequence[FileChange]) -> list[FileChange]:
    """The files, with only those edits, each cut down to the contract's lines."""
    if contract.paths:
        files = [file for file in files if _is_under(contract.paths, file)]
    found = [replace(file, edits=edits) for file in files if (edits := _within_its_lines(contract, file))]
    moved = [file for file in files if contract.breaking and file.source in contract.paths and file.source != file.path]
    if found or moved or not (contract.breaking or contract.paths):
        return found or moved
    # Its definition is elsewhere or cannot be found, so only the words can tell.
    mentioning = [file for file in files if contract.paths or _mentions(contract, file)]
    return [replace(file, edits=edits) for file in mentioning if (edits := _by_words(contract, file))]


def _is_under(patterns: list[str], file: FileChange) -> bool:
    return any(covers(pattern, path) for pattern in patterns for path in (file.source, file.path) if path)


def _mentions(contract: Contract, file: FileChange) -> bool:
    text = f"{file.before.text}\n{file.after.text}".lower()
    return any(matcher.needle and matcher.needle in text for matcher in contract.matchers)


def _its_lines(contract: Contract, content: Content) -> set[int]:
    text = content.text or ""
    anchors = definitions_in(contract.matchers, text)
    if contract.paths and not anchors:
        anchors = [number - 1 for number in lines_using(contract.matchers, text)]
    return {index for anchor in anchors[:50] for index in block(content.lines, anchor)}


def _within_its_lines(contract: Contract, file: FileChange) -> list[Edit]:
    old, new = (
        _its_lines(contract, side) if _mentions(contract, file) else set() for side in (file.before, file.after)
    )
    # Where the search cannot find it, its author's word stands. But a new thing may simply not be written yet.
    is_named = file.name in contract.paths and (contract.breaking or not contract.text)
    if contract.paths and not (old or new) and (is_named or not _is_searchable(contract)):
        return file.edits
    own = [edit for edit in file.edits if old.intersection(edit.old) or new.intersection(edit.new)]
    return [Edit(_cut(edit.old, old), _cut(edit.new, new)) for edit in own]


def _is_searchable(contract: Contract) -> bool:
    """A key such as `Orders API` names nothing in the code, so all of its files are its lines."""
    return any(not isinstance(matcher, NameMatcher) or matcher.name.isidentifier() for matcher in contract.matchers)


def _cut(lines: range, own: set[int]) -> range:
    inside = own.intersection(lines)
    return range(min(inside), max(inside) + 1) if inside else lines


def _by_words(contract: Contract, file: FileChange) -> list[Edit]:
    def fits(alone: list[FileChange]) -> bool:
        return bears_out(contract, alone) or bool(contract.breaking and _only_on(_BEFORE, contract, alone))

    return [edit for edit in file.edits if fits([replace(file, edits=[edit])])]


def _sides(files: Sequence[FileChange]) -> tuple[list[str], list[str]]:
    """The lines that the edits take out, and those that they bring in."""
    removed = [file.before.lines[index] for file in files for edit in file.edits for index in edit.old]
    return removed, [file.after.lines[index] for file in files for edit in file.edits for index in edit.new]


def _turned(files: Sequence[FileChange]) -> tuple[set[str], set[str]]:
    """The words that the edits take out, and those that they bring in."""
    old, new = map(_words, _sides(files))
    return old - new, new - old


def bears_out(contract: Contract, files: Sequence[FileChange]) -> bool:
    """Whether the code moves the way that the text has."""
    out, brought = _turned(files)
    return bool(brought & contract.gained or out & contract.lost)


def keeps_the_old_shape(contract: Contract, files: Sequence[FileChange], *, in_doubt: bool = False) -> bool:
    """Whether the edits only add, and leave what a break drops from the text. Prose drops words that mean nothing."""
    gives_a_shape = 2 * len(contract.lost) <= len(_words([contract.was]))
    if not contract.breaking or not (gives_a_shape or in_doubt):
        return False
    kept = contract.lost & _words(file.after.lines[i] for file in files for i in _its_lines(contract, file.after))
    return bool(kept) and not any(line.strip() for line in _sides(files)[_BEFORE])


def contradicts(contract: Contract, files: Sequence[FileChange]) -> bool:
    """Whether it moves the other way: it is the code of an earlier version, or of one still to be published."""
    out, brought = _turned(files)
    # The text of a break often names what it takes away.
    says_so = contract.breaking and (not contract.was or _only_on(_BEFORE, contract, files))
    leaves = out & contract.gained and not says_so
    return bool(leaves or brought & contract.lost) and not bears_out(contract, files)


def introduces(contract: Contract, files: Sequence[FileChange]) -> bool:
    """Whether they define what was not there before."""
    return any(_its_lines(contract, file.after) for file in files) and not any(
        _its_lines(contract, file.before) for file in files
    )


def _only_on(side: int, contract: Contract, files: Sequence[FileChange]) -> list[str]:
    """The symbols that the edits have on this side only."""
    lines = ["\n".join(each) for each in _sides(files)]
    texts = ["\n".join((file.before, file.after)[index].text or "" for file in files) for index in (_BEFORE, _AFTER)]

    def has(symbol: str, index: int) -> bool:
        wanted = matchers([symbol])
        named = isinstance(wanted[0], FieldMatcher) and wanted[0].field in map(declared, lines[index].split("\n"))
        return named or bool(lines_using(wanted, lines[index], texts[index]))

    gone = [symbol for symbol in contract.symbols if symbol and has(symbol, side) and not has(symbol, 1 - side)]
    return [symbol for symbol in gone if not definitions_in(matchers([symbol]), texts[1 - side])]


def former_names(contract: Contract, files: Sequence[FileChange], breaks: Sequence[InterfaceChange]) -> list[str]:
    """What the parsers say it was called, if it is published under its new name. `files` have only its own edits."""
    symbols = {_plain(symbol) for symbol in contract.symbols}
    symbols |= {symbol.rpartition(".")[2] for symbol in symbols if symbol[:1].islower()}
    is_new = bool(_only_on(_AFTER, contract, files))

    def is_its_old_name(change: InterfaceChange) -> bool:
        now = _plain(change["now"])
        if now and not symbols.isdisjoint((now, now.rpartition(".")[2])):
            return True
        # The edit that brings it takes this away, though the two are too unlike to be taken for one.
        edits = (edit for file in files if file.source == change["source"] for edit in file.edits)
        return is_new and change["how"] == "removed" and any(change["old_line"] - 1 in edit.old for edit in edits)

    found = [each["key"] for each in breaks if each["kind"] != "export" and is_its_old_name(each)]
    return [key for key in found if key.rpartition(".")[0] not in found]


def _plain(symbol: str) -> str:
    """A route may be published without its method, and a function with its module or its brackets."""
    path = re.sub(r"\{[^}]*\}|<[^>]*>|(?<=/):\w+", "{}", symbol.rpartition(" ")[2]).rstrip("/")
    return path if "/" in symbol else symbol.removesuffix("()")


def changed_names(
    contract: Contract, files: Sequence[FileChange], former: Sequence[str]
) -> tuple[list[str], list[str], list[str]]:
    """Those that the edits remove, add and retype."""
    before = {name: line for file in files for name, line in members(file.before.lines).items()}
    after = {name: line for file in files for name, line in members(file.after.lines).items()}
    old, new = ({" ".join(line.split()) for line in side} for side in _sides(files))
    was = [name for name, (line, _) in before.items() if line in old]
    now = [name for name, (line, _) in after.items() if line in new and not _A_VALUE.match(line)]
    # A migration adds a line to take a column away.
    columns = set(_SQL_TAKES_AWAY.findall("\n".join(new)))
    parsed = {symbol: parse_symbol(symbol) for symbol in contract.symbols if symbol}
    dropped = [symbol for symbol, each in parsed.items() if isinstance(each, FieldMatcher) and each.field in columns]
    removed = [*former, *_only_on(_BEFORE, contract, files), *dropped, *(name for name in was if name not in after)]
    added = [name for name in (*_only_on(_AFTER, contract, files), *now) if name not in (*before, *dropped)]
    retyped = [name for name in was if name in after and after[name][1] != before[name][1]]
    return _first_few(removed), _first_few(added), _first_few(retyped)


def _first_few(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))[:_MAX_NAMES]
