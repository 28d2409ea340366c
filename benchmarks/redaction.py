"""What redaction changes in real text: python -m benchmarks.redaction CHECKOUT… [--passwords FILE]

Prints each changed line, for a reader to judge, and then the totals. Compare two versions by comparing their output.
With a file of real passwords, one to a line, it also counts how many are removed from each of a few sentences.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from hivemind_helper.store.redaction import REDACTED, redact

_FILES = re.compile(r"\.(?:mdx?|rst|sql|prisma|graphql|proto)$|(?:openapi|swagger|schemas?|models?)\.\w+$|\.jsonl$")
_COMMITS = 3000
_SENTENCES = ("staging password: {}", "password is {}", "密码是 {}", "Log in as admin with {}")


def _git(checkout: str, *arguments: str) -> str:
    return subprocess.run(["git", "-C", checkout, *arguments], capture_output=True).stdout.decode(errors="replace")


def texts(checkout: str) -> Iterator[str]:
    """Its docs, task files, schemas and models, and its latest commit messages."""
    for path in _git(checkout, "ls-tree", "-rz", "--name-only", "HEAD").split("\0"):
        if _FILES.search(path):
            yield _git(checkout, "show", f"HEAD:{path}")
    yield from _git(checkout, "log", "-z", f"-{_COMMITS}", "--format=%B").split("\0")


def count_removed(passwords: list[str]) -> None:
    for sentence in _SENTENCES:
        removed = sum(redact(sentence.format(password))[0] == sentence.format(REDACTED) for password in passwords)
        print(f"{sentence.format('…')}: {removed} of {len(passwords)} passwords removed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="*")
    parser.add_argument("--passwords", type=Path)
    arguments = parser.parse_args()
    if arguments.passwords:
        count_removed(arguments.passwords.read_text(encoding="utf-8").splitlines())
    for checkout in arguments.checkouts:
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
