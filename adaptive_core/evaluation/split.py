"""A study's patients, parted by one fold."""

from dataclasses import dataclass, replace
from functools import cached_property

from adaptive_core.design.matrix import is_constant
from adaptive_core.evaluation.folds import Fold
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import content_hash
from adaptive_core.study.study import Study

FOLD_IMPUTATIONS = 3


def with_fold_imputations(study: Study) -> Study:
    """Only mean risks are wanted of it, and those need few imputations."""
    return replace(study, current=replace(study.current, imputations=FOLD_IMPUTATIONS))


@dataclass(frozen=True, eq=False)
class Split:
    study: Study
    fold: Fold

    @cached_property
    def fingerprint(self) -> str:
        return content_hash(self.study.fingerprint, self.fold.train, self.fold.test)

    @cached_property
    def training(self) -> Study:
        """Scaling, imputation, P and an assumed covariance all follow from these rows alone."""
        return with_fold_imputations(self.study.subset(self.fold.train))

    @cached_property
    def test_matrices(self) -> Array:
        """(imputations, rows, terms). Gaps are filled by the encoder, which knows no outcome."""
        current, test = self.study.current, self.fold.test
        if not current.has_gaps:
            return current.matrix[None, test]
        return self.training.current.encoder.matrices_of(current.values[test])

    @cached_property
    def leaves_a_term_constant(self) -> bool:
        """Only the held-out patients tell of that term, so without them the model is another."""
        columns = self.study.current.matrix.T
        return any(is_constant(each[self.fold.train]) and not is_constant(each) for each in columns)
