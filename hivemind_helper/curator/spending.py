"""usage.json: what this clone has spent on models today, and how its last call went. `status` imports this."""

import time
from dataclasses import asdict, dataclass, fields

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.store.store import Store

_FILE = "usage.json"
_FIRST_PAUSE_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 3600


def today() -> str:
    """In UTC, so that processes in different time zones agree."""
    return time.strftime("%Y-%m-%d", time.gmtime())


@dataclass
class Spending:
    """Only the holder of the model's lock saves it."""

    day: str = ""
    runs: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    priced_runs: int = 0  # those whose backend reported a cost
    failures: int = 0  # in a row
    failed_at: float = 0.0
    failed_with: str = ""  # the backend and model settings that the failures and the problem belong to
    problem: str = ""  # without failures, it is what kept the last turn from being sent at all
    tidy_after: float = 0.0  # when to ask again whether the team's daily tidy is ours
    substituted: bool = False  # A dearer model answered. No waiting ends this pause.
    foreseeable: bool = False  # whether the backend can tell, at no cost, when that has stopped

    @property
    def is_paused(self) -> bool:
        pause = min(_FIRST_PAUSE_SECONDS << min(max(self.failures - 1, 0), 10), _LONGEST_PAUSE_SECONDS)
        waiting = bool(self.failures) and abs(time.time() - self.failed_at) < pause
        return waiting or self.substituted

    def fail(self, problem: str) -> None:
        self.failures += 1
        self.failed_at, self.problem, self.substituted = time.time(), problem, False

    def recover(self) -> None:
        self.failures, self.problem, self.substituted = 0, "", False

    def save(self, clone: Clone) -> None:
        files.write_json(clone.path(_FILE), asdict(self))


def load(store: Store) -> Spending:
    stored = files.read_json(store.clone.path(_FILE))
    usable = [field.name for field in fields(Spending) if type(stored.get(field.name)) is type(field.default)]
    spent = Spending(**{name: stored[name] for name in usable})
    if spent.day != today():
        spent.day, spent.cost = today(), 0.0
        spent.runs = spent.input_tokens = spent.output_tokens = spent.priced_runs = 0
    choice = f"{store.settings.extractor_backend} {store.settings.extractor_model}"
    if spent.failed_with != choice:  # Picking another backend or model starts afresh.
        spent.failed_with = choice
        spent.recover()
    return spent
