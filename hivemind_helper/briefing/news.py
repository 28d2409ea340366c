"""What has changed in the plan since a reader's last step: collapsed to one item for each entry, ranked and worded."""

from functools import reduce

from hivemind_helper.briefing.advice import replacing
from hivemind_helper.briefing.breaks import break_item
from hivemind_helper.briefing.inbox import Inbox, Item, Rank, fitting, heading
from hivemind_helper.briefing.routine import can_wait
from hivemind_helper.clone.session import break_fact, session_of, works_for
from hivemind_helper.plan.member import takes_up_an_import
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import (
    BUDGET,
    FRAMING,
    HOW_TO_ANSWER,
    competing_goals,
    differing,
    indented,
    lost_claim,
    shorten,
    size,
    text_conflict,
)
from hivemind_helper.plan.wording import label, verb, whereabouts, worded
from hivemind_helper.store.records import EntryState, NewBreak, News

HEADER = heading("The shared plan changed.")
_TEXT_BYTES = 400
_MAX_ITEMS = 100  # Past that, one briefing serves better.
_MAX_HELD = 50  # So many are sent on their own, well before a briefing would take their place.
_HELD, _PROMISED = "held news", "promised"


def take_in(inbox: Inbox, *, own_tool_just_ran: bool) -> None:
    """Make what has arrived pending, and note what this session has recorded."""
    reader, session = inbox.reader, inbox.session
    if not inbox.has_place or reader.position >= inbox.pulse.latest_news[1]:
        return
    for number, news in inbox.news.items():
        if number <= reader.position:
            continue
        is_this_clones = news["by"][0] == inbox.member
        # Where the server could not tell who called, the hook that follows the call can.
        untied = inbox.holds(*news["by"]) and own_tool_just_ran and news["source"] == "agent" and not news["session"]
        if untied or (is_this_clones and session_of(news["session"]) == session.name):
            session.turn_records = [*session.turn_records[-50:], f"{news['kind']}:{news['key']}"]
        if _is_own(news, inbox) and news["breaking"]:
            reader.learn([break_fact(news["breaking"]["id"])])
        if (untied or _is_own(news, inbox)) and _is_for_us(news, inbox):
            reader.learn([news["text_fact"], *news["mail_facts"]])
        if not untied and (reader.pending or not _is_own(news, inbox)):  # Its own may cancel what is pending.
            reader.pending.append(number)
        reader.position = number


def is_far_behind(inbox: Inbox, resuming: bool) -> bool:
    """A session that resumes gets just one reply, of whichever kind holds all."""
    if len(inbox.reader.pending) <= (0 if resuming else _MAX_ITEMS) or (is_held(inbox) and not resuming):
        return False
    items = pending_items(inbox)
    return len(items) > (len(fitting(items, HEADER, BUDGET - size(FRAMING))) if resuming else _MAX_ITEMS)


def tell_news(inbox: Inbox, budget: int, *, may_hold: bool = False) -> str:
    """With `may_hold`, nothing is told if all of it can wait. It then stays pending."""
    if may_hold and is_held(inbox):
        return ""
    reader, items = inbox.reader, pending_items(inbox)
    reader.pending = sorted(number for item in items for number in item.news)
    is_routine = 0 < len(items) < _MAX_HELD and all(item.can_wait for item in items)
    if may_hold and is_routine and not inbox.is_settled(_HELD, _PROMISED):
        reader.settled[_HELD] = _grounds_for_holding(inbox)
        return ""
    text = inbox.tell(items, HEADER, budget)
    if not reader.pending:
        reader.settled.pop(_HELD, None)
    elif text:  # It says that the rest comes at the next step.
        reader.settled[_HELD] = _PROMISED
    return text


def is_held(inbox: Inbox) -> bool:
    """Whether all the pending news can wait, as an earlier step found. So this one need not read the index."""
    return bool(inbox.reader.pending) and inbox.is_settled(_HELD, _grounds_for_holding(inbox))


def _grounds_for_holding(inbox: Inbox) -> str:
    """The news may come to touch the reader when the plan changes, or it edits another file, or begins to wait."""
    session = inbox.session
    return repr((inbox.reader.feed, inbox.reader.position, session.touched[-1:], session.wait.get("since")))


