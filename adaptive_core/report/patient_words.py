"""What to say of one patient's prediction."""

import numpy as np

from adaptive_core.borrowing.sensitivity.clearness import SURE
from adaptive_core.borrowing.sensitivity.robustness import untested_sentence
from adaptive_core.evaluation.old_risk import FROM_PAPER, FROM_ROWS, REFITTED
from adaptive_core.evaluation.patient import PatientRisk, Risk
from adaptive_core.families.figures import decimals_for, fixed_text
from adaptive_core.report.tables import percent
from adaptive_core.results.fit import Fit

_OLD_CURVES = {
    FROM_ROWS: "The old curve comes from the earlier patients' own follow-up.",
    FROM_PAPER: "The old curve meets the risk that its published baseline gives at the dotted "
    "line. Its shape before and after that is taken from the new patients.",
    REFITTED: "The old model came without a baseline, so its curve has one fitted to the new "
    "patients.",
}


def _own(result: PatientRisk) -> str:
    """ "updated risk", say."""
    return f"{next(iter(result.by_model)).lower()} {result.words.brief}"


def value_text(result: PatientRisk, value: float) -> str:
    """A risk as a percentage. A measurement has the decimals that its uncertainty calls for."""
    if result.words.family.is_risk:
        return percent(value)
    return fixed_text(value, decimals_for(result.updated.q95 - result.updated.q05, 2))


def range_text(result: PatientRisk, risk: Risk) -> str:
    return f"{value_text(result, risk.q05)} to {value_text(result, risk.q95)}"


def risk_range(result: PatientRisk, risk: Risk) -> str:
    if np.isnan(risk.q05):
        return "no interval can be had from its table"
    return f"90% interval: {range_text(result, risk)}"


def drivers_guide(result: PatientRisk) -> str:
    return (
        f"Each bar is how far that value moves the {_own(result)}, compared with a "
        "typical value. The bars need not add up."
    )


def individual_guide(result: PatientRisk) -> str:
    """What the prediction interval means; "" if the outcome has none."""
    if result.individual is None:
        return ""
    return (
        f"Nine in ten patients like this have {result.words.outcome} from "
        f"{range_text(result, result.individual)} (the 90% prediction interval). The narrower "
        "intervals are for the average of such patients."
    )


def curves_guide(result: PatientRisk) -> str:
    return f"A band is a 90% interval. {_OLD_CURVES.get(result.old_baseline, '')}".strip()


def setting(result: PatientRisk) -> str:
    """Whom the numbers are for, where that is not plain."""
    anywhere = (
        "This is for a new centre, so the model's interval allows for how much centres differ."
    )
    return f"{result.words.population} {anywhere * result.is_new_centre}".strip()


def patient_cautions(result: PatientRisk) -> list[str]:
    outside = [
        f"{variable.name} is outside the range in the data ({variable.low:g} to "
        f"{variable.high:g}). Check the value and its unit; the {result.words.brief} may be "
        "far off."
        for variable in result.outside
    ]
    return [*outside, *filter(None, [untested_sentence(result.untested)])]


def against_threshold(fit: Fit, result: PatientRisk, threshold: float | None) -> str:
    """Which side of the threshold a patient is on; "" without one, or if the fit is unsound."""
    if threshold is None or not fit.diagnostics.ok:
        return ""
    updated, old = (
        "above" if risk.mean >= threshold else "below" for risk in (result.updated, result.old)
    )
    named = f"the threshold of {100 * threshold:g}%"
    has_old = "Old" in result.by_model
    if abs(result.updated.mean - threshold) <= SURE * result.error:
        text, also = f"The {_own(result)} is too close to {named} to call", ""
    else:
        text, also = f"The {_own(result)} is {updated} {named}", " too" * (old == updated)
        if result.updated.q05 < threshold < result.updated.q95:
            text += ", but its interval includes the threshold"
    return f"{text}." + f" The old risk is {old} it{also}." * has_old
