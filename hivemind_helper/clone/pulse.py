"""pulse.json: the one small file that tells a hook whether there is anything to say."""

import os
from collections.abc import Mapping

from hivemind_helper import __version__
from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.settings import Settings, global_file

PULSE = "pulse.json"
STATE = "state.json"
PRESENCE = "presence.json"
CONFIG = "config.toml"
DAEMON_LOCK = "daemon.lock"
SYNC_LOCK = "sync.lock"
# Only their times matter.
ACTIVE = "active"  # an agent, a writer or a dashboard is at work
LOOKED = "looked"  # a fetch was last tried
UNSENT = "unsent"  # a write waits for the daemon
URGENT = "urgent"  # one that must not wait for the push budget
STOP = "stop"  # the daemon is asked to leave
SESSION_BEGAN = "session-began"
TAKES_PART = "takes-part"  # someone has written to the plan here, or an agent has edited a file
PRIVATE, PUBLIC, UNKNOWN = "private", "public", "unknown"  # what the host says to someone with no login


def visibility_of(public: bool | None, has_answered: bool, is_silent: bool) -> str:
    """Empty until the host has been asked."""
    return PUBLIC if public else PRIVATE if has_answered else UNKNOWN if is_silent else ""


def is_in_the_cloud(environment: Mapping[str, str] = os.environ) -> bool:
    """In Claude Code on the web, whose proxy logs in for every request and lets only branches be pushed."""
    return environment.get("CLAUDE_CODE_REMOTE") == "true"


class Pulse:
    """The store writes it last, so all that it points to is complete."""

    version: str  # of the release that wrote the derived files
    helper: list[str]  # the command that starts that release
    member: str
    revision: str  # of the index
    latest_news: tuple[str, int]  # a position in its feed
    has_plan: bool
    has_remote: bool
    is_local: bool  # whether the plan stays in this clone
    public: bool | None
    visibility_checked: bool
    trouble: str  # with sync, in a sentence
    lasting_trouble: bool
    held: list[str]  # this clone's worktrees that have a task in progress
    file_settings: dict[str, object]
    stamps: list[float]
    host_silent: bool  # it could not be asked whether the remote is public
    enabled_under: str  # the remote's visibility when hivemind was enabled
    has_unpushed_ties: bool  # whether a finished task or a contract of ours has code that is only here
    changes_checksum: int  # of the changes that this clone follows. Zero if there are none.
    removed: list[str]  # an edit that holds none of these words uses no removed name

    def __init__(self, fields: dict[str, object], has_joined: bool) -> None:
        vars(self).update(fields)
        self.settings = Settings(self.file_settings)
        self.only_reads = is_in_the_cloud() and self.settings.enabled != "true"
        self.takes_part = (has_joined and not self.only_reads) or self.settings.enabled == "true"

    @property
    def visibility(self) -> str:
        return PRIVATE if self.is_local else visibility_of(self.public, self.visibility_checked, self.host_silent)

    @property
    def is_a_visitor(self) -> bool:
        """The plan may be a stranger's, and this clone has not joined it."""
        is_being_asked = not self.visibility and self.settings.sync == "auto"
        return self.has_plan and not (self.takes_part or self.only_reads) and (self.public or is_being_asked)

    @property
    def awake(self) -> bool:
        """Whether there is a plan here that this clone follows."""
        wanted = (self.has_plan and not self.is_a_visitor) or self.settings.enabled == "true"
        return wanted and (self.has_remote or self.is_local) and not self.settings.disabled

    @property
    def automatic(self) -> bool:
        """Whether hivemind may act unasked. Unless the remote is private, that takes an `enable` which knew as much."""
        consents = self.settings.enabled == "true" and self.enabled_under in ("", PUBLIC, self.visibility)
        return (consents or self.only_reads or self.visibility == PRIVATE) and not self.settings.disabled

    @property
    def shares(self) -> bool:
        """Whether anything may go to the remote, or to a model, unasked."""
        return self.awake and self.automatic and self.takes_part


def read_pulse(clone: Clone) -> Pulse | None:
    fields = files.read_json(clone.path(PULSE))
    is_whole = fields.keys() >= Pulse.__annotations__.keys()
    return Pulse(fields, bool(files.modified(clone.path(TAKES_PART)))) if is_whole else None


def is_awake(clone: Clone) -> bool:
    try:
        pulse = read_pulse(clone)
    except OSError:  # Whoever uses the clone will say why.
        return False
    return pulse is not None and pulse.awake


def settings_stamps(clone: Clone) -> list[float]:
    """Changes when a file that the pulse was made from does."""
    return [files.modified(path) for path in (clone.path(CONFIG), global_file(), f"{clone.common_dir}/config")]


def compare_to_ours(version: str) -> int:
    """Negative for an older release, positive for a newer one."""
    theirs, ours = ([int(part) for part in v.split(".") if part.isdigit()] for v in (version, __version__))
    return 0 if theirs == ours else 1 if theirs > ours else -1
