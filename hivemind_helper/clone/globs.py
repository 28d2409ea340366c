"""Whether an entry's paths cover a file."""

import re
import time
from fnmatch import fnmatchcase

_SECONDS = 0.5


def covers(pattern: str, path: str) -> bool:
    """A pattern is a file, a folder or a glob."""
    folder = pattern.rstrip("/")
    if path == folder or path.startswith(folder + "/"):
        return True
    if "*" not in pattern and "?" not in pattern:
        return False
    # Brackets are route folders, as in app/[id]/page.tsx, more often than they are character classes.
    return fnmatchcase(path, pattern.replace("[", "[[]").replace("**/", "*"))


def covered(patterns: list[str], paths: list[str]) -> list[str]:
    return Files(paths).under(patterns)


class Files:
    """Some files, to be set against the paths of many entries within a hook's time. Ask what matters most first."""

    def __init__(self, paths: list[str]) -> None:
        self._paths, self._joined, self._seconds_left = paths, "\n".join(paths), _SECONDS

    def under(self, patterns: list[str]) -> list[str]:
        if not (patterns and self._paths):
            return []
        deadline, found = time.thread_time() + self._seconds_left, set[str]()
        for pattern in patterns:
            if time.thread_time() > deadline:
                break
            # Compiling a glob takes fifty times as long as looking for its literal parts.
            parts = re.split(r"(?:\*\*/|[*?])+", pattern.rstrip("/"))
            if all(part in self._joined for part in parts):
                longest = max(parts, key=len)
                found.update(path for path in self._paths if longest in path and covers(pattern, path))
        self._seconds_left = deadline - time.thread_time()
        return [path for path in self._paths if path in found]
