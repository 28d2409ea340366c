"""Reading the whole plan for contradictions, with a fix for each."""

from typing import Literal

from pydantic import BaseModel

from hivemind_helper.curator.model import Model, Prompt
from hivemind_helper.curator.proposals import Portions, Proposal, remark, versions
from hivemind_helper.hive import Hive
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import MAX_TEXT_BYTES, Name
from hivemind_helper.store.redaction import redact


class Finding(BaseModel):
    ids: list[str]
    problem: str
    fix: Literal["retire", "rewrite", "ask"]
    target: str = ""
    text: str = ""
    breaking: bool = False


PROMPT = Prompt("review", Finding, max_tokens=12_000, timeout=300)


def propose(hive: Hive, model: Model) -> list[Proposal]:
    # No text is shortened, since a rewrite replaces all of one.
    portions = Portions(hive.read(lambda plan: plan.open_entries()), 2 * MAX_TEXT_BYTES)
    chosen: dict[Name, Proposal] = {}
    settled: set[frozenset[Name]] = set()
    for request, doing in portions.numbered_requests():
        for finding in model.ask(PROMPT, request, doing):
            named = [portions.find(reference) for reference in (*finding.ids, finding.target) if reference]
            involved = {entry.name: entry for entry in named if entry}
            # With one side already going, a second fix could remove the other side too.
            gone = any(name in chosen and chosen[name].action == "retire" for name in involved)
            if not involved or None in named or gone or frozenset(involved) in settled:
                continue
            proposal = _proposal(finding, list(involved.values()), portions.find(finding.target))
            if proposal and chosen.setdefault((proposal.kind, proposal.key), proposal) is proposal:
                settled.add(frozenset(involved))
    return list(chosen.values())


def _proposal(finding: Finding, involved: list[Entry], target: Entry | None) -> Proposal | None:
    problem, text = remark(finding.problem), redact(finding.text.encode(errors="replace").decode())[0].strip()
    if not problem or (finding.fix != "retire" and not text) or (finding.fix != "ask" and target is None):
        return None
    rests_on = versions(*involved)
    # What the team is building, and what someone is in the middle of, is for people to change.
    if target is None or finding.fix == "ask" or target.kind == "goal" or target.status == "doing":
        if any(entry.kind == "question" for entry in involved):
            return None  # It has been asked.
        question = text if finding.fix == "ask" else f"{problem} Should we {finding.fix} {target and target.label}?"
        key = f"settle {' vs '.join(sorted(entry.key for entry in involved))}"[:120].strip()
        return Proposal(action="ask", kind="question", key=key, reason=problem, text=question, rests_on=rests_on)
    if finding.fix == "rewrite" and text == target.text and not target.conflicts:
        return None
    rewrites = finding.fix == "rewrite"
    return Proposal(
        action=finding.fix,
        kind=target.kind,
        key=target.key,
        reason=problem,
        text=text if rewrites else "",
        breaking=rewrites and finding.breaking and target.kind == "contract",
        rests_on=rests_on,
    )
