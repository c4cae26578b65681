"""What the question, or the name that the query gives to a value, says is wanted."""

import re

from sqlglot import exp

from ssev_dbt.checks.base import CheckContext
from ssev_dbt.core.wording import entity, singular, words

CURRENCIES = (
    r"dollars?|euros?|pounds?|sterling|francs?|kron[aeo]r?|yen|rupees?|pesos?|reais|zloty|"
    r"usd|eur|gbp|chf|sek|nok|dkk|cad|aud|nzd|jpy|inr|brl|mxn|pln|cny"
)
SO_FAR = (
    r"so far|to date|[ymq]td|(?:until|up to|till) (?:now|today)|yet|partial\w*|incomplete|"
    r"unfinished|in progress|(?:including|with) the current|bisher|bislang|tot nu toe|hittills|"
    r"jusqu (?:ici|à présent)|hasta (?:ahora|la fecha)"
)
_NONE = r"(?:no|none|zero|0|without|never|not|unassigned|empty|nothing|\w+n t)"
_FILLER = r"(?:blanks?|null|empty|zeros?|0|dash)"
_WANTS_UNMATCHED = re.compile(
    rf"\b(?:(?:includ(?:e|ing)|even|also|keep(?:ing)?)(?: \w+){{0,6}}? {_NONE}"
    r"|(?:show(?:ing)?|with|as|or) (?:a )?(?:zero|0) (?:for|if|where|when)"
    r"|if any(?:thing|one)?|if they have"
    rf"|{_FILLER} (?:if|where|when|for)(?: \w+){{0,4}} (?:no|none|never|nothing|without)"
    rf"|{_FILLER} (?:otherwise|for the rest|is fine|allowed)|otherwise {_FILLER}"
    r"|(?:no|none|never|without)(?: \w+){0,3} (?:too|as well|(?:should|must) (?:still )?appear)"
    r"|(?:\w+n t|not|without) (?:drop|los[ei]|omit|leav[ei])\w*(?: out)? any\w*"
    rf"|(?:shown?|listed|appear(?:s|ing)?|count(?:s|ed|ing)?)(?: \w+)? as (?:a )?(?:zero|0)"
    r"|(?:if|where|when) (?:applicable|available|present)|(?:none|blanks?) included|0 1 (?:or )?2"
    r"|with or without|(?:auch|ook|även|même|incluso|incluid[oa]s|y compris|inklusive|inclusief)"
    r"(?: \w+){0,4}? (?:ohne|keine?|zonder|geen|utan|sans|aucune?|sin)"
    r"|(?:if|where|when) (?:there (?:is|are|was|were)|it has|they have) (?:one|any|a|an|none)"
    r"|whether or not|regardless of whether|zeros? included|or none)\b"
)
_ONLY_MATCHED = re.compile(
    r"\b(?:at least (?:one|once|1)|only|(?:that|who|which) (?:ha(?:s|ve|d)|were|was|got|did|\w+ed)"
    r"|(?:with|having) (?:a|an|any|some)|(?:exclud|ignor|omitt?)(?:e|ing)?|leav(?:e|ing) out"
    r"|skip(?:ping)?|(?:that|who|which)(?: \w+){1,3} (?:someone|somebody|something)"
    r"|(?:for|among|of|per)(?: \w+){1,2} with(?! (?:their|its|the|no|zero)\b))\b"
)
# "All order ids and ..." names a column to show, and says nothing of rows with no match.
_LISTS_A_COLUMN = re.compile(r"\ball(?: \w+){1,3} (?:ids|codes)\b")
_DISTINCT = re.compile(
    r"(?i)\b(?:distin[ct]|uniq|únic|differ|diferent|différ|verschi|unterschiedl|dedup|duplicat)"
    r"|\b(?:price points?|(?:value|price|amount|rate)s? (?:only |just )?once)\b"
)
_REPEATS = re.compile(
    r"(?i)\bweight(?:ed|ing)\b|\b(?:each|every) time\b|\b(?:once|counted) (?:for|per)\b"
    r"|\b[a-z]+-(?:minutes|hours|nights|miles|kilomet\w+)\b"  # as in "passenger-miles"
)


def asks(context: CheckContext, pattern: str) -> bool:
    """Whether the question holds a pattern of whole lower-case words."""
    return has_words(context.question, pattern)


def has_words(text: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", plain(text)))


def output_name(node: exp.Expr) -> str:
    """The name of the output column that holds a node, if one does."""
    holder = node.find_ancestor(exp.Alias, exp.Select)
    name = holder.alias if isinstance(holder, exp.Alias) else ""
    return "" if re.fullmatch(r"_col_\d+", name) else name  # sqlglot's, for one with no name


def is_meant(context: CheckContext, node: exp.Expr, pattern: str) -> bool:
    """Whether the question or the node's output name holds a pattern."""
    return asks(context, pattern) or has_words(output_name(node), pattern)


def plain(question: str) -> str:
    return " ".join(words(question))


def mention(question: str, table: str) -> int | None:
    """The place among a question's words at which it first names the rows of a table."""
    asked, noun = [singular(word) for word in words(question)], entity(table).split()[-1]
    return asked.index(noun) if noun in asked else None


def follows(question: str, start: str, table: str, gap: int = 2) -> bool:
    """Whether a table's rows are named soon after a pattern, as in "all our customers"."""
    noun = entity(table).split()[-1]
    phrases = re.findall(rf"\b(?:{start})(?=((?: \w+){{1,{gap + 1}}}))", plain(question))
    return any(noun in map(singular, phrase.split()) for phrase in phrases)


def wants_unmatched(question: str) -> bool:
    """Whether it says in so many words that rows with no match belong in the result."""
    return bool(_WANTS_UNMATCHED.search(plain(question)))


def wants_only_matched(question: str) -> bool:
    return bool(_ONLY_MATCHED.search(plain(question))) and not wants_unmatched(question)


def wants_all(question: str, table: str) -> bool:
    whole = r"all|every|whole|entire|each of (?:the|our)"
    rest = _LISTS_A_COLUMN.sub("", plain(question))
    return follows(rest, whole, table) and not wants_only_matched(question)


def wants_a_value(question: str, column: str) -> bool:
    """As "orders that have a courier" does of `courier_id`. "Without a courier" does not."""
    nouns = "|".join(re.escape(word) for word in words(column) if word != "id")
    having = "with|ha(?:s|ve|d)|used?|carr(?:y|ies|ied)|got|received?"
    pattern = rf"(?<!not )(?<!n t )(?<!never )\b(?:{having}) (?:a|an|some) (?:{nouns})\b"
    return bool(nouns and re.search(pattern, plain(question))) and not wants_unmatched(question)


def wants_distinct(question: str) -> bool:
    return bool(_DISTINCT.search(question))


def wants_repeats(question: str) -> bool:
    """Whether a thing is to count once for each row that refers to it."""
    return bool(_REPEATS.search(question))


def counts(question: str, table: str, gap: int = 1) -> bool:
    """Whether it asks how many rows of a table there are."""
    return follows(question, "how many|number of|count(?: of)?|most|fewest", table, gap=gap)
