"""Which code is a finished task's, and what whoever finishes it is told of that."""

import time
from collections.abc import Container, Sequence
from itertools import islice
from os.path import splitext
from typing import cast

from hivemind_helper.clone import files
from hivemind_helper.clone.globs import Files
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.clone.session import parent_of, recent_sessions, session_of
from hivemind_helper.code import sharing
from hivemind_helper.code.content import paths_of
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.landing.claims import has_commits_for, last_work, start_of
from hivemind_helper.code.landing.local import local_merge
from hivemind_helper.code.landing.locate import (
    RECENT_COMMITS,
    TieFields,
    is_on_a_trunk,
    lanes_of,
    own_commits_on_trunk,
    tie_to,
)
from hivemind_helper.code.landing.traces import capture
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.sharing import line_of, on_host, place_of
from hivemind_helper.languages.kinds import is_code
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import Code, Operation
from hivemind_helper.plan.resemblance import words
from hivemind_helper.plan.text import brief, clean_worktree, listed
from hivemind_helper.plan.versions import BLANK_TIE
from hivemind_helper.store import log
from hivemind_helper.store.store import Store

_BEFORE_CLAIM_SECONDS = 600  # An agent may write first, and claim afterwards.


def code_of_task(work: RepoSnapshot, task: Entry, claims: list[Operation], taken: Container[str]) -> TieFields | None:
    """The work in its worktree or a subagent's, or else on a branch that was left, or else on the default branch.

    `claims` are this clone's. `taken` has the ids of the lines of work that carry its other tasks.
    """
    if claims and not work.worktree(claims[-1]["set"].get("worktree")):
        if found := left_by_its_worktree(work, task, claims[-1].get("branch")):
            return found
        claims = []
    if (line := work.line("", task.worktree)) is None:
        return None
    line = work.without_local_merges(line)
    if claims:
        claimed, start = claims[0]["at"], start_of(work, task.key)
        helpers = _lines_of_subagents(work, task, claims[-1], taken)
        return (
            _in_its_worktree(work, task, line, claimed, start, taken)
            or (tie_to(work, helpers[0], capture(work, helpers[0])) if len(helpers) == 1 else None)
            or _on_a_branch_left(work, line, claimed, start, taken)
            or (None if helpers else _on_the_default_branch(work, line, claimed, start, []))
        )
    # Without a claim, only its paths or its key can say that some work is the task's.
    if _under_its_paths(task, line) or any(_is_named_after(task, name) for name in (line.branch, *line.names)):
        found = _in_its_worktree(work, task, line, 0, "", taken)
    elif task.local_paths:
        found = None
    else:
        return None
    return found or _on_the_default_branch(work, line, task.created, "", task.local_paths)


def left_by_its_worktree(work: RepoSnapshot, task: Entry, branch: str | None) -> TieFields | None:
    """Its work outlives the worktree on a branch, or on the default branch. `branch` is where it was claimed."""
    last = last_work(work, task.key)
    names = [name for name in (last and last.branch, branch) if name and name != work.trunk.branch]
    lines = (line for line in map(work.line, names) if line and has_commits_for(work, task.key, line))
    on_branches = (tie_to(work, line, capture(work, line)) for line in lines)
    if found := next(filter(None, on_branches), None):
        return found
    found = tie_to(work, last, capture(work, last)) if last else None
    return found if found and is_merged_anywhere(work, found) else None


def is_merged_anywhere(work: RepoSnapshot, tie: TieFields) -> bool:
    """For a new tie."""
    merge = local_merge(work, cast(Code, BLANK_TIE | tie)) if tie["landing"] == "unmerged" else None
    return (merge["landing"] if merge else tie["landing"]) == "merged"


def _lines_of_subagents(work: RepoSnapshot, task: Entry, claim: Operation, taken: Container[str]) -> list[Line]:
    """The unmerged work that its holder has handed to subagents with their own worktrees, and that no task has."""
    if not (holder := session_of(claim.get("session"))) or not work.merges_locally:
        return []
    sessions = (each for each, _ in recent_sessions(work.clone, time.time() - claim["at"]))
    lines = (work.line(each.branch, each.worktree) for each in sessions if parent_of(each.name) == holder)
    pulse = read_pulse(work.clone)
    free = {e.id: e for e in lines if e and e.names and e.id not in taken and not (pulse and e.worktree in pulse.held)}
    return [line for line in free.values() if _under_its_paths(task, line)] or list(free.values())


