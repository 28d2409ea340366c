"""The one judge of landing, for published and detected changes alike: it follows their traces through history."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from os.path import splitext

from hivemind_helper.clone.location import Clone
from hivemind_helper.code.content import (
    ABSENT,
    NEW,
    OLD,
    OTHER,
    Content,
    WorkTree,
    has_most_of,
    holds,
    is_there,
    paths_of,
    share,
    short_hash,
    squeezed,
    state,
    words,
)
from hivemind_helper.code.diffs import is_generated
from hivemind_helper.code.landing.likeness import Sought, is_brought_by
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.trees import Changed, Trees, TrunkCommit
from hivemind_helper.code.trunk import Trunk
from hivemind_helper.languages.kinds import is_code
from hivemind_helper.languages.text import declared
from hivemind_helper.plan.operation import Code, Landing, Tie, Trace, unpacked
from hivemind_helper.store import unpushed

_MAX_STEPS = 1000


@dataclass
class Course:
    """What has become of a change, as of some commit of the default branch."""

    landing: Landing | None
    traces: list[Trace]
    base: str  # where its line of work began. Empty if we do not have that commit.
    branch: str
    head: str  # the latest commit of that line that we know of
    commit: str = ""  # that merged or reverted it
    moved: dict[str, str] = field(default_factory=dict)  # where the default branch has taken its files
    most: float = 0.0  # the largest share of it that was ever there

    @property
    def paths(self) -> list[str]:
        """Where each trace's file is now."""
        return [self.moved.get(path, path) for path in paths_of(self.traces)]

    @property
    def sought(self) -> Sought:
        traces: list[Trace] = [{**trace, "path": path} for trace, path in zip(self.traces, self.paths, strict=True)]
        return Sought(traces, self.branch, self.head)

    def states(self, trees: Trees, commit: str) -> list[str]:
        content = trees.at(commit, self.paths)
        return [state(trace, content(path)) for trace, path in zip(self.traces, self.paths, strict=True)]

    def merged(self, commit: str, states: list[str]) -> "Course":
        """From here on it is known by what was really merged, and where."""
        wanted = NEW if NEW in states else OTHER  # By those a revert can still be told, though not the code itself.
        rows = zip(self.traces, self.paths, states, strict=True)
        traces: list[Trace] = [{**trace, "path": path, "latest": False} for trace, path, now in rows if now == wanted]
        return replace(self, landing="merged", traces=traces, commit=commit, moved={}, most=1.0)


def landing_of(work: RepoSnapshot, code: Code, *, is_gone: bool = False, on: Trunk | None = None) -> Course:
    """What has become of this code, going by its traces, its base and its branch. By default, `on` the host.

    `is_gone` says that its line of work no longer has it, so that it cannot be unmerged. Then a review may have
    reworded or dropped a part of what was merged, and what was not merged is abandoned, or its fate cannot be told.
    """
    trees, trunk = work.trees, on or work.trunk
    start = Course(
        code["landing"], code["traces"], trees.commit(code["base"]), code["branch"], code["head"], code["commit"]
    )
    if not (start.traces and trunk.tip):
        return replace(start, landing=None) if is_gone else start
    if is_gone:
        course = _followed_to_the_tip(work, trunk, start, is_gone=True)
        if course.commit:
            return course
        is_there_reworked = start.base and has_arrived(
            trees, start.traces, trees.commit(code["head"]), start.base, trunk.tip
        )
        is_nowhere = not is_there_reworked and _landed_nowhere(trees, course, trunk.tip)
        return replace(course, landing="abandoned" if is_nowhere else None)
    if code["landing"] != "unmerged":
        return _followed_to_the_tip(work, trunk, start)
    branch_tip = trunk.listing.heads.get(code["branch"], "") if code["place"] == "host" else ""
    kept = start
    if branch_tip != code["head"] and trees.commit(branch_tip):  # Its branch has moved on.
        start = replace(start, head=branch_tip)
        kept = _without_dropped_edits(trees, start, branch_tip)
    course = _followed_to_the_tip(work, trunk, kept)
    has_own_commit = code["head"] not in ("", code["base"]) and trunk.tip != code["base"]
    if course.commit or not (has_own_commit and trees.is_ancestor(code["head"], trunk.tip)):
        return course
    course = _followed_to_the_tip(work, trunk, start, is_gone=True)
    return course if course.commit else _by_ancestry(work, course, code["head"], trunk.tip)


