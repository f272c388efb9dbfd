"""The report: one HTML file with the data summary, settings, scores and pictures."""

import base64
import html
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from importlib import resources
from typing import Any

from mlstudio.algorithms.base import Estimator
from mlstudio.core.figures import date_text, number_text, score_text
from mlstudio.core.messages import Message, listing, msg
from mlstudio.core.parameters import parameters_of
from mlstudio.data.preparing import table_notices
from mlstudio.data.profiles import Profile, Profiler
from mlstudio.data.table import Column, Table
from mlstudio.workflow.history import RunRecord
from mlstudio.workflow.project import ShownRun
from mlstudio.workflow.run import ROWS_FOR_CURVES

MOST_COLUMNS = 200
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_SCORES = {
    "classification": (msg("Held-out accuracy"), msg("Always the largest class")),
    "regression": (msg("Held-out R²"), msg("Always the mean")),
    "clustering": (msg("Silhouette"), msg("Random groups")),
}

Text = Message | str


@dataclass(frozen=True)
class Illustration:
    title: str
    media_type: str
    content: bytes
    wide: bool = True


class _Page:
    """Every piece of text passes through :meth:`tag`, which escapes it."""

    def __init__(self, say: Callable[[Message], str]) -> None:
        self._say = say
        self.parts: list[str] = []

    def tag(self, name: str, text: Text, look: str = "") -> str:
        shown = html.escape(text if isinstance(text, str) else self._say(text))
        opening = f'{name} class="{look}"' if look else name
        return f"<{opening}>{shown}</{name}>"

    def add(self, name: str, text: Text, look: str = "") -> None:
        self.parts.append(self.tag(name, text, look))

    def table(self, titles: Sequence[Text], rows: Iterable[Sequence[Text]], numbers: range) -> None:
        def line(name: str, cells: Sequence[Text]) -> str:
            tags = (self.tag(name, cell, "number" * (i in numbers)) for i, cell in enumerate(cells))
            return f"<tr>{''.join(tags)}</tr>"

        self.parts += ["<table><thead>", line("th", titles), "</thead>"]
        self.parts += [*(line("td", row) for row in rows), "</table>"]

    def figure(self, picture: Illustration) -> None:
        source = f"data:{picture.media_type};base64,{base64.b64encode(picture.content).decode()}"
        self.parts.append(
            f'<figure class="{"wide" if picture.wide else "half"}">'
            f'<img alt="{html.escape(picture.title)}" src="{source}">'
            f"{self.tag('figcaption', picture.title)}</figure>"
        )


def report_of(
    run: ShownRun,
    runs: Sequence[RunRecord],
    pictures: Sequence[Illustration],
    say: Callable[[Message], str] = str,
) -> str:
    """It refers to nothing outside itself, and has no scripts."""
    page, table, estimator = _Page(say), run.stage.staging.table, run.frame.estimator
    title = msg("{method} on {table}", method=Message(estimator.title), table=table.name)
    page.add("h1", title)
    page.add("p", msg("Made with mlstudio on {day}", day=date.today().isoformat()), "muted")
    _scores(page, run)
    page.add("h2", msg("Pictures"))
    for picture in pictures:
        page.figure(picture)
    _data(page, table, run)
    page.add("h2", msg("Settings"))
    page.table(
        (msg("Setting"), msg("Name in Python"), msg("Value")), _settings(estimator), range(0)
    )
    if len(runs) > 1:
        page.add("h2", msg("Runs"))
        titles = msg("Run"), msg("Algorithm"), msg("Target"), msg("Remarks")
        page.table((*titles, msg("Features"), msg("Score")), map(_run, runs), range(4, 6))
    style = (resources.files("mlstudio.resources") / "report.css").read_text(encoding="utf-8")
    head = (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{page.tag('title', title)}<style>\n{style}</style></head><body>"
    )
    return "\n".join([head, *page.parts, "</body></html>\n"])


