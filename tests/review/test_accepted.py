"""Accepted findings and the baseline."""

import pytest
from msgspec.structs import replace

from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.artifacts import Config, Node
from ssev_dbt.review.accepted import without_accepted
from ssev_dbt.review.baseline import FILE_NAME, read_baseline, without_known, write_baseline
from ssev_dbt.review.report import ModelFinding, ModelReview

SUM = ModelFinding("fan_out", "error", "It is 412, not 398.", 3, "orders.total")
MODEL = ModelReview("revenue", "models/revenue.sql", "reviewed", (SUM,))
ACCEPT = "ssev: accept fan_out: it's meant"


def accepting(source="", meta=None):
    return without_accepted(MODEL, Node(config=Config(meta={"ssev_accept": meta})), source)


@pytest.mark.parametrize(
    "source",
    [
        f"select\n  a,\n  sum(b) -- {ACCEPT}\nfrom t",
        f"select a,\n  {{#- {ACCEPT} -#}}\n  sum(b)\nfrom t",
        f"select a, -- don't\r\n  /* {ACCEPT} */\r\n  sum(b)\r\nfrom t",
        f"-- {ACCEPT}\nselect\n  sum(b)\nfrom t",
    ],
)
def test_a_comment_accepts(source):
    model = accepting(source)
    assert (model.findings, model.notes) == ((), ())
    assert model.accepted == (replace(SUM, reason="it's meant"),)


@pytest.mark.parametrize(
    ("source", "meta", "note"),
    [
        (f"select a, -- {ACCEPT}\n  b,\n  sum(b)", None, "was not found there"),
        ("-- ssev: accept fan_out\nselect 1", None, "gives no reason"),
        ("-- ssev: accept fanout: meant\nselect 1", None, "Did you mean fan_out?"),
        ("-- ssev: accept run: meant\nselect 1", None, "names no kind"),
        ("select\na,\n'-- ssev: accept fan_out: text'", None, ""),
        ("", [{"kind": "fan_out", "reason": " "}], "gives no reason"),
        ("", [{"kind": "fan_out", "reason": "meant", "subject": "b"}], "was not found"),
        ("", "fan_out", "must be a list"),
    ],
)
def test_what_accepts_nothing_says_why(source, meta, note):
    model = accepting(source, meta)
    assert model.findings == (SUM,) and note in "".join(model.notes)


def test_the_baseline_outlasts_moves_and_holds_no_figure(tmp_path):
    write_baseline(tmp_path, [], [MODEL], is_whole_project=True)
    # Such files are in users' repositories, so the fingerprint must not change.
    assert (tmp_path / FILE_NAME).read_text() == (
        '{"version": 1, "findings": [\n'
        '  {"model": "revenue", "kind": "fan_out", "level": "error", '
        '"fingerprint": "9a8723607ae34a49"}\n]}\n'
    )
    moved, other = replace(SUM, line=9, message="It is 500."), replace(SUM, subject="orders.tax")
    now = replace(MODEL, path="models/marts/revenue.sql", findings=(moved, other, SUM))
    assert without_known(now, read_baseline(tmp_path)).findings == (other, SUM)


def test_a_doubt_that_becomes_an_error_is_new(tmp_path):
    doubted = replace(MODEL, findings=(replace(SUM, level="doubt"),))
    assert without_known(MODEL, write_baseline(tmp_path, [], [doubted], True)).findings == (SUM,)


def test_an_update_drops_only_what_it_saw_corrected(tmp_path):
    known, corrected = write_baseline(tmp_path, [], [MODEL], True), replace(MODEL, findings=())
    assert write_baseline(tmp_path, known, [], is_whole_project=False) == known
    assert write_baseline(tmp_path, known, [replace(corrected, status="partly")], True) == known
    assert write_baseline(tmp_path, known, [corrected], is_whole_project=False) == []
    assert read_baseline(tmp_path) == []


@pytest.mark.parametrize(
    ("text", "cause"), [("<<<<<<< HEAD", "merge conflict"), ('{"version": 2}', "Upgrade")]
)
def test_a_baseline_that_cannot_be_read(tmp_path, text, cause):
    (tmp_path / FILE_NAME).write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_baseline(tmp_path)
