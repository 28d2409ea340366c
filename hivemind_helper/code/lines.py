"""Lines of work: each branch or detached worktree of this clone, with what it changes against the default branch."""

import hashlib
import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice, pairwise
from typing import TypeVar

from hivemind_helper.clone import files, git
from hivemind_helper.clone.heads import branch_being_rebased, is_half_done, line_id
from hivemind_helper.clone.location import Clone, worktrees
from hivemind_helper.clone.session import LIVE_SECONDS, Session, recent_sessions
from hivemind_helper.clone.stamps import file_stamp
from hivemind_helper.code import diffs
from hivemind_helper.code.content import Content, WorkTree
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.merging import Merger
from hivemind_helper.code.trees import ContentOf, LogEntry, Trees, excluding, is_plain
from hivemind_helper.code.trunk import Tip, Trunk, find_trunk, tips_on
from hivemind_helper.code.uncommitted import Listings, Uncommitted, looks_private, written_by_agents
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.wording import head_of
from hivemind_helper.store import local_merges
from hivemind_helper.store.store import Store
from hivemind_helper.sync import presence
from hivemind_helper.sync.listing import other_remotes, read_listing

T = TypeVar("T")
_MAX_COMMITS, _MAX_LASTING = 1000, 30
_ENDS_A_REBASE = re.compile(r"\w+ (pull|rebase)[^:]*\(finish\):")
_MAKES_A_COMMIT = re.compile(r"\w+ (commit|cherry-pick|revert|am\b|[^:]*\((pick|squash|fixup|reword|edit|continue)\))")


