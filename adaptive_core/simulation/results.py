"""What a run of the borrowing study shows."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core.errors import InputError
from adaptive_core.evaluation.accuracy import BLOCKS
from adaptive_core.simulation.grid import KIND, Grid
from adaptive_core.simulation.replicate import ADAPTIVE, HISTORY, HORSESHOE, PAPER_PRIORS
from adaptive_core.simulation.scenarios import DRIFT_SCENARIOS, Scenario
from adaptive_core.simulation.scoring import SCORES
from adaptive_core.simulation.store import RECORDED_FOLDER, Run, load_run

CELL = ["scenario", "n_hist", "n_curr"]
RATIOS = {block: f"log2_rmse_ratio_{block}" for block in BLOCKS}
METHOD_LABELS = {
    HISTORY: "History alone",
    HORSESHOE: "Horseshoe",
    **{name: f"{prior.kind.name} {name.partition('_')[2]}" for name, prior in ADAPTIVE.items()},
}
# The design of each recorded run, by the name of its file.
RECORDINGS = {
    "borrowing": Grid.of(methods=PAPER_PRIORS),
    "drift": Grid.of(["b1", *DRIFT_SCENARIOS], n_hist=1600, n_curr=200),
}
_COLUMNS = [*CELL, "replicate", "method", "status", *SCORES, "sampling", "error", "seconds"]
_AVERAGED = [name for name in SCORES if name.startswith("coverage")]
_AVERAGED += ["risk_error", "brier", "auc", "effective_parameters", "phi", "seconds"]


@dataclass(frozen=True, eq=False)
class ScoredFits:
    rows: pd.DataFrame

    @property
    def failures(self) -> pd.DataFrame:
        """The fits that stopped with an error, or that failed their checks."""
        shown = [*CELL, "replicate", "method", "status", "divergences", "max_rhat", "min_ess_bulk"]
        return self.rows.query("status != 'ok'").filter([*shown, "error"]).reset_index(drop=True)

    @property
    def verdict(self) -> str:
        counts = self.rows["status"].value_counts()
        errors, unchecked = counts.get("error", 0), counts.get("failed checks", 0)
        if not errors + unchecked:
            return f"All {len(self.rows):,} fits passed their checks."
        return (
            f"Of {len(self.rows):,} fits, {unchecked:,} failed their checks (they stay in the "
            f"results) and {errors:,} stopped with an error (they have no scores)."
        )


@dataclass(frozen=True, eq=False)
class Simulation(ScoredFits):
    """`rows` has one row for each data set and method, with its scores and its `status`.

    Each ratio is to the horseshoe on the same current data, so below 0 means that borrowing helped.
    `ratio_ok` says whether both fits passed their checks.
    """

    scenarios: dict[str, Scenario]
    command: str

    @staticmethod
    def of(run: Run) -> "Simulation":
        if run.manifest["kind"] != KIND:
            raise InputError("That run is not one of the borrowing study.")
        rows = run.rows.reindex(columns=[*_COLUMNS, "cpu_seconds"])
        try:
            rows = rows.astype(dict.fromkeys(SCORES, float))
        except (TypeError, ValueError) as error:
            raise InputError("That run is damaged: one of its scores is not a number.") from error
        errors = rows[[f"rmse_{block}" for block in BLOCKS]]
        data_sets = [rows[name] for name in (*CELL, "replicate")]
        reference = errors.where(rows["method"] == HORSESHOE).groupby(data_sets).transform("max")
        rows[list(RATIOS.values())] = np.log2(errors / reference).to_numpy()
        is_sound = rows["status"] == "ok"
        is_sound_reference = is_sound & (rows["method"] == HORSESHOE)
        rows["ratio_ok"] = is_sound & is_sound_reference.groupby(data_sets).transform("any")
        scenarios = run.manifest["settings"]["scenarios"]
        return Simulation(rows, {n: Scenario(**s) for n, s in scenarios.items()}, run.command)

    def where(self, **allowed: Any) -> "Simulation":
        """The rows whose columns take the listed values, as in `where(scenario=["b1"])`."""
        keep = np.ones(len(self.rows), bool)
        for column, values in allowed.items():
            keep &= self.rows[column].isin(values).to_numpy()
        return Simulation(self.rows[keep], self.scenarios, self.command)

    def headline(self, block: str) -> str:
        """In how many cells the adaptive priors helped, and where they did worst."""
        ratios = self.where(method=list(ADAPTIVE)).summary()[f"median_{RATIOS[block]}"].dropna()
        if ratios.empty:
            return ""
        scenario, n_hist, n_curr, method = ratios.idxmax()
        typical, worst = _as_change(ratios.median()), _as_change(ratios.max())
        return (
            f"Borrowing lowered the median RMSE in {(ratios < 0).sum()} of these {len(ratios)} "
            f"comparisons; the typical change is {typical}. It did worst "
            f"({worst}) with {METHOD_LABELS[method]} in {scenario}, with "
            f"{n_hist:,} historical and {n_curr:,} current patients."
        )

    def summary(self, by: tuple[str, ...] = tuple(CELL)) -> pd.DataFrame:
        """For each cell and method: counts, median ratios, and the means of the other scores.

        `share_worse` is the share of data sets whose RMSE over all coefficients borrowing raised.
        """
        ratio = self.rows[RATIOS["all"]]
        groups = self.rows.assign(
            failed_checks=self.rows["status"] == "failed checks",
            errors=self.rows["status"] == "error",
            share_worse=(ratio > 0).astype(float).where(ratio.notna()),
        ).groupby([*by, "method"], sort=False)
        parts = [
            groups.size().rename("replicates"),
            groups[["failed_checks", "errors"]].sum(),
            groups[list(RATIOS.values())].median().add_prefix("median_"),
            groups[["share_worse", *(f"rmse_{block}" for block in BLOCKS), *_AVERAGED]].mean(),
        ]
        return pd.concat(parts, axis=1)

    def to_dict(self) -> dict[str, Any]:
        cells = self.summary().reset_index().to_dict("records")
        for cell in cells:
            for score in ("median_log2_rmse_ratio", "rmse", "coverage"):
                cell[score] = {block: cell.pop(f"{score}_{block}") for block in BLOCKS}
        failures = self.failures.to_dict("records")
        return {"cells": cells, "failures": failures, "command": self.command}


def load_simulation(source: str | Path) -> Simulation:
    """Read a run of `simulate`, finished or not.

    Args:
        source: The run's folder.
    Returns:
        Its `rows`, `summary()` and `failures`.
    Example:
        >>> ac.load_simulation("runs/mine").summary()
    """
    return Simulation.of(load_run(source))


@cache
def recorded_simulation(name: str = "borrowing") -> Simulation:
    """One of the `RECORDINGS`, which ship with the package."""
    return load_simulation(RECORDED_FOLDER / f"{name}.json.gz")


def _as_change(log2_ratio: float) -> str:
    change = 2**log2_ratio - 1
    return f"{change:+.0%}".replace("-", "−") if abs(change) >= 0.01 else "under 1% either way"
