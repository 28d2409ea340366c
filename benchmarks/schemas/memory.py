"""Comparing two versions of one file."""

from hivemind_helper.languages.compare.changes import compare
from hivemind_helper.languages.records import Comparison


class _OneFile:
    def __init__(self, path: str, text: str) -> None:
        self.paths, self._text = [path], text

    def read(self, path: str) -> str | None:
        return self._text if path in self.paths else None

    def containing(self, word: str) -> list[str]:
        return self.paths if word.lower() in self._text.lower() else []


def compare_texts(path: str, old: str, new: str) -> Comparison:
    return compare(_OneFile(path, old), _OneFile(path, new), [(path, path)])
