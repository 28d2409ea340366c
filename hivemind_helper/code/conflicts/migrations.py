"""The numbers and parents that a migration takes. Git merges two that share one, and the framework then fails. Pure."""

import re

from hivemind_helper.code.content import short_hash

_NUMBERED = (
    r"(?:.*/)?migrations/(\d+)_[^/]*\.py",  # Django
    r"(?:.*/)?\w*migrate/(\d+)_[^/]*\.rb",  # Rails
    r"(?:.*/)?V(\d+(?:[._]\d+)*)__[^/]*\.(?:sql|java|kt)",  # Flyway
)
_QUOTED = r"""["']([^"'\n]+)["']"""
_MAX_SLOTS = 8


def may_take_slots(path: str) -> bool:
    return path.endswith((".py", ".rb", ".sql", ".java", ".kt"))


def slots(path: str, text: str) -> list[str]:
    """As hashes. They count within the file's folder."""
    taken = _alembic(text) if "down_revision" in text and path.endswith(".py") else _numbered(path, text)
    return sorted(map(short_hash, taken))[:_MAX_SLOTS]


def slots_after(path: str, text: str) -> list[str]:
    """Those that a migration would take whose parent is this one. With no file, that of a first migration."""
    taken = _alembic(text) if "down_revision" in text else []
    revision = taken[0].removeprefix("revision ") if taken else ""
    return [short_hash(f"after {name}") for name in (path.rpartition("/")[2].removesuffix(".py"), revision)]


def joins_two(taken: list[str]) -> bool:
    """A migration with two parents is how Django and Alembic settle two with one parent."""
    return len(taken) > 2


def _alembic(text: str) -> list[str]:
    fields = dict(
        re.findall(r"(?m)^(revision|down_revision|branch_labels)\b[^=\n]*=\s*(\([^)]*|\[[^\]]*|[^#\n]*)", text)
    )
    own, parents, labels = (
        re.findall(_QUOTED, fields.get(n, "")) for n in ("revision", "down_revision", "branch_labels")
    )
    if not own:
        return []
    # A label says that the history is meant to branch here.
    return [f"revision {own[0]}", *(f"after {parent}" for parent in ([] if labels else parents or [""]))]


def _numbered(path: str, text: str) -> list[str]:
    number = next((found[1] for pattern in _NUMBERED if (found := re.fullmatch(pattern, path))), "")
    if not number or re.search(r"(?m)^\s+replaces\s*=", text):  # Django's squash stands beside what it replaces.
        return []
    version = re.sub(r"(\.0)+$", "", ".".join(part.lstrip("0") or "0" for part in re.split("[._]", number)))
    app = ["", "", *path.split("/")][-3]
    parents = [name for label, name in re.findall(rf"\(\s*{_QUOTED}\s*,\s*{_QUOTED}\s*,?\s*\)", text) if label == app]
    return [f"number {version}", *(f"after {name}" for name in parents if path.endswith(".py") and name[0].isdigit())]
