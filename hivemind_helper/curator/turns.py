"""When a hook reports the end of a turn: find what is new in the transcripts, and keep our place in them."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Annotated

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from hivemind_helper.agents import AGENTS
from hivemind_helper.agents.transcript import Transcript, TurnStep
from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import settings_stamps
from hivemind_helper.clone.session import SESSIONS, Session, read_session
from hivemind_helper.curator import excerpt, pending, worth

_MAX_SUBAGENTS = 200
_TAIL_BYTES = 200_000


class TurnEnd(BaseModel):
    """What the hook hands over. The same turn may be reported more than once."""

    agent: str
    session: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
    transcript: str
    began: float
    last_message: str = ""


class _Bookmark(BaseModel):
    """How far a session's transcripts have been read."""

    offset: int = 0
    subagents: dict[str, tuple[str, int]] = {}  # path and offset, by file name: entering a worktree moves the files
    # While these stay the same, extraction has been on, and for this plan, so all since `offset` may be read.
    settings_stamps: list[float] | None = None
    last_reply: str = Field(default="", validation_alias=AliasChoices("last_reply", "question"))  # its end
    unreadable: bool = False


def queue_turn(clone: Clone, report: TurnEnd) -> str:
    """Queue the turn for the model if it is worth a call, and move past it either way. Says if it cannot be read."""
    session = (read_session(clone, report.session) or (Session(report.session), 0))[0]
    with _open_bookmark(clone, report.session) as bookmark:
        stamps = [*settings_stamps(clone)[:2], *filter(None, [session.last_foreign_turn])]
        if os.path.isfile(report.transcript) and os.path.getsize(report.transcript) < bookmark.offset:
            bookmark.offset, bookmark.settings_stamps = 0, None  # The agent has rewritten the file.
        unbroken = bookmark.settings_stamps == stamps
        log = _new_part(report, session, bookmark)
        turns, since, earlier = _turns(log.steps), 0.0, bookmark.last_reply
        if not unbroken:
            earlier = earlier if len(turns) == 1 else ""  # A reply that came in between may not be read.
            history = _is_history(report, session, log.steps, max(report.began, *stamps))
            turns, since = ([[]], math.inf) if history else (turns[-1:], report.began)
        edits = _subagent_edits(report, bookmark, log.subagents, since)
        turns[-1] = _finished(turns[-1], edits, report.last_message)
        if log.steps:
            bookmark.last_reply = _last_reply(turns[-1])
        bookmark.settings_stamps = None if session.ended else stamps
        work = _steps_worth_a_call([excerpt.shareable(clone, turn) for turn in turns], earlier)
        if parts := excerpt.condense(work, clone.root):
            waiting = pending.PendingTurn(
                agent=report.agent,
                session=report.session,
                root=clone.root,
                began=report.began,
                mark=session.turn_mark if session.turn_started == report.began else "",
                parts=parts,
                commits=excerpt.recent_commits(clone, count=6, days=3),
            )
            pending.add(clone, waiting)
        title = AGENTS[report.agent].TITLE
        unreadable = f"{title} writes its transcript in a form that hivemind cannot read. Update both."
        return unreadable if bookmark.unreadable else ""


def _steps_worth_a_call(turns: list[list[TurnStep]], earlier: str) -> list[TurnStep]:
    """The turns that are worth a call, each after the reply that it answers: "yes, do that" says nothing alone."""
    steps: list[TurnStep] = []
    for turn in turns:
        answers = earlier and any(step.opens_turn for step in turn)
        if worth.is_work(turn, worth.ends_in_question(earlier), bool(answers)):
            steps += [TurnStep("earlier", earlier), *turn] if answers else turn
        earlier = _last_reply(turn)
    return steps


@contextmanager
def _open_bookmark(clone: Clone, session: str) -> Iterator[_Bookmark]:
    """Under a lock, since a turn's end and its session's end are reported together."""
    path = clone.path(f"{SESSIONS}/{session}.place")
    with files.locked(clone.path("transcripts.lock"), patience=120):
        try:
            bookmark = _Bookmark.model_validate_json(files.read_bytes(path))
        except ValidationError:
            bookmark = _Bookmark()
        yield bookmark
        files.replace(path, bookmark.model_dump_json().encode())


