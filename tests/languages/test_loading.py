"""Each process loads only what its files need."""

import subprocess
import sys
from pathlib import Path

import pytest

import hivemind_helper
from hivemind_helper.languages.compare.project import Reading
from hivemind_helper.languages.infer.source import Program
from hivemind_helper.languages.kinds import LANGUAGES, QUERIED, load
from tests.languages.cases import Project

ROOT = str(Path(hivemind_helper.__file__).parent.parent)
ON_ONE_FILE = """
import hivemind_helper.code.parser_process
from hivemind_helper.languages.compare.changes import compare
from hivemind_helper.languages.infer.search import Search
from hivemind_helper.languages.records import Query

class Project:
    paths = [{path!r}]
    read = lambda self, path: {text!r}
    containing = lambda self, word: self.paths

assert compare(Project(), Project(), [("", {path!r})]).changes and Search(Project()).uses(Query("A.B"))
"""


def loaded_by(code, *options):
    program = f"import sys; sys.path.insert(0, {ROOT!r})\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, *options, "-c", program], text=True).split())


def test_what_hooks_import_needs_no_installed_package():
    assert loaded_by(
        "from hivemind_helper.languages import affected, kinds, literals, naming, records, text", "-I", "-S"
    )


def test_the_parser_process_loads_neither_another_language_nor_the_store():
    loaded = loaded_by(ON_ONE_FILE.format(path="a.go", text="package a\ntype A struct { B int }\nvar b = A{}.B\n"))
    assert {language for language in LANGUAGES if f"hivemind_helper.languages.{language}" in loaded} == {"go"}
    assert loaded.isdisjoint({"graphql", "sqlglot", "yaml", "sqlite3", "pydantic_core"})
    assert loaded.isdisjoint(f"tree_sitter_{language}" for language in QUERIED)


def test_a_queried_language_loads_only_its_own_grammar():
    loaded = loaded_by(ON_ONE_FILE.format(path="a.rs", text="pub enum A { B }\nconst C: A = A::B;\n"))
    assert {name for name in loaded if name.startswith("tree_sitter_") and "." not in name} == {"tree_sitter_rust"}


@pytest.mark.parametrize(("language", "ending"), [(name, ending) for name in LANGUAGES for ending in LANGUAGES[name]])
def test_each_language_has_the_parts_that_are_loaded_by_name(language, ending):
    path = f"a{ending}"
    project = Project({path: "<script>a</script>" if ending in (".vue", ".svelte") else "a\n"})
    assert isinstance(load(language, "declarations").read(project, project, [(path, path)]), Reading)
    assert Program(project).source(path).occurrences("a")
