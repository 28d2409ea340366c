"""A contract's key may have dots and be no field."""

import pytest

from hivemind_helper.languages.text import matchers, symbols_of, uses_in
from tests.languages.cases import found_and_marked


@pytest.mark.parametrize("key", ["order.created", "shop.order.created"])
def test_an_event(key):
    files = {
        "events.py": f'bus.emit("{key}")<-\nbus.emit("{key}_again")\n# "{key}"\n',
        "web.ts": f"bus.on('{key}', f);<-\nbus.on('user.created', f);\n",
        "worker.go": f'package a\nconst Topic = "{key}"<-\n',
    }
    found, marked = found_and_marked(files, key)
    assert found == marked


@pytest.mark.parametrize(
    "module", ["def charge(): ...\n", "def collect(): ...\n", None], ids=["there", "gone", "foreign"]
)
def test_a_modules_function_in_python(module):
    files = {
        "named.py": "from app.billing import (\n    charge,<-\n)\ncharge()<-\nbattery.charge()\n",
        "qualified.py": "from app import billing\nbilling.charge()<-\n",
        "other.py": "from power import charge\ncharge()\n",
    }
    found, marked = found_and_marked(files | ({"app/billing.py": module} if module else {}), "billing.charge")
    assert found == marked


def test_a_modules_function_under_other_names():
    files = {
        "src/billing/index.ts": "export function charge() {}\n",
        "src/a.ts": "import * as b from './billing';\nb.charge();<-\n",
        "src/b.ts": "import { charge as pay } from './billing';<-\npay();<-\n",
        "src/c.ts": "import { charge } from '@acme/billing';<-\ncharge();<-\n",
        "src/d.ts": "import { charge } from './power';\ncharge();\n",
    }
    found, marked = found_and_marked(files, "billing.charge")
    assert found == marked


def test_a_packages_function_in_go():
    files = {
        "go.mod": "module shop\n",
        "billing/a.go": "package billing\nfunc Charge() {}\n",
        "billing/b.go": "package billing\nfunc retry() { Charge() }<-\n",
        "main.go": 'package main\nimport pay "shop/billing"\nfunc main() { pay.Charge() }<-\n',
    }
    found, marked = found_and_marked(files, "billing.Charge")
    assert found == marked


def test_a_hook_finds_an_imported_function_by_the_text():
    text = "from app.billing import charge\n\ncharge()\n"
    assert uses_in(matchers(["billing.charge"]), "a.py", text) == [1, 3]


@pytest.mark.parametrize(
    ("key", "text", "routes"),
    [
        (
            "Orders API",
            "GET /orders/{id}: the order. DELETE `/orders/:id`, too.",
            ["GET /orders/{id}", "DELETE /orders/:id"],
        ),
        ("checkout", "Lives at /api/v2/checkout. See /etc/shop.conf and src/api/checkout.py", ["/api/v2/checkout"]),
        ("Login", "POST /login takes a name", ["POST /login"]),
        ("User", "id and name, as GET /users gives them", []),
        ("GET /users", "Like GET /teams", []),
    ],
)
def test_the_routes_that_a_contract_is_known_by(key, text, routes):
    assert [symbol for symbol in symbols_of(key, [], text) if symbol != key and "/" in symbol] == routes


@pytest.mark.parametrize("schema", ["type User { fullName: String }", "type User { name: String }", None])
def test_a_field_that_a_graphql_query_selects(schema):
    files = {
        "a.graphql": "query A {\n  user {\n    fullName<-\n  }\n  team {\n    fullName\n  }\n}\n",
        "b.ts": "const B = gql`\n  fragment B on User {\n    fullName<-\n  }\n`;\n",
    }
    root = "type Query { user: User team: Team }\ntype Team { fullName: String }\n"
    found, marked = found_and_marked(files | ({"schema.graphql": root + schema} if schema else {}), "User.fullName")
    assert found == marked
