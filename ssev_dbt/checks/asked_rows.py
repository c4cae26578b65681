"""What the wording of a question says about which rows it wants."""

import re

from ssev_dbt.core.wording import entity, singular, words

_NONE = r"(?:no|none|zero|0|without|never|not|unassigned|empty|nothing|\w+n t)"
_FILLER = r"(?:blanks?|null|empty|zeros?|0|dash)"
_WANTS_UNMATCHED = re.compile(
    rf"\b(?:(?:includ(?:e|ing)|even|also|keep(?:ing)?)(?: \w+){{0,6}}? {_NONE}"
    r"|(?:show(?:ing)?|with|as|or) (?:a )?(?:zero|0) (?:for|if|where|when)"
    r"|if any(?:thing|one)?|if they have"
    rf"|{_FILLER} (?:if|where|when|otherwise|for (?:those|any|the rest))|otherwise {_FILLER}"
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
    r"|(?:for|among|of|per)(?: \w+){1,2} with(?! (?:their|its|the|no|zero)\b))\b"
)
_DISTINCT = re.compile(
    r"(?i)\b(?:distin[ct]|uniq|únic|differ|diferent|différ|verschi|unterschiedl|dedup|duplicat)"
    r"|\b(?:price points?|(?:value|price|amount|rate)s? (?:only |just )?once)\b"
)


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
    whole = r"all|every|whole|entire|full|complete|each of (?:the|our)"
    return follows(question, whole, table) and not wants_only_matched(question)


def wants_distinct(question: str) -> bool:
    return bool(_DISTINCT.search(question))


def counts(question: str, table: str, gap: int = 1) -> bool:
    """Whether it asks how many rows of a table there are."""
    return follows(question, "how many|number of|count(?: of)?|most|fewest", table, gap=gap)
