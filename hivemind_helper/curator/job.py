"""`hivemind background curate`, which a hook detaches when a turn ends."""

import os
from contextlib import ExitStack, suppress

from hivemind_helper.agents import AGENTS
from hivemind_helper.clone import files, helper
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.curator import backends, extraction, pending, tidy, turns
from hivemind_helper.curator.backends.interface import BackendError, Unanswerable
from hivemind_helper.curator.model import Model, open_model
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.store.failures import write_log

_PATIENCE_SECONDS = 1800


def run(clone: Clone, reported: bytes) -> None:
    report = turns.TurnEnd.model_validate_json(reported)
    if os.environ.get(helper.INSIDE_BACKEND) or report.agent not in AGENTS or read_pulse(clone) is None:
        return
    hive = Hive(clone, "inferred")
    if not extraction.is_allowed(hive):
        return
    obstacle = turns.take_in(clone, report)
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
    while extraction.is_allowed(hive):
        backends.choose(hive.store.settings.extractor_backend)
        if not model.may_run():
            return
        waiting = pending.oldest(hive.clone)
        if waiting is None:
            tidy.run_if_due(hive, model)
            return
        piece, paths = waiting
        pending.count_try(hive.clone, paths[0])
        worktree = locate(piece.root)
        if worktree is None or worktree.common_dir != hive.clone.common_dir:  # It has been removed since.
            worktree = hive.clone
        try:
            extraction.extract(Hive(worktree, "inferred", piece.session), model, piece)
        except Unanswerable:
            pending.remove(paths[:1])  # The turns that had joined it may be innocent.
            raise
        pending.remove(paths)
    pending.clear(hive.clone)
