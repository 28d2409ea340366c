"""What one reader must not miss: lost claims, questions for it, answers, and what concerns the task that it holds."""

from typing import NamedTuple

from hivemind_helper.briefing.inbox import Inbox, Item, heading
from hivemind_helper.clone.session import Session, session_of
from hivemind_helper.plan.text import HOW_TO_ANSWER, clean_worktree, indented, text_mark
from hivemind_helper.store.records import NOTE_SECONDS, Card, Loss

QUESTION = "question"
_MAX_QUESTIONS = 20


class Mail(NamedTuple):
    topic: str
    fact: str
    line: str
    is_pressing: bool  # whether it is worth one more turn
    is_in_a_briefing: bool = False


def unread_mail(inbox: Inbox) -> list[Mail]:
    inputs, reader = f"{inbox.pulse.revision} {inbox.clone.worktree}", inbox.reader
    if inbox.subagent or inbox.is_settled("mail", inputs):
        return []
    mail = _mail(inbox)
    reader.tell([each.fact for each in mail if reader.knows(each.fact)])  # Again, so that they are the last forgotten.
    unread = [each for each in mail if not reader.knows(each.fact)]
    reader.settled["mail"] = "" if unread else inputs
    return unread


def _mail(inbox: Inbox) -> list[Mail]:
    state, worktree = inbox.state, inbox.clone.worktree
    letters = [each for each in state["letters"] if each["worktree"] == worktree and each["sender"] != inbox.name]
    questions = [card for card in state["cards"] if "for_us" in card and inbox.is_meant(card.get("only_for"))]
    return [
        *(Mail("loss", loss["mark"], loss["line"], True) for loss in state["losses"] if _has_suffered(loss, inbox)),
        *(Mail(each["topic"], each["fact"], each["line"], each["topic"] == QUESTION) for each in letters),
        *map(_question, questions[-_MAX_QUESTIONS:]),
        *(_answer(card, inbox.session) for card in own_answers(inbox)),
        *(_left_behind(card, inbox) for card in inbox.tasks_left_behind[:1]),
    ]


def _left_behind(task: Card, inbox: Inbox) -> Mail:
    there, here = clean_worktree(task["worktree"]), clean_worktree(inbox.clone.worktree)
    line = f"❗ You hold task `{task['key']}` in {there}, and are now in {here}."
    line = indented(line, "To do it here, task_claim it again.")
    return Mail("task", text_mark("left behind", task["key"], []), line, is_pressing=False)


def own_answers(inbox: Inbox) -> list[Card]:
    """To what this worktree has asked, or this session before it came here."""
    answers, session = (card for card in inbox.state["cards"] if card["kind"] == "answer"), inbox.session.name
    return [e for e in answers if inbox.is_meant(e.get("only_for")) or session_of(e.get("written_in")) == session]


def _has_suffered(loss: Loss, inbox: Inbox) -> bool:
    claimed_it = session_of(loss["session"]) == inbox.session.name and loss["held_in"] != inbox.clone.worktree
    return claimed_it or loss["worktree"] == inbox.clone.worktree


def _question(card: Card) -> Mail:
    line = indented(f"❗ Question {card['line']}{' [inferred]' if 'inferred' in card else ''}", HOW_TO_ANSWER)
    return Mail(QUESTION, card["fact"], line, "inferred" not in card, is_in_a_briefing=True)


def _answer(card: Card, session: Session) -> Mail:
    # A call that the server could not tie to a session is still among this turn's records.
    is_its_own = session_of(card.get("written_in")) == session.name or f"question:{card['key']}" in session.turn_records
    return Mail("answer", card["fact"], f"❗ An answer to your question {card['line']}", is_its_own, True)


def pass_over_the_past(inbox: Inbox) -> None:
    """A new reader never held what earlier sessions lost, and did not ask what was answered days ago."""
    if not inbox.reader.feed:
        losses = [loss for loss in inbox.state["losses"] if session_of(loss["session"]) != inbox.session.name]
        old = [c for c in inbox.state["cards"] if c["kind"] == "answer" and inbox.now - c["at"] >= NOTE_SECONDS]
        inbox.reader.learn([*(loss["mark"] for loss in losses), *(card["fact"] for card in old)])


def tell_mail(inbox: Inbox, budget: int, *, briefed: bool = False) -> str:
    """What neither the news nor a briefing has brought."""
    mail = [each for each in unread_mail(inbox) if not (briefed and each.is_in_a_briefing)]
    return inbox.tell(_items(mail), heading("For you."), budget)


def pressing_mail(inbox: Inbox, budget: int) -> str:
    """Why the turn should not end yet."""
    mail = sorted(unread_mail(inbox), key=lambda each: not each.is_pressing) if inbox.reader.feed else []
    header = heading("Before you finish: this has reached you. Act on it, or tell your user.")
    return inbox.tell(_items(mail), header, budget) if mail and mail[0].is_pressing else ""


def _items(mail: list[Mail]) -> list[Item]:
    return [Item(each.line, facts=[each.fact]) for each in mail]
