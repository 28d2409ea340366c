"""What a model's item may do to the plan. The prompt asks; this enforces."""

import itertools
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from typing import Literal

from pydantic import BaseModel

from hivemind_helper.clone.location import Clone
from hivemind_helper.curator.pending import PendingTurn
from hivemind_helper.errors import Refusal
from hivemind_helper.plan import editing, tasks
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Addition
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.inputs import folded
from hivemind_helper.plan.lookup import Plan, candidates
from hivemind_helper.plan.operation import Name
from hivemind_helper.plan.text import clean_key
from hivemind_helper.plan.wording import UNDONE
from hivemind_helper.store.tables import INDEX, FeedPosition, Tables

MAX_ITEMS = 8
_QUOTE_CHARS = 240
_TEXT_CHARS = 1200
_FILLER = frozenset(("a", "an", "the", "we", "ll", "will", "now", "is", "are", "our"))
_MIN_QUOTE_BYTES = 8
_LINE_MARKS = re.compile(r"^\s*\|?\s*[+-]?", re.MULTILINE)
_OUR_INSERTS = re.compile(r"\[redacted\]|\[…\]|… \[shortened\]")
_TYPOGRAPHY = str.maketrans("‘’“”", "''\"\"", "`*")


class InferredItem(BaseModel):
    quote: str
    kind: Literal["contract", "decision", "task", "note"]
    action: Literal["set", "start", "done", "retire"] = "set"
    key: str = ""
    text: str = ""
    breaking: bool = False


class LaterWrites:
    """What was written to the plan after a turn began. The turn knew nothing of it, so must not overwrite it.

    It goes by order of arrival in this clone, as a teammate's clock may be wrong. Make it under the write lock.
    """

    def __init__(self, clone: Clone, plan: Plan, turn: PendingTurn) -> None:
        self._plan, self._turn = plan, turn
        self._arrived = self._read_arrivals(clone)

    def has(self, entry: Entry, field: str) -> bool:
        """`field` is text or status."""
        if self._arrived is not None:
            return (entry.kind, clean_key(entry.key), field) in self._arrived
        # The change feed has been rotated since, or the agent does not report prompts. Clocks are all that is left.
        return any(
            field in write["set"] and write["at"] >= self._turn.began
            for write in self._plan.operations(*entry.name)
            if not self._is_our_inference(write["source"], write.get("session"))
        )

    def _is_our_inference(self, source: str, session: str | None) -> bool:
        return (source, session) == ("inferred", self._turn.session)

    def _read_arrivals(self, clone: Clone) -> set[tuple[str, str, str]] | None:
        feed, _, number = self._turn.mark.partition(" ")
        try:
            with closing(Tables(clone.path(INDEX), read_only=True, patience=1)) as tables:
                since = tables.news_since(FeedPosition(feed, int(number)))
        except (sqlite3.Error, ValueError):
            return None
        if since is None:
            return None
        arrived = set()
        for change in since.values():
            before, after = change["before"], change["after"]
            if not self._is_our_inference(change["source"], change["session"]):
                name, moved = (change["kind"], change["key"]), before and before["status"] != after["status"]
                if moved:
                    arrived.add((*name, "status"))
                # A change to neither is someone confirming the text as it stands.
                if not (moved and before and before["text"] == after["text"]):
                    arrived.add((*name, "text"))
        return arrived


