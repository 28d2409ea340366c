"""Recall and precision, by file, of the search for a field's uses in whole projects, against a compiler's references.

npm install --prefix TOOLS typescript@5 pyright
python -m benchmarks.uses --tools TOOLS CHECKOUT ...
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks import stage
from benchmarks.uses import truth
from hivemind_helper.briefing.usage import matchers, read_source, uses_in

_ENDINGS = {"typescript": (".ts", ".tsx"), "python": (".py",)}
_ORACLES = {"typescript": truth.typescript, "python": truth.python}
_QUERY = """
import json, sys
from hivemind_helper.checkout.snapshots import Disk
from hivemind_helper.checkout.trees import Trees
from hivemind_helper.interfaces.records import Query
from hivemind_helper.local.clone import locate
from hivemind_helper.uses.search import Search
print(json.dumps(Search(Disk(Trees(locate(sys.argv[1])))).uses(Query(*sys.argv[2:]))))
"""
Places = list[tuple[str, int]]


def _git(root: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", str(root), *arguments], text=True).strip()


def _cold_query(root: Path, sample: truth.Sample) -> tuple[Places, float]:
    """In a new process. Its time is processor time, git's included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output([sys.executable, "-c", _QUERY, str(root), sample["key"], sample["path"]])
    return json.loads(output), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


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
        cache.write_text(json.dumps(found), encoding="utf-8")
    samples: list[truth.Sample] = json.loads(cache.read_text(encoding="utf-8"))
    print(f"\n== {root.name} at {commit}: {len(files)} {language} files, {len(samples)} fields", flush=True)

    texts = {path: read_source(str(root), path) for path in files}
    counts, times = dict[str, Counter[str]](), dict[str, float]()
    for sample in samples:
        parsed, times[sample["key"]] = _cold_query(root, sample)
        wanted, true = matchers([sample["key"]]), _files(sample, sample["uses"], files)
        matched = [(path, line) for path, text in texts.items() for line in uses_in(wanted, path, text)]
        for method, places in (("Parser", parsed), ("Text matcher", matched)):
            named, home = _files(sample, places, files), {sample["path"]}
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
    options = parser.parse_args()
    for checkout in options.checkouts:
        _measure(checkout.resolve(), options)


main()
