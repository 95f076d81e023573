"""The session's prior, and the controls that set it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import streamlit as st

from adaptive_core.borrowing.priors.kinds import KINDS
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

_PRIOR, _SEED = "prior", "seed"
_STEPS = {"c": (1, 1.5, 2, 3, 5, 7), "d": (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)}
HELP = {
    "phi_mean": "Where φ's prior is centred. At φ = 0 the history is ignored; at 1 it is used in "
    "full. φ is not a percentage.",
    "phi_sd": "How far the data may move φ from that centre. 0 fixes φ; from about 1 up, the "
    "prior is flat.",
    "c": "How hard coefficients are pulled to zero. A smaller c expects fewer real effects.",
    "d": "How large a coefficient can plausibly be, in log odds per standard deviation.",
    "projection": "P says how the added predictors move with the original ones.",
}
PROJECTIONS = {"linear": "Least squares", "imputed": "Imputation, as in the paper"}


def current_prior() -> Prior:
    prior: Prior = st.session_state.setdefault(_PRIOR, Prior())
    return prior


def current_seed() -> int:
    return int(st.session_state.get(_SEED, DEFAULT_SEED))


def change_prior(**settings: Any) -> None:
    st.session_state[_PRIOR] = current_prior().with_settings(**settings)


def current_settings() -> dict[str, Any]:
    """The prior and the seed as plain data."""
    return {**asdict(current_prior()), "seed": current_seed()}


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


def _bound(name: str, value: Any) -> dict[str, Any]:
    """Widget arguments that show `value`, and write a change to the prior.

    The prior is the one state, so presets, clicked points and reopened files all move the widgets.
    """
    return bound(f"control_{name}", value, lambda new: change_prior(**{name: new}))


def prior_controls(study: Study, methods: tuple[str, ...] = tuple(METHOD_NAMES)) -> Prior:
    """Draw the controls and return the prior that they show."""
    prior = current_prior()
    if prior.method not in methods:
        prior = prior.with_settings(method=Prior().method)
    st.segmented_control(
        "Method",
        methods,
        format_func=METHOD_NAMES.__getitem__,
        required=True,
        help="\n\n".join(KINDS[key].help for key in methods),
        **_bound("method", prior.method),
    )
    _presets(prior)
    for name in ("phi_mean", "phi_sd"):
        low, high = SLIDER_RANGES[name]
        value = getattr(prior, name)
        st.slider(
            SETTING_NAMES[name],
            low,
            max(high, value),
            step=0.05,
            help=HELP[name],
            **_bound(name, value),
        )
    _scale_controls(study, prior)
    with st.expander("More settings"):
        _more_settings(prior)
    return prior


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
    automatic = study_c(study, prior.with_settings(c=None))
    c = prior.c or automatic
    st.select_slider(
        SETTING_NAMES["c"],
        log_steps("c", automatic, c),
        format_func=lambda value: np.format_float_positional(value, 3, fractional=False, trim="-"),
        help=HELP["c"],
        **_bound("c", c),
    )
    st.checkbox(
        "Automatic c",
        help="Expect the cube root of the number of terms, less a half, to be real effects.",
        **bound("control_automatic", prior.c is None, lambda on: change_prior(c=None if on else c)),
    )
    implied, terms = study_parameters(study, prior)
    st.caption(f"This c expects {implied:.2g} effective parameters among {terms}.")
    st.select_slider(
        SETTING_NAMES["d"],
        log_steps("d", prior.d),
        format_func="{:.3g}".format,
        help=HELP["d"],
        **_bound("d", prior.d),
    )


def _more_settings(prior: Prior) -> None:
    for name, label, low, help_text in [
        ("local_df", "Degrees of freedom of λ", 0.5, "1 is the horseshoe; more thins its tails."),
        ("global_df", "Degrees of freedom of τ", 0.5, "More holds the global scale closer to c."),
        ("c_tilde", "NAB's scale for added terms (c̃)", 1e-8, "Smaller shrinks them harder."),
        ("c_added", "Separate c for added terms", 1e-8, "Empty uses the same c for all terms."),
    ]:
        value = getattr(prior, name)
        empty: dict[str, Any] = {"value": None} if name == "c_added" else {}
        st.number_input(
            label, low, 1e3, format="%g", help=help_text, **empty, **_bound(name, value)
        )
    st.radio(
        "How SAB gets P",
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
