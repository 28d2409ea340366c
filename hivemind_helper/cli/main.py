"""The command group and the one error boundary."""

import difflib
import importlib
import io
import os
import sys

import click

from hivemind_helper import __version__
from hivemind_helper.cli import terminal
from hivemind_helper.clone.location import locate
from hivemind_helper.errors import Refusal
from hivemind_helper.store.failures import log_exception, storage_refusal
from hivemind_helper.store.redaction import redact

# Each command's module is imported only when it runs.
_SECTIONS = {
    "Read": {
        **dict.fromkeys(("plan", "show", "notes", "check", "uses"), "reading"),
        "status": "status",
        "open": "dashboard",
    },
    "Write": dict.fromkeys(("add", "note", "answer", "retire", "ack", "undo", "purge", "import"), "writing"),
    "Tasks": {**dict.fromkeys(("claim", "release", "done", "keep"), "writing"), "wait": "reading"},
    "Merge": {"queue": "queue"},
    "Upkeep": dict.fromkeys(("tidy", "review"), "writing"),
    "Agents": dict.fromkeys(("install", "invite", "doctor", "uninstall"), "installing"),
    "Set up": {"demo": "dashboard", "enable": "settings", "disable": "settings", "config": "settings"},
    "Plumbing": dict.fromkeys(("sync", "daemon", "hook", "mcp"), "plumbing"),
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = "plumbing" if cmd_name == "background" else _MODULES.get(cmd_name)
        members = vars(importlib.import_module(f"{__package__}.{module}")).values() if module else ()
        return next((c for c in members if isinstance(c, click.Command) and c.name == cmd_name), None)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if self.get_command(ctx, args[0]) is None:
            for near in difflib.get_close_matches(args[0], _MODULES, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {near!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), c.get_short_help_str(66)) for name, c in commands if c])


@click.group(cls=_Commands, context_settings={"help_option_names": ["--help", "-h"]})
@click.version_option(__version__, prog_name="hivemind")
def hivemind() -> None:
    """A shared, live plan for a team of coding agents, carried by your git remote."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        hivemind.main(prog_name=os.environ.get("HIVEMIND_COMMAND") or "hivemind")
    except Refusal as refusal:
        terminal.fail(refusal)
    except Exception as error:
        terminal.fail(_unexpected(error))


def _unexpected(error: Exception) -> Refusal:
    clone = locate(".") if os.path.exists(".") else None
    if clone and isinstance(error, OSError) and clone.home in str(error.filename or clone.home):
        return storage_refusal(clone, "update", error)
    cause = f"Unexpected {type(error).__name__}: {redact(str(error)[:300])[0]}."
    if clone is None or not os.path.isdir(clone.home):
        return Refusal(cause, "Please report it.")
    log_exception(clone, "hivemind", f"hivemind {' '.join(sys.argv[1:2])}")
    return Refusal(cause, f"The details are in {clone.path('hivemind.log')}.")
