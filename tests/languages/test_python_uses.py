import pytest

from tests.languages.cases import found_and_marked

MODELS = """
    class User(Base):
        name: str
        boss: "User | None"

    class Order:
        name: str
        buyer: User
        watchers: "list[User]"

    def load(id) -> Optional[User]: ...
"""
HEAD = "from app.models import Order, User, load\n"
CASES = {
    "annotations": """
        def f(a: User, b: Optional[User], c: "User", d: Annotated[User, Depends(x)], e: Order | None, user: Order):
            a.name <-
            b.name <-
            c.name <-
            d.name <-
            e.name
            user.name
    """,
    "one field to the next": """
        def f(a: Order):
            a.buyer.name <-
            a.buyer.boss.boss.name <-
            a.watchers[0].name <-
            load(1).name <-
            a.name
    """,
    "loops and callbacks": """
        def f(a: list[User], b: dict[str, User], c: list[Order], d: tuple[Order, User]):
            for x in a:
                x.name <-
            for x in c:
                x.name
            [x.name for x in b.values()] <-
            for key, x in b.items():
                x.name <-
            for i, x in enumerate(a):
                x.name <-
            sorted(a, key=lambda x: x.name) <-
            sorted(c, key=lambda x: x.name)
            p, q = d
            p.name
            q.name <-
            b.get("k").name <-
    """,
    "assignments that reach": """
        def f(flag):
            x = User()
            x.name <-
            x = Order()
            x.name
            if flag:
                x = x.buyer
            x.name <-
            if (y := load(1)):
                y.name <-
    """,
    "keywords": """
        User(name="a") <-
        Order(name="a")
        print(name="a")
        replace(load(1), name="b") <-
        User.objects.filter(name="a") <-
        getattr(load(1), "name") <-
        match thing:
            case User(name="a"): ... <-
            case Order(name="a"): ...
    """,
    "subclasses": """
        class Admin(User):
            def greet(self):
                return self.name <-
        class Guest(User):
            name = "guest" <-
        class Other:
            def greet(self):
                return self.name
        Admin().name <-
    """,
    "comments and strings": '''
        def f(user: User):
            """user.name"""
            # user.name
            print("user.name", "name")
            print(f"{user.name}") <-
    ''',
    "names decide": """
        def f(user, order, current_user, users, superuser):
            user.name <-
            order.name
            current_user.name <-
            superuser.name
            user["name"] <-
            user.get("name") <-
            user.team.name
            for x in users:
                x.name <-
    """,
    "queries": """
        session.get(User, 1).name <-
        session.get(Order, 1).name
        for x in session.exec(select(User).where(y)).all():
            x.name <-
        session.query(User).filter_by(name=1) <-
    """,
    "generics": """
        T = TypeVar("T")
        class Page(Generic[T]):
            def top(self) -> T: ...
        class People(Page[User]): ...
        def same(x: T) -> T: ...
        Alias = list[User]
        def f(a: Page[User], b: Page[Order], c: People, d: Alias):
            a.top().name <-
            b.top().name
            c.top().name <-
            d[0].name <-
            same(load(1)).name <-
    """,
    "narrowing, properties and context managers": """
        class Holder:
            def __init__(self, who: User):
                self.who = who
            @property
            def other(self):
                return self.who
        @contextmanager
        def opened() -> Iterator[User]: ...
        def f(x: object, h: Holder):
            if isinstance(x, User):
                x.name <-
            h.other.name <-
            with opened() as y:
                y.name <-
    """,
    "half edited": """
        def f(a: User):
            a.name <-
        def g(:
    """,
}
GONE = {
    "there": {"src/app/models.py": MODELS},
    "field gone": {"src/app/models.py": MODELS.replace("name: str", "title: str", 1)},
}


@pytest.mark.parametrize("state", GONE)
@pytest.mark.parametrize("case", CASES)
def test_a_field_is_followed(case, state):
    files = {**GONE[state], "src/app/use.py": f"        {HEAD}{CASES[case]}"}
    found, marked = found_and_marked(files, "User.name", "src/app/models.py")
    assert found == marked


@pytest.mark.parametrize("models", [MODELS, "class Order: ...", None], ids=["there", "type gone", "file gone"])
def test_imports_lead_to_the_defining_file(models):
    use = "\ndef f(a: {}):\n    a.name{}\n".format
    files = {
        "api/app/__init__.py": "from .models import User as Person\nfrom .models import *",
        "api/app/legacy.py": "class User:\n    name: str",
        "api/app/a.py": "from .models import User as U" + use("U", " <-"),
        "api/app/deep/b.py": "from .. import models" + use("models.User", " <-"),
        "api/app/c.py": "import app.models" + use("app.models.User", " <-"),
        "api/app/d.py": "import app.models as m" + use("m.User", " <-"),
        "api/app/e.py": "from app import Person" + use("Person", " <-"),
        "scripts/f.py": "from app import User" + use("User", " <-"),
        "api/app/g.py": "from app.models import *" + use("User", " <-"),
        "api/app/h.py": "from app.legacy import User" + use("User", ""),
        **({"api/app/models.py": models} if models else {}),
    }
    found, marked = found_and_marked(files, "User.name", "api/app/models.py")
    assert found == marked


def test_typed_dicts_enums_and_attributes_of_init():
    files = {
        "a.py": """
            class Row(TypedDict):
                size: int
            def take(rows: list[Row]) -> Row:
                rows[0]["size"] <-
                other = {"size": 1}
                return {"size": 1} <-
            take([{"size": 1}]) <-
        """
    }
    found, marked = found_and_marked(files, "Row.size", "a.py")
    assert found == marked
    files = {"a.py": "class Role(Enum):\n    ADMIN = 1\nclass Tier(Enum):\n    ADMIN = 1\nRole.ADMIN <-\nTier.ADMIN\n"}
    found, marked = found_and_marked(files, "Role.ADMIN", "a.py")
    assert found == marked
    files = {"a.py": "class A:\n    def __init__(self):\n        self.n = 0\n    def f(self):\n        self.n = 1 <-\n"}
    found, marked = found_and_marked(files, "A.n", "a.py")
    assert found == marked


def test_neither_a_parameter_nor_a_bases_member_is_the_field():
    files = {
        "a.py": """
            class Base:
                size = 0
            class Box(Base):
                size = 1
                def __init__(self, size): ...
            Box(size=1)
            Base().size
            Box(1).size <-
        """
    }
    found, marked = found_and_marked(files, "Box.size", "a.py")
    assert found == marked


def test_the_defining_file_is_found_if_none_is_given():
    files = {
        "a.py": "class User:\n    name: str\nclass UserOut:\n    name: str\n",
        "b.py": "from a import *\ndef f(a: User, b: UserOut):\n    a.name <-\n    b.name\n",
        "c.py": "class User:\n    id: int\nUser().name\n",
    }
    found, marked = found_and_marked(files, "User.name")
    assert found == marked


def test_a_type_counts_before_its_import_is_written():
    files = {
        "a.py": "class User:\n    name: str\n",
        "b.py": "def f(a: User):\n    a.name <-\n",
        "c.py": "from library import User\ndef f(a: User):\n    a.name\n",
    }
    found, marked = found_and_marked(files, "User.name", "a.py")
    assert found == marked
