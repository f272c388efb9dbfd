"""An ensemble member by member, and what one member made of each training row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.kernels.arrays import Longs, Vector
from mlstudio.models.base import Model
from mlstudio.models.ensemble import Boosted, Ensemble
from mlstudio.models.tree import Tree
from mlstudio.models.tree_rules import condition_of
from mlstudio.workflow.explain.learners import Address, Member, learners_of, name_of
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_report import Cell, Listing, figure_text
from mlstudio.workflow.explain.tree_wording import Rounding, answer_text
from mlstudio.workflow.run import ROWS_FOR_CURVES

_MOST_ROWS = 1000
_ERROR = msg("Error")
_SUBSETS = (
    msg("A random subset"),
    msg("Rows that the first gets half right"),
    msg("Rows on which the two disagree"),
)


@dataclass(frozen=True)
class Roster:
    summary: Message
    members: Listing
    curves: tuple[tuple[Message, Vector], ...] = ()
    """A figure after each member has joined."""
    measure: Message = _ERROR
    is_rate: bool = True


@dataclass(frozen=True)
class MemberReport:
    heading: Message
    summary: Message
    rows: Listing


def roster_of(subject: Subject) -> Roster:
    ensemble = subject.model.learned
    assert isinstance(ensemble, Ensemble)
    learners = list(learners_of(ensemble))
    if ensemble.subsets:
        return _triplets(subject, learners)
    rounded = Rounding(subject.encoded)
    names = [name_of(address) for address, _ in learners]
    gists = [_gist(learner, subject, rounded) for _, learner in learners]
    title = msg("First test") if isinstance(learners[0][1], Tree) else msg("Model")
    if isinstance(ensemble, Boosted):
        errors = _curve(subject, "training error", len(names))
        titles = msg("Round"), title, msg("Error"), msg("Vote"), msg("Error so far")
        lines = zip(names, gists, ensemble.errors, ensemble.votes, errors, strict=True)
        return Roster(
            msg("{n:# round|# rounds}", n=len(names)),
            Listing(titles, list(lines), merit=3, rates=(4,)),
            ((msg("training"), errors), (msg("weighted, of the round"), ensemble.errors)),
        )
    errors = _curve(subject, "out-of-bag", len(names))
    name = msg("Out-of-bag error") if ensemble.n_classes else msg("Out-of-bag squared error")
    summary = msg("{n:# member|# members}", n=len(names))
    columns: dict[Message, Sequence[Cell]] = {msg("Member"): names, title: gists}
    if isinstance(learners[0][1], Tree):
        columns[msg("Nodes")] = [len(m) if isinstance(m, Tree) else None for _, m in learners]
    columns[msg("Error so far")] = errors.tolist()
    rates = (len(columns) - 1,) if ensemble.n_classes else ()
    members = Listing(list(columns), list(zip(*columns.values(), strict=True)), rates=rates)
    return Roster(summary, members, ((name, errors),), name, bool(ensemble.n_classes))


def _curve(subject: Subject, metric: str, n_members: int) -> Vector:
    """Each member's joining is a step of the film."""
    steps = (moment.metrics.items() for moment in subject.frame.moments)
    found = [value for step in steps for name, value in step if name.startswith(metric)]
    return np.array((found + [np.nan] * n_members)[:n_members])


def _gist(learner: Model, subject: Subject, rounded: Rounding) -> Message | str:
    """A tree's first test, and all of a stump."""
    checkpoint()
    if not isinstance(learner, Tree):
        figures = list(learner.summary().items())[:2]
        return ", ".join(f"{name} {value:.4g}" for name, value in figures)
    if len(learner) == 1:
        return msg("A single leaf")
    test = rounded(condition_of(learner, 0, 1, subject.encoded.features))
    if len(learner.children(0)) != 2:
        return test.feature.name
    if len(learner) > 3:
        return test.text(3)
    yes, no = (_answer(subject, answer) for answer in learner.answers()[1:])
    return msg("{test} → {yes}, else {no}", test=test.text(3), yes=yes, no=no)


def _answer(subject: Subject, value: Any) -> str:
    classes = subject.data.target.classes
    return answer_text(classes[value] if classes else float(value), is_number=not classes)


