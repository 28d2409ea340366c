"""Watching the host's branches, and fetching their code into a cache that borrows the user's objects."""

import os
import shutil
import time
from collections.abc import Iterable

from hivemind_helper.checkout import trunk
from hivemind_helper.checkout.trees import CACHE
from hivemind_helper.checkout.trunk import Listing
from hivemind_helper.local import files
from hivemind_helper.store.git import Repository
from hivemind_helper.store.store import Store
from hivemind_helper.sync.remote import Heads, Remote

MAX_WATCHED = 60
FETCHED = "code-fetched"  # Only its time matters.
WANTED = "code-wanted"  # Blobs that a partial clone lacks, and needs to read.
_MAX_BLOBS = 500  # in one fetch
_CACHE_SECONDS = 86400
_MAX_SEARCHED = 100


def watched(seen: Listing, store: Store) -> list[str]:
    names = [trunk.source(store).branch or seen.default, "main", "master"][: 1 if seen.default else 3]
    return [name for name in dict.fromkeys([*names, *seen.wanted]) if trunk.is_branch_name(name)][:MAX_WATCHED]


def watch(store: Store, branches: list[str]) -> Listing:
    """From the next fetch on."""
    seen = trunk.listing(store)
    seen.wanted = list(dict.fromkeys(branches))[:MAX_WATCHED]
    seen.save(store.clone)
    return seen


def note(store: Store, asked: list[str], heads: Heads) -> None:
    seen = trunk.listing(store)
    seen.default, seen.asked = heads.default or seen.default, asked
    seen.heads = {name: oid for name, oid in heads.tips.items() if name in (*asked, seen.default)}
    seen.gone = [name for name in dict.fromkeys([*seen.gone, *asked]) if heads.tips and name not in heads.tips][-200:]
    seen.save(store.clone)


def is_partial(store: Store) -> bool:
    return any(key.endswith(".promisor") for key, _ in store.git_config)


def want(store: Store, blobs: Iterable[str]) -> None:
    files.replace(store.clone.path(WANTED), " ".join(sorted(blobs)[:_MAX_BLOBS]).encode())


class Mainline:
    """Its methods use the network, and raise RemoteError."""

    def __init__(self, store: Store, timeout: float) -> None:
        self._store, self._timeout = store, timeout
        self._cache = Repository(store.clone, CACHE)
        self._remote = Remote(store, trunk.source(store).remote, self._cache)

    def list_branches(self) -> None:
        """In a connection of its own. Where the plan is on the same remote, each of its fetches does this anyway."""
        self._prepare()
        asked = watched(trunk.listing(self._store), self._store)
        note(self._store, asked, self._remote.fetch_refs([], self._timeout, asked))

    def fetch(self, branches: Iterable[str]) -> None:
        self._prepare()
        # By pattern, since a branch that has just been deleted would fail the others.
        self._remote.fetch_refs(
            [f"+refs/heads/{name}*:refs/fetched/{n}-*" for n, name in enumerate(branches)], self._timeout
        )
        files.touch(self._store.clone.path(FETCHED))

    def fetch_wanted(self) -> None:
        if blobs := files.read_text(path := self._store.clone.path(WANTED)).split():
            self._prepare()
            # It names no commit that it has, or the host would leave out that commit's files.
            self._remote.fetch_refs(["--negotiation-tip=refs/none/*", *blobs], self._timeout)
            files.remove(path)
            files.touch(self._store.clone.path(FETCHED))

    def every_branch(self) -> dict[str, str]:
        """The latest ones, fetched just now."""
        self._prepare()
        asked = watched(trunk.listing(self._store), self._store)
        heads = self._remote.fetch_refs(["+refs/heads/*:refs/heads/*"], self._timeout, [])
        note(self._store, asked, heads)
        options = "--sort=-committerdate", f"--count={_MAX_SEARCHED}", "--format=%(objectname) %(refname:strip=2)"
        rows = self._cache.run("for-each-ref", *options, "refs/heads").decode(errors="replace").splitlines()
        return {name: oid for oid, name in (row.split(" ", 1) for row in rows)}

    def _prepare(self) -> None:
        clone, path = self._store.clone, self._cache.path
        if abs(time.time() - files.modified(f"{path}/HEAD")) > _CACHE_SECONDS:
            discard(self._store)  # By now the user has fetched most of it.
        if not self._cache.exists:
            self._cache.create(dict(self._store.git_config).get("extensions.objectformat") or "sha1")
            files.replace(f"{path}/objects/info/alternates", b"../../../objects\n")
            if is_partial(self._store):
                for key, value in (("core.repositoryFormatVersion", "1"), ("remote.origin.promisor", "true")):
                    self._cache.run("config", key, value)
        if boundary := files.read_bytes(f"{clone.common_dir}/shallow"):
            files.replace(f"{path}/shallow", boundary)


def discard(store: Store) -> None:
    """Also the cure for a cache whose borrowed objects the user's git has collected."""
    if os.path.isdir(path := store.clone.path(CACHE)):
        shutil.rmtree(path, ignore_errors=True)
