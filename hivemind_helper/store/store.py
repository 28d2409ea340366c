"""This clone's plan, and the one write path: validate, redact, commit, ingest."""

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, cached_property
from typing import TypeVar

from hivemind_helper import __version__
from hivemind_helper.clone import config, files, git, helper
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.ownership import handing_back
from hivemind_helper.clone.pulse import PULSE, STATE, compare_to_ours, read_pulse, settings_stamps
from hivemind_helper.clone.session import SESSIONS
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, Operation, Repository, Tie, encode
from hivemind_helper.store import consent, health, identity, local_merges, log
from hivemind_helper.store.changes import code_sources, update_changes
from hivemind_helper.store.failures import STORAGE_ERRORS, as_refusal
from hivemind_helper.store.index import Index
from hivemind_helper.store.ingest import ingest, people_with_refs
from hivemind_helper.store.records import Change
from hivemind_helper.store.redaction import redact
from hivemind_helper.store.state import write_state
from hivemind_helper.store.tables import INDEX, KEPT_NEWS, is_damage
from hivemind_helper.store.viewpoint import Viewpoint

T = TypeVar("T")
COLLECT = "collect"  # marks that purged texts may linger in unreachable objects
PURGED = "purged"  # the same for teammates' logs on the remote
_INGESTED = (log.OWN, log.KEPT, log.CLAIMS)
_LOCK_PATIENCE = 90
_SETTINGS_SECONDS = 60


