"""The fits that slider moves are answered from.

They are chosen from the study and the seed alone, so no number depends on what was asked before.
"""

from dataclasses import dataclass
from functools import cached_property

from adaptive_core import progress
from adaptive_core.borrowing.fit import sample_study
from adaptive_core.borrowing.priors.choice import prior_for
from adaptive_core.borrowing.priors.phi import FLAT_PHI
from adaptive_core.borrowing.priors.prior import DEFAULT_SLAB, PRESETS, Prior
from adaptive_core.borrowing.sampler.evidence import Evidence
from adaptive_core.borrowing.sampler.sampling import Sample, estimate_evidence, sample_posterior
from adaptive_core.borrowing.sensitivity.reweighting import Mixture, mix, slab_term
from adaptive_core.engine.cores import parallel_map
from adaptive_core.engine.memo import is_remembered, memoized
from adaptive_core.numerics.types import Array
from adaptive_core.study.study import Study

_SLABS = (0.5, 1.5, 5.0, DEFAULT_SLAB, 50.0)
# Each c, and its draws a chain. The largest has the least help from its neighbour.
_GLOBAL_SCALES = ((2e-4, 1000), (0.03, 1000), (5.0, 2500))
# Past this cost of a fit, waiting for a grid of anchors would be worse than refitting on demand.
_LARGEST_GRID_COST = 100_000


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The priors that differ from `base`, which has the sliders at their defaults, only in them."""

    study: Study
    base: Prior
    seed: int
    wants_grid: bool = True

    @staticmethod
    def of(study: Study, prior: Prior, seed: int) -> "Neighbours":
        prior = prior_for(study, prior)
        return Neighbours(
            study, prior.with_settings(**PRESETS["agnostic"], c=None, d=DEFAULT_SLAB), seed
        )

    @cached_property
    def fingerprint(self) -> tuple[str, Prior, int, bool]:
        return self.study.fingerprint, self.base, self.seed, self.wants_grid

    @property
    def has_grid(self) -> bool:
        """Otherwise the default fit is the one anchor."""
        rows = self.study.current
        cost = (len(rows.y) + 500) * (len(rows.terms) + 10)
        is_affordable = not rows.has_gaps and cost <= _LARGEST_GRID_COST
        return (
            self.wants_grid
            and is_affordable
            and self.base.c_added is None
            and len(self.study.histories) < 2
        )

    @property
    def slabs(self) -> tuple[float, ...]:
        return _SLABS if self.has_grid else (DEFAULT_SLAB,)

    def slabs_around(self, d: float) -> tuple[float, ...]:
        """The anchors' d that equals `d`, else its two neighbours, else nothing."""
        if d in self.slabs:
            return (d,)
        below, above = [s for s in self.slabs if s < d], [s for s in self.slabs if s > d]
        return (below[-1], above[0]) if below and above else ()


@memoized
def direct_samples(study: Study, prior: Prior, seed: int) -> list[Sample]:
    """What `fit` draws at its defaults: one sample for each imputation."""
    return sample_study(study, prior, seed=seed)


@memoized
def evidence_of(near: Neighbours, imputation: int, history: int) -> Evidence:
    default = direct_samples(near.study, near.base, near.seed)[imputation]
    return estimate_evidence(default.model, near.seed, history)


@memoized
def _grid_anchors(near: Neighbours, d: float) -> list[Sample]:
    with progress.span(0, 0.4):
        (default,) = direct_samples(near.study, near.base, near.seed)
        tilt = evidence_of(near, 0, 0).spread() if near.base.borrows else None
    scales = list(_GLOBAL_SCALES)
    if d == DEFAULT_SLAB and near.base.borrows:
        # Narrow priors on phi are most often tried at the default c and d.
        scales.append((default.model.structure.c, 2000))

    def sample_anchor(index: int) -> Sample:
        c, draws = scales[index]
        prior = near.base.with_settings(c=c, d=d, **(FLAT_PHI if tilt else {}))
        seed = near.seed + 2000 + 100 * _SLABS.index(d) + 10 * index
        return sample_posterior(default.model.under(prior, tilt), chains=2, draws=draws, seed=seed)

    with progress.span(0.4, 1):
        return parallel_map(sample_anchor, range(len(scales)), "Preparing the sliders")


def is_prepared(near: Neighbours, slabs: tuple[float, ...]) -> bool:
    return not near.has_grid or all(is_remembered(_grid_anchors, near, d) for d in slabs)


def anchors_at(near: Neighbours, slabs: tuple[float, ...], imputation: int) -> list[Sample]:
    """The anchors with these values of d that passed their checks, in order of c."""
    anchors = []
    for d in slabs:
        if d == DEFAULT_SLAB:
            anchors.append(direct_samples(near.study, near.base, near.seed)[imputation])
        if near.has_grid:
            anchors += _grid_anchors(near, d)
    passed = [anchor for anchor in anchors if anchor.diagnostics.ok]
    return sorted(passed, key=lambda anchor: anchor.model.structure.c)


@memoized
def mixture_at(near: Neighbours, slabs: tuple[float, ...], imputation: int) -> Mixture | None:
    """None unless each of `slabs` has an anchor."""
    anchors = anchors_at(near, slabs, imputation)
    return mix(anchors) if {a.model.prior.d for a in anchors} == set(slabs) else None


@memoized
def slab_term_at(near: Neighbours, d: float, imputation: int) -> Array:
    return slab_term(anchors_at(near, near.slabs_around(d), imputation), d)
