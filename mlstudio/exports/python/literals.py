"""Values as Python source that gives them back to the last bit."""

import base64
import math
import zlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.tasks import checkpoint

_WIDTH = 100
_STEP = "    "
_MOST_IN_DIGITS = 50_000
"""Of a model with more numbers than this, only the short arrays are written in digits."""
_SHORT = 200


def literal(value: Any) -> str:
    """A number or a text. No character of a text can end the literal or its line."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return "-" * (value < 0) + f"np.{abs(value)}"
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text


class Writer:
    """Writes assignments, and notes the names that they need to have defined."""

    def __init__(self, model: Any) -> None:
        self.needs = {"np"}
        self._packs = sum(array.size for array in _arrays(model)) > _MOST_IN_DIGITS
        self._statements: list[str] = []
        self._n_members = 0

    def assignments(self, name: str, value: Any) -> list[str]:
        """Members of an ensemble come first, each in a statement of its own."""
        self._statements = []
        self._assign(name, value)
        return self._statements

    def _assign(self, name: str, value: Any) -> str:
        checkpoint()
        source = self._source(value, "")
        self._statements.append(f"{name} = {source}")
        return name

    def _member(self, member: Any) -> str:
        self._n_members += 1
        return self._assign(f"MEMBER_{self._n_members}", member)

    def _source(self, value: Any, indent: str) -> str:
        inner = indent + _STEP
        if isinstance(value, np.ndarray):
            return self._array(value, indent)
        if isinstance(value, tuple):
            items = [self._source(item, inner) for item in value]
            return _enclosed("(", items, ")", indent, fill=all(np.isscalar(v) for v in value))
        if not is_dataclass(value):
            return literal(value)
        self.needs.add(kind := type(value).__name__)
        arguments = []
        for field in fields(value):
            part = getattr(value, field.name)
            if field.name == "members":
                source = _enclosed("(", list(map(self._member, part)), ")", inner, fill=True)
            else:
                source = self._source(part, inner)
            arguments.append(f"{field.name}={source}")
        return _enclosed(f"{kind}(", arguments, ")", indent)

    def _array(self, array: NDArray[Any], indent: str) -> str:
        whole = array.dtype.kind == "i"
        if not array.size:
            return f"np.empty({array.shape}, {'int' if whole else 'float'})"
        if self._packs and array.size > _SHORT:
            self.needs.add("unpack")
            narrow = np.min_scalar_type(-int(np.abs(array).max()) - 1) if whole else np.dtype(float)
            dtype = narrow.newbyteorder("<")
            packed = base64.encodebytes(zlib.compress(array.astype(dtype).tobytes(), 1)).decode()
            return f'unpack("{dtype.str}", {array.shape}, """\n{packed}""")'
        return f"np.array({_nested(array.tolist(), indent)})"


def _nested(values: list[Any], indent: str) -> str:
    if isinstance(values[0], list):
        return _enclosed("[", [_nested(line, indent + _STEP) for line in values], "]", indent)
    return _enclosed("[", list(map(literal, values)), "]", indent, fill=True)


def _enclosed(start: str, items: list[str], end: str, indent: str, *, fill: bool = False) -> str:
    """On one line if they fit; else an item to a line, or as many as fill it."""
    if sum(len(item) + 2 for item in items) + len(indent) < _WIDTH - 28:
        line = ", ".join(items) + "," * (start == "(" and len(items) == 1)
        if "\n" not in line:
            return start + line + end
    lines: list[str] = []
    for item in items:
        if fill and lines and len(lines[-1]) + len(item) + 2 <= _WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{indent}{_STEP}{item},")
    return "\n".join([start, *lines, indent + end])


def _arrays(value: Any) -> Iterator[NDArray[Any]]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple) or is_dataclass(value):
        for part in value if isinstance(value, tuple) else vars(value).values():
            yield from _arrays(part)


def one_line(text: str) -> str:
    """With line breaks and other unprintable characters spelled out, as in ``\\n``."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
