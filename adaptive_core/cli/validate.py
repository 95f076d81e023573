"""`adaptive-bayes validate`"""

import shutil
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.prior_options import PriorOptions
from adaptive_core.cli.study_options import StudyFiles

if TYPE_CHECKING:
    from adaptive_core.study.cohort import Cohort


def _option(help_text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help_text, metavar=metavar, rich_help_panel="Validation")


@dataclass(frozen=True, kw_only=True)
class ValidationOptions:
    validation: Annotated[
        Path | None, _option("Score these new patients instead of cross-validating.", "FILE")
    ] = None
    validation_sheet: Annotated[str | None, _option("Its sheet.", "NAME")] = None
    folds: Annotated[int, _option("Folds of the cross-validation.", "N")] = 10
    repeats: Annotated[int, _option("Times to repeat it.", "N")] = 3
    leave_out: Annotated[
        str | None,
        _option("patients, or centres one at a time: the default with five or more.", "WHAT"),
    ] = None
    quick: Annotated[bool, _option("Make one repeat only.", None, "--quick")] = False
    refit: Annotated[
        bool, _option("Refit every fold instead of reweighting. Much slower.", None, "--refit")
    ] = False
    compare: Annotated[
        list[str] | None,
        _option("Also score this model, such as power, nab_optimist or all. Repeatable.", "MODEL"),
    ] = None

    def tell(self, patients: "Cohort") -> None:
        """Say how the validation file was read, if there is one."""
        if self.validation:
            tell(patients.notes, *set(patients.warnings) & set(patients.notes))


SubgroupOption = Annotated[
    list[str] | None, _option("Give results by this predictor. Repeatable.", "COL", "--subgroup")
]


@data_options
def command(
    files: StudyFiles,
    options: PriorOptions,
    how: ValidationOptions,
    subgroups: SubgroupOption = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Compare the update with the old model and its rivals, out of sample."""
    with reporting():
        study, prior = files.load_with(options.prior())

        from adaptive_core.evaluation.contenders import HORSESHOE
        from adaptive_core.evaluation.subgroups import by_centre, by_subgroup, subgroup_columns
        from adaptive_core.evaluation.validate import validate
        from adaptive_core.evaluation.validation import TUNING_CAUTION
        from adaptive_core.report import plain_words, tables

        columns = subgroup_columns(study.current, subgroups or ())
        if output_format is Format.table:
            # Programs get every model, and readers a handful.
            how = replace(how, compare=how.compare or [])
        result = validate(study, prior, **vars(how), seed=seed)
        groups = by_subgroup(result, *columns, seed=seed) if columns else None
        centres = by_centre(result, seed=seed)
    how.tell(result.patients)
    tell((), result.problem)
    payload = result.to_dict()
    shown: dict[str, Any] = {
        f"Paired differences from '{result.labels[key]}'": tables.difference_table(result, key)
        for key in (result.contenders.old, HORSESHOE)
    }
    shown[f"Scores with 95% intervals, by {result.scheme.description}"] = tables.score_table(result)
    for kind, table in (("centre", centres), ("subgroup", groups)):
        if table is not None:
            payload[f"{kind}s"] = table.reset_index().to_dict("records")
            shown[f"By {kind}"] = tables.subgroup_table(table, result.scorer)
    width = shutil.get_terminal_size((120, 0)).columns
    shown = {title: t.rename_axis(None).to_string(line_width=width) for title, t in shown.items()}
    verdict = [result.verdict.text, plain_words.old_model_note(study), result.scorer.note]
    verdict.append(TUNING_CAUTION)
    if others := [key for key in result.contenders.methods if key not in result.results]:
        shown["More models, with --compare"] = textwrap.fill(", ".join([*others, "all"]), width)
    emit(output_format, payload, shown | {"Verdict": "\n".join(filter(None, verdict))})
