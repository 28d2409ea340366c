"""Which task of the plan each row of a file is, and the key for a row that is new."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher, get_close_matches
from itertools import chain, count, islice
from typing import NamedTuple

from hivemind_helper.importing.rows import TaskList, TaskRow, checksum, file_of, is_checksum
from hivemind_helper.plan import inputs
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry, same_repository
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.lookup import candidates
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import Origin
from hivemind_helper.plan.resemblance import words

_KEY_WORDS, _KEY_BYTES = 4, 30
_MAX_KEY_CHARS = 80
# In mid-sentence, in code or before a slash, it is `@Override` or a package, and tells one item from another.
_ASSIGNEE = re.compile(
    r"((?:^|assignee|assigned to|owner)[*:\s]{0,8})@[\w.-]++(?!/)|(?<![\w`])@[\w.-]++(?!/| [^\W\d_])"
)
_SMALL_WORDS = frozenset(("a", "an", "and", "the", "to", "of", "for", "in", "on", "with"))
_NEGATIONS = frozenset(("no", "not", "never", "dont", "don", "without", "stop", "undo", "revert", "cancel", "skip"))
_COMPARED_CHARS = 300
_MAX_COMPARISONS = 50_000
_CLOSEST = 5
_LETTERS_PER_TYPO = 3.5

# From a row's id and plain title to what must be equal for it to be an earlier row.
_Identity = Callable[[str, str], tuple[str, str]]


class Match(NamedTuple):
    row: TaskRow
    key: str
    task: Entry | None  # None if it is new
    origin: Origin | None  # None for a row of our own Markdown


class _EarlierRow(NamedTuple):
    """A task as the last import saw it, whatever teammates have made of it since."""

    task: Entry
    id: str
    title: str
    was_ticked: bool


def match(draft: Draft, tasks: TaskList, exists: Callable[[str], bool]) -> tuple[list[Match], list[Entry]]:
    """A match for each row, and the tasks of an earlier import that no row stands for."""
    # The copy shares its notes.
    tasks = replace(tasks, rows=[_as_foreign_if_unrelated(draft, row) for row in tasks.rows])
    lists = _earlier_lists(draft, tasks.format)
    name = _name_of_list(tasks, lists, exists)
    earlier = lists.get(name, [])
    found = _tasks_of_rows(tasks, earlier, draft.author.member)
    for number, row in enumerate(tasks.rows):
        if row.is_printed and (stored := candidates(draft, row.id, "task")):
            found[number] = stored[0]
    taken = {inputs.folded(task.key) for task in found.values()}
    taken |= {inputs.folded(row.id) for row in tasks.rows if row.is_printed}
    matches, spare_keys = [], dict[tuple[str, str], Iterator[str]]()
    for number, row in enumerate(tasks.rows):
        origin: Origin | None = None if row.is_printed else {"list": name, "id": _origin_id(row)}
        task = found.get(number)
        key = task.key if task else row.id
        if origin and not task:
            wanted = row.key or short_name(row.title) or "task"
            keys = spare_keys.setdefault((wanted, _origin_id(row)), _possible_keys(wanted, origin))
            key, task = _free_key(draft, row, keys, taken)
            taken.add(inputs.folded(key))
        matches.append(Match(row, key, task, origin))
    missing = [each for each in earlier if inputs.folded(each.task.key) not in taken]
    if not tasks.has_stable_ids:
        _note_possible_twins(tasks, [each for each in missing if each.task.is_open], matches)
    return matches, [each.task for each in missing]


def _note_possible_twins(tasks: TaskList, missing: list[_EarlierRow], matches: list[Match]) -> None:
    new = [each for each in matches if each.task is None and each.row.status != "cancelled"]
    for old, place in _close_pairs([each.title for each in missing], [_plain_title(each.row.title) for each in new]):
        remark = "Added, but much like an item that is gone. If it is the same work, retire the new one"
        tasks.note(remark, f"{new[place].key} (of {missing[old].task.key})")


def short_name(text: str, most: int = _KEY_WORDS) -> str:
    """Its first words, in any script."""
    parts = slug(_plain_title(text[:200])).split("-")
    parts = ([part for part in parts if part not in _SMALL_WORDS] or parts)[:most]
    while parts[1:] and len("-".join(parts).encode()) > _KEY_BYTES:
        parts.pop()
    return "-".join(parts).encode()[:_KEY_BYTES].decode(errors="ignore")


def _origin_id(row: TaskRow) -> str:
    return row.id or checksum(row.place)


def _plain_title(text: str) -> str:
    """The first line, without what changes as an item is passed on, emphasised or struck out."""
    title = _ASSIGNEE.sub(r"\1", inputs.folded(text.partition("\n")[0]))
    return " ".join(re.sub(r"[*~`()]", "", title).split()).strip(" .:")


def _as_foreign_if_unrelated(draft: Draft, row: TaskRow) -> TaskRow:
    """A plan printed elsewhere may have a key that means other work here. Such a row is like any other list's."""
    for task in candidates(draft, row.id, "task")[:1] if row.is_printed else ():
        texts = [text for operation in draft.operations(*task.name) if (text := operation["set"].get("text"))]
        title = _plain_title(row.title)
        is_related = any(
            _plain_title(inputs.visible(text)) == title or words(text) & words(row.title) for text in texts
        )
        if task.text and not is_related:
            addressee = next((slug(names[0]) for names in row.assignees), None)
            return replace(row, is_printed=False, key=row.id[:_MAX_KEY_CHARS], person=row.person or addressee)
    return row


