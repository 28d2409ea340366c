"""The plan, opened for whoever runs this command."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from hivemind_helper.agents import AGENTS
from hivemind_helper.cli import terminal
from hivemind_helper.hive import Hive, current_directory, find_clone
from hivemind_helper.local.session import reader_name


@contextmanager
def open_hive() -> Iterator[Hive]:
    """In an agent's shell, writes belong to that agent's session, which then is not told of them."""
    session = next(filter(None, (os.environ.get(agent.SESSION_VARIABLE) for agent in AGENTS.values())), None)
    folder, reader = current_directory(), session and reader_name(session)
    hive = Hive(find_clone(folder), "agent" if session else "person", reader, terminal.progress, folder=folder)
    with hive.explaining_refusals():
        yield hive
    for warning in dict.fromkeys([*hive.warnings, *hive.store.settings_files.warnings]):
        terminal.warn(warning)
