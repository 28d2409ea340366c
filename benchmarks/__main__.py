"""Runs the benchmarks named on the command line, or all that need no login and no other checkout."""

import importlib
import os
import platform
import sys

from benchmarks import stage

NAMES = [
    "hooks",
    "crowd",
    "worktrees",
    "turn_end",
    "latency",
    "handoffs",
    "scale",
    "commands",
    "daemon",
    "branches",
    "large",
    "load",
    "remote",
    "dashboard",
]


def main() -> None:
    chosen, sys.argv[1:] = sys.argv[1:] or NAMES, []
    if unknown := set(chosen) - set(NAMES):
        sys.exit(f"Unknown benchmark {', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with stage.sealed_home():
        for name in chosen:
            print(f"\n== {name}", flush=True)
            importlib.import_module(f"benchmarks.{name}").main()


main()
