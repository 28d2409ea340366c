"""Whether an agent is on this machine, and in a release that runs hivemind."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Mapping
from contextlib import suppress

from hivemind_helper.agents.wiring import Release, Wiring
from hivemind_helper.clone import process


def is_present(wiring: Wiring) -> bool:
    has_its_folder = os.path.isdir(os.path.expanduser(wiring.folder)) and not wiring.lookalike
    return has_its_folder or any(map(shutil.which, (wiring.program, *wiring.other_programs)))


def passed_over(wirings: Mapping[str, Wiring], chosen: Collection[str]) -> list[str]:
    """Sentences on what is on this machine, and is not served by wiring the `chosen`."""
    said = [f"{each.lookalike} is not supported: it has other hooks." for each in wirings.values() if each.lookalike]
    if "copilot" not in chosen and shutil.which("code"):  # Many who have the editor do not use its agent.
        said.append("For VS Code's own agent, run `hivemind install --only=copilot`.")
    return said


def installed(wiring: Wiring) -> Release:
    """Empty if the program cannot be asked, or is a build from source."""
    with suppress(OSError, subprocess.TimeoutExpired):
        argv = [wiring.program, "--version"]
        answer = process.run(argv, cwd="/", env=os.environ, timeout=60, may_hang=True).stdout if wiring.oldest else b""
        if found := re.search(rb"(\d+)\.(\d+)\.(\d+)", answer):
            return () if found[0] == b"0.0.0" else tuple(map(int, found.groups()))
    return ()


def why_too_old(wiring: Wiring, release: Release) -> str:
    needed = next((oldest for oldest in wiring.oldest if release and oldest[0] >= release[0]), ())
    return f"{_dotted(release)} is not supported, and {_dotted(needed)} or later is" if release < needed else ""


def doubt(wiring: Wiring, release: Release) -> str:
    """Why nobody can say that it will run hivemind."""
    if wiring.lookalike and not is_present(wiring):
        return f"only {wiring.lookalike} was found"
    is_a_new_major = wiring.oldest and release and release[0] > wiring.oldest[-1][0]
    return f"{_dotted(release)} is newer than any that hivemind knows" if is_a_new_major else ""


def _dotted(release: Release) -> str:
    return ".".join(map(str, release))
