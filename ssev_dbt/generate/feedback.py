"""What a generator is told about its query, and whether its next one is any better."""

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.findings import Finding
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.repair.hints import repair_hint

NO_ROWS = (
    "It returned no rows. Check its joins and filters, but keep every filter that the "
    "question asks for."
)
DOUBTS_MAY_BE_RIGHT = (
    "A doubt depends on what was meant. Change nothing for one if the question, a rule or a "
    "description asks for just what the query does."
)


def feedback(executor: Executor, candidate: Candidate, always_on_empty: bool) -> str:
    """What to tell the model about its query, or "" where asking again would not help."""
    query = candidate.query
    if query is None:
        return f"It was refused: {candidate.error}"
    if candidate.error:
        hint = repair_hint(query, candidate.error, executor.catalog)
        return f"It failed: {candidate.error}\n{hint}"
    if candidate.flawed:
        lines = ["It ran, but a check found:", *map(_finding_text, candidate.findings)]
        if any(found.repairable and found.level == "doubt" for found in candidate.findings):
            lines.append(DOUBTS_MAY_BE_RIGHT)
        return "\n".join(lines)
    if candidate.empty:
        # No rows can be the right answer, and a filter value may explain it.
        explained = candidate.findings or executor.checker.filter_values(query)
        if always_on_empty or not (explained or candidate.repairs):
            return NO_ROWS
    return ""


def _finding_text(finding: Finding) -> str:
    label = finding.level.capitalize() if finding.repairable else "Note"
    parts = (f"- {label}:", finding.message, finding.figures, finding.hint)
    text = " ".join(filter(None, parts))
    if finding.repairable and finding.corrected_sql:
        text += f"\nCorrected for this alone, it would be:\n```sql\n{finding.corrected_sql}\n```"
    return text


def short_feedback(candidate: Candidate, catalog: Catalog) -> str:
    """Feedback for a small model, which is not shown its earlier query. May be empty."""
    if candidate.query and candidate.error:
        return repair_hint(candidate.query, candidate.error, catalog) or candidate.error
    hints = (finding.hint for finding in candidate.findings if finding.hint)
    return candidate.error or " ".join(hints)


def improves(later: Candidate, earlier: Candidate) -> bool:
    """Whether `later` may replace `earlier`: it clears a finding, and brings no new one."""
    if not earlier.works:
        return bool(later.text or later.declined)
    if not later.works or brings_new_finding(later, earlier):
        return False
    if later.empty and not (earlier.empty or earlier.confirmed_errors):
        return False
    return not earlier.flawed or later.flaws < earlier.flaws


def brings_new_finding(later: Candidate, earlier: Candidate) -> bool:
    # What no query could avoid is matched by kind, as its subject may hold an alias.
    kinds = {finding.kind for finding in earlier.findings}
    return bool(later.flaws - earlier.flaws) or any(
        finding.lowers_confidence and finding.kind not in kinds for finding in later.findings
    )
