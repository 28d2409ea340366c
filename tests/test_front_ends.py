"""The command, the tools, the dashboard and `import` store the same thing for the same input."""

import asyncio
import json

import pytest
from mcp import Client

from hivemind_helper.tools.server import build
from tests.dashboard.served import Served
from tests.exchange import exchange


def by_command(member, kind, key, paths=(), to=None):
    options = [*(f"--path={path}" for path in paths), *([f"--to={to}"] if to else [])]
    return member.run("add", kind, key, "Text", *options, code=None).stderr


def by_import(member, kind, key, **fields):
    entries = {"entries": [{"kind": kind, "key": key, "text": "Text", **fields}]}
    return member.run("import", "-", stdin=json.dumps(entries), code=None).stderr


def by_tool(member, kind, key, **fields):
    async def call():
        async with Client(build(str(member.path))) as client:
            tool = {"contract": "contract_publish", "question": "question_ask"}[kind]
            return (await client.call_tool(tool, {"key": key, "text": "Text", **fields})).content[0].text

    return asyncio.run(call())


@pytest.fixture
def by_dashboard(alice):
    server = Served(alice, "--no-browser")

    def write(_member, kind, key, paths=(), **fields):
        return str(server.write("add", kind=kind, key=key, text="Text", paths="\n".join(paths), **fields))

    yield write
    server.stop()


def test_people_and_paths_are_resolved_alike(team, alice, by_dashboard):
    others = [team.join(name) for name in ("Bob Jones", "Sam Lee", "Sam Wu")]
    for other in others:
        other.run("note", "Hello")
    exchange(*others, alice)
    typed = [f"{alice.path}/src/models.py", "../alice/src/api/", "./docs/../README.md", "lib/*.py"]

    for write in (by_command, by_tool, by_dashboard, by_import):
        name = write.__name__
        write(alice, "question", f"ask-{name}", to="Bob")
        write(alice, "contract", f"shape-{name}", paths=typed)
        assert "Nobody of that name" in write(alice, "question", f"early-{name}", to="Zed")
        assert "sam-lee, sam-wu" in write(alice, "question", "refused", to="Sam")
        for outside in ("../bob jones/a.py", "/etc/hosts"):
            assert "not inside the repository" in write(alice, "contract", "refused", paths=[outside])

        stored = alice.entries()
        assert (stored[f"ask-{name}"].to, stored[f"early-{name}"].to) == ("bob-jones", "zed"), name
        assert list(stored[f"shape-{name}"].paths) == ["src/models.py", "src/api/", "README.md", "lib/*.py"], name
        assert "refused" not in stored
