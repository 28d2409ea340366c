"""Following a change through the default branch's history: whether it has been merged, and whether taken back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hivemind_helper.briefing.evidence import (
    ABSENT,
    NEW,
    OLD,
    WorkTree,
    holds,
    is_there,
    short_hash,
    squeezed,
    state,
    unpacked,
)
from hivemind_helper.checkout.trees import Step, Trees
from hivemind_helper.local.clone import Clone
from hivemind_helper.plan.operation import Landing, Tie, Trace

_MAX_STEPS = 1000
_MAX_OTHER_FILES = 50


@dataclass
class Course:
    """What has become of a change, as of some commit of the default branch."""

    landing: Landing | None
    traces: list[Trace]
    base: str  # where its line of work began. Empty if we do not have that commit.
    commit: str = ""  # that merged or reverted it
    moved: dict[str, str] = field(default_factory=dict)  # where the default branch has taken its files
    most: float = 0.0  # the largest share of it that was ever there

    def states(self, trees: Trees, commit: str) -> list[str]:
        paths = [self.moved.get(trace["path"], trace["path"]) for trace in self.traces]
        content = trees.at(commit, paths)
        return [state(trace, content(path)) for trace, path in zip(self.traces, paths, strict=True)]

    def merged(self, commit: str, states: list[str]) -> "Course":
        """From here on it is known by what was really merged, and where."""
        there = [trace for trace, found in zip(self.traces, states, strict=True) if found == NEW]
        traces: list[Trace] = [{**t, "path": self.moved.get(t["path"], t["path"]), "latest": False} for t in there]
        return Course("merged", traces, self.base, commit, most=1.0)


def follow(trees: Trees, course: Course, after: str, tip: str, *, closed: bool = False) -> Course:
    """`closed` is for a branch that is over, of which a review may have left out a part."""
    course = replace(course, moved=dict(course.moved))
    for step in trees.steps(after, tip, _MAX_STEPS):
        if not _touches(course, step):
            continue
        states = course.states(trees, step.commit)
        course.most = max(course.most, states.count(NEW) / len(states))
        if course.landing == "merged":
            if _takes_back(trees, course, step, states):
                course = replace(course, landing="reverted", commit=step.commit)
        elif is_there(course.traces, states) or (closed and _is_mostly_there(course.traces, states)):
            course = course.merged(step.commit, states)
    return course


def _touches(course: Course, step: Step) -> bool:
    """It also notes the files that the step renames."""
    places = {trace["path"]: course.moved.get(trace["path"], trace["path"]) for trace in course.traces}
    ours = [file for file in step.files if {file.source, file.path} & set(places.values())]
    deleted = {trace["path"] for trace in course.traces if trace["new"] == ABSENT}
    for file in ours:
        if file.path and file.source != file.path and file.path not in places and file.source not in deleted:
            course.moved |= {path: file.path for path, place in places.items() if place == file.source}
    return bool(ours)


def _is_mostly_there(traces: Sequence[Trace], states: list[str]) -> bool:
    latest = [found for trace, found in zip(traces, states, strict=True) if trace["latest"]]
    return 2 * states.count(NEW) > len(states) and (NEW in latest or OLD not in latest)


def _takes_back(trees: Trees, course: Course, step: Step, states: list[str]) -> bool:
    """The old lines are back. Where there were none, a rewrite or a move looks the same, so those are ruled out."""
    if NEW in states:
        return False
    paths = [course.moved.get(trace["path"], trace["path"]) for trace in course.traces]
    starts = filter(None, (course.base, trees.commit(f"{course.commit}^")))
    now, earlier = trees.blobs(step.commit, paths), [trees.blobs(commit, paths) for commit in starts]
    back = [
        found == OLD or any(now.get(path) == blobs.get(path) for blobs in earlier)
        for path, found in zip(paths, states, strict=True)
    ]
    if sum(back) < 0.8 * len(back):
        return False
    if any(trace["old"] and found == OLD for trace, found in zip(course.traces, states, strict=True)):
        return True
    ours = {each for trace in course.traces for each in unpacked(trace["new"])}
    for file in sorted(step.files, key=lambda file: file.path not in paths)[:_MAX_OTHER_FILES]:
        before, after = trees.content(file.old), trees.content(file.new)
        if before is None or after is None:
            continue
        brought = {short_hash(line) for line in map(squeezed, after.lines) if line} - before.hashes
        known = [trees.content(blobs.get(file.path, "")) for blobs in earlier] if file.path in paths else []
        is_rewritten = known and brought.difference(*(content.hashes for content in known if content))
        if is_rewritten or 2 * len(brought & ours) >= len(ours):
            return False
    return True


def by_ancestry(trees: Trees, course: Course, head: str, tip: str) -> Course:
    """For a change whose very commit is on the default branch, though a review has reworked its lines."""
    steps = trees.steps(course.base, tip, _MAX_STEPS)
    merge = next((step.commit for step in steps if trees.is_ancestor(head, step.commit)), tip)
    states = course.states(trees, merge)
    if 2 * states.count(OLD) > len(states):
        return replace(course, landing="abandoned")
    return follow(trees, course.merged(merge, states), merge, tip)


def without_dropped_edits(trees: Trees, traces: list[Trace], branch_tip: str) -> list[Trace]:
    """Those that the pushed branch still has, if that is at least half of them: a review may have asked for less."""
    states = Course(None, traces, "").states(trees, branch_tip)
    kept = [trace for trace, found in zip(traces, states, strict=True) if found == NEW]
    return kept if 2 * len(kept) >= len(traces) else traces


def landed_nowhere(trees: Trees, course: Course, tip: str) -> bool:
    """Whether it is safe to say so. Where its lines have all been rewritten, that may have been a review's doing."""
    states = course.states(trees, tip)
    return course.most < 0.25 and states.count(OLD) > states.count(NEW)


def in_checkout(trees: Trees, checkout: Clone, ties: Sequence[Tie]) -> list[bool]:
    """For each tie. History counts too, where later work has rewritten what was merged."""
    tree = WorkTree(checkout.root)
    by_content = [holds(tree, tie["traces"]) for tie in ties]
    merges = [
        tie["commit"] for tie, found in zip(ties, by_content, strict=True) if tie["landing"] == "merged" and not found
    ]
    contained = trees.ancestors_of(trees.commit("HEAD", checkout), merges) if merges else set()
    return [
        found or (tie["landing"] == "merged" and tie["commit"] in contained)
        for tie, found in zip(ties, by_content, strict=True)
    ]
