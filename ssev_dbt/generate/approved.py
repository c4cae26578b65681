"""Finds an approved answer to a question that is being asked again."""

import re

from ssev_dbt.context.words import split, stems
from ssev_dbt.project.evidence import SavedAnswer, saved_answers
from ssev_dbt.project.project import Project

# Unlike the stop words of retrieval, these leave in "not", "most", "or" and the like.
_FILLER = re.compile(
    "a|all|an|are|by|can|could|did|do|does|each|every|find|for|get|give|has|have|i|in|is|list|"
    "me|of|our|per|please|s|show|tell|the|there|us|was|we|were|what|which|you"
)
_SIGNS = re.compile(r"[<>≤≥%$€£]|!=")


def approved_match(project: Project, question: str) -> SavedAnswer | None:
    """One whose question has the same words, in any order, case or inflection."""
    asked = _meaning(question)
    approved = (a for a in saved_answers(project, {}) if a.evidence.approved and not a.stale)
    return next((a for a in approved if asked and _meaning(a.evidence.question) == asked), None)


def approved_note(saved: SavedAnswer) -> str:
    question = " ".join(saved.evidence.question.split())
    return (
        f'The approved answer {saved.name} is for "{question}". '
        f"`dbt-ssev show {saved.name}` runs it with no model call."
    )


def _meaning(question: str) -> set[str]:
    words = (word for word in split(question) if not _FILLER.fullmatch(word))
    return {*(stem for word in words for stem in stems(word) or (word,)), *_SIGNS.findall(question)}
