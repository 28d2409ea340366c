"""Beads' records and links. A claim must take nothing that `bd ready` would hold back."""

import json

import pytest

from tests.importing.plans import bead, bring, field, json_lines, take_in


def linked(id_, kind, target, metadata="", **fields):
    link = {"issue_id": id_, "depends_on_id": target, "type": kind, "metadata": metadata}
    return bead(id_, f"Work on {id_}", dependencies=[link], **fields)


def claims(member):
    """Until none is left."""
    taken = []
    while not (result := member.run("claim", code=None)).returncode:
        taken.append(result.stdout.split("`")[1])
    return taken


def test_what_a_record_carries_over(alice):
    records = [
        bead("k-1", "Wedge", status="closed", assignee="Alice", description="See `src/clay.py` and ../out/x.py"),
        bead("k-2", "Throw", "k-1", "k-6", "k-3", status="in_progress", assignee="zoe@example.com"),
        bead("k-3", "Trim", "k-2", status="someday", description="字" * 9000, assignee=None),
        linked("k-4", "related", "k-3", assignee="alice"),
        bead("k-5", "A robot", issue_type="agent"),
        bead("k-6", "Gone", status="tombstone"),
        bead("k-7", " "),
    ]
    said = bring(alice, json_lines(*records), ".beads/issues.jsonl").stderr
    assert {key: (e.status, e.owner, e.to, e.after, e.paths) for key, e in alice.entries().items()} == {
        "k-1": ("done", "alice", None, [], ["src/clay.py"]),
        "k-2": ("doing", "zoe", None, ["k-1"], []),
        "k-3": ("open", None, None, ["k-2"], []),
        "k-4": ("open", None, "alice", [], []),
    }
    assert alice.entries()["k-3"].text.endswith("字… [shortened]")
    for words in ("no work: k-5", "archived: k-6", "no text: k-7", "16 KB: k-3", "k-3 (someday)", "../out/x.py of k-1"):
        assert words in said
    assert "left out: k-2 after k-6" in said and "circle: k-2 after k-3" in said
    assert "0 added, 0 updated, 4 unchanged" in alice.run("import", ".beads").stdout


def test_a_claim_takes_the_urgent_child_and_neither_its_epic_nor_a_merge_request(alice):
    records = [
        bead("mr", "Merge the glaze branch", issue_type="merge-request", priority=0),
        bead("epic", "Kiln bookings", issue_type="epic", priority=0),
        linked("minor", "parent-child", "epic", priority=3),
        linked("urgent", "parent-child", "epic", priority=0),
        bead("epic.1", "A child by its id alone", priority=2),
        *(bead(flag, "Not for doing", **{flag: True}) for flag in ("pinned", "ephemeral", "is_template")),
    ]
    bring(alice, json_lines(*records), "export.jsonl")
    assert claims(alice) == ["urgent", "epic.1", "minor"]
    assert field(alice, "after")["epic"] == ["minor", "urgent", "epic.1"]


def test_each_link_that_holds_work_back_becomes_a_dependency(ada):
    records = [
        bead("design", "Design"),
        bead("epic", "An epic that also names its child", "design", "child"),
        linked("child", "parent-child", "epic"),
        linked("grandchild", "parent-child", "child"),
        linked("done", "parent-child", "epic", status="closed"),
        linked("all", "waits-for", "epic", '{"gate":"all-children"}'),
        linked("any", "waits-for", "epic", '{"gate":"any-children"}'),
        linked("unspawned", "waits-for", "design"),
        linked("fallback", "conditional-blocks", "design"),
    ]
    said = take_in(ada, json_lines(*records), "export.jsonl")
    assert {task.key: task.after for task in ada.plan.open_entries("task")} == {
        "design": [],
        "epic": ["design", "child", "done"],
        "child": ["design", "grandchild"],
        "grandchild": ["design"],
        "all": ["child", "done"],
        "any": [],
        "unspawned": ["design"],
        "fallback": ["design"],
    }
    assert "Needed only if design fails." in ada.plan.get("task", "fallback").text
    assert "circle" not in said


def test_what_is_deferred_or_behind_a_gate_is_passed_over_until_an_import_finds_it_free(alice):
    gate = bead("sign-off", "Legal has agreed", issue_type="gate")
    records = [bead("ship", "Ship", "sign-off", assignee="alice"), linked("pack", "parent-child", "ship")]
    records += [
        bead("someday", "Repaint", status="deferred"),
        bead("in-2999", "Renew", defer_until="2999-01-01T00:00:00Z"),
    ]
    said = bring(alice, json_lines(gate, *records), "export.jsonl").stderr
    assert "finds them free: ship, pack, someday, in-2999." in said
    assert "`pack` is for later" in alice.run("claim", code=1).stderr
    assert "In Beads it waits for gate sign-off: Legal has agreed" in alice.entries()["pack"].text

    bring(alice, json_lines(gate | {"status": "closed"}, *records), "export.jsonl")
    assert (claims(alice), alice.entries()["ship"].to) == (["pack"], "alice")


