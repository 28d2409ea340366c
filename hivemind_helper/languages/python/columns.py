"""The columns of SQLAlchemy, SQLModel and Django in one meaning: a Python type, None if it may be null, and limits."""

import re
from dataclasses import dataclass
from math import inf

from hivemind_helper.languages.compare.declarations import DEFAULT, Declaration, quoted, typed
from hivemind_helper.languages.python.annotations import NONE, Annotation
from hivemind_helper.languages.python.constraints import UNKNOWN, constraints_of, in_brackets, keywords_of
from hivemind_helper.languages.python.expressions import called, last_name, string_of
from hivemind_helper.languages.python.names import Code, Keywords, is_set

MAKERS = ("Column", "mapped_column")
DEFAULTS = {"default", "default_factory", "factory", "server_default", "db_default", "insert_default"}
_FILLED_IN = ("primary_key", "blank", "auto_now", "auto_now_add", "autoincrement", "read_only")
_NO_TYPES = ("ForeignKey", "Sequence", "Identity", "Computed", "CheckConstraint")
# SQLAlchemy's name for a type, or Django's without `Field`. A subclass's name often ends in it.
_STORED_TYPES = {
    "str": "String|Text|Unicode|N?(VAR)?CHAR|(TINY|MEDIUM|LONG|CI)?TEXT|Char|Slug|Email|URL",
    "int": "Integer|(BIG|SMALL)?INT(EGER)?|Auto",
    "float": "Float|Double|FLOAT|REAL|DOUBLE(_PRECISION)?",
    "Decimal": "Numeric|NUMERIC|Decimal|DECIMAL",
    "bool": "Boolean|BOOLEAN",
    "datetime": "DateTime|DATETIME|TIMESTAMP",
    "date": "Date|DATE",
    "time": "Time|TIME",
    "timedelta": "Interval|INTERVAL|Duration",
    "bytes": "Binary|BLOB|BYTEA",
    "UUID": "Uuid|UUID",
}
_SAME_AS = {"JSONB": "JSON", "ImageField": "FileField"}
_DJANGO_LENGTHS = {"EmailField": 254, "URLField": 200, "SlugField": 50, "FileField": 100, "ImageField": 100}
_DJANGO_RELATIONS = ("ForeignKey", "OneToOneField", "ManyToManyField")
_UNTYPED = re.compile(r"(Choice|Method|ReadOnly|Generated)Field$")  # They hold whatever they are given.
# By position, and by SQLAlchemy's keywords.
_SIZES = {"str": {"length": "max_length"}, "Decimal": {"precision": "max_digits", "scale": "decimal_places"}}


@dataclass(eq=False, slots=True)
class Column(Declaration):
    stored_as: str = ""  # Its type in the database, if the text names one.
    is_annotated: bool = False
    states_null: bool = False  # By a keyword, either way.


def is_django_field(maker: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]\w*Field|ForeignKey", maker))


def django_column(name: str, call: Code) -> Column:
    """The fields of forms and of DRF's serializers have the same names, and are read alike."""
    maker, keywords = called(call.node), call.keywords
    types = frozenset([_python_type(maker.removesuffix("Field")) or _SAME_AS.get(maker, maker)])
    if maker == "TextField":  # Its `max_length` is only a hint to forms.
        keywords.pop("max_length", None)
    limits, shown = constraints_of(keywords, types)
    if maker in _DJANGO_LENGTHS:
        limits.setdefault("length", _DJANGO_LENGTHS[maker])
    if "int" in types:
        limits |= {"bits": _bits(maker)} | ({"minimum": 0} if "Positive" in maker else {})
    if "choices" in keywords:  # They say what it may hold, and its size does not matter.
        limits = dict.fromkeys(limits, UNKNOWN)
    related = keywords.get("to") or next(iter(call.positional), None) if maker in _DJANGO_RELATIONS else None
    target, shown_target = _related_model(related)
    details = [*([] if maker in types else [maker]), *shown, *shown_target]
    if is_set(keywords, "null") or is_set(keywords, "allow_null"):
        types |= NONE
    column = _column(name, types, details, keywords)
    column.required &= not (re.search("Many|Method|ReadOnly|Generated", maker) or is_set(keywords, "required", False))
    column.limits, column.mode, column.stored_as, column.states_null = limits, target, maker, True
    return column


def _related_model(related: Code | None) -> tuple[str, list[str]]:
    """Its name in one spelling, and as it is shown. A setting, or `self`, may stand for any."""
    if not related:
        return "", []
    string = string_of(related.node)
    name = (string or last_name(related.node)).rpartition(".")[2]
    is_known = name != "self" and not name.isupper() and related.node.type != "call" and name.isidentifier()
    return (name.lower(), [quoted(string) if string else name]) if is_known else ("", [])


