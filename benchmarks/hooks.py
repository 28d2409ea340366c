"""What a hook costs as installed, shell and all, against starting Python and importing json."""

import itertools
import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import stage
from hivemind_helper.demo import Teammate
from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition

_RUNS = 60
_ROOT = Path(__file__).resolve().parents[1]
_BASE = "python -I -S -c 'import json'"


def installed_command(teammate: Teammate) -> str:
    home = teammate.root.parent
    (home / ".claude").mkdir()
    teammate.hivemind("install", "--only=claude")
    os.environ["HOME"] = str(home)  # The command finds the launcher through it.
    settings = json.loads((home / ".claude/settings.json").read_text(encoding="utf-8"))
    return str(settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"])


def _plugin_command(teammate: Teammate) -> str:
    """The plugin's own command line, with this environment standing in for the one that it builds."""
    stamp = (_ROOT / "requirements/runtime.txt").read_text(encoding="utf-8").splitlines()[0].split()[-1]
    environment = teammate.root.parent / f"plugin/env-{stamp}"
    (environment / "bin").mkdir(parents=True)
    (environment / "bin/python").symlink_to(sys.executable)
    (environment / "ready").touch()
    hooks = json.loads((_ROOT / "hooks/hooks.json").read_text(encoding="utf-8"))["hooks"]
    variables = f"export CLAUDE_PLUGIN_ROOT='{_ROOT}' CLAUDE_PLUGIN_DATA='{environment.parent}'"
    return f"{variables}; {hooks['PostToolUse'][0]['hooks'][0]['command']}"


def timed(argv: list[str], payload: object, expected: str) -> float:
    replies: list[bytes] = []
    data = json.dumps(payload).encode()
    taken = stage.seconds(lambda: replies.append(subprocess.run(argv, input=data, capture_output=True).stdout))
    if expected.encode() not in replies[0] or (expected == "{}" and replies[0].strip() != b"{}"):
        raise RuntimeError(f"expected {expected!r} from the hook, not {replies[0][:300]!r}")
    return taken


def _measure(operations: int, open_entries: int, sync: str, wanted: dict[str, float]) -> None:
    """With `sync` manual, there is no daemon."""
    with stage.team("Bob", operations=operations, open_entries=open_entries) as (bob,):
        bob.hivemind("config", "set", "sync", sync)
        bob.hivemind("sync")
        installed, plugin, counter = installed_command(bob), _plugin_command(bob), itertools.count()
        bob.hook("SessionStart")
        for number in range(10):
            bob.hook("PostToolUse", tool_name="Write", tool_input={"file_path": f"module{number}.py"})
            (bob.root / f"module{number}.py").write_text("total = order.total\n" * 200 + "user.id\n", encoding="utf-8")
        bob.edit("a.py", "")  # The stop before a first edit, which happens once.

        def hook(command: str, event: str, expected: str, session: str = "Bob") -> float:
            call = {"tool_name": "Write", "tool_input": {"file_path": str(bob.root / "module0.py"), "content": "x"}}
            payload: dict[str, object] = {"hook_event_name": event, "session_id": session, "cwd": str(bob.root)}
            payload |= call if "Tool" in event else {}
            return timed(["/bin/sh", "-c", command], payload, expected)

        def news(breaking: bool) -> float:
            change = Addition("contract", "User.id" if breaking else "PORT", f"shape {next(counter)}", breaking)
            stage.hive(bob).store.write(stage.hive(bob).author, lambda draft: editing.add(draft, change))
            return hook(installed, "PostToolUse", "you use it" if breaking else "PORT")

        cases: dict[str, Callable[[], float]] = {
            "Nothing to say": lambda: hook(installed, "PostToolUse", "{}"),
            "Nothing to say, plugin": lambda: hook(plugin, "PostToolUse", "{}"),
            "Nothing to say, before an edit": lambda: hook(installed, "PreToolUse", "{}"),
            "Nothing to say, at a prompt": lambda: hook(installed, "UserPromptSubmit", "{}"),
            "News": lambda: news(breaking=False),
            "Breaking news with a scan of 10 files": lambda: news(breaking=True),
            "Briefing": lambda: hook(installed, "PostToolUse", "Contracts:", f"new-{next(counter)}"),
        }
        for command in (installed, plugin):  # A hook that is broken has nothing to say either.
            hook(command, "SessionStart", "shared plan", f"trial-{next(counter)}")
        for name, limit in wanted.items():
            hook(installed, "UserPromptSubmit", "")  # The reminder of the edits so far.
            base = {_BASE: lambda: timed([sys.executable, "-I", "-S", "-c", "import json"], {}, "")}
            times = stage.medians({name: cases[name], **base}, _RUNS)
            size = f"{open_entries:,} entries" if name == "Briefing" else f"{operations:,} operations"
            stage.report_ratio(
                f"{name}, {size}{', no daemon' if sync == 'manual' else ''}", times[name], times[_BASE], limit
            )


def _largest_inputs() -> None:
    """Every glob has the literal parts of some touched file, so none can be passed over cheaply."""
    with stage.team("Bob", operations=100, open_entries=50) as (bob,):
        bob.hivemind("sync")
        bob.hook("SessionStart")
        for number in range(200):
            bob.hook("PostToolUse", tool_name="Write", tool_input={"file_path": f"src/p{number}/m{number}.py"})
        hive, slowest = stage.hive(bob), 0.0
        for count in (100, 300):
            for kind in ("task", "contract"):
                globs = [[f"*/m{n}.py*src/p{entry % 200}/*" for n in range(100)] for entry in range(count)]
                hive.add_all(
                    [Addition(kind, f"{kind}{count}-{n}", "T", kind != "task", g) for n, g in enumerate(globs)]
                )
                call = {"tool_name": "Write", "tool_input": {"file_path": "src/p1/m1.py", "content": "x"}}
                for event in ("PreToolUse", "Stop", "PostToolUse", "UserPromptSubmit"):
                    slowest = max(slowest, stage.seconds(partial(bob.hook, event, **call)))
    stage.report("Slowest hook, 300 entries of 100 globs, 200 files", f"{slowest:.1f} s", "< 5 s", slowest < 5)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    home = os.environ["HOME"]
    occasions = ("", ", plugin", ", before an edit", ", at a prompt")
    quiet, news = (
        [f"Nothing to say{occasion}" for occasion in occasions],
        ["News", "Breaking news with a scan of 10 files"],
    )
    _measure(100, 50, "auto", dict.fromkeys(quiet, 0.6))
    _measure(100_000, 1000, "auto", dict.fromkeys(quiet, 0.6) | dict.fromkeys(news, 1) | {"Briefing": 2.5})
    _measure(100_000, 1000, "manual", dict.fromkeys([quiet[0], *news, "Briefing"], 3.5))
    os.environ["HOME"] = home
    _largest_inputs()
