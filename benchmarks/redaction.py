"""What redaction changes in real text: python -m benchmarks.redaction CHECKOUT…

Prints each changed line, for a reader to judge, and then the totals. Compare two versions by comparing their output.
"""

import re
import subprocess
import sys
from collections.abc import Iterator

from hivemind_helper.store.redaction import redact

_FILES = re.compile(r"\.(?:mdx?|rst|sql|prisma|graphql|proto)$|(?:openapi|swagger|schemas?|models?)\.\w+$|\.jsonl$")
_COMMITS = 3000


def _git(checkout: str, *arguments: str) -> str:
    return subprocess.run(["git", "-C", checkout, *arguments], capture_output=True).stdout.decode(errors="replace")


def texts(checkout: str) -> Iterator[str]:
    """Its docs, task files, schemas and models, and its latest commit messages."""
    for path in _git(checkout, "ls-tree", "-rz", "--name-only", "HEAD").split("\0"):
        if _FILES.search(path):
            yield _git(checkout, "show", f"HEAD:{path}")
    yield from _git(checkout, "log", "-z", f"-{_COMMITS}", "--format=%B").split("\0")


def main() -> None:
    for checkout in sys.argv[1:]:
        distinct, changed = [text for text in dict.fromkeys(texts(checkout)) if text], 0
        for text in distinct:
            redacted, kinds = redact(text)
            if kinds:
                changed += 1
                kept = set(redacted.splitlines())
                print(*(f"  {line.strip()}" for line in text.splitlines() if line not in kept), sep="\n")
        print(f"{checkout}: {changed} of {len(distinct)} texts changed")


if __name__ == "__main__":
    main()
