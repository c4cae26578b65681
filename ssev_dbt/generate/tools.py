"""The tools that let a model look at the project and its data.

Whatever they return has passed the guard, the masking and a share of the byte budget.
"""

from collections.abc import Callable
from dataclasses import replace
from textwrap import shorten

import msgspec

from ssev_dbt.context.build import ContextSources, with_only_tables
from ssev_dbt.context.prompts import PromptContext, prompt
from ssev_dbt.context.values.text import cell_text
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.llm.completion import Completion, Messages, Tool, ToolCall

MAX_TURNS = 3  # in which one prompt's model may call tools
MAX_CALLS = 5  # in one turn
BYTE_SHARE = 0.3  # of the command's budget; the candidates need the rest
SHOWN_ROWS = 20
SHOWN_CHARS = 1500  # of a query or of its result
MAX_RESULT_CHARS = 8000
MAX_SEARCH_CHARS = 300
FOUND_TABLES = 8
LAST_TURN = "No tool calls are left. Give your whole reply now."


def _tool(name: str, description: str, **parameters: str) -> Tool:
    """The first parameter is required."""
    properties = {key: {"type": "string", "description": text} for key, text in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)[:1]}
    return Tool(name, description, schema)


RUN_QUERY = _tool(
    "run_query",
    f"Run a read-only query and see its first {SHOWN_ROWS} rows. Personal data is masked.",
    sql="One SELECT over the project's tables",
)
DESCRIBE_TABLE = _tool(
    "describe_table",
    "All the columns of a table, with its docs, keys and values.",
    table="The table's name",
)
SEARCH_TABLES = _tool(
    "search_tables",
    "Find tables by their names, columns and docs, including those that were not shown.",
    words="What the table should hold",
)
FIND_VALUE = _tool(
    "find_value",
    "Find the columns that hold a text value, and how they spell it.",
    value="The value, in any spelling",
    table="Look in this table only",
)


