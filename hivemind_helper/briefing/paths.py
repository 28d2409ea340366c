"""Whether an entry's paths cover a file."""

from fnmatch import fnmatchcase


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
    return [path for path in paths if any(covers(pattern, path) for pattern in patterns)]
