"""A second import updates, adds nothing twice, and leaves teammates' work alone."""

import pytest

from hivemind_helper.plan import editing, reverting, tasks
from tests.importing.plans import bead, bring, field, json_lines, save, take_in
from tests.plan.memory import exchange
from tests.team import sync


def test_items_may_be_reordered_inserted_ticked_and_passed_on(ada):
    take_in(ada, "## Mugs\n- [ ] Throw\n- [ ] Test\n## Bowls\n- [ ] Test\n- [ ] Trim @zoe\n")
    throw, mugs, bowls, trim = ada.entries()
    again = "## Plates\n- [ ] Test\n## Bowls\n- [ ] Trim @ada\n- [x] Test\n## Mugs\n- [ ] Test\n## Done\n- [x] Throw\n"
    assert "1 added, 3 updated, 1 unchanged" in take_in(ada, again)
    assert [field(ada, "status")[key] for key in (throw, mugs, bowls)] == ["done", "open", "done"]
    assert ada.entries()[trim].to == "ada"
    assert "0 added, 0 updated, 5 unchanged" in take_in(ada, again)


def test_a_claim_stays_with_its_work_when_items_are_renumbered_and_reworded(ada):
    take_in(ada, "- [ ] 1.1 Throw\n- [ ] 1.2 Fire\n")
    ada.write(tasks.claim, "1.2", confirmed=True)
    take_in(ada, "- [ ] 1.1 Throw\n- [ ] 1.2 Dry\n- [ ] 1.3 Fire\n")
    assert "0 added, 1 updated" in take_in(ada, "- [ ] 1.1 Throw\n- [ ] 1.2 Dry\n- [ ] 1.3 Bake, after 1.2\n")
    _, fire, dry = ada.entries().values()
    assert (fire.key, fire.text, fire.owner, fire.after) == ("1.2", "Bake, after 1.2", ada.name, [dry.key])


def test_new_work_under_a_finished_number_is_new(ada):
    take_in(ada, "- [x] T001 Throw mugs\n")
    assert "1 added" in take_in(ada, "- [ ] T001 Order boxes\n")
    assert [*field(ada, "status").values()] == ["done", "open"]


def test_equal_ids_of_other_files_and_unrelated_tasks_stay_apart(ada):
    ada.add("task", "T001", "Mine")
    for path in ("specs/001-mugs/tasks.md", "specs/002-mugs/tasks.md", "tasks.md"):
        assert "2 added" in take_in(ada, f"- [ ] T001 Set up\n- [ ] T002 Throw for {path}\n", path)
    for title in ("Sweep", "Invoice"):
        assert "1 added" in take_in(ada, f"- [ ] T001 {title}\n", None)
    assert "0 added, 1 updated" in take_in(ada, "- [ ] T001 Set up\n- [ ] T002 Trim\n", "tasks.md")
    assert (len(ada.entries()), ada.entries()["T001"].text, ada.entries()["T002"].text) == (9, "Mine", "Trim")


def test_a_file_is_known_from_anywhere_and_after_a_move(alice, bob, team):
    text, path = "- [ ] 1.1 Throw `mug.py`\n- [ ] 1.2 Fire\n", "openspec/changes/add-mugs/tasks.md"
    bring(alice, text, path), bring(bob, text, path)
    sync(alice, bob)
    assert field(bob, "conflicts") == {"mugs-1.1": [], "mugs-1.2": []}
    below = team.adopt((bob.path / path).parent)
    (below.path / "mug.py").touch()
    assert "2 unchanged" in below.run("import", "tasks.md").stdout
    assert "2 unchanged" in bob.run("import", "-", stdin=text).stdout
    (bob.path / path).unlink()
    moved = bring(bob, text.replace("[ ]", "[x]"), "openspec/changes/archive/2026-01-05-add-mugs/tasks.md")
    assert "0 added, 2 updated" in moved.stdout


def test_what_teammates_did_since_stays(ada, ben):
    names = ["claimed", "finished", "reworded", "retired", "reopened", "purged", "both"]
    rows = {name: bead(name, name.title()) for name in names} | {"reopened": bead("reopened", "R", status="closed")}
    take_in(ada, json_lines(*rows.values()), "issues.jsonl")
    exchange(ada, ben)
    ben.write(tasks.claim, "claimed", confirmed=True), ben.write(tasks.finish, "finished")
    ben.write(editing.retire, "retired", "No"), ben.write(tasks.release, "reopened")
    ben.write(reverting.purge, "purged")
    ben.add("task", "reworded", "Ben's", paths=["a.py"], after=["claimed"]), ben.add("task", "both", "Ben's too")
    exchange(ben, ada)
    before = ada.entries()
    rows["both"]["title"] = "The file's"
    rows["claimed"] |= {"status": "in_progress", "assignee": "zoe"}
    said = take_in(ada, json_lines(*rows.values()), "issues.jsonl")
    assert ada.entries() == before and "0 added, 0 updated, 7 unchanged" in said
    for words in (
        "stays: text of both.",
        "back: retired, purged.",
        "done: finished.",
        "open: reopened.",
        "e: claimed.",
    ):
        assert words in said
    rows["claimed"]["status"], rows["both"]["status"] = "closed", "tombstone"
    take_in(ada, json_lines(*rows.values()), "issues.jsonl")
    assert (ada.entries()["claimed"].status, ada.entries()["claimed"].owner) == ("done", ben.name)
    assert ada.entries()["both"].status == "retired"


