from io import StringIO

from rich.console import Console

from ssev_dbt.cli.progress import TerminalProgress
from ssev_dbt.output.terminal import labelled, result_table


def drawn(columns, rows):
    console = Console(file=StringIO(), width=80)
    console.print(result_table(console, columns, rows, len(rows)))
    return console.file.getvalue()


def test_a_wide_result_shows_whole_cells_and_counts_the_columns_left_out():
    shown = drawn([f"column_{n}" for n in range(20)], [("2026-01-01 10:00",) * 20])
    assert shown.count("2026-01-01 10:00") == 4
    assert "4 of 20 columns" in shown


def test_floats_line_up_without_their_noise():
    cells = drawn(["n"], [(760.0,), (0.1 + 0.2,), (4564.25,), (1e-9,)]).split()[2:]
    assert cells == ["760.00", "0.30", "4,564.25", "1e-09"]


def test_labelled_lines_end_in_no_blanks():
    console = Console(file=StringIO(), width=80)
    console.print(labelled([("Steps", ["one", "a longer one"], "bold")]))
    assert console.file.getvalue() == "Steps  one\n       a longer one\n"


def test_a_note_is_shown_once(capsys):
    progress = TerminalProgress(verbose=False)
    for message in ("Using another model.", "Using another model.", "Done."):
        progress.note(message)
    assert capsys.readouterr().err == "Using another model.\nDone.\n"
