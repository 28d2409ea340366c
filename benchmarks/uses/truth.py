"""Sampled fields and the lines that refer to them, by the TypeScript compiler or by pyright."""

import ast
import json
import os
import random
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict
from urllib.parse import unquote


class Sample(TypedDict):
    key: str
    path: str
    line: int
    uses: list[tuple[str, int]]


def typescript(root: Path, files: list[str], tools: Path, count: int, seed: int) -> list[Sample]:
    script = Path(__file__).with_name("references.js")
    command = ["node", "--max-old-space-size=8192", str(script), str(root), str(count), str(seed)]
    environment = {**os.environ, "NODE_PATH": str(tools)}
    samples: list[Sample] = json.loads(
        subprocess.check_output(command, input="\n".join(files).encode(), env=environment)
    )
    return samples


def python(root: Path, files: list[str], tools: Path, count: int, seed: int) -> list[Sample]:
    """A `.venv` in the checkout gives pyright the project's dependencies."""
    fields = [(path, *field) for path in files for field in _fields(root / path)]
    command = ["node", "--max-old-space-size=8192", str(tools / "pyright/langserver.index.js"), "--stdio"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root) as process:
        server, samples = _LanguageServer(process, root), list[Sample]()
        for path, key, line, column in random.Random(seed).sample(fields, min(count, len(fields))):
            uses = [use for use in server.references(path, line, column) if use[0] in files]
            samples.append(Sample(key=key, path=path, line=line, uses=uses))
        process.terminate()
    return samples


def _fields(file: Path) -> Iterator[tuple[str, int, int]]:
    """The public attributes of public classes: in the class's body, or set by `__init__`."""
    with suppress(SyntaxError, ValueError, OSError):
        for owner in ast.parse(file.read_bytes()).body:
            if isinstance(owner, ast.ClassDef) and not owner.name.startswith("_"):
                found: dict[str, tuple[int, int]] = {}
                for name, line, column in _assigned(owner):
                    found.setdefault(name, (line, column))
                yield from ((f"{owner.name}.{name}", *place) for name, place in found.items() if name[0] != "_")


def _assigned(owner: ast.ClassDef) -> Iterator[tuple[str, int, int]]:
    initializers = [each.body for each in owner.body if isinstance(each, ast.FunctionDef) and each.name == "__init__"]
    for body in (owner.body, *initializers):
        for statement in body:
            if isinstance(statement, ast.Assign | ast.AnnAssign):
                target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
                if isinstance(target, ast.Name) and body is owner.body:
                    yield target.id, target.lineno, target.col_offset
                elif isinstance(target, ast.Attribute) and ast.unparse(target.value) == "self":
                    yield target.attr, target.lineno, target.col_offset + len("self.")


class _LanguageServer:
    def __init__(self, process: "subprocess.Popen[bytes]", root: Path) -> None:
        assert process.stdin and process.stdout
        self._input, self._output, self._root = process.stdin, process.stdout, root
        folders = [{"uri": root.as_uri(), "name": root.name}]
        capabilities = {"workspace": {"configuration": True}}
        self._ask("initialize", {"rootUri": root.as_uri(), "workspaceFolders": folders, "capabilities": capabilities})
        self._send({"method": "initialized", "params": {}})
        while "source file" not in str(self._receive().get("params")):  # It says when it has listed them.
            pass

    def references(self, path: str, line: int, column: int) -> list[tuple[str, int]]:
        document, position = {"uri": (self._root / path).as_uri()}, {"line": line - 1, "character": column}
        question = {"textDocument": document, "position": position, "context": {"includeDeclaration": True}}
        found = self._ask("textDocument/references", question) or []
        prefix = f"file://{self._root}/"
        return [(unquote(each["uri"]).removeprefix(prefix), each["range"]["start"]["line"] + 1) for each in found]

    def _ask(self, method: str, parameters: dict[str, Any]) -> Any:
        self._send({"id": "question", "method": method, "params": parameters})
        while (message := self._receive()).get("id") != "question":
            pass
        return message["result"]

    def _send(self, message: dict[str, Any]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._input.flush()

    def _receive(self) -> dict[str, Any]:
        size = int(self._output.readline().partition(b":")[2])
        self._output.readline()
        message: dict[str, Any] = json.loads(self._output.read(size))
        if "method" in message and "id" in message:
            interpreter = self._root / ".venv/bin/python"
            settings = {"python": {"pythonPath": str(interpreter)}} if interpreter.exists() else {}
            sections = (message.get("params") or {}).get("items", [])
            self._send({"id": message["id"], "result": [settings.get(each.get("section")) for each in sections]})
        return message
