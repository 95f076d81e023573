"""Pictures that follow a slider while it is dragged. The browser only draws what it is sent."""

from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from adaptive_core.borrowing.priors.kinds.kind import TRUST
from adaptive_core.borrowing.priors.phi import prior_outline
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sensitivity.frames import Frames, fits_needed, slider_frames
from adaptive_core.borrowing.sensitivity.side_by_side import SideBySide
from adaptive_core.engine.jobs import content_key
from adaptive_core.numerics.types import Array
from adaptive_core.plots.theme import COLORS
from adaptive_core.study.contrasts import Units
from adaptive_core.study.study import Study
from adaptive_core.ui.state.jobs import compute, when_ready

Positions = dict[str, list[float]]

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_PREPARED, _PREPARING = "frames_wanted", "Preparing the live preview"


def _mount(key: str, **data: Any) -> None:
    st.components.v2.component("live_picture", js=_SCRIPT)(key=key, data=data)


def _listed(values: Array) -> list[Any]:
    """One entry for each position, which is None where anything is unknown."""
    return [each.tolist() if np.isfinite(each).all() else None for each in values]


def phi_picture(prior: Prior, positions: Positions) -> None:
    """The prior of phi. `follow_sliders` adds its posterior."""

    def outline(**moved: float) -> list[float]:
        at = {"phi_mean": prior.phi_mean, "phi_sd": prior.phi_sd} | moved
        return prior_outline(at["phi_mean"], at["phi_sd"]).round(2).tolist()

    along = {name: [outline(**{name: value}) for value in positions[name]] for name in TRUST}
    _mount("phi_picture", outline=outline(), outlines=along, colour=COLORS[prior.method])


def follow_sliders(
    study: Study,
    prior: Prior,
    results: SideBySide,
    positions: Positions,
    seed: int,
    units: Units | None,
) -> None:
    """Let the chart of effects follow a drag. Where that needs many fits, the user is asked."""
    frames: dict[str, Frames] | None = None
    fitted = results.fits[prior.kind.name]
    arguments = study, prior, positions, seed, units
    fits, wanted = fits_needed(study, prior, seed), content_key(slider_frames, arguments, {})
    if not fits:
        frames = when_ready("frames", slider_frames, *arguments, label=_PREPARING)
    elif st.session_state.get(_PREPARED) == wanted:
        frames = compute("frames", slider_frames, *arguments, label=_PREPARING)
    else:
        st.button(
            "Prepare a live preview",
            help=f"The chart will then move while you drag. This takes up to {fits} fits.",
            on_click=st.session_state.update,
            args=({_PREPARED: wanted},),
        )
    # A slider's frames do not depend on its own value, so the browser keeps them through its moves.
    sliders: dict[str, dict[str, Any]] = {}
    for name in prior.sliders:
        others = prior.with_settings(**{name: getattr(Prior(), name)})
        sliders[name] = {
            "key": content_key(
                slider_frames, (study, others, {name: positions[name]}, seed, units), {}
            )
        }
        value = getattr(fitted.prior, name)
        sliders[name]["at"] = int(np.abs(np.subtract(positions[name], value)).argmin())
        if frames:
            shown = fitted.family.as_effect(frames[name].effects)
            sliders[name] |= {"effects": _listed(shown), "phi": _listed(frames[name].phi)}
    phi = fitted.histories[0].to_dict()["phi"] if fitted.histories else None
    st.html("<style>.st-key-frames { display: none; }</style>")
    _mount(
        "frames",
        sliders=sliders,
        trace=prior.kind.name,
        moving=list(results.fits),
        phi=phi and [phi["mean"], phi["q05"], phi["q95"]],
    )
