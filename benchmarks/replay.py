"""Accuracy of the guard, the checks and the vote on ten systems' recorded Spider replies.

Each system is served as one model on loopback, and gives its recorded reply to any prompt that
ends in the question. So this cannot measure prompts or repair.

Usage: python -m benchmarks.replay DATA_FOLDER [OPTION FOR EVAL]...
"""

import sys
import tempfile
from pathlib import Path

import sqlglot
from sqlglot import exp

from benchmarks.datasets import Question, spider_catalogs, spider_questions
from benchmarks.harness import eval_spider, is_right, spider_rows
from tests.support.scripted_model import ScriptedModel

POOLS = {
    "strong": "dail_gpt4 dea_gpt4 codes_7b dts_deepseek_7b gpt4_few_shot",
    "mixed": "gpt4_zero_shot codes_1b dts_mistral_7b mac_sql dail_sc_gpt4",
}


def filters_on_absent_value(data: Path, question: Question, tables) -> bool:
    for test in sqlglot.parse_one(question.gold.replace('"', "'"), "sqlite").find_all(
        exp.EQ, exp.NEQ
    ):
        column, value = test.this, test.expression
        if isinstance(column, exp.Column) and value.is_string:
            probes = (
                f'select 1 from "{table.name}" where "{column.name}" = {value.sql()} limit 1'
                for table in tables
                if table.column(column.name)
            )
            if not any(spider_rows(data, question.db_id, probe) for probe in probes):
                return True
    return False


def report(label: str, marked: list[tuple[dict, bool]]) -> None:
    def share(part: list) -> str:
        return f"{sum(right for _, right in part) / len(part):.1%}" if part else "-"

    cells = [label, str(len(marked)), f"{sum(right for _, right in marked)} ({share(marked)})"]
    for confidence in ("high", "medium", "low", "split"):
        part = [each for each in marked if each[0]["confidence"] == confidence]
        cells.append(f"{share(part)} on {len(part) / len(marked):.1%}")
    cells.append(f"{sum(scored['calls'] for scored, _ in marked) / len(marked):.2f}")
    print("|", " | ".join(cells), "|")


def main(folder: str, *options: str) -> None:
    data = Path(folder)
    questions, catalogs = spider_questions(data), spider_catalogs(data)
    absent = {
        q.question for q in questions if filters_on_absent_value(data, q, catalogs[q.db_id].tables)
    }
    recorded = {question.question.strip(): question.replies for question in questions}

    def reply(request):
        return recorded[request.prompt.rpartition("Question: ")[2]][request.model]

    print("| Pool | Questions | Right | high | medium | low | split | Calls |\n" + "|---" * 8 + "|")
    with ScriptedModel(reply) as model, tempfile.TemporaryDirectory() as work:
        for pool, names in POOLS.items():
            args = [f"--base-url={model.url}", *(f"--model={name}" for name in names.split())]
            scored = eval_spider(data, Path(work), questions, *args, *options)
            marked = [(q, each, is_right(data, q, each["sql"])) for q, each in scored]
            report(pool, [rest for _, *rest in marked])
            present = [rest for q, *rest in marked if q.question not in absent]
            report(f"{pool}, without absent values", present)


if __name__ == "__main__":
    main(*sys.argv[1:])
