"""Writes the checks' docstrings into docs/checks.md: `python -m tests.checks.manual`."""

import inspect
import re
from pathlib import Path
from textwrap import dedent

from ssev_dbt.checks.registry import CHECKS

PAGE = Path(__file__).parents[2] / "docs" / "checks.md"
START = "<!-- Generated from the checks' docstrings by `python -m tests.checks.manual`. -->"
END = "<!-- End of the generated part. -->"


def parts(check):
    """Its description, its bad example and its good one."""
    docstring = inspect.getmodule(check.find).__doc__
    return [dedent(part).strip() for part in re.split(r"\n\n(?:Bad|Good):\n", docstring)]


def entry(check):
    description, bad, good = parts(check)
    needs = " It needs a question." if check.needs_question else ""
    examples = f"```sql\n-- Bad\n{bad}\n\n-- Good\n{good}\n```"
    return f"### `{check.kind}`\n\n{description}{needs}\n\n{examples}"


def current_page():
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(START)
    return "\n\n".join([before + START, *map(entry, CHECKS), END + rest.partition(END)[2]])


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
