"""How large a table may be. Input past a limit is refused before it fills the memory."""

from mlstudio.core.errors import InputError
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg

FILE_BYTES = 4 * 10**9
UNPACKED_BYTES = 2 * 10**9
LINE_BYTES = 64 * 10**6
ROWS = 50_000_000
COLUMNS = 100_000
CELLS = 500_000_000


def check_file_size(n_bytes: int) -> None:
    if n_bytes > FILE_BYTES:
        raise InputError(
            msg("The file is larger than the limit of {most:g} GB.", most=FILE_BYTES / 1e9)
        )


def check_unpacked_size(n_bytes: int) -> None:
    if n_bytes > UNPACKED_BYTES:
        raise InputError(
            msg(
                "The file unpacks to more than the limit of {most:g} GB.", most=UNPACKED_BYTES / 1e9
            )
        )


def check_line_length(n_bytes: int) -> None:
    if n_bytes > LINE_BYTES:
        raise InputError(
            msg("The file has a line longer than the limit of {most:g} MB.", most=LINE_BYTES / 1e6)
        )


def check_shape(rows: int, columns: int) -> None:
    if rows > ROWS:
        raise InputError(msg("The table has more than the limit of {most:,} rows.", most=ROWS))
    if columns > COLUMNS:
        raise InputError(
            msg("The table has more than the limit of {most:,} columns.", most=COLUMNS)
        )
    if rows * columns > CELLS:
        raise InputError(
            msg("The table has more than the limit of {most:,} cells (rows × columns).", most=CELLS)
        )


def check_memory(rows: int, columns: int) -> None:
    """Refuse a table whose cells would not fit even as plain numbers."""
    require_memory(8 * rows * columns, msg("This table"), msg("open a part of it"))
