"""Takes the changed code of a rewritten file, and keeps the old file's bytes everywhere else."""

import re
from dataclasses import dataclass

from ssev_dbt.sql.edits import Edit, apply, changes
from ssev_dbt.sql.jinja import config_calls, tags
from ssev_dbt.sql.tokens import code_tokens

_JINJA_PART = re.compile(r"""'[^']*'|"[^"]*"|\w+|\S""")
_RESTYLE = re.compile(
    r"\b(?:re-?format|re-?indent"
    r"|(?:remove|delete|drop|add|update) (?:\w+ ){0,2}comments?\b(?! col))",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"\{#.*?#\}|\{\{.*?\}\}|/\*.*?\*/|--[^\n]*", re.DOTALL)


@dataclass(frozen=True)
class _Code:
    words: list[str]
    keys: list[str]  # equal for two spellings of one word
    gaps: list[str]  # the space and comments before each word, and after the last
    starts: list[int]  # of each word, and then the end of the text

    @classmethod
    def read(cls, text: str, dialect: str, config_is_code: bool) -> "_Code":
        masked = list(text)
        for tag in tags(text):
            is_gap = tag.text.startswith("{#") or (config_calls(tag.text) and not config_is_code)
            masked[tag.start : tag.end] = (" " if is_gap else "x") * len(tag.text)
        words, keys, gaps, starts, end = [], [], [], [], 0
        for token in code_tokens("".join(masked), dialect):
            word = text[token.start : token.end]
            words.append(word)
            if token.kind != "word":
                keys.append("<>" if word == "!=" else word)
            else:
                keys.append(word.lower() if word == token.text else str(_JINJA_PART.findall(word)))
            gaps.append(text[end : token.start])
            starts.append(token.start)
            end = token.end
        return cls(words, keys, [*gaps, text[end:]], [*starts, len(text)])

    def between(self, first: int, stop: int) -> str:
        return "".join(self.gaps[at] * (at > first) + self.words[at] for at in range(first, stop))

    def replaced(self, first: int, stop: int, text: str) -> Edit:
        """`text` for these words and the gaps round them, less a gap that it leaves as it is."""
        start, end = self.starts[first] - len(self.gaps[first]), self.starts[stop]
        if text.startswith(self.gaps[first]):
            start, text = self.starts[first], text.removeprefix(self.gaps[first])
        if start < end and text.endswith(self.gaps[stop]):
            end, text = end - len(self.gaps[stop]), text.removesuffix(self.gaps[stop])
        return Edit(start, end, text)


def asks_to_restyle(change: str) -> bool:
    return bool(_RESTYLE.search(change))


def with_old_layout(old_text: str, new_text: str, dialect: str, restyle: bool = False) -> str:
    """`new_text`, less what it only re-indents, re-cases or drops of comments and config().

    With `restyle`, or where no code differs, comments and layout are the change.
    """
    if not restyle and (edits := layout_edits(old_text, new_text, dialect)):
        return apply(old_text, edits)
    old, new = _read_both(old_text, new_text, dialect)
    was, now = (set(_comments("\n".join(code.gaps))) for code in (old, new))
    if now < was and not restyle:
        return old_text
    lead, trail = old_text[: -len(old_text.lstrip())], old_text[len(old_text.rstrip()) :]
    return lead + new_text.strip() + trail


