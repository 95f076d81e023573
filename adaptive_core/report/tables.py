"""Results as tables of text, the same on a page, in the terminal and in the report."""

from functools import partial

import numpy as np
import pandas as pd

from adaptive_core.borrowing.sensitivity.clearness import BORDERLINE, UNKNOWN, UNTESTED
from adaptive_core.borrowing.sensitivity.robustness import PATIENT, Robustness
from adaptive_core.borrowing.sensitivity.sweep import Sensitivity
from adaptive_core.evaluation.accuracy import BLOCKS
from adaptive_core.evaluation.effects import Effects
from adaptive_core.evaluation.reclassification import Reclassification
from adaptive_core.evaluation.subgroups import score_columns
from adaptive_core.evaluation.validation import INTERVAL, Validation
from adaptive_core.families import Family
from adaptive_core.families.scores.scorer import Scorer
from adaptive_core.study.contrasts import Contrasts
from adaptive_core.study.small_counts import concealed, is_small, roughly, stand_in

NOTHING = "–"
RIVALS_GUIDE = (
    "“Old score” keeps the old effects as an offset, and “Recalibrated” rescales them. A ridge "
    "then fits the added terms, or all terms, with a cross-validated penalty."
)
CALIBRATION_GUIDE = (
    "Above the diagonal, a model's predictions are too low. Dots are groups of patients with "
    "similar predictions."
)
DECISION_GUIDE = (
    "Net benefit counts events caught, less false alarms weighted by the threshold's odds. At the "
    "threshold where you would act, the highest curve is the best policy."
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
    return text.replace("-", "−") if float(text.rstrip("%").replace(",", "")) else text.lstrip("+-")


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


def score_guide(scorer: Scorer) -> str:
    return (
        f"{scorer.guide} Intervals that overlap can hide a clear difference: use the paired "
        "differences."
    )


def subgroup_guide(scorer: Scorer) -> str:
    return (
        "Predictions are each group's mean. A negative change favours the update. A dash means "
        f"too few patients{' or events' if scorer.of_risks else ''} to tell. Among many groups, "
        "some will differ by chance."
    )


def loss_name(scorer: Scorer) -> str:
    name = scorer.metrics[scorer.loss].name
    return name if name.isupper() else name.lower()


def moves_guide(scorer: Scorer) -> str:
    return f"These numbers are estimates. {scorer.note}" if scorer.note else ""


def score_form(scorer: Scorer, metric: str, decimals: int) -> str:
    """A format with these `decimals` for an outcome of unit scale, and fewer for a larger one."""
    digits = np.floor(scorer.metrics[metric].power * np.log10(scorer.unit))
    return f",.{max(0, decimals - int(digits))}f"


def mean_form(scorer: Scorer) -> str:
    return ".1%" if scorer.of_risks else score_form(scorer, "rmse", 2)


def _by_method(validation: Validation, table: pd.DataFrame, sign: str) -> pd.DataFrame:
    cells: dict[str, dict[str, str]] = {}
    for (key, metric), (estimate, lower, upper) in table.iterrows():
        name = validation.labels[key] + (" (chosen)" if key == validation.contenders.chosen else "")
        about = validation.scorer.metrics[metric]
        form = sign + score_form(validation.scorer, metric, 3 if about.direction else 2)
        cells.setdefault(name, {})[about.name] = interval(estimate, lower, upper, form)
    return pd.DataFrame.from_dict(cells, orient="index").rename_axis("Model")


def score_table(validation: Validation) -> pd.DataFrame:
    return _by_method(validation, validation.scores(), "")


def difference_table(validation: Validation, reference: str) -> pd.DataFrame:
    differences = validation.differences(reference).drop(reference, level="method")
    return _by_method(validation, differences, "+")


def _concealed_groups(groups: pd.DataFrame, min_count: int) -> pd.DataFrame:
    """Whether to conceal the `patients` and the `events` of groups that make up all patients."""
    patients, events = groups["patients"], groups["events"]
    sizes = concealed(patients, min_count)
    # A tiny group's events are never shown, but the others' would give them away.
    hidden = sizes.copy()
    for counts in (events, patients - events):
        hidden |= concealed(counts.fillna(1 if events.notna().any() else 0), min_count)
    return pd.DataFrame({"patients": sizes, "events": hidden & events.notna()}, groups.index)


def _count_text(count: float, is_concealed: bool, min_count: int) -> str:
    return stand_in(count, min_count) if is_concealed else number(count, ",.0f")


def subgroup_table(groups: pd.DataFrame, scorer: Scorer, min_count: int = 0) -> pd.DataFrame:
    """From `by_subgroup`. Counts under `min_count` are concealed."""
    predictors = groups.groupby(level="predictor", sort=False)
    hidden = pd.concat([_concealed_groups(part, min_count) for _, part in predictors])
    groups = groups.assign(observed=groups["observed"].mask(hidden["events"]))
    old, updated, change = score_columns(scorer)
    score, error = (scorer.metrics[key].name for key in (scorer.headline, scorer.squared_error))
    form = score_form(scorer, scorer.headline, 2)
    means = ["observed", f"old_{scorer.noun}", f"updated_{scorer.noun}"]

    def describe(row: pd.Series) -> dict[str, str]:
        def scored(name: str, form: str) -> str:
            estimate, lower, upper = (row[f"{name}_{part}"] for part in INTERVAL)
            return interval(estimate, lower, upper, form)

        size, events = (
            _count_text(row[name], hidden.loc[row.name, name], min_count)
            for name in ("patients", "events")
        )
        return {
            **(
                {"Events / patients": f"{events} / {size}"}
                if scorer.of_risks
                else {"Patients": size}
            ),
            **{m.replace("_", " ").capitalize(): number(row[m], mean_form(scorer)) for m in means},
            f"Old {score}": scored(old, form),
            f"Updated {score}": scored(updated, form),
            f"Change in {error}": scored(change, "+" + score_form(scorer, scorer.squared_error, 3)),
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


def effect_texts(table: pd.DataFrame, family: type[Family]) -> pd.Series:
    """From the coefficients' `mean`, `q05` and `q95`."""
    each = [NOTHING if np.isnan(row[0]) else family.effect_text(*row) for row in table.to_numpy()]
    return pd.Series(each, table.index, dtype=object)


def effect_table(effects: Effects, updated: str = "Updated model") -> pd.DataFrame:
    family = effects.family
    old = {
        title: effect_texts(each, family).reindex(effects.updated.index, fill_value="not in it")
        for title, each in effects.histories.items()
    }
    table = pd.DataFrame(old | {updated: effect_texts(effects.updated, family)})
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


def moves_table(found: Reclassification, min_count: int = 0) -> pd.DataFrame:
    moves = found.moves.round().astype(int)
    columns = {
        "Patients": moves["patients"],
        "Had the event": moves["events"],
        "Did not": moves["patients"] - moves["events"],
    }
    table = pd.DataFrame(columns)
    # The rates per 100 patients beside it would turn any exact count into a concealed one.
    is_rough = is_small(table.to_numpy(), min_count).any()
    table = table.map(partial(roughly, min_count=min_count) if is_rough else "{:,}".format)
    return table.rename(index=str.capitalize).rename_axis("Who is reclassified")
