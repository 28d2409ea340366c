"""Waiting with no model: in place for a while, and between an agent's turns in a watcher that wakes it."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import cast

from hivemind_helper import process
from hivemind_helper.agents import AGENTS
from hivemind_helper.briefing import waking
from hivemind_helper.briefing.cleaning import answer_mark, brief, clean_key
from hivemind_helper.briefing.collisions import live_sessions
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.briefing.mail import QUESTION
from hivemind_helper.briefing.overwriting import note_as_read
from hivemind_helper.hive import Hive
from hivemind_helper.local import files, lineage
from hivemind_helper.local.checkouts import head_stamp
from hivemind_helper.local.pulse import PULSE
from hivemind_helper.local.session import Session, open_session, read_session, session_file
from hivemind_helper.plan import waits
from hivemind_helper.plan.waits import Verdict, Wait
from hivemind_helper.plan.wording import waited_for
from hivemind_helper.store.diagnostics import write_log
from hivemind_helper.store.index import Index
from hivemind_helper.sync import presence, waiters

IN_PLACE_SECONDS = 20
LONGEST_SECONDS = 8 * 3600
_TICK_SECONDS = 0.1
_LOOK_SECONDS = 1  # at whether anyone still wants the wait
_AWAKE_SECONDS = 10
_CIRCLE_SECONDS = 4  # that one must last, since presence lags behind the plan
_WAKES = "wakes.json"


def wait(hive: Hive, reference: str | None, seconds: float) -> tuple[bool, list[str]]:
    """Whether it has happened, and the reply. An agent's wait that is not over goes on after its turn."""
    hive.require_enabled()
    wanted = hive.read(lambda plan: waits.begin(plan, reference, time.time()))
    session = _own_session(hive)
    if session:  # First, so that a prompt which interrupts this call ends it.
        _record(hive, {**wanted, "shown": _shown(wanted)})
    verdict = _until(hive, wanted, seconds, hive.is_wanted)
    if verdict.met is None:
        return False, [_worded(verdict), _how_it_goes_on(hive, wanted)]
    if session:
        _record(hive, {})
    answered = verdict.entry if verdict.met and verdict.entry and verdict.entry.kind == "question" else None
    if answered and hive.session:
        note_as_read(hive.clone, hive.session, [answered], answers=[answered])
    return verdict.met, [_worded(verdict), *([f"Answer: {brief(answered.answer or '', 6000)}"] if answered else [])]


def _own_session(hive: Hive) -> Session | None:
    """Not a subagent's, which has no turn of its own to be woken for."""
    found = read_session(hive.clone, hive.session) if hive.session and "/" not in hive.session else None
    return found[0] if found and not found[0].ended else None


def _record(hive: Hive, wait: dict[str, object]) -> None:
    with suppress(OSError), open_session(hive.clone, hive.session or "") as session:
        session.wait, session.wait_outcome = wait, ""


def _shown(wait: Wait) -> str:
    return waited_for({**wait, "key": clean_key(wait["key"])})


def _worded(verdict: Verdict) -> str:
    return brief(verdict.sentence, 900)


def _how_it_goes_on(hive: Hive, wait: Wait) -> str:
    session, pulse = _own_session(hive), hive.pulse
    if hive.store.settings.sync == "manual":
        hive.warnings.append("Sync is manual, so a teammate's news arrives only with a sync.")
    if session and pulse and session.wait and waking.may_be_woken(session, pulse):
        return "Not yet. End your turn now and do not poll: you will be woken when it happens."
    if session and session.wait:
        return "Not yet, and this session cannot be woken. End your turn: your next prompt will bring the outcome."
    if hive.source == "agent":
        return "Not yet, and nothing can wake you for it. Report what you wait for, or wait again with plan_wait."
    return f"Gave up waiting for {_shown(wait)}."


def _until(hive: Hive, wait: Wait | None, seconds: float, is_wanted: Callable[[], bool]) -> Verdict:
    """It reads the plan only when something has arrived, and keeps the daemon fetching."""
    clone, began, verdict = hive.clone, time.monotonic(), Verdict(None, "")
    watched = [clone.path(name) for name in (PULSE, presence.PEERS, waiters.FOLDER)]
    seen: object = None
    looked, kept_awake, circle, circle_since = began, float("-inf"), "", began
    with ExitStack() as stack:
        while True:
            now, inputs = time.monotonic(), (*map(files.modified, watched), head_stamp(clone))
            if wait and inputs != seen:
                verdict = _judge(hive, wait)
                if verdict.met is not None:
                    return verdict
                if seen is None and "/" not in (hive.session or ""):
                    stack.enter_context(waiters.announced(clone, hive.session or "", wait))
                circle, seen = _circle(hive, wait), inputs
            circle_since = circle_since if circle else now
            is_over = now - began >= seconds
            if circle and (is_over or now - circle_since >= _CIRCLE_SECONDS):
                return Verdict(False, circle)
            if now - kept_awake >= _AWAKE_SECONDS:
                _keep_awake(hive)
                kept_awake, seen = now, seen and ()  # A teammate's wait may have expired.
            if is_over:
                return verdict
            if now - looked >= _LOOK_SECONDS:
                looked = now
                if not is_wanted():
                    return verdict
            time.sleep(_TICK_SECONDS)


def _judge(hive: Hive, wait: Wait) -> Verdict:
    waiter = hive.taker() if not wait["kind"] else hive.author()
    return hive.store.read(lambda plan: waits.judge(plan, wait, waiter, hive.has_the_code))


