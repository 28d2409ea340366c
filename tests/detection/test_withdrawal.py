"""An unmerged break stands for as long as its author has it."""

import json

import pytest

from hivemind_helper.store import detected
from tests.code import ADAPTED, MODELS, RENAMED, branch, commit, pull, write
from tests.detection.project import functions, lands, later, ledger
from tests.team import sync


@pytest.mark.slow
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


@pytest.mark.slow
def test_many_untracked_files_withdraw_nothing(agent, alice, bob):
    branch(alice, "feat/names", {"models.py": RENAMED})
    sync(alice, bob)
    assert "BREAKING" in agent.step()
    write(alice, {f"out/{n}.txt": "x\n" for n in range(2000)})
    sync(alice, bob)
    assert agent.step() == ""


@pytest.mark.slow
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
    assert [(each["code"]["member"], each["code"]["landing"]) for each in ledger(bob)] == [(alice.name, "abandoned")]


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_teammates_fast_clock_does_not_rewrite_the_ledger_every_round(agent, alice, bob):
    write(alice, {"models.py": RENAMED})
    with later(3600):
        alice.sync()
    bob.sync()
    before = bob.hive().store.changes()
    with later(5):
        bob.sync()
    assert bob.hive().store.changes() == before


@pytest.mark.slow
def test_a_removal_is_not_taken_for_someone_elses_merged_change_to_that_field(host, agent, alice, bob):
    models = (alice.path / "models.py").read_text(encoding="utf-8")
    branch(alice, "feat/drop", {"models.py": models.replace("    full_name: str\n", "")})
    host.commit({"models.py": models.replace("full_name: str", "full_name: bytes")})
    sync(alice, bob)
    said = agent.step()
    assert f"{alice.name} removed `User.full_name`" in said and "Host changed `User.full_name`" in said


@pytest.mark.slow
def test_an_unpushed_break_that_is_merged_while_its_author_is_away_is_one_change(host, alice, bob):
    host.commit({"roles.py": 'class Role:\n    name: Literal["admin", "guest"]\n'})
    pull(alice)
    branch(alice, "feat/roles", {"roles.py": 'class Role:\n    name: Literal["admin", "visitor"]\n'}, push=False)
    sync(alice, bob)
    alice.git("push", "--quiet", "origin", "HEAD")
    host.merge("feat/roles")
    bob.sync()
    bob.sync()
    changes = detected.read_ledger(bob.clone)["changes"]
    assert [(each["code"]["member"], each["code"]["landing"]) for each in changes] == [(alice.name, "merged")]


def as_3c9f56d_stored_it(each):
    code = each["code"]
    where = {name: code[name] for name in ("branch", "place", "landing", "commit")}
    others = {name: each[name] for name in ("id", "change", "made", "at", "users")}
    return {"by": code["member"], "is_foreign": False, "elsewhere": "origin", **where, **others}


def test_an_earlier_releases_ledger_opens_whole_and_is_followed_on(agent, host, alice, bob):
    host.commit({".env.example": "DB_URL=\n"})
    branch(alice, "feat/names", {"models.py": RENAMED})
    sync(alice, bob)
    assert "BREAKING" in agent.step()
    before = detected.read_ledger(bob.clone)
    old = [*map(as_3c9f56d_stored_it, before["changes"])]
    foreign = {**old[0], "id": "f" * 20, "by": "wendy-000000", "is_foreign": True, "elsewhere": "web"}
    foreign["change"] = {**foreign["change"], "key": "Card.title"}
    (bob.home / detected.FILE).write_text(json.dumps({**before, "changes": [*old, foreign]}), encoding="utf-8")
    *opened, of_wendy = detected.read_ledger(bob.clone)["changes"]
    assert len(old) == 2 and [*map(as_3c9f56d_stored_it, opened)] == old and of_wendy["code"]["elsewhere"] == "web"
    bob.run("sync")
    assert agent.step() == ""
    host.delete("feat/names")
    bob.sync()
    assert "Withdrawn" in agent.step()


@pytest.mark.slow
def test_a_break_that_is_merged_and_reverted_between_two_looks_is_reverted(host, alice, bob):
    branch(alice, "feat/names", {"models.py": RENAMED})
    sync(alice, bob)
    host.merge("feat/names", "merge")
    host.revert()
    bob.sync()
    assert [each["code"]["landing"] for each in ledger(bob)] == ["reverted"]
