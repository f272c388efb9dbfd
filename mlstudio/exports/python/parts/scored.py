"""Functions of the inputs, and the classifier that takes them as the scores of its classes."""

from dataclasses import dataclass

import numpy as np

from mlstudio.exports.python.parts.base import Array, Model, in_blocks, softmax, spans


@dataclass
class HighestScore(Model):
    """Answers with the class that scores highest. Probabilities are the softmax of the scores."""

    n_classes: int
    classes: Array  # Those that had training rows. Each has a score.
    sharpness: float
    scores: Model

    def outputs(self, x: Array) -> Array:
        scores, shares = self.scores.outputs(x), np.zeros((len(x), self.n_classes))
        below_best = scores - scores.max(axis=1, keepdims=True)
        shares[:, self.classes] = softmax(below_best * self.sharpness)
        return shares

    def choices(self, x: Array) -> Array:
        return self.classes[self.scores.choices(x)]


@dataclass
class Linear(Model):
    """An output for each line of weights."""

    weights: Array
    bias: Array

    def outputs(self, x: Array) -> Array:
        return x @ self.weights.T + self.bias


@dataclass
class Network(Model):
    """Fully connected layers, with the activation between them."""

    products: Array  # The pairs of inputs whose products are further inputs.
    sines: Array  # The inputs x for which sin(pi x) is a further input.
    activation: str
    layers: tuple[Linear, ...]

    def outputs(self, x: Array) -> Array:
        return in_blocks(self.forward, x, max(len(layer.bias) for layer in self.layers))

    def forward(self, x: Array) -> Array:
        products = x[:, self.products[:, 0]] * x[:, self.products[:, 1]]
        x = self.layers[0].outputs(np.hstack([x, products, np.sin(np.pi * x[:, self.sines])]))
        for layer in self.layers[1:]:
            x = layer.outputs(self.activated(x))
        return x

    def activated(self, x: Array) -> Array:
        if self.activation == "relu":
            return np.maximum(x, 0)
        if self.activation == "logistic":
            return np.exp(-np.logaddexp(0, -x))
        return np.tanh(x) if self.activation == "tanh" else x


@dataclass
class Rescaled(Model):
    """Takes a standardised answer back to the units of the target."""

    mean: float
    deviation: float
    model: Model

    def outputs(self, x: Array) -> Array:
        return self.model.outputs(x) * self.deviation + self.mean


@dataclass
class NaiveBayes(Model):
    """For each class, the log of its prior times a factor for each known value."""

    log_priors: Array
    numeric: Array  # The columns with a normal density: a column each in the next three.
    means: Array
    precisions: Array  # 1 / sqrt(2 variance)
    log_peaks: Array
    categorical: Array
    starts: Array  # Where each categorical column's lines begin in `log_shares`.
    log_shares: Array  # log P(category | class)

    def outputs(self, x: Array) -> Array:
        scores = np.tile(self.log_priors, (len(x), 1))
        for at, column in enumerate(self.numeric):
            known = ~np.isnan(x[:, column])
            z = (x[known, column, None] - self.means[:, at]) * self.precisions[:, at]
            scores[known] += self.log_peaks[:, at] - np.minimum(np.abs(z), 1e100) ** 2
        for at, column in enumerate(self.categorical):
            known = ~np.isnan(x[:, column])
            scores[known] += self.log_shares[self.starts[at] + x[known, column].astype(int)]
        return scores


@dataclass
class KernelMachines(Model):
    """A support vector machine for each pair of classes."""

    kernel: str
    gamma: float
    degree: int
    coef0: float
    starts: Array  # Where each class's support vectors begin, and where the last ones end.
    coefficients: Array  # y * alpha: a column for each vector, a line for each other class.
    bias: Array
    vectors: Array

    def outputs(self, x: Array) -> Array:
        return in_blocks(self.duels, x, len(self.vectors) + len(self.starts) ** 2)

    def duels(self, x: Array) -> Array:
        if self.kernel == "rbf":
            alike = np.exp(-self.gamma * spans(x, self.vectors))
        else:
            alike = (self.gamma * (x @ self.vectors.T) + self.coef0) ** self.degree
        own = map(slice, self.starts[:-1], self.starts[1:])
        sums = np.stack([alike[:, part] @ self.coefficients[:, part].T for part in own], axis=1)
        first, second = np.triu_indices(len(self.starts) - 1, 1)
        return sums[:, first, second - 1] + sums[:, second, first] + self.bias


@dataclass
class WorstDuel(Model):
    """Each class scores its worst result against any other."""

    n_classes: int
    duels: Model  # For the pairs (0, 1), (0, 2) ... (1, 2) ...: positive if the first wins.

    def outputs(self, x: Array) -> Array:
        return in_blocks(self.worst, x, self.n_classes**2)

    def worst(self, x: Array) -> Array:
        duels, (first, second) = self.duels.outputs(x), np.triu_indices(self.n_classes, 1)
        results = np.full((len(x), self.n_classes, self.n_classes), np.inf)
        results[:, first, second], results[:, second, first] = duels, -duels
        return results.min(axis=2)
