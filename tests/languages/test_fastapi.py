import pytest

from hivemind_helper.languages.literals import without_new_literals
from tests.languages import samples
from tests.languages.cases import compared, edited, edits, worded

SHARED = {
    "deps.py": """
from fastapi import Depends
from models import Item
def current(x_token: str = Header()): ...
def paging(skip: int = 0, limit: int = 10): ...
def stored(): ...
Stored = Annotated[Item, Depends(stored)]
Limit = Annotated[int, Query(le=100)]
""",
    "models.py": """
class Color(str, Enum):
    RED = "red"
    BLUE = "blue"
class Item(BaseModel):
    name: str
    size: int
class Same(Item): ...
class Looser(BaseModel):
    name: str | None = None
    size: float
    note: str = ""
class Larger(Item):
    owner: str
class Filter(BaseModel):
    skip: int = 0
    limit: int = 10
class Box(BaseModel):
    items: list[Item]
class Crate(BaseModel):
    items: list[Larger]
""",
}
ROUTE = """
from fastapi import FastAPI
from deps import Limit, Stored, current, paging
from models import *
@app.post("/items/{{id}}"{})
def handle({}): ...
"""
KEY = "POST /items/{id}"


def changed(old, new, old_options="", new_options=""):
    sides = (old_options, old), (new_options, new)
    return compared(*(SHARED | {"main.py": ROUTE.format(*side)} for side in sides))


@edits(
    ("id: int", "id: UUID", "!retyped"),
    ("id: str", "id: int", "!retyped"),
    ("id: int", "id: str", "relaxed"),
    ("id: int", "id: int = Path(ge=1)", "!retyped"),
    ("id: int", "key: Annotated[int, Path(alias='id')]", ""),
    ("q: int", "q: float", "relaxed"),
    ("q: float", "q: int", "!retyped"),
    ("q: str | None = None", "q: str = ''", ""),
    ("q=1", "q: int = 1", "retyped"),
    ("q: str = Query(alias='s')", "text: str = Query(alias='s')", ""),
    ("q: str", "text: Annotated[str, Query(alias='q')]", ""),
    ("q: str = Query('', alias='s')", "q: str = Query('', alias='t')", "!retyped"),
    ("q: str = Query(max_length=9)", "q: str = Query(max_length=5)", "!retyped"),
    ("q: str = Query(max_length=9)", "q: str", "relaxed"),
    ("q: int", "q: Limit", "!retyped"),
    ("q: int = Query(le=100)", "q: Limit", ""),
    ("q: str", "q: Color", "!retyped"),
    ("q: Color", "q: str", "relaxed"),
    ("q: Literal['red', 'blue']", "q: Color", ""),
    ("", "q: Color", "!required"),
    ("q: str", "q: str = Body()", "!retyped"),
    ("q: str", "q: str = Header()", "!retyped"),
    ("x_key: str = Header()", "key: str = Header(alias='X-Key')", ""),
    ("x_key: str = Header()", "x_key: str = Header(convert_underscores=False)", "!retyped"),
    ("x_key: str = Header()", "", ""),
    ("", "upload: UploadFile", "!required"),
)
def test_parameters(old, new, expected):
    assert worded(changed(old, new)) == (expected and f"{expected} {KEY}")


@edits(
    ("", "item: Stored", ""),
    ("", "item: Item = Depends(library.lookup)", ""),
    ("", "request: Request, tasks: BackgroundTasks", ""),
    ("skip: int = 0, limit: int = 10", "page=Depends(paging)", ""),
    ("skip: int = 0, limit: int = 10", "page: Filter = Depends()", ""),
    ("skip: int = 0, limit: int = 10", "page: Annotated[Filter, Query()]", ""),
    ("skip: int = 0, limit: int = 10", "page=Depends(library.paging)", ""),
    ("", "user=Depends(current)", "!required"),
)
def test_dependencies(old, new, expected):
    assert worded(changed(old, new)) == (expected and f"{expected} {KEY}")


@edits(
    ("", "item: Item", "!required"),
    ("", "item: Item | None = None", "relaxed"),
    ("item: Item | None = None", "item: Item", "!required"),
    ("item: Item", "payload: Annotated[Item, Body()]", ""),
    ("item: Item", "item: Same", ""),
    ("item: Item", "item: Looser", "relaxed"),
    ("item: Item", "item: dict", "relaxed"),
    ("item: Item", "item: Larger", "!required"),
    ("item: Looser", "item: Item", "!retyped"),
    ("item: list[Item]", "item: list[Same]", ""),
    ("item: Box", "item: Crate", "!required"),
    ("item: Item", "item: list[Item]", "!retyped"),
    ("item: Item", "item: Item = Body(embed=True)", "!retyped"),
    ("item: Item", "item: Item, note: str = Body('')", "!retyped"),
    ("name: str = Body(), size: int = Body()", "item: Item", ""),
    ("name: str, size: int", "item: Item", "!retyped"),
    ("item: Item", "item: Annotated[Item, Form()]", "!retyped"),
)
def test_bodies(old, new, expected):
    assert worded(changed(old, new)) == (expected and f"{expected} {KEY}")


