"""A project in memory, for the parsers."""

from textwrap import dedent


class Project:
    def __init__(self, files):
        self.files = {path: dedent(text).removeprefix("\n") for path, text in files.items()}
        self.paths = list(files)

    def read(self, path):
        return self.files.get(path)

    def containing(self, word):
        return [path for path, text in self.files.items() if word.lower() in text.lower()]
