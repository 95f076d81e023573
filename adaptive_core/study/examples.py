"""Simulated studies of death after a heart attack, whose truth is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptive_core.files.names import require
from adaptive_core.numerics.types import Array
from adaptive_core.study.load import load_study
from adaptive_core.study.study import Study

OUTCOME = "Died by day 30"
STATUS, FOLLOW_UP = "Died", "Follow-up (days)"
_FOLLOWED_ROWS, _HORIZON = 300, 1095.0
_CURRENT_ROWS, _HISTORICAL_ROWS = 200, 1500
# One seed, so that the first two examples have the same current patients.
_SEED = 1
_ORIGINAL = {
    "Age (years)": 0.055,
    "Systolic BP (mmHg)": -0.022,
    "Heart rate (bpm)": 0.022,
    "Heart failure=yes": 1.0,
    "Diabetes=yes": 0.55,
    "Anterior infarct=yes": 0.6,
}
_ADDED = {
    "Lactate (mmol/L)": 0.55,
    "Ejection fraction (%)": -0.06,
    "CRP (mg/L)": 0.0,
    "Haemoglobin (g/dL)": 0.0,
}
TRUTH = _ORIGINAL | _ADDED
LOG_HAZARD_RATIOS = {term: 0.6 * effect for term, effect in TRUTH.items()}
# An extreme, for teaching: a centre that took young or stable patients only when gravely ill.
_CONFLICTING = TRUTH | {
    "Age (years)": -0.055,
    "Systolic BP (mmHg)": 0.03,
    "Heart failure=yes": -1.0,
}


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    historical_truth: dict[str, float]
    horizon: float | None = None

    @property
    def truth(self) -> dict[str, float]:
        return LOG_HAZARD_RATIOS if self.horizon else TRUTH


EXAMPLES = {
    "helps": Example(
        "History helps",
        "200 new heart-attack patients with four extra measurements, and an older registry of "
        "1,500 in which the same predictors had the same effects.",
        TRUTH,
    ),
    "conflict": Example(
        "History conflicts",
        "The same 200 patients, and an older registry of 1,500 from a referral centre "
        "where age, blood pressure and heart failure worked the other way round.",
        _CONFLICTING,
    ),
    "survival": Example(
        "Time to event",
        "300 new heart-attack patients followed for up to five years, and an older registry of "
        "1,500 with the same hazard ratios. The risk is that of death within three years.",
        LOG_HAZARD_RATIOS,
        _HORIZON,
    ),
}


def _by_day_30(linear: Array, random: np.random.Generator) -> dict[str, Array]:
    return {OUTCOME: (random.random(len(linear)) < expit(linear - 1.6)).astype(int)}


def _followed(linear: Array, random: np.random.Generator) -> dict[str, Array]:
    """A Weibull hazard that falls with time. Follow-up lasts 2 to 5 years, unless it is lost."""
    count = len(linear)
    death = _HORIZON * (random.exponential(size=count) / np.exp(linear - 1.3)) ** (1 / 0.75)
    last_seen = np.minimum(random.uniform(730, 1826, count), random.exponential(9000, count))
    days = np.ceil(np.minimum(death, last_seen)).astype(int)
    return {STATUS: (death <= last_seen).astype(int), FOLLOW_UP: days}


def simulate_patients(
    count: int,
    effects: dict[str, float],
    random: np.random.Generator,
    mean_age: float = 67.0,
    outcome: Callable[[Array, np.random.Generator], dict[str, Array]] = _by_day_30,
) -> pd.DataFrame:
    """Patients whose measurements share one hidden severity, and whose deaths follow `effects`."""
    severity, ageing = random.standard_normal((2, count))

    def score(on_severity: float, on_age: float = 0.0) -> np.ndarray:
        own = np.sqrt(1 - on_severity**2 - on_age**2) * random.standard_normal(count)
        return on_severity * severity + on_age * ageing + own

    terms = pd.DataFrame(
        {
            "Age (years)": (mean_age + 11 * ageing).clip(30, 98).round(),
            "Systolic BP (mmHg)": (130 + 23 * score(-0.35, 0.15)).clip(65).round(),
            "Heart rate (bpm)": (80 + 17 * score(0.4)).clip(38).round(),
            "Heart failure=yes": score(0.5, 0.25) > 0.65,
            "Diabetes=yes": score(0.1, 0.15) > 0.6,
            "Anterior infarct=yes": score(0.25) > 0.25,
            "Lactate (mmol/L)": np.exp(0.6 + 0.45 * score(0.5)).round(1),
            "Ejection fraction (%)": (48 + 10 * score(-0.5, -0.1)).clip(12, 75).round(),
            "CRP (mg/L)": np.exp(2.2 + 0.7 * score(0.25, 0.1)).round(1),
            "Haemoglobin (g/dL)": (13.6 + 1.6 * score(-0.1, -0.3)).round(1),
        }
    )
    linear = terms[list(effects)].to_numpy(float) @ np.array(list(effects.values()))
    patients = {
        name.removesuffix("=yes"): np.where(column, "yes", "no") if "=" in name else column
        for name, column in zip(terms.columns, (terms[name] for name in terms), strict=True)
    }
    return pd.DataFrame({**outcome(linear - linear.mean(), random), **patients})


def example_tables(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The current and the historical rows, as a user would upload them."""
    example = EXAMPLES[require(name, EXAMPLES, "The package", "example")]
    random = np.random.default_rng(_SEED)
    rows, outcome = (_FOLLOWED_ROWS, _followed) if example.horizon else (_CURRENT_ROWS, _by_day_30)
    current = simulate_patients(rows, example.truth, random, outcome=outcome)
    historical = simulate_patients(_HISTORICAL_ROWS, example.historical_truth, random, 64, outcome)
    return current, historical.drop(columns=list(_ADDED))


@cache
def example_study(name: str = "helps") -> Study:
    """Give a simulated study of heart attacks, whose true coefficients are known.

    Args:
        name: "helps" for a history that is right, "conflict" for one that is not, or "survival"
            for a time to event.
    Returns:
        A `Study`.
    Example:
        >>> ac.example_study("conflict").cohort_table()
    """
    current, historical = example_tables(name)
    example = EXAMPLES[name]
    outcome, time = (STATUS, FOLLOW_UP) if example.horizon else (OUTCOME, None)
    study = load_study(current, outcome, historical=historical, time=time, horizon=example.horizon)
    title = f"Simulated example: {example.title.lower()}"
    return replace(study, truth=dict(example.truth), name=title)