@edits(
    ("Item", "Same", ""),
    ("Item", "Larger", "relaxed"),
    ("Larger", "Item", "!retyped"),
    ("Item", "Looser", "!retyped"),
    ("Box", "Crate", "relaxed"),
    ("list[Larger]", "list[Item]", "!retyped"),
    ("Item", "list[Item]", "!retyped"),
    ("dict", "Item", "retyped"),
    ("Item", "None", "retyped"),
)
def test_responses(old, new, expected):
    comparison = changed("", "", f", response_model={old}", f", response_model={new}")
    assert worded(comparison) == (expected and f"{expected} {KEY}")


@pytest.mark.parametrize(
    ("old", "new", "whole", "unpushed"),
    [
        ("item: Item", "item: Larger", *["(item: Larger in body); Larger.owner: str"] * 2),
        ("q: str", "q: str = Header()", *["(q: str in header)"] * 2),
        ("q: str", "q: str = Query(alias='zq', max_length=7)", '("zq": str (max_length=7))', "(…: str (max_length=…))"),
        (
            "q: str",
            "q: Color",
            '(q: Color); Color: Literal["blue"] | Literal["red"]',
            "(q: Color); Color: Literal[…] | Literal[…]",
        ),
    ],
)
def test_the_shape_shows_what_differs_and_hides_new_values(old, new, whole, unpushed):
    (change,) = changed(old, new).changes
    assert change["new"] == f"{KEY} {whole}"
    assert without_new_literals(change, ROUTE.format("", new))["new"] == f"{KEY} {unpushed}"


TRAFFIC = {
    "models.py": """
class Color(Enum):
    RED = "red"
class Unsent(Enum):
    ONE = "one"
class Line(BaseModel):
    count: int
class Order(BaseModel):
    lines: list[Line]
    color: Color
    code: str = Field(alias="Code")
class Receipt(BaseModel):
    total: float
    note: str | None = None
class Both(BaseModel):
    size: int
""",
    "main.py": """
from models import Both, Order, Receipt
@app.post("/orders", response_model=Receipt)
def order(order: Order): ...
@app.put("/both")
def both(both: Both) -> Both: ...
""",
}


@edits(
    ("count: int", "count: float", "relaxed Line.count"),
    ("count: int", "count: int | None = None", "relaxed Line.count"),
    ("count: int", "count: str", "!retyped Line.count"),
    ('alias="Code"', 'alias="Code", serialization_alias="c"', ""),
    ('alias="Code"', 'alias="c"', "!retyped Order.Code"),
    ("total: float", "total: int", "retyped Receipt.total"),
    ("total: float", "total: float = 0", ""),
    ("note: str | None = None", "note: str", "retyped Receipt.note"),
    ("total: float", "total: float | None", "!retyped Receipt.total"),
    ("size: int", "size: float", "!retyped Both.size"),
    ('"red"', '"crimson"', "!retyped Color.RED"),
    ('"one"', '"first"', ""),
)
def test_a_request_may_accept_more_and_a_response_may_promise_more(old, new, expected):
    assert worded(edited(TRAFFIC, old, new)) == expected


def test_a_request_model_may_take_over_an_inherited_field_and_accept_more():
    route = '@app.put("/")\ndef update(body: Update): ...\nclass Base(BaseModel):\n    on: bool = True\n'
    own = "class Update(BaseModel):\n    on: bool | None = None\n"
    assert worded(compared({"a.py": route + "class Update(Base): ...\n"}, {"a.py": route + own})) == "relaxed Update.on"


def test_a_route_may_move_to_another_file_and_promise_more():
    wide = "class Wide(Item):\n" + "".join(f"    f{n}: int\n" for n in range(9))
    before = SHARED | {"a.py": ROUTE.format(", response_model=Item", "")}
    after = SHARED | {"b.py": ROUTE.format(", response_model=Wide", ""), "models.py": SHARED["models.py"] + wide}
    assert [change["how"] for change in compared(before, after).changes if change["key"] == KEY] == ["relaxed"]


@edits(
    ("api.include_router(users.router)", "", "!removed GET /api/users/{user_id}; !removed POST /api/users/login"),
    ("api.include_router(users.router)", "for each in discover():\n    api.include_router(each)", ""),
    ("api.include_router(users.router)", "mount_all(api, [users.router])", ""),
)
def test_a_router_that_is_no_longer_included(old, new, expected):
    assert worded(edited(samples.FASTAPI, old, new)) == expected
