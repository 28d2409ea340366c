"""The plan as the CLI, the MCP server, the dashboard and the curator use it: fresh to read, and sent once written."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import TypeVar, cast

from hivemind_helper.briefing import areas, notices, upkeep
from hivemind_helper.briefing.tool_replies import merge_steps, note_as_read, refuse_if_unseen, unadapted_at_finish
from hivemind_helper.clone import files, git, helper
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.pulse import STATE, Pulse, read_pulse
from hivemind_helper.clone.session import Session, open_session, read_session, session_of
from hivemind_helper.code.landing.claims import note_claim
from hivemind_helper.code.landing.judge import are_in_checkout
from hivemind_helper.code.landing.link import CodeLinker
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.trees import Trees
from hivemind_helper.errors import Refusal
from hivemind_helper.hive.connection import Connection, is_urgent
from hivemind_helper.hive.resolving import Resolver
from hivemind_helper.importing.rows import ImportReport
from hivemind_helper.plan import editing, reverting, tasks
from hivemind_helper.plan.dependencies import awaited
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.editing import Addition, Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import find
from hivemind_helper.plan.operation import Name, Operation, Source, Verdict
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import brief, clean
from hivemind_helper.plan.waits import Wait, judge
from hivemind_helper.plan.wording import by_trailer
from hivemind_helper.store import detected
from hivemind_helper.store.failures import as_refusal
from hivemind_helper.store.health import READ_ONLY
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import PURGED, Store
from hivemind_helper.sync import claims, orders
from hivemind_helper.sync.syncer import Syncer

T = TypeVar("T")
_CLAIM_TIMEOUT = 10


def find_clone(directory: str) -> Clone:
    clone = locate(directory)
    if clone is None:
        raise Refusal(f"{directory} is not inside a git repository.", "Run this in a clone of your team's repository.")
    return clone


class Hive:
    """One caller's use of one clone. `warnings` collects what that caller should pass on."""

    def __init__(
        self,
        clone: Clone,
        source: Source = "person",
        session: str | None = None,
        progress: Callable[[str], None] = lambda _: None,
        *,
        unattended: bool = False,
        folder: str | None = None,
    ) -> None:
        """Relative paths are as typed in `folder`, by default the worktree's root."""
        self.clone, self.source, self.session, self.folder = clone, source, session, folder or clone.root
        self.store = Store(clone, progress, unattended=unattended)
        self.warnings: list[str] = []
        self.precondition: Callable[[Draft], object] = lambda _: None  # may raise, under each write's lock
        self.is_wanted: Callable[[], bool] = lambda: True  # whether the caller is still there, during a wait
        self.connection = Connection(self.store, self.warnings, for_a_person=source == "person")
        self._resolver = Resolver(self.connection, self.folder)

    def author(self) -> Author:
        return Author(
            self.store.member,
            self.clone.worktree,
            self.source,
            self.session,
            git.branch(self.clone),
            self.store.code_repository,
            written_from=self.clone.as_a_writer,
        )

    @property
    def seat(self) -> Seat:
        return Seat(self.store.member, self.clone.worktree)

    def taker(self) -> Author:
        """The author, with the area that they work in."""
        session = self._stored_session()
        folder = self.clone.relative(self.folder, self.folder) or (session.folder if session else "")
        cards = files.read_json(self.clone.path(STATE)).get("cards", [])
        pulse, touched = self.pulse, session.touched if session else []
        return replace(self.author(), area=areas.area_of(self.clone, pulse, cards, folder, touched) if pulse else "")

    def _stored_session(self) -> Session | None:
        """For a subagent, its parent's."""
        found = read_session(self.clone, session_of(self.session)) if self.session else None
        return found[0] if found else None

    def syncer(self, timeout: float) -> Syncer:
        return Syncer(self.store, timeout)

    @property
    def pulse(self) -> Pulse | None:
        return read_pulse(self.clone)

    def require_enabled(self) -> None:
        if self.store.settings.disabled:
            raise Refusal("hivemind is disabled in this repository.", "`hivemind enable` turns it back on.")
        self.connection.require_a_place()

    @contextmanager
    def explaining_refusals(self) -> Iterator[None]:
        """An entry may seem unknown only because the cache is stale."""
        try:
            yield
        except Refusal as refusal:
            if not self.warnings:
                raise
            cause = f"{refusal.cause} ({self.warnings[0]})"
            raise Refusal(cause, refusal.fix, tool_fix=refusal.tool_fix, field=refusal.field) from None

    def read(self, query: Callable[[Index], T]) -> T:
        return self.connection.read(query)

    def write(self, rule: Callable[[Draft], T]) -> T:
        """Run a rule of `plan/` through the one write path."""
        self.require_enabled()
        self.connection.catch_up()

        histories: list[list[Operation]] = []

        def checked(draft: Draft) -> T:
            self.precondition(draft)
            result = rule(draft)
            histories[:] = draft.reworded() if self._agents_session else []
            return result

        def veto(draft: Draft) -> None:
            if self._agents_session:
                refuse_if_unseen(self.clone, self._agents_session, draft.written, histories)

        draft, result = self.store.write(self.author, checked, veto)
        if draft.redacted:
            self.warnings.append(f"Redacted before saving: {', '.join(draft.redacted)}.")
        if draft.written:
            self.connection.send_soon(urgent=any(map(is_urgent, draft.written)))
        return result

    @property
    def _agents_session(self) -> str | None:
        return self.session if self.source == "agent" else None

    def has_shown(self, entries: list[Entry], whole_plan_as_of: Pulse | None = None) -> None:
        """So that an agent is neither told these again, nor kept from writing over them."""
        if self._agents_session:
            note_as_read(self.clone, self._agents_session, entries, whole_plan_as_of)

    def add(self, addition: Addition) -> Outcome:
        resolved = self._resolver.addition(addition)
        return self.write(lambda draft: CodeLinker(self.store).tie_now(draft, editing.add(draft, resolved)))

    def add_all(self, additions: Sequence[Addition]) -> list[Outcome]:
        resolved = [self._resolver.addition(addition) for addition in additions]
        return self.write(lambda draft: editing.add_all(draft, resolved))

    def import_file(self, path: str, *, dry_run: bool = False) -> ImportReport:
        """Another tool's plan, or one of ours, from a file or a folder. All or nothing."""
        return self._import(dry_run, path=os.path.join(self.folder, path))

    def import_data(self, data: bytes, *, dry_run: bool = False) -> ImportReport:
        return self._import(dry_run, data=data)

    def import_json(self, data: bytes) -> dict[str, int]:
        """What `plan --json` prints, all or nothing. Counts the entries `added`, `updated` and `unchanged`."""
        report = self._import(dry_run=False, data=data, only_json=True)
        self.warnings += map(clean, report.remarks())
        return report.counts

    def _import(self, dry_run: bool, path: str = "", data: bytes = b"", only_json: bool = False) -> ImportReport:
        from hivemind_helper.hive import imports  # Its parsers would double the time of `add`.

        found = imports.read(self.store, path, data, only_json)
        self.require_enabled()
        self.connection.catch_up(plan_only=dry_run)
        rule = imports.rule_for(found, self._resolver)
        return self.store.draft(self.author, rule)[1] if dry_run else self.write(rule)

    def note(self, text: str) -> Outcome:
        return self.write(lambda draft: editing.add_note(draft, text))

    def answer(self, reference: str, text: str) -> Outcome:
        return self.write(lambda draft: editing.answer(draft, reference, text))

    def retire(self, reference: str, reason: str) -> Outcome:
        self._ask_who_holds(reference)
        return self._mention_if_unasked(self.write(lambda draft: editing.retire(draft, reference, reason)))

    def ack(self, reference: str, unaffected: bool = False) -> Outcome:
        session = self._stored_session() if self._agents_session else None
        verdict: Verdict = "unaffected" if unaffected else "adapted"
        return self.write(lambda plan: editing.acknowledge(plan, reference, verdict, session.seen if session else ()))

    def ack_detected(self, key: str, unaffected: bool = False) -> bool:
        """For changes that were read from the code. Whether there are any of this key."""
        return self.judge_detected(key, "unaffected" if unaffected else "adapted")

    def judge_detected(self, key: str, verdict: Verdict | None) -> bool:
        """With no verdict, the last one is taken back."""
        if ids := detected.ids_of(self.clone, key.strip()):
            with as_refusal(self.clone, "write"), self.store.locked():
                detected.give_receipts(self.clone, ids, verdict)
            self.store.refresh()
        return bool(ids)

    def undo(self, reference: str) -> Outcome:
        self._ask_who_holds(reference)
        return self.write(lambda draft: reverting.undo(draft, reference))

    def purge(self, reference: str) -> Outcome:
        """It syncs at once, and warns if the remote still has the texts."""
        outcome = self.write(lambda draft: reverting.purge(draft, reference))
        if self.store.is_local:
            self.connection.round.syncer.collect_garbage()
            return outcome
        if self.store.settings.sync == "manual":
            self.warnings.append("Sync is manual: the remote keeps the texts until the next sync.")
            return outcome
        try:
            self.connection.has_written = False  # This sync sends it, or says why not.
            self.sync()
            if os.path.exists(self.clone.path(PURGED)):
                self.warnings.append("A teammate's ref could not be rewritten. It keeps the texts until a sync can.")
        except Refusal as refusal:
            self.warnings.append(f"{refusal.cause} It keeps the texts until a sync works.")
        return outcome

    def finish(self, reference: str, reason: str | None = None) -> Outcome:
        self._ask_who_holds(reference)
        linker = self._linker_for_a_finish()
        outcome = self.write(lambda draft: tasks.finish(draft, reference, reason, linker.tie_now))
        return self._name_what_is_left(self._mention_if_unasked(outcome))

    def release(self, reference: str, reason: str | None = None) -> Outcome:
        self._ask_who_holds(reference)
        return self._mention_if_unasked(self.write(lambda draft: tasks.release(draft, reference, reason)))

    def _ask_who_holds(self, reference: str) -> None:
        """A teammate's claim is on the remote seconds before the daemon brings it."""
        self.require_enabled()
        try:
            self.store.read(lambda plan: find(plan, reference, "task"))
        except Refusal:
            return  # It is another kind of entry, or the write will say what is wrong.
        self.connection.catch_up(afresh=True)

    def _mention_if_unasked(self, outcome: Outcome) -> Outcome:
        ends_a_claim = outcome.entry.kind == "task" and outcome.verb in ("Finished", "Released", "Retired")
        if ends_a_claim and not (self.connection.has_fetched or claims.has_no_rivals(self.store)):
            self.warnings.append(
                "The remote was not asked: if a teammate has claimed the task meanwhile, they keep it."
            )
        return outcome

    def keep(self, references: Sequence[str]) -> list[Outcome]:
        return self.write(lambda draft: [tasks.keep(draft, reference) for reference in references])

    def update_task(
        self, edit: Addition, status: str | None = None, progress: str | None = None, *, keep: bool = False
    ) -> list[Outcome]:
        """Edit a task, and give it a status or report progress. All but a claim is one write."""
        if status in ("done", "open"):
            self._ask_who_holds(edit.key)
        resolved = self._resolver.addition(edit)
        claimed = [self.claim(edit.key)] if status == "doing" else []
        tie_code = self._linker_for_a_finish().tie_now if status == "done" else None
        results = self.write(lambda draft: tasks.update(draft, resolved, status, progress, tie_code, keeps=keep))
        return [*claimed, *(self._name_what_is_left(self._mention_if_unasked(result)) for result in results)]

    def _linker_for_a_finish(self) -> CodeLinker:
        self.require_enabled()
        return CodeLinker(self.store).before_a_finish()

    def _name_what_is_left(self, outcome: Outcome) -> Outcome:
        if outcome.verb == "Finished" and self.pulse and self.pulse.changes_checksum:
            with closing(RepoSnapshot(self.store)) as work, suppress(git.GitError, OSError, ValueError):
                outcome.remarks += unadapted_at_finish(work, session_of(self._agents_session))
        code = outcome.entry.code if outcome.verb == "Finished" and outcome.entry.awaits_landing else None
        if code and code["member"] == self.store.member and outcome.entry.worktree == self.clone.worktree:
            has_looked = self.take_a_fresh_look()
            asks_the_team = self.store.uses_a_remote and self.store.settings.sync == "auto"
            is_agreed = not asks_the_team or (has_looked and not orders.unsent(self.store))
            outcome.steps = merge_steps(self.clone, self._agents_session, is_agreed=is_agreed)
        return outcome

    def take_a_fresh_look(self) -> bool:
        """At this worktree's conflicts. False if it has not ended in the three seconds that the network is given."""
        with suppress(OSError):
            if self.store.settings.sync == "manual":
                self.connection.round.fresh_look([self.clone.worktree], uses_the_remote=False)
            elif (pulse := self.pulse) and pulse.awake and pulse.automatic:
                return upkeep.take_a_fresh_look(self.clone, pulse)
        return True

    def merge_steps(self) -> list[str]:
        return merge_steps(self.clone, self._agents_session)

    def in_checkout(self, entries: Iterable[Entry]) -> dict[Name, bool]:
        """For those that have code: whether this checkout has it."""
        code = {entry.name: entry.code for entry in entries if entry.code}
        if not code:
            return {}
        with closing(Trees(self.clone)) as trees:
            return dict(zip(code, are_in_checkout(trees, self.clone, [*code.values()]), strict=True))

    def has_the_code(self, done: Entry) -> bool:
        return self.in_checkout([done])[done.name]

    def claim(self, reference: str | None, take_over: bool = False) -> Outcome:
        self.require_enabled()
        self.store.refresh()
        if reference is None or self.store.read(_awaits_a_merge):
            self.connection.catch_up(with_code=reference is None)  # A commit may have taken the next task.
        syncer = self.syncer(_CLAIM_TIMEOUT)
        try:
            author = self.author if reference else self.taker
            outcome = claims.claim(syncer, author, reference, take_over, self.has_the_code, self.precondition)
        except Refusal:
            if syncer.has_unsent():  # It may have won the ref, and then yielded.
                self.connection.send_soon(urgent=True)
            raise
        with closing(RepoSnapshot(self.store)) as work, suppress(git.GitError, OSError):
            note_claim(work, outcome.entry.key)
            areas.note_claim(self.clone, brief(outcome.entry.area or "", 200))
            self._stop_waiting_for(outcome.entry)
        if self.store.health().push.trouble == READ_ONLY:
            outcome.remarks.append(by_trailer(outcome.entry.key))
        is_on_the_remote = outcome.entry.confirmed
        self.connection.send_soon(urgent=not is_on_the_remote, before_leaving=not is_on_the_remote)
        return outcome

    def _stop_waiting_for(self, claimed: Entry) -> None:
        """An agent that has claimed what it was waiting to start need not be woken for that."""
        stored = self._stored_session()
        wait, author = cast(Wait, stored.wait if stored else {}), self.author()
        is_a_prerequisite = wait.get("kind") == "task" and wait["key"] in claimed.after
        is_met = is_a_prerequisite and self.store.read(lambda plan: judge(plan, wait, author, self.has_the_code)).met
        if stored and (is_met or wait.get("kind") == ""):
            with open_session(self.clone, stored.name) as session:
                session.wait = {}

    def sync(self) -> None:
        self.require_enabled()
        self.connection.sync()

    def send_before_leaving(self) -> None:
        """For a caller that may be the last thing to run on this machine. What stays unsent is a warning."""
        self.connection.send_before_leaving()

    def introduce(self) -> None:
        """Tell a person, once, what now runs in the background. For an agent's user the hooks do that."""
        pulse = self.pulse
        if pulse and pulse.awake and self.source == "person" and (text := notices.first_wake(self.clone, pulse)):
            self.warnings += [text, *([notices.public_remote(pulse)] if pulse.public else [])]
            self.warnings += [helper.as_typed(notices.HOST_SILENT)] if notices.is_held_back(pulse) else []


def _awaits_a_merge(plan: Index) -> bool:
    return bool(plan.with_code(time.time(), 1)) and any(awaited(plan, task) for task in plan.open_entries("task"))


def current_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise Refusal("The current folder no longer exists.", "Change into your clone.") from None
