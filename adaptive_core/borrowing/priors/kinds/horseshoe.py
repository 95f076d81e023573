"""The regularized horseshoe of Piironen and Vehtari (2017)."""

from adaptive_core.borrowing.priors.kinds.kind import HORSESHOE_SCALES, PriorKind


class Horseshoe(PriorKind):
    key, name, rank, colour = "horseshoe", "Horseshoe", 0, "orange"
    help = "The horseshoe (the paper's baseline) uses the current data alone."
    in_report = "a regularized horseshoe prior [3], which takes nothing from the historical model."
    settings = HORSESHOE_SCALES
