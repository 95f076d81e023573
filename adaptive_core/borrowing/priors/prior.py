"""The settings of a prior, and the constants that the paper fixes."""

import math
from dataclasses import asdict, dataclass, replace
from numbers import Real
from typing import Any

from adaptive_core.borrowing.priors.kinds import KINDS, PriorKind
from adaptive_core.errors import InputError

METHOD_NAMES = {key: kind.name for key, kind in KINDS.items()}
PRESETS = {
    "agnostic": {"phi_mean": 0.5, "phi_sd": 2.5},
    "optimist": {"phi_mean": 1.0, "phi_sd": 0.25},
}
SLIDER_RANGES = {"phi_mean": (0.0, 1.0), "phi_sd": (0.0, 3.0), "c": (1e-4, 10.0), "d": (0.5, 50.0)}
DEFAULT_SEED = 1

DEFAULT_SLAB = 15.0
# The half-normal scale of the SD between centres, and the degrees of freedom of a half-t sigma.
CENTRE_SCALE, SIGMA_DF = 0.5, 3
ETA_SHAPE = 2.5
TILDE_SHAPE = 0.5

_SCALE = (1e-8, 1e4)
_ALLOWED = {
    "phi_mean": (0.0, 1.0),
    "phi_sd": (0.0, 1e4),
    "c": _SCALE,
    "c_added": _SCALE,
    "c_tilde": _SCALE,
    "d": (1e-3, 1e4),
    "local_df": (0.5, 1e3),
    "global_df": (0.5, 1e3),
}
_CHOICES = {"method": tuple(KINDS), "projection": ("linear", "imputed")}


@dataclass(frozen=True)
class Prior:
    """A regularized horseshoe, or an adaptive prior that borrows from history.

    Args:
        method: The paper's "sab", "nab" or "horseshoe", or our "drift" or "power". Left out, it is
            SAB, or drift for a history with no standard errors.
        phi_mean: The mean of phi's normal prior, which is truncated to [0, 1].
        phi_sd: Its SD; 0 fixes phi.
        c: The global scale; None lets the method choose it.
        d: The slab's scale.
        c_added: A separate global scale for the added predictors.
        c_tilde: The scale of NAB's extra shrinkage of the added predictors.
        local_df: Degrees of freedom of each half-t local scale.
        global_df: Degrees of freedom of the half-t global scale.
        projection: How P is found, "linear" or "imputed".
    Example:
        >>> ac.fit(study, ac.Prior("sab", phi_mean=1, phi_sd=0.25))
    """

    method: str = ""
    phi_mean: float = PRESETS["agnostic"]["phi_mean"]
    phi_sd: float = PRESETS["agnostic"]["phi_sd"]
    c: float | None = None
    d: float = DEFAULT_SLAB
    c_added: float | None = None
    c_tilde: float = 0.05
    local_df: float = 1.0
    global_df: float = 1.0
    projection: str = "linear"

    def __post_init__(self) -> None:
        object.__setattr__(self, "_names_method", bool(self.method))
        object.__setattr__(self, "method", self.method or "sab")
        for name, choices in _CHOICES.items():
            choice = str(getattr(self, name)).lower()
            if choice not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {choice!r}.")
            object.__setattr__(self, name, choice)
        for name, (low, high) in _ALLOWED.items():
            value = getattr(self, name)
            if value is None and name in ("c", "c_added"):
                continue
            if not isinstance(value, Real) or math.isnan(value) or not low <= float(value) <= high:
                raise InputError(
                    f"{name} must be a number from {low:g} to {high:g}, not {value!r}."
                )
            object.__setattr__(self, name, float(value))

    @property
    def names_method(self) -> bool:
        return bool(vars(self)["_names_method"])

    @property
    def kind(self) -> PriorKind:
        return KINDS[self.method]

    @property
    def borrows(self) -> bool:
        return self.kind.borrows

    @property
    def sliders(self) -> list[str]:
        return [name for name in SLIDER_RANGES if name in self.kind.settings]

    @property
    def samples_phi(self) -> bool:
        return self.borrows and self.phi_sd > 0

    @property
    def description(self) -> str:
        """The method and the sliders, in a few words."""
        trust = f" φ {self.phi_mean:g} ± {self.phi_sd:g}," if self.borrows else ""
        c = "auto" if self.c is None else f"{self.c:.2g}"
        return f"{self.kind.name}{trust} c {c}, d {self.d:g}"

    def to_dict(self) -> dict[str, Any]:
        """The keywords that give this prior again, with a method only if one was named."""
        return {k: v for k, v in asdict(self).items() if k != "method" or self.names_method}

    def with_settings(self, **settings: Any) -> "Prior":
        settings.setdefault("method", self.method if self.names_method else "")
        return replace(self, **settings)

    def for_method(self, method: str) -> "Prior":
        """These settings under `method`. The horseshoe has no phi, so its fits can be shared."""
        unused = {} if KINDS[method].borrows else PRESETS["agnostic"]
        return self.with_settings(method=method, **unused)


NO_BORROWING = Prior("horseshoe")
