"""How large an input may be. Each check comes before the work that it would make slow."""

from adaptive_core.errors import InputError

MAX_BYTES = 200 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
# A sheet is held in memory from its first cell to its last, empty ones included.
MAX_SHEET_CELLS = 20_000_000
MAX_TERMS = 500
# A model's table. The covariance of the most terms takes 250,000 cells and about 6 MB.
MAX_GRID_CELLS = 1_000_000
MAX_GRID_BYTES = 16 * 2**20
# Titles, the header and totals do not count as rows.
SPARE_ROWS = 100


def check_bytes(size: int, name: str, limit: int = MAX_BYTES, *, unpacked: bool = False) -> None:
    if size > limit:
        verb = "expands to more" if unpacked else "is larger"
        raise InputError(f"{name} {verb} than the limit of {limit // 2**20} MB.")


def check_shape(rows: int, columns: int, name: str, most_cells: int = MAX_CELLS) -> None:
    sizes = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS)}
    for noun, (size, limit) in (sizes | {"cells": (rows * columns, most_cells)}).items():
        if size > limit:
            raise InputError(f"{name} has more than the limit of {limit:,} {noun}.")


def check_terms(terms: int, name: str, rows: int = 0) -> None:
    if terms > MAX_TERMS:
        raise InputError(
            f"{name} gives {terms:,} terms, and the limit is {MAX_TERMS}. "
            "Leave some columns out (--ignore)."
        )
    if terms * rows > MAX_CELLS:
        raise InputError(f"{name} passes the limit of {MAX_CELLS:,} for rows times terms.")