class Store:
    def __init__(
        self, clone: Clone, progress: Callable[[str], None] = lambda _: None, *, unattended: bool = False
    ) -> None:
        """With `unattended`, nobody would read a refusal, so a mistake in a settings file leaves the last good ones."""
        self.clone, self.progress, self.unattended = clone, progress, unattended
        self.repository = git.BareRepository(clone)
        self._lock_holder = 0  # the thread, if it is one of ours
        self.reload_settings()

    def reload_settings(self) -> None:
        self._stamps, self._loaded = settings_stamps(self.clone), time.monotonic()
        try:
            self.settings_files, self._settings_problem = config.read(self.clone), ""
            self.settings = self.settings_files.with_environment()
        except Refusal as refusal:
            pulse = read_pulse(self.clone)
            if pulse is None or not self.unattended:
                raise
            self.settings, self.settings_files = pulse.settings, config.SettingsFiles(pulse.file_settings, [])
            self._settings_problem = (
                f"Tell your user that hivemind's tools refuse until its settings are fixed: {refusal}"
            )
        self.git_config = git.user_config(self.clone)
        vars(self).pop("code_repository", None)

    @cached_property
    def code_repository(self) -> Repository:
        return identity.code_repository(self.clone, self.settings, self.git_config)

    def follow_settings(self) -> None:
        if self._stamps != settings_stamps(self.clone) or time.monotonic() - self._loaded > _SETTINGS_SECONDS:
            self.reload_settings()

    def _git_setting(self, key: str) -> str:
        return dict(self.git_config).get(key, "")

    @property
    def has_remote(self) -> bool:
        return bool(self._git_setting(f"remote.{self.settings.remote}.url"))

    @property
    def is_local(self) -> bool:
        """Whether the plan stays in this clone. Not if a remote of another name may have the team's."""
        if consent.is_kept_here(self.clone):
            return True
        has_any = any(key.startswith("remote.") and key.endswith(".url") for key, _ in self.git_config)
        return not (has_any or git.distrust(self.clone))

    @property
    def uses_a_remote(self) -> bool:
        return self.has_remote and not self.is_local

    @property
    def member(self) -> str:
        known = identity.stored(self.clone)
        return known.member if known else ""

    @property
    def user_name(self) -> str:
        return self._git_setting("user.name") or os.environ.get("GIT_AUTHOR_NAME", "")

    def is_user(self, author: str) -> bool:
        """For a commit's author. Git trims a name, as of a final dot, so punctuation and case do not count."""
        names = self._git_setting("user.name"), self._git_setting("author.name"), os.environ.get("GIT_AUTHOR_NAME")
        return any((slug(name) or name) == (slug(author) or author) for name in names if name)

    @property
    def committer(self) -> str:
        """The user where git knows them, since some hosts check the address."""
        name, email = self.user_name or "hivemind", self._git_setting("user.email") or "hivemind@localhost"
        return "{} <{}>".format(*("".join(c for c in part if c not in "<>\n\0") for part in (name, email)))

    def viewpoint(self) -> Viewpoint:
        return Viewpoint(self.clone, self.member, self.code_repository, self.has_remote, local_merges.read(self.clone))

    def health(self) -> health.Health:
        url = "" if self.is_local else self._git_setting(f"remote.{self.settings.remote}.url")
        return health.load(self.clone, f"{zlib.crc32(url.encode(errors='replace')):08x}")

    @property
    def writable(self) -> bool:
        return os.access(self.clone.home if os.path.isdir(self.clone.home) else self.clone.common_dir, os.W_OK)

    def newer_release(self) -> list[str] | None:
        """The command of a newer release that shares this clone or has replaced ours. The derived files are its own."""
        if helper.release_at(helper.ENTRY_FILE) not in ("", __version__):
            return helper.command()
        pulse = read_pulse(self.clone)
        if pulse is None or compare_to_ours(pulse.version) <= 0 or not os.path.exists(pulse.helper[0]):
            return None
        return pulse.helper if compare_to_ours(helper.release_at(pulse.helper[-1])) > 0 else None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Exclusive use of our log and the derived files, with the store set up. It never spans the network."""
        for folder in (self.clone.home, self.clone.path(SESSIONS)):
            files.make_folder(folder)
        busy = Refusal("Another hivemind process has held the plan for over a minute.", "Try `hivemind daemon stop`.")
        with handing_back(self.clone), files.locked(self.clone.path("write.lock"), _LOCK_PATIENCE, busy):
            self.follow_settings()  # Or a process that has been busy would hand hooks the old ones again.
            self._set_up()
            with self.repository.objects():  # One git process then serves every read.
                self._lock_holder = threading.get_ident()
                try:
                    yield
                finally:
                    self._lock_holder = 0

    def _set_up(self) -> None:
        known = identity.stored(self.clone)
        me = identity.establish(self.clone, self.user_name)
        if self.repository.exists:
            return
        if known == me:
            me.refilling = True
            me.save(self.clone)
        self.repository.create(self._git_setting("extensions.objectformat") or "sha1")
        if known:
            self._salvage(known.member)

    def _salvage(self, member: str) -> None:
        """store.git was lost. The index may still hold writes that never reached the remote."""
        with suppress(sqlite3.Error), closing(Index(self.clone.path(INDEX), read_only=True)) as index:
            if ours := [operation for operation in index.all_operations() if operation["by"] == member]:
                self._append(ours)

    def read(self, query: Callable[[Index], T]) -> T:
        """Run a query on the current plan, with no lock, git or write. Files that are behind are rebuilt first."""
        with suppress(sqlite3.Error), closing(Index(self.clone.path(INDEX), read_only=True)) as index:
            if self._is_current(index):
                return query(index)
        if self.writable and self._lock_holder != threading.get_ident():  # A rule that is being written may read.
            with suppress(*STORAGE_ERRORS), self.locked():
                return self._with_index(query)
        with as_refusal(self.clone, "read"):
            return self._in_memory(query)

    def _is_current(self, index: Index) -> bool:
        expected = self._sources(index, self._refs_checksum())
        is_published = expected.items() <= files.read_json(self.clone.path(PULSE)).items()
        return self.repository.exists and is_published and not index.meta("scrub")

    def _refs_checksum(self) -> int:
        return zlib.crc32(self.repository.fingerprint(*_INGESTED))

    def refresh(self) -> None:
        """Ingest whatever is new, and repair the derived files."""
        with as_refusal(self.clone, "update"), self.locked():
            self._with_index(lambda _: None)

    def changes(self) -> list[Change]:
        """Those that this clone follows. Where there is no plan, asking makes none."""
        return self.read(Index.changes) if self.repository.exists else []

    def repair(self) -> None:
        """After a hook has failed. Damage to the index shows only where it is read."""

        def read_as_hooks_do(index: Index) -> None:
            latest = index.latest_news
            for news in (index.news_since(latest._replace(number=latest.number - KEPT_NEWS)) or {}).values():
                index.changes_to(news["kind"], news["key"])
            index.changes()

        with as_refusal(self.clone, "update"), self.locked():
            self._with_index(read_as_hooks_do)

    def draft(self, author: Callable[[], Author], rule: Callable[[Draft], T]) -> tuple[Draft, T]:
        """What a rule would write, without writing it."""
        return self.read(lambda index: self._drafted(index, author(), rule))

    def write(
        self, author: Callable[[], Author], rule: Callable[[Draft], T], veto: Callable[[Draft], None] = lambda _: None
    ) -> tuple[Draft, T]:
        """Run a rule and store all that it drafts, or nothing. Returning is the acknowledgement.

        A rule runs again if the index turns out to be damaged. `veto` runs once, so only it may have effects.
        """
        with as_refusal(self.clone, "write"), self.locked():
            draft, result, adopted = self._with_index(
                lambda index: (*self._drafted(index, author(), rule), index.unlogged())
            )
            if draft.written:
                veto(draft)
                if self.is_local and draft.author.source not in AUTOMATIC_SOURCES:
                    consent.keep_here(self.clone, wanted=True)
                # What we build on must outlive the claim ref that brought it.
                names = {(operation["kind"], operation["key"]) for operation in draft.written}
                self._commit([*(op for op in adopted if (op["kind"], op["key"]) in names), *draft.written])
        return draft, result

    def _drafted(self, index: Index, author: Author, rule: Callable[[Draft], T]) -> tuple[Draft, T]:
        def as_seen_here(tie: Tie) -> Tie:
            return self.viewpoint().on(tie)  # Afresh, since the rule may have found a merge.

        # A rule redacts a text to compare it, and the draft again to store it.
        draft = Draft(index, author, time.time(), lambda: os.urandom(10).hex(), cache(redact), as_seen_here)
        return draft, rule(draft)

    def append(self, operations: list[Operation]) -> None:
        """Log operations that have been through a draft already: claims, once won."""
        with as_refusal(self.clone, "write"), self.locked():
            self._commit(operations)

    def adopt(self, lines: list[bytes]) -> None:
        """Log a departed member's lines as they are, since a newer release may read more in them than we do."""
        with as_refusal(self.clone, "write"), self.locked():
            log.append(self.repository, lines, self.committer)

    def _commit(self, operations: list[Operation]) -> None:
        self._append(operations)
        with suppress(*STORAGE_ERRORS):  # The write is safe, and the next use of the store catches up.
            self._with_index(lambda _: None)

    def _append(self, operations: list[Operation]) -> None:
        log.append(self.repository, [encode(operation).encode() for operation in operations], self.committer)

    def _with_index(self, query: Callable[[Index], T]) -> T:
        if self.newer_release():
            return self._in_memory(query)
        path = self.clone.path(INDEX)

        def attempt() -> T:
            with closing(Index(path)) as index:
                if not index.is_ours:
                    raise sqlite3.DatabaseError("written by another release")
                self._update(index)
                return query(index)

        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        for file in (path, f"{path}-journal"):
            files.remove(file)
        return attempt()

    def _in_memory(self, query: Callable[[Index], T]) -> T:
        def attempt(index: Index) -> T:
            with closing(index):
                self._ingest(index)
                return query(index)

        try:
            return attempt(Index.copy_in_memory(self.clone.path(INDEX)))
        except sqlite3.DatabaseError:
            return attempt(Index(":memory:"))

    def _update(self, index: Index) -> None:
        # From before they are read, so that what changes meanwhile shows as not taken in yet.
        refs_checksum, code_stamps = self._refs_checksum(), code_sources(self.clone)
        with index.db:
            self._ingest(index)
        consent.note_writes(self.clone, self.repository, self.member)
        consent.note_enabled(self.clone, self.settings, self.health())
        self._publish(index, self._sources(index, refs_checksum) | {"code_stamps": code_stamps})
        if index.meta("scrub"):
            self._scrub(index)

    def _publish(self, index: Index, pulse: dict[str, object]) -> None:
        """Bring state.json and then the pulse up to date."""
        old = files.read_json(self.clone.path(PULSE))
        if old.get("version") != __version__:  # Release 0.9 kept texts in these, which a purge would leave behind.
            for name in ("changes.jsonl", "followed.json"):
                files.remove(self.clone.path(name))
        if any(old.get(name) != pulse[name] for name in ("revision", "member", "state_checksum")):
            pulse["state_checksum"] = write_state(self.clone, index, self.member)
        pulse |= index.meta("summary") | {
            "helper": helper.command(),
            "has_plan": index.has_entries(),
            "held": sorted({task.worktree or "" for task in index.held_by(self.member)}),
            "latest_news": [*index.latest_news],
            # Release 0.9 would take a pulse without these two for damaged, and rebuild everything its own way.
            "epoch": pulse["revision"],
            "size": 0,
        }
        if pulse != old:
            files.write_json(self.clone.path(PULSE), pulse)

    def _sources(self, index: Index, refs_checksum: int) -> dict[str, object]:
        """The fields of the pulse that show whether the derived files are current."""
        state = self.health()
        return {
            "refs_checksum": refs_checksum,
            "revision": index.meta("revision"),
            "state_checksum": zlib.crc32(files.read_bytes(self.clone.path(STATE))),
            "version": __version__,
            "member": self.member,
            "has_remote": self.has_remote,
            "is_local": self.is_local,
            "public": state.public,
            "host_silent": state.host_silent,
            "visibility_checked": state.visibility_checked,
            "enabled_under": consent.given_under(self.clone),
            "trouble": f"{state.summary} {self._settings_problem[:600]}".strip(),
            "lasting_trouble": state.lasting or bool(self._settings_problem),
            "file_settings": self.settings_files.values,
            "stamps": self._stamps,
            "code_stamps": code_sources(self.clone),
        }

    def _ingest(self, index: Index) -> None:
        index.see_from(self.code_repository)
        all_refs = self.repository.refs()
        refs = {name: ref for name, ref in all_refs.items() if name.startswith(_INGESTED)}
        people = people_with_refs(all_refs, self.member)
        tips = index.tips()
        for gone in tips.keys() - refs.keys():
            index.drop_source(gone)
        moved = {name: ref for name, ref in refs.items() if tips.get(name) != ref}
        viewpoint = self.viewpoint()
        seen_anew = index.see_code_from(viewpoint)
        if moved or seen_anew or not index.meta("revision") or people != index.people_with_refs():
            index.set_meta("revision", os.urandom(6).hex())
            result = ingest(index, self.repository, moved, viewpoint, self.progress, people, seen_anew)
            if result.purged:
                index.set_meta("scrub", True)
            if result.too_many or result.purged:
                index.start_feed()
            else:
                index.add_news(result.news)
        update_changes(self.clone, index, viewpoint)

    def _scrub(self, index: Index) -> None:
        """Rewrite our own log without the texts that were purged."""
        blank = index.purged_lines()
        if tip := self.repository.refs().get(log.OWN):
            with self.repository.objects() as objects:
                ours = log.read(objects, tip)
                before = list(log.lines(objects, ours))
            after = [blank.get(log.line_id(line), line) for line in before]
            if after != before:
                log.rewrite(self.repository, after, ours.generation + 1, self.committer)
        for marker in (COLLECT, PURGED):
            files.touch(self.clone.path(marker))
        with index.db:
            index.set_meta("scrub", False)

    def scrub_again(self) -> None:
        """Our log was refilled from the remote, where purged texts may have survived."""
        with self.locked():
            self._with_index(self._scrub)
