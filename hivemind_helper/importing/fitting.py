"""Rows as the plan can hold them: redacted, within its limits, and with this team's people and paths."""

import os
import re
from collections.abc import Callable

from hivemind_helper.clone.location import Clone
from hivemind_helper.errors import Refusal
from hivemind_helper.importing.rows import TaskList, TaskRow, check_count, checksum
from hivemind_helper.plan import inputs
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import LATER, MAX_ITEM_CHARS, MAX_LIST_ITEMS, MAX_TEXT_BYTES
from hivemind_helper.plan.text import shorten
from hivemind_helper.plan.wording import one_of
from hivemind_helper.store.redaction import REDACTED, redact

_MAX_ID_CHARS = 80
_FENCED = re.compile(r"^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)", re.MULTILINE | re.DOTALL)
_WORD = re.compile(r"`([^`\s]+)`|([^\s`\"'“”,;，。、：（）]+)")
_PATH = re.compile(r"(?:[\w.@*+$\[\]()-]*/)*[\w.@*+$\[\]-]*")
_ENDINGS = (
    "c|cc|cpp|cs|css|csv|cjs|dart|env|ex|exs|go|gradle|graphql|h|hpp|html|ini|ipynb|java|js|json|jsx|kt|kts|lock|lua"
    "|md|mdx|mjs|mod|php|prisma|proto|ps1|py|rb|rs|scala|scss|sh|sql|svelte|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml"
)
_A_FILE = re.compile(rf"(?!.*\.(?:{_ENDINGS})/).*[\w*\]]\.(?:{_ENDINGS})")
_A_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|ai|app|co)/")
_A_PRODUCT = re.compile(
    r"(?i:(?:.*/)?(?:node|next|nuxt|vue|react|express|nest|three|chart|d3))\.js|(?:process|res)\..*"
)
_USUAL_FOLDERS = ("src", "lib", "app", "apps", "packages", "test", "tests", "docs", "scripts", "backend", "frontend")
PeopleCalled = Callable[[str], list[str]]  # the people who have a name


