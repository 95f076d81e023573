"""What the lessons on borrowing say beside their charts. Each claim is read off the result."""

import pandas as pd

from adaptive_core.ui.lessons.borrowing_models import OLD_EFFECT

# Log odds ratios closer than this are called the same.
_NEGLIGIBLE = 0.03


def _signed(value: float) -> str:
    return f"{round(value, 2) + 0.0:+.2f}"


def shrinkage_words(curve: pd.DataFrame, escaping: float) -> str:
    """`escaping` is how many of 10 coefficients the prior expects to be left unshrunk."""
    small, large = curve.iloc[12], curve.iloc[-1]
    moral = {
        (True, False): "The small one loses most of its size, and the large one keeps most.",
        (True, True): "Here both lose most of their size.",
        (False, False): "Here both keep most of their size.",
        (False, True): "Here only the large one loses most of its size.",
    }[small["kappa"] > 0.5, large["kappa"] > 0.5]
    return (
        f"An estimate of {small['estimate']:.1f} becomes **{small['mean']:.2f}**, and one of "
        f"{large['estimate']:.1f} becomes **{large['mean']:.2f}**. {moral} Of 10 coefficients, "
        f"this prior expects **{escaping:.1f}** to escape shrinkage."
    )


def drift_words(curves: dict[str, pd.DataFrame], estimate: float, n_new: int) -> str:
    row = (curves["adaptive"]["estimate"] - estimate).abs().idxmin()
    adaptive, pooled = curves["adaptive"].loc[row], curves["pooled"].loc[row]
    undrifted = f", against {curves['adaptive']['phi'].iloc[0]:.2f} with no drift" if row else ""
    return (
        f"At an estimate of {estimate:.2f}, φ averages **{adaptive['phi']:.2f}**{undrifted}. The "
        f"updated effect is **{adaptive['mean']:.2f}**, with an SD of {adaptive['sd']:.2f}; the "
        f"current data alone have an SD of {(4 / n_new) ** 0.5:.2f}. Pooling all the patients "
        f"would give **{pooled['mean']:.2f}**."
    )


def projection_words(table: pd.DataFrame) -> str:
    """For the table of `projection_lesson`: who misses, and if it is SAB, why."""
    old, error = table["mean"]["history"], table["error"]
    link = "and the old model comes close, at"
    if abs(error["history"]) >= _NEGLIGIBLE:
        link = "yet the old model, free of noise, reports"
    words = (
        f"The true effect is {OLD_EFFECT}, {link} **{old:.2f}**. NAB is off by "
        f"**{_signed(error['nab'])}** and SAB by **{_signed(error['sab'])}**"
    )
    lead = abs(error["nab"]) - abs(error["sab"])
    if lead >= _NEGLIGIBLE:
        return f"{words}, so SAB comes closer."
    if lead > -_NEGLIGIBLE:
        return f"{words}, so neither has a real advantage."
    return f"{words}, so here SAB is the one that misses.\n\n{_why_sab_misses(table)}"


def _why_sab_misses(table: pd.DataFrame) -> str:
    history, sab = table.loc["history"], table.loc["sab"]
    if abs(sab["flattening"]) < abs(sab["error"]) / 2:
        return (
            "The horseshoe shrinks both effects, and that accounts for "
            f"{_signed(sab['error'] - sab['flattening'])} of the error. SAB takes from the history "
            "only a sum of the two, so the history cannot say how to divide it."
        )
    expected = history["mean"] - history["flattening"]
    words = (
        f"SAB expects the old number to be {expected:.2f}: the true effect, plus what the added "
        "predictor passes on. But leaving out a predictor also flattens an odds ratio, here to "
        f"{history['mean']:.2f}. SAB does not allow for that, and it accounts for "
        f"{_signed(sab['flattening'])} of the error."
    )
    if abs(history["error"]) < abs(expected - OLD_EFFECT) / 2:
        words += " NAB is in luck: the flattening offsets the old model's other bias."
    return words
