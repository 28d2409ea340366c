"""Whether a schema's change breaks: a request must accept all that it did, and a response may send nothing new."""

from collections.abc import Iterator
from fractions import Fraction

from hivemind_helper.languages.compare.severity import Severity, of_limits
from hivemind_helper.languages.compare.subtypes import all_within
from hivemind_helper.languages.schemas.forms import ANY, Direction, Form, NamedSchemas, Schema

_MAX_STEPS = 20_000  # pairs of forms that are compared for one declaration. What lies beyond is taken as unchanged.
_ANYTHING = [Form()]
_WIDER_FORMATS = {"int32": ("int64", "bigint"), "int64": ("bigint",), "float": ("double",), "": ("int64", "double")}


class FormJudge:
    """Says SAME of whatever breaks nothing. A named schema that stays in place is judged under its own key."""

    def __init__(self, old: NamedSchemas, new: NamedSchemas, direction: Direction, as_text: bool = False) -> None:
        """`as_text` is for what does not travel as JSON, where a number is also a string."""
        self._old, self._new, self._direction, self._as_text = old, new, direction, as_text
        self._verdicts: dict[tuple[int, int], Severity] = {}

    def severity(self, old: Schema, new: Schema) -> Severity:
        if old == new:
            return Severity.SAME
        kept = {form.reference for form in old} & {form.reference for form in new}
        if self._direction == "in":
            sent, accepted = _written_out(old, self._old, kept), _written_out(new, self._new, set())
        else:
            sent, accepted = _written_out(new, self._new, kept), _written_out(old, self._old, set())
        values = {form.value for form in accepted if form.value}
        return max((self._best_fit(form, accepted) for form in sent if form.value not in values), default=Severity.SAME)

    def _best_fit(self, sent: Form, accepted: Schema) -> Severity:
        pairs = ((sent, form) if self._direction == "in" else (form, sent) for form in accepted)
        fits = [self._of_forms(*pair) for pair in pairs]
        exclusive_fits = [fit for form, fit in zip(accepted, fits, strict=True) if form.is_exclusive]
        is_ambiguous = sent.properties and not sent.is_exclusive and exclusive_fits.count(Severity.SAME) > 1
        return Severity.RETYPED if is_ambiguous and self._direction == "in" else min(fits, default=Severity.RETYPED)

    def _of_forms(self, old: Form, new: Form) -> Severity:
        sent, accepted = (old, new) if self._direction == "in" else (new, old)
        if accepted.value or not self._kind_fits(sent, accepted):
            return Severity.RETYPED
        if sent.value or sent.kind == "null":
            return Severity.SAME if accepted.admits(sent.value) else Severity.RETYPED
        pair = id(old), id(new)
        if pair not in self._verdicts and len(self._verdicts) < _MAX_STEPS:
            self._verdicts[pair] = Severity.SAME  # for a schema that contains itself
            self._verdicts[pair] = max(self._breaks(old, new, sent, accepted), default=Severity.SAME)
        return self._verdicts.get(pair, Severity.SAME)

    def _kind_fits(self, sent: Form, accepted: Form) -> bool:
        is_read_as_text = self._as_text and accepted.kind == "string" and sent.kind not in ("null", "array", ANY)
        return is_read_as_text or all_within([sent.kind], [accepted.kind])

    def _breaks(self, old: Form, new: Form, sent: Form, accepted: Form) -> Iterator[Severity]:
        # A response's pattern only describes it, and whether one pattern admits more than another is not known.
        has_new_pattern = self._direction == "in" and not new.patterns <= old.patterns
        has_narrower_limit = Severity.RETYPED in of_limits(old.limits, new.limits, self._direction)
        if has_new_pattern or has_narrower_limit or not (_format_fits(sent, accepted) and _steps_fit(sent, accepted)):
            yield Severity.RETYPED
        if old.kind == new.kind:
            for key in accepted.conditions:
                yield self.severity(old.conditions.get(key, _ANYTHING), new.conditions.get(key, _ANYTHING))
            if accepted.items:
                yield self.severity(old.items or _ANYTHING, new.items or _ANYTHING)
            yield from self._of_properties(old, new)

    def _of_properties(self, old: Form, new: Form) -> Iterator[Severity]:
        """Marking one `readOnly` or `writeOnly` most often records what was so already, and is no break."""
        sides = (*old.properties.items(), *new.properties.items())
        absent = {name for name, each in sides if not each.travels(self._direction)}
        for name in old.properties.keys() - absent:
            if name in new.properties:
                yield self.severity(old.properties[name].schema, new.properties[name].schema)
            else:
                yield Severity.RETYPED
        if self._direction == "in" and (new.required - old.required - absent) & new.properties.keys():
            yield Severity.REQUIRED
        if self._direction == "out" and (old.required - new.required - absent) & old.properties.keys():
            yield Severity.RETYPED


def _written_out(schema: Schema, named: NamedSchemas, skipped: set[str]) -> Schema:
    """With what its references stand for, and without those that are `skipped`."""
    found, waiting, seen = [], list(schema), set(skipped)
    for form in waiting:
        if not form.reference:
            found.append(form)
        elif form.reference not in seen:
            seen.add(form.reference)
            waiting += named[form.reference]
    return found


def _format_fits(sent: Form, accepted: Form) -> bool:
    is_integer_as_number = (sent.kind, accepted.kind) == ("integer", "number")
    return is_integer_as_number or accepted.format in ("", sent.format, *_WIDER_FORMATS.get(sent.format, ()))


def _steps_fit(sent: Form, accepted: Form) -> bool:
    steps = [*sent.multiples, *(["1"] if sent.kind == "integer" else [])]
    return all(any(Fraction(step) % Fraction(each) == 0 for step in steps) for each in accepted.multiples)
