"""What the lessons on latent traits say beside their charts. Each claim is read off the result."""

import pandas as pd

from adaptive_core.default_priors.latent.factor_prior import (
    factor_prior_variance,
    factor_variance_limits,
)

# A simulated variance has changed only if it moves by this factor, far beyond its error.
_CHANGE = 1.1


def factor_prior_words(factors: int, power: float) -> str:
    added = factor_prior_variance(factors, power).iloc[-1]
    ending = "but they too grow without bound unless the power is above 1."
    if power > 1:
        limits = factor_variance_limits(power)
        ending = (
            f"and however many more are allowed, they tend only to {limits['variance']:.2f} and "
            f"{limits['inclusion']:.2f}."
        )
    return (
        f"With independent priors, {factors} candidates add a variance of **{added['none']:.1f}**: "
        "merely allowing more factors makes the prior expect more extreme answers. The remedies "
        f"add **{added['variance']:.2f}** and **{added['inclusion']:.2f}**, {ending}"
    )


def _course(variances: pd.Series) -> str:
    first, peak, last = variances.iloc[0], variances.max(), variances.iloc[-1]
    start = f"**{first:#.3g}** on the circle"
    end = f"**{last:#.3g}** in {variances.index[-1]} dimensions"
    if peak > _CHANGE * max(first, last):
        return f"rises from {start} to {peak:#.3g}, and then falls to {end}"
    if last > _CHANGE * first:
        return f"rises from {start} to {end}"
    return f"{'falls' if first > _CHANGE * last else 'hardly moves'} from {start} to {end}"


def sphere_prior_words(variances: pd.DataFrame) -> str:
    """For the table of `sphere_prior_variance`."""
    fixed, narrowing = (variances[name] for name in variances)
    has_fallen = fixed.max() > _CHANGE * fixed.iloc[-1]
    ending = ", on its way to zero" if has_fallen else "; the fall to zero lies beyond the chart"
    return (
        "Under von Mises–Fisher priors, enough dimensions put all points about equally far apart, "
        f"and make every vote a coin toss. Here the variance {_course(fixed)}{ending}. If each new "
        f"angle is narrower than the last, it never dies away: it {_course(narrowing)}."
    )
