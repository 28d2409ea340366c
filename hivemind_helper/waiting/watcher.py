"""Between an agent's turns: watching for what it waits for, and waking it."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import cast

from hivemind_helper import waiting
from hivemind_helper.agents import WAKEABLE
from hivemind_helper.briefing import waking
from hivemind_helper.briefing.conflicts import tell_steps_again, untold_steps
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.briefing.mail import QUESTION, unread_mail
from hivemind_helper.clone import files, lineage, process
from hivemind_helper.clone.pulse import Pulse
from hivemind_helper.clone.session import Session, open_session
from hivemind_helper.code.queue.records import can_be_taken, read_forecast
from hivemind_helper.hive import Hive
from hivemind_helper.plan.text import answer_mark
from hivemind_helper.plan.waits import Wait, WaitStatus
from hivemind_helper.store.failures import log_exception, write_log
from hivemind_helper.waiting import lines

_LONGEST_HOURS = 8
_AFTER_A_FAULT_SECONDS = 5
_WAKES = "wakes.json"


@dataclass
class _WakeLedger:
    """Shared by the clone's watchers."""

    times: list[float]  # of the last hour's wakes
    questions: list[str]  # that have woken a session


class Watcher:
    """It lives from the end of a turn until the next one begins, the wait is over or the agent is gone."""

    def __init__(self, hive: Hive, idle_since: float) -> None:
        self._hive, self._name, self._idle_since = hive, hive.session or "", idle_since
        self._deadline = time.monotonic() + _LONGEST_HOURS * 3600
        self._is_needed = self._has_news = False

    def run(self) -> None:
        while (session := self._idle_session()) and (pulse := self._hive.pulse):
            try:
                if self._has_news or self._is_needed:
                    if not waking.may_be_woken(session, pulse):
                        return
                    if self._take_a_wake():
                        self._wake(session)
                        return
                    time.sleep(waiting.LOOK_SECONDS)  # until the hour has room again
                elif waking.is_watched(session, pulse) and time.monotonic() < self._deadline:
                    self._watch(cast(Wait, session.wait) or None)
                else:
                    return
            except Exception:  # The agent has been promised a wake.
                log_exception(self._hive.clone, "hivemind", "watching")
                time.sleep(_AFTER_A_FAULT_SECONDS)

    def _idle_session(self) -> Session | None:
        session, pulse = waiting.own_session(self._hive), self._hive.pulse
        if session and pulse and pulse.awake and session.idle_since == self._idle_since:
            agent = WAKEABLE.get(session.agent)
            return (
                session
                if agent and lineage.running(session.agent_pid) and agent.is_open(self._name, os.environ)
                else None
            )
        return None

    def _watch(self, wait: Wait | None) -> None:
        status = waiting.until(self._hive, wait, self._deadline - time.monotonic(), self._goes_on)
        if wait is None or (status.met is None and time.monotonic() < self._deadline):
            return
        with open_session(self._hive.clone, self._name) as session:
            if session.idle_since != self._idle_since:
                return
            session.wait = {}
            if status.met is None:
                session.wait_outcome = f"Your wait for {waiting.shown(wait)} was given up after {_LONGEST_HOURS} hours."
            elif not _has_heard(session, status):
                session.wait_outcome = f"Your wait is over. {waiting.worded(status)}"
                self._has_news = wait["kind"] != lines.KIND or lines.has_steps(self._hive.clone)
                if wait["kind"] == lines.KIND:  # It may have been told them, and have stopped all the same.
                    tell_steps_again(read_forecast(self._hive.clone), session.reader())

    def _goes_on(self) -> bool:
        session, pulse = self._idle_session(), self._hive.pulse
        if not (session and pulse):
            return False
        self._is_needed = self._take_a_question(session) or self._has_new_steps(session, pulse)
        return waking.is_watched(session, pulse) and not self._is_needed

    def _has_new_steps(self, session: Session, pulse: Pulse) -> bool:
        """Whatever else it waits for, others may be waiting for its branch."""
        clone, is_on = self._hive.clone, self._hive.store.settings.collision_warnings
        is_concerned = session.wait["kind"] != lines.KIND if session.wait else waking.awaits_a_late_look(session, pulse)
        steps = untold_steps(read_forecast(clone), session.reader()) if is_on and is_concerned else []
        return any(can_be_taken(step) or (step["kind"] == "wait" and not session.wait) for step in steps)

    def _take_a_question(self, session: Session) -> bool:
        """An unread one, if this session is woken for those. Each wakes one session of the clone."""
        pulse = self._hive.pulse
        if not (pulse and waking.wakes_for_questions(session, pulse)):
            return False
        mail = unread_mail(Inbox(self._hive.clone, pulse, session, "", time.time()))
        if marks := [each.fact for each in mail if each.topic == QUESTION and each.is_pressing]:
            with self._ledger() as ledger:
                marks = [mark for mark in marks if mark not in ledger.questions]
                ledger.questions = [*ledger.questions, *marks][-200:]
        return bool(marks)

    def _take_a_wake(self) -> bool:
        """Whether the hour's limit has room for one, which then counts."""
        self._hive.store.follow_settings()
        with self._ledger() as ledger:
            recent = [moment for moment in ledger.times if abs(time.time() - moment) < 3600]
            if has_room := len(recent) < self._hive.store.settings.wakes_per_hour:
                ledger.times = [*recent, time.time()]
        return has_room

    @contextmanager
    def _ledger(self) -> Iterator[_WakeLedger]:
        path = self._hive.clone.path(_WAKES)
        with files.locked(f"{path}.lock", patience=10):
            stored = files.read_json(path)
            before = _WakeLedger(stored.get("times", []), stored.get("questions", []))
            yield (ledger := replace(before))
            if ledger != before:
                files.write_json(path, asdict(ledger))

    def _wake(self, session: Session) -> None:
        clone, agent = self._hive.clone, lineage.running(session.agent_pid)
        if not (command := agent and WAKEABLE[session.agent].wake_command(self._name, agent.argv)):
            with open_session(clone, self._name) as current:
                current.wake_due = current.idle_since == self._idle_since
            return
        try:
            process.run(command, cwd=clone.root, env=os.environ, timeout=30).check_returncode()
        except (OSError, subprocess.SubprocessError) as error:
            write_log(clone, "hivemind", f"cannot wake {session.agent}: {error} {getattr(error, 'stderr', '')}")


def _has_heard(session: Session, status: WaitStatus) -> bool:
    """Of an answer, in the turn that has just ended."""
    entry = status.entry
    return bool(entry and entry.answer and session.reader().knows(answer_mark(entry)))
