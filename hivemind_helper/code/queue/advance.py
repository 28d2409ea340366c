"""Fast-forwarding the clone's own default branch to what has passed a trial."""

from hivemind_helper.clone import git
from hivemind_helper.clone.files import read_text
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.heads import branch_being_rebased, is_half_done
from hivemind_helper.clone.location import Clone, worktrees
from hivemind_helper.code.queue.lineup import Lineup
from hivemind_helper.code.queue.scratch import ScratchCheckout
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.text import brief

_AGAIN = "and run this again."


class LocalTrunk:
    """As it was before the trial. Making one raises a Refusal if it could not be moved afterwards."""

    def __init__(self, lineup: Lineup) -> None:
        self._work, self._clone, self._branch = lineup.work, lineup.work.clone, lineup.trunk.branch
        self._name, self._ref = brief(self._branch, 100), f"refs/heads/{self._branch}"
        self._before = self._work.branches.get(self._branch, "")
        if lineup.has_diverged:
            cause = f"Your {self._name} and the remote's each have commits that the other lacks."
            raise Refusal(cause, f"Pull it, {_AGAIN}")
        try:
            git.ask(self._clone, "var", "GIT_COMMITTER_IDENT")
        except GitError:
            cause = "git does not know in whose name to make the merge commits."
            raise Refusal(cause, f"Set `user.name` and `user.email` with `git config`, {_AGAIN}") from None
        self._clean_checkout()

    def _clean_checkout(self) -> Clone | None:
        """The worktree that has the branch, if one does."""
        found = [each for each in worktrees(self._clone) if self._branch in _branches_held_by(each)]
        if found[1:]:
            raise Refusal(f"{self._name} is checked out in several worktrees.", f"Leave it in only one, {_AGAIN}")
        for checkout in found:
            if is_half_done(checkout):
                cause = f"git is in the middle of a merge, a rebase or the like in {checkout.root}."
                raise Refusal(cause, f"Finish or abort that, {_AGAIN}")
            # A fast-forward leaves the files of submodules alone.
            if git.ask(checkout, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules", timeout=60):
                cause = f"{self._name} has uncommitted changes in {checkout.root}."
                raise Refusal(cause, f"Commit or stash them, {_AGAIN}")
        return found[0] if found else None

    def advance(self, merges: ScratchCheckout, commit: str) -> None:
        """To a commit of that repository."""
        checkout = self._clean_checkout()
        if self._work.trees.maybe("rev-parse", "--quiet", "--verify", self._ref) != self._before:
            raise Refusal(f"{self._name} has moved while the command ran.", "Run this again.")
        at_hand = [*self._work.branches.values(), *self._work.tracked_branches.values()]
        wanted = "".join([f"{commit}\n", *(f"^{each}\n" for each in at_hand)]).encode()
        try:
            pack = merges.raw("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted)
            git.change(self._clone, "unpack-objects", "-q", stdin=pack)
            if checkout:
                options = "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"
                git.change(checkout, "merge", "--quiet", *options, commit)
            else:
                git.change(self._clone, "update-ref", "-m", "hivemind queue", self._ref, commit, self._before)
        except GitError as error:
            cause = f"git cannot fast-forward {self._name}: {brief(str(error).removeprefix('error: '), 600)}."
            raise Refusal(cause.replace(". Aborting.", "."), "Then run this again.") from None


def _branches_held_by(checkout: Clone) -> tuple[str | None, str, str]:
    """In a rebase or a bisection HEAD is detached, and git goes back to the branch afterwards."""
    return git.branch(checkout), branch_being_rebased(checkout), read_text(f"{checkout.git_dir}/BISECT_START").strip()
