"""Nothing on the remote gives away a value in unpushed code, a private name or a password."""

import asyncio
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client

from hivemind_helper.code.content import Content, short_hash
from hivemind_helper.languages.literals import without_new_literals
from hivemind_helper.tools.server import build
from tests import scenes
from tests.code import Host, branch, commit, pull, write
from tests.languages.cases import compared
from tests.privacy.remote import every_object
from tests.rigs.loopback import wait_for
from tests.team import git, sync

parsers_in_process = scenes.parsers_in_process

ROUTES = 'app = FastAPI()\n\n\n@app.get("/hooks/{}")\ndef hook(): ...\n'
OPENAPI = "openapi: 3.0.0\npaths: {{}}\ncomponents:\n  schemas:\n    Tier: {{type: string, enum: [{}, free]}}\n"


def project(word, number):
    """Each file has the values in another way."""
    return {
        "config.yaml": f'door_pin: "{number}"\n',
        "pay.py": f"salary = {number}\n",
        "models.py": f'class User:\n    role: Literal["admin", "{word}"]\n    level: Literal[{number}]\n',
        "types.ts": f'export type Plan = "free" | "{word}";\n',
        "zod.ts": f'export const S = z.object({{ k: z.literal("{word}") }});\n',
        "routes.py": ROUTES.format(word),
        "api.yaml": OPENAPI.format(word),
        "schema.sql": f"create type mood as enum ('calm', '{word}');\n",
    }


PUSHED = project("guest", 1)


def hashes_of(files):
    """Every hash of these texts that the format knows, but for those that the pushed code has too."""

    def every(texts):
        contents = [Content(text) for text in texts]
        of_hunks = {short_hash(part) for each in contents for part in (each.text, *each.lines)}
        return of_hunks.union(*(each.hashes | each.word_hashes for each in contents))

    return every(files.values()) - every(PUSHED.values())


def quoted_hashes(text):
    return {run[at : at + 6] for run in re.findall(r'"((?:[0-9a-f]{6})+)"', text) for at in range(0, len(run), 6)}


@pytest.mark.slow
def test_planted_names_values_and_passwords_do_not_reach_the_remote_through_the_daemon(live, team, alice, bob):
    Host(team).commit(PUSHED)
    pull(alice)
    bob.run("add", "goal", "shop", "Build the shop")
    write(alice, {"medical/biopsy-result.pdf": "zq\n", "my-salary-notes.txt": "zq\n", "zq_scratch.py": "x = 1\n"})
    alice.git("branch", "leaving-for-acme")
    branch(alice, "feat/pay")
    agent = alice.agent()
    assert "Build the shop" in wait_for(lambda: agent.start("resume").partition("Goal")[2], "the briefing")

    passwords = ["staging password: sunshine", "password is monkey", "pin: 482913", "密码是 woaini"]
    alice.run("note", passwords[0])
    alice.run("add", "task", "pay", f"Payroll. The {passwords[1]}")
    alice.run("import", "-", stdin="- [ ] Log in as admin with Tulip2024\n")
    alice.run("add", "question", "gate", "What is the gate's PIN?")
    alice.run("answer", "gate", "590174")
    alice.run("claim", "pay")

    async def through_the_tools():
        async with Client(build(str(alice.path))) as client:
            await client.call_tool("decision_log", {"key": "door", "text": passwords[2]})
            await client.call_tool("task_update", {"key": "pay", "progress": passwords[3]})

    asyncio.run(through_the_tools())
    committed, uncommitted = project("zqcommitted", 185250), project("zquncommitted", 739182)
    write(alice, committed)
    alice.git("commit", "--quiet", "--all", "--message", "Pay")
    unpushed = alice.git("rev-parse", "HEAD", "HEAD^{tree}", *(f"HEAD:{path}" for path in committed)).split()
    uncommitted |= {"new.py": "bonus = 739182\n", "deploy/credentials.json": "{}\n", ".env.production": "A=1\n"}
    for path, text in uncommitted.items():
        agent.edit(path, text)
    alice.run("add", "contract", "User", "role, level", "--breaking", "--path", "models.py")
    alice.run("done", "pay")

    wait_for(lambda: all(text in every_object(team) for text in ("new.py", "level: Literal[…]")), "the footprint")
    alice.run("sync")
    sent = every_object(team)
    assert all(text in sent for text in ("feat/pay", "GET /hooks/…", '"landing":"unmerged"', "[redacted]"))
    names = ["biopsy", "medical", "salary-notes", "leaving-for-acme", "credentials", ".env", "zq"]
    values = ["sunshine", "monkey", "woaini", "Tulip2024"]
    assert [text for text in (*names, *values, *unpushed) if text in sent] == []
    assert re.findall(r"(?<![\w.])(?:185250|739182|482913|590174)(?!\w)", sent) == []
    assert quoted_hashes(sent) & (hashes_of(committed) | hashes_of(uncommitted)) == set()


