"""Input that is broken, endless or huge, and how little is read."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hivemind_helper.languages.infer.search import Search
from hivemind_helper.languages.records import Query, Use
from tests.languages import test_go_uses, test_key_uses, test_python_uses, test_typescript_uses
from tests.languages.cases import Project

SAMPLES = [
    *(
        ("a.py", Project({"": test_python_uses.MODELS}).read("") + case)
        for case in Project(test_python_uses.CASES).files.values()
    ),
    *(("a.tsx", test_typescript_uses.TYPES + case) for case in test_typescript_uses.CASES.values()),
    *(("a.go", test_go_uses.STORE + case.replace("db.", "")) for case in test_go_uses.CASES.values()),
    *test_key_uses.MIRRORS.items(),
    *test_key_uses.LACKING.items(),
    *(file for _, _, files in test_key_uses.CASES.values() for file in files.items()),
]
KEYS = ["User.name", "User.Name", "users.full_name", "User", "send", "DATABASE_URL", "POST /api/login"]
GOOD = {"good.py": "def f(user):\n    return user.name\n"}


class Watched(Project):
    def __init__(self, files):
        super().__init__(files)
        self.opened, self.searched = [], []

    def read(self, path):
        self.opened.append(path)
        if "huge" in path:
            raise ValueError(path)
        return super().read(path)

    def containing(self, word):
        self.searched.append(word)
        return super().containing(word)


@settings(max_examples=400, deadline=None)
@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=True))
def test_mangled_code_gives_only_lines_that_have_the_key(sample, chance):
    path, text = sample
    tokens = re.findall(r"\w+|\s+|.", text.replace("<-", ""))
    for _ in range(chance.randrange(8)):
        start = chance.randrange(len(tokens) + 1)
        tokens[start : start + chance.randrange(3)] = chance.choices(
            [*tokens, "é", "\0", "\ud800"], k=chance.randrange(3)
        )
    project = Project({path: "".join(tokens)})
    search, lines = Search(project), project.read(path).split("\n")
    for key in KEYS:
        for query in (Query(key, path), Query(key, path, lacking=True)):
            uses = search.uses(query)
            assert uses == sorted(set(uses))
            assert all(use.path == path and 1 <= use.line <= len(lines) for use in uses)
            if "." in key and not query.lacking:
                assert all("name" in lines[use.line - 1].lower() for use in uses)


@settings(max_examples=150, deadline=None)
@given(st.text("User.name_ /:#$(é\n\0", max_size=12), st.sampled_from(["", "a.py", "../x.ts", "a.go", "a.sql"]))
def test_no_answer_depends_on_the_query_before(key, defined_in):
    project = Project(test_key_uses.LACKING)
    search = Search(project)
    search.uses(Query("User.name", "t.ts"))
    assert search.uses(Query(key, defined_in)) == Search(project).uses(Query(key, defined_in))


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "from b import A\nA.name", "b.py": "from a import A\nfrom b import *"},
        {"a.py": "class A(B): ...\nclass B(A): ...\nx = y\ny = x\nA().name\nx.name"},
        {"a.ts": "import { A } from './b'; let a: A; a.name", "b.ts": "export * from './a'; export * from './b'"},
        {"a.ts": "type A<T> = A<T[]> | B; interface B extends A<B> {}; let a: A<B>; a.name"},
        {"a.ts": "interface A<T> extends A<[T, T]> {}; let a: A<A<1>>; a.name"},
        {"a.ts": "import { A } from 'x'; A.name", "tsconfig.json": '{"extends": "./tsconfig.json"}'},
        {"a.ts": "import { A } from 'x'; A.name", "package.json": "[\n" * 5000, "tsconfig.json": '{"extends": 1}'},
        {"a.go": "package a\ntype A struct { *B }\ntype B struct { A }\nvar a A\nvar b = a.name"},
        {"a.ts": "x = " + "(\n" * 5000 + "a.name" + ")\n" * 5000},
        {"a.ts": "a" + ".name\n" * 20_000},
        {"a.py": "x0 = 1\n" + "".join(f"x{n + 1} = (x{n}, x{n})\n" for n in range(2000)) + "x2000.name"},
        {"a.js": "user.name;" * 10_000},
        {"huge.py": "user.name"},
    ],
)
def test_a_hard_file_does_not_hide_the_others(files):
    assert Search(Watched({**files, **GOOD})).uses(Query("User.name", "models.py")) == [Use("good.py", 2)]


def test_given_files_are_all_that_is_read_but_for_their_imports():
    others = {f"other/{n}.py": "user.name" for n in range(50)}
    project = Watched(
        {**others, "a.py": "import idle\nfrom m import P\nP().name", "m.py": "class P: ...", "idle.py": ""}
    )
    assert Search(project).uses(Query("P.name", "m.py"), ["a.py", "deleted.py"]) == [Use("a.py", 3)]
    assert (sorted(project.opened), project.searched) == (["a.py", "deleted.py", "m.py"], [])
