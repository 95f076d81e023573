"""How close reweighted answers are to direct refits, at corners and inside the sliders' ranges."""

import argparse

import numpy as np
from scipy import stats

import adaptive_core as ac
from adaptive_core.borrowing.priors.prior import SLIDER_RANGES
from benchmarks.measure import Table
from benchmarks.studies import add_cases_option, chosen_studies


def random_setting(name: str, rng: np.random.Generator) -> float:
    """A uniformly random position of a slider, in its steps."""
    low, high = SLIDER_RANGES[name]
    if name in ("c", "d"):
        return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.2g}")
    return int(rng.integers(round(20 * high) + 1)) / 20


def largest_gaps(quick: ac.Fit, direct: ac.Fit) -> list[float]:
    """In means (in SDs) and in SDs (as a share): as found, and less two Monte Carlo errors."""
    ours, theirs = quick.summary()[1:], direct.summary()[1:]
    error = np.sqrt(1 / ours["ess_bulk"] + 1 / theirs["ess_bulk"])
    # A coefficient that is mostly shrunk to zero has heavy tails, and so an uncertain SD.
    sd_error = error * np.sqrt(stats.kurtosis(direct.flat_coefficients, fisher=False) - 1) / 2
    means = (ours["mean"] - theirs["mean"]).abs() / theirs["sd"]
    sds = (ours["sd"] / theirs["sd"] - 1).abs()
    return [means.max(), (means - 2 * error).max(), sds.max(), (sds - 2 * sd_error).max()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_cases_option(parser)
    parser.add_argument("--points", type=int, default=4, help="corners, and as many inner points")
    arguments, rng = parser.parse_args(), np.random.default_rng(1)
    ends = SLIDER_RANGES | {"phi_sd": (0.2, 3.0)}
    table = Table(
        "Case",
        "Method",
        "Reweighted",
        "Largest gap in means (SD)",
        "Beyond 2 MCSE",
        "Largest gap in SDs",
        "Beyond 2 MCSE",
    )
    for index, (name, study) in enumerate(chosen_studies(arguments).items()):
        method, gaps = ("sab", "nab")[index % 2], []
        corners = [
            {k: float(rng.choice(v)) for k, v in ends.items()} for _ in range(arguments.points)
        ]
        inner = [{k: random_setting(k, rng) for k in ends} for _ in range(arguments.points)]
        for settings in corners + inner:
            prior = ac.Prior(method).with_settings(**settings)
            quick = ac.posterior(study, prior)
            if quick.reweighted:
                gaps.append(largest_gaps(quick, ac.fit(study, prior, seed=2)))
        table.row(name, method, f"{len(gaps)} of {2 * arguments.points}", *np.max(gaps, axis=0))


if __name__ == "__main__":
    main()