def after_a_forced_push(work: RepoSnapshot, code: Code) -> Course:
    """For code whose merge, or revert, is no longer in the default branch's history."""
    trees, tip = work.trees, work.trunk.tip
    start = Course(
        "unmerged", code["traces"], trees.merge_base(trees.commit(code["base"]), tip), code["branch"], code["head"]
    )
    course = _followed_to_the_tip(work, work.trunk, start, is_gone=True) if start.traces else start
    if course.commit:
        return course
    if trees.has(tip, start.traces):
        return replace(start, landing="merged", commit=tip)
    is_moved = has_arrived(trees, start.traces, trees.commit(code["commit"]), start.base, tip)
    is_undone = start.traces and is_moved is False and _landed_nowhere(trees, course, tip)
    return replace(start, landing="reverted" if is_undone else None)


def was_merged(work: RepoSnapshot, code: Sought, base: str, trunks: Iterable[Trunk], *, is_gone: bool = False) -> bool:
    """Whether one of these has had these edits, whatever it has done with them since."""
    start = Course("unmerged", list(code.traces), work.trees.commit(base), code.branch, code.head)
    return bool(code.traces) and any(
        _followed_to_the_tip(work, trunk, start, is_gone=is_gone).commit for trunk in trunks
    )


def _followed_to_the_tip(work: RepoSnapshot, trunk: Trunk, start: Course, *, is_gone: bool = False) -> Course:
    """Only the commits that are new since it was last followed are read."""
    trees = work.trees
    question, tip = (trees.scope, "course", trunk.remote, vars(start), is_gone), trunk.tip
    read_to, fields = MEMORY.get(question) or ("", {})
    if trees.is_ancestor(read_to, tip):
        course = Course(**fields)
    elif start.commit and not trees.is_ancestor(start.commit, tip):
        return start  # What came before a merge would look like its revert.
    else:
        read_to, course = start.commit or start.base, start
    if read_to != tip:
        course = _follow(work, course, read_to, tip, is_gone)
        MEMORY.put(question, (tip, vars(course)))
    return course


def _follow(work: RepoSnapshot, course: Course, after: str, tip: str, is_gone: bool = False) -> Course:
    trees, course = work.trees, replace(course, moved=dict(course.moved))
    for step in trees.steps(after, tip, _MAX_STEPS):
        if course.landing != "merged":
            _note_new_files(trees, course, step)
        if not _touches(trees, course, step):
            continue
        states = course.states(trees, step.commit)
        if is_gone and course.landing != "merged":
            states = _with_reworded(trees, course, step, states)
        course.most = max(course.most, states.count(NEW) / len(states))
        if course.landing == "merged":
            if _takes_back(trees, course, step, states, tip):
                course = replace(course, landing="reverted", commit=step.commit)
            continue
        has_most = is_there(course.traces, states) or (is_gone and _is_mostly_there(course.traces, states))
        if has_most and is_brought_by(work, course.sought, step.commit, is_gone=is_gone):
            course = course.merged(step.commit, states)
    return course


def _touches(trees: Trees, course: Course, step: TrunkCommit) -> bool:
    """It also notes the files that the step renames, unless that undoes the change's own renaming."""
    places = dict(zip(paths_of(course.traces), course.paths, strict=True))
    ours = [file for file in step.files if {file.source, file.path} & set(places.values())]
    made = {trace["path"] for trace in course.traces if trace["gap"] == ABSENT and course.landing == "merged"}
    for file in ours:
        is_renamed = file.source and file.path and file.path not in places.values()
        if is_renamed and not (file.source in made and trees.blobs(course.base, [file.path])):
            course.moved |= {path: file.path for path, place in places.items() if place == file.source}
    return bool(ours)


def _new_files(course: Course) -> dict[str, list[Trace]]:
    """The traces of each file that it creates, if that has more than a line to know it by."""
    paths = {trace["path"] for trace in course.traces if trace["gap"] == ABSENT and len(unpacked(trace["new"])) > 1}
    return {path: [trace for trace in course.traces if trace["path"] == path] for path in paths}


