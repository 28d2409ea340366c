"""For `doctor`: which backend extraction uses, or why it is not working."""

from hivemind_helper.curator import backends, ledger
from hivemind_helper.curator.backends import claude
from hivemind_helper.curator.backends.interface import BackendError
from hivemind_helper.curator.model import Model
from hivemind_helper.hive import Hive


def diagnose(hive: Hive) -> tuple[bool, str]:
    """Whether all is well, and a line that says so or gives the fix. It calls no model."""
    settings, pulse = hive.store.settings, hive.pulse
    if settings.disabled:
        return True, "Extraction is off, since hivemind is disabled here."
    if settings.extractor_backend == "none":
        return True, "Extraction is off (`extractor_backend` is none); agents publish with the MCP tools."
    if not settings.extractor_daily_cap:
        return True, "Extraction is off (`extractor_daily_cap` is 0); agents publish with the MCP tools."
    if not (pulse and (pulse.awake or pulse.has_plan)):
        return True, "Extraction waits until someone starts a plan here."
    if not pulse.automatic:
        reason = "the remote is public" if pulse.public else "the host has not said whether the remote is public"
        return True, f"Extraction waits for `hivemind enable`, since {reason}."
    if not pulse.takes_part:
        return True, "Extraction waits until you write to the plan here, or an agent edits a file."
    try:
        backend = backends.choose(settings.extractor_backend)
        if backend is claude and claude.is_logged_out():
            switch = " Or, if Codex is logged in, run `hivemind config set extractor_backend codex`."
            other = "" if backends.codex.missing() else switch
            return False, f"Extraction cannot use `claude`, which is not logged in. {claude.login_fix()}{other}"
    except BackendError as error:
        return False, f"Extraction is not working. {error}"
    spent = Model(hive).spent()
    if spent.failing(ledger.choice(settings.extractor_backend, settings.extractor_model)):
        if spent.substituted or not spent.failures:
            return False, spent.problem
        return False, f"Extraction is backing off after {spent.failures} failed in a row. {spent.problem}"
    if spent.runs >= settings.extractor_daily_cap:
        fix = "`hivemind config set extractor_daily_cap N` raises it"
        return False, f"Extraction has used its cap of {settings.extractor_daily_cap} runs until midnight UTC; {fix}."
    model = settings.extractor_model or backend.DEFAULT_MODEL or "its default model"
    return (
        True,
        f"Extraction uses {backend.TITLE} with {model}: {spent.runs} of {settings.extractor_daily_cap} runs today.",
    )
