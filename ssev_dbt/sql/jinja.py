"""Reads and writes a dbt file's Jinja as text. Nothing here renders a template."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

Ref = tuple[str, ...]  # as in Table.refs

_ESCAPES = {"{": "{{ '{' }}", "\r": r"{{ '\r' }}", "\n": r"{{ '\n' }}"}
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES.values())))
_PLAIN = {escaped: plain for plain, escaped in _ESCAPES.items()}
# Jinja also turns every line ending into \n, and drops a last one.
_SPECIAL = re.compile(r"\{(?=[{%#\r]|\n\Z)|\r|\n\Z")

OPENER = re.compile(r"\{[{%#]")
_STRING = r"""(?:'[^'\\\n]*'|"[^"\\\n]*")"""
_ARGUMENT = rf"(?:(\w+)\s*=\s*)?({_STRING}|\d+(?:\.\d+)?)"
CALL = re.compile(
    r"\{\{[-+]?\s*(?P<function>ref|source)\s*\(\s*"
    rf"(?P<arguments>(?:{_ARGUMENT}\s*(?:,\s*|(?=\)))){{1,3}})\)\s*-?\}}\}}"
)
_ANY_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NO_OUTPUT = re.compile(
    rf"{_ESCAPED.pattern}|(?P<silent>\{{#.*?#\}}"
    rf"""|\{{\{{[-+]?\s*config\s*\((?:{_ANY_STRING}|[^'"])*?\)\s*-?\}}\}})""",
    re.DOTALL,
)

_SQL_HEADER = re.compile(r"set_sql_header\(config\)\s*-?%\}(.*?)\{%[-+]?\s*endcall", re.DOTALL)
_STRING_OR_BRACE = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%\}|[{}]""", re.DOTALL)
_INCREMENTAL = re.compile(r"\bis_incremental\(\s*\)")
_KEYWORD = re.compile(r"\{%[-+]?\s*(\w+)")
# The text in these blocks is not rendered as it is written.
_OPAQUE_BLOCK = re.compile(r"\{%[-+]?\s*(raw|call|macro|filter|set(?=[^=]*$))\b")
# Unicode keeps these characters for a program's own use.
_OPEN, _BODY, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_MARKED = re.compile(rf"{_OPEN}(\d+){_BODY}(.*?){_CLOSE}", re.DOTALL)


def escape(text: str) -> str:
    """Text that dbt's Jinja renders back to exactly `text`."""
    return _SPECIAL.sub(lambda match: _ESCAPES[match[0]], text)


def unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: _PLAIN[match[0]], text)


def read_call(call: re.Match[str]) -> Ref:
    """What a match of CALL names."""
    names: list[str] = []
    version: list[str] = []
    for keyword, value in re.findall(_ARGUMENT, call["arguments"]):
        bare = value[1:-1] if value[0] in "'\"" else value
        if keyword in ("v", "version"):
            version = [f"v={bare}"]
        else:
            names.append(f"{keyword}={bare}" if keyword else bare)
    return (call["function"], *names, *version)


def write_call(ref: Ref) -> str:
    function, *names = ref
    arguments = [repr(name) for name in names]
    if function == "ref" and len(names) > 1 and names[-1].startswith("v="):
        version = names[-1][2:]
        is_number = re.fullmatch(r"0|[1-9][0-9]*", version)
        arguments[-1] = f"v={version if is_number else repr(version)}"
    return f"{{{{ {function}({', '.join(arguments)}) }}}}"


def without_config(code: str) -> str:
    """A model's code without what renders to nothing: config() and Jinja comments."""
    return _NO_OUTPUT.sub(lambda match: "" if match["silent"] else match[0], code)


def config_calls(code: str) -> list[str]:
    found = (match["silent"] or "" for match in _NO_OUTPUT.finditer(code))
    return [text for text in found if text.startswith("{{")]


def hook_texts(code: str) -> list[str]:
    """The SQL in config() and in a `set_sql_header` block: all but plain names and settings."""
    strings = (s[1:-1] for call in config_calls(code) for s in re.findall(_ANY_STRING, call, re.S))
    return [text.strip() for text in (*strings, *_SQL_HEADER.findall(code)) if text.split()[1:]]


def without_config_calls(code: str) -> str:
    """Unlike `without_config`, this keeps Jinja comments."""
    return _NO_OUTPUT.sub(lambda it: "" if (it["silent"] or "")[:2] == "{{" else it[0], code)


