"""Runs the benchmarks named on the command line, or all but the extraction evaluation, which needs a login."""

import importlib
import os
import platform
import sys
import tempfile

NAMES = ["hooks", "latency", "scale", "commands", "daemon", "load", "remote", "usage", "dashboard"]


def main() -> None:
    chosen, sys.argv[1:] = sys.argv[1:] or NAMES, []
    if unknown := set(chosen) - set(NAMES):
        sys.exit(f"Unknown benchmark {', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory(prefix="hivemind-home-") as home:
        for name in [name for name in os.environ if name.startswith(("HIVEMIND_", "GIT_", "XDG_", "CLAUDE", "CODEX"))]:
            del os.environ[name]
        os.environ.update(HOME=home, GIT_CONFIG_NOSYSTEM="1", HIVEMIND_EXTRACTOR_BACKEND="none")
        for name in chosen:
            print(f"\n== {name}", flush=True)
            importlib.import_module(f"benchmarks.{name}").main()


main()
