"""to_char, to_date and to_timestamp. sqlglot reads many of their pattern words as plain letters."""

import re
from functools import reduce

from sqlglot import Token, TokenType, exp

from ssev_dbt.sql.transpile.transpilation import Transpilation, call

_SHARED = {"YYYY": "%Y", "YY": "%y", "MM": "%m", "MON": "%b", "DD": "%d", "DY": "%a", "HH24": "%H"}
_SHARED |= {"HH12": "%I", "MI": "%M", "SS": "%S", "AM": "%p", "PM": "%p"}
_POSTGRES = _SHARED | {"MONTH": "%B", "DAY": "%A", "DDD": "%j", "HH": "%I", "US": "%f"}
_POSTGRES |= {"IYYY": "%G", "IW": "%V", "ID": "%u"}
_WORDS = {
    "postgres": _POSTGRES,
    "redshift": _POSTGRES,
    "oracle": {word: code for word, code in _POSTGRES.items() if word not in ("US", "ID")},
    "snowflake": _SHARED | {"MMMM": "%B", "HH": "%H", "FF6": "%f"},
}
# Postgres's words that strftime has no code for.
_COMPUTED = {
    "Q": "extract(quarter from x)",
    "D": "extract(dow from x) + 1",
    "W": "floor((extract(day from x) + 6) / 7.0)",
}
_UNPORTED = r"Y,YYY|YYY|IYY|IY|IDDD|SSSSS?|MS|FF\d?|WW|CC|RM|TZ[HM]?|OF|TH|A\.M\.|P\.M\.|BC|AD|UUUU"
_UNPORTED += "|RRRR|RR"
_FUNCTIONS = ("TO_CHAR", "TO_VARCHAR", "TO_DATE", "TO_TIMESTAMP")
_PREFIX = "SSEV_"


def hide_formats(tokens: list[Token], source: str) -> None:
    """Rename the calls that end in a literal pattern, so that sqlglot leaves the pattern be."""
    opened: list[int] = []
    for index, token in enumerate(tokens if source in _WORDS else ()):
        if token.token_type is TokenType.L_PAREN:
            opened.append(index)
        elif token.token_type is TokenType.R_PAREN and opened:
            name = tokens[opened.pop() - 1]
            ending = [previous.token_type for previous in tokens[max(0, index - 2) : index]]
            if name.text.upper() in _FUNCTIONS and ending == [TokenType.COMMA, TokenType.STRING]:
                name.text = _PREFIX + name.text.upper()


def read_format(node: exp.Anonymous, context: Transpilation) -> exp.Expr | None:
    name = node.name.removeprefix(_PREFIX)
    if name == node.name or name not in _FUNCTIONS:
        return None
    node.set("this", name)
    value, pattern = node.expressions[0], node.expressions[-1].name
    writes = name in ("TO_CHAR", "TO_VARCHAR")
    if _WORDS.get(context.target) is _WORDS[context.source]:
        return None
    if re.fullmatch(r"(?i)(?:FM|MI|PR|SG|[\sDGLSVX$.,%])*[90].*|auto", pattern):
        context.may_differ(name.lower(), node, "A pattern for numbers is left as it is.")
        return None
    if value.is_type("time") and context.target == "duckdb":  # its strftime takes no bare time
        value = exp.cast(exp.Literal.string("1970-01-01"), "date") + value
    segments = _pattern_parts(node, pattern, value, writes, context)
    context.rewrote(name.lower(), node, f"Its pattern is spelled differently in {context.target}.")
    if not writes:
        has_time = context.source == "oracle" and "HH" in pattern.upper()  # its dates hold a time
        kind = exp.StrToDate if name == "TO_DATE" and not has_time else exp.StrToTime
        parsed = kind(this=value, format=exp.Literal.string("".join(map(str, segments))))
        return write_format(parsed, context) or parsed
    parts = [
        _formatted(value, part, context) if isinstance(part, str) else part for part in segments
    ]
    joined = reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)
    return exp.paren(joined) if len(parts) > 1 else joined