def _earlier_lists(draft: Draft, format_: str) -> dict[str, list[_EarlierRow]]:
    lists: dict[str, list[_EarlierRow]] = {}
    for task in draft.imported_tasks():
        history = in_order(draft.operations(*task.name))
        imports = [operation for operation in history if "origin" in operation]
        # Two repositories that share a plan may each have a TODO.md.
        if not imports or not same_repository(history[0]["set"].get("repository"), draft.author.repository):
            continue
        texts = [operation["set"]["text"] for operation in imports if "text" in operation["set"]]
        title = _plain_title(texts[-1] if texts else task.text)
        was_ticked = any(operation["set"].get("status") == "done" for operation in imports)
        for name, id_ in {each["origin"]["list"]: each["origin"]["id"] for each in imports}.items():
            if name.startswith(f"{format_}:"):
                lists.setdefault(name, []).append(_EarlierRow(task, id_, title, was_ticked))
    return lists


def _name_of_list(tasks: TaskList, lists: dict[str, list[_EarlierRow]], exists: Callable[[str], bool]) -> str:
    """By its name, or else by its titles: it may have been moved, copied or piped in."""
    identity = _id_and_title if tasks.has_stable_ids else _title_in_group
    titles = {identity(_origin_id(row), _plain_title(row.title)) for row in tasks.rows if not row.is_printed}
    name = f"{tasks.format}:{tasks.name or checksum(repr(sorted(titles)))}"
    if name in lists or not titles:
        return name
    shares = {}
    for other, earlier in lists.items():
        is_another_file = file_of(name) and file_of(other) and exists(file_of(other))
        theirs = {identity(each.id, each.title) for each in earlier}
        if is_another_file:
            continue
        corrected = 0 if tasks.has_stable_ids else _count_corrected(theirs - titles, titles - theirs)
        share = (len(titles & theirs) + corrected) / min(len(titles), len(theirs))
        if share > 0.5 or (share == 0.5 and not tasks.name and not file_of(other)):
            shares[other] = share
    return max(shares, key=shares.__getitem__, default=name)


def _count_corrected(earlier: set[tuple[str, str]], now: set[tuple[str, str]]) -> int:
    old, new = (sorted(title for _, title in rows) for rows in (earlier, now))
    return len(_sole_pairs(old, new, lambda one, other: _is_corrected(old[one], new[other], only_spelling=True)))


def _tasks_of_rows(tasks: TaskList, earlier: list[_EarlierRow], member: str) -> dict[int, Entry]:
    """By the row's number. Where ids shift, a title says more than an id: a claim must stay with its work."""
    pairing = _Pairing(tasks, earlier)
    if tasks.has_stable_ids:
        pairing.pair_by(_id_and_title)
        pairing.pair_by(_id_alone)
    else:
        pairing.pair_equal_titles_in_order()
        for identity in (_id_and_title, _title_in_group, _as_written):
            pairing.pair_by(identity)
        pairing.pair_reworded(member)
        pairing.pair_by(_id_alone, only_if=_may_be_reworded)
    return pairing.found


