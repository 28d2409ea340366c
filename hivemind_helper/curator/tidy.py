"""Closing what the plan no longer needs, on request or once a day for the whole team."""

import time
from datetime import date
from typing import Literal

from pydantic import BaseModel

from hivemind_helper.curator import excerpt, inference, proposals, spending
from hivemind_helper.curator.model import Model, Prompt, may_act_unasked
from hivemind_helper.curator.proposals import Portions, Proposal, remark, versions
from hivemind_helper.hive import Hive
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import Name
from hivemind_helper.store.failures import write_log
from hivemind_helper.sync import claims

AUTOMATIC_FROM = 40  # open entries
_TEXT_BYTES = 800
_ASK_AGAIN_SECONDS = 3600
_SYNC_TIMEOUT = 20
_WORDS = {"untrue": "no longer true", "status": "a status, not a rule"}


class TidyVerdict(BaseModel):
    id: str
    reason: str
    verdict: Literal["superseded", "duplicate", "untrue", "done", "status"]
    other: str = ""
    quote: str = ""


PROMPT = Prompt("tidy", TidyVerdict, max_tokens=12_000, timeout=300)


def propose(hive: Hive, model: Model) -> list[Proposal]:
    portions = Portions(hive.read(lambda plan: plan.open_entries()), _TEXT_BYTES)
    log = excerpt.recent_commits(hive.clone, count=60, days=60)
    chosen: dict[Name, Proposal] = {}
    kept: set[Name] = set()  # Something was closed in their favour, so they must stay.
    for request, doing in portions.numbered_requests():
        for verdict in model.ask(PROMPT, "\n".join([request, "", "RECENT COMMITS", *log]), doing):
            entry, other = portions.find(verdict.id), portions.find(verdict.other)
            if entry is None or entry.name in chosen or entry.name in kept or (other and other.name in chosen):
                continue
            if proposal := _proposal(verdict, entry, other, log):
                chosen[entry.name] = proposal
                kept |= {(kind, key) for kind, key, _ in proposal.rests_on[1:]}
    return list(chosen.values())


def _proposal(verdict: TidyVerdict, entry: Entry, other: Entry | None, log: list[str]) -> Proposal | None:
    """None unless the verdict fits the entry and has the evidence that it needs."""
    if entry.conflicts or not remark(verdict.reason):
        return None
    reason = f"{_WORDS.get(verdict.verdict, verdict.verdict)}. {remark(verdict.reason)}"
    proposal = Proposal(action="retire", kind=entry.kind, key=entry.key, reason=reason, rests_on=versions(entry))
    if verdict.verdict == "done":
        proposal.action, proposal.quote = "finish", remark(verdict.quote)
        return proposal if entry.kind == "task" and inference.is_quoted_from(verdict.quote, log) else None
    if entry.status == "doing":
        return None
    if verdict.verdict == "status":
        proposal.action = "move"
        return proposal if entry.kind == "decision" else None
    if verdict.verdict != "untrue":
        if other is None or other is entry:
            return None
        link = "duplicate of" if verdict.verdict == "duplicate" else "superseded by"
        proposal.reason = f"{remark(f'{link} {other.label}')}. {remark(verdict.reason)}"
        proposal.rests_on += versions(other)
    return proposal


def run_if_due(hive: Hive, model: Model) -> None:
    """Called at the end of a turn, so only ever in a clone with an active agent."""
    settings, spent = hive.store.settings, spending.load(hive.store)
    waiting = 0 < spent.tidy_after - time.time() <= _ASK_AGAIN_SECONDS
    if not settings.auto_tidy or settings.sync != "auto" or waiting:
        return
    entries = hive.store.read(lambda plan: plan.open_entries())
    if len(entries) < AUTOMATIC_FROM or not model.may_run(len(Portions(entries, _TEXT_BYTES).requests())):
        return
    spent.tidy_after = time.time() + _ASK_AGAIN_SECONDS
    spent.save(hive.clone)
    if not claims.win_the_day(hive.syncer(_SYNC_TIMEOUT), "tidy", date.fromisoformat(spending.today())):
        return
    allowed = [proposal for proposal in propose(hive, model) if _may_do_unasked(hive, proposal)]
    if allowed and may_act_unasked(hive) and hive.store.settings.auto_tidy:
        third = len(hive.store.read(lambda plan: plan.open_entries())) // 3
        write_log(hive.clone, "extract", f"tidy: {proposals.make(hive, 'automatic tidy', allowed[:third]).summary}")


def _may_do_unasked(hive: Hive, proposal: Proposal) -> bool:
    """An open entry that tidy or extraction has closed before is one that somebody brought back."""
    history = hive.store.read(lambda plan: plan.operations(proposal.kind, proposal.key))
    closed_before = any(
        write["source"] in ("tidy", "inferred")
        and (write["set"].get("retired") or write["set"].get("status") == "done")
        for write in history
    )
    return proposal.kind != "goal" and not closed_before
