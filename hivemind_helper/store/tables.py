"""Opening index.db, and the part of it that hooks read. They run with no third-party package, which index.py needs."""

import json
import os
import re
import sqlite3
from collections.abc import Callable
from typing import Any, NamedTuple

from hivemind_helper.plan.operation import encode
from hivemind_helper.store.records import Change, News

INDEX = "index.db"
KEPT_NEWS = 1000  # A reader that is further behind is briefed again.
_NOT_DAMAGE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY", "SQLITE_PERM")


class FeedPosition(NamedTuple):
    """In the order in which news has reached this clone."""

    feed: str  # a random name. The feed starts afresh with the index, and after a purge or a flood of news.
    number: int

    def still_has(self, earlier: "FeedPosition") -> bool:
        """Whether all the news since then can be read."""
        return self.feed == earlier.feed and self.number - earlier.number <= KEPT_NEWS


def is_damage(error: sqlite3.Error) -> bool:
    return not getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE)


def from_row(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, TypeError):
        raise sqlite3.DatabaseError("a garbled row") from None


class Tables:
    def __init__(self, path: str, *, read_only: bool, patience: float) -> None:
        """Readers take no lock of ours, so SQLite makes them and a writer take turns, for up to `patience` seconds."""
        address = re.sub(rb"[%?#]", lambda sign: b"%%%02x" % ord(sign[0]), os.fsencode(path))
        self.db = sqlite3.connect(b"file:" + address + (b"?mode=ro" if read_only else b""), patience, uri=True)
        if read_only:
            self.db.execute("BEGIN")  # So that all its queries see one state.

    def close(self) -> None:
        self.db.close()

    def meta(self, name: str) -> Any:
        row = self.db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
        return from_row(row[0]) if row else None

    def set_meta(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (name, json.dumps(value)))

    @property
    def latest_news(self) -> FeedPosition:
        return FeedPosition(self.meta("feed"), self.db.execute("SELECT max(number) FROM news").fetchone()[0] or 0)

    def news_since(self, position: FeedPosition) -> dict[int, News] | None:
        """By number. None if that is no longer known."""
        if not self.latest_news.still_has(position):
            return None
        rows = self.db.execute("SELECT number, news FROM news WHERE number > ?", (position.number,))
        return {number: from_row(news) for number, news in rows}

    def add_news(self, arrived: list[News]) -> None:
        self.db.executemany("INSERT INTO news (news) VALUES (?)", [(encode(news),) for news in arrived])
        self.db.execute("DELETE FROM news WHERE number <= ?", (self.latest_news.number - KEPT_NEWS,))

    def revise_news(self, kind: str, key: str, revised: Callable[[News], News]) -> None:
        """Of one entry, for those who have yet to be told. `key` is cleaned."""
        rows = self.db.execute("SELECT number, news FROM news WHERE instr(news, ?)", (encode(key),)).fetchall()
        for number, news in ((number, from_row(text)) for number, text in rows):
            if (news["kind"], news["key"]) == (kind, key) and (now := revised(news)) != news:
                self.db.execute("UPDATE news SET news = ? WHERE number = ?", (encode(now), number))

    def start_feed(self) -> None:
        self.db.execute("DELETE FROM news")
        self.set_meta("feed", os.urandom(6).hex())

    def changes(self) -> list[Change]:
        """Those that this clone follows, published and detected. store/changes.py says which."""
        return list(self.meta("changes") or ())

    def changes_to(self, kind: str, key: str) -> list[Change]:
        """Of one entry, whether or not they are among those. `key` is cleaned."""
        rows = self.db.execute("SELECT records FROM published WHERE kind = ? AND shown_key = ?", (kind, key))
        return [change for row in rows for change in from_row(row[0])]
