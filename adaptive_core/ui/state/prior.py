"""The session's prior, and the controls that set it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import streamlit as st

from adaptive_core.borrowing.priors.choice import (
    obstacle,
    prior_for,
    usable_methods,
    why_missing,
    why_this_method,
)
from adaptive_core.borrowing.priors.kinds import KINDS, whose_priors
from adaptive_core.borrowing.priors.kinds.kind import TRUST
from adaptive_core.borrowing.priors.prior import (
    DEFAULT_SEED,
    METHOD_NAMES,
    PRESETS,
    SLIDER_RANGES,
    Prior,
)
from adaptive_core.borrowing.priors.shrinkage import study_c, study_parameters
from adaptive_core.borrowing.sensitivity.anchors import Neighbours
from adaptive_core.borrowing.sensitivity.posterior import prepare_anchors
from adaptive_core.errors import check_whole
from adaptive_core.plots.sensitivity import SETTING_NAMES
from adaptive_core.study.study import Study
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.jobs import prefetch
from adaptive_core.ui.widgets.live_picture import phi_picture
from adaptive_core.ui.widgets.text import on_page

_PRIOR, _SEED = "prior", "seed"
_PHI_STEP = 0.05
_STEPS = {"c": (1, 1.5, 2, 3, 5, 7), "d": (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)}
HELP = {
    "phi_mean": "Where φ's prior is centred.",
    "phi_sd": "How far the data may move φ from that centre. 0 fixes φ; from about 1 up, the "
    "prior is flat.",
    "d": "How large a coefficient can plausibly be, for one standard deviation of its predictor.",
    "projection": "P says how the added predictors move with the original ones.",
}
# The label, lowest value and help of each setting that is typed as a number.
_TYPED = {
    "local_df": ("Degrees of freedom of λ", 0.5, "1 is the horseshoe; more thins its tails."),
    "global_df": ("Degrees of freedom of τ", 0.5, "More holds the global scale closer to c."),
    "c_tilde": ("NAB's scale for added terms (c̃)", 1e-8, "Smaller shrinks them harder."),
    "c_added": ("Separate c for added terms", 1e-8, "Empty uses the same c for all terms."),
}
PROJECTIONS = {"linear": "Least squares", "imputed": "Imputation, as in the paper"}


def _as_set() -> Prior:
    prior: Prior = st.session_state.setdefault(_PRIOR, Prior())
    return prior


def _as_possible(study: Study) -> Prior:
    """A method that was chosen for other data is kept for them, and passed over here."""
    prior = _as_set()
    return prior.with_settings(method="") if obstacle(prior.kind, study) else prior


def current_prior(study: Study) -> Prior:
    """The session's prior, with a method that this study can use."""
    return prior_for(study, _as_possible(study))


def current_seed() -> int:
    return int(st.session_state.get(_SEED, DEFAULT_SEED))


def change_prior(**settings: Any) -> None:
    st.session_state[_PRIOR] = _as_set().with_settings(**settings)


def current_settings(study: Study | None) -> dict[str, Any]:
    """The prior and the seed as plain data, with the method that the `study` is fitted by."""
    return {**(current_prior(study) if study else _as_set()).to_dict(), "seed": current_seed()}


def restore_settings(settings: Mapping[str, Any]) -> None:
    """The inverse of `current_settings`. Bad settings raise `InputError` and change nothing."""
    prior = Prior(**{name: settings[name] for name in asdict(Prior()) if name in settings})
    seed = check_whole("The seed", settings.get("seed", DEFAULT_SEED), 0)
    st.session_state.update({_PRIOR: prior, _SEED: seed})


def log_steps(name: str, *extra: float) -> list[float]:
    """Round positions for the log slider of c or d."""
    low, high = SLIDER_RANGES[name]
    steps = [float(f"{step}e{power}") for power in range(-4, 2) for step in _STEPS[name]]
    return sorted({*(step for step in steps if low <= step <= high), *extra})


def slider_positions(study: Study, prior: Prior) -> dict[str, list[float]]:
    """The values at which each slider can stand, from the left."""
    automatic = study_c(study, prior.with_settings(c=None))
    ends = {name: max(SLIDER_RANGES[name][1], getattr(prior, name)) for name in TRUST}
    even = {
        name: np.arange(0, end + 1e-9, _PHI_STEP).round(2).tolist() for name, end in ends.items()
    }
    return even | {
        "c": log_steps("c", automatic, prior.c or automatic),
        "d": log_steps("d", prior.d),
    }


