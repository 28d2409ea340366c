"""The briefing: the whole plan, for a reader that knows none of it."""

from collections.abc import Iterable

from hivemind_helper.briefing import advice, breaks, mail, news
from hivemind_helper.briefing.inbox import Inbox, Item, Rank, uses_fact
from hivemind_helper.clone import files
from hivemind_helper.clone.globs import Files
from hivemind_helper.clone.pulse import Pulse, is_in_the_cloud
from hivemind_helper.clone.session import break_fact
from hivemind_helper.clone.stamps import FOOTPRINTS
from hivemind_helper.code.breaks.impact import HERE, MERGED, CheckoutView
from hivemind_helper.plan.operation import USUAL_PRIORITY
from hivemind_helper.plan.readiness import Allotment, area_distance, competing, standing
from hivemind_helper.plan.text import FRAMING, age, competing_goals, listed, shorten, size
from hivemind_helper.plan.wording import TRAILER, ready_once, whereabouts, worded
from hivemind_helper.store.records import NOTE_SECONDS, Card

_SUBAGENT_BYTES = 1850 - size(FRAMING)
_PERSONAL_BYTES = 1500
_MOVED_CODE_BYTES = 2500
_BREAK_BYTES = 280
_KINDS = ("goal", "task", "contract", "decision", "question", "answer", "note")
HEADER = "[hivemind] Your team's shared plan."
INSTRUCTIONS = (
    "Keep it current with the hivemind tools. Before you edit, take a task with task_claim (task_add makes one), and "
    "finish it with task_update. When you change an API, schema, shared type or environment variable that others "
    "use, call contract_publish at once, with breaking=true if their code must change; after adapting to a "
    "teammate's, call contract_ack. Also: goal_set, decision_log, question_ask, question_answer, entry_retire, and "
    "note_add for passing facts. To wait for a teammate, call plan_wait; never poll. plan_get with a key gives a "
    "shortened text whole. Teammates' changes will reach you as you work."
)
_IN_THE_CLOUD = (
    "This cloud session can read the plan, but not write to it. To take a task, end a commit's message with the line "
    f"`{TRAILER}: KEY` and push your branch, before you start: an empty commit will do. It is yours once the plan "
    "names your branch for it, and that branch's merge finishes it. "
    "In place of plan_get, run `hivemind plan` or `hivemind show KEY`; `hivemind check` names what your branch breaks "
    "or conflicts with. Where a message asks for another tool, such as contract_ack, tell your user instead. "
    "Teammates' changes will reach you as you work."
)


class Section:
    def __init__(
        self, title: str, items: list[Item], share: int = 2, tool: str = "plan_get", unlisted: int = 0
    ) -> None:
        """`share` is of the space, against the others'. `tool` has the rest, with those that are `unlisted` here."""
        self.title, self.items, self.share, self.tool = title, items, share, tool
        self.total = len(items) + unlisted
        self.shown = self.used = 0  # items, and their bytes

    def lines(self) -> list[str]:
        more = [f"({self.total - self.shown} more: {self.tool})"] if self.shown < self.total else []
        return [f"{self.title}:", *(item.line for item in self.items[: self.shown]), *more]


def tell_briefing(inbox: Inbox, budget: int) -> str:
    """With what a briefing would not stress after it."""
    mail.pass_over_the_past(inbox)
    for_you = [item for item in news.pending_items(inbox) if item.rank == Rank.FOR_YOU and not inbox.subagent]
    personal = [inbox.tell(for_you, news.HEADER, _PERSONAL_BYTES), mail.tell_mail(inbox, _PERSONAL_BYTES, briefed=True)]
    after = [*filter(None, (breaks.tell_moved_code(inbox, _MOVED_CODE_BYTES, briefed=True), *personal))]
    budget -= sum(map(size, after))
    if inbox.subagent:
        ours = [card for card in inbox.state["cards"] if inbox.has_in_hand(card)]
        in_hand = Section("Task in hand", [_task_in_progress(card, inbox) for card in ours])
        sections = [in_hand, Section("Recent breaking changes", _recent_breaks(inbox), share=6)]
        text = _fit(inbox, sections, [HEADER], "plan_get has the rest.", min(budget, _SUBAGENT_BYTES))
    else:
        sections, area = _sections(inbox), inbox.area and f", in area {shorten(inbox.area, 200)}"
        is_empty = not any(section.total for section in sections[1:])
        opening = [f"{HEADER} You are {inbox.seat.introduced}{area}.", *(["Nothing is open."] if is_empty else [])]
        text = _fit(inbox, sections, opening, _how_to_use_it(inbox), budget)
    _catch_up(inbox, inbox.pulse)
    return "\n".join([text, *after])


