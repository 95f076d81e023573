"""What sets one prior apart from the others.

Given its hyperparameters, each is N(A beta | m, H) N(beta | 0, Theta), normalized. Nothing here
imports NumPy, so that a command can list the priors at once.
"""

from typing import Any, ClassVar

TRUST = ("phi_mean", "phi_sd")
HORSESHOE_SCALES = ("c", "d", "c_added", "local_df", "global_df")
# At phi = 0 the history's prior has this variance for every coefficient.
_VAGUE_VARIANCE = 225.0


class PriorKind:
    """A prior's hyperparameters, its conditional Gaussian and its words."""

    # Its name in commands and files, its name for readers, and its place in every list.
    key: ClassVar[str]
    name: ClassVar[str]
    rank: ClassVar[int]
    # Whether it is in the paper of Boonstra and Barbaro, or else ours.
    is_published: ClassVar[bool] = True
    # A sentence for the control that chooses it, and its words in the report's methods.
    help: ClassVar[str]
    in_report: ClassVar[str]
    # What its phi means, for whatever shows or sets it.
    phi_meaning: ClassVar[str] = (
        "At φ = 0 the history is ignored, and at 1 it is used in full. φ is not a percentage."
    )
    # A colour of `plots.theme`, and a dash for those who cannot tell it from another.
    colour: ClassVar[str]
    dash: ClassVar[str] = "solid"
    # Whether it stands beside the others even when it is not the one chosen.
    is_always_shown: ClassVar[bool] = True

    # The fields of `Prior` that it uses. With local_df, each coefficient has its own lambda.
    settings: ClassVar[tuple[str, ...]]
    # Whether A is [I P], which allows for the added predictors, or [I 0].
    projects: ClassVar[bool] = False
    # Whether the original terms are pulled to zero at all.
    shrinks_original: ClassVar[bool] = True
    # Whether trusting the history releases the original, and the added, terms from that pull.
    releases: ClassVar[tuple[bool, bool]] = (False, False)
    # Whether eta inflates the history's covariance.
    has_eta: ClassVar[bool] = False
    # The branch of `history_gamma_squared` in stan/functions/priors.stan.
    form: ClassVar[int] = 1
    # Whether H is S plus a multiple of I. Gamma is then taken along the axes of S.
    is_additive: ClassVar[bool] = False

    @property
    def borrows(self) -> bool:
        return "phi_mean" in self.settings

    @property
    def c_meaning(self) -> str:
        if self.shrinks_original:
            return (
                "How hard coefficients are pulled to zero. A smaller c expects fewer real effects."
            )
        return (
            "The typical size of an added coefficient, for one SD of its predictor. A smaller c "
            "pulls them harder to zero, and never pulls the original ones."
        )

    @property
    def automatic_c_meaning(self) -> str:
        if "local_df" in self.settings:
            return "Expect the cube root of the number of terms, less a half, to be real effects."
        return "Use 0.5 divided by the square root of the number of added terms."

    def automatic_c(self, added_terms: int) -> float | None:
        """None for the horseshoe's. A shared scale expects the added terms' joint SD near 1/2."""
        return None if "local_df" in self.settings else 0.5 / max(added_terms, 1) ** 0.5

    def gamma_squared(self, trust: Any, not_phi: Any, variances: Any) -> Any:
        """H is S / outer(gamma, gamma). `trust` is phi / eta, and `variances` are S's."""
        return trust + not_phi * variances / _VAGUE_VARIANCE
