"""A name that is imported from elsewhere now: told before the pull and after it, until the import is mended."""

import json

import pytest

from hivemind_helper.code.parser_process import Disk
from hivemind_helper.code.trees import Trees
from hivemind_helper.hive import find_clone
from tests.code import branch, commit, pull, write
from tests.detection.project import after_a_pull, lands, left, unadapted
from tests.team import sync

SLUG = "def slugify(text):\n    return text.lower()\n"
REST = "def shorten(text):\n    return text[:9]\n"
POST = "from {} import slugify\n\n\ndef url(title):\n    return slugify(title)\n"
MOVES = {
    "function": ({"util.py": f"{SLUG}\n\n{REST}"}, {"util.py": REST, "slugs.py": SLUG}),
    "file": ({"util.py": SLUG}, {"util.py": None, "slugs.py": SLUG}),
    "emptied": ({"util.py": SLUG}, {"util.py": "", "slugs.py": SLUG}),
}


def writes_a_post(host, bob, files):
    lands(host, bob, files)
    branch(bob, "feat/post", {"post.py": POST.format("util")})
    bob.sync()
    agent = bob.agent()
    agent.start()
    return agent


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after"), MOVES.values(), ids=MOVES)
def test_a_move_is_followed_from_a_branch_to_the_mended_import(host, alice, bob, before, after):
    agent = writes_a_post(host, bob, before)
    pull(alice)
    branch(alice, "feat/tidy", after)
    sync(alice, bob)
    told = agent.step()
    assert "moved `slugify` from util.py to slugs.py [unmerged: on branch feat/tidy]" in told
    assert "you use it: post.py:1\n" in told and "still has the old shape" in told
    host.merge("feat/tidy")
    bob.sync()
    assert "Pull the default branch, then adapt these lines." in agent.step()
    pull(bob)
    bob.sync()
    assert "Adapt these lines now." in agent.step()
    assert [(use["path"], use["line"], use["in_checkout"]) for use in unadapted(bob)] == [("post.py", 1, True)]
    assert agent.try_edit("post.py", POST.format("slugs")) == ""
    write(bob, {"post.py": POST.format("slugs")})
    assert left(bob) == []


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after"), MOVES.values(), ids=MOVES)
def test_building_on_the_branch_that_moves_it_counts_as_having_it(host, alice, bob, before, after):
    agent = writes_a_post(host, bob, before)
    pull(alice)
    branch(alice, "feat/tidy", after)
    bob.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "feat/tidy")
    sync(alice, bob)
    assert "Adapt these lines now." in agent.step()


@pytest.mark.slow
def test_the_names_of_one_moved_file_are_told_together_and_once(host, bob):
    lands(host, bob, {"util.py": f"{SLUG}\n\n{REST}"})
    branch(bob, "feat/post", {"post.py": POST.format("util"), "list.py": "from util import shorten\n"})
    bob.sync()
    agent = bob.agent()
    agent.start()
    host.commit({"util.py": None, "text.py": f"{SLUG}\n\n{REST}"})
    bob.sync()
    told = agent.step()
    assert told.count("BREAKING") == 1 and "you use it: list.py:1, post.py:1\n" in told
    assert "`shorten`" in told and "`slugify`" in told and "from util.py to text.py" in told
    assert agent.step() == ""


@pytest.mark.slow
def test_its_author_sees_it_in_check(host, alice):
    lands(host, alice, MOVES["function"][0])
    branch(alice, "feat/tidy", MOVES["function"][1])
    assert "BREAKING moved `slugify` from util.py to slugs.py" in alice.run("check").stdout
    (change,) = json.loads(alice.run("check", "--json").stdout)["changes"]
    assert (change["how"], change["path"], change["moved_to"]) == ("removed", "util.py", "slugs.py")


@pytest.mark.slow
@pytest.mark.parametrize(
    "mending", [{"util.py": f"from slugs import slugify\n\n\n{REST}"}, {"slugs.py": None, **MOVES["function"][0]}]
)
def test_an_import_that_works_again_is_no_longer_broken(host, bob, mending):
    writes_a_post(host, bob, MOVES["function"][0])
    lands(host, bob, MOVES["function"][1])
    assert left(bob) == ["slugify"]
    lands(host, bob, mending)
    assert left(bob) == []


@pytest.mark.slow
def test_a_name_that_moves_on_is_told_with_its_last_place(host, bob):
    writes_a_post(host, bob, MOVES["function"][0])
    lands(host, bob, MOVES["function"][1])
    lands(host, bob, {"slugs.py": None, "urls.py": SLUG})
    assert "moved `slugify` from util.py to urls.py" in bob.agent("later").start()


