"""An OpenAPI operation: what it takes and what it answers, how that is spelled, and which changes break it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.severity import SelfJudging, Severity
from hivemind_helper.languages.schemas.form_changes import FormJudge
from hivemind_helper.languages.schemas.forms import Direction, Form, NamedSchemas, Schema, labelled, literal, spelled

JSON = "application/json"
Content = dict[str, Schema]  # by media type


class Parameter(NamedTuple):
    """Also a response's header."""

    label: str
    schema: Schema
    required: bool
    is_text: bool = True  # It is not JSON.
    repeats: bool = False  # An array is sent as `a=1&a=2` or `a=1,2`, so a single value is a valid array.


class Message(NamedTuple):
    """A request, or one response."""

    parameters: dict[str, Parameter]  # by their place and name
    content: Content
    needs_content: bool = False


@dataclass(eq=False, slots=True)
class Endpoint(SelfJudging):
    request: Message = field(default_factory=lambda: Message({}, {}))
    responses: dict[str, Message] = field(default_factory=dict)  # by status
    named: NamedSchemas = field(default_factory=dict)

    def severity_after(self, old: Declaration) -> Severity:
        assert isinstance(old, Endpoint)
        if broken := max(_findings(old, self), default=Severity.SAME):
            return broken
        # What would break if it were undone is worth telling. A schema that is only written another way is not.
        return Severity.RELAXED if any(_findings(self, old)) else Severity.SAME


def signature(request: Message, responses: dict[str, Message]) -> str:
    """Such as ` (dry?: boolean, body: Input) -> 200 User; 204`. A failure is shown only if it carries something."""
    taken = _spelled_parameters(request)
    taken += [f"body{'' if request.needs_content else '?'}: {_spelled_content(request)}"] if request.content else []
    answers = [
        " ".join(filter(None, (status, _spelled_content(response), _listed(_spelled_parameters(response)))))
        for status, response in sorted(responses.items())
        if _is_success(status) or response.content or response.parameters
    ]
    return (f" {_listed(taken)}" if taken else "") + (f" -> {'; '.join(answers)}" if answers else "")


def _listed(parts: list[str]) -> str:
    return f"({', '.join(parts)})" if parts else ""


def _spelled_parameters(message: Message) -> list[str]:
    return [labelled(each.label, each.schema, each.required) for each in message.parameters.values()]


def _spelled_content(message: Message) -> str:
    """Media types are left out if there is only JSON."""
    by_schema: dict[str, list[str]] = {}
    for media_type, schema in message.content.items():
        by_schema.setdefault(spelled(schema), []).append(literal(media_type))
    if list(message.content) == [JSON]:
        return next(iter(by_schema))
    return " or ".join(f"{schema} as {' | '.join(sorted(media_types))}" for schema, media_types in by_schema.items())


def _is_success(status: str) -> bool:
    return status.startswith("2")


def _findings(old: Endpoint, new: Endpoint) -> Iterator[Severity]:
    """SAME for whatever breaks nothing. Nobody relies on a failure, so one may go."""
    yield from _MessageJudge(old.named, new.named, "in").findings(old.request, new.request)
    for status, response in old.responses.items():
        if heir := _heir(status, new.responses, _may_be_same_status):
            yield from _MessageJudge(old.named, new.named, "out").findings(response, new.responses[heir])
        elif _is_success(status):
            yield Severity.RETYPED


def _heir(old: str, candidates: Collection[str], may_replace: Callable[[str, str], bool]) -> str | None:
    return old if old in candidates else next((new for new in candidates if may_replace(old, new)), None)


def _may_be_same_status(old: str, new: str) -> bool:
    """`2XX` stands for a range."""
    return old[:1] == new[:1] and "XX" in (old[1:], new[1:])


def _is_kind_of(narrow: str, wide: str) -> bool:
    """Of media types: `application/problem+json` is a kind of `application/json`, and both are of `*/*`."""
    return fnmatchcase(narrow, wide) or fnmatchcase(narrow, wide.replace("/", "/*+"))


class _MessageJudge(NamedTuple):
    old_named: NamedSchemas
    new_named: NamedSchemas
    direction: Direction

    def findings(self, old: Message, new: Message) -> Iterator[Severity]:
        for key in old.parameters.keys() | new.parameters.keys():
            was, now = old.parameters.get(key), new.parameters.get(key)
            if was and now:
                yield self._of_values(was, now)
            if not key.startswith("path "):  # Such a one is sent whether it is described or not.
                yield self._of_presence(was, now)
        if new.needs_content and not old.needs_content:
            yield Severity.REQUIRED
        for media_type, schema in old.content.items():
            if heir := _heir(media_type, new.content, self._may_replace):
                yield self._judge(as_text="json" not in heir and heir != "*/*").severity(schema, new.content[heir])
            else:
                yield Severity.RETYPED

    def _judge(self, as_text: bool) -> FormJudge:
        return FormJudge(self.old_named, self.new_named, self.direction, as_text)

    def _may_replace(self, old_media_type: str, new_media_type: str) -> bool:
        if self.direction == "in":
            return fnmatchcase(old_media_type, new_media_type)
        return _is_kind_of(new_media_type, old_media_type)

    def _of_values(self, old: Parameter, new: Parameter) -> Severity:
        judge = self._judge(new.is_text)
        as_array = [Form("array", items=old.schema, limits={"minItems": -1, "maxItems": 1})]
        if new.repeats and not judge.severity(as_array, new.schema):
            return Severity.SAME
        return judge.severity(old.schema, new.schema)

    def _of_presence(self, old: Parameter | None, new: Parameter | None) -> Severity:
        if not new:
            return Severity.RETYPED
        was_required = bool(old and old.required)
        if self.direction == "in":
            return Severity.REQUIRED if new.required and not was_required else Severity.SAME
        return Severity.RETYPED if was_required and not new.required else Severity.SAME