class Inference:
    """One answer against one draft. A method raises Refusal to drop its item; the cause never quotes the item."""

    def __init__(
        self, draft: Draft, turn: PendingTurn, later: LaterWrites, known: list[Entry], shown_whole: set[Name]
    ) -> None:
        """`known` holds the entries of any status, and the recent notes."""
        self._draft, self._turn, self._later, self._known, self._shown_whole = draft, turn, later, known, shown_whole

    def apply(self, items: list[InferredItem]) -> list[str]:
        """What became of each item, for the log."""
        results = []
        for item in items[:MAX_ITEMS]:
            try:
                with self._draft.savepoint():
                    self._apply(item)
                results.append(f"{item.action} {item.kind}: written")
            except Refusal as refusal:
                results.append(f"{item.action} {item.kind}: dropped. {refusal.cause}")
        return results

    def _apply(self, item: InferredItem) -> None:
        self._check_quote(item.quote)
        if len(item.text) > _TEXT_CHARS:
            raise Refusal("It is too long.")
        self._draft.start_batch(quote=self._draft.safe(item.quote.strip())[:_QUOTE_CHARS])
        if item.kind == "note":
            if item.action != "set":
                raise Refusal("A note can only be added.")
            self._add_note(item.text)
            return
        entry = self._existing(item)
        if entry:
            self._check_open_to_inference(entry, item)
        if item.action == "retire":
            self._retire(entry, item)
        elif item.kind == "task":
            self._move_task(entry, item)
        elif entry:
            self._update(entry, item)
        else:
            self._add(item)

    def _check_quote(self, quote: str) -> None:
        parts = self._turn.parts
        first_hand = [part.text for part in parts if part.kind in ("prompt", "edit", "command")]
        if is_quoted_from(quote, [*first_hand, *self._turn.commits]):
            return
        if not is_quoted_from(quote, [part.text for part in parts if part.kind in ("reply", "earlier")]):
            raise Refusal("Its quote is not in the turn or the commits.")
        if is_quoted_from(quote, [entry.text for entry in self._known]):
            raise Refusal("Its quote is the agent repeating the plan.")

    def _existing(self, item: InferredItem) -> Entry | None:
        for key in (item.key, item.key.strip("` ").removeprefix(f"{item.kind}:")):
            item.key = editing.stored_key(self._draft, item.kind, key)
            if entry := self._draft.get(item.kind, item.key):
                return entry
        return None

    def _check_open_to_inference(self, entry: Entry, item: InferredItem) -> None:
        if not entry.is_open:
            raise Refusal(f"The entry is {entry.status}.")
        if entry.conflicts:
            raise Refusal("The entry has a conflict, which is for people to settle.")
        if entry.status == "doing" and not tasks.is_held_by(entry, self._draft.author):
            raise Refusal("The task is someone else's.")
        history = in_order(self._draft.operations(*entry.name))
        for earlier, following in itertools.pairwise(history):
            reopened = earlier["set"].get("status") in ("doing", "done") and following["set"].get("status") == "open"
            restored = earlier["set"].get("retired") and following["set"].get("retired") is False
            if earlier["source"] == "inferred" and (reopened or restored or following.get("reason") == UNDONE):
                same_text = _same_words(earlier["set"].get("text", ""), item.text) and item.text
                quote = earlier.get("quote", "")
                same_evidence = is_quoted_from(item.quote, [quote]) or is_quoted_from(quote, [item.quote])
                if same_text or same_evidence or earlier.get("session") == self._turn.session:
                    raise Refusal("Someone took this back before.")

    def _check_not_written_since(self, entry: Entry, *fields: str) -> None:
        if any(self._later.has(entry, field) for field in fields):
            raise Refusal("The entry was written after the turn began.")

    def _check_new(self, text: str, *kinds: str) -> None:
        """Retired entries count, so that a new key does not bring one back."""
        drafted = [write["set"].get("text", "") for write in self._draft.written if write["kind"] in kinds]
        clean = self._draft.safe(text)
        if any(_same_words(clean, other) for other in (*(e.text for e in self._known if e.kind in kinds), *drafted)):
            raise Refusal("It repeats the plan.")

    def _add_note(self, text: str) -> None:
        self._check_new(text, "note", "decision", "contract")
        editing.add_note(self._draft, text)

    def _add(self, item: InferredItem) -> Entry:
        if item.kind == "contract":  # Only one with a like key counts: others may well share a text, such as "uuid".
            namesakes = candidates(self._draft, item.key, item.kind)
            if any(_same_shape(other.text, item.text) or not other.is_open for other in namesakes):
                raise Refusal("It repeats the plan.")
        else:
            self._check_new(item.text, item.kind, "goal")
        addition = Addition(item.kind, item.key, item.text, _is_breaking(item), self._paths(item) or None)
        return editing.add(self._draft, addition).entry

    def _paths(self, item: InferredItem) -> list[str]:
        """The file that the quote is from, which is better evidence than a model's word."""
        edits = [part for part in self._turn.parts if part.path and item.kind == "contract"]
        return [part.path for part in edits if is_quoted_from(item.quote, [part.text])][-1:]

    def _update(self, entry: Entry, item: InferredItem) -> None:
        text = self._draft.safe(item.text)
        if (_same_shape if item.kind == "contract" else _same_words)(entry.text, text):
            raise Refusal("It repeats the plan.")
        self._check_not_written_since(entry, "text")
        if entry.name not in self._shown_whole and len(entry.text) > 2 * len(text) + 100:
            # Writing over a text that the model has not read would lose the rest of it.
            self._add_note(f"The {entry.label} may be out of date{' (breaking)' if _is_breaking(item) else ''}: {text}")
            return
        paths = None if entry.paths else self._paths(item) or None
        editing.add(self._draft, Addition(item.kind, entry.key, text, _is_breaking(item), paths))

    def _move_task(self, task: Entry | None, item: InferredItem) -> None:
        if task is None:
            task = self._add(item)
            if item.action == "set":
                return
        elif task.status == "open":
            self._check_not_written_since(task, "status")
        if item.action == "done":
            tasks.finish(self._draft, task.key)
        elif item.action == "start" and task.status == "open":
            tasks.claim(self._draft, task.key)
        elif task.status == "doing" and not any(
            _same_words(item.text, said) for said in ("", task.text, task.reason or "")
        ):
            tasks.report_progress(self._draft, task.key, item.text)
        else:
            raise Refusal("It repeats the plan.")

    def _retire(self, entry: Entry | None, item: InferredItem) -> None:
        if entry is None:
            raise Refusal("There is no such entry.")
        self._check_not_written_since(entry, "text", "status")
        self._draft.put(entry.name, {"retired": True}, reason=item.text.strip() or "abandoned")


def _is_breaking(item: InferredItem) -> bool:
    return item.breaking and item.kind == "contract"


def _same_words(one: str, other: str) -> bool:
    """The same words in the same order. A set of words would not tell "A, not B" from "B, not A"."""
    first, second = (
        [w for w in re.findall(r"\w+[+#]*|[<>]", folded(text)) if w not in _FILLER] for text in (one, other)
    )
    return first == second


def _same_shape(one: str, other: str) -> bool:
    """In a contract, punctuation and case are meaning: `string?` is not `string`."""
    first, second = (re.sub(r"[\s`]", "", text).rstrip(".") for text in (one, other))
    return first == second


def _plain(text: str) -> str:
    """Models drop diff marks and Markdown, rewrap lines and straighten quotation marks."""
    return " ".join(folded(_LINE_MARKS.sub("", text)).translate(_TYPOGRAPHY).split()).strip("\"'. ")


def is_quoted_from(quote: str, texts: Iterable[str]) -> bool:
    """Whether a model's quote is in one of these texts.

    A few characters would be found anywhere, so they count only as the whole of one.
    """
    wanted = _plain(quote)
    substance = _plain(_OUR_INSERTS.sub("", quote))
    if not any(char.isalnum() for char in substance):
        return False
    long_enough = len(substance.encode(errors="replace")) >= _MIN_QUOTE_BYTES
    return any(wanted == text or (long_enough and wanted in text) for text in map(_plain, texts))