def pending_items(inbox: Inbox) -> list[Item]:
    """Most important first."""
    by_entry: dict[tuple[str, str], dict[int, News]] = {}
    for number in inbox.reader.pending if inbox.has_place else ():
        news = inbox.news[number]
        name = news["kind"], news["key"]
        if not _is_own(news, inbox):
            by_entry.setdefault(name, {})[number] = news
        elif name in by_entry and [*by_entry[name].values()][-1]["after"]["text"] != news["after"]["text"]:
            del by_entry[name]  # It was shown the teammate's text, and wrote over it.
        elif name in by_entry and _overtakes(news, [*by_entry[name].values()], inbox):
            del by_entry[name]
    net = [(_collapsed([*arrived.values()]), [*arrived]) for arrived in by_entry.values()]
    items, warned = list[Item](), set[str]()
    # Breaking changes have first call on the scan's allowance.
    for news, numbers in sorted(net, key=lambda pair: not pair[0]["breaking"]):
        if item := _item(news, inbox, is_one_write=len(numbers) == 1):
            item.news = numbers
            item.line = indented(item.line, *(each for each in news["crossings"] if each not in warned))
            item.rank = min(item.rank, Rank.FOR_YOU) if news["crossings"] else item.rank
            item.can_wait = item.rank == Rank.ROUTINE and can_wait(news, inbox)
            warned.update(news["crossings"])
            items.append(item)
    return sorted(items, key=lambda item: (item.rank, not item.affects_us))


def _is_own(news: News, inbox: Inbox) -> bool:
    return news["by"][0] == inbox.member and news["session"] == inbox.name


def _overtakes(own: News, earlier: list[News], inbox: Inbox) -> bool:
    """A task's release must not be told after the reader has claimed it, nor its finish once it has reopened it."""
    return own["after"]["status"] != earlier[-1]["after"]["status"] and can_wait(_collapsed(earlier), inbox)


def _is_for_us(news: News, inbox: Inbox) -> bool:
    return news["for_us"] and inbox.is_meant(news["only_for"])


def _collapsed(arrived: list[News]) -> News:
    """The net change to one entry."""
    return _credited({**reduce(_merged, arrived), "breaking": _standing_break(arrived)})


def _merged(first: News, last: News) -> News:
    net = last.copy()
    net["before"], net["writers"] = first["before"], first["writers"] | last["writers"]
    net["only_withdraws"] = first["only_withdraws"] and last["only_withdraws"]
    net["symbols"] = list(dict.fromkeys([*first["symbols"], *last["symbols"]]))
    net["paths"] = list(dict.fromkeys([*first["paths"], *last["paths"]]))
    net["replaces"] = last["replaces"] or first["replaces"]
    net["for_us"] = first["for_us"] or last["for_us"]
    net["freed"] = last["freed"] or first["freed"]
    if first["before"] and last["before"] and last["after"]["reason"]:
        statuses = first["before"]["status"], last["before"]["status"], last["after"]["status"]
        if statuses == ("open", "doing", "open"):  # The claim cancels out, but the reason is that of a release.
            net["before"] = {**first["before"], "status": "doing"}
    if last["after"]["details"] == first["after"]["details"] and last["after"]["status"] == first["after"]["status"]:
        net["circle"] = last["circle"] or first["circle"]
    return net


def _standing_break(arrived: list[News]) -> NewBreak | None:
    """The latest that has been neither withdrawn nor changed back."""
    standing, known = list[NewBreak](), arrived[0]["before"] and arrived[0]["before"]["text"]
    texts = dict[Seat, str]()  # the latest of each writer
    for earlier, news in zip([arrived[0], *arrived], arrived, strict=False):
        standing = [each for each in (*standing, news["breaking"]) if each and each["id"] not in news["withdrawn"]]
        if known == news["after"]["text"] != earlier["after"]["text"]:
            standing = []
        texts[Seat(*news["by"])] = news["after"]["text"]
    if not standing:
        return None
    net: NewBreak = {**standing[-1], "inferred": all(each["inferred"] for each in standing)}
    net["rival_text"] = net["rival_text"] or texts.get(Seat(*net["by"]), "")
    return net


def _holder(state: EntryState) -> tuple[str | None, str | None]:
    return state["owner"], state["worktree"]


def _credited(news: News) -> News:
    """To whoever did what its line tells of, who need not be the last to have written."""
    before, after = news["before"], news["after"]
    differs = {
        "status": not before or (before["status"], _holder(before)) != (after["status"], _holder(after)),
        "answer": not before or before["answer"] != after["answer"],
        "text": not before or before["text"] != after["text"],
    }
    writers = {field: news["writers"][field] for field in differs if differs[field] and field in news["writers"]}
    return {**news, "by": next(iter(writers.values()), news["by"]), "writers": writers}


