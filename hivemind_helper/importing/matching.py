"""Which task of the plan each row of a file is, and the key for a row that is new."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher, get_close_matches
from itertools import chain, count, islice
from typing import NamedTuple

from hivemind_helper.importing.rows import Row, TaskList, checksum, file_of
from hivemind_helper.plan import inputs
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry, same_repository
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.lookup import candidates
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import Origin
from hivemind_helper.plan.resemblance import words

_KEY_WORDS, _KEY_BYTES = 4, 30
_MAX_WISH_CHARS = 80
# In mid-sentence, in code or before a slash, it is `@Override` or a package, and tells one item from another.
_ASSIGNEE = re.compile(
    r"((?:^|assignee|assigned to|owner)[*:\s]{0,8})@[\w.-]++(?!/)|(?<![\w`])@[\w.-]++(?!/| [^\W\d_])"
)
SMALL_WORDS = frozenset(("a", "an", "and", "the", "to", "of", "for", "in", "on", "with"))
_NEGATIONS = frozenset(("no", "not", "never", "dont", "don", "without", "stop", "undo", "revert", "cancel", "skip"))
_COMPARED_CHARS = 300
_MAX_COMPARISONS = 50_000
_CLOSEST = 5
_LETTERS_PER_SLIP = 3.5


class Match(NamedTuple):
    row: Row
    key: str
    task: Entry | None  # None if it is new
    origin: Origin | None  # None for a row of our own Markdown


class _Known(NamedTuple):
    """A task as the last import saw it, whatever teammates have made of it since."""

    task: Entry
    id: str
    title: str
    was_ticked: bool


def match(draft: Draft, tasks: TaskList, exists: Callable[[str], bool]) -> tuple[list[Match], list[Entry]]:
    """A match for each row, and the tasks of an earlier import that no row stands for."""
    # The copy shares its notes.
    tasks = replace(tasks, rows=[_unless_unrelated(draft, row) for row in tasks.rows])
    lists = _known_lists(draft, tasks.format)
    name = _list_meant(tasks, lists, exists)
    known = lists.get(name, [])
    found = _paired(tasks, known, draft.author.member)
    for number, row in enumerate(tasks.rows):
        if row.is_ours and (stored := candidates(draft, row.id, "task")):
            found[number] = stored[0]
    taken = {inputs.folded(task.key) for task in found.values()}
    taken |= {inputs.folded(row.id) for row in tasks.rows if row.is_ours}
    matches, spare_keys = [], dict[tuple[str, str], Iterator[str]]()
    for number, row in enumerate(tasks.rows):
        origin: Origin | None = None if row.is_ours else {"list": name, "id": _id(row)}
        task = found.get(number)
        key = task.key if task else row.id
        if origin and not task:
            wish = row.key or short_name(row.title) or "task"
            keys = spare_keys.setdefault((wish, _id(row)), _keys(wish, origin))
            key, task = _free_key(draft, row, keys, taken)
            taken.add(inputs.folded(key))
        matches.append(Match(row, key, task, origin))
    missing = [each for each in known if inputs.folded(each.task.key) not in taken]
    if not tasks.has_firm_ids:
        _note_possible_twins(tasks, [each for each in missing if each.task.is_open], matches)
    return matches, [each.task for each in missing]


def _note_possible_twins(tasks: TaskList, missing: list[_Known], matches: list[Match]) -> None:
    new = [each for each in matches if each.task is None and each.row.status != "cancelled"]
    for old, place in close_pairs([each.title for each in missing], [_gist(each.row.title) for each in new]):
        remark = "Added, but much like an item that is gone. If it is the same work, retire the new one"
        tasks.note(remark, f"{new[place].key} (of {missing[old].task.key})")


def short_name(text: str, most: int = _KEY_WORDS) -> str:
    """Its first words, in any script."""
    parts = slug(_gist(text[:200])).split("-")
    parts = ([part for part in parts if part not in SMALL_WORDS] or parts)[:most]
    while parts[1:] and len("-".join(parts).encode()) > _KEY_BYTES:
        parts.pop()
    return "-".join(parts).encode()[:_KEY_BYTES].decode(errors="ignore")


def _id(row: Row) -> str:
    return row.id or checksum(row.place)


def _gist(text: str) -> str:
    """The first line, without what changes as an item is passed on, emphasised or struck out."""
    title = _ASSIGNEE.sub(r"\1", inputs.folded(text.partition("\n")[0]))
    return " ".join(re.sub(r"[*~`()]", "", title).split()).strip(" .:")


def _unless_unrelated(draft: Draft, row: Row) -> Row:
    """A plan printed elsewhere may have a key that means other work here. Such a row is like any other list's."""
    for task in candidates(draft, row.id, "task")[:1] if row.is_ours else ():
        texts = [text for operation in draft.operations(*task.name) if (text := operation["set"].get("text"))]
        alike = (_gist(inputs.visible(text)) == _gist(row.title) or words(text) & words(row.title) for text in texts)
        if task.text and not any(alike):
            addressee = next((slug(names[0]) for names in row.assignees), None)
            return replace(row, is_ours=False, key=row.id[:_MAX_WISH_CHARS], person=row.person or addressee)
    return row


