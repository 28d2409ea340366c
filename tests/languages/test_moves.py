"""Changes that span files."""

import pytest

from hivemind_helper.code.content import as_text
from hivemind_helper.languages.compare.changes import compare
from hivemind_helper.languages.kinds import kind_of
from tests.languages import samples
from tests.languages.cases import Project, compared, worded

USER = {
    "py": "class User(BaseModel):\n    id: int\n    name: str\n",
    "ts": "export interface User { id: number; name: string }\n",
    "go": "package a\ntype User struct {\n\tID int\n\tName string\n}\n",
    "graphql": "type User { id: Int name: String }\n",
    "prisma": "model User {\n  id Int\n  name String\n}\n",
}
REST = {"py": "x = 1\n", "ts": "let x;\n", "go": "package a\n", "graphql": "scalar X\n", "prisma": "// none\n"}


def definitions(comparison):
    return [change for change in comparison.changes if change["kind"] != "export"]


@pytest.mark.parametrize("ending", USER)
def test_a_type_that_moves_to_another_file_is_the_same_type(ending):
    after = {f"a.{ending}": REST[ending], f"b.{ending}": USER[ending]}
    assert [c for c in definitions(compared({f"a.{ending}": USER[ending]}, after)) if c["key"] != "X"] == []


@pytest.mark.parametrize("ending", USER)
def test_a_field_that_is_lost_on_the_way_names_both_files(ending):
    without = USER[ending].replace("name", "_name").replace("Name", "name")
    without = without.replace("_name String\n", "").replace("_name: String", "").replace("; _name: string", "")
    (change,) = definitions(compared({f"a.{ending}": USER[ending]}, {f"b.{ending}": without}))
    assert (change["key"].lower(), change["how"], change["source"]) == ("user.name", "removed", f"a.{ending}")


@pytest.mark.parametrize("files", samples.ALL)
def test_renamed_files_define_what_they_did(files):
    after = {f"moved/{path}": text for path, text in files.items()}
    comparison = compare(Project(files), Project(after), [(path, f"moved/{path}") for path in files])
    assert (definitions(comparison), comparison.unread) == ([], [])


@pytest.mark.parametrize("files", samples.ALL)
def test_other_line_endings_are_no_change(files):
    after = {path: text.replace("\n", "\r\n") for path, text in Project(files).files.items()}
    assert worded(compared(files, after)) == ""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            {"a.py": USER["py"]},
            {
                "a.py": "from base import Row\nclass User(Row):\n    name: str\n",
                "base.py": "class Row(BaseModel):\n    id: int\n",
            },
        ),
        (
            {"a.ts": USER["ts"]},
            {
                "a.ts": "import { Row } from './base';\nexport interface User extends Row { name: string }\n",
                "base.ts": "export interface Row { id: number }\n",
            },
        ),
        ({"a.py": USER["py"], "b.py": USER["py"]}, {"a.py": "from b import User\n", "b.py": USER["py"]}),
        ({"a.ts": USER["ts"], "b.ts": USER["ts"]}, {"a.ts": "export { User } from './b';\n", "b.ts": USER["ts"]}),
    ],
)
def test_what_a_base_or_an_import_now_gives_is_not_lost(before, after):
    assert [change for change in compared(before, after).changes if change["breaking"]] == []


@pytest.mark.parametrize(
    ("module", "settings"),
    [
        ("../core/row", {}),
        ("@/core/row", {}),
        ("@rows", {"tsconfig.json": '{"compilerOptions": {"paths": {"@rows": ["core/row.ts"]}}}'}),
        ("@acme/core", {"core/package.json": '{"name": "@acme/core", "main": "row.js"}'}),
    ],
)
def test_a_base_is_found_as_the_use_search_finds_it(module, settings):
    rest = {"core/row.ts": "export class Row { id = 1 }\n", **settings}
    after = f"import {{ Row }} from '{module}';\nexport class User extends Row {{}}\n"
    assert worded(compared({"web/a.ts": "export class User { id = 1 }\n", **rest}, {"web/a.ts": after, **rest})) == ""


def test_a_module_on_a_search_path_that_nothing_shows_is_found_by_its_name():
    rest = {"app/__init__.py": "", "app/base.py": "class Row(BaseModel):\n    id: int\n"}
    after = "from base import Row\nclass User(Row):\n    name: str\n"
    assert worded(compared({"app/a.py": USER["py"], **rest}, {"app/a.py": after, **rest})) == ""


def test_a_type_is_not_lost_while_its_new_file_does_not_parse():
    after = {"a.py": REST["py"], "b.py": USER["py"] + "    age: (\n"}
    assert worded(compared({"a.py": USER["py"]}, after)) == "unread b.py"


@pytest.mark.parametrize("path", ["tests/models.py", "a_test.go", "user.spec.ts", "package.json", ".env", ".env.local"])
def test_files_that_are_no_interface(path):
    assert kind_of(path) == ""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def NAME(text):\n    return text.lower()\n"),
        ("a.ts", "export const NAME = (text: string) => text.trim();\n"),
        ("A.java", "public class A {\n  public int NAME() {\n    return count;\n  }\n}\n"),
    ],
)
def test_a_function_with_the_same_source_is_renamed_whatever_it_is_called(path, text):
    before, after = ({path: text.replace("NAME", name)} for name in ("slugify", "tidy"))
    assert [change["how"] for change in compared(before, after).changes if change["breaking"]] == ["renamed"]


def test_two_stubs_are_not_one_function():
    before, after = ({"a.py": f"def {name}(job: Job) -> None:\n    pass\n"} for name in ("start", "cancel"))
    assert worded(compared(before, after)) == "!removed start; added cancel"


@pytest.mark.parametrize("path", ["a.py", "a.sql", ".env.example", "a.rb"])
def test_a_file_that_is_no_text_is_unread(path):
    assert worded(compared({path: "\n"}, {path: as_text("A=1\n".encode("utf-16"))})) == f"unread {path}"
