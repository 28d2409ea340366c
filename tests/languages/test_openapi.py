"""A request may accept more, and a response may promise more."""

import json

import pytest

from hivemind_helper.languages.literals import without_new_literals
from tests.languages import samples
from tests.languages.cases import compared, edited, edits, worded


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


def described(operation, schemas=""):
    paths = f"paths: {{/a: {{post: {{{operation}}}}}}}"
    return {"api.yaml": f"openapi: 3.1.0\n{paths}\ncomponents: {{schemas: {{{schemas}}}}}\n"}


def ref(name):
    return f"{{$ref: '#/components/schemas/{name}'}}"


def content(schema, *media_types):
    listed = ", ".join(f"'{each}': {{schema: {schema}}}" for each in media_types or ["application/json"])
    return f"content: {{{listed}}}"


def sent(schema, *media_types):
    return f"requestBody: {{{content(schema, *media_types)}}}"


def answered(schema, *media_types):
    return f"responses: {{200: {{}}, 201: {{{content(schema, *media_types)}}}}}"


def both_ways(schema):
    return f"{sent(schema)}, {answered(schema)}"


def breaks(before, after):
    """Each must show what differs."""
    comparison = compared(before, after)
    assert not comparison.unread
    found = [change for change in comparison.changes if change["breaking"]]
    assert all(change["old"] != change["new"] for change in found if change["how"] != "renamed")
    return [change["key"] for change in found]


PETS = "Cat: {required: [purrs], properties: {purrs: {}}}, Dog: {required: [barks], properties: {barks: {}}}"
PLACES = {
    "inline": lambda way, schema: described(way(schema), PETS),
    "named": lambda way, schema: described(way(ref("A")), f"A: {schema}, {PETS}"),
    "property": lambda way, schema: described(way(ref("A")), f"A: {{properties: {{b: {schema}}}}}, {PETS}"),
    "items": lambda way, schema: described(way(f"{{type: array, items: {schema}}}"), PETS),
    "map": lambda way, schema: described(way(f"{{additionalProperties: {schema}}}"), PETS),
    "merged": lambda way, schema: described(
        way(f"{{allOf: [{ref('A')}, {ref('Cat')}]}}"), f"A: {{properties: {{b: {schema}}}}}, {PETS}"
    ),
}
NARROW_AND_WIDE = [
    ("{type: integer}", "{type: number}"),
    ("{type: integer, format: int32}", "{type: integer, format: int64}"),
    ("{type: integer, format: int32}", "{type: number, format: double}"),
    ("{type: string, format: uuid}", "{type: string}"),
    ("{type: string}", "{}"),
    ("{type: string}", "{type: [string, integer]}"),
    ("{type: string}", "{type: string, nullable: true}"),
    ("{type: string}", "{type: [string, 'null']}"),
    ("{type: string}", "{anyOf: [{type: string}, {type: null}]}"),
    ("{properties: {a: {}}}", "{properties: {a: {}}, nullable: True}"),
    ("{type: string, maxLength: 5}", "{type: string, maxLength: 9}"),
    ("{type: string, minLength: 1}", "{type: string}"),
    ("{type: number, minimum: -1}", "{type: number, minimum: -2.5}"),
    ("{type: number, exclusiveMaximum: 5}", "{type: number, maximum: 5}"),
    ("{type: number, minimum: 0, exclusiveMinimum: true}", "{type: number, minimum: 0}"),
    ("{type: number, multipleOf: 0.3}", "{type: number, multipleOf: 0.1}"),
    ("{type: array, maxItems: 3}", "{type: array}"),
    ("{type: array, uniqueItems: true}", "{type: array}"),
    ("{type: object, minProperties: 1}", "{type: object}"),
    ("{type: array, prefixItems: [{type: integer}]}", "{type: array, prefixItems: [{type: number}]}"),
    ("{type: object, propertyNames: {maxLength: 3}}", "{type: object}"),
    ("{enum: [a, bcd], maxLength: 2}", "{enum: [a, bcd]}"),
    ("{enum: [a]}", "{enum: [a, b]}"),
    ("{type: string, enum: [a, b]}", "{type: string}"),
    ("{type: integer, enum: [1, 2]}", "{type: integer, maximum: 2}"),
    ("{const: a}", "{oneOf: [{const: a}, {const: b}]}"),
    ("{required: [a], properties: {a: {}}}", "{properties: {a: {}}}"),
    ("{allOf: [{type: string, maxLength: 9}, {maxLength: 5}]}", "{type: string, maxLength: 9}"),
    (ref("Cat"), f"{{oneOf: [{ref('Cat')}, {ref('Dog')}]}}"),
    (ref("Cat"), f"{{allOf: [{ref('Cat')}], nullable: true}}"),
    (
        "{required: [a], properties: {a: {}}}",
        "{oneOf: [{required: [a], properties: {a: {}}}, {required: [b], properties: {b: {}}}]}",
    ),
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("narrow", "wide"), NARROW_AND_WIDE)
def test_a_request_may_widen_and_a_response_may_narrow(place, narrow, wide):
    def verdicts(old, new):
        return [bool(breaks(PLACES[place](way, old), PLACES[place](way, new))) for way in (sent, answered, both_ways)]

    assert verdicts(narrow, wide) == [False, True, True]
    assert verdicts(wide, narrow) == [True, False, True]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("{type: string, nullable: true}", "{type: [string, 'null']}"),
        ("{type: integer, exclusiveMinimum: 0}", "{type: integer, minimum: 1}"),
        ("{type: number, maximum: 5, exclusiveMaximum: true}", "{type: number, exclusiveMaximum: 5.0}"),
        ("{type: string, minLength: 0, format: password, pattern: '.*'}", "{type: string, description: null}"),
        ("{enum: [a, b]}", "{type: string, enum: [b, a]}"),
        ("{enum: [a, b]}", "{allOf: [{enum: [a]}, {enum: [b]}]}"),
        (ref("Cat"), "{required: [purrs], properties: {purrs: {}}}"),
        (ref("Cat"), f"{{type: object, allOf: [{ref('Cat')}, {{description: Hers}}]}}"),
        ("{properties: {a: {}, b: {}}}", "{allOf: [{properties: {a: {}}}, {properties: {b: {}}}]}"),
    ],
)
def test_the_same_schema_written_another_way_is_no_change(one, other):
    before, after = (PLACES["property"](both_ways, schema) for schema in (one, other))
    assert worded(compared(before, after)) == worded(compared(after, before)) == ""


