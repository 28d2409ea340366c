"""The branches on the code's remotes, and the one among them into which work is merged."""

import re
import time
from typing import NamedTuple

from hivemind_helper.clone import files
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code.trees import Trees
from hivemind_helper.store.store import Store
from hivemind_helper.sync.listing import CodeSource, HostBranches, code_source, listed_at, other_remotes, read_listing

UPSTREAM = "upstream"
_INTEGRATION_BRANCHES = ("develop", "development", "dev")
_CHORES = re.compile(
    r"(dependabot|renovate|depfu|greenkeeper|gh-readonly-queue|mergify|changeset-release|all-contributors|gitbutler)/"
    r"|snyk-(fix|upgrade)-|release-please--|pre-commit-ci-update|pyup[-/]|imgbot$|l10n_"
)


class Tip(NamedTuple):
    remote: str
    branch: str
    commit: str  # which we may lack
    time: int  # of that commit. Zero until we have had it.

    @property
    def may_be_recent(self) -> bool:
        return not self.time or time.time() - self.time < KEEP_SECONDS


def tips_on(store: Store, trees: Trees, remote: str) -> list[Tip]:
    """As they were last listed, or as the user has fetched or pushed them since. Without those that bots name."""
    seen, listed = read_listing(store, remote), listed_at(store, remote)
    heads = dict(seen.heads)
    for name, commit in trees.refs(f"refs/remotes/{remote}/").items():
        if name != "HEAD" and heads.get(name) != commit and (not seen.heads or _moved_at(store, remote, name) > listed):
            heads[name] = commit
    wanted = [(name, commit) for name, commit in heads.items() if not _CHORES.match(name)]
    return [Tip(remote, name, commit, seen.times.get(commit) or trees.time_of(commit)) for name, commit in wanted]


class Trunk(NamedTuple):
    """The default branch, or the one that takes its place."""

    source: CodeSource
    listing: HostBranches  # of that source
    remote: str  # that has it
    branch: str
    tips: list[str]  # that we have, the most recent first
    listed: str  # its tip when the remote was last asked, which we may lack

    @property
    def tip(self) -> str:
        return self.tips[0] if self.tips else ""

    @property
    def name(self) -> str:
        return self.branch if self.remote == self.source.remote else f"{self.remote}/{self.branch}"


def find_trunk(store: Store, trees: Trees) -> Trunk:
    """The `base` setting names it. Without that, history may show that it is not the remote's own default."""
    source, listing = code_source(store), read_listing(store)

    def on(remote: str, name: str = "") -> Trunk:
        seen, tracking = listing if remote == source.remote else read_listing(store, remote), f"refs/remotes/{remote}/"
        name = name or seen.default or trees.maybe("symbolic-ref", "-q", f"{tracking}HEAD").removeprefix(tracking)
        for branch in [name] if name else ["main", "master"]:
            listed = seen.heads.get(branch, "")
            tips = list(dict.fromkeys(filter(None, map(trees.commit, (listed, tracking + branch)))))
            if tips[1:] and _moved_at(store, remote, branch) > listed_at(store, remote) and trees.is_ancestor(*tips):
                tips.reverse()
            if tips:
                return Trunk(source, listing, remote, branch, tips, listed)
        return Trunk(source, listing, remote, name, [], seen.heads.get(name, ""))

    trunk = on(source.remote, source.branch)
    if source.branch or not trunk.tip:
        return trunk
    if UPSTREAM in other_remotes(store) and trees.is_ancestor(trunk.tip, (upstream := on(UPSTREAM)).tip):
        trunk = upstream  # Ours is a fork, whose default branch only follows that one.
    listed = read_listing(store, trunk.remote).heads or trees.refs(f"refs/remotes/{trunk.remote}/")
    candidates = (on(trunk.remote, name) for name in _INTEGRATION_BRANCHES if name in listed)
    return next((each for each in candidates if _collects_the_work(trees, each, trunk)), trunk)


def _moved_at(store: Store, remote: str, branch: str) -> float:
    """When the user last fetched or pushed news of it, at the latest."""
    names = f"refs/remotes/{remote}/{branch}", "packed-refs", "reftable/tables.list"
    return next(filter(None, (files.modified(f"{store.clone.common_dir}/{name}") for name in names)), 0.0)


def _collects_the_work(trees: Trees, candidate: Trunk, default: Trunk) -> bool:
    """It is alive and ahead, and has been released before or has more of the work since the two parted."""
    if not candidate.tip or trees.time_of(candidate.tip) < trees.time_of(default.tip) - KEEP_SECONDS:
        return False
    ahead, behind = (
        trees.log("-200", one.tip, f"^{other.tip}", "--") for one, other in ((candidate, default), (default, candidate))
    )
    its_own, of_default = (trees.log("-200", "--first-parent", each.tip, "--") for each in (candidate, default))
    was_released = {entry.commit for entry in its_own} & {
        parent for entry in of_default for parent in entry.parents[1:]
    }
    gains = [sum(len(entry.parents) == 1 for entry in log) for log in (ahead, behind)]
    # The other names may also be those of one person's branch.
    is_shared = candidate.branch == "develop" or len({e.author for e in ahead}) > 1 or len(ahead) > gains[0]
    return bool(ahead and was_released) or (gains[0] > gains[1] and is_shared)
