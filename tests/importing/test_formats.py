"""What each format carries over, and what becomes of the rest."""

import json

import pytest

from hivemind_helper.clone.location import Clone
from hivemind_helper.errors import Refusal
from hivemind_helper.importing.checklist import checklist
from hivemind_helper.importing.fitting import fit
from hivemind_helper.importing.reading import from_data
from tests.importing.plans import bead, bring, field, json_lines, save
from tests.team import sync

SPEC_KIT = """\
---
description: "Kiln bookings"
---
# Tasks: kiln bookings

<!--
- [ ] T000 An example
-->

## Phase 1

- [X] T001 Lay out the project
- [ ] T002 [P] [US1] Kiln model in src/models/kiln.py
- [ ] T003 [P] [US1] Slot model in `src/models/slot.py`, served at /api/slots
  and wrapped onto a second line
  - Slots last two hours
- [ ] T004 Booking service (depends on T001-T003, T099) @alice
- [ ] T005 Reminder mails

## Order

- T005 depends on T004 (T002 is not needed)
"""


def rows_of(text, path="TODO.md"):
    tasks = checklist(text, path)
    fit(tasks, Clone("/nowhere", "/nowhere/.git", "/nowhere/.git"), lambda _: [])
    return tasks.rows


def test_a_spec_kit_list(alice):
    said = bring(alice, SPEC_KIT, "specs/004-kiln/tasks.md")
    tasks = alice.entries()
    assert said.stdout == "Imported: 5 added, 0 updated, 0 unchanged.\n"
    assert [*tasks] == [f"kiln-T00{number}" for number in range(1, 6)]
    assert [task.status for task in tasks.values()] == ["done", "open", "open", "open", "open"]
    assert tasks["kiln-T002"].text == "[US1] Kiln model in src/models/kiln.py"
    assert tasks["kiln-T003"].text.endswith("wrapped onto a second line\n\n- Slots last two hours")
    assert [task.paths for task in tasks.values()] == [[], ["src/models/kiln.py"], ["src/models/slot.py"], [], []]
    assert (tasks["kiln-T004"].after, tasks["kiln-T004"].to) == (["kiln-T001", "kiln-T002", "kiln-T003"], "alice")
    assert tasks["kiln-T005"].after == ["kiln-T004"]
    assert "kiln-T004 after T099" in said.stderr and "in code or a comment: line 7." in said.stderr
    assert "imported from: specs/004-kiln/tasks.md" in alice.run("show", "kiln-T002").stdout


def test_a_todo_list(alice):
    text = "[![ci](a)](b)\n\n* [ ] Glaze the mugs\n    * [x] Mix a glaze\n    * [~] 上釉 (@Alice)\n1. [ ] ~~Sell~~\n"
    assert "as cancelled or archived: line 6" in bring(alice, text).stderr
    assert field(alice, "status") == {"glaze-mugs": "open", "mix-glaze": "done", "上釉": "doing"}
    assert alice.entries()["glaze-mugs"].after == ["mix-glaze", "上釉"]


@pytest.mark.parametrize(
    ("items", "ids"),
    [
        (["1.1 Wedge", "1.2. Throw", "**Task 2.1**: Trim"], ["1.1", "1.2", "2.1"]),
        (["[CLAY-7] Wedge", "**CLAY-8 Throw** it", "T12b: Trim"], ["CLAY-7", "CLAY-8", "T12b"]),
        (["S3 bucket for photos", "1.5 kg of clay", "Order UTF-8 labels"], ["", "", ""]),
        (["P1 Wedge", "P1 Throw", "P2 Trim", "P2 Fire"], ["", "", "", ""]),
    ],
)
def test_an_id_is_one_of_a_series(items, ids):
    assert [row.id for row in rows_of("".join(f"- [ ] {item}\n" for item in items))] == ids


@pytest.mark.parametrize(
    ("item", "paths", "person"),
    [
        ("Edit `kiln.py`, not glaze.py", ["kiln.py"], None),
        ("Add `Kiln.tsx` (beside web/app/[id]/page.tsx).", ["web/app/[id]/page.tsx"], None),
        ("Move `Kiln.tsx` to `./src/Kiln.tsx:40`, see [this](docs/a.md)", ["src/Kiln.tsx", "docs/a.md"], None),
        ("Tidy `src/glaze`, tests/ and /src/main.go", ["src/glaze", "tests/", "src/main.go"], None),
        ("Send `application/json` and/or `kiln.heat` to `/api/fire` from React/Next.js", [], None),
        ("Use `@types/node`, @media rules and https://example.com/a/b.js, ask ada@example.com", [], None),
        ("Fire it ~2d @ada #kiln 2026-03-01", [], "ada"),
        ("Fire it, owner: @ada.l and soon", [], "ada-l"),
    ],
)
def test_paths_and_people_in_an_item(item, paths, person):
    (row,) = rows_of(f"- [ ] {item}")
    assert (row.paths, row.person) == (paths, person)


