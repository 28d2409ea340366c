"""Which public names each commit takes away, and which files used them."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import gettempdir
from typing import Literal, NotRequired, TypedDict

from benchmarks.names.labeller import LANGUAGES, SOURCES, Labeller, Language, Name, started
from benchmarks.names.project import PUBLIC, Project, is_product
from hivemind_helper.code.trees import Changed, Trees


class Label(TypedDict):
    name: str  # qualified
    key: str  # `Type`, `Type.member` or `function`
    fate: Literal["gone", "moved"]  # moved: to another package, namespace or module
    defined_in: list[str]
    edited: list[str]  # the files in which the commit takes a mention away
    referring: NotRequired[list[str]]  # those in which the compiler resolves a reference to it


class Labelled(TypedDict):
    commit: str
    parent: str
    parses: bool
    loses_a_name: bool  # or narrows one. Any that is not private counts, also if it is no label.
    labels: list[Label]


def _lost(before: Project, after: Project, paths: set[str]) -> list[Name]:
    """Those that became less visible, or went. A member goes with its type, and with the base that also had it."""
    candidates = [name for name, files in before.files.items() if files & paths and before.kinds[name] != "borrowed"]
    lost = {name for name in candidates if after.access(name) < before.access(name)}

    def is_told_above(name: Name) -> bool:
        owners = [name[:end] for end in range(1, len(name)) if before.kinds.get(name[:end]) == "type"]
        return not lost.isdisjoint([*owners, *before.inherited(name)])

    return sorted(name for name in lost if not is_told_above(name))


def _may_remain(name: Name, before: Project, after: Project) -> bool:
    owner = name[:-1]
    return name in after.kinds or bool(after.foreign_bases(owner) - before.foreign_bases(owner))


def _label(name: Name, before: Project, after: Project, changed: list[Changed], labeller: Labeller) -> Label:
    key = name[-2:] if before.kinds[name] == "member" else name[-1:]
    arrived = [each for each in after.kinds.keys() - before.kinds.keys() if after.kinds[each] == before.kinds[name]]
    is_moved = any(each[-len(key) :] == key for each in arrived)
    edited = []
    for file in changed:
        old, new = (Counter(labeller.lines_with(name[-1], blob)) for blob in (file.old, file.new))
        # A neighbour of a moved name loses no mention: it gains an import.
        if old - new or (is_moved and old and new - old):
            edited.append(file.source)
    return Label(
        name=".".join(name),
        key=".".join(key),
        fate="moved" if is_moved else "gone",
        defined_in=sorted(before.files[name]),
        edited=edited,
    )


def _labelled(commit: str, parent: str, trees: Trees, language: Language, labeller: Labeller) -> Labelled:
    ending = language.ending
    changed = [file for file in trees.changed(parent, commit) if (file.source or file.path).endswith(ending)]
    product = [file for file in changed if is_product(file.source, ending) or is_product(file.path, ending)]
    sides = [(labeller.read(file.old), labeller.read(file.new)) for file in product]
    parses = not any(old.has_error or new.has_error for old, new in sides)
    result = Labelled(commit=commit, parent=parent, parses=parses, loses_a_name=False, labels=[])
    stays_in_place = all(file.source in ("", file.path) for file in product)
    if not parses or (stays_in_place and all(set(old.declared) <= set(new.declared) for old, new in sides)):
        return result
    before, after = (Project(labeller, trees, each, ending) for each in (parent, commit))
    lost = _lost(before, after, {file.source for file in product})
    tests = [labeller.read(file.new) for file in changed if not is_product(file.path, ending)]
    in_tests = {each.name for parsed in tests for each in parsed.declared}
    removed = [name for name in lost if name not in in_tests and not _may_remain(name, before, after)]
    labels = [_label(name, before, after, changed, labeller) for name in removed if before.access(name) == PUBLIC]
    if labels and language.resolves:
        references = labeller.references(before.blobs, [label["name"] for label in labels])
        for label in labels:
            label["referring"] = sorted(references[label["name"]])
    return result | {"loses_a_name": bool(lost), "labels": labels}


def _commits(trees: Trees, ending: str) -> Iterator[tuple[str, str]]:
    """Those that change the product in this language, the latest first, without merges. Each with its parent."""
    for row in trees.ask("rev-list", "--no-merges", "--min-parents=1", "--parents", "HEAD").splitlines():
        commit, parent = row.split()
        if any(is_product(path, ending) for path in trees.paths_changed(parent, commit)):
            yield commit, parent


def history(trees: Trees, language: str, count: int) -> list[Labelled]:
    """Kept in the temporary folder until the project or the labelling changes, as it takes minutes."""
    here = Path(__file__)
    code = [here, here.with_name("project.py"), here.with_name("labeller.py")]
    code += [path for path in SOURCES.iterdir() if path.name.lower().startswith(language)]
    version = hashlib.sha256(b"".join(path.read_bytes() for path in code)).hexdigest()[:12]
    cache = Path(gettempdir(), f"hivemind-names-{language}-{trees.commit('HEAD')[:12]}-{count}-{version}.json")
    if not cache.exists():
        chosen = LANGUAGES[language]
        with started(chosen, trees) as labeller:
            commits = islice(_commits(trees, chosen.ending), count)
            found = [_labelled(commit, parent, trees, chosen, labeller) for commit, parent in commits]
        cache.write_text(json.dumps(found), encoding="utf-8")
    kept: list[Labelled] = json.loads(cache.read_text(encoding="utf-8"))
    return kept
