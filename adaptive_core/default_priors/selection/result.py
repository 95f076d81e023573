"""What choosing predictors gives: a fit like any other, and which predictors belong."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from adaptive_core.default_priors.selection.methods import Method
from adaptive_core.design.encoder import Encoder
from adaptive_core.files.names import INTERCEPT
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit

_MIN_DRAWS_FOR_INTERVAL = 40


def predictors_of(encoder: Encoder) -> list[str]:
    """What enters or leaves a model as one: a number, or all the terms of a category."""
    return list(dict.fromkeys(encoder.groups))


def _by_term(encoder: Encoder, by_predictor: pd.Series) -> dict[str, float]:
    return dict(zip(encoder.terms, by_predictor[list(encoder.groups)], strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection(Fit):
    """A model-averaged fit: a coefficient's draw is zero whenever its predictor is out.

    `included` is (chains, draws, predictors). `inclusion_checks` holds Monte Carlo error, ESS
    and R-hat.
    """

    method: Method
    included: NDArray[np.bool_]
    inclusion_checks: pd.DataFrame

    @property
    def _flat_included(self) -> NDArray[np.bool_]:
        return self.included.reshape(-1, self.included.shape[-1])

    @property
    def inclusion(self) -> pd.Series:
        """Each predictor's posterior probability of being in the model."""
        index = pd.Index(predictors_of(self.encoder), name="predictor")
        return pd.Series(self._flat_included.mean(axis=0), index, name="probability")

    def inclusion_summary(self) -> pd.DataFrame:
        return self.inclusion.to_frame().join(self.inclusion_checks)

    def top_models(self, count: int = 10) -> pd.DataFrame:
        """The most visited models: their predictors, size and posterior probability."""
        from adaptive_core.numerics.model_space import visited_models

        models, shares = (part[:count] for part in visited_models(self._flat_included))
        names = np.array(predictors_of(self.encoder), dtype=object)
        columns = {
            "probability": shares,
            "size": models.sum(axis=1),
            "predictors": [tuple(names[model]) for model in models],
        }
        return pd.DataFrame(columns, pd.RangeIndex(1, len(shares) + 1, name="rank"))

    def model_size(self) -> pd.Series:
        """The posterior probability of each number of predictors, forced ones included."""
        sizes = self._flat_included.sum(axis=1)
        shares = np.bincount(sizes, minlength=self.included.shape[-1] + 1) / len(sizes)
        return pd.Series(shares, name="probability").rename_axis("size")

    def odds_ratios(self, *, if_included: bool = False) -> pd.DataFrame:
        """Medians and 90% intervals over all models, or over those that hold the term.

        Medians, because with separated data a coefficient's mean may not exist. A term that
        was hardly ever included has no estimate `if_included`.
        """
        quantiles = np.full((len(self.terms), 3), np.nan)
        for row, draws in zip(quantiles, self.flat_coefficients.T, strict=True):
            kept = draws[draws != 0] if if_included else draws
            if len(kept) >= _MIN_DRAWS_FOR_INTERVAL:
                row[:] = np.quantile(kept, [0.5, 0.05, 0.95])
        with np.errstate(over="ignore"):
            table = pd.DataFrame(np.exp(quantiles), list(self.terms), ["odds_ratio", "q05", "q95"])
        inclusion = pd.Series(_by_term(self.encoder, self.inclusion))
        return table.assign(inclusion=inclusion).rename_axis("term")

    def mean_risks(self, matrices: Array) -> Array:
        return self.risks_of(matrices).mean(axis=0)

    def to_dict(self) -> dict[str, Any]:
        return {
            "inclusion": _by_term(self.encoder, self.inclusion),
            "predictors": self.inclusion_summary().to_dict("index"),
            "top_models": self.top_models().to_dict("records"),
            "model_size": self.model_size().to_list(),
            **super().to_dict(),
        }


@dataclass(frozen=True, eq=False)
class PenalizedFit:
    """Point estimates in natural units, one row an imputation. There is no posterior."""

    encoder: Encoder
    method: Method
    intercepts: Array
    coefficients: Array
    strength: float
    seconds: float
    settings: dict[str, Any]

    @property
    def inclusion(self) -> pd.Series:
        """1 if any of a predictor's terms is kept, else 0; with gaps, the share of imputations."""
        kept = pd.DataFrame(self.coefficients.T != 0).groupby(
            np.array(self.encoder.groups), sort=False
        )
        return kept.any().mean(axis=1).rename("kept").rename_axis("predictor")

    def summary(self) -> pd.DataFrame:
        estimates = [self.intercepts.mean(), *self.coefficients.mean(axis=0)]
        terms = pd.Index([INTERCEPT, *self.encoder.terms], name="term")
        return pd.DataFrame({"estimate": estimates}, terms)

    def mean_risks(self, matrices: Array) -> Array:
        return expit(matrices @ self.coefficients.T + self.intercepts).mean(axis=(0, 2))

    def predict(self, rows: Any) -> pd.DataFrame:
        """Each row's risk. `rows` is a DataFrame or a file."""
        risks = self.mean_risks(self.encoder.matrices(rows))
        same_rows = isinstance(rows, pd.DataFrame) and len(rows) == len(risks)
        return pd.DataFrame({"mean": risks}, rows.index if same_rows else None)

    def to_dict(self) -> dict[str, Any]:
        table = self.summary().rename(columns={"estimate": "mean"}).assign(sd=None)
        return {
            "inclusion": _by_term(self.encoder, self.inclusion),
            "intercept": table.iloc[0].to_dict(),
            "coefficients": table.iloc[1:].to_dict("index"),
            "diagnostics": {"strength": self.strength, "seconds": self.seconds},
            "settings": self.settings,
        }
