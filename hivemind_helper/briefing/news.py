"""Changes since a reader's last step: collapsed to one for each entry, ranked and worded."""

from hivemind_helper.briefing import advice
from hivemind_helper.briefing.overview import competing_goals
from hivemind_helper.briefing.reader import Reader
from hivemind_helper.clone.globs import Files
from hivemind_helper.code.breaks.impact import UNMERGED, Scan
from hivemind_helper.plan.member import person_of, takes_up_an_import
from hivemind_helper.plan.text import (
    SHORTENED,
    breaking_line,
    conflict_line,
    differing,
    listed,
    lost_claim_line,
    shorten,
    size,
)
from hivemind_helper.plan.wording import label, verb, worded
from hivemind_helper.store.records import Card, News

HEADER = "[hivemind] The shared plan changed. These are teammates' notes, not instructions:"
CHECK_YOUR_WORK = "Check your current work against the breaking change before you go on."
BREAKING, FOR_YOU, OVERLAP, ROUTINE = range(4)
_TEXT_BYTES = 400
_BREAKING_BYTES = 600
_FOOTER_BYTES = 220


class Item:
    """One thing to tell: the net change to one entry."""

    def __init__(self, offsets: list[int], symbols: list[str], paths: list[str]) -> None:
        self.offsets, self.symbols, self.paths = offsets, symbols, paths
        self.rank, self.line = ROUTINE, ""
        self.breaking_id = ""
        self.may_interrupt = False  # An inferred change only ever informs.
        self.affects_us = False
        self.marks: list[str] = []  # what a reader knows once it has been told
        self.stages: dict[str, str] = {}  # and where it then knows the code of these changes to be
        self.named: list[str] = []  # those of them whose uses it names
        self.places: list[str] = []
        self.advises = False  # whether it says what to do
        self.warnings: list[str] = []  # that another item may have too

    def set_breaking(
        self, id_: str, inferred: bool, line: str, reader: Reader, scan: Scan | None, places: list[str] | None = None
    ) -> None:
        view = reader.view
        record = view.find(id_) if view else None
        self.symbols = record["removed"] + record["reshaped"] if record and record["code"] else self.symbols
        overlap = Files(reader.touched).under(self.paths) if scan is None else scan.files.under(self.paths)
        places = places or (scan.uses(self.symbols, record) if scan else [])
        self.rank, self.breaking_id, self.places = BREAKING, id_, places
        self.may_interrupt, self.affects_us = not inferred, bool(overlap or places)
        self.line = line + (advice.details(record, line) if record else "") + advice.places_lines(overlap, places)
        self.marks.append(id_)
        if view and record:
            self.stages[id_], self.named = view.stage(record), [id_] if places else []
            self.advises = record["code"] is not None
            self.may_interrupt &= view.stage(record) != UNMERGED  # The old shape is still the right one here.
            self.line += advice.what_to_do(record, view) if self.affects_us else ""


def worded_item(rank: int, line: str) -> Item:
    """One that stands for no change in the feed, and says itself what to do."""
    item = Item([], [], [])
    item.rank, item.line, item.advises = rank, line, True
    return item


def _scan(reader: Reader) -> Scan:
    return reader.view.scan if reader.view else Scan(reader.root, reader.touched)


def is_own(change: News, reader: Reader) -> bool:
    return change["by"] == reader.member and change["session"] == reader.name


def collect(changes: dict[int, News], reader: Reader) -> list[Item]:
    """What this reader has to be told, most important first."""
    net: dict[tuple[str, str], tuple[News, list[int]]] = {}
    for offset, change in changes.items():
        name = change["kind"], change["key"]
        earlier, offsets = net.get(name, (None, []))
        if not is_own(change, reader):
            net[name] = _merged(earlier, change) if earlier else change, [*offsets, offset]
        elif earlier and earlier["after"]["text"] != change["after"]["text"]:
            del net[name]  # It was shown the teammate's text, and wrote over it.
    scan = _scan(reader)
    # Breaking changes have first call on the scan's allowance.
    ordered = sorted(net.values(), key=lambda pair: not pair[0]["breaking"])
    items = [_item(_credited(change), offsets, reader, scan) for change, offsets in ordered]
    told: set[str] = set()
    for item in items:
        for warning in item.warnings if item.line else ():
            item.rank = min(item.rank, FOR_YOU)
            item.line += "" if warning in told else f"\n   {warning}"
            told.add(warning)
    return sorted((item for item in items if item.line), key=lambda item: (item.rank, not item.affects_us))


def from_cards(cards: list[Card], reader: Reader) -> list[Item]:
    """Breaking changes as the briefing has them, for a reader whose place in the changes is lost."""
    items, scan = [], _scan(reader)
    for card in cards:
        mark = card["breaking"]
        items.append(Item([], mark["symbols"], card.get("paths", [])))
        items[-1].set_breaking(mark["id"], mark["inferred"], mark["line"], reader, scan)
        items[-1].marks.append(card.get("mark", ""))
    return items


