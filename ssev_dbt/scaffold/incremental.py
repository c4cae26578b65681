"""Makes a model incremental, and proves with SELECTs alone that it equals a full refresh."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta

from sqlglot import TokenType, exp

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.scaffold.data_tests import infer_tests
from ssev_dbt.scaffold.draft import find_grain
from ssev_dbt.scaffold.increment_scope import (
    IncrementScope,
    JoinedTable,
    NoSafeIncrement,
    change_times,
    find_scope,
)
from ssev_dbt.scaffold.model import Model
from ssev_dbt.scaffold.restyle import same_answer
from ssev_dbt.scaffold.upstream import own_key
from ssev_dbt.sql.blocks import blocks_of, outermost
from ssev_dbt.sql.ctes import reread, same_depth
from ssev_dbt.sql.dialects import quote, traits
from ssev_dbt.sql.jinja import CALL, OPENER, read_call, write_call

_DAYS_TO_CHOOSE_FROM = 30  # the proof's cut-off is in the middle of the newest days


def with_watermark(executor: Executor, winner: Candidate) -> Candidate:
    """The query with a time column added, if it has none that shows how far a load got."""
    query = winner.query
    assert query
    if not (winner.result and winner.result.row_count):
        raise NoSafeIncrement("there are no rows to prove it on", "It needs the warehouse.")
    scope = find_scope(query, winner.columns, find_grain(executor, winner))
    if scope.watermark:
        return winner
    parsed, _ = reread(query.short_sql, query)
    top, name = outermost(blocks_of(query)), quote(scope.times[0].name, query.dialect)
    froms = (i for i in same_depth(parsed, 0) if parsed.tokens[i].token_type is TokenType.FROM)
    end = parsed.tokens[max(froms, default=1) - 1].end + 1
    assert top
    for alias, source in top.sources.items():
        if source == scope.table:
            value = f"{quote(alias, query.dialect)}.{name}" if top.joins else name
            item = value if top.groups is None else f"max({value}) as {name}"
            gap = "\n    " if "\n" in parsed.text[:end] else " "
            text = f"{parsed.text[:end]},{gap}{item}{parsed.text[end:]}"
            wider = executor.run(text, winner.generator)
            if wider.result and wider.result.row_count == winner.result.row_count:
                return replace(wider, reply=winner.reply, ambiguities=winner.ambiguities)
    raise NoSafeIncrement("no column shows how far a load got", f"Ask for {name} too.")


def as_incremental(executor: Executor, log: UsageLog, model: Model, look_back_days: int) -> Model:
    query, names = model.candidate.query, model.candidate.columns
    assert query
    scope = find_scope(query, names, model.grain)
    not_null = {n for n, known in zip(names, infer_tests(query), strict=True) if known.not_null}
    if scope.expression == quote(own_key(scope.table) or "?", query.dialect):
        not_null |= {c.column.name for c in model.columns if c.column.not_null} & {scope.output}
    key, strategies = model.grain, traits(query.dialect).incremental_strategies
    if may_be_null := [name for name in key if name != scope.output and name not in not_null]:
        # dbt matches no NULL key, so it would add such a row again. Replace whole parts instead.
        key, strategies = (scope.output,), tuple(s for s in strategies if s == "delete+insert")
        if not strategies:
            message = f"{may_be_null[0]} may be NULL, and a merge would repeat such rows"
            raise NoSafeIncrement(message, "Ask for a value in place of NULL.")
    if not strategies:
        raise NoSafeIncrement("no strategy is known to replace rows on this engine")
    if not scope.watermark:
        raise NoSafeIncrement("no column shows how far a load got")
    increment = _Increment(
        scope, *scope.watermark, query.dialect, look_back_days, scope.output not in not_null
    )
    cut_off = _prove(executor, model.candidate, increment, key)
    text = _config(increment, key, strategies[0]) + _filtered(
        model.text, scope.table, _jinja(increment, f"where {increment.read('{{ cutoff }}')}")
    )
    log.warn(_blind_spots(increment))
    proved = f"A load up to {cut_off}, and then one increment, gave the rows of a full refresh."
    return replace(model, text=text, is_incremental=True, notes=(proved,))


@dataclass(frozen=True)
class _Increment:
    """The SQL of an incremental run. Each `cutoff` is the SQL of the first day to read again."""

    scope: IncrementScope
    watermark: str
    watermark_source: Column
    dialect: str
    days: int
    key_may_be_null: bool

    @property
    def needs_delete(self) -> bool:
        """dbt replaces only the keys that a run gives, and never a NULL one."""
        return self.scope.rows_can_leave or self.key_may_be_null

    @property
    def _is_daily(self) -> bool:
        """Whether a day is read again for its date alone, which needs no subquery."""
        scope, time = self.scope, self.scope.times[0].name
        is_day = scope.expression in (self.day(time), quote(time, self.dialect))
        return scope.is_period and is_day and len(scope.times) == 1 and not scope.joined

    def cutoff(self, this: str) -> str:
        newest = self.day(self.watermark)
        earlier = exp.DateAdd(
            this=exp.var(f"max({newest})"),
            expression=exp.Literal.number(-self.days),
            unit=exp.var("day"),
        ).sql(self.dialect, normalize_functions="lower")
        if traits(self.dialect).adds_days_to_dates:
            earlier = f"max({newest}) - {self.days}"
        today = exp.CurrentDate().sql(self.dialect).lower()
        # One row dated in the future would otherwise stop every later load.
        return (
            f"(\n    select coalesce({earlier}, cast('1900-01-01' as date))\n"
            f"    from {this}\n    where {newest} <= {today}\n)"
        )

    def read(self, cutoff: str) -> str:
        """The condition for the rows of the scope's table that a run reads."""
        if not self.needs_delete and not self.scope.is_period:
            return self._recent(cutoff)
        return self._in_recent_parts(self.scope.expression, cutoff)

    def deleted(self, cutoff: str) -> str:
        """The condition for the stored rows that go first.

        That can only move the cut-off back, so the run then reads all of them again.
        """
        parts = self._in_recent_parts(quote(self.scope.output, self.dialect), cutoff)
        return (
            parts if self._is_daily else f"{parts}\n    or {self.day(self.watermark)} >= {cutoff}"
        )

    def day(self, column: str) -> str:
        return f"cast({quote(column, self.dialect)} as date)"

    def _in_recent_parts(self, part: str, cutoff: str) -> str:
        scope = self.scope
        found = _is_in(part, scope.expression, scope.table, self._recent(cutoff))
        if self._is_daily:
            found = f"{part if part.startswith('cast(') else f'cast({part} as date)'} >= {cutoff}"
        return f"{found}\n    or {part} is null" if self.key_may_be_null else found

    def _recent(self, cutoff: str) -> str:
        times = self.scope.times
        conditions = [f"{self.day(time.name)} >= {cutoff}" for time in times]
        if not self.scope.is_period and not any(time.not_null for time in times):
            undated = " and ".join(f"{quote(time.name, self.dialect)} is null" for time in times)
            conditions.append(f"({undated})" if len(times) > 1 else undated)
        conditions += [self._changed(joined, cutoff) for joined in self.scope.joined]
        return "\n    or ".join(conditions)

    def _changed(self, joined: JoinedTable, cutoff: str) -> str:
        conditions = [f"{self.day(time.name)} >= {cutoff}" for time in change_times(joined.table)]
        conditions += [self._changed(further, cutoff) for further in joined.joined]
        ours, theirs = (quote(c.name, self.dialect) for c in (joined.equals, joined.column))
        return _is_in(ours, theirs, joined.table, "\n    or ".join(conditions))


