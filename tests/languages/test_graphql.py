import random
import re

from graphql import GraphQLError, build_schema

from benchmarks.schemas.graphql import breaks_by_graphql_core, is_among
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


SCHEMA = """
directive @auth(role: Role, level: Int!) repeatable on FIELD | QUERY
directive @cached on FIELD
scalar Any
scalar Date
interface Node { id: ID! }
interface Named implements Node { id: ID! name: String }
type User implements Node & Named { id: ID! name: String friends(first: Int = 5, roles: [Role!]): [User!]! }
type Team { id: ID! born: Date grid: [[Int!]]! extra: Any }
extend type Team implements Node { size(exact: Boolean!): Int }
type Spare { note: String }
union Result = User | Team
extend union Result = Spare
enum Role { ADMIN GUEST }
extend enum Role { OWNER }
input Filter { text: String! limit: Int = 5 tags: [String]! }
extend input Filter { since: Date }
type Query { search(filter: Filter): [Result] me: User }
type Mutation { rename(id: ID!, name: String!): User }
"""
TYPE = r"(?<=: )\[*\w+[]!]*"
MUTATIONS = [  # a pattern, and what one of its matches becomes
    (r"(?<=[\w\]])!(?! =)", ""),
    (rf"{TYPE}(?<!!)(?![]!\w])", r"\g<0>!"),
    (r"(?<=\w)\]", "!]"),
    (TYPE, r"[\g<0>]"),
    *((r"\b(Int|String|Date|ID|Role|Any)\b(?! \{)", name) for name in ("Float", "Any", "Role")),
    (r"\w+: \[*\w+[]!]*( = 5)?,?", ""),
    (r"\b[a-z]+(?=[:(])", "renamed"),
    *((r"[{(]", rf"\g<0> more: {added} ") for added in ("Int", "Int!", "Int! = 1")),
    (r"\b(ADMIN|GUEST)\b", ""),
    (r"\b(ADMIN|OWNER)\b", r"\g<0> MORE"),
    (r"implements Node(?= \{)|Node & | & Named", ""),
    (r"Spare(?= \{)", "Spare implements Node"),
    (r"User \| |FIELD \| | repeatable", ""),
    (r"(?<=@cached )on", "repeatable on MUTATION |"),
    (r"(?m)^.+$", ""),
    (r"(?m)^type(?= [^QM])", "interface"),
    (r"(?m)^type(?= Spare)", "input"),
    (r"scalar (\w+)", r"enum \1 { ONE }"),
    (r"(?<=Int) = 5", ""),
    (r"= 5", "= 6"),
    (r"(?= \}$)", ' @deprecated(reason: "old")'),
    (r"(?m)^(type|input|enum) (\w+) \{ (\w+: \S+|[A-Z]+) (?=\w)", r"extend \1 \2 { \3 }\n\1 \2 { "),
]


def mutated(text, chance):
    pattern, replacement = chance.choice(MUTATIONS)
    if not (matches := list(re.finditer(pattern, text, re.MULTILINE))):
        return text
    found = chance.choice(matches)
    return text[: found.start()] + found.expand(replacement) + text[found.end() :]


def test_the_same_keys_break_as_for_graphql_core():
    chance, original, verdicts = random.Random(1), build_schema(SCHEMA), []
    for _ in range(150):
        text = mutated(mutated(SCHEMA, chance) if chance.random() < 0.3 else SCHEMA, chance)
        try:
            schema = build_schema(text, assume_valid=True)
            expected = breaks_by_graphql_core(original, schema), breaks_by_graphql_core(schema, original)
        except (TypeError, GraphQLError):  # The mutation left no schema.
            continue
        for (old, new), theirs in zip([(SCHEMA, text), (text, SCHEMA)], expected, strict=True):
            changes = [each for each in compared({"a.graphql": old}, {"a.graphql": new}).changes if each["breaking"]]
            ours = {change["key"] for change in changes}
            assert all(is_among(key, theirs) for key in ours), text
            assert all(is_among(key, ours | {change["now"] for change in changes}) for key in theirs), text
            unexplained = [each["key"] for each in changes if each["old"] == each["new"] and not each["now"]]
            assert all(is_among(key, ours - {*unexplained}) for key in unexplained), text
            verdicts.append(bool(ours))
    assert min(verdicts.count(True), verdicts.count(False)) > 60


@edits(
    (" & Named", "", "!removed User.Named"),
    ("Team implements Node", "Team", "!removed Team.Node"),
    ("FIELD | QUERY", "FIELD", "!retyped @auth"),
    ("directive @cached on FIELD", "", "!removed @cached"),
    ("scalar Any", "scalar Any scalar String directive @skip(if: Boolean!) on FIELD", ""),
    ("text: String!", "text: Any!", "!retyped Filter.text"),
)
def test_interfaces_and_directives(old, new, expected):
    assert worded(edited({"a.graphql": SCHEMA}, old, new)) == expected


def test_losing_the_default_of_what_cannot_be_null_breaks():
    """graphql-core only calls it dangerous, but a query that leaves the argument out is no longer valid."""
    assert worded(edited({"a.graphql": "type Query { a(b: Int! = 1): Int }"}, " = 1", "")) == "!required Query.a"


def test_each_file_may_add_to_a_root_type_of_its_own():
    before = {"a.graphql": "type Query { a: Int }", "b.graphql": "type Query { b: Int c: Int }"}
    assert worded(compared(before, {"a.graphql": "type Query { a: Int b: Int }"})) == "!removed Query.c"
