"""What a hook does besides speaking: it has the clone kept current, and seldom waits for that."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from hivemind_helper.agents.event import Environment
from hivemind_helper.briefing.conflicts import has_changed_files
from hivemind_helper.clone import files, helper, looks
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import (
    CONFIG,
    LOOKED,
    PULSE,
    SYNC_LOCK,
    UNSENT,
    URGENT,
    Pulse,
    compare_to_ours,
    read_pulse,
    settings_stamps,
)
from hivemind_helper.clone.session import Session, open_session, read_session
from hivemind_helper.clone.settings import global_file
from hivemind_helper.clone.stamps import is_surveyed
from hivemind_helper.code.queue.records import read_forecast

_FRESH_SECONDS = 10
_WAIT_SECONDS = 2.5
_SURVEY_SECONDS = 2
_LATE_LOOK_SECONDS = 60
_LAST_PUSH_SECONDS = 1.0  # Claude Code gives a session's end 1.5 s.
_DORMANT_LOOK_SECONDS = 120
_BETWEEN_LOOKS_SECONDS = 3
# Until a session is past both, its user may well be waiting for a teammate to make the plan.
_YOUNG_PROMPTS = 10
_YOUNG_SECONDS = 900


class HookCall:
    """One call of a hook, answered in its own process. daemon/server.py has the other kind."""

    def __init__(self, agent: str, payload: bytes, environment: Environment, parent: int) -> None:
        self.agent = agent  # as its command line names it
        self.payload = payload
        self.environment = environment
        self.parent = parent  # the id of the process that started it

    def needs_its_own_process(self) -> None:
        """Say so before waiting, or starting a process. That must be the agent's descendant, with its variables."""

    def is_about(self, clones: list[Clone]) -> None:
        """Say so before writing to them."""

    def open_session(self, clone: Clone, name: str) -> AbstractContextManager[Session]:
        return open_session(clone, name)

    def spawn(self, clone: Clone, job: str, stdin: bytes = b"") -> Callable[[], bool]:
        """Returns what says whether it still runs."""
        self.needs_its_own_process()
        child = helper.spawn(clone, job, stdin=stdin)
        return lambda: child.poll() is None


def is_outdated(clone: Clone, pulse: Pulse) -> bool:
    return pulse.stamps != settings_stamps(clone) or compare_to_ours(pulse.version) < 0


def is_on(pulse: Pulse) -> bool:
    return (pulse.has_remote or pulse.is_local) and not pulse.settings.disabled


def may_have_a_plan(clone: Clone, remote: str, maybe_counts: bool) -> bool:
    """Here, or on a remote. The helper reads the settings, asks git, and creates nothing for a no."""
    config = files.read_text(f"{clone.common_dir}/config")
    if f'[remote "{remote}"]' in config or os.path.isdir(clone.path("store.git")):
        return True
    has_settings = os.path.exists(clone.path(CONFIG)) or os.path.exists(global_file())
    return maybe_counts and ("[include" in config or (has_settings and "[remote" in config))


def is_stale(clone: Clone, pulse: Pulse) -> bool:
    is_fetched = is_on(pulse) and pulse.settings.sync == "auto" and not pulse.is_local
    return is_fetched and files.age(clone.path(LOOKED)) > _FRESH_SECONDS


def _wait_while(condition: Callable[[], bool], seconds: float) -> bool:
    """Whether it ended in time."""
    deadline = time.monotonic() + seconds
    while condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def wait_for_looks(call: HookCall, clones: list[Clone]) -> None:
    looks = [call.spawn(clone, "look") for clone in clones]
    _wait_while(lambda: any(is_running() for is_running in looks), _WAIT_SECONDS)


def set_up(call: HookCall, clone: Clone) -> None:
    """For the first call of a tool where there is no remote. Only the pulse can say whether to approve it."""
    call.needs_its_own_process()
    files.make_folder(clone.home)
    wait_for_looks(call, [clone])


def take_a_fresh_look(clone: Clone, pulse: Pulse) -> bool:
    """False if it has not ended in time.

    A daemon that cannot reach the host may be stuck on it, so this clone alone is then looked at without one.
    """
    from hivemind_helper.store.health import last_recorded  # Other hooks need not pay for its imports.

    by_the_daemon = pulse.settings.sync == "auto" and not last_recorded(clone).fetch.trouble
    is_needed = by_the_daemon or not is_surveyed(clone) or read_forecast(clone)["proposals"]
    return looks.ask(clone, of_the_daemon=by_the_daemon) if is_needed else True


def look_before_the_end(call: HookCall, clone: Clone, pulse: Pulse, name: str) -> None:
    """Of a turn that has changed files. Its last command may have done so, and the daemon not have seen it yet."""
    found = read_session(clone, name)
    if found and (has_changed_files(clone, found[0]) or not is_surveyed(clone)):
        call.needs_its_own_process()
        with call.open_session(clone, name) as session:
            session.turn_is_over = True  # First, so that whoever finds a conflict too late for us takes it on.
        if not take_a_fresh_look(clone, pulse):
            with call.open_session(clone, name) as session:
                session.late_look_until = time.time() + _LATE_LOOK_SECONDS


def look_for_a_plan(call: HookCall, clone: Clone, session: Session) -> None:
    """At a prompt, where there is no plan yet."""
    session.dormant_prompts += 1
    young = session.dormant_prompts <= _YOUNG_PROMPTS or time.time() - session.started < _YOUNG_SECONDS
    if young or files.age(clone.path(LOOKED)) > _DORMANT_LOOK_SECONDS:
        call.needs_its_own_process()
        files.touch(clone.path(LOOKED))
        ask_for_a_look(call, clone)


def ask_for_a_look(call: HookCall, clone: Clone) -> None:
    """A look also repairs. Hooks in quick succession share one, since each is a process."""
    marker = clone.path("repairing")
    if files.age(marker) > _BETWEEN_LOOKS_SECONDS:
        call.needs_its_own_process()
        if os.path.isdir(clone.home):
            files.touch(marker)
        is_running = call.spawn(clone, "look")
        if os.path.exists(clone.path(PULSE)):  # An earlier release's, or damaged. Without it, this step goes unnoted.
            _wait_while(lambda: read_pulse(clone) is None and is_running(), _SURVEY_SECONDS)


def hurry_last_push(clone: Clone, pulse: Pulse) -> bool:
    """The machine may end with the session, so the push budget no longer counts. False if writes still wait."""

    def writes_wait() -> bool:
        return any(os.path.exists(clone.path(marker)) for marker in (UNSENT, URGENT))

    def is_sending() -> bool:
        return writes_wait() or files.is_locked(clone.path(SYNC_LOCK))

    if had_writes := writes_wait():
        files.touch(clone.path(URGENT))
    return (not pulse.trouble and _wait_while(is_sending, _LAST_PUSH_SECONDS)) or not had_writes
