"""Mirrors in other languages, names, variables, routes, and newly required fields."""

import pytest

from tests.languages.cases import found_and_marked

MIRRORS = {
    "web/models.ts": """
        export type UserPublic = {
          fullName: string <-
        }
        export type Order = { fullName: string }
        const f = (a: UserPublic) => a.fullName <-
        const g = (a: Order) => a.fullName
        prisma.user.findMany({ where: { fullName: "a" } }) <-
        prisma.order.findMany({ where: { fullName: "a" } })
        prisma.order.findMany({ include: { user: { select: { fullName: true } } } }) <-
        const one = await prisma.user.findFirst()
        one.fullName <-
    """,
    "web/plain.js": "show(user.full_name) <-\nshow(order.full_name)\n",
    "web/Card.vue": "<b>{{ user.fullName }}</b> <-\n",
    "worker/user.go": """
        package worker
        type User struct {
            FullName string <-
        }
        const a = `SELECT u.full_name, <-
            o.full_name
            FROM users u JOIN orders o ON true`
        const b = "SELECT full_name FROM orders"
        const c = "UPDATE users SET full_name = $1" <-
        const d = "the full_name of users"
    """,
    "README.md": "user.full_name\n",
    "data/users.csv": "user.full_name\n",
    "package-lock.json": '{"user.full_name": 1}\n',
}
CASES = {
    "a function": (
        "create_user",
        "app/crud.py",
        {
            "app/crud.py": "def create_user(): ...\ncreate_user() <-\n",
            "app/__init__.py": "from .crud import create_user as make <-\n",
            "app/other.py": "def create_user(): ...\ncreate_user()\n",
            "a.py": "from app import make <-\nmake() <-\ndef f(make):\n    make()\n",
            "b.py": "from app import crud, other\ncrud.create_user() <-\nother.create_user()\nx.create_user()\n",
            "c.py": "from app.other import create_user\ncreate_user()  # create_user\n",
            "d.js": "createUser(); create_user()\n",
        },
    ),
    "a function that is gone": (
        "create_user",
        "app/crud.py",
        {
            "a.py": "from app.crud import create_user <-\ncreate_user() <-\nf(create_user=1)\n",
            "b.py": "from app.crud import *\ncreate_user() <-\n",
            "c.py": "from library import create_user\ncreate_user()\n",
        },
    ),
    "a quoted annotation": ("User", "m.py", {"a.py": 'from m import User <-\nx: "list[User]" <-\ny = "User"\n'}),
    "exports": (
        "send",
        "lib/mail.ts",
        {
            "lib/mail.ts": "export default function send() {}\nexport { send } <-\n",
            "lib/index.ts": "export { send as post } from './mail' <-\n",
            "a.ts": "import mail from './lib/mail' <-\nmail() <-\n",
            "b.ts": "import { post } from './lib' <-\nconst a = { post } <-\nconst b = { post: 1 }\nb.post\n",
            "c.js": "const m = require('./lib/mail')\nm.send() <-\nres.send()\n",
            "d.js": "const { send: go } = require('./lib/mail') <-\ngo() <-\n",
        },
    ),
    "a variable": (
        "DATABASE_URL",
        ".env.example",
        {
            ".env.example": "DATABASE_URL=\n",
            "a.py": """
                os.environ["DATABASE_URL"] <-
                os.getenv("DATABASE_URL") <-
                os.environ.get("DATABASE_URL", "") <-
                os.getenv("TEST_DATABASE_URL")
                print("DATABASE_URL")  # DATABASE_URL
                class Settings(BaseSettings):
                    database_url: str <-
                Settings().database_url <-
                database_url = 1
            """,
            "b.ts": """
                process.env.DATABASE_URL; <-
                import.meta.env.DATABASE_URL; <-
                const { DATABASE_URL: url } = process.env; <-
                log("DATABASE_URL is missing");
            """,
            "c.go": 'package c\nvar a = os.Getenv("DATABASE_URL") <-\n',
            "compose.yml": "url: ${DATABASE_URL} <-\n",
        },
    ),
    "a model": (
        "User",
        "schema.prisma",
        {"a.ts": "import { User } from '@prisma/client' <-\ndb.user.findMany() <-\nsession.user.id\n"},
    ),
    "a route": (
        "POST /api/login",
        "server.js",
        {
            "server.js": 'app.post("/api/login", limit, login)\n',
            "server.py": '@app.post(\n    "/api/login",\n)\ndef login():\n    """\n    POST /api/login\n    """\n',
            "a.ts": '/*\npost("/api/login")\n*/\napi.post("/api/login", body) <-\napi.get("/api/login")\n',
        },
    ),
    "no identifier": ("auth-token", "", {"a.ts": "read('auth-token') <-\nread()/* auth-token */\n"}),
}
LACKING = {
    "m.py": "class User:\n    name: str\n    email: str\nclass Admin(User): ...\n",
    "a.py": """
        from m import Admin, User
        User(name="a") <-
        Admin(name="a") <-
        User("a") <-
        User("a", "b")
        User(name="a", email="b")
        User(**fields)
        Order(name="a")
        run("INSERT INTO users (name) VALUES (?)") <-
        run("INSERT INTO users (name, email) VALUES (?, ?)")
    """,
    "t.ts": "export interface User { name: string }\nexport function save(who: User) {}\n",
    "b.tsx": """
        import { User } from './t';
        const a: User = { name }; <-
        const b: User = { name, email };
        const c: User = { ...a };
        const d: Partial<User> = { name };
        const e: Omit<User, "email"> = { name };
        const Card = (props: User) => null;
        <Card name="a" />; <-
        <Card {...a} />;
        prisma.user.create({
          data: { name }, <-
          select: { name: true },
        });
        prisma.user.update({ where: { id }, data: { name } });
    """,
    "c.ts": "import { save } from './t';\nsave({ name }); <-\n",
    "d.go": 'package d\nvar a = User{Name: "a"} <-\nvar b = []User{{Email: "b"}}\n',
    "seed.sql": "INSERT INTO users (name) VALUES ('a'); <-\n",
}


