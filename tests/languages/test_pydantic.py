import pytest

from hivemind_helper.languages.literals import without_new_literals
from tests.languages.cases import compared, edited, edits, found_and_marked, worded

ALIASED = {
    "models.py": """
LIMIT = 50
Name = Annotated[str, Field(max_length=LIMIT)]

class User(BaseModel):
    user_id: int
    full_name: str = Field(alias="fullName")
    mail: Annotated[str, Field(alias="emailAddress")]
    nick: Name
    age: int = Field(ge=1, le=99)
"""
}
CONFIGURED = "class User(BaseModel):\n    model_config = {}\n"


@edits(
    ('"fullName"', '"displayName"', "!retyped User.fullName"),
    ('"emailAddress"', '"email"', "!retyped User.emailAddress"),
    (' = Field(alias="fullName")', "", "!retyped User.fullName"),
    ("user_id: int", 'user_id: int = Field(alias="id")', "!retyped User.user_id"),
    ("user_id: int", 'user_id: int = Field(serialization_alias="id")', "!retyped User.user_id"),
    ("user_id: int", 'user_id: int = Field(validation_alias="id")', "!retyped User.user_id"),
    ("user_id: int", "user_id: int = Field(exclude=True)", "!retyped User.user_id"),
    ("user_id: int", 'user_id: int = Field(validation_alias=AliasChoices("user_id", "id"))', ""),
    ("user_id: int", 'user_id: int = Field(alias="user_id")', ""),
    ('alias="fullName"', 'validation_alias="fullName", serialization_alias="fullName"', ""),
    ('alias="fullName"', "alias=names.FULL", ""),
    ('str = Field(alias="fullName")', 'Annotated[str, Field(alias="fullName")]', ""),
    ("full_name", "name", "!renamed User.full_name > User.name; added User.name"),
    ("mail: Annotated[str", "mail: Annotated[int", "!retyped User.emailAddress; !retyped User.mail"),
    ('    mail: Annotated[str, Field(alias="emailAddress")]\n', "", "!removed User.emailAddress; !removed User.mail"),
    ('    full_name: str = Field(alias="fullName")\n', "", "!removed User.full_name"),
    ("User(BaseModel)", "User(BaseModel, alias_generator=to_camel)", "!retyped User.user_id"),
    ("class User(BaseModel):\n", CONFIGURED.format("ConfigDict(alias_generator=to_camel)"), "!retyped User.user_id"),
    ("class User(BaseModel):\n", CONFIGURED.format("{'alias_generator': to_camel}"), "!retyped User.user_id"),
    ("class User(BaseModel):\n", CONFIGURED.format("ConfigDict(populate_by_name=True)"), ""),
    ("le=99)\n", "le=99)\n    class Config:\n        alias_generator = camelize\n", "!retyped User.user_id"),
)
def test_aliases(old, new, expected):
    assert worded(edited(ALIASED, old, new)) == expected


@edits(
    ("le=99", "le=50", "!retyped User.age"),
    ("le=99", "le=150", "relaxed User.age"),
    ("ge=1, le=99", "gt=0, lt=100", ""),
    ("int = Field(ge=1, le=99)", "conint(ge=1, le=99)", ""),
    ("int = Field(ge=1, le=99)", "Annotated[PositiveInt, Le(99)]", ""),
    ("LIMIT = 50", "LIMIT = 20", ""),
    ("max_length=LIMIT", "max_length=20", "!retyped User.nick"),
    ("nick: Name", "nick: str = Field(max_length=50, min_length=0)", ""),
    ("nick: Name", "nick: Name = Field(pattern='a+')", "!retyped User.nick"),
)
def test_limits(old, new, expected):
    assert worded(edited(ALIASED, old, new)) == expected


INHERITED = {
    "base.py": "class Camel(BaseModel):\n    model_config = ConfigDict(alias_generator=to_camel)\n",
    "users.py": "from base import Camel\nclass User(Camel):\n    id: int\n    full_name: str\n",
    "admins.py": "from users import User\nclass Admin(User):\n    last_seen: int\n",
}
EVERY_LONG_NAME = "!retyped Admin.lastSeen; !retyped User.fullName"


