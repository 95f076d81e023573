"""Summaries of the study of choosing predictors, beside the figures that were published.

Those are from A. Rodríguez, "Default Priors and Robust Estimation for Generalized Linear
Models" (O'Bayes, 2022): 100 data sets a cell, and chains of 141,000 iterations.
"""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import betaincinv, stdtrit

from adaptive_core.default_priors.selection.methods import Method
from adaptive_core.simulation.selection_design import CORRELATIONS, METHODS, TRUE_SIZES
from adaptive_core.simulation.store import RECORDED_FOLDER, Run, load_run

RECORDED = RECORDED_FOLDER / "selection.json.gz"
KEYS = ["true_size", "correlation", "method"]
MEASURES = {"map_hits": "MAP hits (%)", "f1": "F1 score", "amse": "AMSE × 1,000"}

# Each row runs through the true sizes, and within each the two correlations.
_PUBLISHED_HITS = {
    ("lpep", "n"): (99, 100, 45, 4, 18, 0, 0, 0),
    ("lce", "n"): (100, 100, 45, 5, 8, 0, 0, 0),
    ("lcl", "n"): (100, 100, 46, 4, 11, 0, 0, 0),
    ("lpep", "robust"): (99, 100, 53, 6, 15, 0, 0, 0),
    ("lce", "robust"): (99, 100, 45, 6, 0, 0, 0, 0),
    ("lcl", "robust"): (100, 100, 46, 6, 2, 0, 0, 0),
    ("lpep", "hyper-g-n"): (98, 100, 50, 5, 17, 0, 0, 0),
    ("lce", "hyper-g-n"): (97, 99, 25, 4, 0, 0, 0, 0),
    ("lcl", "hyper-g-n"): (65, 78, 3, 0, 0, 0, 0, 0),
    ("lasso",): (59, 65, 0, 0, 0, 0, 0, 0),
    ("scad",): (57, 59, 0, 0, 0, 0, 0, 0),
    ("mcp",): (73, 66, 8, 0, 3, 0, 0, 0),
}
_PUBLISHED_AMSE = {
    ("lpep", "n"): (0.11, 0.10, 2.91, 7.67, 7.09, 17.67, 14.70, 33.90),
    ("lce", "n"): (0.11, 0.10, 3.06, 7.78, 7.64, 18.44, 16.11, 36.47),
    ("lcl", "n"): (0.10, 0.10, 2.87, 7.68, 6.78, 18.17, 16.22, 36.43),
    ("lpep", "robust"): (0.12, 0.10, 2.62, 6.87, 6.04, 14.07, 13.38, 24.03),
    ("lce", "robust"): (0.12, 0.11, 4.83, 7.80, 47.30, 23.30, 96.14, 52.80),
    ("lcl", "robust"): (0.10, 0.10, 8.86, 8.44, 214.63, 60.56, 275.93, 115.58),
    ("lpep", "hyper-g-n"): (0.16, 0.14, 2.70, 6.89, 6.12, 14.76, 13.03, 24.86),
    ("lce", "hyper-g-n"): (0.23, 0.13, 6.71, 8.90, 38.54, 26.25, 51.48, 44.29),
    ("lcl", "hyper-g-n"): (0.29, 0.31, 34.28, 22.93, 104.10, 72.95, 130.80, 94.98),
    ("lasso",): (0.25, 0.20, 7.08, 11.91, 17.15, 25.04, 29.44, 36.69),
    ("scad",): (0.21, 0.16, 3.07, 9.02, 6.62, 18.80, 14.88, 33.00),
    ("mcp",): (0.22, 0.18, 2.82, 8.92, 6.35, 19.38, 15.13, 33.52),
}


def published() -> pd.DataFrame:
    """F1 was published only as a chart, so it has no column."""
    rows = [
        (*cell, Method(*key).label, hits, amse)
        for key in _PUBLISHED_HITS
        for cell, hits, amse in zip(
            product(TRUE_SIZES, CORRELATIONS),
            _PUBLISHED_HITS[key],
            _PUBLISHED_AMSE[key],
            strict=True,
        )
    ]
    return pd.DataFrame(rows, columns=[*KEYS, "map_hits_published", "amse_published"]).set_index(
        KEYS
    )


@cache
def recorded_run() -> Run:
    return load_run(RECORDED)


def summarize_study(run: Run) -> pd.DataFrame:
    """Score each method of a selection study, with 95% intervals over the data sets it fitted.

    Args:
        run: The result of `simulate_selection`.
    Returns:
        A row for each cell and method. `refused` counts separated data sets, and `cut_short`
        the chains stopped by the size of their models.
    Example:
        >>> ac.summarize_study(ac.simulate_selection("runs/select", 5, true_sizes=[5]))
    """
    rows = run.rows.astype(dict.fromkeys(["map_hit", "f1", "squared_error", "sweeps"], float))
    rows = rows.assign(
        amse=1000 * rows["squared_error"], short=rows["sweeps"] < run.manifest["settings"]["sweeps"]
    )
    groups = rows.groupby(KEYS)
    fitted, hits = groups["map_hit"].count(), groups["map_hit"].sum()
    columns = {
        "fitted": fitted,
        "refused": groups.size() - fitted,
        "cut_short": groups["short"].sum(),
        "map_hits": 100 * groups["map_hit"].mean(),
        # Clopper and Pearson's interval, which stays honest at few replicates.
        "map_hits_lower": 100 * betaincinv(hits, fitted - hits + 1, 0.025).where(hits > 0, 0),
        "map_hits_upper": 100 * betaincinv(hits + 1, fitted - hits, 0.975).where(hits < fitted, 1),
    }
    for name, ceiling in [("f1", 1.0), ("amse", np.inf)]:
        mean = groups[name].mean()
        margin = stdtrit(fitted - 1.0, 0.975) * groups[name].sem()
        columns[name] = mean
        columns[f"{name}_lower"] = (mean - margin).clip(lower=0)
        columns[f"{name}_upper"] = (mean + margin).clip(upper=ceiling)
    table = pd.DataFrame(columns).join(published())
    order = {method.label: place for place, method in enumerate(METHODS)}
    return table.loc[sorted(table.index, key=lambda key: (*key[:2], order[key[2]]))]


def describe_study(run: Run) -> str:
    """How large a run was, so that nobody takes it for the published one."""
    counts = run.rows.groupby(KEYS).size()
    fewest, most = counts.min(), counts.max()
    sets = f"{most}" if fewest == most else f"{fewest} to {most}"
    return (
        f"{sets} data set{'s' * int(most > 1)} a cell, and one chain of up to "
        f"{run.manifest['settings']['sweeps']:,} sweeps a fit"
    )