def _read(agent: str, path: str, offset: int) -> Transcript:
    log = Transcript(path, offset)
    AGENTS[agent].read_transcript(log)
    return log


def _new_part(report: TurnEnd, session: Session, bookmark: _Bookmark) -> Transcript:
    log = _read(report.agent, report.transcript, bookmark.offset)
    bookmark.unreadable = not log.steps and (
        bookmark.unreadable or log.is_unreadable or _holds(log, bookmark.offset, report.last_message)
    )
    openings = [step for step in log.steps if step.opens_turn]
    # A queued prompt starts the next turn at once. That one is left for its own report.
    next_has_begun = session.turn_mark and session.turn_started > report.began
    if openings and next_has_begun and openings[-1].at > (report.began + session.turn_started) / 2:
        log.end = openings[-1].offset
        log.steps = [step for step in log.steps if step.offset < log.end]
    bookmark.offset = log.end
    # Replies that come before anything else are the last turn's final message, which reached the file late.
    first = next((number for number, step in enumerate(log.steps) if step.kind != "reply"), len(log.steps))
    del log.steps[:first]
    return log


def _holds(log: Transcript, start: int, message: str) -> bool:
    """Whether the new part of the file has this message, under whatever name."""
    if not message.strip() or log.end <= start:
        return False
    with open(log.path, "rb") as file:
        tail = file.read(log.end - file.seek(max(start, log.end - _TAIL_BYTES)))
    spellings = (json.dumps(message, ensure_ascii=escaped)[1:] for escaped in (False, True))
    return any(spelling.encode(errors="replace") in tail for spelling in spellings)


def _is_history(report: TurnEnd, session: Session, steps: list[TurnStep], since: float) -> bool:
    """Whether a session ended without a turn of its own under the plan: it was only resumed, forked or left open."""
    if report.last_message or not session.ended or not steps:
        return False
    slept_through = session.reader().knows("dormant") and not session.turn_mark
    return slept_through or (steps[-1].at or files.modified(report.transcript)) < since


def _turns(steps: list[TurnStep]) -> list[list[TurnStep]]:
    turns: list[list[TurnStep]] = [[]]
    for step in steps:
        if step.opens_turn and turns[-1]:
            turns.append([])
        turns[-1].append(step)
    return turns


def _subagent_edits(report: TurnEnd, bookmark: _Bookmark, found: list[str], since: float) -> list[TurnStep]:
    """Their edits and commands. Their prompts and replies are the main agent's words, not the user's."""
    paths = {os.path.basename(path): path for path in (*(known for known, _ in bookmark.subagents.values()), *found)}
    waiting, steps = list(paths)[-_MAX_SUBAGENTS:], []
    for name in waiting:
        log = _read(report.agent, paths[name], bookmark.subagents.get(name, ("", 0))[1])
        bookmark.subagents[name] = paths[name], log.end
        written = files.modified(log.path)
        steps += [step for step in log.steps if step.kind in ("edit", "command") and (step.at or written) >= since]
        nested = {os.path.basename(path): path for path in log.subagents if os.path.basename(path) not in paths}
        paths |= nested
        waiting += nested
    return steps


def _finished(turn: list[TurnStep], subagent_steps: list[TurnStep], last_message: str) -> list[TurnStep]:
    """The turn with its subagents' work, and with the final message even if the file does not have it yet."""
    said = turn[-1].text if turn and turn[-1].kind == "reply" else ""
    if said and (said.endswith(last_message.strip()) or last_message.strip().endswith(said)):
        return [*turn[:-1], *subagent_steps, turn[-1]]
    return [*turn, *subagent_steps, *([TurnStep("reply", last_message)] if last_message.strip() else [])]


def _last_reply(turn: list[TurnStep]) -> str:
    closing = list(takewhile(lambda step: step.kind == "reply", reversed(turn)))
    return excerpt.ending("\n".join(step.text for step in reversed(closing)))
