from tests.languages import samples
from tests.languages.cases import edited, edits, worded


@edits(
    ("[email]", "[email, age]", "!required Input.age"),
    ("[email]", "[]", "relaxed Input.email"),
    ("[email]\n      properties:", "[email, a]\n      properties:\n        a: {}", "!required Input.a"),
    ("[id]\n  properties:", "[id, a]\n  properties:\n    a: {}", "added User.a"),
    ("[id]", "[]", "!retyped User.id"),
    ("    id: {type: number}\n", "", "!removed User.id"),
    ("type: number", "type: number, nullable: true", "!retyped User.id"),
    ("type: integer", "type: integer, nullable: true", "relaxed Input.age"),
    ("type: integer", "type: string", "!retyped Input.age"),
    ("in: query,", "in: query, required: true,", "!required PUT /users/{id}"),
    ("/users/{id}", "/users/{key}", ""),
    ("/users/", "/people/", "!renamed PUT /users/{id} > PUT /people/{id}; added PUT /people/{id}"),
    (
        "{$ref: '#/components/schemas/Input'}",
        "{required: [email], properties: {age: {type: integer}, email: {type: string}}}",
        "",
    ),
    ("hunter2", "other", ""),
    ("[email]", "[email", "unread api.yaml"),
    ("[id]", "[id", "unread api.yaml"),
)
def test_openapi(old, new, expected):
    assert worded(edited(samples.OPENAPI, old, new)) == expected


@edits(
    ('{"properties": {"name"', '{"required": ["name"], "properties": {"name"', "!required POST /v1/pets"),
    ('"id":', '"key":', "!retyped POST /v1/pets"),
    ('"name": "pet"', '"name": "animal"', ""),
    ("/v1", "/v2", "!renamed POST /v1/pets > POST /v2/pets; added POST /v2/pets"),
)
def test_swagger(old, new, expected):
    assert worded(edited(samples.SWAGGER, old, new)) == expected
