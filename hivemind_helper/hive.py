"""The plan as the CLI, the MCP server, the dashboard and the curator use it: fresh to read, and sent once written."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, TypeVar, cast

from hivemind_helper.briefing import areas, notices
from hivemind_helper.briefing.overwriting import note_as_read, refuse_if_unseen
from hivemind_helper.clone import files, git, helper
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.pulse import ACTIVE, LOOKED, STATE, UNSENT, URGENT, Pulse, read_pulse
from hivemind_helper.clone.session import KEEP_SECONDS, open_session, read_session, session_of
from hivemind_helper.code.breaks import search
from hivemind_helper.code.landing import history, link
from hivemind_helper.code.landing.link import CodeLinker
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.trees import Trees
from hivemind_helper.daemon.rounds import send_last_writes, sync_once
from hivemind_helper.errors import Refusal
from hivemind_helper.importing.rows import ImportReport, TaskList
from hivemind_helper.plan import editing, inputs, reverting, tasks
from hivemind_helper.plan.dependencies import awaited
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.editing import TO_A_TASK, Addition, Outcome
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import candidates, find
from hivemind_helper.plan.member import people_called, person_meant, person_of, slug
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, Name, Operation, Source, Verdict
from hivemind_helper.plan.text import brief, clean
from hivemind_helper.plan.waits import Wait, judge
from hivemind_helper.store import detected, log
from hivemind_helper.store.failures import as_refusal
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import PURGED, Store
from hivemind_helper.sync import claims, pacing, presence
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import PUSH_ADDRESS_FIX, PUSHES_GO_ELSEWHERE, TIMEOUT, Busy, Syncer

if TYPE_CHECKING:
    from hivemind_helper.importing.plan_json import Imported

T = TypeVar("T")
_FRESH_SECONDS = 6
_CATCH_UP_TIMEOUT = 5
_FIRST_CATCH_UP_TIMEOUT = 15
_UNHURRIED_TIMEOUT = 20
_CLAIM_TIMEOUT = 10
_TOLD = "told.json"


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
        self._caught_up = self._has_fetched = self.has_written = False

    def author(self) -> Author:
        return Author(
            self.store.member,
            self.clone.worktree,
            self.source,
            self.session,
            git.branch(self.clone),
            self.store.code_repository,
        )

    def taker(self) -> Author:
        """The author, with the area that they work in."""
        found = read_session(self.clone, session_of(self.session)) if self.session else None
        folder = self.clone.relative(self.folder, self.folder) or (found[0].folder if found else "")
        cards = files.read_json(self.clone.path(STATE)).get("cards", [])
        pulse, touched = self.pulse, found[0].touched if found else []
        return replace(self.author(), area=areas.area_of(self.clone, pulse, cards, folder, touched) if pulse else "")

    def syncer(self, timeout: float) -> Syncer:
        return Syncer(self.store, timeout)

    @property
    def pulse(self) -> Pulse | None:
        return read_pulse(self.clone)

    def require_remote(self) -> None:
        if not self.store.has_remote:
            if complaint := git.distrust(self.clone):
                raise Refusal("This clone belongs to another user.", f"Run this as its owner. Git says: {complaint}")
            raise Refusal(
                f"This repository has no remote named `{self.store.settings.remote}`, and the plan travels on it.",
                "Add one with `git remote add`, or pick another with `hivemind config set remote NAME`.",
            )

    def require_enabled(self) -> None:
        if self.store.settings.disabled:
            raise Refusal("hivemind is disabled in this repository.", "`hivemind enable` turns it back on.")
        self.require_remote()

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
        if not self.store.repository.exists:
            self.require_remote()
        self.catch_up()
        return self.store.read(query)

    def write(self, rule: Callable[[Draft], T]) -> T:
        """Run a rule of `plan/` through the one write path."""
        self.require_enabled()
        self.catch_up()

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
            self.has_written = True
            self._send_soon(urgent=any(map(_is_urgent, draft.written)))
        return result

    @property
    def _agents_session(self) -> str | None:
        return self.session if self.source == "agent" else None

    def has_shown(self, entries: list[Entry], whole_plan_as_of: Pulse | None = None) -> None:
        """So that an agent is neither told these again, nor kept from writing over them."""
        if self._agents_session:
            note_as_read(self.clone, self._agents_session, entries, whole_plan_as_of)

    def add(self, addition: Addition) -> Outcome:
        resolved = self._resolved(addition)
        return self.write(lambda draft: CodeLinker(self.store).tie_now(draft, editing.add(draft, resolved)))

    def add_all(self, additions: Sequence[Addition]) -> list[Outcome]:
        resolved = [self._resolved(addition) for addition in additions]
        return self.write(lambda draft: editing.add_all(draft, resolved))

    def import_file(self, path: str, *, dry_run: bool = False) -> ImportReport:
        """Another tool's plan, or one of ours, from a file or a folder. All or nothing."""
        from hivemind_helper.importing import reading  # Its parsers would double the time of `add`.

        found = reading.from_path(self.clone, os.path.join(self.folder, path), self.store.code_repository["name"])
        return self._import(found, dry_run)

    def import_data(self, data: bytes, *, dry_run: bool = False) -> ImportReport:
        from hivemind_helper.importing import reading

        return self._import(reading.from_data(data, self.store.code_repository["name"]), dry_run)

    def import_json(self, data: bytes) -> dict[str, int]:
        """What `plan --json` prints, all or nothing. Counts the entries `added`, `updated` and `unchanged`."""
        from hivemind_helper.importing import plan_json

        report = self._import(plan_json.parse(data), dry_run=False)
        self.warnings += map(clean, report.remarks())
        return report.counts

    def _import(self, found: "TaskList | list[Imported]", dry_run: bool) -> ImportReport:
        self.require_enabled()
        self.catch_up(plan_only=dry_run)
        rule = self._rule_for_rows(found) if isinstance(found, TaskList) else self._rule_for_entries(found)
        return self.store.draft(self.author, rule)[1] if dry_run else self.write(rule)

    def _rule_for_rows(self, tasks_: TaskList) -> Callable[[Draft], ImportReport]:
        from hivemind_helper.importing.fitting import fit
        from hivemind_helper.importing.updating import import_rows

        fit(tasks_, self.clone, cache(lambda typed: self._people_called(typed)[1]))
        return lambda draft: import_rows(draft, tasks_, lambda path: os.path.exists(f"{self.clone.root}/{path}"))

    def _rule_for_entries(self, entries: "list[Imported]") -> Callable[[Draft], ImportReport]:
        from hivemind_helper.importing import plan_json

        person = cache(self.person)
        for entry in entries:
            entry.paths, entry.to = self._paths(entry.paths), _as_words(person(entry.to))
            if entry.owner and person_meant(entry.owner) == slug(entry.owner):  # An exported owner is a member already.
                entry.owner = person(entry.owner)
        if unknown := plan_json.unknown_fields(entries):
            self.warnings.append(f"Ignored unknown fields: {', '.join(map(repr, unknown[:10]))}.")
        return lambda draft: ImportReport("hivemind's JSON", len(entries), plan_json.import_entries(draft, entries))

    def note(self, text: str) -> Outcome:
        return self.write(lambda draft: editing.add_note(draft, text))

    def answer(self, reference: str, text: str) -> Outcome:
        return self.write(lambda draft: editing.answer(draft, reference, text))

    def retire(self, reference: str, reason: str) -> Outcome:
        self._ask_who_holds(reference)
        return self._mention_if_unasked(self.write(lambda draft: editing.retire(draft, reference, reason)))

    def ack(self, reference: str, unaffected: bool = False) -> Outcome:
        found = read_session(self.clone, session_of(self._agents_session)) if self._agents_session else None
        verdict: Verdict = "unaffected" if unaffected else "adapted"
        return self.write(lambda plan: editing.acknowledge(plan, reference, verdict, found[0].seen if found else ()))

    def ack_detected(self, key: str, unaffected: bool = False) -> bool:
        """For changes that were read from the code. Whether there are any of this key."""
        if ids := detected.ids_of(self.clone, key.strip()):
            with as_refusal(self.clone, "write"), self.store.locked():
                detected.give_receipts(self.clone, ids, "unaffected" if unaffected else "adapted")
            self.store.refresh()
        return bool(ids)

    def undo(self, reference: str) -> Outcome:
        self._ask_who_holds(reference)
        return self.write(lambda draft: reverting.undo(draft, reference))

    def purge(self, reference: str) -> Outcome:
        """It syncs at once, and warns if the remote still has the texts."""
        outcome = self.write(lambda draft: reverting.purge(draft, reference))
        if self.store.settings.sync == "manual":
            self.warnings.append("Sync is manual: the remote keeps the texts until the next sync.")
            return outcome
        try:
            self.has_written = False  # This sync sends it, or says why not.
            self.sync()
            if os.path.exists(self.clone.path(PURGED)):
                self.warnings.append("A teammate's ref could not be rewritten. It keeps the texts until a sync can.")
        except Refusal as refusal:
            self.warnings.append(f"{refusal.cause} It keeps the texts until a sync works.")
        return outcome

    def finish(self, reference: str, reason: str | None = None) -> Outcome:
        self._ask_who_holds(reference)
        tier = self._tier()
        outcome = self.write(lambda draft: tasks.finish(draft, reference, reason, tier.tie_now))
        return self._name_unadapted(self._mention_if_unasked(outcome))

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
        self.catch_up(afresh=True)

    def _mention_if_unasked(self, outcome: Outcome) -> Outcome:
        ends_a_claim = outcome.entry.kind == "task" and outcome.verb in ("Finished", "Released", "Retired")
        if ends_a_claim and not self._has_fetched:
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
        resolved = self._resolved(edit)
        claimed = [self.claim(edit.key)] if status == "doing" else []
        tie_code = self._tier().tie_now if status == "done" else None
        results = self.write(lambda draft: tasks.update(draft, resolved, status, progress, tie_code, keeps=keep))
        return [*claimed, *(self._name_unadapted(self._mention_if_unasked(result)) for result in results)]

    def _tier(self) -> CodeLinker:
        self.require_enabled()
        return CodeLinker(self.store).before_a_finish()

    def _name_unadapted(self, outcome: Outcome) -> Outcome:
        if outcome.verb == "Finished" and self.pulse and self.pulse.followed:
            with closing(RepoSnapshot(self.store)) as work, suppress(git.GitError, OSError, ValueError):
                outcome.remarks += search.unadapted_at_finish(work, session_of(self._agents_session))
        return outcome

    def in_checkout(self, entries: Iterable[Entry]) -> dict[Name, bool]:
        """For those that have code: whether this checkout has it."""
        code = {entry.name: entry.code for entry in entries if entry.code}
        if not code:
            return {}
        with closing(Trees(self.clone)) as trees:
            return dict(zip(code, history.in_checkout(trees, self.clone, [*code.values()]), strict=True))

    def has_the_code(self, done: Entry) -> bool:
        return self.in_checkout([done])[done.name]

    def _resolved(self, addition: Addition) -> Addition:
        self._check_repository(addition.repository)
        return replace(addition, paths=self._paths(addition.paths), to=self._addressee(addition))

    def _addressee(self, addition: Addition) -> str | None:
        """A question may be for a task. Its bare key will do, where no person has that name."""
        typed = (addition.to or "").strip()
        if typed.startswith(TO_A_TASK):
            return typed
        if typed and addition.kind == "question" and not self._people_called(typed)[1]:
            for task in self.read(lambda plan: candidates(plan, typed, "task")):
                return TO_A_TASK + task.key
        return _as_words(self.person(addition.to))

    def _check_repository(self, typed: str | None) -> None:
        if (name := inputs.name(typed or "", "repository")) is None:
            return
        seen = [entry.repository for entry in self.read(Index.open_entries)]
        seen += [peer.get("repository") for peer in presence.peers(self.clone).values()]
        names = sorted({clean(each["name"]) for each in (self.store.code_repository, *seen) if each})
        if name not in names:
            self.warnings.append(f"No repository of that name has joined yet. The plan has: {', '.join(names[:30])}.")

    def _paths(self, typed: Sequence[str] | None) -> list[str] | None:
        return None if typed is None else [self.clone.resolve(path, self.folder) for path in typed]

    def person(self, typed: str | None) -> str | None:
        """A first name is enough where only one person has it. An unknown name is kept: they may join later."""
        if not (typed and typed.strip()):
            return typed
        name, matches, people = self._people_called(typed)
        if len(matches) > 1:
            raise Refusal(f"More than one person is called {name}.", f"Pick one of: {', '.join(matches)}.", field="to")
        if matches:
            return matches[0]
        self.warnings.append(
            f"Nobody of that name has joined yet. The team: {', '.join(people[:30])}. "
            "It becomes theirs once someone joins whose git name has it."
        )
        return typed if name == slug(typed) else name

    def _people_called(self, typed: str) -> tuple[str, list[str], list[str]]:
        """The name as it is stored, those who have it, and everyone."""
        members, people = self.read(lambda plan: (presence.members(self.clone, plan), plan.team()))
        name = slug(typed)
        if name not in people:
            name = person_of(name) if name in members else person_meant(typed)
        return name, people_called(name, people), people

    def claim(self, reference: str | None, take_over: bool = False) -> Outcome:
        self.require_enabled()
        self.store.refresh()
        if self.store.read(_awaits_a_merge):
            self.catch_up()
        syncer = self.syncer(_CLAIM_TIMEOUT)
        try:
            author = self.author if reference else self.taker
            outcome = claims.claim(syncer, author, reference, take_over, self.has_the_code, self.precondition)
        except Refusal:
            if syncer.has_unsent():  # It may have won the ref, and then yielded.
                self.has_written = True
                self._send_soon(urgent=True)
            raise
        with closing(RepoSnapshot(self.store)) as work, suppress(git.GitError, OSError):
            link.note_claim(work, outcome.entry.key)
            areas.note_claim(self.clone, brief(outcome.entry.area or "", 200))
            self._stop_waiting_for(outcome.entry)
        self.has_written |= not outcome.entry.confirmed  # A confirmed claim is on the remote already.
        self._send_soon(urgent=not outcome.entry.confirmed)
        return outcome

    def _stop_waiting_for(self, claimed: Entry) -> None:
        """An agent that has claimed what it was waiting to start need not be woken for that."""
        found = read_session(self.clone, session_of(self.session)) if self.session else None
        wait, author = cast(Wait, found[0].wait if found else {}), self.author()
        is_a_prerequisite = wait.get("kind") == "task" and wait["key"] in claimed.after
        is_met = is_a_prerequisite and self.store.read(lambda plan: judge(plan, wait, author, self.has_the_code)).met
        if found and (is_met or wait.get("kind") == ""):
            with open_session(self.clone, found[0].name) as session:
                session.wait = {}

    def sync(self) -> None:
        self.require_enabled()
        self.store.refresh()
        fetching = self.store.health().fetch
        syncer = self.syncer(TIMEOUT if fetching.succeeded else fetching.patience(2 * TIMEOUT))
        try:
            with syncer.locked(patience=TIMEOUT + 5):
                sync_once(syncer)
            self._mention_code_trouble(syncer)
            self._mention_losses()
        except Busy:
            cause = "Another sync is still waiting for the remote."
            raise Refusal(cause, "Writes are kept; try again later.") from None
        except RemoteError as error:
            verb = "read" if self.store.health().fetch.trouble else "write to"
            check = "Check that `git fetch` and `git push` work without a prompt."
            advice = f"{PUSH_ADDRESS_FIX if error.detail == PUSHES_GO_ELSEWHERE else check} Writes are kept until then."
            raise Refusal(f"Cannot {verb} the remote: {error.detail}.", advice) from None

    def catch_up(
        self, *, nobody_waits: bool = False, with_code: bool = False, plan_only: bool = False, afresh: bool = False
    ) -> None:
        """Fetch, unless a daemon has just done so. Trouble is a warning: the cache still serves.

        `with_code` brings the default branch even if nothing in the plan is tied to it. `plan_only` leaves it alone,
        and so records no landing. `afresh` fetches whatever the daemon has done.
        """
        store = self.store
        is_off = store.settings.sync == "manual" or store.settings.disabled or not store.has_remote
        if is_off or (self._caught_up and not afresh):
            return
        self._caught_up, self._has_fetched = True, False
        # Where the daemon is failing, waiting for the same failure would only hold the caller up.
        recent = (not afresh and files.age(self.clone.path(LOOKED)) < _FRESH_SECONDS) or store.health().fetch.trouble
        fresh = recent and helper.daemon_pid(self.clone)
        if not fresh and not store.writable:
            self.warnings.append("Showing the cached plan: .git is read-only here, so nothing could be fetched.")
        elif not fresh and not store.health().fetch.backing_off:
            self._fetch(nobody_waits, with_code, plan_only)
        if (summary := store.health().summary) and summary not in self.warnings:
            self.warnings.append(summary)
        self._mention_losses()

    def _mention_losses(self) -> None:
        """To a person, once. An agent hears it from its hooks."""
        if self.source != "person" or not self.store.repository.exists:
            return
        lost = self.store.read(lambda plan: plan.lost_tasks(time.time() - KEEP_SECONDS))
        lines = {loss["mark"]: loss["line"] for _, loss in lost if "gave_way" in loss or not loss["session"]}
        if untold := lines.keys() - files.read_json(self.clone.path(_TOLD)).get("losses", []):
            self.warnings += [line for mark, line in lines.items() if mark in untold]
            with suppress(OSError):  # Then it is told again.
                files.write_json(self.clone.path(_TOLD), {"losses": [*lines]})

    def _fetch(self, nobody_waits: bool, with_code: bool, plan_only: bool) -> None:
        state = self.store.health().fetch
        timeout = _CATCH_UP_TIMEOUT if state.succeeded or state.failures else _FIRST_CATCH_UP_TIMEOUT
        syncer = self.syncer(state.patience(_UNHURRIED_TIMEOUT) if nobody_waits else timeout)
        try:
            with suppress(RemoteError), syncer.locked(patience=0 if state.trouble else 3):
                before = self.store.repository.refs().get(log.OWN)
                syncer.pull()
                self._has_fetched = True
                if not plan_only:
                    self._follow_code(syncer, with_code)
                    self.has_written |= self.store.repository.refs().get(log.OWN) != before
        except Busy:
            if not state.trouble:
                self.warnings.append("Using the cached plan: a sync is still waiting for the remote.")
        except (Refusal, OSError, git.GitError) as error:
            self.warnings.append(f"Using the cached plan. {error}")

    def _follow_code(self, syncer: Syncer, is_wanted: bool) -> None:
        """With no daemon, nobody else may have seen a merge."""
        shared = any(peer.get("footprints") for peer in presence.peers(self.clone).values())
        if is_wanted or shared or self.store.read(lambda plan: plan.with_code(time.time() - KEEP_SECONDS, 1)):
            syncer.follow_code()
            self._mention_code_trouble(syncer)

    def _mention_code_trouble(self, syncer: Syncer) -> None:
        if syncer.follower.trouble:
            self.warnings.append(
                f"What is merged may be out of date, since the code could not be read: {syncer.follower.trouble}"
            )

    def may_act_unasked(self) -> bool:
        """Whether automatic features may run. It asks the host, if that has never been done."""
        settings, health = self.store.settings, self.store.health()
        if settings.enabled == settings.sync == "auto" and not (health.visibility_checked or health.host_silent):
            syncer = self.syncer(_CATCH_UP_TIMEOUT)
            with suppress(Busy), syncer.locked(patience=3):
                syncer.check_visibility(self.store.health())
        self.store.refresh()
        return bool(self.pulse and self.pulse.automatic)

    def introduce(self) -> None:
        """Tell a person, once, what now runs in the background. For an agent's user the hooks do that."""
        pulse = self.pulse
        if pulse and pulse.awake and self.source == "person" and (text := notices.first_wake(self.clone, pulse)):
            self.warnings += [text, *([notices.public_remote(pulse)] if pulse.public else [])]
            self.warnings += [helper.as_typed(notices.HOST_SILENT)] if notices.is_held_back(pulse) else []

    def keep_awake(self) -> None:
        """Count as activity, and make sure that a daemon runs if the plan wants one."""
        pulse = self.pulse
        if pulse and pulse.awake and self.store.writable:
            files.touch(self.clone.path(ACTIVE))
            if self.store.settings.sync == "auto":
                helper.start_daemon(self.clone)

    def send_before_leaving(self) -> None:
        """For a caller that may be the last thing to run on this machine. What stays unsent is a warning."""
        if not send_last_writes(self.syncer(_CATCH_UP_TIMEOUT)):
            self.warnings.append(helper.as_typed(notices.UNSENT))

    def mention_delay(self) -> None:
        """For an agent, whose routine writes wait for the push budget of a large team."""
        if not self.has_written or self.store.settings.sync != "auto" or not os.path.exists(self.clone.path(UNSENT)):
            return
        interval = pacing.push_interval(presence.team_size(self.store), urgent=False)
        wait = interval - abs(time.time() - self.store.health().push.succeeded)
        if wait > _FRESH_SECONDS and not os.path.exists(self.clone.path(URGENT)):
            self.warnings.append(f"Not sent yet: it shares a push in {wait:.0f} s or more, or when this session ends.")

    def _send_soon(self, urgent: bool) -> None:
        with suppress(OSError):  # The write is stored. The next hook or command starts the daemon.
            files.touch(self.clone.path(URGENT if urgent else UNSENT))
            if self.store.newer_release():
                helper.spawn(self.clone, "look")
            self.keep_awake()


def _awaits_a_merge(plan: Index) -> bool:
    return bool(plan.with_code(time.time(), 1)) and any(awaited(plan, task) for task in plan.open_entries("task"))


def _as_words(person: str | None) -> str | None:
    """So that no part of a resolved name is taken for a member's suffix again."""
    return person.replace("-", " ") if person and person_meant(person) != slug(person) else person


def _is_urgent(operation: Operation) -> bool:
    """What a teammate's next step may depend on. In a large team the rest waits to share a push."""
    if operation["source"] in AUTOMATIC_SOURCES:
        return bool(operation.get("breaking"))
    fields = operation["set"]
    timely = operation["kind"] in ("contract", "question", "goal") and "ack" not in operation
    return (
        timely
        or bool(fields.keys() & {"status", "to", "resembles"})
        or "purge" in operation
        or bool(operation.get("breaking"))
    )


def current_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise Refusal("The current folder no longer exists.", "Change into your clone.") from None
