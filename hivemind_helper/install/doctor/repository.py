"""The checks of the repository that `doctor` runs in."""

from collections.abc import Iterator

from hivemind_helper.briefing.notices import KEPT_HERE, is_held_back
from hivemind_helper.clone import helper
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import is_in_the_cloud
from hivemind_helper.curator import backends
from hivemind_helper.curator.backends import claude
from hivemind_helper.curator.backends.interface import BackendError
from hivemind_helper.curator.model import Model
from hivemind_helper.hive import Hive
from hivemind_helper.install.doctor import Check
from hivemind_helper.store import log
from hivemind_helper.store.health import LOGIN, READ_ONLY
from hivemind_helper.sync import remote
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import TIMEOUT, Busy, Syncer, unsent

_OTHER_REMOTE = "or move the plan with `hivemind config set remote NAME`"


def checks(clone: Clone) -> Iterator[Check]:
    hive = Hive(clone)
    if hive.store.settings.disabled:
        detail = "hivemind is disabled here, so the remote was not tried."
        yield Check("Repository", "warning", detail, "`hivemind enable` turns it on.")
        return
    hive.connection.require_a_place()
    hive.store.refresh()
    syncer = hive.syncer(TIMEOUT)
    try:
        with syncer.locked(patience=TIMEOUT + 5):
            found = [_no_remote(hive)] if hive.store.is_local else list(_remote(syncer))
    except Busy:
        fix = "Run `hivemind daemon stop`, then `hivemind doctor` again."
        found = [Check("Fetch", "failed", "another sync is still waiting for the remote.", fix)]
    yield from found
    yield from _plan(hive)
    yield extraction_check(hive)


def _no_remote(hive: Hive) -> Check:
    detail = f"not used. {KEPT_HERE}" if hive.store.has_remote else "none is needed: the plan stays in this clone."
    return Check("Remote", "ok", detail)


def _remote(syncer: Syncer) -> Iterator[Check]:
    name = syncer.store.settings.remote
    try:
        syncer.pull()
    except RemoteError as error:
        yield Check("Fetch", "failed", f"cannot read {name}: {error.detail}.", _fix(error, f"git fetch {name}"))
        return
    yield Check("Fetch", "ok", f"read the plan from {name}.")
    try:
        arrived = syncer.pushes_arrive()
    except RemoteError as error:
        detail = f"cannot push and delete a probe ref under {remote.LIVE} on {name}: {error.detail}."
        yield Check("Push", "failed", detail, _fix(error, f"git push {name}"))
        return
    if arrived:
        yield Check("Push", "ok", f"pushed a probe ref to {name}, fetched it back and deleted it.")
    elif syncer.remote.has_push_url:
        detail = f"{name} pushes to another repository than it fetches from, so teammates never see these writes."
        yield Check("Push", "failed", detail, f"Remove its `pushurl` or `pushInsteadOf`, {_OTHER_REMOTE}.")
    else:
        detail = f"{name} took a probe ref, but does not hand it back."
        yield Check("Push", "failed", detail, f"Have the host stop hiding refs/hivemind*, {_OTHER_REMOTE}.")


def _fix(error: RemoteError, command: str) -> str:
    if error.trouble == LOGIN:
        return f"Make `{command}` work without a prompt, with a credential helper or an ssh agent."
    if error.trouble == READ_ONLY:
        return f"Get the right to push and delete refs/hivemind*, {_OTHER_REMOTE}."
    return f"Check the network and the remote's address with `{command}`."


def _plan(hive: Hive) -> Iterator[Check]:
    skipped = hive.store.read(lambda plan: plan.skipped())
    if hive.store.health().public:
        fix = f"Keep it free of what is private, {_OTHER_REMOTE}."
        yield Check("Visibility", "warning", "the remote is public: anyone can read the plan.", fix)
    if hive.pulse and is_held_back(hive.pulse):
        detail = "the host could not be asked, without a login, whether the remote is public. Automatic features wait."
        yield Check("Visibility", "warning", detail, "If it is private, run `hivemind enable`.")
    if waiting := unsent(hive.store):
        sender = "the daemon is running" if helper.daemon_pid(hive.clone) else "no daemon is running"
        yield Check("Unsent writes", "warning", f"{waiting} kept here, and {sender}.", hive.store.health().how_to_send)
    else:
        yield Check("Unsent writes", "ok", "none.")
    for row in skipped:
        source = row.source.removeprefix(log.KEPT).partition("/")[0] if row.source.startswith(log.KEPT) else row.source
        detail = f"{row.operations} from {source}: {row.reason}. The rest of the plan is whole."
        fix = "Upgrade hivemind." if "newer" in row.reason else "Ask their author to write those entries again."
        yield Check("Skipped operations", "warning", detail, fix)
    if not skipped:
        yield Check("Skipped operations", "ok", "none.")


def extraction_check(hive: Hive) -> Check:
    """Which backend extraction uses, or why it is not working. It calls no model."""

    def failed(detail: str) -> Check:
        fix = "Correct that, or turn it off with `hivemind config set extractor_backend none`."
        return Check("Extraction", "failed", detail, fix)

    if reason := _why_extraction_rests(hive):
        return Check("Extraction", "ok", reason)
    settings = hive.store.settings
    try:
        backend = backends.choose(settings.extractor_backend)
        if backend is claude and claude.is_logged_out():
            switch = " Or, if Codex is logged in, run `hivemind config set extractor_backend codex`."
            other = "" if backends.codex.missing() else switch
            return failed(f"Extraction cannot use `claude`, which is not logged in. {claude.login_fix()}{other}")
    except BackendError as error:
        return failed(f"Extraction is not working. {error}")
    spent, cap = Model(hive).spent(), settings.extractor_daily_cap
    if spent.failures and not spent.substituted:
        return failed(f"Extraction is backing off after {spent.failures} failed in a row. {spent.problem}")
    if spent.problem:
        return failed(spent.problem)
    if spent.runs >= cap:
        fix = "`hivemind config set extractor_daily_cap N` raises it"
        return failed(f"Extraction has used its cap of {cap} runs until midnight UTC; {fix}.")
    model = settings.extractor_model or backend.DEFAULT_MODEL or "its default model"
    return Check("Extraction", "ok", f"Extraction uses {backend.TITLE} with {model}: {spent.runs} of {cap} runs today.")


def _why_extraction_rests(hive: Hive) -> str:
    settings, pulse = hive.store.settings, hive.pulse
    if settings.extractor_backend == "none":
        return "Extraction is off (`extractor_backend` is none); agents publish with the MCP tools."
    if not settings.extractor_daily_cap:
        return "Extraction is off (`extractor_daily_cap` is 0); agents publish with the MCP tools."
    if not (pulse and (pulse.awake or pulse.has_plan)):
        return "Extraction waits until someone starts a plan here."
    if is_in_the_cloud():
        return "Extraction is off in a cloud session, which cannot write to the plan."
    if not pulse.automatic:
        reason = "the remote is public" if pulse.public else "the host has not said whether the remote is public"
        return f"Extraction waits for `hivemind enable`, since {reason}."
    return "" if pulse.takes_part else "Extraction waits until you write to the plan here, or an agent edits a file."
