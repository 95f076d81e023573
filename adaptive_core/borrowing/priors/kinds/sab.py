"""Sensible adaptive Bayes, of Boonstra and Barbaro (2020)."""

from adaptive_core.borrowing.priors.kinds.kind import HORSESHOE_SCALES, TRUST, PriorKind


class Sab(PriorKind):
    key, name, rank, colour = "sab", "SAB", 2, "blue"
    help = (
        "SAB (the paper's sensible adaptive Bayes) pulls the original effects to their old values, "
        "allowing for how the added predictors change them."
    )
    in_report = (
        "the sensible adaptive Bayes prior (SAB) [2]. It combines a regularized horseshoe [3] with "
        "the historical estimates, weighted by a parameter φ from 0 (ignored) to 1 (used in full), "
        "and allows for how the added predictors change the original coefficients."
    )
    settings = (*TRUST, *HORSESHOE_SCALES, "projection")
    projects, releases, has_eta = True, (True, False), True
