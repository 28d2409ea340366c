"""From one agent's last step on a task to the first request of the agent that waited for it, in the real CLIs."""

import os
import statistics
import tempfile
from pathlib import Path

from benchmarks import stage
from tests.handoffs.chain import chain
from tests.team import Team


def main() -> None:
    Path(os.environ["HOME"], ".gitconfig").write_text("[user]\nemail = someone@example.invalid\n", encoding="utf-8")
    with tempfile.TemporaryDirectory(prefix="hivemind-", ignore_cleanup_errors=True) as folder:
        team = Team(Path(folder))  # type: ignore[no-untyped-call]
        try:
            with chain(team, Path(folder), 20) as (record, _, _):
                if record.faults:
                    raise SystemExit("\n".join(record.faults))
        finally:
            team.close()  # type: ignore[no-untyped-call]
    times = {number: moment - record.handed_over[number - 1] for number, moment in record.woken.items()}
    print("Each hand-off:", " ".join(f"{taken:.1f}" for _, taken in sorted(times.items())))
    for title, turn in (("Codex to Claude Code", 0), ("Claude Code to Codex", 1)):
        its = [taken for number, taken in times.items() if number % 2 == turn]
        figure = f"median {statistics.median(its):.1f} s, slowest {max(its):.1f} s"
        stage.report(f"{title}, {len(its)} hand-offs", figure, "< 5 s", max(its) < 5)
