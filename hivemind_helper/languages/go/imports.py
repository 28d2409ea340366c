"""Where a Go import leads: to a folder."""

import re
from functools import cached_property
from posixpath import dirname, join, normpath

from hivemind_helper.languages.limits import text_or_empty
from hivemind_helper.languages.resolver import FOREIGN, ModuleResolver, upwards


class GoResolver(ModuleResolver):
    def _find(self, folder: str, module: str) -> str:
        for root in upwards(module):
            if root in self._roots:
                return normpath(join(self._roots[root], module[len(root) + 1 :]))
        tails = () if self._roots else (module.split("/", cut)[-1] for cut in range(module.count("/") + 1))
        return next((tail for tail in tails if tail in self._packages), FOREIGN)

    def files(self, place: str) -> list[str]:
        return self._packages.get(place, [])

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._ending_in(".go"):
            found.setdefault(dirname(path) or ".", []).append(path)
        return found

    @cached_property
    def _roots(self) -> dict[str, str]:
        """The folder of each `go.mod`, by the name that it declares."""
        texts = {dirname(path): text_or_empty(self._project, path) for path in self._ending_in("go.mod")}
        return {head[1]: folder for folder, text in texts.items() if (head := re.search(r"(?m)^module\s+(\S+)", text))}
