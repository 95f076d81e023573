"""One HTML or Word file that opens offline, prints cleanly and holds no patient rows."""

import datetime
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from adaptive_core import progress
from adaptive_core.borrowing.priors.choice import prior_for
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, Prior
from adaptive_core.borrowing.sensitivity.posterior import posterior
from adaptive_core.borrowing.sensitivity.robustness import Robustness, robustness
from adaptive_core.errors import InputError
from adaptive_core.evaluation.bootstrap import resample_count
from adaptive_core.evaluation.contenders import HORSESHOE
from adaptive_core.evaluation.curves import calibration_curves
from adaptive_core.evaluation.effects import effect_sizes
from adaptive_core.evaluation.folds import DEFAULT_FOLDS, DEFAULT_REPEATS
from adaptive_core.evaluation.moves import moved_effects
from adaptive_core.evaluation.patient import example_patient, patient_risk
from adaptive_core.evaluation.reclassification import checked_threshold, reclassify
from adaptive_core.evaluation.subgroups import by_centre, by_subgroup, subgroup_columns
from adaptive_core.evaluation.validate import validate
from adaptive_core.evaluation.validation import TUNING_CAUTION, Validation
from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.files.tables import Source
from adaptive_core.files.writing import check_writable, write_atomically
from adaptive_core.plots import clinical
from adaptive_core.plots import validation as validation_plots
from adaptive_core.plots.posterior import centres_plot
from adaptive_core.plots.sensitivity import Quantity, curve_plot
from adaptive_core.plots.theme import COLORS
from adaptive_core.report import (
    histories,
    outcome,
    patient_words,
    plain_words,
    reproduce,
    sample_size,
    statistics,
    tables,
)
from adaptive_core.report.checklist import tripod_table
from adaptive_core.report.exports import equation
from adaptive_core.report.exports.description import Description
from adaptive_core.study import small_counts
from adaptive_core.study.contrasts import Units, typed_steps
from adaptive_core.study.study import Study

_CHART_HEIGHT = 360
_ON_PAPER = {
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#1c1f24"},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "template_layout_xaxis": {"gridcolor": "#e6e8eb", "zerolinecolor": "#8a8f98"},
    "template_layout_yaxis": {"gridcolor": "#e6e8eb", "zerolinecolor": "#8a8f98"},
}


@dataclass(frozen=True, eq=False)
class Report:
    """The file's text, the comparison in it, and a sentence for each failed check."""

    html: str = field(repr=False)
    validation: Validation
    problems: list[str]

    def in_word(self) -> bytes:
        from adaptive_core.report.word import word_document

        return word_document(self.html.replace("--out report.html", "--out report.docx"))


def write_report(
    study: Study, prior: Prior = Prior(), *, out: str | os.PathLike[str], **options: Any
) -> Report:
    """Write the whole analysis as one HTML or Word file that holds no patient rows.

    Args:
        study: The current patients with their history.
        prior: The prior and its settings.
        out: The file to write, whole or not at all. It is in Word if its name ends in .docx.
        **options: `units` of `effect_sizes`, `threshold` of `reclassify`, the predictors to give
            results by as `subgroups`, the smallest count to show as `min_count`, and the
            keywords of `validate` but for `essential`.
    Returns:
        The report's `html`, its `validation`, and the `problems` of any fit.
    Example:
        >>> ac.write_report(study, out="report.html", threshold=0.15, subgroups=["sex"])
    """
    check_writable(out)
    suffix = Path(out).suffix.lower()
    if suffix in (".doc", ".pdf", ".odt", ".rtf"):
        raise InputError(f"The report cannot be a {suffix} file. End its name in .docx or .html.")
    with progress.span(0, 0.95):
        report = build_report(study, prior, **options)
    with progress.span(0.95, 1):
        write_atomically(out, report.in_word() if suffix == ".docx" else report.html.encode())
    return report


