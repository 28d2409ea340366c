"""One plan can span several repositories. Paths compare only within one."""

from hivemind_helper.plan.operation import Repository, Tie

CARRIES_THE_PLAN = "plan"


def named(name: str) -> Repository:
    return {"name": name, "address": "", "root": ""}


def are_same(one: Repository | None, other: Repository | None) -> bool:
    """None is any. A fork has another address, a shallow clone no first commit, and a name may be changed or shared."""
    if one is None or other is None or (one["address"] and one["address"] == other["address"]):
        return True
    return one["root"] == other["root"] if one["root"] and other["root"] else one["name"] == other["name"]


def as_seen_in(here: Repository | None, tie: Tie) -> Tie:
    source = tie.get("source")
    return {**tie, "elsewhere": source["name"]} if source and not are_same(source, here) else tie
