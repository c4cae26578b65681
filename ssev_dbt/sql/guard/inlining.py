"""A guard for dbt's compiled SQL, which reads some models from their code instead of a table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlglot import TokenType

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused, SsevError, TooLarge
from ssev_dbt.sql.dialects import quote_short
from ssev_dbt.sql.guard import MAX_INLINED_LENGTH, Guard
from ssev_dbt.sql.mentions import Mention, warehouse_text
from ssev_dbt.sql.parsing import Parsed, convert_sqlglot_errors
from ssev_dbt.sql.query import Query

_PREFIX = "ssev_inlined_"


class ParentNotInlined(Refused):
    """The query is not at fault: a model that it reads can't be run from its code."""


class InliningGuard(Guard):
    """Each inlined model is one CTE, however many paths lead to it, so the text stays small.

    The checks see only the query's own text, as a finding in a parent belongs to that parent.
    """

    def __init__(
        self,
        catalog: Catalog,
        allow_functions: Iterable[str],
        inlined: Mapping[str, str | SsevError],  # compiled SQL by Table.id, parents first
    ) -> None:
        super().__init__(catalog, allow_functions)
        self._code = inlined
        self._places = {table_id: place for place, table_id in enumerate(inlined)}
        self._ctes: dict[str, tuple[str, list[Table]]] = {}
        self._latest: Parsed | None = None

    def _inspect(self, text: str, by_project_code: bool) -> tuple[Parsed, list[Mention]]:
        self._latest, mentions = super()._inspect(text, by_project_code=True)
        return self._latest, mentions

    def _sql_of(self, table: Table, within: tuple[str, ...]) -> str:
        if table.id not in self._code or table.id in within:  # the latter is `{{ this }}`
            return super()._sql_of(table, within)
        return quote_short(f"{_PREFIX}{self._places[table.id]}", self.catalog.dialect)

    def _admit(self, text: str) -> Query:
        query = super()._admit(text)
        parsed = self._latest
        needed = [table for table in query.tables if table.id in self._code]
        if not (needed and parsed):
            return query
        for table in needed:  # grows as it is walked
            needed += [parent for parent in self._cte(table)[1] if parent not in needed]
        needed.sort(key=lambda table: self._places[table.id])
        ctes = ",\n".join(self._cte(table)[0] for table in needed)
        if len(ctes) > MAX_INLINED_LENGTH:
            message = f"With its parents inlined, it is over {MAX_INLINED_LENGTH:,} characters."
            raise TooLarge(message, "Build some of them, or use --defer.")
        first, second = (*parsed.tokens, parsed.tokens[0])[:2]
        if first.token_type is not TokenType.WITH:
            return replace(query, sql=f"with {ctes}\n{query.sql}")
        end = (second if second.token_type is TokenType.RECURSIVE else first).end + 1
        return replace(query, sql=f"{query.sql[:end]} {ctes},\n{query.sql[end:]}")

    def _cte(self, table: Table) -> tuple[str, list[Table]]:
        """Its definition, and the inlined models that it reads."""
        if table.id not in self._ctes:
            code = self._code[table.id]
            try:
                if isinstance(code, SsevError):
                    raise Refused(code.message, code.hint)
                with convert_sqlglot_errors(self.catalog.dialect):
                    parsed, mentions = self._inspect(code, by_project_code=True)
                    calls = self.function_names.renamed(parsed, lambda it: it.relation.sql)
                    sql = warehouse_text(
                        parsed, mentions, lambda it: self._sql_of(it, (table.id,)), calls
                    )
            except Refused as error:
                message = f"It reads {table.name}, which can't be inlined. {error.message}"
                raise ParentNotInlined(message, error.hint) from error
            parents = {m.table.id: m.table for m in mentions if m.table.id in self._code}
            parents.pop(table.id, None)
            self._ctes[table.id] = f"{self._sql_of(table, ())} as (\n{sql}\n)", [*parents.values()]
        return self._ctes[table.id]
