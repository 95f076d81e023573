"""Simulated input files for every feature, at a multiple of the usual size."""

from pathlib import Path

import numpy as np
import pandas as pd

from adaptive_core.study.examples import TRUTH, simulate_patients


def write_inputs(folder: Path, scale: int = 1, seed: int = 2027) -> None:
    rng = np.random.default_rng(seed)
    current = simulate_patients(200 * scale, TRUTH, rng)
    current = current.rename(columns={current.columns[0]: "died"})
    old = simulate_patients(1500 * scale, TRUTH, rng).set_axis(current.columns, axis=1).iloc[:, :7]

    x = rng.standard_normal((100 * scale, 6))
    linear = pd.DataFrame(x).add_prefix("x").assign(y=x[:, 0] + rng.standard_normal(len(x)))
    traits = rng.standard_normal((300 * scale, 2))
    scores = np.repeat(traits, 5, axis=1) + rng.standard_normal((len(traits), 10))
    answers = traits[:, :1] + np.linspace(-1, 1, 8) + rng.logistic(0, 0.7, (len(traits), 8)) > 0
    members, (yes, no) = rng.normal(0, 1, (30, 1)), rng.uniform(-np.pi, np.pi, (2, 40 * scale))
    votes = np.cos(members - yes) - np.cos(members - no) + rng.normal(0, 0.4, (30, len(no))) > 0
    tables = {"current": current, "old": old, "linear": linear}
    for name, values in {"scores": scores, "answers": 1 * answers, "votes": 1 * votes}.items():
        tables[name] = pd.DataFrame(values).add_prefix("item")
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
