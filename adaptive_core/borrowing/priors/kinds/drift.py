"""The drift prior: old effects seldom vanish, but they may move a little.

It is a commensurate prior (Hobbs and others, 2011) with SAB's projection.
"""

from typing import Any

from adaptive_core.borrowing.priors.kinds.kind import TRUST, PriorKind

# The SD of an effect's drift at phi = 1/2, for one SD of its predictor, and that SD's limits.
_TYPICAL, _LEAST, _MOST = 0.07, 0.001, 15.0


class Drift(PriorKind):
    key, name, rank, colour = "drift", "Drift", 3, "red"
    is_published = False
    help = (
        "Drift (ours) expects each old effect to have moved a little, and learns how far. It never "
        "pulls an old effect to zero, and needs no standard errors."
    )
    in_report = (
        "the drift prior. It is this software's own, and is not in [2]: a commensurate prior with "
        "SAB's allowance for the added predictors. Each original coefficient may differ from its "
        "historical value by that value's sampling error and by a normal drift with SD "
        "0.07 (1 − φ)/φ. The added coefficients share one half-Cauchy scale."
    )
    phi_meaning = (
        "φ says how far the old effects may have moved, for one SD of a predictor: not at all at "
        f"1, by about {_TYPICAL:g} at 0.5, and by any amount near 0."
    )
    settings = (*TRUST, "c", "d", "global_df", "projection")
    projects, shrinks_original, form, is_additive = True, False, 2, True

    def gamma_squared(self, trust: Any, not_phi: Any, variances: Any) -> Any:
        sd = (_TYPICAL * not_phi / (trust + 1e-300)).clip(_LEAST, _MOST)
        return 1 / (variances + sd**2)
