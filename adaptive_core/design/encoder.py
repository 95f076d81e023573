"""What a fitted model needs to turn new patients into rows of its design matrix."""

from dataclasses import dataclass

import numpy as np

from adaptive_core.design.imputer import NEW_ROW_IMPUTATIONS, Imputer
from adaptive_core.design.matrix import Design
from adaptive_core.design.new_rows import read_values
from adaptive_core.design.variables import Variable
from adaptive_core.files.tables import Source
from adaptive_core.numerics.types import Array


@dataclass(frozen=True, eq=False)
class Encoder:
    """Holds no patient rows and knows nothing of the outcome.

    `origin` is for an exported model, to recognize the cohorts that it rests on.
    """

    design: Design
    imputer: Imputer
    origin: str = ""

    @property
    def terms(self) -> tuple[str, ...]:
        return self.design.names

    @property
    def groups(self) -> tuple[str, ...]:
        return self.design.groups

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.design.variables

    def matrices(self, rows: Source) -> Array:
        """(imputations, rows, terms) in natural units; one imputation unless there are gaps."""
        return self.matrices_of(self.read(rows))

    def read(self, rows: Source) -> Array:
        """Checked values (rows, variables), to pass to `matrices_of` whole or in slices."""
        return read_values(self.design, rows)

    def one_completion(self, values: Array) -> Array:
        """One design matrix, whose rows take the imputations in turn."""
        matrices, rows = self.matrices_of(values), np.arange(len(values))
        return matrices[rows % len(matrices), rows]

    def completed(self, values: Array) -> Array:
        """The imputer has seen no patient of a new centre, who is like those of any other."""
        is_centre = np.array([variable.name == self.design.centre for variable in self.variables])
        is_new = np.outer(self.design.at_new_centre(values), is_centre)
        return np.where(is_new, values, self.imputer.complete(np.where(is_new, np.nan, values)))

    def matrices_of(self, values: Array) -> Array:
        matrix = self.design.matrix(values)
        gaps = np.isnan(values).any(axis=1)
        if not gaps.any():
            return matrix[None]
        matrices = np.tile(matrix, (NEW_ROW_IMPUTATIONS, 1, 1))
        for completed, imputed in zip(matrices, self.completed(values[gaps]), strict=True):
            completed[gaps] = self.design.matrix(imputed)
        # An imputed value can leave a term undefined, as in log(a-b): use the defined ones' mean.
        if not np.isfinite(filled := matrices[:, gaps]).all():
            defined = np.ma.masked_invalid(filled)
            matrices[:, gaps] = np.where(defined.mask, defined.mean(axis=0).filled(0.0), filled)
        return matrices
