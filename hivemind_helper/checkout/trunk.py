"""The default branch, and what the host was last seen to have."""

import re
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from hivemind_helper.checkout.trees import Trees
from hivemind_helper.local import files
from hivemind_helper.local.clone import Clone
from hivemind_helper.store import repositories
from hivemind_helper.store.store import Store

_LISTING = "branches.json"
_BAD_IN_A_REF = re.compile(r"[\x00- ~^:?*\[\\\x7f]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[/-]|[/.]$")


@dataclass
class Listing:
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


class Source(NamedTuple):
    """Where the team's code is."""

    remote: str
    branch: str  # from the `base` setting, if there is one
    repository: str  # the same for each way of writing one address


def is_branch_name(name: str) -> bool:
    """A teammate's text goes into a refspec, where one bad name would fail the plan's own fetch."""
    return 0 < len(name) <= 200 and name.isprintable() and not _BAD_IN_A_REF.search(name)


def source(store: Store) -> Source:
    remote, branch = repositories.code_remote(store.settings, store.git_config)
    return Source(remote, branch, repositories.address_of(remote, store.git_config))


def listing(store: Store) -> Listing:
    stored, blank = files.read_json(store.clone.path(_LISTING)), Listing(" ".join(source(store)))
    sound = all(type(stored.get(name)) is type(value) for name, value in asdict(blank).items())
    return (
        Listing(**{name: stored[name] for name in asdict(blank)})
        if sound and stored["source"] == blank.source
        else blank
    )


class Trunk(NamedTuple):
    source: Source
    branch: str
    tips: list[str]  # that we have, the most recent first
    listing: Listing

    @property
    def tip(self) -> str:
        return self.tips[0] if self.tips else ""


def find(store: Store, trees: Trees) -> Trunk:
    code, seen = source(store), listing(store)
    tracking = f"refs/remotes/{code.remote}/"
    name = code.branch or seen.default or trees.maybe("symbolic-ref", "-q", f"{tracking}HEAD").removeprefix(tracking)
    for branch in [name] if name else ["main", "master"]:
        tips = list(dict.fromkeys(filter(None, map(trees.commit, (seen.heads.get(branch, ""), tracking + branch)))))
        if tips[1:] and trees.is_ancestor(*tips):  # The user has fetched or pushed since we looked.
            tips.reverse()
        if tips:
            return Trunk(code, branch, tips, seen)
    return Trunk(code, name, [], seen)
