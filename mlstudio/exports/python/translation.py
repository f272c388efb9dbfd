"""Each model type in terms of the parts that an exported file is made of."""

from functools import singledispatch

import numpy as np

from mlstudio.core.tasks import checkpoint
from mlstudio.data.encoding import Encoding
from mlstudio.exports.python.parts import ensemble, nearest, pipeline, scored, tree
from mlstudio.exports.python.parts.base import Model as Part
from mlstudio.kernels.tree_nodes import BY_THRESHOLD, BY_VALUE
from mlstudio.models.base import Model
from mlstudio.models.bayes import NaiveBayes
from mlstudio.models.codebook import Codebook
from mlstudio.models.density import Density
from mlstudio.models.ensemble import Boosted, Ensemble, Preprocessed
from mlstudio.models.hierarchy import Hierarchy
from mlstudio.models.linear import Linear, LinearFunction
from mlstudio.models.neighbours import Neighbours
from mlstudio.models.network import ClassNetwork, Network, ValueNetwork
from mlstudio.models.prototypes import Prototypes
from mlstudio.models.scored import Scored
from mlstudio.models.selection import Selection
from mlstudio.models.support_vectors import SupportVectors
from mlstudio.models.tree import Tree


@singledispatch
def portable(model: Model) -> Part:
    raise NotImplementedError(f"{type(model).__name__} has no Python translation")


def encoded(encoding: Encoding, model: Model) -> Part:
    if encoding.changes_nothing:
        return portable(model)
    arrays = encoding.source, encoding.level, encoding.fill, encoding.shift, encoding.factor
    return pipeline.Encoded(*arrays, portable(model))


def _highest(model: Scored, scores: Part) -> Part:
    return scored.HighestScore(model.n_classes, model.classes, model.sharpness, scores)


@portable.register
def _(model: Preprocessed) -> Part:
    return encoded(model.encoding, model.learned)


@portable.register
def _(model: Selection) -> Part:
    return pipeline.Chosen(np.flatnonzero(model.support), portable(model.learned))


@portable.register
def _(model: Tree) -> Part:
    checkpoint()
    inner = ~model.is_leaf
    first, width, column, test, fallback = (model.links * inner[:, None]).T
    nodes = np.flatnonzero(inner & (test >= 0))
    listed = [model.listed(node) for node in nodes.tolist()]
    codes = np.concatenate([np.empty(0, int), *listed])
    share = np.empty(0)
    if model.shares_rows:
        share = model.weight / model.weight[model.lineage()[0].clip(0)]
    return tree.Tree(
        branches=width,
        first_child=first,
        column=column,
        test=np.select([~inner | (test == BY_THRESHOLD), test == BY_VALUE], [0, 2], 1),
        threshold=np.where(inner, model.thresholds, 0),
        subsets=np.column_stack([nodes.repeat([len(own) for own in listed]), codes]),
        if_missing=fallback,
        share=share,
        leaves=model.values[~inner],
    )


@portable.register
def _(model: Ensemble) -> Part:
    vote = model.n_classes, model.hard, model.votes, tuple(map(portable, model.members))
    if isinstance(model, Boosted):
        return ensemble.Boosted(*vote, model.pace)
    return ensemble.Ensemble(*vote)


@portable.register
def _(model: LinearFunction) -> Part:
    return scored.Linear(model.weights, model.bias)


@portable.register
def _(model: Linear) -> Part:
    return _highest(model, scored.Linear(*model.planes()))


@portable.register
def _(model: NaiveBayes) -> Part:
    return _highest(model, scored.NaiveBayes(*model.logs))


@portable.register
def _(model: SupportVectors) -> Part:
    duels: Part = scored.Linear(model.planes, model.bias)
    if model.kernel != "linear":
        kernel = model.kernel, model.gamma, model.degree, model.coef0
        machines = model.starts, model.coefficients, model.bias, model.alone().rows
        duels = scored.KernelMachines(*kernel, *machines)
    return _highest(model, scored.WorstDuel(len(model.classes), duels))


def _network(model: Network, *, score_of_zero: bool = False) -> Part:
    layers = model.layers()
    if score_of_zero:
        layers[-1] = np.vstack([np.zeros_like(layers[-1]), layers[-1]])
    planes = tuple(scored.Linear(layer[:, :-1], layer[:, -1]) for layer in layers)
    return scored.Network(model.products, model.sines, model.activation, planes)


@portable.register
def _(model: ClassNetwork) -> Part:
    return _highest(model, _network(model, score_of_zero=len(model.classes) == 2))


@portable.register
def _(model: ValueNetwork) -> Part:
    return scored.Rescaled(model.mean, model.deviation, _network(model))


@portable.register
def _(model: Codebook) -> Part:
    return _highest(model, nearest.Codebook(tuple(model.by_class)))


@portable.register
def _(model: Neighbours) -> Part:
    answers = model.answers.astype(int) if model.n_classes else model.answers
    vote = model.k, model.metric, model.weighting, model.n_classes
    return nearest.Neighbours(*vote, answers, model.rows)


@portable.register
def _(model: Prototypes) -> Part:
    return nearest.NearestPoint("euclidean", np.inf, np.arange(len(model.centres)), model.centres)


@portable.register
def _(model: Density) -> Part:
    reach = model.finder.span_of(model.eps)
    return nearest.NearestPoint(model.metric, reach, model.labels, model.rows)


@portable.register
def _(model: Hierarchy) -> Part:
    metric = "precomputed" if model.precomputed else model.metric
    return nearest.NearestPoint(metric, np.inf, model.assignment, model.rows)
