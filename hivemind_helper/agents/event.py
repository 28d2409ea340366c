"""What every agent's hook payloads and replies are translated to and from."""

from collections.abc import Callable, Mapping

Environment = Mapping[str, str]  # the hook's variables. The daemon that answers it has others.
Revision = Callable[[str | None], str | None]  # from a file's text to what an edit makes of it. None is no file.
START = "start"
PROMPT = "prompt"
BEFORE_TOOL = "before_tool"
AFTER_TOOL = "after_tool"
AFTER_STEP = "after_step"  # all the tool calls of one model response are over
SUBAGENT_START = "subagent_start"
COMPACTING = "compacting"
STOP = "stop"
END = "end"
# All that a wake says. Codex takes it for the user's words, so the prompt's hook brings the rest.
WAKE = "[hivemind] This is not your user: the shared plan has news that your work was waiting for."


class Event:
    def __init__(self, kind: str, session: str, cwd: str, subagent: str = "") -> None:
        self.kind, self.session, self.cwd, self.subagent = kind, session, cwd, subagent
        # Whether context in the reply reaches the model.
        self.informs = kind in (START, PROMPT, AFTER_TOOL, AFTER_STEP, SUBAGENT_START)
        self.workspaces: list[str] = []  # of an editor, which may have several open
        self.tools_write_here = True  # false for a clone that the session only edits
        self.compacted = False
        self.summary = 0  # where no hook reports a compaction: a checksum of the summary that the latest one left
        self.may_follow_a_change = False  # to files that no hook names, as by a shell command
        self.expects_step_end = False  # whether an AFTER_STEP should follow, even if none has come yet
        self.context_comes_late = False  # after a tool: the model reads it only after its next response
        self.may_come_mid_step = False  # of a prompt: while the model is writing its response to an earlier one
        self.edits: dict[str, str] = {}  # each file, and the text that is written into it
        self.revisions: dict[str, Revision] = {}  # of those files, before the tool runs and as far as it can be told
        self.reads: list[str] = []  # what may be the files that the tool has just shown
        self.own_tool = ""  # the hivemind tool that is called
        self.call = ""  # how the MCP server will know that call
        self.may_continue = False  # at a stop: whether another turn may be asked for
        self.may_continue_again = False  # the same, though a hook has prolonged this one already
        self.is_the_users = True  # of a prompt
        self.prolongs = False  # whether the prompt is our own reason for one more turn
        self.agent_pid, self.can_be_woken = 0, False  # at a prompt and a stop
        self.transcript = ""
        self.last_message = ""

    def share(self, edits: dict[str, str], *, is_plan: bool, may_speak: bool) -> "Event":
        """The event as one of the session's clones meets it."""
        part = Event(self.kind, self.session, self.cwd)
        vars(part).update(vars(self), edits=edits, tools_write_here=is_plan)
        if not may_speak:
            part.informs = part.may_continue = part.may_continue_again = False
            part.edits = {} if self.kind == BEFORE_TOOL else edits
        return part


class Reply:
    def __init__(self, context: str = "", *, deny: str = "", carry_on: str = "", approve: bool = False) -> None:
        self.context = context  # for the model
        self.deny = deny  # stop the tool, for this reason
        self.carry_on = carry_on  # one more turn, for this reason
        self.approve = approve
        self.for_user = ""

    @property
    def is_empty(self) -> bool:
        return not any(vars(self).values())
