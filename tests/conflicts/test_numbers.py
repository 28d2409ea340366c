"""One number taken twice in a folder."""

import pytest

from hivemind_helper.code.conflicts.numbers import numbered
from tests.code import branch, commit, pull, write
from tests.conflicts.clean_merges import found, merge, named, push, start_with
from tests.team import sync

HERS, HIS, NEXT = "docs/adr/0002-queues.md", "docs/adr/0002-caches.md", "docs/adr/0003-caches.md"
FIRST = {"docs/adr/0001-record-decisions.md": "We record them.\n"}


def files(*paths):
    return {path: f"This is {path}\n" for path in paths}


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        ("db/migrations/00005_a.sql", "db/migrations/5_b.sql", True),
        ("db/migrations/00005_a.sql", "db/migrations/00005_b.go", True),
        ("db/migrations/00005_a.go", "db/migrations/00005_a_test.go", False),
        ("migrations/postgres/005_a.sql", "migrations/postgres/005_b.sql", True),
        ("migrations/postgres/005_a.sql", "migrations/sqlite/005_b.sql", False),
        ("migrations/20260105120000_a.sql", "migrations/20260105120000_b.sql", True),
        ("migrations/20260105_a.sql", "migrations/20260105_b.sql", False),
        ("migrations/1.2_a.sql", "migrations/1.3_b.sql", False),
        ("db/000005_a.up.sql", "db/000005_b.down.sql", True),
        ("db/000005_a.up.sql", "db/000005_a.down.sql", False),
        ("drizzle/0000_a.sql", "drizzle/0000_b.sql", True),
        ("docker-entrypoint-initdb.d/01_a.sql", "docker-entrypoint-initdb.d/01_b.sql", False),
        ("migrations/seeds/01_a.sql", "migrations/seeds/01_b.sql", False),
        ("shop/migrations/0005_a.py", "shop/migrations/0005_b.py", False),
        ("docs/decisions/0007-a.md", "docs/decisions/0007-b.md", True),
        ("docs/ADR-007-a.md", "docs/adr-7-b.md", True),
        ("docs/ADR-007-a.md", "docs/RFC-007-b.md", False),
        ("docs/adr/0007-a.md", "docs/adr/0007-a.fr.md", False),
        ("docs/adr/0007-a.md", "docs/adr/0007-diagram.png", False),
        ("docs/adr/0007-a.md", "docs/adr/0007-a/notes.md", False),
        ("rfcs/0000-a.md", "rfcs/0000-b.md", False),
        ("decisions/2026-01-05-a.md", "decisions/2026-01-05-b.md", False),
        ("_posts/2026-01-05-a.md", "_posts/2026-01-05-b.md", False),
        ("docs/guide/01-a.md", "docs/guide/01-b.md", False),
        ("specs/004-a/spec.md", "specs/004-b/contracts/api.yaml", True),
        ("specs/004-a/spec.md", "specs/004-a/plan.md", False),
    ],
)
def test_two_names_take_one_number(one, other, clash):
    first, second = numbered(one), numbered(other)
    assert bool(first and second and first.slot == second.slot and first.name != second.name) == clash


@pytest.mark.slow
def test_a_pair_of_files_and_a_folder_are_each_one_conflict(host, alice, bob):
    push(alice, "hers", files("db/0002_a.up.sql", "db/0002_a.down.sql", "specs/004-a/spec.md", "specs/004-a/plan.md"))
    write(bob, files("db/0002_b.up.sql", "db/0002_b.down.sql", "specs/004-b/spec.md", "specs/004-b/plan.md"))
    assert found(bob) == [("db/0002_b.up.sql", "number", "alice"), ("specs/004-b", "number", "alice")]
    assert sorted(named(bob)) == ["db/0002_a.up.sql", "specs/004-a"]


@pytest.mark.slow
def test_unpushed_work_counts_on_both_sides_and_in_a_third_clone(team, host, alice, bob):
    branch(alice, "hers", files(HERS), push=False)
    branch(bob, "his", files(HIS), push=False)
    carol = team.join("Carol")
    sync(alice, bob, carol)
    assert (found(alice), found(bob)) == ([(HERS, "number", "bob")], [(HIS, "number", "alice")])
    assert len(carol.json("status")["conflicts"]) == 1


@pytest.mark.slow
def test_it_lasts_through_a_merge_of_the_other_line_until_it_is_renumbered(host, alice, bob):
    start_with(host, FIRST, alice, bob)
    push(alice, "hers", files(HERS))
    push(bob, "his", files(HIS))
    merge(bob, "hers")
    assert (found(bob), found(alice)) == ([(HIS, "number", "alice")], [(HERS, "number", "bob")])
    bob.git("push", "--quiet", "origin", "his")
    assert (found(bob), found(alice)) == ([(HIS, "number", "alice")], [])
    bob.git("mv", HIS, NEXT)
    assert found(bob) == []
    commit(bob)
    assert found(bob) == []


@pytest.mark.slow
def test_it_lasts_through_a_pull(host, bob):
    branch(bob, "his", files(HIS))
    host.commit(files(HERS))
    assert found(bob) == [(HIS, "number", "main")]
    pull(bob)
    assert found(bob) == [(HIS, "number", "main")]
    bob.git("mv", HERS, "docs/adr/0003-queues.md")
    assert found(bob) == []


@pytest.mark.slow
def test_a_new_title_a_copy_and_a_custom_of_repeating_are_no_conflict(host, alice, bob):
    start_with(host, FIRST | files("migrations/01_a.sql", "migrations/01_b.sql"), alice, bob)
    push(alice, "hers", files(HERS, "migrations/02_a.sql"))
    write(bob, files(HERS, "migrations/02_b.sql", "migrations/01_c.sql"))
    bob.git("mv", *FIRST, "docs/adr/0001-keep-records.md")
    assert found(bob) == []
