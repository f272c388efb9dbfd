"""The search for a network's weights: descents, restarts and simulated annealing."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from numpy.random import Generator

from mlstudio.algorithms.parts.backpropagation import Examples, Learner
from mlstudio.core.messages import Message, msg
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import sample_rows
from mlstudio.kernels.arrays import Vector32
from mlstudio.models.network import Descent, Network

_ROWS_JUDGED = 10_000
_EXPLOSION = 1e4
"""A loss of this many times the first one has diverged, whatever follows."""
_NO_BETTER = 0.98
_SLOWER = 5
_SHAKE = 1.0
"""The noise of a shake is as large as the weights, so half of their variance is new."""

Trouble = Literal["diverged", "unfinished", "stuck"] | None


@dataclass(frozen=True, kw_only=True)
class Schedule:
    rate: float
    most_epochs: int
    patience: int
    """The epochs without progress after which a descent slows down or ends."""
    slowdowns: int
    tol: float
    shuffle: bool
    restarts: int
    """How many times to start from random weights."""
    temperatures: tuple[float, ...]
    """One for each shake of annealing."""


@dataclass(frozen=True, eq=False)
class _State:
    weights: Vector32
    result: float
    metrics: dict[str, float]
    epoch: int
    trouble: Trouble = None


class Search:
    """``guess`` is the loss of always giving the mean, or the shares of the classes."""

    def __init__(
        self,
        learner: Learner,
        training: Examples,
        validation: Examples | None,
        schedule: Schedule,
        guess: float,
        build: Callable[..., Network],
        rng: Generator,
    ) -> None:
        self._learner, self._training, self._validation = learner, training, validation
        self._schedule, self._guess, self._build, self._rng = schedule, guess, build, rng
        rows = training.rows
        self._sample = training._replace(rows=rows[sample_rows(len(rows), _ROWS_JUDGED)])
        self._descents: list[Descent] = []
        self._progress = 0.0

    def run(self) -> Training[tuple[Network, Trouble]]:
        """The best network of all descents, and the trouble that its own descent had."""
        best: _State | None = None
        for start in range(self._schedule.restarts):
            self._learner.randomise(self._rng)
            note = msg("Random weights") if not start else msg("Restart {n}", n=start + 1)
            state = yield from self._descend(note, shaken=False)
            yield self._rest(state, self._ending(state))
            state = yield from self._anneal(state)
            best = state if best is None or state.result < best.result else best
        assert best is not None
        self._learner.weights[:] = best.weights
        if len(self._descents) > 1:
            yield self._rest(best, msg("The best of {n} descents", n=len(self._descents)))
        return self._model(best.epoch), best.trouble

    def _anneal(self, current: _State) -> Training[_State]:
        """Shake the weights and descend again; go on from a worse result by Metropolis's rule."""
        best = current
        for shake, temperature in enumerate(self._schedule.temperatures, 1):
            self._learner.weights[:] = current.weights
            self._learner.shake(_SHAKE, self._rng)
            state = yield from self._descend(msg("Shake {n}", n=shake), shaken=True)
            chance = acceptance(current.result, state.result, temperature)
            accepted = bool(self._rng.random() < chance)
            self._descents[-1] = replace(self._descents[-1], chance=chance, accepted=accepted)
            yield self._rest(state, verdict(self._descents[-1]))
            current = state if accepted else current
            best = state if state.result < best.result else best
        return best

    def _descend(self, note: Message, *, shaken: bool) -> Training[_State]:
        """Backpropagation until the loss stops falling.

        With validation rows the weights of the best epoch are restored, and so they are after a
        divergence. Otherwise the last ones stay.
        """
        learner, schedule = self._learner, self._schedule
        learner.forget_momentum()
        first = yield from learner.mean_loss(self._sample, self._progress)
        metrics, result = yield from self._judge(first)
        yield self._step(metrics, 0, note, restart=True)
        best = _State(learner.weights.copy(), result, metrics, 0)
        history: list[dict[str, float]] = []
        trouble: Trouble = "unfinished"
        rate, slowdowns, stalled, to_beat = schedule.rate, 0, 0, math.inf
        for epoch in range(1, schedule.most_epochs + 1):
            self._advance(epoch)
            loss = yield from learner.mean_loss(self._order(), self._progress, rate)
            metrics, result = yield from self._judge(loss)
            if math.isfinite(result):
                history.append(metrics)
                yield self._step(metrics, epoch, msg("Epoch {n:,}", n=epoch))
            if math.isinf(result) or loss > _EXPLOSION * max(first, self._guess):
                trouble = "diverged"
                break
            if result < best.result:
                best = _State(learner.weights.copy(), result, metrics, epoch)
            stalled += 1
            if result < to_beat - schedule.tol:
                stalled, to_beat = 0, result
            if stalled >= schedule.patience:
                if slowdowns == schedule.slowdowns:
                    trouble = None
                    break
                rate, slowdowns, stalled = rate / _SLOWER, slowdowns + 1, schedule.patience // 2
                if self._validation is not None:
                    learner.weights[:] = best.weights

        losses = tuple(figures["loss"] for figures in history)
        trouble = self._diagnosis(trouble, first, losses)
        if self._validation is None:
            kept = best.epoch if trouble == "diverged" else len(history)
            if trouble == "diverged":
                learner.weights[:] = best.weights
            loss = yield from learner.mean_loss(self._sample, self._progress)
            metrics, result = yield from self._judge(loss)
            best = _State(learner.weights.copy(), result, metrics, kept)
        checks = tuple(m["validation loss"] for m in history if "validation loss" in m)
        self._descents.append(Descent(shaken, losses, checks, best.result))
        return replace(best, trouble=trouble)

    def _diagnosis(self, trouble: Trouble, first: float, losses: tuple[float, ...]) -> Trouble:
        """A loss that shot up and never came back below that of a guess has diverged too."""
        if not losses or losses[-1] < _NO_BETTER * self._guess:
            return trouble
        return "diverged" if max(losses) > 2 * max(first, self._guess) else trouble or "stuck"

    def _order(self) -> Examples:
        if not self._schedule.shuffle:
            return self._training
        return self._training._replace(rows=self._rng.permutation(self._training.rows))

    def _judge(self, loss: float) -> Training[tuple[dict[str, float], float]]:
        """The metrics, and the figure that judges the weights: infinite after an overflow."""
        metrics, penalty = {"loss": loss}, self._learner.penalty()
        result = loss + penalty
        if self._validation is not None:
            result = yield from self._learner.mean_loss(self._validation, self._progress)
            metrics["validation loss"] = result
        return metrics, result if math.isfinite(result + loss + penalty) else math.inf

    def _advance(self, epoch: int) -> None:
        schedule = self._schedule
        share = max(epoch / schedule.most_epochs, epoch / (epoch + 3 * schedule.patience))
        planned = schedule.restarts * (1 + len(schedule.temperatures))
        self._progress = (len(self._descents) + share) / planned

    def _ending(self, state: _State) -> Message:
        if state.trouble == "diverged":
            return msg("Diverged: back to epoch {n:,}", n=state.epoch)
        if self._validation is not None:
            return msg("Early stop: back to epoch {n:,}", n=state.epoch)
        return msg("The end of the descent")

    def _rest(self, state: _State, note: Message) -> Step:
        self._learner.weights[:] = state.weights
        return self._step(state.metrics, state.epoch, note)

    def _step(self, metrics: dict[str, float], epoch: int, note: Message, **rest: Any) -> Step:
        return Step(self._progress, metrics, partial(self._model, epoch), note, **rest)

    def _model(self, epoch: int) -> Network:
        weights = self._learner.flat_weights()
        return self._build(weights=weights, epochs=epoch, descents=tuple(self._descents))


def acceptance(before: float, after: float, temperature: float) -> float:
    """Metropolis's rule, on the rise of the loss as a share of what it was."""
    if after <= before:
        return 1.0
    scale = before * temperature
    return math.exp(-(after - before) / scale) if scale > 0 else 0.0


def verdict(descent: Descent) -> Message:
    """What annealing made of a shake."""
    if descent.chance == 1:
        return msg("Better: accepted")
    return msg("Worse: accepted") if descent.accepted else msg("Worse: rejected")
