"""The parts of the Choose predictors page that work on a data set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import pandas as pd
import streamlit as st

from adaptive_core.default_priors.selection.example import TRUE_PREDICTORS, example_cohort
from adaptive_core.default_priors.selection.methods import (
    DELTAS,
    MODEL_PRIORS,
    NAMES,
    PRIORS,
    Method,
)
from adaptive_core.default_priors.selection.result import Selection
from adaptive_core.evaluation import selection as comparing
from adaptive_core.families.scores.risks import Risks
from adaptive_core.plots import selection as plots
from adaptive_core.study.cohort import Cohort
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.widgets.cohort_input import cohort_input
from adaptive_core.ui.widgets.downloads import fit_downloads, table_download
from adaptive_core.ui.widgets.fit_status import show_diagnostics
from adaptive_core.ui.widgets.text import plain

T = TypeVar("T")

_COMPARED = ["lpep", "lcl", "drpep", "lasso", "scad", "mcp"]
_VALIDATED = ["lpep", "lcl", "lasso"]
_PRIOR_HELP = """The default prior on the coefficients of each model.

- **LPEP** learns its prior from imaginary outcomes, and alone works on separated data.
- **LPEP-L** adds a Laplace approximation of the likelihood.
- **LCL** and **LCE** are g-priors on the observed information: approximate, and exact.
- **CRPEP** and **DRPEP** are earlier power-expected-posterior priors."""
_DELTA_HELP = """How diffuse the prior is. At δ = n it is worth one patient. The other two let \
the data choose δ, and usually admit more predictors."""
_MODEL_PRIOR_HELP = """Beta-binomial gives every model size the same weight, which guards against \
false finds among many predictors. Uniform gives every predictor an even chance."""


@dataclass(frozen=True)
class Choice:
    cohort: Cohort
    method: Method
    force: tuple[str, ...]


def choice_controls() -> Choice:
    cohort = cohort_input("choose", example_cohort())
    if cohort is example_cohort():
        *others, last = map(plain, TRUE_PREDICTORS)
        st.caption(
            f"{len(cohort.y)} simulated patients. Only {', '.join(others)} and {last} truly "
            "affect their risk."
        )
    columns = st.columns(4)
    prior, delta, model_prior = (
        column.selectbox(
            name,
            list(options),
            format_func=options.__getitem__,
            help=help_text,
            key=f"choose_{name}",
            persist_state="session",
        )
        for column, (name, options, help_text) in zip(
            columns[:3],
            [
                ("Prior", PRIORS, _PRIOR_HELP),
                ("Scale δ", DELTAS, _DELTA_HELP),
                ("Model prior", MODEL_PRIORS, _MODEL_PRIOR_HELP),
            ],
            strict=True,
        )
    )
    force = columns[3].multiselect(
        "Always include",
        list(dict.fromkeys(term.group for term in cohort.design.terms)),
        placeholder="None",
        help="Predictors kept in every model, such as a treatment or a known risk factor.",
        key=f"choose_force_{cohort.fingerprint}",
        persist_state="session",
    )
    return Choice(cohort, Method(prior, delta, model_prior), tuple(sorted(force)))


def show_result(choice: Choice) -> None:
    fit = _in_turn(comparing.fit_or_refusal, choice, [choice.method], "Fitting").get(choice.method)
    if isinstance(fit, str):
        st.error(plain(fit), icon=":material/error:")
    if not isinstance(fit, Selection):
        return
    st.markdown(plain(comparing.inclusion_words(fit)))
    show_diagnostics(fit.diagnostics)
    left, right = st.columns(2, gap="large")
    with left:
        chart(plots.inclusion_plot(fit.inclusion_summary(), choice.force))
    with right:
        averaged = comparing.odds_ratios_by_step(fit, choice.cohort)
        if_included = comparing.odds_ratios_by_step(fit, choice.cohort, if_included=True)
        chart(plots.odds_ratio_plot(averaged, if_included))
    left, right = st.columns(2, gap="large")
    with left:
        _show_top_models(fit)
    with right:
        chart(plots.model_size_plot(fit.model_size()))
    _show_numbers(fit, averaged)


def _show_top_models(fit: Selection) -> None:
    st.markdown("**Most probable models**")
    models = fit.top_models(8)
    table = {
        "Probability": [f"{share:.1%}" for share in models["probability"]],
        "Predictors": [
            plain(", ".join(names)) or "Intercept only" for names in models["predictors"]
        ],
    }
    st.table(pd.DataFrame(table), border="horizontal", hide_index=True)


def _show_numbers(fit: Selection, odds_ratios: pd.DataFrame) -> None:
    with st.expander("The numbers, and downloads"):
        inclusion = fit.inclusion_summary()
        names = ["Probability", "Monte Carlo error", "Effective draws", "R-hat"]
        st.dataframe(inclusion.round({"ess_bulk": 0}).round(3).set_axis(names, axis=1))
        names = ["Median odds ratio", "5%", "95%", "Probability included"]
        st.dataframe(odds_ratios.round(3).set_axis(names, axis=1))
        table_download(inclusion, "inclusion", "Download inclusion probabilities")
        fit_downloads(fit)


def _methods_control(choice: Choice, key: str, default: list[str]) -> list[Method]:
    offered = [name for name in NAMES if name != choice.method.prior]
    others = st.pills(
        f"Compare {choice.method.name} with",
        offered,
        selection_mode="multi",
        default=[name for name in default if name in offered],
        format_func=NAMES.__getitem__,
        help="Priors take the scale and model prior chosen above. LASSO, SCAD and MCP are "
        "penalized fits, each tuned by its own cross-validation.",
        key=f"{key}_{choice.method.prior}",
        persist_state="session",
    )
    names = [choice.method.prior, *(name for name in offered if name in others)]
    methods = [replace(choice.method, prior=name) for name in names]
    return [Method(method.prior) if method.penalized else method for method in methods]


def _in_turn(
    function: Callable[..., T], choice: Choice, methods: list[Method], verb: str
) -> dict[Method, T]:
    """The results so far. One method runs at a time, so there is one bar and one Cancel."""
    results = {}
    with st.container():
        for number, method in enumerate(methods, start=1):
            count = f" ({number} of {len(methods)})" if len(methods) > 1 else ""
            arguments = (choice.cohort, method, choice.force, current_seed())
            slot = f"choose_{verb}_{number}"
            result = compute(slot, function, *arguments, label=f"{verb}{count}")
            if result is None:
                break
            results[method] = result
    return results


def _show_cautions(cautions: list[str]) -> None:
    for text in cautions:
        st.warning(plain(text), icon=":material/warning:")


def show_comparison(choice: Choice) -> None:
    methods = _methods_control(choice, "choose_compare", _COMPARED)
    fits = _in_turn(comparing.fit_or_refusal, choice, methods, "Fitting")
    _show_cautions(comparing.cautions(fits))
    inclusion = comparing.inclusion_table(fits)
    if not inclusion.empty:
        chart(plots.inclusion_heat_map(inclusion))
        st.caption(
            "LASSO, SCAD and MCP give no probabilities: 1 means kept and 0 dropped (with gaps, the "
            "share of imputations that keep it). Tuned to predict, they tend to keep more."
        )
        table_download(inclusion, "inclusion_by_method")


def show_cross_validation(choice: Choice) -> None:
    methods = _methods_control(choice, "choose_validate", _VALIDATED)
    results = _in_turn(comparing.validation_or_refusal, choice, methods, "Ten folds")
    _show_cautions(comparing.cautions(results))
    scored = {m.name: r.scores for m, r in results.items() if not isinstance(r, str)}
    if not scored:
        return
    st.table(comparing.score_table(results), border="horizontal")
    st.caption(
        "Each patient is predicted by a fit that never saw them, and the choice of predictors is "
        "made afresh in every fold. Intervals are 95%, from resampling patients."
    )
    every = pd.concat(scored, names=["method", "metric"])
    columns = [*st.columns(2, gap="large"), *st.columns(2, gap="large")]
    for column, metric in zip(columns, comparing.METRICS, strict=True):
        name, direction, ideal, _ = Risks.metrics[metric]
        reading = {1: "higher is better", -1: "lower is better", 0: "1 is ideal"}[direction]
        table = every.xs(metric, level="metric")
        with column:
            chart(plots.estimate_plot(table, f"{name}: {reading}", name, ideal=ideal))
    table_download(every, "cross_validation")
