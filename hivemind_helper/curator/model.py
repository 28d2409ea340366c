"""Every call to a model goes through here: one at a time per clone, redacted, counted and capped."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.resources import files as package_files
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from hivemind_helper.briefing.cleaning import brief
from hivemind_helper.curator import backends, ledger
from hivemind_helper.curator.backends.interface import Answer, Backend, BackendError, NoLogin, Question, Usage
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.local import files, helper
from hivemind_helper.store.diagnostics import write_log
from hivemind_helper.store.redaction import redact

Item = TypeVar("Item", bound=BaseModel)
_LOCK = "model.lock"
_HEARTBEAT_SECONDS = 10


class Prompt(Generic[Item]):
    """The instructions in prompts/NAME.md, and the shape of the items that they ask for."""

    def __init__(self, name: str, item: type[Item], max_tokens: int, timeout: float) -> None:
        self.name, self.item, self._limits = name, item, (max_tokens, timeout)

    def question(self, material: str) -> Question:
        instructions = package_files(__package__).joinpath(f"prompts/{self.name}.md").read_text(encoding="utf-8")
        fields = {
            name: {part: value for part, value in field.items() if part not in ("title", "default")}
            for name, field in self.item.model_json_schema()["properties"].items()
        }
        return Question(instructions, material, fields, *self._limits)

    def valid_items(self, answer: Answer) -> list[Item]:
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

    @property
    def _choice(self) -> str:
        settings = self.hive.store.settings
        return ledger.choice(settings.extractor_backend, settings.extractor_model)

    def may_run(self, runs: int = 1) -> bool:
        """Whether unattended work has room under the cap, and no failure is being waited out."""
        spent = ledger.load(self.hive.clone)
        return spent.runs + runs <= self.hive.store.settings.extractor_daily_cap and not spent.pausing(self._choice)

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
            # Only to the vendor that has seen this turn already.
            own = backends.BACKENDS.get(agent, backend)
            if store.settings.extractor_backend != "auto" or own is backend or own.missing():
                raise
            answer = self._call(own, question, doing)
        items = prompt.valid_items(answer)
        usage = f"{answer.usage.input_tokens} tokens in, {answer.usage.output_tokens} out"
        write_log(store.clone, "extract", f"{prompt.name}: {len(items)} of {len(answer.items)} items valid, {usage}")
        return items

    def _call(self, backend: Backend, question: Question, doing: str) -> Answer:
        clone, settings = self.hive.clone, self.hive.store.settings
        spent = ledger.load(clone)
        if self.hive.source != "person" and spent.runs >= settings.extractor_daily_cap:
            fix = "`hivemind config set extractor_daily_cap N` raises it."
            raise Refusal(f"This clone has used its cap of {settings.extractor_daily_cap} model runs today.", fix)
        spent.runs += 1
        spent.save(clone)  # First, so that a run that is killed still counts.
        question = replace(question, material=redact(question.material)[0])
        model = settings.extractor_model or backend.DEFAULT_MODEL
        try:
            answer = self._patiently(lambda: backend.ask(question, model), doing and f"{doing} with {backend.TITLE}")
        except BackendError as error:
            safe = type(error)(brief(redact(error.cause)[0], 400), error.fix)
            spent.failures = spent.failures + 1 if spent.failing(self._choice) else 1
            spent.failed_at, spent.failed_with, spent.problem = time.time(), self._choice, str(safe)
            self._record(spent, error.usage)
            write_log(clone, "extract", str(safe))
            raise safe from None
        spent.failures, spent.problem = 0, ""
        self._record(spent, answer.usage)
        return answer

    def _record(self, spent: ledger.Ledger, usage: Usage) -> None:
        spent.input_tokens += usage.input_tokens
        spent.output_tokens += usage.output_tokens
        if usage.cost is not None:
            spent.cost += usage.cost
            spent.priced_runs += 1
        spent.save(self.hive.clone)

    def _patiently(self, call: Callable[[], Answer], doing: str) -> Answer:
        if not doing:
            return call()
        result: Future[Answer] = Future()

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


@contextmanager
def open_model(hive: Hive, patience: float) -> Iterator[Model]:
    path = hive.clone.path(_LOCK)
    if files.is_locked(path):
        hive.store.progress("Waiting for this clone's other model run")
    busy = Refusal("Another model run is still going in this clone.", "Try again in a minute.")
    with files.locked(path, patience, busy):
        yield Model(hive)
