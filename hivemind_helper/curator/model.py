"""Every call to a model goes through here: one at a time per clone, redacted, counted and capped."""

import os
import shlex
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.resources import files as package_files
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from hivemind_helper.clone import files, helper
from hivemind_helper.clone.session import read_session, session_of
from hivemind_helper.curator import backends, spending
from hivemind_helper.curator.backends import claude
from hivemind_helper.curator.backends.interface import Backend, BackendError, ModelAnswer, ModelQuestion, NoLogin, Usage
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan.text import brief
from hivemind_helper.store.failures import write_log
from hivemind_helper.store.redaction import redact

Item = TypeVar("Item", bound=BaseModel)
_LOCK = "model.lock"
_HEARTBEAT_SECONDS = 10


@dataclass(frozen=True)
class Prompt(Generic[Item]):
    """The instructions in prompts/NAME.md, and the shape of the items that they ask for."""

    name: str
    item: type[Item]
    max_tokens: int
    timeout: float

    def question(self, material: str) -> ModelQuestion:
        instructions = package_files(__package__).joinpath(f"prompts/{self.name}.md").read_text(encoding="utf-8")
        fields = {
            name: {part: value for part, value in field.items() if part not in ("title", "default")}
            for name, field in self.item.model_json_schema()["properties"].items()
        }
        return ModelQuestion(instructions, material, fields, self.max_tokens, self.timeout)

    def valid_items(self, answer: ModelAnswer) -> list[Item]:
        items = []
        for raw in answer.items:
            given = {k: v for k, v in raw.items() if v is not None} if isinstance(raw, dict) else raw
            with suppress(ValidationError):
                items.append(self.item.model_validate(given))
        return items


