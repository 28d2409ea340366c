"""What tidy and review share: the plan in portions, and proposals that are shown before they are made."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from hivemind_helper.clone import files
from hivemind_helper.clone.session import SESSIONS
from hivemind_helper.curator.model import Model, open_model
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan import editing, tasks
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Addition
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import Kind
from hivemind_helper.plan.resemblance import related
from hivemind_helper.plan.text import age, brief, clean, clean_key, clean_label, shorten
from hivemind_helper.store.log import ON_REQUEST
from hivemind_helper.store.redaction import redact

BLOCK_BYTES = 50_000  # A request holds two.
_MOST_BLOCKS_TO_PAIR = 5
_KEEP_SECONDS = 3600
_PATIENCE_SECONDS = 180
_PAST = {"retire": "Retired", "finish": "Finished", "move": "Moved", "rewrite": "Rewrote", "ask": "Asked"}


def _label(entry: Entry) -> str:
    return f"{entry.kind}:{clean_key(entry.key)}"


class Portions:
    """The whole plan as a model reads it, in as many requests as it takes."""

    def __init__(self, entries: list[Entry], text_bytes: int) -> None:
        now = time.time()
        self._entries = entries
        self._lines = {entry.name: _entry_line(entry, text_bytes, now) for entry in entries}
        self._by_label = {_label(entry): entry for entry in entries}

    def find(self, reference: str) -> Entry | None:
        """The entry that a model means. Models often leave off the kind."""
        name = reference.strip("` ")
        by_key = [entry for entry in self._entries if clean_key(entry.key) == name]
        return self._by_label.get(name) or (by_key[0] if len(by_key) == 1 else None)

    def requests(self) -> list[str]:
        """Every entry is in one. Any two meet in one, unless the plan is so large that only related ones do."""
        blocks = self._blocks(self._entries)
        if len(blocks) <= 2:
            groups = [self._entries] if self._entries else []
        elif len(blocks) <= _MOST_BLOCKS_TO_PAIR:
            groups = [[*one, *other] for one, other in combinations(blocks, 2)]
        else:
            groups = [[*block, *self._nearest(block)] for block in blocks]
        return ["\n".join(["OPEN ENTRIES", *(self._lines[entry.name] for entry in group)]) for group in groups]

    def numbered_requests(self) -> list[tuple[str, str]]:
        """Each with what to say while the model reads it."""
        requests = self.requests()
        parts = [f" (part {n + 1} of {len(requests)})" if len(requests) > 1 else "" for n in range(len(requests))]
        return [(request, f"Reading the plan{part}") for request, part in zip(requests, parts, strict=True)]

    def _nearest(self, block: list[Entry]) -> list[Entry]:
        inside = {entry.name for entry in block}
        outside = [entry for entry in self._entries if entry.name not in inside]
        goals = [entry for entry in outside if entry.kind == "goal"]
        topic = " ".join(f"{entry.key} {entry.text[:400]}" for entry in block)
        nearest = {entry.name: entry for entry in (*goals, *related(topic, outside))}
        return self._blocks(list(nearest.values()))[0]

    def _blocks(self, entries: list[Entry]) -> list[list[Entry]]:
        blocks: list[list[Entry]] = [[]]
        room = BLOCK_BYTES
        for entry in entries:
            size = len(self._lines[entry.name].encode()) + 1
            if size > room and blocks[-1]:
                blocks.append([])
                room = BLOCK_BYTES
            blocks[-1].append(entry)
            room -= size
        return blocks


def _entry_line(entry: Entry, text_bytes: int, now: float) -> str:
    fields = {
        "id": _label(entry),
        "text": brief(entry.text, text_bytes),
        "rival": brief(" / ".join(entry.conflicts), text_bytes),
        "age": age(now - entry.updated),
        "in_progress": entry.status == "doing",
        "inferred": entry.inferred,
    }
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)


class EntryVersion(NamedTuple):
    kind: str
    key: str
    version: str


class Proposal(BaseModel):
    action: Literal["retire", "finish", "move", "rewrite", "ask"]
    kind: Kind
    key: str
    reason: str
    text: str = ""
    quote: str = ""
    breaking: bool = False
    rests_on: list[EntryVersion]  # each entry involved

    @property
    def label(self) -> str:
        return clean_label(self.kind, self.key)

    def described(self, made: bool) -> str:
        verb = _PAST[self.action] if made else self.action.capitalize()
        return f"{verb} {self.label}{' to the notebook' if self.action == 'move' else ''}"

    def lines(self, made: bool, faint: Callable[[str], str]) -> list[str]:
        others = [clean_label(kind, key) for kind, key, _ in self.rests_on if (kind, key) != (self.kind, self.key)]
        details = {
            "see": ", ".join(others),
            "commit": self.quote,
            "breaking text" if self.breaking else "text": self.text,
        }
        first = f"{self.described(made)}: {self.reason}"
        return [first, *(faint(f"    {name}: {clean(value)}") for name, value in details.items() if value)]


_SAVED = TypeAdapter(list[Proposal])


def versions(*entries: Entry) -> list[EntryVersion]:
    return [EntryVersion(entry.kind, entry.key, entry.version) for entry in entries]


def remark(text: str) -> str:
    """A model's sentence, fit to show and to store."""
    return brief(redact(text.encode(errors="replace").decode())[0], 400)


