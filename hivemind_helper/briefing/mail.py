"""What one reader must not miss: lost claims, questions for it, answers, and what concerns the task that it holds."""

from typing import NamedTuple

from hivemind_helper.briefing.reader import Reader
from hivemind_helper.clone.session import Session, session_of
from hivemind_helper.store.records import Card, Loss, State

QUESTION = "question"


class Mail(NamedTuple):
    topic: str
    mark: str
    line: str
    is_pressing: bool  # whether it is worth one more turn
    is_in_a_briefing: bool = False


def mail_for(state: State, reader: Reader, session: Session) -> list[Mail]:
    losses = [loss for loss in state.get("losses", []) if _has_suffered(loss, reader, session)]
    letters = [
        letter
        for letter in state.get("letters", [])
        if letter["worktree"] == reader.worktree and letter["sender"] != reader.name
    ]
    return [
        *(Mail("loss", loss["mark"], loss["line"], True) for loss in losses),
        *(Mail(each["topic"], each["mark"], each["line"], each["topic"] == QUESTION) for each in letters),
        *(_of_card(card, session) for card in state["cards"] if card["kind"] == "answer" or "for_us" in card),
    ]


def _has_suffered(loss: Loss, reader: Reader, session: Session) -> bool:
    claimed_it = session_of(loss["session"]) == session.name and loss["held_in"] != reader.worktree
    return claimed_it or loss["worktree"] == reader.worktree


def _of_card(card: Card, session: Session) -> Mail:
    mark, line = card.get("mark", ""), card["line"].removeprefix("- ")
    if card["kind"] != "answer":
        return Mail(QUESTION, mark, f"❗ Reply with question_answer to {line}", not card.get("inferred"), True)
    # A call that the server could not tie to a session is still among this turn's records.
    is_its_own = session_of(card.get("written_in")) == session.name or f"question:{card['key']}" in session.turn_records
    return Mail("answer", mark, f"❗ An answer to your question {line}", is_its_own, True)
