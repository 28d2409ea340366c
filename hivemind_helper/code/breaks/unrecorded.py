"""What the default branch has broken, before a line's base or since, and no daemon of this clone has recorded."""

from hivemind_helper.clone.git import GitError
from hivemind_helper.code import parsing
from hivemind_helper.code.branches import Unchecked
from hivemind_helper.code.breaks import detect, earlier
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.plan.text import brief
from hivemind_helper.store import detected
from hivemind_helper.store.detected import Detected
from hivemind_helper.store.records import Change
from hivemind_helper.store.store import Store
from hivemind_helper.sync.mainline import is_partial


def on_the_trunk(work: RepoSnapshot, line: Line, start: str, tip: str) -> tuple[list[Detected], list[Unchecked]]:
    """The line left it at `start`."""
    store, found = work.store, list[Detected]()
    if tip and start not in ("", tip):
        found += detect.between(work, start, tip, parsing.COMMAND_SECONDS)
    try:
        beneath, doubts = earlier.breaks_beneath(work, line)
    except GitError as error:
        cause = "this partial clone lacks its old files; clone without `--filter`" if is_partial(store) else str(error)
        beneath, doubts = [], [Unchecked(f"git cannot read its history: {brief(cause, 200)}", work.trunk.name)]
    followed = (each for each in store.changes() if "detection" not in each or each["withdrawn"])
    landed = (each for each in followed if not (each["code"] and each["code"]["landing"] == "unmerged"))
    announced = {name for change in landed for name in change["removed"]}
    found += [each for each in beneath if each["change"]["key"] not in announced]
    return _not_in_the_ledger(found, detected.read_ledger(work.clone)["changes"]), doubts


def as_changes(store: Store, found: list[Detected]) -> list[Change]:
    if not found:
        return []
    contracts = store.read(lambda plan: plan.open_entries("contract")) if store.repository.exists else []
    return detected.records(store.viewpoint(), found, store.changes(), contracts)


def _not_in_the_ledger(found: list[Detected], ledger: list[Detected]) -> list[Detected]:
    """It may have read a merged one in other steps, and so with other shapes."""

    def name(each: Detected) -> tuple[str, str]:
        return each["change"]["key"], each["change"]["source"]

    unmerged = {each["id"] for each in ledger if each["code"]["landing"] == "unmerged"}
    merged = {name(each) for each in ledger if each["code"]["landing"] == "merged"}
    return list({e["id"]: e for e in found if e["id"] not in unmerged and name(e) not in merged}.values())