def test_boxes_need_no_bullet():
    rows = from_data(b"[ ] Wedge\n[x] Throw\n", "origin").rows
    assert [(row.title, row.status) for row in rows] == [("Wedge", "open"), ("Throw", "done")]


def test_only_a_todo_file_may_do_without_checkboxes():
    assert [row.text for row in rows_of("- Wedge\n  - twice\n- Throw\n")] == ["Wedge\n\n- twice", "Throw"]
    with pytest.raises(Refusal, match="no checklist"):
        rows_of("- Wedge\n", "README.md")


def test_task_master(alice):
    steps = [{"id": 1, "title": "Centre", "status": "done"}, {"id": 2, "title": "Pull", "dependencies": [1]}]
    main = [
        {"id": 1, "title": "Wedge", "status": "done", "subtasks": [{"id": 1, "title": "Weigh", "status": "pending"}]},
        {
            "id": 2,
            "title": "Throw",
            "details": "On the wheel",
            "priority": "critical",
            "dependencies": ["1"],
            "subtasks": steps,
        },
    ]
    shop = [{"id": 1, "title": "Wedge", "status": "in-progress"}, {"id": 2, "title": "Price", "dependencies": [1]}]
    shop[0]["priority"], shop[1]["priority"], shop[1]["status"] = "low", "whenever", "deferred"
    said = bring(alice, {"master": {"tasks": main}, "shop": {"tasks": shop}}, "tasks.json").stderr
    assert {key: (entry.status, entry.after) for key, entry in alice.entries().items()} == {
        "tm-1": ("done", ["tm-1.1"]),
        "tm-1.1": ("done", []),
        "tm-2": ("open", ["tm-1", "tm-2.1", "tm-2.2"]),
        "tm-2.1": ("done", ["tm-1"]),
        "tm-2.2": ("open", ["tm-2.1", "tm-1"]),
        "shop-1": ("open", []),
        "shop-2": ("open", ["shop-1"]),
    }
    assert [*field(alice, "priority").values()] == [None, None, 0, 0, 0, 3, None]
    assert "does not know: shop/2 (whenever)" in said and alice.entries()["shop-2"].to == "later"
    assert "open to claim: shop-1" in said and "parent task: master/1.1" in said
    assert "0 added, 0 updated, 5 unchanged" in bring(alice, {"tasks": main}, "tasks.json").stdout


def test_a_backlog_folder(alice):
    files = {
        "completed/1.md": "id: KILN-1\ntitle: Clay: wedge it\nstatus: Done\nassignee: @alice",
        "tasks/2.md": "id: KILN-2\ntitle: Throw\nstatus: To Do\nassignee: ['@zoe', '@alice']\ndependencies: [task-1]",
        "tasks/2.10.md": "id: KILN-2.10\ntitle: Pull\nparent_task_id: KILN-2\nmodified_files:\n  - wheel/pull.c",
        "tasks/broken.md": "id: [\n\t}",
        "archive/tasks/2.md": "id: KILN-2\ntitle: An older one\nstatus: To Do",
        "drafts/1.md": "id: DRAFT-1\ntitle: Perhaps",
    }
    for name, fields in files.items():
        save(alice, f"backlog/{name}", f"---\n{fields}\n---\n\n## Description\n\n<!-- AC:BEGIN -->\n- [ ] #1 Even\n")
    said = alice.run("import", "backlog").stderr
    assert {key: (e.status, e.owner or e.to, e.after, e.paths) for key, e in alice.entries().items()} == {
        "KILN-1": ("done", "alice", [], []),
        "KILN-2": ("open", "alice", ["KILN-1", "KILN-2.10"], []),
        "KILN-2.10": ("open", None, [], ["wheel/pull.c"]),
    }
    assert alice.entries()["KILN-1"].text == "Clay: wedge it\n\n- [ ] #1 Even"
    assert all(words in said for words in ("draft: DRAFT-1", "tasks/broken.md", "Several assignees"))
    assert all("0 added, 0 updated" in alice.run("import", folder).stdout for folder in (".", "backlog/tasks"))
    assert "Import the folder" in alice.run("import", "backlog/tasks/2.md", code=1).stderr


