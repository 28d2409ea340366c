"""The one error that users are meant to read."""


class Refusal(Exception):
    """A request that cannot be met: what is wrong, and what to do about it.

    `fix` is worded for the command line and `tool_fix`, where it differs, for an agent using the MCP tools.
    `field` names the input at fault, for forms.
    """

    def __init__(self, cause: str, fix: str = "", *, tool_fix: str = "", field: str = "") -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause = cause
        self.fix = fix
        self.tool_fix = tool_fix or fix
        self.field = field
