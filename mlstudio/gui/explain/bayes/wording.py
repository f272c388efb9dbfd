"""The factors of naive Bayes as one would write them down."""

from mlstudio.data.schema import Feature
from mlstudio.gui.plots.row_card import value_text
from mlstudio.gui.text import number_text, tr
from mlstudio.workflow.explain.bayes_working import Factor, size_text

_DAY = 86_400


def fraction_text(factor: Factor, at: int, alpha: float) -> str:
    """For the class at this place, such as ``4/11 = 0.3636``. A density is only its size."""
    size = size_text(factor.logs[at])
    if factor.counts is None or factor.totals is None or not factor.totals[at] + alpha:
        return size
    above, below = factor.counts[at] + alpha, factor.totals[at] + alpha * factor.n_values
    return f"{number_text(above)}/{number_text(below)} = {size}"


def deviation_text(feature: Feature, deviation: float) -> str:
    if feature.kind == "datetime":
        return tr("{days} days", days=number_text(deviation / _DAY))
    return number_text(deviation)


def derivation_text(factor: Factor, at: int, alpha: float, feature: Feature) -> str:
    """Where the factor comes from, such as ``(3 + 1) / (8 + 3 × 1) = 0.3636``."""
    size = size_text(factor.logs[at])
    if factor.means is not None and factor.deviations is not None:
        mean = value_text(feature, factor.means[at])
        deviation = deviation_text(feature, factor.deviations[at])
        return tr("μ = {mean}, σ = {deviation}: {size}", mean=mean, deviation=deviation, size=size)
    assert factor.counts is not None and factor.totals is not None
    count, total, added = map(number_text, (factor.counts[at], factor.totals[at], alpha))
    if not alpha:
        return fraction_text(factor, at, alpha)
    return f"({count} + {added}) / ({total} + {factor.n_values:,} × {added}) = {size}"
