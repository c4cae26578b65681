"""Accuracy of the embedded model on Spider questions drawn at random, by recipe.

The model decodes greedily, so a prompt that several recipes share is answered once: it is served
on loopback, and its replies are kept in WORK_FOLDER. That also lets a run go on after a stop.

Usage: python -m benchmarks.live DATA_FOLDER WORK_FOLDER [--model local] [--count 60] [--skip 170]
    [RECIPE]...
"""

import argparse
import random
import threading
from pathlib import Path

from benchmarks.datasets import Question, spider_questions
from benchmarks.harness import eval_spider, is_right, spider_rows
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.llm.models import Models
from ssev_dbt.llm.reply import read_reply
from tests.support.scripted_model import Raw, ScriptedModel

# Room for any gold query. It only cuts short the replies that run away.
REPLY_TOKENS = 128
RECIPES = {
    "plain": (),
    "single": ("--effort=single",),
    "standard": ("--effort=standard",),
    "paper": ("--effort=thorough", "--vote-on=sql"),
}


class KeptReplies:
    def __init__(self, folder: Path, model: str) -> None:
        self.model = ModelSpec(model, max_tokens=REPLY_TOKENS)
        self.cache, self.models, self.lock = Cache(folder), Models(Settings()), threading.Lock()

    def __call__(self, messages: list[dict]) -> Raw:
        name = digest(self.model.name, messages)
        with self.lock:
            if not (kept := self.cache.get(name, "", tuple[str, bool])):
                try:
                    completion = self.models.get(self.model).complete(messages)
                except ModelError as error:
                    return Raw(status=400, content=str(error))
                self.cache.put(name, "", kept := (completion.text, completion.cut_off))
        return Raw(content=kept[0], finish_reason="length" if kept[1] else "stop")


def plain(data: Path, question: Question, replies: KeptReplies) -> dict:
    """One prompt of DDL and three sample rows a table."""
    parts = []
    listing = "select name, sql from sqlite_master where type = 'table' and name not like 'sqlite%'"
    for name, ddl in spider_rows(data, question.db_id, listing):
        rows = spider_rows(data, question.db_id, f'select * from "{name}" limit 3')
        parts.append("\n".join([ddl, *(f"-- {row}" for row in rows)]))
    parts.append("Write one SQLite query, in a ```sql block, that answers the question.")
    parts.append(f"Question: {question.question}")
    text = replies([{"role": "user", "content": "\n\n".join(parts)}]).content
    return {"sql": read_reply(text).sql, "calls": 1, "confidence": None}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("recipes", nargs="*", default=list(RECIPES))
    parser.add_argument("--model", default="local", help="or local:NAME")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--skip", type=int, default=170, help="others served for tuning")
    args = parser.parse_intermixed_args()
    questions = spider_questions(args.data)
    random.Random(0).shuffle(questions)
    drawn = sorted(questions[args.skip :][: args.count], key=lambda question: question.db_id)

    replies = KeptReplies(args.work / "replies", args.model)
    print("| Recipe | Right | Calls a question | high is right |\n" + "|---" * 4 + "|", flush=True)
    with ScriptedModel(lambda request: replies(request.body["messages"])) as server:
        options = ("--workers=1",)
        for recipe in args.recipes:
            if recipe == "plain":
                scored = [(question, plain(args.data, question, replies)) for question in drawn]
            else:
                settings = (
                    f"model_timeout: 3600\nmodels: [{{name: local, base_url: '{server.url}'}}]"
                )
                scored = eval_spider(
                    args.data, args.work, drawn, *options, *RECIPES[recipe], settings=settings
                )
            marks = [is_right(args.data, question, each["sql"]) for question, each in scored]
            high = [
                m
                for m, (_, each) in zip(marks, scored, strict=True)
                if each["confidence"] == "high"
            ]
            calls = sum(each["calls"] for _, each in scored) / len(scored)
            right = f"{sum(marks)} of {len(marks)} ({sum(marks) / len(marks):.0%})"
            print(f"| {recipe} | {right} | {calls:.1f} | {sum(high)} of {len(high)} |", flush=True)


if __name__ == "__main__":
    main()
