"""The methods on offer, and what tells one from another."""

import math
from dataclasses import dataclass

from adaptive_core.errors import check_choice


@dataclass(frozen=True)
class Traits:
    """Everything that tells one prior or penalty from another."""

    name: str
    # The prior is trained on imaginary outcomes, and not on the real ones.
    imaginary: bool = False
    # The real likelihood is replaced by its Laplace approximation.
    laplace_likelihood: bool = False
    # The imaginary likelihood is tempered as it is, with no Laplace step; so may its reference be.
    power_likelihood: bool = False
    tempered_reference: bool = False
    flat_intercept: bool = False
    # A power likelihood does not: separation voids its approximate normalizing constant.
    survives_separation: bool = False
    # The sizes, in strengths, between which a penalty's slope falls from the LASSO's to nothing.
    taper: tuple[float, float] | None = None


_TRAITS = {
    "lpep": Traits("LPEP", imaginary=True, survives_separation=True),
    "lpep-l": Traits("LPEP-L", imaginary=True, laplace_likelihood=True),
    "lcl": Traits("LCL", laplace_likelihood=True, flat_intercept=True),
    "lce": Traits("LCE"),
    "crpep": Traits("CRPEP", imaginary=True, power_likelihood=True),
    "drpep": Traits("DRPEP", imaginary=True, power_likelihood=True, tempered_reference=True),
    "lasso": Traits("LASSO", taper=(0.0, math.inf)),
    "scad": Traits("SCAD", taper=(1.0, 3.7)),
    "mcp": Traits("MCP", taper=(0.0, 3.0)),
}
PRIORS = {key: traits.name for key, traits in _TRAITS.items() if not traits.taper}
PENALTIES = {key: traits.name for key, traits in _TRAITS.items() if traits.taper}
NAMES = PRIORS | PENALTIES
DELTAS = {"n": "δ = n", "hyper-g-n": "hyper-g/n", "robust": "robust"}
MODEL_PRIORS = {"beta-binomial": "Beta-binomial", "uniform": "Uniform"}


@dataclass(frozen=True)
class Method:
    """A prior or a penalty for choosing predictors.

    Args:
        prior: A prior of `select`, or a penalty of `fit_penalized`.
        delta: As in `select`, for priors only.
        model_prior: As in `select`, for priors only.
    Example:
        >>> ac.cross_validate_selection(cohort, ac.Method("lpep", delta="robust"))
    """

    prior: str = "lpep"
    delta: str = "n"
    model_prior: str = "beta-binomial"

    def __post_init__(self) -> None:
        check_choice("The prior", self.prior, NAMES)
        check_choice("The prior on delta", self.delta, DELTAS)
        check_choice("The model prior", self.model_prior, MODEL_PRIORS)

    @property
    def name(self) -> str:
        return NAMES[self.prior]

    @property
    def label(self) -> str:
        return self.name if self.penalized else f"{self.name}, {DELTAS[self.delta]}"

    @property
    def penalized(self) -> bool:
        return self.prior in PENALTIES

    @property
    def traits(self) -> Traits:
        return _TRAITS[self.prior]

    @property
    def samples_delta(self) -> bool:
        return self.delta != "n"

    def to_dict(self) -> dict[str, str]:
        if self.penalized:
            return {"prior": self.prior}
        return {"prior": self.prior, "delta": self.delta, "model_prior": self.model_prior}
