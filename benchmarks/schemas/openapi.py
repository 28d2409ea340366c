"""How often the OpenAPI reader and oasdiff agree on whether a pair of descriptions has a breaking change.

    python -m benchmarks.schemas.openapi CHECKOUT [--explain fitted|held-out] [--rules]

CHECKOUT is one of github.com/oasdiff/oasdiff. A hash splits its cases: the reader was fitted on one half only.
"""

import argparse
import re
from pathlib import Path

from benchmarks import stage
from benchmarks.schemas.memory import compare_texts
from benchmarks.schemas.oasdiff_cases import Case, read_cases
from benchmarks.schemas.oasdiff_rules import NOT_COVERED, Rule, read_rules

_TARGET = 0.95


def _agrees(case: Case, explain: bool) -> bool:
    """A file that is not read never agrees."""
    comparison = compare_texts("openapi.json", case.old, case.new)
    breaks = [change for change in comparison.changes if change["breaking"]]
    agrees = bool(breaks) == case.breaking and not comparison.unread
    if explain and case.is_covered and not agrees:
        verdict = "unread" if comparison.unread else "alarm" if breaks else "missed"
        print(verdict, case.test, *sorted(rule.id for rule in case.rules))
        for change in breaks[:2]:
            print(f"    {change['how']} {change['key']}\n      was {change['old']}\n      now {change['new']}")
    return agrees


def _report(half: str, cases: list[Case], explain: bool) -> None:
    verdicts = [(case, _agrees(case, explain)) for case in cases]
    covered = [(case, agrees) for case, agrees in verdicts if case.is_covered]
    agreed = sum(agrees for _, agrees in covered)
    figure = f"{agreed} of {len(covered)}, {agreed / len(covered):.1%}"
    stage.report(f"Agreement, {half} half: covered rules", figure, f"≥ {_TARGET:.0%}", agreed >= _TARGET * len(covered))
    missed = sum(case.breaking and not agrees for case, agrees in covered)
    print(f"  {missed} missed, {len(covered) - agreed - missed} false alarms")
    print(f"  all rules: {sum(agrees for _, agrees in verdicts)} of {len(verdicts)}")


def _list_rules(rules: list[Rule], by_id: bool) -> None:
    covered = sorted(rule.id for rule in rules if rule.is_covered)
    print(f"Covered: {len(covered)} of {len(rules)} rules", *(covered if by_id else ()), sep="\n  ")
    for subject, pattern in NOT_COVERED.items():
        ids = sorted(rule.id for rule in rules if re.search(pattern, rule.id))
        print(f"Not covered: {subject} ({len(ids)})", *(ids if by_id else ()), sep="\n  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--explain", choices=["fitted", "held-out"], help="list the disagreements in this half")
    parser.add_argument("--rules", action="store_true", help="list every rule by its id")
    options = parser.parse_args()
    rules = read_rules(options.checkout)
    cases, skipped = read_cases(options.checkout, rules)
    print(f"{len(cases)} distinct pairs. {skipped} tests could not be replayed.")
    for half, is_held_out in (("fitted", False), ("held-out", True)):
        _report(half, [case for case in cases if case.is_held_out == is_held_out], options.explain == half)
    _list_rules(list(rules.values()), options.rules)


if __name__ == "__main__":
    main()