def _item(news: News, inbox: Inbox, is_one_write: bool) -> Item | None:
    before, after, name = news["before"], news["after"], label(news["kind"], news["key"])
    came_and_went = news["withdrawn"] and not news["breaking"] and before and before["text"] == after["text"]
    if news["only_withdraws"] or came_and_went:
        return None
    is_reworded = not before or (before["text"], before["rivals"]) != (after["text"], after["rivals"])
    facts = [news["text_fact"]] if is_reworded else []
    if item := _break(news, inbox):
        item.facts += facts
        return item
    if not inbox.subagent and _comes_as_mail(news, inbox):
        return None
    personal, advice = _for_you(news, inbox, name)
    if not personal and _is_taken_here(news, inbox):
        personal = f"The {name} is yours, by the commit on this branch."
    if personal:
        facts += [news["text_fact"], *news["mail_facts"]] if _is_for_us(news, inbox) else news["mail_facts"]
        rank, line = Rank.FOR_YOU, f"❗ {personal}"
    elif not before and is_one_write and inbox.reader.knows(news["text_fact"]):
        return None  # It has read this entry in the plan.
    elif action := _action(news, name, inbox.seat):
        scan = inbox.view.scan
        overlaps = (news["kind"] == "contract" and scan.uses(news["symbols"])) or scan.files.under(news["paths"])
        rank, sign = (Rank.OVERLAP, "🎯 (overlaps your files)") if overlaps else (Rank.ROUTINE, "-")
        line = f"{sign} {inbox.seat.calls(news['by'])} {action}"
    else:
        return None
    source = news["source"] if news["source"] in ("inferred", "tidy") else ""
    line = indented(worded("", line, marks=[source]), advice, news["circle"])
    return Item(line, Rank.FOR_YOU if news["circle"] else rank, facts)


def _is_taken_here(news: News, inbox: Inbox) -> bool:
    if news["after"]["status"] != "doing" or (news["before"] and news["before"]["status"] == "doing"):
        return False
    taken = (card for card in inbox.state["cards"] if "taken_on" in card and card["key"] == news["key"])
    return not inbox.subagent and any(map(inbox.has_in_hand, taken))


def _break(news: News, inbox: Inbox) -> Item | None:
    """From its record, with the text that this reader last knew as the old one."""
    before, after, broke = news["before"], news["after"], news["breaking"]
    change = inbox.change(news["kind"], news["key"], broke["id"]) if broke and after["status"] != "retired" else None
    if broke is None or change is None:
        return None
    change = {**change, "inferred": broke["inferred"], "symbols": news["symbols"], "paths": news["paths"]}
    new = broke["rival_text"] or after["text"]
    if before and before["text"] != new:
        change["text"], change["was"] = new, before["text"]
    item, name = break_item(change, inbox.view), label(news["kind"], news["key"])
    if change["code"] and news["where"] not in ("", whereabouts(change["code"])) and new == after["text"]:
        item.line = indented(item.line, f"Some of that text is from a later change [{news['where']}]")
    if after["rivals"]:
        conflict, advice = text_conflict(name, after["text"], after["rivals"], _TEXT_BYTES)
        item.line = indented(item.line, f"- {conflict}", advice)
    elif new != after["text"]:
        by = inbox.seat.calls(news["by"])
        item.line = indented(item.line, f"- {by} has changed it since: {shorten(after['text'], _TEXT_BYTES)}")
    return item


def _comes_as_mail(news: News, inbox: Inbox) -> bool:
    """Or has come already, at a turn's end or as the end of a wait."""
    before, after, knows = news["before"], news["after"], inbox.reader.knows
    if news["gave_way"] or (news["holder"] and inbox.holds(*news["holder"])):
        return True
    if news["kind"] == "question" and _is_for_us(news, inbox) and not after["rivals"]:
        return all(map(knows, news["mail_facts"] or [news["text_fact"]]))
    was_ours = before and inbox.holds(before["owner"], before["worktree"]) and before["status"] == "doing"
    is_ours = inbox.holds(after["owner"], after["worktree"]) and after["status"] == "doing"
    return bool(was_ours and not is_ours and news["mail_facts"] and all(map(knows, news["mail_facts"])))


