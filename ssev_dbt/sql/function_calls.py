"""Finds where a query calls the project's function nodes, and writes other names there."""

import re
from collections.abc import Callable, Sequence

from sqlglot import TokenType, exp

from ssev_dbt.core.catalog import Function
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.edits import Edits
from ssev_dbt.sql.parsing import Parsed

FUNCTION_CALL = re.compile(
    r"""\{\{[-+]?\s*function\s*\(\s*(?:['"](\w+)['"]\s*,\s*)?['"](\w+)['"]\s*\)\s*-?\}\}(?=\s*\()"""
)


class FunctionNames:
    def __init__(self, functions: Sequence[Function], built_in: frozenset[str]) -> None:
        self._functions = functions
        # In lower case, with no quotes. A bare name that the engine has too means the engine's.
        self.spellings: dict[str, Function] = {}
        for function in functions:
            place = function.relation
            parts = [part.lower() for part in (place.database, place.schema, place.identifier)]
            names = [".".join(filter(None, parts[start:])) for start in (1, 0)]
            if len(function.call) == 2:
                names += {function.name.lower(), parts[2]} - built_in
            self.spellings |= dict.fromkeys(names, function)

    def short(self, function: Function) -> str:
        is_own_name = self.spellings.get(function.name.lower()) is function
        return function.name if is_own_name else function.relation.sql

    def without_jinja(self, text: str) -> str:
        """The text with each `{{ function('name') }}` as the function's short name."""

        def resolve(call: re.Match[str]) -> str:
            package, name = call.groups()
            for function in self._functions:
                if function.call[1:] in ((package, name), (name,)):
                    return self.short(function)
            names = ", ".join(function.name for function in self._functions) or "none"
            raise Refused(f"The project has no function {name}.", f"It has {names}.")

        return FUNCTION_CALL.sub(resolve, text)

    def renamed(self, parsed: Parsed, name_of: Callable[[Function], str]) -> Edits:
        edits: Edits = {}
        if not self.spellings:
            return edits
        tokens = parsed.tokens
        aliases = {a.this.meta.get("start") for a in parsed.tree.find_all(exp.TableAlias) if a.this}
        for last, token in enumerate(tokens[:-1]):
            if tokens[last + 1].token_type is not TokenType.L_PAREN or token.start in aliases:
                continue
            first = last
            while first > 1 and tokens[first - 1].token_type is TokenType.DOT:
                first -= 2
            name = "".join(part.text for part in tokens[first : last + 1]).lower()
            if function := self.spellings.get(name):
                edits[tokens[first].start, token.end + 1] = name_of(function)
        return edits