class Model:
    """Use `open_model` to get one."""

    def __init__(self, hive: Hive) -> None:
        self.hive = hive

    def may_run(self, runs: int = 1) -> bool:
        """Whether unattended work has room under the cap, and no failure is being waited out."""
        spent = self.spent()
        return spent.runs + runs <= self.hive.store.settings.extractor_daily_cap and not spent.is_paused

    def spent(self) -> spending.Spending:
        """Without a pause whose cause the user has since removed from Claude Code's settings."""
        spent = spending.load(self.hive.store)
        if spent.substituted and spent.foreseeable:
            with suppress(BackendError):
                if not claude.planned_substitute(self._model_name(claude)):
                    spent.recover()
        return spent

    def note_obstacle(self, problem: str) -> None:
        """For `status` and `doctor`: why the last turn could not be sent, or nothing. A failed call says more."""
        spent = spending.load(self.hive.store)
        problem = problem and f"The last turn was not extracted. {problem}"
        if not spent.failures and problem != spent.problem:
            spent.problem = problem
            spent.save(self.hive.clone)

    def _model_name(self, backend: Backend) -> str:
        return self.hive.store.settings.extractor_model or backend.DEFAULT_MODEL

    def ask(self, prompt: Prompt[Item], material: str, doing: str = "", agent: str = "") -> list[Item]:
        """The valid items. `doing` is shown while waiting, and `agent` names whose turn the material is."""
        store = self.hive.store
        store.follow_settings()
        self.hive.require_enabled()
        if os.environ.get(helper.INSIDE_BACKEND):
            raise Refusal("A model that hivemind started cannot start another.")
        backend, question = backends.choose(store.settings.extractor_backend), prompt.question(material)
        try:
            answer = self._call(backend, question, doing)
        except NoLogin:
            # Only to the vendor that has seen this turn, or this plan, already.
            own = backends.BACKENDS.get(agent or self._calling_agent(), backend)
            if store.settings.extractor_backend != "auto" or own is backend or own.missing():
                raise
            answer = self._call(own, question, doing)
        items = prompt.valid_items(answer)
        usage = f"{answer.usage.input_tokens} tokens in, {answer.usage.output_tokens} out"
        write_log(store.clone, "extract", f"{prompt.name}: {len(items)} of {len(answer.items)} items valid, {usage}")
        return items

    def _calling_agent(self) -> str:
        found = read_session(self.hive.clone, session_of(self.hive.session))
        return found[0].agent if found else ""

    def _call(self, backend: Backend, question: ModelQuestion, doing: str) -> ModelAnswer:
        clone, settings = self.hive.clone, self.hive.store.settings
        spent = self.spent()
        if spent.substituted:
            raise Refusal(spent.problem, tool_fix="Leave that choice to your user.")
        if self.hive.source != "person" and spent.runs >= settings.extractor_daily_cap:
            fix = "`hivemind config set extractor_daily_cap N` raises it."
            raise Refusal(f"This clone has used its cap of {settings.extractor_daily_cap} model runs today.", fix)
        spent.runs += 1
        spent.save(clone)  # First, so that a run that is killed still counts.
        question = replace(question, material=redact(question.material)[0])
        model = self._model_name(backend)
        try:
            answer = self._with_progress(
                lambda: backend.ask(question, model), doing and f"{doing} with {backend.TITLE}"
            )
        except BackendError as error:
            safe = type(error)(brief(redact(error.cause)[0], 400), error.fix)
            spent.fail(str(safe))
            write_log(clone, "extract", str(safe))
            self._record(spent, backend, error.usage)
            raise safe from None
        spent.recover()
        self._record(spent, backend, answer.usage)
        return answer

    def _record(self, spent: spending.Spending, backend: Backend, usage: Usage) -> None:
        if usage.substitute:
            self._pause(spent, backend, usage.substitute)
        spent.input_tokens += usage.input_tokens
        spent.output_tokens += usage.output_tokens
        if usage.cost is not None:
            spent.cost += usage.cost
            spent.priced_runs += 1
        spent.save(self.hive.clone)

    def _pause(self, spent: spending.Spending, backend: Backend, substitute: str) -> None:
        """Until the user acts. The answer that has been paid for is still used."""
        asked, planned = self._model_name(backend), ""
        with suppress(BackendError):
            planned = claude.planned_substitute(asked) if backend is claude else ""
        name = brief(redact(planned or substitute)[0], 200)  # The planned one is the provider's own name for it.
        problem = (
            f"Model calls are paused: {name} answered in place of {asked}, and may cost far more. To go on, accept it"
            f" with `hivemind config set extractor_model {shlex.quote(name)}` or name another model there."
        )
        if planned:
            problem += f" Or let Claude Code use {asked}: see `availableModels` and `env` in its settings."
        spent.fail(problem)
        spent.substituted, spent.foreseeable = True, bool(planned)
        write_log(self.hive.clone, "extract", problem)
        self.hive.warnings.append(problem)

    def _with_progress(self, call: Callable[[], ModelAnswer], doing: str) -> ModelAnswer:
        if not doing:
            return call()
        result: Future[ModelAnswer] = Future()

        def run() -> None:
            try:
                result.set_result(call())
            except Exception as error:
                result.set_exception(error)

        self.hive.store.progress(doing)
        began = time.monotonic()
        threading.Thread(target=run, daemon=True).start()  # A daemon, so that Ctrl-C need not wait for the model.
        while wait([result], _HEARTBEAT_SECONDS).not_done:
            self.hive.store.progress(f"{doing}, {time.monotonic() - began:.0f} s")
        return result.result()


def may_act_unasked(hive: Hive) -> bool:
    """Whether a model may be used unasked. The user can switch that off after a hook fired, or in mid-call."""
    hive.store.follow_settings()
    settings = hive.store.settings
    if settings.disabled or settings.extractor_backend == "none" or not settings.extractor_daily_cap:
        return False
    hive.store.refresh()
    return bool((pulse := hive.pulse) and pulse.shares)


@contextmanager
def open_model(hive: Hive, patience: float) -> Iterator[Model]:
    path = hive.clone.path(_LOCK)
    if files.is_locked(path):
        hive.store.progress("Waiting for this clone's other model run")
    busy = Refusal("Another model run is still going in this clone.", "Try again in a minute.")
    with files.locked(path, patience, busy):
        yield Model(hive)
