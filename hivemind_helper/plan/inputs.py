"""What people and agents type, brought to its stored form or refused."""

import unicodedata
from collections.abc import Iterable, Sized

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import operation as op

MAX_IMPORT_BYTES = 20 * 1024 * 1024
_MAX_NAME_CHARS = 60


def decoded(data: bytes, what: str) -> str:
    """A file as editors and shells save it: with or without a byte-order mark, and with any line ending."""
    try:
        value = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{what} is not UTF-8.", "Save it as UTF-8.") from None
    return value.replace("\r\n", "\n").replace("\r", "\n")


def key(raw: str, field: str = "key") -> str:
    value = unicodedata.normalize("NFC", raw).strip().strip("\ufeff\u200b")
    if not value:
        raise Refusal("The key is empty.", "Give a short name, such as `signup` or `User.id`.", field=field)
    if len(value) > op.MAX_KEY_CHARS:
        cause = f"The key has {len(value):,} characters and the limit is {op.MAX_KEY_CHARS}."
        raise Refusal(cause, "Put the detail in the text.", field=field)
    if any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in value):
        raise Refusal("The key holds a line break or a control character.", "Use one line of text.", field=field)
    return value


def name(raw: str, field: str) -> str | None:
    """Of an area or a repository. None if it is empty."""
    value = unicodedata.normalize("NFC", raw).strip().strip("/").lower()
    if len(value) > _MAX_NAME_CHARS or not all(char.isalnum() or _may_join(char) for char in value):
        cause = f"The {field} must be a name of at most {_MAX_NAME_CHARS} letters, digits, spaces and `-_./@`."
        raise Refusal(cause, "Give a short one, such as `web`.", field=field)
    return value or None


def priority(raw: int | str) -> int | None:
    """None if it is empty. `P1` is how trackers show 1."""
    typed = folded(str(raw)).strip()
    if typed and typed.removeprefix("p") not in map(str, op.PRIORITIES):
        raise Refusal("A priority is a number from 0 to 4.", "0 is the most urgent, and 2 is usual.", field="priority")
    return int(typed[-1]) if typed else None


def _may_join(char: str) -> bool:
    return char in " -_./@" or unicodedata.category(char) in ("Mn", "Mc")


def folded(value: str) -> str:
    """The form in which keys are looked up and notes are searched."""
    return unicodedata.normalize("NFKC", value).casefold()


def visible(value: str) -> str:
    """Without control characters and those that reorder or hide text. Joiners are spelling in some scripts."""
    return "".join(
        char for char in value if char in "\n\t\u200c\u200d" or unicodedata.category(char) not in ("Cc", "Cf", "Cs")
    )


def text(raw: str, field: str = "text") -> str:
    value = raw.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    if not value:
        raise Refusal(f"The {field} is empty.", "Say it in a sentence.", field=field)
    size = len(_utf8(value, field))
    if size > op.MAX_TEXT_BYTES:
        cause = f"The {field} has {size:,} bytes and the limit is {op.MAX_TEXT_BYTES:,}."
        raise Refusal(cause, "Shorten it, or point to a file in the repository.", field=field)
    return value


def reason(raw: str) -> str:
    value = text(raw, "reason")
    if len(value) > op.MAX_REMARK_CHARS:
        raise Refusal(f"The reason is over {op.MAX_REMARK_CHARS:,} characters.", "Shorten it.", field="reason")
    return value


def items(raw: Iterable[str], field: str, stored: Sized = ()) -> list[str]:
    """A `stored` list that has merged to more than the limit may stay as long."""
    values = list(dict.fromkeys(filter(None, (unicodedata.normalize("NFC", item).strip() for item in raw))))
    most = max(op.MAX_LIST_ITEMS, len(stored))
    if len(values) > most or any(len(_utf8(value, field)) > op.MAX_ITEM_CHARS for value in values):
        cause = f"`{field}` takes at most {most} items of {op.MAX_ITEM_CHARS} bytes."
        raise Refusal(cause, "Give fewer or shorter ones; a folder stands for its files.", field=field)
    return values


def _utf8(value: str, field: str) -> bytes:
    try:
        return value.encode()
    except UnicodeEncodeError:
        raise Refusal(f"The {field} is not valid Unicode.", "Send it as UTF-8.", field=field) from None
