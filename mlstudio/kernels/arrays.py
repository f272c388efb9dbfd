"""Array types. An annotation fixes dtype and rank, for a kernel's signature and for stored models.

All arrays are C-contiguous. A kernel may write only to those marked ``Out[...]``.
"""

from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")


class Layout(NamedTuple):
    dtype: type[np.generic]
    ndim: int

    def matches(self, array: NDArray[Any]) -> bool:
        return array.dtype == self.dtype and array.ndim == self.ndim and array.flags.c_contiguous


WRITABLE = "writable"
Out = Annotated[T, WRITABLE]

Vector = Annotated[NDArray[np.float64], Layout(np.float64, 1)]
Matrix = Annotated[NDArray[np.float64], Layout(np.float64, 2)]
Cube = Annotated[NDArray[np.float64], Layout(np.float64, 3)]
Vector32 = Annotated[NDArray[np.float32], Layout(np.float32, 1)]
Matrix32 = Annotated[NDArray[np.float32], Layout(np.float32, 2)]
Ints = Annotated[NDArray[np.int32], Layout(np.int32, 1)]
IntMatrix = Annotated[NDArray[np.int32], Layout(np.int32, 2)]
Longs = Annotated[NDArray[np.int64], Layout(np.int64, 1)]
LongMatrix = Annotated[NDArray[np.int64], Layout(np.int64, 2)]
Bools = Annotated[NDArray[np.bool_], Layout(np.bool_, 1)]
Bytes = Annotated[NDArray[np.uint8], Layout(np.uint8, 1)]
ByteMatrix = Annotated[NDArray[np.uint8], Layout(np.uint8, 2)]
Image = Annotated[NDArray[np.uint8], Layout(np.uint8, 3)]
