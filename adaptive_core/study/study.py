"""The current data together with the history that it may borrow from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from adaptive_core.design.matrix import is_constant
from adaptive_core.design.steps import Step
from adaptive_core.errors import InputError
from adaptive_core.files.names import listing
from adaptive_core.study.case_mix import cohort_table
from adaptive_core.study.cohort import Cohort, content_hash
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.published.covariance import reassumed


@dataclass(frozen=True, eq=False)
class Study:
    """The current patients with their history, as `load_study` gives them.

    Attributes:
        current: A `Cohort`, whose terms start with the historical ones, in the same order.
        historical: A `Cohort` or a `HistoricalModel`.
        truth: The true coefficients of simulated data.
        notes: What was inferred from the files.
        warnings: The notes that cast doubt on the result.
        options: The keywords with which `load_study` would load it again.
        paper_steps: By column, the step for which a published table prints its odds ratio.
    Example:
        >>> ac.example_study().cohort_table()
    """

    current: Cohort
    historical: Cohort | HistoricalModel
    standardize: bool = True
    truth: dict[str, float] | None = None
    name: str = "Your data"
    remarks: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    paper_steps: dict[str, Step] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.terms[: self.n_original] != self.historical.terms:
            raise InputError(
                f"The current terms must start with {listing(self.historical.terms)}, in order."
            )

    @property
    def terms(self) -> tuple[str, ...]:
        return self.current.terms

    @property
    def n_original(self) -> int:
        return len(self.historical.terms)

    @cached_property
    def carried(self) -> tuple[str, ...]:
        """The original terms that are the same for all current patients, who cannot test them."""
        design, columns = self.current.design, self.current.values.T
        original = design.terms[: self.n_original]
        return tuple(t.name for t in original if is_constant(design.evaluate(t, columns)))

    @property
    def notes(self) -> tuple[str, ...]:
        """Everything that the user should be told about how the inputs were read."""
        historical = self.historical.notes if isinstance(self.historical, Cohort) else ()
        untested = (
            f"{listing(self.carried)} is the same for every current patient, so its effect is "
            "carried over from the old model, untested."
        )
        remarks = (*self.remarks, *([untested] if self.carried else []))
        return (*self.warnings, *self.current.notes, *historical, *remarks)

    @cached_property
    def fingerprint(self) -> str:
        parts = self.current.fingerprint, self.historical.fingerprint
        return content_hash(
            parts,
            (self.standardize, self.truth, self.name, self.notes, self.options, self.paper_steps),
        )

    def subset(self, row_positions: ArrayLike) -> "Study":
        """These current rows, with the whole history. Nothing of the other rows is left in it."""
        part, history = replace(self, current=self.current.subset(row_positions)), self.historical
        if isinstance(history, Cohort) or not history.assumed:
            return part
        return replace(part, historical=reassumed(history, part.current, part.carried))

    def cohort_table(self) -> pd.DataFrame:
        """Rows, events, gaps and case mix as text, historical beside current."""
        historical = self.historical if isinstance(self.historical, Cohort) else None
        return cohort_table(self.current, historical)
