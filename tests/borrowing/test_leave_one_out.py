import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import expit

import adaptive_core as ac
from tests.cases import simulated_rows, simulated_study


def test_the_log_score_is_that_of_arviz():
    study = simulated_study([1.5], [0.5], n=60)
    fit, rows = ac.fit(study, chains=2), study.current
    risks = expit(fit.intercept + np.einsum("ik,cdk->icd", rows.matrix, fit.coefficients))
    expected, *_ = array_stats.loo(stats.bernoulli.logpmf(rows.y[:, None, None], risks))
    ours = ac.leave_one_out(fit, rows)
    assert 0 < np.count_nonzero(ours.pareto_k) < 60
    np.testing.assert_allclose(stats.bernoulli.logpmf(rows.y, ours.risks), expected, atol=0.005)
    np.testing.assert_allclose(ours.log_score, -expected.mean(), atol=0.001)


def test_a_linear_fit_is_left_out_on_its_own_scale():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((80, 2))
    y = 50 + x @ [4, -3] + 2 * rng.standard_normal(80)
    rows = ac.Cohort.from_arrays(x, y, ["a", "b"])
    ours = ac.leave_one_out(ac.shrink(rows, "g", g=1e6), rows)
    design = np.column_stack([np.ones(80), x])
    hat = design @ np.linalg.pinv(design)
    misses = (y - hat @ y) / (1 - hat.diagonal())
    np.testing.assert_allclose(ours.risks, y - misses, atol=0.06)
    assert abs(ours.log_score + stats.norm.logpdf(misses, scale=misses.std()).mean()) < 0.05


def test_the_covariance_assumed_for_a_fold_holds_nothing_of_the_held_out_rows():
    x, y = simulated_rows(200, [1.0, -0.5, 0.5, 0.3], np.random.default_rng(0))
    x[:, 3] = np.arange(200) < 10
    paper = pd.DataFrame({"term": list("abcd"), "estimate": [1.0, -0.5, 0.5, 0.3], "se": 0.2})
    rows = pd.DataFrame(x, columns=list("abcd")).assign(y=y)
    whole, training = (ac.load_study(r, "y", historical_model=paper) for r in (rows, rows[40:]))
    fold = whole.subset(np.arange(40, 200))
    assert not np.allclose(whole.historical.covariance, training.historical.covariance)
    np.testing.assert_allclose(fold.historical.covariance, training.historical.covariance)
    diagonal = ac.load_study(rows, "y", historical_model=paper, correlations="diagonal")
    assert diagonal.subset(np.arange(40, 200)).historical is diagonal.historical
