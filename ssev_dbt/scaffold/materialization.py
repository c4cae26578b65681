"""Drafts a model that is built as the user asked: as a view, a table or incrementally."""

from dataclasses import replace

from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.generate.request import WriteOptions
from ssev_dbt.scaffold.draft import draft_model
from ssev_dbt.scaffold.formatter import Formatter
from ssev_dbt.scaffold.house_style import HouseStyle
from ssev_dbt.scaffold.incremental import as_incremental, with_watermark
from ssev_dbt.scaffold.model import Model

LOOK_BACK_DAYS = 3


def draft_materialized(
    executor: Executor,
    log: UsageLog,
    winner: Candidate,
    formatter: Formatter | None,
    style: HouseStyle,
    options: WriteOptions,
) -> Model:
    if options.materialized == "incremental":
        model = draft_model(executor, log, with_watermark(executor, winner), formatter, style)
        log.progress.stage("Proving the increment")
        return as_incremental(executor, log, model, options.look_back_days or LOOK_BACK_DAYS)
    model = draft_model(executor, log, winner, formatter, style)
    if options.materialized is None:
        return model
    config = f"{{{{ config(materialized='{options.materialized}') }}}}\n\n"
    return replace(model, text=config + model.text)