def _under_its_paths(task: Entry, line: Line) -> set[str]:
    """The changed files there. One that may only be lying about counts if it is named exactly."""
    doubtful = {path for path in line.strays if not is_code(path)} | line.passed_over
    return set(Files(line.names).under(task.local_paths)) - (doubtful - set(task.local_paths))


def _is_named_after(task: Entry, branch_or_file: str) -> bool:
    return slug(splitext(branch_or_file.rpartition("/")[2])[0]) == slug(task.key) != ""


def _in_its_worktree(
    work: RepoSnapshot, task: Entry, line: Line, claimed: float, start: str, taken: Container[str]
) -> TieFields | None:
    """`start` is the commit that it was claimed at."""
    lanes = lanes_of(work, line)
    if lanes and (lane := _lane_of(work, task, lanes, claimed, start)):
        return tie_to(work, lane, capture(work, lane))
    began, named = claimed - _BEFORE_CLAIM_SECONDS, _under_its_paths(task, line)
    modified = {path: files.modified(f"{line.root}/{path}") or time.time() for path in line.uncommitted}
    lying_about = {path for path, when in modified.items() if when < began} | line.passed_over
    own = (set(line.names) - lying_about - line.strays) | named
    if lanes:  # What is committed there is other tasks' work.
        own &= line.uncommitted.keys() & (named or own)
    if not own:  # Then source code that a person or a shell command wrote may be all of the work.
        by_hand = filter(is_code, line.strays - lying_about)
        is_set_apart, its_words = line.branch != work.trunk.branch, words(f"{task.key} {task.text}")
        own = {path for path in by_hand if is_set_apart or words(path) & its_words}

    has_worked_since = line.head != start or any(modified.get(path, 0) > claimed for path in own)
    last_change = max([line.log[0].time if line.log else 0, *(modified.get(path, 0) for path in own)])
    was_written_just_before = last_change >= began and line.id not in taken
    if not (named or has_worked_since or was_written_just_before):
        return None

    def select(changes: Sequence[FileChange]) -> list[FileChange]:
        return [file for file in changes if file.name in own or file.source in own]

    return tie_to(work, line, capture(work, line, select))


def _lane_of(work: RepoSnapshot, task: Entry, lanes: list[Line], claimed: float, start: str) -> Line | None:
    """The one that is named after it or has its paths, or else the last to get a commit since the claim."""

    def fit(lane: Line) -> tuple[bool, bool, bool, int]:
        is_fresh = bool(claimed) and lane.log[0].time >= int(claimed) and not work.trees.is_ancestor(lane.head, start)
        return _is_named_after(task, lane.branch), bool(_under_its_paths(task, lane)), is_fresh, lane.log[0].time

    return best if any(fit(best := max(lanes, key=fit))[:3]) else None


def _on_a_branch_left(
    work: RepoSnapshot, here: Line, claimed: float, start: str, taken: Container[str]
) -> TieFields | None:
    """One that the user has committed to since the claim, in this worktree, and has switched away from."""
    for line in islice((line for line in work.other_branches() if line.id not in taken), RECENT_COMMITS):
        is_fresh = line.head != start and line.log and line.log[0].time >= int(claimed)
        is_from_here = is_fresh and (here.made_here is None or not here.made_here.isdisjoint(line.commits))
        if (
            is_from_here
            and work.store.is_user(line.log[0].author)
            and (found := tie_to(work, line, capture(work, line)))
        ):
            return found
    return None


def _on_the_default_branch(
    work: RepoSnapshot, line: Line, since: float, after: str, paths: list[str]
) -> TieFields | None:
    """With `paths`, only a commit to one of those counts."""
    commits = [commit for commit, _ in own_commits_on_trunk(work, line, since, after)]
    own = [e for e in commits if after and work.is_where_work_meets(line) and e.head in (line.made_here or ())]
    if own[1:]:  # Between them may lie other worktrees' merges.
        whole, names = work.at_commit(line.branch, own[0].head, own[-1].base), {name for e in own for name in e.names}
        traces = capture(work, whole, lambda changes: [file for file in changes if file.name in names])
        if found := tie_to(work, whole, traces):
            return found
    for commit in commits:
        is_about_it = not paths or Files(commit.names).under(paths)
        if is_about_it and (found := tie_to(work, commit, capture(work, commit))) and is_on_a_trunk(work, found):
            return found
    return None


