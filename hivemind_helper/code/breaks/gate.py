"""The uses that a line of work must adapt before it is merged, whoever asks. In CI that is not its author."""

from collections.abc import Iterator, Sequence
from functools import partial

from hivemind_helper.code.branches import Unchecked, name_of
from hivemind_helper.code.breaks import search
from hivemind_helper.code.breaks.impact import UNMERGED, CheckoutView
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.ownership import own_part
from hivemind_helper.languages.affected import query_for
from hivemind_helper.languages.kinds import QUERIED, has_no_reader, queried_language_of
from hivemind_helper.languages.records import InterfaceChange, Query, Use
from hivemind_helper.plan.member import person_of, slug
from hivemind_helper.plan.operation import Operation, Verdict
from hivemind_helper.plan.text import clean_key
from hivemind_helper.plan.versions import verdicts_on, versions_of
from hivemind_helper.store.index import Index
from hivemind_helper.store.records import Change


def unadapted_on(
    work: RepoSnapshot, line: Line, view: CheckoutView, own_changes: Sequence[InterfaceChange]
) -> list[tuple[Change, list[Use]]]:
    # As a revert does.
    brought_back = {each["key"] for each in own_changes if each["how"] in ("added", "required")}
    brought_back |= {each["now"] for each in own_changes if each["how"] == "renamed"}

    def is_in_its_base(change: Change) -> bool:
        return bool(change["code"] and work.trees.is_ancestor(work.trees.commit(change["code"]["commit"]), line.base))

    def as_it_bears(change: Change) -> Change:
        removed = [name for name in change["removed"] if name not in brought_back or not is_in_its_base(change)]
        verdict = view.verdict(change) or authors_verdict(work, line, change)
        return {**change, "removed": removed, "verdicts": {view.worktree_id: verdict} if verdict else {}}

    # A use is named once, and what is merged matters more.
    view.changes = sorted(map(as_it_bears, view.changes), key=lambda change: view.stage(change) == UNMERGED)
    return [(change, uses) for change, uses in view.unadapted() if not is_made_with(work, line, change, own_changes)]


def is_made_with(work: RepoSnapshot, line: Line, change: Change, own_changes: Sequence[InterfaceChange]) -> bool:
    """Whether the change and this line's commits are one piece of work, whoever has recorded it."""
    return _is_made_by(work, line, change, own_changes) or _is_made_on_top_of(work, line, change)


def used_meanwhile(
    work: RepoSnapshot, line: Line, own_changes: Sequence[InterfaceChange], start: str, tip: str
) -> Iterator[tuple[str, Use]]:
    """The names that it breaks, and where the default branch has come to use them between `start` and `tip`."""
    broken = {query_about(each): each for each in own_changes if each["breaking"] or takes_away(each)}
    if not (broken and tip) or start in ("", tip):
        return
    for query, uses in search.uses_on(work.at_commit("", tip, start), broken).items():
        before, after = (work.trees.at(commit, [use.path for use in uses]) for commit in (start, tip))
        for use in uses:
            old, new = before(use.path), after(use.path)
            is_new = not (old and new and new.text) or new.text.split("\n")[use.line - 1] not in old.lines
            if is_new or (takes_away(broken[query]) and use.path not in line.paths):
                yield clean_key(query.key), use


def takes_away(change: InterfaceChange) -> bool:
    return change["how"] in ("removed", "renamed")


def query_about(change: InterfaceChange) -> Query:
    old, new = change["old"] or "", change["new"] or ""
    return query_for(change["key"], change["kind"], change["how"], old, new, change["source"])


def unread_languages(line: Line) -> Iterator[Unchecked]:
    for path in filter(has_no_reader, line.names):
        why = "hivemind does not read this language, so only known changes were looked for, as text"
        yield Unchecked(why, path=path)
    for path in line.names:
        if (language := queried_language_of(path)) and not QUERIED[language].is_reliable:
            why = "hivemind reads only removed and renamed names in this language, and misses some"
            yield Unchecked(why, path=path)


def authors_verdict(work: RepoSnapshot, line: Line, change: Change) -> Verdict | None:
    """Of someone else's branch. What they wrote after the merge was written for the new shape."""
    code = change["code"]
    if "detection" in change or not (change["breaking"] and line.author) or work.store.is_user(line.author):
        return None
    merge = work.trees.commit(code["commit"]) if code and code["landing"] == "merged" else ""
    is_later = work.trees.is_ancestor(merge, line.base) and all(e.written > work.trees.time_of(merge) for e in line.log)
    return work.store.read(partial(_said_by, line, change)) or ("adapted" if is_later else None)


def _said_by(line: Line, change: Change, plan: Index) -> Verdict | None:
    def giver(receipt: Operation) -> str | None:
        """One from a linked worktree speaks only for the branch that was there."""
        is_for_another = "worktree" in receipt and line.branch not in ("", receipt.get("branch"))
        return None if is_for_another else person_of(receipt["by"])

    found = versions_of(plan, (change["kind"], change["key"]))
    verdicts = (verdicts_on(each, found[n + 1 :], giver) for n, each in enumerate(found) if each.id == change["id"])
    return next(verdicts, {}).get(slug(line.author))


def _is_made_by(work: RepoSnapshot, line: Line, change: Change, own_changes: Sequence[InterfaceChange]) -> bool:
    """Whether its own commits bring that change. One that is not on the host has no traces to know it by."""
    code = change["code"]
    if not (code and code["landing"] == "unmerged" and line.head):
        return False
    if not code["traces"]:
        keys = {key for each in own_changes for key in (each["key"], each["key"].partition(".")[0])}
        is_its_authors = person_of(code["member"]) == slug(line.author)
        return is_its_authors and not keys.isdisjoint([*change["removed"], *change["reshaped"]])
    has = partial(work.trees.has, traces=code["traces"])
    return has(line.head) and not any(map(has, own_part(work, line).starts))


def _is_made_on_top_of(work: RepoSnapshot, line: Line, change: Change) -> bool:
    """Then all of this line is part of that branch, which is to adapt it."""
    code = change["code"]
    if line.has_uncommitted_work or not (code and code["landing"] == "unmerged" and line.commits):
        return False
    own_head = next((entry.commit for entry in line.log if not entry.parents[1:]), line.head)
    above = (each for each in work.pushed if each.tip and name_of(work, each.tip) == code["branch"])
    return any(own_head in each.by_commit for each in above) and not work.trees.has(line.head, code["traces"])
