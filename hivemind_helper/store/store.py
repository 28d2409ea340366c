"""This clone's plan, and the one write path: validate, redact, commit, ingest."""

import os
import sqlite3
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
from hivemind_helper.clone.pulse import compare_to_ours, read_pulse, settings_stamps
from hivemind_helper.clone.session import SESSIONS
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import Operation, Repository, encode
from hivemind_helper.store import consent, detected, health, identity, log, repositories, unpushed
from hivemind_helper.store import state as export
from hivemind_helper.store.failures import STORAGE_ERRORS, as_refusal
from hivemind_helper.store.index import Index, is_damage
from hivemind_helper.store.ingest import ingest, people_with_refs
from hivemind_helper.store.redaction import redact

T = TypeVar("T")
COLLECT = "collect"  # marks that purged texts may linger in unreachable objects
PURGED = "purged"  # the same for teammates' logs on the remote
_INDEX = "index.db"
_INGESTED = (log.OWN, log.KEPT, log.CLAIMS)
_LOCK_PATIENCE = 90
_SETTINGS_SECONDS = 60


class Store:
    def __init__(
        self, clone: Clone, progress: Callable[[str], None] = lambda _: None, *, unattended: bool = False
    ) -> None:
        """With `unattended`, nobody would read a refusal, so a mistake in a settings file leaves the last good ones."""
        self.clone, self.progress, self._unattended = clone, progress, unattended
        self.repository = git.Repository(clone)
        self.reload_settings()

    def reload_settings(self) -> None:
        self._stamps, self._loaded = settings_stamps(self.clone), time.monotonic()
        try:
            self.settings_files, self._settings_problem = config.read(self.clone), ""
            self.settings = self.settings_files.with_environment()
        except Refusal as refusal:
            pulse = read_pulse(self.clone)
            if pulse is None or not self._unattended:
                raise
            self.settings, self.settings_files = pulse.settings, config.SettingsFiles(pulse.file_settings, [])
            self._settings_problem = (
                f"Tell your user that hivemind's tools refuse until its settings are fixed: {refusal}"
            )
        self.git_config = git.user_config(self.clone)
        vars(self).pop("code_repository", None)

    @cached_property
    def code_repository(self) -> Repository:
        return repositories.identify(self.clone, self.settings, self.git_config)

    def follow_settings(self) -> None:
        if self._stamps != settings_stamps(self.clone) or time.monotonic() - self._loaded > _SETTINGS_SECONDS:
            self.reload_settings()

    def _git_setting(self, key: str) -> str:
        return dict(self.git_config).get(key, "")

    @property
    def has_remote(self) -> bool:
        return bool(self._git_setting(f"remote.{self.settings.remote}.url"))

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

    def health(self) -> health.Health:
        url = self._git_setting(f"remote.{self.settings.remote}.url")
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
        entry_file = os.path.dirname(pulse.helper[-1]) + "/__main__.py"
        return [*pulse.helper[:-1], entry_file] if compare_to_ours(helper.release_at(entry_file)) > 0 else None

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
                yield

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
        with suppress(sqlite3.Error), closing(Index.copy_in_memory(self.clone.path(_INDEX))) as index:
            if ours := [operation for operation in index.all_operations() if operation["by"] == member]:
                self._append(ours)

    def read(self, query: Callable[[Index], T]) -> T:
        """Run a query on the current plan, with no lock, git or write. Files that are behind are rebuilt first."""
        with suppress(sqlite3.Error), closing(Index(self.clone.path(_INDEX), read_only=True)) as index:
            if self._is_current(index):
                return query(index)
        if self.writable:
            with suppress(*STORAGE_ERRORS), self.locked():
                return self._with_index(query)
        with as_refusal(self.clone, "read"):
            return self._in_memory(query)

    def _is_current(self, index: Index) -> bool:
        facts = self._pulse_fields(self._refs_checksum())
        return self.repository.exists and not index.meta("scrub") and export.is_published(self.clone, index, facts)

    def _refs_checksum(self) -> int:
        return zlib.crc32(self.repository.fingerprint(*_INGESTED))

    def refresh(self) -> None:
        """Ingest whatever is new, and repair the derived files."""
        with as_refusal(self.clone, "update"), self.locked():
            self._with_index(lambda _: None)

    def draft(self, author: Callable[[], Author], rule: Callable[[Draft], T]) -> tuple[Draft, T]:
        """What a rule would write, without writing it."""
        return self.read(lambda index: _drafted(index, author(), rule))

    def write(
        self, author: Callable[[], Author], rule: Callable[[Draft], T], veto: Callable[[Draft], None] = lambda _: None
    ) -> tuple[Draft, T]:
        """Run a rule and store all that it drafts, or nothing. Returning is the acknowledgement.

        A rule runs again if the index turns out to be damaged. `veto` runs once, so only it may have effects.
        """
        with as_refusal(self.clone, "write"), self.locked():
            draft, result, adopted = self._with_index(
                lambda index: (*_drafted(index, author(), rule), index.unlogged())
            )
            if draft.written:
                veto(draft)
                # What we build on must outlive the claim ref that brought it.
                names = {(operation["kind"], operation["key"]) for operation in draft.written}
                self._commit([*(op for op in adopted if (op["kind"], op["key"]) in names), *draft.written])
        return draft, result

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
        path = self.clone.path(_INDEX)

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
                self._ingest(index, None)
                return query(index)

        try:
            return attempt(Index.copy_in_memory(self.clone.path(_INDEX)))
        except sqlite3.DatabaseError:
            return attempt(Index(":memory:"))

    def _update(self, index: Index) -> None:
        changes, refs_checksum = export.ChangeFile(self.clone, index), self._refs_checksum()
        with index.db:
            changes.verify()
            self._ingest(index, changes)
        consent.note_writes(self.clone, self.repository, self.member)
        consent.note_enabled(self.clone, self.settings, self.health())
        ours = {"helper": helper.command(), "epoch": changes.epoch, "size": changes.size}
        export.publish(self.clone, index, self._pulse_fields(refs_checksum) | ours)
        if index.meta("scrub"):
            self._scrub(index)

    def _pulse_fields(self, refs_checksum: int) -> dict[str, object]:
        """What the derived files are made from."""
        state = self.health()
        return {
            "refs_checksum": refs_checksum,
            "version": __version__,
            "member": self.member,
            "has_remote": self.has_remote,
            "public": state.public,
            "host_silent": state.host_silent,
            "visibility_checked": state.visibility_checked,
            "enabled_under": consent.given_under(self.clone),
            "trouble": f"{state.summary} {self._settings_problem[:600]}".strip(),
            "lasting_trouble": state.lasting or bool(self._settings_problem),
            "file_settings": self.settings_files.values,
            "stamps": self._stamps,
            "detected": detected.stamps(self.clone),
            "unpushed": unpushed.stamp(self.clone),
        }

    def _ingest(self, index: Index, changes: export.ChangeFile | None) -> None:
        index.see_from(self.code_repository)
        all_refs = self.repository.refs()
        refs = {name: ref for name, ref in all_refs.items() if name.startswith(_INGESTED)}
        people = people_with_refs(all_refs, self.member)
        tips = index.tips()
        for gone in tips.keys() - refs.keys():
            index.drop_source(gone)
        moved = {name: ref for name, ref in refs.items() if tips.get(name) != ref}
        if not moved and index.meta("revision") and people == index.people_with_refs():
            return
        index.start_revision()
        result = ingest(index, self.repository, moved, self.member, self.progress, people)
        if result.purged:
            index.set_meta("scrub", True)
        if changes and (result.too_many or result.purged):
            changes.start_epoch()
        elif changes:
            changes.append(result.changes)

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


def _drafted(index: Index, author: Author, rule: Callable[[Draft], T]) -> tuple[Draft, T]:
    # A rule redacts a text to compare it, and the draft again to store it.
    draft = Draft(index, author, time.time(), lambda: os.urandom(10).hex(), cache(redact))
    return draft, rule(draft)
