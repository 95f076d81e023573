"""A fitted model as one JSON file. It holds draws and summaries of columns, and no patient rows.

Its entries are the fields of `Fit` and of the dataclasses in it, so a new field with a default is
saved, checked and read back with no edit here.
"""

import hashlib
import json
import os
import zlib
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from adaptive_core.design.encoder import Encoder
from adaptive_core.design.matrix import Design
from adaptive_core.files.limits import MAX_BYTES
from adaptive_core.files.tables import Upload, read_file
from adaptive_core.files.writing import write_atomically
from adaptive_core.inference.monte_carlo import Noise
from adaptive_core.results.documents import (
    HEADER,
    checked,
    dump_document,
    entries,
    json_text,
    parsed_document,
)
from adaptive_core.results.fit import Fit

_KIND, _VERSION = "model", 2
_DRAWS, _CHECKSUM = ("intercept", "coefficients"), "sha256"
# Their fields stand beside those of the fit. The inner one is first.
_FLATTENED = {"design": Design, "encoder": Encoder}
# 500 terms with 100 imputations have more draws than a table has cells.
_MAX_BYTES = 10 * MAX_BYTES


@dataclass(frozen=True, eq=False)
class SavedFit(Fit):
    """A file keeps only the smallest ESS, and not the sources of error that led to it."""

    @property
    def noise(self) -> Noise:
        checks = self.diagnostics
        of_weights = checks.min_ess_bulk if self.settings.get("reweighted") else np.inf
        return replace(super().noise, ess_limit=checks.min_ess_total or of_weights)


def fit_bytes(fit: Fit) -> bytes:
    body = entries(fit, Fit)
    for part in reversed(_FLATTENED):
        body |= entries(body.pop(part))
    body["variables"] = [variable.without_extremes() for variable in body["variables"]]
    return dump_document(_KIND, _VERSION, body | {_CHECKSUM: _checksum(body)})


def _checksum(document: dict[str, Any]) -> str:
    """Of every entry's values and not their text, so that a reformatted file still passes."""

    def number(text: str) -> float:
        return float(text) + 0.0

    rest = {k: v for k, v in document.items() if k not in (*HEADER, *_DRAWS, _CHECKSUM)}
    values = json.loads(json_text(rest), parse_int=number, parse_float=number)
    digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode())
    digest.update(_draws_bytes(document))
    return digest.hexdigest()


def _draws_bytes(document: dict[str, Any]) -> memoryview:
    draws = np.dstack([document[name] for name in _DRAWS]) + 0.0  # Adding zero turns -0 into 0.
    return np.ascontiguousarray(draws, "<f8").data


def _check_unchanged(document: dict[str, Any], design: Design) -> None:
    if document["version"] > 1 or _CHECKSUM in document:
        if document[_CHECKSUM] != _checksum(document):
            raise ValueError("it has changed since it was saved")
        return
    if document.get("draws_crc32") not in (None, zlib.crc32(_draws_bytes(document))):
        raise ValueError("its draws have changed since it was saved")
    # Format 1 has a checksum of its draws alone, but lists the variables as the terms use them.
    used = dict.fromkeys(column for term in design.terms for column in term.columns)
    if list(used) != [variable.name for variable in design.variables]:
        raise ValueError("its terms have changed since it was saved")


def save_fit(fit: Fit, path: str | os.PathLike[str]) -> None:
    """Save a model that `load_fit` and the `predict` command can score new patients with.

    Args:
        fit: A fitted model.
        path: The file to write, whole or not at all.
    Example:
        >>> ac.save_fit(fit, "model.json")
    """
    write_atomically(path, fit_bytes(fit))


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _fit_in(document: dict[str, Any]) -> Fit:
    body = {k: v for k, v in document.items() if k not in (*HEADER, _CHECKSUM, "draws_crc32")}
    body["terms"] = [term | {"expression": _frozen(term["expression"])} for term in body["terms"]]
    for part, kind in _FLATTENED.items():
        body[part] = {each.name: body.pop(each.name) for each in fields(kind) if each.name in body}
    # A scale can overflow in a draw, so these alone need not be finite.
    scales = {name: np.array(draws, float) for name, draws in body["hyperparameters"].items()}
    return replace(checked(SavedFit, body | {"hyperparameters": {}}), hyperparameters=scales)


def _check_parts_agree(fit: Fit) -> None:
    imputer, (chains, draws) = fit.encoder.imputer, fit.intercept.shape
    width = sum(margin.width for margin in imputer.margins)
    shapes = [
        (fit.coefficients, (chains, draws, len(fit.terms))),
        (imputer.mean, (width,)),
        *([] if fit.old_equation is None else [(fit.old_equation, (1 + len(fit.terms),))]),
        (np.linalg.cholesky(imputer.covariance), (width, width)),
        *((scale, (chains, draws)) for scale in fit.hyperparameters.values()),
    ]
    if any(array.shape != shape for array, shape in shapes):
        raise ValueError("an array has the wrong shape")
    # Scoring a row of gaps reaches every part, so a damaged one shows now.
    fit.risks_of(fit.encoder.matrices_of(np.full((1, len(fit.encoder.variables)), np.nan)))


def load_fit(path: str | os.PathLike[str] | Upload) -> Fit:
    """Open a saved model.

    Args:
        path: A file from `save_fit`, `fit --out` or the Posterior page.
    Returns:
        A `Fit`.
    Example:
        >>> ac.load_fit("model.json").predict("patients.csv")
    """
    file = read_file(path, _MAX_BYTES)
    with parsed_document(file.content, file.name, _KIND, _VERSION) as document:
        _check_parts_agree(fit := _fit_in(document))
        draws = {name: getattr(fit, name) for name in _DRAWS}
        _check_unchanged(document | draws, fit.encoder.design)
        return fit
