"""A local file or pasted text, unpacked and decoded a block at a time."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike, expanded
from mlstudio.core.messages import listing, msg
from mlstudio.core.tasks import checkpoint, report
from mlstudio.data import limits
from mlstudio.data.options import ENCODINGS
from mlstudio.data.readers.raw import Reading

FIRST_BLOCK_BYTES = 2**18
BLOCK_BYTES = 2**23
_SAMPLE_BYTES = 2**18

ZIP_MARK = b"PK\x03\x04"
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_LIKELY_ENCODINGS = {*ENCODINGS, "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"} - {"mac-roman"}
_WESTERN_SIGN = re.compile(rb"(?<![@-\xff])(\xa3[km]?|\xa5|[cdk]?m\xb3)(?![.@-\xff])")
"""A £, ¥ or m³ outside any word, which letter statistics would take for Polish or Cyrillic."""


class Source:
    """Bytes that can be read from the start as often as needed."""

    def __init__(self, name: str, content: Path | bytes, reading: Reading) -> None:
        self.name, self.content, self._reading = name, content, reading
        self._encoding = "utf-8" if isinstance(content, bytes) else reading.options.encoding
        self._member: str | None = None
        self._projected = (0.0, 0.0)
        """The bytes and lines of the whole, to judge by its first block."""
        self._furthest = 0.0
        with self._refusing(), self.stored() as stored:
            self.mark = stored.read(8)
            self.size = stored.seek(0, io.SEEK_END)
            if not reading.streamed:
                limits.check_file_size(self.size)
            if self.mark.startswith(ZIP_MARK):
                self._member = self._table_in(zipfile.ZipFile(stored))
        self._unpack = next((u for m, u in _UNPACKERS.items() if self.mark.startswith(m)), None)

    @classmethod
    def of_file(cls, path: PathLike, reading: Reading) -> "Source":
        try:
            file = expanded(path)
            if file.is_file():
                return cls(file.name, file.absolute(), reading)
            if file.is_dir():
                raise InputError(msg("'{path}' is a folder, not a file.", path=path))
        except OSError as error:
            cause = getattr(error, "strerror", error)
            raise InputError(
                msg("Cannot read '{path}': {cause}.", path=path, cause=cause)
            ) from None
        raise InputError(msg("There is no file '{path}'.", path=path))

    @classmethod
    def of_text(cls, text: str, name: str, reading: Reading) -> "Source":
        return cls(name, text.encode(errors="replace"), reading)

    @property
    def is_archive(self) -> bool:
        return self._member is not None

    @property
    def suffixes(self) -> list[str]:
        return Path((self._member or self.name).lower()).suffixes[-2:]

    def damaged(self) -> InputError:
        return InputError(msg("'{name}' is damaged or cut short.", name=self.name))

    def _table_in(self, archive: zipfile.ZipFile) -> str | None:
        """The one file of a zip archive, or none if the archive is a workbook."""
        limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        if _WORKBOOK_MEMBERS & set(archive.namelist()):
            return None
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) > 1:
            raise InputError(
                msg(
                    "'{name}' is an archive of several files ({names}); unpack the table first.",
                    name=self.name,
                    names=listing(names, most=3),
                )
            )
        if not names:
            raise InputError(msg("'{name}' is empty.", name=self.name))
        if archive.getinfo(names[0]).flag_bits & 1:
            raise InputError(msg("'{name}' is protected by a password.", name=self.name))
        return names[0]

    def stored(self) -> IO[bytes]:
        content = self.content
        return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not error.strerror:
                raise self.damaged() from error
            raise InputError(
                msg("Cannot read '{path}': {cause}.", path=self.name, cause=error.strerror)
            ) from error
        except (EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as e:
            raise self.damaged() from e

    def _chunks(self) -> Iterator[tuple[bytes, float]]:
        """Unpacked bytes, each with the share of the file that has been read."""
        with self._refusing(), ExitStack() as stack:
            stream = stored = stack.enter_context(self.stored())
            if self._member is not None:
                stream = stack.enter_context(zipfile.ZipFile(stored).open(self._member))
            elif self._unpack is not None:
                stream = stack.enter_context(self._unpack(stored))
            size, total = FIRST_BLOCK_BYTES, 0
            while chunk := stream.read(size):
                checkpoint()
                size, total = BLOCK_BYTES, total + len(chunk)
                share = stored.tell() / self.size
                if stream is not stored and not self._reading.streamed:
                    # Far enough in, a rate that leads to twice the limit settles it.
                    hopeless = total > limits.UNPACKED_BYTES / 20
                    limits.check_unpacked_size(max(total, int(hopeless * total / share / 2)))
                yield chunk, share

    def _decoded(self) -> Iterator[bytes]:
        """UTF-8. The encoding is judged from the first bytes that are not plain ASCII."""
        decoder, activity = None, msg("Reading {name}", name=self.name)
        try:
            for position, (chunk, share) in enumerate(self._chunks()):
                self._furthest = max(self._furthest, share)
                report(self._reading.share * self._furthest, activity)
                if position == 0:
                    self._projected = (len(chunk) / share, chunk.count(b"\n") / share)
                if decoder is None and (self._encoding or not chunk.isascii() or 0 in chunk):
                    self._encoding = self._encoding or self._detect(chunk)
                    decoder = codecs.getincrementaldecoder(self._encoding)()
                if decoder is not None:
                    text = decoder.decode(chunk)
                    chunk = (text if position else text.lstrip("\ufeff")).encode()
                    if 0 in chunk:
                        raise InputError(
                            msg(
                                "'{name}' holds NUL bytes, so it is not plain text.", name=self.name
                            )
                        )
                yield chunk if b"\n" in chunk else chunk.replace(b"\r", b"\n")
            if decoder is not None:
                decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise InputError(
                msg(
                    "'{name}' is not {encoding} text throughout; "
                    "if it is a table, choose its encoding in the import options.",
                    name=self.name,
                    encoding=self._encoding,
                )
            ) from error

    def _detect(self, chunk: bytes) -> str:
        import chardet

        sample = chunk[:_SAMPLE_BYTES] if 0 in chunk else _distinct_words(chunk)
        western = 0 not in sample and _WESTERN_SIGN.search(sample)
        likely = ["cp1252"] if western else _LIKELY_ENCODINGS
        found = chardet.detect(
            sample, max_bytes=len(sample), include_encodings=likely, compat_names=False
        )["encoding"]
        if found is None:
            raise InputError(
                msg("'{name}' is a binary file, not a table in a known format.", name=self.name)
            )
        encoding = codecs.lookup(found).name.removesuffix("-sig")
        self._reading.guessed["encoding"] = encoding
        if not encoding.startswith("utf"):
            self._reading.remark(
                msg(
                    "The text was read as {encoding}; "
                    "if letters look wrong, choose the encoding in the import options.",
                    encoding=ENCODINGS.get(encoding, encoding),
                )
            )
        return encoding

    def blocks(self, quote: bytes = b"") -> Iterator[bytes]:
        """Whole lines of UTF-8. Given a ``quote``, a block does not end inside a quoted cell."""
        rest = b""
        for chunk in self._decoded():
            cut = chunk.rfind(b"\n") + 1
            if quote and cut and (quote in chunk or quote in rest):
                cut = _outside_quotes(chunk, cut, quote, count_byte(rest, quote))
            limits.check_line_length(len(rest) + (chunk.find(b"\n") if cut else len(chunk)))
            if cut:
                yield b"".join((rest, memoryview(chunk)[:cut]))
            rest = chunk[cut:] if cut else rest + chunk
        if rest := rest.rstrip(b"\x1a"):
            yield rest

    def lines(self) -> Iterator[str]:
        for block in self.blocks():
            yield from lines_of(block)

    def head(self, n_lines: int) -> list[str]:
        """The first lines: at most this many, and few if they are very long."""
        lines, size = list[str](), 0
        for line in self.lines():
            lines.append(line)
            size += len(line)
            if len(lines) >= n_lines or (size > 2**17 and len(lines) > 4):
                break
        return lines

    def check_size(self, width: int) -> None:
        """Where the start of the file hints at too much, count it through without keeping it."""
        limits.check_shape(0, width)
        if self._reading.most_rows is not None or self._reading.streamed:
            return
        n_bytes, lines = self._projected
        swollen = n_bytes > max(8 * self.size, FIRST_BLOCK_BYTES / 2)
        packed = self._unpack is not None and (swollen or 2 * n_bytes > limits.UNPACKED_BYTES)
        if packed or 4 * lines > min(limits.ROWS, limits.CELLS / width):
            lines = -1  # The header is not a row.
            for chunk, _ in self._chunks():
                lines += count_byte(chunk, b"\n")
                limits.check_shape(lines, width)
        limits.check_memory(int(lines), width)


def _distinct_words(chunk: bytes) -> bytes:
    """The cells that are not ASCII, once each. Digits and repeats mislead letter statistics."""
    start = max(int(np.argmax(np.frombuffer(chunk, np.uint8) > 127)) - 100, 0)
    cells = dict.fromkeys(re.split(rb'[,;"\t\r\n]', chunk[start : start + _SAMPLE_BYTES])[:-1])
    return b" ".join(cell for cell in cells if not cell.isascii()) or chunk[start:][:_SAMPLE_BYTES]


def lines_of(block: bytes) -> Iterator[str]:
    """Lines with their ends, whichever system wrote them."""
    return io.TextIOWrapper(io.BytesIO(block), encoding="utf-8", newline="")


def count_byte(block: bytes | memoryview, byte: bytes) -> int:
    """Several times faster than ``bytes.count``, and other threads go on meanwhile."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == byte[0]))


def _outside_quotes(chunk: bytes, cut: int, quote: bytes, quotes_before: int) -> int:
    """The last line end with an even number of quotes before it, if one is near."""
    end, quotes = cut, quotes_before + count_byte(memoryview(chunk)[:cut], quote)
    for _ in range(10_000):
        if quotes % 2 == 0:
            return end
        if end == 0:
            break
        start = chunk.rfind(b"\n", 0, end - 1) + 1
        end, quotes = start, quotes - chunk.count(quote, start, end)
    return cut
