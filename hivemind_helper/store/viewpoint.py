"""Code as this clone sees it. The log says where it is for the team, and the clone may know more."""

from typing import NamedTuple

from hivemind_helper.clone.location import Clone
from hivemind_helper.plan.operation import AnyCode, Repository, Tie
from hivemind_helper.store.local_merges import LocalMerge


class Viewpoint(NamedTuple):
    clone: Clone
    member: str
    repository: Repository
    has_host: bool
    merges: dict[str, LocalMerge]  # by version

    def on(self, tie: Tie) -> Tie:
        seen, merge = self.placed(tie), self.merges.get(tie["of"])
        if tie["landing"] != "unmerged" or not merge or merge["landing"] != "merged":
            return seen
        seen["commit"], seen["into"], seen["merged_here_at"] = merge["commit"], merge["into"], merge["at"]
        return {**seen, "landing": "merged"}

    def placed(self, code: AnyCode) -> AnyCode:
        seen = code.copy()
        if code["member"] == self.member:
            seen["in_this_clone"] = True
        if not self.has_host:
            seen["has_no_host"] = True
        return seen
