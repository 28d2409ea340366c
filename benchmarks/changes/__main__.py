"""The readers on real history: `python -m benchmarks.changes CHECKOUT KIND [COMMITS]`.

KIND says which files are read, in the latest COMMITS (400) that change one, and what labels them:
  python      griffe, which must be importable
  typescript  the compiler: `node` must find the package `typescript`, as through NODE_PATH
  go          go/parser: `go` must be on the PATH
  prisma      the SQL migrations of the same commit
"""

import sys
from itertools import islice
from pathlib import Path

from benchmarks.changes import code, prisma
from benchmarks.changes.history import revisions


def main() -> None:
    if len(sys.argv) not in (3, 4) or sys.argv[2] not in (*code.LABELLERS, "prisma"):
        sys.exit(__doc__)
    checkout, kind = Path(sys.argv[1]).resolve(), sys.argv[2]
    history = islice(revisions(checkout, kind), int(sys.argv[3]) if sys.argv[3:] else 400)
    if kind == "prisma":
        prisma.measure(history)
    else:
        code.measure(kind, history)


if __name__ == "__main__":
    main()