def test_a_circle_through_a_teammates_dependency_is_broken_at_the_files(ada):
    take_in(ada, json_lines(bead("a", "A"), bead("b", "B")), "issues.jsonl")
    ada.add("task", "a", "A", after=["b"])
    assert "circle: b after a" in take_in(ada, json_lines(bead("a", "A"), bead("b", "B", "a")), "issues.jsonl")
    assert field(ada, "after") == {"a": ["b"], "b": []}


@pytest.mark.slow
def test_a_task_imported_as_in_progress_is_its_assignees_to_claim(alice, bob):
    rows = [bead(key, key, status="in_progress", assignee="bob") for key in "abc"]
    bring(alice, json_lines(*rows), "issues.jsonl")
    sync(alice, bob)
    assert "held by bob" in alice.run("claim", "a", code=1).stderr
    assert "provisional" not in alice.run("plan").stdout + alice.run("show", "a").stdout
    agent = alice.agent()
    agent.start()
    assert "Taken over" not in bob.run("claim", "a").stdout
    sync(bob, alice)
    assert "started task `a`" in agent.prompt() and f"{bob.name} claimed it" in alice.run("show", "a").stdout
    bob.run("release", "b"), bob.run("done", "c")
    assert field(bob, "owner") == {"a": bob.name, "b": None, "c": bob.name}


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("- [ ] Throw `a.py` @alice", "add task `throw-py`: Throw `a.py` @alice (open; for alice; paths `a.py`)"),
        ([{"kind": "goal", "key": "g", "text": "Mugs"}], "add goal `g`: Mugs (open)"),
    ],
)
def test_a_dry_run_writes_sends_and_wakes_nothing(live, alice, team, content, line):
    said = alice.run("import", save(alice, "plan.txt", content), "--dry-run").stdout.splitlines()
    assert said[0] == line and said[1].endswith("nothing written: 1 added, 0 updated, 0 unchanged.")
    assert (alice.entries(), team.refs("refs/hivemind*"), alice.daemon_pid) == ({}, [], None)
    assert not alice.hive().pulse.awake and "no shared plan yet" in alice.agent().start()


def test_equal_titles_keep_their_order_when_renumbered(ada):
    take_in(ada, "- [x] 9.1 Test\n- [ ] 10.1 Test\n")
    ada.write(tasks.claim, "10.1", confirmed=True)
    for _ in range(2):
        take_in(ada, "- [ ] 1.1 Wedge\n- [x] 10.1 Test\n- [ ] 11.1 Test\n")
        assert field(ada, "status") == {"9.1": "done", "10.1": "doing", "1.1": "open"}


def test_items_that_differ_in_an_annotation_or_a_package_stay_apart(ada):
    names = ["Drop @Inject here", "Drop @Named here", "Add @one/sdk", "Add @two/sdk", "Use `@media`", "Use `@layer`"]
    take_in(ada, "".join(f"- [ ] {name}\n" for name in names))
    before = field(ada, "text")
    take_in(ada, "".join(f"- [x] {name}\n" for name in names[1::2]))
    assert field(ada, "text") == before
    assert [*field(ada, "status").values()] == ["open", "done"] * 3


def test_an_item_is_the_same_wherever_its_assignee_stands(ada):
    text = "- [ ] @zoe: Throw\n- [ ] Trim (@zoe) mugs\n- [ ] Fire, owner: @zoe by May\n- [ ] Pack @zoe #shop\n"
    take_in(ada, text)
    assert "0 added, 4 updated" in take_in(ada, text.replace("zoe", "yan"))


@pytest.mark.parametrize("item", ["1.1 Throw", "**1.1**: Throw", "[1.1] - Throw"])
def test_a_lone_number_that_becomes_an_id_adds_nothing_twice(ada, item):
    text = f"- [ ] {item}\n- [ ] Sweep\n"
    take_in(ada, text)
    assert "1 added, 1 updated" in take_in(ada, text + "- [ ] 1.2 Fire\n")
    assert "0 added" in take_in(ada, text)
