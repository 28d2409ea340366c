"""Prints what programs can rely on in the hivemind that this Python has installed, as JSON.

Only what a module defines is its own. With --all, what it imports is listed too, so a name that moved is found.
"""

import ast
import asyncio
import importlib
import inspect
import json
import pkgutil
import sys

import click

import hivemind_helper
from hivemind_helper.cli.main import hivemind
from hivemind_helper.local.settings import NAMES
from hivemind_helper.tools.server import build


def parameters(function):
    """As [name, whether it can be given by position, whether it is required]."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    varying = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return [[p.name, p.kind < p.KEYWORD_ONLY, p.default is p.empty and p.kind not in varying] for p in found]


def defined(module):
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
            yield from (name.id for name in names if isinstance(name.ctx, ast.Store) and name.id in vars(module))


def members(owner):
    """Methods, fields, and what the methods assign to `self`."""
    names = {*dir(owner), *getattr(owner, "__annotations__", ())}
    for method in (getattr(owner, name, None) for name in dir(owner)):
        if inspect.isfunction(method) and "hivemind_helper" in method.__code__.co_filename:
            nodes = ast.walk(ast.parse(f"if 1:\n{inspect.getsource(method)}"))
            stored = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
            names |= {node.attr for node in stored if getattr(node.value, "id", "") == "self"}
    return [name for name in names if not name.startswith("_")]


def python_names():
    found = {}
    for info in pkgutil.walk_packages(hivemind_helper.__path__, "hivemind_helper."):
        module = importlib.import_module(info.name)
        found[info.name] = []
        for name in list(vars(module)) if "--all" in sys.argv else defined(module):
            if name.startswith("_") or name == "TYPE_CHECKING":
                continue
            value = getattr(module, name)
            found[f"{info.name}:{name}"] = parameters(value)
            if inspect.isclass(value) and value.__module__.startswith("hivemind_helper"):
                found |= {f"{info.name}:{name}.{m}": parameters(getattr(value, m, None)) for m in members(value)}
    return found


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