def _is_in(value: str, selected: str, table: Table, condition: str) -> str:
    rows = f"\nselect {selected}\nfrom {write_call(table.refs[0])}\nwhere {condition}"
    return f"{value} in ({_indented(rows)}\n)"


def _indented(text: str) -> str:
    return text.replace("\n", "\n    ")


def _jinja(increment: _Increment, sql: str) -> str:
    if OPENER.search(CALL.sub("", sql).replace("{{ cutoff }}", "").replace("{{ this }}", "")):
        raise NoSafeIncrement("a column's name would be read as Jinja")
    cutoff = f"{{% set cutoff %}}{increment.cutoff('{{ this }}')}{{% endset %}}"
    return f"{{% if is_incremental() %}}\n{cutoff}\n{sql}\n{{% endif %}}"


def _config(increment: _Increment, key: tuple[str, ...], strategy: str) -> str:
    names = [quote(name, increment.dialect) for name in key]
    lines = [
        "materialized='incremental'",
        f"unique_key={names[0] if len(names) == 1 else names!r}",
        f"incremental_strategy={strategy!r}",
        "on_schema_change='fail'",
    ]
    about = f"Each run reads {counted(increment.days, 'day')} back from the newest that is loaded."
    if increment.needs_delete:
        delete = f"delete from {{{{ this }}}}\nwhere {increment.deleted('{{ cutoff }}')}"
        hook = _jinja(increment, delete).replace("\\", "\\\\").replace('"', '\\"')
        lines.append('pre_hook="' + _indented(f"\n{hook}") + '\n"')
        about += "\n   The hook deletes what is read again, as a row may have left the result."
    arguments = _indented(_indented("\n" + ",\n".join(lines)))
    return f"{{# {about} #}}\n{{{{\n    config({arguments}\n    )\n}}}}\n\n"