def parameter(text):
    return f"parameters: [{{name: p, {text}}}]"


def header(text):
    return f"responses: {{200: {{headers: {{{text}}}}}}}"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("responses: {200: {}}", "responses: {200: {}, 202: {}}"),
        ("responses: {200: {}}", f"responses: {{200: {{{content('{}')}}}}}"),
        (f"responses: {{404: {{{content('{}')}}}}}", f"responses: {{404: {{{content('{type: object}')}}}}}"),
        (header(""), header("ETag: {}")),
        (header("ETag: {}"), header("etag: {required: true}")),
        (header("Age: {schema: {type: number}}"), header("Age: {schema: {type: integer}}")),
        (answered("{}"), answered("{}", "application/json", "text/csv")),
        (answered("{}"), answered("{}", "application/problem+json")),
        (sent("{}"), sent("{}", "application/json; charset=utf-8", "application/xml")),
        (sent("{}", "image/png"), sent("{}", "image/*")),
        (sent("{type: string, pattern: '^a'}"), sent("{type: string}")),
        (sent("{type: string, not: {enum: [root]}}"), sent("{type: string}")),
        (sent("{type: string, enum: []}"), sent("{type: string, enum: [a]}")),
        (sent("{type: object, additionalProperties: false}"), sent("{type: object}")),
        ("", sent("{}")),
        (f"requestBody: {{required: true, {content('{}')}}}", sent("{}")),
        ("", parameter("in: cookie")),
        (parameter("in: header, required: true"), parameter("in: header")),
        (parameter("in: query, schema: {type: integer}"), parameter("in: query, schema: {type: string}")),
        (parameter("in: query, schema: {type: integer}"), parameter("in: query, schema: {items: {type: integer}}")),
    ],
)
def test_an_operation_breaks_only_the_other_way(old, new):
    assert breaks(described(old), described(new)) == []
    assert breaks(described(new), described(old)) == ["POST /a"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("responses: {200: {}, 404: {}}", "responses: {2XX: {}}", []),
        ("responses: {200: {}}", "responses: {204: {}}", ["POST /a"]),
        (answered("{type: string, pattern: a}"), answered("{type: string, pattern: b}"), []),
        (sent("{type: string, pattern: a}"), sent("{type: string, pattern: b}"), ["POST /a"]),
        (sent("{type: integer}"), sent("{type: string}"), ["POST /a"]),
        (*(parameter(f"in: query, schema: {{items: {{type: string}}, maxItems: {n}}}") for n in (9, 5)), ["POST /a"]),
        (parameter("in: query"), parameter("in: header"), ["POST /a"]),
        ("", "parameters: [{name: Accept, in: header, required: true}]", []),
        (sent("{}"), "requestBody: {content: null}, responses: null", ["POST /a"]),
    ],
)
def test_an_operation(old, new, expected):
    assert breaks(described(old), described(new)) == expected


