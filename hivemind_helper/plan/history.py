"""The causal order of one entry's operations."""

from collections.abc import Iterable

from hivemind_helper.plan.operation import Operation, blanked, encode


def in_order(operations: Iterable[Operation]) -> list[Operation]:
    """Parents before children, whatever the input's order: without repeats or cycles, and with purges applied."""
    by_id: dict[str, Operation] = {}
    for operation in operations:
        twin = by_id.setdefault(operation["id"], operation)
        if twin is not operation and encode(operation) < encode(twin):
            by_id[operation["id"]] = operation
    parents = {id_: by_id.keys() & op["parents"] for id_, op in by_id.items()}
    order = _by_generation(parents)
    if len(order) < len(parents):
        order = _by_generation(_without_cycles(parents, set(order)))
    purged = purged_ids([by_id[id_] for id_ in order])
    return [blanked(by_id[id_]) if id_ in purged else by_id[id_] for id_ in order]


def purged_ids(history: list[Operation]) -> set[str]:
    """With any withdrawal that brought a text back while that was being purged."""
    named = {target for operation in history for target in operation.get("purge", ())}
    return named | {op["id"] for op in history if named.intersection(op.get("stands", ()))} if named else named


def _by_generation(parents: dict[str, set[str]]) -> list[str]:
    """Ids by generation, then by id. Whatever lies on or after a cycle is never reached."""
    children = _reversed(parents)
    waiting = {id_: len(ids) for id_, ids in parents.items()}
    order: list[str] = []
    generation = sorted(id_ for id_, count in waiting.items() if not count)
    while generation:
        order += generation
        following = []
        for id_ in generation:
            for child in children[id_]:
                waiting[child] -= 1
                if not waiting[child]:
                    following.append(child)
        generation = sorted(following)
    return order


def _reversed(parents: dict[str, set[str]]) -> dict[str, set[str]]:
    children: dict[str, set[str]] = {id_: set() for id_ in parents}
    for id_, ids in parents.items():
        for parent in ids:
            children[parent].add(id_)
    return children


def _without_cycles(parents: dict[str, set[str]], reached: set[str]) -> dict[str, set[str]]:
    # Sorting from the other end saves the honest operations that were written on top of a cycle.
    sound = reached | set(_by_generation(_reversed(parents)))
    return {id_: parents[id_] & sound for id_ in sound}


def heads(history: list[Operation], field: str) -> list[Operation]:
    """The writes to a field that no other write to it has seen."""
    writes = [operation for operation in history if field in operation["set"]]
    return leaves(writes)


def leaves(history: list[Operation]) -> list[Operation]:
    seen = {parent for operation in history for parent in operation["parents"]}
    return [operation for operation in history if operation["id"] not in seen]


def edits(history: list[Operation]) -> list[Operation]:
    """The operations that change the entry, which receipts do not."""
    return [operation for operation in history if operation["set"]]


def ancestors(history: list[Operation], operation: Operation) -> list[Operation]:
    """Latest first."""
    ids, found = set(operation["parents"]), []
    for older in reversed(history):
        if older["id"] in ids:
            ids.update(older["parents"])
            found.append(older)
    return found


def text_before(operation: Operation, its_ancestors: list[Operation]) -> str:
    """The latest that differs: a change may be marked as breaking after the fact, by writing the same text again."""
    texts = (older["set"]["text"] for older in its_ancestors if "text" in older["set"])
    return next((text for text in texts if text != operation["set"].get("text")), "")
