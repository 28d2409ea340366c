"""Following a change through the default branch's history: whether it has been merged, and whether taken back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from os.path import splitext

from hivemind_helper.clone.location import Clone
from hivemind_helper.code.content import (
    ABSENT,
    NEW,
    OLD,
    OTHER,
    WorkTree,
    holds,
    is_there,
    share,
    short_hash,
    squeezed,
    state,
    unpacked,
)
from hivemind_helper.code.landing.locate import has_most_of
from hivemind_helper.code.trees import Trees, TrunkCommit
from hivemind_helper.plan.operation import Landing, Tie, Trace
from hivemind_helper.store import unpushed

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
        known = NEW if NEW in states else OTHER  # By those a revert can still be told, though not the code itself.
        there = [trace for trace, found in zip(self.traces, states, strict=True) if found == known]
        traces: list[Trace] = [{**t, "path": self.moved.get(t["path"], t["path"]), "latest": False} for t in there]
        return Course("merged", traces, self.base, commit, most=1.0)


def follow(trees: Trees, course: Course, after: str, tip: str, *, closed: bool = False) -> Course:
    """`closed` is for a branch that is over, of which a review may have left out a part."""
    course = replace(course, moved=dict(course.moved))
    for step in trees.steps(after, tip, _MAX_STEPS):
        if course.landing != "merged":
            _note_new_files(trees, course, step)
        if not _touches(trees, course, step):
            continue
        states = course.states(trees, step.commit)
        if closed and course.landing != "merged":
            states = _with_reworded(trees, course, step, states)
        course.most = max(course.most, states.count(NEW) / len(states))
        if course.landing == "merged":
            if _takes_back(trees, course, step, states):
                course = replace(course, landing="reverted", commit=step.commit)
        elif is_there(course.traces, states) or (closed and _is_mostly_there(course.traces, states)):
            course = course.merged(step.commit, states)
    return course


def _touches(trees: Trees, course: Course, step: TrunkCommit) -> bool:
    """It also notes the files that the step renames, unless that undoes the change's own renaming."""
    places = {trace["path"]: course.moved.get(trace["path"], trace["path"]) for trace in course.traces}
    ours = [file for file in step.files if {file.source, file.path} & set(places.values())]
    made = {trace["path"] for trace in course.traces if trace["gap"] == ABSENT and course.landing == "merged"}
    for file in ours:
        is_renamed = file.source and file.path and file.path not in places.values()
        if is_renamed and not (file.source in made and trees.blobs(course.base, [file.path])):
            course.moved |= {path: file.path for path, place in places.items() if place == file.source}
    return bool(ours)


def _new_files(course: Course) -> dict[str, list[Trace]]:
    paths = {trace["path"] for trace in course.traces if trace["gap"] == ABSENT and len(trace["new"]) > 6}
    return {path: [trace for trace in course.traces if trace["path"] == path] for path in paths}


def _note_new_files(trees: Trees, course: Course, step: TrunkCommit) -> None:
    """A review may have given one another name."""
    known = {trace["path"] for trace in course.traces}
    added = {file.path: file.new for file in step.files if not file.source}
    for path, traces in _new_files(course).items():
        if path not in added and path not in course.moved:
            others = [name for name in added if name not in known and splitext(name)[1] == splitext(path)[1]]
            same = (
                n for n in others[:_MAX_OTHER_FILES] if has_most_of(traces, lambda n: trees.content(added[n]), n, 1)
            )
            if name := next(same, ""):
                course.moved[path] = name


def _with_reworded(trees: Trees, course: Course, step: TrunkCommit, states: list[str]) -> list[str]:
    """A short edit is there, if the commit that took its place brought one of its new words."""
    changed, found = {file.path: file for file in step.files}, []
    for trace, now in zip(course.traces, states, strict=True):
        file = changed.get(course.moved.get(trace["path"], trace["path"])) if now == OTHER and trace["words"] else None
        before, after = (trees.content(file.old), trees.content(file.new)) if file else (None, None)
        alike = (
            before
            and after
            and state(trace, before) == OLD
            and share(trace["words"], after.word_hashes - before.word_hashes)
        )
        found.append(NEW if alike else now)
    return found


def _is_mostly_there(traces: Sequence[Trace], states: list[str]) -> bool:
    latest = [found for trace, found in zip(traces, states, strict=True) if trace["latest"]]
    return 2 * states.count(NEW) > len(states) and (NEW in latest or OLD not in latest)


def _takes_back(trees: Trees, course: Course, step: TrunkCommit, states: list[str]) -> bool:
    """The old lines are back. Where there were none, a rewrite or a move looks the same, so those are ruled out."""
    if NEW in states:
        return False
    paths = [course.moved.get(trace["path"], trace["path"]) for trace in course.traces]
    starts = filter(None, (course.base, trees.commit(f"{course.commit}^")))
    now, earlier = trees.blobs(step.commit, paths), [trees.blobs(commit, paths) for commit in starts]
    contents = [trees.content(now.get(path, "")) for path in paths]
    if any(each and share(t["new"], each.hashes) >= 0.5 for t, each in zip(course.traces, contents, strict=True)):
        return False  # The old lines are back beside the new ones.
    back = [
        found == OLD or any(now.get(path) == blobs.get(path) for blobs in earlier)
        for path, found in zip(paths, states, strict=True)
    ]
    if sum(back) < 0.8 * len(back):
        return False
    if any(trace["old"] and found == OLD for trace, found in zip(course.traces, states, strict=True)):
        return True
    ours = {each for trace in course.traces for each in unpacked(trace["new"])}
    since_the_merge = trees.changed(course.commit, step.commit)  # A move may take two commits.
    for file in [*sorted(step.files, key=lambda file: file.path not in paths), *since_the_merge][:_MAX_OTHER_FILES]:
        before, after = trees.content(file.old), trees.content(file.new)
        if before is None or after is None:
            continue
        brought = {short_hash(line) for line in map(squeezed, after.lines) if line} - before.hashes
        known = (
            [trees.content(blobs.get(file.path, "")) for blobs in earlier]
            if file.path in paths and file in step.files
            else []
        )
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
    if course.most >= 0.25 or states.count(OLD) <= states.count(NEW):
        return False
    changed = trees.changed(course.base, tip) if course.base and _new_files(course) else []
    added = {file.path: file.new for file in changed if not file.source}
    return not any(
        has_most_of(traces, lambda name: trees.content(added[name]), name)
        for traces in _new_files(course).values()
        for name in islice(added, _MAX_OTHER_FILES)
    )


def in_checkout(trees: Trees, checkout: Clone, ties: Sequence[Tie]) -> list[bool]:
    """For each tie. History counts too, where later work has rewritten what was merged."""
    tree = WorkTree(checkout.root)
    by_content = ["elsewhere" not in tie and holds(tree, unpushed.completed(checkout, tie)["traces"]) for tie in ties]
    merges = [
        tie["commit"] for tie, found in zip(ties, by_content, strict=True) if tie["landing"] == "merged" and not found
    ]
    contained = trees.ancestors_of([trees.head(checkout)], merges) if merges else set()
    return [
        found or (tie["landing"] == "merged" and tie["commit"] in contained)
        for tie, found in zip(ties, by_content, strict=True)
    ]
