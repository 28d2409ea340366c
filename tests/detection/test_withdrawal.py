"""An unmerged break stands for as long as its author has it."""

import pytest

from tests.code import ADAPTED, MODELS, RENAMED, branch, commit, pull, write
from tests.detection.project import functions, lands, later, ledger
from tests.team import sync


def test_a_stash_withdraws_nothing(agent, alice, bob):
    write(alice, {"models.py": RENAMED})
    sync(alice, bob)
    assert "BREAKING" in agent.step()
    alice.git("stash")
    sync(alice, bob)
    assert agent.step() == ""
    alice.git("stash", "drop")
    sync(alice, bob)
    assert "Withdrawn" in agent.step()


def test_many_untracked_files_withdraw_nothing(agent, alice, bob):
    branch(alice, "feat/names", {"models.py": RENAMED})
    sync(alice, bob)
    assert "BREAKING" in agent.step()
    write(alice, {f"out/{n}.txt": "x\n" for n in range(2000)})
    sync(alice, bob)
    assert agent.step() == ""


def test_it_is_withdrawn_although_a_reviewer_once_checked_out_the_branch(agent, team, alice, bob):
    branch(alice, "feat/names", {"models.py": RENAMED})
    carol = team.join("Carol")
    sync(alice, bob)
    assert "BREAKING" in agent.step()
    for name in ("feat/names", "main"):
        carol.git("switch", "--quiet", name)
        carol.sync()
    commit(alice, {"models.py": f"{MODELS}\nLIMIT = 3\n"}, push=True)
    sync(alice, carol, bob)
    assert [(each["by"], each["landing"]) for each in ledger(bob)] == [(alice.name, "abandoned")]


@pytest.mark.parametrize("way", ["--rebase", "--no-rebase"])
def test_whoever_built_on_the_branch_hears_that_it_was_taken_back(agent, alice, bob, way):
    branch(alice, "feat/names", {"models.py": RENAMED})
    sync(alice, bob)
    assert "build on feat/names" in agent.step()
    bob.git("pull", "--quiet", way, "--no-edit", "origin", "feat/names")
    commit(bob, {"greet.py": ADAPTED}, push=True)
    sync(alice, bob)
    agent.step()
    commit(alice, {"models.py": f"{MODELS}\nLIMIT = 3\n"}, push=True)
    sync(alice, bob)
    assert "Withdrawn" in agent.step()


def test_over_300_changes_come_to_rest(host, alice, bob):
    lands(host, bob, {f"m{n}.py": functions(f"f{n}", 50) for n in range(7)})
    pull(alice)
    for n in range(7):
        alice.git("switch", "--quiet", "main")
        branch(alice, f"feat/{n}", {f"m{n}.py": "LIMIT = 1\n"})
        alice.sync()
    seen = []
    for seconds in (0, 5, 10):
        with later(seconds):
            bob.sync()
        seen.append({each["id"] for each in ledger(bob)})
    assert len(seen[1] - seen[2]) == 0


def test_a_teammates_fast_clock_does_not_rewrite_the_ledger_every_round(agent, alice, bob):
    write(alice, {"models.py": RENAMED})
    with later(3600):
        alice.sync()
    bob.sync()
    before = (bob.home / "followed.json").read_bytes()
    with later(5):
        bob.sync()
    assert (bob.home / "followed.json").read_bytes() == before
