"""Shrink a response matrix to what its likelihood needs, and lay out the ability grid."""

from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.numerics.types import Array, IntArray

GAP = 2
_VECTOR_WIDTH = 16


@dataclass(frozen=True)
class Patterns:
    """Distinct rows of 0, 1 and `GAP`, how many people gave each, and which each person gave."""

    answers: IntArray
    counts: Array
    of_person: IntArray
    surplus: Array

    @staticmethod
    def of(values: Array) -> "Patterns":
        codes = np.nan_to_num(values, nan=GAP).astype(np.int8)
        answers, of_person, counts = np.unique(
            codes, axis=0, return_inverse=True, return_counts=True
        )
        return Patterns(answers, counts.astype(float), of_person, np.zeros(values.shape[1]))

    def by_score(self) -> "Patterns":
        """Under the Rasch model, one pattern can stand for all with its gaps and its score."""
        yes = self.answers == 1
        keys = np.column_stack([self.answers == GAP, yes.sum(axis=1)])
        _, first, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        counts = np.bincount(group, self.counts).astype(float)
        surplus = self.counts @ yes - counts @ yes[first]
        return Patterns(self.answers[first], counts, group[self.of_person], surplus)

    def in_parts(self) -> tuple[IntArray, IntArray]:
        """`patterns` and `parts` of `IrtData`, in the grouping that needs fewest products."""
        items = self.answers.shape[1]
        rows = np.where(self.answers == GAP, 2 * items, 2 * np.arange(items) + self.answers)

        def grouped(size: int) -> tuple[IntArray, IntArray]:
            groups = max(2, -(-items // size))
            padded = np.pad(rows, [(0, 0), (0, groups * size - items)], constant_values=2 * items)
            padded = padded.reshape(-1, size)
            keys = np.where(padded == 2 * items, GAP, padded % 2) @ 3 ** np.arange(size)
            keys = keys * groups + np.arange(len(padded)) % groups
            _, first, index = np.unique(keys, return_index=True, return_inverse=True)
            return index.reshape(len(rows), groups).astype(np.uint32), padded[first].astype(
                np.uint32
            )

        return min(map(grouped, range(1, 8)), key=lambda pair: pair[0].size + pair[1].size)


@dataclass(frozen=True)
class Grid:
    """The trapezoid rule on centre + core·sinh(t): `spacing` apart at the centre, wider beyond."""

    centre: float
    core: float
    spacing: float

    def refined(self) -> "Grid":
        return replace(self, spacing=self.spacing / 2)

    def nodes_and_widths(self) -> tuple[Array, Array]:
        end = np.arcsinh(6.0)
        size = _VECTOR_WIDTH * int(np.ceil(2 * end * self.core / self.spacing / _VECTOR_WIDTH))
        t = np.linspace(-end, end, size)
        return self.centre + self.core * np.sinh(t), np.cosh(t)
