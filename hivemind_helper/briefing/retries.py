"""Every stop promises that the edit's retry will go through. This keeps that promise, for all guards alike."""

from collections.abc import Collection

from hivemind_helper.briefing.inbox import Inbox, heading

SEE_ABOVE = heading(
    "This edit was not made, for the reason given above for an earlier edit. "
    "Deal with that, then make this one again too. It will go through."
)
_STOPPED, _RETRIED = "stopped", "retried"
_LAST_CALL = "stopped call"


def _fact(path: str, state: str) -> str:
    return f"edit of {path.replace(':', ' ')}:{state}"


def note_stop(inbox: Inbox, call: str, paths: Collection[str]) -> None:
    inbox.reader.tell([f"{_LAST_CALL}:{call}", *(_fact(path, _STOPPED) for path in paths)])


def is_stopped_already(inbox: Inbox, call: str) -> bool:
    """With two installs, each call is asked about twice. A second refusal could take the place of the reason."""
    return bool(call) and inbox.is_unread(f"{_LAST_CALL}:{call}")


def was_just_stopped(inbox: Inbox, paths: Collection[str]) -> bool:
    """Whether an edit of one of these files was stopped since the model's last turn."""
    return any(inbox.is_unread(_fact(path, _STOPPED)) for path in paths)


def let_through(inbox: Inbox, paths: Collection[str], sees_responses: bool) -> bool:
    """Whether this edit is a retry. The promise covers all edits of the file in that response, and is then used up.

    Unless hivemind `sees_responses`, any edit that follows a stop may be its retry, and so counts as one.
    """
    reader = inbox.reader
    is_due = reader.has_read if sees_responses else reader.knows
    promised = [path for path in paths if is_due(_fact(path, _STOPPED))]
    # Where steps are reported at all, an edit before the next report is most likely not the retry yet.
    if not (inbox.session.reports_steps and was_just_stopped(inbox, promised)):
        reader.tell(_fact(path, _RETRIED) for path in promised)
    return bool(promised) or any(inbox.is_unread(_fact(path, _RETRIED)) for path in paths)
