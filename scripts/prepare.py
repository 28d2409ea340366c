"""The work behind scripts/setup. Each step runs only when its inputs changed or its result is gone."""

import argparse
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
TOOLS = ROOT / ".tools"
LOCKS = ROOT / "requirements"
NPM_FILES = [ROOT / "tests" / "tools" / name for name in ("package.json", "package-lock.json")]
GITEA = "gitea=1.25.5"
DEBIAN_PACKAGES = {"chromium": "chromium", "ssh": "openssh-client", "ip": "iproute2"}
# The native programs where there are any, which start faster than their wrappers.
NPM_PROGRAMS = {
    "backlog": "backlog.md-*/backlog",
    "claude": "@anthropic-ai/claude-code-*/claude",
    "codex": "@openai/codex-*/vendor/*/*/codex",
    "copilot": "@github/copilot-*/copilot",
    "gemini": "@google/gemini-cli/bundle/gemini.js",
    "opencode": "@opencode/cli-*/bin/opencode",
    "version-1/opencode": "opencode-*/bin/opencode",
}


class SetupError(Exception):
    """A step could not be done; the message says why."""


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    env = {**os.environ, "PIP_DISABLE_PIP_VERSION_CHECK": "1", "DEBIAN_FRONTEND": "noninteractive"}
    # Standard output belongs to the command that follows the set-up.
    if subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise SetupError(f"`{' '.join(map(str, command))}` failed")


def step(title: str, stamp: Path, inputs: str, action: Callable[[], None]) -> None:
    """Run `action` unless `stamp` records these inputs. A stamp lies inside its result, so both go together."""
    digest = hashlib.sha256(f"{ROOT}\n{inputs}".encode()).hexdigest()
    if stamp.exists() and read(stamp) == digest:
        return
    print(f"setup: {title}", file=sys.stderr)
    stamp.unlink(missing_ok=True)
    action()
    stamp.write_text(digest, encoding="utf-8")


def read(*paths: Path) -> str:
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def pip(*args: str | Path) -> None:
    run(PYTHON, "-m", "pip", "--quiet", *args)


def install_project(lock_name: str) -> None:
    if not (PYTHON.exists() and (VENV / "bin" / "pip").exists()):
        print("setup: creating .venv", file=sys.stderr)
        try:
            run(sys.executable, "-m", "venv", "--clear", VENV)
        except SetupError as error:
            raise SetupError(f"{error}; on Debian and Ubuntu, install python3-venv") from error
    for name in (lock_name, "build"):
        install_lock(LOCKS / f"{name}.txt")
    project = tomllib.loads(read(ROOT / "pyproject.toml"))["project"]
    step(
        "installing hivemind, editable",
        VENV / ".stamp-project",
        repr(project) + read(ROOT / "hivemind_helper" / "__init__.py"),
        lambda: pip("install", "--no-deps", "--no-build-isolation", "--editable", ROOT),
    )


def install_lock(lock: Path) -> None:
    step(
        f"installing requirements/{lock.name}",
        VENV / f".stamp-{lock.stem}",
        read(lock),
        lambda: pip("install", "--require-hashes", "--no-deps", "--requirement", lock),
    )


def download_wheels() -> None:
    """Tests have no network, so they build the plugin's environment and the package from this folder."""
    folder = TOOLS / "wheels"
    locks = [LOCKS / "runtime.txt", LOCKS / "build.txt"]

    def download() -> None:
        for lock in locks:
            pip("download", "--require-hashes", "--no-deps", "--dest", folder, "--requirement", lock)

    step("downloading wheels", folder / ".stamp", read(*locks, VENV / "pyvenv.cfg"), download)


def install_agents() -> None:
    folder = TOOLS / "npm"

    def install() -> None:
        if not shutil.which("npm"):
            raise SetupError("The agents' CLIs need npm")
        folder.mkdir(exist_ok=True)
        for path in NPM_FILES:
            shutil.copy(path, folder)
        run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)

    step("installing the agents' CLIs", folder / ".stamp", read(*NPM_FILES), install)
    for name, pattern in NPM_PROGRAMS.items():
        # Sorted by length: some npm versions install the musl build beside the usual one.
        programs = sorted((folder / "node_modules").glob(pattern), key=lambda path: len(str(path)))
        if not programs:
            raise SetupError(f"npm has no build of {name} for this platform")
        link(name, programs[0])


def install_gitea() -> None:
    if shutil.which("gitea"):
        return
    folder = TOOLS / "gitea"

    def install() -> None:
        conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
        if conda is None:
            raise SetupError("Gitea needs micromamba, mamba or conda, or a gitea on PATH")
        shutil.rmtree(folder, ignore_errors=True)
        run(conda, "create", "--quiet", "--yes", "--prefix", folder, "--override-channels", "-c", "conda-forge", GITEA)

    step("installing Gitea", folder / ".stamp", GITEA, install)
    link("gitea", folder / "bin" / "gitea")


def install_debian_packages() -> None:
    """Only in CI: on a person's machine, system packages are theirs to install."""
    missing = [package for program, package in DEBIAN_PACKAGES.items() if not shutil.which(program)]
    if missing and os.environ.get("CI") and os.geteuid() == 0 and shutil.which("apt-get"):
        print(f"setup: installing {', '.join(missing)}", file=sys.stderr)
        run("apt-get", "update", "-qq")
        wait_for_lock = "-oDPkg::Lock::Timeout=300"  # A fresh machine may still be updating itself.
        run("apt-get", "install", "-qq", "--yes", "--no-install-recommends", wait_for_lock, *missing)


def link(name: str, program: Path) -> None:
    path = TOOLS / "bin" / name
    if path.resolve() != program.resolve():
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(os.path.relpath(program, path.parent))


def install_test_tools() -> None:
    for install in (download_wheels, install_agents, install_gitea, install_debian_packages):
        try:
            install()
        except SetupError as error:
            if os.environ.get("CI"):
                raise
            print(f"setup: {error}. The tests that need it will be skipped.", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/setup", description="Prepare .venv and .tools/.")
    parser.add_argument("--runtime", action="store_true", help="install only what hivemind needs to run")
    runtime_only = parser.parse_args().runtime
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / "setup.lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            install_project("runtime" if runtime_only else "dev")
            if not runtime_only:
                install_test_tools()
        except SetupError as error:
            sys.exit(f"setup: {error}.")


if __name__ == "__main__":
    main()
