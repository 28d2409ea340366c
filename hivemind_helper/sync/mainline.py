"""The code on the host: where its branches were last seen, and fetching them into a cache of our own."""

import os
import re
import shutil
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from hivemind_helper.clone import files
from hivemind_helper.clone.git import BareRepository
from hivemind_helper.clone.location import CODE_CACHE, Clone
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.store import identity
from hivemind_helper.store.store import Store
from hivemind_helper.sync.remote import Heads, Remote

_LISTING = "branches.json"
_BAD_IN_A_REF = re.compile(r"[\x00- ~^:?*\[\\\x7f]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[/-]|[/.]$")
MAX_WATCHED = 60
FETCHED = "code-fetched"  # Only its time matters.
WANTED = "code-wanted"  # Blobs that a partial clone lacks, and needs to read.
_MAX_BLOBS = 500  # in one fetch
_CACHE_SECONDS = 86400
_MAX_SEARCHED = 100


@dataclass
class HostBranches:
    """Some of the code remote's branches."""

    source: str = ""  # the remote's name and address, as a checksum
    default: str = ""
    asked: list[str] = field(default_factory=list)
    heads: dict[str, str] = field(default_factory=dict)
    wanted: list[str] = field(default_factory=list)  # to ask for next time
    gone: list[str] = field(default_factory=list)  # not there when they were last asked for

    def lacks(self, branch: str) -> bool:
        return bool(self.heads) and branch in self.asked and branch not in self.heads

    def save(self, clone: Clone) -> None:
        if asdict(self) != files.read_json(clone.path(_LISTING)):
            files.write_json(clone.path(_LISTING), asdict(self))


class CodeSource(NamedTuple):
    """Where the team's code is."""

    remote: str
    branch: str  # from the `base` setting, if there is one
    repository: str  # the same for each way of writing one address


def is_branch_name(name: str) -> bool:
    """A teammate's text goes into a refspec, where one bad name would fail the plan's own fetch."""
    return 0 < len(name) <= 200 and name.isprintable() and not _BAD_IN_A_REF.search(name)


def follows_code(store: Store) -> bool:
    pulse = read_pulse(store.clone)
    return bool(pulse and pulse.awake and pulse.automatic)


def code_source(store: Store) -> CodeSource:
    remote, branch = identity.code_remote(store.settings, store.git_config)
    return CodeSource(remote, branch, identity.address_of(remote, store.git_config))


def read_listing(store: Store) -> HostBranches:
    stored, blank = files.read_json(store.clone.path(_LISTING)), HostBranches(" ".join(code_source(store)))
    sound = all(type(stored.get(name)) is type(value) for name, value in asdict(blank).items())
    return (
        HostBranches(**{name: stored[name] for name in asdict(blank)})
        if sound and stored["source"] == blank.source
        else blank
    )


def watched(seen: HostBranches, store: Store) -> list[str]:
    names = [code_source(store).branch or seen.default, "main", "master"][: 1 if seen.default else 3]
    return [name for name in dict.fromkeys([*names, *seen.wanted]) if is_branch_name(name)][:MAX_WATCHED]


def watch(store: Store, branches: list[str]) -> HostBranches:
    """From the next fetch on."""
    seen = read_listing(store)
    seen.wanted = list(dict.fromkeys(branches))[:MAX_WATCHED]
    seen.save(store.clone)
    return seen


def note(store: Store, asked: list[str], heads: Heads) -> None:
    seen = read_listing(store)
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
        self._cache = BareRepository(store.clone, CODE_CACHE)
        self._remote = Remote(store, code_source(store).remote, self._cache)

    def list_branches(self) -> None:
        """In a connection of its own. Where the plan is on the same remote, each of its fetches does this anyway."""
        self._prepare()
        asked = watched(read_listing(self._store), self._store)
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
        asked = watched(read_listing(self._store), self._store)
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
    if os.path.isdir(path := store.clone.path(CODE_CACHE)):
        shutil.rmtree(path, ignore_errors=True)
