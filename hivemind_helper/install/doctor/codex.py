"""Asking Codex itself whether it will run the hooks. It says nothing when it skips them."""

import os
import shutil
from collections.abc import Iterator, Mapping

from hivemind_helper.agents.payloads import children, string
from hivemind_helper.agents.wiring import Json, Wiring
from hivemind_helper.clone.location import Clone
from hivemind_helper.install import launcher
from hivemind_helper.install.doctor import Check, rehearsal
from hivemind_helper.install.user_files import located, shown

_NAME = "Codex approval"


def list_hooks(program: str, folder: str, env: Mapping[str, str]) -> list[Json]:
    """Codex's report on the hooks that it would load in that folder. Raises NoAnswer."""
    reply = rehearsal.ask_rpc([program, "app-server"], folder, env, "initialized", "hooks/list", {"cwds": [folder]})
    return children(reply, "data")


def checks(wiring: Wiring, clone: Clone | None) -> Iterator[Check]:
    if shutil.which(wiring.program) is None:
        yield Check(_NAME, "warning", "`codex` is not on PATH, so it could not be asked.", "Look at /hooks in Codex.")
        return
    folder = clone.root if clone else str(located("~"))
    try:
        listing = list_hooks(wiring.program, folder, os.environ)
    except rehearsal.NoAnswer as error:
        fix = "See that `codex` starts, or update it."
        yield Check(_NAME, "failed", f"Codex did not list its hooks: {error}.", fix)
        return
    loaded = [hook for answer in listing for hook in children(answer, "hooks")]
    ours = [hook for hook in loaded if launcher.is_started_by(hook)]
    waiting = [hook for hook in ours if hook.get("trustStatus") not in ("trusted", "managed") or not hook["enabled"]]
    if not ours:
        reasons = [str(text) for answer in listing for text in answer.get("warnings", []) + answer.get("errors", [])]
        fix = f"Correct {shown(located(wiring.hooks_file.path))}, and remove any `hooks = false` from [features]."
        yield Check(_NAME, "failed", f"Codex loads none of hivemind's hooks. {' '.join(reasons)[:400]}", fix)
    elif waiting:
        detail = f"Codex skips {len(waiting)} of {len(ours)} hooks, which are not trusted or are switched off."
        yield Check(_NAME, "failed", detail, "Start Codex and approve them with /hooks.")
    else:
        yield Check(_NAME, "ok", f"Codex trusts all {len(ours)} hooks.")
    if plugin := next((name for hook in loaded if (name := string(hook, "pluginId")).startswith("hivemind@")), None):
        detail = "Codex also loads hivemind as a plugin, so hooks run twice."
        yield Check("Codex double install", "failed", detail, f"Run `codex plugin remove {plugin}`.")