def _known_lists(draft: Draft, format_: str) -> dict[str, list[_Known]]:
    lists: dict[str, list[_Known]] = {}
    for task in draft.imported_tasks():
        history = in_order(draft.operations(*task.name))
        imports = [operation for operation in history if "origin" in operation]
        # Two repositories that share a plan may each have a TODO.md.
        if not imports or not same_repository(history[0]["set"].get("repository"), draft.author.repository):
            continue
        texts = [operation["set"]["text"] for operation in imports if "text" in operation["set"]]
        title = _gist(texts[-1] if texts else task.text)
        was_ticked = any(operation["set"].get("status") == "done" for operation in imports)
        for name, id_ in {each["origin"]["list"]: each["origin"]["id"] for each in imports}.items():
            if name.startswith(f"{format_}:"):
                lists.setdefault(name, []).append(_Known(task, id_, title, was_ticked))
    return lists


def _list_meant(tasks: TaskList, lists: dict[str, list[_Known]], exists: Callable[[str], bool]) -> str:
    """By its name, or else by its titles: it may have been moved, copied or piped in."""
    marks = _id_and_title if tasks.has_firm_ids else _title_in_group
    titles = {marks(_id(row), _gist(row.title)) for row in tasks.rows if not row.is_ours}
    name = f"{tasks.format}:{tasks.name or checksum(repr(sorted(titles)))}"
    if name in lists or not titles:
        return name
    shares = {}
    for other, known in lists.items():
        is_another_file = file_of(name) and file_of(other) and exists(file_of(other))
        theirs = {marks(each.id, each.title) for each in known}
        if is_another_file:
            continue
        corrected = 0 if tasks.has_firm_ids else _count_corrected(theirs - titles, titles - theirs)
        share = (len(titles & theirs) + corrected) / min(len(titles), len(theirs))
        if share > 0.5 or (share == 0.5 and not tasks.name and not file_of(other)):
            shares[other] = share
    return max(shares, key=shares.__getitem__, default=name)


def _count_corrected(earlier: set[tuple[str, str]], now: set[tuple[str, str]]) -> int:
    old, new = (sorted(title for _, title in marks) for marks in (earlier, now))
    return len(sole_pairs(old, new, lambda one, other: is_corrected(old[one], new[other], only_spelling=True)))


