"""index.db: operations by entry, and each entry as last folded. Derived, so it can always be thrown away."""

import json
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any, NamedTuple

from hivemind_helper import __version__
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.plan.entry import Entry, same_repository
from hivemind_helper.plan.inputs import folded
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Kind, Landing, Name, Operation, Repository, encode
from hivemind_helper.plan.schema import BadOperation, parse
from hivemind_helper.store.records import Card, Change, Loss
from hivemind_helper.store.tables import Tables, from_row
from hivemind_helper.store.viewpoint import Viewpoint

_TABLES = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE operations (kind TEXT, key TEXT, id TEXT, batch TEXT, line BLOB, logged INT, purged INT DEFAULT 0);
CREATE UNIQUE INDEX by_entry ON operations (kind, key, id);
CREATE INDEX by_batch ON operations (batch);
CREATE INDEX unlogged ON operations (id) WHERE NOT logged;
CREATE TABLE entries (kind TEXT, key TEXT, folded TEXT, open INT, created REAL, updated REAL,
    card TEXT, search TEXT, entry TEXT, PRIMARY KEY (kind, key));
CREATE INDEX by_folded_key ON entries (folded);
CREATE INDEX by_age ON entries (open, kind, created);
CREATE INDEX by_update ON entries (updated);
CREATE INDEX by_ending ON entries (open, kind, updated);
CREATE TABLE losses (key TEXT PRIMARY KEY, at REAL, loss TEXT);
CREATE TABLE published (kind TEXT, key TEXT, shown_key TEXT, at REAL, lasting INT, records TEXT,
    PRIMARY KEY (kind, key));