def shared_by(team, member):
    """Her presence, footprints and ties, without times and the ids of operations."""
    live = [git(team.origin, "show", f"refs/hivemind-live/{member.name}:{n}.json") for n in ("presence", "footprints")]
    rows = git(team.origin, "show", f"refs/hivemind/{member.name}:000000.jsonl").splitlines()
    presence = {name: value for name, value in json.loads(live[0]).items() if name not in ("at", "alone", "footprints")}
    ties = [{**row["code"], "of": ""} for row in map(json.loads, rows) if "code" in row]
    return presence, re.sub(r'"at":[\d.]+', "", live[1]), ties


@pytest.mark.slow
@pytest.mark.parametrize("place", ["uncommitted", "committed", "on top of pushed work", "stacked"])
def test_what_is_shared_is_the_same_whatever_the_values_are(team, alice, place):
    Host(team).commit(PUSHED)
    pull(alice)
    branch(alice, "feat/pay", {"README.md": "Pay.\n", "pay.py": "salary = 2\n"} if "pushed" in place else None)
    start, agent = alice.git("rev-parse", "HEAD"), alice.agent()
    alice.add("task", "pay", "Payroll")
    alice.run("claim", "pay")
    seen = []
    for values in (("aardvark", 185250), ("zqSecret-2", 73)):
        alice.git("reset", "--quiet", "--hard", start)
        for path, text in project(*values).items():
            agent.edit(path, text)
        if place in ("committed", "stacked"):
            commit(alice)
        if place == "stacked":
            alice.sync()
            alice.git("switch", "--quiet", "--force-create", "feat/more")
            commit(alice, {"pay.py": f"salary = {values[1] + 1}\n"})
            alice.sync()
            alice.git("switch", "--quiet", "feat/pay")
        if not seen:
            alice.run("done", "pay")
        alice.sync()
        alice.sync()
        presence, footprints, ties = shared_by(team, alice)
        seen.append((presence, sorted(json.loads(footprints.replace(",,", ","))["lines"], key=str), ties))
    assert seen[0] == seen[1] and "Literal[…]" in str(seen[0]) and seen[0][2]


@pytest.mark.slow
def test_a_tie_gets_its_hashes_once_the_code_is_pushed_and_only_of_what_was(team, alice, bob):
    host = Host(team)
    host.commit(PUSHED)
    pull(alice)
    alice.add("task", "pay", "Payroll")
    alice.run("claim", "pay")
    branch(alice, "feat/pay", {"pay.py": "a = 1\nb = 2\nc = 3\npin = 739182\n"}, push=False)
    alice.run("done", "pay")
    sync(alice, bob)
    assert bob.entries()["pay"].code["traces"] == []
    write(alice, {"pay.py": "a = 1\nb = 2\nc = 3\n"})
    alice.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    alice.git("push", "--quiet", "origin", "HEAD")
    alice.sync()
    sent = quoted_hashes(every_object(team))
    assert short_hash("a=1") in sent and sent.isdisjoint(map(short_hash, ("pin=739182", "739182")))
    host.merge("feat/pay")
    bob.sync()
    assert bob.entries()["pay"].landing == "merged"


@pytest.mark.slow
@pytest.mark.parametrize("pushed", [False, True])
def test_a_new_literal_is_told_once_it_is_pushed(team, alice, bob, pushed):
    Host(team).commit(PUSHED)
    pull(alice)
    alice.add("goal", "g", "G")
    branch(alice, "feat/hooks", {"routes.py": ROUTES.format("partner")}, push=pushed)
    alice.sync()
    assert ("GET /hooks/partner" in every_object(team), "GET /hooks/…" in every_object(team)) == (pushed, not pushed)


def schema(body):
    return json.dumps({"openapi": "3.0.0", "paths": {}, "components": {"schemas": {"U": body}}}).replace('"%s"', "%s")