def test_a_gate_that_was_imported_as_a_task_is_retired(ada):
    take_in(ada, json_lines(bead("g-1", "Wait for CI")), "export.jsonl")
    take_in(ada, json_lines(bead("g-1", "Wait for CI", issue_type="gate")), "export.jsonl")
    assert ada.plan.get("task", "g-1").status == "retired"


def test_a_large_epic_waits_for_its_open_child_and_a_child_may_come_after_its_parent(ada):
    children = [bead(f"e.{number}", f"Part {number}", status="closed") for number in range(120)]
    said = take_in(
        ada, json_lines(bead("e", "Epic"), *children, bead("e.last", "Last"), bead("e.then", "Then", "e")), ""
    )
    assert "e.last" in ada.plan.get("task", "e").after and ada.plan.get("task", "e.then").after == ["e"]
    assert "first 100 dependencies of: e." in said and "circle" not in said


def test_a_family_in_a_circle_is_imported(ada):
    records = [linked("a", "parent-child", "b"), linked("b", "parent-child", "a"), linked("c", "parent-child", "c")]
    assert "3 added" in take_in(ada, json_lines(*records), "export.jsonl")


def test_users_are_pointed_to_bd_export(alice):
    (alice.path / ".beads/dolt").mkdir(parents=True)
    assert all("bd export | hivemind import -" in alice.run("import", to, code=1).stderr for to in (".beads", "."))
    assert "bd export" in bring(alice, json_lines(bead("a", "A")), ".beads/issues.jsonl").stderr
    assert "bd export" not in alice.run("import", "-", stdin=json_lines(bead("a", "A"))).stderr


def piped_in(member, *records):
    return member.run("import", "-", stdin="\n".join(map(json.dumps, records)))


def linked_to(target, kind):
    return [{"depends_on_id": target, "type": kind}]


def test_a_deferred_task_is_not_announced_as_ready(alice):
    later = {"id": "x-2", "title": "Deploy", "status": "deferred", "dependencies": linked_to("x-1", "blocks")}
    piped_in(alice, {"id": "x-1", "title": "Build", "status": "open"}, later)
    alice.run("claim", "x-1")
    assert "x-2" not in alice.run("done", "x-1").stdout


@pytest.mark.parametrize(
    "records",
    [
        [{"id": "x-1", "title": "Waits for legal", "status": "blocked"}],
        [
            {"id": "x-0", "title": "Release", "status": "open", "is_template": True},
            {
                "id": "x-1",
                "title": "Tag {{version}}",
                "status": "open",
                "dependencies": linked_to("x-0", "parent-child"),
            },
        ],
        [
            {"id": "x-0", "title": "Deploy", "status": "closed", "close_reason": "Done"},
            {
                "id": "x-1",
                "title": "Roll back",
                "status": "open",
                "dependencies": linked_to("x-0", "conditional-blocks"),
            },
        ],
    ],
    ids=["blocked", "step of a template", "needed only after a failure"],
)
def test_a_claim_passes_over_what_is_not_to_be_done(alice, records):
    *others, last = records
    piped_in(
        alice, *others, {**last, "priority": 0}, {"id": "x-9", "title": "Real work", "status": "open", "priority": 1}
    )
    assert "`x-9`" in alice.run("claim").stdout


def test_a_date_of_year_1_is_in_the_past(alice):
    piped_in(alice, {"id": "x-1", "title": "Work", "status": "open", "defer_until": "0001-01-01T00:00:00"})
    assert "`x-1`" in alice.run("claim").stdout


def test_what_is_needed_after_a_failure_is_free_once_that_has_come(alice):
    failed = {"id": "x-0", "title": "Deploy", "status": "closed", "close_reason": "Failed on the second host"}
    piped_in(alice, failed, {"id": "x-1", "title": "Roll back", "dependencies": linked_to("x-0", "conditional-blocks")})
    assert "`x-1`" in alice.run("claim").stdout


def test_a_dry_run_shows_the_priority(alice):
    record = json.dumps({"id": "x-1", "title": "Work", "status": "open", "priority": 0})
    assert "priority 0" in alice.run("import", "-", "--dry-run", stdin=record).stdout
