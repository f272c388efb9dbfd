"""A network as it is drawn: each unit's map over a plane, and the weights between the units."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import pieces
from mlstudio.kernels.arrays import ByteMatrix, Image, Matrix, Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.models.linear import Linear
from mlstudio.models.network import ClassNetwork, Network
from mlstudio.workflow.picture.colours import Colour, class_colour, number_colours
from mlstudio.workflow.picture.field import position_in
from mlstudio.workflow.picture.scene import Scene

NEGATIVE, POSITIVE = class_colour(0), class_colour(1)
"""Those of the first two classes, as a positive output speaks for the second."""
_TILE_CELLS, _LARGE_CELLS = 28, 96
_MOST_DOTS = 400
_ROOM = 0.06

Name = str | Message
Place = tuple[int, int]
"""A layer, where 0 is the inputs, and a unit of it."""


@dataclass(frozen=True, eq=False)
class Layer:
    """The stretch of a layer that is on screen."""

    size: int
    first: int
    names: list[Name]
    maps: list[Image]
    """Red, green, blue and opacity."""
    weights: Matrix
    """A row for each of these units, and a column for each that is shown of the layer before."""
    largest: float
    """The size of the largest of all the weights into the layer."""


@dataclass(frozen=True, eq=False)
class Unit:
    name: Name
    map: Image
    low: float
    high: float
    """The range of its output over the map."""
    dots: Matrix
    """Some rows, as shares of the map's width and height from its top left."""
    dot_colours: list[Colour]
    links: list[tuple[Name, float]]
    """Its bias and the weights into it, largest first. For an input, the weights out of it."""
    positions: list[int]
    """Where those are in the network's weights."""
    reach: float
    """The size of the largest of them, as it was trained."""


def as_network(learned: Linear | Network) -> Network:
    """A perceptron is a network with no hidden layer."""
    if isinstance(learned, Network):
        return learned
    layer = np.column_stack([learned.weights, learned.bias])
    layer = layer[1:] - layer[:1] if len(layer) == 2 else layer
    return ClassNetwork(
        learned.classes,
        learned.n_classes,
        learned.sharpness * (2 if len(learned.weights) == 1 else 1),  # Its scores are -f and f.
        products=np.empty((0, 2), np.int32),
        sines=np.empty(0, np.int32),
        sizes=np.array([learned.weights.shape[1], len(layer)], np.int32),
        weights=layer.ravel(),
        activation="identity",
        epochs=learned.rounds,
    )


