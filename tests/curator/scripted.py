"""Agent sessions whose transcripts the test writes, and answers for the scripted model."""

import json
import time

from benchmarks.extraction import transcripts
from hivemind_helper.clone.session import read_session
from hivemind_helper.curator import extraction, pending, spending, turns
from hivemind_helper.install.doctor.repository import extraction_check

UUID_TURN = [
    ("user", "Make user ids UUIDs."),
    ("edit", "models.py", "class User:\n    id: int", "class User:\n    id: UUID = uuid4()"),
    ("agent", "User ids are UUIDs now."),
]


def answer(*items):
    return json.dumps({"items": items})


def item(kind, key="", text="", quote="Make user ids UUIDs", **more):
    return {"kind": kind, "key": key, "text": text, "quote": quote, **more}


def material(request):
    return request.body["messages"][0]["content"]


def notes(member):
    return [note.text for note in member.hive().store.read(lambda plan: plan.search("", notes=True))]


def spent_by(member):
    return spending.load(member.hive().store)


def trouble(member):
    """What `doctor` finds wrong with extraction."""
    check = extraction_check(member.hive())
    return "" if check.status == "ok" else check.detail


def end_pause(member):
    spent = spent_by(member)
    spent.failed_at -= 7200
    spent.save(member.clone)


class Session:
    """The job runs in this process, so a turn's extraction is over when `turn` returns."""

    def __init__(self, member, api, folder, agent="claude", name="s1"):
        self.member, self.api, self.agent, self.name = member, api, agent, name
        self.transcript = folder / f"{name}.jsonl"
        self.began = time.time()

    def begin(self):
        """Through the real hook, which notes where the plan stood."""
        self.member.agent(self.name).prompt()
        self.began = read_session(self.member.clone, self.name)[0].turn_started

    def write(self, *steps):
        transcripts.append(self.agent, self.transcript, self.member.path, steps)

    def write_records(self, *records):
        with self.transcript.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def report(self, last_message=""):
        fields = {"agent": self.agent, "session": self.name, "transcript": str(self.transcript)}
        return json.dumps({**fields, "began": self.began, "last_message": last_message})

    def stop(self, *script, last_message=""):
        """What the model was sent, one text a request."""
        self.api.load(script or [answer()])
        extraction.run(self.member.clone, self.report(last_message).encode())
        return [material(request) for request in self.api.requests]

    def turn(self, steps, *items):
        self.began = time.time()
        self.write(*steps)
        sent = self.stop(answer(*items))
        assert sent or not items, "the scripted answer was never asked for"
        return sent


class SessionWithoutModel(Session):
    """For tests of what is read. A turn goes as far as the queue, and needs no plan."""

    def stop(self, *_, last_message=""):
        clone = self.member.clone
        turns.queue_turn(clone, turns.TurnEnd.model_validate_json(self.report(last_message)))
        waiting = pending.oldest(clone)
        pending.clear(clone)
        return ["\n".join(part.rendered() for part in waiting[0].parts)] if waiting else []
