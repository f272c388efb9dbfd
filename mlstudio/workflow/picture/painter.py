"""Pictures of a model over its rows: a rough one at once, then better ones."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mlstudio.core.tasks import checkpoint
from mlstudio.kernels import raster
from mlstudio.kernels.arrays import Bools, Bytes, Cube, Image, IntMatrix, Matrix, Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.picture import marks
from mlstudio.workflow.picture.colours import MOST_COLOURS, Paints, field_ramps, point_palette
from mlstudio.workflow.picture.field import Field, fields
from mlstudio.workflow.picture.planes import Plane
from mlstudio.workflow.picture.scene import Scene, Spotlight, Verdict, judge
from mlstudio.workflow.picture.viewport import Viewport

_ROWS_JUDGED_AT_ONCE = 5000
_SECONDS_TO_FIRST_PICTURE = 0.016
_SECONDS_BETWEEN_PICTURES = 0.05
_MOST_ROWS_LINKED = 1000
_MANY_ROWS = 100_000
_GIVE_WAY_MS = 30
_REACH = 7
"""How many pixels from a point the pointer may be."""


@dataclass(frozen=True, eq=False)
class Request:
    scene: Scene
    view: Viewport
    paints: Paints
    model: FittedModel | None = None
    earlier: tuple[FittedModel, ...] = ()
    """The models before this one, whose landmarks leave trails."""
    selection: Bools | None = None
    """Over the rows of the table."""
    spotlight: Spotlight | None = None
    hurried: bool = False
    """Whether training is under way, and needs the cores more than the picture needs detail."""

    @property
    def plane(self) -> Plane:
        """Where the model is asked for its answers."""
        light, plane = self.spotlight, self.scene.plane
        return plane if light is None or light.through is None else plane.through(light.through)


@dataclass(frozen=True, eq=False)
class Picture:
    request: Request
    image: Image
    owners: IntMatrix
    verdict: Verdict
    n_groups: int
    curve: Matrix | None
    """The fitted curve, as a row of x and a row of y."""
    trails: Cube | None
    """Of shape (landmarks, steps, 2). The last step is the present."""
    links: Matrix | None = None
    """Lines between the centres of groups that were merged: the x and y of each end in turn."""

    def row_at(self, x: float, y: float) -> int | None:
        view = self.request.view
        (column, row), reach = view.to_pixel(x, y), int(_REACH * view.pixel_ratio)
        top, left = max(0, row - reach), max(0, column - reach)
        near = self.owners[top : max(0, row + reach + 1), left : max(0, column + reach + 1)]
        ys, xs = np.nonzero(near != raster.EMPTY)
        if not len(ys):
            return None
        nearest = np.hypot(ys + top - row, xs + left - column).argmin()
        return int(near[ys[nearest], xs[nearest]])


class Painter:
    """Remembers its last verdict, which panning and zooming do not change. For one thread."""

    def __init__(self) -> None:
        self._judged: tuple[object, Verdict] | None = None

    def pictures(self, request: Request) -> Iterator[Picture]:
        scene, view, model = request.scene, request.view, request.model
        due = time.perf_counter() + _SECONDS_TO_FIRST_PICTURE
        verdict = self._verdict(request, _ROWS_JUDGED_AT_ONCE)
        owners = np.full((view.height, view.width), raster.EMPTY, np.int32)
        crowd = raster.claim_pixels(
            scene.xs, scene.ys, _marks(request, verdict), view.frame, owners
        )
        blank = np.empty((0, 0, 4), np.uint8)
        sketch = Picture(
            request,
            blank,
            owners,
            verdict,
            _count_groups(request),
            _curve(request),
            _trails(request),
            _links(request),
        )
        field = None
        if model is not None and not scene.plane.shows_curve:
            last = time.perf_counter()
            region = request.spotlight.region if request.spotlight else None
            for field in fields(model, request.plane, view, scene.value_range, region):
                now = time.perf_counter()
                if field.shift and now + 2 * (now - last) > due:
                    yield _painted(sketch, field, crowd)
                    if request.hurried:
                        return
                    _give_way(scene)
                    due = time.perf_counter() + _SECONDS_BETWEEN_PICTURES
                last = time.perf_counter()
        yield _painted(sketch, field, crowd)
        if not verdict.complete and not request.hurried:
            _give_way(scene)
            yield _painted(replace(sketch, verdict=self._verdict(request)), field, crowd)

    def _verdict(self, request: Request, most: int | None = None) -> Verdict:
        case = request.scene, request.model, request.spotlight
        if not (most and self._judged and self._judged[0] == case):
            self._judged = case, judge(request.scene, request.model, most, request.spotlight)
        return self._judged[1]


def _give_way(scene: Scene) -> None:
    """A better picture of many rows is costly, so first see whether another one is wanted."""
    for _ in range(_GIVE_WAY_MS if len(scene.data) > _MANY_ROWS else 0):
        checkpoint()
        time.sleep(0.001)


def _count_groups(request: Request) -> int:
    if request.model is not None and request.scene.data.problem == "clustering":
        return int(request.model.learned.summary()["clusters"])
    return request.scene.data.n_classes


def _marks(request: Request, verdict: Verdict) -> Bytes:
    if request.selection is None:
        return verdict.marks
    rows = request.scene.data.table_rows
    selected = request.selection if rows is None else request.selection[rows]
    return verdict.marks | selected * np.uint8(raster.SELECTED)


def _painted(sketch: Picture, field: Field | None, crowd: int) -> Picture:
    request, verdict = sketch.request, sketch.verdict
    view, paints = request.view, request.paints
    n_colours = sketch.n_groups
    if request.scene.data.problem == "clustering":
        n_colours = MOST_COLOURS
    image = np.empty((view.height, view.width, 4), np.uint8)
    if field is None:
        image.view(np.uint32).fill(np.array([*paints.paper, 255], np.uint8).view(np.uint32)[0])
    else:
        ramps, ink = field_ramps(n_colours, paints), np.array(paints.ink, np.uint8)
        raster.paint_field(field.zone, field.shade, field.shift, ramps, ink, image)
    radius = marks.radius_for(crowd, view.width * view.height / view.pixel_ratio**2)
    sprites = marks.sprites_for(radius, view.pixel_ratio, verdict.weighted)
    raster.stamp_points(
        sketch.owners,
        verdict.colours,
        _marks(request, verdict),
        verdict.sizes,
        point_palette(n_colours, paints),
        sprites.reshape(-1),
        sprites.shape[2],
        image,
    )
    return replace(sketch, image=image)


def _curve(request: Request) -> Matrix | None:
    plane, view = request.plane, request.view
    if request.model is None or not plane.shows_curve:
        return None
    xs: Vector = np.linspace(view.left, view.right, int(view.width / view.pixel_ratio))
    return np.array([xs, request.model.predict(plane.rows(xs, xs))])


def _trails(request: Request) -> Cube | None:
    if request.model is None or (present := request.model.learned.landmarks()) is None:
        return None
    past = (model.learned.landmarks() for model in request.earlier)
    steps = [*(p for p in past if p is not None and p.shape == present.shape), present]
    raw = request.model.encoding.decode(np.concatenate(steps))
    places = np.column_stack(request.scene.plane.locate(raw))
    return places.reshape(len(steps), len(present), 2).swapaxes(0, 1)


def _links(request: Request) -> Matrix | None:
    scene = request.scene
    merges = request.model.learned.merged_groups() if request.model else None
    if merges is None or len(scene.data) > _MOST_ROWS_LINKED:
        return None
    # Each group's sums of x and y, and its count of rows that have a place.
    sums = [(0j, 0) if np.isnan(z) else (z, 1) for z in (scene.xs + 1j * scene.ys).tolist()]
    ends = []
    for a, b in merges[:, :2].astype(int).tolist():
        (first, n_first), (second, n_second) = sums[a], sums[b]
        sums.append((first + second, n_first + n_second))
        if n_first and n_second:
            ends += [first / n_first, second / n_second]
    return np.array(ends, complex).view(float).reshape(-1, 2)