def test_github_issues(alice, team):
    ada = team.join("Ada Decade")
    ada.hive().note("Hello")
    sync(ada, alice)
    issues = [
        {"number": 12, "title": "Fire", "body": "Blocked by #9 and #3. Not blocked by #10.", "state": "OPEN"},
        {"number": 11, "title": "Paint", "state": "CLOSED", "stateReason": "NOT_PLANNED"},
        {"number": 10, "title": "Trim", "blockedBy": {"nodes": [{"number": 9}], "totalCount": 1}, "body": None},
        {"number": 9, "title": "Throw", "state": "CLOSED", "assignees": [{"login": "zed9", "name": ""}]},
    ]
    issues[0]["assignees"] = [{"login": "zed9"}, {"login": "adx", "name": "Ada Decade"}]
    alice.run("import", "-", stdin=json.dumps(issues))
    assert [(e.key, e.status, e.owner or e.to, e.after) for e in alice.entries().values()] == [
        ("gh-9", "done", "zed9", []),
        ("gh-10", "open", None, ["gh-9"]),
        ("gh-12", "open", "ada-decade", ["gh-9"]),
    ]
    later = [{"number": 12, "title": "Fire twice", "body": "Depends on #9", "url": "https://h/o/origin/issues/12"}]
    said = alice.run("import", "-", stdin=json.dumps(later))
    assert "0 added, 1 updated" in said.stdout and "left as they are: gh-10." in said.stderr
    assert alice.entries()["gh-12"].after == ["gh-9"]
    other = [{"number": 12, "title": "Ship", "url": "https://h/o/shop/issues/12"}]
    assert "1 added, 0 updated" in alice.run("import", "-", stdin=json.dumps(other)).stdout


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("Just prose.", "no checklist"),
        (json_lines(bead("a", "A")) + "\n<<<<<<< HEAD\n", "not JSON: Expecting value, at line 3"),
        (json_lines(bead("a", "A"), {"title": "B"}), "Record 2: `id`"),
        ('{"tasks": [{"id": 1, "title": "A", "dependencies": 2}]}', "Task 1 of tag master: `dependencies`"),
        ('[{"number": 1}]', "gh issue list --json number,title"),
        ('[{"title": "A", "state": "OPEN"}]', "no `number`"),
        ('{"name": "a-package"}', "no list of entries, tasks or issues"),
        ("- [ ] a\n" * 600_000, "over the limit of 4 MB"),
    ],
    ids=range(9),
)
def test_bad_input_is_refused_with_a_cause_and_a_fix(content, words):
    with pytest.raises(Refusal, match=words) as refusal:
        from_data(content.encode(), "origin")
    assert refusal.value.fix


def test_files_as_terminals_and_other_programs_leave_them():
    tasks = from_data(b'\x1b[1;37m{\x1b[m"tasks": [{"id": 2.0, "title": "A", "dependencies": [1.0, null]}]}', "origin")
    assert [(row.key, row.after) for row in tasks.rows] == [("tm-2", ["master/1"])]
    assert from_data("-\xa0[x] Glaçure\r\n".encode("utf-16"), "origin").rows[0].title == "Glaçure"


def test_one_bad_row_keeps_all_out(alice):
    assert "Record 2" in bring(alice, json_lines(bead("a", "A"), 7), "issues.jsonl", code=1).stderr
    many = json_lines(*(bead(f"k-{number}", "A") for number in range(10_001)))
    assert "limit of 10,000 tasks" in bring(alice, many, "issues.jsonl", code=1).stderr
    assert alice.entries() == {}


def test_secrets_reach_no_text_key_or_message(alice):
    secret = "ghp_" + "Zq8vK2mW" * 4 + "x7Lp"
    text = f"- [ ] {secret} must be rotated\n- [ ] Long\n\n  {'word ' * 3270}{secret}\n- [ ] Harmless\n"
    said = bring(alice, text)
    assert "Redacted a secret in: redacted-must-be-rotated, long.\n" in said.stderr
    entries = [{"kind": "decision", "key": "d", "text": secret}, {"kind": "decision", "key": "e", "text": "E"}]
    assert "Redacted a secret in: d.\n" in bring(alice, entries, "plan.json").stderr
    stored = json.dumps(alice.hive().store.read(lambda plan: plan.all_operations()))
    assert "zq8v" not in (stored + said.stdout + said.stderr).lower()
