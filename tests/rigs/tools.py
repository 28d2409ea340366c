"""Find what scripts/setup installed.

claude = require("claude")  # in a test: the path, or a skip that says why (a failure in CI)
gitea = find("gitea")  # in a benchmark: the path, or None
env |= wheels_env()  # pip and uv install from the wheels folder alone
"""

import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"

_Pinned = Literal["backlog", "claude", "codex", "copilot", "gemini", "opencode", "version-1/opencode"]
Name = _Pinned | Literal["gitea", "chromium", "ssh", "uv", "wheels"]

_PINNED: tuple[Name, ...] = get_args(_Pinned)
_FIXES: dict[Name, str] = {
    **dict.fromkeys(_PINNED, "install npm, then run scripts/setup"),
    "gitea": "put gitea or micromamba on PATH, then run scripts/setup",
    "chromium": "install Chromium or Chrome",
    "ssh": "install the OpenSSH client",
    "uv": "run scripts/setup",
    "wheels": "run scripts/setup",
}
_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Read at import, because tests replace PATH with one of their own.
_PATH = os.environ.get("PATH", os.defpath)
_IN_CI = bool(os.environ.get("CI"))


def find(name: Name) -> Path | None:
    """The program, or for "wheels" the folder. The agent CLIs are only ever the pinned ones, never the user's."""
    if name == "wheels":
        return TOOLS / "wheels" if (TOOLS / "wheels" / ".stamp").exists() else None
    if name in _PINNED:
        return TOOLS / "bin" / name if (TOOLS / "bin" / name).exists() else None
    folders = [str(TOOLS / "bin"), str(ROOT / ".venv" / "bin"), _PATH]
    for program in _BROWSERS if name == "chromium" else (name,):
        if found := shutil.which(program, path=os.pathsep.join(folders)):
            return Path(found)
    return None


def require(name: Name) -> Path:
    """Like `find`, but a missing tool skips the calling test, or fails it in CI."""
    path = find(name)
    if path is None:
        import pytest  # late: benchmarks that have their tools never load it

        reason = f"{name} is missing: {_FIXES[name]}"
        if _IN_CI:
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    return path


def once_for_the_run(tmp_path_factory: Any, name: str, build: Callable[[Path], object]) -> Path:
    """A folder that is built once, where a session's fixture would be built by each worker."""
    base: Path = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with folder.with_suffix(".lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "built").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            (folder / "built").touch()
    return folder


def wheels_env() -> dict[str, str]:
    """Variables that make pip and uv use only the wheels of the runtime and build locks."""
    wheels = require("wheels").as_uri()
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "UV_OFFLINE": "1", "UV_FIND_LINKS": wheels}
