"""Operations in the making. A draft reads like the plan with them applied, and is stored whole or not at all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import inputs
from hivemind_helper.plan import operation as op
from hivemind_helper.plan.entry import AsSeenHere, Entry
from hivemind_helper.plan.fold import fold
from hivemind_helper.plan.history import heads, in_order, leaves
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.operation import Ack, Fields, Kind, Name, Operation
from hivemind_helper.plan.schema import BadOperation, parse
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.versions import Version, latest_receipts, worktrees_of

# From a text and the question that it answers, if any, to the text without secrets and the kinds that were removed.
Redactor = Callable[[str, str], tuple[str, list[str]]]


@dataclass(frozen=True)
class Author:
    member: str
    worktree: str
    source: op.Source = "person"
    session: str | None = None
    branch: str | None = None
    repository: op.Repository | None = None
    area: str = ""  # that they work in. Only a claim with no key needs it.
    written_from: op.Worktree | None = None  # None for the main worktree, and for what is no one worktree's doing

    @property
    def seat(self) -> Seat:
        return Seat(self.member, self.worktree)


class Draft:
    def __init__(
        self,
        plan: Plan,
        author: Author,
        now: float,
        new_id: Callable[[], str],
        redact: Redactor,
        as_seen_here: AsSeenHere = lambda tie: tie,
    ) -> None:
        self.author, self.now, self.new_id = author, now, new_id
        self.written: list[Operation] = []
        self.redacted: list[str] = []  # the kinds of secret that were taken out
        self.redactions = 0  # how many texts had any
        self._plan, self._redact, self._as_seen_here = plan, redact, as_seen_here
        self._team = plan.team()
        self._new: dict[Name, list[Operation]] = {}
        self._entries: dict[str, dict[Name, Entry]] = {}  # by folded key
        self.start_batch()

    def start_batch(self, *, quote: str | None = None, reason: str | None = None) -> None:
        """What follows is undone as one, and carries this quote and, unless it has its own, this reason."""
        self._batch, self._quote, self._reason = self.new_id(), quote, reason

    @contextmanager
    def aside(self) -> Iterator[None]:
        """What is put inside is a batch of its own, after which the present one goes on."""
        present = self._batch, self._quote, self._reason
        self.start_batch()
        try:
            yield
        finally:
            self._batch, self._quote, self._reason = present

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """A refusal inside takes back what was put inside, and nothing before it."""
        count, entries = len(self.written), {key: dict(named) for key, named in self._entries.items()}
        try:
            yield
        except Refusal:
            for operation in self.written[count:]:
                self._new[operation["kind"], operation["key"]].pop()
            del self.written[count:]
            self._entries = entries
            raise

    def safe(self, text: str, answering: str = "") -> str:
        """The text without secrets. In an answer, the question may be all that marks one."""
        clean, kinds = self._redact(text, answering)
        self.redacted += [kind for kind in kinds if kind not in self.redacted]
        self.redactions += bool(kinds)
        return clean

    def safe_as(self, name: str, text: str) -> str:
        """The same for the value of something, whose name may be all that marks one bare word as a secret."""
        text = self.safe(text)
        if len(text.split()) == 1 and not self._redact(f"{name}: {text}", "")[0].endswith(text):
            return self.safe(f"{name}: {text}").rpartition(": ")[2]
        return text

    def put(
        self,
        name: Name,
        fields: Fields,
        *,
        breaking: bool = False,
        reason: str | None = None,
        ack: Ack | None = None,
        purge: list[str] | None = None,
        code: op.TieUpdate | None = None,
        stands: dict[str, bool] | None = None,
        id_: str | None = None,
        origin: op.Origin | None = None,
        rival_texts: Sequence[str] = (),
    ) -> Entry:
        """Overwrite every version of these fields seen so far. That takes one operation, unless they need `_parts`."""
        kind, key = name
        history = in_order(self.operations(kind, key))
        fields, parts = _parts(fields, rival_texts)
        if fields.get("answer") and (question := self.get(kind, key)):
            fields = fields.copy()
            fields["answer"] = self.safe(fields["answer"], f"{question.key}: {question.text}")
        seen = [*(head for field in fields for head in heads(history, field)), *leaves(history)]
        record: dict[str, Any] = {
            "v": op.FORMAT,
            "id": id_ or self.new_id(),
            # A millisecond apart, so that the tasks of one call keep their order.
            "at": round(self.now + min(len(self.written), 5000) / 1000, 3),
            "by": self.author.member,
            "source": self.author.source,
            "kind": kind,
            "key": key,
            "set": self.safe_fields(fields),
            "parents": list(dict.fromkeys(operation["id"] for operation in seen))[: op.MAX_PARENTS],
            "batch": self._batch,
        }
        names_its_branch = kind == "contract" or (kind == "task" and (reason or fields.get("status") == "doing"))
        optional = {
            "session": self.author.session,
            "worktree": self.author.written_from,
            "branch": self.safe(self.author.branch or "")[: op.MAX_ITEM_CHARS] if names_its_branch else None,
            "breaking": breaking,
            "reason": self.safe(reason or self._reason or "")[: op.MAX_REMARK_CHARS],
            "quote": self.safe(self._quote or "")[: op.MAX_REMARK_CHARS],
            "ack": ack,
            "purge": purge,
            "code": code and self.safe_fields(code),
            "stands": stands,
            "origin": origin,
        }
        operation = _validated(record | {field: value for field, value in optional.items() if value})
        # The lowest id is shown first. No part has seen another, so the fold merges them.
        part_ids, beside = sorted(self.new_id() for _ in parts), {"parents": [operation["id"]], "breaking": None}
        operations = [operation]
        for part_id, part in zip(part_ids, parts, strict=True):
            whole = operation | beside | {"id": part_id, "set": self.safe_fields(part)}
            operations.append(_validated({field: value for field, value in whole.items() if value}))
        entry = fold([*history, *operations])
        if entry is None:
            raise Refusal(f"There is no {kind} `{key}`.", "Add it first.", field="key")
        entry.see_from(self.author.repository, self._as_seen_here)
        entry.see_among(self.team())
        self.written += operations
        self._new.setdefault(name, []).extend(operations)
        self._entries.setdefault(inputs.folded(key), {})[name] = entry
        return entry

    def own_receipt(self, version: Version) -> Operation | None:
        ours = latest_receipts(version.receipts, worktrees_of(self.author.member))
        return ours.get(op.worktree_id(self.author.written_from))

    def safe_fields(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {field: self._safe_value(field, value) for field, value in fields.items()}

    def _safe_value(self, field: str, value: Any) -> Any:
        if field in ("text", "answer", "branch", "into"):
            return self.safe(value)
        if field in ("paths", "symbols", "removed", "added", "retyped"):
            return [self.safe(item) for item in value]
        return value

    def get(self, kind: str, key: str) -> Entry | None:
        return self._entries.get(inputs.folded(key), {}).get((kind, key)) or self._plan.get(kind, key)

    def named(self, folded_key: str) -> list[Entry]:
        stored = {entry.name: entry for entry in self._plan.named(folded_key)}
        return list((stored | self._entries.get(folded_key, {})).values())

    def open_entries(self, kind: Kind | None = None) -> list[Entry]:
        entries = {entry.name: entry for entry in self._plan.open_entries(kind)}
        for written in self._entries.values():
            entries |= written
        kinds = (kind,) if kind else op.PLAN_KINDS
        return [entry for entry in entries.values() if entry.is_open and entry.kind in kinds]

    def goals(self) -> list[Entry]:
        written = (self.get(*name) for name in self._new if name[0] == "goal")
        return list({goal.key: goal for goal in (*self._plan.goals(), *written) if goal}.values())

    def crossed_entries(self) -> list[Entry]:
        return self._plan.crossed_entries()

    def operations(self, kind: str, key: str) -> list[Operation]:
        return [*self._plan.operations(kind, key), *self._new.get((kind, key), ())]

    def reworded(self) -> list[list[Operation]]:
        """For each entry whose text this draft writes, what was stored of it before."""
        names = {(operation["kind"], operation["key"]) for operation in self.written if "text" in operation["set"]}
        return [history for name in sorted(names) if (history := self._plan.operations(*name))]

    def team(self) -> list[str]:
        return self._team

    def batch(self, batch: str) -> list[Name]:
        return self._plan.batch(batch)

    def imported_tasks(self) -> list[Entry]:
        return self._plan.imported_tasks()


def _parts(fields: Fields, rival_texts: Sequence[str]) -> tuple[Fields, list[dict[str, Any]]]:
    """What only concurrent writes can leave is written as such: rival texts, and a list that is too long for one.

    Returns the fields to write first, and those of the operations that follow side by side.
    """
    first: Any = dict(fields)
    values: dict[str, list[Any]] = {"text": [fields["text"], *rival_texts]} if rival_texts else {}
    for name in op.MERGED_LISTS:
        if len(items := first.get(name, [])) > op.MAX_LIST_ITEMS:
            values[name] = [items[at : at + op.MAX_LIST_ITEMS] for at in range(0, len(items), op.MAX_LIST_ITEMS)]
            first[name] = []  # Or each part would seem to remove what it lacks.
    count = max(map(len, values.values()), default=0)
    return first, [{name: each[at] for name, each in values.items() if each[at:]} for at in range(count)]


def _validated(record: dict[str, Any]) -> Operation:
    # Through the readers' own check, so that nothing is acknowledged that teammates would skip.
    try:
        return parse(op.encode(record).encode(errors="replace"))
    except BadOperation as error:
        raise Refusal(f"The {record['kind']} cannot be stored: {error}.", "Shorten it.", field="text") from None
