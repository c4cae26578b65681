"""What dbt would make of a file if it held other text. The file itself is never touched."""

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import SetupError, SsevError
from ssev_dbt.project.compiled import compiled_sql, plain_sql
from ssev_dbt.project.manifest import read_catalog
from ssev_dbt.project.partial import PartialProject
from ssev_dbt.project.sql_file import SqlFile
from ssev_dbt.sql.template import Rendering, marked


class Preview(PartialProject):
    """A mirror of the project in which one file holds `text`."""

    def __init__(self, file: SqlFile, text: str) -> None:
        if not (file.project and file.kind and file.path.is_relative_to(file.project.root)):
            message = (
                f"Only dbt can render the Jinja of {file.name}, and dbt doesn't read it there."
            )
            raise SetupError(message, "Move it to the project's analyses folder.")
        super().__init__(file.project)
        self.stand_in(file.path, text)


def rendering(file: SqlFile, text: str, is_jinja: bool) -> Rendering:
    if not is_jinja:
        return Rendering(text, ((0, len(text), 0),))
    if (plain := plain_sql(marked(text, for_dbt=False))) is not None:
        return Rendering.read(plain)
    with Preview(file, marked(text, for_dbt=True)) as preview:
        compiled = compiled_sql(preview.project, [file.path], preview)[file.path]
    if isinstance(compiled, SsevError):
        raise compiled
    return Rendering.read(compiled)


def catalog_with(file: SqlFile, text: str) -> Catalog | None:
    """For a project that dbt can't parse, its catalog if the file held `text`.

    Other broken files are set aside. None if dbt still stops at this one.
    """
    with Preview(file, text) as preview:
        try:
            preview.run("parse", "--write-json")
        except SetupError as still:
            catalog = preview.catalog_past(still)
            return None if file.path in preview.broken else catalog
        return read_catalog(preview.target_path / "manifest.json")
