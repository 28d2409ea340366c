"""Where a name is imported from is part of its interface."""

import pytest

from hivemind_helper.languages.affected import query_for
from hivemind_helper.languages.compare.changes import compare
from hivemind_helper.languages.infer.search import Search
from tests.languages.cases import Project, compared, found_and_marked

SLUG = "def slug(text):\n    return text\n"
REST = "def other():\n    pass\n"
TS_SLUG = "export function slug(text: string) {}\n"
TS_REST = "export function other() {}\n"
GO_SLUG = "func Slug(text string) {}\n"
PACKAGE = {"app/__init__.py": "", "pyproject.toml": ""}


def breaks(comparison):
    assert not comparison.unread
    return [
        f"{c['old']}: {c['source']}" + (f" > {c['new']}: {c['path']}" if c["new"] else "")
        if c["kind"] == "export"
        else f"{c['how']} {c['key']}"
        for c in comparison.changes
        if c["breaking"]
    ]


CASES = {
    "a function moves": (
        {"a.py": SLUG + REST},
        {"a.py": REST, "b.py": SLUG},
        ["slug: a.py > slug: b.py"],
    ),
    "a module is emptied": ({"a.py": SLUG}, {"a.py": ""}, ["removed slug"]),
    "all of it moves": ({"a.py": SLUG}, {"a.py": "\n", "b.py": SLUG}, ["slug: a.py > slug: b.py"]),
    "the old module imports it": ({"a.py": SLUG}, {"a.py": "from b import slug\n", "b.py": SLUG}, []),
    "in brackets": ({"a.py": SLUG}, {"a.py": "from b import (\n    slug,\n)\n", "b.py": SLUG}, []),
    "by a star": ({"a.py": SLUG}, {"a.py": "from b import *\n", "b.py": SLUG}, []),
    "on demand": ({"a.py": SLUG}, {"a.py": "def __getattr__(name): ...\n", "b.py": SLUG}, []),
    "only for type checkers": (
        {"a.py": "class User: ...\n"},
        {"a.py": "if TYPE_CHECKING:\n    from b import User\n", "b.py": "class User: ...\n"},
        ["User: a.py > User: b.py"],
    ),
    "a module becomes a package": ({"a.py": SLUG}, {"a/__init__.py": SLUG}, []),
    "a value moves": (
        {"a.py": "LIMIT = 5\n" + REST},
        {"a.py": REST, "b.py": "LIMIT = 5\n"},
        ["LIMIT: a.py > LIMIT: b.py"],
    ),
    "a value goes": ({"a.py": "engine = connect()\n" + REST}, {"a.py": REST}, ["engine: a.py"]),
    "a value is unpacked": ({"a.py": "A = 1\nB = 2\n"}, {"a.py": "A, B = 1, 2\n"}, []),
    "a logger and a script's variable go": (
        {"a.py": "log = logging.getLogger()\nif __name__ == '__main__':\n    args = parse()\n" + REST},
        {"a.py": REST},
        [],
    ),
    "an import that it no longer needs": (
        {"a.py": "from b import slug\n" + REST, "b.py": SLUG},
        {"a.py": REST, "b.py": SLUG},
        [],
    ),
    "a shim goes": (
        {"a.py": "from b import slug  # noqa: F401\n" + REST, "b.py": SLUG},
        {"a.py": REST, "b.py": SLUG},
        ["re-exported slug: a.py > slug: b.py"],
    ),
    "a package drops a name": (
        {"app/__init__.py": "import os\nfrom typing import Any\nfrom .text import slug\n", "app/text.py": SLUG},
        {"app/__init__.py": "", "app/text.py": SLUG},
        ["re-exported slug: app/__init__.py > slug: app/text.py"],
    ),
    "a package drops a submodule, which can be imported all the same": (
        {"app/__init__.py": "from . import text\n", "app/text.py": SLUG},
        {"app/__init__.py": "", "app/text.py": SLUG},
        [],
    ),
    "a package drops what is gone": (
        {"app/__init__.py": "from .text import slug\n", "app/text.py": SLUG + REST},
        {"app/__init__.py": "", "app/text.py": REST},
        ["removed slug"],
    ),
    "a package follows a move": (
        {"app/__init__.py": "from .a import slug\n", "app/a.py": SLUG + REST},
        {"app/__init__.py": "from .b import slug\n", "app/a.py": REST, "app/b.py": SLUG},
        ["slug: app/a.py > slug: app/b.py"],
    ),
    "a package moves under src": (
        {**PACKAGE, "app/a.py": SLUG},
        {"pyproject.toml": "", "src/app/__init__.py": "", "src/app/a.py": SLUG},
        [],
    ),
    "a folder within a package is renamed": (
        {**PACKAGE, "app/utils/a.py": SLUG},
        {**PACKAGE, "app/lib/a.py": SLUG},
        ["slug: app/utils/a.py > slug: app/lib/a.py"],
    ),
    "a file goes to another service": (
        {"x/app/__init__.py": "", "y/app/__init__.py": "", "x/app/a.py": SLUG},
        {"x/app/__init__.py": "", "y/app/__init__.py": "", "y/app/a.py": SLUG},
        ["slug: x/app/a.py > slug: y/app/a.py"],
    ),
    "an export moves": ({"a.ts": TS_SLUG + TS_REST}, {"a.ts": TS_REST, "b.ts": TS_SLUG}, ["slug: a.ts > slug: b.ts"]),
    "it is imported but not passed on": (
        {"a.ts": TS_SLUG},
        {"a.ts": "import { slug } from './b';\n", "b.ts": TS_SLUG},
        ["slug: a.ts > slug: b.ts"],
    ),
    "it is passed on": ({"a.ts": TS_SLUG}, {"a.ts": "export * from './b';\n", "b.ts": TS_SLUG}, []),
    "it is passed on in CommonJS": (
        {"a.js": "exports.slug = (text) => text;\n"},
        {"a.js": "module.exports = require('./b');\n", "b.js": "exports.slug = (text) => text;\n"},
        [],
    ),
    "a barrel drops a default under its name": (
        {"index.ts": "export { default as Card } from './a';\n", "a.ts": "export default function Card() {}\n"},
        {"index.ts": "export {};\n", "a.ts": "export default function Card() {}\n"},
        ["re-exported Card: index.ts > default Card: a.ts"],
    ),
    "a barrel gives it another name": (
        {"index.ts": "export type { A } from './a';\n", "a.ts": "export type A = 1;\n"},
        {"index.ts": "export type { A as B } from './a';\n", "a.ts": "export type A = 1;\n"},
        ["re-exported A: index.ts > A: a.ts"],
    ),
    "a barrel drops a third party's name": (
        {"index.ts": "export { z } from 'zod';\n"},
        {"index.ts": "export {};\n"},
        ["re-exported z: index.ts"],
    ),
    "a barrel is written with stars": (
        {"index.ts": "export { slug } from './a';\n", "a.ts": TS_SLUG},
        {"index.ts": "export * from './a';\n", "a.ts": TS_SLUG},
        [],
    ),
    "a barrel keeps a name that its module has changed": (
        {"index.ts": "export { slug } from './a';\n", "a.ts": TS_SLUG},
        {"index.ts": "export { toSlug as slug } from './a';\n", "a.ts": TS_SLUG.replace("slug", "toSlug")},
        ["renamed slug"],
    ),
    "a component moves": (
        {"a/Card.vue": "<template><b /></template>\n"},
        {"b/Card.vue": "<template><b /></template>\n"},
        ["default Card: a/Card.vue > default Card: b/Card.vue"],
    ),
    "a route's file moves": (
        {"app/api/a/route.ts": "export function GET() {}\n", "next.config.js": ""},
        {"app/api/(g)/a/route.ts": "export function GET() {}\n", "next.config.js": ""},
        [],
    ),
    "another ending": ({"a.js": "export const A = 1;\n"}, {"a/index.ts": "export const A = 1;\n"}, []),
    "a constant is no longer exported": ({"a.ts": "export const A = 1;\n"}, {"a.ts": "const A = 1;\n"}, ["A: a.ts"]),
    "a barrel drops a name": (
        {"index.ts": "export { slug, other } from './a';\n", "a.ts": TS_SLUG + TS_REST},
        {"index.ts": "export { other } from './a';\n", "a.ts": TS_SLUG + TS_REST},
        ["re-exported slug: index.ts > slug: a.ts"],
    ),
    "a barrel drops a star": (
        {"index.ts": "export * from './a';\n", "a.ts": TS_SLUG + TS_REST},
        {"index.ts": "export { other } from './a';\n", "a.ts": TS_SLUG + TS_REST},
        ["re-exported slug: index.ts > slug: a.ts"],
    ),
    "a barrel that has not changed loses a name": (
        {"index.ts": "export * from './a';\n", "a.ts": TS_SLUG + TS_REST},
        {"index.ts": "export * from './a';\n", "a.ts": TS_REST, "b.ts": TS_SLUG},
        ["slug: a.ts > slug: b.ts", "re-exported slug: index.ts > slug: b.ts"],
    ),
    "a default export is made named": (
        {"a.ts": "export default function slug() {}\n"},
        {"a.ts": "export function slug() {}\n"},
        ["default slug: a.ts > slug: a.ts"],
    ),
    "a named export is made the default": (
        {"a.ts": "export const Card = memo(() => 1);\n"},
        {"a.ts": "const Card = memo(() => 1);\nexport default Card;\n"},
        ["Card: a.ts > default Card: a.ts"],
    ),
    "one of both goes": (
        {"a.ts": TS_SLUG + "export default slug;\n"},
        {"a.ts": TS_SLUG},
        ["default slug: a.ts > slug: a.ts"],
    ),
    "a default export gets another name": (
        {"a.ts": "export default function x() {}\n"},
        {"a.ts": "export default function y() {}\n"},
        [],
    ),
    "a workspace moves": (
        {"web/package.json": "{}", "web/src/a.ts": TS_SLUG},
        {"apps/web/package.json": "{}", "apps/web/src/a.ts": TS_SLUG},
        [],
    ),
    "a file goes to another workspace": (
        {"a/package.json": "{}", "b/package.json": "{}", "a/slug.ts": TS_SLUG},
        {"a/package.json": "{}", "b/package.json": "{}", "b/slug.ts": TS_SLUG},
        ["slug: a/slug.ts > slug: b/slug.ts"],
    ),
    "a project becomes a workspace": (
        {"package.json": "{}", "src/a.ts": TS_SLUG},
        {"package.json": "{}", "web/package.json": "{}", "web/src/a.ts": TS_SLUG},
        [],
    ),
    "a module goes to another project": (
        {"x/setup.py": "", "y/setup.py": "", "x/a.py": SLUG},
        {"x/setup.py": "", "y/setup.py": "", "y/a.py": SLUG},
        ["slug: x/a.py > slug: y/a.py"],
    ),
    "a module of private functions drops an import": (
        {"a.py": "from b import slug\ndef _f(): slug(1)\n", "b.py": SLUG},
        {"a.py": "def _f(): ...\n", "b.py": SLUG},
        [],
    ),
    "a page moves": (
        {"app/a/page.tsx": "export default function A() {}\n"},
        {"app/b/page.tsx": "export default function A() {}\n"},
        [],
    ),
    "within a Go package": (
        {"p/a.go": "package p\n" + GO_SLUG},
        {"p/a.go": "package p\n", "p/b.go": "package p\n" + GO_SLUG},
        [],
    ),
    "to another Go package": (
        {"p/a.go": "package p\n" + GO_SLUG},
        {"p/a.go": "package p\n", "q/a.go": "package q\n" + GO_SLUG},
        ["Slug: p/a.go > Slug: q/a.go"],
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), CASES.values(), ids=CASES)
def test_what_breaks_an_import(before, after, expected):
    assert breaks(compared(before, after)) == expected