def _keep_awake(hive: Hive) -> None:
    hive.store.follow_settings()
    with suppress(OSError):
        hive.keep_awake()
        if _own_session(hive):  # A waiter is at work, to teammates and to rivals for its task.
            files.touch(session_file(hive.clone, hive.session or ""))


def _circle(hive: Hive, wait: Wait) -> str:
    """A person who waits for their own task may well finish it in another terminal."""
    clone, member = hive.clone, hive.store.member
    everyone = {seat: each for seat, each in presence.waits(clone).items() if seat[0] != member}
    everyone |= {(member, worktree): each for worktree, each in waiters.here(clone).items()}
    at_work = [(live["member"], live["worktree"]) for live in live_sessions(clone, time.time())]

    def find(plan: Index) -> list[waits.Seat]:
        return waits.circle(plan, (member, clone.worktree), everyone, at_work, time.time())

    seats = hive.store.read(find) if (member, clone.worktree) in everyone else []
    if len(seats) < 2:
        is_its_own = bool(seats) and hive.source == "agent" and wait["kind"] != "question"
        return (
            f"Your wait for {_shown(wait)} depends on your own work: finish and push that first." if is_its_own else ""
        )
    others = [
        f"{seat[0]}{f' in worktree {seat[1]}' if seat[0] == member else ''} for {_shown(everyone[seat])}"
        for seat in seats[1:]
    ]
    return (
        f"You are in a circle of waiters: you wait for {_shown(wait)}, {', '.join(others)}. "
        "None of that can happen, so do your own part first, or tell your user."
    )


def watch(hive: Hive, idle_since: float) -> None:
    """From the end of a turn until the next one begins, the wait is over or the agent is gone."""
    session = _own_session(hive)
    if session is None or session.idle_since != idle_since:
        return
    agent, agent_pid = AGENTS[session.agent], session.agent_pid
    name, wanted, asked = session.name, cast(Wait, session.wait) or None, list[str]()

    def is_idle() -> bool:
        now, pulse = _own_session(hive), hive.pulse
        is_same = now is not None and now.idle_since == idle_since and pulse is not None and pulse.awake
        return is_same and bool(lineage.running(agent_pid)) and agent.is_open(name)

    def goes_on() -> bool:
        asked[:] = _take_questions(hive) if is_idle() else []
        return is_idle() and not asked

    verdict = _until(hive, wanted, LONGEST_SECONDS, goes_on)
    if not is_idle():
        return
    with open_session(hive.clone, name) as session:
        is_news = verdict.met is not None and not _has_heard(session, verdict)
        if wanted and not asked and session.idle_since == idle_since:
            over = f"Your wait is over. {_worded(verdict)}" if is_news else ""
            expired = f"Your wait for {_shown(wanted)} was given up after {LONGEST_SECONDS // 3600} hours."
            session.wait, session.wait_outcome = {}, expired if verdict.met is None else over
    if (asked or is_news) and (pulse := hive.pulse) and waking.may_be_woken(session, pulse):
        _wake(hive, session, is_idle)
    else:
        with open_session(hive.clone, name) as session:
            if session.idle_since == idle_since:
                waking.rouse(session)


def _has_heard(session: Session, verdict: Verdict) -> bool:
    """Of an answer, in the turn that has just ended."""
    entry, cursor = verdict.entry, session.cursors.get("")
    return bool(entry and entry.answer and cursor and answer_mark(entry) in cursor.known)


def _take_questions(hive: Hive) -> list[str]:
    """The marks of unread ones for this session, if it is woken for those. Each wakes one session of the clone."""
    session, pulse = _own_session(hive), hive.pulse
    if not (session and pulse and waking.wakes_for_questions(session, pulse)):
        return []
    mail = Inbox(hive.clone, pulse, session, "", time.time()).unread_mail()
    if not (marks := [each.mark for each in mail if each.topic == QUESTION and each.is_pressing]):
        return []
    with files.locked(hive.clone.path(f"{_WAKES}.lock"), patience=10):
        ledger = files.read_json(hive.clone.path(_WAKES))
        if marks := [mark for mark in marks if mark not in ledger.get("questions", [])]:
            ledger["questions"] = [*ledger.get("questions", []), *marks][-200:]
            files.write_json(hive.clone.path(_WAKES), ledger)
    return marks


def _take_a_wake(hive: Hive) -> bool:
    hive.store.follow_settings()
    with files.locked(hive.clone.path(f"{_WAKES}.lock"), patience=10):
        ledger, now = files.read_json(hive.clone.path(_WAKES)), time.time()
        recent = [moment for moment in ledger.get("times", []) if abs(now - moment) < 3600]
        if has_room := len(recent) < hive.store.settings.wakes_per_hour:
            files.write_json(hive.clone.path(_WAKES), ledger | {"times": [*recent, now]})
    return has_room


def _wake(hive: Hive, session: Session, is_idle: Callable[[], bool]) -> None:
    """Past the cap, once the hour has room again."""
    while not _take_a_wake(hive):
        time.sleep(_LOOK_SECONDS)
        if not is_idle():
            return
    agent = lineage.running(session.agent_pid)
    if command := agent and AGENTS[session.agent].wake_command(session.name, agent.argv):
        try:
            result = process.run(command, cwd=hive.clone.root, env=os.environ, timeout=30)
            problem = result.stderr.decode(errors="replace")[-300:] if result.returncode else None
        except (OSError, subprocess.TimeoutExpired) as error:
            problem = str(error)
        if problem is not None:
            write_log(hive.clone, "hivemind", f"cannot wake {session.agent}: {problem}")
        return
    with open_session(hive.clone, session.name) as current:
        current.wake_due = current.idle_since == session.idle_since
