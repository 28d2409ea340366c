"""Remove secrets from a text, and leave whole the types, placeholders and code that stand where a secret could."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from hivemind_helper.store.redaction import prose_rules, secret_rules
from hivemind_helper.store.redaction.descriptions import ABOUT_SECRETS, TYPES, describes
from hivemind_helper.store.redaction.secret_rules import Rule

REDACTED = "[redacted]"
RULES = secret_rules.RULES + prose_rules.RULES
_TRIGGERS = [frozenset(rule.triggers.split()) for rule in RULES]
_ANY_TRIGGER = frozenset[str]().union(*_TRIGGERS)
# A value is judged by its beginning, so that many names in one long word cost no more than linear time.
_JUDGED_LENGTH = 80
_MAX_PASSES = 8
_NEARBY = 80
_FIRST_CJK = "\u2e80"
# Wide letters, digits and spaces, read as the usual ones. One character for one, so that positions stay the same.
_NARROWED = {code + 0xFEE0: chr(code) for code in range(128) if chr(code).isalnum() or chr(code) in "/\"'-_@#"}
_NARROWED |= {0x3000: " ", 0xA0: " "}
_QUOTED = (
    r'[bru]?(?:"""|"(?!"))(?P<double>(?:[^"\\\n]|\\.)*+)(?:"|\\?$)|[bru]?(?:\'{3}|\')(?P<single>[^\'\n]*+)(?:\'|$)'
    r'|\\"(?P<escaped>[^"\\\n]*+)|`(?P<code>[^`\n]*+)(?:`|$)|[“‘「『«](?P<curly>[^”’」』»\n]*+)'
)
# A bare value ends at a space, a closing quote, tag or link, Chinese text, an escaped newline or the next field.
_BARE = r"""(?:\w++|(?![&;,][A-Za-z_][\w -]{0,30}+[=:]|\\[nr"]|</|\]\()[!#-&(-_a-~\xa1-\u052f]|(?<=\w)["'](?=\w))++"""
_PLACEHOLDER = (
    r"^(?:<[^>]*(?:>|$)|<[A-Za-z_-]+$|\$[{(]|#?\{[{\w.]|%[({]|%\w+%$|%[sv]$|\[[\w -]*\]?$|\$\d$|:[a-z_]+$|__\w+__$"
    r"|\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*)(?:$|[-/:\[])|[^\w\xc0-\u052f]*$|(?i:x+$)"
    r"|op://|vault:|arn:|ENC\[)"
    r"|(?i:(?<![a-z])your(?![a-z0-9])|^your|[_-]here$|x{5}|^change[_-]?me$|^replace[_-])|\*{3}|\.\.\.$|…|\$\{"
)
_LINK = r"//|[!(]\[|\[(?:#|https?:)"
_PATH = r"(?:~|\.{1,2})?/[a-z_.][\w.-]*(?:/[\w.-]*)*$|[a-z]{2,10}://|[\w./-]+\.[a-z]{1,5}(?::\d+)?$"
_DOTTED = r"[A-Za-z0-9]+(?:\.[A-Za-z0-9]+)+$"
_DATE = r"20[1-3]\d(?:[01]\d[0-3]\d)?"
_EMAIL = r"[\w.+-]+@[a-z][a-z.-]+\.[a-z]{2,}$"
_CODE = r"[&*!@(\[{]*(?P<head>[A-Za-z_]\w*)(?:[(\[<{|]|(?:[?!]?\.|::|->)[A-Za-z_]|[?!]$(?<![a-z]!))"


def redact(text: str, answering: str = "", *, rules: Sequence[Rule] | None = None) -> tuple[str, list[str]]:
    """Return the text with each secret replaced by `[redacted]`, and the distinct kinds of secret removed.

    If the text is an answer, `answering` is the key and the text of its question, which may be all that marks a secret.
    With `rules`, just those are tried, whatever the text calls for.
    """
    kinds: dict[str, None] = {}
    for_answer = _rules_for_answer(answering) if answering else []
    # Removing one secret can bring another within reach of a rule, so go on until nothing is found.
    for _ in range(_MAX_PASSES):
        narrow = text if text.isascii() else text.translate(_NARROWED)
        tried = [*(rules_for(narrow) if rules is None else rules), *for_answer]
        found = [secret for rule in tried for secret in _find(rule, narrow)]
        found += _find_in_tables(narrow)
        if not found:
            return text, list(kinds)
        pieces, done = [], 0
        # The sort is stable: where two rules agree, the earlier and more exact one names the kind.
        for start, end, kind in sorted(found, key=lambda secret: secret[0]):
            if start >= done:
                pieces += [text[done:start], REDACTED]
                kinds[kind] = None
            done = max(done, end)
        text = "".join(pieces) + text[done:]
    return REDACTED, list(kinds)  # Only a text built to nest secrets gets here. Leaking it would be worse.


@cache
def _regex(pattern: str) -> re.Pattern[str]:
    # ASCII, so that a word boundary falls between Chinese text and a token.
    return re.compile(pattern, re.ASCII)


def rules_for(text: str) -> list[Rule]:
    """Those that its words call for."""
    lowered = (text if text.isascii() else text.translate(_NARROWED)).lower()
    present = {trigger for trigger in _ANY_TRIGGER if trigger in lowered}
    return [rule for rule, triggers in zip(RULES, _TRIGGERS, strict=True) if not present.isdisjoint(triggers)]


def _rules_for_answer(question: str) -> list[Rule]:
    """The more plainly the question asks for a secret, the less a word of the answer must look like one."""
    question = _regex(r"[_-]|(?<=[a-z])(?=[A-Z][a-z])").sub(" ", question).lower()
    found: list[Rule] = []
    for kind, subject in (*prose_rules.SUBJECTS, (secret_rules.SECRET, prose_rules.VAGUE_SUBJECT)):
        if not _regex(subject).search(question):
            continue
        found.append(Rule(kind, "", prose_rules.ANSWER_WORD, "evident"))
        if not (asked := _regex(f"(?:{subject})(?={prose_rules.SUBJECT_ENDS})").search(question)):
            continue
        # In "the password for the policy service", the qualifier says nothing about what is asked.
        rest = _regex(f"(?:{prose_rules.QUALIFIER})?([^.?？。]*)").match(question, asked.end())
        sentence = question[: asked.end()] + (rest[1] if rest else "")
        if not _regex(prose_rules.TOPIC).search(sentence):
            found.append(Rule(kind, "", prose_rules.ANSWER_WORD, "mixed"))
            if subject != prose_rules.VAGUE_SUBJECT and not _regex(prose_rules.INDIRECT).search(sentence):
                is_foreign = _regex(prose_rules.FOREIGN_WORD).search(question)
                found.append(Rule(kind, "", prose_rules.WHOLE_ANSWER, "alone"))
                found.append(Rule(kind, "", prose_rules.PLAIN_ANSWER, "foreign" if is_foreign else "plain"))
    return found


def _matches(rule: Rule, text: str) -> Iterator[re.Match[str]]:
    matches = _regex(rule.pattern).finditer(text)
    return filter(None, (_regex(rule.then).match(text, match.end()) for match in matches)) if rule.then else matches


def _find(rule: Rule, text: str) -> Iterator[tuple[int, int, str]]:
    done = 0
    for match in _matches(rule, text):
        kind = _kind_of_name(match["name"]) if rule.test == "named" else rule.kind
        if not kind or match.end() < done:
            continue
        follows = rule.test != "shape" and match.groupdict().get("secret") is None
        if follows:
            start, end, quote = _read_value(text, match.end(), match.end() + _JUDGED_LENGTH)
        else:
            (start, end), quote = match.span(match.re.groupindex.get("secret", 0)), ""
        value = text[start:end]
        if value and REDACTED[:-1] not in value and _is_secret(rule, match, kind, value[:_JUDGED_LENGTH], quote):
            done = max(end, _read_value(text, match.end(), len(text))[1]) if follows else end
            yield start, done, kind


def _find_in_tables(text: str) -> Iterator[tuple[int, int, str]]:
    """The values in a Markdown table's column of passwords."""
    if "-|" not in text and "- |" not in text and ":|" not in text:
        return
    columns: set[int] = set()
    above: list[re.Match[str]] = []
    for line in _regex(r"(?m)^.*").finditer(text):
        cells = list(_regex(r"(?<=\|)[^|]*(?=\|)").finditer(text, *line.span()))
        if not cells:
            columns = set()
        elif not line[0].strip("|:- \r"):
            columns = {
                at for at, head in enumerate(above) if _regex(prose_rules.PASSWORD_COLUMN).fullmatch(head[0][:40])
            }
        else:
            for at, cell in enumerate(cells):
                value = at in columns and _regex(prose_rules.CELL).fullmatch(text, *cell.span())
                if value and _is_password_cell(value["secret"]):
                    yield *value.span("secret"), secret_rules.PASSWORD
        above = cells


def _is_password_cell(value: str) -> bool:
    if _regex(_PLACEHOLDER).search(value) or _is_reference(value, ""):
        return False
    is_plain = _regex(r"(?u:(?:[^\W\d]|-)+)|\d{4,}").fullmatch(value) and max(value) < _FIRST_CJK
    return _is_plain_password(value) if is_plain else _is_likely_password(value)


def _read_value(text: str, start: int, limit: int) -> tuple[int, int, str]:
    """Return the span of the value at `start`, and the name of its quotes if it has any."""
    if (match := _regex(_QUOTED).match(text, start, limit)) and match.lastgroup:
        return *match.span(match.lastgroup), match.lastgroup
    if not (match := _regex(_BARE).match(text, start, limit)):
        return start, start, ""
    value = match[0] if match[0].endswith("...") else match[0].rstrip(".,;:)]}")
    if text[start - 1 : start] == "*":
        value = value.rstrip("*")
    return start, start + len(value), ""


@lru_cache(maxsize=1024)
def _kind_of_name(name: str) -> str:
    words = "_".join(_words(name[-60:]))
    if name in ("PWD", "PASS", "pass") or words.endswith(("page_token", "next_token", "continuation_token")):
        return ""
    for kind, ending in secret_rules.SECRET_NAMES:
        if _regex(f"(?:{ending}){secret_rules.NAME_SUFFIX}$").search(words):
            return kind
    if name.endswith("_KEY") and not _regex(secret_rules.HARMLESS_KEYS).search(words):
        return secret_rules.API_KEY
    return ""


def _is_secret(rule: Rule, match: re.Match[str], kind: str, value: str, quote: str) -> bool:
    if rule.test == "shape":
        return "your" not in _words(value[:40]) or _is_random(value)
    if value.lower().rstrip("!?") in TYPES or (_regex(_PLACEHOLDER).search(value) and not _is_odd_password(value)):
        return False
    if rule.test == "literal":
        return not _names_a_secret(value)
    if rule.test == "named" and kind == secret_rules.PASSWORD and _in_shell(match) and _regex(_DOTTED).match(value):
        return not _kind_of_name(value.rpartition(".")[2])  # A shell has no attributes, but `args.password` is code.
    if _is_reference(value, quote):
        return False
    match rule.test:
        case "random":
            return _is_random(value)
        case "spoken":
            return _is_spoken_password(match, value, quote)
        case "plain" | "foreign":
            return _is_given_outright(match, value) and _is_plain_password(value, rule.test == "plain")
        case "code":
            return _is_code(match, value)
        case "hinted" if kind == secret_rules.PASSWORD:
            number = value.isdigit() and len(value) >= 6 and _has_verb(match)
            return number or _is_random(value) or _is_likely_password(value)
        case "hinted":  # A name such as `db-creds2` is that of a stored secret.
            return _is_random(value) or (_is_likely_password(value) and not _regex(r"[a-z\d]+-[a-z]").match(value))
        case "nearby":
            around = max(0, match.start() - _NEARBY), match.end() + _NEARBY // 2
            return _is_evident(match, value) and bool(_regex(prose_rules.PASSWORD_NEARBY).search(match.string, *around))
        case "evident":
            return _is_evident(match, value)
        case "mixed":
            elsewhere = _follows(prose_rules.OTHER_LABEL, match) or _follows(prose_rules.POINTER, match)
            return not elsewhere and (_is_random(value) or _is_likely_password(value))
        case "alone":
            return _is_quoted_password(value, quote) or (_is_mixed(value) and not _regex(r".*[/_]").match(value))
    return _is_assigned_secret(match, kind, value, quote)


def _follows(pattern: str, match: re.Match[str], within: int = 20) -> bool:
    return _regex(pattern).search(match.string, max(0, match.start() - within), match.start()) is not None


def _has_verb(match: re.Match[str]) -> bool:
    return _regex(prose_rules.STATING).search(match.groupdict().get("link") or "") is not None


def _in_shell(match: re.Match[str]) -> bool:
    """Whether it reads `NAME=`, `${NAME:-` or `--name=`, where a bare word is a value and not a variable."""
    name = match["name"]
    return match[0] in (f"{name}=", f"{name}:-") and (name.isupper() or name.startswith("--"))


def _is_assigned_secret(match: re.Match[str], kind: str, value: str, quote: str) -> bool:
    name, sign = match["name"], match.groupdict().get("sign")
    in_shell = _in_shell(match)
    if kind in (secret_rules.TOKEN, secret_rules.API_KEY):
        # Machines make these, and `token` and `key` have many harmless meanings.
        certain = (in_shell or bool(sign and quote)) and _regex("(?i)api|access|auth|token").search(name) is not None
        return _is_random(value) or (certain and len(value) >= 6 and _is_mixed(value) and not value.isdigit())
    if _is_mixed(value) or _is_random(value):
        return bool(sign) or not _is_descriptive(value, "_-")
    if not sign or len(value) < 4 or not value.isascii() or not any(map(str.isalpha, _without_terms(value))):
        return False
    if in_shell and " " not in value:
        return not _names_a_secret(value)
    if quote and quote != "code":
        return _is_quoted_password(value, quote) and not _names_a_secret(value)
    # A bare word could be a type or a variable. It is a value in a connection string, or alone on a line of settings.
    if not _regex("[a-z]+(?:-[a-z]+)*$").match(value) or not _is_plain_password(value):
        return False
    before = match.string[max(0, match.start() - 40) : match.start()]
    if sign == "=" and before.endswith((";", "?", "&")):
        return True
    starts_line = _regex(r"(?:^|\n)[ \t+-]*(?:\w+\.)*$").search(before) is not None
    ends_line = _next_character(match, value) in ("", "\n", "\r")
    return starts_line and ends_line and (sign == ":" or match[0] == name + "=")


def _next_character(match: re.Match[str], value: str) -> str:
    end = match.end() + len(value)
    return match.string[end : end + 1]


def _is_spoken_password(match: re.Match[str], value: str, quote: str) -> bool:
    stated, groups = _has_verb(match), match.groupdict()
    direct = stated or ("link" in groups and not groups.get("qualifier") and not groups["link"].endswith("to"))
    if not direct and (_regex(_EMAIL).match(value) or _regex(secret_rules.IDENTIFIER).match(value)):
        return False
    if _is_mixed(value) or _is_random(value):
        return len(value) >= 5 and not _is_descriptive(value, "/" if direct else "_-/")
    return direct and _is_quoted_password(value, quote) and not _follows(prose_rules.OTHER_SUBJECT, match, _NEARBY)


def _is_quoted_password(value: str, quote: str) -> bool:
    """Quotes mark a value, so even a word that could describe one counts. A message or a hint does not."""
    if quote in ("", "code") or not value.isascii():
        return False
    words = value.split()
    is_passphrase = value.islower() and len(words) >= 4 and 2 * sum(map(describes, words)) <= len(words)
    return not _is_descriptive(value) or (is_passphrase and not _regex(prose_rules.PASSWORD_NEARBY).search(value))


def _is_given_outright(match: re.Match[str], value: str) -> bool:
    """Whether the words stand where a password would, and not a type, a variable or another way to log in."""
    groups = match.groupdict()
    if user := groups.get("user"):  # Neither "email/phone" nor "with Kakao and Naver" is a user and a password.
        is_account = _regex(rf"{secret_rules.FAVOURITES}|user|.*[@\d].*").fullmatch(user)
        return bool(is_account) or not (describes(user.lower()) or (user.istitle() and value.istitle()))
    if "verb" not in groups:
        return True
    if _follows(prose_rules.OTHER_SUBJECT, match, _NEARBY):
        return False
    if _follows(prose_rules.AFTER_BOTH_LABELS, match, 40) and _regex(prose_rules.ANOTHER_VALUE).match(
        match.string, match.end()
    ):
        return False
    is_typed = value[0].isupper() and _follows(prose_rules.IN_RECORD, match, _NEARBY)
    return bool(groups["verb"]) or value.isdigit() or not (is_typed or _follows(prose_rules.IN_CALL, match, _NEARBY))


def _is_plain_password(value: str, in_english: bool = True) -> bool:
    """Whether words or a number, given as a password, are one. They are unless they are known to describe one."""
    if value[0].isdigit() or _regex(secret_rules.FAVOURITES).fullmatch(value):
        return True
    if len(value) < (5 if value.isupper() else 3):  # An abbreviation.
        return False
    words = _regex(r"[-_ ]|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])").sub(" ", value).lower().split()
    if describes("".join(words), in_english):
        return False
    known = sum(describes(word, in_english) for word in words)
    if " " in value:  # Too few words of other languages are known to tell a sentence from a passphrase.
        return in_english and value.isascii() and (not known or (value.islower() and known == 1 and len(words) >= 4))
    return 2 * known < len(words) and words[-1] not in ABOUT_SECRETS


def _is_code(match: re.Match[str], value: str) -> bool:
    """Whether it is a PIN or the like, and neither a ticket nor the date that something is pinned to."""
    if _regex(r"[A-Z]{2,10}-\d+$|GPIO").match(value) or not _regex(r"\d").search(_without_terms(value)):
        return False
    is_date = _follows(r"(?<![\w-])[Pp]in$", match) and _regex(_DATE).fullmatch(value)
    return not is_date and not _follows(prose_rules.OTHER_SUBJECT, match, _NEARBY)


def _is_likely_password(value: str) -> bool:
    """Whether it is mixed, and is no name of something else."""
    if len(value) < 6 or value.isdigit() or not _is_mixed(value) or _regex(r"[@#]|.*[/=]").match(value):
        return False
    return not (_regex(secret_rules.IDENTIFIER).match(value) or _regex(_EMAIL).match(value))


def _is_evident(match: re.Match[str], value: str) -> bool:
    """Whether it is like nothing but a password: `admin123`, `Summer2024!` or `Kq82mmZx4`."""
    if not _is_likely_password(value) or _follows(prose_rules.OTHER_LABEL, match):
        return False
    if _regex(rf"(?:{secret_rules.FAVOURITES}|(?i:pass(?:word)?|secret|changeme))[@_!]?\d{{3,}}\W*").fullmatch(value):
        return True
    rest = _without_terms(value)
    if not _regex(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z\d!@#$%^&*]{8,24}").fullmatch(rest):
        return False
    words = _words(rest)
    return not rest.isalnum() or (_digit_changes(words) >= 3 and not _regex("[A-Za-z][a-z]{4}").search(rest))


def _digit_changes(words: list[str]) -> int:
    return sum(left.isdigit() != right.isdigit() for left, right in pairwise(words))


def _words(text: str) -> list[str]:
    return [word.lower() for word in _regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(text)]


def _without_terms(value: str) -> str:
    return _regex(f"(?i){secret_rules.TERMS}").sub("", value) if _regex(r"\d").search(value) else value


def _is_descriptive(value: str, joined_by: str = "") -> bool:
    """Whether a word of it is descriptive. With `joined_by`, it must be a name like `reset-step2`."""
    if joined_by and not (_regex(f"[a-z0-9]+(?:[{re.escape(joined_by)}][a-z]+\\d?)+$").match(value)):
        return False
    return not ABOUT_SECRETS.isdisjoint(_words(value))


def _names_a_secret(value: str) -> bool:
    """Whether it is a stand-in such as `password`, `DB_PASSWORD` or `api_key`."""
    return bool(_regex(r"(?:[A-Z_]*(?:PASS(?:WORD)?|SECRET|TOKEN|KEY)|pass(?:word)?|pwd?|token|api_key)$").match(value))


def _is_odd_password(value: str) -> bool:
    """Whether it only begins like a placeholder, as a generated password may."""
    return bool(_regex(r"[<{][^\s>}]{7,}$").match(value)) and any(map(str.isdigit, value)) and _is_random(value[1:])


def _is_reference(value: str, quote: str) -> bool:
    """Whether it is a path, a URL or an expression: it tells where the secret is, not what it is."""
    if _regex(_PATH).match(value) and not any(map(_is_random, value.split("/")[-1].split("."))):
        return True
    if _regex(_LINK).match(value):
        return True
    if quote not in ("", "code") or not (code := _regex(_CODE).match(value)):
        return False
    head = code["head"]
    if code[0] == value and value[-1] in "?!":
        return not _is_mixed(head)  # `String!` is a type, and `Password123!` is not.
    if _is_random(head) or _regex(r"[\w.]*\.[A-Za-z]*\d{2,}\W?$").match(value):
        return False
    return _is_descriptive(value) or not (_is_mixed(head) or _regex(r"[^\"'\s]*[#%^@~]").match(value, code.end()))


def _is_mixed(value: str) -> bool:
    """Whether it mixes letters with digits or symbols, as people's passwords do, or is a long number."""
    if value.isdigit():
        return len(value) >= 5
    rest = _without_terms(value)
    if " " in value or not _regex("[A-Za-z]").search(rest) or max(value) >= _FIRST_CJK:
        return False
    return bool(_regex(r"\d|\w[!@#$%^&*+~]+\w|^[A-Z]\w+[!@#$%]+$").search(rest))


def _is_random(value: str) -> bool:
    """Whether a machine seems to have made it: it is long, and does not fall apart into words."""
    if len(value) < 12 or " " in value or not value.isascii():
        return False
    if _regex(r"(?i)[0-9a-f]{20}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}").search(value):
        return True
    rest = _without_terms(value)
    words = _words(rest)
    if _regex(r"[A-Za-z0-9]{8}").search(rest) and _digit_changes(words) >= 3:
        return True
    fragments = [word for word in words if not _regex(r"(?=.*[aeiouy])(?!.*[^aeiouy]{5}).{3}").match(word)]
    unbroken = _regex(r"[A-Za-z0-9+]{12}").search(rest) is not None
    return unbroken and 2 * len(fragments) >= len(words) and 3 * sum(map(len, fragments)) >= sum(map(len, words))