@dataclass
class Line:
    """A line of work from `base` to `head`, and on to the files of its `checkout` if it has one."""

    trees: Trees
    branch: str  # empty for a detached HEAD
    head: str
    base: str
    checkout: Clone | None = None
    uncommitted: Uncommitted = field(default_factory=dict)
    tip: Tip | None = None  # for a branch of a remote

    @property
    def id(self) -> str:
        return line_id(self.branch, self.worktree)

    @property
    def worktree(self) -> str:
        return self.checkout.worktree if self.checkout else ""

    @property
    def root(self) -> str:
        return self.checkout.root if self.checkout else ""

    @cached_property
    def state(self) -> str:
        """Differs when anything of it does. So a worktree that has not changed costs a look next to nothing."""
        files_there = [(*each, file_stamp(f"{self.root}/{each[0]}")) for each in self.uncommitted.items()]
        rules = file_stamp(f"{self.trees.clone.common_dir}/info/attributes"), self.trees.scope
        parts = self.root, self.branch, self.head, self.base, files_there, sorted(self.strays), rules
        return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()

    def recall(self, question: object, work_out: Callable[[], T]) -> T:
        """For what follows from its worktree's own state."""
        return MEMORY.recall((self.state, question), work_out) if self.checkout else work_out()

    @cached_property
    def paths(self) -> dict[str, bool]:
        """All that it changes, of any kind, and whether each is still there."""
        on_disk = {
            path: untracked or os.path.lexists(f"{self.root}/{path}") for path, untracked in self.uncommitted.items()
        }
        return self.trees.paths_changed(self.base, self.head) | on_disk

    @cached_property
    def names(self) -> list[str]:
        """Of the files that people write. The uncommitted ones come first, but those that may only lie about last."""
        committed = (each.path or each.source for each in self.trees.changed(self.base, self.head))
        names = sorted(dict.fromkeys([*self.uncommitted, *committed]), key=self.strays.__contains__)
        if self.tip:  # There are many of those, and what has been pushed is not ignored.
            return [name for name in names if is_plain(name) and not diffs.is_generated(name)]
        return self.handwritten(names)

    def handwritten(self, paths: list[str]) -> list[str]:
        """If git could not be asked, none are. So that answer is not kept."""
        ask_git = partial(diffs.handwritten, self.checkout or self.trees.clone, paths)
        return self.recall(("handwritten", paths), lambda: ask_git() or None) or []

    @property
    def is_cut(self) -> bool:
        """Whether `files` lacks any that the team may know of."""
        return not self.strays.issuperset(self.names[diffs.MAX_FILES :])

    @cached_property
    def files(self) -> list[FileChange]:
        return self.since(self.base)

    @cached_property
    def strays(self) -> set[str]:
        """The untracked files that no agent wrote."""
        untracked = {path for path, is_untracked in self.uncommitted.items() if is_untracked}
        return untracked - written_by_agents(self.checkout) if untracked and self.checkout else set()

    @property
    def has_uncommitted_work(self) -> bool:
        return not self.strays.issuperset(self.uncommitted)

    @cached_property
    def passed_over(self) -> set[str]:
        """The untracked files that were there already at the worktree's last commit, and were left out of it."""
        if self.checkout is None:
            return set()
        root, committed = self.checkout.root, files.modified(f"{self.checkout.git_dir}/COMMIT_EDITMSG")
        return {
            path for path in self.names if self.uncommitted.get(path) and files.modified(f"{root}/{path}") < committed
        }

    def may_name(self, new_file: str) -> bool:
        return new_file not in self.strays and not looks_private(new_file)

    def nameable(self, changes: Sequence[FileChange]) -> list[FileChange]:
        """As the team may know them. A file that has moved to a name which they may not know keeps its old one."""
        renamed = (
            file if file.path in ("", file.source) or self.may_name(file.path) else replace(file, path=file.source)
            for file in changes
        )
        return [file for file in renamed if file.name and (file.edits or file.path != file.source)]

    @cached_property
    def log(self) -> list[LogEntry]:
        """Its own commits, the latest first."""
        if self.head == self.base:
            return []
        return self.trees.log(f"-{_MAX_COMMITS}", "--topo-order", self.head, *excluding(self.base), "--")

    @cached_property
    def by_commit(self) -> dict[str, LogEntry]:
        return {entry.commit: entry for entry in self.log}

    @cached_property
    def author(self) -> str:
        return self.author_at(self.head)

    def author_at(self, commit: str) -> str:
        """Of its latest commit up to that one that is no merge, and no bot's fix.

        A host's trial merge has the default branch as its first parent.
        """
        entry, authors = self.by_commit.get(commit), list[str]()
        while entry:
            own = [self.by_commit[parent] for parent in entry.parents if parent in self.by_commit]
            authors += [] if own and entry.parents[1:] else [entry.author]
            entry = own[0] if own else None
        return next((name for name in authors if not name.endswith("[bot]")), authors[0] if authors else "")

    @cached_property
    def commits(self) -> list[str]:
        return [entry.commit for entry in self.log]

    @cached_property
    def first_parents(self) -> set[str]:
        """Its commits, without those that it has merged."""
        found, commit = set[str](), self.head
        while commit in self.by_commit:
            found.add(commit)
            commit = next(iter(self.by_commit[commit].parents), "")
        return found

    @cached_property
    def origins(self) -> set[tuple[str, int]]:
        return {entry.origin for entry in self.log}

    @cached_property
    def earlier_heads(self) -> list[str]:
        """Where the user's git has seen its branch, the latest first."""
        ref = f"refs/remotes/{self.tip.remote}/{self.branch}" if self.tip else f"refs/heads/{self.branch}"
        return self.trees.maybe("log", "--walk-reflogs", "--format=%H", ref, "--").split() if self.branch else []

    @cached_property
    def made_here(self) -> set[str] | None:
        """The commits that were made in its worktree, or without one on its branch. None if git keeps no such log."""
        ref = head_of(self.worktree) if self.checkout else f"refs/heads/{self.branch}"
        rows = self.trees.maybe("log", "--walk-reflogs", "--format=%H %gs", ref, "--").splitlines()
        return {row.partition(" ")[0] for row in rows if _MAKES_A_COMMIT.match(row)} if rows else None

    def from_fork(self, commit: str) -> list[FileChange]:
        """Unlike `since`, with the files that it has put back as they were at its base."""
        return self.files if commit == self.base else replace(self, base=commit).files

    def since(self, commit: str, names: Sequence[str] | None = None) -> list[FileChange]:
        """What has changed of its files since that commit, or of those with these names."""
        wanted = self.names if names is None else names
        return diffs.between(self.trees, commit, self.head, wanted, self.uncommitted, self.root)

    def content(self, paths: Sequence[str]) -> ContentOf:
        """As it stands now. A person's edit fires no hook, so the list of uncommitted files may be behind."""
        committed = self.trees.at(self.head, paths)
        if self.checkout is None:
            return committed
        on_disk, deleted = WorkTree(self.checkout.root), set(self.uncommitted)

        def read(path: str) -> Content | None:
            found = on_disk(path)
            is_left_out = found and found.text is None and path not in deleted  # as by a sparse checkout
            return committed(path) if is_left_out else found

        return read


