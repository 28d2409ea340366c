"""Asking about the conflicts that git merges cleanly."""

import json

from hivemind_helper.code.conflicts.rivalry import Rivalry
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.hive import Hive
from tests.code import pull, write


def found(member):
    """What `check` lists after a sync. Names and numbers must have been compared."""
    member.sync()
    result = json.loads(member.run("check", "--json", code=None).stdout)
    assert [each for each in result["unchecked"] if "could not be compared" in each["why"]] == []
    return [(each["path"], each["how"], each["member"].partition("-")[0]) for each in result["conflicts"]]


def named(member):
    """What the other side is said to have, for each conflict."""
    work = RepoSnapshot(Hive(member.clone).store)
    rivalry = Rivalry(work, [member.clone])
    names = [finding.theirs for _, finding in rivalry.contest(rivalry.lines[0]).meetings()]
    work.close()
    return names


def start_with(host, files, *members):
    if files:
        host.commit(files)
    for member in members:
        pull(member)


def push(member, name, files):
    member.git("switch", "--quiet", "--force-create", name)
    write(member, files)
    member.git("add", "--all")
    member.git("commit", "--quiet", "--message", name)
    member.git("push", "--quiet", "--force", "origin", name)
    member.sync()


def merge(member, name):
    member.git("fetch", "--quiet", "origin", name)
    member.git("merge", "--quiet", "--no-edit", "FETCH_HEAD")