BENEATH = {
    **{name: (*move, {"post.py": POST.format("util")}) for name, move in MOVES.items()},
    "package": (
        {"util/__init__.py": "from .slugs import (\n    slugify,\n)\n", "util/slugs.py": SLUG},
        {"util/__init__.py": ""},
        {"post.py": POST.format("util")},
    ),
    "star": (
        {"lib/index.ts": "export * from './a';\nexport const b = 1;\n", "lib/a.ts": "export function slugify() {}\n"},
        {"lib/index.ts": "export const b = 1;\n"},
        {"post.ts": "import { slugify } from './lib';\n"},
    ),
    "default": (
        {"a.ts": "export default function slugify() {}\n"},
        {"a.ts": "export function slugify() {}\n"},
        {"post.ts": "import slugify from './a';\n"},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after", "work"), BENEATH.values(), ids=BENEATH)
def test_a_fresh_clone_finds_it_beneath_a_rebased_branch(team, host, before, after, work):
    host.commit(before)
    host.commit(after)
    carol = team.join("Carol")
    carol.git("switch", "--quiet", "--create", "feat/post")
    commit(carol, work)
    assert [(use["key"], use["line"]) for use in unadapted(carol)] == [("slugify", 1)]


@pytest.mark.slow
def test_a_renamed_prop_is_found_where_a_tag_spells_it_with_a_hyphen(host, bob):
    card = '<script setup lang="ts">\ndefineProps<{ userName?: string }>()\n</script>\n'
    page = "<script setup>\nimport Card from './Card.vue'\n</script>\n<template><Card user-name='a' /></template>\n"
    lands(host, bob, {"Card.vue": card})
    branch(bob, "feat/page", {"Page.vue": page})
    host.commit({"Card.vue": card.replace("userName", "title")})
    bob.sync()
    assert left(bob) == ["Card.userName"]


def test_a_file_that_an_editor_has_just_emptied_is_read_once_it_is_written(alice, monkeypatch):
    write(alice, {"util.py": ""})
    monkeypatch.setattr("hivemind_helper.code.parser_process._SAVING_SECONDS", 60)
    monkeypatch.setattr("time.sleep", lambda seconds: seconds and write(alice, {"util.py": SLUG}))
    assert Disk(Trees(find_clone(str(alice.path)))).read("util.py") == SLUG


@pytest.mark.slow
def test_a_second_move_is_not_in_a_checkout_that_lacks_it(host, bob):
    writes_a_post(host, bob, MOVES["function"][0])
    lands(host, bob, MOVES["function"][1])
    host.commit({"slugs.py": None, "urls.py": SLUG})
    bob.sync()
    told = bob.agent("later").start()
    assert "to urls.py" in told and "Pull the default branch" in told and "slugs.py" not in told


@pytest.mark.slow
def test_an_agent_that_heard_of_the_first_move_hears_of_the_second(host, bob):
    agent = writes_a_post(host, bob, MOVES["function"][0])
    lands(host, bob, MOVES["function"][1])
    assert "to slugs.py" in agent.step()
    lands(host, bob, {"slugs.py": None, "urls.py": SLUG})
    assert "urls.py" in agent.step()


@pytest.mark.slow
def test_a_re_export_is_no_revert_and_its_removal_is_told(host, bob):
    agent = writes_a_post(host, bob, MOVES["function"][0])
    lands(host, bob, MOVES["function"][1])
    agent.step()
    lands(host, bob, {"util.py": f"from slugs import slugify\n\n\n{REST}"})
    on_the_re_export = agent.step()
    lands(host, bob, {"util.py": REST})
    assert ("Put back" in on_the_re_export, "post.py:1" in agent.step()) == (False, True)


GO = 'package m\n\ntype Acct struct {\n\tID int `json:"id"`\n\tFullName string `json:"full_name"`\n}\n'
PYDANTIC = "from pydantic import BaseModel, Field\n\n\nclass Acct(BaseModel):\n    id: int\n    full_name: str\n"
KEEPS_ITS_JSON = {
    "go": ("m/acct.go", GO, GO.replace("FullName", "Name")),
    "pydantic": ("acct.py", PYDANTIC, PYDANTIC.replace("full_name: str", 'name: str = Field(alias="full_name")')),
}


@pytest.mark.parametrize(("path", "before", "after"), KEEPS_ITS_JSON.values(), ids=KEEPS_ITS_JSON)
@pytest.mark.slow
def test_a_front_end_may_use_a_json_name_that_is_kept(host, bob, path, before, after):
    agent = after_a_pull(host, bob, {path: before}, {path: after}, {"a.ts": "export const a = 1;\n"})
    uses = "export const a = (acct: Acct) => acct.full_name;\n"
    stopped = agent.try_edit("a.ts", uses)
    commit(bob, {"a.ts": uses})
    assert (stopped, left(bob)) == ("", [])
