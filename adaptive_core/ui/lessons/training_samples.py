"""The steps of the lesson on training samples. Each takes the data and the two sets of names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from adaptive_core.default_priors.linear.columns import predictors_of
from adaptive_core.default_priors.linear.factors import (
    BayesFactor,
    bayes_factor,
    bayes_factors,
    written_factor,
)
from adaptive_core.default_priors.linear.mixtures import slope_density
from adaptive_core.default_priors.linear.priors import (
    DEFAULT_SAMPLES,
    TITLES,
    FactorPrior,
    ModelPrior,
)
from adaptive_core.default_priors.linear.probabilities import (
    MAX_TRAINED_CANDIDATES,
    model_probabilities,
)
from adaptive_core.default_priors.linear.vague import WIDTHS, trained_paths, vague_path
from adaptive_core.plots import training_samples as plots
from adaptive_core.study.cohort import Cohort
from adaptive_core.ui.lessons.linear_words import trained_words, vague_words, written_width
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.widgets.downloads import table_download
from adaptive_core.ui.widgets.text import plain

_REAL = [prior for prior in FactorPrior if prior.trains_on_real_rows]
_IMAGINARY = [prior for prior in FactorPrior if not prior.trains_on_real_rows]
_SLOPES = np.linspace(-6, 6, 241)


def _captions(notes: Sequence[str]) -> None:
    for note in notes:
        st.caption(plain(note))


def _factor_table(factors: Sequence[BayesFactor]) -> None:
    rows = {
        TITLES[factor.prior]: {
            "Bayes factor": written_factor(factor.log_bayes_factor),
            "Natural log": f"{factor.log_bayes_factor:.3f}"
            + (f" ± {factor.error:.3f}" if factor.error else ""),
        }
        for factor in factors
    }
    st.table(pd.DataFrame(rows).T)
    st.markdown(f"{TITLES[factors[0].prior]}: **{plain(factors[0].verdict)}**.")


def vague_priors(cohort: Cohort, tested: list[str], kept: list[str]) -> None:
    at = st.select_slider(
        "How vague is the prior? Its SD for each tested slope",
        range(len(WIDTHS)),
        16,
        format_func=written_width,
        key="vague_width",
        persist_state="session",
        help="In SDs of the outcome per SD of the predictor. Real slopes are seldom above 1.",
    )
    result = compute("vague", vague_path, cohort, tested, kept, label="Widening the prior")
    if result is None:
        return
    path, notes = result
    left, right = st.columns(2, gap="large")
    with left:
        st.metric("Bayes factor with the vague prior", written_factor(path[at]))
        chart(plots.vague_plot(path, at), key="vague")
        st.markdown(vague_words(path))
    with right:
        arguments = (cohort, tested, kept, DEFAULT_SAMPLES, current_seed())
        trained = compute("trained", trained_paths, *arguments, label="Training the prior")
        if trained is not None:
            st.metric(
                f"After training it on {trained.rows_each} rows",
                written_factor(trained.median_path[at]),
            )
            chart(plots.trained_plot(trained, path, at), key="trained")
            st.markdown(trained_words(trained))
    _captions(notes)


def real_samples(cohort: Cohort, tested: list[str], kept: list[str]) -> None:
    st.markdown(
        "No training sample is better than another, so an **intrinsic Bayes factor** averages "
        "over them. A few very large factors can carry the arithmetic mean. They count for less in "
        "the geometric mean, and their size does not matter to the median."
    )
    samples = st.select_slider(
        "Most training samples to use",
        [200, 1_000, 5_000, DEFAULT_SAMPLES, 100_000],
        DEFAULT_SAMPLES,
        format_func="{:,}".format,
        key="training_sample_count",
        persist_state="session",
        help="If the data hold more than this, a random subsample stands in, with its error.",
    )
    seed, label = current_seed(), "Averaging over training samples"
    trained = compute("trained", trained_paths, cohort, tested, kept, samples, seed, label=label)
    if trained is None:
        return
    models = (cohort, kept + tested, kept, _REAL)
    factors = compute("averages", bayes_factors, *models, samples=samples, seed=seed, label=label)
    if factors is None:
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        chart(plots.averages_plot(trained.limits, factors), key="averages")
    with right:
        _factor_table(factors)
        if factors[0].training:
            error = " After ± comes the standard error of subsampling." if factors[0].error else ""
            st.caption(factors[0].training.describe() + error)
        _captions(factors[0].notes)


def imaginary_samples(cohort: Cohort, tested: list[str], kept: list[str]) -> None:
    st.markdown(
        "An **expected-posterior** prior trains on rows imagined from the smaller model, so no "
        "real row is spent. With the fewest rows it is the **intrinsic** prior; with more it grows "
        "narrower. The **power-expected-posterior** prior imagines a whole data set, "
        "then weighs it as one row."
    )
    models = (cohort, kept + tested, kept)
    factors = compute("imaginary", bayes_factors, *models, _IMAGINARY, label="Integrating")
    if factors is None:
        return
    n, size = factors[0].n, factors[0].size
    rows = n
    if size + 1 < n:
        options = np.unique(np.geomspace(size + 1, n, 40).round().astype(int)).tolist()
        rows = st.select_slider(
            "Imaginary rows of the expected-posterior prior",
            options,
            n,
            key=f"imaginary_rows_{size}_{n}",
            help="From the fewest that fit the larger model to as many as the data have.",
        )
    expected = compute(
        "expected", bayes_factor, *models, prior="ep", training_size=rows, label="Integrating"
    )
    if expected is None:
        return
    densities: dict[str, np.ndarray] = {
        prior: slope_density(prior, _SLOPES, n, size, rows if prior is FactorPrior.ep else None)
        for prior in _IMAGINARY
    }
    left, right = st.columns([3, 2], gap="large")
    with left:
        chart(plots.slope_priors_plot(_SLOPES, densities), key="slope_priors")
    with right:
        _factor_table([expected if f.prior is FactorPrior.ep else f for f in factors])
        st.caption("These come from a one-dimensional integral, so have no sampling error.")
        _captions(expected.notes)


def every_model(cohort: Cohort, tested: list[str], kept: list[str]) -> None:
    others = [name for name in predictors_of(cohort) if name not in kept]
    first, second, third = st.columns([2, 1, 1])
    candidates = first.multiselect(
        "Candidates",
        others,
        others[:MAX_TRAINED_CANDIDATES],
        key=f"candidates_{cohort.fingerprint}_{kept}",
        help="Every subset of these is weighed. What you adjust for is in every model.",
    )
    prior = second.selectbox(
        "Bayes factor",
        list(FactorPrior),
        format_func=TITLES.__getitem__,
        key="weighing_prior",
        persist_state="session",
        help="How each model's slopes get their prior.",
    )
    model_prior = third.selectbox(
        "Model prior",
        list(ModelPrior),
        format_func=str.capitalize,
        key="weighing_model_prior",
        persist_state="session",
        help="Beta-binomial makes each model size equally likely; uniform, each model.",
    )
    if not candidates:
        st.info("Choose at least one candidate.")
        return
    weighed = compute(
        "models",
        model_probabilities,
        cohort,
        candidates,
        keep=kept,
        prior=prior,
        model_prior=model_prior,
        seed=current_seed(),
        label="Weighing every model",
    )
    if weighed is None:
        return
    left, right = st.columns(2, gap="large")
    with left:
        title = f"The most probable of {len(weighed.probabilities):,} models"
        chart(plots.probability_bars(weighed.top(6), title), key="models")
    with right:
        title = "The probability that each candidate belongs"
        chart(plots.probability_bars(weighed.inclusion, title), key="inclusion")
    if weighed.training:
        whiskers = "" if weighed.training.exhaustive else " Whiskers: two subsampling errors."
        st.caption(weighed.training.describe() + whiskers)
    _captions(weighed.notes)
    table_download(weighed.top(1024), "model_probabilities", "Download the models")
