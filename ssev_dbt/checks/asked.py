"""What the question, or the name that the query gives to a value, says is wanted."""

import re

from sqlglot import exp

from ssev_dbt.checks.base import CheckContext
from ssev_dbt.core.wording import words

CURRENCIES = (
    r"dollars?|euros?|pounds?|sterling|francs?|kron[aeo]r?|yen|rupees?|pesos?|reais|zloty|"
    r"usd|eur|gbp|chf|sek|nok|dkk|cad|aud|nzd|jpy|inr|brl|mxn|pln|cny"
)
SO_FAR = (
    r"so far|to date|[ymq]td|(?:until|up to|till) (?:now|today)|yet|partial\w*|incomplete|"
    r"unfinished|in progress|(?:including|with) the current|bisher|bislang|tot nu toe|hittills|"
    r"jusqu (?:ici|à présent)|hasta (?:ahora|la fecha)"
)


def asks(context: CheckContext, pattern: str) -> bool:
    """Whether the question holds a pattern of whole lower-case words."""
    return has_words(context.question, pattern)


def has_words(text: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", " ".join(words(text))))


def output_name(node: exp.Expr) -> str:
    """The name of the output column that holds a node, if one does."""
    holder = node.find_ancestor(exp.Alias, exp.Select)
    name = holder.alias if isinstance(holder, exp.Alias) else ""
    return "" if re.fullmatch(r"_col_\d+", name) else name  # sqlglot's, for one with no name


def is_meant(context: CheckContext, node: exp.Expr, pattern: str) -> bool:
    """Whether the question or the node's output name holds a pattern."""
    return asks(context, pattern) or has_words(output_name(node), pattern)
