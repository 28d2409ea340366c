"""The forecast against git's own merges, with real clones, `sync` and `check`.

python -m benchmarks.conflicts pairs COOPERBENCH [CHECKOUT…]
    CooperBench's pairs of features. A task whose base commit is in none of the checkouts gets files that are rebuilt
    from its patches, with filler for the lines that none of them shows.
python -m benchmarks.conflicts merges CHECKOUT [COUNT]
    A project's latest merges (200) whose sides change a file in common, or conflict. The teammate's side is unpushed.
python -m benchmarks.conflicts pushed-merges CHECKOUT [COUNT]
    The same, with the teammate's side pushed.
"""

import os
import sys
from pathlib import Path

from benchmarks import stage
from benchmarks.conflicts import merges, pairs


def main() -> None:
    kind, paths = sys.argv[1:2], [Path(each).resolve() for each in sys.argv[2:]]
    if kind not in (["pairs"], ["merges"], ["pushed-merges"]) or not paths:
        sys.exit(__doc__)
    with stage.sealed_home() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = Host\nemail = someone@example.invalid\n", encoding="utf-8")
        os.environ.update(HIVEMIND_SYNC="manual", HIVEMIND_DETECTION="false")
        if kind == ["pairs"]:
            pairs.measure(paths[0], paths[1:])
        else:
            merges.measure(paths[0], int(sys.argv[3]) if sys.argv[3:] else 200, kind == ["pushed-merges"])


if __name__ == "__main__":
    main()