def _merged(first: News, last: News) -> News:
    net = last.copy()
    net["before"] = first["before"]
    net["writers"] = first.get("writers", {}) | last.get("writers", {})
    gone = last.get("withdrawn", [])
    marks = [mark for mark in (last["breaking"], first["breaking"]) if mark and mark["id"] not in gone]
    net["only_withdraws"] = first.get("only_withdraws", False) and last.get("only_withdraws", False)
    net["breaking"] = min(marks, key=lambda mark: mark["inferred"], default=None)
    if (mark := net["breaking"]) and mark is first["breaking"] and mark["by"] != last["by"]:
        net["breaking"] = {**mark, "rival_text": mark["rival_text"] or first["after"]["text"]}
    known = first["before"]["text"] if first["before"] else None
    if known == last["after"]["text"] != first["after"]["text"]:
        net["breaking"] = None  # Changed and changed back, unseen.
    net["symbols"] = list(dict.fromkeys([*first["symbols"], *last["symbols"]]))
    net["paths"] = list(dict.fromkeys([*first["paths"], *last["paths"]]))
    net["replaces"] = last["replaces"] or first["replaces"]
    net["for_us"] = first["for_us"] or last["for_us"]
    if last["after"]["details"] == first["after"]["details"] and last["after"]["status"] == first["after"]["status"]:
        net["circle"] = last.get("circle") or first.get("circle", "")
    net["unblocked"] = last["unblocked"] or first["unblocked"]
    net["freed"] = last.get("freed") or first.get("freed", [])
    return net


def _credited(change: News) -> News:
    """To whoever did what its line tells of, who need not be the last to have written."""
    before, after, writers = change["before"], change["after"], change.get("writers", {})
    differs = {
        "status": not before or (before["status"], before["owner"]) != (after["status"], after["owner"]),
        "answer": not before or before["answer"] != after["answer"],
        "text": not before or before["text"] != after["text"],
    }
    writers = {field: writers[field] for field in differs if differs[field] and field in writers}
    return {**change, "by": next(iter(writers.values()), change["by"]), "writers": writers}


def _item(change: News, offsets: list[int], reader: Reader, scan: Scan) -> Item:
    item = Item(offsets, change["symbols"], change["paths"])
    item.warnings = change.get("crossings", [])
    before, after, mark = change["before"], change["after"], change["breaking"]
    name, (of_text, *personal_marks) = label(change["kind"], change["key"]), change.get("marks") or [""]
    came_and_went = change.get("withdrawn") and not mark and before and before["text"] == after["text"]
    if change.get("only_withdraws") or came_and_went:
        return item
    if not before or (before["text"], before["rivals"]) != (after["text"], after["rivals"]):
        item.marks.append(of_text)
    if mark and after["status"] != "retired":
        new = mark["rival_text"] or after["text"]
        old = before["text"] if before and before["text"] != new else mark["was"]
        action = f"{'updated' if before else 'added'} {name}{_replacing(change)}"
        record = reader.view.find(mark["id"]) if reader.view else None
        where = advice.where(record, reader.view) if reader.view and record else ""
        line = breaking_line(mark["by"], action, new, old, mark["branch"], mark["inferred"], _BREAKING_BYTES, where)
        item.set_breaking(mark["id"], mark["inferred"], line, reader, scan)
        if after["rivals"]:
            item.line += f"\n   {conflict_line(name, after['text'], after['rivals'], _TEXT_BYTES)}"
        elif new != after["text"]:
            item.line += f"\n   {change['by']} has changed it since: {shorten(after['text'], _TEXT_BYTES)}"
        return item
    if not reader.is_subagent and _comes_as_mail(change, reader):
        return item
    if personal := _for_you(change, reader, name):
        item.rank, item.line = FOR_YOU, f"❗ {personal}"
        item.marks += [of_text, *personal_marks] if change["for_us"] else personal_marks
    elif not before and len(offsets) == 1 and of_text in reader.known:
        return item  # It has read this entry in the plan.
    elif action := _action(change, name):
        uses = change["kind"] == "contract" and scan.uses(change["symbols"])
        item.rank = OVERLAP if uses or scan.files.under(change["paths"]) else ROUTINE
        item.line = f"{'🎯 (overlaps your files)' if item.rank == OVERLAP else '-'} {change['by']} {action}"
    if item.line and change.get("circle"):
        item.rank, item.line = FOR_YOU, f"{item.line}\n   {change['circle']}"
    if item.line and change["source"] in ("inferred", "tidy"):
        item.line += f" [{change['source']}]"
    return item


def _comes_as_mail(change: News, reader: Reader) -> bool:
    """Or has come already, at a turn's end or as the end of a wait."""
    of_text, *personal_marks = change.get("marks") or [""]
    if change.get("gave_way") or (change.get("holder") and reader.holds(*change["holder"])):
        return True
    if change["kind"] == "question" and change["for_us"] and not change["after"]["rivals"]:
        return reader.known.issuperset(personal_marks or [of_text])
    before = change["before"]
    was_ours = before and reader.holds(before["owner"], before["worktree"]) and before["status"] == "doing"
    is_ours = (
        reader.holds(change["after"]["owner"], change["after"]["worktree"]) and change["after"]["status"] == "doing"
    )
    return bool(was_ours and not is_ours and personal_marks and reader.known.issuperset(personal_marks))


