"""Standing in one place does not make two declarations one."""

import pytest

from tests.languages.cases import compared

FIELD = "class User(BaseModel):\n    uuid: int\n    @: str\n    age: int\n"
COLUMN = "CREATE TABLE users (n int, @ text);"
FUNCTION = "def @(user: User) -> None: ...\n"
HANDLER = "export function health(request, response) {}\nexport function @(request, response) {}\n"
MEMBER = "class Role(Enum):\n    ADMIN = auto()\n    @ = auto()\n"
ERROR = "class @(Exception): ...\n"
ROUTE = "app = FastAPI()\n@app.get('/{0}')\ndef {0}(): ...\n"


def renamed(path, before, after):
    changes = compared({path: before}, {path: after}).changes
    assert any(change["breaking"] for change in changes)
    return {change["key"].rpartition(".")[2]: change["now"].rpartition(".")[2] for change in changes if change["now"]}


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        ("a.py", FIELD, "full_name", "display_name"),
        ("a.py", FIELD, "email", "email_address"),
        ("a.py", FIELD, "created_at", "creation_date"),
        ("a.py", FIELD, "colour", "color"),
        ("a.py", FIELD, "username", "user_name"),
        ("a.sql", COLUMN, "qty", "quantity"),
        ("a.sql", COLUMN, "avatar_url", "avatar_link"),
        ("a.py", FUNCTION, "get_user", "fetch_user"),
        ("a.ts", HANDLER, "listUsers", "listAllUsers"),
        ("a.py", MEMBER, "CANCELED", "CANCELLED"),
        ("a.py", ERROR, "NotFound", "NotFoundError"),
    ],
)
def test_related_names_are_a_rename(path, text, old, new):
    assert renamed(path, text.replace("@", old), text.replace("@", new)) == {old: new}


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        ("a.py", FIELD, "nickname", "timezone"),
        ("a.py", FIELD, "created_at", "deleted_at"),
        ("a.py", FIELD, "is_admin", "is_active"),
        ("a.py", FIELD, "height", "weight"),
        ("a.sql", COLUMN, "team_id", "invoice_id"),
        ("a.sql", COLUMN, "billing_city", "billing_phone"),
        ("a.py", FUNCTION, "create_user", "delete_user"),
        ("a.ts", HANDLER, "login", "exportInvoices"),
        ("a.py", MEMBER, "GUEST", "BILLING"),
        ("a.py", ERROR, "NotFound", "RateLimited"),
    ],
)
def test_unrelated_names_are_a_removal_and_an_addition(path, text, old, new):
    assert renamed(path, text.replace("@", old), text.replace("@", new)) == {}


def test_unrelated_routes_with_other_handlers_are_no_rename():
    assert renamed("a.py", ROUTE.format("health"), ROUTE.format("invoices")) == {}


def test_several_renames_are_told_apart_by_their_names():
    before = "CREATE TABLE users (n int, full_name text, fax text, phone text);"
    after = "CREATE TABLE users (phone_number text, city text, display_name text, n int);"
    assert renamed("a.sql", before, after) == {"full_name": "display_name", "phone": "phone_number"}
