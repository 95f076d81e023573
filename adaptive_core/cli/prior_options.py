"""The options that set a prior, declared once."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import typer

from adaptive_core.borrowing.priors.kinds import KINDS, whose_priors
from adaptive_core.borrowing.priors.prior import Prior


def prior_option(help_text: str, metavar: str = "X", *names: str) -> Any:
    return typer.Option(*names, help=help_text, metavar=metavar, rich_help_panel="Prior")


@dataclass(frozen=True, kw_only=True)
class FixedPriorOptions:
    """The settings that have no slider."""

    method: Annotated[
        str,
        prior_option(
            f"{whose_priors()} The default is SAB, or drift if the history has no standard errors.",
            "|".join(KINDS),
        ),
    ] = Prior.method
    c_added: Annotated[float | None, prior_option("A separate c for added predictors.")] = None
    c_tilde: Annotated[float, prior_option("NAB's extra shrinkage of them.")] = Prior.c_tilde
    local_df: Annotated[float, prior_option("Degrees of freedom of each lambda.")] = Prior.local_df
    global_df: Annotated[float, prior_option("Degrees of freedom of tau.")] = Prior.global_df
    projection: Annotated[str, prior_option("How P is found.", "linear|imputed")] = Prior.projection

    def prior(self) -> Prior:
        return Prior(**asdict(self))


@dataclass(frozen=True, kw_only=True)
class PriorOptions(FixedPriorOptions):
    phi_mean: Annotated[float, prior_option("Prior mean of phi, 0 to 1.")] = Prior.phi_mean
    phi_sd: Annotated[float, prior_option("Prior SD of phi; 0 fixes phi.")] = Prior.phi_sd
    c: Annotated[
        float | None, prior_option("Global scale; automatic if not given.", "X", "--c")
    ] = None
    d: Annotated[float, prior_option("Scale of the slab.", "X", "--d")] = Prior.d
