"""What someone asks to add, and the fields that this sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import inputs, repositories
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import find
from hivemind_helper.plan.member import person_meant, person_of
from hivemind_helper.plan.operation import Fields, Kind, Origin, Repository

TO_A_TASK = "task:"
IN_A_REPOSITORY: tuple[Kind, ...] = ("task", "contract", "decision")


@dataclass
class Addition:
    """A new entry, or an update of the one with this key. None leaves a field as it is."""

    kind: Kind
    key: str
    text: str | None
    breaking: bool = False
    paths: Sequence[str] | None = None
    symbols: Sequence[str] | None = None
    after: Sequence[str] | None = None
    replaces: Sequence[str] = ()
    competes: str | None = None
    to: str | None = None  # a person, or for a question also `task:KEY`
    area: str | None = None
    repository: str | None = None  # its name. By default the author's.
    origin: Origin | None = None
    only_edits: bool = False  # so that a task which is left over stays so, and a retired entry comes back whole


def changed_fields(draft: Draft, new: Addition, before: Entry | None, new_tasks: dict[str, str]) -> Fields:
    """Only what differs, so that teammates' concurrent edits to other fields merge."""
    fields: Fields = {}
    text = before.text if before and new.text is None else draft.safe_as(new.key, inputs.text(new.text or ""))
    confirms_inference = before and before.inferred and draft.author.source in ("agent", "person")
    if not before or (new.text is not None and (before.text != text or before.conflicts or confirms_inference)):
        fields["text"] = text
    if new.paths is not None:
        paths = inputs.items(
            (path.strip().removeprefix("./") for path in new.paths), "paths", before.paths if before else ()
        )
        if paths != (before.paths if before else []):
            fields["paths"] = paths
    if new.symbols is not None:
        symbols = inputs.items(new.symbols, "symbols", before.symbols if before else ())
        if symbols != (before.symbols if before else []):
            fields["symbols"] = symbols
    if new.after is not None:
        names = inputs.items(new.after, "after", before.after if before else ())
        after = [_dependency(draft, name, new_tasks) for name in names]
        if after != (before.after if before else []):
            fields["after"] = after
    others: Any = _addressee(draft, new, before, new_tasks) | _whereabouts(draft, new, before, fields)
    changed: Any = {name: value for name, value in others.items() if value != getattr(before, name, None)}
    fields.update(changed)
    return fields


def _addressee(draft: Draft, new: Addition, before: Entry | None, new_tasks: dict[str, str]) -> Fields:
    if new.to is None:
        return {}
    if not new.to.startswith(TO_A_TASK):
        return {"to": person_meant(draft.safe(new.to)) or None, "task": None}
    if new.kind != "question":
        raise Refusal(f"Only a question can be for a task, and this is a {new.kind}.", "Name a person.", field="to")
    name = new.to.removeprefix(TO_A_TASK)
    if key := new_tasks.get(inputs.folded(name)):
        return {"to": None, "task": key}
    task = find(draft, name, "task", field="to")
    if task.is_open or (before and before.task == task.key):
        return {"to": None, "task": task.key}
    if task.status == "done" and task.owner:
        return {"to": person_of(task.owner), "task": None}
    raise Refusal(f"The {task.label} is {task.status}, so nobody holds it.", "Ask a person, or anyone.", field="to")


def _whereabouts(draft: Draft, new: Addition, before: Entry | None, fields: Fields) -> Fields:
    """A task is for the repository that it is added in, and any other entry's first paths are. No edit moves them."""
    found: Fields = {} if new.area is None else {"area": inputs.name(draft.safe(new.area), "area")}
    stored = before.repository if before else None
    if new.repository is not None:
        name = inputs.name(draft.safe(new.repository), "repository")
        found["repository"] = stored if stored and stored["name"] == name else _repository(draft, name)
    elif before is None or is_another_entry(new, before, fields):
        found["repository"] = draft.author.repository if new.kind == "task" or any(new.paths or ()) else None
    elif new.kind != "task" and fields.get("paths") and not (stored or before.paths):
        found["repository"] = draft.author.repository
    return found


def is_another_entry(new: Addition, before: Entry, fields: Fields) -> bool:
    """Whether it only uses a retired entry's key."""
    return before.status == "retired" and not new.only_edits and fields.get("text", before.text) != before.text


def repository_remarks(draft: Draft, new: Addition, before: Entry, entry: Entry) -> list[str]:
    """Where the writer may have expected the other repository."""
    ours = draft.author.repository
    if new.repository is not None or new.kind not in IN_A_REPOSITORY or not (before.elsewhere and ours):
        return []
    if not entry.elsewhere:
        how = f"If it belongs there, add it again with --repository {before.elsewhere}."
        return [f"With a new text it is a new {entry.kind}, and no longer in repository {before.elsewhere}. {how}"]
    how = f"To move it here, add it again with --repository {ours['name']}."
    return [f"Its paths are those of repository {entry.elsewhere}. {how}"] if entry.paths != before.paths else []


def _repository(draft: Draft, name: str | None) -> Repository | None:
    ours = draft.author.repository
    return None if name is None else ours if ours and ours["name"] == name else repositories.named(name)


def fresh_start(new: Addition, retired: Entry, reworded: bool) -> Fields:
    """A task comes back open. With another text it is another entry, and inherits nothing."""
    fields: Any = {"status": "open", "owner": None, "worktree": None} if new.kind == "task" else {}
    if reworded:
        empty: dict[str, object] = {"paths": [], "symbols": [], "after": [], "replaces": [], "answer": ""}
        empty |= dict.fromkeys(("to", "area") if new.to else ("to", "task", "area"))
        fields |= {
            name: value for name, value in empty.items() if getattr(retired, name) and not getattr(new, name, None)
        }
        if new.kind == "question":
            fields["status"] = "open"
    result: Fields = fields
    return result


def _dependency(draft: Draft, name: str, new_tasks: dict[str, str]) -> str:
    return new_tasks.get(inputs.folded(name)) or find(draft, name, "task", field="after").key
