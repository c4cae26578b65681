"""Writes out a model's `for` loops over lists of plain strings, with no Jinja run."""

import re

_MAX_CHARS = 30_000  # of one loop, written out
_STRING = r"""(?:'[^'\\{}\n]*'|"[^"\\{}\n]*")"""
_LIST = rf"\[\s*(?:(?:{_STRING})\s*(?:,\s*|(?=\])))+\]"
_SET = re.compile(rf"\{{%-?\s*set\s+(\w+)\s*=\s*({_LIST})\s*-?%\}}")
_INNERMOST_LOOP = re.compile(
    rf"\{{%-?\s*for\s+(?P<name>\w+)\s+in\s+(?P<items>\w+|{_LIST})\s*-?%\}}"
    r"(?P<body>(?:(?!\{%-?\s*(?:for|set)\s).)*?)\{%-?\s*endfor\s*-?%\}",
    re.DOTALL,
)
_UNLESS_LAST = re.compile(
    r"\{%-?\s*if not loop\.last\s*-?%\}([^{]*)\{%-?\s*endif\s*-?%\}"
    r"""|\{\{-?\s*['"]([^'"{]*)['"] if not loop\.last\s*-?\}\}"""
)


def without_loops(code: str) -> str:
    """A loop stays as it is if anything may change its list, or it computes with its items."""
    if "endfor" not in code:
        return code
    tags = " ".join(re.findall(r"\{[{%].*?[%}]\}", code, re.DOTALL))
    lists = {
        name: items
        for name, items in _SET.findall(code)
        if len(re.findall(rf"(?<!in )\b{name}\b", tags)) == 1
    }

    def written_out(loop: re.Match[str]) -> str:
        items = [
            text[1:-1] for text in re.findall(_STRING, lists.get(loop["items"]) or loop["items"])
        ]
        pieces = re.split(rf"\{{\{{\s*{loop['name']}\s*\}}\}}", loop["body"])
        rest = _UNLESS_LAST.sub("", "".join(pieces))
        is_plain = not re.search(rf"\{{[{{%][^}}]*\b(loop|else|{loop['name']})\b", rest)
        if not (items and is_plain) or len(items) * len(loop["body"]) > _MAX_CHARS:
            return loop[0]
        *first, last = (item.join(pieces) for item in items)
        return "".join(
            [*(_UNLESS_LAST.sub(r" \1\2 ", one) for one in first), _UNLESS_LAST.sub("", last)]
        )

    return _INNERMOST_LOOP.sub(written_out, code)
