"""Compare models by how well they predict what is left out of the fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd

from adaptive_core import progress
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.inference.weights import MAX_PARETO_K, smoothed_weights
from adaptive_core.numerics.types import Array

# No draw's weight is this many times the mean, so smoothing would change nothing that matters.
_TAME = 5.0
_CLEAR_ERRORS = 2.0


@dataclass(frozen=True)
class Predictive:
    """Leave-one-out log scores of independent units, each standing for `counts` such units.

    `unreliable` is the share of left-out observations whose Pareto k is over 0.7. `dic` is the
    in-sample log predictive density less twice the posterior variance of the log-likelihood.
    """

    scores: Array = field(repr=False)
    counts: Array = field(repr=False)
    unreliable: float
    dic: float

    @property
    def elpd(self) -> float:
        return float(self.scores @ self.counts)

    def error_of(self, scores: Array) -> float:
        """The standard error of the total of `scores`."""
        mean = np.average(scores, weights=self.counts)
        return float(np.sqrt(self.counts @ (scores - mean) ** 2))

    def to_dict(self) -> dict[str, float]:
        return {
            "elpd": self.elpd,
            "se": self.error_of(self.scores),
            "dic": self.dic,
            "unreliable": self.unreliable,
        }


def leave_each_out(log_likelihood: Array) -> tuple[Array, Array, np.ndarray]:
    """For (observations, draws): left-out and in-sample log scores, and which are unsure."""
    lowest = log_likelihood.min(axis=1, keepdims=True)
    mean_weight = np.exp(lowest - log_likelihood).mean(axis=1, dtype=float)
    left_out = lowest[:, 0] - np.log(mean_weight)
    highest = log_likelihood.max(axis=1, keepdims=True)
    relative = np.exp(log_likelihood - highest)
    unsure = np.zeros(len(left_out), bool)
    for row in np.flatnonzero(mean_weight * _TAME < 1):
        progress.report()
        weights, k = smoothed_weights(-log_likelihood[row].astype(float))
        left_out[row] = highest[row, 0] + np.log(max(weights @ relative[row], 1e-300))
        unsure[row] = k > MAX_PARETO_K
    return left_out, highest[:, 0] + np.log(relative.mean(axis=1, dtype=float)), unsure


class Compared(Protocol):
    @property
    def predictive(self) -> Predictive: ...
    @property
    def diagnostics(self) -> Diagnostics: ...
    @property
    def title(self) -> str: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    def to_dict(self) -> dict[str, Any]: ...


F = TypeVar("F", bound=Compared)


@dataclass(frozen=True)
class Comparison(Generic[F]):
    """Fits of several models to the same responses."""

    fits: Mapping[str, F]

    @property
    def best(self) -> str:
        """The model with the highest score. Only `verdict` says whether that means anything."""
        scores = [fit.predictive.elpd for fit in self.fits.values()]
        return list(self.fits)[np.nan_to_num(scores, nan=-np.inf).argmax()]

    @property
    def failed(self) -> list[str]:
        """The models whose chains failed their checks, or whose score is not a number."""
        table = self.table()
        return list(table.index[~(table["checks_passed"] & np.isfinite(table["elpd"]))])

    @property
    def diagnostics(self) -> Diagnostics:
        return Diagnostics.worst([fit.diagnostics for fit in self.fits.values()])

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for fit in self.fits.values() for note in fit.notes))

    def table(self) -> pd.DataFrame:
        """Best first. `difference` is from the best, and higher is better throughout."""
        best, rows = self.fits[self.best].predictive, {}
        for name, fit in self.fits.items():
            rows[name] = {
                "difference": fit.predictive.elpd - best.elpd,
                "difference_se": best.error_of(fit.predictive.scores - best.scores),
                **fit.predictive.to_dict(),
                "checks_passed": fit.diagnostics.ok,
            }
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
        return table.sort_values("elpd", ascending=False)

    @property
    def verdict(self) -> str:
        table = self.table()
        if len(table) == 1:
            return ""
        if failed := self.failed:
            titles = " and ".join(f"“{self.fits[name].title}”" for name in failed)
            return f"There is no verdict, because the scores of {titles} cannot be trusted."
        first, second = (self.fits[name].title for name in table.index[:2])
        gap, error = -table["difference"].iloc[1], table["difference_se"].iloc[1]
        margin = f"{gap:,.1f} in log score, standard error {error:,.1f}"
        if gap > max(_CLEAR_ERRORS * error, _CLEAR_ERRORS):
            return f"“{first}” predicts best, ahead of “{second}” by {margin}."
        return f"The data cannot separate “{first}” from “{second}” ({margin})."

    def to_dict(self) -> dict[str, Any]:
        return {
            "best": self.best,
            "verdict": self.verdict,
            "comparison": self.table().to_dict("index"),
            "models": {name: fit.to_dict() for name, fit in self.fits.items()},
            "diagnostics": self.diagnostics.to_dict(),
            "notes": self.notes,
        }