class NetworkPicture:
    """``edits`` are weights to try in place of the trained ones, by position."""

    def __init__(
        self, model: FittedModel, scene: Scene, edits: Mapping[int, float] | None = None
    ) -> None:
        assert isinstance(model.learned, Linear | Network)
        self._scene, self._network = scene, as_network(model.learned)
        self._trained = self._network.weights
        if edits:
            weights = self._trained.copy()
            weights[list(edits)] = list(edits.values())
            self._network = replace(self._network, weights=weights)
        self.model = replace(model, learned=self._network)
        self._weights = self._network.layers()
        self.sizes: list[int] = self._network.sizes.tolist()
        self._edges = [
            (low - (room := _ROOM * (high - low) or 0.5), high + room) for low, high in scene.bounds
        ]

    def layers(self, most: int, firsts: Mapping[int, int]) -> list[Layer]:
        """At most so many units of each layer, from those that it is scrolled to."""
        layers: list[Layer] = []
        before = slice(0)
        for depth, size in enumerate(self.sizes):
            first = max(0, min(firsts.get(depth, 0), size - most))
            units = range(first, min(size, first + most))
            shown = slice(units.start, units.stop)
            values = self._values(depth, shown, _TILE_CELLS)
            maps = [self._map((depth, unit), values[unit - first]) for unit in units]
            names = [self.name((depth, unit)) for unit in units]
            into = self._weights[depth - 1][:, :-1] if depth else np.zeros((size, 1))
            layers.append(Layer(size, first, names, maps, into[shown, before], np.abs(into).max()))
            before = shown
        return layers

    def unit(self, place: Place) -> Unit:
        (depth, unit), scene = place, self._scene
        values = self._values(depth, slice(unit, unit + 1), _LARGE_CELLS)[0]
        names, positions = self._links(place)
        links = list(zip(names, self._network.weights[positions].tolist(), strict=True))
        reach = float(np.abs(self._trained[positions]).max())

        rows = scene.sample(_MOST_DOTS)
        rows = rows[~np.isnan(scene.xs[rows] + scene.ys[rows])]
        rows = rows[:0] if scene.plane.shows_curve and depth < len(self._weights) else rows
        across, up = position_in(scene.xs[rows], self._edges[0]), scene.ys[rows]
        dots = np.column_stack([across, 1 - position_in(up, self._edges[1])])
        palette = number_colours().tolist()
        colours = [
            class_colour(index) if scene.data.n_classes else tuple(palette[index])
            for index in scene.colours[rows].tolist()
        ]
        low, high = float(values.min()), float(values.max())
        name, target = self.name(place), self.model.target
        if depth == len(self._weights) and target.classes:
            name = f"{target.name}: {name}"
        return Unit(
            name, self._map(place, values), low, high, dots, colours, links, positions, reach
        )

    def _links(self, place: Place) -> tuple[list[Name], list[int]]:
        depth, unit = place
        layer = self._weights[max(0, depth - 1)]
        start = sum(earlier.size for earlier in self._weights[: max(0, depth - 1)])
        if depth:
            positions = start + unit * layer.shape[1] + np.arange(layer.shape[1] - 1)
        else:
            positions = unit + layer.shape[1] * np.arange(len(layer))
        order = np.argsort(-np.abs(self._trained[positions]), kind="stable")
        names = [self.name((depth - 1 if depth else 1, other)) for other in order.tolist()]
        if not depth:
            return names, positions[order].tolist()
        return [msg("Bias"), *names], [int(positions[-1]) + 1, *positions[order].tolist()]

    def name(self, place: Place) -> Name:
        (depth, unit), network, target = place, self._network, self.model.target
        if depth == len(self._weights):
            return str(target.classes[self._class_of(unit)]) if target.classes else target.name
        if depth:
            return msg("Unit {layer}.{unit}", layer=depth, unit=unit + 1)
        inputs = self.model.encoding.inputs
        if unit < len(inputs):
            return inputs[unit].name
        if (derived := unit - len(inputs)) >= len(network.products):
            return f"sin {inputs[network.sines[derived - len(network.products)]].name}"
        a, b = network.products[derived]
        return f"{inputs[a].name}²" if a == b else f"{inputs[a].name} × {inputs[b].name}"

    def _class_of(self, output: int) -> int:
        assert isinstance(self._network, ClassNetwork)
        return int(self._network.classes[output + (self.sizes[-1] == 1)])

    def _values(self, depth: int, units: slice, cells: int) -> Matrix:
        """A square of cells for each unit. Outputs are probabilities, or in the target's units."""
        network, plane = self._network, self._scene.plane
        (left, right), (bottom, top) = self._edges
        shares = (np.arange(cells) + 0.5) / cells
        xs, ys = np.meshgrid(left + shares * (right - left), top - shares * (top - bottom))
        parts = []
        for part in pieces(xs.size, max(self.sizes), 2**20):
            X = self.model.encoding.apply(plane.rows(xs.ravel()[part], ys.ravel()[part]))
            if depth < len(self._weights):
                values = network.outputs(X, depth)
            elif isinstance(network, ClassNetwork):
                values = network.probabilities(X)[:, network.classes[-self.sizes[-1] :]]
            else:
                values = network.predict(X)[:, None]
            parts.append(values[:, units].copy())
        return np.nan_to_num(np.concatenate(parts).T.reshape(-1, cells, cells))

    def _map(self, place: Place, values: Matrix) -> Image:
        """Where the plot shows a curve, a unit is drawn as a curve too."""
        (depth, unit), scene = place, self._scene
        if depth < len(self._weights):
            bounded = depth and self._network.activation in ("tanh", "logistic")
            least = 1e-300 if depth else 1  # An input that is held near its mean stays pale.
            signed = values / (1 if bounded else max(least, np.abs(values).max()))
            if scene.plane.shows_curve:
                return _area(0.5 + 0.45 * signed[0], 0.5)
            # The root shows where a ramp begins.
            strength = np.abs(signed) ** (0.6 if depth and not bounded else 1)
            return _tinted(np.where(signed[..., None] < 0, NEGATIVE, POSITIVE), strength)
        if scene.plane.shows_curve:
            return _area(position_in(values[0], self._edges[1]), 0)
        if not self.model.target.classes:
            palette = number_colours()
            shades = position_in(values, scene.value_range) * (len(palette) - 1)
            return _tinted(palette[shades.astype(int)], np.full(values.shape, 0.8))
        own = class_colour(self._class_of(unit))
        if self.sizes[-1] > 1:
            return _tinted(np.array(own), values)
        rival = class_colour(self._class_of(-1))
        return _tinted(np.where(values[..., None] > 0.5, own, rival), np.abs(2 * values - 1))


def _tinted(colours: ByteMatrix, strength: Matrix) -> Image:
    image = np.empty((*strength.shape, 4), np.uint8)
    image[..., :3], image[..., 3] = colours, 230 * strength
    return image


def _area(heights: Vector, base: float) -> Image:
    """The area between a curve and a base line, both as shares of the height."""
    cells = len(heights)
    level = (cells - 0.5 - np.arange(cells))[:, None] / cells
    inside = np.minimum(level - np.minimum(heights, base), np.maximum(heights, base) - level)
    colours = np.where((heights < base)[:, None], NEGATIVE, POSITIVE)
    return _tinted(colours, np.clip(inside * cells + 0.75, 0, 1) * 0.8)
