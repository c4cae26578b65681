"""`doctor`: tries each part of the set-up, and says how to fix it."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from ssev_dbt.context.live import in_memory_warning
from ssev_dbt.core.env_file import ignored_variables
from ssev_dbt.core.errors import SetupError, SsevError
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.workspace import Workspace


class Diagnosis(Struct, frozen=True):
    part: str
    ok: bool
    detail: str
    hint: str = ""


def doctor(workspace: Workspace) -> tuple[Diagnosis, ...]:
    return tuple(_diagnoses(workspace))


def _diagnoses(workspace: Workspace) -> Iterator[Diagnosis]:
    """A part that depends on a broken one is skipped, so that each fault is named once."""

    def diagnose(part: str, probe: Callable[[Workspace], str]) -> Diagnosis:
        workspace.progress.stage(f"Checking the {part}")
        try:
            return Diagnosis(part, True, probe(workspace))
        except SsevError as error:
            return Diagnosis(part, False, error.message, error.hint)

    for part, probe in (("project", _project), ("settings", _settings)):
        yield (diagnosis := diagnose(part, probe))
        if not diagnosis.ok:
            return
    yield diagnose("dbt command", _dbt)
    for part, probe in (("profile", _profile), ("manifest", _manifest), ("warehouse", _warehouse)):
        yield (diagnosis := diagnose(part, probe))
        if not diagnosis.ok:
            break
    for position in range(len(workspace.settings().models)):
        yield diagnose("model", partial(_model, position=position))


def _project(workspace: Workspace) -> str:
    return f"{workspace.project.name}, in {workspace.project.root}"


def _settings(workspace: Workspace) -> str:
    settings = workspace.settings()
    rules = counted(len(settings.rules) + len(settings.terms), "rule")
    summary = f"effort {settings.effort}, {rules}, samples {'on' if settings.samples else 'off'}"
    ignored = ", ".join(ignored_variables())
    return f"{summary}; ignored in .env: {ignored}" if ignored else summary


def _dbt(workspace: Workspace) -> str:
    return workspace.project.dbt_program


def _profile(workspace: Workspace) -> str:
    connection = workspace.project.connection()
    return f"{connection.profile}, target {connection.target}, on {connection.adapter}"


def _manifest(workspace: Workspace) -> str:
    catalog = workspace.project.catalog(workspace.progress, workspace.offline)
    version = ".".join(map(str, workspace.project.dbt_version))
    return f"from dbt {version}, with {counted(len(catalog.tables), 'relation')}"


def _warehouse(workspace: Workspace) -> str:
    if workspace.offline:
        return "not tried, as this is offline"
    workspace.forget_columns()
    with workspace.job() as job:
        if not job.catalog.tables:
            raise SetupError("It holds none of the project's relations.", "Run `dbt build`.")
        assert job.executor.session
        job.executor.session.run(job.executor.guard.admit("select 1 as one"))
        unbuilt = sum(out.cause == "unbuilt" for out in job.catalog.left_out)
        note = f"; {unbuilt} not built yet (run `dbt build`)" if unbuilt else ""
        if workspace.project.in_memory and (warning := in_memory_warning(job.catalog)):
            note = f". {warning}"
        return f"{counted(len(job.catalog.tables), 'relation')} to query{note}"


def _model(workspace: Workspace, position: int) -> str:
    settings = workspace.settings()
    return workspace.models(settings).get(settings.models[position]).check()
