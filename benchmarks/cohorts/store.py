"""Predictions kept in one file, so that a run can stop at any time and resume."""

import sqlite3
from pathlib import Path

import numpy as np

from benchmarks.cohorts.protocol import Draw, Prediction
from benchmarks.measure import measured

_TABLE = """CREATE TABLE IF NOT EXISTS predictions (
    cohort, size, draw, method, test, left_out, passed, cpu_seconds,
    PRIMARY KEY (cohort, size, draw, method))"""
_FIND = """SELECT test, left_out, passed FROM predictions
    WHERE cohort = ? AND size = ? AND draw = ? AND method = ?"""


class Store:
    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(file, isolation_level=None)
        self.database.execute(_TABLE)

    def prediction(self, draw: Draw, method: str) -> Prediction:
        """The one that was kept, or else a new one."""
        if kept := self.database.execute(_FIND, (*draw.key, method)).fetchone():
            return Prediction(np.frombuffer(kept[0]), np.frombuffer(kept[1]), bool(kept[2]))
        with measured() as cost:
            made = draw.predict(method)
        values = made.test.tobytes(), made.left_out.tobytes(), made.passed, cost.cpu_seconds
        self.database.execute(
            "INSERT OR REPLACE INTO predictions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (*draw.key, method, *values),
        )
        return made
