"""The symmetric Beta link of the spherical model and its limit, the probit, from one table.

G(z) is a Student distribution function with 2κ degrees of freedom. The table's rows are
c = 1/√(2κ + 1), where 0 is the probit. Its columns are v = x/√(x² + (WARP·c)²(1 − x²)), where
x = z/π², which spreads the steep part of every curve over the same nodes.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint32
from scipy.special import log_ndtr, stdtr

from adaptive_core.default_priors.latent.hmc import inlined

WARP = 6.0
ROWS, NODES = 128, 512
# Rows of the scratch array that `look_up` reads and writes.
ARGUMENT, SLOPE, ROW_SLOPE = 0, 1, 2


@cache
def link_table() -> Any:
    """For each cell: log G at its corner, and the differences along v, along c and along both."""
    c = np.linspace(1e-5, 1 - 1e-9, ROWS + 1)[:, None]
    v = np.linspace(-1, 1, NODES + 1).clip(-1 + 0.5 / NODES, 1 - 0.5 / NODES)
    t = WARP * np.sqrt(1 - c**2) * v / np.sqrt(1 - v**2)
    student = stdtr(1 / c**2 - 1, t)
    # Where the Student tail underflows, the lighter normal tail stands in.
    values = np.log(student, out=log_ndtr(t), where=student > 0)
    along_v, along_c = np.diff(values, axis=1), np.diff(values, axis=0)
    parts = [values[:-1, :-1], along_v[:-1], along_c[:, :-1], np.diff(along_v, axis=0)]
    # Subnormal numbers are slow to multiply.
    cells = np.stack(parts, axis=-1).round(12).astype(float32)
    return cells.reshape(ROWS, NODES * 4).view(np.complex128)


class Link(NamedTuple):
    """The table and scratch space. Four singles travel as one complex number: one move a cell."""

    table: Any
    nodes: Any
    fetched: Any
    singles: Any

    @staticmethod
    def for_members(size: int) -> "Link":
        fetched = np.zeros(size, np.complex128)
        return Link(link_table(), np.zeros(size, uint32), fetched, fetched.view(float32))


@inlined
def look_up(link: Link, c: float, work: Any, cells: Any, vote: int) -> None:
    """Interpolate at each v in work[ARGUMENT]: log G to cells[vote], its slopes to `work`."""
    table, nodes, fetched, singles = link
    row = uint32(min(c * ROWS, ROWS - 1))
    across = float32(c * ROWS - row)
    for i in range(len(nodes)):
        place = (work[ARGUMENT, i] + float32(1)) * float32(NODES / 2)
        # Written so that NaN, from a diverged path, gives node 0.
        node = np.floor(min(place, float32(NODES - 1))) if place > 0 else float32(0)
        nodes[i], work[ARGUMENT, i] = uint32(node), place - node
    for i in range(len(nodes)):
        fetched[i] = table[row, nodes[i]]
    for i in range(len(nodes)):
        corner, by_v = singles[4 * i], singles[4 * i + 1]
        by_c, by_both = singles[4 * i + 2], singles[4 * i + 3]
        along, slope = work[ARGUMENT, i], by_v + across * by_both
        cells[vote, i] = corner + across * by_c + along * slope
        work[SLOPE, i] = slope * float32(NODES / 2)
        work[ROW_SLOPE, i] = by_c + along * by_both
