"""One name or route that both sides add, at places that git merges cleanly."""

import pytest

from hivemind_helper.code import parsing
from tests.code import branch, commit, pull, write
from tests.conflicts.clean_merges import found, merge, named, push, start_with
from tests.conflicts.shop import git_conflicts
from tests.team import git
from tests.worktrees import desk

pytestmark = pytest.mark.slow

# Each file has two places to add to, far enough apart: TOP and END.
PROJECT = {
    "items.py": "import db\n# TOP\n\n\nclass Cart:\n    # FIRST\n    size = 0\n    kind = 1\n    # LAST\n\n\n# END\n",
    "test_items.py": "# TOP\nimport items\nimport pytest\n# END\n",
    "cart.ts": "// TOP\nexport class Cart {\n  // FIRST\n  size = 0;\n  kind = 1;\n  // LAST\n}\n// END\n",
    "store/a.go": "package store\n\n// TOP\ntype Cart struct{}\n\nfunc Old() {}\n\n// END\n",
    "web/main.py": (
        "from web import orders, users, admin\napi = APIRouter()\napi.include_router(users.router, prefix='/v1')\n"
        "api.include_router(orders.router)\napi.include_router(admin.router, prefix='/admin')\n"
        "app = FastAPI()\napp.include_router(api, prefix=settings.PREFIX)\n"
    ),
    "web/users.py": "router = APIRouter()\n# TOP\na = 1\nb = 2\n# END\n",
    "web/orders.py": "router = APIRouter(prefix='/v1')\n# END\n",
    "web/admin.py": "router = APIRouter()\n# END\n",
    "billing/main.py": "app = FastAPI()\n# END\n",
    "search/main.py": "app = FastAPI()\n# END\n",
    "server.js": "const app = express();\n// TOP\napp.use(json());\napp.use(cors());\n// END\n",
}
COUNT, OTHER_COUNT = "def count_items():\n    return 1", "def count_items(owner):\n    return 2"
METHOD = "    def total(self):\n        return 1"


def add(path, place, code, text=None):
    return {path: (text or PROJECT[path]).replace(f" {place}\n", f" {place}\n{code}\n")}


def route(path, place, call, handler="handle"):
    return add(path, place, f"@{call}\ndef {handler}(): ...")


def go(name, code, package="store"):
    return {f"store/{name}.go": f"package {package}\n\n{code}\n"}