def fit(tasks: TaskList, clone: Clone, people_called: PeopleCalled) -> None:
    check_count(len(tasks.rows))
    tasks.name = _storable_id(tasks.name, MAX_ITEM_CHARS // 2)
    for row in tasks.rows:
        _fit_text(row, tasks)
        if not row.title:
            tasks.leave_out("with no text", row.label)
        elif row.is_printed:
            _fit_printed(row, tasks, clone)
        else:
            row.id, row.key, row.after = _storable_id(row.id), _storable_id(row.key), [*map(_storable_id, row.after)]
            paths = [*row.paths, *_paths_in(row.text, clone)] if row.status != "cancelled" else []
            row.paths = _resolved_paths(paths, row, tasks, clone)
            row.person = _person(row, tasks, people_called)
    tasks.rows = [row for row in tasks.rows if row.title]
    tasks.notes = {remark: [redact(name[:500])[0] for name in about] for remark, about in tasks.notes.items()}
    _refuse_twins([row for row in tasks.rows if row.is_printed])


def _storable_id(id_: str, limit: int = _MAX_ID_CHARS) -> str:
    """An id is stored, so one that is unfit for that is known by its checksum."""
    return id_ if len(id_) <= limit and id_.isprintable() and not redact(id_)[1] else checksum(id_)


def _fit_text(row: TaskRow, tasks: TaskList) -> None:
    """Redacted before it is cut and before a key is made of it, since a piece of a secret is not recognised."""
    title = row.title if row.is_printed else " ".join(row.title.split())
    whole = f"{title}\n\n{row.details.strip()}".replace("\r\n", "\n").encode(errors="replace").decode()
    whole = whole.replace("\ufeff", "").strip()
    text, kinds = redact(whole[: 2 * MAX_TEXT_BYTES])
    # Markdown editors write `ghp\_…` and `DB\_PASSWORD`, which no rule knows.
    if "\\_" in text and (unescaped := redact(text.replace("\\_", "_")))[1]:
        text, kinds = unescaped
    fitted = shorten(text, MAX_TEXT_BYTES)
    if fitted != text or whole[2 * MAX_TEXT_BYTES :]:
        tasks.note(f"Cut to {MAX_TEXT_BYTES >> 10} KB", row.label)
    row.title, _, row.details = (fitted, "", "") if row.is_printed else fitted.partition("\n\n")
    row.is_redacted = bool(kinds)


def _fit_printed(row: TaskRow, tasks: TaskList, clone: Clone) -> None:
    try:
        row.id = redact(inputs.key(row.id))[0]
        row.area, row.repository = (inputs.name(name or "", "name") for name in (row.area, row.repository))
    except Refusal as refusal:
        raise Refusal(f"Line {row.line}: {refusal.cause}", refusal.fix) from None
    row.paths = _resolved_paths(row.paths, row, tasks, clone)
    row.assignees = [[redact(names[0])[0]] for names in row.assignees[:1]]
    row.after = [redact(key)[0] for key in row.after]
    # A member's name is a person's, at its longest, and a suffix.
    owner = redact(row.person or "")[0]
    row.person = "-".join(filter(None, map(slug, owner.rpartition("-")[::2]))) or None


def _refuse_twins(rows: list[TaskRow]) -> None:
    lines: dict[str, int] = {}
    for row in rows:
        if (first := lines.setdefault(inputs.folded(row.id), row.line)) != row.line:
            raise Refusal(f"Lines {first} and {row.line} both have task `{row.id}`.", "Keep one; nothing was imported.")


def _person(row: TaskRow, tasks: TaskList, people_called: PeopleCalled) -> str | None:
    """The first assignee who is on the team, or else the first."""
    if row.is_for_later and row.status == "open":
        tasks.note("Held back by their tracker, so for `later` until an import finds them free", row.label)
        return LATER
    assignees = [found for names in row.assignees[:20] if (found := [*filter(None, map(_typed_name, names))])]
    if not assignees:
        return None
    known = (people[0] for names in assignees for name in names if len(people := people_called(name)) == 1)
    person = next(known, None)
    if row.status in ("open", "doing"):
        if assignees[1:]:
            tasks.note("Several assignees, of whom one is kept", f"{row.label} ({person or slug(assignees[0][0])})")
        if not person:
            name = assignees[0][0]
            if namesakes := people_called(name):
                tasks.note("The name of several teammates, so given to none of them", one_of(slug(name), namesakes))
            else:
                tasks.note("Not a teammate yet, and kept as written until one of that name joins", slug(name))
    return person or slug(assignees[0][0])


def _typed_name(written: str) -> str:
    """From `@ada`, `ada@example.com` or `Ada <ada@example.com>`."""
    name = slug(re.split("[@<]", redact(written[:200])[0].strip().lstrip("@<"))[0]).replace("-", " ")
    return "" if name in ("none", "unassigned", "nobody", "tbd") else name


def _paths_in(text: str, clone: Clone) -> list[str]:
    """The paths in a text, outside its code blocks. A bare file name counts only as code."""
    found = []
    for code, word in _WORD.findall(_FENCED.sub("", text)):
        if len(code or word) > MAX_ITEM_CHARS or not (code or "/" in word):
            continue
        word = word.rpartition("](")[2].lstrip("(*").rstrip(".:)*!?")
        path = re.sub(r"(?::\d+[-:\d]*|#L\d.*)$", "", code or word)
        if _PATH.fullmatch(path) and REDACTED[1:-1] not in path and _is_a_path(path, bool(code), clone):
            found.append(path)
    # Beside a whole path, a bare name is mostly of a file in that folder, and not at the root.
    has_whole = any("/" in path for path in found)
    return [path for path in found if "/" in path or not has_whole or os.path.isfile(f"{clone.root}/{path}")]


def _is_a_path(path: str, is_code: bool, clone: Clone) -> bool:
    """Routes, packages, `and/or` and `application/json` have a slash too."""
    first, slash, _ = path.removeprefix("./").partition("/")
    if _A_HOST.match(path) or _A_PRODUCT.fullmatch(path) or path.startswith(("@", "$", "//")) or "..." in path:
        return False
    if _A_FILE.fullmatch(path):
        return bool(slash) or "*" not in path
    if not slash or first in ("", ".", ".."):
        return False
    is_a_folder = _is_a_top_folder(first, clone)
    has_the_form = path.endswith("/") or re.search(r"\w\.[a-z]{2,8}$|/\.\w", path) is not None
    return (is_a_folder and (is_code or has_the_form or path.count("/") > 1)) or (is_code and has_the_form)


def _is_a_top_folder(name: str, clone: Clone) -> bool:
    return name in _USUAL_FOLDERS or (name not in ("", "..") and os.path.isdir(os.path.join(clone.root, name)))


def _resolved_paths(paths: list[str], row: TaskRow, tasks: TaskList, clone: Clone) -> list[str]:
    """From the root wherever the command runs, so that every import finds the same."""
    found = []
    for path in dict.fromkeys(paths):
        try:
            safe, kinds = redact(path[: 2 * MAX_ITEM_CHARS])
            if safe.startswith("/") and not safe.startswith(clone.root) and _is_a_top_folder(safe.split("/")[1], clone):
                safe = safe[1:]  # People write /src/app.ts for the repository's src.
            found += inputs.items([clone.resolve(safe, clone.root).removeprefix("./")], "paths")
            row.is_redacted |= bool(kinds)
        except (Refusal, ValueError):
            tasks.note("Dropped paths that are not inside the repository", f"{path} of {row.label}")
    found = list(dict.fromkeys(found))
    if found[MAX_LIST_ITEMS:]:
        tasks.note(f"Kept only the first {MAX_LIST_ITEMS} paths of", row.label)
    return found[:MAX_LIST_ITEMS]