@pytest.mark.parametrize(("keyword", "expected"), [("oneOf", ["POST /a"]), ("anyOf", [])])
def test_a_request_that_now_fits_two_alternatives(keyword, expected):
    both, one, other = (f"{{properties: {{a: {{}}, b: {{}}}}, required: [{names}]}}" for names in ("a, b", "a", "b"))
    assert breaks(described(sent(both)), described(sent(f"{{{keyword}: [{one}, {other}]}}"))) == expected


def test_an_operation_has_the_parameters_of_its_path_and_may_override_them():
    text = "openapi: 3.0.0\npaths: {/a: {parameters: [{name: p, in: query}], get: {}, put: {%s}}}"
    files = {"api.yaml": text % parameter("in: query, required: false")}
    assert worded(edited(files, "in: query}", "in: query, required: true}")) == "!required GET /a"


@pytest.mark.parametrize(
    ("way", "old", "new", "expected"),
    [
        (sent, "enum: [x, y]", "enum: [x]", "!removed A.y"),
        (sent, "enum: [x]", "enum: [x, y]", "added A.y"),
        (answered, "enum: [x, y]", "enum: [x]", "retyped A"),
        (answered, "enum: [x]", "enum: [x, y]", "!retyped A"),
        (both_ways, "properties: {}", "required: [b], properties: {b: {}}", "!required A.b"),
        (both_ways, "properties: {}", "required: [b], properties: {b: {readOnly: true}}", "added A.b"),
        (both_ways, "properties: {b: {}}", "properties: {b: {readOnly: true}}", ""),
        (
            both_ways,
            "required: [b], properties: {b: {readOnly: true}}",
            "properties: {b: {readOnly: true}}",
            "!retyped A.b",
        ),
        (
            both_ways,
            "required: [b], properties: {b: {writeOnly: true}}",
            "properties: {b: {writeOnly: true}}",
            "relaxed A.b",
        ),
        (answered, "properties: {b: {writeOnly: true}}", "properties: {}", ""),
        (sent, "properties: {b: {readOnly: true}}", "properties: {}", ""),
    ],
)
def test_a_named_schema(way, old, new, expected):
    assert worded(compared(*(described(way(ref("A")), f"A: {{{each}}}") for each in (old, new)))) == expected


def test_a_direction_that_is_new_has_nobody_to_break():
    before = described(answered(ref("A")), "A: {properties: {b: {}}}")
    after = described(both_ways(ref("A")), "A: {required: [b, c], properties: {b: {}, c: {}}}")
    assert breaks(before, after) == []


def test_a_request_that_a_response_builds_on_breaks_only_that_response():
    schemas = (
        f"Draft: {{required: [b], properties: {{b: {{}}}}}}, Saved: {{allOf: [{ref('Draft')}, {ref('Cat')}]}}, {PETS}"
    )
    files = described(f"{sent(ref('Draft'))}, {answered(ref('Saved'))}", schemas)
    assert worded(edited(files, "[b]", "[]")) == "!retyped Saved.b; relaxed Draft.b"


def test_the_body_of_a_callback_may_promise_more():
    files = described(f"callbacks: {{done: {{url: {{post: {{{sent(ref('Cat'))}}}}}}}}}", PETS)
    assert worded(edited(files, "[purrs], properties: {", "[purrs, a], properties: {a: {}, ")) == "added Cat.a"


