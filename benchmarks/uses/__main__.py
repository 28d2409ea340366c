"""Recall and precision, by file, of the search for a field's uses in whole projects, against a compiler's references.

npm install --prefix TOOLS typescript@5 pyright
python -m benchmarks.uses --tools TOOLS CHECKOUT ...

Install the project's dependencies first: without them the compiler loses types, and a workspace's imports.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks import stage
from benchmarks.uses import truth
from hivemind_helper.clone import helper
from hivemind_helper.code.breaks.impact import read_source
from hivemind_helper.languages.text import matchers, uses_in

_ENDINGS = {"typescript": (".ts", ".tsx"), "python": (".py",)}
_ORACLES = {"typescript": truth.typescript, "python": truth.python}
Places = list[tuple[str, int]]


def _git(root: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", str(root), *arguments], text=True).strip()


def _ask(root: Path, sample: truth.Sample, texts: dict[str, str]) -> tuple[Places, float]:
    """As a user would: with the defining file only where several declare a type of that name."""
    declares = re.compile(rf"\b(class|interface|type|enum) {re.escape(sample['key'].partition('.')[0])}\b(?!,| }})")
    is_ambiguous = sum(bool(declares.search(text)) for text in texts.values()) > 1
    command = [
        *helper.command(),
        "uses",
        sample["key"],
        "--json",
        *(["--path", sample["path"]] if is_ambiguous else []),
    ]
    start = time.perf_counter()
    found = json.loads(subprocess.check_output(command, cwd=root))["uses"]
    return [(use["path"], use["line"]) for use in found], time.perf_counter() - start


def _files(sample: truth.Sample, places: Places, files: list[str]) -> set[str]:
    return {path for path, line in places if (path, line) != (sample["path"], sample["line"])}.intersection(files)


def _count(counts: Counter[str], true: set[str], named: set[str]) -> None:
    counts.update(true=len(true), named=len(named), both=len(true & named))


def _measure(root: Path, options: argparse.Namespace) -> None:
    listed = _git(root, "ls-files", "-z").split("\0")
    by_language = {language: [path for path in listed if path.endswith(ends)] for language, ends in _ENDINGS.items()}
    language = options.language or max(by_language, key=lambda each: len(by_language[each]))
    files, commit = by_language[language], _git(root, "rev-parse", "--short", "HEAD")
    cache = options.tools / f"{root.name}-{commit}-{language}-{options.fields}-{options.seed}.json"
    if not cache.exists():
        found = _ORACLES[language](root, files, options.tools / "node_modules", options.fields, options.seed)
        if not found:
            sys.exit(f"{root} has no fields in {len(files)} tracked {language} files. Give a whole checkout.")
        cache.write_text(json.dumps(found), encoding="utf-8")
    samples: list[truth.Sample] = json.loads(cache.read_text(encoding="utf-8"))
    print(f"\n== {root.name} at {commit}: {len(files)} {language} files, {len(samples)} fields", flush=True)

    texts = {path: read_source(str(root), path) for path in files}
    counts, times = dict[str, Counter[str]](), dict[str, float]()
    for sample in samples:
        parsed, times[sample["key"]] = _ask(root, sample, texts)
        wanted, true = matchers([sample["key"]]), _files(sample, sample["uses"], files)
        matched = [(path, line) for path, text in texts.items() for line in uses_in(wanted, path, text)]
        for method, places in (("Parser", parsed), ("Text matcher", matched)):
            named, home = _files(sample, places, files), {sample["path"]}
            if options.list and method == "Parser" and named != true:
                print(sample["key"], sample["path"], "missed", sorted(true - named), "wrong", sorted(named - true))
            _count(counts.setdefault(method, Counter()), true, named)
            _count(counts.setdefault(f"{method}, without the defining file", Counter()), true - home, named - home)
    for method, count in counts.items():
        recall, precision = count["both"] / max(count["true"], 1), count["both"] / max(count["named"], 1)
        figure = f"recall {recall:.1%}, precision {precision:.1%}"
        stage.report(f"{method} ({count['true']} files)", figure, "≥ 85%", min(recall, precision) >= 0.85)
    slowest = max(times, key=times.__getitem__)
    figure = f"{times[slowest]:.2f} s, median {statistics.median(times.values()):.2f} s"
    stage.report(f"Slowest query ({slowest})", figure, "< 2 s", times[slowest] < 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path, metavar="CHECKOUT")
    parser.add_argument("--tools", type=lambda path: Path(path).resolve(), required=True, help="also keeps the truth")
    parser.add_argument("--language", choices=_ENDINGS, help="by default, the one with the most files")
    parser.add_argument("--fields", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="print the files that are missed or wrong")
    options = parser.parse_args()
    with stage.sealed_home():
        for checkout in options.checkouts:
            _measure(checkout.resolve(), options)


main()
