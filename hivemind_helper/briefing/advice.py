"""What a reader is told to do about a change, given where its code is."""

from hivemind_helper.code.breaks.impact import HERE, MERGED, UNMERGED, Standpoint
from hivemind_helper.plan.text import breaking_line, differing, listed, shorten
from hivemind_helper.plan.wording import label, whereabouts, worded
from hivemind_helper.store.records import Followed

_TEXT_BYTES = 400


def where(record: Followed, view: Standpoint) -> str:
    return whereabouts(record["code"], view.is_here(record)) if record["code"] else ""


def what_it_does(record: Followed) -> str:
    """Of a detected change, to follow its author's name."""
    detection, key = record["detection"], f"`{record['key']}`"
    new, old = differing(record["text"], record["was"], _TEXT_BYTES)
    if detection["how"] == "removed":
        return f"removed {key} from {shorten(detection['source'], 200)}"
    if detection["how"] == "renamed":
        return f"renamed {key} to {listed(record['added'])} in {shorten(detection['path'], 200)}"
    verb = "changed" if old else "added the required"
    return worded(f"{verb} {key} in {shorten(detection['path'], 200)}", new, [old and f"was: {old}"])


def out_of_date(record: Followed) -> str:
    """The mark for a contract that describes what a detected change has changed."""
    code = record["code"]
    where = f" on branch {code['branch']}" if code and code["landing"] == "unmerged" and code["branch"] else ""
    return f"out of date: {record['by']} {shorten(what_it_does(record), 200)}{where}"


def headline(record: Followed, view: Standpoint) -> str:
    by, mark, is_detected = record["by"], where(record, view), "detection" in record
    name = f"`{record['key']}`" if is_detected else label(record["kind"], record["key"])
    if record["withdrawn"]:
        stands, gone = differing(record["stands"], record["text"], _TEXT_BYTES)
        outcome = f"the old shape stands: {stands}" if stands else "it no longer holds"
        facts = [gone and f"withdrawn {'shape' if is_detected else 'text'}: {gone}", shorten(record["withdrawn"], 200)]
        return worded(f"↩ Withdrawn: the change by {by} to {name}", outcome, facts, [mark])
    if is_detected:
        return worded(f"⚠️ BREAKING {by} {what_it_does(record)}", "", marks=[mark])
    action = f"{'updated' if record['was'] else 'added'} {name}"
    if record["breaking"]:
        texts = record["text"], record["was"], "" if mark else record["branch"]
        return breaking_line(by, action, *texts, record["inferred"], _TEXT_BYTES, mark)
    return worded(f"🎯 {by} {action}", shorten(record["text"], _TEXT_BYTES), marks=[mark])


def details(record: Followed, headline: str) -> str:
    """Further lines, on what that one does not show."""
    lines = []
    if not record["withdrawn"] and any(name.rpartition(".")[2] not in headline for name in record["removed"]):
        lines.append(
            worded(
                "",
                f"it removes {listed(record['removed'])}",
                [f"now {listed(record['added'])}"] if record["added"] else [],
            )
        )
    if record["origin"] and f"(was: {record['origin']})" not in headline:
        lines.append(f"you have not adapted since it was: {shorten(record['origin'], _TEXT_BYTES)}")
    return "".join(f"\n   {line}" for line in lines)


def places_lines(overlap: list[str], places: list[str], verb: str = "you use it") -> str:
    lines = f"\n   🎯 overlaps your files: {listed(overlap, 3, quote='')}" if overlap else ""
    return lines + (f"\n   {'' if overlap else '🎯 '}{verb}: {listed(places, 8, quote='')}" if places else "")


def what_to_do(record: Followed, view: Standpoint) -> str:
    """For a reader whom it affects. Empty where no code is known."""
    code, stage = record["code"], view.stage(record)
    if record["withdrawn"]:
        first = "This checkout still has the change: pull, then put" if view.is_here(record) else "Put"
        return f"\n   {first} back to the old shape any of these lines that you had adapted."
    if code and stage == UNMERGED:
        source = code["branch"] or "their work"
        if "elsewhere" in code:
            choices = ", or handle both shapes" if record["breaking"] else ""
            return f"\n   It is in repository {code['elsewhere']}, and not merged there yet. Wait for that{choices}."
        build = f"build on {source}" if code["place"] == "host" else f"ask {code['member']} to push {source}"
        if not record["breaking"]:
            return f"\n   This checkout does not have it yet. Wait for the merge, or {build}."
        return f"\n   This checkout still has the old shape. Wait for the merge, {build}, or handle both shapes."
    if not record["breaking"]:
        return "\n   Pull to get it." if stage == MERGED else ""
    receipt = " and call contract_ack" if record["reshaped"] else ""
    advice = {
        MERGED: f"Pull the default branch, then adapt these lines{receipt}.",
        HERE: f"Adapt these lines now{receipt}.",
    }
    return f"\n   {advice[stage]}" if stage in advice else ""