def write_format(node: exp.Expr, context: Transpilation) -> exp.Expr | None:
    """Spell a strftime pattern for an engine whose patterns are words."""
    pattern = node.args.get("format")
    # Oracle's FM is a switch for the rest of the pattern, which these words do not allow for.
    if (
        context.target not in _WORDS
        or context.target == "oracle"
        or not (pattern and pattern.is_string)
    ):
        return None
    words = {code: word for word, code in reversed(_WORDS[context.target].items())}
    if context.target != "snowflake":
        words |= {"%b": "Mon", "%a": "Dy", "%B": "FMMonth", "%A": "FMDay"}
        words |= {f"%-{code}": f"FM{words[f'%{code}']}" for code in "mdHIMSj"}
    words["%%"] = "%"
    plain = pattern.name.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S")
    target_pattern = ""
    for part in re.findall(r"%-?.|[^\W_]+|.", plain, re.DOTALL):
        if part[0] == "%" and part not in words:
            context.may_differ("date pattern", node, f"{context.target} has no word for {part}.")
        target_pattern += words.get(part) or (f'"{part}"' if part.isalnum() else part)
    name = {"strtodate": "TO_DATE", "strtotime": "TO_TIMESTAMP"}.get(node.key, "TO_CHAR")
    return call(name, node.this, exp.Literal.string(target_pattern))


def _pattern_parts(
    node: exp.Expr, pattern: str, value: exp.Expr, writes: bool, context: Transpilation
) -> list[str | exp.Expr]:
    """Runs of strftime codes, and expressions for what strftime can't write."""
    words, is_postgres = _WORDS[context.source], context.source != "snowflake"
    computed = _COMPUTED if is_postgres and writes else {}
    known = sorted([*words, *computed, *_UNPORTED.split("|")], key=len, reverse=True)
    segments: list[str | exp.Expr] = [""]
    switched = False
    for found in re.finditer(rf'(?is)"([^"]*)"|(FM|TM)?({"|".join(known)})|.', pattern):
        quoted, unpadded, word = found.groups()
        if context.source == "oracle":
            switched ^= bool(unpadded)
            unpadded = "FM" * switched
        segment: str | exp.Expr = (found[0] if quoted is None else quoted).replace("%", "%%")
        if word and word.upper() in computed:
            number: exp.Expr = exp.maybe_parse(computed[word.upper()], dialect="postgres")
            next(number.find_all(exp.Column)).replace(value.copy())
            segment = exp.cast(exp.cast(number, "int"), "text")
        elif word and (segment := words.get(word.upper(), "")):
            if unpadded and segment[1] in "mdHIMSj":
                segment = f"%-{segment[1]}"
            elif is_postgres and writes and segment[1] in "aAbBp":
                segment = _day_or_month_name(value, segment, word, bool(unpadded), context)
        elif word:
            context.may_differ(
                "date pattern", node, f"{word} is not ported, and is now plain text."
            )
            segment = found[0]
        if isinstance(segment, str) and isinstance(segments[-1], str):
            segments[-1] += segment
        else:
            segments.append(segment)
    return [segment for segment in segments if not isinstance(segment, str) or segment] or [""]


def _day_or_month_name(
    value: exp.Expr, code: str, word: str, unpadded: bool, context: Transpilation
) -> str | exp.Expr:
    """Postgres writes a name in its pattern's case, and pads a full one to nine characters."""
    padded = code in ("%A", "%B") and not unpadded
    case = exp.Lower if word.islower() else exp.Upper if word.isupper() and code != "%p" else None
    if not (padded or case):
        return code
    name = _formatted(value, code, context)
    name = case(this=name) if case else name
    return call("RPAD", name, exp.Literal.number(9), exp.Literal.string(" ")) if padded else name


def _formatted(value: exp.Expr, codes: str, context: Transpilation) -> exp.Expr:
    if "%" not in codes:
        return exp.Literal.string(codes)
    written = exp.TimeToStr(this=value.copy(), format=exp.Literal.string(codes))
    return write_format(written, context) or written
