"""The one gate to the warehouse: a single read-only query over the project's relations."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.dialects import traits
from ssev_dbt.sql.edits import Edits
from ssev_dbt.sql.function_calls import FunctionNames
from ssev_dbt.sql.guard.safety import Functions, check_fields, check_safe, safe_functions
from ssev_dbt.sql.guard.typography import Typography
from ssev_dbt.sql.jinja import can_inline, unescape, without_config, write_call
from ssev_dbt.sql.mentions import Mention, dbt_text, find_mentions, short_text, warehouse_text
from ssev_dbt.sql.names import TableNames
from ssev_dbt.sql.parsing import Parsed, convert_sqlglot_errors, parse
from ssev_dbt.sql.query import Query

MAX_INLINED_LENGTH = 1_000_000
MAX_INLINED_DEPTH = 30
_DBT_CTE_PREFIX = "__dbt__cte__"


class Guard:
    def __init__(self, catalog: Catalog, allow_functions: Iterable[str] = ()) -> None:
        self.catalog = catalog
        self.typography = Typography(catalog)
        self._names = TableNames(catalog)
        built_in = safe_functions(catalog.dialect) if catalog.functions else frozenset()
        self.function_names = FunctionNames(catalog.functions, built_in)
        self._functions = Functions(catalog.dialect, allow_functions, self.function_names.spellings)
        self._inlined: dict[str, str] = {}
        # Generators often write the same text at the same time, which is then parsed only once.
        self._cached_outcome = lru_cache(maxsize=16)(self._outcome)
        self._lock = threading.RLock()

    def admit(self, text: str) -> Query:
        """Raises Refused, or Unparsable where the text may be right in another dialect."""
        with self._lock:
            outcome = self._cached_outcome(text)
        if isinstance(outcome, Refused):
            raise type(outcome)(outcome.message, outcome.hint)
        return outcome

    def admit_rendered(self, sql: str, calls: Edits) -> Query:
        """For SQL in which macros wrote these spans. `dbt_sql` has their calls there again."""
        query, lead = self.admit(sql), len(sql) - len(sql.lstrip())
        placed: Edits = {}
        for (start, end), call in calls.items():
            left, right = (min(max(at - lead, 0), len(query.text)) for at in (start, end))
            if query.text[left:right].strip() != sql[start:end].strip():
                raise Refused(f"{call} can't be kept where it stands.", "Leave out any semicolon.")
            placed[left, right] = placed.get((left, right), "") + call
        with self._lock, convert_sqlglot_errors(self.catalog.dialect):
            parsed, mentions = self._inspect(sql, by_project_code=False)
            for mention in mentions:
                is_rendered = any(left <= mention.span[0] < right for left, right in placed)
                if is_rendered and not mention.node.db:
                    message = f"A macro names {mention.table.name} with no ref() or source()."
                    raise Refused(message, "Give the macro ref() or source() in place of the name.")
            functions = self.function_names.renamed(parsed, lambda it: write_call(it.call))
            dbt_sql = dbt_text(
                parsed, mentions, partial(self._sql_of, within=()), functions, placed
            )
        return replace(query, dbt_sql=dbt_sql, calls_macros=bool(calls))

    def _outcome(self, text: str) -> Query | Refused:
        try:
            return self._admit(text)
        except Refused as error:
            return type(error)(error.message, error.hint)  # its traceback would hold the tree

    def _admit(self, text: str) -> Query:
        with convert_sqlglot_errors(self.catalog.dialect):
            parsed, mentions = self._inspect(text, by_project_code=False)
            sql_of = partial(self._sql_of, within=())
            self._check_size(mentions, ())
            renamed = partial(self.function_names.renamed, parsed)
            return Query(
                text=parsed.text,
                sql=warehouse_text(parsed, mentions, sql_of, renamed(lambda it: it.relation.sql)),
                dbt_sql=dbt_text(parsed, mentions, sql_of, renamed(lambda it: write_call(it.call))),
                short_sql=short_text(parsed, mentions, renamed(self.function_names.short)),
                dialect=parsed.dialect,
                tables=tuple({mention.table.id: mention.table for mention in mentions}.values()),
            )

    def _inspect(self, text: str, by_project_code: bool) -> tuple[Parsed, list[Mention]]:
        if not by_project_code:
            self.typography.check(text.removeprefix("\ufeff").strip())
        parsed = parse(self.function_names.without_jinja(text), self.catalog.dialect)
        check_safe(parsed, self._functions)
        for cte in parsed.tree.find_all(exp.CTE):
            if cte.alias.lower().startswith(_DBT_CTE_PREFIX):
                raise Refused(f"dbt keeps the name {cte.alias} for itself.", "Rename the CTE.")
        mentions = find_mentions(parsed, self._names)
        for mention in mentions:
            self._names.check_readable(mention.table, by_project_code)
        if traits(parsed.dialect).field_may_be_call:
            tables = {mention.table.id: mention.table for mention in mentions}.values()
            columns = {column.name.lower() for table in tables for column in table.columns}
            check_fields(parsed, self._functions, columns)
        return parsed, mentions

    def _sql_of(self, table: Table, within: tuple[str, ...]) -> str:
        """The table's name in the warehouse, or else its code as a subquery."""
        if table.relation:
            return table.relation.sql
        if table.id not in self._inlined:
            self._inlined[table.id] = f"(\n{self._inline(table, within)}\n)"
        return self._inlined[table.id]

    def _inline(self, table: Table, within: tuple[str, ...]) -> str:
        try:
            if table.id in within or len(within) >= MAX_INLINED_DEPTH:
                raise Refused(f"It reads itself, or lies {MAX_INLINED_DEPTH} models deep.")
            if not can_inline(table.code):
                raise Refused("It has no SQL, or Jinja that only dbt can render.")
            code = unescape(without_config(table.code))
            parsed, mentions = self._inspect(code, by_project_code=True)
            within = (*within, table.id)
            self._check_size(mentions, within)
            functions = self.function_names.renamed(parsed, lambda it: it.relation.sql)
            return warehouse_text(parsed, mentions, partial(self._sql_of, within=within), functions)
        except Refused as error:
            message = f"The model {table.name} can't be inlined. {error.message}"
            raise Refused(message, "Use other tables.") from error

    def _check_size(self, mentions: list[Mention], within: tuple[str, ...]) -> None:
        """Models that each read the one before twice would double in size at every step."""
        if sum(len(self._sql_of(m.table, within)) for m in mentions) > MAX_INLINED_LENGTH:
            raise Refused(
                f"With ephemeral models inlined, it is over {MAX_INLINED_LENGTH:,} characters.",
                "Use fewer of them.",
            )
