"""A change names only the lines that it breaks."""

import pytest

from hivemind_helper.languages.affected import query_for
from hivemind_helper.languages.infer.search import Search
from hivemind_helper.languages.text import former_names_in
from tests.languages.cases import Project, compared

MODEL = "class User(BaseModel):\n    full_name: str\n"
BUILDS_AND_READS = "from m import User\nUser(full_name='a'){}\nUser().full_name\n"
NEST = """@Controller('users')
export class Users {
  constructor(private a: A) {}
  @Get() list() {}
}
"""
TABLE = "CREATE TABLE users (id int, name text NOT NULL);\n"
CASES = {
    "a field that may be None": (
        {
            "m.py": MODEL,
            "a.py": "from m import User\nu = User(full_name='a')\nu.full_name = 'b'\nu.full_name.title()<-\n",
        },
        "str",
        "str | None",
    ),
    "a column that may be null": (
        {"1.sql": TABLE, "a.py": 'run("INSERT INTO users (name) VALUES (1)")\nrun("SELECT name FROM users")<-\n'},
        " NOT NULL",
        "",
    ),
    "an alias that the constructor needs": (
        {"m.py": MODEL, "a.py": BUILDS_AND_READS.format("<-")},
        "str",
        "str = Field(alias='fullName')",
    ),
    "an alias for output only": (
        {"m.py": MODEL, "a.py": BUILDS_AND_READS.format(""), "a.ts": "const f = (user) => user.full_name;<-\n"},
        "str",
        "str = Field(serialization_alias='fullName')",
    ),
    "an argument of a GraphQL field": (
        {
            "s.graphql": "type Query { posts(first: Int, after: ID): ID }\n",
            "q.graphql": "{ posts(first: 1) }\n{ posts(after: 1) }<-\n",
        },
        ", after: ID",
        "",
    ),
    "a required argument": (
        {"s.graphql": "type Query { posts(first: Int): ID }\n", "q.graphql": "{ posts }<-\n"},
        "Int",
        "Int!",
    ),
    "one method of a route": (
        {
            "app.js": "const app = express();\napp.get('/items', a);\napp.delete('/items', b);\n",
            "a.js": "fetch('/items');\nfetch('/items', {<-\n  method: 'DELETE',\n});\n",
        },
        "app.delete('/items', b);",
        "",
    ),
    "a column in a DO block": (
        {"1.sql": TABLE, "2.sql": "SELECT 1;\n", "a.py": 'run("SELECT name FROM users")<-\n'},
        "SELECT 1;",
        "DO $$ BEGIN\nIF true THEN\n  ALTER TABLE users DROP COLUMN name;\nEND IF;\nEND $$;",
    ),
    "a step forward that ends in down": (
        {
            "migrations/1.sql": TABLE,
            "migrations/2_lock_down.sql": "SELECT 1;\n",
            "a.py": 'run("SELECT name FROM users")<-\n',
        },
        "SELECT 1;",
        "ALTER TABLE users DROP COLUMN name;",
    ),
}


def broken_lines(files, after):
    before = {path: text.replace("<-\n", "\n") for path, text in files.items()}
    changes = [each for each in compared(before, after(before)).changes if each["breaking"]]
    queries = [query_for(e["key"], e["kind"], e["how"], e["old"] or "", e["new"] or "", e["source"]) for e in changes]
    unchanged = [path for path, text in after(before).items() if before.get(path) == text]
    found = {tuple(use) for query in queries for use in Search(Project(before)).uses(query, unchanged)}
    lines = ((path, n, line) for path, text in files.items() for n, line in enumerate(text.split("\n"), 1))
    return found, {(path, n) for path, n, line in lines if line.endswith("<-")}


@pytest.mark.parametrize(("files", "old", "new"), CASES.values(), ids=CASES)
def test_the_lines_that_break(files, old, new):
    found, marked = broken_lines(files, lambda files: {path: text.replace(old, new) for path, text in files.items()})
    assert found == marked


def test_the_importers_of_a_moved_component():
    files = {"Btn.vue": "<template><b /></template>\n", "A.vue": "<script>\nimport B from './Btn.vue'<-\n</script>\n"}
    found, marked = broken_lines(files, lambda files: {"A.vue": files["A.vue"], "ui/Btn.vue": files["Btn.vue"]})
    assert found == marked


@pytest.mark.parametrize(
    ("files", "old", "new"),
    [
        ({"a.ts": NEST}, "a: A", "a: A, private b: B"),
        ({"a.ts": NEST}, "list()", "list(@Req() request: Request)"),
        (
            {"1.sql": TABLE, "2.sql": "SELECT 1;\n"},
            "SELECT 1;",
            "SET search_path TO audit; CREATE TABLE users (at date);",
        ),
    ],
)
def test_what_breaks_nobody(files, old, new):
    comparison = compared(files, {path: text.replace(old, new) for path, text in files.items()})
    assert ([each["key"] for each in comparison.changes if each["breaking"]], comparison.unread) == ([], [])


@pytest.mark.parametrize(
    ("symbol", "text", "names"),
    [
        ("User.displayName", "Renamed from `fullName`.", ["User.fullName"]),
        ("fetchUser", "getUser() was renamed to fetchUser", ["getUser"]),
        ("order.placed", "was order.created", ["order.created"]),
        ("POST /api/session", "POST /api/login moved to POST /api/session", ["POST /api/login"]),
        ("User.status", "a string; was OrderStatus", []),
        ("User.id", "renamed from nothing", []),
        ("create_order", "takes user_id (renamed from account_id)", []),
        ("GET /api/stats", "was /api/health for a while, and is slow", []),
        ("User", "full_name was renamed to display_name", []),
        ("create_user", "its is_admin was renamed to is_staff", []),
        ("User.full_name", "renamed to display_name", []),
    ],
)
def test_the_old_name_that_a_contracts_text_gives(symbol, text, names):
    assert former_names_in(text, symbol) == names
