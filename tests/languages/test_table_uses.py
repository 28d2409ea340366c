"""Tables of one name in two schemas have different users."""

import pytest

from hivemind_helper.languages.records import Query
from hivemind_helper.languages.schemas.queries import table_key
from tests.languages.cases import Project, found_and_marked

CODE = '''\
a = "SELECT email FROM users"
b = "SELECT email FROM public.users"
c = 'SELECT email FROM "audit"."users"'
d = """SELECT u.email,
    a.email
    FROM users u JOIN audit.users AS a ON a.id = u.id"""

e = user.email
'''


def lines_meant(key, settings=""):
    found = table_key(Query(key, "1.sql"), Project({"app.py": CODE, "1.sql": settings}))
    return found.unqualified, [line for line in (1, 2, 3, 4, 5, 8) if found.is_meant_at(CODE, line)]


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("users.email", ("users.email", [1, 2, 4, 8])),
        ("audit.users.email", ("users.email", [3, 5])),
        ("audit.users", ("users", [3, 4, 5])),
    ],
)
def test_a_line_means_the_table_of_its_own_schema(key, expected):
    assert lines_meant(key) == expected


def test_a_schema_that_is_searched_first_needs_no_mention():
    assert 1 in lines_meant("audit.users.email", "ALTER ROLE app SET search_path TO audit, public;")[1]


def test_a_key_from_code_is_no_table():
    assert table_key(Query("User.email", "models.py"), Project({"app.py": CODE})) is None


@pytest.mark.parametrize("key", ["users.email", "audit.users.email", "users", "audit.users"])
@pytest.mark.parametrize(
    ("path", "line"),
    [("a.py", 'run("{}")'), ("a.ts", "run(`{}`);"), ("a.go", 'var _ = run("{}")'), ("report.sql", "{};")],
)
def test_the_search_finds_the_right_table(key, path, line):
    lines = [
        line.format(f"SELECT email FROM {table}") + " <-" * (table.startswith("audit") == key.startswith("audit"))
        for table in ("users", "audit.users", "public.users")
    ]
    text = "package a\n" * path.endswith(".go") + "\n".join(lines) + "\n"
    found, marked = found_and_marked({path: text}, key, "1.sql")
    assert found == marked
