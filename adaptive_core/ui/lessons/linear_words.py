"""What the lessons on linear models say beside their charts. Each claim is read off the result."""

from collections.abc import Iterable, Mapping

import numpy as np

from adaptive_core.default_priors.linear.comparison import TRUTHS, RmseComparison
from adaptive_core.default_priors.linear.priors import TITLES, ShrinkagePrior
from adaptive_core.default_priors.linear.signal_path import SIGNALS
from adaptive_core.default_priors.linear.vague import WIDTHS, TrainedPaths
from adaptive_core.numerics.types import Array

_SHARED_SCALE = (ShrinkagePrior.g, ShrinkagePrior.hyper_g_n)
# Slopes closer than this, in noise SDs, are called the same.
_NEGLIGIBLE = 0.01


def _joined(words: Iterable[str]) -> str:
    *rest, last = words
    return f"{', '.join(rest)} and {last}" if rest else last


def written_width(index: int) -> str:
    return f"{float(f'{WIDTHS[index]:.2g}'):,.10g}"


def vague_words(path: Array) -> str:
    """For the log Bayes factor at each of `WIDTHS`."""
    favouring = np.flatnonzero(path > 0)
    if not len(favouring):
        here = "Here it wins at every width."
    elif favouring[-1] + 1 < len(path):
        here = f"Here it wins from an SD of {written_width(favouring[-1] + 1)} on."
    else:
        here = "These data are so strong that it takes a wider prior than the chart shows."
    return (
        "A Bayes factor rewards the model that predicted the data. A vague prior bets on absurd "
        "slopes, so once it is wide enough the smaller model wins **whatever the data say**. "
        f"{here} Above the dotted line, the data favour the tested predictors."
    )


def trained_words(trained: TrainedPaths) -> str:
    limit = trained.limits_of_paths[len(trained.paths) // 2]
    settled = 1 + np.flatnonzero(np.abs(trained.median_path - limit) > np.log(1.1)).max(initial=-1)
    here = "For the median sample that takes a wider prior than the chart shows."
    if settled < len(WIDTHS):
        here = f"From an SD of {written_width(settled)} on, it moves the median by 10% at most."
    return (
        f"Update the same prior on {trained.rows_each} rows, the fewest that fit the larger "
        f"model, and test on the rest. Once the prior is wide enough, its width cancels. {here} "
        "**Which rows?** See *Real samples*."
    )


def pull_words(pulls: Mapping[str, Array]) -> str:
    """For how far each prior pulls in the growing slope."""
    fixed = pulls[ShrinkagePrior.g][-1]
    most = max(abs(pull[-1]) for prior, pull in pulls.items() if prior != ShrinkagePrior.g)
    words = (
        "The g-prior takes a fixed share, so its bias grows without limit: it is "
        f"{fixed:.2f} at an estimate of {SIGNALS[-1]:.0f}. "
    )
    if most < fixed / 4:
        words += f"**Heavy tails let a large signal go:** there the rest are within {most:.2f}."
    else:
        words += (
            f"Heavy tails would let a lone signal go, yet there they move it by up to {most:.2f}. "
            "**The predictors are correlated, so slope 1 makes up for what is done to slope 2.**"
        )
    if min(pull.min() for pull in pulls.values()) < -_NEGLIGIBLE:
        words += " Below zero, slope 1 ends up larger than its estimate."
    return words


def _fate(mean: float, estimate: float) -> str:
    if abs(mean - estimate) < _NEGLIGIBLE:
        return "leave it alone"
    if mean > estimate:
        return "push it up"
    return "push it below zero" if mean <= -_NEGLIGIBLE else "keep shrinking it"


def neighbour_words(neighbours: Mapping[str, Array], estimate: float) -> str:
    """For where each prior puts the second slope, whose least-squares `estimate` stays fixed."""
    fates: dict[str, list[str]] = {}
    for prior, means in neighbours.items():
        if prior not in _SHARED_SCALE:
            named = f"{TITLES[prior]} ({round(means[-1], 2) + 0.0:.2f})"
            fates.setdefault(_fate(means[-1], estimate), []).append(named)
    shared = "An estimate of zero (dotted) has nothing to shrink."
    if estimate > 0:
        shared = (
            "Under hyper-g/n the slopes share one scale, so a large signal frees its neighbour "
            "too (dotted: no shrinkage)."
        )
    local = "; and ".join(f"**{fate}** under {_joined(names)}" for fate, names in fates.items())
    return f"{shared} With slope 1 at {SIGNALS[-1]:.0f}, local scales {local}."


def rmse_words(result: RmseComparison) -> str:
    """A difference counts only if it stands out from the spread between data sets."""
    unbeaten = [
        TITLES[prior]
        for prior in ShrinkagePrior
        if not any(result.beats(t, other, prior) for t in TRUTHS for other in ShrinkagePrior)
    ]
    words = "**No prior wins everywhere.**"
    if unbeaten:
        words = f"**On neither truth does any prior clearly beat {' or '.join(unbeaten)}.**"
    local, shared = ShrinkagePrior.horseshoe, ShrinkagePrior.hyper_g_n
    words += " Set the horseshoe's local scales against the one scale of hyper-g/n."
    for truth, when in zip(TRUTHS, ("most slopes are zero", "none is"), strict=True):
        effect = "make no clear difference"
        if result.beats(truth, local, shared):
            effect = "pay"
        elif result.beats(truth, shared, local):
            effect = "cost"
        rmse = result.table["rmse"][truth]
        words += f" When {when}, they {effect} ({rmse[local]:.3f} against {rmse[shared]:.3f})."
    return f"{words} The Pólya tree is meant to hedge, by learning whether the scales are alike."
