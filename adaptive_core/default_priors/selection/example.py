"""A simulated cohort in which only some of the predictors matter."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptive_core.study.cohort import Cohort
from adaptive_core.study.load import load_cohort

TRUE_PREDICTORS = ("age", "systolic_bp", "lactate", "diabetes", "admission")
_PATIENTS = 600


@cache
def example_cohort() -> Cohort:
    """Death after admission. Several idle predictors are correlated with the true ones."""
    rng = np.random.default_rng(3)
    age, shock, build, *noise = rng.standard_normal((10, _PATIENTS))
    table = pd.DataFrame(
        {
            "age": np.round(66 + 11 * age),
            "sex": rng.choice(["female", "male"], _PATIENTS),
            "bmi": np.round(27 + 4 * build, 1),
            "diabetes": (build + rng.logistic(size=_PATIENTS) > 1.2).astype(int),
            "smoker": (rng.random(_PATIENTS) < 0.25).astype(int),
            "admission": rng.choice(["elective", "emergency", "urgent"], _PATIENTS),
            "systolic_bp": np.round(125 - 8 * shock + 17 * noise[0]),
            "heart_rate": np.round(88 + 11 * shock + 10 * noise[1]),
            "lactate": np.round(np.exp(0.6 + 0.35 * shock + 0.25 * noise[2]), 1),
            "creatinine": np.round(np.exp(0.05 + 0.15 * age + 0.25 * noise[3]), 2),
            "haemoglobin": np.round(12.5 - 0.4 * age + 1.6 * noise[4], 1),
            "sodium": np.round(139 + 4 * noise[5]),
        }
    )
    log_odds = (
        -2.0
        + 0.06 * (table["age"] - 66)
        - 0.018 * (table["systolic_bp"] - 125)
        + 0.7 * (table["lactate"] - 2)
        + 0.6 * table["diabetes"]
        + table["admission"].map({"elective": 0.0, "urgent": 0.4, "emergency": 1.1})
    )
    table["died"] = (rng.random(_PATIENTS) < expit(log_odds)).astype(int)
    return load_cohort(table, "died")