def header(code: str) -> str:
    """The config() calls and Jinja comments that a model begins with."""
    end = len(code) - len(code.lstrip())
    while (match := _NO_OUTPUT.match(code, end)) and match["silent"]:
        end = len(code) - len(code[match.end() :].lstrip())
    return code[:end]


def with_config(old: str, new: str) -> str:
    """The new SQL, under the old file's header and any config() that stood further down."""
    head = header(old)
    return head + "".join(f"{call}\n\n" for call in config_calls(old[len(head) :])) + new


def can_inline(code: str) -> bool:
    """Whether we can tell, with no Jinja run, what dbt would compile this model to."""
    rest = _ESCAPED.sub(" ", CALL.sub(" ", without_config(code)))
    return bool(rest.strip()) and not OPENER.search(rest)


@dataclass(frozen=True)
class Tag:
    start: int
    end: int
    text: str

    @property
    def word(self) -> str:
        """A statement's first word, such as `if`."""
        found = _KEYWORD.match(self.text)
        return found[1] if found else ""

    @property
    def is_call(self) -> bool:
        return bool(CALL.fullmatch(self.text))


@dataclass(frozen=True)
class Rendering:
    """The SQL that a file renders to, and which parts of it are the file's own text."""

    sql: str
    own: tuple[tuple[int, int, int], ...]  # a span of `sql`, and where it starts in the file

    @classmethod
    def read(cls, rendered: str) -> "Rendering":
        """Read what the output of `mark_own_text` rendered to."""
        parts = _MARKED.split(rendered)
        texts, own, length = [parts[0]], [], len(parts[0])
        for offset, body, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            own.append((length, length + len(body), int(offset)))
            texts += [body, after]
            length += len(body) + len(after)
        return cls("".join(texts), tuple(own))

    def origin(self, start: int, end: int) -> int | None:
        """Where this span of the SQL starts in the file. None if Jinja made any of it."""
        found = (at + start - left for left, right, at in self.own if left <= start <= end <= right)
        return next(found, None)


def tags(text: str) -> Iterator[Tag]:
    """The tags before any unclosed one. A block such as `raw` or `macro` is one tag."""
    position = 0
    while opener := OPENER.search(text, position):
        start = opener.start()
        if not (position := _tag_end(text, start)):
            return
        if block := _OPAQUE_BLOCK.match(text[start:position]):
            closer = re.compile(rf"\{{%[-+]?\s*end{block[1]}\s*[-+]?%\}}").search(text, position)
            position = closer.end() if closer else position
        yield Tag(start, position, text[start:position])


def mark_own_text(text: str, for_dbt: bool) -> str:
    """The template with its own text between marks. A ref() counts as its own text.

    `for_dbt` has dbt render each ref() back to itself, so that a wrong one stops nothing.
    """
    parts, copied_to = [], 0
    for tag in (*tags(text), Tag(len(text), len(text), "")):
        # A ref() in a SQL comment must stay live: it declares a dependency.
        if tag.is_call and "--" not in text[text.rfind("\n", 0, tag.start) + 1 : tag.start]:
            continue
        between = text[copied_to : tag.start]
        if body := between.strip():
            offset = copied_to + between.index(body)
            kept = CALL.sub(lambda call: escape(call[0]), body) if for_dbt else body
            between = between.replace(body, f"{_OPEN}{offset}{_BODY}{kept}{_CLOSE}", 1)
        parts += [between, tag.text]
        copied_to = tag.end
    return "".join(parts)


def live_jinja(text: str) -> list[str]:
    """The tags other than ref(), source() and our escapes."""
    return [t.text for t in tags(text) if not t.is_call and len(unescape(t.text)) > 1]


def is_incremental(text: str) -> bool:
    return any(_INCREMENTAL.search(tag.text) for tag in tags(text) if tag.word)


def as_incremental(text: str) -> str:
    """dbt renders a full refresh for us. The padding keeps every offset the same."""
    return _INCREMENTAL.sub(lambda call: "true".ljust(len(call[0])), text)


def _tag_end(text: str, start: int) -> int:
    """Where the tag that opens here ends, or 0."""
    if text.startswith("{#", start):
        closer_at = text.find("#}", start + 2)
        return closer_at + 2 if closer_at >= 0 else 0
    closer, depth = "}}" if text.startswith("{{", start) else "%}", 0
    for found in _STRING_OR_BRACE.finditer(text, start + 2):
        if not depth and text.startswith(closer, found.start()):
            return found.start() + 2
        depth += (found[0] == "{") - (found[0] in ("}", "%}"))
    return 0
