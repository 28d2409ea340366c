"""Removed and renamed public names on real history: `python -m benchmarks.names CHECKOUT LANGUAGE [COMMITS]`.

It reads the latest COMMITS (400) that change the product's code in LANGUAGE, which also says what labels them:
  java     javac's tree API: `java` of a JDK, 17 or later
  kotlin   the compiler's PSI and its first front end: `java`, and KOTLIN_HOME with Kotlin 2.3
  csharp   Roslyn: DOTNET_ROOT, with an SDK of .NET 10
  rust     syn: `cargo`, and Debian's librust-syn-dev
  ruby     Prism: `ruby`, 3.4 or later
  php      PHP-Parser 4 and the tokenizer: Debian's php-cli and php-parser

Names. A label is a public type, member or function whose qualified name is gone from the project after a commit.
It is found if hivemind reports it as removed or renamed; the new name is not checked.
Protected, internal, package-private and `pub(crate)` names are not labels. Nor are constructors, overrides, one
overload of several, or a name that only stops being public.

A member is not removed if its type still inherits it from the project, or has a new base from outside, which may have
it. One that goes with its type, or with the same member of a base, counts once, there. What macros declare, Rust's
`pub use x::*`, and what an old base from outside hands down are not seen, which can make a false label. Commits that
do not parse are left out.

Files. hivemind is asked who uses each label in the commit's parent, and the defining files are left out.
  By the compiler, for Java, Kotlin and C#: a file is right if it has a reference that resolves to the name or to an
  override of it, or declares such an override. Comments and strings never count. No dependency is installed, so a
  value that comes out of one has no type, and a true use through it is judged wrong.
  By the commit: a file is right if the commit deletes or rewrites a line of it that has the name as an identifier.
  That wrongs a true use whose line can stay, as when a package moves together with its users, or a type moves to a
  dependency. It also credits a namesake on a line that changes anyway, which lowers recall. Where there is a
  compiler's figure, that is the one to believe, and this one shows how far off it can be for the other languages.
Files in other languages, such as documents, are counted but not judged.
"""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from benchmarks import stage
from benchmarks.names.labeller import LANGUAGES
from benchmarks.names.labels import Label, Labelled, history
from hivemind_helper.code.diffs import is_generated
from hivemind_helper.code.parser_process import Commit
from hivemind_helper.code.trees import Trees
from hivemind_helper.hive import find_clone
from hivemind_helper.languages.compare.changes import compare
from hivemind_helper.languages.infer.search import Search
from hivemind_helper.languages.records import InterfaceChange, Query


def _share(count: int, total: int) -> str:
    return f"{count} of {total}, {count / total:.1%}" if total else "none"


def _is_about(change: InterfaceChange, label: Label) -> bool:
    """A key may name more of the scopes around it than the label's does."""
    key = "." + re.sub(r"::|\\", ".", change["key"])
    is_that_name = key.endswith(f".{label['key']}") and f".{label['name']}".endswith(key)
    return is_that_name and change["source"] in label["defined_in"]


@dataclass
class _Files:
    truth: str
    named: int = 0
    true: int = 0
    right: int = 0

    def judge(self, where: str, named: set[str], true: set[str]) -> None:
        self.named += len(named)
        self.true += len(true)
        self.right += len(named & true)
        for verdict, paths in (("wrong", named - true), ("unnamed", true - named)):
            for path in sorted(paths):
                print(f"{verdict} by {self.truth} {where} {path}")

    def report(self) -> None:
        if self.named or self.true:
            figure, is_met = _share(self.right, self.named), self.right >= 0.85 * self.named > 0
            stage.report(f"Named files that are right, by {self.truth}", figure, "≥ 85%", is_met)
            print(f"  Recall: {_share(self.right, self.true)}")