class _Pairing:
    """Pairs a file's rows with those of its earlier imports. Each step takes from what the ones before have left."""

    def __init__(self, tasks: TaskList, earlier: list[_EarlierRow]) -> None:
        self.found: dict[int, Entry] = {}
        self._tasks, self._earlier = tasks, {old.task.key: old for old in earlier}
        self._titles = {number: _plain_title(row.title) for number, row in enumerate(tasks.rows) if not row.is_printed}

    def _pair(self, number: int, old: _EarlierRow) -> None:
        self.found[number] = old.task
        del self._titles[number], self._earlier[old.task.key]

    def pair_by(self, identity: _Identity, only_if: Callable[[_EarlierRow, TaskRow], bool] = lambda *_: True) -> None:
        alike: dict[tuple[str, str], deque[_EarlierRow]] = {}
        for old in self._earlier.values():
            alike.setdefault(identity(old.id, old.title), deque()).append(old)
        for number, title in [*self._titles.items()]:
            row = self._tasks.rows[number]
            if (olds := alike.get(identity(_origin_id(row), title))) and only_if(olds[0], row):
                self._pair(number, olds.popleft())

    def pair_equal_titles_in_order(self) -> None:
        """They keep their order when they are renumbered, though one may get the number that another had."""
        before, now = dict[tuple[str, str], list[_EarlierRow]](), dict[tuple[str, str], list[int]]()
        for old in sorted(self._earlier.values(), key=lambda old: _by_number(old.id)):
            if not is_checksum(old.id):
                before.setdefault(_title_in_group(old.id, old.title), []).append(old)
        ids = {number: _origin_id(self._tasks.rows[number]) for number in self._titles}
        for number in sorted(ids, key=lambda number: _by_number(ids[number])):
            if not is_checksum(ids[number]):
                now.setdefault(_title_in_group(ids[number], self._titles[number]), []).append(number)
        for title, numbers in now.items():
            if len(numbers) == len(before.get(title, ())) > 1:
                for number, old in zip(numbers, before[title], strict=True):
                    self._pair(number, old)

    def pair_reworded(self, member: str) -> None:
        """A row that says what the plan now does, or that corrects a title."""
        gone = sorted(self._earlier.values(), key=lambda old: (not old.task.claim, not old.task.is_open))
        in_the_plan = {_plain_title(old.task.text): old for old in reversed(gone)}
        for number, title in [*self._titles.items()]:
            if title in in_the_plan:
                self._pair(number, in_the_plan.pop(title))
        gone = [old for old in gone if old.task.key in self._earlier]
        numbers, titles = [*self._titles], [*self._titles.values()]

        def fits(one: int, other: int) -> bool:
            """New work must not pass for done, where a finished item was deleted. Nor may a guess end a teammate's."""
            old, is_unfinished = gone[one], self._tasks.rows[numbers[other]].status in ("open", "doing")
            if old.was_ticked if is_unfinished else (old.task.claim and old.task.owner != member):
                return False
            return _is_corrected(old.title, titles[other], only_spelling=is_unfinished and not old.task.is_open)

        for one, other in _sole_pairs([old.title for old in gone], titles, fits):
            self._pair(numbers[other], old := gone[one])
            if is_checksum(old.id):
                self._tasks.note("Taken to be reworded", f"{old.task.key} (was: {old.title[:60]})")


def _by_number(id_: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), id_)


def _id_and_title(id_: str, title: str) -> tuple[str, str]:
    return id_, title


def _title_in_group(id_: str, title: str) -> tuple[str, str]:
    return id_.rpartition("/")[0], title


def _as_written(id_: str, title: str) -> tuple[str, str]:
    """A lone `1.1` is a part of the title, and becomes an id once there is a `1.2`."""
    written = title if is_checksum(id_) else f"{inputs.folded(id_)} {title}"
    return "", re.sub(r"^(?:task )?\[?([^\s\]]*\w)[\].:]*(?: [-–—:])?(?: \[p\])? ", r"\1 ", written)


def _id_alone(id_: str, _title: str) -> tuple[str, str]:
    return id_, ""


def _may_be_reworded(earlier: _EarlierRow, row: TaskRow) -> bool:
    """A finished item is deleted and its number used again. The new work must not pass for done."""
    is_reused = earlier.task.status == "done" and row.status != "done" and not words(earlier.title) & words(row.title)
    return bool(row.id) and not is_reused


