"""The lines that a change on the wire breaks."""

from hivemind_helper.languages.affected import query_for
from hivemind_helper.languages.infer.search import Search
from tests.languages.cases import Project, edited, edits

FILES = {
    "models.py": 'class User(BaseModel):\n    user_id: int\n    full_name: str = Field(alias="fullName")\n',
    "greet.py": "from models import User\ndef greet(user: User):\n    print(user.full_name)\n    print(user.user_id)\n",
    "card.ts": "show(user.fullName);\nshow(user.user_id);\nshow(user.userId);\nfetch('/posts/');\n",
    "urls.py": 'urlpatterns = [path("posts/", views.posts)]\n',
}


@edits(
    ('"fullName"', '"name"', ["card.ts:1"]),
    ("user_id: int", 'user_id: int = Field(alias="userId")', ["card.ts:2"]),
    ("full_name: str", "name: str", ["greet.py:3"]),
    ("full_name: str", "full_name: int", ["card.ts:1", "greet.py:3"]),
    ('"posts/"', '"news/"', ["card.ts:4"]),
)
def test_only_those_who_read_what_has_changed_are_named(old, new, expected):
    (change,) = (each for each in edited(FILES, old, new).changes if each["breaking"])
    query = query_for(
        change["key"], change["kind"], change["how"], change["old"], change["new"] or "", change["source"]
    )
    merged = {path: text.replace(old, new) for path, text in FILES.items()}
    for files in (FILES, merged):
        assert [str(use) for use in Search(Project(files)).uses(query)] == expected