def _bound(name: str, value: Any) -> dict[str, Any]:
    """Widget arguments that show `value`, and write a change to the prior.

    The prior is the one state, so presets, clicked points and reopened files all move the widgets.
    """
    return bound(f"control_{name}", value, lambda new: change_prior(**{name: new}))


def prior_controls(study: Study) -> Prior:
    """Draw the controls that the chosen method uses, and return the prior that they show."""
    prior = current_prior(study)
    _method_control(study, prior)
    if prior.borrows:
        _presets(prior)
        _trust_controls(study, prior)
    _scale_controls(study, prior)
    with st.expander("More settings"):
        _more_settings(prior)
    return prior


def _method_control(study: Study, prior: Prior) -> None:
    methods = usable_methods(study)
    st.segmented_control(
        "Method",
        methods,
        format_func=METHOD_NAMES.__getitem__,
        required=True,
        wrap=True,
        help="\n\n".join(KINDS[key].help for key in methods),
        **_bound("method", prior.method),
    )
    reasons = why_this_method(study, _as_possible(study)), why_missing(study)
    st.caption(on_page(" ".join(filter(None, [*reasons, whose_priors(methods)]))))


def _trust_controls(study: Study, prior: Prior) -> None:
    for name in TRUST:
        low, high = SLIDER_RANGES[name]
        value = getattr(prior, name)
        st.slider(
            SETTING_NAMES[name],
            low,
            max(high, value),
            step=_PHI_STEP,
            help=f"{HELP[name]} {prior.kind.phi_meaning}",
            **_bound(name, value),
        )
    phi_picture(prior, slider_positions(study, prior))


def _presets(prior: Prior) -> None:
    with st.container(horizontal=True):
        for name, settings in PRESETS.items():
            st.button(
                name.capitalize(),
                icon=":material/check:" if prior == prior.with_settings(**settings) else None,
                help=f"The paper's preset: phi_mean {settings['phi_mean']:g}, "
                f"phi_sd {settings['phi_sd']:g}.",
                key=f"preset_{name}",
                on_click=change_prior,
                kwargs=settings,
            )


def _scale_controls(study: Study, prior: Prior) -> None:
    c, positions = study_c(study, prior), slider_positions(study, prior)
    st.select_slider(
        SETTING_NAMES["c"],
        positions["c"],
        format_func=lambda value: np.format_float_positional(value, 3, fractional=False, trim="-"),
        help=prior.kind.c_meaning,
        **_bound("c", c),
    )
    st.checkbox(
        "Automatic c",
        help=prior.kind.automatic_c_meaning,
        **bound("control_automatic", prior.c is None, lambda on: change_prior(c=None if on else c)),
    )
    implied, terms = study_parameters(study, prior)
    if prior.kind.shrinks_original:
        st.caption(f"This c expects {implied:.2g} effective parameters among {terms}.")
    elif terms:
        st.caption(f"This c expects {implied:.2g} effective parameters among the {terms} added.")
    else:
        st.caption("No term was added, so c changes nothing.")
    st.select_slider(
        SETTING_NAMES["d"],
        positions["d"],
        format_func="{:.3g}".format,
        help=HELP["d"],
        **_bound("d", prior.d),
    )


def _more_settings(prior: Prior) -> None:
    for name, (label, low, help_text) in _TYPED.items():
        if name in prior.kind.settings:
            empty: dict[str, Any] = {"value": None} if name == "c_added" else {}
            shown = _bound(name, getattr(prior, name))
            st.number_input(label, low, 1e3, format="%g", help=help_text, **empty, **shown)
    if "projection" in prior.kind.settings:
        st.radio(
            "How P is found",
            PROJECTIONS,
            format_func=PROJECTIONS.__getitem__,
            help=HELP["projection"],
            **_bound("projection", prior.projection),
        )
    st.number_input(
        "Seed",
        min_value=0,
        help="The same seed gives the same numbers.",
        **bound("control_seed", current_seed(), lambda new: st.session_state.update({_SEED: new})),
    )


def prepare_sliders(study: Study, prior: Prior, methods: tuple[str, ...]) -> None:
    """Run, in the background, the fits from which slider moves are answered."""
    seed = current_seed()
    bases = [Neighbours.of(study, prior.for_method(method), seed).base for method in methods]
    prefetch("anchors", prepare_anchors, study, bases, seed)