def _note_new_files(trees: Trees, course: Course, step: TrunkCommit) -> None:
    """A review may have given one another name."""
    known = set(paths_of(course.traces))
    added = {file.path: file.new for file in step.files if not file.source}
    for path, traces in _new_files(course).items():
        if path not in added and path not in course.moved:
            others = [name for name in added if name not in known and splitext(name)[1] == splitext(path)[1]]
            same = (name for name in others if has_most_of(traces, trees.content(added[name]), 1))
            if name := next(same, ""):
                course.moved[path] = name


def _with_reworded(trees: Trees, course: Course, step: TrunkCommit, states: list[str]) -> list[str]:
    """A short edit is there, if the commit that took its place brought one of its new words."""
    changed = {file.path: file for file in step.files}

    def is_reworded(trace: Trace, path: str) -> bool:
        if not (trace["words"] and path in changed):
            return False
        before, after = trees.content(changed[path].old), trees.content(changed[path].new)
        if before is None or after is None or state(trace, before) != OLD:
            return False
        is_replaced = share(trace["old"], after.hashes) < 0.5  # Otherwise only a neighbour may have changed.
        return is_replaced and share(trace["words"], after.word_hashes - before.word_hashes) > 0

    rows = zip(course.traces, course.paths, states, strict=True)
    return [NEW if now == OTHER and is_reworded(trace, path) else now for trace, path, now in rows]


def _is_mostly_there(traces: Sequence[Trace], states: list[str]) -> bool:
    latest = [found for trace, found in zip(traces, states, strict=True) if trace["latest"]]
    return 2 * states.count(NEW) > len(states) and (NEW in latest or OLD not in latest)


def _takes_back(trees: Trees, course: Course, step: TrunkCommit, states: list[str], tip: str) -> bool:
    """The old lines are back. Where there were none, a rewrite or a move looks the same, so those are ruled out."""
    if NEW in states:
        return False
    paths, starts = course.paths, filter(None, (course.base, trees.commit(f"{course.commit}^")))
    now, earlier = trees.blobs(step.commit, paths), [trees.blobs(commit, paths) for commit in starts]
    rows = list(zip(course.traces, paths, states, strict=True))
    as_before = {path for path in paths if any(now.get(path) == blobs.get(path) for blobs in earlier)}
    others = ((trace, trees.content(now.get(path, ""))) for trace, path, _ in rows if path not in as_before)
    if any(has_most_of([trace], content, 0.5) for trace, content in others):
        return False  # The old lines are back beside the new ones.
    back = [found == OLD or path in as_before for _, path, found in rows]
    if sum(back) < 0.8 * len(back):
        return False
    has_old_lines = any(trace["old"] and found == OLD for trace, _, found in rows)
    return has_old_lines or not (
        _is_rewritten(trees, course, step, earlier)
        or has_arrived(trees, course.traces, course.commit, course.commit, tip) is not False
    )


def _is_rewritten(trees: Trees, course: Course, step: TrunkCommit, earlier: list[dict[str, str]]) -> bool:
    """Whether its files have gained lines that they never had. `earlier` has their blobs from before its merge."""
    for file in (file for file in step.files if earlier and file.path in course.paths):
        before, after = trees.content(file.old), trees.content(file.new)
        old_versions = [before, *(trees.content(blobs.get(file.path, "")) for blobs in earlier)]
        brought = {short_hash(line) for line in map(squeezed, after.lines if after else ()) if line}
        if brought.difference(*(content.hashes for content in old_versions if content)):
            return True
    return False


def has_arrived(trees: Trees, traces: Sequence[Trace], source: str, since: str, tip: str) -> bool | None:
    """Whether a file has gained what it declared, or half of its lines by their words, which formatters keep.

    `source` is a commit that has the code as it was written. None if a file could not be read.
    """
    its_hashes = {each for trace in traces for each in unpacked(trace["new"])}
    merged = filter(None, map(trees.at(source, paths_of(traces)), set(paths_of(traces))))
    lines = [line for content in merged for line in content.lines if short_hash(squeezed(line)) in its_hashes]
    phrases, names = (
        {_phrase(line) for line in lines if words(line)},
        _names(line for line in lines if line[:1].isalpha()),
    )
    for before, after in _versions(trees, trees.changed(since, tip), traces) if lines else ():
        if before is None or after is None:
            return None
        old, new = _phrase(before.text or ""), _phrase(after.text or "")
        gained = sum(new.count(phrase) > old.count(phrase) for phrase in phrases)
        if (gained and 2 * gained >= len(phrases)) or names & (_names(after.lines) - _names(before.lines)):
            return True
    return False


