"""Candidates, grouped and counted (step 8)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.core.evidence import Vote
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.rule_warnings import not_checked, not_sent
from ssev_dbt.pipeline.voting.grouping import group
from ssev_dbt.pipeline.voting.vote import Ballot, Tally, tally

TRUNCATED = (
    "The server truncated the prompt, so the model did not see the whole schema. Raise its context "
    "length (OLLAMA_CONTEXT_LENGTH or num_ctx in Ollama), or lower `context_tokens` in ssev.yml."
)


@dataclass(frozen=True)
class Outcome:
    briefing: Briefing
    candidates: tuple[Candidate, ...]
    groups: list[list[Candidate]]
    ballots: tuple[Ballot, ...]
    tally: Tally

    @property
    def readings(self) -> list[list[Candidate]]:
        """The groups, winner first."""
        return [self.groups[index] for index in self.tally.ranking]

    @property
    def winner(self) -> Candidate | None:
        return self.readings[0][0] if self.tally.ranking else None

    @property
    def votes(self) -> tuple[Vote, ...]:
        """For each generator that replied, whether it gave the winning answer."""
        backers = {member.generator for members in self.readings[:1] for member in members}
        replied = (candidate.generator for candidate in self.candidates if candidate.reply)
        return tuple(Vote(name, name in backers) for name in replied)


def count_votes(
    job: Job, briefing: Briefing, candidates: Sequence[Candidate], disputed: bool = False
) -> Outcome:
    """`disputed` says that an earlier round had dissent, which rules out high confidence."""
    job.progress.stage("Voting")
    groups = group(job, candidates, briefing.question)
    group_of = {
        member.generator: index for index, members in enumerate(groups) for member in members
    }
    # A short repair prompt that fits does not make up for a schema that never arrived.
    if truncated := any(completion.prompt_truncated for completion in job.completions):
        job.warn(TRUNCATED)
    undefined = any(undefined_terms(candidate, briefing) for candidate in candidates)
    unsent = not_sent(job, briefing) if any(each.reply for each in candidates) else []
    doubted = truncated or undefined or disputed or unsent or not_checked(job, briefing)
    for warning in unsent:
        job.warn(warning)
    ballots = tuple(
        Ballot(
            candidate.generator,
            group_of.get(candidate.generator),
            flawed=candidate.flawed,
            doubted=bool(candidate.doubts or candidate.empty or doubted),
            has_error=bool(candidate.confirmed_errors),
        )
        for candidate in candidates
        if candidate.works or candidate.declined
    )
    executed = job.session is not None
    counted = tally(ballots, job.weights.of, job.settings.voting, briefing.question, executed)
    return Outcome(briefing, tuple(candidates), groups, ballots, counted)


def undefined_terms(candidate: Candidate, briefing: Briefing) -> list[list[str]]:
    """The ambiguities that a generator named and no rule settles, each as [term, *readings]."""
    definitions = [*briefing.rules, *(metric.name for metric in briefing.metrics)]
    named = ([part.strip(" \"'`") for part in line.split("|")] for line in candidate.ambiguities)
    return [
        parts
        for parts in named
        if not any(_words(parts[0]) in _words(definition) for definition in definitions)
    ]


def _words(text: str) -> str:
    """Spelled so that "Top performers" is found in "top_performer: ..."."""
    return " " + "".join(
        f"{word.removesuffix('s')} " for word in re.findall(r"[^\W_]+", text.lower())
    )
