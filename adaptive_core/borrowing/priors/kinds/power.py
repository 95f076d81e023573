"""The normalized power prior, in its normal approximation."""

from adaptive_core.borrowing.priors.kinds.kind import TRUST, PriorKind


class Power(PriorKind):
    key, name, rank, colour, dash = "power", "Power", 4, "yellow", "dash"
    is_published = False
    help = "Power (our version) counts each old patient as a fraction φ of a new one."
    in_report = (
        "a normalized power prior in its normal approximation. This version is the software's own, "
        "and is not in [2]. The historical covariance is divided by φ, with SAB's allowance for "
        "the added predictors, whose coefficients share one half-Cauchy scale."
    )
    phi_meaning = "Each old patient counts as a fraction φ of a new one: none at 0, and one at 1."
    settings = (*TRUST, "c", "d", "global_df", "projection")
    projects, shrinks_original, is_always_shown = True, False, False