def _possible_keys(wanted: str, origin: Origin) -> Iterator[str]:
    """The suffix comes from the row, so that two clones that import at once pick the same."""
    marked = f"{wanted}-{checksum(origin['list'] + origin['id'])[-4:]}"
    return chain((wanted, marked), (f"{marked}-{number}" for number in count(2)))


def _free_key(draft: Draft, row: TaskRow, keys: Iterator[str], taken: set[str]) -> tuple[str, Entry | None]:
    """With the task under it, if that is this row already."""
    while True:
        key = draft.safe(next(keys))
        if inputs.folded(key) in taken:
            continue
        holders = draft.named(inputs.folded(key))
        if not holders:
            return key, None
        for task in holders:
            if task.kind == "task" and _is_the_row(draft, task, row):
                return task.key, task


def _is_the_row(draft: Draft, task: Entry, row: TaskRow) -> bool:
    """It was typed in, or came with a copy of the plan. A purged text must not come back under another key."""
    if not task.text:
        return True
    is_imported = any("origin" in operation for operation in draft.operations(*task.name))
    return not is_imported and not task.elsewhere and _plain_title(task.text) == _plain_title(row.title)


# Whether a title is an earlier one, corrected. One word can make it other work, so the test is strict.


def _close_pairs(earlier: Sequence[str], now: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of titles that look alike. In a large list only the first of the earlier ones are compared."""
    places: dict[str, list[int]] = {}
    for place, title in enumerate(now):
        places.setdefault(title[:_COMPARED_CHARS], []).append(place)
    for number, title in islice(enumerate(earlier), _MAX_COMPARISONS // max(1, len(places))):
        for close in get_close_matches(title[:_COMPARED_CHARS], places, _CLOSEST):
            yield from ((number, place) for place in places[close])


def _sole_pairs(earlier: Sequence[str], now: Sequence[str], fits: Callable[[int, int], bool]) -> list[tuple[int, int]]:
    """The close pairs that fit, where neither title fits any other."""
    pairs = [pair for pair in _close_pairs(earlier, now) if fits(*pair)]
    of_earlier, of_now = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
    return [pair for pair in pairs if of_earlier[pair[0]] == of_now[pair[1]] == 1]


def _is_corrected(old: str, new: str, *, only_spelling: bool = False) -> bool:
    """By mending typos, and by adding or dropping some words. Not by swapping a word, or by negating it."""
    before, after = (re.findall(r"[^\W_]+[+#]*", title[:_COMPARED_CHARS]) for title in (old, new))
    added, dropped = list[str](), list[str]()
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        gone, come = before[start:end], after[new_start:new_end]
        if "".join(gone) != "".join(come):
            for word in [*gone]:
                if mended := next((other for other in come if _is_a_typo(word, other)), None):
                    gone.remove(word)
                    come.remove(mended)
            is_a_swap = len(gone) == len(come) and not _SMALL_WORDS.issuperset(gone + come)
            dropped += [word for word in gone if is_a_swap or word not in _SMALL_WORDS]
            added += [word for word in come if is_a_swap or word not in _SMALL_WORDS]
    changed, kept = len(added) + len(dropped), len(set(before) - _SMALL_WORDS) - len(dropped)
    if not changed:
        return kept > 0
    is_turned_round = not _NEGATIONS.isdisjoint(added + dropped)
    return not (only_spelling or is_turned_round or (added and dropped)) and kept >= max(2, changed)


def _is_a_typo(one: str, other: str) -> bool:
    """A letter or, in a long word, a few. Numbers count, and so does the `de` of `decrypt`."""
    longest = max(len(one), len(other))
    if longest < 3 or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    edits = [each for each in SequenceMatcher(None, one, other, autojunk=False).get_opcodes() if each[0] != "equal"]
    typos = sum(max(end - start, new_end - new_start) for _, start, end, new_start, new_end in edits)
    typos -= sorted(one) == sorted(other)  # A letter in the wrong place is dropped and added, but is one typo.
    allowed = max(1, int(longest / _LETTERS_PER_TYPO)) if one[0] == other[0] and one.isascii() else 1
    return typos <= min(allowed, 3)