def layout_edits(
    old_text: str, new_text: str, dialect: str, keep_comments: bool = False
) -> list[Edit]:
    """Edits that give `old_text` the code of `new_text`, and change as little else as they can.

    With `keep_comments`, the new layout counts for nothing, and no old comment goes.
    """
    old, new = _read_both(old_text, new_text, dialect)
    if not (blocks := [block[1:] for block in changes(old.keys, new.keys)]):
        return []
    # A fenced block has lost the file's first and last line breaks.
    new.gaps[0] = old_text[: -len(old_text.lstrip())] + new.gaps[0].lstrip()
    new.gaps[-1] = new.gaps[-1].rstrip() + old_text[len(old_text.rstrip()) :]

    pairs: list[tuple[int, int]] = []  # the places of the gaps that no change touches
    i = j = -1
    for start, stop, _, new_stop in (*blocks, (len(old.gaps), 0, 0, 0)):
        pairs += zip(range(i + 1, start), range(j + 1, len(new.gaps)), strict=False)
        i, j = stop, new_stop
    is_careless = keep_comments or any(
        _trimmed(old.gaps[i]) != _trimmed(new.gaps[j]) for i, j in pairs[1:-1]
    )
    beside = _beside_changes(new, [(first, stop) for *_, first, stop in blocks])
    edits = [  # a comment on a changed line may have to change with it
        old.replaced(i, i, new.gaps[j])
        for i, j in pairs
        if j in beside and set(_comments(new.gaps[j])) - set(_comments(old_text))
    ]
    for i, stop, j, new_stop in blocks:
        body = new.between(j, new_stop)
        olds, news = (old.gaps[i], old.gaps[stop]), (new.gaps[j], new.gaps[new_stop])
        if i == stop:
            text = _inserted(olds[0], news, body, old.words[i - 1 : i] == [","])
        elif keep_comments and _comments("\n".join(old.gaps[i : stop + 1])):
            inner = "".join(filter(_comments, old.gaps[i + 1 : stop]))
            text = (olds[0] or news[0]) + body + inner + (olds[1] or news[1])
        elif j == new_stop:
            text = _after_deletion(olds, news[0], is_careless)
        else:
            left, right = (_kept(*pair, is_careless) for pair in zip(olds, news, strict=True))
            text = left + body + right
        edits.append(old.replaced(i, stop, text))
    is_right = _read_both(apply(old_text, edits), new_text, dialect)[0].keys == new.keys
    return edits if is_right else [Edit(0, len(old_text), new_text)]


def _read_both(old_text: str, new_text: str, dialect: str) -> tuple[_Code, _Code]:
    has_config = bool(config_calls(new_text))
    return _Code.read(old_text, dialect, has_config), _Code.read(new_text, dialect, has_config)


def _inserted(gap: str, new: tuple[str, str], body: str, after_comma: bool) -> str:
    left, right = new
    if _trimmed(gap) == _trimmed(left):
        return gap + body + right
    if left and re.search(r"(?i)(?:[.(]|\sas)$", body) and "\n" not in right:
        return gap + body + right  # it belongs to the next word, as `o.` does to `status`
    added, has_comments = left + body + right, bool(_comments(f"{left}\n{right}"))
    line_end, newline, below = gap.partition("\n")
    is_line = "\n" in left and "\n" in right and not has_comments
    if is_line and newline and _comments(line_end) + _comments(below) == _comments(gap):
        return line_end + left + body + newline + below  # a comment stays on its own line
    is_lost = any(comment not in added for comment in _comments(gap)) and not has_comments
    if _trimmed(gap) == _trimmed(right) or is_lost or ("\n" in gap and "\n" not in added):
        starts_item = after_comma and not body.endswith(",")
        return gap + body + right if starts_item else left + body + gap
    return added


def _after_deletion(old: tuple[str, str], gap: str, is_careless: bool) -> str:
    same = (each for each in old if _trimmed(each) == _trimmed(gap))
    richest = max(old, key=lambda each: (len(_comments(each)), "\n" in each))
    return next(same, (richest or gap) if is_careless else gap)


def _kept(old: str, new: str, is_careless: bool) -> str:
    if _comments(old) != _comments(new):
        return new if _comments(new) else old
    return old if _trimmed(old) == _trimmed(new) or (is_careless and old and new) else new


def _beside_changes(code: _Code, spans: list[tuple[int, int]]) -> set[int]:
    """The gaps that hold the line break before, and the one after, each changed span."""
    found = set()
    for first, stop in spans:
        while first > 0 and "\n" not in code.gaps[first]:
            first -= 1
        while stop < len(code.words) and "\n" not in code.gaps[stop]:
            stop += 1
        found |= {first, stop}
    return found


def _trimmed(gap: str) -> list[str]:
    *lines, indent = gap.split("\n")
    return [*(line.rstrip() for line in lines), indent]


def _comments(text: str) -> list[str]:
    return [comment.rstrip() for comment in _COMMENT.findall(text)]
