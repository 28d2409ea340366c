"""The words for a change and for what to do about it, given where its code is."""

from hivemind_helper.code.breaks.impact import HERE, MERGED, UNMERGED, CheckoutView
from hivemind_helper.languages.records import DEFAULT_EXPORT, PASSED_ON, Use
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import default_branch, differing, listed, shorten
from hivemind_helper.plan.wording import is_a_merge_away, label, maker, merge_of, whereabouts, worded
from hivemind_helper.store.records import Change

_TEXT_BYTES = 400
_BREAK_BYTES = 600


def where(change: Change, view: CheckoutView) -> str:
    return whereabouts(change["code"], view.is_here(change)) if change["code"] else ""


def what_it_does(change: Change, keys: list[str] | None = None) -> str:
    """Of a detected change, to follow its author's name. It may speak for several `keys` that have fared alike."""
    detection, key = change["detection"], listed(keys, 8) if keys else f"`{change['key']}`"
    new, old = differing(change["text"], change["was"], _TEXT_BYTES)
    if detection["kind"] == "export" and change["text"]:
        return moved(key, change["was"], change["text"], detection["source"], detection["path"])
    if detection["how"] == "removed":
        return f"removed {key} from {shorten(detection['source'], 200)}"
    if detection["how"] == "renamed":
        return f"renamed {key} to {listed(change['added'])} in {shorten(detection['path'], 200)}"
    verb = "changed" if old else "added the required"
    return worded(f"{verb} {key} in {shorten(detection['path'], 200)}", new, [old and f"was: {old}"])


def moved(key: str, old: str, new: str, source: str, path: str) -> str:
    """Of an export that can still be imported, but not as it was."""
    source, path = shorten(source, 200), shorten(path, 200)
    was, now = ("the default export" if DEFAULT_EXPORT in shape else "a named export" for shape in (old, new))
    if source == path and was != now:
        return f"made {key} {now} of {path}, where it was {was}"
    if source == path:  # Its file is in another namespace now.
        return f"moved {key} in {path}: `{shorten(old, 200)}` is now `{shorten(new, 200)}`"
    form = "" if was == now else f" as {now}"
    if old.startswith(PASSED_ON):
        return f"removed {key} from {source}: import from {path}{form}"
    return f"moved {key} from {source} to {path}{form}"


def outdated_contracts(changes: list[Change]) -> dict[str, list[Change]]:
    """By key, with the detected changes that their texts lack."""
    found: dict[str, list[Change]] = {}
    for change in changes:
        for key in change["detection"]["outdates"] if "detection" in change else ():
            found.setdefault(key, []).append(change)
    return found


def out_of_date(change: Change) -> str:
    """The mark for a contract that describes what a detected change has changed."""
    code = change["code"]
    where = f" on branch {code['branch']}" if code and code["landing"] == "unmerged" and code["branch"] else ""
    by = Seat(change["by"] if code and code.get("in_this_clone") else "").calls((change["by"], change["worktree"]))
    return f"out of date: {by} {shorten(what_it_does(change), 200)}{where}"


def replacing(keys: list[str]) -> str:
    return f" (replacing {listed(keys, 3)})" if keys else ""


def headline(change: Change, view: CheckoutView, limit: int = _BREAK_BYTES, keys: list[str] | None = None) -> str:
    """`limit` is for each of a published break's two texts."""
    by, mark, is_detected = view.author_of(change), where(change, view), "detection" in change
    name = f"`{change['key']}`" if is_detected else label(change["kind"], change["key"])
    if change["withdrawn"]:
        stands, gone = differing(change["stands"], change["text"], _TEXT_BYTES)
        outcome = f"the old shape stands: {stands}" if stands else "it no longer holds"
        facts = [gone and f"withdrawn {'shape' if is_detected else 'text'}: {gone}", shorten(change["withdrawn"], 200)]
        return worded(f"↩ Withdrawn: the change by {by} to {name}", outcome, facts, [mark])
    if is_detected:
        return worded(f"⚠️ BREAKING {by} {what_it_does(change, keys)}", "", marks=[mark])
    replaced = change.get("replaces", [])
    action = f"{'updated' if change['was'] and not replaced else 'added'} {name}{replacing(replaced)}"
    if not change["breaking"]:
        return worded(f"🎯 {by} {action}", shorten(change["text"], _TEXT_BYTES), marks=[mark])
    new, old = differing(change["text"], change["was"], limit)
    published_on = change["branch"] and f"on branch {shorten(change['branch'], 100)}"  # Its code says more.
    marks = [mark or published_on, "inferred" if change["inferred"] else ""]
    return worded(f"⚠️ BREAKING {by} {action}", new, [old and f"was: {old}"], marks)


def details(change: Change) -> list[str]:
    """Further lines, on what a break's headline does not show."""
    lines, shown = [], " ".join([change["key"], change["text"], change["was"], *change.get("replaces", ())])
    if not change["withdrawn"] and any(name.rpartition(".")[2] not in shown for name in change["removed"]):
        now = [f"now {listed(change['added'])}"] if change["added"] else []
        lines.append(worded("", f"it removes {listed(change['removed'])}", now))
    if change["origin"] not in ("", change["was"]):
        lines.append(f"- you have not adapted since it was: {shorten(change['origin'], _TEXT_BYTES)}")
    return lines


def listed_places(places: list[Use]) -> str:
    return listed([*map(str, places)], 8, quote="")


def places_lines(overlap: list[str], places: list[Use], verb: str = "you use it") -> list[str]:
    lines = [f"🎯 overlaps your files: {listed(overlap, 3, quote='')}"] if overlap else []
    return lines + ([f"{'' if overlap else '🎯 '}{verb}: {listed_places(places)}"] if places else [])


def what_to_do(change: Change, view: CheckoutView, how_to_ack: str = "call contract_ack") -> str:
    """For a reader whom it affects. Empty where no code is known."""
    code, stage = change["code"], view.stage(change)
    if change["withdrawn"]:
        catch_up = "merge the default branch" if code and code.get("has_no_host") else "pull"
        first = f"This checkout still has the change: {catch_up}, then put" if view.is_here(change) else "Put"
        return f"{first} back to the old shape any of these lines that you had adapted."
    if code and stage == UNMERGED:
        source = code["branch"] or "their work"
        if "elsewhere" in code:
            choices = ", or handle both shapes" if change["breaking"] else ""
            return f"It is in repository {code['elsewhere']}, and not merged there yet. Wait for that{choices}."
        build = f"build on {source}"
        if is_a_merge_away(code):
            build = f"build on it with `{merge_of(code)}`"
        elif code.get("in_this_clone") and code["place"] == "tree":
            build = f"ask {maker(code)} to commit it"
        elif code.get("on_fork") and code["place"] != "host":
            build = f"{build} from the fork of {code['member']}"
        elif code["place"] != "host":
            build = f"ask {code['member']} to push {source}"
        if not change["breaking"]:
            return f"This checkout does not have it yet. Wait for the merge, or {build}."
        return f"This checkout still has the old shape. Wait for the merge, {build}, or handle both shapes."
    pull = f"Pull {default_branch(code.get('into', '') if code else '')}"
    fetch = f"Run `{merge_of(code)}`" if code and is_a_merge_away(code) else pull
    if not change["breaking"]:
        return f"{fetch} to get it." if stage == MERGED else ""
    receipt = f" and {how_to_ack}" if change["reshaped"] else ""
    if stage == MERGED:
        return f"{fetch}, then adapt these lines{receipt}."
    return f"Adapt these lines now{receipt}." if stage == HERE else ""
