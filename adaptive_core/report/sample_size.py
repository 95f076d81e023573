"""Whether the study is large enough, and what borrowing adds."""

from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.study.study import Study

# Riley and others suggest this share of the largest possible R² when nothing better is known.
_CAUTIOUS_SHARE = 0.15
_SHARES_BELIEVED = (0.02, 0.85)


def statement(study: Study, fit: BorrowingFit) -> str:
    current, family = study.current, study.current.family
    terms = [term for term in current.design.predictor_terms if term not in study.carried]
    if not terms:
        return "Every effect is carried over from the old model, so no sample size is given."
    x, have = current.completed(fit.settings["seed"])[0][:, study.positions(terms)], len(current.y)
    r2 = family.adjusted_r2(x) if have > 2 * len(terms) else 0.0
    source = "as these data suggest after allowing for overfitting"
    if not _SHARES_BELIEVED[0] < r2 / family.largest_r2 < _SHARES_BELIEVED[1]:
        r2 = _CAUTIOUS_SHARE * family.largest_r2
        source = "the usual cautious guess, since these data give no usable estimate"
    criteria = family.patients_needed(len(terms), r2)
    needed = max(criteria.values())
    each = "; ".join(f"{count:,} {aim}" for aim, count in criteria.items())
    sentences = [
        f"By Riley's criteria, a model of this size built from nothing needs {needed:,} patients "
        f"({each}). That takes the terms to be {len(terms)} and Cox and Snell's R² to be {r2:.2g}, "
        f"{source}. The current data have {have:,}, which is "
        f"{'enough' if have >= needed else 'too few'}."
    ]
    if fit.prior.borrows and fit.diagnostics.ok:
        worth = round(float(f"{fit.patients_borrowed:.2g}"))
        sentences.append(f"Borrowing is worth about {worth:,} more patients.")
        if have < needed:
            reach = "reach that number" if have + worth >= needed else "still fall short"
            sentences.append(f"Together they {reach}.")
        sentences.append(
            "That is a rough guide: the criteria were derived for regression without a prior, and "
            "the history says nothing of any added term."
        )
    return " ".join(sentences)
