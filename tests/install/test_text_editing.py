"""Whatever the layout, an edit changes only its own value, and removing undoes adding to the byte."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivemind_helper.clone.toml_text import with_value, without
from hivemind_helper.install.json_text import JsonText

GAPS = st.sampled_from(["", " ", "\n", "\r\n\t", "\n\n    ", ' /* ,] " */ ', " // } a,\n", "/* two\nlines */"])
SCALARS = st.sampled_from(["1.50", "null", '"a // b"', '"\\"/*,]"', '"\\u00e9\\\\"', '"登录"'])
SERVER = {"command": "/bin/sh", "args": ['/home/Jo O\'Neil/"登录"\\', "mcp"]}


@st.composite
def containers(draw, values, brackets, min_size=0):
    items = draw(st.lists(values, min_size=min_size, max_size=3))
    names = [f'"k{n}"{draw(GAPS)}:{draw(GAPS)}' if brackets == "{}" else "" for n in range(len(items))]
    members = [f"{draw(GAPS)}{name}{item}{draw(GAPS)}" for name, item in zip(names, items, strict=True)]
    trailing = draw(st.sampled_from(["", ","])) if items else ""
    return f"{brackets[0]}{','.join(members)}{trailing}{draw(GAPS)}{brackets[1]}"


VALUES = st.recursive(SCALARS, lambda inner: containers(inner, "{}") | containers(inner, "[]"), max_leaves=5)


@given(containers(VALUES, "{}", min_size=1), GAPS)
def test_json_comes_back_after_adding_and_removing(text, around):
    document = JsonText(around + text + around, allows_comments=True)
    before = document.value
    document.add((), "ours", SERVER)
    assert list(document.value.items()) == [*before.items(), ("ours", SERVER)]
    document.remove(("ours",))
    assert document.text == around + text + around


@given(containers(VALUES, "[]", min_size=1), st.integers(0, 2))
def test_removing_any_json_item_keeps_the_others(text, place):
    document = JsonText(text, allows_comments=True)
    document.add((), None, "ours")
    document.add((), None, "later")
    expected = list(document.value)
    del expected[place]
    document.remove((place,))
    assert document.value == expected


def test_json_is_laid_out_like_its_neighbours():
    document = JsonText('{\r\n\t"a": [1, 2], // why\r\n\t"b": 0 // last\r\n}', allows_comments=True)
    document.add(("a",), None, {"x": 3})
    document.add((), "c", {"y": 4})
    assert (
        document.text
        == '{\r\n\t"a": [1, 2, {"x": 3}], // why\r\n\t"b": 0, // last\r\n\t"c": {\r\n\t\t"y": 4\r\n\t}\r\n}'
    )


def test_of_two_equal_json_keys_the_one_that_counts_is_edited():
    document = JsonText('{"hooks": [1], "hooks": [2]}', allows_comments=False)
    document.add(("hooks",), None, 3)
    assert json.loads(document.text) == {"hooks": [2, 3]}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n",
        "# only a comment",
        "a = 1",
        "a = nan\n",
        "a = 1\n\n\n",
        "a = 1\n  ",
        "[mcp_servers]\n",
        "[mcp_servers]\ndocs = { command = 'x' }\n",
        "mcp_servers.docs.command = 'x'\n[tui]\n",
        "mcp_servers = {}\n",
        "mcp_servers = {docs = {command = 'x'}} # inline\n",
        "[[hooks.Stop]]\nx = 1\n[tui]\n[[hooks.Stop]]\nx = [\n  [1],\n]\n",
        "a = '''\n[mcp_servers.hivemind]\n'''\n",
    ],
)
def test_toml_comes_back_after_adding_and_removing(text, newline):
    text = text.replace("\n", newline)
    added = with_value(text, ["mcp_servers", "hivemind"], SERVER)
    assert tomllib.loads(added)["mcp_servers"]["hivemind"] == SERVER
    assert without(added, ["mcp_servers", "hivemind"]) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("[s.hivemind]\na = 1\n\n[t]\n# b\n\n[s.hivemind.tools.x]\nmode = 'on'\n", "[t]\n# b\n"),
        ("[s]\nhivemind = { a = 1 }\ndocs = { a = 2 } # b\n", "[s]\ndocs = { a = 2 } # b\n"),
        ('x = 1\n\n[ s . "hivemind" ]\na = [\n 1,\n]\n\n# About t\n[t]\n', "x = 1\n\n# About t\n[t]\n"),
        ("s = { docs = { a = 2 }, hivemind = { a = 1 } } # b\n", "s = { docs = { a = 2 } } # b\n"),
        ("s.hivemind.a = 1\ns.docs.a = 2\ns.hivemind.b = 3\n", "s.docs.a = 2\n"),
        ("[s]\nhivemind = 1  # why\n", "[s]\n# why\n"),
        ("[s] # nothing of ours\n", "[s] # nothing of ours\n"),
    ],
)
def test_a_toml_table_is_removed_in_whatever_form_it_was_rewritten(text, left):
    assert without(text, ["s", "hivemind"]) == left


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("[t]\na = 1\n[s.h]\na  =  12 # why\n\n[u]\n", "[t]\na = 1\n[s.h]\na  =  [2] # why\nb = true\n\n[u]\n"),
        ("[s.h]\n'a' = [\n 1, # }\n]\n[s.h.env]\nc = 1", "[s.h]\n'a' = [2]\nb = true\n[s.h.env]\nc = 1"),
        ("[s.h]\r\na = 1", "[s.h]\r\na = [2]\r\nb = true"),
        ("[s]\nh.a = 1\nd.a = 'a = 1'\n", "[s]\nh.a = [2]\nh.b = true\nd.a = 'a = 1'\n"),
        ("s = {d = {a='x'}, h = { a = 1 }}\n", "s = {d = {a='x'}, h = { b = true, a = [2] }}\n"),
    ],
)
def test_a_toml_value_is_changed_or_added_in_whatever_form_its_table_has(text, edited):
    assert with_value(with_value(text, ["s", "h", "a"], [2]), ["s", "h", "b"], True) == edited


def test_a_toml_edit_that_changes_nothing_leaves_a_like_comment_alone():
    text = "# a = 1 # once\n# b = 1 # once\na = 2\n"
    assert with_value(text, ["a"], 2) == without(text, ["b"]) == text
    assert with_value(text, ["a"], 3) == text.replace("a = 2", "a = 3")