@edits(
    ("alias_generator=to_camel", "", EVERY_LONG_NAME),
    ("to_camel", "lambda name: name.replace('_', '-')", EVERY_LONG_NAME),
    ("to_camel", "AliasGenerator(validation_alias=to_camel)", EVERY_LONG_NAME),
    ("to_camel", "to_pascal", f"{EVERY_LONG_NAME}; !retyped User.id"),
    ("to_camel", "AliasGenerator(alias=to_camel)", ""),
    ("to_camel", "humps.camelize", ""),
    ("to_camel", "our_spelling", ""),
    ("User(Camel)", "User(BaseModel)", EVERY_LONG_NAME),
    ("User(Camel)", "User(library.CamelModel)", ""),
    ("full_name: str", "full_name: str = Field(alias='fullName')", ""),
    ("full_name: str", "full_name: str = Field(alias='name')", "!retyped User.fullName"),
    ("Admin(User)", "Admin(User, alias_generator=None)", "!retyped Admin.fullName; !retyped Admin.lastSeen"),
)
def test_a_generator_in_another_file(old, new, expected):
    assert worded(edited(INHERITED, old, new)) == expected


def test_a_generator_that_cannot_be_read_changes_names_of_several_words():
    changes = edited(ALIASED, "User(BaseModel)", "User(BaseModel, alias_generator=our_spelling)")
    assert worded(changes) == "!retyped User.user_id"


@pytest.mark.parametrize(
    ("new", "whole", "unpushed"),
    [
        ('alias="zq"', '"zq": str in JSON', "…: str in JSON"),
        ('alias="z q-1"', '"z q-1": str in JSON', "…: str in JSON"),
        (
            'alias="fullName", serialization_alias="zq"',
            '"fullName": str in JSON input, "zq" in output',
            '"fullName": str in JSON input, … in output',
        ),
        ('alias="fullName", exclude=True', *['"fullName": str in JSON input, not in output'] * 2),
    ],
)
def test_a_new_alias_is_shown_once_it_is_pushed(new, whole, unpushed):
    (change,) = edited(ALIASED, 'alias="fullName"', new).changes
    assert (change["key"], change["old"], change["new"]) == ("User.fullName", '"fullName": str in JSON', whole)
    source = ALIASED["models.py"].replace('alias="fullName"', new) + '"""The output is not in order."""'
    assert without_new_literals(change, source) == {**change, "new": unpushed}


def test_an_old_alias_is_hidden_too_if_it_was_never_pushed():
    (change,) = edited(ALIASED, '"fullName"', '"zq"').changes
    safe = without_new_literals(change, old_is_known=False)
    assert (safe["key"], safe["old"], safe["new"]) == ("User.…", "…", "…")


def test_a_new_limit_is_hidden():
    (change,) = edited(ALIASED, "le=99", "le=4.2e1").changes
    assert (change["old"], change["new"]) == ("age: int (ge=1, le=99)", "age: int (ge=1, le=4.2e1)")
    assert without_new_literals(change)["new"] == "age: int (ge=1, le=…)"


def test_a_string_in_another_files_alias_is_hidden():
    before = {"a.py": "from b import Tag\nclass U:\n    r: int\n", "b.py": ""}
    after = {"a.py": before["a.py"].replace("int", "Tag"), "b.py": "Tag = Tagged[str, 'zq']\n"}
    (change,) = compared(before, after).changes
    assert change["new"] == "r: Tagged[str, …]"


def test_an_alias_is_used_by_those_who_read_the_json():
    files = ALIASED | {
        "greet.py": """
            from models import User
            def greet(user: User):
                print(user.full_name)
                return User(fullName="x")<-
        """,
        "card.ts": "const title = user.fullName;<-\nconst other = order.fullName;\n",
    }
    found, marked = found_and_marked(files, "User.fullName", "models.py")
    assert found == marked


def test_a_field_that_is_renamed_under_its_alias_says_so():
    (change,) = (each for each in edited(ALIASED, "full_name", "name").changes if each["breaking"])
    assert (change["old"], change["new"]) == ('full_name: str, "fullName" in JSON', 'name: str, "fullName" in JSON')


def test_a_model_may_move_and_change_an_alias_at_once():
    moved = {"users.py": ALIASED["models.py"].replace("fullName", "name")}
    assert "!retyped User.fullName" in worded(compared(ALIASED, moved)).split("; ")
