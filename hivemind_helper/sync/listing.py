"""Where the branches of the code's remotes were last seen."""

import re
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from hivemind_helper.clone import files
from hivemind_helper.clone.stamps import LISTING
from hivemind_helper.store import identity
from hivemind_helper.store.store import Store
from hivemind_helper.sync.remote import Heads

_BAD_IN_A_REF = re.compile(r"[\x00- ~^:?*\[\\\x7f]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[/-]|[/.]$")
_MAX_WATCHED = 60
_BRANCHES_A_SECOND = 200  # that a daemon has the host list, on average
_ALWAYS_LISTED = 2000  # branches, for a command
EVERY_BRANCH = [""]  # Branches are asked for by the starts of their names.


class CodeSource(NamedTuple):
    """Where the team's code is."""

    remote: str
    branch: str  # from the `base` setting, if there is one
    repository: str  # the same for each way of writing one address


@dataclass
class HostBranches:
    """One remote's. On a large host, the polls between two whole listings ask only for those that are `wanted`."""

    source: str = ""  # the remote's name and address, as a checksum
    default: str = ""
    heads: dict[str, str] = field(default_factory=dict)
    times: dict[str, int] = field(default_factory=dict)  # of those commits, so that an old one is fetched only once
    pushed_after: dict[str, int] = field(default_factory=dict)  # for each that moved: the listing before that
    wanted: list[str] = field(default_factory=list)  # to ask for next time
    asked: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)  # not there when they were last asked for
    kinship: str = ""  # whether it has said that it shares history with us: `yes` or `no`, if it had to be asked
    trouble: str = ""  # with the last attempt, for another remote than the code's own

    def lacks(self, branch: str) -> bool:
        return bool(self.heads) and branch in self.asked and branch not in self.heads


def is_branch_name(name: str) -> bool:
    """A teammate's text goes into a refspec, where one bad name would fail the plan's own fetch."""
    return 0 < len(name) <= 200 and name.isprintable() and not _BAD_IN_A_REF.search(name)


def code_source(store: Store) -> CodeSource:
    remote, branch = identity.code_remote(store.settings, store.git_config)
    return CodeSource(remote, branch, identity.address_of(remote, store.git_config))


def other_remotes(store: Store) -> list[str]:
    """Besides the code's own. They may be forks of it."""
    urls = {key[7:-4]: url for key, url in store.git_config if key.startswith("remote.") and key.endswith(".url")}
    own_url = urls.get(code_source(store).remote)
    return [name for name, url in urls.items() if url != own_url and not store.is_local]


def _file(store: Store, remote: str) -> str:
    is_the_codes = remote in ("", code_source(store).remote)
    return store.clone.path(LISTING if is_the_codes else f"{zlib.crc32(remote.encode()):08x}.{LISTING}")


def listed_at(store: Store, remote: str = "") -> float:
    """When all of its branches last were. Zero if they never have been."""
    return files.modified(f"{_file(store, remote)}.whole")


def tried_at(store: Store, remote: str) -> float:
    return max(listed_at(store, remote), files.modified(_file(store, remote)))


def _read(path: str) -> dict[str, Any]:
    """A large host's is long, and each poll needs it several times. So callers replace its parts, and change none."""
    return _parsed(files.read_bytes(path))


_parsed = lru_cache(maxsize=4)(files.parse_object)


def read_listing(store: Store, remote: str = "") -> HostBranches:
    """By default, that of the code's own remote."""
    source = code_source(store)
    if remote not in ("", source.remote):
        source = CodeSource(remote, "", identity.address_of(remote, store.git_config))
    stored, blank = _read(_file(store, remote)), HostBranches(" ".join(source))
    is_sound = all(type(stored.get(name)) is type(value) for name, value in vars(blank).items())
    if is_sound and stored["source"] == blank.source:
        return HostBranches(**{name: stored[name] for name in vars(blank)})
    return blank


def save(store: Store, seen: HostBranches, remote: str = "") -> None:
    if vars(seen) != _read(path := _file(store, remote)):
        files.write_json(path, vars(seen))


def watched(seen: HostBranches, store: Store) -> list[str]:
    names = [code_source(store).branch or seen.default, "main", "master"][: 1 if seen.default else 3]
    return [name for name in dict.fromkeys([*names, *seen.wanted]) if is_branch_name(name)][:_MAX_WATCHED]


def watch(store: Store, branches: list[str]) -> HostBranches:
    """From the next fetch on."""
    seen = read_listing(store)
    seen.wanted = list(dict.fromkeys(branches))[:_MAX_WATCHED]
    save(store, seen)
    return seen


def to_ask_for(store: Store) -> list[str]:
    """Nothing but a whole listing shows a new branch, and its size is the host's load."""
    seen = read_listing(store)
    is_due = files.age(f"{_file(store, '')}.whole") >= len(seen.heads) / _BRANCHES_A_SECOND
    return (
        EVERY_BRANCH if is_due or (len(seen.heads) <= _ALWAYS_LISTED and not store.unattended) else watched(seen, store)
    )


def update(store: Store, asked: list[str], ask: Callable[[list[str]], Heads], remote: str = "") -> None:
    """It is dated by when the question went out, so that a push which crosses it counts as the newer."""
    began, heads = time.time(), ask(asked)
    seen = read_listing(store, remote)
    seen.default, seen.trouble = heads.default or seen.default, ""
    seen.asked = watched(seen, store) if asked == EVERY_BRANCH else asked
    unasked = {name: commit for name, commit in seen.heads.items() if not name.startswith(tuple(asked))}
    moved = [name for name, commit in heads.tips.items() if seen.heads and seen.heads.get(name) != commit]
    seen.heads = unasked | heads.tips
    dated = seen.pushed_after | dict.fromkeys(moved, int(listed_at(store, remote)))
    seen.pushed_after = {name: moment for name, moment in dated.items() if name in seen.heads}
    seen.times = {commit: seen.times[commit] for commit in seen.heads.values() if commit in seen.times}
    absent = (name for name in dict.fromkeys([*seen.gone, *seen.asked]) if heads.tips and name not in seen.heads)
    seen.gone = list(absent)[-200:]
    save(store, seen, remote)
    if asked == EVERY_BRANCH:
        files.date(f"{_file(store, remote)}.whole", began)


def note_trouble(store: Store, remote: str, trouble: str) -> None:
    files.write_json(_file(store, remote), vars(read_listing(store, remote)) | {"trouble": trouble})
