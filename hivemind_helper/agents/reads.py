"""The files that a tool call shows to the model: those of a read tool, and of a plain shell command."""

import os
import shlex
from contextlib import suppress
from glob import iglob
from itertools import dropwhile, groupby, islice

READ_TOOLS = ("read", "read_file", "readfile", "view")  # in lower case
_READERS = frozenset(("cat", "bat", "head", "tail", "nl", "less", "more", "sed", "awk", "grep", "rg"))
_SHELLS = frozenset(("sh", "bash", "zsh"))
_SEPARATORS = "|&;\n"
_MAX_CHARS, _MAX_FILES = 4000, 50


def read_by(command: str, folder: str) -> list[str]:
    """Every word that may name one. The caller knows which files matter, so a pattern or a number does no harm."""
    found = list[str]()
    for program, *arguments in _simple_commands(command):
        words = [word for word in arguments if not word.startswith("-")]
        if program == "cd" and words:
            folder = os.path.join(folder, os.path.expanduser(words[0]))
        elif os.path.basename(program) in _SHELLS and words:
            found += read_by(words[0], folder)
        elif os.path.basename(program) in _READERS and not any(word.startswith(">") for word in words):
            for word in words:
                is_a_glob = "*" in os.path.basename(word) and "*" not in os.path.dirname(word)
                names = islice(iglob(word, root_dir=folder), _MAX_FILES) if is_a_glob else [word]
                found += [os.path.join(folder, name) for name in names]
    return found[:_MAX_FILES]


def _simple_commands(command: str) -> list[list[str]]:
    if len(command) > _MAX_CHARS or "\0" in command or not any(reader in command for reader in _READERS):
        return []
    words = shlex.shlex(command, posix=True, punctuation_chars=_SEPARATORS)
    words.whitespace, words.whitespace_split, words.commenters = " \t()", True, ""
    with suppress(ValueError):  # A quote is left open, as in a here-document.
        runs = groupby(words, key=lambda word: not word.strip(_SEPARATORS))
        commands = ([*dropwhile(lambda word: "=" in word, run)] for is_a_separator, run in runs if not is_a_separator)
        return [*filter(None, commands)]
    return []
