"""`plan --markdown`, and reading it back."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hivemind_helper.importing.checklist import checklist
from hivemind_helper.plan.entry import Entry
from hivemind_helper.views.markdown import page
from tests.importing.plans import bring, field

PAGE = """\
## Plan

### Goal

- `mugs`: Sell mugs by May

### Tasks (hivemind)

- [x] `wedge`: Wedge the clay
  - done by `ALICE`
- [ ] `throw`: Throw with `wheel()`

  Ask @&#8288;zoe about &lt;b>speed&lt;/b>
  - held by `ALICE`; after `wedge`; paths `src/wheel.py`, `docs/`
- [ ] `POST /fire`: Fire them
  - for `ada-decade`; after `throw`; area `kiln`
- `paint`: Paint them
  - retired

### Contracts

- `Mug.size`: list\\[int\\]
  - breaking

### Decisions

- `clay`: Stoneware

### Questions

- `price`: How much?
  - Answer: Ten
"""
PIECES = [
    *"`*_~[]()<>&#@\\|$!:-+=. \t\n\xa0⚠a1字",
    *[
        "\n\n",
        "    ",
        "```",
        "- [x] ",
        "# ",
        "1. ",
        "---",
        "<b>",
        "<!--",
        "&amp;",
        "@zoe",
        "#12",
        "[a]: b",
        "http://a.b/",
    ],
    " `code` ",
    "### Tasks (hivemind)",
]


def essence(member):
    tasks = [entry for entry in member.entries().values() if entry.kind == "task"]
    return [(e.key, e.text, e.status, e.owner, e.to, e.after, e.paths, e.area) for e in tasks]


def test_a_plan_is_printed_and_its_tasks_are_read_back(alice, bob):
    alice.add("goal", "mugs", "Sell mugs by May")
    alice.add("task", "wedge", "Wedge the clay")
    text = "Throw with `wheel()`\n\nAsk @zoe about <b>speed</b>"
    alice.add("task", "throw", text, after=["wedge"], paths=["src/wheel.py", "docs/"])
    alice.add("task", "POST /fire", "Fire them", after=["throw"], to="ada decade", area="kiln")
    alice.add("task", "paint", "Paint them")
    alice.add("contract", "Mug.size", "list[int]", breaking=True)
    alice.add("decision", "clay", "Stoneware"), alice.add("question", "price", "How much?")
    hive = alice.hive()
    hive.finish("wedge"), hive.claim("throw"), hive.retire("paint", "Plain"), hive.answer("price", "Ten")
    printed, short = (alice.run("plan", "--markdown", *options).stdout for options in (["--all"], []))
    assert printed == PAGE.replace("ALICE", alice.name) and "Wedge" not in short

    before = alice.entries()
    assert all("0 added, 0 updated" in alice.run("import", "-", stdin=each).stdout for each in (printed, short))
    assert alice.entries() == before
    said = bring(bob, f"- [ ] I have run the tests\n\n{printed}", "body.md").stderr
    assert essence(bob) == essence(alice)
    assert "(hivemind): line 1." in said and "every kind): mugs, Mug.size, clay, price." in said


def test_edits_of_a_printed_plan_count_and_what_is_out_of_date_does_not(alice):
    alice.add("task", "a", "Old"), alice.add("task", "b", "Bowls"), alice.add("task", "c", "Clear\x1b[2J\u202e it")
    printed = alice.run("plan", "--markdown").stdout
    assert "\x1b" not in printed and "\u202e" not in printed
    alice.add("task", "a", "New", after=["b"])
    edited = printed.replace("[ ] `b`: Bowls", "[x] `b`: Deep bowls") + "- [ ] Sweep up\n"
    assert "1 added, 1 updated, 2 unchanged" in alice.run("import", "-", stdin=edited).stdout
    assert [(e.text, e.status, e.after) for e in alice.entries().values()][:2] == [
        ("New", "open", ["b"]),
        ("Deep bowls", "done", []),
    ]
    assert "Lines 5 and 9 both" in alice.run("import", "-", stdin=edited + "- [ ] `A`: Twin\n", code=1).stderr
    assert "sweep-up" in field(alice, "text")


def test_another_plans_task_does_not_overwrite_ours(alice):
    alice.add("task", "api", "Kiln bookings")
    theirs = "### Tasks (hivemind)\n- [x] `api`: Shop prices\n- [ ] `ui`: Till\n  - after `api`\n"
    assert "2 added" in alice.run("import", "-", stdin=theirs).stdout
    assert "2 unchanged" in alice.run("import", "-", stdin=theirs).stdout
    ours, prices, till = alice.entries().values()
    assert (ours.text, ours.status, prices.status, till.after) == ("Kiln bookings", "open", "done", [prices.key])


def test_an_empty_plan_and_both_formats_at_once(alice):
    assert "0 added" in alice.run("import", "-", stdin=alice.run("plan", "--markdown").stdout).stdout
    assert "not both" in alice.run("plan", "--markdown", "--json", code=2).stderr


texts = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: "".join(pieces).strip()).filter(bool)


@settings(max_examples=300)
@given(texts, texts.filter(lambda text: "\n" not in text))
def test_any_text_stays_text_and_comes_back_whole(text, key):
    printed = page([Entry("task", key, text, "open", "", "", 0, 0, "", paths=[key], conflicts=[text])])
    (row,) = checklist(printed).rows
    assert (row.id, row.text, row.paths) == (key, text, [key])
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(printed)
    assert re.findall(r"<(?!/|p>|code>)([^>]*)>", html) == ["h2", "h3", "ul", "li", "ul", "li", "li"]
    assert not re.search(r"[@#]\d|@[a-z]", re.sub(r"<code>.*?</code>", " ", html))
