"""Which names a break takes away, what counts as a use of one, and which receipt settles what."""

import json

import pytest

from tests.code import ADAPTED, MODELS, RENAMED, USES_IT, branch, commit, pull, rename_full_name
from tests.team import sync

pytestmark = pytest.mark.slow

UUID = MODELS.replace("id: int", "id: UUID", 1)
USES_ID = "def following(user: User):\n    return user.id + 1\n"
STOPPED = "This edit was not made"


@pytest.fixture
def land(host, alice, bob):
    """Alice's break is merged, and Bob pulls it."""

    def land(files, *arguments):
        alice.git("switch", "--quiet", "main")
        pull(alice)
        name = f"feat/{alice.git('rev-parse', '--short', 'HEAD')}"
        branch(alice, name, files)
        alice.run("add", "contract", *arguments, "--breaking")
        alice.sync()
        host.merge(name)
        pull(bob)
        bob.sync()

    return land


def unadapted(member):
    """The files."""
    return sorted({use["path"] for use in json.loads(member.run("check", "--json", code=None).stdout)["unadapted"]})


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({"models.py": RENAMED}, ["User.full_name", "Renamed to display_name"]),
        ({"models.py": RENAMED}, ["user-schema", "Now has a display_name", "--path", "models.py"]),
        ({"models.py": RENAMED}, ["User model", "Renamed full_name to display_name"]),
        (
            {"models.py": RENAMED.replace("name: str", "name: str  # was full_name")},
            ["User", "id, display_name, email"],
        ),
        (
            {"2.sql": "ALTER TABLE users RENAME COLUMN full_name TO display_name;\n"},
            ["users.full_name", "display_name"],
        ),
    ],
    ids=["a field", "a slug", "prose", "a comment", "a migration"],
)
def test_however_it_is_published_the_removed_name_is_known(agent, land, files, arguments):
    land(files, *arguments)
    assert "greet.py:2" in agent.step() and "full_name`" in agent.try_edit("new.py", USES_IT)


def test_a_replaced_key_is_named(agent, alice, bob, land):
    alice.add("contract", "User.full_name", "str")
    land({"models.py": RENAMED}, "User.display_name", "str", "--replaces", "User.full_name")
    assert "`User.display_name` (replacing `User.full_name`)" in bob.agent("later").start()


def test_prose_another_types_field_a_variable_and_a_docstring_are_no_uses(pulled, agent):
    edits = {
        "CHANGELOG.md": "- `User.full_name` is now `User.display_name`.\n",
        "company.py": "class Company:\n    full_name: str\n    owner: User\n",
        "local.py": "def f(user, repo):\n    full_name = repo['name']\n    return user.id, full_name\n",
        "doc.py": 'def f(user):\n    """It was\n    user.full_name once."""\n',
    }
    assert [path for path, text in edits.items() if agent.try_edit(path, text)] == []
    assert STOPPED in agent.try_edit("new.py", USES_IT)


def test_a_name_that_a_later_version_brings_back_may_be_used(pulled, agent, land):
    land({"models.py": MODELS.replace("full_name: str", "full_name: Name")}, "User", "id, full_name, email")
    agent.step()
    assert agent.try_edit("new.py", USES_IT) == "" and STOPPED in agent.try_edit("other.py", ADAPTED)


@pytest.mark.parametrize("versions", [1, 2])
def test_adapting_to_a_rename_does_not_settle_a_change_of_type(agent, bob, land, versions):
    commit(bob, {"ids.py": USES_ID})
    if versions == 2:
        land({"models.py": UUID}, "User", "id: UUID, full_name, email")
    land({"models.py": UUID.replace("full_name", "display_name")}, "User", "id: UUID, display_name, email")
    told = agent.step()
    assert "ids.py:2" in told and "greet.py:2" in told
    agent.edit("greet.py", ADAPTED)
    bob.sync()
    assert unadapted(bob) == ["ids.py"]
    bob.run("ack", "User")
    assert unadapted(bob) == []


def test_being_unaffected_by_a_later_break_does_not_settle_a_removed_name(pulled, alice, bob):
    alice.run("add", "contract", "User", "id, display_name, email (lower case)", "--breaking")
    sync(alice, bob)
    bob.run("ack", "User", "--unaffected")
    assert unadapted(bob) == ["greet.py"]


def test_work_that_began_after_a_change_of_type_is_taken_to_be_written_for_it(alice, bob, land):
    land({"models.py": UUID}, "User", "id: UUID, full_name, email")
    alice.git("switch", "--quiet", "main")
    for member in (alice, bob):
        pull(member)
        branch(member, "feat/fresh")
        member.sync()
        agent = member.agent()
        agent.start()
        assert agent.edit("ids.py", USES_ID) == agent.stop() == ""
    assert (unadapted(alice), unadapted(bob)) == ([], ["ids.py"])