class _Score:
    def __init__(self, trees: Trees, ending: str) -> None:
        self._trees, self._ending = trees, ending
        self._counts = Counter[str]()
        self._found_by_commit: list[float] = []
        self._by_compiler, self._by_commit = _Files("the compiler"), _Files("the commit")

    def add(self, labelled: Labelled) -> None:
        commit, before = labelled["commit"][:8], Commit(self._trees, labelled["parent"])
        files = [(each.source, each.path) for each in self._trees.changed(labelled["parent"], labelled["commit"])]
        files = [pair for pair in files if (pair[0] or pair[1]).endswith(self._ending)]
        files = [pair for pair in files if not any(map(is_generated, pair))]  # As hivemind's callers do.
        comparison = compare(before, Commit(self._trees, labelled["commit"]), files)
        for path in comparison.unread:
            print(f"unread {commit} {path}")
        reported = [each for each in comparison.changes if each["breaking"] and each["how"] in ("removed", "renamed")]
        if labelled["labels"]:
            search = Search(before)
            found = [self._seek(commit, label, reported, search) for label in labelled["labels"]]
            self._found_by_commit.append(mean(found))
            return
        group = "limited" if labelled["loses_a_name"] else "quiet"
        self._counts.update({group: 1, f"{group} alarms": bool(reported)})
        if reported:
            keys = " ".join(each["key"] for each in reported[:5])
            print(f"{'alarm' if group == 'quiet' else 'no label'} {commit} {reported[0]['source']} {keys}")

    def _seek(self, commit: str, label: Label, reported: list[InterfaceChange], search: Search) -> bool:
        """Whether it is found. Its files are asked for either way."""
        where, home = f"{commit} {label['name']} ({label['fate']})", set(label["defined_in"])
        change = next((each for each in reported if _is_about(each, label)), None)
        self._counts.update({label["fate"]: 1, f"{label['fate']} found": bool(change)})
        if not change:
            print(f"missed {where} {min(home)}")
        query = Query(change["key"], change["source"]) if change else Query(label["key"], min(home))
        everywhere = {use.path for use in search.uses(query)} - home
        named = {path for path in everywhere if path.endswith(self._ending)}
        for path in sorted(everywhere - named):
            self._counts["other files"] += 1
            print(f"not judged {where} {path}")
        if "referring" in label:
            self._by_compiler.judge(where, named, set(label["referring"]) - home)
        self._by_commit.judge(where, named, set(label["edited"]) - home)
        return bool(change)

    def report(self) -> None:
        counts, fates = self._counts, ("gone", "moved")
        found, total = sum(counts[f"{fate} found"] for fate in fates), sum(counts[fate] for fate in fates)
        stage.report("Found: removed and renamed public names", _share(found, total), "≥ 90%", found >= 0.9 * total > 0)
        for fate in fates:
            print(f"  {fate.capitalize()}: {_share(counts[f'{fate} found'], counts[fate])}")
        if shares := self._found_by_commit:  # One sweeping commit can outweigh all the others.
            print(f"  With each of their {len(shares)} commits weighing the same: {mean(shares):.1%}")
        self._by_compiler.report()
        self._by_commit.report()
        print(f"Named files in other languages: {counts['other files']}")
        print(f"Alarms where only private names go, or none: {_share(counts['quiet alarms'], counts['quiet'])}")
        print(f"Reports where a name goes that is no label: {_share(counts['limited alarms'], counts['limited'])}")


def main() -> None:
    if len(sys.argv) not in (3, 4) or sys.argv[2] not in LANGUAGES or not all(map(str.isdecimal, sys.argv[3:])):
        sys.exit(__doc__)
    checkout, language = Path(sys.argv[1]).resolve(), sys.argv[2]
    trees = Trees(find_clone(str(checkout)))
    commits = history(trees, language, int(sys.argv[3]) if sys.argv[3:] else 400)
    parsing = [each for each in commits if each["parses"]]
    score = _Score(trees, LANGUAGES[language].ending)
    for each in parsing:
        score.add(each)
    print(f"== {checkout.name} at {trees.commit('HEAD')[:8]}: {len(parsing)} of {len(commits)} commits parse")
    score.report()


if __name__ == "__main__":
    main()
