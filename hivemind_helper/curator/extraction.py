"""`hivemind background curate`, which a hook detaches when a turn ends.

It shows the model each waiting turn beside the plan, and writes what survives the checks.
"""

import os
from contextlib import ExitStack, suppress

from hivemind_helper.agents import AGENTS
from hivemind_helper.clone import files, helper
from hivemind_helper.clone.globs import covered
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.curator import backends, pending, tidy, turns
from hivemind_helper.curator.backends.interface import BackendError, Unanswerable
from hivemind_helper.curator.inference import Inference, InferredItem, LaterWrites
from hivemind_helper.curator.model import Model, Prompt, may_act_unasked, open_model
from hivemind_helper.curator.pending import PendingTurn
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import Name
from hivemind_helper.plan.resemblance import related
from hivemind_helper.plan.tasks import is_held_by
from hivemind_helper.plan.text import SHORTENED, clean_key, entry_line
from hivemind_helper.plan.wording import worded
from hivemind_helper.store.failures import write_log

_PATIENCE_SECONDS = 1800
PROMPT = Prompt("extract", InferredItem, max_tokens=3000, timeout=120)
_ENTRIES_BYTES = 1800
_ENTRY_BYTES = 600
_KEYS_BYTES = 820
_KNOWN = 5000
_FINISHED_TASKS = 10  # Unseen, one would come back under a new key.


def run(clone: Clone, reported: bytes) -> None:
    report = turns.TurnEnd.model_validate_json(reported)
    if os.environ.get(helper.INSIDE_BACKEND) or report.agent not in AGENTS or read_pulse(clone) is None:
        return
    hive = Hive(clone, "inferred")
    if not may_act_unasked(hive):
        return
    obstacle = turns.queue_turn(clone, report)
    # One job works and one waits. A third can leave: the waiting one has not looked at the queue yet.
    try:
        with suppress(files.Taken), ExitStack() as working:
            with files.locked(clone.path("next.lock"), patience=0):
                model = working.enter_context(open_model(hive, _PATIENCE_SECONDS))
            try:
                _work(hive, model)
            except BackendError as error:
                obstacle = str(error)
            model.note_obstacle(obstacle)
    except Refusal as refusal:
        write_log(clone, "extract", str(refusal))


def _work(hive: Hive, model: Model) -> None:
    while may_act_unasked(hive):
        backends.choose(hive.store.settings.extractor_backend)
        if not model.may_run():
            return
        waiting = pending.oldest(hive.clone)
        if waiting is None:
            tidy.run_if_due(hive, model)
            return
        turn, paths = waiting
        pending.count_try(hive.clone, paths[0])
        worktree = locate(turn.root)
        if worktree is None or worktree.common_dir != hive.clone.common_dir:  # It has been removed since.
            worktree = hive.clone
        try:
            extract(Hive(worktree, "inferred", turn.session), model, turn)
        except Unanswerable:
            pending.remove(paths[:1])  # The turns that had joined it may be innocent.
            raise
        pending.remove(paths)
    pending.clear(hive.clone)


def extract(hive: Hive, model: Model, turn: PendingTurn) -> None:
    """`hive` writes as the turn's session, in its worktree. Raises Refusal if the turn should be tried again."""
    entries = hive.read(
        lambda plan: [
            *reversed(plan.latest_closed("task", "done", _FINISHED_TASKS)),
            *plan.open_entries(),
            *plan.search("", notes=True, limit=3),
        ]
    )
    plan_lines, shown_whole = _plan_lines(entries, turn, hive.author())
    sections = ["THE PLAN", *plan_lines, "", "RECENT COMMITS", *turn.commits, "", "THE TURN"]
    items = model.ask(PROMPT, "\n".join([*sections, *(part.rendered() for part in turn.parts)]), agent=turn.agent)
    if not items or not may_act_unasked(hive):
        return
    hive = Hive(hive.clone, hive.source, hive.session)  # It fetches again, for what teammates wrote in the meantime.
    known = hive.read(lambda plan: plan.recently_changed(_KNOWN))

    def rule(draft: Draft) -> list[str]:
        return Inference(draft, turn, LaterWrites(hive.clone, draft, turn), known, shown_whole).apply(items)

    for result in hive.write(rule):
        write_log(hive.clone, "extract", result)


def _plan_lines(entries: list[Entry], turn: PendingTurn, me: Author) -> tuple[list[str], set[Name]]:
    """The related entries with their texts, and the keys of the rest. Also which texts were not shortened."""
    topic = " ".join([*(f"{part.path} {part.text}" for part in turn.parts), *turn.commits])
    edited = [part.path for part in turn.parts if part.path]
    in_hand = [entry for entry in entries if is_held_by(entry, me)][-3:]
    defined_here = [entry for entry in entries if covered(entry.local_paths, edited)][-3:]
    ranked = related(topic, entries)
    goals = [entry for entry in entries if entry.kind == "goal"][:1]
    wanted = {entry.name: entry for entry in (*in_hand, *defined_here, *ranked[:12], *goals)}
    lines, shown, whole, room = [], set(), set(), _ENTRIES_BYTES
    for entry in wanted.values():
        limit = _ENTRY_BYTES if entry.kind == "contract" else _ENTRY_BYTES // 2
        line = entry_line(entry, limit, _status(entry, me), with_kind=True)
        if len(line.encode()) < room:
            lines.append(line)
            room -= len(line.encode()) + 1
            shown.add(entry.name)
            if SHORTENED not in line:
                whole.add(entry.name)
    rest = {entry.name: entry for entry in (*ranked, *reversed(entries)) if entry.name not in shown}
    return [*lines, *_key_lines([entry for entry in rest.values() if entry.kind != "note"], me)], whole


def _status(entry: Entry, me: Author) -> str:
    if entry.status == "doing":
        return "doing, ours" if is_held_by(entry, me) else "doing, someone else's"
    return entry.status if entry.kind == "task" else ""


def _key_lines(entries: list[Entry], me: Author) -> list[str]:
    keys: dict[str, list[str]] = {}
    room = _KEYS_BYTES
    for entry in entries:
        key = f"`{clean_key(entry.key)}`"
        room -= len(key.encode()) + 1
        if room < 0:
            break
        keys.setdefault(worded(f"other {entry.kind}s", "", [_status(entry, me)]), []).append(key)
    left_out = len(entries) - sum(map(len, keys.values()))
    lines = [f"{heading}: {' '.join(listed)}" for heading, listed in keys.items()]
    return [*lines, *([f"and {left_out} more"] if left_out else [])]
