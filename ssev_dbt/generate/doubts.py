"""What rules out high confidence in a reading, however many generators gave it."""

import re
from collections.abc import Collection, Sequence

from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.generators import model_of
from ssev_dbt.generate.readings import same_reading

SURE_MODELS = 2  # so many outweigh a generator that is not sure; framings of one model never do
WARNED = "A warning leaves it in doubt."
DISPUTED = "The queries disagreed before the schema was narrowed."
NO_ROWS = "A result with no rows confirms little."
UNDEFINED = "The question uses a term that the project does not define."
OTHER_READING = "The question can be read another way, and nothing in the project settles it."
SMALL_MODEL = "A small model often repeats its mistakes, so agreement shows little. Read the query."


def reading_doubts(
    executor: Executor,
    context: PromptContext,
    backers: Sequence[Candidate],
    candidates: Sequence[Candidate],
    small_models: Collection[str],
) -> list[str]:
    """Each as a sentence for the user. None quotes a result."""
    question = context.question
    unsure = [backer for backer in backers if is_unsure(executor, backer, question)]
    sure_models = {model_of(backer.generator) for backer in backers}
    sure_models -= {*small_models, *(model_of(backer.generator) for backer in unsure)}
    has_undefined_term = any(
        undefined_terms(candidate, context) and not _gives_the_same(executor, candidate, question)
        for candidate in candidates
    )
    applies = {
        WARNED: any(backer.doubts for backer in backers),
        NO_ROWS: backers[0].empty,
        UNDEFINED: has_undefined_term,
        OTHER_READING: bool(other_readings(executor, backers, question)),
        SMALL_MODEL: all(model_of(backer.generator) in small_models for backer in backers),
    }
    doubts = [doubt for doubt in applies if applies[doubt]]
    if unsure and len(sure_models) < SURE_MODELS and (reply := unsure[0].reply):
        why = reply.why_unsure or (reply.look and f"it could not look up {reply.look}")
        doubts.append(f"A generator is not sure{f': {why}' if why else ''}".rstrip(".") + ".")
    return doubts


def is_unsure(executor: Executor, candidate: Candidate, question: str) -> bool:
    """Not where it wavered between two readings that turn out to give the same result."""
    reply = candidate.reply
    said_so = reply is not None and (reply.sure is False or bool(reply.look and not reply.sure))
    return said_so and not _gives_the_same(executor, candidate, question)


def other_readings(
    executor: Executor, backers: Sequence[Candidate], question: str
) -> list[Candidate]:
    """The plausible readings that the backers offered, which give other results or did not run.

    One that draws a finding of its own, such as a broken rule, is settled by the project.
    """
    found: list[Candidate] = []
    for other in (backer.other_reading for backer in backers):
        reading = other.reply.other_reading if other and other.reply else None
        if not (other and reading and reading.is_plausible) or other.flaws - backers[0].flaws:
            continue
        known = (each for each in (backers[0], *found) if each.works and other.works)
        if not any(same_reading(executor, each, other, question) for each in known):
            found.append(other)
    return found


def _gives_the_same(executor: Executor, candidate: Candidate, question: str) -> bool:
    """Whether its generator offered another reading, and that changes nothing."""
    other = candidate.other_reading
    if not (other and other.works and candidate.works):
        return False
    return same_reading(executor, candidate, other, question)


def undefined_terms(candidate: Candidate, context: PromptContext) -> list[list[str]]:
    """The ambiguities that a generator named and no rule settles, each as [term, *readings]."""
    definitions = [*context.rules, *(metric.name for metric in context.metrics)]
    named = ([part.strip(" \"'`") for part in line.split("|")] for line in candidate.ambiguities)
    return [
        parts
        for parts in named
        if not any(_normalized(parts[0]) in _normalized(definition) for definition in definitions)
    ]


def _normalized(text: str) -> str:
    """Spelled so that "Top performers" is found in "top_performer: ..."."""
    return " " + "".join(
        f"{word.removesuffix('s')} " for word in re.findall(r"[^\W_]+", text.lower())
    )
