"""Turns names in SQL into the words that people use for them."""

import re

_LAYERS = {"stg", "int", "fct", "fact", "dim", "raw", "base", "mart", "tbl"}


def words(text: str) -> list[str]:
    """The lower-case words of a sentence, or of a name in snake or camel case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4 and not word.endswith(("movies", "series")):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "statuses")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is", "series")) else word.removesuffix("s")


def entity(table_name: str) -> str:
    """What one row of a table is: "order item" for stg_shop__order_items."""
    parts = words(table_name.rpartition("__")[2]) or [table_name]
    if len(parts) > 1 and parts[0] in _LAYERS:
        del parts[0]
    return " ".join([*parts[:-1], singular(parts[-1])])


def squashed(name: str) -> str:
    """Equal for names that differ only in case, spaces and underscores."""
    return re.sub(r"[\W_]", "", name).lower()
