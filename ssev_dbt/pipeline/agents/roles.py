"""The seven roles. None trusts the form of a reply: one that makes no sense changes nothing."""

import re
from dataclasses import replace

from ssev_dbt.context.dialect_notes import DIALECT_NOTES
from ssev_dbt.core.catalog import Table
from ssev_dbt.pipeline.agents.desk import Desk
from ssev_dbt.pipeline.gather import gather

MAX_STEPS = 4
MAX_PROBES = 2  # before each step
MAX_WORDS = 600  # characters of one role's reply that another is shown
LISTED_TABLES = 150

_STEP = re.compile(r"^\W*(?:step\s*)?\d+[.):]\W*(\w.*)", re.IGNORECASE | re.MULTILINE)
_PROBE = re.compile(r"^\W*probe\b", re.IGNORECASE | re.MULTILINE)
_PROBLEM = re.compile(r"^\W*problem\W+(?!none\b)(.+)", re.IGNORECASE | re.MULTILINE | re.DOTALL)


def plan(desk: Desk) -> None:
    steps = [step[:MAX_WORDS] for step in _STEP.findall(desk.say("planner", most=MAX_STEPS))]
    if len(steps) > MAX_STEPS:
        steps[MAX_STEPS - 1 :] = [" Then: ".join(steps[MAX_STEPS - 1 :])[:MAX_WORDS]]
    desk.plan = tuple(steps) or ("Answer the question.",)


def retrieve(desk: Desk) -> None:
    """Search the docs, rules and metrics again, with the words that the plan brought up."""
    first = desk.briefing
    wanted = desk.say("retriever")[:MAX_WORDS]
    found = gather(desk.job, f"{first.question} {wanted}")
    desk.briefing = desk.wide = replace(
        first,
        tables=tuple({table.id: table for table in (*found.tables, *first.tables)}.values()),
        values={**found.values, **first.values},
        rules=tuple(dict.fromkeys((*first.rules, *found.rules))),
        metrics=tuple(dict.fromkeys((*first.metrics, *found.metrics))),
        dialect_notes=DIALECT_NOTES.get(first.catalog.dialect, ""),
    )


def link(desk: Desk) -> None:
    shown = {table.id for table in desk.briefing.tables}
    others = [table.name for table in desk.job.catalog.tables if table.id not in shown]
    reply = desk.say("linker", others=others if len(others) <= LISTED_TABLES else [])
    if _named(desk, reply):
        desk.briefing = desk.briefing.showing(())
        widen(desk, reply)


def widen(desk: Desk, text: str) -> None:
    """Show any table that `text` names. Only those that the guard admits can be named."""
    shown = {table.id: table for table in desk.briefing.tables}
    wide = {table.id: table for table in desk.wide.tables}
    new = [wide.get(table.id, table) for table in _named(desk, text) if table.id not in shown]
    if new:
        desk.job.progress.trace("linker", f"Showing {', '.join(table.name for table in new)}")
        desk.briefing = desk.briefing.showing((*shown.values(), *new))


def act(desk: Desk) -> bool:
    """Build the answer one CTE at a time, probing as asked. True if the last step worked."""
    for step in range(1, len(desk.plan) + 1):
        for probes in range(MAX_PROBES + 1):
            candidate = desk.write("action", "", step=step, may_probe=probes < MAX_PROBES)
            widen(desk, f"{candidate.text or ''} {candidate.error}")
            if not (candidate.text and candidate.reply and _PROBE.search(candidate.reply.prose)):
                desk.keep(candidate)
                break
            desk.observe(candidate)
        if candidate.text and candidate.error:
            desk.observe(candidate)
    return bool(candidate.works and desk.draft and desk.draft.query is candidate.query)


def critique(desk: Desk) -> str:
    return _problem(desk, "critic")


def refine(desk: Desk, problem: str) -> bool:
    widen(desk, problem)
    desk.keep(mended := desk.write("refiner", desk.briefing.question, problem=problem))
    return mended.works


def validate(desk: Desk) -> str:
    return _problem(desk, "validator")


def _problem(desk: Desk, role: str) -> str:
    found = _PROBLEM.search(desk.say(role))
    return found[1][:MAX_WORDS] if found else ""


def _named(desk: Desk, text: str) -> list[Table]:
    words = set(re.findall(r"\w+", text.lower()))
    return [table for table in desk.job.catalog.tables if table.name.lower() in words]
