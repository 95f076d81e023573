"""Two simulated studies of death within 30 days of a heart attack, whose truth is known."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptive_core.files.names import require
from adaptive_core.study.load import load_study
from adaptive_core.study.study import Study

OUTCOME = "Died by day 30"
_CURRENT_ROWS, _HISTORICAL_ROWS = 200, 1500
# One seed, so that both examples have the same current patients.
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
}


def simulate_patients(
    count: int, effects: dict[str, float], random: np.random.Generator, mean_age: float = 67.0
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
    died = random.random(count) < expit(linear - linear.mean() - 1.6)
    return pd.DataFrame({OUTCOME: died.astype(int), **patients})


def example_tables(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The current and the historical rows, as a user would upload them."""
    example = EXAMPLES[require(name, EXAMPLES, "The package", "example")]
    random = np.random.default_rng(_SEED)
    current = simulate_patients(_CURRENT_ROWS, TRUTH, random)
    historical = simulate_patients(_HISTORICAL_ROWS, example.historical_truth, random, 64.0)
    return current, historical.drop(columns=list(_ADDED))


@cache
def example_study(name: str = "helps") -> Study:
    """Give a simulated study of heart attacks, whose true coefficients are known.

    Args:
        name: "helps" for a history that is right, or "conflict" for one that is not.
    Returns:
        A `Study`.
    Example:
        >>> ac.example_study("conflict").cohort_table()
    """
    current, historical = example_tables(name)
    study = load_study(current, OUTCOME, historical=historical)
    return replace(
        study, truth=dict(TRUTH), name=f"Simulated example: {EXAMPLES[name].title.lower()}"
    )
