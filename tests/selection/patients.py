import numpy as np
import pandas as pd

SHORT = {"chains": 2, "draws": 100, "doublings": 0}


def patients(n=200):
    """Age matters, the ward and weight a little, and noise not at all."""
    rng = np.random.default_rng(5)
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n).round(1),
            "ward": rng.choice(list("abc"), n),
            "weight": rng.normal(75, 12, n).round(1),
            "noise": rng.normal(size=n).round(2),
        }
    )
    log_odds = (
        0.1 * (table["age"] - 66) + 0.8 * (table["ward"] == "c") + 0.02 * (table["weight"] - 75)
    )
    return table.assign(died=(rng.logistic(size=n) < log_odds).astype(int))
