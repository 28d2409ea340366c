"""Writes docs/reference/commands.md from the commands' own help."""

from collections.abc import Iterator
from pathlib import Path

import click

from hivemind_helper.cli.main import hivemind

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/commands.md"


def _sections(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command
        context = click.Context(command, parent, name, help_option_names=[])
        if isinstance(command, click.Group):
            yield from _sections(command, context)
        else:
            yield f"## {context.command_path.removeprefix('hivemind ')}\n\n```\n{command.get_help(context)}\n```\n"


def page() -> str:
    opening = "# Commands\n\nMade from `--help`. With the Claude Code plugin, type `/hivemind:run` for `hivemind`.\n"
    return "\n".join([opening, *_sections(hivemind, click.Context(hivemind, info_name="hivemind", terminal_width=100))])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