class Toolbox:
    def __init__(self, executor: Executor, sources: ContextSources, context: PromptContext) -> None:
        session = executor.session
        share = session and session.aside(sources.settings.query_timeout, BYTE_SHARE)
        self._executor = replace(executor, session=share)
        self._sources = sources
        self._context = context
        self._work: dict[str, Callable[[dict[str, str]], str]] = {
            RUN_QUERY.name: lambda given: self._run_query(given["sql"]),
            DESCRIBE_TABLE.name: lambda given: self._describe(given["table"]),
            SEARCH_TABLES.name: lambda given: self._search(given["words"]),
            FIND_VALUE.name: lambda given: self._find(given["value"], given.get("table", "")),
        }
        self.tools = (
            *([RUN_QUERY] if session else []),
            DESCRIBE_TABLE,
            SEARCH_TABLES,
            *([FIND_VALUE] if session and sources.settings.samples else []),
        )

    def converse(
        self,
        complete: Callable[[Messages, tuple[Tool, ...]], Completion],
        messages: Messages,
        observe: Callable[[str], None],
    ) -> Completion:
        """The model's reply once it stops calling tools. `observe` gets each call and result."""
        for _ in range(MAX_TURNS):
            completion = complete(messages, self.tools)
            if not completion.tool_calls:
                return completion
            messages = [*messages, completion.as_message()]
            for number, call in enumerate(completion.tool_calls):
                result = f"Not run: at most {MAX_CALLS} calls at once."
                if number < MAX_CALLS:
                    result = self.run(call)
                    observe(_observation(call, result))
                messages.append(call.result_message(result))
        last = messages[-1] | {"content": f"{messages[-1]['content']}\n\n{LAST_TURN}"}
        return complete([*messages[:-1], last], ())

    def run(self, call: ToolCall) -> str:
        """What to tell the model. A bad call gets an explanation, and never raises."""
        tool = next((tool for tool in self.tools if tool.name == call.name), None)
        if tool is None:
            return f"There is no such tool. Use {', '.join(tool.name for tool in self.tools)}."
        given = {
            key: value
            for key, value in (call.arguments or {}).items()
            if isinstance(value, str) and value.strip()
        }
        if (needed := tool.parameters["required"][0]) not in given:
            return f"Give `{needed}` as text, in a JSON object."
        self._sources.progress.stage("Looking at the data")
        result = self._work[tool.name](given)[:MAX_RESULT_CHARS]
        self._sources.progress.trace(tool.name, f"{given[needed]}\n{result}")
        return result

    def _run_query(self, sql: str) -> str:
        return result_text(self._executor, self._executor.run(sql))

    def _describe(self, name: str) -> str:
        if (table := self._table(name)) is None:
            return f"There is no such table. The nearest:\n{self._search(name)}"
        context = with_only_tables(self._sources, self._context, [table])
        return prompt("tables", context, system="")[0]["content"]

    def _search(self, words: str) -> str:
        lines = []
        for table in self._best_tables(words):
            about = shorten(table.description, 200, placeholder="...")
            columns = shorten(", ".join(c.name for c in table.columns), 400, placeholder=" ...")
            lines.append(f"{table.name}({columns}){f' -- {about}' if about else ''}")
        return "\n".join(lines)

    def _find(self, value: str, table_name: str) -> str:
        if table_name and not self._table(table_name):
            return "There is no such table."
        value, privacy = value[:MAX_SEARCH_CHARS], self._executor.privacy
        tables = [named] if (named := self._table(table_name)) else list(self._context.tables)
        found = with_only_tables(self._sources, replace(self._context, question=value), tables)
        # A withheld value may be matched in a question, as the user typed it. A model only guesses.
        lines = [
            f"{table.name}.{column}: {', '.join(literals)}"
            for table in tables
            if table.id in found.values
            for column, literals in found.values[table.id].matches.items()
            if privacy.may_show(table, column, [literal.strip("'") for literal in literals])
        ]
        where = named.name if named else "the tables shown"
        return (
            "\n".join(lines) or f"Nothing like it in {where}, among the values that may be shown."
        )

    def _best_tables(self, words: str) -> tuple[Table, ...]:
        return self._sources.retriever.choose(words[:MAX_SEARCH_CHARS]).best_first[:FOUND_TABLES]

    def _table(self, name: str) -> Table | None:
        """Only one that the guard admits."""
        wanted = name.strip(" \"'`").lower()
        tables = self._executor.catalog.tables
        return next((table for table in tables if table.name.lower() == wanted), None)


def _observation(call: ToolCall, result: str) -> str:
    arguments = msgspec.json.encode(call.arguments).decode()
    return f"{call.name[:40]} {arguments[:SHOWN_CHARS]}\n{result[:SHOWN_CHARS]}"


def result_text(executor: Executor, candidate: Candidate) -> str:
    """A query's first rows or its error, as SQL comments with personal data masked."""
    if candidate.error:
        return f"-- Failed: {' '.join(candidate.error.split())[:SHOWN_CHARS]}"
    if not (candidate.query and candidate.result):
        return "-- Not run."
    shown = executor.privacy.mask_result(candidate.query, candidate.result)
    rows = (", ".join(map(cell_text, row)) for row in (shown.columns, *shown.rows[:SHOWN_ROWS]))
    lines = [f"Returned {counted(shown.row_count, 'row')}:", *rows]
    table = "\n".join(f"-- {line}" for line in lines)[:SHOWN_CHARS]
    checks = (" ".join(f"{found.message} {found.hint}".split()) for found in candidate.findings)
    return "\n".join([table, *(f"-- Check: {check}" for check in checks)])


def attempt_text(executor: Executor, candidate: Candidate) -> str:
    """A query, then what it gave."""
    sql = candidate.query.short_sql if candidate.query else candidate.text
    return f"```sql\n{sql}\n```\n{result_text(executor, candidate)}"
