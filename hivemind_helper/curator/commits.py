"""Recent commits, as evidence of what is finished."""

from hivemind_helper.clone import git
from hivemind_helper.clone.location import Clone
from hivemind_helper.plan.text import brief
from hivemind_helper.store.redaction import redact


def recent(clone: Clone, count: int, days: int) -> list[str]:
    """Hash and subject, latest first. No author: a model has no need of names and addresses."""
    options = ["--no-merges", f"--max-count={count}", f"--since={days}.days.ago", "--format=%h %s", "--encoding=UTF-8"]
    try:
        log = git.ask(clone, "log", *options, "HEAD", "--")
    except git.GitError:  # A new branch has no commit yet.
        return []
    return [brief(redact(line)[0], 100) for line in log.split("\n") if line]
