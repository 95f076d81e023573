"""The current data together with the history that it may borrow from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from adaptive_core.design.matrix import is_constant
from adaptive_core.design.steps import Step
from adaptive_core.errors import InputError
from adaptive_core.files.names import listing
from adaptive_core.files.notebook import notebook_html
from adaptive_core.numerics.types import IntArray
from adaptive_core.study.case_mix import cohort_table
from adaptive_core.study.cohort import Cohort, content_hash
from adaptive_core.study.history import History, Source, history_of


@dataclass(frozen=True, eq=False)
class Study:
    """The current patients with their history, as `load_study` gives them.

    Attributes:
        current: A `Cohort`, whose terms include the historical ones.
        historical: A `Cohort` or a `HistoricalModel`, a tuple of them, or None.
        truth: The true coefficients of simulated data.
        notes: What was inferred from the files.
        warnings: The notes that cast doubt on the result.
        options: The keywords with which `load_study` would load it again.
        paper_steps: By column, the step for which a published table prints its effect.
        unmeasured: The old predictors that the user says the current site does not record.
    Example:
        >>> ac.example_study().cohort_table()
    """

    current: Cohort
    historical: Source | tuple[Source, ...] | None
    standardize: bool = True
    truth: dict[str, float] | None = None
    name: str = "Your data"
    remarks: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    paper_steps: dict[str, Step] = field(default_factory=dict)
    unmeasured: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if lacking := [term for term in self.original if term not in self.terms]:
            raise InputError(f"The current terms must include {listing(lacking)}.")

    @cached_property
    def histories(self) -> tuple[History, ...]:
        given = self.historical or ()
        return tuple(map(history_of, given if isinstance(given, tuple) else [given]))

    @property
    def terms(self) -> tuple[str, ...]:
        return self.current.terms

    @cached_property
    def original(self) -> tuple[str, ...]:
        """The terms that any history has."""
        return tuple(dict.fromkeys(term for old in self.histories for term in old.source.terms))

    @property
    def n_original(self) -> int:
        return len(self.original)

    @property
    def added(self) -> tuple[str, ...]:
        others = {*self.original, *self.current.design.centre_terms}
        return tuple(term for term in self.terms if term not in others)

    @property
    def is_original(self) -> NDArray[np.bool_]:
        return np.isin(self.terms, self.original)

    def positions(self, terms: Sequence[str]) -> IntArray:
        return np.array([self.terms.index(term) for term in terms], int)

    @cached_property
    def carried(self) -> tuple[str, ...]:
        """The original terms that are the same for all current patients, who cannot test them."""
        design, columns = self.current.design, self.current.values.T
        original = design.only(self.original).terms
        return tuple(t.name for t in original if is_constant(design.evaluate(t, columns)))

    @property
    def notes(self) -> tuple[str, ...]:
        """Everything that the user should be told about how the inputs were read."""
        historical = (note for history in self.histories for note in history.notes)
        untested = (
            f"{listing(self.carried)} is the same for every current patient, so its effect is "
            "carried over from the old model, untested."
        )
        remarks = (*self.remarks, *([untested] if self.carried else []))
        return (*self.warnings, *self.current.notes, *historical, *remarks)

    @cached_property
    def fingerprint(self) -> str:
        parts = self.current.fingerprint, *(old.source.fingerprint for old in self.histories)
        return content_hash(
            parts,
            (self.standardize, self.truth, self.name, self.notes, self.options, self.paper_steps),
        )

    def subset(self, row_positions: ArrayLike) -> "Study":
        """These current rows, with the whole history. Nothing of the other rows is left in it."""
        part = replace(self, current=self.current.subset(row_positions))
        return part.with_histories(
            [old.for_patients(part.current, part.carried) for old in self.histories]
        )

    def with_histories(self, sources: Sequence[Source]) -> "Study":
        return replace(self, historical=sources[0] if len(sources) == 1 else tuple(sources) or None)

    def _repr_html_(self) -> str:
        terms = f"Terms: {len(self.original)} original and {len(self.added)} added."
        return notebook_html(self.name, [terms, *self.notes], self.cohort_table())

    def cohort_table(self, validation: Cohort | None = None, min_count: int = 0) -> pd.DataFrame:
        """Rows, events, gaps and case mix as text, with counts under `min_count` concealed."""
        historical = [old.rows for old in self.histories if old.rows]
        return cohort_table(self.current, historical, validation, min_count)