@pytest.mark.parametrize(
    ("key", "defined_in"),
    [("User.full_name", "api/models.py"), ("User.fullName", "schema.prisma"), ("users.full_name", "001.sql")],
)
def test_other_languages_mirror_a_type(key, defined_in):
    found, marked = found_and_marked(MIRRORS, key, defined_in)
    assert found == marked


@pytest.mark.parametrize("field", ["full_name: str", "label: str"], ids=["still there", "gone"])
@pytest.mark.parametrize("defined_in", ["api/models.py", ""])
def test_a_type_that_inherits_a_field_is_mirrored_too(field, defined_in):
    files = {
        "api/models.py": f"""
            class Common:
                {field}
            class UserBase(Common): ...
            class User(UserBase): ...
            class UserPublic(UserBase): ...
            class Admin(Common):
                full_name: int <-
            class Order: ...
        """,
        "api/plain.py": "def f(user, order):\n    user.full_name <-\n    order.full_name\n",
        "web/models.ts": """
            export type UserPublic = {
              full_name: string <-
            }
            export type Admin = { full_name: number }
            export type Order = { full_name: string }
        """,
    }
    found, marked = found_and_marked(files, "Common.full_name", defined_in)
    assert found == marked


@pytest.mark.parametrize("case", CASES)
def test_keys_that_are_no_fields(case):
    key, defined_in, files = CASES[case]
    found, marked = found_and_marked(files, key, defined_in)
    assert found == marked


def test_a_required_field_is_missed_where_its_owner_is_built():
    found, marked = found_and_marked(LACKING, "User.email", "m.py", lacking=True)
    assert found == marked
