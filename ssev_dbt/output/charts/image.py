"""Draws a chart as SVG or PNG, with Vega-Lite.

The spec's fields have fixed names, so nothing from the warehouse is read as an expression.
"""

import textwrap
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.result import Result
from ssev_dbt.core.wording import printable
from ssev_dbt.output.charts.choice import Chart, chart_for, time_format, time_ticks

Spec = dict[str, Any]
WIDTH, HEIGHT, PANEL_HEIGHT, BAR_STEP = 640, 280, 130, 22
_COLOURS = ["#3b6fb6", "#e08a1e", "#2f9e77", "#d1495b", "#8661c1", "#8c6d4f", "#4cb5d1", "#7f7f7f"]
_CONFIG = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "view": {"stroke": None},
    "mark": {"color": _COLOURS[0]},
    "range": {"category": _COLOURS},
    "title": {"anchor": "start", "fontSize": 15, "offset": 14, "subtitleColor": "#666"},
    "axis": {
        "gridColor": "#e8e8e8",
        "domainColor": "#bbb",
        "tickColor": "#bbb",
        "labelFontSize": 11,
        "labelLimit": 260,
        "titleFontWeight": "normal",
        "titleColor": "#555",
        "titlePadding": 8,
    },
    "legend": {"titleFontWeight": "normal", "titleColor": "#555", "labelFontSize": 11},
}


def write_image(question: str, result: Result, suffix: str, path: Path) -> None:
    import vl_convert

    if (chart := chart_for(result)) is None:
        raise UsageError(
            "No chart fits this result."
            if result.complete
            else f"A result of {result.row_count:,} rows is too large for a chart.",
            "Ask for an amount by period or by category, or export to .html or .csv.",
        )
    if suffix == ".svg":
        path.write_bytes(to_svg(chart, question).encode())
    else:
        path.write_bytes(vl_convert.vegalite_to_png(_spec(chart, question), scale=2))


def to_svg(chart: Chart, title: str = "") -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(_spec(chart, title))


def _spec(chart: Chart, title: str) -> Spec:
    panels = {name: place for place, name in enumerate(chart.series)}
    values = [
        point._asdict() | {"x": _position(point.x), "panel": panels[point.series]}
        for point in chart.points
    ]
    lines = textwrap.wrap(printable(title), 85, max_lines=3, placeholder=" ...")
    spec = {"data": {"values": values}, "config": _CONFIG, "background": "white", "padding": 16}
    if lines:
        spec["title"] = {"text": lines, "subtitle": chart.note}
    return spec | {"bar": _bars, "line": _lines, "scatter": _scatter}[chart.kind](chart)


def _bars(chart: Chart) -> Spec:
    # With labels beside it, a title for their axis would only push them aside.
    axis = {"title": None, "ticks": False, "domain": False, "labelPadding": 8}
    encoding: Spec = {
        "y": {"field": "x", "type": "nominal", "sort": None, "axis": axis},
        "x": _amount("y", f"{chart.y_title} by {chart.x_title}", [it.y for it in chart.points]),
    }
    bars: Spec = {"mark": "bar"}
    if chart.series_title:
        encoding["yOffset"] = {"field": "panel", "type": "ordinal"}
        bars["encoding"] = {"color": _series(chart) | {"legend": {"orient": "top"}}}
    figures = {
        # Beside zero for a negative bar, whose far end may touch the labels.
        "transform": [{"calculate": "max(datum.y, 0)", "as": "y"}],
        "mark": {"type": "text", "align": "left", "dx": 4, "color": "#333"},
        "encoding": {"text": {"field": "text"}},
    }
    step = BAR_STEP * (0.7 if chart.series_title else 1)
    return {
        "width": WIDTH - 120,
        "height": {"step": step},
        "encoding": encoding,
        "layer": [bars, figures],
    }


def _lines(chart: Chart) -> Spec:
    times = [point.x for point in chart.points]
    pattern = time_format(times)
    ticks = list(map(_position, time_ticks(times, 6 if "%H" in pattern else 8)))
    axis = {"format": pattern, "values": ticks, "grid": False, "labelFlush": False}
    x = {"field": "x", "type": "temporal", "scale": {"type": "utc"}, "axis": axis}
    mark = {
        "type": "line",
        "strokeJoin": "round",
        "point": len(set(times)) <= 60,
        "strokeWidth": 2 if len(times) < 400 else 1,
    }

    def panel(title: str, amounts: list[float | None], is_last: bool = True) -> Spec:
        encoding = {"x": x | {"title": chart.x_title if is_last else None}}
        return {
            "width": WIDTH,
            "mark": mark,
            "encoding": encoding | {"y": _amount("y", title, amounts)},
        }

    if chart.series_title or len(chart.series) == 1:
        spec = panel(chart.y_title, [point.y for point in chart.points]) | {"height": HEIGHT}
        if chart.series_title:
            spec["encoding"]["color"] = _series(chart)
        return spec
    return {
        "vconcat": [
            panel(
                name, [it.y for it in chart.points if it.series == name], name == chart.series[-1]
            )
            | {
                "height": PANEL_HEIGHT,
                "transform": [{"filter": {"field": "panel", "equal": place}}],
            }
            for place, name in enumerate(chart.series)
        ]
    }


def _scatter(chart: Chart) -> Spec:
    xs, ys, *_ = zip(*chart.points, strict=True)
    encoding = {
        "x": _amount("x", chart.x_title, list(xs)),
        "y": _amount("y", chart.y_title, list(ys)),
    }
    mark = {"type": "circle", "opacity": 0.6, "size": 40 if len(xs) < 1000 else 10}
    return {"width": WIDTH, "height": HEIGHT, "mark": mark, "encoding": encoding}


def _amount(field: str, title: str, amounts: list[float | None]) -> Spec:
    present = [abs(amount) for amount in amounts if amount is not None]
    axis: Spec = {"tickCount": 5}
    if all(amount.is_integer() for amount in present):
        axis["tickMinStep"] = 1
    if 1e6 <= max(present, default=0) < 1e15:
        axis["labelExpr"] = "replace(format(datum.value, '~s'), 'G', 'B')"
    return {"field": field, "type": "quantitative", "title": title, "axis": axis}


def _series(chart: Chart) -> Spec:
    return {"field": "series", "type": "nominal", "title": chart.series_title, "sort": None}


def _position(x: Any) -> Any:
    return x.replace(tzinfo=timezone.utc).timestamp() * 1000 if isinstance(x, datetime) else x
