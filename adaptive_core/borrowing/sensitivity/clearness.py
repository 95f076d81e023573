"""Whether an effect is clear, allowing for the sampling error of the draws that say so."""

import numpy as np

from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.study.contrasts import Contrasts

VARIES, UNCLEAR = "goes both ways", "unclear"
BORDERLINE, UNTESTED, UNKNOWN = "borderline", "untested", "unknown"

# In Monte Carlo standard errors. A sweep looks at many priors, so it takes three to be sure of a
# change. Two are enough to say how far a sure change reaches.
SURE, LIKELY = 3.0, 2.0
_TAIL = 0.05


def clear_words(effects: Contrasts) -> tuple[str, str, str]:
    """The conclusions that have a direction: up, down and both."""
    return f"raises {effects.family.subject}", f"lowers {effects.family.subject}", VARIES


def side(margin: Array, error: Array, errors: float) -> Array:
    """1 or -1 where `margin` is over so many `errors` from zero, and 0 where it is within them."""
    return np.sign(margin) * (np.abs(margin) > errors * error) + 0 * error


def chances_of_rise(fit: Fit, effects: Contrasts) -> Array:
    """The chance that each of `effects.with_halves` is positive, and its error; NaN if it failed.

    A 90% interval excludes 0 when this is over 95% or under 5%. It is judged in place of the
    limit, whose own error is far from even near the horseshoe's spike at zero.
    """
    signs = (fit.flat_coefficients @ effects.with_halves.T > 0).astype(float)
    chances = np.array([signs.mean(axis=0), fit.monte_carlo_errors(signs)[:, 0]])
    return chances if fit.diagnostics.ok else chances * np.nan


def conclusions_from(chances: Array, effects: Contrasts, errors: float = SURE) -> list[str]:
    """A word for each effect."""
    (chance, error), each = chances, range(len(effects.each))
    owners = np.array([*each, *(at for at in each for _ in effects.each[at].halves)])
    rises, falls = (
        np.array([sides[owners == at].max() for at in each])
        for margin in (chance - (1 - _TAIL), _TAIL - chance)
        for sides in [side(margin, error, errors)]
    )
    raises, lowers, _ = clear_words(effects)
    cases = {
        UNKNOWN: np.isnan(rises),
        UNTESTED: np.array([effect.untested for effect in effects.each]),
        BORDERLINE: rises * falls == 0,
        VARIES: (rises > 0) & (falls > 0),
        raises: rises > 0,
        lowers: falls > 0,
    }
    return list(map(str, np.select(list(cases.values()), list(cases), UNCLEAR)))
