"""The Sensitivity page's view of how far the current data disagree with each history."""

import streamlit as st

from adaptive_core import progress
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sensitivity.conflict import Conflict, conflict
from adaptive_core.borrowing.sensitivity.old_effects import is_score
from adaptive_core.borrowing.sensitivity.posterior import posterior
from adaptive_core.borrowing.sensitivity.robustness import untested_sentence
from adaptive_core.plots import sensitivity as plots
from adaptive_core.plots.theme import COLORS
from adaptive_core.report.histories import history_titles
from adaptive_core.study.study import Study
from adaptive_core.ui.page import chart
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.prior import current_seed
from adaptive_core.ui.widgets.tables import number_table
from adaptive_core.ui.widgets.text import plain


def _conflicts(study: Study, prior: Prior, seed: int) -> list[Conflict]:
    places = progress.track(range(len(study.histories)))
    return [conflict(study, prior, history=index, seed=seed) for index in places]


def conflict_view(study: Study, prior: Prior) -> None:
    if not prior.borrows:
        st.info("The horseshoe uses no history, so it has no conflict. Choose another method.")
        return
    fitted = compute("posterior", posterior, study, prior, seed=current_seed(), label="Fitting")
    found = compute("view", _conflicts, study, prior, current_seed(), label="Weighing the history")
    if fitted is None or found is None:
        return
    problems = [fitted.diagnostics.problem, *(each.problem for each in found)]
    if problem := next(filter(None, problems), None):
        st.warning(problem, icon=":material/warning:")
        return
    for index, title in enumerate(history_titles(study)):
        if len(found) > 1:
            st.subheader(plain(title), anchor=False, divider="gray")
        st.markdown(_in_words(study, found[index], fitted.histories[index].patients))
        _charts(study, prior, found[index], index)
    eta = " A second number, η, that the data also choose, scales the history's precision too."
    st.caption(
        f"{prior.kind.phi_meaning}{eta * prior.kind.has_eta} A small φ on a large old study can "
        "be worth many patients."
    )
    st.markdown("**Power-scaling: what each coefficient responds to**")
    number_table(found[0].power_scaling.set_axis(["History", "Data", "Reading"], axis=1))
    st.caption(
        "How far a posterior shifts as one source is weighted up; 0.05 or more is notable. Large "
        "values for both suggest that they pull in different directions."
        + " The histories are weighted together."
        * (len(found) > 1)
    )


def _in_words(study: Study, found: Conflict, patients: float) -> str:
    low, high = found.favoured_phi
    verdict = "No predictor that the data can test clearly disagrees with the history."
    if found.disagreeing_predictors:
        verdict = f"They disagree with the history on {', '.join(found.disagreeing_predictors)}."
    return (
        f"The history is worth **{patients:,.0f} patients** here, beside your "
        f"{len(study.current.y):,}. The data favour φ from {low:.2g} to {high:.2g}. "
        f"{plain(verdict)} {plain(untested_sentence(study.carried))}"
    )


def _charts(study: Study, prior: Prior, found: Conflict, index: int) -> None:
    left, right = st.columns(2)
    with left:
        chart(plots.evidence_plot(found, COLORS[prior.method]), key=f"evidence_{index}")
        st.caption("At the automatic c and the default d.")
    if len(found.disagreement):
        with right:
            chart(plots.disagreement_plot(found), key=f"disagreement_{index}")
            st.caption(
                "The lines allow for the number of predictors. The terms of a category or a "
                "spline are judged together."
                + " A score is compared with its best-fitting multiple."
                * is_score(study, index)
            )