def test_alternatives_that_multiply_are_counted_once():
    chain = (f"S{n}: {{oneOf: [{ref(f'S{n + 1}')}, {{allOf: [{ref(f'S{n + 1}')}, {ref('S0')}]}}]}}" for n in range(8))
    files = described(answered(ref("S0")), ", ".join([*chain, "S8: {type: string}"]))
    assert "!retyped S8" in worded(edited(files, "string", "integer"))


def test_a_format_of_its_authors_is_a_value():
    (change,) = edited(described(sent("{type: string}")), "string", "string, format: hunter2").changes
    assert "hunter2" in change["new"] and "hunter2" not in without_new_literals(change)["new"]


def test_schemas_that_contain_each_other():
    pet = f"Pet: {{properties: {{age: {{type: integer}}}}, oneOf: [{ref('Cat')}, {ref('Dog')}]}}"
    kinds = [f"{name}: {{allOf: [{ref('Pet')}, {{properties: {{pal: {ref(name)}}}}}]}}" for name in ("Cat", "Dog")]
    files = described(answered(ref("Pet")), ", ".join([pet, *kinds]))
    assert worded(edited(files, "integer", "string")) == "!retyped Cat.age; !retyped Dog.age; !retyped Pet.age"


def test_a_limit_in_another_file():
    files = described(sent("{$ref: name.yaml}")) | {"name.yaml": "type: string\nmaxLength: 80\n"}
    assert worded(edited(files, "80", "40")) == "!retyped name"


def test_two_files_with_a_schema_of_one_name_are_kept_apart():
    files = described(f"{sent('{$ref: a.yaml#/Id}')}, {answered('{$ref: b.yaml#/Id}')}")
    files |= {"a.yaml": "Id: {type: string}", "b.yaml": "Id: {type: integer}"}
    assert worded(edited(files, "integer", "number")) == "!retyped POST /a"


def test_moving_from_swagger_is_no_change():
    field = "{name: b, in: formData, type: file, required: true}, {name: p, in: query, type: integer, maximum: 5}"
    before = f"swagger: '2.0'\nconsumes: [multipart/form-data]\npaths: {{/a: {{post: {{parameters: [{field}]}}}}}}"
    form = content("{required: [b], properties: {b: {type: string, format: binary}}}", "multipart/form-data")
    after = f"{parameter('in: query, schema: {type: integer, maximum: 5}')}, requestBody: {{required: true, {form}}}"
    assert worded(compared({"api.yaml": before}, described(after))) == ""


@pytest.mark.parametrize(
    ("old", "new", "shown", "shared"),
    [
        (
            sent("{type: string, maxLength: 80}"),
            sent(r"""{type: string, minLength: 31, maxLength: 80, pattern: '^"code\d\'}"""),
            r'(body?: string(minLength 31, maxLength 80, pattern "^\"code\\d\\"))',
            "(body?: string(minLength …, maxLength 80, pattern …))",
        ),
        (
            sent("{type: number}"),
            sent("{type: number, exclusiveMinimum: -1.5e3, multipleOf: 0.25}"),
            "(body?: number(exclusiveMinimum -1.5e3, multipleOf 0.25))",
            "(body?: number(exclusiveMinimum …, multipleOf …))",
        ),
        (sent("{enum: [5, 7]}"), sent("{enum: [4, 5]}"), "(body?: 4 | 5)", "(body?: 5 | …)"),
        (
            answered("{}"),
            answered("{}", "application/vnd.codename"),
            '-> 200; 201 any as "application/vnd.codename"',
            "-> 200; 201 any as …",
        ),
        (header("Age: {required: true}"), header("Age: {}"), *["-> 200 (header Age?: any)"] * 2),
    ],
)
def test_a_shape_shows_what_differs_and_unpushed_values_are_hidden(old, new, shown, shared):
    [change] = compared(described(old), described(new)).changes
    assert (change["breaking"], change["new"]) == (True, f"POST /a {shown}")
    assert without_new_literals(change)["new"] == f"POST /a {shared}"


def test_json_may_escape_any_character():
    document = {"openapi": "3.0.0", "components": {"schemas": {"Mood": {"enum": ["🙂"]}}}}
    escaped, plain = ({"api.json": json.dumps(document, ensure_ascii=escape)} for escape in (True, False))
    assert worded(compared(escaped, plain)) == ""
