"""Reminding an agent, at its next prompt, of what its last turn left out of the plan."""

from collections.abc import Sequence

from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.briefing.overview import outdated_contracts
from hivemind_helper.clone import files
from hivemind_helper.clone.globs import Files
from hivemind_helper.plan.text import listed


def note_contract_lines(inbox: Inbox) -> None:
    inbox.session.contract_lines = {key: change for key, (change, *_) in inbox.view.checkout["contracts"].items()}


def unpublished(inbox: Inbox) -> list[str]:
    """The contracts whose own lines the turn that has just ended changed, without publishing them."""
    session, seen = inbox.session, inbox.view.checkout
    modified = {path: files.modified(f"{inbox.clone.root}/{path}") for path in (*session.turn_edits, *seen["examined"])}
    began = session.turn_started - 1  # A file's clock is coarser than ours.
    keys = [
        key
        for key, (change, *paths) in seen["contracts"].items()
        if change != session.contract_lines.get(key) and any(modified.get(p, 0) >= began for p in paths)
    ]
    # Code that is catching up with what was published.
    followed = inbox.view.followed if keys else []
    tied = {r["key"] for r in followed if r["code"] and r["code"]["landing"] == "unmerged" and inbox.view.is_own(r)}
    keys = [key for key in keys if key in session.contract_lines or key not in tied]
    note_contract_lines(inbox)
    told = outdated_contracts([r for r in inbox.view.followed if inbox.view.is_own(r)]) if inbox.pulse.followed else {}
    # Where the daemon has not seen the last edit, it goes by the file.
    if unseen := [path for path in session.turn_edits if seen["examined"].get(path) != modified[path]]:
        edited, cards = Files(unseen), inbox.state["cards"]
        keys += [card["key"] for card in cards if card["kind"] == "contract" and edited.under(card.get("paths", []))]
    return [key for key in dict.fromkeys(keys) if f"contract:{key}" not in session.turn_records and key not in told]


def reminder(inbox: Inbox, edited: list[str], contracts: Sequence[str] = ()) -> str:
    """`edited` is empty if the turn recorded something."""
    sentences = []
    if edited:
        cards = inbox.state["cards"]
        held = [card["key"] for card in cards if inbox.reader.holds(card.get("owner"), card.get("worktree"))]
        sentences.append("Your last turn changed files and recorded nothing in the shared plan.")
        if held:
            sentences.append(f"Update your task {listed(held, 2)} with task_update.")
        else:
            sentences.append("Add your task with task_add, then task_claim or task_update it.")
    if contracts:
        names = listed(list(contracts))
        sentences.append(f"You edited the code of contract {names}: if its shape changed, call contract_publish.")
    return " ".join(["[hivemind]", *sentences])
