from tests.languages import samples
from tests.languages.cases import compared, edited, edits, worded


@edits(
    ("  name: String", "", "!removed User.name"),
    ("name: String", "title: String", "!renamed User.name > User.title; added User.title"),
    ("id: ID!", "id: ID", "!retyped User.id"),
    ("name: String", "name: String!", "retyped User.name"),
    ("name: String", "name: String age: Int!", "added User.age"),
    ("email: String!", "email: String", "relaxed NewUser.email"),
    ("age: Int", "age: Int!", "!required NewUser.age"),
    ("age: Int", "age: Int city: String!", "!required NewUser.city"),
    ("first: Int = 4242", "first: Int, team: ID!", "!required Query.users"),
    ("first: Int = 4242", "team: ID, first: Int", "relaxed Query.users"),
    ("[User!]!", "[User]!", "!retyped Query.users"),
    (" GUEST", "", "!removed Role.GUEST"),
    ("me: User", "me: Role", "!retyped Query.me"),
    ("me: User }", "me: ", "unread more.graphql"),
)
def test_graphql(old, new, expected):
    assert worded(edited(samples.GRAPHQL, old, new)) == expected


def test_a_graphql_field_moves_between_a_type_and_its_extension():
    whole = {"a.graphql": "type Query { a: Int b: Int }"}
    split = {"a.graphql": "type Query { a: Int }", "b.graphql": "extend type Query { b: Int }"}
    assert worded(compared(whole, split)) == worded(compared(split, whole)) == ""
