"""Lets a caller's own candidates call the project's macros."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from ssev_dbt.core.errors import Refused, SsevError
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.sql.edits import Edits
from ssev_dbt.sql.function_calls import FUNCTION_CALL
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.jinja import Tag, live_jinja, tags, unescape, write_call
from ssev_dbt.sql.parsing import MAX_LENGTH
from ssev_dbt.sql.query import Query

MAX_CALLS = 100


def with_macros_rendered(workspace: Workspace, job: Job, texts: Iterable[object]) -> Job:
    """This job, with an executor that knows what each text with macro calls stands for."""
    given = (text for text in texts if isinstance(text, str) and len(text) <= MAX_LENGTH)
    waiting = {text: _calls(text) for text in given if live_jinja(FUNCTION_CALL.sub("", text))}
    if not waiting or workspace.offline or not workspace.has_project:
        return job
    # Jinja's parser is slow to import.
    from ssev_dbt.project.macro_calls import ProjectMacros, render_calls

    guard, macros = job.executor.guard, ProjectMacros.of(workspace.project)
    templates: dict[str, Query | Refused] = {}
    for text, calls in list(waiting.items()):
        try:
            if len(calls) > MAX_CALLS:
                raise Refused(f"It has over {MAX_CALLS} macro calls.", "Use fewer.")
            for call in calls:
                for ref in macros.check(call):  # a macro may list a table's columns
                    guard.admit(f"select * from {write_call(ref)}")
        except Refused as refusal:
            del waiting[text]
            templates[text] = refusal
            with suppress(Refused):  # it was only text, in a string or a comment
                templates[text] = guard.admit(text)
    workspace.progress.stage("Rendering macros")
    wanted = {call for calls in waiting.values() for call in calls}
    outputs = render_calls(workspace.project, wanted) if wanted else {}
    for text in waiting:
        try:
            templates[text] = _admit(guard, text, outputs)
        except Refused as refusal:
            templates[text] = refusal
    return replace(job, executor=replace(job.executor, templates=templates))


def _live_tags(text: str) -> list[Tag]:
    live = set(live_jinja(text))
    return [tag for tag in tags(text) if tag.text in live]


def _calls(text: str) -> set[str]:
    return {tag.text for tag in _live_tags(text) if not tag.text.startswith("{#")}


def _admit(guard: Guard, text: str, outputs: dict[str, str | SsevError]) -> Query:
    """Only the calls went to dbt. The text around them is joined here, as Jinja would join it."""
    sql, calls, copied_to, trims = "", Edits(), 0, False
    for tag in (*_live_tags(text), Tag(len(text), len(text), "")):
        own = unescape(text[copied_to : tag.start]).replace("\r\n", "\n")
        own = own.lstrip() if trims else own
        sql += own.rstrip() if tag.text[2:3] == "-" else own
        copied_to, trims = tag.end, tag.text[-3:-2] == "-"
        if tag.text.startswith("{{"):
            if isinstance(output := outputs[tag.text], SsevError):
                raise Refused(f"dbt can't render {tag.text}. {output.message}", "Correct the call.")
            span = len(sql), len(sql) + len(output)
            calls[span] = calls.get(span, "") + tag.text
            sql += output
    return guard.admit_rendered(sql, calls)