def test_a_moved_file_takes_all_its_names():
    text = "LIMIT = 5\n" + SLUG
    before, after = Project({**PACKAGE, "app/a.py": text}), Project({**PACKAGE, "app/b.py": text})
    assert breaks(compare(before, after, [("app/a.py", "app/b.py")])) == [
        "LIMIT: app/a.py > LIMIT: app/b.py",
        "slug: app/a.py > slug: app/b.py",
    ]


def importers(files, key, old, defined_in):
    """The lines that are found, and those that end in `<-`."""
    project = Project({path: text.replace("<-\n", "\n") for path, text in files.items()})
    found = Search(project).uses(query_for(key, "export", "removed", old, key, defined_in))
    lines = [
        (path, n, line) for path, text in Project(files).files.items() for n, line in enumerate(text.split("\n"), 1)
    ]
    return found, sorted((path, n) for path, n, line in lines if line.endswith("<-"))


PYTHON_USERS = {
    "named.py": "from app.a import slug<-\nslug('x')\n",
    "aliased.py": "from app.a import (\n    other,\n    slug as s,<-\n)\ns('x')\n",
    "qualified.py": "from app import a\nimport app.a\na.slug('x')<-\napp.a.slug('x')<-\na.other()\n",
    "starred.py": "from app.a import *\nslug('x')<-\n",
    "patched.py": "patch('app.a.slug')<-\npatch('app.b.slug')\nprint('a slug')\n",
    "adapted.py": "from app.b import slug\nfrom app.a import other\nslug('x')\n",
    "by_the_package.py": "from app import slug\nslug('x')\n",
    "own.py": "def slug(): ...\nslug()\npost.slug\n",
    "web.ts": "import { slug } from './a';\n",
}


