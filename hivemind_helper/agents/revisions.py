"""What a file will hold after an agent's edit. Each raises ValueError for an edit that its tool would refuse."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

from hivemind_helper.agents.event import Revision

_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool


class PatchSection(NamedTuple):
    action: str  # Add, Update or Delete; or Move, which names the new place of the Update before it, and has its lines
    path: str
    lines: list[str]


def patch_sections(patch: str) -> list[PatchSection]:
    """The parts of an `apply_patch`."""
    sections: list[PatchSection] = []
    for line in patch.replace("\r\n", "\n").rstrip().split("\n"):
        if line.startswith(_PATCH_HEADERS):
            sections.append(PatchSection(line.split()[1], line.partition(": ")[2].strip(), []))
        elif sections and not line.startswith("*** End Patch"):
            sections[-1].lines.append(line)
    return sections


def whole(text: str | None) -> Revision:
    """None deletes the file."""
    return lambda _: text and text.removeprefix("\ufeff").replace("\r\n", "\n")


def replacing(replacements: Sequence[Replacement]) -> Revision:
    return partial(_replaced, replacements)


def _replaced(replacements: Sequence[Replacement], before: str | None) -> str:
    text = before or ""
    for old, new, everywhere in replacements:
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
        if old not in text or (text.count(old) > 1 and not (everywhere and old)):
            raise ValueError("no one place has the old text")
        # Deleting a line's text takes its line break too.
        is_a_line = not new and old and not old.endswith("\n") and f"{old}\n" in text
        text = text.replace(f"{old}\n" if is_a_line else old, new)
    return text


def of_patch(patch: str) -> dict[str, Revision]:
    """For each file of an `apply_patch`. One that it moves keeps its old name here, as it does in a merge."""
    sections: list[PatchSection] = []
    for section in patch_sections(patch):
        if section.action != "Move":
            sections.append(section)
        elif sections:
            sections[-1].lines.extend(section.lines)
    added = {path: "".join(f"{line[1:]}\n" for line in lines) for action, path, lines in sections if action == "Add"}
    steps: dict[str, list[Revision]] = {}
    for action, path, lines in sections:
        if action == "Delete":
            step: Revision = partial(_moved_or_deleted, [text for name, text in added.items() if name != path])
        else:
            step = whole(added[path]) if action == "Add" else partial(_patched, lines)
        steps.setdefault(path, []).append(step)
    return {path: partial(reduce, lambda text, step: step(text), each) for path, each in steps.items()}


def _moved_or_deleted(added: list[str], before: str | None) -> str | None:
    """Git takes a new file with most of its lines for the same one."""
    old = set((before or "").split("\n"))
    return next(
        (text for text in added if 2 * len(old & (new := set(text.split("\n")))) > max(len(old), len(new))), None
    )


def _patched(patch: list[str], before: str | None) -> str:
    if before is None:
        raise ValueError("there is no such file")
    lines, position = before.removesuffix("\n").split("\n") if before else [], 0
    for anchor, body in _chunks(patch):
        if anchor:
            position = _seek(lines, [anchor], position) + 1
        old, new = ([line[1:] for line in body if line[:1] in ("", " ", sign)] for sign in "-+")
        if old[-1:] == new[-1:] == [""] and body[-1] == "":  # It only parts this chunk from the next.
            old, new = old[:-1], new[:-1]
        at_the_end = not old or "*** End of File" in body
        start = _seek(lines, old, max(0, len(lines) - len(old)) if at_the_end else position)
        lines[start : start + len(old)] = new
        position = start + len(new) if old else position
    return "".join(f"{line}\n" for line in lines)


def _chunks(patch: list[str]) -> list[tuple[str, list[str]]]:
    """Each with the line that it comes after, if it names one."""
    chunks: list[tuple[str, list[str]]] = [("", [])]
    for line in patch:
        if line.startswith("@@"):
            chunks.append((line[3:], []))
        else:
            chunks[-1][1].append(line)
    return chunks


def _seek(lines: list[str], wanted: list[str], start: int) -> int:
    """The tool prefers an exact match, and then overlooks white space at the ends of lines."""
    ways: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)
    for way in ways:
        have, want = [*map(way, lines)], [*map(way, wanted)]
        for index in range(start, len(lines) - len(wanted) + 1):
            if (not want or have[index] == want[0]) and have[index : index + len(want)] == want:
                return index
    raise ValueError("no place has the old lines")
