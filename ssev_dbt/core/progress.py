"""Progress reports from the lower layers to the user interface. By default, nothing is shown."""

from ssev_dbt.core.result import Result


class Progress:
    """Methods may be called from any thread."""

    def stage(self, label: str, done: int | None = None, total: int | None = None) -> None:
        """Work on `label` has begun or moved on. Give `done` and `total` for a bar."""

    def idle(self) -> None:
        """The calling thread has nothing to do until a model replies."""

    def provisional(self, result: Result) -> None:
        """The first working query's result, unmasked. The vote may yet choose another."""

    def note(self, message: str) -> None:
        """One line that the user should see now, such as a fallback being taken."""

    def confirm(self, question: str) -> bool:
        """Ask the user for a yes. With nobody to ask, the answer is no."""
        return False

    def trace(self, step: str, detail: str) -> None:
        """Detail for `--verbose`."""


SILENT = Progress()
