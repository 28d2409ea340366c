"""Prints what programs can rely on in the hivemind that this Python has installed, as JSON."""

import asyncio
import inspect
import json

import click

from hivemind_helper.cli.main import hivemind
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.local.settings import NAMES
from hivemind_helper.plan.editing import Addition
from hivemind_helper.tools.server import build


def parameters(function):
    """As [name, whether it can be given by position, whether it is required]."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    varying = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return [[p.name, p.kind < p.KEYWORD_ONLY, p.default is p.empty and p.kind not in varying] for p in found]


def python_names():
    """Those of docs/python.md."""
    methods = "add add_all note answer retire ack ack_detected undo claim release finish keep purge import_file"
    methods += " import_data import_json read in_checkout sync send_before_leaving"
    found = {each.__name__: parameters(each) for each in (Hive, find_clone, Addition, Refusal)}
    return found | {f"Hive.{name}": parameters(getattr(Hive, name)) for name in methods.split() if hasattr(Hive, name)}


def commands(command, path):
    given = [(p.name if isinstance(p, click.Argument) else opt, p) for p in command.params for opt in p.opts]
    found = {path: [[name, isinstance(p, click.Argument), p.required] for name, p in given]}
    found |= {f"{path} {name}={choice}": [] for name, p in given for choice in getattr(p.type, "choices", ())}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            found |= commands(command.get_command(context, name), f"{path} {name}")
    return found


def tools():
    schemas = {tool.name: tool.input_schema for tool in asyncio.run(build(None).list_tools())}
    return {
        f"tool {name}": [[field, False, field in schema.get("required", ())] for field in schema["properties"]]
        for name, schema in schemas.items()
    }


print(json.dumps(python_names() | commands(hivemind, "hivemind") | tools() | {f"setting {n}": [] for n in NAMES}))
