"""Each language's own parser, as a process that answers one request a line with rows, and then an empty line.

Cells are parted by tabs, and the parts of a name by dots. `read FILE` gives:
  KIND SCOPE NAME ACCESS    KIND is type, member, function (also a constant outside a type) or borrowed: an override,
                            a re-export or a macro's work. ACCESS is public, limited or private.
  inherits TYPE BASE        also for a mixin, and for the target of an alias
  mentions NAME:LINE ...    the identifiers, so nothing from comments or strings
  error                     if it does not parse
`resolve FOLDER NAME ...`, for Java, Kotlin and C#, gives `NAME FILE` for the references to at least these names.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hivemind_helper.code.trees import Trees

SOURCES = Path(__file__).parent / "labellers"
_DEBIANS_CRATES = "/usr/share/cargo/registry"
Name = tuple[str, ...]


def _home(variable: str) -> Path:
    return Path(os.environ.get(variable) or sys.exit(f"Set {variable}."))


def _java(_: Path) -> list[str | Path]:
    return ["java", SOURCES / "JavaNames.java"]


def _kotlin(_: Path) -> list[str | Path]:
    return ["java", "-cp", _home("KOTLIN_HOME") / "lib/kotlin-compiler.jar", SOURCES / "KotlinNames.java"]


def _csharp(build: Path) -> list[str | Path]:
    """Calls the compiler itself, since a project would want NuGet."""
    root = _home("DOTNET_ROOT")
    roslyn, runtime = max(root.glob("sdk/*/Roslyn/bincore")), max(root.glob("shared/Microsoft.NETCore.App/*"))
    libraries = [roslyn / "Microsoft.CodeAnalysis.dll", roslyn / "Microsoft.CodeAnalysis.CSharp.dll"]
    for library in libraries:
        (build / library.name).symlink_to(library)
    references = [f"-r:{path}" for path in (*libraries, *runtime.glob("System*.dll"))]
    compiler: list[str | Path] = [root / "dotnet", roslyn / "csc.dll", "-nologo", "-nowarn:1701", *references]
    subprocess.run([*compiler, "-out:names.dll", SOURCES / "CSharpNames.cs"], cwd=build, check=True)
    return [root / "dotnet", "exec", "--runtimeconfig", roslyn / "csc.runtimeconfig.json", build / "names.dll"]


def _rust(build: Path) -> list[str | Path]:
    manifest = f"""
        package = {{ name = "names", version = "0.0.0", edition = "2021" }}
        bin = [{{ name = "names", path = {json.dumps(str(SOURCES / "rust_names.rs"))} }}]
        [dependencies]
        syn = {{ version = "1", features = ["full"] }}
        proc-macro2 = {{ version = "1", features = ["span-locations"] }}"""
    (build / "Cargo.toml").write_text(manifest, encoding="utf-8")
    settings = ['source.crates-io.replace-with="debian"', f'source.debian.directory="{_DEBIANS_CRATES}"']
    subprocess.run(["cargo", "build", "--quiet", *(f"--config={each}" for each in settings)], cwd=build, check=True)
    return [build / "target/debug/names"]


class Language(NamedTuple):
    ending: str
    command: Callable[[Path], list[str | Path]]  # May build in the folder that it is given.
    resolves: bool = False


LANGUAGES = {
    "java": Language(".java", _java, resolves=True),
    "kotlin": Language(".kt", _kotlin, resolves=True),
    "csharp": Language(".cs", _csharp, resolves=True),
    "rust": Language(".rs", _rust),
    "ruby": Language(".rb", lambda _: ["ruby", SOURCES / "ruby_names.rb"]),
    "php": Language(".php", lambda _: ["php", SOURCES / "php_names.php"]),
}


class Declared(NamedTuple):
    kind: str
    name: Name
    access: str


@dataclass
class Parsed:
    declared: list[Declared] = field(default_factory=list)
    bases: list[tuple[Name, Name]] = field(default_factory=list)  # An heir, and its base as it is written.
    mentions: str = ""
    has_error: bool = False


def split(name: str) -> Name:
    return tuple(filter(None, name.split(".")))


class Labeller:
    def __init__(self, process: subprocess.Popen[str], trees: Trees, scratch: Path) -> None:
        self._process, self._trees, self._scratch = process, trees, scratch
        self._parsed = {"": Parsed()}

    def _ask(self, *request: str | Path) -> list[list[str]]:
        assert self._process.stdin and self._process.stdout
        print(*request, sep="\t", file=self._process.stdin, flush=True)
        rows = []
        while (line := self._process.stdout.readline() or sys.exit("The labeller has stopped.")) != "\n":
            rows.append(line.removesuffix("\n").split("\t"))
        return rows

    def _text(self, blob: str) -> str:
        """Some compilers end a line at a stray carriage return, and some do not."""
        return ((blob and self._trees.text(blob)) or "").replace("\r", "\n")

    def read(self, blob: str) -> Parsed:
        if blob not in self._parsed:
            self._scratch.write_text(self._text(blob), encoding="utf-8")
            parsed = self._parsed[blob] = Parsed()
            for row in self._ask("read", self._scratch):
                match row:
                    case ["error"]:
                        parsed.has_error = True
                    case ["mentions", mentions]:
                        parsed.mentions = mentions
                    case ["inherits", heir, base]:
                        parsed.bases.append((split(heir), split(base)))
                    case [kind, scope, name, access]:
                        parsed.declared.append(Declared(kind, (*split(scope), name), access))
                    case _:
                        sys.exit(f"The labeller said {row}.")
        return self._parsed[blob]

    def lines_with(self, word: str, blob: str) -> list[str]:
        """Without white space, so that a line which is only indented anew stays the same."""
        numbers = set(re.findall(rf" {re.escape(word)}:(\d+)", f" {self.read(blob).mentions}"))
        lines = self._text(blob).split("\n") if numbers else []
        return ["".join(lines[int(number) - 1].split()) for number in numbers]

    def references(self, blobs: dict[str, str], names: list[str]) -> dict[str, set[str]]:
        """The files that refer to each of these qualified names."""
        with TemporaryDirectory() as root:
            for path, blob in blobs.items():
                Path(root, path).parent.mkdir(parents=True, exist_ok=True)
                Path(root, path).write_text(self._text(blob), encoding="utf-8")
            rows = self._ask("resolve", root, *names)
        return {name: {path for found, path in rows if found == name} for name in names}


@contextmanager
def started(language: Language, trees: Trees) -> Iterator[Labeller]:
    with TemporaryDirectory() as build:
        command = language.command(Path(build))
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
            yield Labeller(process, trees, Path(build, f"File{language.ending}"))
