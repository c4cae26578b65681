"""The little Jinja that we read and write, handled as text. Nothing here renders a template."""

import re

Ref = tuple[str, ...]  # as in Table.refs

_ESCAPES = {"{": "{{ '{' }}", "\r": r"{{ '\r' }}", "\n": r"{{ '\n' }}"}
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES.values())))
_PLAIN = {escaped: plain for plain, escaped in _ESCAPES.items()}
# Jinja also turns every line ending into \n, and drops a last one.
_SPECIAL = re.compile(r"\{(?=[{%#\r]|\n\Z)|\r|\n\Z")

OPENER = re.compile(r"\{[{%#]")
STRING = r"""(?:'[^'\\\n]*'|"[^"\\\n]*")"""
_ARGUMENT = rf"(?:(\w+)\s*=\s*)?({STRING}|\d+(?:\.\d+)?)"
CALL = re.compile(
    r"\{\{[-+]?\s*(?P<function>ref|source)\s*\(\s*"
    rf"(?P<arguments>(?:{_ARGUMENT}\s*(?:,\s*|(?=\)))){{1,3}})\)\s*-?\}}\}}"
)
_ANY_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_SILENT = re.compile(
    rf"{_ESCAPED.pattern}|(?P<silent>\{{#.*?#\}}"
    rf"""|\{{\{{[-+]?\s*config\s*\((?:{_ANY_STRING}|[^'"])*?\)\s*-?\}}\}})""",
    re.DOTALL,
)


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
    """A model's code less what renders to nothing: config() and Jinja comments."""
    return _SILENT.sub(lambda match: "" if match["silent"] else match[0], code)


def config_calls(code: str) -> list[str]:
    found = (match["silent"] or "" for match in _SILENT.finditer(code))
    return [text for text in found if text.startswith("{{")]


def header(code: str) -> str:
    """The config() calls and Jinja comments that a model begins with."""
    end = len(code) - len(code.lstrip())
    while (match := _SILENT.match(code, end)) and match["silent"]:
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