def _for_you(news: News, inbox: Inbox, name: str) -> tuple[str, str]:
    """What has happened that concerns this very reader, and what it is to do. Either may be empty."""
    before, after, by = news["before"], news["after"], inbox.seat.calls(news["by"])
    action = _action(news, name, inbox.seat)
    if before and before["status"] == "doing" and inbox.holds(before["owner"], before["worktree"]):
        still_ours = inbox.holds(after["owner"], after["worktree"])
        if after["status"] == "doing" and not still_ours:
            is_handed_on = works_for(after["claim_session"], before["claim_session"])
            return ("", "") if is_handed_on else lost_claim(name, inbox.seat.calls(_holder(after)))
        moved = before["claim_session"] == inbox.name and after["claim_session"] not in (None, inbox.name)
        if after["status"] == "doing" and moved and not (after["claim_session"] or "").startswith(inbox.name):
            return f"Another session in this worktree has taken up {name}.", "Check with your user before you go on."
        if after["status"] != "doing" and not inbox.holds(*news["by"]):
            return f"{by} {action} (you were working on it)", ""
    if after["status"] == "retired":
        return "", ""
    if after["rivals"] and (not before or before["rivals"] != after["rivals"] or before["text"] != after["text"]):
        return text_conflict(name, after["text"], after["rivals"], _TEXT_BYTES)
    if news["competing"] and action:
        return f"{by} {action}", competing_goals(news["competing"])
    if _is_for_us(news, inbox) and not inbox.subagent and action:
        if news["kind"] == "task":
            is_waiting = after["status"] == "open" and news["is_ours"]
            return f"{by} assigned you {name}: {shorten(after['text'], _TEXT_BYTES)}" if is_waiting else "", ""
        if after["status"] == "answered":
            return f"{by} answered your {name}: {shorten(after['answer'], 2 * _TEXT_BYTES)}", ""
        return f"{by} asks you {name}: {shorten(after['text'], 2 * _TEXT_BYTES)}", HOW_TO_ANSWER
    return "", ""


def _action(news: News, name: str, reader: Seat) -> str:
    """Empty when the changes cancel out."""
    before, after = news["before"], news["after"]
    status, was = after["status"], before["status"] if before else None
    holder, owner = before["owner"] if before else None, after["owner"]
    is_imported = status == was == "doing" and takes_up_an_import(holder, owner)
    did = verb(
        news["kind"],
        "open" if is_imported else was,
        status,
        new_owner=before is None or _holder(before) != _holder(after),
    )
    text, reason = shorten(after["text"], _TEXT_BYTES), shorten(after["reason"], 200)
    if status == "retired":
        return worded(f"{did} {name}", "", [reason]) if before and was != status else ""
    if news["kind"] == "note":
        return f"noted: {text}"
    if before and before["text"] != after["text"]:
        text, old = differing(after["text"], before["text"], _TEXT_BYTES)
        text += f" (was: {old})" if old else ""
    author = news["writers"].get("text", news["by"])
    credit = (
        f"{'reworded' if before or did == 'added' else 'written'} by {reader.calls(author)}"
        if author != news["by"]
        else ""
    )
    text = worded("", text, [credit, *news["place"]], [news["where"]])
    if status == "answered" and (was != status or (before and before["answer"] != after["answer"])):
        return f"answered {name} ({shorten(after['text'], 150)}): {shorten(after['answer'], _TEXT_BYTES)}"
    if status == "doing" and did != "updated":
        holder = "" if after["owner"] == news["by"][0] else f" (held by {reader.calls(_holder(after))})"
        return f"{did} {name}{holder}: {text}"
    if status != "done" and not before:
        return f"{did} {name}{replacing(news['replaces'])}{' for ' + news['to'] if news['to'] else ''}: {text}"
    if not before or was != status:
        freed = news["freed"] if status in ("done", "retired") else []
        return ". ".join([worded(f"{did} {name}", text, [reason]), *(each.rstrip(".") for each in freed)])
    if before["rivals"] and not after["rivals"]:
        return f"settled the conflict in {name}: {text}"
    if (before["text"], before["details"]) != (after["text"], after["details"]):
        return f"{did} {name}{replacing(news['replaces'])}{' for ' + news['to'] if news['to'] else ''}: {text}"
    return f"reported on {name}: {reason}" if reason and before["reason"] != after["reason"] else ""