class RepoSnapshot:
    """One look at the clone. What it has read, it does not read again."""

    def __init__(self, store: Store, listings: Listings | None = None) -> None:
        self.store, self.clone, self.trees = store, store.clone, Trees(store.clone)
        self.merger = Merger(self.trees)
        self._listings, self._lines = listings or Listings(), dict[str, Line]()
        self._at_tips: dict[Tip, Line] = {}
        self.began = time.time()
        self.base = ""  # a commit to compare with, in place of the default branch
        self.unreadable: dict[str, str] = {}  # git's complaint, by the root of each worktree that it could not read

    def close(self) -> None:
        self.trees.close()
        self.merger.close()

    def look_again(self) -> None:
        """After a fetch."""
        self.close()
        self._at_tips.clear()
        for name in ("trunk", "local_trunk", "forks", "tips", "pushed", "lasting"):
            vars(self).pop(name, None)

    def start_over(self) -> None:
        """Read the worktrees again too."""
        self.look_again()
        self._lines.clear()
        for name in ("worktrees", "_by_branch", "is_half_done"):
            vars(self).pop(name, None)

    @cached_property
    def trunk(self) -> Trunk:
        return find_trunk(self.store, self.trees)

    @cached_property
    def local_trunk(self) -> Trunk | None:
        """This clone's own default branch, if it has commits that the host's lacks."""
        trunk, tip = self.trunk, "" if self.base else self.branches.get(self.trunk.branch, "")
        is_ahead = tip and not any(self.trees.is_ancestor(tip, pushed) for pushed in trunk.tips)
        return trunk.in_this_clone(trunk.branch, tip) if is_ahead else None

    @cached_property
    def merges_locally(self) -> bool:
        """Whether work meets on that branch. Otherwise its commits are one checkout's work, like any other branch's."""
        return self.store.is_local or len(self.worktrees) > 1 or local_merges.are_possible(self.clone)

    def trunks_of(self, branch: str) -> list[Trunk]:
        """Into which a line of this clone is to be merged. The host's is left out once the clone's has all of it."""
        local = self.local_trunk if self.merges_locally and branch != self.trunk.branch else None
        is_covered = local and self.trees.is_ancestor(self.trunk.tip, local.tip)
        return [each for each in (local, None if is_covered else self.trunk) if each and each.tip]

    def as_the_host_sees(self, line: Line) -> Line:
        """With all that it has of this clone's own default branch."""
        return self._from(line, self._base_of(line.head))

    def is_where_work_meets(self, line: Line) -> bool:
        """Whether it is the clone's own default branch, and the others are merged into it."""
        return self.merges_locally and line.branch == self.trunk.branch and not line.tip

    def without_local_merges(self, line: Line) -> Line:
        """Only the default branch's own line has any. What is left of that is its uncommitted work."""
        return self._from(line, line.head) if self.is_where_work_meets(line) else line

    def _from(self, line: Line, base: str) -> Line:
        name = f"{line.root} {line.branch} {line.head} from {base}"
        return line if base == line.base else self._lines.setdefault(name, replace(line, base=base))

    @property
    def has_the_hosts_tip(self) -> bool:
        return not self.trunk.listed or bool(self.trees.commit(self.trunk.listed))

    @cached_property
    def forks(self) -> list[str]:
        """The other remotes that are known to have some of this repository's history."""
        ours = self.trunk.tip or self.trees.commit("HEAD")

        def is_related(remote: str) -> bool:
            seen = read_listing(self.store, remote)
            commits = filter(
                self.trees.commit, [*self.trees.refs(f"refs/remotes/{remote}/").values(), *seen.heads.values()]
            )
            return seen.kinship == "yes" or any(self.trees.merge_base(commit, ours) for commit in islice(commits, 5))

        return [remote for remote in other_remotes(self.store) if ours and is_related(remote)]

    @cached_property
    def tips(self) -> list[Tip]:
        """Of every branch on the host and its forks, the latest first."""
        remotes = self.trunk.source.remote, *self.forks
        found = [tip for remote in remotes for tip in tips_on(self.store, self.trees, remote)]
        return sorted(found, key=lambda tip: -tip.time)

    @cached_property
    def pushed(self) -> list[Line]:
        """The lines of those that have moved of late, and that we have."""
        return [self._at_tip(tip) for tip in self.tips if tip.may_be_recent and self.trees.commit(tip.commit)]

    @cached_property
    def lasting(self) -> list[Line]:
        """The same for the long-lived ones, however long they have been quiet."""
        tips = (tip for tip in self.tips if self.trunk.is_lasting(tip) and self.trees.commit(tip.commit))
        return [*map(self._at_tip, islice(tips, _MAX_LASTING))]

    def _at_tip(self, tip: Tip) -> Line:
        if tip not in self._at_tips:
            base = self._base_of(tip.commit, self.trunk.tips)
            self._at_tips[tip] = Line(self.trees, tip.branch, tip.commit, base, tip=tip)
        return self._at_tips[tip]

    @cached_property
    def members(self) -> list[str]:
        return self.store.read(lambda plan: presence.members(self.clone, plan)) if self.store.repository.exists else []

    @cached_property
    def sessions(self) -> dict[str, list[Session]]:
        """This clone's that have made a step of late, by the id of their line of work."""
        found = defaultdict[str, list[Session]](list)
        for session, _ in recent_sessions(self.clone, LIVE_SECONDS):
            found[line_id(session.branch, session.worktree)].append(session)
        return dict(found)

    @cached_property
    def worktrees(self) -> list[Clone]:
        return worktrees(self.clone)

    @cached_property
    def _by_branch(self) -> dict[str | None, Clone]:
        return {git.branch(each): each for each in reversed(self.worktrees)}

    def worktree(self, name: str | None) -> Clone | None:
        return next((each for each in self.worktrees if each.worktree == name), None)

    @cached_property
    def is_half_done(self) -> bool:
        return any(map(is_half_done, self.worktrees))

    @property
    def branches(self) -> dict[str, str]:
        """Their commits, the latest first."""
        return self.trees.refs("refs/heads/")

    @property
    def tracked_branches(self) -> dict[str, str]:
        """The same for the host's, as the user last fetched or pushed them."""
        return self.trees.refs(f"refs/remotes/{self.trunk.source.remote}/")

    def is_this_repository(self, repository: str, base: str) -> bool:
        """A plan may span several. A fork has another address, and the same commits. With no remote there is none."""
        return repository in (self.trunk.source.repository, "") or bool(self.trees.commit(base))

    def on_the_host(self, commits: Iterable[str]) -> set[str]:
        """Those of these that have been pushed."""
        wanted, trunk = set(commits) - {""}, self.trunk
        if wanted <= set(trunk.tips):
            return wanted
        listed = (tip.commit for tip in self.tips if tip.remote == trunk.source.remote and tip.may_be_recent)
        tips = [*trunk.tips, *self.tracked_branches.values(), *map(self.trees.commit, listed)]
        return self.trees.ancestors_of(tips, wanted)

    def in_worktree(self, checkout: Clone) -> Line:
        if checkout.root not in self._lines:
            branch, head = git.branch(checkout) or branch_being_rebased(checkout), self.trees.head(checkout)
            line = Line(self.trees, branch, head, self._own_base(head, branch), checkout, self._listings.of(checkout))
            self._lines[checkout.root] = line
        return self._lines[checkout.root]

    def readable_lines(self, checkouts: Iterable[Clone]) -> Iterator[Line]:
        """A worktree that git cannot read must not hide the others."""
        for checkout in checkouts:
            try:
                line = self.in_worktree(checkout)
                _ = line.names
            except (git.GitError, Refusal) as error:
                self.unreadable[checkout.root] = str(error)
            else:
                yield line

    def line(self, branch: str, worktree: str | None = None) -> Line | None:
        """That of a branch, or without one that of a worktree. A branch in mid-rebase is as it was before."""
        if checkout := self._by_branch.get(branch) if branch else self.worktree(worktree):
            return self.in_worktree(checkout)
        return self.at_commit(branch, self.branches[branch]) if branch in self.branches else None

    def at_commit(self, branch: str, head: str, base: str = "") -> Line:
        if (name := f"{branch} {head} {base}") not in self._lines:
            self._lines[name] = Line(
                self.trees, branch, head, base or (self._own_base(head, branch) if branch else self._base_of(head))
            )
        return self._lines[name]

    def every_line(self) -> Iterator[Line]:
        yield from map(self.in_worktree, self.worktrees)
        yield from self.other_branches()

    def other_branches(self) -> Iterator[Line]:
        """The latest first, those that no worktree has checked out."""
        others = [(name, head) for name, head in self.branches.items() if name not in self._by_branch]
        return (self.at_commit(name, head) for name, head in others)

    def _own_base(self, head: str, branch: str) -> str:
        local = next((each for each in self.trunks_of(branch) if each is self.local_trunk), None)
        tips = [local.tip] if local else []
        tips += self._tips_before_a_rebase if self.merges_locally and branch != self.trunk.branch else []
        return self._base_of(head, [*tips, *self.trunk.tips] if tips else ())

    @cached_property
    def _tips_before_a_rebase(self) -> list[str]:
        """Of the clone's default branch, as by a pull. While it has copies of all their commits, those are merged."""
        tip, ref = self.branches.get(self.trunk.branch), f"refs/heads/{self.trunk.branch}"

        def ask_git() -> list[str]:
            rows = self.trees.maybe("log", "--walk-reflogs", "-100", "--format=%H %gs", ref, "--").splitlines()
            earlier = [before.partition(" ")[0] for after, before in pairwise(rows) if _ENDS_A_REBASE.match(after)]
            return [each for each in earlier[:5] if "+" not in self.trees.maybe("cherry", ref, each)]

        return MEMORY.recall((self.trees.scope, "rebased", ref, tip), ask_git) if tip and not self.base else []

    def _base_of(self, head: str, tips: Sequence[str] = ()) -> str:
        """With nothing to compare with, only what is uncommitted counts: the rest would be every file."""
        seen = self.trunk.listing
        if seen.asked and not (tips or self.base or seen.heads or self.trees.refs("refs/remotes/")):
            return ""  # The host has no code yet.
        tips = tips or ([self.base] if self.base else self.trunk.tips)
        if not tips and self.trunk.branch in self.branches:
            tips = [self.branches[self.trunk.branch]]
        if not (head and tips) or head in tips:
            return head
        return self.trees.merge_base(head, *tips) or head