def _triplets(subject: Subject, learners: list[tuple[Address, Model]]) -> Roster:
    lines, sample = [], subject.encoded.sample(ROWS_FOR_CURVES)
    for address, learner in learners:
        triplet: Any = subject.model.learned
        for i in address[:-1]:
            triplet = triplet.members[i]
        subset = _SUBSETS[address[-1]]
        if len(triplet.members) == 1 and subject.model.finished:
            subset = msg("{subset}; it stands alone", subset=subset)
        error = float(np.mean(learner.predict(sample.X) != sample.y))
        lines.append((name_of(address), subset, len(triplet.subsets[address[-1]]), error))
    summary = msg("{n:# learner|# learners}", n=len(lines))
    if len(learners[0][0]) > 1:
        summary = msg("{summary}; 2.1 draws on the rows of 2", summary=summary)
    titles = msg("Learner"), msg("Trained on"), msg("Rows"), msg("Error on all")
    return Roster(summary, Listing(titles, lines, merit=3, rates=(3,)))


def member_report(subject: Subject, member: Member) -> MemberReport:
    data, ensemble, i = subject.data, member.working.ensemble, member.address[-1]
    answers, seen = member.model.predict(data.X), member.counts > 0
    losses = (answers != data.y) if data.n_classes else np.square(answers - data.y)
    rows, name, n_seen = np.arange(len(data)), name_of(member.address), int(seen.sum())
    figures: dict[Message, NDArray[Any]] = {}
    listed = msg("The first {n:,} rows are listed.", n=_MOST_ROWS)

    def loss(picked: NDArray[Any]) -> str:
        if not len(some := losses[picked]):
            return "–"
        return f"{some.mean():.1%}" if data.n_classes else figure_text(float(some.mean()))

    if isinstance(ensemble, Boosted):
        template = "Round {t} · error {e:.4f} · vote {v:.4f}"
        heading = msg(template, t=name, e=ensemble.errors[i], v=ensemble.votes[i])
        summary = _vote_text(ensemble, i, int(losses.sum()), subject)
        before, after = member.working.weights_around(i)
        figures = {msg("Weight"): before, msg("After"): after}
        if len(rows) > _MOST_ROWS:
            rows = np.argsort(-after, kind="stable")
            listed = msg("The {n:,} heaviest rows are listed.", n=_MOST_ROWS)
    elif ensemble.subsets:
        heading = msg("Learner {name} · {n:# row|# rows}", name=name, n=n_seen)
        template = "{subset}. It errs on {own} of them, and on {all} of all rows."
        summary = msg(template, subset=_SUBSETS[i], own=loss(seen), all=loss(rows))
        rows = rows[seen]
    else:
        heading = msg(
            "Member {name} · drew {n:,} of {all:,} rows", name=name, n=n_seen, all=len(data)
        )
        summary = msg(
            "{measure}: {own} on those, and {others} on the {n:,} that are out of its bag.",
            measure=_ERROR if data.n_classes else msg("Squared error"),
            own=loss(seen),
            others=loss(~seen),
            n=len(data) - n_seen,
        )
        figures = {msg("Draws"): member.counts.astype(np.int64)}
    if len(rows) > _MOST_ROWS:
        summary = msg("{summary}\n{listed}", summary=summary, listed=listed)
    return MemberReport(
        heading, summary, _row_listing(subject, rows[:_MOST_ROWS], answers, figures)
    )


def _row_listing(
    subject: Subject, rows: Longs, answers: NDArray[Any], figures: dict[Message, NDArray[Any]]
) -> Listing:
    data = subject.data
    numbers = 1 + (rows if data.table_rows is None else data.table_rows[rows])
    truths, given = data.y[rows].tolist(), answers[rows].tolist()
    marks = [" ✗" if data.n_classes and a != b else "" for a, b in zip(truths, given, strict=True)]
    columns = (
        [f"{number:,}" for number in numbers.tolist()],
        [_answer(subject, truth) for truth in truths],
        [_answer(subject, answer) + mark for answer, mark in zip(given, marks, strict=True)],
        *(values[rows].tolist() for values in figures.values()),
    )
    titles = msg("Row"), msg("Truth"), msg("Answer"), *figures
    return Listing(titles, list(zip(*columns, strict=True)))


def _vote_text(boosted: Boosted, i: int, n_wrong: int, subject: Subject) -> Message:
    n_classes, error = np.count_nonzero(subject.data.class_counts()), boosted.errors[i]
    if error == 0:
        return msg("It makes no error, so it outvotes all before it and boosting ends.")
    if error >= 1 - 1 / n_classes - 1e-10:
        return msg("It is no better than chance, and answers only because it is alone.")
    vote = msg("½ ln((1 − e) / e)")
    if n_classes > 2:
        vote = msg("ln((1 − e) / e) + ln {k}", k=n_classes - 1)
    if (rate := getattr(subject.estimator, "learning_rate", 1)) != 1:
        vote = msg("{rate:g} × ({vote})", rate=rate, vote=vote)
    template = "The error e is the weight of {n:its one wrong row|its # wrong rows}.\nVote = {vote}"
    return msg(template, n=n_wrong, vote=vote)
