"""`adaptive-bayes latent`"""

from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from adaptive_core import progress
from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting, tell
from adaptive_core.cli.study_options import DecimalOption, SheetOption
from adaptive_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from adaptive_core.default_priors.latent.responses import Responses

Outcome: TypeAlias = "tuple[Any, dict[str, pd.DataFrame | str]]"


class ModelKind(StrEnum):
    factor = "factor"
    irt = "irt"
    sphere = "sphere"


def _option(panel: str, help_text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help_text, metavar=metavar, rich_help_panel=panel)


def _given(options: Any) -> dict[str, Any]:
    return {name: value for name, value in asdict(options).items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class ResponseFile:
    source: Annotated[
        Path,
        typer.Argument(
            metavar="DATA", help="One row a person and one column an item, or a Voteview file."
        ),
    ]
    label: Annotated[str | None, _option("Data", "The column that names the rows.", "COL")] = None
    group: Annotated[str | None, _option("Data", "The column of parties.", "COL")] = None
    ignore: Annotated[
        list[str] | None, _option("Data", "Leave a column out. Repeatable.", "COL")
    ] = None
    yes: Annotated[str | None, _option("Data", "The value that means yes.", "VALUE")] = None
    gap_codes: Annotated[
        list[str] | None,
        _option("Data", "A value that means a gap, such as 9. Repeatable.", "VALUE", "--gap-code"),
    ] = None
    sheet: SheetOption = None
    decimal: DecimalOption = None


@dataclass(frozen=True, kw_only=True)
class FactorOptions:
    remedy: Annotated[
        str | None,
        _option(
            "factor", "What falls with each factor: inclusion (default), variance or none.", "NAME"
        ),
    ] = None
    factors: Annotated[int | None, _option("factor", "Candidate factors; by default, 6.", "N")] = (
        None
    )

    def run(self, responses: "Responses", **sampling: Any) -> Outcome:
        from adaptive_core.default_priors.latent.factor import fit_factors

        fit = fit_factors(responses, **_given(self), **sampling)
        return fit, {
            f"Number of factors ({fit.family} model)": fit.dimension().round(3),
            "Share of the variance along each principal axis": fit.variance_shares().round(3),
            "Share of each item's variance that the factors explain": fit.communalities().round(3),
        }


@dataclass(frozen=True, kw_only=True)
class IrtOptions:
    models: Annotated[
        str | None,
        _option("irt", "Of rasch-normal,2pl-normal,rasch-dp,2pl-dp; by default, all.", "LIST"),
    ] = None
    matching: Annotated[
        str | None,
        _option("irt", "How priors are matched: exact (default), tuned or published.", "NAME"),
    ] = None

    def run(self, responses: "Responses", **sampling: Any) -> Outcome:
        from adaptive_core.default_priors.latent.irt import compare_irt

        options = _given(self)
        if self.models is not None:
            options["models"] = _split(self.models)
        comparison = compare_irt(responses, **options, **sampling)
        best = comparison.fits[comparison.best]
        return comparison, {
            "Log score of people left out (higher is better)": comparison.table().round(3),
            "Verdict": comparison.verdict,
            f"Items ({best.title})": best.item_table().round(3),
        }


@dataclass(frozen=True, kw_only=True)
class SphereOptions:
    dimensions: Annotated[
        str | None, _option("sphere", "Such as 1,2. By default 1: the circle and the line.", "LIST")
    ] = None
    geometries: Annotated[
        str | None, _option("sphere", "Of sphere,euclidean; by default, both.", "LIST")
    ] = None
    anchor: Annotated[str | None, _option("sphere", "A member to put on the right.", "NAME")] = None
    uniform_positions: Annotated[
        bool | None,
        _option(
            "sphere",
            "The circular model's prior: uniform yes and no positions.",
            None,
            "--uniform-positions",
        ),
    ] = None

    def run(self, responses: "Responses", **sampling: Any) -> Outcome:
        from adaptive_core.default_priors.latent.sphere_prior import CIRCLE_PRIOR
        from adaptive_core.default_priors.latent.votes import GEOMETRIES, compare_geometries

        dimensions = _split(self.dimensions or "1")
        if not all(part.isdecimal() and len(part) < 4 for part in dimensions):
            raise InputError(f"--dimensions takes a list such as 1,2, not '{self.dimensions}'.")
        comparison = compare_geometries(
            responses,
            [int(part) for part in dimensions],
            _split(self.geometries or ",".join(GEOMETRIES)),
            prior=CIRCLE_PRIOR if self.uniform_positions else None,
            anchor=self.anchor,
            **sampling,
        )
        best = comparison.fits[comparison.best]
        unit = "degrees" if best.spherical else "standard deviations"
        return comparison, {
            "Log score of votes left out (higher is better)": comparison.table().round(3),
            "Verdict": comparison.verdict,
            f"Ideal points ({best.title}, in {unit})": best.ideal_points().sort_values("rank"),
        }


def _split(text: str) -> list[str]:
    return [part.strip().lower() for part in text.split(",") if part.strip()]


@data_options
def command(
    family: Annotated[ModelKind, typer.Argument(help="The kind of model.")],
    data: ResponseFile,
    factor: FactorOptions,
    irt: IrtOptions,
    sphere: SphereOptions,
    chains: Annotated[int, typer.Option(help="Chains of the sampler.")] = 4,
    draws: Annotated[
        int | None, typer.Option(help="Draws a chain; by default, more until the checks pass.")
    ] = None,
    seed: SeedOption = 1,
    output_format: FormatOption = Format.table,
) -> None:
    """Fit factor, item-response or spherical voting models to a matrix of responses."""
    by_family: dict[str, Any] = {"factor": factor, "irt": irt, "sphere": sphere}
    with reporting():
        for other, options in by_family.items():
            if other != family and (names := list(_given(options))):
                option = names[0].replace("_", "-")
                raise InputError(f"--{option} belongs to `latent {other}`, not `latent {family}`.")

        from adaptive_core.default_priors.latent.responses import load_responses

        with progress.span(0, 0.02):
            responses = load_responses(**_given(data))
        with progress.span(0.02, 1):
            result, tables = by_family[family].run(responses, seed=seed, chains=chains, draws=draws)
    tell(result.notes, result.diagnostics.problem)
    payload = result.to_dict() if output_format is Format.json else {}
    emit(output_format, payload, {**tables, "Checks": result.diagnostics.verdict})
