"""A Vue or Svelte file as TypeScript with the same lines, so that its template is searched like any other code.

`<UserCard :full-name="user.name">` becomes `UserCard({fullName: (user.name)})`, and `v-for` or `{#each}` a loop.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from hivemind_helper.languages.limits import MAX_NESTING
from hivemind_helper.languages.script_blocks import BLOCK_START, camel_case, pascal_case, script_blocks
from hivemind_helper.languages.syntax import parse

_VOID = frozenset(re.findall(r"\w+", "area base br col embed hr img input link meta source track wbr"))
_NATIVE = _VOID | frozenset(
    re.findall(
        r"\w+",
        """a abbr address article aside audio b blockquote body button canvas caption circle code component data dd
        details dialog div dl dt em fieldset figure filter footer form g h1 h2 h3 h4 h5 h6 head header html i iframe
        image label legend li line main map mark mask menu meter nav object ol option output p path picture polygon pre
        progress rect search section select slot small span strong summary svg switch table tbody td template text
        textarea tfoot th thead time title tr ul video view""",
    )
)
_SKIPPED = r"<!--.*?(?:-->|\Z)|<(?P<raw>style|docs|i18n)(?:\s[^<>]*)?(?<!/)>.*?(?:</(?P=raw)\s*>|\Z)"
_PUG = r"""<template\s+lang=["']?pug["']?\s*>(?P<pug>.*?)(?:</template>|\Z)"""
_MARKUP = rf"(?s){_SKIPPED}|{_PUG}|</(?P<closing>[\w:.-]+)|<(?P<opening>[A-Za-z][\w:.-]*)|"
_ATTRIBUTE = re.compile(r"""\s*+(?:(?P<end>/?>|(?=<)|\Z)|(?=\{)|(?P<name>[^\s=<>/{]+|.)(?P<equals>\s*=\s*)?)""", re.S)
_VALUE = re.compile(r""""[^"]*"?|'[^']*'?|(?:[^\s>/]|/(?!>))*""")
_IN_BRACES = re.compile(
    r"""(?s)"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`|/\*.*?\*/|\s//[^\n]*|[{}]"""
)
_CHAIN = re.compile(r"(?<![\w$.])[A-Za-z_$][\w$]*+(?:\??\.[A-Za-z_$][\w$]*+)+")
_NAME = re.compile(r"[^\W\d][\w$]*|\$[\w$]*")


class _Attribute(NamedTuple):
    start: int
    name: str  # Empty for Svelte's `{name}` and `{...rest}`.
    value: str  # as it is written, with its quotes or braces


class _Open(NamedTuple):
    """An element or a block whose end is yet to come."""

    name: str
    closing: str  # the code that ends its scopes
    props: int | None = None  # which piece of the output opens the props of its component


def as_typescript(path: str, text: str) -> str:
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # Some keyboards type one beside a brace, and it would join a word.
    return (_Svelte if path.endswith(".svelte") else _Vue)(text).translate()


def _parses(code: str) -> bool:
    """An error in one expression must not spread to the rest of the file."""
    return not parse("template.ts", code).has_error


def _expression(written: str) -> str:
    """Of what does not parse, the chains such as `item.title` are kept."""
    for code in (f"({written})", f"(() => {{{written}}})"):
        if _CHAIN.fullmatch(written.strip()) or _parses(code):
            return code
    return "[" + "\n".join("".join(f"{chain}," for chain in _CHAIN.findall(line)) for line in written.split("\n")) + "]"


def _pattern(written: str) -> str:
    """The first of `item, index` or of `({ id }, index)`, on one line."""
    written = " ".join(written.split())
    written = written[1:-1] if written.startswith("(") and written.endswith(")") else written
    ends = [found.start() for found in re.finditer(r"[,(]|$", written[:500])]
    return next((written[:end] for end in ends if _parses(f"let {written[:end]} = _")), "_")


def _unquoted(value: str) -> str:
    return value[1:].removesuffix(value[0]) if value.startswith(("'", '"')) else value


def _entry(name: str, code: str) -> str:
    return f"{name if _NAME.fullmatch(name) else '_'}: {code},"


class _Template:
    """What the two have in common: scripts, tags, and keeping each piece of code on its line."""

    MARKUP: re.Pattern[str]

    def __init__(self, text: str) -> None:
        self._text = text
        self._line_ends = [found.start() for found in re.finditer("\n", text)]
        self._pieces: list[str] = []
        self._line = 0
        self._open: list[_Open] = []

    def translate(self) -> str:
        position = 0
        for block in script_blocks(self._text):
            self._markup(position, block.start)
            self._write(block.start, BLOCK_START + block.code)
            position = block.end
        self._markup(position, len(self._text))
        return "".join(self._pieces)

    def _write(self, offset: int, code: str) -> None:
        code = "\n" * (bisect_left(self._line_ends, offset) - self._line) + code
        self._pieces.append(code)
        self._line += code.count("\n")

    def _markup(self, position: int, end: int) -> None:
        while found := self.MARKUP.search(self._text, position, end):
            position = found.end()
            if found["opening"]:
                position = self._tag(found["opening"], position, end)
            elif found["closing"]:
                self._close(found["closing"], position)
            elif found["pug"]:
                self._write(found.start("pug"), f";{_expression(found['pug'])};")
            elif found[0].startswith("{"):
                position = self._interpolation(found.start(), end)
        while self._open:
            self._write(end, self._open.pop().closing)

    def _close(self, name: str, offset: int) -> None:
        """With all inside it that was left open, as `<li>` may be."""
        innermost = reversed(range(len(self._open))[-MAX_NESTING:])
        depth = next((each for each in innermost if self._open[each].name == name), len(self._open))
        while len(self._open) > depth:
            self._write(offset, self._open.pop().closing)

    def _tag(self, name: str, start: int, end: int) -> int:
        attributes, position = [], start
        while (found := _ATTRIBUTE.match(self._text, position, end)) and found["end"] is None:
            has_value = found["equals"] or not found["name"]
            position = max(self._value_end(found.end(), end), position + 1) if has_value else found.end()
            value = self._text[found.end() : position]
            attributes.append(
                _Attribute(found.start("name") if found["name"] else found.end(), found["name"] or "", value)
            )
        scopes = [scope for attribute in attributes for scope in self._scopes(attribute)]
        component = self._component(name)
        self._write(start, f";{''.join(scopes)}{component}({{")
        self._open.append(_Open(name, "}" * len(scopes), len(self._pieces) - 1 if component else None))
        for attribute in attributes:
            self._write(attribute.start, self._prop(attribute))
        self._write(position, "});")
        if name in _VOID or (found and found["end"] == "/>"):
            self._close(name, position)
        elif found:
            self._has_content(found.end())
        return found.end() if found else end

    def _value_end(self, start: int, end: int) -> int:
        found = _VALUE.match(self._text, start, end)
        return found.end() if found else start

    def _has_content(self, start: int) -> None:
        """Called after a tag that does not close itself."""

    def _component(self, tag: str) -> str:
        """Its name in code. Empty for an element of HTML."""
        raise NotImplementedError

    def _scopes(self, attribute: _Attribute) -> Iterator[str]:
        """Code that declares names for the element, each piece of which leaves one brace open."""
        raise NotImplementedError

    def _prop(self, attribute: _Attribute) -> str:
        """As an entry of an object."""
        raise NotImplementedError

    def _interpolation(self, start: int, end: int) -> int:
        """Writes what opens with a brace here, and returns where it ends."""
        raise NotImplementedError


class _Vue(_Template):
    MARKUP = re.compile(_MARKUP + r"\{\{")
    _LOOP = re.compile(r"(?s)(.*?\S)\s+(?:in|of)\s(.*)")

    def _component(self, tag: str) -> str:
        return pascal_case(tag) if tag not in _NATIVE and re.fullmatch(r"[\w-]+", tag) else _dotted(tag)

    def _scopes(self, attribute: _Attribute) -> Iterator[str]:
        value = _unquoted(attribute.value)
        if attribute.name == "v-for" and (loop := self._LOOP.match(value)):
            # The loop must enclose the whole tag, but its list stays on the attribute's own line.
            yield f"{{let $list{attribute.start};"
            yield f"for (const {_pattern(loop[1])} of $list{attribute.start}) {{"
        elif attribute.name.startswith(("#", "v-slot", "slot-scope")) and value:
            yield f"{{let {_pattern(value)};"

    def _prop(self, attribute: _Attribute) -> str:
        name, value = attribute.name, _unquoted(attribute.value)
        if name == "v-for" and (loop := self._LOOP.match(value)):
            return _entry(
                "", f"$list{attribute.start} = " + "\n" * value.count("\n", 0, loop.start(2)) + _expression(loop[2])
            )
        if name.startswith(("#", "v-slot", "slot-scope")):
            return ""
        if name == "v-bind" or name.startswith((":[", "v-bind:[")):
            return f"...{_expression(value)},"
        if bound := re.match(r"(?:v-bind:|v-model:|:)([\w-]+)|v-model\b", name):
            prop = camel_case(bound[1] or "modelValue")
            return _entry(prop, _expression(value or prop))
        if name.startswith(("v-", "@")):
            return _entry("", _expression(value)) if value else ""
        return _entry(camel_case(name), json.dumps(value))

    def _interpolation(self, start: int, end: int) -> int:
        closing = self._text.find("}}", start, end)
        closing = end if closing < 0 else closing
        self._write(start, f";{_expression(self._text[start + 2 : closing])};")
        return closing


def _dotted(tag: str) -> str:
    """As in `<Form.Field>`."""
    return tag if _CHAIN.fullmatch(tag) else ""


class _Svelte(_Template):
    MARKUP = re.compile(_MARKUP + r"\{")

    def _component(self, tag: str) -> str:
        return tag if tag[0].isupper() and _NAME.fullmatch(tag) else _dotted(tag)

    def _brace_end(self, start: int, end: int) -> int:
        depth = 0
        for token in _IN_BRACES.finditer(self._text, start, end):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                return token.end()
        return end

    def _value_end(self, start: int, end: int) -> int:
        """An expression in it may hold quotes, spaces and `>`."""
        if self._text.startswith("{", start):
            return self._brace_end(start, end)
        quote = self._text[start : start + 1]
        stops = re.compile(rf"\{{|{quote}" if quote in ("'", '"') else r"\{|(?=\s|/?>)")
        position = start + 1
        while (stop := stops.search(self._text, position, end)) and stop[0] == "{":
            position = self._brace_end(stop.start(), end)
        return stop.end() if stop else end

    def _scopes(self, attribute: _Attribute) -> Iterator[str]:
        if attribute.name.startswith("let:"):
            yield f"{{let {_pattern(_unquoted(attribute.value)[1:-1] or attribute.name[4:])};"

    def _prop(self, attribute: _Attribute) -> str:
        name, value = attribute.name.removeprefix("bind:"), _unquoted(attribute.value)
        if not name:
            inner = value[1:-1]
            if inner.lstrip().startswith("..."):
                return f"...{_expression(inner.replace('...', '', 1))},"
            return _entry(inner.strip(), _expression(inner.replace("@attach", "")))
        if name.startswith("let:"):
            return ""
        if not attribute.value and ":" in attribute.name:  # `bind:value` and `use:focus` name a variable.
            return _entry(name, _expression(attribute.name.partition(":")[2]))
        start = self._text.index(attribute.value, attribute.start) + attribute.value.index(value)
        return _entry(name, self._attribute_text(start, start + len(value)))

    def _attribute_text(self, start: int, end: int) -> str:
        """`/users/{id}` as a template string. An expression that stands alone keeps its type."""
        pieces, position = [], start
        while position < end:
            brace = self._text.find("{", position, end)
            if brace != position:
                after = end if brace < 0 else brace
                pieces.append(re.sub(r"[`\\$]", " ", self._text[position:after]))
            else:
                after = self._brace_end(brace, end)
                code = _expression(self._text[brace + 1 : after - 1])
                if (brace, after) == (start, end):
                    return code
                pieces.append(f"${{{code}}}")
            position = after
        return f"`{''.join(pieces)}`"

    def _has_content(self, start: int) -> None:
        if not re.compile(r"\s*+</").match(self._text, start):
            self._pass_content("children")

    def _pass_content(self, prop: str) -> None:
        """What stands between a component's tags is a prop of it too."""
        if self._open and (piece := self._open[-1].props) is not None:
            self._pieces[piece] += _entry(prop, "_")

    def _interpolation(self, start: int, end: int) -> int:
        after = self._brace_end(start, end)
        inner = self._text[start + 1 : after - 1]
        found = re.match(r"\s*([#:/@][a-z]+)(?: +if\b)?", inner)
        keyword, rest = (found[1], inner[found.end() :]) if found else ("", inner)
        if keyword.startswith("/"):
            self._close(f"#{keyword[1:]}", start)
        elif keyword.startswith("#"):
            self._write(start, self._block(keyword, rest))
            self._open.append(_Open(keyword, "}}"))
        elif keyword in (":then", ":catch"):
            self._write(start, f";let {_pattern(rest)} = {'$subject' if keyword == ':then' else '_'};")
        elif keyword == "@const" and _parses(f"const {rest};"):
            self._write(start, f";const {rest};")
        else:
            self._write(start, f";{_expression(rest)};")
        return after

    def _block(self, keyword: str, head: str) -> str:
        """Leaves two braces open."""
        if keyword == "#snippet":
            self._pass_content(re.split(r"[<(]", head)[0].strip())
            return f";{{function {head} {{" if _parses(f"function {head} {{}}") else ";{{"
        word = {"#each": "as", "#await": "then"}.get(keyword)
        named = re.fullmatch(rf"(?s)(.*\s){word}\s(.*)", head) if word else None
        subject = f";{{let $subject = {_expression(named[1] if named else head)};"
        if not named:
            return subject + "{"
        if keyword == "#await":
            return f"{subject}{{let {_pattern(named[2])} = $subject;"
        key = re.search(r"(?s)\((.*)\)\s*$", named[2])
        return f"{subject}for (const {_pattern(named[2])} of $subject) {{{_expression(key[1]) if key else ''};"
