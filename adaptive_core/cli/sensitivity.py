"""`adaptive-bayes sensitivity`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell, warn
from adaptive_core.cli.prior_options import FixedPriorOptions, prior_option
from adaptive_core.cli.study_options import StudyFiles
from adaptive_core.cli.units import PerOption, numbers_from, units_from


@data_options
def command(
    files: StudyFiles,
    options: FixedPriorOptions,
    phi_mean: Annotated[str | None, prior_option("Prior means of phi.", "X,X")] = None,
    phi_sd: Annotated[str | None, prior_option("Prior SDs of phi.", "X,X")] = None,
    c: Annotated[str | None, prior_option("Global scales.", "X,X", "--c")] = None,
    d: Annotated[str | None, prior_option("Scales of the slab.", "X,X", "--d")] = None,
    patient: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One patient whose risk to follow.")
    ] = None,
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="The risk at which that patient tips.")
    ] = 0.1,
    loo: Annotated[bool, typer.Option("--loo", help="Add the leave-one-out log score.")] = False,
    conclusions: Annotated[
        bool, typer.Option("--conclusions", help="Add tipping points, around the first values.")
    ] = False,
    conflict: Annotated[
        bool, typer.Option("--conflict", help="Add measures of conflict, at the first values.")
    ] = False,
    per: PerOption = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """The posterior under every combination of the listed prior settings."""
    with reporting():
        lists = {"phi_mean": phi_mean, "phi_sd": phi_sd, "c": c, "d": d}
        axes: dict[str, Any] = {
            name: numbers_from(text, f"--{name.replace('_', '-')}") for name, text in lists.items()
        }
        prior = options.prior().with_settings(**{k: v[0] for k, v in axes.items() if v})
        study, prior = files.load_with(prior)
        if not study.histories and (phi_mean or phi_sd):
            tell(["phi is the trust in a history. With none, its settings change nothing."])

        from adaptive_core.borrowing.sensitivity import conflict as conflicts
        from adaptive_core.borrowing.sensitivity.robustness import robustness
        from adaptive_core.borrowing.sensitivity.sweep import sensitivity
        from adaptive_core.report.histories import history_titles
        from adaptive_core.report.tables import conclusions_table, swept_effects
        from adaptive_core.study.contrasts import contrasts

        effects = contrasts(study, units := units_from(per))
        swept = sensitivity(study, prior, **axes, patient=patient, loo=loo, seed=seed)
        payload, shown = swept.to_dict(), swept_effects(swept, effects)
        key = effects.family.effect_key()
        for point, row in zip(payload["points"], shown.to_dict("records"), strict=True):
            point[f"{key}s"] = {
                each.key: {"effect": each.label, key: row[each.label]} for each in effects.each
            }
        tables = {f"{effects.family.effect.capitalize()}s": shown}
        if patient is not None:
            tables[f"The patient's {study.current.words.prediction}"] = swept.quantity("risk")
        if conclusions:
            judged = robustness(
                study, prior, patient=patient, threshold=threshold, units=units, seed=seed
            )
            payload["conclusions"] = judged.table.to_dict("index")
            tables[judged.sentence] = conclusions_table(judged).rename_axis(None)
        if conflict:
            # With no history, the first call says why there is nothing to measure.
            titles = history_titles(study) if len(study.histories) > 1 else [""]
            each = [
                conflicts.conflict(study, prior, history=at, seed=seed) for at in range(len(titles))
            ]
            payload["conflicts"] = [found.to_dict() for found in each]
            payload["conflict"] = payload["conflicts"][0]
            for title, found in zip(titles, each, strict=True):
                measures = found.power_scaling.assign(disagreement=found.disagreement)
                shown = found.disagreement.to_frame() if found.problem else measures
                tables[f"Conflict: {title}" if title else "Conflict"] = shown
                tell((), found.problem)
    if failed := int((~swept.points["ok"]).sum()):
        warn(f"Warning: {failed} fits failed their checks, so their numbers are left out.")
    emit(output_format, payload, tables)
