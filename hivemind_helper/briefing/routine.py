"""Which news leads to no action, and so is not sent on its own."""

from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.clone.session import parent_of
from hivemind_helper.plan.text import clean_key, clean_worktree
from hivemind_helper.plan.wording import label
from hivemind_helper.store.records import News


def can_wait(news: News, inbox: Inbox) -> bool:
    """Whether it is just someone else's claim, progress, release, finish or answer, and does not touch this reader."""
    before, after = news["before"], news["after"]
    if not before or before["status"] not in ("open", "doing") or after["status"] == "retired":
        return False
    is_edited = any(before[field] != after[field] for field in ("text", "rivals", "details"))
    return news["kind"] in ("task", "question") and not is_edited and not _touches(news, inbox)


def _touches(news: News, inbox: Inbox) -> bool:
    wait, tasks = inbox.session.wait, [card for card in inbox.state["cards"] if card["kind"] == "task"]
    awaited = wait.get("kind"), clean_key(str(wait.get("key", "")))
    if (news["is_ours"] and inbox.is_meant(news["only_for"])) or awaited == (news["kind"], news["key"]):
        return True
    held = [task for task in tasks if inbox.has_in_hand(task)]
    if news["kind"] == "question":  # It has been asked to answer this one itself.
        here = f"{clean_worktree(inbox.clone.worktree)} of {inbox.seat.person}"
        return news["to"] in (inbox.seat.person, here, *(label("task", task["key"]) for task in held))
    if any(state and inbox.holds(state["owner"], state["worktree"]) for state in (news["before"], news["after"])):
        return True
    if news["after"]["status"] == "doing":
        return False
    if parent_of(news["session"] or "") == inbox.name:  # It has delegated the task, and wants its code.
        return True
    waits_for_any_task = wait and not wait.get("kind")
    if waits_for_any_task and (news["freed"] or news["after"]["status"] == "open"):
        return True
    ours = [*held, *(task for task in tasks if awaited == ("task", task["key"]))]
    return any(news["key"] in task.get("after", ()) for task in ours)
