"""The branches on the code's remotes, and those among them into which work is merged."""

import re
import time
from typing import NamedTuple

from hivemind_helper.clone import files
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.code.trees import Trees
from hivemind_helper.plan.operation import MAIN_WORKTREE
from hivemind_helper.plan.wording import head_of
from hivemind_helper.store.store import Store
from hivemind_helper.sync.listing import CodeSource, HostBranches, code_source, listed_at, other_remotes, read_listing

UPSTREAM = "upstream"
THIS_CLONE = "."  # in place of a remote
_INTEGRATION_BRANCHES = ("develop", "development", "dev")
_CHORES = re.compile(
    r"(dependabot|renovate|depfu|greenkeeper|gh-readonly-queue|mergify|changeset-release|all-contributors|gitbutler)/"
    r"|snyk-(fix|upgrade)-|release-please--|pre-commit-ci-update|pyup[-/]|imgbot$|l10n_"
)
_VERSION = r"v?(\d{1,3}|20\d\d+)([._-](\d+|x|[qQ]\d))*([._-]?(rc|alpha|beta|lts|stable)[._-]?\d*)?"
_RELEASES = re.compile(
    rf"(releases?|rel|stable|maint|maintenance|support|lts)([/_-]{_VERSION})?"
    rf"|(releases?|stable|lts)/(.*\d\.[\dx].*|\w+[/_-]{_VERSION}|next|latest|current)"
    r"|v\d+(\.(\d+|x))*|v?\d+(\.(\d+|x))+([_-](stable|maint|maintenance|release|lts))?|\d+(-\d+)*-stable"
)
MAIN_LINES = ("main", "master", "trunk", "develop", "development")
DEPLOYED = ("staging", "production", "prod", "gh-pages")


def is_a_release(branch: str) -> bool:
    return bool(_RELEASES.fullmatch(branch))


class Tip(NamedTuple):
    remote: str
    branch: str
    commit: str  # which we may lack
    time: int  # of that commit. Zero until we have had it.
    pushed_after: int = 0  # if this clone has seen it move

    @property
    def moved(self) -> int:
        return max(self.time, self.pushed_after)

    @property
    def may_be_recent(self) -> bool:
        return not self.time or time.time() - self.moved < KEEP_SECONDS


def tips_on(store: Store, trees: Trees, remote: str) -> list[Tip]:
    """As they were last listed, or as the user has fetched or pushed them since. Without those that bots name."""
    seen, listed = read_listing(store, remote), listed_at(store, remote)
    heads = dict(seen.heads)
    for name, commit in trees.refs(f"refs/remotes/{remote}/").items():
        if name != "HEAD" and heads.get(name) != commit and (not seen.heads or _moved_at(store, remote, name) > listed):
            heads[name] = commit
    wanted = [(name, commit) for name, commit in heads.items() if not _CHORES.match(name)]
    return [
        Tip(remote, name, commit, seen.times.get(commit) or trees.time_of(commit), seen.pushed_after.get(name, 0))
        for name, commit in wanted
    ]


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
        return self.branch if self.remote in (self.source.remote, THIS_CLONE) else f"{self.remote}/{self.branch}"

    def in_this_clone(self, branch: str, tip: str) -> "Trunk":
        return self._replace(remote=THIS_CLONE, branch=branch, tips=[tip], listed=tip)

    def is_lasting(self, tip: Tip) -> bool:
        """Work is merged into it, and it is merged into nothing. But people do work on the `main` of their forks."""
        is_a_persons = tip.remote not in (self.source.remote, UPSTREAM)
        is_a_main_line = tip.branch in (*MAIN_LINES, self.branch, self.listing.default)
        return (is_a_main_line and not is_a_persons) or tip.branch in DEPLOYED or is_a_release(tip.branch)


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
    has_no_code = not (listing.heads or trees.refs("refs/remotes/"))
    if not source.branch and (has_no_code or (store.is_local and not trunk.tip)):
        return trunk._replace(branch=_default_of_the_clone(store, trees, trunk))
    if source.branch or not trunk.tip:
        return trunk
    if UPSTREAM in other_remotes(store) and trees.is_ancestor(trunk.tip, (upstream := on(UPSTREAM)).tip):
        trunk = upstream  # Ours is a fork, whose default branch only follows that one.
    listed = read_listing(store, trunk.remote).heads or trees.refs(f"refs/remotes/{trunk.remote}/")
    candidates = (on(trunk.remote, name) for name in _INTEGRATION_BRANCHES if name in listed)
    return next((each for each in candidates if _collects_the_work(trees, each, trunk)), trunk)


def _default_of_the_clone(store: Store, trees: Trees, blank: Trunk) -> str:
    """Where no host has the code. With none of the usual names, it is the branch of the main worktree."""
    heads, usual = trees.refs("refs/heads/"), dict(store.git_config).get("init.defaultbranch", "")
    found = [blank.in_this_clone(name, heads[name]) for name in (*MAIN_LINES, usual) if name in heads]
    if not found:
        return trees.maybe("symbolic-ref", "-q", head_of(MAIN_WORKTREE)).removeprefix("refs/heads/")
    others = (each for each in found[1:] if each.branch in _INTEGRATION_BRANCHES)
    return next((each for each in others if _collects_the_work(trees, each, found[0])), found[0]).branch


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
    gains = [sum(len(entry.parents) == 1 for entry in log) for log in (ahead, behind)]
    # The other names may also be those of one person's branch.
    is_shared = candidate.branch == "develop" or len({e.author for e in ahead}) > 1 or len(ahead) > gains[0]
    if ahead and _was_released(trees, candidate, default):
        return is_shared or gains[0] >= gains[1]
    return is_shared and gains[0] > gains[1]


def _was_released(trees: Trees, candidate: Trunk, default: Trunk) -> bool:
    """Whether the default branch has merged it, directly or through a release branch."""
    its_own, of_default = (trees.log("-200", "--first-parent", each.tip, "--") for each in (candidate, default))
    merged = {parent for entry in of_default for parent in entry.parents[1:]}
    fork = trees.merge_base(candidate.tip, default.tip)
    if of_default and trees.time_of(fork) >= of_default[-1].time:
        merged |= {fork} - {entry.commit for entry in of_default}
    return any(entry.commit in merged for entry in its_own)