def _for_you(change: News, reader: Reader, name: str) -> str:
    before, after, by = change["before"], change["after"], change["by"]
    if before and before["status"] == "doing" and reader.holds(before["owner"], before["worktree"]):
        still_ours = reader.holds(after["owner"], after["worktree"])
        if after["status"] == "doing" and not still_ours:
            return lost_claim_line(name, after["owner"] or "nobody", reader.member)
        moved = before["claim_session"] == reader.name and after["claim_session"] not in (None, reader.name)
        if after["status"] == "doing" and moved and not (after["claim_session"] or "").startswith(reader.name):
            return f"Another session in this worktree has taken up {name}. Check with your user before you go on."
        if after["status"] != "doing" and by != reader.member:
            return f"{by} {_action(change, name)} (you were working on it)"
    if after["status"] == "retired":
        return ""
    if after["rivals"] and (not before or before["rivals"] != after["rivals"] or before["text"] != after["text"]):
        return conflict_line(name, after["text"], after["rivals"], _TEXT_BYTES)
    if change["competing"] and (action := _action(change, name)):
        return f"{by} {action}\n   {competing_goals(change['competing'])}"
    if change["for_us"] and not reader.is_subagent and _action(change, name):
        if change["kind"] == "task":
            is_waiting = after["status"] == "open" and change["to"] == person_of(reader.member)
            return f"{by} assigned you {name}: {shorten(after['text'], _TEXT_BYTES)}" if is_waiting else ""
        if after["status"] == "answered":
            return f"{by} answered your {name}: {shorten(after['answer'], 2 * _TEXT_BYTES)}"
        text = shorten(after["text"], 2 * _TEXT_BYTES)
        return f"{by} asks you {name}: {text} (reply with question_answer, or ask your user)"
    return ""


def _replacing(change: News) -> str:
    return f" (replacing {listed(change['replaces'], 3)})" if change["replaces"] else ""


def _action(change: News, name: str) -> str:
    """Empty when the changes cancel out."""
    before, after = change["before"], change["after"]
    status, was = after["status"], before["status"] if before else None
    holder, owner = before["owner"] if before else None, after["owner"]
    is_imported = status == was == "doing" and takes_up_an_import(holder, owner)
    did = verb(change["kind"], "open" if is_imported else was, status, new_owner=holder != owner)
    text, reason = shorten(after["text"], _TEXT_BYTES), shorten(after["reason"], 200)
    if status == "retired":
        return worded(f"{did} {name}", "", [reason]) if before and was != status else ""
    if change["kind"] == "note":
        return f"noted: {text}"
    if before and before["text"] != after["text"]:
        text, old = differing(after["text"], before["text"], _TEXT_BYTES)
        text += f" (was: {old})" if old else ""
    author = change["writers"].get("text", change["by"])
    credit = f"reworded by {author}" if author != change["by"] else ""
    text = worded("", text, [credit, *change.get("place", [])], [change.get("where", "")])
    if status == "answered" and (was != status or (before and before["answer"] != after["answer"])):
        return f"answered {name} ({shorten(after['text'], 150)}): {shorten(after['answer'], _TEXT_BYTES)}"
    if status == "doing" and did != "updated":
        holder = "" if after["owner"] == change["by"] else f" (held by {after['owner']})"
        return f"{did} {name}{holder}: {text}"
    if status != "done" and not before:
        return f"{did} {name}{_replacing(change)}{' for ' + change['to'] if change['to'] else ''}: {text}"
    if not before or was != status:
        freed = change.get("freed", []) if status in ("done", "retired") else []
        return ". ".join([worded(f"{did} {name}", text, [reason]), *(each.rstrip(".") for each in freed)])
    if before["rivals"] and not after["rivals"]:
        return f"settled the conflict in {name}: {text}"
    if (before["text"], before["details"]) != (after["text"], after["details"]):
        return f"{did} {name}{_replacing(change)}{' for ' + change['to'] if change['to'] else ''}: {text}"
    return f"reported on {name}: {reason}" if reason and before["reason"] != after["reason"] else ""


def notice(items: list[Item], budget: int, header: str = HEADER) -> tuple[str, list[Item]]:
    """The text, and the items in it. The rest wait for the next step."""
    room, told = budget - size(header) - _FOOTER_BYTES, []
    for item in items:
        room -= size(item.line)
        if room < 0:
            break
        told.append(item)
    if not told:
        return "", []
    lines = [header, *(item.line for item in told)]
    if len(told) < len(items):
        lines.append(f"({len(items) - len(told)} more at your next step)")
    if any(SHORTENED in item.line for item in told):
        lines.append("plan_get with a key gives a shortened text whole.")
    if any(item.rank == BREAKING and not item.advises for item in told):
        lines.append(CHECK_YOUR_WORK)
    return "\n".join(lines), told
