"""The changes that tidy and review propose: shown first, kept for a while, and made only if nothing has moved."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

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
from hivemind_helper.plan.text import brief, clean, clean_label, shorten
from hivemind_helper.store.log import ON_REQUEST
from hivemind_helper.store.redaction import redact

_KEEP_SECONDS = 3600
_PATIENCE_SECONDS = 180
_PAST = {"retire": "Retired", "finish": "Finished", "move": "Moved", "rewrite": "Rewrote", "ask": "Asked"}


class Proposal(BaseModel):
    action: Literal["retire", "finish", "move", "rewrite", "ask"]
    kind: Kind
    key: str
    reason: str
    text: str = ""
    quote: str = ""
    breaking: bool = False
    rests_on: list[tuple[str, str, str]]  # kind, key and version of each entry involved

    @property
    def label(self) -> str:
        return clean_label(self.kind, self.key)

    def described(self, made: bool) -> str:
        verb = _PAST[self.action] if made else self.action.capitalize()
        return f"{verb} {self.label}{' to the notebook' if self.action == 'move' else ''}"

    def lines(self, made: bool) -> list[str]:
        others = [clean_label(kind, key) for kind, key, _ in self.rests_on if (kind, key) != (self.kind, self.key)]
        details = {
            "see": ", ".join(others),
            "commit": self.quote,
            "breaking text" if self.breaking else "text": self.text,
        }
        first = f"{self.described(made)}: {self.reason}"
        return [first, *(f"    {name}: {clean(value)}" for name, value in details.items() if value)]


_SAVED = TypeAdapter(list[Proposal])


def versions(*entries: Entry) -> list[tuple[str, str, str]]:
    return [(entry.kind, entry.key, entry.version) for entry in entries]


def remark(text: str) -> str:
    """A model's sentence, fit to show and to store."""
    return brief(redact(text.encode(errors="replace").decode())[0], 400)


@dataclass
class Result:
    proposals: list[Proposal]
    applied: bool = False
    skipped: dict[int, str] = field(default_factory=dict)  # why, by position

    def lines(self) -> list[str]:
        lines = []
        for number, proposal in enumerate(self.proposals):
            why = self.skipped.get(number)
            lines += [f"Skipped {proposal.label}: {why}"] if why else proposal.lines(self.applied)
        return lines

    @property
    def summary(self) -> str:
        made = len(self.proposals) - len(self.skipped)
        changes = "1 change" if made == 1 else f"{made} changes"
        skipped = f", skipped {len(self.skipped)}" if self.skipped else ""
        return f"Made {changes}{skipped}." if self.applied else f"{changes} proposed."


def run(hive: Hive, job: str, propose: Callable[[Hive, Model], list[Proposal]], apply: bool) -> Result:
    """Applying makes the changes that were last shown, if that was lately: a model asked twice answers differently."""
    hive.require_enabled()
    path = hive.clone.path(f"{SESSIONS}/{job}.proposed")
    proposals = _shown_lately(path) if apply else []
    if not proposals and hive.read(lambda plan: plan.open_entries()):
        with open_model(hive, _PATIENCE_SECONDS) as model:
            proposals = propose(hive, model)
    if proposals and not apply:
        files.replace(path, _SAVED.dump_json(proposals))
        return Result(proposals)
    result = make(hive, job, proposals, ON_REQUEST) if proposals else Result([])
    files.remove(path)
    return result


def _shown_lately(path: str) -> list[Proposal]:
    try:
        return _SAVED.validate_json(files.read_bytes(path)) if files.age(path) < _KEEP_SECONDS else []
    except ValidationError:
        return []


def make(hive: Hive, job: str, proposals: list[Proposal], session: str | None = None) -> Result:
    """As `tidy`, which loses to a teammate's concurrent edit. Each change is undone on its own."""
    writer = Hive(hive.clone, "tidy", session, progress=hive.store.progress)  # It fetches again.
    result = writer.write(lambda draft: _make_all(draft, job, proposals))
    hive.warnings += writer.warnings
    return result


def _make_all(draft: Draft, job: str, proposals: list[Proposal]) -> Result:
    result = Result(proposals, applied=True)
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