def note_plan_as_read(inbox: Inbox, as_of: Pulse) -> None:
    """The reader has fetched the whole plan itself, which stands for a briefing that is due."""
    reader = inbox.reader
    if inbox.needs_briefing and (not reader.pending or news.is_held(inbox)):
        mail.pass_over_the_past(inbox)
        is_instructed = inbox.subagent or (reader.feed and not reader.forgot)
        _catch_up(inbox, as_of)
        reader.uninstructed = not is_instructed


def instructions(inbox: Inbox) -> str:
    """For such a reader."""
    has_notes = any(card["kind"] == "note" for card in inbox.state["cards"])
    notes = " notebook_get has its recent notes." if has_notes else ""
    return f"[hivemind] You have read your team's plan.{notes} {_how_to_use_it(inbox)}"


def _how_to_use_it(inbox: Inbox) -> str:
    return _IN_THE_CLOUD if is_in_the_cloud() else INSTRUCTIONS


def _catch_up(inbox: Inbox, as_of: Pulse) -> None:
    reader, recent = inbox.reader, [card["latest_break"]["id"] for card in breaks.recently_broken(inbox)]
    reader.owed = [id_ for id_ in recent if not reader.knows(break_fact(id_))]
    (reader.feed, reader.position), reader.began = as_of.latest_news, reader.began or inbox.now
    reader.pending, reader.forgot, reader.uninstructed = [], False, False


def _fit(inbox: Inbox, sections: list[Section], opening: list[str], closing: str, budget: int) -> str:
    """Deal out the space a line at a time, to whichever section has had least of its share."""
    sections = [section for section in sections if section.total]
    room = budget - sum(map(size, [*opening, closing, *(line for section in sections for line in section.lines())]))
    hungry = list(sections)
    while hungry:
        section = min(hungry, key=lambda section: section.used / section.share)
        if section.shown == len(section.items) or (cost := size(section.items[section.shown].line)) > room:
            hungry.remove(section)
            continue
        room -= cost
        section.used += cost
        section.shown += 1
    inbox.mark_told([item for section in sections for item in section.items[: section.shown]])
    return "\n".join([*opening, *(line for section in sections for line in section.lines()), closing])


def _sections(inbox: Inbox) -> list[Section]:
    state, now = inbox.state, inbox.now
    of_kind: dict[str, list[Card]] = {kind: [] for kind in _KINDS}
    for card in sorted(state["cards"], key=lambda card: area_distance(card.get("area"), inbox.area)):
        of_kind[card["kind"]].append(card)
    doing = sorted((card for card in of_kind["task"] if "owner" in card), key=lambda card: not inbox.has_in_hand(card))
    questions = sorted(
        of_kind["question"], key=lambda card: not ("for_us" in card and inbox.is_meant(card.get("only_for")))
    )
    answers = [card for card in mail.own_answers(inbox) if now - card["at"] < NOTE_SECONDS]
    notes = [card for card in reversed(of_kind["note"]) if now - card["at"] < NOTE_SECONDS]
    return [
        Section("Warnings", _warnings(inbox, of_kind["goal"]), share=4),
        Section("Goals", [_item(card, inbox) for card in of_kind["goal"]]),
        Section("Tasks in progress", [_task_in_progress(card, inbox) for card in doing]),
        Section("Open tasks", open_tasks(inbox, of_kind["task"]), share=3),
        Section("Done, not merged yet", _unmerged_tasks(inbox.view), share=1),
        Section("Contracts", _latest_first(of_kind["contract"], inbox), share=4),
        Section("Decisions", _latest_first(of_kind["decision"], inbox), share=3),
        Section("Open questions", [_item(card, inbox) for card in questions]),
        Section("Answers to your questions", [_item(card, inbox) for card in answers]),
        Section(
            "Notes of the last 24 hours",
            [_item(card, inbox, [f"{age(now - card['at'])} ago"]) for card in notes],
            tool="notebook_get",
            unlisted=state["older_notes"] if notes else 0,
        ),
    ]


def _item(card: Card, inbox: Inbox, remarks: Iterable[str] = (), mark: str = "") -> Item:
    """Its marks also say what this checkout has."""
    code, view = card.get("code"), inbox.view
    change = code and view.find(code["of"])
    where = whereabouts(code, view.is_here(change) if change else None) if code else ""
    line = worded("", f"- {card['line']}", marks=[where, "inferred" if "inferred" in card else "", mark])
    return Item(worded("", line, remarks), facts=[card["fact"]])


def _warnings(inbox: Inbox, goals: list[Card]) -> list[Item]:
    cards = inbox.state["cards"]
    rival_goals = competing((goal["key"], goal.get("area")) for goal in goals)
    urgent = [*map(competing_goals, rival_goals), *filter(None, [inbox.pulse.trouble]), *inbox.state["circles"]]
    # Only a conflict quotes teammates. The others are hivemind's own words, and so have no dash.
    doubts = [Item(f"- {card['conflict']}") for card in cards if "conflict" in card]
    doubts += map(Item, dict.fromkeys(doubt for card in cards for doubt in card.get("doubts", ())))
    return [*map(Item, urgent), *doubts[:3], *_recent_breaks(inbox), *doubts[3:]]


