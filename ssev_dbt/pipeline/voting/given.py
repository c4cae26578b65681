"""A vote among queries that the caller wrote."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.hints import repair_hint
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.trial import checked, run
from ssev_dbt.pipeline.voting.outcome import Outcome, count_votes

MAX_CANDIDATES = 20


def judge(job: Job, question: str, texts: Sequence[str]) -> Outcome:
    """Each is tried as it is written, with no repair."""
    if not 1 <= len(texts) <= MAX_CANDIDATES:
        raise UsageError(f"Give 1 to {MAX_CANDIDATES} candidates.", "Three to five serve best.")
    if not all(isinstance(text, str) for text in texts):
        raise UsageError("A candidate is not text.", "Give each query as a string.")

    def tried(position: int) -> Candidate:
        candidate = checked(job, run(job, f"candidate {position + 1}", texts[position]), question)
        if candidate.query and candidate.error:
            hint = repair_hint(candidate.query, candidate.error, job.catalog)
            return replace(candidate, error=f"{candidate.error}\n{hint}".strip())
        return candidate

    candidates = parallel_map(tried, range(len(texts)))
    briefing = Briefing(question, job.catalog, job.privacy, ())
    outcome = count_votes(job, briefing, list(_without_copies(job, candidates)))
    return replace(outcome, candidates=tuple(candidates))


def _without_copies(job: Job, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """One author's copies of one query are one opinion."""
    firsts: dict[str, Candidate] = {}
    for each in candidates:
        first = firsts.setdefault(each.query.canonical, each) if each.query and each.works else each
        if first is each:
            yield each
        else:
            copy = each.generator.capitalize()
            job.warn(f"{copy} is the same query as {first.generator}, so it has no vote.")