def _paired(tasks: TaskList, known: list[_Known], member: str) -> dict[int, Entry]:
    """By the row's number. Where ids shift, a title says more than an id: a claim must stay with its work."""
    found = {} if tasks.has_firm_ids else _numbered_twins(tasks, known)
    between = () if tasks.has_firm_ids else (_title_in_group, _as_written)
    for marks in (_id_and_title, *between, _id_alone):
        if marks is _id_alone and not tasks.has_firm_ids:
            found |= _reworded(tasks, known, found, member)
        used, unused = {task.key for task in found.values()}, dict[tuple[str, str], deque[_Known]]()
        for each in known:
            if each.task.key not in used:
                unused.setdefault(marks(each.id, each.title), deque()).append(each)
        for number, row in enumerate(tasks.rows):
            fitting = None if row.is_ours or number in found else unused.get(marks(_id(row), _gist(row.title)))
            if fitting and (marks is not _id_alone or tasks.has_firm_ids or _may_be_reworded(fitting[0], row)):
                found[number] = fitting.popleft().task
    return found


def _reworded(tasks: TaskList, known: list[_Known], found: dict[int, Entry], member: str) -> dict[int, Entry]:
    """Of the rows and tasks that are left: a row that says what the plan now does, or that corrects a title."""
    used = {task.key for task in found.values()}
    gone = [each for each in known if each.task.key not in used]
    gone.sort(key=lambda each: (not each.task.claim, not each.task.is_open))
    titles = {n: _gist(row.title) for n, row in enumerate(tasks.rows) if not row.is_ours and n not in found}
    in_the_plan = {_gist(each.task.text): each for each in reversed(gone)}
    paired = {n: in_the_plan.pop(title).task for n, title in titles.items() if title in in_the_plan}
    used = {task.key for task in paired.values()}
    gone, numbers = [each for each in gone if each.task.key not in used], [n for n in titles if n not in paired]

    def fits(one: int, other: int) -> bool:
        """New work must not pass for done, where a finished item was deleted. Nor may a guess end a teammate's."""
        old, row = gone[one], tasks.rows[numbers[other]]
        is_unfinished = row.status in ("open", "doing")
        if not is_unfinished and old.task.claim and old.task.owner != member:
            return False
        is_like = is_corrected(old.title, titles[numbers[other]], only_spelling=is_unfinished and not old.task.is_open)
        return is_like and not (is_unfinished and old.was_ticked)

    for one, other in sole_pairs([each.title for each in gone], [titles[n] for n in numbers], fits):
        paired[numbers[other]] = gone[one].task
        if gone[one].id.startswith("~"):
            tasks.note("Taken to be reworded", f"{gone[one].task.key} (was: {gone[one].title[:60]})")
    return paired


def _numbered_twins(tasks: TaskList, known: list[_Known]) -> dict[int, Entry]:
    """Equal titles keep their order when they are renumbered, though one may get the number that another had."""
    before, now = dict[tuple[str, str], list[_Known]](), dict[tuple[str, str], list[int]]()
    for each in sorted(known, key=lambda each: _by_number(each.id)):
        if not each.id.startswith("~"):
            before.setdefault(_title_in_group(each.id, each.title), []).append(each)
    for number, row in sorted(enumerate(tasks.rows), key=lambda pair: _by_number(pair[1].id)):
        if row.id and not row.id.startswith("~") and not row.is_ours:
            now.setdefault(_title_in_group(row.id, _gist(row.title)), []).append(number)
    return {
        number: each.task
        for title, numbers in now.items()
        if len(numbers) == len(before.get(title, ())) > 1
        for number, each in zip(numbers, before[title], strict=True)
    }


def _by_number(id_: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), id_)


def _id_and_title(id_: str, title: str) -> tuple[str, str]:
    return id_, title


def _title_in_group(id_: str, title: str) -> tuple[str, str]:
    return id_.rpartition("/")[0], title


def _as_written(id_: str, title: str) -> tuple[str, str]:
    """A lone `1.1` is a part of the title, and becomes an id once there is a `1.2`."""
    written = title if id_.startswith("~") else f"{inputs.folded(id_)} {title}"
    return "", re.sub(r"^(?:task )?\[?([^\s\]]*\w)[\].:]*(?: [-–—:])?(?: \[p\])? ", r"\1 ", written)


def _id_alone(id_: str, _title: str) -> tuple[str, str]:
    return id_, ""


