"""The result of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from adaptive_core.evaluation.bootstrap import LEVEL, with_interval
from adaptive_core.evaluation.comparators import RECALIBRATED
from adaptive_core.evaluation.contenders import HORSESHOE, Contenders
from adaptive_core.evaluation.folds import Fold, centre_numbers
from adaptive_core.evaluation.held_out import HeldOut
from adaptive_core.evaluation.verdict import (
    NEGLIGIBLE,
    NEGLIGIBLE_MISCALIBRATION,
    TOO_FEW_EVENTS,
    Standing,
    Verdict,
)
from adaptive_core.families.scores.scorer import Scorer
from adaptive_core.files.names import require
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort, content_hash

INTERVAL = ["estimate", "lower", "upper"]
TUNING_CAUTION = (
    "A prior tuned on these scores will look better than it is. Choose the settings before you "
    "look, or confirm the choice on new patients."
)


@dataclass(frozen=True)
class Scheme:
    """How the patients were kept from the models that scored them."""

    kind: Literal["cross-validation", "leave-centres-out", "validation file"]
    folds: int
    repeats: int
    reweighted: bool = False

    @staticmethod
    def of(folds: Sequence[Fold], repeats: int, *, reweighted: bool) -> "Scheme":
        """From the folds of one repeat."""
        kind: Any = "leave-centres-out" if folds[0].centres else "cross-validation"
        return Scheme(kind, len(folds), repeats, reweighted)

    @property
    def description(self) -> str:
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        folds = f"stratified {self.folds}-fold cross-validation{repeated}"
        how = " (Bayesian models reweighted to each fold, or refitted where that failed its checks)"
        return {
            "cross-validation": folds + how * self.reweighted,
            "validation file": "a separate validation file",
            "leave-centres-out": f"leaving out whole centres, in {self.folds} folds, and "
            f"predicting each as a new centre{how * self.reweighted}",
        }[self.kind]


@dataclass(frozen=True, eq=False)
class Validation:
    """`results` has each method's held-out risks and scores, averaged over repeats.

    `warnings` are the study's.
    """

    patients: Cohort = field(repr=False)
    contenders: Contenders = field(repr=False)
    scheme: Scheme
    results: dict[str, HeldOut] = field(repr=False)
    warnings: tuple[str, ...] = ()

    @staticmethod
    def of(
        patients: Cohort,
        contenders: Contenders,
        scheme: Scheme,
        repeats: Sequence[Mapping[str, HeldOut]],
        warnings: tuple[str, ...] = (),
    ) -> "Validation":
        results = {
            key: HeldOut(
                np.mean([repeat[key].risks for repeat in repeats], axis=0),
                np.mean([repeat[key].replicates for repeat in repeats], axis=0),
                sum(repeat[key].fits for repeat in repeats),
                sum(repeat[key].failed for repeat in repeats),
                sum(repeat[key].reweighted for repeat in repeats),
            )
            for key in contenders.methods
            if key in repeats[0]
        }
        return Validation(patients, contenders, scheme, results, warnings)

    @cached_property
    def scorer(self) -> Scorer:
        return self.patients.family.scorer

    @cached_property
    def fingerprint(self) -> str:
        risks = [result.risks for result in self.results.values()]
        return content_hash(self.patients.fingerprint, self.labels, self.contenders.chosen, *risks)

    @property
    def labels(self) -> dict[str, str]:
        return {key: self.contenders.methods[key].label for key in self.results}

    def _result(self, method: str) -> HeldOut:
        key = require(self.contenders.resolve(method), self.results, "This comparison", "method")
        return self.results[key]

    def risks(self, method: str) -> Array:
        """Each patient's held-out risk, averaged over the repeats."""
        return self._result(method).risks

    def scores(self) -> pd.DataFrame:
        """Estimate and 95% interval, by method and metric."""
        return self._scores.copy()

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return self._table(0.0)

    def differences(self, reference: str = HORSESHOE) -> pd.DataFrame:
        """Each method minus `reference`, both scored on the same resampled patients."""
        table = self._table(self._result(reference).replicates)
        ranked = [key for key, metric in self.scorer.metrics.items() if metric.direction]
        return table[table.index.get_level_values("metric").isin(ranked)]

    def _table(self, baseline: Array | float) -> pd.DataFrame:
        replicates = np.hstack([result.replicates - baseline for result in self.results.values()])
        index = pd.MultiIndex.from_tuples(
            [(key, metric) for key in self.results for metric in self.scorer.metrics],
            names=["method", "metric"],
        )
        return pd.DataFrame(with_interval(replicates), index, INTERVAL)

    def summary(self) -> pd.DataFrame:
        """The estimates alone: a row for each method."""
        table = self._scores["estimate"].unstack()
        return table.loc[list(self.results), list(self.scorer.metrics)]

    @property
    def problem(self) -> str | None:
        """What to tell the user if any fit failed its checks."""
        failures = [
            f"{self.labels[key]} ({result.failed} of {result.fits})"
            for key, result in self.results.items()
            if result.failed
        ]
        if not failures:
            return None
        return (
            f"Some fits failed their checks, even with safer settings: {'; '.join(failures)}. "
            "Their scores are shown, but no verdict rests on them."
        )

    def is_reliable(self, *methods: str) -> bool:
        """Whether all their fits passed their checks, and gave every patient a risk."""
        return all(not r.failed and np.isfinite(r.risks).all() for r in map(self._result, methods))

    def judge(self, method: str, rival: str) -> str:
        """The standing of `method` against `rival`, as in `Verdict`."""
        return self._standing(method, rival).word

    def _replicates(self, method: str, metric: str) -> Array:
        return self._result(method).replicates[:, list(self.scorer.metrics).index(metric)]

    def _standing(self, method: str, rival: str) -> Standing:
        """By the paired gain in the loss. Its error is a formula's, which no seed can move."""
        scorer = self.scorer
        if not self.is_reliable(method, rival):
            return Standing("unreliable", "unreliable")
        if scorer.size.number < TOO_FEW_EVENTS:
            return Standing("too_few", "too_few")
        own, other = (self._replicates(key, scorer.loss)[0] for key in (method, rival))
        gains = scorer.losses(self.risks(rival)) - scorer.losses(self.risks(method))
        return Standing.of(other - own, self._error(gains), NEGLIGIBLE * other)

    def _error(self, gains: Array) -> float:
        """A claim about a new centre must also hold up with the centres as the sample."""
        error = self.scorer.standard_error(gains)
        if self.scheme.kind != "leave-centres-out":
            return error
        centres, tail = centre_numbers(self.patients), (1 + LEVEL) / 2
        widening = float(stdtrit(centres.max(), tail) / ndtri(tail))
        return max(error, widening * self.scorer.standard_error(gains, centres))

    def _calibration_worsened(self, method: str, rival: str) -> bool:
        """Whether the intercept or the slope is clearly further from its ideal than the rival's."""
        for metric in ("calibration_intercept", "calibration_slope"):
            _, _, ideal, power = self.scorer.metrics[metric]
            assert ideal is not None
            own, other = (np.abs(self._replicates(key, metric) - ideal) for key in (method, rival))
            gain, _, upper = with_interval((other - own)[:, None])[0]
            if upper < 0 and gain < -NEGLIGIBLE_MISCALIBRATION * self.scorer.unit**power:
                return True
        return False

    def clearly_better(self, *, has_prior: bool) -> str | None:
        """Of the models of this kind that clearly beat the chosen one, the best."""
        line, loss = self.contenders, self.scorer.loss
        ahead = [
            key
            for key in self.results
            if bool(line.methods[key].prior) == has_prior
            and (has_prior or not line.methods[key].is_sampled)
            and self.judge(key, line.chosen) == "better"
        ]
        return min(ahead, key=lambda key: self._replicates(key, loss)[0], default=None)

    @cached_property
    def verdict(self) -> Verdict:
        line = self.contenders
        own = self._standing(line.chosen, line.old)
        is_judged = own.word not in ("unreliable", "too_few")
        others = {
            label: self._standing(key, line.old)
            for key, label in self.labels.items()
            if is_judged
            and key != line.chosen
            and line.methods[key].prior
            and self.is_reliable(key)
        }
        of_file = self.patients.warnings if self.scheme.kind == "validation file" else ()
        return Verdict(
            against_old=own.word,
            against_recalibrated=line.borrowing and self.judge(line.chosen, RECALIBRATED),
            borrowing=line.borrowing and self.judge(line.borrowing, HORSESHOE),
            patients=len(self.patients.y),
            events=self.scorer.events,
            size=self.scorer.size,
            borderline=own.borderline,
            calibration_worsened=is_judged
            and bool(line.borrowing)
            and self._calibration_worsened(line.chosen, line.old),
            other_priors=tuple(others),
            disagreeing=tuple(label for label, each in others.items() if each.differs_from(own)),
            warnings=(*self.warnings, *of_file),
            better_prior=self.labels.get(self.clearly_better(has_prior=True) or ""),
            better_classical=self.labels.get(self.clearly_better(has_prior=False) or ""),
        )

    def to_dict(self) -> dict[str, Any]:
        def by_method(table: pd.DataFrame) -> dict[str, Any]:
            cells: dict[str, Any] = {key: {} for key in self.results}
            for (key, metric), interval in table.to_dict("index").items():
                cells[key][metric] = interval
            return cells | {
                a: cells[key] for a, key in self.contenders.aliases.items() if key in cells
            }

        read = {"notes": self.patients.notes, "warnings": self.patients.warnings}
        return {
            "methods": by_method(self._scores),
            "differences": {
                reference: by_method(self.differences(reference))
                for reference in (self.contenders.old, HORSESHOE)
            },
            "chosen": self.contenders.chosen,
            "old": self.contenders.old,
            "labels": self.labels,
            "fits": {
                key: {"run": r.fits, "failed": r.failed, "reweighted": r.reweighted}
                for key, r in self.results.items()
            },
            "verdict": self.verdict.to_dict(),
            "scheme": asdict(self.scheme) | {"interval_level": LEVEL},
            "caution": TUNING_CAUTION,
            "validation_file": read if self.scheme.kind == "validation file" else None,
        } | ({"weighting": self.scorer.note} if self.scorer.note else {})