def sqlalchemy_column(name: str, annotation: Annotation, calls: list[Code]) -> Column:
    """`calls` are all that describe it: `Column`, `mapped_column`, SQLModel's `Field`, or none."""
    is_legacy = any(called(call.node) == "Column" for call in calls)  # That takes nothing from an annotation.
    inner = keywords_of(calls).get("sa_column")
    calls = [*calls, inner] if inner else calls
    keywords = keywords_of(calls)
    given = [each for call in calls if called(call.node) in MAKERS for each in call.positional]
    candidates = (each for each in given if each.node.type != "string" and last_name(each.node) not in _NO_TYPES)
    stored = keywords.get("sa_type") or keywords.get("type_") or next(candidates, None)
    stored = stored and stored.value
    stored_as = last_name(stored.node) if stored else ""
    foreign_keys = (each.positional[0] for each in given if called(each.node) == "ForeignKey" and each.positional)
    foreign_key = keywords.get("foreign_key") or next(foreign_keys, None)
    target = string_of(foreign_key.node) if foreign_key else None

    types = annotation.types - NONE or _unannotated_types(stored, has_foreign_key=bool(foreign_key))
    limits, shown = constraints_of(keywords | _sizes(stored), types)
    if "int" in types:  # A foreign key takes its size from what it refers to.
        limits["bits"] = UNKNOWN if foreign_key and not stored else _bits(stored_as or "Integer")
    if "nullable" in keywords:
        is_nullable = not is_set(keywords, "nullable", False)
    else:
        is_nullable = is_legacy or not annotation.types or "None" in annotation.types
    if types and is_nullable and not is_set(keywords, "primary_key"):
        types |= NONE
    details = [stored_as] if stored and stored_as not in types else []
    details += [*shown, quoted(target)] if target else shown
    column = _column(name, types, details, keywords)
    column.limits, column.mode, column.stored_as = limits, target or "", _SAME_AS.get(stored_as, stored_as)
    column.is_annotated, column.states_null = bool(annotation.types), "nullable" in keywords
    return column


def _column(name: str, types: frozenset[str], details: list[str], keywords: Keywords) -> Column:
    has_default = bool(DEFAULTS & keywords.keys())
    is_filled_in = any(flag in keywords and not is_set(keywords, flag, False) for flag in _FILLED_IN)
    required = bool(types) and not (has_default or is_filled_in or "None" in types)
    shape = typed(name, types) + in_brackets(details) + (DEFAULT if has_default else "")
    return Column(name, "field", shape, type=types, required=required, built=True)


def _python_type(stored_as: str) -> str:
    return next((name for name, endings in _STORED_TYPES.items() if re.search(f"({endings})$", stored_as)), "")


def _unannotated_types(stored: Code | None, has_foreign_key: bool) -> frozenset[str]:
    if not stored:
        return frozenset(["ForeignKey"] if has_foreign_key else [])
    name = last_name(stored.node)
    if name.lower() == "enum" and (values := stored.positional) and values[0].node.type in ("identifier", "attribute"):
        return frozenset([values[0].text])
    return frozenset([_python_type(name) or _SAME_AS.get(name, name)])


def _sizes(stored: Code | None) -> Keywords:
    """Those in `String(50)` and `Numeric(10, 2)`, under the keywords that the other libraries have for them."""
    if not stored:
        return {}
    sizes = _SIZES.get(_python_type(last_name(stored.node)), {})
    given = dict(zip(sizes, stored.positional, strict=False)) | stored.keywords
    return {keyword: given[size] for size, keyword in sizes.items() if size in given}


def _bits(stored_as: str) -> float:
    if not _python_type(stored_as.removesuffix("Field")):
        return UNKNOWN
    return inf if "big" in stored_as.lower() else 16 if "small" in stored_as.lower() else 32


def align_columns(old: Column, new: Column) -> None:
    """Gives the old one the new one's terms where the two only say the same in other words, or promise more."""
    is_restyled = old.is_annotated != new.is_annotated
    # `Column(JSON)` and `Column(ForeignKey(…))` do not say what Python type they hold.
    is_same_storage = old.stored_as == new.stored_as and not _python_type(old.stored_as)
    is_same_key = old.mode == new.mode and "ForeignKey" in old.type ^ new.type and not (old.stored_as and new.stored_as)
    if _UNTYPED.search(old.stored_as) or _UNTYPED.search(new.stored_as):
        old.type, old.limits = new.type, new.limits
    elif (is_restyled and is_same_storage) or is_same_key:
        old.type, old.limits = (new.type - NONE) | (old.type & NONE), new.limits
    if "None" in old.type - new.type:
        # `Column(String)` says nothing of null, and `Mapped[str]` is how the same column is commonly rewritten.
        is_rewritten = is_restyled and not (old.states_null or new.states_null)
        if is_rewritten or not new.required:
            old.type, old.required = old.type - NONE, new.required
