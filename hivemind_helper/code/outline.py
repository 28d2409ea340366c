"""What may leave the clone of a line of work. Anyone can test guesses against a hash, so only pushed code has any."""

from collections.abc import Collection
from dataclasses import replace

from hivemind_helper.clone.stamps import folder_key
from hivemind_helper.code.conflicts.align import file_of, merged_in
from hivemind_helper.code.conflicts.migrations import slots, slots_after
from hivemind_helper.code.conflicts.rules import LIKE_NO_OTHER
from hivemind_helper.code.content import FileEdits, Hunk, name_of, short_hash
from hivemind_helper.code.landing.locate import pushed_to
from hivemind_helper.code.landing.traces import pushed_traces
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.sharing import Footprint
from hivemind_helper.code.trees import Trees
from hivemind_helper.plan.operation import Trace

_MAX_MIGRATIONS = 500  # in one folder
_NO_LINES = short_hash("")


def pushed_part(work: RepoSnapshot, line: Line, on_the_host: Collection[str]) -> Line | None:
    """The line of work as the host has it."""
    candidates = [*(tip for _, tip in pushed_to(work, line)), *(each for each in line.commits if each in on_the_host)]
    if not candidates:
        return None
    if candidates[0] != line.head:
        return work.as_the_host_sees(work.at_commit(line.branch, candidates[0]))
    is_clean = set(line.uncommitted).isdisjoint(line.names)
    return line if is_clean else replace(line, checkout=None, uncommitted={})


def outline(work: RepoSnapshot, whole: Footprint, pushed: Line | None, on_the_host: Collection[str]) -> Footprint:
    """The footprint that teammates get, but for its commits, which `with_stand_ins` sees to."""
    base = whole["base"] if whole["base"] in on_the_host else ""

    def files(changed: list[FileEdits], since: str) -> list[FileEdits]:
        start_is_pushed, known = since in on_the_host, list[FileEdits]()
        if start_is_pushed:
            known += map(file_of, pushed.from_fork(pushed.base if since == base else since) if pushed else ())
            known += merged_in(work.trees, changed, since, base)
        return [
            _file_outline(work.trees, file, [e for e in known if name_of(e) == name_of(file)], base, start_is_pushed)
            for file in changed
        ]

    def traces(found: list[Trace]) -> list[Trace]:
        return pushed_traces(work.trees, found, base, pushed.head) if pushed else []

    result: Footprint = {
        **whole,
        "files": files(whole["files"], whole["base"]),
        "forks": {commit: files(changed, commit) for commit, changed in whole.get("forks", {}).items()},
        # Those of a pushed part would let its merge pass for the end of all of it.
        "traces": traces(whole["traces"]) if whole["pushed"] else [],
    }
    if "changes" in whole:
        safe = traces([trace for change in whole["changes"] for trace in change["traces"]])
        result["changes"] = [
            {**change, "traces": [trace for trace in change["traces"] if trace in safe]} for change in whole["changes"]
        ]
    return result


def _file_outline(
    trees: Trees, file: FileEdits, pushed: list[FileEdits], base: str, start_is_pushed: bool
) -> FileEdits:
    """`pushed` has the changes to this file that the host knows."""
    pushed_edits = [hunk for each in pushed for hunk in each["edits"]]
    hashes, places = {_NO_LINES, *(hunk[4] for hunk in pushed_edits)}, {hunk[:3] for hunk in pushed_edits}

    def hidden(hunk: Hunk) -> Hunk:
        # Readers know an unpushed edit by its lines alone, and must not take the pushed one that it reworks for it.
        new = hunk[4] if hunk[4] in hashes else LIKE_NO_OTHER if hunk[:3] in places else ""
        return hunk[0], hunk[1], hunk[2], hunk[3] if start_is_pushed else "", new

    blob, edits = file["blob"] if start_is_pushed else "", [*map(hidden, file["edits"])]
    result: FileEdits = {"path": file["path"], "source": file["source"], "blob": blob, "edits": edits}
    if taken := file.get("slots"):
        evident = _evident_slots(trees, file["path"], base).union(*(each.get("slots", ()) for each in pushed))
        result["slots"] = [slot for slot in taken if slot in evident]
    return result


def _evident_slots(trees: Trees, path: str, base: str) -> set[str]:
    """The number in a migration's name, and the places after those that the host has."""
    earlier = list(trees.blobs_in(base, folder_key(path)).items())[-_MAX_MIGRATIONS:] if base else []
    places = (slots_after(name, trees.text(blob) or "") for name, blob in [("", ""), *earlier])
    return set(slots(path, "")).union(*places)
