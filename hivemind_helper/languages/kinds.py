"""What kind of file a path is, and which module reads it. Importing it loads no parser."""

import importlib
import re
from os.path import splitext
from types import ModuleType
from typing import NamedTuple


class Queried(NamedTuple):
    ending: str
    grammar: str = "language"  # the function of `tree_sitter_<language>` that gives it
    platform: str = ""  # shared by languages that use each other's names
    is_reliable: bool = True  # It meets the targets of `benchmarks.names`. `check` lists the files of any other.


# Each is a folder here. By a file's ending: the function of `tree_sitter_<language>` that gives its grammar.
LANGUAGES = {
    "python": {".py": "language", ".pyi": "language"},
    "go": {".go": "language"},
    "typescript": dict.fromkeys((".ts", ".mts", ".cts", ".vue", ".svelte"), "language_typescript")
    | dict.fromkeys((".tsx", ".js", ".jsx", ".mjs", ".cjs"), "language_tsx"),  # That of TSX reads JavaScript too.
}
_LANGUAGE_BY_ENDING = {ending: language for language, grammars in LANGUAGES.items() for ending in grammars}
# Each is a query file in `queried/`. Only their names are compared, not their signatures.
QUERIED = {
    "java": Queried(".java", platform="jvm"),
    "kotlin": Queried(".kt", platform="jvm"),
    "c_sharp": Queried(".cs"),
    "rust": Queried(".rs", is_reliable=False),
    "ruby": Queried(".rb"),
    "php": Queried(".php", grammar="language_php"),
}
_QUERIED_BY_ENDING = {each.ending: language for language, each in QUERIED.items()}
# Each is a module of `schemas/`.
_SCHEMAS = {
    "openapi": r"\.(ya?ml|json)$",  # Only the text can tell.
    "graphql": r"\.(graphqls?|gql)$",
    "prisma": r"\.prisma$",
    "sql": r"\.sql$",
    "env": r"(^|[/.])env(\.[\w-]+)?\.(example|sample|template)$|(^|/)\.?(example|sample)\.env$",
}
_NO_INTERFACE = re.compile(
    r"""(^|/)(tests?|__tests__|__mocks__|e2e|testdata|(__)?fixtures(__)?|examples?|stories|node_modules|vendor)/
    | (^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$ | _test\.go$ | \.(test|spec|stories|cy|min)\.[cm]?[jt]sx?$
    | (^|/)(migrations|alembic/versions)/.*\.py$
    | (^|/)(\.[^/]*(/.*)?|package|[jt]sconfig[^/]*|[^/]*[.-]lock|(docker-)?compose[^/]*)\.(ya?ml|json)$
    | (^|/)(locales?|i18n|lang|translations)/.*\.(ya?ml|json)$""",
    re.VERBOSE,
)
_NO_QUERIED_INTERFACE = re.compile(
    r"""(^|/)(([^/]*[.])?(Unit|Integration)?(Tests?|Specs)|[^/]*Tests|[Ss]amples?|[Bb]ench(es|marks?)|buildSrc)/
    | (^|/)src/(test[A-Z]\w*|\w+Test|it|jmh)/ | (^|/)(build|tests?|[^/]*_tests?)\.rs$ | (^|/)src/bin/[^/]*\.rs$
    | (^|/)(spec|features|db/migrate)/.*\.rb$ | _(spec|test)\.rb$ | (^|/)(database/)?migrations/.*\.php$
    | \.(g|Designer)\.cs$ | (^|/)Migrations/.*\.cs$""",
    re.VERBOSE,
)
_JVM_PACKAGE_FOLDERS = re.compile(r"(?:(?<=/java/)|(?<=/kotlin/)|(?<=/com/)|(?<=/org/)).*/(?=[^/]*\.(java|kt)$)")
_CODE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|cs|swift|dart|rb|php|exs?|c|cc|cpp|h|hpp|sh|sql|s?css|html"
    r"|prisma|graphql|proto|tf)$"
)
_WITHOUT_DECLARATIONS = re.compile(
    r"""(?ix) (^|/)\.?[^./]*$ | (^|/)(\.env|dockerfile|makefile|requirements)[^/]*$
    | \.(md|mdx|rst|txt|adoc|tex|org|po|pot|csv|tsv|jsonl?|jsonc|ya?ml|toml|ini|cfg|conf|properties|xml|plist|lockb?
        |mod|sum|log|snap|map|patch|diff|in|typed|example|sample|sh|bash|zsh|bat|ps1|mk|cmake|s?css|sass|less|html?
        |tf|tfvars|svg|png|jpe?g|gif|webp|avif|ico|bmp|pdf|woff2?|[ot]tf|eot|mp[34]|wav|ogg|webm
        |zip|gz|tar|jar|bin|pem|crt)$"""
)


def is_code(path: str) -> bool:
    """In any language, read here or not."""
    return bool(_CODE.search(path))


def has_no_reader(path: str) -> bool:
    """Whether it may declare or use interfaces in a way that nothing here understands."""
    is_schema = any(re.search(pattern, path) for pattern in _SCHEMAS.values())
    return not (language_of(path) or queried_language_of(path) or is_schema or _WITHOUT_DECLARATIONS.search(path))


def language_of(path: str) -> str:
    """One of `LANGUAGES`, or nothing. JavaScript counts as `typescript`."""
    return _LANGUAGE_BY_ENDING.get(splitext(path)[1], "")


def queried_language_of(path: str) -> str:
    """One of `QUERIED`, or nothing. A Blade template is no PHP to the grammar."""
    return "" if path.endswith(".blade.php") else _QUERIED_BY_ENDING.get(splitext(path)[1], "")


def kind_of(path: str) -> str:
    """Its language or its kind of schema. Nothing for a file that defines no interface, such as a test."""
    if queried := queried_language_of(path):
        place = _JVM_PACKAGE_FOLDERS.sub("", path)  # The package `com.example` is no folder of examples.
        return "" if _NO_INTERFACE.search(place) or _NO_QUERIED_INTERFACE.search(place) else queried
    schemas = (kind for kind, pattern in _SCHEMAS.items() if re.search(pattern, path))
    return "" if _NO_INTERFACE.search(path) else language_of(path) or next(schemas, "")


def is_source(path: str) -> bool:
    """Whether a change to this file may be worth reading."""
    return bool(kind_of(path))


def load(kind: str, part: str) -> ModuleType:
    """A part of a language's folder, or a schema's module. Only when a file needs it, as parsers are slow to load."""
    folder = "queried" if kind in QUERIED else kind if kind in LANGUAGES else ""
    module = f"{folder}.{part}" if folder else f"schemas.{kind}"
    return importlib.import_module(f"{__package__}.{module}")
