"""Whether a turn is worth a model call. Decided without one, so in doubt it leans towards yes."""

import itertools
import re
import shlex

from hivemind_helper.agents.transcript import TurnStep

_READERS = frozenset(
    """[ ack ag awk basename bat cat cd cmp column cut date df diff dirname do done du echo egrep else env fd fgrep fi
    file find for grep head if jq less ls man nl od printenv printf ps pwd readlink realpath rg sed sleep sort stat tail
    test then tr tree true type uname uniq wc which whoami xxd yq""".split()  # noqa: SIM905
)
_READING_SUBCOMMANDS = {
    "git": "blame branch cat-file describe diff fetch grep log ls-files ls-tree reflog remote rev-list rev-parse "
    "shortlog show status",
    "gh": "view list diff status checks search",
}
_WRITING_OPTION = re.compile(r"^(sed|yq) (.* )?(-[a-zA-Z]*i\S*|--in-?place\S*)( |$)|^find .*-delete")
_COMMIT = re.compile(r"\bgit\s+(?:-\S+\s+(?:\S+\s+)?){0,4}(?:commit|merge|revert|cherry-pick)\b")
_OUR_COMMAND = re.compile(r"""(?:^|[;&|(]|\buvx? (?:run )?)\s*(?:\w+=\S*\s+){0,4}["']?(?:\S*/)?hivemind["']?\s""", re.M)
_SENTENCES = re.compile(r"[^\n]+?(?:[.!?]+(?=\s|$)|[。！？؟]+|$)", re.MULTILINE)
_QUESTION = re.compile(
    r"[?？؟吗]\W*$|^\W*(what|why|how|where|which|who|explain|describe|summari[sz]e|show me|tell me)\b", re.IGNORECASE
)
_PLEASANTRY = re.compile(
    r"(\W|hi|hello|hey|thanks?|you|thx|great|nice|cool|ok(ay)?|bye|谢谢|ありがとう)*", re.IGNORECASE
)
# Only to tell a rule from an errand in a turn that also looked around. A bare statement needs none of them.
_RULE = re.compile(
    r"\b(we(['’]ll| will| use|['’]re (going|using|dropping|switching)| are (going|using|dropping|switching))"
    r"|let['’]?s (use|go with|switch|drop|stick|keep)|from now on|going forward|decided|decision|always|never|no longer"
    r"|usaremos|vamos (a )?usar|decidimos|a partir de|on (va utiliser|part sur)|nous (allons|utiliserons)|désormais"
    r"|wir (nehmen|nutzen|verwenden)|ab (jetzt|sofort)|useremo|будем|решили|отныне)\b"
    r"|我们(就|都|将|要)?(改|使|采)?用|决定|決定|以后|统一|今後|にします|ことにし|を使います|앞으로|하기로|سنستخدم",
    re.IGNORECASE,
)
_ASSENT = re.compile(
    r"^\W*(ok(ay)?\W*$|(yes|yep|yeah|sure|agreed|approved|sí|sim|oui|ja|sì|да|نعم|네)\b|好|可以|同意|是的|はい)"
    r"|\b(do (it|that|so)|go (ahead|with|for)|sounds good|option \w)\b",
    re.IGNORECASE,
)


def is_work(turn: list[TurnStep], answers_a_question: bool, follows_a_reply: bool) -> bool:
    """An edit, a command that changes something, a choice, or a request that is not just a question or a look."""
    if any(s.kind in ("edit", "earlier") or (s.kind == "command" and changes_something(s.text)) for s in turn):
        return True
    sentences = [found[0] for step in turn if step.kind == "prompt" for found in _SENTENCES.finditer(step.text[:4000])]
    statements = [sentence for sentence in sentences if not _QUESTION.search(sentence)]
    if follows_a_reply and any(map(_ASSENT.search, statements)):
        return True
    if any(step.kind == "look" or (step.kind == "command" and not is_ours(step.text)) for step in turn):
        return any(map(_RULE.search, statements))
    return any(answers_a_question or not _PLEASANTRY.fullmatch(sentence[:60]) for sentence in statements)


def ends_in_question(text: str) -> bool:
    return text.rstrip(" *_\n").endswith(("?", "？", "؟"))


def is_commit(command: str) -> bool:
    return bool(_COMMIT.search(command[:4000]))


def is_ours(command: str) -> bool:
    """What it wrote is in the plan already."""
    return bool(_OUR_COMMAND.search(command[:4000]))


def changes_something(command: str) -> bool:
    """Or measures something: whatever is not known to only read."""
    lexer = shlex.shlex(command[:4000].replace("\n", ";"), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        return True
    programs: list[list[str]] = [[]]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in (">", ">>", "&>", ">|") and following != "/dev/null":
            return True
        if word and set(word) <= set(";&|()"):
            programs.append([])
        elif word in ("-exec", "xargs", "do", "then", "else", "time", "env"):
            programs.append([])  # What follows is a program of its own.
        elif programs[-1] or not re.match(r"\w+=|-", word):
            programs[-1].append(word)
    return not all(_only_reads(program) for program in programs if program)


def _only_reads(words: list[str]) -> bool:
    program = words[0].rpartition("/")[2]
    if program in _READING_SUBCOMMANDS:
        plain = [word for before, word in itertools.pairwise(words) if word[:1] != "-" and before != "-C"]
        return any(word in _READING_SUBCOMMANDS[program].split() for word in plain[: 1 if program == "git" else 2])
    if words[1:] in (["--version"], ["--help"]) or program == "hivemind":
        return True
    return program in _READERS and not _WRITING_OPTION.search(" ".join([program, *words[1:]]))
