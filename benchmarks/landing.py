"""Landing states on real history: `python -m benchmarks.landing CHECKOUT [COMMITS] [SEED]`.

The project's latest commits are replayed in episodes. Some go straight to main, and the others become branches of one
to three commits, each in a clone of its own, with a finished task and a contract on one of its files. A host then
merges, squashes, rebases, deletes or reverts them, or forces their merge off again. After some merges it moves or
reformats the contract's file. A teammate who never fetches is asked after half of the events.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import stage
from hivemind_helper.code.diffs import is_generated
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.plan.editing import Addition
from hivemind_helper.plan.operation import UNDONE_LANDINGS

_EPISODE_COMMITS = 16
_OPEN_BRANCHES = 3
_FATES = ("merge", "squash", "rebase", "abandon", "revert", "force off")
_REVIEWED, _OFFLINE, _STRAIGHT_TO_MAIN, _KEPT, _REWORKED = 0.3, 0.5, 0.2, 0.3, 0.5  # shares


def _git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True).stdout.decode(
        errors="replace"
    )


def _tries(folder: Path, *arguments: str) -> bool:
    """Afterwards the work tree is clean either way."""
    before = _git(folder, "rev-parse", "HEAD").strip()
    failed = subprocess.run(["git", *arguments], cwd=folder, capture_output=True).returncode
    if failed:
        subprocess.run(["git", arguments[0], "--abort"], cwd=folder, capture_output=True)
        _git(folder, "reset", "--quiet", "--hard", before)
    return not failed


@dataclass
class Branch:
    name: str
    author: Path
    commits: list[str]
    is_online: bool
    path: str  # of its contract
    truth: str = "unmerged"
    story: list[str] = field(default_factory=list)
    wrong: dict[str, str] = field(default_factory=dict)  # by kind of entry: the first wrong answer


class Episode:
    def __init__(self, source: Path, folder: Path, start: str, chance: random.Random) -> None:
        self._folder, self._chance, self._origin = folder, chance, folder / "origin.git"
        self.branches: list[Branch] = []
        self.played = 0
        _git(folder, "init", "--quiet", "--bare", "--initial-branch=main", "origin.git")
        objects = source / _git(source, "rev-parse", "--git-path", "objects").strip()
        (self._origin / "objects/info/alternates").write_text(f"{objects}\n", encoding="utf-8")
        _git(self._origin, "update-ref", "refs/heads/main", start)
        self._host, self._reader = self._clone("host"), self._clone("reader")

    def _clone(self, name: str) -> Path:
        _git(self._folder, "clone", "--quiet", "--shared", f"--config=user.name={name}", "origin.git", name)
        return self._folder / name

    def play(self, commits: list[str]) -> None:
        while commits:
            if self._chance.random() < _STRAIGHT_TO_MAIN:
                self.played += self._apply(self._host, commits.pop(0))
                _git(self._host, "push", "--quiet", "origin", "main")
            else:
                count = self._chance.choice((1, 1, 2, 3))
                self._open(commits[:count])
                del commits[:count]
            self._sometimes_ask()
            while len(waiting := self._unmerged()) > (_OPEN_BRANCHES if commits else 0):
                self._end(self._chance.choice(waiting))
                self._sometimes_ask()
        self._ask()

    def _unmerged(self) -> list[Branch]:
        return [branch for branch in self.branches if branch.truth == "unmerged"]

    def _apply(self, clone: Path, commit: str) -> bool:
        """One that rests on work which has not been merged here may not apply."""
        return _tries(clone, "cherry-pick", "--mainline=1", commit)

    def _open(self, commits: list[str]) -> None:
        name = f"b{commits[0][:8]}"
        author = self._clone(name)
        _git(author, "switch", "--quiet", "--create", name)
        applied = [commit for commit in commits if self._apply(author, commit)]
        changed = _git(author, "diff", "--numstat", "-z", "--no-renames", "origin/main").split("\0")[:-1]
        paths = [row.split("\t")[2] for row in changed if not row.startswith("0\t0\t")]
        if not (paths := [path for path in paths if not is_generated(path)]):
            return
        _git(author, "push", "--quiet", "--set-upstream", "origin", name)
        hive = _hive(author)
        hive.sync()
        hive.add(Addition("task", name, "Replayed work"))
        hive.finish(name)
        path = self._chance.choice(paths)
        hive.add(Addition("contract", f"file of {name}", "Its new shape", True, [path]))
        hive.sync()
        self.branches.append(Branch(name, author, applied, self._chance.random() > _OFFLINE, path))
        self.played += len(applied)

    def _end(self, branch: Branch) -> None:
        host, fate = self._host, self._chance.choice(_FATES)
        _git(host, "fetch", "--quiet", "--prune")
        before = _git(host, "rev-parse", "main").strip()
        if fate != "abandon" and self._chance.random() < _REVIEWED and self._review(branch):
            branch.story.append("review fix")
        way = self._chance.choice(_FATES[:3]) if fate in ("revert", "force off") else fate
        merged = way != "abandon" and self._merge(branch.name, way)
        branch.truth = "merged" if merged else "abandoned"
        branch.story.append(way if merged else "abandon")
        deleted = [] if merged and fate != "force off" and self._chance.random() < _KEPT else [f":{branch.name}"]
        _git(host, "push", "--quiet", "origin", "main", *deleted)
        if merged and fate == "revert":
            self._sometimes_ask()
            _git(host, "restore", "--staged", "--worktree", f"--source={before}", ":/")
            _git(host, "commit", "--quiet", "--message=Revert")
            _git(host, "push", "--quiet", "origin", "main")
            branch.truth = "reverted"
            branch.story.append("revert")
        elif merged and fate == "force off":
            self._ask()
            _git(host, "reset", "--quiet", "--hard", before)
            _git(host, "push", "--quiet", "--force", "origin", "main")
            branch.truth = "reverted"
            branch.story.append(fate)
        elif merged and self._chance.random() < _REWORKED and (host / branch.path).is_file():
            self._sometimes_ask()
            branch.story.append(self._rework(branch.path, before))
        if branch.is_online:
            _git(branch.author, "switch", "--quiet", "main")
            _git(branch.author, "branch", "--quiet", "-D", branch.name)
            _hive(branch.author).sync()

    def _merge(self, name: str, way: str) -> bool:
        """One that conflicts is given up."""
        host, source = self._host, f"origin/{name}"
        if way == "merge":
            return _tries(host, "merge", "--no-ff", "--no-edit", source)
        if way == "squash":
            return _tries(host, "merge", "--squash", source) and _tries(host, "commit", "--message=Squash")
        return _tries(host, "cherry-pick", f"main..{source}")

    def _review(self, branch: Branch) -> bool:
        """On the host, one word is changed in one of the lines that the branch adds."""
        host = self._host
        patch = _git(host, "diff", "--unified=0", "--no-renames", f"main...origin/{branch.name}")
        added, path = [], ""
        for line in patch.split("\n"):
            path = line[6:] if line.startswith("+++ b/") else path
            if line.startswith("+") and not line.startswith("+++") and re.search("[A-Za-z]{3}", line):
                added.append((path, line[1:]))
        if not added:
            return False
        path, line = self._chance.choice(added)
        word = self._chance.choice([*re.finditer("[A-Za-z]{3,}", line)])
        _git(host, "switch", "--quiet", "--detach", f"origin/{branch.name}")
        if (file := host / path).is_file():
            fixed = f"{line[: word.start()]}reviewed{line[word.end() :]}"
            file.write_bytes(file.read_bytes().replace(line.encode(), fixed.encode(), 1))
        done = _tries(host, "commit", "--all", "--message=Review fix")
        _git(host, "push", "--quiet", "origin", f"HEAD:{branch.name}")
        _git(host, "switch", "--quiet", "main")
        return done

    def _rework(self, path: str, before: str) -> str:
        """The code stays on main, with other quotes, in another file, or both. The rest of its file may stay behind."""
        host, how = self._host, self._chance.choice(("reformat", "move", "move and reformat", "extract and reformat"))
        file, target = host / path, (host / path).with_name(f"moved_{Path(path).name}")
        data = file.read_bytes()
        if how.startswith("extract"):
            patch = _git(host, "diff", "--unified=0", "--no-renames", before, "HEAD", "--", path).split("\n")
            added = [line[1:] for line in patch if line.startswith("+") and not line.startswith("+++")]
            only_adds = not any(line.startswith("-") and not line.startswith("---") for line in patch)
            if only_adds and added:
                _git(host, "restore", "--staged", "--worktree", f"--source={before}", "--", path)
                data = "\n".join([*added, ""]).encode()
            else:
                how = "move and reformat"
        if how.startswith("move"):
            file.unlink()
        if "reformat" in how:
            data = data.translate(bytes.maketrans(b"'\"", b"\"'")).replace(b"\t", b"    ")
        (file if how == "reformat" else target).write_bytes(data)
        _git(host, "add", "--all")
        _git(host, "commit", "--quiet", "--allow-empty", "--message=Rework")
        _git(host, "push", "--quiet", "origin", "main")
        return how

    def _sometimes_ask(self) -> None:
        if self._chance.random() < 0.5:
            self._ask()

    def _ask(self) -> None:
        hive = _hive(self._reader)
        hive.sync()
        answers = {entry.key: entry.landing for entry in hive.read(lambda plan: plan.all_entries())}
        for branch in self.branches:
            for kind, key in (("task", branch.name), ("contract", f"file of {branch.name}")):
                is_grave = answers[key] in ("merged", *UNDONE_LANDINGS)
                if answers[key] != branch.truth and (kind not in branch.wrong or is_grave):
                    branch.wrong[kind] = f"{answers[key]} for {branch.truth}"


def _hive(folder: Path) -> Hive:
    return Hive(find_clone(str(folder)))


def replay(source: Path, wanted: int, seed: int) -> tuple[list[Branch], int]:
    """From the latest commits backwards, until enough have applied. Also returns how many did."""
    history = _git(source, "rev-list", "--first-parent", "HEAD").split()
    branches, played = list[Branch](), 0
    for end in range(0, len(history) - _EPISODE_COMMITS, _EPISODE_COMMITS):
        with tempfile.TemporaryDirectory(prefix="hivemind-landing-") as folder:
            episode = Episode(source, Path(folder), history[end + _EPISODE_COMMITS], random.Random(f"{seed} {end}"))
            episode.play(history[end : end + _EPISODE_COMMITS][::-1])
        branches, played = branches + episode.branches, played + episode.played
        if sum(len(branch.commits) for branch in branches) >= wanted:
            break
    return branches, played


def main() -> None:
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    source, (wanted, seed) = Path(sys.argv[1]).resolve(), map(int, [*sys.argv[2:], *["300", "1"][len(sys.argv) - 2 :]])
    with stage.sealed_home() as home:
        Path(home, ".gitconfig").write_text("[user]\nemail = someone@example.invalid\n", encoding="utf-8")
        os.environ["HIVEMIND_SYNC"] = "manual"
        branches, played = replay(source, wanted, seed)
    for branch in branches:
        for kind, answer in branch.wrong.items():
            print(
                f"{kind} of {' '.join(commit[:8] for commit in branch.commits)} ({', '.join(branch.story)}): {answer}"
            )
    on_branches, fates = sum(len(b.commits) for b in branches), Counter(branch.truth for branch in branches)
    print(f"{played} commits, {on_branches} of them on {len(branches)} branches: {dict(fates)}")
    for kind in ("task", "contract"):
        right = sum(kind not in branch.wrong for branch in branches)
        figure = f"{right} of {len(branches)}, {right / len(branches):.1%}"
        stage.report(f"Right at every look, {kind}s", figure, "≥ 99%", right >= 0.99 * len(branches))
    falsely = sum(answer.startswith("merged") for branch in branches for answer in branch.wrong.values())
    stage.report("Said to be merged, and not", str(falsely), "0", not falsely)
    pattern = f"({'|'.join(UNDONE_LANDINGS)}) for (un)?merged"
    withdrawn = sum(bool(re.fullmatch(pattern, branch.wrong.get("contract", ""))) for branch in branches)
    stage.report("Contracts withdrawn while their code lives", str(withdrawn), "0", not withdrawn)
    print(
        f"After a merge: {dict(Counter(branch.story[-1] for branch in branches if branch.story[-1] not in _FATES[:4]))}"
    )


if __name__ == "__main__":
    main()
