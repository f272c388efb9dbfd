"""The decorators that turn annotated functions into kernels.

A kernel has exactly one signature, read from its annotations, so it compiles once and can be
compiled ahead of use. It runs without the GIL, and is loaded at its first call.
"""

import inspect
import shutil
import threading
from collections.abc import Callable
from functools import update_wrapper
from pathlib import Path
from typing import (
    Annotated,
    Any,
    ClassVar,
    Concatenate,
    Generic,
    ParamSpec,
    TypeVar,
    get_args,
    get_origin,
)

import numba
import numpy as np
from numba import types

from mlstudio.core.tasks import checkpoint
from mlstudio.kernels.arrays import WRITABLE
from mlstudio.kernels.cache import folder_of
from mlstudio.kernels.team import Chunks, Job, launch

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_loading = threading.Lock()


def _numba_type(annotation: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if get_origin(annotation) is Annotated:
        _, layout, *marks = get_args(annotation)
        element = numba.from_dtype(np.dtype(layout.dtype))
        return types.Array(element, layout.ndim, "C", readonly=WRITABLE not in marks)
    # A named tuple. Numba converts nothing inside one, so its arrays must all be writable.
    members = [_numba_type(member) for member in inspect.get_annotations(annotation).values()]
    members = [m.copy(readonly=False) if isinstance(m, types.Array) else m for m in members]
    return types.BaseTuple.from_types(members, annotation)


class Kernel(Generic[P, R]):
    """A compiled function that Python calls. Each call is a cancellation point."""

    compile_elsewhere: ClassVar[Callable[["Kernel[Any, Any]"], None] | None] = None
    """If set, asked to fill the cache first, so that this process only has to load from it."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self.module = function.__module__.rpartition(".")[2]
        self._compiled: Callable[P, R] | None = None
        update_wrapper(self, function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        checkpoint()
        return (self._compiled or self.load())(*args, **kwargs)

    @property
    def marker(self) -> Path:
        """A file that exists once this kernel is in the cache."""
        return folder_of(self.module) / f"{self.function.__name__}.ready"

    def load(self) -> Callable[P, R]:
        if self._compiled is None:
            if Kernel.compile_elsewhere and not self.marker.exists():
                Kernel.compile_elsewhere(self)
            with _loading:
                self._compiled = self._compiled or self._build_or_rebuild()
        return self._compiled

    def _build_or_rebuild(self) -> Callable[P, R]:
        was_cached = self.marker.exists()
        try:
            return self._build()
        except Exception:
            if not was_cached:
                raise
            # A damaged cache fails in many ways, and all have the same cure.
            shutil.rmtree(folder_of(self.module), ignore_errors=True)
            return self._build()

    def _build(self) -> Callable[P, R]:
        annotations = inspect.get_annotations(self.function)
        signature = tuple(_numba_type(t) for name, t in annotations.items() if name != "return")
        # The setting is read here and put back, which leaves the user's own Numba code alone.
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder_of(self.module))
        try:
            dispatcher = numba.njit(cache=True, **_OPTIONS)(self.function)
        finally:
            numba.config.CACHE_DIR = users_folder
        dispatcher.compile(signature)
        dispatcher.disable_compile()
        self.marker.parent.mkdir(parents=True, exist_ok=True)
        self.marker.touch()
        return dispatcher


class ParallelKernel(Generic[P]):
    """A kernel that every thread of the team runs at once, each claiming chunks of one job."""

    def __init__(self, function: Callable[Concatenate[Job, P], None]) -> None:
        self.kernel = Kernel(function)
        update_wrapper(self, function)

    def __call__(self, chunks: Chunks, /, *args: P.args, **kwargs: P.kwargs) -> None:
        compiled = self.kernel.load()
        launch(chunks, lambda job: compiled(job, *args, **kwargs))


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """A serial kernel."""
    return Kernel(function)


def parallel(function: Callable[Concatenate[Job, P], None]) -> ParallelKernel[P]:
    """A parallel kernel. Callers pass :class:`Chunks` in place of its first argument::

    @parallel
    def double(job: Job, x: Vector, out: Out[Vector]) -> None:
        for _, start, stop in claims(job):
            for i in range(start, stop):
                out[i] = 2 * x[i]

    double(split(len(x)), x, out)
    """
    return ParallelKernel(function)


def inner(function: F) -> F:
    """A function that only kernels call. It is compiled into them, and cached with them."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: F) -> F:
    """An :func:`inner` function of a hot loop.

    It counts no references, so it can neither allocate nor return a slice.
    """
    return numba.njit(no_cpython_wrapper=True, forceinline=True, _nrt=False, **_OPTIONS)(function)
