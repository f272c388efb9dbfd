"""A film of training as an animated GIF."""

import io
from collections.abc import Sequence

import numpy as np

from mlstudio.core.tasks import checkpoint
from mlstudio.kernels.arrays import Image

MOST_FRAMES = 60
_FILM_MS, _QUICKEST_MS, _SLOWEST_MS, _LAST_MS = 6000, 100, 600, 2000
_FRAMES_FOR_PALETTE = 4


def steps_to_show(kept: Sequence[int]) -> list[int]:
    """From the first to the last, closer together early on, where a model changes most."""
    if len(kept) <= MOST_FRAMES:
        return list(kept)
    skipped = np.linspace(0, 1, MOST_FRAMES) ** 2 * (len(kept) - MOST_FRAMES)
    return [kept[place + round(extra)] for place, extra in enumerate(skipped.tolist())]


def gif_of(frames: Sequence[Image]) -> bytes:
    """It loops, and rests on the last frame. All frames share a palette, so nothing flickers."""
    from PIL import Image as pillow

    some = np.linspace(0, len(frames) - 1, _FRAMES_FOR_PALETTE).round().astype(int)
    sample = pillow.fromarray(np.concatenate([frames[i][::2, ::2] for i in some]))
    palette = sample.quantize(255, pillow.Quantize.MAXCOVERAGE)
    images = []
    for frame in frames:
        checkpoint()
        images.append(pillow.fromarray(frame).quantize(palette=palette, dither=pillow.Dither.NONE))
    pace = min(_SLOWEST_MS, max(_QUICKEST_MS, _FILM_MS // len(frames)))
    stream, durations = io.BytesIO(), [pace] * (len(frames) - 1) + [_LAST_MS]
    images[0].save(
        stream,
        "GIF",
        save_all=True,
        append_images=images[1:],
        duration=durations if len(frames) > 1 else _LAST_MS,
        loop=0,
        optimize=False,
    )
    return stream.getvalue()