CREATE INDEX by_shown_key ON published (shown_key);
CREATE TABLE news (number INTEGER PRIMARY KEY, news TEXT);
CREATE TABLE sources (ref BLOB PRIMARY KEY, tip TEXT, segments TEXT);
CREATE TABLE skipped (source BLOB, part TEXT, reason TEXT, count INT, PRIMARY KEY (source, part, reason));
"""
_PLAN_KINDS = "kind IN ('goal', 'task', 'contract', 'decision', 'question')"
_CLOSED_AS = "open = 0 AND kind = ? AND json_extract(entry, '$.status') = ?"
_UNMERGED = """instr(records, '"landing":"unmerged"')"""
_AWAITS_A_PUSH = """(instr(records, '"merged_here_at":') AND NOT instr(records, '"has_no_host":'))"""
_MAX_WATCHED = 200  # entries
_BUSY_SECONDS = 90


class Skipped(NamedTuple):
    source: str
    reason: str
    operations: int


def _entry(text: str) -> Entry:
    try:
        return Entry(**from_row(text))
    except TypeError:
        raise sqlite3.DatabaseError("a garbled entry") from None


def _name(ref: str) -> bytes:
    return ref.encode(errors="surrogateescape")  # A ref's name need not be UTF-8.


class Index(Tables):
    """Satisfies plan.lookup.Plan."""

    def __init__(self, path: str, *, read_only: bool = False) -> None:
        """Raises sqlite3.DatabaseError for a file that is damaged."""
        super().__init__(path, read_only=read_only, patience=_BUSY_SECONDS)
        if not read_only:
            try:
                self._set_up()
            except BaseException:
                self.close()
                raise

    def _set_up(self) -> None:
        self.db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000")
        if not self.db.execute("SELECT 1 FROM sqlite_master").fetchone():
            with self.db:
                self.db.executescript(f"BEGIN; {_TABLES}")
                self.set_meta("version", __version__)
                self.start_feed()

    @classmethod
    def copy_in_memory(cls, path: str) -> "Index":
        """Empty, unless this release made the file."""
        index = cls(":memory:")
        with suppress(sqlite3.Error), closing(cls(path, read_only=True)) as file:
            if file.is_ours:
                file.db.backup(index.db)
        return index

    @property
    def is_ours(self) -> bool:
        return bool(self.meta("version") == __version__)

    @property
    def here(self) -> Repository | None:
        """The repository from which its entries are seen."""
        found: Repository | None = self.meta("repository")
        return found

    def see_from(self, here: Repository) -> None:
        """Raises sqlite3.DatabaseError if it must be built again for that."""
        if (before := self.here) == here:
            return
        query = " UNION ".join(
            f"SELECT json_extract(entry, '$.{at}') FROM entries" for at in ("repository", "code.source")
        )
        named = [from_row(row[0]) for row in self.db.execute(query) if row[0]]
        if any(same_repository(each, before) != same_repository(each, here) for each in named):
            raise sqlite3.DatabaseError("seen from another repository")
        self.set_meta("repository", here)

    def see_code_from(self, viewpoint: Viewpoint) -> list[Name]:
        """Returns the entries whose code looks different from there."""
        place, merges = [viewpoint.member, viewpoint.has_host], viewpoint.merges
        was_at, known = self.meta("viewpoint") or (place, dict[str, object]())
        if self.meta("viewpoint") != [place, merges]:
            self.set_meta("viewpoint", [place, merges])
        if was_at != place:
            return [entry.name for entry in self.with_changes()]
        differing = [id_ for id_ in {*known, *merges} if known.get(id_) != merges.get(id_)]
        return self.with_versions(differing) if differing else []

    def team(self) -> list[str]:
        return sorted({*(self.meta("writers") or ()), *self.people_with_refs()})

    def people_with_refs(self) -> list[str]:
        return list(self.meta("people") or ())

    def see_among(self, people_with_refs: list[str], writers: Iterable[str]) -> list[Name]:
        """Record the team. Returns the entries that may now be for someone else. Writers stay once their refs go."""
        before = set(self.team())
        self.set_meta("people", people_with_refs)
        self.set_meta("writers", sorted({*(self.meta("writers") or ()), *writers}))
        if before == set(self.team()):
            return []
        names = "json_extract(entry, '$.to'), json_extract(entry, '$.owner')"
        rows = self.db.execute(f"SELECT kind, key, {names} FROM entries WHERE kind IN ('task', 'question')")
        return [(kind, key) for kind, key, to, owner in rows if to or (owner and person_of(owner) == owner)]

    # Entries

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        return [_entry(row[0]) for row in self.db.execute(f"SELECT entry FROM entries WHERE {condition}", values)]

    def get(self, kind: str, key: str) -> Entry | None:
        return next(iter(self._entries("kind = ? AND key = ?", kind, key)), None)

    def named(self, folded_key: str) -> list[Entry]:
        return self._entries("folded = ? ORDER BY kind, key", folded_key)

    def open_entries(self, kind: Kind | None = None) -> list[Entry]:
        if kind:
            return self._entries("open = 1 AND kind = ? ORDER BY created, key", kind)
        return self._entries(f"open = 1 AND {_PLAN_KINDS} ORDER BY created, key")

    def held_by(self, member: str) -> list[Entry]:
        owned = "open = 1 AND kind = 'task' AND json_extract(entry, '$.owner') = ? ORDER BY created, key"
        return [task for task in self._entries(owned, member) if task.claim]

    def open_with(self, kind: Kind, field: str) -> list[Entry]:
        """Those in which this field is set."""
        condition = "open = 1 AND kind = ? AND instr(entry, ?) AND json_extract(entry, ?) IS NOT NULL ORDER BY created"
        return self._entries(condition, kind, f'"{field}":', f"$.{field}")

    def goals(self) -> list[Entry]:
        return self._entries("kind = 'goal' ORDER BY created, key")

    def tasks_that_may_be_for(self, goals: Iterable[str]) -> list[Entry]:
        """The unfinished ones that name one of these goals, or none."""
        named = "coalesce(json_extract(entry, '$.goal'), '') IN (SELECT value FROM json_each(?))"
        return self._entries(f"open = 1 AND kind = 'task' AND {named} ORDER BY created, key", json.dumps(["", *goals]))

    def crossed_entries(self) -> list[Entry]:
        return [entry for name in self.meta("crossed") or () if (entry := self.get(*name))]

    def put_crossed_entries(self, names: Iterable[Name]) -> None:
        self.set_meta("crossed", sorted(names))

    def misjudged_tasks(self) -> list[str]:
        """The keys of those whose status must be restated. plan/crossings.py says why."""
        return list(self.meta("misjudged") or ())

    def put_misjudged_tasks(self, keys: Iterable[str]) -> None:
        self.set_meta("misjudged", sorted(keys))

    def all_entries(self) -> list[Entry]:
        """The plan with what is finished and retired. No notes."""
        return self._entries(f"{_PLAN_KINDS} ORDER BY created, key")

    def imported_tasks(self) -> list[Entry]:
        keys = """SELECT key FROM operations WHERE kind = 'task' AND instr(CAST(line AS TEXT), '"origin":')"""
        return self._entries(f"kind = 'task' AND key IN ({keys}) ORDER BY created, key")

    def recently_changed(self, limit: int) -> list[Entry]:
        """Of any kind and status, latest first."""
        return self._entries("1 ORDER BY updated DESC LIMIT ?", limit)

    def latest_closed(self, kind: Kind, status: str, limit: int) -> list[Entry]:
        """Those that are done, answered or retired."""
        return self._entries(f"{_CLOSED_AS} ORDER BY updated DESC LIMIT ?", kind, status, limit)

    def closed(self, kind: Kind, status: str, limit: int) -> tuple[list[Entry], int]:
        """The same, and how many there are in all, for which every one is read."""
        (total,) = self.db.execute(f"SELECT count(*) FROM entries WHERE {_CLOSED_AS}", (kind, status)).fetchone()
        return self.latest_closed(kind, status, limit), total

    def finished_tasks(self) -> list[tuple[str, Landing | None]]:
        """The key and the landing of each, latest first. There may be too many to read whole."""
        query = f"SELECT key, json_extract(entry, '$.code.landing') FROM entries WHERE {_CLOSED_AS}"
        return list(self.db.execute(f"{query} ORDER BY updated DESC", ("task", "done")))

    def search(self, query: str, *, notes: bool, limit: int = -1) -> list[Entry]:
        """The open notes, or else any entries, that hold every word of the query as a substring. Latest first."""
        words = folded(query.encode(errors="replace").decode()).split()[:20]
        conditions = ["open = 1 AND kind = 'note'" if notes else "1", *["instr(search, ?)"] * len(words)]
        return self._entries(f"{' AND '.join(conditions)} ORDER BY created DESC, key LIMIT ?", *words, limit)

    def has_entries(self) -> bool:
        return bool(self.db.execute("SELECT 1 FROM entries").fetchone())

    def put_entry(self, entry: Entry, card: Card | None) -> None:
        texts = entry.key, entry.text, entry.answer, entry.reason, entry.progress
        search = folded("\n".join(filter(None, texts))).replace("\0", " ")
        row = (
            *entry.name,
            folded(entry.key),
            entry.is_open,
            entry.created,
            entry.updated,
            card and encode(card),
            search,
        )
        # Without the empty ones, so that `open_with` can tell by its name whether a field is set.
        fields = {name: value for name, value in vars(entry).items() if value not in (None, [], {})}
        self.db.execute("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, encode(fields)))

    def drop_entry(self, name: Name) -> None:
        self.db.execute("DELETE FROM entries WHERE kind = ? AND key = ?", name)

    def _records(self, query: str, *values: object) -> list[Any]:
        return [from_row(row[0]) for row in self.db.execute(query, values)]

    def cards(self) -> list[Card]:
        return self._records(f"SELECT card FROM entries WHERE open = 1 AND {_PLAN_KINDS} ORDER BY created, key")

    def answer_cards(self, limit: int) -> list[Card]:
        answered = "open = 0 AND kind = 'question' AND card IS NOT NULL"
        return self._records(f"SELECT card FROM entries WHERE {answered} ORDER BY updated DESC LIMIT ?", limit)

    def note_cards(self, since: float, until: float, limit: int) -> tuple[list[Card], int]:
        """The latest notes' cards, oldest first, and how many notes there are in all."""
        period = "FROM entries WHERE open = 1 AND kind = 'note' AND created BETWEEN ? AND ?"
        (total,) = self.db.execute(f"SELECT count(*) {period}", (since, until)).fetchone()
        return self._records(f"SELECT card {period} ORDER BY created DESC LIMIT ?", since, until, limit)[::-1], total

    def put_loss(self, key: str, at: float, loss: Loss | None) -> None:
        if loss:
            self.db.execute("REPLACE INTO losses VALUES (?, ?, ?)", (key, at, encode(loss)))
        else:
            self.db.execute("DELETE FROM losses WHERE key = ?", (key,))

    def losses(self, limit: int) -> list[Loss]:
        return self._records("SELECT loss FROM losses ORDER BY at DESC LIMIT ?", limit)

    def lost_tasks(self, since: float) -> list[tuple[Entry, Loss]]:
        """Latest first."""
        tables = "losses CROSS JOIN entries USING (key)"  # so that SQLite starts from the few losses
        query = f"SELECT entry, loss FROM {tables} WHERE kind = 'task' AND at > ? ORDER BY at DESC"
        return [(_entry(entry), from_row(loss)) for entry, loss in self.db.execute(query, (since,))]

    def put_published(self, name: Name, records: list[Change]) -> None:
        if not records:
            self.db.execute("DELETE FROM published WHERE kind = ? AND key = ?", name)
            return
        ties = [record["code"] for record in records if record["code"]]
        lasting = any(tie["landing"] == "unmerged" or (tie["landing"] == "merged" and tie["removed"]) for tie in ties)
        row = (*name, records[0]["key"], max(record["at"] for record in records), lasting, encode(records))
        self.db.execute("REPLACE INTO published VALUES (?, ?, ?, ?, ?, ?)", row)

    def published_changes(self, limit: int) -> list[Change]:
        """Of contracts and decisions. Unmerged code and removed names come first, and then the latest."""
        query = "SELECT records FROM published WHERE kind != 'task' ORDER BY lasting DESC, at DESC LIMIT ?"
        return [change for changes in self._records(query, limit) for change in changes]

    def awaited_tasks(self, limit: int) -> list[Change]:
        """The finished ones whose code is unmerged, or that an open task comes after. Latest first."""
        awaited = "SELECT value FROM entries, json_each(entry, '$.after') WHERE open = 1 AND kind = 'task'"
        condition = f"kind = 'task' AND ({_UNMERGED} OR key IN ({awaited}))"
        query = f"SELECT records FROM published WHERE {condition} ORDER BY key IN ({awaited}) DESC, at DESC LIMIT ?"
        found = [change for changes in self._records(query, limit) for change in changes]
        return sorted(found, key=lambda change: -change["at"])

    def unmerged_tasks(self, limit: int = 20) -> list[Entry]:
        """Finished ones, latest first."""
        keys = f"SELECT key FROM published WHERE kind = 'task' AND {_UNMERGED}"
        return self._entries(f"kind = 'task' AND key IN ({keys}) ORDER BY updated DESC LIMIT ?", limit)

    def with_changes(self) -> list[Entry]:
        return self._entries("(kind, key) IN (SELECT kind, key FROM published)")

    def with_versions(self, ids: Iterable[str]) -> list[Name]:
        query = "SELECT DISTINCT kind, published.key FROM published, json_each(?) WHERE instr(records, value)"
        return self.db.execute(query, (json.dumps([*ids]),)).fetchall()

    def versions_among(self, ids: Iterable[str]) -> set[str]:
        """Those of a contract or a decision."""
        kinds = "kind IN ('contract', 'decision')"
        query = f"SELECT id FROM operations WHERE {kinds} AND +id IN (SELECT value FROM json_each(?))"
        return {row[0] for row in self.db.execute(query, (json.dumps([*ids]),))}

    def with_code(self, since: float, limit: int) -> list[Name]:
        """The entries whose code is unmerged, then those that the host has yet to get, or that have moved since."""
        condition = f"""{_UNMERGED} OR {_AWAITS_A_PUSH} OR (at > ? AND instr(records, '"landing":"'))"""
        order = f"{_UNMERGED} > 0 DESC, {_AWAITS_A_PUSH} DESC, at DESC"
        query = f"SELECT kind, key FROM published WHERE {condition} ORDER BY {order} LIMIT ?"
        return self.db.execute(query, (since, limit)).fetchall()

    def watched(self) -> list[Entry]:
        """Those of them whose landing is followed."""
        names = self.with_code(time.time() - KEEP_SECONDS, _MAX_WATCHED)
        return [entry for name in names if (entry := self.get(*name))]

    # Operations

    def _operations(self, condition: str, *values: object) -> list[Operation]:
        try:
            return [parse(row[0]) for row in self.db.execute(f"SELECT line FROM operations WHERE {condition}", values)]
        except BadOperation:
            raise sqlite3.DatabaseError("a garbled operation") from None

    def operations(self, kind: str, key: str) -> list[Operation]:
        return self._operations("kind = ? AND key = ?", kind, key)

    def operation_count(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM operations").fetchone()[0])

    def has_operations(self) -> bool:
        return bool(self.db.execute("SELECT 1 FROM operations").fetchone())

    def all_operations(self) -> list[Operation]:
        return self._operations("1 ORDER BY rowid")

    def recent_operations(self, limit: int) -> list[Operation]:
        """Latest first, by their writers' clocks. Only the entries that changed or landed last are looked at."""
        latest = [
            "SELECT kind, key FROM entries ORDER BY updated DESC LIMIT ?1",
            "SELECT kind, key FROM published ORDER BY at DESC LIMIT ?1",
            "SELECT kind, key FROM operations ORDER BY rowid DESC LIMIT ?1",  # for receipts, which date neither
        ]
        changed = f"(kind, key) IN (SELECT * FROM ({' UNION '.join(f'SELECT * FROM ({each})' for each in latest)}))"
        at = "CASE WHEN json_valid(CAST(line AS TEXT)) THEN json_extract(CAST(line AS TEXT), '$.at') END"
        return self._operations(f"{changed} ORDER BY {at} DESC, rowid DESC LIMIT ?1", limit)

    def unlogged(self) -> list[Operation]:
        """Claims that are known from their refs alone."""
        return self._operations("NOT logged")

    def batch(self, batch: str) -> list[Name]:
        return self.db.execute("SELECT DISTINCT kind, key FROM operations WHERE batch = ?", (batch,)).fetchall()

    def add_operation(self, operation: Operation, line: bytes, logged: bool) -> bool:
        """Whether it is news. Of two different operations with one id, every clone keeps the same."""
        row = (operation["kind"], operation["key"], operation["id"], operation["batch"], line, logged)
        cursor = self.db.execute(
            "INSERT INTO operations VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT (kind, key, id) DO UPDATE"
            " SET line = excluded.line, batch = excluded.batch WHERE excluded.line < line AND NOT purged",
            row,
        )
        return cursor.rowcount > 0

    def mark_logged(self, id_: str) -> None:
        self.db.execute("UPDATE operations SET logged = 1 WHERE id = ? AND NOT logged", (id_,))

    def blank(self, operation: Operation) -> bool:
        """Store a purged operation's blank form. Whether it had not been purged before."""
        row = (encode(operation).encode(), operation["kind"], operation["key"], operation["id"])
        query = "UPDATE operations SET line = ?, purged = 1 WHERE kind = ? AND key = ? AND id = ? AND NOT purged"
        return self.db.execute(query, row).rowcount > 0

    def purged_lines(self) -> dict[str, bytes]:
        return dict(self.db.execute("SELECT id, line FROM operations WHERE purged"))

    # Where they came from

    def tips(self) -> dict[str, str]:
        return {
            ref.decode(errors="surrogateescape"): tip for ref, tip in self.db.execute("SELECT ref, tip FROM sources")
        }

    def segments(self, ref: str) -> dict[str, str]:
        row = self.db.execute("SELECT segments FROM sources WHERE ref = ?", (_name(ref),)).fetchone()
        return dict(from_row(row[0])) if row else {}

    def set_source(self, ref: str, tip: str, segments: dict[str, str]) -> None:
        self.db.execute("REPLACE INTO sources VALUES (?, ?, ?)", (_name(ref), tip, json.dumps(segments)))

    def drop_source(self, ref: str) -> None:
        self.db.execute("DELETE FROM sources WHERE ref = ?", (_name(ref),))
        self.db.execute("DELETE FROM skipped WHERE source = ?", (_name(ref),))

    def set_skipped(self, source: str, part: str, reasons: Iterable[tuple[str, int]]) -> None:
        self.db.execute("DELETE FROM skipped WHERE source = ? AND part = ?", (_name(source), part))
        self.db.executemany("INSERT INTO skipped VALUES (?, ?, ?, ?)", [(_name(source), part, *r) for r in reasons])

    def skipped(self) -> list[Skipped]:
        rows = self.db.execute("SELECT source, reason, sum(count) FROM skipped GROUP BY source, reason")
        return [Skipped(source.decode(errors="replace"), reason, count) for source, reason, count in rows]