@pytest.mark.parametrize(
    "state",
    [
        {"app/__init__.py": "from .a import slug<-\n", "app/a.py": SLUG + "def other():\n    slug('x')\n"},
        {"app/__init__.py": "from .b import slug\n", "app/a.py": "def other():\n    slug('x')<-\n", "app/b.py": SLUG},
        {"app/__init__.py": "from .b import slug\n", "app/b.py": SLUG + REST},
    ],
    ids=["before", "after", "with the file gone"],
)
def test_only_imports_from_the_old_module_are_named(state):
    found, marked = importers(PYTHON_USERS | state, "slug", "slug", "app/a.py")
    assert found == marked


@pytest.mark.parametrize("module", [{"lib/a.ts": TS_SLUG}, {"lib/a.ts": TS_REST}, {}], ids=["before", "after", "gone"])
def test_importers_in_typescript(module):
    files = {
        "named.ts": "import { slug as s } from './lib/a';<-\ns('x');\n",
        "spaced.ts": "import * as a from './lib/a.js';\na.slug('x');<-\n",
        "common.js": "const { slug } = require('./lib/a');<-\nslug('x');\n",
        "passing.ts": "export { slug } from './lib/a';<-\n",
        "lib/index.ts": "export * from './a';\n",
        "by_the_barrel.ts": "import { slug } from './lib';\nslug('x');\n",
        "adapted.ts": "import { slug } from './lib/b';\nslug('x');\n",
    }
    found, marked = importers(files | module, "slug", "slug", "lib/a.ts")
    assert found == marked


