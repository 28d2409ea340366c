"""Reading JSON, and bringing in the entries that `plan --json` prints."""

import json
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import goals, inputs
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import TO_A_TASK, Addition, Outcome, add_all
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.inputs import MAX_IMPORT_BYTES
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import FORMAT, Fields, Kind

_SHAPE = 'Use the shape that `hivemind plan --json` prints: {"entries": [{"kind": …, "key": …, "text": …}]}.'
_FIX = "Correct it, or export it again; nothing was imported."

_Shape = TypeVar("_Shape", bound=BaseModel)
_Word = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_List = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Imported(BaseModel, coerce_numbers_to_str=True, extra="allow"):
    kind: Annotated[Kind, _Word]
    key: str
    text: str
    status: Annotated[Literal["open", "doing", "done", "answered", "retired"] | None, _Word] = None
    paths: Annotated[list[str] | None, _List] = None
    symbols: Annotated[list[str] | None, _List] = None
    after: Annotated[list[str] | None, _List] = None
    owner: str | None = None
    to: str | None = None
    task: str | None = None
    area: str | None = None
    repository: str | None = None
    priority: str | None = None
    answer: str | None = None
    reason: str | None = None
    # `plan --json` has a record of the latest breaking change here. That is history, and is not announced again.
    breaking: Annotated[bool, BeforeValidator(lambda value: False if isinstance(value, dict | None) else value)] = False


def unknown_fields(entries: list[Imported]) -> list[str]:
    printed = {*Entry("task", "", "", "", "", "", 0, 0, "").to_json(), "in_checkout", "out_of_date", "left_over"}
    return sorted({name for entry in entries for name in entry.model_extra or ()} - printed)


def parse(data: bytes) -> list[Imported]:
    return entries_of(loaded(text_of(data)))


def text_of(data: bytes) -> str:
    if len(data) > MAX_IMPORT_BYTES:
        raise Refusal(f"The file is over the limit of {MAX_IMPORT_BYTES >> 20} MB.", "Split it.")
    return inputs.decoded(data, "The file")


def loaded(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Refusal(f"The file is not JSON: {error.msg}, at line {first_line - 1 + error.lineno}.", _FIX) from None
    except (RecursionError, ValueError):
        raise Refusal("The file is nested too deeply or holds an absurd number.", _FIX) from None


def checked(shape: type[_Shape], value: object, where: str) -> _Shape:
    """`where` names the record in a refusal."""
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        field = ".".join(map(str, problem["loc"][:4]))
        cause = f"`{field}`: {problem['msg']}" if field else "it is not an object"
        raise Refusal(f"{where}: {cause}.", _FIX) from None


def entries_of(document: Any) -> list[Imported]:
    if isinstance(document, dict):
        if document.get("format", FORMAT) not in (FORMAT, str(FORMAT)):
            raise Refusal(f"The file is not in format {FORMAT}.", "Upgrade hivemind, or correct its `format`.")
        document = document.get("entries")
    if not isinstance(document, list):
        raise Refusal("The file has no list of entries.", _SHAPE)
    return [_entry(item, f"Entry {number}") for number, item in enumerate(document, 1)]


def _entry(item: object, where: str) -> Imported:
    entry = checked(Imported, item, where)
    if entry.kind == "task" and entry.owner and entry.status is None:
        entry.status = "doing"
    if entry.kind == "question" and entry.answer and entry.status is None:
        entry.status = "answered"
    try:
        inputs.key(entry.key)
        if entry.text or entry.status != "retired":
            inputs.text(entry.text)
    except Refusal as refusal:
        raise Refusal(f"{where}: {refusal.cause}", refusal.fix) from None
    return entry


def import_entries(draft: Draft, entries: list[Imported]) -> list[Outcome]:
    texts: dict[tuple[str, str], str] = {}
    for entry in entries:
        key = inputs.key(entry.key)
        name = entry.kind, key if entry.kind == "contract" else inputs.folded(key)
        if texts.setdefault(name, entry.text) != entry.text:
            raise Refusal(f"The file has two texts for {entry.kind} `{key}`.", "Keep one; nothing was imported.")
    wanted = [entry for entry in entries if not _already_retired(draft, entry)]
    # A plan of one repository is for whichever it is imported into.
    spans_several = len({entry.repository for entry in entries} - {None}) > 1
    outcomes = add_all(draft, [_addition(entry, spans_several) for entry in wanted], is_import=True)
    for entry, outcome in zip(wanted, outcomes, strict=True):
        if fields := _status_fields(entry, outcome):
            draft.start_batch()
            redactions = draft.redactions
            outcome.entry = draft.put(outcome.entry.name, fields, reason=entry.reason)
            outcome.redacted |= draft.redactions > redactions
            outcome.verb = "Added" if outcome.verb == "Added" else "Updated"
        outcome.remarks = _remarks_on_what_was_left_out(entry, outcome.entry)
    _plan_for_open_goals(draft, [outcome.entry for outcome in outcomes if outcome.verb == "Added"])
    return outcomes


def _plan_for_open_goals(draft: Draft, added: list[Entry]) -> None:
    """A file's retired goals are open while its tasks are added, and so seem to compete."""
    goalless = [task for task in added if not task.goal]
    left, open_goals = goals.leftovers(draft, goalless), draft.open_entries("goal")
    draft.start_batch()
    for task in goalless:
        if task.kind == "task" and task.key in left:
            draft.put(task.name, {"goal": goals.current_goal(open_goals, task.area)})


def _addition(entry: Imported, with_repository: bool) -> Addition:
    lists = entry.paths, entry.symbols, entry.after
    return Addition(
        entry.kind,
        entry.key,
        entry.text or "(purged)",
        entry.breaking,
        *lists,
        to=TO_A_TASK + entry.task if entry.task else entry.to,
        area=entry.area,
        repository=entry.repository if with_repository else None,
        priority=entry.priority,
    )


def _remarks_on_what_was_left_out(entry: Imported, stored: Entry) -> list[str]:
    if entry.status not in (None, stored.status):
        no_owner = (entry.kind, entry.status, entry.owner or None, stored.status) == ("task", "doing", None, "open")
        why = "the file names no owner" if no_owner else f"an import cannot make this {entry.kind} {entry.status}"
        return [f"The {stored.label} is {stored.status}, not {entry.status}: {why}."]
    if entry.owner and stored.status != "retired" and slug(entry.owner) != stored.owner:
        return [f"The {stored.label} belongs to {stored.owner or 'nobody'}, not to the file's owner."]
    if entry.answer and stored.is_open:
        return [f"The {stored.label} is {stored.status}, so its answer was left out."]
    return []


def _already_retired(draft: Draft, entry: Imported) -> bool:
    stored = draft.get(entry.kind, inputs.key(entry.key))
    return stored is not None and stored.status == entry.status == "retired"


def _status_fields(entry: Imported, outcome: Outcome) -> Fields:
    """An import moves an entry forward. It never reopens one or takes a task from its holder."""
    stored = outcome.entry
    owner = slug(entry.owner or "") or None
    if entry.status == "retired":
        return {"retired": True}
    if not stored.is_open or entry.status in (None, "open", stored.status):
        return {}
    if entry.kind == "task" and (entry.status == "done" or (entry.status == "doing" and owner)):
        return {"status": entry.status, "owner": stored.owner or owner, "worktree": "."}
    if entry.kind == "question" and entry.status == "answered":
        return {"status": "answered", "answer": inputs.text(entry.answer, "answer") if entry.answer else ""}
    return {}
