"""How sync is going, in health.json. Whoever holds the sync lock writes it."""

import time
from dataclasses import asdict, dataclass, field

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import visibility_of
from hivemind_helper.plan.wording import by_trailer

_FILE = "health.json"
LONGEST_WAIT = 300
OFFLINE, LOGIN, READ_ONLY = "offline", "login", "read-only"


@dataclass
class Direction:
    """Fetching, or pushing."""

    succeeded: float = 0.0
    trouble: str = ""
    detail: str = ""
    failures: int = 0
    retry_at: float = 0.0

    def succeed(self) -> None:
        vars(self).update(vars(Direction(time.time())))

    def fail(self, trouble: str, detail: str) -> None:
        self.trouble, self.detail, self.failures = trouble, detail, self.failures + 1
        # A rejected login makes git erase the saved one, and hosts ban an address that keeps trying.
        ceiling = 30 if trouble == OFFLINE else LONGEST_WAIT
        self.retry_at = time.time() + (LONGEST_WAIT if trouble == LOGIN else min(ceiling, 2 ** min(self.failures, 9)))

    def patience(self, seconds: float) -> float:
        """A timeout that grows with each failure, so that a large fetch over a slow link does finish."""
        return min(LONGEST_WAIT, seconds * 2.0 ** min(self.failures // 2, 9))

    @property
    def backing_off(self) -> bool:
        return 0 < self.retry_at - time.time() <= LONGEST_WAIT  # Further off means that the clock was set back.


@dataclass
class Health:
    fetch: Direction = field(default_factory=Direction)
    push: Direction = field(default_factory=Direction)
    remote: str = ""  # which remote all this is about, as a checksum: its URL may hold a token
    public: bool | None = None
    visibility_checked: bool = False
    recheck_visibility_at: float = 0.0
    visibility_asked_at: float = 0.0
    # Checksums of the settings that say where fetches and pushes go, as they were when:
    visibility_asked_for: str = ""
    pushes_arrive_for: str = ""  # a fetch brought back what was pushed

    @property
    def trouble(self) -> str:
        return self.fetch.trouble or (READ_ONLY if self.push.trouble == LOGIN else self.push.trouble)

    @property
    def host_silent(self) -> bool:
        """Whether the host was asked if the remote is public, and gave no answer."""
        return bool(self.recheck_visibility_at) and not self.visibility_checked and not self.public

    @property
    def visibility(self) -> str:
        return visibility_of(self.public, self.visibility_checked, self.host_silent)

    @property
    def lasting(self) -> bool:
        """More than a blip, so worth a word to an agent in mid-session."""
        return self.fetch.trouble == LOGIN or max(self.fetch.failures, self.push.failures) >= 5

    @property
    def detail(self) -> str:
        return self.fetch.detail or self.push.detail

    @property
    def how_to_send(self) -> str:
        """What is to be done about unsent writes."""
        if self.trouble == READ_ONLY:
            return f"The remote refuses this clone's writes, so teammates do not see them. {by_trailer('KEY')}"
        return "Before this machine goes away, run `hivemind sync`."

    @property
    def summary(self) -> str:
        return {
            "": "",
            OFFLINE: "Sync is offline: the plan may be stale, and writes wait here until the remote answers.",
            LOGIN: "The remote rejected git's login: the plan may be stale, and writes wait here.",
            READ_ONLY: "The remote is read-only for this clone: teammates' changes arrive, but ours wait here. "
            + by_trailer("KEY"),
        }[self.trouble]

    def save(self, clone: Clone) -> None:
        files.write_json(clone.path(_FILE), asdict(self))


def load(clone: Clone, remote: str) -> Health:
    fields = {name: value for name, value in files.read_json(clone.path(_FILE)).items() if name in vars(Health())}
    try:
        health = Health(Direction(**fields.pop("fetch")), Direction(**fields.pop("push")), **fields)
    except (KeyError, TypeError):
        return Health(remote=remote)
    known = {health.fetch.trouble, health.push.trouble} <= {"", OFFLINE, LOGIN, READ_ONLY}
    return health if known and health.remote == remote else Health(remote=remote)


def last_recorded(clone: Clone) -> Health:
    """For whoever has not opened the store, and so does not know the remote."""
    return load(clone, str(files.read_json(clone.path(_FILE)).get("remote")))
