"""`doctor`: checks that are each made by doing the real thing. `examination.py` runs them all."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""
