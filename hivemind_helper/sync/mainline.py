"""Fetching the team's code into a cache of our own, which borrows the user's objects."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from hivemind_helper.clone import files
from hivemind_helper.clone.git import BareRepository
from hivemind_helper.clone.location import CODE_CACHE
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.store.store import Store
from hivemind_helper.sync import listing
from hivemind_helper.sync.listing import EVERY_BRANCH, code_source
from hivemind_helper.sync.remote import Remote, RemoteError

FETCHED = "code-fetched"  # Only its time matters.
WANTED = "code-wanted"  # Blobs that a partial clone lacks, and needs to read.
_FILLED = "filled.json"  # in the cache: its size when it was first complete
_KEPT = "refs/fetched/"
_MAX_BLOBS = 500  # in one fetch
_CACHE_SECONDS = 86400
_SPARE_BYTES = 16 * 1024 * 1024
_OTHER_REMOTE_TIMEOUT = 5


def follows_code(store: Store) -> bool:
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.awake and pulse.automatic)


def is_partial(store: Store) -> bool:
    return any(key.endswith(".promisor") for key, _ in store.git_config)


def want(store: Store, blobs: Iterable[str]) -> None:
    path = store.clone.path(WANTED)
    files.replace(path, " ".join(sorted({*files.read_text(path).split(), *blobs})).encode())


class Mainline:
    """Its methods use the network, and raise RemoteError. An empty `remote` is the code's own."""

    def __init__(self, store: Store, timeout: float) -> None:
        self._store, self._timeout = store, timeout
        self._cache = BareRepository(store.clone, CODE_CACHE)

    def _remote(self, name: str = "") -> Remote:
        self._prepare()
        return Remote(self._store, name or code_source(self._store).remote, self._cache)

    def list_branches(self, *, every: bool = False) -> None:
        """In a connection of its own. Where the plan is on the same remote, each of its fetches does this anyway."""
        asked = EVERY_BRANCH if every else listing.to_ask_for(self._store)
        listing.update(self._store, asked, partial(self._remote().fetch_refs, [], self._timeout))

    def list_another_remote(self, remote: str) -> None:
        """Clones collect remotes that have long been dead, so a failure is only noted."""
        ask = partial(self._remote(remote).fetch_refs, [], min(self._timeout, _OTHER_REMOTE_TIMEOUT))
        try:
            listing.update(self._store, EVERY_BRANCH, ask, remote)
        except RemoteError as error:
            listing.note_trouble(self._store, remote, error.detail or error.trouble)

    def ask_if_related(self, remote: str, commit: str) -> None:
        """For one that has no branch which we know. It may be another project's, and huge."""
        seen = listing.read_listing(self._store, remote)
        seen.kinship = "no"
        with suppress(RemoteError):  # An old host cannot say. The user's own fetch will then show it.
            if self._remote(remote).has_history_of(commit, min(self._timeout, _OTHER_REMOTE_TIMEOUT)):
                seen.kinship = "yes"
        listing.save(self._store, seen, remote)

    def fetch(self, commits: Iterable[str], remote: str = "") -> None:
        """By their ids, so that exactly what was listed arrives."""
        self._remote(remote).fetch_refs([f"{commit}:{_KEPT}{commit}" for commit in commits], self._timeout)
        files.touch(self._store.clone.path(FETCHED))

    def fetch_wanted(self) -> None:
        blobs = files.read_text(path := self._store.clone.path(WANTED)).split()
        files.remove(path)  # Whoever still needs one asks again.
        for start in range(0, len(blobs), _MAX_BLOBS):
            # It names no commit that it has, or the host would leave out that commit's files.
            batch = ["--negotiation-tip=refs/none/*", *blobs[start : start + _MAX_BLOBS]]
            self._remote().fetch_refs(batch, self._timeout)
            files.touch(self._store.clone.path(FETCHED))

    def renew_if_due(self) -> None:
        """Start afresh after a day, by when the user has fetched most of it, or once it has doubled in size."""
        filled = files.read_json(f"{self._cache.path}/{_FILLED}").get("bytes")
        is_large = isinstance(filled, int) and self._size() > 2 * filled + _SPARE_BYTES
        if is_large or files.age(f"{self._cache.path}/HEAD") > _CACHE_SECONDS:
            discard(self._store)

    def note_filled(self) -> None:
        """It has all that is needed just now."""
        if self._cache.exists and not os.path.exists(record := f"{self._cache.path}/{_FILLED}"):
            files.write_json(record, {"bytes": self._size()})

    def _size(self) -> int:
        counts = self._cache.run("count-objects", "--verbose").splitlines()
        return 1024 * sum(int(line.split()[1]) for line in counts if line.startswith(b"size"))

    def _prepare(self) -> None:
        clone, path = self._store.clone, self._cache.path
        if not self._cache.exists:
            self._cache.create(dict(self._store.git_config).get("extensions.objectformat") or "sha1")
            files.replace(f"{path}/objects/info/alternates", b"../../../objects\n")
            if is_partial(self._store):
                for key, value in (("core.repositoryFormatVersion", "1"), ("remote.origin.promisor", "true")):
                    self._cache.run("config", key, value)
        if boundary := files.read_bytes(f"{clone.common_dir}/shallow"):
            files.replace(f"{path}/shallow", boundary)
        else:
            files.remove(f"{path}/shallow")


def discard(store: Store) -> None:
    """Also the cure for a cache whose borrowed objects the user's git has collected."""
    if os.path.isdir(path := store.clone.path(CODE_CACHE)):
        shutil.rmtree(path, ignore_errors=True)
