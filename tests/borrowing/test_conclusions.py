"""Every printed tipping point, against direct fits."""

import functools
import itertools
import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import adaptive_core as ac
from adaptive_core.borrowing.priors.prior import SLIDER_RANGES
from adaptive_core.borrowing.sensitivity import tipping
from tests.support import ROOT


def named_priors(clause, prior):
    """The priors at the ends of the stretch that `clause` names."""
    values = {}
    for part in re.split(" with | and ", clause):
        name, where, *numbers = re.split(" to | or | ", part)
        low, high = SLIDER_RANGES[name]
        values[name] = [*map(float, numbers), *{"below": [low], "above": [high]}.get(where, [])]
    for each in itertools.product(*values.values()):
        yield prior.with_settings(**dict(zip(values, each, strict=True)))


@functools.cache
def direct_summary(study, prior):
    return ac.fit(study, prior, seed=11, draws=2000).summary()


def direct_checks(study, judged):
    """By term, each prior that its tipping points name, and whether a fresh fit there agrees."""
    checks = defaultdict(list)
    for term, row in judged.table.iterrows():
        for text in filter(None, row["tipping_points"].split("; ")):
            claimed, _, clause = text.rpartition(" for ")
            for prior in named_priors(clause, ac.Prior()):
                low, high = direct_summary(study, prior).loc[term, ["q05", "q95"]]
                direct = "raises risk" if low > 0 else "lowers risk" if high < 0 else "unclear"
                agrees = direct == claimed if claimed else direct != row["conclusion"]
                checks[term].append((prior.description, agrees))
    return checks


def test_a_stretch_is_named_by_values_at_which_the_change_was_seen():
    points, path = pd.DataFrame({"d": [0.5, 2, 5, 15, 50]}), tipping.Path("d", [0, 1, 2, 3, 4])

    def named(*sure, likely=(), undecided=()):
        changed = (np.isin(range(5), rows) for rows in (sure, sure + likely, undecided))
        return list(tipping.changes_along(path, points, *changed))

    assert named(0, likely=(1, 3)) == ["d below 2"]
    assert named(0, 1, 4) == ["d below 2", "d at 50"]
    assert named(1, 2) == ["d from 2 to 5"] and named(3, 4) == ["d above 15"] and not named()
    assert named(0, 2, undecided=(1,)) == ["d at 0.5"] and len(named(0, 2)) == 2
    assert named(1, 3, undecided=(2,)) == ["d at 15"]
    assert named(0, 4, undecided=(1, 2, 3)) == ["d at 0.5", "d at 50"]


def test_corners_are_named_in_full():
    own = ac.Prior()
    corners = [each for each in tipping.corners(own) if each.phi_mean == 0 and each.c != 10]
    clauses = tipping.changes_at(corners, own)
    assert clauses == [
        "phi_mean at 0 with phi_sd at 0",
        "phi_mean at 0 with phi_sd at 0.1 and c at 0.0001 and d at 0.5 or 50",
    ]
    assert [prior for clause in clauses for prior in named_priors(clause, own)] == corners


@pytest.mark.slow
def test_the_example_names_the_settings_at_which_heart_failure_tips():
    folder = ROOT / "docs" / "example"
    study = ac.load_study(folder / "current.csv", "died", historical_model=folder / "paper.csv")
    judged = ac.robustness(study)
    row, age = judged.table.loc["heart_failure=yes"], judged.table.loc["age"]
    assert row["depends"] and "phi_mean below" in row["tipping_points"]
    checks = direct_checks(study, judged)
    assert checks and all(agrees for each in checks.values() for _, agrees in each), checks
    assert age["holds"] and age["effect"] == "age, per 10"
    assert age["lowest"] ** 10 == pytest.approx(age["lowest_odds_ratio"])


@pytest.mark.slow
def test_a_spline_is_judged_as_one_predictor(shared_data):
    folder = shared_data / "awkward" / "spline-conclusion"
    study = ac.load_study(
        folder / "current.csv", "dead5y", historical=folder / "historical.csv", terms=["rcs(age,4)"]
    )
    effects = ac.odds_ratios(study, ac.fit(study)).to_dict()
    assert [term for term in effects if "age" in term] == ["age"]
    assert effects["age"]["conclusion"] == "raises risk"