HERS, HIS = add("items.py", "TOP", COUNT), add("items.py", "END", OTHER_COUNT)
DUPLICATES = {
    "count_items": (HERS, HIS),
    "_helper": (add("items.py", "TOP", "def _helper(): ..."), add("items.py", "END", "async def _helper(): ...")),
    "Line": (add("items.py", "TOP", f"class Line:\n{METHOD}"), add("items.py", "END", f"class Line:\n{METHOD}")),
    "Cart.total": (add("items.py", "FIRST", METHOD), add("items.py", "LAST", METHOD)),
    "test_it": (add("test_items.py", "TOP", "def test_it(): ..."), add("test_items.py", "END", "def test_it(): ...")),
    "moved": (
        {"items.py": None, "stock.py": add("items.py", "TOP", "def moved(): ...")["items.py"]},
        add("items.py", "END", "def moved(): ..."),
    ),
    "sum": (add("cart.ts", "TOP", "export function sum() {}"), add("cart.ts", "END", "const sum = () => 1;")),
    "Cart.add": (add("cart.ts", "FIRST", "  add() {}"), add("cart.ts", "LAST", "  private async add(item: Item) {}")),
    "Cart.Len": (go("b", "func (c *Cart) Len() int { return 0 }"), go("c", "func (Cart) Len() int { return 1 }")),
    "GET /v1/items/{id}": (
        route("web/users.py", "END", "router.get('/items/{key}')"),
        route("web/orders.py", "END", "router.get('/items/{id}')"),
    ),
    "POST /login": (
        add("server.js", "TOP", "app.post('/login', a);"),
        add("server.js", "END", "app.post('/login', b);"),
    ),
    "GET /ping": (
        go("b", 'func b(mux *http.ServeMux) { mux.HandleFunc("GET /ping", one) }'),
        go("c", 'func c(mux *http.ServeMux) { mux.HandleFunc("GET /ping", two) }'),
    ),
}
HARMLESS = {
    "the same addition": (HERS, add("items.py", "END", "x = 1", HERS["items.py"])),
    "other modules": (HERS, add("test_items.py", "END", COUNT)),
    "other classes": (add("items.py", "TOP", f"class A:\n{METHOD}"), add("items.py", "END", f"class B:\n{METHOD}")),
    "an overload": (add("items.py", "TOP", f"@typing.overload\n{COUNT}"), HIS),
    "a setter": (
        add("items.py", "FIRST", f"    @property\n{METHOD}"),
        add("items.py", "LAST", f"    @total.setter\n{METHOD}"),
    ),
    "under a condition": (
        add("items.py", "FIRST", "    if OLD:\n        def total(self): ..."),
        add("items.py", "LAST", METHOD),
    ),
    "in a string": (add("items.py", "TOP", f'EXAMPLE = """\n{COUNT}\n"""'), HIS),
    "a type and a value": (add("cart.ts", "TOP", "type Id = string;"), add("cart.ts", "END", "const Id = z.string();")),
    "a signature": (add("cart.ts", "TOP", "function sum(a: A): A;"), add("cart.ts", "END", "function sum(a) {}")),
    "get and set": (add("cart.ts", "FIRST", "  get n() {}"), add("cart.ts", "LAST", "  set n(value) {}")),
    "init": (go("b", "func init() {}"), go("c", "func init() { _ = 1 }")),
    "two platforms": (go("b_linux", "func open() {}"), go("c_windows", "func open() { _ = 1 }")),
    "a package of tests": (go("b", "func setup() {}"), go("b_test", "func setup() {}", "store_test")),
    "other methods": (
        route("web/users.py", "TOP", "router.get('/items')", "read"),
        route("web/users.py", "END", "router.post('/items')", "create"),
    ),
    "other prefixes": (
        route("web/users.py", "END", "router.get('/')"),
        route("web/admin.py", "END", "router.get('/')"),
    ),
    "two services": (
        route("billing/main.py", "END", "app.get('/up')"),
        route("search/main.py", "END", "app.get('/up')"),
    ),
}


@pytest.fixture
def project(team, host, alice, bob):
    def start_the_project():
        start_with(host, PROJECT, alice, bob)
        alice.run("config", "unset", "detection")

    team.play(start_the_project)


@pytest.mark.parametrize("name", DUPLICATES)
def test_what_both_add_is_a_duplicate(project, alice, bob, name):
    hers, his = DUPLICATES[name]
    push(alice, "hers", hers)
    write(bob, his)
    assert found(bob) == [(*his, "duplicate", "alice")]
    assert [each.replace("{key}", "{id}") for each in named(bob)] == [name]
    assert not git_conflicts(alice, bob)


@pytest.mark.parametrize("case", HARMLESS)
def test_what_works_after_the_merge_is_none(project, alice, bob, case):
    hers, his = HARMLESS[case]
    push(alice, "hers", hers)
    write(bob, his)
    assert found(bob) == []


@pytest.mark.parametrize("name", ["count_items", "Cart.Len", "GET /v1/items/{id}"])
def test_it_lasts_through_a_merge_a_squash_and_a_pull_until_one_is_gone(project, host, alice, bob, name):
    hers, his = DUPLICATES[name]
    push(alice, "hers", hers)
    push(bob, "his", his)
    merge(bob, "hers")
    assert found(bob) == [(*his, "duplicate", "alice")]
    bob.git("push", "--quiet", "origin", "his")
    assert found(alice) == []
    host.merge("hers")
    assert set(found(bob)) == {(*his, "duplicate", "main")}
    merge(bob, "main")
    assert found(bob) == [(*his, "duplicate", "main")]
    write(bob, {path: hers.get(path, PROJECT.get(path)) for path in his})
    assert found(bob) == []