def code_in_holders_footprint(store: Store, task: Entry) -> TieFields | None:
    """For a teammate's task. Until their own clone says more, its dependants wait for that line of work."""
    lines = sharing.unended(store.clone, sharing.theirs(store).get(task.owner or "", []))
    carriers = [line for line in lines if task.key in line["tasks"]]
    carriers += [line for line in lines if line_of(line) == line_id(task.branch, task.worktree)]
    if not (carriers and task.owner):
        return None
    line = carriers[0]
    tie: TieFields = {
        "member": task.owner,
        "landing": "unmerged",
        "repository": line["repository"],
        "branch": on_host(line) if line["pushed"] else line["branch"],
        "place": place_of(line),
    }
    if not tie["branch"]:
        tie["worktree"] = line["worktree"]
    if line["pushed"]:
        tie["traces"], tie["base"] = line["traces"], line["base"]
    if task.repository:
        tie["source"] = task.repository
    return tie


def remarks_on_finishing(work: RepoSnapshot, task: Entry, claims: list[Operation], code: TieFields | None) -> list[str]:
    if task.owner != work.store.member:
        if code is None:
            return ["No code of its holder's is known here. If they have some, their clone ties it when it next syncs."]
        branch, lacks = brief(code["branch"], 100) or "no branch", "merged" if code["place"] == "host" else "pushed"
        return [f"Its holder's code is on {branch}, not {lacks} yet."]
    line = work.line(code["branch"], code.get("worktree")) if code else work.line("", task.worktree)
    if line is None:
        return [_where_it_is(work, task, code, [])] if code and code["landing"] == "unmerged" else []
    line = work.without_local_merges(line)
    if code is None and not claims and line.nameable(line.files):
        how = "reopen it, claim it and finish it again"
        return [f"It was not claimed, so no code is tied to it. If this checkout's changes are its code, {how}."]
    if code is None and line.strays - line.passed_over:
        how = "`git add` them, reopen it, claim it and finish it again"
        return [f"No code is tied to it. If untracked files here are its code, {how}."]
    if code is None and claims and (helpers := _lines_of_subagents(work, task, claims[-1], ())):
        names = listed([brief(each.branch or each.worktree, 100) for each in helpers], quote="")
        return [f"No code is tied to it. If its code is a subagent's ({names}), merge that before anyone builds on it."]
    paths = dict.fromkeys(paths_of(code["traces"] if code else []))
    uncommitted = [path for path in paths if path in line.uncommitted]
    remarks = [_where_it_is(work, task, code, uncommitted)] if code and code["landing"] == "unmerged" else []
    if left_out := sorted(line.passed_over - line.strays - set(paths)):
        remarks.append(f"Not counted, since your last commit left them untracked: {listed(left_out, quote='')}.")
    return remarks


def _where_it_is(work: RepoSnapshot, task: Entry, code: TieFields, uncommitted: list[str]) -> str:
    """For code that is not on the host's default branch. A push is asked for only where someone needs one."""
    branch, store = code["branch"] or f"the detached HEAD of {clean_worktree(code.get('worktree', ''))}", work.store
    has_teammates = store.repository.refs(log.KEPT) or store.repository.refs(log.LIVE).keys() - {store.member}
    is_alone = store.is_local or (work.merges_locally and not has_teammates)
    if task.code and "merged_here_at" in task.code:
        elsewhere = "" if is_alone else " Teammates on other machines get it once that is pushed."
        return f"Its code is merged into {task.code['into']} in this clone.{elsewhere}"
    if code["place"] == "host":
        return f"Its code is on {branch}, and not merged yet."
    if code.get("on_fork"):
        return f"Its code is on {branch} of your fork, and not merged yet."
    if code["place"] == "commit" and is_alone:
        return f"Its code is committed on {branch}, and not merged yet."
    if code["place"] == "commit":
        who = "teammates on other machines" if work.merges_locally else "teammates"
        return f"Its code is committed on {branch} but not pushed, so {who} cannot get it. Push it."
    who, advice = ("other worktrees", "Commit it") if is_alone else ("teammates", "Commit and push it")
    return f"Its code is uncommitted ({listed(uncommitted, quote='')}), so {who} cannot get it. {advice}."
