"""What anyone who can read the remote can get from it."""

import subprocess

from tests.team import git


def every_object(team):
    """Reachable or not."""
    argv = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(argv, cwd=team.origin, capture_output=True, check=True).stdout.decode(errors="replace")


def reachable(team):
    return git(team.origin, "log", "--all", "--patch")


def refs_of(team, member):
    return [ref for ref in team.refs("refs/hivemind*/*") if member.name in ref]
