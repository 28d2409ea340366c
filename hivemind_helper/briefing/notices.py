"""What a user or an agent is told about hivemind itself."""

import os

from hivemind_helper.agents.event import Reply
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.ownership import barred
from hivemind_helper.clone.pulse import Pulse
from hivemind_helper.plan.text import shorten

_WHILE_READING, _BEFORE_SHARING, _WITH_NO_REMOTE, _AT_A_REMOTE = (
    "greeted",
    "introduced",
    "greeted-alone",
    "met-a-remote",
)
KEPT_HERE = "The plan was made with no remote, and stays in this clone. `hivemind enable` sends its whole history."
DORMANT = "[hivemind] This repository has no shared plan yet. If your user wants one, start with goal_set and task_add."
VISITOR = (
    "[hivemind] This public repository has a shared plan, which this clone has not joined. "
    "If your user wants to join it, `hivemind enable` does."
)
HOST_SILENT = (
    "hivemind could not ask the remote's host whether it is public, so automatic features wait. "
    "If it is private, run `hivemind enable`."
)


def unsent(clone: Clone) -> str:
    from hivemind_helper.store.health import last_recorded  # Other hooks need not pay for its imports.

    return as_typed(f"hivemind has writes that are not sent yet. {last_recorded(clone).how_to_send}")


def topics(clone: Clone, pulse: Pulse) -> list[str]:
    """What a session is to hear about hivemind itself, once each."""
    if pulse.is_a_visitor:
        return ["visitor"] if pulse.visibility else []
    exposure = ["public"] if pulse.public else ["host silent"] if is_held_back(pulse) and pulse.awake else []
    if not pulse.awake:
        return ["dormant", *exposure]
    return exposure if os.path.exists(clone.path(_introduction(pulse))) else [_introduction(pulse), *exposure]


def _introduction(pulse: Pulse) -> str:
    """The one that is due, which is also the name of the file that marks it as given."""
    if pulse.is_local:
        return _AT_A_REMOTE if pulse.has_remote else _WITH_NO_REMOTE
    shares = pulse.shares or (pulse.takes_part and not pulse.visibility)  # or will, unless the host says otherwise
    return _BEFORE_SHARING if shares else _WHILE_READING


def is_held_back(pulse: Pulse) -> bool:
    """For want of an answer from the host."""
    return pulse.host_silent and not (pulse.automatic or pulse.settings.disabled)


def say_whose_plan(reply: Reply, clone: Clone) -> None:
    """For a clone that the session edits, beside that of its own plan."""
    name = "".join(char for char in os.path.basename(clone.root) if char.isalnum() or char in " ._-")
    label = (
        f"[hivemind] This is about the plan of another repository, `{shorten(name, 60)}`. The tools do not write to it;"
        " the hivemind command does, run in that folder."
    )
    for field in ("context", "deny", "carry_on"):
        if text := getattr(reply, field):
            setattr(reply, field, f"{label}\n{text}")


def locked_out(clone: Clone, error: PermissionError, starting: bool, shows_messages: bool) -> Reply:
    """Nothing can record that it has been said, so only a session's start says it."""
    reply = Reply()
    if starting:
        cause, fix = barred(clone) or (str(error), "Make it writable.")
        reply.for_user = shorten(f"hivemind is off here: {cause}. {fix}", 1500)
        reply.context = "" if shows_messages else f"[hivemind] Tell your user: {reply.for_user}"
    return reply


def add_notices(reply: Reply, topics: list[str], clone: Clone, pulse: Pulse, shows_messages: bool) -> None:
    """For the topics that this session has not heard of. An agent that cannot show a message is asked to pass it on."""
    for_user = [first_wake(clone, pulse) if _introduction(pulse) in topics else ""]
    for_agent = [DORMANT if "dormant" in topics else as_typed(VISITOR) if "visitor" in topics else reply.context]
    if "public" in topics:
        for_user.append(public_remote(pulse))
        for_agent.append("[hivemind] The remote is public: anyone can read the plan." if shows_messages else "")
    if "host silent" in topics:
        for_user.append(as_typed(HOST_SILENT))
    reply.for_user = " ".join(filter(None, for_user))
    if reply.for_user and not shows_messages:
        for_agent.append(f"[hivemind] Tell your user: {reply.for_user}")
    reply.context = ("\n" if pulse.awake else " ").join(filter(None, for_agent))


def public_remote(pulse: Pulse) -> str:
    text = "The remote is public: anyone can read hivemind's shared plan."
    if not pulse.automatic:
        text += " Automatic features wait for `hivemind enable`."
    return as_typed(f"{text} To plan in private, each member runs `hivemind config set remote NAME`.")


def first_wake(clone: Clone, pulse: Pulse) -> str:
    """What runs in the background. It is said once in a clone before that shares anything, and once when it does."""
    shares = _introduction(pulse) == _BEFORE_SHARING
    try:
        os.close(os.open(clone.path(_introduction(pulse)), os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return ""
    if _introduction(pulse) == _AT_A_REMOTE:
        return as_typed(f"hivemind sends nothing to this repository's new remote. {KEPT_HERE}")
    switches = "`hivemind config` lists the switches, and `hivemind disable` turns it all off."
    if not pulse.takes_part and pulse.automatic:
        until = "in a cloud session" if pulse.only_reads else "until you write to that or an agent edits a file"
        waits = f"It only reads the team's plan, {until}."
        return as_typed(f"hivemind is on in this repository. {waits} {switches}")
    settings, shares_code = pulse.settings, pulse.settings.presence and pulse.settings.footprint
    syncing = [
        (True, "syncs the plan through hidden refs"),
        (settings.presence, "shares the names of files being changed (if untracked, only an agent's) and of branches"),
        (shares_code, "shares changed line numbers"),
        (shares_code and settings.detection, "shares the names and types that your work breaks"),
    ]
    running = [
        *([(True, "tells this clone's worktrees of each other's work")] if pulse.is_local else syncing),
        (settings.extractor_backend != "none", "has a small model on your login read and quote agents' turns"),
        (settings.preapprove_tools, "approves its own tools"),
    ]
    doings = "; ".join(text for on, text in (running if shares or pulse.is_local else running[:1]) if on)
    when = "In the background" if settings.sync == "auto" else "On request"
    return as_typed(f"hivemind is on in this repository. {when} it {doings}. {switches}")
