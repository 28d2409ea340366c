"""Uses in queries, mutations and fragments. The expected lines end in `<-`."""

import pytest

from hivemind_helper.languages.schemas.operations import Operations
from tests.languages.cases import Project
from tests.languages.test_loading import loaded_by

# What the keys name is already gone from it.
SCHEMA = """
type Query { author: User  user: Team  search(filter: Filter, role: Role, level: Level): [Result]  node: Node }
type Mutation { save(input: Draft): User }
interface Node { id: ID }
type User { id: ID  team: Team }
type Team { fullName: String  lead: User }
extend type Team { members: [User!]! }
union Result = Team
input Filter { draft: Draft  email: String }
input Draft { id: ID }
"""
WITH_SCHEMA = {"schema.graphql": SCHEMA}


def check(key, text, files=WITH_SCHEMA, path="query.graphql", lacking=False):
    marked = Project({path: text}).read(path)
    plain = marked.replace("<-\n", "\n")
    expected = [number for number, line in enumerate(marked.split("\n"), 1) if line.endswith("<-")]
    assert Operations(Project(files | {path: plain})).lines_using(key, path, plain, lacking=lacking) == expected


@pytest.mark.parametrize("files", [WITH_SCHEMA, {"server.ts": f"const typeDefs = gql`{SCHEMA}`"}])
def test_a_field_is_found_by_the_types_of_the_schema(files):
    query = """
    query {
      author {
        fullName <-
        shown:
          fullName <-
        fullName: id
        # fullName
        team { fullName }
        team { members { ... @skip(if: true) { fullName } } } <-
      }
      user { fullName }
      search { ... on User { fullName } } <-
      search { ... on Team { fullName } }
      newestUser { fullName } <-
    }
    mutation { save { fullName } } <-
    fragment Lead on Team { lead { fullName } } <-
    fragment User on Team { fullName }
    """
    check("User.fullName", query, files)


def test_without_a_schema_the_names_around_a_field_decide():
    query = """
    {
      currentUser { fullName } <-
      me { fullName } <-
      usersConnection { edges { node { fullName } } } <-
      user { company { fullName } }
      user: company { fullName }
      teams { nodes { fullName } }
    }
    fragment Card on User { fullName } <-
    fragment UserCard on Company { fullName }
    """
    check("User.fullName", query, {})


def test_the_root_types_are_those_of_the_schema():
    check("Root.users", "{ users }<-\nmutation { users }\n", {"a.graphql": "schema { query: Root }"})
    check("Query.users", "{ users }<-\n{ team { users } }\n", {})


@pytest.mark.parametrize(
    ("key", "using", "other"),
    [
        ("Query.search.first", "{ search(first: 1) }", "{ search author(first: 1) }"),
        ("Query.search(first:)", "{ search(first: 1) }", "{ search { first } }"),
        ("Role.ADMIN", "{ search(role: [ADMIN]) }", '{ search(level: ADMIN, role: "ADMIN") }'),
        ("Role.ADMIN", "query($r: Role = ADMIN) { node }", "query($r: Level = ADMIN) { node }"),
        ("Draft.email", '{ search(filter: {draft: {email: "a"}}) }', '{ search(filter: {email: "a"}) }'),
        ("Draft", "mutation($d: [Draft!]) { save }", "mutation Draft { save }"),
        ("User", "fragment A on User { id }", "fragment User on Team { id }"),
        ("Result.User", "{ search { ... on User { id } } }", "{ node { ... on User { id } } }"),
        ("User.Node", "{ node { ... on User { id } } }", "{ node { ... on Team { id } } }"),
        ("@cached", "{ node @cached }", "{ cached }"),
    ],
)
def test_arguments_values_inputs_and_types(key, using, other):
    check(key, f"{other}\n{using}<-\n")


def test_an_input_without_a_schema():
    query = 'mutation {\ncreateUser(input: {email: ""})<-\ncreateTeam(input: {email: ""})\nuser { email }\n}'
    check("CreateUserInput.email", query, {})
    check("User.email", 'mutation { createUser(input: {email: ""}) }', {})


def test_a_newly_required_field_is_used_where_its_input_lacks_it():
    query = 'mutation {\na: save(input: {id: 1})<-\nb: save(input: {email: ""})\nc: save(input: $draft)\n}'
    check("Draft.email", query, lacking=True)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.ts", "const q = gql`\n${PART}\nquery ${name} { author {\n${f({a: 1})}\nfullName<-\n} }\n${more}`;\n"),
        ("a.tsx", "graphql(/* GraphQL */ `\n{ author { ...${card} fullName } }<-\n`)"),
        ("a.vue", "<script>\nconst a = gql`{ user { fullName } }`, b = `\nquery { author { fullName } }`<-\n</script>"),
        ("a.py", 'q = gql(\n"""\n# Who\n{ author(id: "1") { fullName } }<-\n""")'),
        ("a.py", 'q = f"""query {{\nauthor(id: {who}) {{ fullName }} }}"""<-\n'),
        ("a.py", 'q = ("query A { author {"\n"fullName } }")<-\n'),
        ("A.java", 'var q = "query { author(id: \\"\\") {\\n" +\n"fullName\\n } }";<-\n'),
        ("a.go", "req := graphql.NewRequest(`\nquery ($id: ID) { author { fullName } }`)<-\n"),
        ("a.rb", "Q = Client.parse <<~'GRAPHQL'\nquery { author { ...Card::User fullName } }<-\nGRAPHQL\n"),
        ("a.rs", 'let q = r#"query { author(id: "1") {\nfullName } }"#;<-\n'),
        ("a.kt", 'val q = """query(${\'$\'}id: ID) {\nauthor { fullName } }"""<-\n'),
        ("a.ts", "// gql`{ author { fullName } }`\nconst text = 'query { author { fullName';\n"),
        ("a.md", "gql`{ author { fullName } }`\n"),
        ("a.graphql", "type User { fullName: String  query(a: ID): ID }\n"),
    ],
)
def test_operations_in_the_strings_of_any_language(path, text):
    check("User.fullName", text, path=path)


def test_the_parser_is_loaded_only_for_an_operation():
    program = "from hivemind_helper.languages.schemas.operations import Operations\n"
    program += "assert not Operations(None).lines_using('User.name', 'a.ts', 'graphql(\"x\"); query(user.name)')"
    assert "graphql" not in loaded_by(program)