SHAPES = [
    ("a.py", "class U:\n    r: Literal['m', %s]\n", 'r: Literal["m"] | Literal[…]'),
    ("a.py", "class U:\n    r: list[Literal[%s]]\n", "r: list[Literal[…]]"),
    ("a.py", "def f(x: Literal['m', %s]): ...\n", 'f(x: Literal["m"] | Literal[…])'),
    ("a.ts", 'export interface U { r: "m" | %s }', 'r: "m" | …'),
    ("a.ts", "export interface U { r: { k: %s } }", "r: { k: … }"),
    ("a.ts", "export interface U { r: Pick<X, %s> }", "r: Pick<X, …>"),
    ("a.ts", 'export type R = "m" | %s;', None),
    ("a.ts", 'export const S = z.object({ k: z.enum(["m", %s]) });', 'k: "m" | …'),
    ("a.go", "package a\ntype U struct { N string `json:%s` }", "N string …"),
    ("a.json", schema({"enum": ["m", "%s"]}), None),
    ("a.json", schema({"properties": {"r": {"type": "string", "enum": ["m", "%s"]}}}), 'r?: "m" | …'),
]


@pytest.mark.parametrize(("path", "source", "shape"), SHAPES)
@given(value=st.text("abz19 .|-_'\"\\[]{}()/é密", min_size=1, max_size=8).map("w{}w".format), quote=st.booleans())
def test_a_shape_is_the_same_whatever_its_new_string_is(path, source, shape, value, quote):
    literal = repr(value) if quote and path.endswith((".py", ".ts")) else json.dumps(value, ensure_ascii=False)
    changes = compared({path: source % '"old"'}, {path: source % literal}).changes
    (safe,) = [without_new_literals(change) for change in changes if change["breaking"]]
    assert (safe["new"], safe["now"]) == (shape, "") and "w" not in safe["key"]


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.py", "class U:\n    id: int\n", "class U:\n    id: UUID4\n", ("U.id", "", "id: UUID4")),
        ("a.py", "class U:\n    age: int\n", "class U:\n    max_age: int\n", ("U.age", "U.max_age", "max_age: int")),
        ("a.py", "class E(Enum):\n    A = 1\n", "class E(Enum):\n    B = 1\n", ("E.A", "E.B", "B")),
        ("a.py", "class U:\n    n: Literal[1]\n", "class U:\n    n: Literal[-0x1F]\n", ("U.n", "", "n: Literal[…]")),
        ("a.py", "class U:\n    n: Literal[1]\n", "class U:\n    n: Literal[b'x']\n", ("U.n", "", "n: Literal[…]")),
        ("a.ts", "export interface U { t: `a` }", "export interface U { t: `b${string}` }", ("U.t", "", "t: …")),
        ("a.ts", "export interface U { age: 1 }", 'export interface U { "x-age": 1 }', ("U.age", "", None)),
        ("a.sql", "create table u (s varchar(50));", "create table u (s varchar(20));", ("u.s", "", "s VARCHAR(…)")),
        ("a.sql", "create type r as enum ('a');", "create type r as enum ('b');", ("r.a", "", None)),
        (
            "a.py",
            ROUTES.format("a/{id}"),
            ROUTES.format("t0ken/{id}"),
            ("GET /hooks/a/{id}", *["GET /hooks/…/{id}"] * 2),
        ),
    ],
)
def test_names_and_types_stay_and_values_go(path, old, new, expected):
    (safe,) = [without_new_literals(each) for each in compared({path: old}, {path: new}).changes if each["breaking"]]
    assert (safe["key"], safe["now"], safe["new"]) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "before", "after", "shared"),
    [
        ("a.py", 'from typing import Literal as L\nclass U:\n    r: L["a"]\n', ('"a"', '"zq"'), "r: L[…]"),
        ("a.py", 'class U:\n    r: Tagged[str, "a"]\n', ('"a"', '"zq"'), "r: Tagged[str, …]"),
        ("a.py", "class Team: ...\nclass U:\n    r: list[int]\n", ("int", '"Team"'), "r: list[Team]"),
        ("a.ts", 'export interface U {\n  r: { "a": X };\n}\n', ('"a"', '"zq"'), "r: { …: X }"),
        ("a.sql", "CREATE TYPE U AS ENUM (\n  'a',\n  'b'\n);\n", ("'a'", "'zq'"), '"U.a"'),
    ],
)
def test_a_string_that_a_reader_takes_for_a_name_is_in_no_footprint_and_no_tie(
    team, alice, path, before, after, shared
):
    Host(team).commit({path: before})
    pull(alice)
    alice.add("contract", "U", "The first shape", paths=[path])
    alice.sync()
    write(alice, {path: before.replace(*after)})
    alice.run("add", "contract", "U", "Another shape", "--breaking")
    alice.sync()
    assert alice.entries()["U"].landing == "unmerged"
    assert shared in every_object(team) and "zq" not in every_object(team)
