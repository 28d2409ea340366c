import json
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivemind_helper.clone.globs import covers
from hivemind_helper.languages.text import lines_using, matchers, symbols_of


@pytest.mark.parametrize("name", ["tuning", "held-out"])
def test_affected_excerpts_are_named_and_others_are_not(name):
    """The pairs are written and labelled by a model. They guard the rules, and say little of real projects."""
    named = {True: [], False: []}
    for pair in json.loads((Path(__file__).with_name("usage_pairs") / f"{name}.json").read_text(encoding="utf-8")):
        wanted = matchers(symbols_of(pair["key"], pair["symbols"]))
        named[pair["affected"]].append(bool(lines_using(wanted, pair["code"])))
    assert mean(named[True]) >= 0.9 and mean(named[False]) <= 0.05


@pytest.mark.parametrize(
    ("key", "symbols", "code", "lines"),
    [
        ("User.id", [], "# user.id\nsuperuser.id\ncurrent_user.id\nuser.identity\nuserId", [3, 5]),
        ("POST /api/login", [], "get('/api/login')\npost('/api/login/sso')\npost(base + '/api/login')", [3]),
        ("DATABASE_URL", [], "TEST_DATABASE_URL\nenv['DATABASE_URL']", [2]),
        ("登录接口", [], "调用(登录接口)", [1]),
        ("the login call", ["signIn"], "the login call\nawait signIn()", [2]),
    ],
)
def test_the_right_lines_are_named(key, symbols, code, lines):
    assert lines_using(matchers(symbols_of(key, symbols)), code) == lines


def test_an_edit_is_read_with_the_file_that_it_goes_into():
    wanted = matchers(["User.id"])
    assert lines_using(wanted, "return owner.id", "def f(owner: User):") == [1]
    assert lines_using(wanted, "return owner.id", "def f(owner: Team):") == []


PIECES = st.lists(st.sampled_from([*"aB_./{}:[]()*$\\\"' #é", "POST ", "User", "id", "api", "s", "\n"])).map("".join)


@given(PIECES, st.lists(PIECES, max_size=2), PIECES)
def test_fuzz_any_key_is_text_and_never_a_pattern(key, symbols, code):
    text = f"{code}\n{key}"
    assert set(lines_using(matchers(symbols_of(key, symbols)), text, code)) <= set(range(1, text.count("\n") + 2))


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("src", "src/a.py", True),
        ("src/", "src2/a.py", False),
        ("src/**/*.py", "src/a.py", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("*.sql", "a.py", False),
    ],
)
def test_paths_are_files_folders_or_globs(pattern, path, expected):
    assert covers(pattern, path) is expected
