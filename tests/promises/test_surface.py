"""What programs rely on: commands, flags, tools, settings and JSON keys. Lines of surface.txt are only ever added."""

import asyncio
import json
from pathlib import Path

import click

from hivemind_helper.cli.main import hivemind
from hivemind_helper.clone.settings import NAMES
from hivemind_helper.tools.server import build
from tests.code import MODELS, USES_IT, branch, pull, rename_full_name, start_project
from tests.team import sync

SNAPSHOT = Path(__file__).with_name("surface.txt")


def commands(command, path):
    yield path
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        for name in [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts:
            yield f"{path} {name}{' (required)' if each.required else ''}"
            yield from (f"{path} {name}={choice}" for choice in getattr(each.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def tools():
    for tool in asyncio.run(build(None).list_tools()):
        required = tool.input_schema.get("required", ())
        for field in tool.input_schema["properties"]:
            yield f"tool {tool.name} {field}{' (required)' if field in required else ''}"


def keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(("receipts", ".acks")):  # Those are by name.
        for name, item in value.items():
            yield f"{path}.{name}"
            yield from keys(item, f"{path}.{name}")


def json_keys(team, alice, bob):
    """From a team that has something for every list."""
    start_project(team, alice, bob)
    alice.run("add", "task", "names", "Rename")
    alice.run("claim", "names")
    alice.run("note", "The build takes a minute")
    rename_full_name(alice)
    pull(bob)
    bob.agent().start()
    models = MODELS.replace("full_name: str", "full_name: Name")
    branch(bob, "feat/greet", {"greet.py": USES_IT, "models.py": models, "broken.py": "def ("})
    sync(alice, bob)
    for command in ("plan", "show User", "notes", "check", "uses User.full_name", "status", "doctor", "queue"):
        printed = bob.run(*command.split(), "--json", code=None).stdout
        yield from keys(json.loads(printed), f"{command.split()[0]} --json ")
    yield from keys(json.loads(bob.run("queue", "--run", "true", "--json").stdout), "queue --run --json ")


def test_it_is_as_recorded(team, alice, bob):
    found = {*commands(hivemind, "hivemind"), *tools(), *json_keys(team, alice, bob), *(f"setting {n}" for n in NAMES)}
    assert sorted(found) == SNAPSHOT.read_text(encoding="utf-8").splitlines()
