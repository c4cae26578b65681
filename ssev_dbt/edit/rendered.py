"""Carries a new query into the file that rendered the old one, and leaves its Jinja alone."""

import re

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Refused
from ssev_dbt.edit.layout import layout_edits
from ssev_dbt.edit.table_names import with_names_of
from ssev_dbt.generate.executor import Executor
from ssev_dbt.sql.edits import Edit, Span, apply
from ssev_dbt.sql.jinja import Rendering, live_jinja
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.tokens import as_template, code_tokens


def with_query(
    text: str, old: Rendering, query: Query, executor: Executor, is_jinja: bool
) -> tuple[str, str]:
    """The file's new text, and the SQL that it should render to. Raises Refused."""
    dialect, wanted = query.dialect, query_edits(old.sql, query, executor.catalog, is_jinja)
    placed = {edit: _in_file(edit, text, old) for edit in wanted}
    own = [edit for edit, spans in placed.items() if spans]
    # Adding or dropping the keyword AS is rarely needed, so try without those edits first.
    fewer = [e for e in own if (old.sql[e.start : e.end] + e.text).strip().lower() != "as"]
    for edits in (fewer, own):
        ran = executor.run(sql := apply(old.sql, edits))
        if ran.works and ran.query and ran.query.canonical == query.canonical:
            in_file = []
            for edit in edits:
                first, *others = placed[edit]
                words = as_template(edit.text, dialect) if is_jinja else edit.text
                in_file += [Edit(*first, words), *(Edit(*span, "") for span in others)]
            new_text = apply(text, in_file)
            # dbt must not render the new text until we know that it has gained no Jinja.
            if not is_jinja or live_jinja(new_text) == live_jinja(text):
                return new_text, sql
    if inside := [edit for edit in placed if edit not in own]:
        near = " ".join(old.sql[max(0, inside[0].start - 20) : inside[0].end + 20].split())
        raise Refused(f"The repair changes SQL that Jinja wrote, near `{near[:120]}`.")
    raise Refused("The repair can't be carried into the file's own text.")


def require_rendering(new: Rendering, sql: str, dialect: str) -> None:
    """A string that Jinja wrote may differ: it can hold the time of the run."""
    actual, wanted = code_tokens(new.sql, dialect), code_tokens(sql, dialect)
    if len(actual) != len(wanted) or not all(
        a.text == b.text or (a.kind == b.kind == "string" and new.origin(a.start, a.end) is None)
        for a, b in zip(actual, wanted, strict=True)
    ):
        raise Refused("With the repair in it, the file renders to another query.")


def query_edits(old: str, query: Query, catalog: Catalog, with_refs: bool) -> list[Edit]:
    """Edits that turn `old` into `query`. Its comments, capitals and table names are not taken."""
    new, dialect = with_names_of(old, query, catalog, with_refs), query.dialect
    words = [token.text for token in code_tokens(old, dialect)]
    seen, parts, end = set(words), [], 0
    for token in code_tokens(new, dialect):
        above, newline, line = new[end : token.start].rpartition("\n")
        gap = newline + re.split(r"\S", line)[0] if newline else " " * bool(above or line)
        is_loud = token.kind == "word" and token.text.isupper() and token.text not in seen
        parts += [gap, token.text.lower() if is_loud and "select" in seen else token.text]
        end = token.end
    code = "".join(parts).rstrip("; \n") + ";" * (words[-1:] == [";"])
    return layout_edits(old, code, dialect, keep_comments=True)


def _in_file(edit: Edit, text: str, old: Rendering) -> list[Span]:
    """The spans of the file that an edit of its SQL replaces. Empty if Jinja wrote any of it."""
    spans, foreign, after_code = list[Span](), list(old.sql[edit.start : edit.end]), []
    for left, right, at in old.own:
        shift = at - left
        # The space round the file's own text is its own too, unless a tag trims it.
        above, below = text[:at].rstrip(), text[right + shift :].lstrip()
        left = left if above[-3:-2] == "-" else len(above) - shift
        right = right if below[2:3] == "-" else len(text) - len(below) - shift
        start, end = max(left, edit.start), min(right, edit.end)
        if start < end or (start == end and edit.start == edit.end and not spans):
            spans.append((start + shift, end + shift))
            foreign[start - edit.start : end - edit.start] = " " * (end - start)
        elif right < edit.start and old.sql[right : edit.start].isspace():
            after_code = [(right + shift, right + shift)]
    return [] if "".join(foreign).strip() else spans or after_code
