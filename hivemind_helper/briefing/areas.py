"""Which area of a monorepo someone works in."""

from collections import Counter

from hivemind_helper.clone import files
from hivemind_helper.clone.globs import Files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import Pulse
from hivemind_helper.code.checkouts import read_checkout
from hivemind_helper.store.records import Card

_LAST = "areas.json"  # of the task that each worktree claimed last


def area_of(clone: Clone, pulse: Pulse, cards: list[Card], folder: str, touched: list[str]) -> str:
    """By the first of these that tells: the setting, the task in hand, the folder, the changed files, the last task."""
    placed = [card for card in cards if "area" in card]
    if not placed:
        return ""
    held = [c["area"] for c in placed if (c.get("owner"), c.get("worktree")) == (pulse.member, clone.worktree)]
    return (
        pulse.settings.area.lower()
        or next(reversed(held), "")
        or _around(placed, [f"{folder}/"] if folder else [])
        or _around(placed, touched[-20:] or list(read_checkout(clone)["files"])[:20])
        or str(files.read_json(clone.path(_LAST)).get(clone.worktree, ""))
    )


def _around(cards: list[Card], paths: list[str]) -> str:
    """The area that has most of these: under its entries' paths, or in a folder of its name."""
    patterns: dict[str, list[str]] = {}
    for card in cards:
        patterns.setdefault(card["area"], []).extend(card.get("paths", []))
    given, votes = Files(paths), Counter[str]()
    for area, its_paths in patterns.items():
        votes[area] = len({*given.under(its_paths), *(path for path in paths if f"/{area}/" in f"/{path.lower()}")})
    (first, most), (_, next_most) = [*votes.most_common(2), ("", 0)][:2]
    return first if most > next_most else ""


def note_claim(clone: Clone, area: str) -> None:
    if area:
        files.write_json(clone.path(_LAST), files.read_json(clone.path(_LAST)) | {clone.worktree: area})
