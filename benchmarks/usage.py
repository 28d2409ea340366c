"""How often the scan for a contract's uses is right, on model-labelled pairs of a contract and a file."""

import json
from pathlib import Path

from benchmarks import stage
from hivemind_helper.briefing.usage import lines_using, matchers, symbols_of

PAIRS = Path(__file__).with_name("usage_pairs")


def rates(name: str) -> tuple[float, float]:
    """The shares of affected and of unaffected files that are named."""
    pairs = json.loads((PAIRS / f"{name}.json").read_text(encoding="utf-8"))
    named: dict[bool, list[bool]] = {True: [], False: []}
    for pair in pairs:
        named[pair["affected"]].append(
            bool(lines_using(matchers(symbols_of(pair["key"], pair["symbols"])), pair["code"]))
        )
    return sum(named[True]) / len(named[True]), sum(named[False]) / len(named[False])


def main() -> None:
    for name in ("tuning", "held-out"):
        found, false = rates(name)
        stage.report(f"Affected files named, {name} pairs", f"{found:.1%}", "≥ 90%", found >= 0.9)
        stage.report(f"Unaffected files named, {name} pairs", f"{false:.1%}", "≤ 5%", false <= 0.05)
