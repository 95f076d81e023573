"""A design matrix in standard units, and the checks that it can be searched."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from adaptive_core.errors import InputError
from adaptive_core.families import with_intercept
from adaptive_core.numerics.types import Array, IntArray

MAX_TERMS = 500
MAX_CELLS = 5_000_000
_COLLINEAR = 1e-5


def require_within_limits(n_rows: int, n_terms: int) -> None:
    if n_terms > MAX_TERMS or n_rows * n_terms > MAX_CELLS:
        raise InputError(
            f"Choosing predictors is limited to {MAX_TERMS} terms and {MAX_CELLS:,} values "
            f"(rows × terms). These data have {n_terms} terms and {n_rows * n_terms:,} values."
        )


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """`x` is (terms, rows): the intercept, then each term that varies, centred and scaled.

    Every prior here is invariant to that change of units, which only helps the arithmetic.
    `owners` gives each row of `x` its place in `candidates`, or -1 if it is always in.
    """

    x: Array
    y: Array
    owners: IntArray
    predictors: tuple[str, ...]
    candidates: tuple[str, ...]
    forced: tuple[str, ...]
    terms: tuple[str, ...]
    varies: NDArray[np.bool_]
    centres: Array
    scales: Array

    @classmethod
    def of(
        cls,
        x: Array,
        y: Array,
        terms: Sequence[str],
        groups: Sequence[str],
        forced: Collection[str] = (),
    ) -> Self:
        """`groups` names each term's predictor. A constant term is left out of every model."""
        if set(np.unique(y)) != {0, 1}:
            raise InputError("Choosing predictors needs a yes/no outcome with both values present.")
        varies = np.ptp(x, axis=0) > 0
        kept = [group for group, keep in zip(groups, varies, strict=True) if keep]
        candidates = tuple(dict.fromkeys(group for group in kept if group not in forced))
        if not candidates:
            raise InputError("Nothing is left to choose: every predictor is forced in or constant.")
        owners = [-1, *(-1 if group in forced else candidates.index(group) for group in kept)]
        centres, scales = x[:, varies].mean(axis=0), x[:, varies].std(axis=0)
        return cls(
            np.ascontiguousarray(with_intercept((x[:, varies] - centres) / scales).T),
            np.array(y, dtype=float),
            np.array(owners, dtype=np.int64),
            tuple(dict.fromkeys(groups)),
            candidates,
            tuple(forced),
            tuple(term for term, keep in zip(terms, varies, strict=True) if keep),
            varies,
            centres,
            scales,
        )

    def natural(self, theta: Array) -> tuple[Array, Array]:
        """The intercept, and every term's coefficient, in the user's units."""
        slopes = theta[..., 1:] / self.scales
        coefficients = np.zeros((*theta.shape[:-1], len(self.varies)))
        coefficients[..., self.varies] = slopes
        return theta[..., 0] - slopes @ self.centres, coefficients

    def predictors_in(self, included: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Widen draws (draws, candidates) to every predictor, forced and constant ones too."""
        wide = np.tile([name in self.forced for name in self.predictors], (len(included), 1))
        wide[:, [self.predictors.index(name) for name in self.candidates]] = included
        return wide

    def terms_in(self, direction: Array) -> str:
        """The names of the terms that make up most of a direction in coefficient space."""
        size = np.abs(direction[1:])
        names = [repr(self.terms[j]) for j in np.flatnonzero(size > 0.05 * size.max())]
        return ", ".join(names[:6]) + (" and others" if len(names) > 6 else "")

    def require_full_rank(self, method_name: str) -> None:
        n_terms, n_rows = self.x.shape
        if n_rows <= n_terms:
            raise InputError(
                f"{method_name} needs more rows than coefficients, and these data have {n_rows} "
                f"rows for {n_terms}. Leave out some predictors, or use LASSO, SCAD or MCP."
            )
        values, vectors = np.linalg.eigh(self.x @ self.x.T / n_rows)
        if values[0] < _COLLINEAR**2:
            raise InputError(
                f"{method_name} cannot tell these terms apart, because one is a combination of "
                f"the others: {self.terms_in(vectors[:, 0])}. Leave one of them out."
            )
