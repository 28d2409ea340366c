"""From the steps of a turn to the part that is sent: redacted, free of our own text, and within a budget."""

import os
import re
from typing import Literal

from pydantic import BaseModel

from hivemind_helper.agents.transcript import TurnStep
from hivemind_helper.clone import git
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.curator import worth
from hivemind_helper.plan.text import brief, clean, clean_lines
from hivemind_helper.store.redaction import redact

BUDGET = 6000  # bytes; docs/internals/extraction.md has the arithmetic
GAP = "[…]"
_NAMES_BYTES = 300
_SMALLEST_BYTES = 120
_ENDING_BYTES = 900
_INTERFACE_FILE = re.compile(
    r"api|schema|route|model|types?\b|migrat|proto|graphql|config|settings|\.env|\.sql|\.d\.ts|contract|event|dto", re.I
)
_SIDE_FILE = re.compile(r"(^|[/_.])(tests?|spec|fixtures?|snapshots?)[/_.]|\.(s?css|svg|snap)$", re.I)
_NAME_ONLY = re.compile(r"(\.lock|-lock\.\w+|\.sum|\.min\.\w+|\.map|\.pem|\.key|(^|/)id_\w+|\.npmrc|\.netrc)$")
_ENV_FILE = re.compile(r"(^|/)\.env[^/]*$|\.env$")
_DECLARATION = re.compile(
    r"^[+-]\s*(@|(export|pub|public|def|async|class|interface|type|enum|struct|func|message|rpc|model|create|alter)\b)"
    r"|environ|getenv|process\.env|\.(get|post|put|patch|delete)\([\"'`]/",
    re.IGNORECASE,
)
# An agent may repeat what we told it: a marked block, or single lines in the form that changes have.
_INJECTED = re.compile(
    r"\[hivemind\].*(?:\n.+)*|^.*(?:⚠️? BREAKING |🎯 \(|\[inferred\]|-[0-9a-f]{6} \w+ (?:\w+ )?\w+ `).*$", re.MULTILINE
)


class Passage(BaseModel):
    kind: Literal["prompt", "reply", "edit", "command", "earlier", "files"]
    text: str
    path: str = ""

    def rendered(self) -> str:
        """Each line of text is behind a bar, so that none can pass for a heading."""
        headings = {"prompt": "USER", "reply": "AGENT", "command": "RAN", "earlier": "AGENT, EARLIER"}
        heading = headings.get(self.kind) or (f"EDITED {self.path}" if self.path else "ALSO EDITED")
        return "\n".join([heading, *(f"|{line}" for line in self.text.split("\n") if line.strip())])

    @property
    def size(self) -> int:
        return len(self.rendered().encode()) + 1


def shareable(clone: Clone, steps: list[TurnStep]) -> list[TurnStep]:
    """Without edits that failed, or that are not to the team's files. Paths become relative."""
    for step in steps:
        if step.kind == "edit":
            step.path = "" if step.failed else _team_path(clone, step.path)
    allowed = set(git.not_ignored(clone, [step.path for step in steps if step.path]))
    return [step for step in steps if step.kind != "edit" or step.path in allowed]


def _team_path(clone: Clone, path: str) -> str:
    if "\0" in path or len(path) > 1000:
        return ""
    worktree = locate(os.path.dirname(os.path.join(clone.root, path)))  # A subagent may have one of its own.
    ours = worktree is not None and worktree.common_dir == clone.common_dir
    return (worktree.relative(path, clone.root) if worktree and ours else None) or ""


def condense(steps: list[TurnStep], root: str) -> list[Passage]:
    """The most useful steps that fit, in their order."""
    parts: dict[int, Passage] = {}
    room = BUDGET - _NAMES_BYTES
    for number, limit in _by_usefulness(steps):
        if room < _SMALLEST_BYTES:
            break
        part = _passage(steps[number], root, min(limit, room))
        if part and part.size <= room and part not in parts.values():
            parts[number], room = part, room - part.size
    shown = {steps[number].path for number in parts}
    if others := [path for path in dict.fromkeys(step.path for step in steps) if path and path not in shown]:
        parts[len(steps)] = Passage(kind="files", text=clip(clean(redact(" ".join(others[:50]))[0]), _NAMES_BYTES - 20))
    return [parts[number] for number in sorted(parts)]