def test_lines_that_conflict_hide_no_duplicate_and_make_none(project, alice, bob):
    push(alice, "hers", add("items.py", "FIRST", METHOD, HERS["items.py"]))
    write(bob, add("items.py", "FIRST", METHOD.replace("(self)", "(self, tax)"), HIS["items.py"]))
    assert found(bob) == [("items.py", "lines", "alice"), ("items.py", "duplicate", "alice")]
    assert named(bob) == ["", "count_items"]


def test_the_default_branch_may_have_the_other(project, host, bob):
    branch(bob, "his", HIS)
    host.commit(HERS)
    assert found(bob) == [("items.py", "duplicate", "main")]
    pull(bob)
    assert found(bob) == [("items.py", "duplicate", "main")]


def test_two_worktrees_meet_before_either_has_committed(team):
    main = desk.with_no_remote(team)
    commit(main, PROJECT)
    main.run("add", "task", "count", "Count the items")
    one, two = desk.worktree(team, main, "one"), desk.worktree(team, main, "two")
    write(one, HERS)
    write(two, HIS)
    assert found(one) == found(two) == [("items.py", "duplicate", "alice")]
    commit(one)
    commit(two)
    two.git("merge", "--quiet", "--no-edit", "feat/one")
    assert (found(one), found(two)) == ([], [("items.py", "duplicate", "alice")])


def test_a_stack_and_its_squash_have_the_name_once(project, host, alice, bob):
    push(alice, "hers", HERS)
    merge(bob, "hers")
    push(bob, "his", add("items.py", "END", "def other(): ...", HERS["items.py"]))
    assert found(bob) == found(alice) == []
    host.merge("hers")
    assert found(bob) == found(alice) == []


def test_a_duplicate_at_the_base_is_nobodys_and_a_move_adds_nothing(project, host, alice, bob):
    twice = add("items.py", "END", OTHER_COUNT, HERS["items.py"])
    start_with(host, twice, alice, bob)
    push(alice, "hers", add("items.py", "FIRST", METHOD, twice["items.py"]))
    write(
        bob, {"items.py": f"{twice['items.py']}{COUNT}\n", "store/a.go": "package store\n"} | go("b", "func Old() {}")
    )
    assert found(bob) == []


def test_a_new_name_stays_in_its_clone_until_it_is_pushed(project, team, alice, bob):
    branch(alice, "hers", go("b", "func ZqCount() {}"), push=False)
    alice.sync()
    write(bob, go("c", "func ZqCount() {}"))
    assert found(bob) == [] and "ZqCount" not in git(team.origin, "log", "--all", "--patch")
    alice.git("push", "--quiet", "origin", "HEAD")
    assert [how for _, how, _ in found(bob)] == ["duplicate"]


def test_no_parser_is_asked_about_lines_that_add_different_names(project, monkeypatch, alice, bob):
    asked = []
    monkeypatch.setattr(parsing, "definitions", lambda *question: asked.append(question) or [])
    push(alice, "hers", HERS | route("web/users.py", "END", "router.get('/users')"))
    write(bob, add("items.py", "END", "def other(): ...") | route("web/orders.py", "END", "router.get('/orders')"))
    assert (found(bob), asked) == ([], [])


def test_parsers_that_fail_give_no_all_clear(project, monkeypatch, alice, bob):
    def fail(*question):
        raise parsing.ParserError("it took over 15 s")

    monkeypatch.setattr(parsing, "definitions", fail)
    push(alice, "hers", HERS)
    write(bob, HIS)
    bob.sync()
    assert "hers" in [each["branch"] for each in bob.json("check")["unchecked"] if "over 15 s" in each["why"]]