def build_report(
    study: Study,
    prior: Prior = Prior(),
    *,
    units: Units | None = None,
    threshold: float | None = None,
    subgroups: Sequence[str] = (),
    validation: Source | None = None,
    validation_sheet: str | None = None,
    answers: Mapping[str, object] | None = None,
    folds: int = DEFAULT_FOLDS,
    repeats: int = DEFAULT_REPEATS,
    leave_out: str | None = None,
    quick: bool = False,
    refit: bool = False,
    compare: Sequence[str] | None = None,
    min_count: int = small_counts.DEFAULT_MIN_COUNT,
    seed: int = DEFAULT_SEED,
) -> Report:
    """Fit, validate and vary the prior, and set the results out in TRIPOD+AI's order.

    units: the step of an effect, by predictor, such as {"age": "10 years"}.
    threshold: the risk at which a patient is flagged; by default near the event rate.
    subgroups: the predictors to give results by.
    answers: by topic, the answer to each `Question` about the validation file.
    compare: the models to score besides the usual handful, or "all".
    min_count: counts of patients under this are concealed; 0 shows them all.
    The other keywords are those of `validate`.
    """
    # Every option is checked before the long work starts.
    prior = prior_for(study, prior)
    typed_steps(study, units)
    small_counts.check_min_count(min_count)
    if study.current.family.is_risk or threshold is not None:
        threshold = checked_threshold(threshold, study.current)
    subgroups = subgroup_columns(study.current, subgroups)
    patients = (
        None
        if validation is None
        else validation_patients(study, validation, validation_sheet, answers)
    )
    how: dict[str, Any] = {"folds": folds, "repeats": repeats, "seed": seed}
    how |= {"leave_out": leave_out, "quick": quick, "refit": refit}
    with progress.span(0, 0.7):
        compared = validate(study, prior, validation=patients, compare=compare or (), **how)
    with progress.span(0.7, 0.95, "Trying other priors"):
        fit = posterior(study, prior, seed=seed)
        judged = robustness(study, prior, units=units, seed=seed)
    options: dict[str, Any] = {"per": units, "threshold": threshold, "subgroup": subgroups}
    options["compare"] = compare
    options["min_count"] = None if min_count == small_counts.DEFAULT_MIN_COUNT else min_count
    if validation is None:
        options |= how
    else:
        options |= {"validation": validation, "validation_sheet": validation_sheet, "seed": seed}
        options["answers"] = {**study.options.get("answers", {}), **(answers or {})}
    with progress.span(0.95, 1, "Writing the report"):
        effects, example = effect_sizes(study, fit, units), example_patient(study.current)
        html = (
            _templates(min_count)
            .get_template("report.html.jinja")
            .render(
                study=study,
                prior=prior,
                fit=fit,
                model=Description(fit, study.current),
                seed=seed,
                validation=compared,
                judged=judged,
                effects=effects,
                moves=moved_effects(study, fit, units),
                example=example.iloc[0],
                risk=patient_risk(study, fit, example),
                moved=threshold and reclassify(compared, threshold, seed=seed),
                centres=by_centre(compared, seed=seed),
                groups=by_subgroup(compared, *subgroups, seed=seed),
                command=reproduce.report_command(study, prior, options),
                today=datetime.date.today().isoformat(),
                sensitivity=_sensitivity_charts(study, judged, COLORS[prior.method]),
                **_performance_charts(compared, seed),
            )
        )
    return Report(html, compared, list(filter(None, [fit.diagnostics.problem, compared.problem])))


def _performance_charts(compared: Validation, seed: int) -> dict[str, go.Figure]:
    line = compared.contenders
    smoothed = calibration_curves(compared, [line.old, line.chosen], seed)
    shown = list(dict.fromkeys([line.old, HORSESHOE, line.chosen]))
    calibration = validation_plots.calibration_plot(compared, smoothed, height=_CHART_HEIGHT)
    if not compared.scorer.of_risks:
        return {"calibration": calibration}
    return {
        "calibration": calibration,
        "roc": validation_plots.roc_plot(compared, shown, height=_CHART_HEIGHT),
        "decisions": validation_plots.decision_plot(compared, shown, height=_CHART_HEIGHT),
    }


def _sensitivity_charts(study: Study, judged: Robustness, color: str) -> list[go.Figure]:
    """Along each setting, for the effect whose mean moves furthest in posterior SDs."""
    swept = judged.curves.sweep
    if not swept.points["ok"].iloc[0]:
        return []
    labels = judged.effects.labels
    ranked = judged.curves.reach(labels).index
    row = labels.index(min(ranked, key=judged.effects.untested.__contains__))
    quantity = Quantity(study.current.words, "effect", labels[row], row)
    return [curve_plot(judged.curves, name, quantity, color) for name in judged.curves.points]


def _for_paper(figure: go.Figure) -> tuple[Markup, int, str]:
    """The title, which the plots have already escaped, the height, and the chart as JSON."""
    title = Markup(figure.layout.title.text)
    figure.update_layout(title_text="", **_ON_PAPER)
    return title, figure.layout.height, figure.to_json()


def _templates(min_count: int) -> Environment:
    environment = Environment(
        loader=PackageLoader("adaptive_core.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["discreet"] = partial(
        small_counts.without_small_counts, min_count=min_count
    )
    environment.globals.update(
        min_count=min_count,
        small_counts=small_counts.guide(min_count),
        equation=equation,
        sample_size=sample_size,
        tripod_table=tripod_table,
        words=plain_words,
        patient_words=patient_words,
        outcome=outcome,
        centres_plot=centres_plot,
        tables=tables,
        histories=histories,
        statistics=statistics,
        clinical=clinical,
        for_paper=_for_paper,
        resample_count=resample_count,
        versions=reproduce.versions,
        plotly_js=get_plotlyjs,
        TUNING_CAUTION=TUNING_CAUTION,
    )
    return environment
