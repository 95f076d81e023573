"""A fit in forms that other programs, and the next update, can read."""

import io
import json
import os
from dataclasses import replace

import numpy as np
import pandas as pd

from adaptive_core.errors import InputError
from adaptive_core.files.writing import csv_bytes, write_atomically
from adaptive_core.results.documents import software_versions
from adaptive_core.results.fit import Fit
from adaptive_core.study.historical import HistoricalModel


def export_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write CSV in which a cell that starts like a formula stays text.

    Args:
        table: Any table. Its index is written unless it only counts the rows.
        path: The file to write, whole or not at all.
    Example:
        >>> ac.export_table(fit.summary(), "coefficients.csv")
    """
    write_atomically(path, csv_bytes(table))


def coefficient_table(fit: Fit) -> pd.DataFrame:
    """The summary and any centres, marked on every row if the fit failed its checks."""
    centres = fit.centres().set_axis(list(fit.encoder.design.centre_terms))
    table = pd.concat([fit.summary(), centres]).rename_axis("term")
    return table.assign(warning=problem) if (problem := fit.diagnostics.problem) else table


def as_history(fit: Fit) -> HistoricalModel:
    """Centres are left out, so the intercept is that of the average one."""
    design, intercept = fit.encoder.design, float(fit.intercept.mean())
    draws = fit.flat_coefficients.compress(design.is_predictor, axis=1)
    mean, covariance = draws.mean(axis=0), np.atleast_2d(np.cov(draws, rowvar=False))
    model = HistoricalModel(design.predictor_terms, mean, covariance, intercept, fit.encoder.origin)
    return replace(model, effect=fit.family.effect, horizon=fit.settings.get("horizon"))


def historical_model_table(fit: Fit) -> pd.DataFrame:
    """The posterior's mean and covariance, to be the history of the next update."""
    if fit.diagnostics.problem:
        raise InputError(f"It cannot be saved as a historical model. {fit.diagnostics.problem}")
    model = as_history(fit)
    return model.to_frame(fit.encoder.design.only(model.terms).references)


def export_historical_model(fit: Fit, path: str | os.PathLike[str]) -> None:
    """Write the posterior's mean and covariance as the `historical_model` of the next update.

    Args:
        fit: A fit that passed its checks.
        path: The file to write, whole or not at all.
    Example:
        >>> ac.export_historical_model(fit, "history.csv")
    """
    export_table(historical_model_table(fit), path)


def draws_netcdf(fit: Fit) -> bytes:
    """ArviZ's netCDF layout, with the draws in its `posterior` group."""
    import h5netcdf
    import h5py

    chains, draws = fit.intercept.shape
    with h5netcdf.File(buffer := io.BytesIO(), "w") as file:
        group = file.create_group("posterior")
        group.dimensions = {"chain": chains, "draw": draws, "term": len(fit.terms)}
        group.create_variable("chain", ("chain",), data=np.arange(chains))
        group.create_variable("draw", ("draw",), data=np.arange(draws))
        group.create_variable("term", ("term",), h5py.string_dtype())[:] = np.array(
            fit.terms, object
        )
        group.create_variable("coefficients", ("chain", "draw", "term"), data=fit.coefficients)
        for name, values in ({"intercept": fit.intercept} | fit.hyperparameters).items():
            group.create_variable(name, ("chain", "draw"), data=values)
        group.attrs["inference_library"] = "adaptive-bayes"
        group.attrs["inference_library_version"] = software_versions()["adaptive-bayes"]
        for name, about in (("settings", fit.settings), ("checks", fit.diagnostics.to_dict())):
            group.attrs[name] = json.dumps(about, default=lambda value: value.tolist())
    return buffer.getvalue()


def export_draws(fit: Fit, path: str | os.PathLike[str]) -> None:
    """Write the draws as a file that `arviz.from_netcdf` opens.

    Args:
        fit: A fitted model.
        path: The file to write, whole or not at all.
    Example:
        >>> ac.export_draws(fit, "draws.nc")
    """
    write_atomically(path, draws_netcdf(fit))