def _by_usefulness(steps: list[TurnStep]) -> list[tuple[int, int]]:
    """Each step's number and its most bytes. Among equals the later comes first, as it is nearer the final state.

    Rank 0 is the first and the latest prompts, 1 the final reply, 2 commits and what a prompt answers, 3 to 5 edits by
    their signs of an interface, 6 other commands, 7 other replies, and 8 tests and styles.
    """
    of_kind = {kind: [n for n, step in enumerate(steps) if step.kind == kind] for kind in ("prompt", "reply", "edit")}
    prompt_bytes = max(300, 1600 // max(1, len(of_kind["prompt"])))
    edit_bytes = max(450, 3200 // max(1, len(of_kind["edit"])))
    earlier_bytes = max(300, (_ENDING_BYTES + 200) // max(1, sum(step.kind == "earlier" for step in steps)))
    ranked = []
    for number, step in enumerate(steps):
        if step.kind == "prompt":
            rank, limit = (0 if number in of_kind["prompt"][:1] + of_kind["prompt"][-4:] else 5), prompt_bytes
        elif step.kind == "earlier":
            rank, limit = 2, earlier_bytes
        elif step.kind == "reply":
            rank, limit = (1, 1300) if number == of_kind["reply"][-1] else (7, 300)
        elif step.kind == "edit" and not _NAME_ONLY.search(step.path):
            declares = any(map(_DECLARATION.search, step.text[:4000].split("\n")))
            signs = [sign for sign in (declares, _INTERFACE_FILE.search(step.path)) if sign]
            rank, limit = 8 if _SIDE_FILE.search(step.path) else 5 - len(signs), edit_bytes
        elif step.kind == "command" and worth.changes_something(step.text) and not worth.is_ours(step.text):
            rank, limit = (2, 300) if worth.is_commit(step.text) else (6, 800 if "<<" in step.text else 200)
        else:
            continue
        ranked.append((rank, -number, limit))
    return [(-negated, limit) for _, negated, limit in sorted(ranked)[:200]]


def _passage(step: TurnStep, root: str, limit: int) -> Passage | None:
    if step.kind == "look":
        return None
    text = step.text.replace(f"{root}/", "")
    if _ENV_FILE.search(step.path):
        text = "\n".join(re.findall(r"^[+-](?:export )?[A-Z][A-Z0-9_]*=", text, re.MULTILINE))
    text = sendable(text)
    if step.kind == "edit":
        text = _declarations_first(text, limit)
    if not text and step.kind != "edit":
        return None
    text = clip(text, limit) + (" (failed)" if step.failed else "")
    part = Passage(kind=step.kind, text=text, path=clean(redact(step.path)[0])[:200])
    part.text = clip(part.text, max(40, limit - part.size + len(part.text.encode())))  # Heading and bars count too.
    return part


def sendable(text: str) -> str:
    """Redacted before anything is cut, since half a secret would pass for an ordinary word."""
    lines = clean_lines(redact(_INJECTED.sub("", text))[0])
    return "\n".join(line for line in lines if line.strip())


def ending(reply: str) -> str:
    """Where a reply has its proposal or its options. It is fit to be sent, and so to be kept."""
    data = sendable(reply).encode()
    return data.decode() if len(data) <= _ENDING_BYTES else f"{GAP} {data[-_ENDING_BYTES:].decode(errors='ignore')}"


def _declarations_first(diff: str, limit: int) -> str:
    """Of a diff that is too long: declarations, then the lines that follow each, as far as they fit."""
    if len(diff.encode()) <= limit:
        return diff
    lines = [clip(line, 200) for line in diff.split("\n")]
    distances, distance = [], 0
    for line in lines:
        distance = 0 if _DECLARATION.search(line) else distance + 1
        distances.append(distance)
    kept, room = set(), limit - 60
    for number in sorted(range(len(lines)), key=distances.__getitem__):
        room -= len(lines[number].encode()) + (2 if number - 1 in kept else 9)
        if room < 0:
            break
        kept.add(number)
    return "\n".join(line if n in kept else GAP for n, line in enumerate(lines) if n in kept or n - 1 in kept)


def clip(text: str, limit: int) -> str:
    """The beginning and the end, where requests and conclusions are."""
    data = text.encode()
    if len(data) <= limit:
        return text
    tail = (limit - 7) // 3
    beginning, end = data[: limit - 7 - tail], data[len(data) - tail :]
    return f"{beginning.decode(errors='ignore')} {GAP} {end.decode(errors='ignore')}"


def recent_commits(clone: Clone, count: int, days: int) -> list[str]:
    """Evidence of what is finished: hash and subject, latest first. A model has no need of the author."""
    options = ["--no-merges", f"--max-count={count}", f"--since={days}.days.ago", "--format=%h %s", "--encoding=UTF-8"]
    try:
        log = git.ask(clone, "log", *options, "HEAD", "--")
    except git.GitError:  # A new branch has no commit yet.
        return []
    return [brief(redact(line)[0], 100) for line in log.split("\n") if line]
