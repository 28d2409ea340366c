"""The ledger's unmerged changes: those that footprints have, and those that pushed branches do."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.heads import line_id
from hivemind_helper.code import branches, parsing, sharing
from hivemind_helper.code.branches import Unchecked
from hivemind_helper.code.breaks import read, search
from hivemind_helper.code.breaks.known import KnownChanges, is_merged_as, subject_of
from hivemind_helper.code.checkouts import read_checkout
from hivemind_helper.code.landing.judge import landing_of
from hivemind_helper.code.landing.link import shares_code
from hivemind_helper.code.landing.local import local_merge
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.ownership import built_on
from hivemind_helper.code.sharing import MAX_BREAKS, Footprint, line_of, place_of
from hivemind_helper.languages.affected import query_for
from hivemind_helper.plan.member import person_of, slug
from hivemind_helper.plan.operation import UNDONE_LANDINGS, Code, Landing, Place
from hivemind_helper.store import detected
from hivemind_helper.store.detected import Break, Detected, id_of
from hivemind_helper.sync.listing import read_listing

T = TypeVar("T")
_COARSE_SECONDS = 3600


@dataclass
class _Work:
    """A line of work, by its footprint or by its pushed commits."""

    member: str  # or the name of an author who has no hivemind
    branch: str
    worktree: str
    place: Place
    base: str
    at: float
    files: int
    changes: list[Break] | None  # None where they are not shared
    searchable: Line | None  # its code, where we have that and no clone says what it uses
    uses: Sequence[str] = ()
    elsewhere: str = ""  # its repository, if that is not ours
    on_fork: bool = False
    head: str = ""  # for a footprint of this clone's

    @property
    def id(self) -> tuple[str, str]:
        return self.member, line_id(self.branch, self.worktree)


def _line_of(each: Detected) -> tuple[str, str]:
    return each["code"]["member"], line_id(each["code"]["branch"], each["code"]["worktree"])


def _speaks_for(pushed: Line, member: str, footprint: Footprint) -> bool:
    """Whether it has the branch's breaks, as its author has them now. It leaves out those of others' commits."""
    has_seen_it = pushed.head in (footprint["head"], *footprint.get("commits", ()))
    return "changes" in footprint and has_seen_it and all(slug(e.author) == person_of(member) for e in pushed.log)


class UnmergedBreaks:
    def __init__(self, work: RepoSnapshot, known: KnownChanges, lines: Sequence[Line], seconds: float | None) -> None:
        """Someone is at work in `lines`. Pushed branches that are new to us are read for that many `seconds`."""
        self._work, self._trees, self._known, self._here = work, work.trees, known, lines
        self._deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        self._shared = sharing.everyones(work.store)
        self.unread: list[Unchecked] = []
        self.is_out_of_time = False
        footprints = [(member, line) for member, each in sorted(self._shared.items()) for line in each["lines"]]
        described = [(member, line, branches.behind_a_footprint(work, member, line)) for member, line in footprints]
        self._lines = [self._described(*each) for each in described]
        for line in branches.followed(work):
            owners = [
                (member, each) for member, each, pushed in described if pushed is line and not each.get("borrowed")
            ]
            if not any(_speaks_for(line, *owner) for owner in owners):
                self._lines += self._read(line, owners[0] if owners else None)

    def _described(self, member: str, line: Footprint, pushed: Line | None) -> _Work:
        work, elsewhere, head = self._work, "", ""
        if not work.is_this_repository(line["repository"], line["base"]):
            elsewhere, pushed = line.get("name") or f"of {member}", None
        elif member == work.store.member:
            head = work.trees.commit(line["head"])
            is_left = head and not (line["worktree"] or line.get("merged_here"))
            pushed = work.at_commit(line["branch"], head) if is_left else None
        where = line["branch"], line["worktree"], place_of(line), line["base"]
        changes, uses, on_fork = line.get("changes"), line.get("uses", ()), line.get("on_fork", False)
        return _Work(member, *where, line["at"], len(line["files"]), changes, pushed, uses, elsewhere, on_fork, head)

    def _read(self, line: Line, owner: tuple[str, Footprint] | None) -> Iterator[_Work]:
        work = self._work
        assert line.tip
        member = owner[0] if owner else branches.member_behind(work, line.author) or line.author or "someone"
        branch, worktree = branches.name_of(work, line.tip), ""
        if member == work.store.member:  # It is its own to the line of work that it was pushed from.
            copies = [each for each in self._here if branches.is_copy_of(work, line, each)]
            here = [(owner[1]["branch"], owner[1]["worktree"])] if owner else [(e.branch, e.worktree) for e in copies]
            branch, worktree = next(iter(here), (branch, ""))
        question = self._trees.scope, "breaks", line.base, line.head, [*built_on(work, line)]
        why = "it has not been read yet"
        try:
            changes = self._in_time(question, lambda: read.of_pushed(work, line))
        except (parsing.ParserError, GitError) as error:
            changes, why = None, f"its interfaces could not be read: {error}"
        if changes is None:
            self.unread.append(Unchecked(why, branch))
        else:
            found = _Work(member, branch, worktree, "host", line.base, line.tip.moved, len(line.paths), changes, line)
            yield replace(found, on_fork=line.tip.remote in work.forks)

    def follow(self) -> None:
        """The unmerged ones are those that some line of work has now."""
        carriers: dict[str, list[tuple[_Work, Break]]] = {}
        for line in self._lines:
            for change in line.changes or ():
                carriers.setdefault(id_of(change), []).append((line, change))
        for id_, found in carriers.items():
            self._note(found, self._known.changes.get(id_))
        for each in [each for each in self._known.changes.values() if each["id"] not in carriers]:
            if "elsewhere" in each["code"]:
                self._take_its_authors_word(each)
            elif each["code"]["landing"] == "unmerged":
                self._settle(each)

    def _note(self, carriers: list[tuple[_Work, Break]], known: Detected | None) -> None:
        # A branch that is built on another has its changes too, and more.
        was = known["code"] if known else None
        author, its_line = was and was["member"], known and _line_of(known)

        def distance(carrier: tuple[_Work, Break]) -> tuple[bool, bool, bool, int]:
            line = carrier[0]
            is_still_at_it = line.id == its_line and line.worktree and line.member == self._work.store.member
            return line.member != author, not is_still_at_it, line.place != "host", line.files

        line, change = min(carriers, key=distance)
        code = _code_in(line, change)
        if (
            line.head
            and line.place == "commit"
            and change["traces"]
            and not self._trees.has(line.head, change["traces"])
        ):
            code["place"] = "tree"  # Its commits are other work, and a merge would not bring this.
        if was and was["landing"] == "reverted" and not self._trees.is_ancestor(was["commit"], line.base):
            return
        landing = was["landing"] if was else landing_of(self._work, code).landing
        if landing != "merged" and not self._has_been_merged_since(line, change):
            is_ours = all(carrier.head for carrier, _ in carriers)
            each = self._known.note(change, code, line.at, is_read_here=is_ours)
            is_ahead = line.at > self._known.now + 1  # as by a teammate's fast clock
            # Coarse, or each edit on its branch would have every worktree searched for its uses again.
            is_close = known and was and was["landing"] == "unmerged" and 0 <= line.at - known["at"] < _COARSE_SECONDS
            each["at"] = each["made"] if is_ahead else known["at"] if known and is_close else int(line.at)

    def _has_been_merged_since(self, line: _Work, change: Break) -> bool:
        """Its author has pushed it, and has been away since: the footprint still has it as unpushed."""
        merged = (each for each in self._known.in_state("merged") if is_merged_as(change, each["change"]))
        return any(not self._trees.is_ancestor(each["code"]["commit"], line.base) for each in merged)

    def _authors_word(self, each: Detected) -> Landing | None:
        shared = self._shared.get(each["code"]["member"])
        return shared["landed"].get(each["id"]) if shared else None

    def _take_its_authors_word(self, each: Detected) -> None:
        """Only a clone of that repository can see what has become of it."""
        code, landing = each["code"], self._authors_word(each)
        if landing and landing != code["landing"]:
            self._known.turn(each, landing)
        elif code["landing"] == "unmerged" and self._is_superseded(each):
            del self._known.changes[each["id"]]

    def _is_superseded(self, each: Detected) -> bool:
        return any(
            subject_of(other["change"]) == subject_of(each["change"])
            and other["code"]["landing"] not in UNDONE_LANDINGS
            for other in self._known.changes.values()
            if other is not each and other["made"] >= each["made"]
        )

    @cached_property
    def _branches_out_of_sight(self) -> set[str]:
        return {each.branch for each in (*self.unread, *branches.unreadable(self._work))}

    def _settle(self, each: Detected) -> None:
        """One that no line of work has any more, as far as we can see. Without proof, nothing is said of it."""
        work, code = self._work, each["code"]
        is_out_of_sight = code["place"] == "host" and code["branch"] in self._branches_out_of_sight
        if self._is_superseded(each):
            del self._known.changes[each["id"]]
        elif (course := landing_of(work, code)).landing and course.commit:
            self._known.turn(each, course.landing, course.commit)
        elif code["member"] == work.store.member and (merge := local_merge(work, code)):
            self._known.turn(each, merge["landing"], merge["commit"])
            code.update({"into": merge["into"], "merged_here_at": merge["at"]})
        elif work.has_the_hosts_tip and not is_out_of_sight:
            if self._is_given_up(each):
                # No review can have reworded it past recognition: the default branch's shapes have been read.
                self._known.turn(each, "abandoned")
            else:
                del self._known.changes[each["id"]]

    def _is_given_up(self, each: Detected) -> bool:
        """A footprint also goes when its author stops sharing, and a branch when it gets old."""
        work, code = self._work, each["code"]
        is_pushed = code["place"] == "host"
        lines = [
            e
            for e in self._lines
            if e.id == _line_of(each) or (is_pushed and e.place == "host" and e.branch == code["branch"])
        ]
        if lines:
            return any(line.changes is not None and len(line.changes) < MAX_BREAKS for line in lines)
        if self._authors_word(each) == "abandoned" or (code["member"] == work.store.member and not is_pushed):
            return code["member"] != work.store.member or shares_code(work.store)
        ended = {line_of(line) for line in sharing.theirs(work.store).get(code["member"], ())}
        tips = [tip for tip in work.tips if branches.name_of(work, tip) == code["branch"]]
        is_emptied = any(line.tip in tips and not line.paths for line in work.pushed)
        remote = code["branch"].partition("/")[0] if code.get("on_fork") else ""
        is_listed = remote in ("", *work.forks) and bool(read_listing(work.store, remote).heads)
        return _line_of(each)[1] in ended or (is_pushed and (is_emptied or (is_listed and not tips)))

    def find_users(self) -> None:
        """Of our own. A teammate's clone says what its work uses, and a pushed branch can be searched without it."""
        unpushed = *self._known.in_state("unmerged"), *(self._known.merged_here() if self._work.trunk.tip else ())
        own = [each for each in unpushed if each["code"]["member"] == self._work.store.member]
        for each in own:
            each["users"] = []
        for line in (*self._lines, *self._where_work_meets()) if own else ():
            carried = set(map(id_of, line.changes or ()))
            others = [each for each in own if _line_of(each) != line.id and each["id"] not in carried]
            used = {*line.uses, *self._used_on(line.searchable, [each["change"] for each in others])}
            for each in others:
                is_known = line.id in (
                    (member, line_id(branch, worktree)) for member, branch, worktree in each["users"]
                )
                if each["change"]["key"] in used and not is_known:
                    each["users"].append([line.member, line.branch, line.worktree])

    def _where_work_meets(self) -> Iterator[_Work]:
        """With no remote the default branch has no footprint, though what is merged there may use a name."""
        for line in filter(self._work.is_where_work_meets, self._here):
            if uses := line.checkout and read_checkout(line.checkout)["used"]:
                yield _Work(self._work.store.member, line.branch, line.worktree, "commit", "", 0, 0, None, None, uses)

    def _used_on(self, line: Line | None, changes: list[Break]) -> list[str]:
        """The keys of those that it uses, and is not built on."""

        def search_it(line: Line) -> list[str]:
            queries = [
                query_for(each["key"], each["kind"], each["how"], each["old"], each["new"], each["source"])
                for each in changes
            ]
            found = search.uses_on(line, queries)
            used = (change for change, query in zip(changes, queries, strict=True) if found.get(query))
            return [change["key"] for change in used if not self._trees.has(line.head, change["traces"])]

        if not (line and changes):
            return []
        with suppress(parsing.ParserError):
            return (
                self._in_time((self._trees.scope, "uses", line.base, line.head, changes), lambda: search_it(line)) or []
            )
        return []

    def _in_time(self, question: object, work_out: Callable[[], list[T]]) -> list[T] | None:
        """None if it is not known yet, and must wait for the next look."""
        if MEMORY.get(question) is None and time.monotonic() > self._deadline:
            self.is_out_of_time = True
            return None
        return MEMORY.recall(question, work_out)


def _code_in(line: _Work, change: Break) -> Code:
    """Without a `head`: a footprint does not say which of its commits has a change."""
    code = detected.code_of(change, line.member)
    code.update({"branch": line.branch, "worktree": line.worktree, "place": line.place})
    if line.on_fork:
        code["on_fork"] = True
    return {**code, "traces": [], "elsewhere": line.elsewhere} if line.elsewhere else {**code, "base": line.base}
