"""Results as tables of text, the same on a page, in the terminal and in the report."""

import numpy as np
import pandas as pd

from adaptive_core.borrowing.sensitivity.clearness import BORDERLINE, UNKNOWN, UNTESTED
from adaptive_core.borrowing.sensitivity.robustness import PATIENT, Robustness
from adaptive_core.borrowing.sensitivity.sweep import Sensitivity
from adaptive_core.evaluation.accuracy import BLOCKS
from adaptive_core.evaluation.curves import SMALLEST_GROUP
from adaptive_core.evaluation.effects import Effects
from adaptive_core.evaluation.metrics import IDEALS, METRIC_NAMES
from adaptive_core.evaluation.reclassification import Reclassification
from adaptive_core.evaluation.validation import INTERVAL, Validation
from adaptive_core.study.contrasts import Contrasts

NOTHING = "–"
SCORE_GUIDE = (
    "Higher is better for the AUC; lower is better for the Brier score, the RMSE of risk (its "
    "square root) and the log score. Perfect calibration has intercept 0 and slope 1. Intervals "
    "that overlap can hide a clear difference: use the paired differences."
)
CALIBRATION_GUIDE = (
    "Above the diagonal, a model predicts too little risk. Dots are groups of patients with "
    "similar predictions."
)
DECISION_GUIDE = (
    "Net benefit counts events caught, less false alarms weighted by the threshold's odds. At the "
    "threshold where you would act, the highest curve is the best policy."
)
SUBGROUP_GUIDE = (
    "Risks are each group's mean. A negative change in Brier score favours the update. A dash "
    "means too few patients or events to tell. Among many groups, some will differ by chance."
)
_PER_100 = {
    "caught": "Events caught",
    "missed": "Events missed",
    "false_alarms": "False alarms",
    "rightly_left": "Rightly not flagged",
}


def number(value: float, form: str) -> str:
    """With a real minus sign, and no sign on a zero."""
    if np.isnan(value):
        return NOTHING
    text = format(value, form)
    return text.replace("-", "−") if float(text.rstrip("%")) else text.lstrip("+-")


def interval(estimate: float, lower: float, upper: float, form: str) -> str:
    if np.isnan(lower):
        return number(estimate, form)
    # A narrow column then breaks before the interval, and not inside it.
    ends = f"({number(lower, form)} to {number(upper, form)})".replace(" ", "\u00a0")
    return f"{number(estimate, form)} {ends}"


def percent(risk: float | np.floating) -> str:
    if not 0.001 <= risk <= 0.995:
        return "under 0.1%" if risk < 0.001 else "over 99%"
    return f"{risk:.1%}" if risk < 0.0995 else f"{risk:.0%}"


def _by_method(validation: Validation, table: pd.DataFrame, sign: str) -> pd.DataFrame:
    cells: dict[str, dict[str, str]] = {}
    for (key, metric), (estimate, lower, upper) in table.iterrows():
        name = validation.labels[key] + (" (chosen)" if key == validation.contenders.chosen else "")
        form = f"{sign}.{2 if metric in IDEALS else 3}f"
        cells.setdefault(name, {})[METRIC_NAMES[metric]] = interval(estimate, lower, upper, form)
    return pd.DataFrame.from_dict(cells, orient="index").rename_axis("Model")


def score_table(validation: Validation) -> pd.DataFrame:
    return _by_method(validation, validation.scores(), "")


def difference_table(validation: Validation, reference: str) -> pd.DataFrame:
    differences = validation.differences(reference).drop(reference, level="method")
    return _by_method(validation, differences, "+")


