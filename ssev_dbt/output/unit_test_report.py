"""Prints a unit test."""

from rich.console import Console

from ssev_dbt.output.terminal import labelled, print_code
from ssev_dbt.scaffold.unit_tests import UnitTest

_HINT = "It expects what the model does today, so read the rows before you merge it."


def print_unit_test(console: Console, test: UnitTest) -> None:
    print_code(console, test.yaml, "yaml")
    console.print(labelled([("Hint", [_HINT], "bold cyan"), ("Wrote", test.files, "bold green")]))