def _filtered(text: str, table: Table, clause: str) -> str:
    """The text with a clause added to the import CTE of `table`."""
    for call in CALL.finditer(text):
        rest = re.match(r"(\s+(as\s+)?\w+)?(?=\s*\))", text[call.end() :], re.IGNORECASE)
        line = text[text.rfind("\n", 0, call.start()) + 1 : call.start()]
        if rest and read_call(call) in table.refs and re.search(r"(?i)^[^-]*\bfrom\s+$", line):
            end = call.end() + rest.end()
            return text[:end] + _indented(f"\n{clause}") + text[end:]
    raise NoSafeIncrement(f"{table.name} could not be read through a CTE of its own")


def _prove(
    executor: Executor, full: Candidate, increment: _Increment, key: tuple[str, ...]
) -> date:
    """Load up to a past day but for the day before it, run the increment, and compare."""
    assert full.query
    table, text = increment.scope.table, full.query.text
    day = increment.day(increment.watermark_source.name)
    days = executor.run(
        f"select distinct {day} as loaded_on from {write_call(table.refs[0])} "
        f"where {day} is not null order by 1 desc limit {_DAYS_TO_CHOOSE_FROM}"
    )
    if not (days.result and days.result.rows):
        raise NoSafeIncrement(f"{table.name}.{increment.watermark_source.name} holds no dates")
    cut_off = date.fromisoformat(str(days.result.rows[len(days.result.rows) // 2][0])[:10])
    late = cut_off - timedelta(1)
    arrived = f"where {day} <= cast('{cut_off}' as date) and {day} <> cast('{late}' as date)"
    deleted = (
        increment.deleted(increment.cutoff("first_load")) if increment.needs_delete else "1 = 0"
    )
    names = [quote(name, increment.dialect) for name in key]
    matches = " and ".join(f"second_load.{name} = kept_rows.{name}" for name in names)
    second = _filtered(text, table, f"where {increment.read(increment.cutoff('kept_rows'))}")
    both = executor.run(
        f"with first_load as (\n{_filtered(text, table, arrived)}\n),\n"
        "kept_rows as (select * from first_load\n"
        f"where case when {deleted} then 1 else 0 end = 0),\n"
        f"second_load as (\n{second}\n)\n"
        f"select * from kept_rows where not exists (select 1 from second_load where {matches})\n"
        "union all select * from second_load"
    )
    if not both.works:
        raise NoSafeIncrement(f"the proof did not run ({both.error})")
    if not same_answer(executor, full, both):
        raise NoSafeIncrement(f"a load up to {cut_off} plus an increment is not a full refresh")
    return cut_off


def _blind_spots(increment: _Increment) -> str:
    scope, days = increment.scope, counted(increment.days, "day")
    missed = [f"a row that is deleted from {scope.table.name}"]
    if not change_times(scope.table):
        missed.append(
            f"a row that arrives or changes over {days} after its {scope.times[0].name} "
            f"({scope.table.name} has no column such as updated_at)"
        )
    elif len(scope.table.parents) > 1:
        missed.append(f"a change that leaves {change_times(scope.table)[0].name} as it was")
    if scope.is_period:
        missed.append(f"a change to an old row's {scope.times[0].name}")
    missed += [
        f"a row of {joined.table.name} that is deleted or gets another {joined.column.name}"
        for joined in scope.joined
    ]
    return f"Only `dbt build --full-refresh` is sure to pick up {'; or '.join(missed)}."
