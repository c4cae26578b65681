"""Hints for a name that was not found."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def nearest(name: str, known: Iterable[str], most: int = 3) -> list[str]:
    """The known names that this may be a slip for, in any case. The likeliest is first."""
    spelled = {each.lower(): each for each in known}
    return [spelled[key] for key in get_close_matches(name.lower()[:200], spelled, most)]


def did_you_mean(choices: Sequence[str], otherwise: str) -> str:
    return f"Did you mean {' or '.join(choices)}?" if choices else otherwise