def _recent_breaks(inbox: Inbox) -> list[Item]:
    """Only their headlines. Those that this line of work uses follow the briefing instead, with its lines."""
    items = []
    for card in breaks.recently_broken(inbox):
        id_ = card["latest_break"]["id"]
        if not inbox.reader.knows(uses_fact(id_)) and (change := inbox.change(card["kind"], card["key"], id_)):
            items.append(Item(advice.headline(change, inbox.view, _BREAK_BYTES), facts=[break_fact(id_), card["fact"]]))
    return items


def open_tasks(inbox: Inbox, tasks: list[Card]) -> list[Item]:
    """Unclaimed tasks: ready, then waiting for code, then blocked. Last come those that are not for this reader."""
    unfinished, view = {card["key"] for card in tasks}, inbox.view
    done = view.changes if any("after" in card for card in tasks) else []
    waits = {
        change["key"]: ready_once(change["key"], change["code"])
        for change in done
        if change["kind"] == "task" and change["code"] and view.stage(change) not in (MERGED, HERE)
    }
    ranked, states = [], ("ready", "waiting", "blocked")
    for card in tasks:
        awaited = [waits[key] for key in card.get("after", ()) if key in waits]
        task = standing("doing" if "owner" in card else "open", card.get("after", ()), unfinished, 0, bool(awaited))
        if task.state in states:
            remarks = [f"blocked by {listed(task.waits_for, 3)}"] if task.waits_for else awaited[:2]
            goal = inbox.state["leftovers"].get(card["key"])
            where, priority = (card.get("area"), card.get("elsewhere")), card.get("priority", USUAL_PRIORITY)
            allotment = Allotment(card.get("to") or None, *where, goal, card.get("to_worktree"), priority)
            is_withheld, *distance = allotment.distance(inbox.seat, inbox.area)
            item = _item(card, inbox, [*remarks, allotment.withheld_from(inbox.seat) if goal else ""])
            ranked.append(((is_withheld, states.index(task.state), distance), item))
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]


def _unmerged_tasks(view: CheckoutView) -> list[Item]:
    return [
        Item(worded(f"- `{change['key']}`", shorten(change["text"], 200), marks=[advice.where(change, view)]))
        for change in view.changes
        if change["kind"] == "task" and change["code"] and change["code"]["landing"] == "unmerged"
    ]


def _task_in_progress(card: Card, inbox: Inbox) -> Item:
    is_ours = inbox.has_in_hand(card)
    holder = "yours" if is_ours else inbox.seat.calls((card["owner"], card["worktree"]))
    if "taken_on" in card and not is_ours:
        holder += f", on branch {card['taken_on']}"
    idle = inbox.now - card["at"]
    remarks = [holder, f"no update for {age(idle)}" if standing("doing", idle=idle).stale else ""]
    remarks.append(Allotment(left_over_from=inbox.state["leftovers"].get(card["key"])).withheld_from(inbox.seat))
    item = _item(card, inbox, remarks)
    item.line += _where_it_stands(card, inbox) if is_ours else ""
    return item


def _where_it_stands(card: Card, inbox: Inbox) -> str:
    """A task is often claimed before its branch is made, so the branches that have its work count first."""
    here, branch, progress = inbox.view.branch, card.get("branch"), card.get("progress")
    lines = files.read_json(inbox.clone.path(FOOTPRINTS)).get("lines", [])
    lines = [line for line in lines if card["key"] in line["tasks"] and line["branch"]]
    if lines and not (progress and any(line["branch"] == branch for line in lines)):
        # Not the branch of the task before, nor one that it was interrupted for.
        branch = min(lines, key=lambda line: (len(line["tasks"]), line["at"]))["branch"]
    where = branch and f"on branch {shorten(branch, 100)}{'' if branch == here else ', which is not checked out'}"
    facts = "; ".join(filter(None, (where, progress and f"last progress: {progress}")))
    return facts and f"\n  - {facts}"


def _latest_first(cards: list[Card], inbox: Inbox) -> list[Item]:
    """Those about this agent's files come before all others."""
    touched, outdated = Files(inbox.session.touched[-20:]), advice.outdated_contracts(inbox.view.changes)

    def rank(card: Card) -> tuple[bool, int, float]:
        return not touched.under(card.get("paths", [])), area_distance(card.get("area"), inbox.area), -card["at"]

    def mark(card: Card) -> str:
        is_outdated = card["kind"] == "contract" and card["key"] in outdated
        return advice.out_of_date(outdated[card["key"]][0]) if is_outdated else ""

    return [_item(card, inbox, mark=mark(card)) for card in sorted(cards, key=rank)]
