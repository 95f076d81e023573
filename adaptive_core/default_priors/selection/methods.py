"""The methods on offer, and what tells one from another."""

from collections.abc import Collection
from dataclasses import dataclass

from adaptive_core.errors import InputError

PRIORS = {
    "lpep": "LPEP",
    "lpep-l": "LPEP-L",
    "lcl": "LCL",
    "lce": "LCE",
    "crpep": "CRPEP",
    "drpep": "DRPEP",
}
PENALTIES = {"lasso": "LASSO", "scad": "SCAD", "mcp": "MCP"}
NAMES = PRIORS | PENALTIES
DELTAS = {"n": "δ = n", "hyper-g-n": "hyper-g/n", "robust": "robust"}
MODEL_PRIORS = {"beta-binomial": "Beta-binomial", "uniform": "Uniform"}


def _require_one_of(setting: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"The {setting} must be one of {', '.join(choices)}, not {value!r}.")


@dataclass(frozen=True)
class Method:
    """A prior or a penalty. `delta` and `model_prior` apply to priors only."""

    prior: str = "lpep"
    delta: str = "n"
    model_prior: str = "beta-binomial"

    def __post_init__(self) -> None:
        _require_one_of("prior", self.prior, NAMES)
        _require_one_of("prior on delta", self.delta, DELTAS)
        _require_one_of("model prior", self.model_prior, MODEL_PRIORS)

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
    def imaginary(self) -> bool:
        """Whether the prior is trained on imaginary outcomes, and not on the real ones."""
        return self.prior in ("lpep", "lpep-l", "crpep", "drpep")

    @property
    def laplace_likelihood(self) -> bool:
        """Whether the real likelihood is replaced by its Laplace approximation."""
        return self.prior in ("lpep-l", "lcl")

    @property
    def power_likelihood(self) -> bool:
        """Whether the imaginary likelihood is tempered as it is, with no Laplace step."""
        return self.prior in ("crpep", "drpep")

    @property
    def needs_finite_mle(self) -> bool:
        """CRPEP and DRPEP do too: separation voids their approximate normalizing constant."""
        return self.prior in PRIORS and self.prior != "lpep"

    def to_dict(self) -> dict[str, str]:
        if self.penalized:
            return {"prior": self.prior}
        return {"prior": self.prior, "delta": self.delta, "model_prior": self.model_prior}
