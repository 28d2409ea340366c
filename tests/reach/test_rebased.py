"""A name that the default branch took away before a branch's base."""

import pytest

from tests.code import RENAMED
from tests.reach.people import PROJECT, Guest, checked
from tests.reach.test_gate import CALLS_IT, RENAMES_IT, ci
from tests.team import git

pytestmark = pytest.mark.slow

GO = {"go.mod": "module ex.com/app\n\ngo 1.22\n"}


def go(body):
    return f"package shop\n\n{body}\n"


def go_use(body):
    return {"cmd/main.go": f'package main\n\nimport "ex.com/app/shop"\n\n{body}\n'}


def renamed(path, text, old, new, uses, also=None):
    return {path: text, **(also or {})}, {path: text.replace(old, new)}, uses


def ts(names, body):
    return {"use.ts": f'import {{ {names} }} from "./lib";\n\n{body}\n'}


CASES = {
    "py namesake": ({"blog/tags.py": PROJECT["util.py"]}, {"util.py": RENAMES_IT}, {"links.py": CALLS_IT}),
    "py namesake in commit": (
        {"a.txt": "a"},
        {"models.py": RENAMED + "\n\nclass Company:\n    full_name: str\n"},
        {"greet.py": "from models import User\n\n\ndef greet(user: User):\n    return user.full_name\n"},
    ),
    "ts one-line type": renamed(
        "lib.ts",
        "export type Cart = { id: string; total: number };\n",
        "total",
        "amount",
        ts("Cart", "export const f = (cart: Cart) => cart.total;"),
    ),
    "ts abstract class": renamed(
        "lib.ts",
        "export abstract class Cart {\n  n = 1;\n}\n",
        "Cart",
        "Basket",
        ts("Cart", "export class Mine extends Cart {}"),
    ),
    "go namesake": renamed(
        "shop/a.go",
        go("func New() int {\n\treturn 1\n}"),
        "New",
        "Open",
        go_use("var x = shop.New()"),
        GO | {"db/a.go": "package db\n\nfunc New() int {\n\treturn 2\n}\n"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_rebase_does_not_hide_it(team, case):
    before, change, uses = CASES[case]
    carol = Guest(team, "Carol")
    carol.push("main", PROJECT | before)
    carol.push("main", change)
    carol.push("new", uses)
    assert {use["path"] for use in checked(ci(team, "new", how="detached"))["unadapted"]} == set(uses)


def test_a_shallow_clone_that_lacks_the_rename_says_so(team, carol):
    carol.push("main", {"util.py": RENAMES_IT}, days_ago=2)
    carol.push("main", {"later.txt": "x\n"}, days_ago=1)
    carol.push("links", {"links.py": CALLS_IT})
    runner = team.join("Runner", "--depth=2", "--branch=links", url=f"file://{team.origin}")
    runner.env = {"HIVEMIND_SYNC": "auto"}
    found = checked(runner)
    assert "not all of its history" in found["unchecked"][0]["why"]


def test_an_open_branch_with_the_same_key_hides_nothing(team, host, carol):
    host.commit({"blog.py": "def load(x):\n    return x\n", "db.py": "def other():\n    pass\n"})
    carol.push("old", {"a.txt": "a\n"})
    host.commit({"blog.py": "def fetch(x):\n    return x\n"})
    carol.push("links", {"links.py": "from blog import load\n\nload(1)\n"})
    carol.push("old", {"blog.py": "def load(x, y):\n    return x\n"}, start="origin/old")
    found = checked(ci(team, "links"))
    assert "merged" in [u["landing"] for u in found["unadapted"]]


def test_a_file_that_is_renamed_after_the_rename(team, host, carol):
    host.commit({"util.py": RENAMES_IT})
    host.commit({"util.py": None, "text.py": RENAMES_IT})
    carol.push("links", {"links.py": CALLS_IT.replace("util", "text")})
    found = checked(ci(team, "links"))
    assert [use["key"] for use in found["unadapted"]] == ["slugify"] * 2


def test_a_blobless_clone_says_what_it_lacks(team, host, carol):
    git(team.origin, "config", "uploadpack.allowFilter", "true")
    git(team.origin, "config", "uploadpack.allowAnySHA1InWant", "true")
    host.commit({"util.py": RENAMES_IT})
    host.commit({"later.txt": "x\n"})
    carol.push("links", {"links.py": CALLS_IT})
    runner = ci(team, "links", "--filter=blob:none")
    found = checked(runner)
    assert "clone without `--filter`" in found["unchecked"][0]["why"]
