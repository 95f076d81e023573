"""One data set, ready to model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adaptive_core.design.encoder import Encoder
from adaptive_core.design.imputation import impute
from adaptive_core.design.imputer import Imputer
from adaptive_core.design.matrix import Design, Term
from adaptive_core.design.variables import Variable, numeric_variable
from adaptive_core.errors import InputError
from adaptive_core.families import Binary, Continuous, Family, Survival
from adaptive_core.files.categories import Labels
from adaptive_core.files.choices import DEFAULT_IMPUTATIONS
from adaptive_core.files.columns import Column
from adaptive_core.numerics.types import Array
from adaptive_core.study.checks.origin import mark_of
from adaptive_core.study.outcome_words import OutcomeWords


def content_hash(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        digest.update(np.ascontiguousarray(part).data if is_array else repr(part).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Endings:
    """The values of a status that has more than two. The `censored` may be competing events."""

    none: str
    events: tuple[str, ...]
    censored: tuple[str, ...]

    @property
    def event(self) -> str:
        return " or ".join(self.events)


@dataclass(frozen=True, eq=False)
class Cohort:
    """One table of patients, from `load_cohort`. Its arrays are shared: never write to them.

    Attributes:
        values: One column a variable, with NaN at gaps.
        y: The outcome, which is 1 where the `event` happened. A continuous one has no event.
        warnings: The `notes` that cast doubt on a result.
        identifiers: The columns that say who each row is.
        labels: The outcome's two values as the file had them.
        builds_on: The marks of the patients behind the history, for an exported model to keep.
        time: How long each patient was followed, if the outcome is a time to an event.
        time_name: That column. With `time_from`, both hold dates, and `time` is in days.
        horizon: The time by which the risk of that event is wanted.
        prevalence: The population's event rate, if the patients were sampled by outcome.
        endings: How a status with more than two values was read.
    Example:
        >>> ac.load_cohort("patients.csv", "died").rows.head()
    """

    design: Design
    values: Array = field(repr=False)
    y: Array = field(repr=False)
    outcome: str = "y"
    event: str | None = "1"
    notes: tuple[str, ...] = ()
    name: str = "data"
    imputations: int = DEFAULT_IMPUTATIONS
    rows_without_outcome: int = 0
    warnings: tuple[str, ...] = ()
    identifiers: tuple[Column, ...] = field(default=(), repr=False)
    labels: Labels | None = field(default=None, repr=False)
    builds_on: str = field(default="", repr=False)
    time: Array | None = field(default=None, repr=False)
    time_name: str = "time"
    time_from: str | None = None
    horizon: float | None = None
    prevalence: float | None = None
    endings: Endings | None = None
    _last_completed: dict[int, tuple[Array, ...]] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def from_arrays(
        cls, x: ArrayLike, y: ArrayLike, terms: Sequence[str], *, outcome: str = "y"
    ) -> "Cohort":
        """Numeric predictors, one a term. An outcome other than 0 and 1 is continuous."""
        values, response = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        if values.shape != (len(response), len(terms)):
            raise InputError(f"x must be {len(response)} by {len(terms)}, not {values.shape}.")
        variables = tuple(map(numeric_variable, terms, values.T))
        design = Design(variables, tuple(Term(name, ("column", name), name) for name in terms))
        binary = bool(((response == 0) | (response == 1)).all())
        return cls(design, values, response, outcome, "1" if binary else None)

    @property
    def terms(self) -> tuple[str, ...]:
        return self.design.names

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.design.variables

    @cached_property
    def family(self) -> Family:
        if self.time is not None and self.horizon is not None:
            return Survival.of(self.y, self.time, self.horizon)
        return Continuous(self.y) if self.event is None else Binary.of(self.y, self.prevalence)

    @property
    def words(self) -> OutcomeWords:
        censored = " or ".join(self.endings.censored) if self.endings else ""
        return OutcomeWords.of(type(self.family), vars(self) | {"censored": censored})

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The source columns as numbers and categories, gaps kept."""
        columns = {
            variable.name: (
                pd.Categorical.from_codes(
                    np.nan_to_num(column, nan=-1).astype(int), list(variable.levels)
                )
                if variable.is_category
                else column
            )
            for variable, column in zip(self.variables, self.values.T, strict=True)
        }
        return pd.DataFrame(columns)

    @cached_property
    def encoder(self) -> Encoder:
        # Without the centre, which the next update may not have.
        kept = [at for name, at in self.design.positions.items() if name != self.design.centre]
        variables = tuple(self.variables[at] for at in kept)
        origin = mark_of(variables, self.values[:, kept], self.y, self.builds_on)
        return Encoder(self.design, Imputer.fit(self.variables, self.values), origin)

    @cached_property
    def fingerprint(self) -> str:
        settings = (self.design, self.outcome, self.event, self.imputations, self.notes, self.name)
        return content_hash(settings, self.values, self.y, self.time, self.words)

    @cached_property
    def matrix(self) -> Array:
        """The design matrix (rows, terms), with NaN at gaps."""
        return self.design.matrix(self.values)

    def completed(self, seed: int = 0) -> tuple[Array, ...]:
        """Design matrices with the gaps imputed, using the outcome; just one if there are none."""
        if not self.has_gaps:
            return (self.matrix,)
        matrices = self._last_completed.get(seed)
        if matrices is None:
            matrices = impute(
                self.design,
                self.values,
                self.family,
                count=self.imputations,
                seed=seed,
            )
            self._last_completed.clear()
            self._last_completed[seed] = matrices
        return matrices

    def only(self, terms: Sequence[str]) -> "Cohort":
        return replace(self, design=self.design.only(terms))

    def subset(self, row_positions: ArrayLike) -> "Cohort":
        """These rows with the same terms, some of which may then be constant."""
        rows = np.asarray(row_positions)
        return replace(
            self,
            values=self.values[rows],
            y=self.y[rows],
            time=None if self.time is None else self.time[rows],
            rows_without_outcome=0,
            identifiers=tuple(column.take(rows) for column in self.identifiers),
        )
