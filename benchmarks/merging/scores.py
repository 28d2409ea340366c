"""What counts as a miss, and the figures for a set of games."""

from benchmarks import stage
from benchmarks.merging.play import Game, Outcome

Result = tuple[Game, Outcome]


def misses(game: Game, outcome: Outcome) -> list[str]:
    conflicts, merged = game.pair.conflicts, outcome.agents_that_merged
    found = {
        "a conflict at the host": not outcome.has_landed,
        f"{outcome.lost_lines} lines lost": outcome.lost_lines,
        f"resolved twice: {', '.join(outcome.resolved_twice)}": outcome.resolved_twice,
        f"{outcome.extra_turns} extra turns, though git merges it": outcome.extra_turns and not conflicts,
        f"{merged} agents merged": merged != (1 if conflicts else 0),
    }
    return [miss for miss, applies in found.items() if applies]


def report(title: str, results: list[Result]) -> None:
    outcomes = [outcome for _, outcome in results]
    conflicting = [outcome for game, outcome in results if game.pair.conflicts]
    clean = [outcome for game, outcome in results if not game.pair.conflicts]
    rebuilt = sum(not game.pair.task.is_real for game, _ in results)
    print(f"\n{title}: {len(conflicting)} conflicting pairs and {len(clean)} clean ones, {rebuilt} on rebuilt files")

    def share(what: str, flags: list[bool], least: float = 1) -> None:
        stage.report(what, f"{sum(flags)} of {len(flags)}", f"≥ {least:.0%}", sum(flags) >= least * len(flags))

    share("Both land with no conflict at the host", [each.has_landed for each in outcomes], 0.99)
    share("Landed with every added line", [not each.lost_lines for each in outcomes if each.has_landed])
    share("No file is resolved twice", [not each.resolved_twice for each in outcomes])
    share("Clean pairs with no extra turn", [not each.extra_turns for each in clean])
    share("Conflicting pairs in which exactly one agent merges", [each.agents_that_merged == 1 for each in conflicting])
    turns, built = sum(each.extra_turns for each in conflicting), sum(each.has_built_on for each in conflicting)
    print(f"Conflicting pairs took {turns} extra turns. In {built}, one agent built on the other at a read.")
