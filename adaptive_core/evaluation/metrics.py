"""The scores of a plain yes/no outcome, for the tools that know no other."""

import numpy as np

from adaptive_core.families.scores.risks import Risks
from adaptive_core.numerics.types import Array


def scores(y: Array, risk: Array) -> dict[str, float]:
    """Every metric, NaN where it is undefined. The log score is a loss: less is better."""
    scorer = Risks(np.asarray(y, float))
    values = scorer.scores(np.asarray(risk, float), scorer.once)
    return dict(zip(scorer.metrics, values[0].tolist(), strict=True))