def subgroup_table(groups: pd.DataFrame) -> pd.DataFrame:
    """From `by_subgroup`."""

    def describe(row: pd.Series) -> dict[str, str]:
        def scored(name: str, form: str) -> str:
            estimate, lower, upper = (row[f"{name}_{part}"] for part in INTERVAL)
            return interval(estimate, lower, upper, form)

        is_shown = row["patients"] >= SMALLEST_GROUP
        risks = [number(row[name], ".1%") for name in ("observed", "old_risk", "updated_risk")]
        size = f"{row['patients']:,.0f}"
        return {
            "Events / patients": f"{row['events']:,.0f} / {size}" if is_shown else f"– / {size}",
            **dict(zip(["Observed", "Old risk", "Updated risk"], risks, strict=True)),
            "Old AUC": scored("old_auc", ".2f"),
            "Updated AUC": scored("updated_auc", ".2f"),
            "Change in Brier score": scored("brier_change", "+.3f"),
        }

    rows = {f"{name}: {level}": describe(row) for (name, level), row in groups.iterrows()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Group")


def coefficient_error_table(errors: pd.DataFrame) -> pd.DataFrame:
    """From `coefficient_errors`: each ratio, with the RMSE itself in brackets."""
    columns = {
        f"{block.capitalize()}: ratio (RMSE)": [
            f"{ratio:.2f} ({rmse:.2f})"
            for ratio, rmse in zip(errors[f"{block}_ratio"], errors[block], strict=True)
        ]
        for block in BLOCKS
        if errors[block].notna().all()
    }
    names = errors["label"] + np.where(errors["ok"], "", " (failed its checks)")
    return pd.DataFrame(columns, pd.Index(names, name="Model"))


def effect_table(effects: Effects, updated: str = "Updated model") -> pd.DataFrame:
    family = effects.family

    def texts(table: pd.DataFrame) -> pd.Series:
        each = [NOTHING if np.isnan(r[0]) else family.effect_text(*r) for r in table.to_numpy()]
        return pd.Series(each, table.index, dtype=object)

    old = texts(effects.old).reindex(effects.updated.index, fill_value="not in it")
    table = pd.DataFrame({"Old model": old, updated: texts(effects.updated)})
    return table.rename_axis(f"{family.effect.capitalize()} (90% interval)")


def conclusions_guide(found: Robustness) -> str:
    null = found.effects.family.null
    return (
        f"An effect is clear when its 90% interval excludes {null:g}, and borderline when a limit "
        f"is within sampling error of {null:g}. A curved effect is also judged over each half of "
        "its range. The range is over all priors tried, and a setting is named only where the "
        "change is beyond sampling error."
    )


def conclusions_table(found: Robustness) -> pd.DataFrame:
    family = found.effects.family

    def describe(row: pd.Series) -> dict[str, str]:
        if row["conclusion"] == UNKNOWN:
            ends = None
        elif row.name == PATIENT:
            ends = [f"{row[end]:.1%}" for end in ("lowest", "highest")]
        else:
            range_ = [row[f"{end}_{family.effect_key()}"] for end in ("lowest", "highest")]
            ends = family.effect_texts(*family.as_coefficient(range_))
        unsure = NOTHING if row["conclusion"] in (UNTESTED, UNKNOWN) else BORDERLINE
        return {
            "With your prior": row["conclusion"],
            "Holds": "always" if row["holds"] else "not always" if row["depends"] else unsure,
            "Range": " to ".join(ends) if ends else NOTHING,
            "Changes for": row["tipping_points"] or NOTHING,
        }

    rows = {row["effect"]: describe(row) for _, row in found.table.iterrows()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Effect")


def swept_effects(swept: Sensitivity, effects: Contrasts) -> pd.DataFrame:
    """The settings beside each effect."""
    means = pd.DataFrame(swept.coefficients[..., 0] @ effects.matrix.T, columns=effects.labels)
    return pd.concat([swept.points, effects.family.as_effect(means)], axis=1)


def per_100_table(found: Reclassification) -> pd.DataFrame:
    rows = {
        title: [f"{old:.1f}", f"{updated:.1f}", interval(change, lower, upper, "+.1f")]
        for name, title in _PER_100.items()
        for old, updated, change, lower, upper in [found.per_100.loc[name]]
    }
    columns = ["Old", "Updated", "Change (95% interval)"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return table.rename_axis("Per 100 patients")


def moves_table(found: Reclassification) -> pd.DataFrame:
    moves = found.moves
    columns = {
        "Patients": moves["patients"],
        "Had the event": moves["events"],
        "Did not": moves["patients"] - moves["events"],
    }
    table = pd.DataFrame(columns).map("{:,}".format)
    return table.rename(index=str.capitalize).rename_axis("Who is reclassified")