@dataclass
class ProposalsResult:
    proposals: list[Proposal]
    applied: bool = False
    skipped: dict[int, str] = field(default_factory=dict)  # why, by position

    def lines(self, faint: Callable[[str], str] = str) -> list[str]:
        """`faint` is for the details, and for what was skipped."""
        lines = []
        for number, proposal in enumerate(self.proposals):
            why = self.skipped.get(number)
            lines += [faint(f"Skipped {proposal.label}: {why}")] if why else proposal.lines(self.applied, faint)
        return lines

    @property
    def summary(self) -> str:
        made = len(self.proposals) - len(self.skipped)
        changes = "1 change" if made == 1 else f"{made} changes"
        skipped = f", skipped {len(self.skipped)}" if self.skipped else ""
        return f"Made {changes}{skipped}." if self.applied else f"{changes} proposed."


def run(hive: Hive, job: str, propose: Callable[[Hive, Model], list[Proposal]], apply: bool) -> ProposalsResult:
    """Applying makes the changes that were last shown, if that was lately: a model asked twice answers differently."""
    hive.require_enabled()
    path = hive.clone.path(f"{SESSIONS}/{job}.proposed")
    proposals = _shown_lately(path) if apply else []
    if not proposals and hive.read(lambda plan: plan.open_entries()):
        with open_model(hive, _PATIENCE_SECONDS) as model:
            proposals = propose(hive, model)
    if proposals and not apply:
        files.replace(path, _SAVED.dump_json(proposals))
        return ProposalsResult(proposals)
    result = make(hive, job, proposals, ON_REQUEST) if proposals else ProposalsResult([])
    files.remove(path)
    return result


def _shown_lately(path: str) -> list[Proposal]:
    try:
        return _SAVED.validate_json(files.read_bytes(path)) if files.age(path) < _KEEP_SECONDS else []
    except ValidationError:
        return []


def make(hive: Hive, job: str, proposals: list[Proposal], session: str | None = None) -> ProposalsResult:
    """As `tidy`, which loses to a teammate's concurrent edit. Each change is undone on its own."""
    writer = Hive(hive.clone, "tidy", session, progress=hive.store.progress)  # It fetches again.
    result = writer.write(lambda draft: _make_all(draft, job, proposals))
    hive.warnings += writer.warnings
    return result


def _make_all(draft: Draft, job: str, proposals: list[Proposal]) -> ProposalsResult:
    result = ProposalsResult(proposals, applied=True)
    for number, proposal in enumerate(proposals):  # Before any of our own changes moves a version.
        for kind, key, version in proposal.rests_on:
            if (entry := draft.get(kind, key)) is None or entry.version != version:
                result.skipped[number] = f"{clean_label(kind, key)} changed in the meantime."
    for number, proposal in enumerate(proposals):
        try:
            if number not in result.skipped:
                with draft.savepoint():
                    _make(draft, job, proposal)
        except Refusal as refusal:
            result.skipped[number] = clean(refusal.cause)
    if made := [proposal for number, proposal in enumerate(proposals) if number not in result.skipped]:
        draft.start_batch()
        listed = shorten(". ".join(proposal.described(made=True) for proposal in made), 1500)
        editing.add_note(draft, f"{job.capitalize()}: {listed}. `hivemind undo KEY` takes one back.")
    return result


def _make(draft: Draft, job: str, proposal: Proposal) -> None:
    draft.start_batch(quote=proposal.quote, reason=f"{job}: {proposal.reason}")
    if proposal.action == "finish":
        tasks.finish(draft, proposal.key)
    elif proposal.action in ("rewrite", "ask"):
        editing.add(draft, Addition(proposal.kind, proposal.key, proposal.text, proposal.breaking))
    else:
        entry = draft.put((proposal.kind, proposal.key), {"retired": True})
        if proposal.action == "move":
            editing.add_note(draft, entry.text)
