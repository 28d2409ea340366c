"""Fixtures for tests of several clones with code in them: a scene is built once, and later tests get a copy of it."""

import json
import shutil
from subprocess import CompletedProcess

import pytest

from hivemind_helper.clone import process
from hivemind_helper.code import memory, parser_process
from hivemind_helper.store import identity
from tests.team import Member, Team


class Stage(Team):
    """A team that is in the same folder for every test, since a clone's files name its remote's path."""

    def __init__(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        super().__init__(folder)
        self._scenes = []
        # What was remembered of the last test's repositories would pass for these.
        vars(memory.MEMORY).update(vars(memory.Memory(memory.MAX_BYTES)))

    def join(self, name, *clone_options, **options):
        # A copied file has another inode, and git must not take it for a changed one.
        as_copied = "--config=core.checkStat=minimal", "--config=core.trustCtime=false"
        return super().join(name, *as_copied, *clone_options, **options)

    def play(self, scene, *arguments):
        """Bring the team to where that function leaves it. It runs only once after the same earlier scenes."""
        self._scenes.append(f"{scene.__module__}.{scene.__name__}")
        kept = self.folder.with_name("scenes") / "+".join(self._scenes)
        if kept.exists():
            shutil.rmtree(self.folder)
            shutil.copytree(kept, self.folder, symlinks=True)
        else:
            scene(*arguments)
            shutil.copytree(self.folder, kept, symlinks=True, ignore=shutil.ignore_patterns("*.sample"))
        for member in self.members:
            vars(member).update(vars(Member(member.path)))
            if known := identity.stored(member.clone):  # A copy would count as a new member.
                identity.Identity(known.member, member.home.stat().st_ino).save(member.clone)


@pytest.fixture
def team(home, tmp_path_factory):
    team = Stage(tmp_path_factory.getbasetemp() / "stage")
    yield team
    team.close()


@pytest.fixture(autouse=True)
def parsers_in_process(monkeypatch):
    """Starting Python is most of what a question to the parsers costs. Daemons and real commands still do that."""
    run = process.run

    def answering(argv, **options):
        if argv[-2:] != ["background", "parse"]:
            return run(argv, **options)
        return CompletedProcess(argv, 0, json.dumps(parser_process.answer(json.loads(options["stdin"]))).encode())

    monkeypatch.setattr(process, "run", answering)
