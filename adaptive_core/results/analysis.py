"""A whole analysis as one zip file: the input files as they were, and JSON for the rest."""

import io
import os
import zipfile
from dataclasses import dataclass, field
from typing import Any

from adaptive_core.files.choices import DEFAULTS, OF_ONE_HISTORY
from adaptive_core.files.limits import MAX_BYTES, check_bytes
from adaptive_core.files.tables import Upload, damage_reported, read_file
from adaptive_core.files.writing import write_atomically
from adaptive_core.results.documents import (
    checked,
    dump_document,
    parsed_document,
    software_versions,
)
from adaptive_core.study.examples import EXAMPLES
from adaptive_core.study.given import MOST_HISTORIES
from adaptive_core.study.inputs import Inputs
from adaptive_core.study.study import Study

ANALYSIS_EXTENSION = "abayes"
_KIND, _VERSION = "analysis", 3
_DOCUMENT = "analysis.json"
_FILES = ("current", "history")
_EARLIER = tuple(f"history {number}" for number in range(1, MOST_HISTORIES + 1))
_RUN_SETTINGS = ("seed", "chains", "draws", "prior_only")
_Settings = dict[str, str | float | int | bool | None]
_BESIDE_CHOICES = ("sheet", "historical_sheet", "decimal")
_FORMAT_1 = {
    *("outcome", "event", "ignore", "categorical", "numeric", "references", "terms", "missing"),
    *("imputations", "gap_codes", "detection_limits", "historical_event", "match"),
    *("drop_historical", "interval_level", "correlations", "standardize", *_BESIDE_CHOICES),
}
_FORMAT_2 = {*_FORMAT_1, "answers"}


@dataclass(frozen=True, eq=False)
class Analysis:
    """Everything needed to repeat a fit, patient rows included. `Analysis.of` makes one.

    Attributes:
        inputs: The files, and how to read them.
        settings: The prior's fields and the seed.
        software: The versions that saved it.
    Example:
        >>> analysis = ac.Analysis.of("new.csv", "died", historical="old.csv", seed=7)
        >>> ac.fit(analysis.study(), ac.Prior(**analysis.prior_settings), seed=analysis.seed)
    """

    inputs: Inputs
    settings: dict[str, Any]
    software: dict[str, str] = field(default_factory=software_versions)

    @classmethod
    def of(
        cls, current: Any, outcome: str, *, prior: Any = None, seed: int = 1, **keywords: Any
    ) -> "Analysis":
        """From the arguments of `load_study`, a `Prior` and a seed."""
        settings = {} if prior is None else prior.to_dict()
        return cls(Inputs.of(current, outcome, **keywords), settings | {"seed": seed})

    @property
    def seed(self) -> int:
        return int(self.settings.get("seed", 1))

    @property
    def prior_settings(self) -> dict[str, Any]:
        """The keywords of `Prior`."""
        return {name: v for name, v in self.settings.items() if name not in _RUN_SETTINGS}

    @property
    def version_note(self) -> str | None:
        """Says so if other software saved it, since the same seed may then give other draws."""
        now = software_versions()
        changed = [f"{name} {old}" for name, old in self.software.items() if now.get(name) != old]
        if not changed:
            return None
        return (
            f"This analysis was saved with {', '.join(changed)}; its numbers may differ slightly."
        )

    def study(self) -> Study:
        return self.inputs.study()


def analysis_bytes(analysis: Analysis) -> bytes:
    inputs = analysis.inputs
    if inputs.example is not None:
        # Files set aside for an example are no part of its analysis, and must not travel with it.
        inputs = Inputs(example=inputs.example)
    files = {role: file for role in _FILES if (file := getattr(inputs, role))}
    files |= {role: each.source for role, each in zip(_EARLIER, inputs.earlier, strict=False)}
    choices = {k: v for k, v in DEFAULTS.items() if k in _FORMAT_1} | inputs.choices.changed()
    # The oldest format that holds it all, so that a colleague's older release opens what it can.
    version = 1 if choices.keys() == _FORMAT_1 else 2 if choices.keys() <= _FORMAT_2 else _VERSION
    described: dict[str, Any] = {"example": inputs.example, "is_model": inputs.is_model}
    if inputs.earlier or inputs.wants_no_history:
        earlier = [{"is_model": each.is_model, "own": dict(each.own)} for each in inputs.earlier]
        described |= {"earlier": earlier, "wants_no_history": inputs.wants_no_history}
        version = _VERSION
    described |= {name: choices.pop(name) for name in _BESIDE_CHOICES}
    body = {
        "settings": analysis.settings,
        "files": {role: file.name for role, file in files.items()},
        "inputs": described | {"choices": choices},
    }
    with zipfile.ZipFile(
        buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zip_:
        zip_.writestr(_DOCUMENT, dump_document(_KIND, version, body))
        for role, file in files.items():
            zip_.writestr(role, file.content)
    return buffer.getvalue()


def save_analysis(analysis: Analysis, path: str | os.PathLike[str]) -> None:
    """Save the input files, patient rows included, with the choices, the prior and the seed.

    Args:
        analysis: From `Analysis.of` or `load_analysis`.
        path: The file to write, whole or not at all.
    Example:
        >>> ac.save_analysis(ac.Analysis.of("new.csv", "died", historical="old.csv"), "a.abayes")
    """
    write_atomically(path, analysis_bytes(analysis))


def is_analysis(file: Upload) -> bool:
    try:
        return _DOCUMENT in zipfile.ZipFile(io.BytesIO(file.content)).namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def load_analysis(path: str | os.PathLike[str] | Upload) -> Analysis:
    """Open a saved analysis.

    Args:
        path: A file from `save_analysis`, `fit --out-analysis` or the Data page.
    Returns:
        An `Analysis`.
    Example:
        >>> study = ac.load_analysis("ward.abayes").study()
    """
    file = read_file(path, 3 * MAX_BYTES)
    with damage_reported(file.name, "a saved analysis"):
        archive = zipfile.ZipFile(io.BytesIO(file.content))
        names = [name for name in (_DOCUMENT, *_FILES, *_EARLIER) if name in archive.namelist()]
        for name in names:
            check_bytes(archive.getinfo(name).file_size, file.name, unpacked=True)
        parts = {name: archive.open(name).read(MAX_BYTES) for name in names}
    with parsed_document(parts.get(_DOCUMENT, b""), file.name, _KIND, _VERSION) as document:
        files = {role: Upload(str(name), parts[role]) for role, name in document["files"].items()}
        described = document["inputs"]
        for role, earlier in zip(_EARLIER, described.get("earlier", ()), strict=False):
            if earlier["own"].keys() - set(OF_ONE_HISTORY):
                raise ValueError("a history has an unknown option")
            earlier["source"] = files.pop(role)
        described["choices"] |= {name: described.pop(name) for name in _BESIDE_CHOICES}
        document["settings"] = checked(_Settings, document["settings"])
        body = {"inputs": described | files} | {k: document[k] for k in ("settings", "software")}
        analysis = checked(Analysis, body)
        if analysis.inputs.example not in (None, *EXAMPLES):
            raise ValueError("its example is unknown")
        if not isinstance(analysis.settings.get("seed", 1), int):
            raise ValueError("its seed is not a whole number")
        return analysis
