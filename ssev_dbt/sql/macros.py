"""Writes out calls of the project's simple macros, with no Jinja run."""

import ast
import re
from collections.abc import Iterable

from ssev_dbt.core.catalog import Macro

_CALL = re.compile(r"\{\{-?\s*((?:\w+\.)?(\w+)\s*\([^{}]*\))\s*-?\}\}")
_NAME = re.compile(r"\{\{-?\s*(\w+)\s*-?\}\}")


def expand_macros(code: str, macros: Iterable[Macro]) -> str:
    """A call stays as it is unless each of its arguments is a literal."""
    by_name = {macro.name: macro for macro in macros}

    def expand(call: re.Match[str]) -> str:
        macro = by_name.get(call[2])
        if macro is None or (values := _arguments(call[1], macro)) is None:
            return call[0]
        return _NAME.sub(lambda name: values.get(name[1], name[0]), macro.sql)

    return _CALL.sub(expand, code)


def _arguments(call: str, macro: Macro) -> dict[str, str] | None:
    # A Jinja call with literal arguments is also a Python expression.
    try:
        node = ast.parse(call, mode="eval").body
    except (SyntaxError, ValueError):
        return None
    if not isinstance(node, ast.Call):
        return None
    given = dict(zip((name for name, _ in macro.parameters), node.args, strict=False))
    given |= {keyword.arg or "": keyword.value for keyword in node.keywords}
    values = {name: default for name, default in macro.parameters if default is not None}
    for name, value in given.items():
        if not isinstance(value, ast.Constant):
            return None
        values[name] = str(value.value)
    return values if len(values) == len(macro.parameters) else None
