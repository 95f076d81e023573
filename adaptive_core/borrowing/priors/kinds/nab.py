"""Naive adaptive Bayes, of Boonstra and Barbaro (2020)."""

from adaptive_core.borrowing.priors.kinds.kind import HORSESHOE_SCALES, TRUST, PriorKind


class Nab(PriorKind):
    key, name, rank, colour, dash = "nab", "NAB", 1, "purple", "dashdot"
    help = "NAB (the paper's naive adaptive Bayes) pulls the original effects to their old values."
    in_report = (
        "the naive adaptive Bayes prior (NAB) [2]. It combines a regularized horseshoe [3] with "
        "the historical estimates, weighted by a parameter φ from 0 (ignored) to 1 (used in full)."
    )
    settings = (*TRUST, *HORSESHOE_SCALES, "c_tilde")
    releases, has_eta = (True, True), True
