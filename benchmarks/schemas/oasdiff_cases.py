"""Pairs of descriptions from the Go tests of oasdiff's checker, labelled by the rules that each test expects."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.schemas.oasdiff_edits import NotUnderstood, assign, value_of
from benchmarks.schemas.oasdiff_rules import Rule

_TEST = re.compile(r"(?ms)^func (Test\w+)(.*?)^}")
_DIFFS = re.compile(r"diff\.GetWithOperationsSourcesMap\(diff\.NewConfig\(\), (\w+), (\w+)\)")
_DIFFS_NUMBERED = re.compile(r"\bd\(t, diff\.NewConfig\(\), (\d+), (\d+)")
_DENIES = re.compile(r"require\.(False|NotEqual|NotContains|Nil)\(|requireNoChange|!= checker\.")
_ABOUT_LIFECYCLE = re.compile(r"(?i)deprecat|sunset|stability|alpha|draft")
_REFERS_TO_A_FILE = re.compile(r'"\$ref": "[^#]')
_EXPECTS_NOTHING = re.compile(r"require\.Empty\(t, (\w+|d\(t, .*\))[,)]|require\.Len\(t, \w+, 0")


@dataclass
class Case:
    test: str
    old: str
    new: str
    rules: set[Rule]  # those that the tests expect to fire
    is_about_covered_rules: bool  # for a test that expects none to fire

    @property
    def breaking(self) -> bool:
        return any(rule.breaking for rule in self.rules)

    @property
    def is_covered(self) -> bool:
        if self.breaking:
            return any(rule.breaking and rule.is_covered for rule in self.rules)
        return all(rule.is_covered for rule in self.rules) if self.rules else self.is_about_covered_rules

    @property
    def is_held_out(self) -> bool:
        """A pair and its reverse fall in the same half."""
        return hashlib.sha256("".join(sorted([self.old, self.new])).encode()).digest()[0] % 2 == 1


def read_cases(checkout: Path, rules: dict[str, Rule]) -> tuple[list[Case], int]:
    """One for each distinct pair, and the number of tests that could not be replayed."""
    files = sorted((checkout / "checker").glob("*_test.go"))
    sources = {path.name: path.read_text(encoding="utf-8") for path in files}
    cases: dict[tuple[str, str], Case] = {}
    skipped = 0
    for name, source in sources.items():
        for test, body in _TEST.findall(source):
            if not re.search(r"CheckBackwardCompatibility|verifyNonBreaking|\bd\(t, ", body):
                continue
            try:
                found = list(_Replay(checkout, sources["helpers_test.go"], rules).cases(f"{name} {test}", body))
            except NotUnderstood:
                found = []
            skipped += not found
            for case in found:
                cases.setdefault((case.old, case.new), case).rules |= case.rules
    return list(cases.values()), skipped


class _Replay:
    """One test, line by line."""

    def __init__(self, checkout: Path, helpers: str, rules: dict[str, Rule]) -> None:
        self._data, self._rules = checkout / "data", rules
        self._variables: dict[str, Any] = dict(re.findall(r'(?m)^\t(\w+) += "(.*)"$', helpers))
        self._folders = dict(re.findall(r'(\w+) += dataFileFn\("(.*)"\)', helpers))
        self._documents: dict[str, Any] = {}

    def cases(self, test: str, body: str) -> Iterator[Case]:
        if "[]struct" in body:  # A table of cases, whose rows would be taken for one.
            raise NotUnderstood
        lines = [line.strip() for line in body.split("\n") if not line.strip().startswith("//")]
        diffs = [at for at, line in enumerate(lines) if _DIFFS.search(line) or _DIFFS_NUMBERED.search(line)]
        for start, at, end in zip([0, *diffs], diffs, [*diffs[1:], len(lines)], strict=False):
            for line in lines[start:at]:
                self._run(line)
            if case := self._labelled(test, self._pair(lines[at]), lines[at:end]):
                yield case

    def _run(self, line: str) -> None:
        if opened := re.match(r"(\w+), err :?= (?:open\(|load\.NewSpecInfo\(\w+, load\.NewSource\()(.*)", line):
            self._documents[opened[1]] = self._load(self._path(opened[2]))
        elif numbered := re.match(r"(\w+) :?= l\(t, (\d+)", line):
            self._documents[numbered[1]] = self._load(f"openapi-test{numbered[2]}.yaml")
        elif (edit := re.fullmatch(r"(\w+)\.Spec(\S.*?) = (.*)", line)) and edit[1] in self._documents:
            assign(self._documents[edit[1]], edit[2], value_of(edit[3], self._variables), self._variables)
        elif any(re.search(rf"\b{name}\b", line) for name in self._documents) and not _DIFFS.search(line):
            raise NotUnderstood
        elif variable := re.fullmatch(r'(\w+) :?= (".*"|\w+\([-\d.]+\)|[-\d.]+)', line):
            self._variables[variable[1]] = value_of(variable[2], self._variables)

    def _path(self, arguments: str) -> str:
        if (call := re.match(r'(\w+)\("(.*?)"\)', arguments)) and call[1] in self._folders:
            return f"{self._folders[call[1]]}/{call[2]}"
        return str(value_of(re.split(r"[,)]", arguments)[0], self._variables))

    def _load(self, path: str) -> Any:
        """Through JSON, which turns statuses into text and gives each alias a copy of its own."""
        text = (self._data / path).read_text(encoding="utf-8")
        return json.loads(json.dumps(yaml.load(text.replace("\t", " "), yaml.CSafeLoader), default=str))

    def _pair(self, line: str) -> list[Any]:
        if numbered := _DIFFS_NUMBERED.search(line):
            return [self._load(f"openapi-test{number}.yaml") for number in numbered.groups()]
        names = _DIFFS.findall(line)[0]
        if not self._documents.keys() >= {*names}:
            raise NotUnderstood
        return [self._documents[name] for name in names]

    def _labelled(self, test: str, pair: list[Any], lines: list[str]) -> Case | None:
        asserted = "\n".join(line for line in lines if not _DENIES.search(line))
        words = set(re.findall(r"[\w-]+", asserted))
        expected = {rule for name, rule in self._rules.items() if name in words or rule.id in words}
        if not (expected or _EXPECTS_NOTHING.search(asserted)):
            return None
        checked = [rule for rule in self._rules.values() if rule.check in words]
        is_covered = not _ABOUT_LIFECYCLE.search(test) and (not checked or any(rule.is_covered for rule in checked))
        old, new = (json.dumps(document, indent=1) for document in pair)
        if _REFERS_TO_A_FILE.search(old + new) or (expected and old == new):  # It names rules, but asserts none.
            raise NotUnderstood
        return Case(test, old, new, expected, is_covered)
