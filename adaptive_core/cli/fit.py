"""`adaptive-bayes fit`"""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.export_options import ExportOptions
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.prior_options import PriorOptions
from adaptive_core.cli.study_options import StudyFiles
from adaptive_core.cli.units import PerOption, units_from


@data_options
def command(
    files: StudyFiles,
    options: PriorOptions,
    exports: ExportOptions,
    chains: Annotated[int, typer.Option(help="Chains to run.")] = 4,
    draws: Annotated[int, typer.Option(help="Draws to keep from each chain.")] = 1000,
    prior_only: Annotated[bool, typer.Option("--prior-only", help="Ignore the outcomes.")] = False,
    per: PerOption = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Fit the updated model. It prints old and updated effects, then the coefficients."""
    with reporting():
        exports.check(files)
        study, prior = files.load_with(options.prior())

        from adaptive_core.borrowing.fit import fit
        from adaptive_core.evaluation.effects import effect_sizes
        from adaptive_core.evaluation.moves import moved_effects
        from adaptive_core.evaluation.old_model import with_old_model
        from adaptive_core.report import histories
        from adaptive_core.report.tables import effect_table
        from adaptive_core.study.contrasts import typed_steps

        typed_steps(study, units := units_from(per))
        run: dict[str, Any] = {
            "seed": seed,
            "chains": chains,
            "draws": draws,
            "prior_only": prior_only,
        }
        fitted = fit(study, prior, **run)
        exports.write(
            with_old_model(study, fitted) if exports.out else fitted, files, asdict(prior) | run
        )
        effects = effect_sizes(study, fitted, units)
        moved = [] if prior_only else moved_effects(study, fitted, units)
    tell([fitted.words.population], fitted.diagnostics.problem)
    family = fitted.family
    shown = effect_table(effects, "Prior alone" if prior_only else "Updated model")
    tables = {
        f"{family.effect.capitalize()}s (90% intervals)": _for_terminal(shown),
        "Cautions": effects.cautions,
        **{
            heading: body
            for title, moves in zip(histories.history_titles(study), moved, strict=False)
            for heading, body in [
                (f"{histories.MOVES_TITLE}: {title}", _for_terminal(histories.moves_table(moves))),
                (f"The score: {title}", histories.score_sentence(moves)),
            ]
        },
        "How to read the moves": histories.moves_guide(study) if moved else "",
        "Histories": _for_terminal(histories.trust_table(study, fitted)),
        f"{family.coefficient.capitalize()}s, for one unit of each term": fitted.summary(),
        "Their Monte Carlo errors": fitted.errors(),
        f"The centres' intercepts, in {family.scale}": fitted.centres(),
        "Hyperparameters": fitted.hyperparameter_summary(),
        "Checks": fitted.diagnostics.verdict,
    }
    payload = fitted.to_dict() | {
        f"{family.effect_key()}s": effects.to_dict(),
        "moved_effects": [moves.to_dict() for moves in moved],
    }
    emit(output_format, payload, tables)


def _for_terminal(table: Any) -> Any:
    return table.rename_axis(None).replace("\u00a0", " ", regex=True)