@pytest.mark.parametrize("module", ["export default function Card() {}\n", "export function Card() {}\n"])
def test_a_default_import_under_any_name(module):
    files = {
        "my-card.tsx": module,
        "any.tsx": "import Tile from './my-card';<-\nTile();\n",
        "passing.ts": "export { default as Card } from './my-card';<-\n",
        "lazy.tsx": "lazy(() => import('./my-card'));<-\n// import('./my-card')\nimport('./my-card').then(f);\n",
        "common.js": "const Tile = require('./my-card');<-\nconst { Card } = require('./my-card');\n",
        "adapted.tsx": "import { Card } from './my-card';\nimport Other from './other';\n",
    }
    found, marked = importers(files, "Card", "default Card", "my-card.tsx")
    assert found == marked


@pytest.mark.parametrize("module", ["package p\n" + GO_SLUG, "package p\n"])
def test_importers_in_go(module):
    files = {
        "go.mod": "module shop\n",
        "p/a.go": module,
        "p/b.go": 'package p\nfunc f() { Slug("x") }<-\n',
        "q/a.go": "package q\n" + GO_SLUG + 'func f() { Slug("x") }\n',
        "main.go": 'package main\nimport "shop/p"\nimport "shop/q"\nvar a = p.Slug<-\nvar b = q.Slug\n',
    }
    found, marked = importers(files, "Slug", "Slug", "p/a.go")
    assert found == marked


def test_a_removed_name_is_found_through_the_barrel_that_dropped_it():
    files = {"app/__init__.py": "", "app/a.py": REST, "main.py": "from app import slug<-\nslug('x')<-\n"}
    found, marked = found_and_marked(files, "slug", "app/a.py")
    assert found == marked