def _phrase(text: str) -> str:
    return f" {' '.join(words(text))} "


def _names(lines: Iterable[str]) -> set[str]:
    """Those that a keyword introduces, as in `class Invite`, and those of constants."""
    found = ((declared(line), line.lstrip()) for line in lines)
    return {name for name, text in found if name and (not text.startswith((name, "self.", "this.")) or name.isupper())}


def _versions(
    trees: Trees, changed: list[Changed], traces: Sequence[Trace]
) -> Iterator[tuple[Content | None, Content | None]]:
    """Before and after, of the files that its code could be in. None is one that cannot be read."""
    endings = {splitext(path)[1] for path in paths_of(traces)}
    for file in changed:
        if file.path and not is_generated(file.path) and (is_code(file.path) or splitext(file.path)[1] in endings):
            yield trees.content(file.old), trees.content(file.new)


def _by_ancestry(work: RepoSnapshot, course: Course, head: str, tip: str) -> Course:
    """For a change whose very commit is on the default branch, though a review has reworked its lines."""
    trees = work.trees
    steps = trees.steps(course.base, tip, _MAX_STEPS)
    merge = next((step.commit for step in steps if trees.is_ancestor(head, step.commit)), tip)
    states = course.states(trees, merge)
    if 2 * states.count(OLD) > len(states):
        return replace(course, landing="abandoned")
    return _follow(work, course.merged(merge, states), merge, tip)


def _without_dropped_edits(trees: Trees, course: Course, branch_tip: str) -> Course:
    """With those that the pushed branch still has, if that is at least half: a review may have asked for less.

    Those that it has rewritten stay too. They may be all that tells it from similar work that has landed.
    """
    states = course.states(trees, branch_tip)
    rows = [(trace, now) for trace, now in zip(course.traces, states, strict=True) if now != OLD]
    kept: list[Trace] = [{**trace, "latest": trace["latest"] and now == NEW} for trace, now in rows]
    return replace(course, traces=kept) if 2 * states.count(NEW) >= len(states) else course


def _landed_nowhere(trees: Trees, course: Course, tip: str) -> bool:
    """Whether it is safe to say so. Where its lines have all been rewritten, that may have been a review's doing."""
    states = course.states(trees, tip)
    if course.most >= 0.25 or states.count(OLD) <= states.count(NEW):
        return False
    if not course.base and trees.is_shallow:
        return False
    if len(trees.rev_list([tip], [course.base], "--first-parent", f"-{_MAX_STEPS}")) == _MAX_STEPS:
        return False  # Not all of what has happened since was read.
    # A review may have put it into another file.
    by_file = [[trace for trace in course.traces if trace["path"] == path] for path in set(paths_of(course.traces))]
    distinctive = ["".join(trace["new"] for trace in traces) for traces in by_file]
    for before, after in _versions(trees, trees.changed(course.base, tip), course.traces):
        if before is None or after is None:
            return False
        gained = after.hashes - before.hashes
        if any(len(unpacked(hashes)) > 1 and share(hashes, gained) >= 0.75 for hashes in distinctive):
            return False
    return True


def are_in_checkout(trees: Trees, checkout: Clone, ties: Sequence[Tie]) -> list[bool]:
    """For each tie. History counts too, where later work has rewritten what was merged."""
    tree = WorkTree(checkout.root)
    ties = [unpushed.completed(checkout, tie["of"], tie) for tie in ties]
    by_content = ["elsewhere" not in tie and holds(tree, tie["traces"]) for tie in ties]
    merges = [tie["commit"] if tie["landing"] == "merged" else "" for tie in ties]
    in_doubt = {merge for merge, found in zip(merges, by_content, strict=True) if merge and not found}
    in_history = trees.ancestors_of([trees.head(checkout)], in_doubt) if in_doubt else set()
    return [found or merge in in_history for merge, found in zip(merges, by_content, strict=True)]
