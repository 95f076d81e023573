"""A study's patients, parted by one fold."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adaptive_core.design.matrix import NEW_CENTRE, is_constant
from adaptive_core.evaluation.folds import Fold
from adaptive_core.numerics.types import Array, IntArray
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
        design, values = self.study.current.design, self.study.current.values[self.fold.test]
        for rows in self.new_centres.values():
            at = design.positions[design.centre]
            values[rows, at] = design.variables[at].levels.index(NEW_CENTRE)
        if not np.isnan(values).any():
            return design.matrix(values)[None]
        return self.training.current.encoder.matrices_of(values)

    @cached_property
    def new_centres(self) -> dict[int, IntArray]:
        """By its term's position, where among the test patients each wholly held-out centre is."""
        current = self.study.current
        members = {
            int(at): current.matrix[:, at] == 1
            for at in self.study.positions(current.design.centre_terms)
        }
        return {
            at: np.flatnonzero(is_member[self.fold.test])
            for at, is_member in members.items()
            if is_member.any() and not is_member[self.fold.train].any()
        }

    @cached_property
    def leaves_a_term_constant(self) -> bool:
        """Only the held-out patients tell of that term, so without them the model is another."""
        study = self.study
        columns = study.current.matrix.T[study.positions([*study.original, *study.added])]
        return any(is_constant(each[self.fold.train]) and not is_constant(each) for each in columns)
