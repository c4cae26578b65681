"""Restyling a query that works. No new text is kept until it has given the same answer."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ssev_dbt.core.errors import QueryFailed, Refused
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.scaffold.formatter import Formatter
from ssev_dbt.scaffold.import_ctes import file_text, with_imports
from ssev_dbt.scaffold.infer_tests import constants
from ssev_dbt.scaffold.output_names import has_star, with_named_outputs
from ssev_dbt.sql.jinja import write_call
from ssev_dbt.sql.query import Query

_DEPENDS_ON = re.compile(r"\A(-- depends_on: .*\n)+")


def restyle(
    job: Job, winner: Candidate, formatter: Formatter | None, keep_names: bool
) -> tuple[Candidate, str]:
    """The best text that is proven, and what goes in its file. It warns of what was given up."""
    assert winner.query
    rewrites = (
        job.executor.run(text, winner.generator)
        for text in _rewrites(job.executor, winner, keep_names)
    )
    best = next((each for each in rewrites if same_answer(job.executor, winner, each)), None)
    if best is None:
        best = winner
        job.log.warn(
            "With import CTEs and named columns, the query did not give the same rows, "
            "so it is written as it ran. It may depend on the clock, or on an order with ties."
        )
    if len({name.lower() for name in best.columns}) < len(best.columns):
        message = "Two columns of the query share a name, so dbt could not build it."
        raise QueryFailed(message, "Name the columns that you want in the question.")
    assert best.query
    if best.result is None and has_star(best.query):
        job.log.warn("With no warehouse to list the columns, the query keeps its `*`.")
    text = file_text(best.query)
    if formatter:
        best, text = _styled(job, best, text, formatter)
    return best, _seed_hints(winner.query) + text


def same_answer(executor: Executor, old: Candidate, new: Candidate) -> bool:
    """Without data, only that the new text is sound: ask this of no edit that could do more."""
    if not (old.query and new.query and new.works):
        return False
    if executor.session and old.result:
        return executor.session.same(old.query, new.query, ordered=False)
    return len(old.columns) == len(new.columns)


def _rewrites(executor: Executor, winner: Candidate, keep_names: bool) -> Iterator[str]:
    ran = winner.result is not None  # without that, we may not know every column
    with suppress(Refused):
        # A revision may echo the old file's first lines.
        query = executor.guard.admit(_DEPENDS_ON.sub("", winner.query.text if winner.query else ""))
        text = (
            query.text if keep_names else with_named_outputs(query, winner.columns if ran else None)
        )
        named = executor.guard.admit(text)
        yield with_imports(named, narrow=ran)
        yield with_imports(named, narrow=False)
        if named.text != query.text:
            yield named.text


def _styled(job: Job, plain: Candidate, text: str, formatter: Formatter) -> tuple[Candidate, str]:
    job.log.progress.stage(f"Formatting with {formatter.name}")
    for output in formatter.styles(text):
        styled = job.executor.run(output, plain.generator)
        if (
            styled.query
            and _means_the_same(plain, styled)
            and same_answer(job.executor, plain, styled)
        ):
            return styled, file_text(styled.query)
    job.log.warn(
        f"The project uses {formatter.name}, but the SQL is not in its style: it is not installed "
        "here, it failed, or its text could not be shown to mean the same."
    )
    return plain, text


def _means_the_same(plain: Candidate, styled: Candidate) -> bool:
    """More than the layout may change only where there are rows to show that it did no harm."""
    if not (plain.query and styled.query) or _names(plain) != _names(styled):
        return False
    if plain.result and plain.result.row_count:
        return constants(plain.query) == constants(styled.query)
    return plain.query.canonical == styled.query.canonical


def _names(candidate: Candidate) -> list[str]:
    return sorted(name.lower() for name in candidate.columns)


def _seed_hints(query: Query) -> str:
    """dbt doesn't know that a source is one of its own seeds, and might build them out of order."""
    sources = (table for table in query.tables if table.kind == "source")
    seeds = (next((ref for ref in table.refs if ref[0] == "ref"), None) for table in sources)
    return "".join(f"-- depends_on: {write_call(ref)}\n" for ref in seeds if ref)