def _may_be_reworded(known: _Known, row: Row) -> bool:
    """A finished item is deleted and its number used again. The new work must not pass for done."""
    is_reused = known.task.status == "done" and row.status != "done" and not words(known.title) & words(row.title)
    return bool(row.id) and not is_reused


def _keys(wish: str, origin: Origin) -> Iterator[str]:
    """The suffix comes from the row, so that two clones that import at once pick the same."""
    marked = f"{wish}-{checksum(origin['list'] + origin['id'])[-4:]}"
    return chain((wish, marked), (f"{marked}-{number}" for number in count(2)))


def _free_key(draft: Draft, row: Row, keys: Iterator[str], taken: set[str]) -> tuple[str, Entry | None]:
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


def _is_the_row(draft: Draft, task: Entry, row: Row) -> bool:
    """It was typed in, or came with a copy of the plan. A purged text must not come back under another key."""
    if not task.text:
        return True
    is_imported = any("origin" in operation for operation in draft.operations(*task.name))
    return not is_imported and not task.elsewhere and _gist(task.text) == _gist(row.title)


def close_pairs(earlier: Sequence[str], now: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of titles that look alike. In a large list only the first of the earlier ones are compared."""
    places: dict[str, list[int]] = {}
    for place, title in enumerate(now):
        places.setdefault(title[:_COMPARED_CHARS], []).append(place)
    for number, title in islice(enumerate(earlier), _MAX_COMPARISONS // max(1, len(places))):
        for close in get_close_matches(title[:_COMPARED_CHARS], places, _CLOSEST):
            yield from ((number, place) for place in places[close])


def sole_pairs(earlier: Sequence[str], now: Sequence[str], fits: Callable[[int, int], bool]) -> list[tuple[int, int]]:
    """The close pairs that fit, where neither title fits any other."""
    pairs = [pair for pair in close_pairs(earlier, now) if fits(*pair)]
    of_earlier, of_now = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
    return [pair for pair in pairs if of_earlier[pair[0]] == of_now[pair[1]] == 1]


def is_corrected(old: str, new: str, *, only_spelling: bool = False) -> bool:
    """By mending typos, and by adding or dropping some words. Not by swapping a word, or by negating it."""
    before, after = (re.findall(r"[^\W_]+[+#]*", title[:_COMPARED_CHARS]) for title in (old, new))
    added, dropped = list[str](), list[str]()
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        gone, come = before[start:end], after[new_start:new_end]
        if "".join(gone) != "".join(come):
            for word in [*gone]:
                if mended := next((other for other in come if _is_a_slip(word, other)), None):
                    gone.remove(word)
                    come.remove(mended)
            is_a_swap = len(gone) == len(come) and not SMALL_WORDS.issuperset(gone + come)
            dropped += [word for word in gone if is_a_swap or word not in SMALL_WORDS]
            added += [word for word in come if is_a_swap or word not in SMALL_WORDS]
    changed, kept = len(added) + len(dropped), len(set(before) - SMALL_WORDS) - len(dropped)
    if not changed:
        return kept > 0
    is_turned_round = not _NEGATIONS.isdisjoint(added + dropped)
    return not (only_spelling or is_turned_round or (added and dropped)) and kept >= max(2, changed)


def _is_a_slip(one: str, other: str) -> bool:
    """A letter or, in a long word, a few. Numbers count, and so does the `de` of `decrypt`."""
    longest = max(len(one), len(other))
    if longest < 3 or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    edits = [each for each in SequenceMatcher(None, one, other, autojunk=False).get_opcodes() if each[0] != "equal"]
    slips = sum(max(end - start, new_end - new_start) for _, start, end, new_start, new_end in edits)
    slips -= sorted(one) == sorted(other)  # A letter in the wrong place is dropped and added, but is one slip.
    allowed = max(1, int(longest / _LETTERS_PER_SLIP)) if one[0] == other[0] and one.isascii() else 1
    return slips <= min(allowed, 3)
