"""The simulated clinic, with follow-up, measurements and centres."""

import numpy as np

from adaptive_core.study.load import load_study
from tests.data.clinic import patients

HORIZON = 730


def score(rows):
    return 0.06 * (rows["age"] - 65) + 0.5 * (rows["sex"] == "male") + 0.3 * np.log(rows["crp"])


def followed(count=200, seed=0):
    """Proportional hazards, and censoring at random."""
    rows, random = patients(count, seed), np.random.default_rng(seed + 100)
    death = 2500 * random.exponential(size=count) / np.exp(score(rows))
    last_seen = random.uniform(200, 1800, count)
    days = np.ceil(np.minimum(death, last_seen))
    return rows.assign(died=(death <= last_seen).astype(int), days=days)


def followed_history(count=500, seed=1):
    return followed(count, seed).drop(columns="crp")


def timed_study(rows=None, old=None, **keywords):
    rows, old = followed() if rows is None else rows, followed_history() if old is None else old
    keywords = {"time": "days", "horizon": HORIZON} | keywords
    return load_study(rows, "died", historical=old, **keywords)


def measured(count=200, seed=0):
    rows, noise = patients(count, seed), np.random.default_rng(seed + 100).normal(0, 12, count)
    return rows.drop(columns="died").assign(sbp=(125 + 15 * score(rows) + noise).round())


def measured_study(rows=None, old=None, **keywords):
    rows = measured() if rows is None else rows
    old = measured(500, 1).drop(columns="crp") if old is None else old
    return load_study(rows, "sbp", historical=old, **({"continuous": True} | keywords))


def in_centres(rows, count=6):
    return rows.assign(site=np.arange(len(rows)) % count + 1)
