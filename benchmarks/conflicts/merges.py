"""Real merges, with the bases made to differ.

The default branch is put halfway along the side with more commits. Alice has the rest of that side, and Bob
the other side, from where they parted. So Bob must shift her lines to his base, and find the rest on main.
Git's verdict is that of merging his side with hers, and with main.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks import stage
from benchmarks.conflicts import playing
from benchmarks.conflicts.playing import git, run
from hivemind_helper.code.diffs import is_generated


class Merge(NamedTuple):
    commit: str
    base: str
    main: str
    hers: str
    his: str
    conflicted: set[str]
    in_common: set[str]


def _merges(repository: Path, tip: str) -> Iterator[Merge]:
    for row in git(repository, "rev-list", "--min-parents=2", "--max-parents=2", "--parents", tip).splitlines():
        commit, *sides = row.split()
        bases = run(repository, "merge-base", "--all", *sides).stdout.decode().split()
        if len(bases) != 1 or bases[0] in sides:
            continue
        (base,) = bases
        since = {side: git(repository, "rev-list", "--ancestry-path", side, f"^{base}").split() for side in sides}
        his, hers = sorted(sides, key=lambda side: len(since[side]))
        in_common = playing.changed(repository, base, hers) & playing.changed(repository, base, his)
        main = since[hers][len(since[hers]) // 2]
        moves = playing.renamed(repository, main, hers)
        with_main = {moves.get(path, path) for path in playing.conflicted(repository, his, main)}
        conflicted = playing.conflicted(repository, his, hers) | with_main
        if main != hers and (in_common or conflicted):
            yield Merge(commit, base, main, hers, his, conflicted, in_common)


def _play(folder: Path, source: Path, merge: Merge, is_pushed: bool) -> tuple[dict[str, set[str]], set[str]]:
    """The files that each rule names, and those that only Alice's footprint gave."""
    origin = playing.borrowing(folder / "origin.git", source)
    git(origin, "update-ref", "refs/heads/main", merge.main)
    alice, bob = playing.clone(origin, "alice"), playing.clone(origin, "bob")
    git(alice, "switch", "--quiet", "--force", "--create", "hers", merge.hers)
    git(bob, "switch", "--quiet", "--force", "--create", "his", merge.base)
    if is_pushed:  # With only other people's commits, it would be a copy of their branch, and not her work.
        git(alice, "commit", "--quiet", "--allow-empty", "--message", "Hers")
        git(alice, "push", "--quiet", "--set-upstream", "origin", "hers")
    playing.start_plan(alice)
    for root in (alice, bob):
        playing.hive(root).sync()
    stops = playing.stopped(bob, merge.his) if is_pushed else set()
    git(bob, "reset", "--quiet", "--hard", merge.his)
    listed = playing.checked(bob)
    # Git names a file as it is after the merge, and we as it is in Bob's checkout.
    moves = [playing.renamed(origin, merge.base, side) for side in (merge.hers, merge.his, merge.main)]
    moves.append(playing.renamed(origin, merge.main, merge.hers))
    sources = {new: old for old, new in moves[1].items()}

    def named(paths: set[str]) -> set[str]:
        """A file that both sides have renamed has three names in git's list."""
        result = set[str]()
        for path in paths:
            source = sources.get(path, path)
            result |= {path, source, *(each.get(source, source) for each in moves)} & merge.conflicted or {path}
        return result

    found = {
        "check": named({path for _, path in listed}),
        **({playing.HOOK: named({path for _, path in stops})} if is_pushed else {}),
        "the same file": named(merge.in_common),
    }
    return found, found["check"] - named({path for member, path in listed if member == "main"})


def measure(source: Path, count: int, is_pushed: bool) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    played = by_footprint = 0
    with tempfile.TemporaryDirectory(prefix="hivemind-") as scratch:
        repository = playing.borrowing(Path(scratch, "oracle.git"), source)
        for merge in islice(_merges(repository, git(source, "rev-parse", "HEAD")), count):
            with tempfile.TemporaryDirectory(prefix="hivemind-") as folder:
                found, hers_alone = _play(Path(folder), source, merge, is_pushed)
            played, by_footprint = played + 1, by_footprint + len(hers_alone & merge.conflicted)
            for rule, paths in found.items():
                right, missed, false = paths & merge.conflicted, merge.conflicted - paths, paths - merge.conflicted
                counts[rule].update(
                    right=len(right), missed=len(missed), false=len(false), left_out=sum(map(is_generated, missed))
                )
                if rule != "the same file" and (missed or false):
                    print(
                        f"{merge.commit[:10]}, {rule}: missed {sorted(missed)[:8]}, false {sorted(false)[:8]}",
                        flush=True,
                    )
    conflicted = counts["check"]["right"] + counts["check"]["missed"]
    print(f"{played} merges, with {conflicted} conflicted files. {by_footprint} were found by the footprint alone.")
    print("`check` missed {missed}, of which {left_out} are lock or generated files.".format_map(counts["check"]))
    for rule, tally in counts.items():
        hits = tally["right"]
        precision, recall = hits / max(1, hits + tally["false"]), hits / max(1, conflicted)
        figure = f"precision {precision:.1%}, recall {recall:.1%}"
        target = 1 if is_pushed and rule == "check" else 0.95
        stage.report(f"By file: {rule}", figure, f"≥ {target:.0%}", min(precision, recall) >= target)
