"""A fitted model as one JSON file. It holds draws and summaries of columns, and no patient rows."""

import hashlib
import json
import os
import zlib
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from adaptive_core.design.encoder import Encoder
from adaptive_core.design.imputer import Imputer, Margin
from adaptive_core.design.matrix import Design, Term
from adaptive_core.design.variables import Variable
from adaptive_core.files.limits import MAX_BYTES
from adaptive_core.files.tables import Upload, read_file
from adaptive_core.files.writing import write_atomically
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.inference.monte_carlo import Noise
from adaptive_core.numerics.types import Array
from adaptive_core.results.documents import HEADER, dump_document, json_text, parsed_document
from adaptive_core.results.fit import Fit

_KIND, _VERSION = "model", 2
_DRAWS, _CHECKSUM = ("intercept", "coefficients"), "sha256"
# 500 terms with 100 imputations have more draws than a table has cells.
_MAX_BYTES = 10 * MAX_BYTES


class SavedFit(Fit):
    """A file keeps only the smallest ESS, and not the sources of error that led to it."""

    @property
    def noise(self) -> Noise:
        checks = self.diagnostics
        of_weights = checks.min_ess_bulk if self.settings.get("reweighted") else np.inf
        return replace(super().noise, ess_limit=checks.min_ess_total or of_weights)


def fit_bytes(fit: Fit) -> bytes:
    design = fit.encoder.design
    body = {
        "link": fit.link,
        "settings": fit.settings,
        "diagnostics": asdict(fit.diagnostics),
        "variables": [asdict(variable) for variable in design.variables],
        "terms": [asdict(term) for term in design.terms],
        "imputer": asdict(fit.encoder.imputer),
        "origin": fit.encoder.origin,
        "intercept": fit.intercept,
        "coefficients": fit.coefficients,
        "hyperparameters": fit.hyperparameters,
    }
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
    """Save a model that `load_fit` and the `predict` command can score new patients with."""
    write_atomically(path, fit_bytes(fit))


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _frozen(item) for name, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _array(value: Any, *shape: int) -> Array:
    array = np.array(value, dtype=float)
    if not np.isfinite(array).all() or not array.size or (shape and array.shape != shape):
        raise ValueError("an array has the wrong shape or holds something other than numbers")
    return array


def _variable(entry: dict[str, Any]) -> Variable:
    variable = replace(Variable(**entry), low=float(entry["low"]), high=float(entry["high"]))
    aliases = [text for pair in dict(variable.aliases).items() for text in pair]
    texts = (variable.name, *variable.levels, *variable.gap_codes, *aliases)
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("a name is not text")
    return variable


def _encoder(document: dict[str, Any]) -> Encoder:
    variables = tuple(map(_variable, _frozen(document["variables"])))
    design = Design(variables, tuple(Term(**entry) for entry in _frozen(document["terms"])))
    saved = document["imputer"]
    margins = tuple(
        Margin(**{name: _array(value) for name, value in entry.items() if value is not None})
        for entry in saved["margins"]
    )
    width = sum(margin.width for margin in margins)
    covariance = _array(saved["covariance"], width, width)
    np.linalg.cholesky(covariance)
    imputer = Imputer(margins, _array(saved["mean"], width), covariance)
    encoder = Encoder(design, imputer, str(document.get("origin", "")))
    # Encoding a row of gaps reaches every part, so a damaged one shows now.
    encoder.matrices_of(np.full((1, len(variables)), np.nan))
    return encoder


def load_fit(path: str | os.PathLike[str] | Upload) -> Fit:
    """The model in a file written by `save_fit` or `fit --out`."""
    file = read_file(path, _MAX_BYTES)
    with parsed_document(file.content, file.name, _KIND, _VERSION) as document:
        encoder, intercept = _encoder(document), _array(document["intercept"])
        chains, draws = intercept.shape
        diagnostics = Diagnostics(**document["diagnostics"])
        _array([diagnostics.divergences, diagnostics.attempts])
        float(diagnostics.max_rhat + diagnostics.min_ess_bulk)
        if document["link"] not in ("logit", "identity"):
            raise ValueError("the link is unknown")
        fit = SavedFit(
            encoder,
            intercept,
            _array(document["coefficients"], chains, draws, len(encoder.terms)),
            {
                name: np.array(v, float).reshape(chains, draws)
                for name, v in document["hyperparameters"].items()
            },
            diagnostics,
            dict(document["settings"]),
            document["link"],
        )
        _check_unchanged(document | {name: getattr(fit, name) for name in _DRAWS}, encoder.design)
        return fit
