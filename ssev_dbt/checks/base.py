"""What a check is given, and what it gives back. docs/checks.md says how to add one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Literal

from sqlglot import exp

from ssev_dbt.checks.plain_forms import in_plain_forms
from ssev_dbt.checks.prechecks import Precheck
from ssev_dbt.context.conditions import ProjectRules
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.evidence import FilterValue
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.result import Result
from ssev_dbt.core.understanding import Understanding
from ssev_dbt.sql.blocks import Block, blocks_in
from ssev_dbt.sql.query import Query

Reason = Literal[
    "no_question",
    "no_warehouse",  # only what keys, types and accepted values prove was reported
    "not_followed",  # the query's names could not be resolved, or the check crashed
    "left_out",  # the check itself passed over a part of the query
    "rejected",  # the guard or the warehouse refused a probe
    "over_limit",  # a probe ran out of time or bytes
]


@dataclass(frozen=True)
class CheckContext:
    query: Query
    result: Result | None  # None with no warehouse
    question: str  # in English if a generator translated it; empty where there is none
    typed_question: str  # for values and names, which a translation may change
    catalog: Catalog
    privacy: Privacy
    values: Values | None  # None with no warehouse
    trust_keys: bool  # False where a tested key may since have stopped being unique
    recorded_values: Sequence[FilterValue]  # those that existed when the query was saved
    understood: Understanding | None = None  # what its generator says that the question asks
    rules: ProjectRules | None = None
    # For a check whose next step depends on an answer. Both are None with no warehouse.
    run: Callable[[str], Result] | None = None
    confirm: "Callable[[PossibleFinding], Finding | NotChecked | None] | None" = None

    @property
    def wordings(self) -> tuple[str, ...]:
        """The question in English, and then as typed if that differs."""
        return tuple(dict.fromkeys((self.question, self.typed_question)))

    @cached_property
    def blocks(self) -> list[Block]:
        """The query's SELECTs, inner ones first. They are shared, so copy before changing."""
        tree = self.query.resolved
        return blocks_in(in_plain_forms(tree), self.query) if tree else []


@dataclass(frozen=True)
class PossibleFinding:
    """A finding, and what the runner must do to confirm it: first the probes, then the correction.

    With neither, it stands as it is.
    """

    finding: Finding
    probes: tuple[str, ...] = ()  # queries that each give one row of counts
    # Reads the counts of all the probes. Without it, the finding stands if none is zero.
    verdict: Callable[[Sequence[int]], Finding | None] | None = None
    _: KW_ONLY
    prechecks: tuple[Precheck, ...] = ()  # nothing more is run unless some row meets one of them
    # Writes the query without the mistake. If that gives the same result, nothing is reported.
    correction: Callable[[], str] | None = None
    stands_if_equal: bool = False  # the probes alone decide, and the correction only adds figures
    stands_uncorrected: bool = False  # the probes are proof enough if the correction can't run
    declared: bool = False  # keys and types are enough to report it where there is no warehouse
    node: exp.Expr | None = None  # the part of the query that gives the finding its position


@dataclass(frozen=True)
class NotChecked:
    """Why a check, or a part of one, did not run."""

    kind: Kind
    reason: Reason
    message: str = ""  # empty where nothing went wrong: there was no question, or no warehouse
    subject: str = ""
    hint: str = ""


@dataclass(frozen=True)
class RuleOutcome:
    """What came of holding a query to a rule, a term or a metric that applies to it."""

    name: str
    status: Literal["held", "broken", "unchecked"]


@dataclass(frozen=True)
class Check:
    kind: Kind
    find: Callable[[CheckContext], Iterator[PossibleFinding | NotChecked | RuleOutcome]]
    _: KW_ONLY
    needs_question: bool = False
    reads_rows: bool = False  # it uses more of the result than whether it is empty
    explained_by: Kind | None = None  # beside a finding of that kind, it asks for no repair
    limit: int | None = 20  # of possible findings in one query
    byte_share: float = 1  # of the byte budget that its probes may use; candidates need the rest