def test_stash_pull_and_pop_writes_no_receipt(host, alice, bob):
    agent = bob.agent()
    agent.start()
    agent.edit("greet.py", USES_IT)
    rename_full_name(alice)
    sync(alice, bob)
    agent.step()
    host.merge("feat/names")
    bob.git("stash", "--quiet", "--include-untracked")
    pull(bob)
    sync(bob, alice)
    assert alice.json("show", "User")["receipts"]["bob"] == "seen"


APP = 'app = FastAPI()\n\n\n@app.post("{}")\ndef login():\n    return 1\n'
RENAMES = {
    "a field": ("User.display_name", "models.py", MODELS, RENAMED, USES_IT, ADAPTED),
    "a function": (
        "make_slug",
        "util.py",
        "def slugify(text):\n    return text\n",
        "def make_slug(text):\n    return text\n",
        "from util import slugify\n",
        "from util import make_slug\n",
    ),
    "a module's function that is also rewritten": (
        "util.to_url",
        "util.py",
        "def slugify(text):\n    return text\n",
        "async def to_url(post, site):\n    return await site.find(post)\n",
        "from util import slugify\n",
        "from util import to_url\n",
    ),
    "a type": (
        "Customer",
        "models.py",
        MODELS,
        MODELS.replace("User", "Customer"),
        "from models import User\n",
        "from models import Customer\n",
    ),
    "a route": (
        "POST /api/session",
        "api.py",
        APP.format("/api/login"),
        APP.format("/api/session"),
        'client.post("/api/login")\n',
        'client.post("/api/session")\n',
    ),
    "a route in another spelling": (
        "GET /people/{id}",
        "api.js",
        "const app = express();\napp.get('/users/:id', show);\n",
        "const app = express();\napp.get('/people/:id', show);\n",
        'client.get(f"/users/{id}")\n',
        'client.get(f"/people/{id}")\n',
    ),
    "a variable": (
        "DATABASE_URL",
        ".env.example",
        "DB_URL=\n",
        "DATABASE_URL=\n",
        'os.environ["DB_URL"]\n',
        'os.environ["DATABASE_URL"]\n',
    ),
    "a column": (
        "users.display_name",
        "schema.sql",
        "CREATE TABLE users (id int, full_name text);\n",
        "CREATE TABLE users (id int, display_name text);\n",
        'db.run("SELECT full_name FROM users")\n',
        'db.run("SELECT display_name FROM users")\n',
    ),
}


@pytest.mark.parametrize(("key", "path", "before", "after", "stale", "right"), RENAMES.values(), ids=RENAMES)
def test_one_that_is_published_under_its_new_name_names_the_old(
    host, bob, land, key, path, before, after, stale, right
):
    host.commit({path: f"{before}\n"})
    pull(bob)
    branch(bob, "feat/both", {"stale.py": stale, "right.py": right})
    land({path: f"{after}\n"}, key, "It has a new name")
    found = json.loads(bob.run("check", "--json", code=1).stdout)["unadapted"]
    assert [use["path"] for use in found if use["key"] == key] == ["stale.py"]
    assert "right.py" not in bob.agent().start()


@pytest.mark.parametrize(
    ("was", "text"),
    [
        ("POST /api/login returns token", "`POST /api/login` now returns access_token."),
        ("Sign in at /api/login.", "Sign in at /api/session."),
    ],
)
def test_a_title_stands_for_the_routes_in_its_text(host, alice, bob, was, text):
    alice.add("contract", "Signing in", was)
    branch(bob, "feat/client", {"client.ts": "await api.post('/api/login');\nawait api.post('/api/logout');\n"})
    alice.add("contract", "Signing in", text, breaking=True)
    sync(alice, bob)
    assert "you use it: client.ts:1\n" in bob.agent().start()


def test_without_code_the_text_may_give_the_old_name(host, alice, bob):
    branch(bob, "feat/events", {"a.ts": "bus.on('order.created', f);\nbus.on('order.placed', f);\n"})
    alice.add("contract", "order.placed", "was order.created", breaking=True)
    sync(alice, bob)
    assert [use["line"] for use in json.loads(bob.run("check", "--json", code=1).stdout)["unadapted"]] == [1]


def test_a_route_that_a_text_stops_mentioning_is_not_removed(host, alice, bob):
    alice.add("contract", "Signing in", "POST /api/login returns token. Send it to GET /api/me.")
    branch(bob, "feat/a", {"me.ts": "fetch('/api/me');\n", "login.ts": "api.post('/api/login');\n"})
    alice.add("contract", "Signing in", "POST /api/login returns access_token.", breaking=True)
    sync(alice, bob)
    named = unadapted(bob)
    bob.run("ack", "Signing in")
    assert ("login.ts" in named, unadapted(bob)) == (True, [])