def _scores(page: _Page, run: ShownRun) -> None:
    frame, headline, problem = run.frame, run.headline, run.frame.data.problem
    model = frame.moments[frame.kept[-1]].model
    assert model is not None
    page.add("h2", msg("Scores"))
    scores: list[tuple[Text, float | None]] = []
    if headline:
        scores += zip(_SCORES[problem], (headline.score, headline.baseline), strict=True)
        training = headline.training_curve.get(frame.kept[-1])
        n_rows = min(len(frame.data), ROWS_FOR_CURVES)
        scores.append((msg("On {n:# training row|# training rows}", n=n_rows), training))
    cards = [(name, score_text(score, problem)) for name, score in scores if score is not None]
    page.parts += [
        '<div class="scores">',
        *(f"<div>{page.tag('strong', text)}{page.tag('span', name)}</div>" for name, text in cards),
        "</div>",
    ]
    page.add("p", (headline and headline.method) or msg("Not scored"), "muted")
    if not model.finished:
        page.add("p", msg("The model is unfinished."), "warning")
    if run.stage.staging.is_optimistic:
        warning = msg("The score is optimistic: its rows helped to choose the features.")
        page.add("p", warning, "warning")
    if sizes := model.learned.summary():
        titles = [Message(name) for name in sizes]
        page.table(titles, [[number_text(value) for value in sizes.values()]], range(0))
    for notice in {
        str(n): n for n in frame.notices + (headline.notices if headline else ())
    }.values():
        page.add("p", notice, "note")


def _data(page: _Page, table: Table, run: ShownRun) -> None:
    page.add("h2", msg("Data"))
    data = run.stage.training
    template = (
        "{rows:# row|# rows} and {columns:# column|# columns}. "
        "The model trained on {n:# row|# rows} and {features:# feature|# features}."
    )
    counts = {"rows": len(table), "columns": len(table.columns), "features": len(data.features)}
    page.add("p", msg(template, n=len(data), **counts))
    profiler, columns = Profiler(table), table.columns[:MOST_COLUMNS]
    if table.target is not None and table.target not in columns:
        columns = (*columns[:-1], table.target)
    titles = msg("Column"), msg("Kind"), msg("Role"), msg("Missing"), msg("Distinct"), msg("Values")
    page.table(titles, (_column(c, profiler.profile(c)) for c in columns), range(3, 5))
    if more := len(table.columns) - len(columns):
        page.add("p", msg("And {n:# more column|# more columns}.", n=more), "muted")
    for notice in table_notices(table):
        page.add("p", notice, "note")


def _column(column: Column, profile: Profile) -> tuple[Text, ...]:
    values: Text = ""
    if (spread := profile.spread) and column.kind == "datetime":
        values = msg("{low} to {high}", low=date_text(spread.low), high=date_text(spread.high))
    elif spread:
        low, high, mean = map(number_text, (spread.low, spread.high, spread.mean))
        values = msg("{low} to {high}, mean {mean}", low=low, high=high, mean=mean)
    elif profile.labels and column.role != "ignored":  # Those may be the names of people.
        values = listing([label[:60] for label in profile.labels[:4]])
        if profile.n_distinct > 4:
            values = msg("{shown} and {n:,} more", shown=values, n=profile.n_distinct - 4)
    counts = f"{profile.n_missing:,}", f"{profile.n_distinct:,}"
    return column.name, Message(column.kind), Message(column.role), *counts, values


def _settings(estimator: Estimator) -> Iterator[tuple[Text, ...]]:
    """Those that matter with the others as they are, the advanced ones last."""
    values: dict[str, Any] = estimator.get_params(deep=False)
    for parameter in sorted(parameters_of(type(estimator)).values(), key=lambda p: p.advanced):
        if parameter.applies(values):
            value = values[parameter.name]
            word = parameter.words.get(value) if parameter.is_named(value) else None
            yield Message(parameter.label), parameter.name, Message(word) if word else str(value)


def _run(record: RunRecord) -> tuple[Text, ...]:
    remark: Text = msg("On earlier cells") if record.outdated else ""
    if record.optimistic:
        remark = msg("Optimistic, on earlier cells") if record.outdated else msg("Optimistic")
    elif record.hold_out and not record.outdated:
        remark = msg("On the test rows")
    estimator = record.estimator
    return (
        record.name or str(record.number),
        repr(estimator),
        record.target or "",
        remark,
        f"{len(record.features):,}",
        score_text(record.score, estimator.problem),
    )
